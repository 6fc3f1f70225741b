"""What is true of a row on its way to a node, of which reasons are made."""

from typing import NamedTuple

import numpy as np

from .._model.terms import Terms
from .conditions import Condition, extended
from .view import TreeView
from .wording import Wording

IS_MISSING, IS_UNSEEN = "is missing", "has an unseen category"
IS_BLENDED, IS_HALTED = ", so several leaves are blended", ", so a node above gives the answer"


class Fact(NamedTuple):
    """It holds of a row that has all its features. Another row's fact is that it lacks one."""

    features: tuple[int, ...]
    text: str
    exact: str  # for a row with a fraction where the text has whole numbers, or beyond 0 and 1


class Facts:
    def __init__(self, view: TreeView) -> None:
        self.view = view
        exact = TreeView(view.estimator, view.features, rounds=False)
        self._wordings, forks = (
            (Wording(view), Wording(exact)),
            np.flatnonzero(view.tree.n_children).tolist(),
        )
        # By feature: the step of which its values were all multiples.
        self.steps = {int(view.tree.feature[n]): s for n in forks if (s := view.whole_step(n))}
        self.flags = [feature for feature in self.steps if view.is_flag(feature)]

    def on_way_to(self, node: int) -> list[Fact]:
        """From the root down."""
        (words, exact), nodes = self._wordings, []
        while node:
            nodes.append(node)
            node = int(words.view.tree.parent[node])
        paths: list[dict[Terms, Condition]] = [{}, {}]
        for node in reversed(nodes):
            paths = [
                extended(path, each.view.condition(node))
                for path, each in zip(paths, self._wordings, strict=True)
            ]
        return [
            Fact(
                tuple(term.feature for term in terms),
                words.condition(paths[0][terms], says_gaps=False),
                exact.condition(paths[1][terms], says_gaps=False),
            )
            for terms in paths[0]
        ]

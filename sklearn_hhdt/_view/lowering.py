"""A tree in the one simple form from which SQL, Python, ONNX and explanations are all made.

Every way of handling gaps becomes a list of children with shares, and every threshold a plain
``value > threshold``.
"""

import datetime
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._data.columns import DATETIME, DURATION, encode_ordered
from .._model.terms import Terms, total_of
from .._model.tree import features_read, listed_at, node_answers, terms_at, weights_of
from .thresholds import last_within
from .view import TreeView

NUMBER, BOOLEAN, TEXT = "number", "boolean", "text"


class Input(NamedTuple):
    name: str
    sort: str  # NUMBER, BOOLEAN, TEXT, DATETIME or DURATION; the last two count in seconds
    keys: list[Any] | None  # of its categories, by code; any other value is missing


class Fork(NamedTuple):
    terms: Terms
    children: range
    threshold: float | None  # a larger value or code takes the second child
    listed: dict[int, int]  # otherwise these codes take these children
    otherwise: int  # and all other codes this one
    gaps: dict[int, float]  # the nodes that a missing value goes to, with their shares


class Lowered(NamedTuple):
    """Its nodes are the tree's, and then a leaf for each node at which a gap halts a row."""

    inputs: list[Input]
    forks: dict[int, Fork]  # by node, parents first
    origins: np.ndarray  # by node: the node of the tree whose answer it gives
    view: TreeView

    @property
    def blends(self) -> bool:
        return any(len(fork.gaps) > 1 for fork in self.forks.values())

    @property
    def leaves(self) -> list[int]:
        return [node for node in range(len(self.origins)) if node not in self.forks]

    @property
    def answers(self) -> np.ndarray:
        """By node: its probabilities, or a column of amounts."""
        return node_answers(self.view.tree)[self.origins]

    @property
    def labels(self) -> np.ndarray:
        return self.view.labels[self.origins]

    @property
    def tested(self) -> list[int]:
        return features_read(self.view.tree)


def lower_for(target: str, model: Any) -> Lowered:
    """For a target that runs elsewhere, where no transformer can follow."""
    view = TreeView(model)
    if view.found.transformers:
        steps = ", ".join(type(step).__name__ for step in view.found.transformers)
        raise ValueError(
            f"{target} cannot run the pipeline's transformers ({steps}), and without them the tree "
            "would read the wrong values. Fit the tree on the columns as they are, or export the "
            "last step alone and give it transformed rows."
        )
    return lower(view)


def lower(view: TreeView, as_applied: bool = False) -> Lowered:
    """``as_applied`` sends each row to the one leaf that ``apply`` gives it."""
    gap_branches = view.applied_branches if as_applied else view.gap_branches
    tree, forks, origins = view.tree, {}, list(range(view.tree.node_count))
    for node in np.flatnonzero(tree.n_children).tolist():
        children = view.children(node)
        if gap_branches[node] >= 0:
            gaps = {children[gap_branches[node]]: 1.0}
        elif view.strategy == "halt":
            gaps = {len(origins): 1.0}
            origins.append(node)
        else:
            shares = weights_of(tree)[children] / weights_of(tree)[children].sum()
            gaps = {child: s for child, s in zip(children, shares.tolist(), strict=True) if s}
        threshold, listed, otherwise = None, dict(enumerate(children[:-1])), children[-1]
        if tree.n_listed[node]:
            branch = int(tree.listed_branch[node])
            listed = dict.fromkeys(listed_at(tree, node), children[branch])
            otherwise = children[1 - branch]
        elif not np.isnan(tree.threshold[node]):
            slack = 0.0 if tree.n_terms[node] else tree.slack
            threshold, listed = last_within(float(tree.threshold[node]), slack), {}
        forks[node] = Fork(terms_at(tree, node), children, threshold, listed, otherwise, gaps)
    inputs = [_input(view, place) for place in range(len(view.features))]
    return Lowered(inputs, forks, np.array(origins), view)


def _input(view: TreeView, place: int) -> Input:
    name, kind = view.features[place], view.schema.kinds[place]
    if (values := view.schema.categories.get(place)) is None:
        return Input(name, kind if kind in (DATETIME, DURATION) else NUMBER, None)

    def all_are(types: Any) -> bool:
        return bool(values) and all(isinstance(value, types) for value in values)

    if all_are(bool | np.bool_):
        return Input(name, BOOLEAN, list(map(bool, values)))
    if all_are(Real | Decimal):
        return Input(name, NUMBER, [x if isinstance(x, int) else float(x) for x in values])
    if all_are(datetime.date) or all_are(datetime.timedelta):
        sort = DATETIME if all_are(datetime.date) else DURATION
        return Input(name, sort, encode_ordered(np.array(values, object), sort, name).tolist())
    keys = list(map(str, values))
    if len(set(keys)) < len(keys) and place in features_read(view.tree):
        raise ValueError(f"Column {name!r} has different categories that are the same as text.")
    return Input(name, TEXT, keys)


def shares_of_rows(fork: Fork, X: np.ndarray, rows: Any = ...) -> dict[int, np.ndarray]:
    """For each node that the fork leads to: the share of each encoded row that goes there."""
    values = total_of(fork.terms, X, rows)
    if fork.threshold is None:
        chosen = np.array([fork.listed.get(code, fork.otherwise) for code in values.tolist()], int)
    else:
        chosen = fork.children[0] + (values > fork.threshold)
    return {
        node: np.where(np.isnan(values), fork.gaps.get(node, 0.0), chosen == node)
        for node in dict.fromkeys([*fork.children, *fork.gaps])
    }

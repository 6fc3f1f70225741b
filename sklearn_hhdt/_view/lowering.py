"""A model in the one simple form from which SQL, Python, ONNX and explanations are all made.

Every way of handling gaps becomes a list of children with shares, and every threshold a plain
``value > threshold``.
"""

import datetime
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._data.columns import DATETIME, DURATION, encode_ordered
from .._kernels.predict import FOLLOW_HEAVIEST, HALT
from .._model.running import gap_branches
from .._model.targets import Classes
from .._model.terms import Terms, total_of
from .._model.tree import (
    Tree,
    children_at,
    formulas_of,
    listed_at,
    node_answers,
    weights_of,
)
from .conditions import subject_at
from .thresholds import last_within
from .view import ModelView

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


class LeafFormula(NamedTuple):
    output: int  # the score that it adds to, in place of the leaf's answers
    is_log: bool
    intercept: float
    terms: Terms


class Lowered(NamedTuple):
    """The answers are the inverse of ``link``, of ``base`` plus those of each root's leaves.

    Its nodes are those of each tree in turn, each followed by a leaf for every node at which a gap
    halts a row.
    """

    inputs: list[Input]
    roots: list[int]
    forks: dict[int, Fork]  # by node, parents first
    origins: np.ndarray  # by node: the one whose answer it gives
    weights: np.ndarray  # by node, in training
    answers: np.ndarray  # by node and score
    formulas: dict[int, LeafFormula]
    base: np.ndarray
    link: str
    decision: Classes | None  # if the answers are probabilities, how they lead to a class
    tested: list[int]
    is_one_tree: bool  # whose leaves hold the answers as they are
    scaling: tuple[float, float]  # an offset and a factor, between the scores and the link
    hazards: list[float]  # each gives a further answer, exp(-hazard * the first)
    titles: list[str]  # of the results
    outputs: list[range]  # by root: the scores to which it adds

    @property
    def blends(self) -> bool:
        return any(len(fork.gaps) > 1 for fork in self.forks.values())

    def nodes(self, root: int) -> range:
        return range(root, min(each for each in (*self.roots, len(self.origins)) if each > root))

    def leaves(self, root: int = 0) -> list[int]:
        return [node for node in self.nodes(root) if node not in self.forks]

    def sizes(self) -> np.ndarray:
        """Of each node's subtree."""
        sizes = np.ones(len(self.origins), int)
        for node, fork in reversed(self.forks.items()):
            sizes[node] += sizes[fork.children].sum()
        return sizes


def lower_for(target: str, view: ModelView) -> Lowered:
    """For a target that runs elsewhere, where no transformer can follow."""
    if view.found.transformers:
        steps = ", ".join(type(step).__name__ for step in view.found.transformers)
        raise ValueError(
            f"{target} cannot run the pipeline's transformers ({steps}), and without them the tree "
            "would read the wrong values. Fit the tree on the columns as they are, or export the "
            "last step alone and give it transformed rows."
        )
    return lower(view)


def lower(view: ModelView, as_applied: bool = False) -> Lowered:
    """``as_applied`` sends each row to the one leaf that ``apply`` gives it."""
    model, roots, origins, weights, answers = view.predictor, [], list[int](), [], []
    forks, formulas, outputs = dict[int, Fork](), dict[int, LeafFormula](), []
    for tree, output in zip(model.trees, model.outputs, strict=True):
        roots.append(root := len(origins))
        origins += range(root, root + tree.node_count)
        forks |= _forks(tree, FOLLOW_HEAVIEST if as_applied else model.strategy, root, origins)
        own, given = np.array(origins[root:]) - root, node_answers(tree)
        outputs.append(range(output, output + given.shape[1]))
        weights.append(weights_of(tree)[own])
        answers.append(np.zeros((len(own), len(model.base))))
        answers[-1][:, output : output + given.shape[1]] = given[own]
        for node, formula in formulas_of(tree).items():
            formulas[root + node] = LeafFormula(output, tree.is_log, *formula)
    read = set(tested := model.features)
    inputs = [_input(view, place, place in read) for place in range(len(view.features))]
    further = [f"probability_{name}" for name in view.classes] or view.target.outcomes
    return Lowered(
        inputs=inputs,
        roots=roots,
        forks=forks,
        origins=np.array(origins),
        weights=np.concatenate([[], *weights]),
        answers=np.concatenate([np.empty((0, len(model.base))), *answers]),
        formulas=formulas,
        base=model.base,
        link=model.link.name,
        decision=view.target if view.target.decides else None,
        tested=tested,
        is_one_tree=model.is_one_tree,
        scaling=model.scaling,
        hazards=model.baseline_hazards,
        titles=["prediction", *filter(None, further)],
        outputs=outputs,
    )


def _forks(tree: Tree, strategy: int, root: int, origins: list[int]) -> dict[int, Fork]:
    """``origins`` gains the leaves at which gaps halt."""
    forks, branches = {}, gap_branches(tree, strategy)
    for node in np.flatnonzero(tree.n_children).tolist():
        own = children_at(tree, node)
        children = range(root + own.start, root + own.stop)
        if branches[node] >= 0:
            gaps = {children[branches[node]]: 1.0}
        elif strategy == HALT:
            gaps = {len(origins): 1.0}
            origins.append(root + node)
        else:
            shares = weights_of(tree)[own] / weights_of(tree)[own].sum()
            gaps = {child: s for child, s in zip(children, shares.tolist(), strict=True) if s}
        threshold, listed, otherwise = None, dict(enumerate(children[:-1])), children[-1]
        if tree.n_listed[node]:
            branch = int(tree.listed_branch[node])
            listed = dict.fromkeys(listed_at(tree, node), children[branch])
            otherwise = children[1 - branch]
        elif not np.isnan(tree.threshold[node]):
            slack = 0.0 if tree.n_terms[node] else tree.slack
            threshold, listed = last_within(float(tree.threshold[node]), slack), {}
        forks[root + node] = Fork(
            subject_at(tree, node), children, threshold, listed, otherwise, gaps
        )
    return forks


def _input(view: ModelView, place: int, is_read: bool) -> Input:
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
    if len(set(keys)) < len(keys) and is_read:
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

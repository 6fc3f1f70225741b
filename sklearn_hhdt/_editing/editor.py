"""The editor. Each edit changes the skeleton, through which the rows are then passed again."""

import copy
import functools
import html
import warnings
from numbers import Integral
from typing import Any

import numpy as np

from .._checks import check_integer
from .._data.skeleton import column_place, write_skeleton
from .._estimators.base import BaseTree
from .._model.terms import Terms
from .._model.tests import tests_of
from .._public import public
from .._view.answers import Words, words_for
from .._view.conditions import Condition, extended
from .._view.outline import outline
from .._view.unwrapping import column_names
from .._view.view import TreeView
from .bench import Bench, skeleton_of
from .calibration import calibrated_tree
from .history import History, compared, open_for_editing
from .rivals import find_rivals
from .rounding import rounded_tree


def edit_tree(model: Any, X: Any, y: Any, sample_weight: Any = None) -> "TreeEditor":
    """Return a `TreeEditor` for a fitted tree. The model itself is never changed.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)
        The rows from which the leaves are estimated, usually the training rows. Judge the edited
        tree on others.
    y : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), default=None

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, edit_tree
    >>> X, y = [[41.0], [48.1], [51.3], [63.0]], ["low", "low", "high", "high"]
    >>> editor = edit_tree(HeadDTClassifier().fit(X, y), X, y).move(0, 50)
    >>> editor.model.skeleton
    {'column': 0, 'threshold': 50.0, 'branches': ['leaf', 'leaf']}
    """
    return TreeEditor(model, X, y, sample_weight)


@public
class TreeEditor:
    """A tree and its rows. Each edit returns a new editor, with the leaves estimated again.

    Printed, or in a notebook, it shows the node numbers, which an edit may change. docs/editing.md
    is the guide.

    Parameters
    ----------
    model, X, y, sample_weight : as for `edit_tree`
    """

    def __init__(self, model: Any, X: Any, y: Any, sample_weight: Any = None) -> None:
        self._found = found = open_for_editing(model, sample_weight, "edit_tree")
        if not hasattr(found.estimator, "tree_"):
            raise ValueError("edit_tree is for trees. For a scorecard, use edit_card.")
        self._bench = Bench(found.estimator, found.transform(X), y, sample_weight)
        self._fitted = self._bench.fitted(skeleton_of(found.estimator))
        self._history = History.of(found)

    @property
    def model(self) -> Any:
        """The fitted estimator, after any transformers.

        Its ``skeleton`` is the whole tree, and its ``edits_`` say what was done to it.
        """
        return self._history.written_on(self._final(), self._found)

    def _final(self) -> Any:
        tree, rate = self._fitted.tree_, self._history.rate
        tree = tree if rate is None else calibrated_tree(self._fitted, rate, self._bench.encoded)
        fitted = self._bench.holding(tree, self._fitted._cost)
        fitted.skeleton = skeleton_of(fitted)
        return fitted

    def calibrate(self, rate: float) -> "TreeEditor":
        """Shift the answers so that their mean on the editor's rows is this rate, or amount.

        The order of the leaves stays, and later edits keep the rate. A refit does not.
        """
        editor = copy.copy(self)
        editor._history = self._history.calibrated(rate, self._fitted)
        editor._final()  # which refuses a rate that cannot be reached
        return editor

    def rivals(self, node: int, n: int = 5) -> Any:
        """Return a DataFrame of the best test at a node on each of ``n`` other columns.

        ``merit`` is the share of the impurity of the node's real labels that the ``test`` removes,
        and ``present_merit`` that of the test which is there. ``agreement`` is the share of its
        rows that the two part alike.
        """
        import pandas as pd

        node, n = self._checked(node), check_integer("n", n, 1)
        found = find_rivals(self._bench, self._fitted.tree_, node, n)
        return pd.DataFrame(
            found, columns=["column", "test", "merit", "agreement", "present_merit"]
        )

    def split(
        self, node: int, column: Any, threshold: Any = None, categories: Any = None
    ) -> "TreeEditor":
        """Put a test at a node, with leaves below it.

        ``categories`` lists those of the first branch, or has a list for each branch. Without it
        and ``threshold``, the design chooses the cut.
        """
        schema, node = self._bench.encoded.schema, self._checked(node)
        if isinstance(categories, str) or not np.iterable(categories):
            categories = None if categories is None else [categories]
        if categories is not None:
            is_nested = all(isinstance(each, list | tuple | set) for each in categories)
            categories = list(map(list, categories if is_nested else [categories]))
        is_open = threshold is None and categories is None
        groups = schema.categories.get(column_place(column, schema), ()) if is_open else categories
        test = {"column": column, "threshold": threshold, "categories": categories}
        edited = self._with(node, test | {"branches": ["leaf"] * max(2, len(groups or ()))})
        sentence = f"{self._place(node)} was split by {edited._test(node)}"
        return edited._noting(sentence, None if threshold is None else node)

    def move(self, node: int, threshold: Any) -> "TreeEditor":
        """Change a node's threshold, and keep what is below it."""
        siblings, place = _locate([skeleton_of(self._fitted)], self._checked(node))
        if "threshold" not in (test := siblings[place]):
            what = "is a leaf" if test == "leaf" else "tests categories"
            raise ValueError(f"Node {node} {what}, so it has no threshold to move. {_RENUMBERED}")
        if threshold is None:
            raise ValueError("move needs a threshold. For the best cut, use split.")
        edited = self._with(node, test | {"threshold": threshold})
        return edited._noting(
            f"The test {self._test(node)} was moved to {edited._test(node)}", node
        )

    def prune(self, node: int) -> "TreeEditor":
        """Make a node a leaf."""
        if not self._fitted.tree_.n_children[self._checked(node)]:
            raise ValueError(f"Node {node} is a leaf already. {_RENUMBERED}")
        return self._with(node, "leaf")._noting(f"{self._place(node)} was made a leaf")

    def grow(self, node: int, max_leaf_nodes: int | None = None) -> "TreeEditor":
        """Grow and prune the design's own subtree at a node, greedily unless it is the root.

        With ``max_leaf_nodes`` it has at most so many leaves, and is kept even if the design would
        prune it all away.
        """
        node = self._checked(node)
        sentence = f"{self._place(node)} was grown anew"
        if max_leaf_nodes is None:
            return self._with(node, None)._noting(sentence)
        n_leaves = self._fitted.get_n_leaves()
        n_others = n_leaves - len(TreeView(self._fitted).leaves_below(node))
        most = n_others + check_integer("max_leaf_nodes", max_leaf_nodes, 1)
        if (budget := self._fitted.max_leaf_nodes) and budget <= n_others + 1 < most:
            raise ValueError(
                f"The tree has all the leaves that its max_leaf_nodes={budget} allows."
            )
        most = min(most, budget or most)
        grown = self._with(node, None, max_leaf_nodes=most)
        if not grown._fitted.tree_.n_children[node]:
            grown = self._with(node, None, max_leaf_nodes=most, pruning=None)
        return grown._noting(f"{sentence}, to at most {max_leaf_nodes} leaves")

    def round_thresholds(self) -> "TreeEditor":
        """Give the threshold of each number and sum the fewest digits that cost next to nothing.

        Together they may lose 1% of the loss that the tree saves, and no leaf's floor. A threshold
        that was set by hand stays.
        """
        tests = tests_of(rounded_tree(self._bench, self._fitted.tree_, self._history.kept))
        edited = self._with(0, write_skeleton(tests, self._bench.encoded.schema))
        return edited._noting("The thresholds were rounded")

    def compare(self, X: Any, y: Any, sample_weight: Any = None, *, scoring: Any = None) -> Any:
        """Return a Series that sets the edited tree beside the original, on any rows.

        It has ``score``, ``n_leaves`` and ``n_nodes``, each ``_before`` and ``_after``, and the
        share of predictions that ``changed``. It is named after the scorer, which by default is
        that of the search that chose the tree, or else the estimator's own.
        """
        sizes = {"n_leaves": BaseTree.get_n_leaves, "n_nodes": lambda x: x.tree_.node_count}
        return compared(self._found, self._final(), sizes, X, y, sample_weight, scoring)

    def _words(self) -> Words:
        fitted = self._fitted if self._history.rate is None else self._final()
        return words_for(TreeView(fitted, column_names(self._found)), numbers=True)

    def _place(self, node: int) -> str:
        words, path = self._words(), list[Condition]()
        while node:
            path, node = [words.view.condition(node), *path], int(words.view.tree.parent[node])
        merged = functools.reduce(extended, path, dict[Terms, Condition]())
        return f"The node where {words.rule(list(merged.values()))}" if path else "The root"

    def _test(self, node: int) -> str:
        has_test = self._fitted.tree_.n_children[node]
        return self._words().test(node) if has_test else "nothing, as it has no rows to part"

    def _noting(self, sentence: str, set_by_hand: int | None = None) -> "TreeEditor":
        tree, kept = self._fitted.tree_, self._history.kept
        if set_by_hand is not None and np.isfinite(tree.threshold[node := set_by_hand]):
            kept = [*kept, [int(tree.feature[node]), float(tree.threshold[node])]]
            if np.isinf([tree.value_below[node], tree.value_above[node]]).any():
                warnings.warn(
                    f"Node {node} now tests {self._test(node)}, but all its values lie on one side "
                    "of that. The editor's print says which test each number names.",
                    stacklevel=3,
                )
        self._history = self._history.noting(sentence)._replace(kept=kept)
        return self

    def _checked(self, node: Any) -> int:
        size = self._fitted.tree_.node_count
        if isinstance(node, bool) or not (isinstance(node, Integral) and 0 <= int(node) < size):
            raise ValueError(f"There is no node {node!r}: the last is {size - 1}. {_RENUMBERED}")
        return int(node)

    def _with(self, node: int, part: Any, **changes: Any) -> "TreeEditor":
        siblings, place = _locate(top := [skeleton_of(self._fitted)], node)
        siblings[place] = part
        editor = copy.copy(self)
        editor._fitted = self._bench.fitted(top[0], **changes)
        return editor

    def __repr__(self) -> str:
        return outline(self._words())

    def _repr_html_(self) -> str:
        return f"<pre style='text-align:left'>{html.escape(repr(self))}</pre>"


_RENUMBERED = "An edit may renumber the nodes; print the editor to see them."


def _locate(top: list[Any], node: int) -> tuple[list[Any], int]:
    """The list of branches that holds a node of a skeleton, and its place there."""
    places = [(top, 0)]
    for siblings, place in places:
        if len(places) > node:
            break
        if isinstance(test := siblings[place], dict):
            places += [(test["branches"], branch) for branch in range(len(test["branches"]))]
    return places[node]

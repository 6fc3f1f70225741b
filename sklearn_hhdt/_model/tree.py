"""A fitted tree as plain arrays."""

from functools import cached_property
from typing import Any

import numpy as np

from .._checks import check_integer
from .._kernels.decisions import decide_rows
from .._kernels.nodes import GROUPED, MULTIWAY, NUMERIC, SUM, Model, Node, Term
from .._kernels.predict import Signpost
from .._kernels.records import frozen
from .._public import public, stamp, unstamp
from .arrays import AMOUNT_ARRAYS, ARRAYS, TERM_ARRAYS, beyond_format_1, parents
from .formulas import Formula, read_formulas


@public
class Tree:
    """The structure of a fitted tree, as read-only arrays with an entry for each node.

    Nodes are numbered breadth first from the root, 0. The children of node ``i`` are
    ``first_child[i]`` to ``first_child[i] + n_children[i] - 1``. Trees come from ``fit``; there
    is no need to construct one.

    Attributes
    ----------
    node_count : int
        All nodes, including leaves that no training row reached.
    feature : ndarray
        The column that a node tests; -1 at a leaf, and -2 at a sum (see `terms`).
    threshold : ndarray
        At a numeric test, a value takes the second branch if ``value - threshold > slack``; an
        ordered category's value is its code. Infinite for "known against missing", and NaN at
        other nodes.
    slack : float
        0, or about 1e-6 under ``thresholds="j48"``. It does not apply to sums.
    n_children, first_child, parent, depth : ndarray
        The shape of the tree. The parent of the root is -1.
    probabilities : ndarray of shape (node_count, n_classes)
        Each node's answer, after smoothing and constraints.
    class_weights : ndarray of shape (node_count, n_classes)
        The weight of each class that the tree was grown on.
    class_rows : ndarray of shape (node_count, n_classes)
        The real training rows of each class that ``decision_path`` takes through a node; -1 if
        the tree was stored without them.
    n_listed, listed_values, listed_branch : ndarray
        A binary nominal test lists ``n_listed`` category codes, which take the branch
        ``listed_branch``; the lists are joined in ``listed_values``. A nominal test that lists
        none has a branch for each category.
    missing_branch : ndarray
        The branch of a missing value, if the test has one. Elsewhere it is -1, and
        ``missing_predict`` decides.
    n_terms, term_features, term_coefficients, term_floors, term_shares : ndarray
        The terms of the sums, joined as the lists are; ``n_terms`` is 0 at other nodes.
    value_below, value_above : ndarray
        The training values nearest to a numeric threshold, on either side.
    costs : ndarray
        The ``cost_matrix``; empty without one.
    value : ndarray
        In a regression tree, each node's mean, after smoothing and constraints. There
        ``class_weights`` and ``class_rows`` have one column, and ``probabilities`` none.
    is_log : bool
        Whether a regression tree's formulas (see `formula`) give the logarithm of the prediction.
    """

    feature: np.ndarray
    threshold: np.ndarray
    n_children: np.ndarray
    class_weights: np.ndarray
    class_rows: np.ndarray
    probabilities: np.ndarray
    n_listed: np.ndarray
    listed_values: np.ndarray
    listed_branch: np.ndarray
    missing_branch: np.ndarray
    n_terms: np.ndarray
    term_features: np.ndarray
    term_coefficients: np.ndarray
    term_floors: np.ndarray
    term_shares: np.ndarray
    value_below: np.ndarray
    value_above: np.ndarray
    costs: np.ndarray
    slack: float
    value: np.ndarray
    formula_features: np.ndarray
    is_log: bool

    def __init__(self, **state: Any) -> None:
        if "probabilities" not in state:
            state = beyond_format_1(state) | state
        arrays = ARRAYS | AMOUNT_ARRAYS if "value" in state else ARRAYS
        vars(self).update({name: frozen(state[name], dtype) for name, dtype in arrays.items()})
        self._has_amounts, self.is_log = "value" in state, bool(state.get("is_log"))
        self.slack = float(state["slack"])

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return len(self.feature)

    @cached_property
    def first_child(self) -> np.ndarray:
        """The first child of each inner node."""
        return frozen(1 + np.cumsum(self.n_children) - self.n_children, np.intp)

    @cached_property
    def parent(self) -> np.ndarray:
        """The parent of each node."""
        return frozen(parents(self.n_children), np.intp)

    @cached_property
    def depth(self) -> np.ndarray:
        """The number of tests above each node."""
        depth, start = np.zeros(self.node_count, np.intp), 0
        while (start := self.first_child[start]) < self.node_count:
            depth[start] = 1
        return frozen(depth.cumsum(), np.intp)

    def terms(self, node: int) -> list[tuple[int, float, float | None]]:
        """Return what a node tests, as ``(feature, coefficient, floor)`` for each term.

        A term is ``coefficient * value`` if its floor is None, and otherwise
        ``coefficient * log(max(value, floor))``. A test of one feature has the one term
        ``(feature, 1.0, None)``, and a leaf has none.
        """
        node = check_integer("node", node, 0, self.node_count - 1)
        if not self.n_terms[node]:
            return [(int(self.feature[node]), 1.0, None)] if self.n_children[node] else []
        terms = self._model.terms[self._items(node)][["feature", "coefficient", "floor"]].tolist()
        return [(place, factor, None if np.isnan(low) else low) for place, factor, low in terms]

    def formula(self, node: int) -> tuple[float, list[tuple[Any, ...]]] | None:
        """Return a leaf's intercept and terms; None if its ``value`` is its answer.

        A term is ``(feature, coefficient, low, high, fill)``: the feature is clipped to the range,
        or if it is missing is ``fill``.
        """
        found = self._formulas.get(check_integer("node", node, 0, self.node_count - 1))
        return found and (found.intercept, [term[:-1] for term in found.terms])

    @cached_property
    def _formulas(self) -> dict[int, Formula]:
        return read_formulas(vars(self)) if self._has_amounts else {}

    def _items(self, node: int) -> slice:
        start, length = self._model.nodes[["first_item", "n_items"]][node].item()
        return slice(start, start + length)

    def _listed(self, node: int) -> np.ndarray:
        return self.listed_values[self._items(node)]

    @cached_property
    def _weight(self) -> np.ndarray:
        return self.class_weights.sum(axis=1)

    @property
    def _answers(self) -> np.ndarray:
        return self.value[:, None] if self._has_amounts else self.probabilities

    @cached_property
    def _labels(self) -> np.ndarray:
        return self._decide(self.probabilities)

    def _decide(self, probabilities: np.ndarray) -> np.ndarray:
        labels = np.empty(len(probabilities), np.intp)
        decide_rows(frozen(probabilities, np.float64), self.costs, labels)
        return labels

    @cached_property
    def _model(self) -> Model:
        nodes, is_sum = np.zeros(self.node_count, Node.dtype), self.n_terms > 0
        nodes["feature"], nodes["threshold"] = self.feature, self.threshold
        nodes["slack"] = self.slack * ~is_sum
        nodes["first_child"], nodes["weight"] = self.first_child, self._weight
        nodes["n_children"] = nodes["n_branches"] = self.n_children
        nominal = np.where(self.n_listed > 0, GROUPED, MULTIWAY)
        nodes["kind"] = np.where(np.isnan(self.threshold), nominal, np.where(is_sum, SUM, NUMERIC))
        nodes["n_items"] = n_items = self.n_listed + self.n_terms
        ends = np.where(is_sum, np.cumsum(self.n_terms), np.cumsum(self.n_listed))
        nodes["first_item"] = ends - n_items
        nodes["listed_branch"], nodes["missing_branch"] = self.listed_branch, self.missing_branch
        terms = np.zeros(len(self.term_features), Term.dtype)
        for field, name in TERM_ARRAYS.items():
            terms[field] = getattr(self, name)
        return Model(nodes, frozen(self._answers, np.float64), self.listed_values, terms)

    @cached_property
    def _signposts(self) -> np.ndarray:
        posts = np.zeros(self.node_count, Signpost.dtype)
        posts["threshold"] = np.where(self.n_terms > 0, np.nan, self.threshold)
        posts["feature"] = np.maximum(self.feature, 0)
        posts["first_child"] = np.where(self.n_children > 0, self.first_child, 0)
        return posts

    @cached_property
    def _tested(self) -> np.ndarray:
        """The features that some test or formula reads, ascending."""
        tested = np.union1d(self.feature[self.feature >= 0], self.term_features)
        return np.union1d(tested, self.formula_features) if self._has_amounts else tested

    @cached_property
    def _narrow(self) -> "Tree":
        """The same tree, over the `_tested` columns alone."""
        places = np.searchsorted(self._tested, self.feature)
        renumbered = {
            "feature": np.where(self.feature >= 0, places, self.feature),
            "term_features": np.searchsorted(self._tested, self.term_features),
        }
        if self._has_amounts:
            renumbered["formula_features"] = np.searchsorted(self._tested, self.formula_features)
        return Tree(**self._state() | renumbered)

    def _state(self) -> dict[str, Any]:
        further = (*AMOUNT_ARRAYS, "is_log") * self._has_amounts
        return {name: getattr(self, name) for name in (*ARRAYS, "slack", *further)}

    def __getstate__(self) -> dict[str, Any]:
        return stamp(self._state())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Tree(**unstamp(state))))

    def __repr__(self) -> str:
        return f"<Tree of {self.node_count} nodes>"

"""A fitted tree as plain arrays, and what the rest of the package reads from them."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from .._checks import check_integer
from .._kernels.arithmetic import TIE
from .._kernels.nodes import GROUPED, MULTIWAY, NUMERIC, SUM, Model, Node, TermRecord
from .._kernels.records import frozen
from .._public import public, stamp, unstamp
from .terms import Clip, Formula, Term, Terms, on_column, read_terms

# The array that holds each field of the terms of sums.
TERM_ARRAYS = {name: f"term_{name}s" for name in TermRecord.dtype.names or ()}
_FORMULA_ARRAYS = [
    f"formula_{field}s"
    for field in ("node", "intercept", "feature", "coefficient", "gain", *Clip._fields)
]
# The stored form: each array's type. docs/formats.md describes them.
ARRAYS: dict[str, Any] = {
    **dict.fromkeys(("threshold", "value_below", "value_above", *TERM_ARRAYS.values()), float),
    **dict.fromkeys(("class_weights", "probabilities", "costs"), float),
    **dict.fromkeys(("feature", "n_children", "missing_branch", "n_listed"), np.int32),
    **dict.fromkeys(("listed_values", "n_terms", "term_features"), np.int32),
    "class_rows": np.int64,
    "listed_branch": np.int8,
}
# A regression tree has these too.
AMOUNT_ARRAYS: dict[str, Any] = dict.fromkeys(("value", *_FORMULA_ARRAYS), float)
AMOUNT_ARRAYS |= dict.fromkeys(("formula_nodes", "formula_features"), np.int32)
# These came with format 4, and are empty where they are not known or have no meaning.
LATER_ARRAYS = ("real_weights", "real_totals", "test_gains")
SEVERAL_FEATURES = -2
UNKNOWN_ROWS = -1

_Derived = TypeVar("_Derived")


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
    real_weights, real_totals : ndarray
        The same rows' ``sample_weight`` by class; and in a regression tree, their sum of weight
        times amount. Empty if the tree was stored without them.
    weight_unit : float
        Weights that average below 1 are scaled up. This factor undoes that for ``class_weights``.
    test_gains : ndarray
        In a tree of formulas, the deviance that each test saves; otherwise empty.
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
    is_log: bool
    real_weights: np.ndarray
    real_totals: np.ndarray
    test_gains: np.ndarray
    weight_unit: float

    def __init__(self, **state: Any) -> None:
        if "probabilities" not in state:
            state = _beyond_format_1(state) | state
        arrays = ARRAYS | AMOUNT_ARRAYS if "value" in state else ARRAYS
        self._state: dict[str, Any] = {
            name: frozen(state[name], dtype) for name, dtype in arrays.items()
        }
        scalars = {"slack": float(state["slack"]), "is_log": bool(state.get("is_log"))}
        self._state |= {name: frozen(state.get(name, ()), float) for name in LATER_ARRAYS}
        self._state |= scalars | {"weight_unit": float(state.get("weight_unit", 1))}
        vars(self).update(self._state)

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return len(self.feature)

    @cached_property
    def first_child(self) -> np.ndarray:
        """The first child of each inner node."""
        return frozen(1 + self.n_children.cumsum() - self.n_children, np.intp)

    @cached_property
    def parent(self) -> np.ndarray:
        """The parent of each node."""
        return frozen(_parents(self.n_children), np.intp)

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
        return [term[:3] for term in terms_at(self, node)]

    def formula(self, node: int) -> tuple[float, list[tuple[Any, ...]]] | None:
        """Return a leaf's intercept and terms; None if its ``value`` is its answer.

        A term is ``(feature, coefficient, low, high, fill)``: the feature is clipped to the range,
        or if it is missing is ``fill``.
        """
        found = formulas_of(self).get(check_integer("node", node, 0, self.node_count - 1))
        return found and (found.intercept, [(*x[:2], *(x.clip or ())) for x in found.terms])

    def __getstate__(self) -> dict[str, Any]:
        return stamp(self._state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Tree(**unstamp(state))))

    def __repr__(self) -> str:
        return f"<Tree of {self.node_count} nodes>"


def once_a_tree(derive: Callable[[Tree], _Derived]) -> Callable[[Tree], _Derived]:
    """Like ``cached_property``, without adding to the public class."""
    key = f"_{derive.__name__}"

    @wraps(derive)
    def cached(tree: Tree) -> _Derived:
        if key not in vars(tree):
            vars(tree)[key] = derive(tree)
        return vars(tree)[key]

    return cached


def state_of(tree: Tree) -> dict[str, Any]:
    return tree._state


def changed(tree: Tree, **arrays: Any) -> Tree:
    return Tree(**tree._state | arrays)


@once_a_tree
def weights_of(tree: Tree) -> np.ndarray:
    return tree.class_weights.sum(axis=1)


def node_answers(tree: Tree) -> np.ndarray:
    """By node: its probabilities, or a column of values."""
    return tree.value[:, None] if hasattr(tree, "value") else tree.probabilities


def children_at(tree: Tree, node: int) -> range:
    return range(tree.first_child[node], tree.first_child[node] + tree.n_children[node])


def _items(tree: Tree, node: int) -> slice:
    start, length = kernel_model(tree).nodes[["first_item", "n_items"]][node].item()
    return slice(start, start + length)


def terms_at(tree: Tree, node: int) -> Terms:
    if tree.n_terms[node]:
        return read_terms(kernel_model(tree).terms[_items(tree, node)])
    return on_column(int(tree.feature[node])) if tree.n_children[node] else ()


def listed_at(tree: Tree, node: int) -> list[int]:
    return tree.listed_values[_items(tree, node)].tolist() if tree.n_listed[node] else []


@once_a_tree
def formulas_of(tree: Tree) -> dict[int, Formula]:
    formulas: dict[int, Formula] = {}
    columns = (tree._state[name].tolist() for name in _FORMULA_ARRAYS if name in tree._state)
    for node, intercept, feature, coefficient, gain, *clip in zip(*columns, strict=True):
        earlier = formulas[node].terms if node in formulas else ()
        term = Term(feature, coefficient, importance=gain, clip=Clip(*clip))
        formulas[node] = Formula(intercept, (*earlier, term))
    return formulas


def formula_arrays(formulas: dict[int, Formula]) -> dict[str, Any]:
    """The arrays in which a `Tree` holds the formulas of some nodes."""
    lines = [
        (node, intercept, term.feature, term.coefficient, term.importance, *(term.clip or ()))
        for node, (intercept, terms) in sorted(formulas.items())
        for term in terms
    ]
    return dict(zip(_FORMULA_ARRAYS, np.reshape(lines, (-1, len(_FORMULA_ARRAYS))).T, strict=True))


@once_a_tree
def features_read(tree: Tree) -> list[int]:
    """By some test or formula, ascending."""
    tested = [*tree.feature[tree.feature >= 0].tolist(), *tree.term_features.tolist()]
    return sorted({*tested, *map(int, tree._state.get("formula_features", ()))})


def narrowed(tree: Tree, features: list[int]) -> Tree:
    """The same tree, over some of its columns alone."""
    names = tree._state.keys() & {"term_features", "formula_features"}
    places = {name: np.searchsorted(features, tree._state[name]) for name in names}
    alone = np.where(tree.feature >= 0, np.searchsorted(features, tree.feature), tree.feature)
    return changed(tree, feature=alone, **places)


@once_a_tree
def kernel_model(tree: Tree) -> Model:
    nodes, is_sum = np.zeros(tree.node_count, Node.dtype), tree.n_terms > 0
    nodes["feature"], nodes["threshold"] = tree.feature, tree.threshold
    nodes["slack"] = tree.slack * ~is_sum
    nodes["first_child"], nodes["weight"] = tree.first_child, weights_of(tree)
    nodes["n_children"] = nodes["n_branches"] = tree.n_children
    nominal = np.where(tree.n_listed > 0, GROUPED, MULTIWAY)
    nodes["kind"] = np.where(np.isnan(tree.threshold), nominal, np.where(is_sum, SUM, NUMERIC))
    nodes["n_items"] = n_items = tree.n_listed + tree.n_terms
    ends = np.where(is_sum, tree.n_terms.cumsum(), tree.n_listed.cumsum())
    nodes["first_item"] = ends - n_items
    nodes["listed_branch"], nodes["missing_branch"] = tree.listed_branch, tree.missing_branch
    terms = np.zeros(len(tree.term_features), TermRecord.dtype)
    for field, name in TERM_ARRAYS.items():
        terms[field] = getattr(tree, name)
    return Model(nodes, frozen(node_answers(tree), float), tree.listed_values, terms)


def _parents(n_children: np.ndarray) -> np.ndarray:
    return np.concatenate([[-1], np.repeat(np.arange(len(n_children)), n_children)])


def _beyond_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """There a node answers with its class shares, and an empty leaf with its parent's."""
    weights = np.asarray(state["class_weights"], float)
    has_weight = weights.sum(axis=1) > 0
    weights = weights[np.where(has_weight, np.arange(len(weights)), _parents(state["n_children"]))]
    shares = weights / weights.sum(axis=1, keepdims=True)
    lead = shares.max(axis=1, keepdims=True)
    return {name: np.empty(0) for name in TERM_ARRAYS.values()} | {
        "probabilities": np.where(shares * (1 + TIE) >= lead, lead, shares),
        "class_rows": np.full(shares.shape, UNKNOWN_ROWS),
        "n_terms": np.zeros(len(shares)),
        "costs": np.empty((0, 0)),
    }

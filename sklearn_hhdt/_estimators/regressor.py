"""The tree for amounts, counts and rates."""

from typing import Any

from sklearn.base import RegressorMixin

from .._checks import check_choice
from .._compat.docstrings import parameter_docs, with_shared_docs
from .._model.losses import AMOUNT_LOSSES, loss_named_in
from .._model.targets import Amounts, Target
from .._public import public
from .base import BaseTree
from .classifiers import HeadDTClassifier
from .given import shows_given

_CHOICES = {
    "loss": AMOUNT_LOSSES,
    "pruning": ("leaf_penalty", None),
    "thresholds": ("midpoint", "rounded"),
    "missing_split": ("weight", "ignore", "impute"),
    # Losses of amounts can be compared only between trees that keep every row's weight.
    "missing_distribute": ("learned", "fractional", "impute", "largest_branch"),
}


_AS_FOR_CLASSES = """min_samples_branch min_samples_leaf min_fraction_split max_depth
missing_predict max_terms n_synthetic categorical_features ordered_categories random_state growth
n_offspring column_budget column_costs skeleton"""


@public
@with_shared_docs(parameter_docs(HeadDTClassifier, _AS_FOR_CLASSES))
class HeadDTRegressor(RegressorMixin, BaseTree):
    """A regression tree, with a mean or a short formula in each leaf.

    docs/regression.md is the guide.

    Parameters
    ----------
    loss : {"squared_error", "poisson", "gamma", "tweedie"}, default="squared_error"
        What growth and pruning minimise. ``"poisson"`` is for counts and rates, with any exposure
        as ``sample_weight``; a leaf's rate is never 0. ``"gamma"`` is for sizes above 0, whose
        spread grows with them, and ``"tweedie"`` for totals of such sizes, which may be 0.
    power : float in (1, 2), default=1.5
        For ``"tweedie"``: near 1 it is like Poisson's loss, and near 2 like gamma's.
    leaf_terms : int, default=0
        Above 0, a leaf holds a formula of up to so many numeric columns, on the log scale under
        a deviance, and splits are chosen for the formulas below them. Each input is clipped to
        the leaf's training range, and a gap takes a stated value.
    pruning : {"leaf_penalty", None}, default="leaf_penalty"
    leaf_penalty : float or "auto", default="auto"
        The loss that each leaf must save, on a scale where the root loses 1 for each row.
        ``"auto"`` is chosen on a few inner folds.
    max_leaf_nodes : int, default=None
        Keep the subtree of least loss that has at most this many leaves.
    smoothing : float, default=0.0
        Shrink each step from a parent's mean to a child's, dividing it by 1 + smoothing / the
        parent's weight; and a formula's coefficients likewise.
    monotonic_cst : list or dict, default=None
        By column or column name: 1 if the prediction may only rise with it, -1 if it may only fall.
    teacher : "auto" or regressor, default=None
        Grow the tree on the predictions of a clone of this regressor, or of a small ensemble.
    weight_kind : {"auto", "counts", "relative"}, default="auto"
        What ``sample_weight`` means, in the fit and in every report. ``"relative"``, which
        ``"auto"`` stands for: an exposure, a precision or a survey weight, whose unit does not
        matter. ``"counts"``: so many identical cases.
    binary_splits : bool or "one_vs_rest", default=True
        Split a nominal column into two groups of values; into a branch for each; or one value
        against the rest.
    missing_split : {"weight", "ignore", "impute"}, default="weight"
        How missing values count when a split is scored, unless their branch is learned.
    missing_distribute : {"learned", "fractional", "impute", "largest_branch"}, default="learned"
        Where a training row goes that lacks the tested value. ``"learned"`` gives each test one
        branch for gaps, in predicting too.
    thresholds : {"midpoint", "rounded"}, default="midpoint"
        Cut halfway between two values, or at a number of few digits near there.
    {shared}

    Attributes
    ----------
    tree_ : Tree
    feature_importances_ : ndarray of shape (n_features,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if ``X`` had column names that are all strings.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTRegressor
    >>> X = [["flat", 40], ["flat", None], ["house", 90], ["house", 120]]
    >>> HeadDTRegressor().fit(X, [100, 110, 300, 340]).predict([["house", 100]]).round().tolist()
    [320.0]
    """

    @shows_given
    def __init__(
        self,
        *,
        loss: str = "squared_error",
        leaf_terms: int = 0,
        pruning: str | None = "leaf_penalty",
        leaf_penalty: float | str = "auto",
        max_leaf_nodes: int | None = None,
        smoothing: float = 0.0,
        monotonic_cst: Any = None,
        teacher: Any = None,
        n_synthetic: int | str = "auto",
        binary_splits: bool | str = True,
        min_samples_branch: int = 2,
        min_samples_leaf: float | None = None,
        min_fraction_split: float | None = None,
        max_depth: int | None = None,
        missing_split: str = "weight",
        missing_distribute: str = "learned",
        missing_predict: str = "all_branches",
        thresholds: str = "midpoint",
        max_terms: int = 1,
        categorical_features: Any = "from_dtype",
        ordered_categories: bool = False,
        growth: str = "greedy",
        n_offspring: int | str = "auto",
        column_budget: float | None = None,
        column_costs: Any = None,
        skeleton: Any = None,
        random_state: Any = None,
        power: float = 1.5,
        weight_kind: str = "auto",
    ) -> None:
        self._store(locals())

    def _checked_params(self) -> dict[str, Any]:
        return {"cost_matrix": None, "class_weight": None} | super()._checked_params()

    def _check_design(self, params: dict[str, Any]) -> None:
        for name in _CHOICES.keys() & params.keys():
            check_choice(name, params[name], _CHOICES[name])
        super()._check_design(params)

    @property
    def _target(self) -> Target:
        return Amounts(loss_named_in(vars(self)))

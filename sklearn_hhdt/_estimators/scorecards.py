"""The scorecards for classes and for amounts."""

from typing import Any

from sklearn.base import RegressorMixin

from .._checks import check_choice
from .._compat.docstrings import with_shared_docs
from .._model.losses import AMOUNT_LOSSES, loss_named_in
from .._model.targets import Amounts, Target
from .._public import public
from .cards import BaseCard
from .given import shows_given
from .model import Classifying

CARD_DOCS = """max_rules : int, default=10
        The most steps and slopes, given ones included.
    rule_penalty : float or "auto", default="auto"
        The log-likelihood that each rule must gain on the real rows. ``"auto"`` is about what the
        best of so many columns would gain by chance, and keeps the card short unless the evidence
        is strong. With under ten rows for a column, it also keeps columns that are evidence by
        themselves.
    slopes : bool or "auto", default="auto"
        Allow points for each unit of a number between two bounds; ``"auto"`` does unless points
        are whole.
    interactions : int, default=0
        The most rules that hold only for rows that meet one further step.
    special_values : dict, default=None
        By column, codes such as -999 that are no amounts. They stay out of bands and slopes, and
        get points of their own, or those of a gap.
    skeleton : dict, default=None
        By column: its cuts, ``[25, 40]``, each of which ends a band; its groups of categories,
        ``[["N", "S"], ["E"]]``; None, to have it with rules of the fit's choice; or ``[]``, to
        keep it out.
    min_samples_leaf : int or float, default=None
        The fewest real training rows in a band; a float is a share of them. None is 5, or fewer on
        a table of under 100 rows.
    column_budget : float, default=None
        The most that the distinct columns on the card may cost in all.
    column_costs : dict or list, default=None
        By column name, or for every column. The default is 1.
    categorical_features : "from_dtype" or list of str, int or bool, default="from_dtype"
        Columns to treat as nominal, besides the categorical, string and boolean ones.
    ordered_categories : bool, default=False
        Cut an ordered categorical (or a polars ``Enum``) along its declared order.
    weight_kind : {"auto", "counts", "relative"}, default="auto"
        What ``sample_weight`` means: so many identical cases, or a weight or exposure whose unit
        does not matter. ``"auto"`` takes whole weights for counts, except with amounts.
    random_state : int, RandomState or Generator, default=None
        Decides the teacher. Nothing else is random.

    Attributes
    ----------
    n_rules_ : int
    feature_importances_ : ndarray of shape (n_features,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if ``X`` had column names that are all strings."""


@public
@with_shared_docs(CARD_DOCS)
class ScorecardClassifier(Classifying, BaseCard):
    """A base and a few rules, whose points add up to a score, and so to a probability.

    By default the score is the log-odds of ``positive_class``. With more than two classes a rule
    has points for each. docs/scorecards.md is the guide.

    Parameters
    ----------
    max_points : int, default=None
        For two classes: each rule is worth a whole number from -k to k, and more points mean more
        risk.
    scale : dict, default=None
        For two classes: whole points, of which more mean less risk. Under ``{"score": 600, "odds":
        50, "doubling": 20}`` the odds against ``positive_class`` are 50 at 600, and 100 at 620.
    teacher : "auto", classifier or None, default="auto"
        Learn also from the probabilities of a small ensemble, or of a clone of this classifier.
        Past 15,000 rows ``"auto"`` does without.
    monotonic_cst : list or dict, default=None
        For two classes, by column: 1 if the risk may only rise with it, -1 if it may only fall.
    positive_class : label, default=None
        With two classes, the one whose probability is the risk. None is the second.
    cost_matrix : dict, DataFrame or array-like of shape (n_classes, n_classes), default=None
        ``{true: {predicted: cost}}``. ``predict`` takes the least expected cost.
    class_weight : dict or "balanced", default=None
        A factor on the weight of each class's rows.
    {shared}
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_hhdt import ScorecardClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> card = ScorecardClassifier(max_rules=4, max_points=5, random_state=0).fit(X, y)
    >>> card.n_rules_, card.score(X, y) > 0.93
    (4, True)
    """

    _fixed = {"loss": "log_loss"}  # noqa: RUF012

    @shows_given
    def __init__(
        self,
        *,
        max_rules: int = 10,
        rule_penalty: float | str = "auto",
        slopes: bool | str = "auto",
        interactions: int = 0,
        max_points: int | None = None,
        scale: dict[str, float] | None = None,
        special_values: Any = None,
        skeleton: Any = None,
        teacher: Any = "auto",
        monotonic_cst: Any = None,
        positive_class: Any = None,
        cost_matrix: Any = None,
        class_weight: Any = None,
        min_samples_leaf: float | None = None,
        column_budget: float | None = None,
        column_costs: Any = None,
        categorical_features: Any = "from_dtype",
        ordered_categories: bool = False,
        weight_kind: str = "auto",
        random_state: Any = None,
    ) -> None:
        self._store(locals())


@public
@with_shared_docs(CARD_DOCS)
class ScorecardRegressor(RegressorMixin, BaseCard):
    """A base and a few rules, whose points add up to an amount, or to its logarithm.

    Under a deviance each band multiplies the prediction, as in a tariff. docs/scorecards.md is the
    guide.

    Parameters
    ----------
    loss : {"squared_error", "poisson", "gamma", "tweedie"}, default="squared_error"
        ``"poisson"`` is for counts and rates, with any exposure as ``sample_weight``; ``"gamma"``
        for sizes above 0; and ``"tweedie"`` for totals of such sizes, which may be 0.
    power : float in (1, 2), default=1.5
        For ``"tweedie"``.
    teacher : "auto" or regressor, default=None
        Learn also from the predictions of a small ensemble, or of a clone of this regressor.
    monotonic_cst : list or dict, default=None
        By column: 1 if the prediction may only rise with it, -1 if it may only fall.
    {shared}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_hhdt import ScorecardRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> ScorecardRegressor(max_rules=3).fit(X, y).score(X, y) > 0.45
    True
    """

    _fixed = dict.fromkeys(("cost_matrix", "class_weight"))

    @shows_given
    def __init__(
        self,
        *,
        loss: str = "squared_error",
        power: float = 1.5,
        max_rules: int = 10,
        rule_penalty: float | str = "auto",
        slopes: bool | str = "auto",
        interactions: int = 0,
        special_values: Any = None,
        skeleton: Any = None,
        teacher: Any = None,
        monotonic_cst: Any = None,
        min_samples_leaf: float | None = None,
        column_budget: float | None = None,
        column_costs: Any = None,
        categorical_features: Any = "from_dtype",
        ordered_categories: bool = False,
        weight_kind: str = "auto",
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def _check_design(self, params: dict[str, Any]) -> None:
        check_choice("loss", params.get("loss", "poisson"), AMOUNT_LOSSES)
        super()._check_design(params)

    @property
    def _target(self) -> Target:
        return Amounts(loss_named_in(vars(self)))

"""The two classifiers' parameters."""

from collections.abc import Sequence
from typing import Any, Self

from .._checks import check_choice
from .._compat.docstrings import with_shared_docs
from .._criteria import Criterion
from .._design.genome import decode
from .._public import public
from .base import BaseTreeClassifier
from .given import shows_given

_SHARED = """thresholds : {"midpoint", "rounded", "j48"}, default="midpoint"
        Cut halfway between two values; at a number of few digits near there; or, as J48 does, at a
        training value and never between values closer than 1e-5.
    categorical_features : "from_dtype" or list of str, int or bool, default="from_dtype"
        Columns to treat as nominal, besides the categorical, string and boolean ones.
    class_weight : dict or "balanced", default=None
        A factor on the weight of each class's rows.
    loss : {"error", "log_loss"}, default="error"
        What collapsing, ``max_leaf_nodes`` and ``leaf_penalty`` minimise. ``"log_loss"`` (in nats)
        keeps a split that changes the probabilities but not the class. The other pruners always
        count plain errors, so pair it with ``pruning="leaf_penalty"`` or None.
    max_leaf_nodes : int, default=None
        Keep the subtree of least loss that has at most this many leaves, empty ones included.
    leaf_penalty : float, default=1.0
        For ``pruning="leaf_penalty"``: the loss, summed over the rows, that each leaf must save.
    smoothing : float, default=0.0
        Shrink each step from a parent's probabilities to a child's, dividing it by
        1 + smoothing / the parent's weight.
    ordered_categories : bool, default=False
        Cut an ordered categorical (or a polars ``Enum``) along its declared order.
    monotonic_cst : list or dict, default=None
        For two classes, by column or column name: 1 if the probability of ``positive_class`` may
        only rise with the feature, -1 if it may only fall, and 0 for no constraint.
    positive_class : label, default=None
        With two classes, the one that ``monotonic_cst`` speaks of. None is the second.
    cost_matrix : dict, DataFrame or array-like of shape (n_classes, n_classes), default=None
        ``{true: {predicted: cost}}``, where an error that is left out costs 1; a DataFrame labelled
        by class; or ``[true][predicted]`` in the order of ``classes_``. ``predict`` takes the least
        expected cost, and the ``"error"`` loss counts costs; ``predict_proba`` stays unweighted.
    min_samples_leaf : int or float, default=None
        The fewest real training rows in a leaf, whatever the weights or the teacher; a float is a
        share of them. A branch of a multiway split may have none, and then answers as its parent.
    teacher : "auto" or classifier, default=None
        Grow the tree on the probabilities of a clone of this classifier, or of a small ensemble.
        The fitted tree does not keep it.
    n_synthetic : int or "auto", default="auto"
        Rows, drawn near the real ones, that the teacher labels too.
    max_terms : int, default=1
        Above 1, a test may compare a weighted sum of up to this many numeric features with a
        threshold.
    growth : {"greedy", "evolved"}, default="greedy"
        ``"evolved"`` breeds whole trees of up to 32 leaves for the least ``loss``, and takes one
        where it beats the greedy tree. Its gaps are learned, and its own tests binary.
    n_offspring : int or "auto", default="auto"
        The trees that evolution breeds; by default 60 to 600, fewer on a larger table.
    column_budget : float, default=None
        The most that the distinct columns tested may cost in all.
    column_costs : dict or list, default=None
        By column name, or for every column. The default is 1.
    skeleton : dict, default=None
        Tests that the tree must have, such as ``{"column": "age", "threshold": 50}``; see
        docs/editing.md.
    weight_kind : {"auto", "counts", "relative"}, default="auto"
        What ``sample_weight`` means, in the fit and in every report. ``"counts"``: so many
        identical cases. ``"relative"``: a precision or a survey weight, whose scale does not
        matter. Under ``"auto"`` reports take whole weights for counts, and the tree is grown on
        the weights as they are.
    random_state : int, RandomState or Generator, default=None
        Decides any holdout, the teacher, the synthetic rows and evolution. Nothing else is random.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    tree_ : Tree
    feature_importances_ : ndarray of shape (n_features,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if ``X`` had column names that are all strings."""


@public
@with_shared_docs(_SHARED)
class EvolvedSplitTreeClassifier(BaseTreeClassifier):
    """A C4.5 decision tree with any split criterion.

    With ``thresholds="j48"`` and otherwise defaults, it builds the trees of Weka's J48.

    Parameters
    ----------
    criterion : str or Criterion, default="gain_ratio"
        A name or a formula; see `Criterion`.
    binary_splits : bool or "one_vs_rest", default=False
        Split a nominal feature into two groups of values, not into a branch for each value.
        ``"one_vs_rest"`` parts one value from all others, missing ones included; it overfits least
        on a feature with many values.
    min_samples_branch : int, default=2
        The least weight that at least two branches of a split must have.
    max_depth : int, default=None
        The most tests on any path.
    pruning : {"error_based", "leaf_penalty", None}, default="error_based"
        C4.5's pruning, a penalty on leaves, or none. Subtrees that lessen no loss always go.
    confidence_factor : float in (0, 0.5], default=0.25
        Smaller values prune more.
    subtree_raising : bool, default=True
        Let pruning replace a node by the subtree of its heaviest child.
    {shared}

    Examples
    --------
    >>> from sklearn_hhdt import EvolvedSplitTreeClassifier
    >>> X = [["red", 1.0], ["red", 2.0], ["blue", None], ["blue", 1.5]]
    >>> tree = EvolvedSplitTreeClassifier("gain * (1 + margin)").fit(X, ["a", "a", "b", "b"])
    >>> tree.predict([["blue", 3.0]]).tolist()
    ['b']
    """

    pruning: str | None

    @shows_given
    def __init__(
        self,
        criterion: str | Criterion = "gain_ratio",
        *,
        binary_splits: bool | str = False,
        min_samples_branch: int = 2,
        max_depth: int | None = None,
        pruning: str | None = "error_based",
        confidence_factor: float = 0.25,
        subtree_raising: bool = True,
        thresholds: str = "midpoint",
        categorical_features: Any = "from_dtype",
        class_weight: Any = None,
        loss: str = "error",
        max_leaf_nodes: int | None = None,
        leaf_penalty: float = 1.0,
        smoothing: float = 0.0,
        ordered_categories: bool = False,
        monotonic_cst: Any = None,
        cost_matrix: Any = None,
        teacher: Any = None,
        n_synthetic: int | str = "auto",
        max_terms: int = 1,
        random_state: Any = None,
        min_samples_leaf: float | None = None,
        positive_class: Any = None,
        growth: str = "greedy",
        n_offspring: int | str = "auto",
        column_budget: float | None = None,
        column_costs: Any = None,
        skeleton: Any = None,
        weight_kind: str = "auto",
    ) -> None:
        self._store(locals())

    def _checked_params(self) -> dict[str, Any]:
        check_choice("pruning", self.pruning, ("error_based", "leaf_penalty", None))
        return super()._checked_params()


@public
@with_shared_docs(_SHARED)
class HeadDTClassifier(BaseTreeClassifier):
    """A decision tree whose criterion, stop rules, missing values and pruner are all choices.

    The defaults are C4.5. docs/components.md defines every option.

    Parameters
    ----------
    criterion : str or Criterion, default="gain_ratio"
        A name or a formula; see `Criterion`.
    binary_splits : bool or "one_vs_rest", default=False
        Split a nominal feature into two groups of values, not into a branch for each value.
        ``"one_vs_rest"`` parts one value from all others, missing ones included; it overfits least
        on a feature with many values. The criteria ``"twoing"``, ``"orthogonality"`` and
        ``"mean_posterior_improvement"`` take False as True.
    min_samples_branch : int, default=2
        The least weight that at least two branches of a split must have.
    min_fraction_split : float in [0, 1], default=None
        A node with at most this share of the training weight is a leaf.
    max_node_accuracy : float in (0, 1], default=None
        A node whose heaviest class has at least this share is a leaf.
    max_depth : int, default=None
        The most tests on any path.
    missing_split : {"ignore", "impute", "impute_by_class", "weight"}, default="weight"
        How missing values count when a split is scored.
    missing_distribute : str, default="fractional"
        Where a training row goes that lacks the tested value: ``"fractional"``, ``"drop"``,
        ``"impute"``, ``"impute_by_class"``, ``"all_branches"``, ``"largest_branch"``,
        ``"largest_for_class"`` or ``"learned"``. The last gives each test one branch for gaps, in
        predicting too, and overrides ``missing_split`` and ``missing_predict``.
    missing_predict : {"all_branches", "halt", "largest_branch"}, default="all_branches"
        What prediction does at a missing value.
    pruning : str or None, default="error_based"
        ``"error_based"``, ``"minimum_error"``, ``"pessimistic"``, ``"cost_complexity"``,
        ``"reduced_error"``, ``"leaf_penalty"`` or None.
    confidence_factor : float in (0, 0.5], default=0.25
        For error-based pruning; smaller values prune more.
    subtree_raising : bool, default=True
        Let error-based pruning replace a node by the subtree of its heaviest child.
    m_estimate : float, default=2
        The weight of the class priors in minimum-error pruning.
    n_std_errors : float, default=1.0
        For pessimistic and cost-complexity pruning; larger values prune more.
    holdout_fraction : float in (0, 1), default=0.3
        The share of each class that cost-complexity and reduced-error pruning set aside.
    {shared}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_hhdt import HeadDTClassifier
    >>> tree = HeadDTClassifier("twoing", max_depth=4, pruning="pessimistic")
    >>> tree.describe()
    'Twoing, binary splits, depth at most 4, pessimistic pruning'
    >>> tree.fit(*load_iris(return_X_y=True)).get_depth() <= 4
    True
    """

    @shows_given
    def __init__(
        self,
        criterion: str | Criterion = "gain_ratio",
        *,
        binary_splits: bool | str = False,
        min_samples_branch: int = 2,
        min_fraction_split: float | None = None,
        max_node_accuracy: float | None = None,
        max_depth: int | None = None,
        missing_split: str = "weight",
        missing_distribute: str = "fractional",
        missing_predict: str = "all_branches",
        pruning: str | None = "error_based",
        confidence_factor: float = 0.25,
        subtree_raising: bool = True,
        m_estimate: float = 2,
        n_std_errors: float = 1.0,
        holdout_fraction: float = 0.3,
        thresholds: str = "midpoint",
        categorical_features: Any = "from_dtype",
        class_weight: Any = None,
        random_state: Any = None,
        loss: str = "error",
        max_leaf_nodes: int | None = None,
        leaf_penalty: float = 1.0,
        smoothing: float = 0.0,
        ordered_categories: bool = False,
        monotonic_cst: Any = None,
        cost_matrix: Any = None,
        teacher: Any = None,
        n_synthetic: int | str = "auto",
        max_terms: int = 1,
        min_samples_leaf: float | None = None,
        positive_class: Any = None,
        growth: str = "greedy",
        n_offspring: int | str = "auto",
        column_budget: float | None = None,
        column_costs: Any = None,
        skeleton: Any = None,
        weight_kind: str = "auto",
    ) -> None:
        self._store(locals())

    @classmethod
    def from_genome(cls, nine_genes: Sequence[int], **params: Any) -> Self:
        """Decode a genome of the HEAD-DT papers.

        Parameters
        ----------
        nine_genes : sequence of int
            Criterion, binary splits, stop rule and its parameter, the three missing-value
            strategies, pruner and its parameter.
        **params
            Other parameters; they override the genes.

        Examples
        --------
        >>> from sklearn_hhdt import HeadDTClassifier
        >>> HeadDTClassifier.from_genome((14, 0, 1, 1, 3, 0, 0, 1, 24)).describe()
        'Gain ratio, multiway splits, error-based pruning'
        """
        return cls(**{**decode(nine_genes), **params})

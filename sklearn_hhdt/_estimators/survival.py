"""The tree and the scorecard for times to an event."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize
from sklearn.utils.validation import check_is_fitted

from .._cards.objective import CoxObjective
from .._cards.tallies import ranges_of
from .._checks import check_choice
from .._compat.docstrings import with_shared_docs
from .._data.encoding import Encoded
from .._data.inputs import read_weights
from .._model.cards import Card
from .._model.curves import breslow, rows_by_group
from .._model.losses import HAZARD
from .._model.running import ends_of
from .._model.survival_scores import concordance
from .._model.targets import Target
from .._model.times import Times
from .._model.tree import Tree, changed, children_at
from .._public import public
from .base import BaseTree
from .cards import BaseCard
from .given import shows_given
from .scorecards import CARD_DOCS

_FIXED = {"loss": HAZARD.name, "cost_matrix": None, "class_weight": None}
# With these every row has one leaf, and so one curve.
_FIXED_IN_TREES = {
    "pruning": "leaf_penalty",
    "missing_distribute": "learned",
    "binary_splits": True,
}
_MAX_STRETCH = 3.0


class Surviving:
    """List it before a `BaseModel`."""

    _send_down: Callable[..., np.ndarray]
    _predictor: Any

    @property
    def _target(self) -> Target:
        return Times()

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's risk, as a hazard ratio. Higher means an earlier event."""
        return self._send_down(X, lambda predictor, rows: predictor.predict(rows))

    def predict_survival(self, X: Any, times: Any) -> np.ndarray:
        """Return the chance of having had no event, as an array of rows by times.

        Past the last follow-up it holds the last value, with a warning.
        """
        check_is_fitted(self)
        return self._survival_at(X, self._predictor.target.checked(times))

    def _survival_at(self, X: Any, times: tuple[float, ...]) -> np.ndarray:
        return self._send_down(X, lambda model, rows: model.at(times).answers(rows)[:, 1:])

    def predict_survival_function(self, X: Any) -> np.ndarray:
        """Return a function from times to survival for each row, as scikit-survival does."""
        return np.fromiter(self._functions(X), object)

    def _functions(self, X: Any) -> Any:
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return Harrell's concordance; 0.5 if no two rows can be compared."""
        return concordance(y, risks := self.predict(X), read_weights(sample_weight, len(risks)))


@public
class HeadDTSurvival(Surviving, BaseTree):
    """A tree for times to an event, with a Kaplan-Meier curve in each leaf.

    ``y`` is a DataFrame with ``event`` and ``time``, and perhaps ``entry`` for late entry; or
    scikit-survival's structured array. docs/survival.md is the guide.

    Parameters
    ----------
    max_leaf_nodes : int, default=None
        Keep the subtree of least loss that has at most this many leaves.
    leaf_penalty : float or "auto", default="auto"
        The loss that each leaf must save, on a scale where the root loses 1 for each row.
        ``"auto"`` is about what chance would save; far less for a taught tree with
        ``max_leaf_nodes``, which so tends to use its budget even on noise.
    min_events_leaf : int, default=None
        The fewest real training rows with an event in a leaf.
    min_samples_leaf : int or float, default=15
        The fewest real training rows in a leaf, and so in a curve; a float is a share of them.
    max_depth : int, default=None
        The most tests on any path.
    monotonic_cst : list or dict, default=None
        By column: 1 if the risk may only rise with it, -1 if it may only fall.
    teacher : "auto", estimator or None, default="auto"
        Grow the tree on the hazards of a small ensemble, or on the risks that a clone of this
        survival estimator predicts. The curves are always those of the real rows.
    n_synthetic : int or "auto", default="auto"
        Rows, drawn near the real ones, that the teacher answers for too.
    thresholds : {"rounded", "midpoint"}, default="rounded"
        Cut at a number of few digits, or halfway between two values.
    column_budget : float, default=None
        The most that the distinct columns tested may cost in all.
    column_costs : dict or list, default=None
        By column name, or for every column. The default is 1.
    skeleton : dict, default=None
        Tests that the tree must have; see docs/editing.md.
    categorical_features : "from_dtype" or list of str, int or bool, default="from_dtype"
        Columns to treat as nominal, besides the categorical, string and boolean ones.
    ordered_categories : bool, default=False
        Cut an ordered categorical (or a polars ``Enum``) along its declared order.
    weight_kind : {"auto", "counts", "relative"}, default="auto"
        What ``sample_weight`` means: so many identical cases, or a case weight whose scale does not
        matter. ``"auto"`` takes whole weights for counts.
    random_state : int, RandomState or Generator, default=None
        Decides the teacher and the synthetic rows.

    Attributes
    ----------
    tree_ : Tree
        Its ``value`` is each node's hazard ratio, against all the rows.
    feature_importances_ : ndarray of shape (n_features,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if ``X`` had column names that are all strings.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_hhdt import HeadDTSurvival
    >>> X = pd.DataFrame({"stage": ["I"] * 40 + ["IV"] * 40})
    >>> y = pd.DataFrame({"event": True, "time": [*range(21, 61), *range(1, 41)]})
    >>> HeadDTSurvival().fit(X, y).predict_survival(X.iloc[[0, -1]], [30]).round(2).tolist()
    [[0.75], [0.25]]
    """

    _is_exact = True

    @shows_given
    def __init__(
        self,
        *,
        max_leaf_nodes: int | None = None,
        leaf_penalty: float | str = "auto",
        min_events_leaf: int | None = None,
        min_samples_leaf: float | None = 15,
        max_depth: int | None = None,
        monotonic_cst: Any = None,
        teacher: Any = "auto",
        n_synthetic: int | str = "auto",
        thresholds: str = "rounded",
        column_budget: float | None = None,
        column_costs: Any = None,
        skeleton: Any = None,
        categorical_features: Any = "from_dtype",
        ordered_categories: bool = False,
        weight_kind: str = "auto",
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def _checked_params(self) -> dict[str, Any]:
        return _FIXED | _FIXED_IN_TREES | super()._checked_params()

    def _check_design(self, params: dict[str, Any]) -> None:
        check_choice("thresholds", params.get("thresholds", "rounded"), ("rounded", "midpoint"))
        super()._check_design(params)

    def _adopt_fit(self, encoded: Encoded, tree: Tree, cost: int) -> None:
        ends, weights = ends_of(tree, encoded.table.X), encoded.case_weights
        rows = rows_by_group(ends, tree.node_count)
        for node in reversed(np.flatnonzero(tree.n_children).tolist()):
            rows[node] = np.concatenate([rows[child] for child in children_at(tree, node)])
        target = Times.of_groups(encoded.y, weights, encoded.given.cases, rows)
        curves = list(target.curves)
        for node in (node for node, each in enumerate(rows) if not len(each)):
            curves[node] = curves[tree.parent[node]]
        logs = np.log(tree.value / tree.value[0])
        if self.teacher is None and logs.any():  # type: ignore[attr-defined]
            logs *= _stretch(CoxObjective(ends, encoded.y, weights, None, HAZARD), logs[ends])
        fitted = encoded._replace(target=dataclasses.replace(target, curves=tuple(curves)))
        super()._adopt_fit(fitted, changed(tree, value=np.exp(logs), real_totals=()), cost)

    def _functions(self, X: Any) -> Any:
        curves = self._predictor.target.curves  # type: ignore[attr-defined]
        return (curves[leaf].at for leaf in self.apply(X))


def _stretch(cox: CoxObjective, logs: np.ndarray) -> float:
    """The baseline of all rows draws a tree's hazard ratios towards 1. This undoes that."""
    found = optimize.minimize_scalar(
        lambda factor: cox.at(factor * logs[:, None]).loss,
        bounds=(1, _MAX_STRETCH),
        options={"xatol": 1e-3},
    )
    return round(found.x, 3)


@public
@with_shared_docs(CARD_DOCS)
class ScorecardSurvival(Surviving, BaseCard):
    """A scorecard of proportional hazards, with one baseline curve.

    By default the score is the logarithm of the hazard ratio against the average row. ``y`` is as
    for `HeadDTSurvival`. docs/survival.md is the guide.

    Parameters
    ----------
    max_points : int, default=None
        Each rule is worth a whole number from -k to k, and more points mean more risk.
    scale : dict, default=None
        Whole points, of which more mean less risk. Under ``{"score": 600, "odds": 1, "doubling":
        20}`` the average row has 600, and 20 more halve the hazard; ``odds`` has no effect.
    teacher : "auto", estimator or None, default="auto"
        Learn also from the hazards of a small ensemble, or from the risks that a clone of this
        survival estimator predicts. Past 15,000 rows ``"auto"`` does without.
    monotonic_cst : list or dict, default=None
        By column: 1 if the risk may only rise with it, -1 if it may only fall.
    {shared}

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_hhdt import ScorecardSurvival
    >>> X = pd.DataFrame({"stage": ["I"] * 40 + ["IV"] * 40})
    >>> y = pd.DataFrame({"event": True, "time": [*range(21, 61), *range(1, 41)]})
    >>> ScorecardSurvival(max_points=1).fit(X, y).predict_points(X.iloc[[0, -1]]).tolist()
    [0.0, 1.0]
    """

    _fixed = _FIXED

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
        min_samples_leaf: float | None = None,
        column_budget: float | None = None,
        column_costs: Any = None,
        categorical_features: Any = "from_dtype",
        ordered_categories: bool = False,
        weight_kind: str = "auto",
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def _fitted_target(self, encoded: Encoded, card: Card, tallies: Any, scores: Any) -> Target:
        cuts, weights = tallies["ranges"]["cuts"], encoded.case_weights
        rows = rows_by_group(ranges_of(card, cuts, scores), len(cuts) + 1)
        target = Times.of_groups(encoded.y, weights, encoded.given.cases, rows)
        baseline = breslow(encoded.y, weights, card.answers(scores)[:, 0])
        return dataclasses.replace(target, baseline=baseline)

    def _functions(self, X: Any) -> Any:
        baseline = self._predictor.target.baseline  # type: ignore[attr-defined]
        return (functools.partial(baseline.powered, risk) for risk in self.predict(X))

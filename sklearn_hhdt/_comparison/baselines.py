"""A linear model and boosting for any table, to tell what readability costs."""

import functools
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV, TweedieRegressor
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._checks import check_times
from .._data.encoding import Encoded, encode_sample, target_named_in
from .._data.frames import read_frame
from .._data.inputs import read_sample
from .._data.schema import Schema, encode
from .._design.parameters import data_parameters
from .._estimators.model import BaseModel, accept_any_table
from .._estimators.survival import Surviving
from .._induction.data.encoder import Encoder
from .._meta import final_step, target_of
from .._model.curves import RiskSets, breslow
from .._model.losses import HAZARD
from .._model.targets import Amounts, Classes, Target
from .._teaching.hazards import fit_cox
from .._view.unwrapping import innermost

_KINDS = ("linear", "boosting")
_SHARED = ("categorical_features", "class_weight", "cost_matrix", "weight_kind", "power")
_BOOSTING = {
    "learning_rate": 0.06,
    "max_leaf_nodes": 12,
    "l2_regularization": 1.0,
    "random_state": 0,
}


def make_baselines(model: Any) -> dict[str, Any]:
    """Return an unfitted ``"linear"`` model and ``"boosting"``, for the same kind of target.

    They take the same raw tables, with strings, gaps and dates, and follow the model's loss, costs
    and class weights. The linear one is a logistic, ridge or Cox regression, or a GLM, on all
    columns. Neither is tuned.

    Parameters
    ----------
    model : estimator
        One of sklearn_hhdt, fitted or not, or a Pipeline that ends in one.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn_hhdt import ScorecardClassifier, compare, make_baselines
    >>> card = ScorecardClassifier()
    >>> compare({"card": card, **make_baselines(card)}, [load_wine()], cv=2).scores.shape
    (1, 3)
    """
    last = final_step(model)[0]
    own = (
        final_step(last._estimator())[0]
        if hasattr(last, "_estimator")
        else innermost(model).estimator
    )
    if not isinstance(own, BaseModel):
        raise ValueError(f"Expected a model or search of sklearn_hhdt; got {type(own).__name__}.")
    target = target_of(last if hasattr(last, "_target") else own)
    shaping = {name: x for name, x in own._shared_params().items() if name in _SHARED}
    if isinstance(target, Amounts):
        cls: Any = _AmountBaseline
        shaping |= target.attributes["_loss"]
    else:
        cls = _ClassBaseline if target.decides else _SurvivalBaseline
        shaping["loss"] = "log_loss" if target.decides else HAZARD.name
    return {kind: cls(kind, shaping) for kind in _KINDS}


class _Baseline(BaseEstimator):
    _target: Any

    def __init__(self, kind: str, shaping: dict[str, Any]) -> None:
        self.kind, self.shaping = kind, shaping

    @property
    def weight_kind(self) -> str:
        return self.shaping["weight_kind"]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        sample = read_sample(X, y, sample_weight, self._target)
        encoded = encode_sample(sample, data_parameters(self.shaping), warn=False)
        self._columns, self.n_features_in_ = encoded.schema._asdict(), encoded.schema.n_columns
        self._encode = Encoder(encoded.table.X, encoded.features["n_values"], keeps_tails=True)
        self._fit(self._encode(encoded.table.X).astype(float), encoded)
        return self

    def _fit(self, Z: np.ndarray, encoded: Encoded) -> None:
        raise NotImplementedError

    def _read(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._encode(encode(read_frame(X), Schema(**self._columns), "The baseline")).astype(
            float
        )

    def __sklearn_tags__(self) -> Tags:
        return self._target.tagged(accept_any_table(super().__sklearn_tags__()))


class _ClassBaseline(ClassifierMixin, _Baseline):
    _target = Classes()

    @property
    def cost_matrix(self) -> Any:
        return self.shaping["cost_matrix"]

    def _fit(self, Z: np.ndarray, encoded: Encoded) -> None:
        self.classes_, self._costs, table = encoded.classes, encoded.costs, encoded.table
        if self.kind == "linear":
            self.model_: Any = LogisticRegression(max_iter=2_000)
        else:
            self.model_ = HistGradientBoostingClassifier(**_boosting(Z))
        self.model_.fit(Z, table.y, table.weights)

    def predict_proba(self, X: Any) -> np.ndarray:
        answers = np.zeros((len(Z := self._read(X)), len(self.classes_)))
        answers[:, self.model_.classes_] = self.model_.predict_proba(Z)
        return answers

    def predict(self, X: Any) -> np.ndarray:
        answers = self.predict_proba(X)
        return Classes(self.classes_, self._costs).predict(answers)


class _AmountBaseline(RegressorMixin, _Baseline):
    @property
    def _target(self) -> Target:
        return target_named_in(self.shaping)

    def _fit(self, Z: np.ndarray, encoded: Encoded) -> None:
        power = self._target.loss.power  # type: ignore[attr-defined]
        self._unit = float(np.abs(encoded.y).mean()) or 1.0
        if self.kind == "boosting":  # which has no Tweedie loss, so that Poisson's stands in
            loss = {0: "squared_error", 2: "gamma"}.get(power, "poisson")
            self.model_: Any = HistGradientBoostingRegressor(loss=loss, **_boosting(Z))
        elif power:
            self.model_ = TweedieRegressor(power=power, alpha=1 / len(Z), max_iter=2_000)
        else:
            self.model_ = RidgeCV(np.geomspace(0.1, 1e4, 11))
        self.model_.fit(Z, encoded.y / self._unit, encoded.table.weights)

    def predict(self, X: Any) -> np.ndarray:
        Z = self._read(X)
        return self._unit * self.model_.predict(Z)


class _SurvivalBaseline(Surviving, _Baseline):
    def _fit(self, Z: np.ndarray, encoded: Encoded) -> None:
        y, weights, sets = encoded.y, encoded.case_weights, RiskSets(encoded.y)
        self.model_: Any = fit_cox(Z, y, weights, 1 + Z.shape[1] / 10)
        if self.kind == "boosting":
            exposures = sets.exposures(sets.jumps(weights, self._hazards(Z)))
            self.model_ = HistGradientBoostingRegressor(
                loss="poisson", **_boosting(Z) | {"max_leaf_nodes": 4}
            )
            self.model_.fit(Z, y["event"] / exposures, weights * exposures)
        self._baseline = breslow(y, weights, self._hazards(Z))

    def _hazards(self, Z: np.ndarray) -> np.ndarray:
        is_linear = isinstance(self.model_, np.ndarray)
        return np.exp(np.clip(Z @ self.model_, -30, 30)) if is_linear else self.model_.predict(Z)

    def predict(self, X: Any) -> np.ndarray:
        return self._hazards(self._read(X))

    def predict_survival(self, X: Any, times: Any) -> np.ndarray:
        return self._survival_at(X, check_times(times))

    def _survival_at(self, X: Any, times: tuple[float, ...]) -> np.ndarray:
        return self._baseline.at(times) ** self.predict(X)[:, None]

    def _functions(self, X: Any) -> Any:
        return (functools.partial(self._baseline.powered, risk) for risk in self.predict(X))


def _boosting(Z: np.ndarray) -> dict[str, Any]:
    return _BOOSTING | {
        "min_samples_leaf": int(np.clip(len(Z) // 20, 1, 20)),
        "early_stopping": False,
    }

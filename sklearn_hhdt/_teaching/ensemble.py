"""``teacher="auto"``: a few of scikit-learn's models, behind an encoding that takes any table."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sparse
from joblib import parallel_config
from sklearn import config_context
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge

from .._compat.filters import kept_filters
from .._data.encoding import Encoded
from .._kernels.interruption import batches
from .._model.losses import LOG, LOSSES
from .hazards import HazardEnsemble

_N_TREES = 25
# These bound the time and the memory on any table.
_MAX_CATEGORIES = 32  # of a column, that get an indicator each
_MAX_ROWS, _MAX_CELLS, _MIN_ROWS = 30_000, 3_000_000, 100
_MAX_ROWS_OF_A_MEMBER = 5_000  # of one tree, or of the regression
_MAX_ANSWERS_OF_A_TREE = 100_000  # leaves × classes
_MAX_CLASSES_OF_REGRESSION = 50
# Boosting needs many rows, and costs much for each column and class.
_BOOSTING_ROWS, _BOOSTING_COLUMNS, _BOOSTING_CLASSES = 500, 300, 4
_LARGEST, _RIDGE = 1e100, 10.0
# The warnings of models that the user cannot steer.
_UNHEEDED = ("lbfgs failed to converge", "The number of unique classes is greater")


class Encoder:
    """Standardised numbers with their tails drawn in, and indicators of gaps and categories."""

    def __init__(self, X: np.ndarray, n_values: np.ndarray, keeps_tails: bool = False) -> None:
        self._bend: Any = np.asarray if keeps_tails else np.arcsinh
        self._numeric = np.flatnonzero(n_values < 0)
        values = self._numbers(X)
        gaps = np.isnan(values)
        self._with_gaps = self._numeric[gaps.any(axis=0)]
        n_known = np.maximum((~gaps).sum(axis=0), 1)
        self._centres = np.nansum(values, axis=0) / n_known
        self._spreads = np.sqrt(np.nansum((values - self._centres) ** 2, axis=0) / n_known)
        self._spreads[self._spreads == 0] = 1
        places, codes = list[int](), list[int]()
        for place in np.flatnonzero(n_values >= 0).tolist():
            sizes = np.bincount(np.fmax(X[:, place], -1).astype(np.intp) + 1)
            n_repeated = min(_MAX_CATEGORIES, max(1, (sizes > 1).sum()))
            most = n_repeated if np.count_nonzero(sizes) > 2 else 1
            common = np.argsort(-sizes, kind="stable")[:most] - 1
            places, codes = places + [place] * len(common), [*codes, *common]
        self._places, self._codes = np.array(places, np.intp), np.array(codes, float)
        self.width = len(self._numeric) + len(self._with_gaps) + len(places)

    def _numbers(self, X: np.ndarray) -> np.ndarray:
        return np.clip(X[:, self._numeric], -_LARGEST, _LARGEST)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            numbers = self._bend((self._numbers(X) - self._centres) / self._spreads)
        numbers = np.clip(np.nan_to_num(numbers, copy=False), -20, 20)
        indicators = np.isnan(X[:, self._with_gaps]), np.fmax(X[:, self._places], -1) == self._codes
        return np.concatenate([numbers, *indicators], axis=1, dtype=np.float32)


class _AboutTrend:
    """A forest of what a ridge regression leaves. On its own it would follow a slope in steps."""

    def __init__(self, forest: Any) -> None:
        self._forest, self._trend = forest, Ridge(_RIDGE)

    def fit(self, Z: np.ndarray, y: np.ndarray, sample_weight: Any = None) -> "_AboutTrend":
        some, rows = slice(_MAX_ROWS_OF_A_MEMBER), _for(self._trend, Z)
        self._trend.fit(rows[some], y[some], None if sample_weight is None else sample_weight[some])
        self._forest.fit(Z, y - self._trend.predict(rows), sample_weight)
        self.estimators_ = self._forest.estimators_
        return self

    def predict(self, Z: np.ndarray) -> np.ndarray:
        return self._trend.predict(_for(self._trend, Z)) + self._forest.predict(Z)


class Ensemble:
    def __init__(self, encode: Encoder, members: list[tuple[float, Any]], n_answers: int) -> None:
        """``members`` are fitted models, each with its say."""
        self._encode, self._members, self._n_answers = encode, members, n_answers
        trees = [t.tree_ for _, member in members for t in getattr(member, "estimators_", ())]
        self.nbytes = sum(tree.node_count for tree in trees) * (64 + 8 * n_answers)

    def _total(self, X: np.ndarray, method: str) -> np.ndarray:
        totals = np.full((len(X), self._n_answers), float(not self._members))
        for rows in batches(len(X), self._encode.width + self._n_answers):
            Z = self._encode(X[rows])
            with _here():
                for say, member in self._members:
                    totals[rows] += say * getattr(member, method)(_for(member, Z)).reshape(
                        len(Z), -1
                    )
        return totals

    def answer(self, X: np.ndarray) -> np.ndarray:
        totals = self._total(X, "predict_proba")
        # Without the least shares, a node holds few classes, and is quick to split.
        totals[totals < 1e-2 * totals.max(axis=1, keepdims=True) * (self._n_answers > 4)] = 0
        return totals / totals.sum(axis=1, keepdims=True)


class _AmountEnsemble(Ensemble):
    """Its members learn amounts on a scale from 0 to 1, as they take tiny ones for equal."""

    origin, span = 0.0, 1.0

    def answer(self, X: np.ndarray) -> np.ndarray:
        return self.origin + self.span * self._total(X, "predict") / len(self._members)


def fit_ensemble(encoded: Encoded, weights: np.ndarray, seed: int, loss: str) -> Ensemble:
    """For classes it follows the rows closely; for probabilities and rates it smooths them."""
    X, y = encoded.table.X, np.searchsorted(encoded.class_places, encoded.table.y)
    y = y if encoded.times is None else encoded.times["event"].astype(np.intp)
    n_classes, order = int(y.max()) + 1, _classes_first(y, seed)
    rows = order[: max(n_classes, _MIN_ROWS, min(_MAX_ROWS, _MAX_CELLS // X.shape[1]))]
    encode = Encoder(X[rows], encoded.features["n_values"])
    rows = rows[: max(n_classes, _MIN_ROWS, _MAX_CELLS // encode.width)]
    Z, weights = encode(X[rows]), weights[rows] / weights[rows].mean()

    if encoded.times is not None:
        with _here():
            member = HazardEnsemble().fit(Z, encoded.times[rows], weights, seed)
        return _AmountEnsemble(encode, [(1, member)], 1)

    def fitted(y: np.ndarray) -> list[tuple[float, Any]]:
        members = _members(Z.shape, n_classes, seed, loss)
        with _here(), config_context(skip_parameter_validation=True):
            for _, member in members:
                is_linear = isinstance(member, LogisticRegression)
                stop = max(_MAX_ROWS_OF_A_MEMBER, n_classes) if is_linear else None
                extra = {} if (weights == 1).all() else {"sample_weight": weights[:stop]}
                member.fit(_for(member, Z[:stop]), y[:stop], **extra)
        return members

    if encoded.target.decides:
        return Ensemble(encode, fitted(y[rows]) if n_classes > 1 else [], n_classes)
    origin, span = encoded.y.min(), np.ptp(encoded.y) or 1.0
    ensemble = _AmountEnsemble(encode, fitted((encoded.y[rows] - origin) / span), 1)
    ensemble.origin, ensemble.span = origin, span
    return ensemble


@contextlib.contextmanager
def _here() -> Iterator[None]:
    """Under Dask's backend a forest would send its trees to the cluster, even with one job."""
    with parallel_config(backend="threading", n_jobs=1), kept_filters(*_UNHEEDED):
        yield


def _classes_first(y: np.ndarray, seed: int) -> np.ndarray:
    """The rows in a random order, in which any long enough start has every class."""
    order = np.random.default_rng(seed).permutation(len(y))
    firsts = np.unique(y[order], return_index=True)[1]
    return np.concatenate([order[firsts], np.delete(order, firsts)])


def _members(
    shape: tuple[int, ...], n_classes: int, seed: int, loss: str
) -> list[tuple[float, Any]]:
    """Unfitted models, each with its say."""
    n_rows, n_columns = shape
    drawn = min(n_rows, _MAX_ROWS_OF_A_MEMBER)
    leaf = math.ceil(drawn * n_classes / _MAX_ANSWERS_OF_A_TREE)
    forest = {"n_estimators": _N_TREES, "min_samples_leaf": leaf, "random_state": seed, "n_jobs": 1}
    forest |= {"bootstrap": True, "max_samples": drawn} if drawn < n_rows else {}
    if loss in LOSSES:
        are_rates = LOSSES[loss].link is LOG  # which a straight trend could take below 0
        forest["min_samples_leaf"] = 10 if are_rates else 1
        bagged, extra = (
            kind(max_features=0.6, **forest)
            for kind in (RandomForestRegressor, ExtraTreesRegressor)
        )
        return [(1, bagged), (1, extra if are_rates else _AboutTrend(extra))]
    linear = [LogisticRegression(tol=1e-3, max_iter=50)] * (n_classes <= _MAX_CLASSES_OF_REGRESSION)
    suits_boosting = n_rows >= _BOOSTING_ROWS and n_columns <= _BOOSTING_COLUMNS
    suits_boosting &= n_classes <= _BOOSTING_CLASSES
    if not (loss == "log_loss" and suits_boosting):
        forests = RandomForestClassifier(**forest), ExtraTreesClassifier(**forest)
        return [(1, member) for member in (*forests, *linear)]
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=40,
        max_leaf_nodes=8,
        l2_regularization=1.0,
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    )
    smooth = RandomForestClassifier(**forest | {"min_samples_leaf": 5})
    return [(2, smooth), (2, boosting), (1, linear[0])]


def _for(member: Any, Z: np.ndarray) -> Any:
    """A regression gets a sparse table, as BLAS's sums would depend on the number of threads."""
    return sparse.csr_array(Z, dtype=float) if isinstance(member, LogisticRegression | Ridge) else Z

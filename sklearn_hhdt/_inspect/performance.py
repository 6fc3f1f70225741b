"""How well a model does on labelled rows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch, gen_batches
from sklearn.utils.validation import check_is_fitted

from .._data.inputs import read_weights
from .._estimators.model import BaseModel
from .._kernels.short_numbers import with_digits
from .._meta import target_of, weight_kind_of
from .._model.labels import read_times
from .._model.survival_scores import FollowUp, Pairing, SurvivalAt, brier_by_row
from .._model.targets import Amounts, Classes, Target
from .._model.weighing import weigh
from .._view.unwrapping import innermost
from .._view.view import ModelView
from . import metrics
from .metrics import Cells, Measure
from .rows import Rows, read_rows, weights_for

_MAX_CUTOFFS, _N_QUANTILES = 50, 20
_ROWS_IN_A_BLOCK = 2**14  # so that their curves stay in the cache


def performance_report(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
    """Measure a model on rows that it was not fitted on, with 95% intervals.

    The intervals are for the luck of these rows, not for that of the training rows.

    Parameters
    ----------
    model : fitted model or search, or a Pipeline ending in one
        Or any other fitted classifier or regressor, such as one from `make_baselines`.
    X : table of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), default=None
        Counts, exposures or other weights, as the model's ``weight_kind`` reads them.

    Returns
    -------
    Bunch
        ``metrics``: a DataFrame by name, with ``value``, ``lower`` and ``upper``. Two classes have
        ``auc``, ``gini``, ``ks``, ``brier`` and ``log_loss``; more have ``accuracy``,
        ``f1_weighted`` and ``log_loss``; both have ``cost`` under a ``cost_matrix``. Amounts have
        ``r2`` and ``mae``, and ``d2`` under a deviance. Times have ``concordance`` and
        ``integrated_brier``. ``cutoffs``, for two classes: a DataFrame by the risk from which a row
        is flagged, with the share ``flagged``, the share of the positive class among those rows
        (``rate_flagged``) and among the others (``rate_others``), its ``sensitivity`` and
        ``specificity``, and the mean ``cost``, in which by default an error costs 1.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn_hhdt import ScorecardClassifier, performance_report
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> card = ScorecardClassifier(teacher=None).fit(X[::2], y[::2])
    >>> performance_report(card, X[1::2], y[1::2]).metrics.index.tolist()
    ['auc', 'gini', 'ks', 'brier', 'log_loss']
    """
    if isinstance(innermost(model).estimator, BaseModel):
        rows = read_rows(view := ModelView(model), X)
        weighed = weights_for(view, sample_weight, len(rows.encoded), "performance_report")
        positive = view.positive if len(view.classes) == 2 else 1
        return measure(view.target, positive, said_by(view, rows), y, *weighed)
    target = target_of(model)
    if target.decides:
        target = Classes(model.classes_, getattr(model, "_costs", np.empty((0, 0))))
    said = said_by_other(model, target, X)
    weights = read_weights(sample_weight, len(said.answers))
    are_counts = weigh(weight_kind_of(model), None, target).are_counts(weights)
    return measure(target, 1, said, y, weights, are_counts)


class Said(NamedTuple):
    """What a model says of some rows."""

    answers: np.ndarray
    survival_at: SurvivalAt | None = None  # the times to ask about depend on y


def said_by(view: ModelView, rows: Rows) -> Said:
    if isinstance(view.target, Classes | Amounts):
        return Said(rows.answers)

    def survival_at(times: tuple[float, ...]) -> Iterator[np.ndarray]:
        predictor = view.predictor.at(times)
        for block in gen_batches(len(rows.encoded), _ROWS_IN_A_BLOCK):
            yield predictor.answers(rows.encoded[block])[:, 1:]

    return Said(rows.answers, survival_at)


def said_by_other(model: Any, target: Target, X: Any) -> Said:
    """The same of any estimator."""
    if isinstance(model, BaseEstimator):
        check_is_fitted(model, msg="A baseline is not fitted. Fit each on the training rows first.")
    if isinstance(target, Classes):
        if (known := np.asarray(model.classes_).tolist()) != target.classes.tolist():
            raise ValueError(f"A baseline has the classes {known}, not {target.classes.tolist()}.")
        return Said(np.asarray(model.predict_proba(X), float))
    answers = np.asarray(model.predict(X), float).reshape(-1, 1)
    if not hasattr(model, "_survival_at"):
        return Said(answers)
    return Said(answers, lambda times: [model._survival_at(X, times)])


def measure(
    target: Target, positive: int, said: Said, y: Any, weights: Any, are_counts: bool
) -> Bunch:
    answers = said.answers
    if not isinstance(target, Classes | Amounts):
        return _report(_of_times(read_times(y, len(answers)), said, weights, are_counts))
    truths = target.observe(y, len(answers))
    if weights is None:
        weights = np.ones(len(answers))
    elif not (is_kept := weights > 0).all():
        answers, weights, truths = answers[is_kept], weights[is_kept], [x[is_kept] for x in truths]
    cells = _cells(weights, are_counts)
    if isinstance(target, Amounts):
        return _report(_of_amounts(target, truths[0], answers[:, 0], cells))
    if sum(map(np.any, truths)) < 2:
        raise ValueError("y has only one class, on which no model can be told from another.")
    if len(truths) > 2:
        return _report(_of_classes(target, np.argmax(truths, axis=0), answers, cells))
    risks = answers[:, positive]
    return _report(*_of_two_classes(target, positive, truths[positive], risks, cells))


def _cells(weights: np.ndarray, are_counts: bool) -> Cells:
    return Cells(weights, weights if are_counts else weights**2)


def _report(found: dict[str, Measure], cutoffs: Any = None) -> Bunch:
    import pandas as pd

    table = pd.DataFrame(found, ["value", "lower", "upper"]).T.rename_axis("metric")
    return Bunch(metrics=table, cutoffs=cutoffs)


def _of_amounts(
    target: Amounts, y: np.ndarray, said: np.ndarray, cells: Cells
) -> dict[str, Measure]:
    found = {"r2": metrics.r2(y, said, cells), "mae": metrics.mean_loss(np.abs(y - said), cells)}
    if target.loss.power:  # a linear baseline may answer below 0
        found["d2"] = metrics.explained(target.loss, y, np.maximum(said, 1e-9 * y.mean()), cells)
    return found


def _of_times(y: np.ndarray, said: Said, weights: Any, are_counts: bool) -> dict[str, Measure]:
    rows = FollowUp(y, weights)
    if not rows.line.weights @ rows.line.events:
        raise ValueError("y has no events, so no model can be told from another.")
    cells = _cells(rows.line.weights if weights is None else weights, are_counts)
    pairing = Pairing(rows, said.answers[:, 0])
    found = {"concordance": metrics.concordance(pairing, y["event"], cells)}
    if said.survival_at is not None:
        found["integrated_brier"] = metrics.mean_loss(brier_by_row(rows, said.survival_at), cells)
    return found


def _surprise(chances: np.ndarray) -> np.ndarray:
    """Clipped as in scikit-learn's log-loss."""
    return -np.log(np.clip(chances, eps := np.finfo(float).eps, 1 - eps))


def _of_classes(
    target: Classes, true: np.ndarray, answers: np.ndarray, cells: Cells
) -> dict[str, Measure]:
    said = target.decide(answers)
    found = {
        "accuracy": metrics.share(true == said, cells),
        "f1_weighted": metrics.f1_weighted(true, said, cells),
        "log_loss": metrics.mean_loss(_surprise(answers[np.arange(len(true)), true]), cells),
    }
    if target.costs.size:
        found["cost"] = metrics.mean_loss(target.costs[true, said], cells, target.costs.max())
    return found


def _of_two_classes(
    target: Classes, positive: int, is_positive: np.ndarray, risks: np.ndarray, cells: Cells
) -> tuple[dict[str, Measure], Any]:
    import pandas as pd

    places, levels = pd.factorize(risks, sort=True)
    cells = cells.pooled(places + len(levels) * is_positive, 2 * len(levels))
    others, positives = (Cells(*(np.split(each, 2)[side] for each in cells)) for side in (0, 1))
    auc, chances = metrics.auc(others, positives), np.append(1 - levels, levels)
    found = {
        "auc": auc,
        "gini": (2 * auc[0] - 1, 2 * auc[1] - 1, 2 * auc[2] - 1),
        "ks": metrics.ks(others, positives),
        "brier": metrics.mean_loss((1 - chances) ** 2, cells),
        "log_loss": metrics.mean_loss(_surprise(chances), cells),
    }
    order = [1 - positive, positive]
    costs = (target.costs if target.costs.size else 1 - np.eye(2))[order]
    if target.costs.size:
        said = target.decide(np.column_stack([1 - levels, levels])[:, order])
        found["cost"] = metrics.mean_loss(costs[:, said].ravel(), cells, costs.max())
    return found, _cutoffs(levels, others.weights, positives.weights, costs[:, order])


def _cutoffs(
    levels: np.ndarray, others: np.ndarray, positives: np.ndarray, costs: np.ndarray
) -> Any:
    import pandas as pd

    cutoffs, total = levels, others.sum() + positives.sum()
    if len(levels) > _MAX_CUTOFFS:
        places = (
            (others + positives)
            .cumsum()
            .searchsorted(np.arange(1, _N_QUANTILES) / _N_QUANTILES * total)
        )
        cutoffs = np.unique([with_digits(level, 3) for level in levels[places].tolist()])
    passed, missed = (
        np.append(0, x.cumsum())[levels.searchsorted(cutoffs)] for x in (others, positives)
    )
    false, caught = others.sum() - passed, positives.sum() - missed
    with np.errstate(invalid="ignore"):
        table = {
            "flagged": (false + caught) / total,
            "rate_flagged": caught / (false + caught),
            "rate_others": missed / (passed + missed),
            "sensitivity": caught / positives.sum(),
            "specificity": passed / others.sum(),
            "cost": costs.ravel() @ [passed, false, missed, caught] / total,
        }
    return pd.DataFrame(table, pd.Index(cutoffs, name="cutoff"))

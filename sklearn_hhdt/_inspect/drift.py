"""How new rows differ from a model's training rows, where the model looks."""

import functools
from typing import Any

import numpy as np
from scipy import stats
from sklearn.utils import Bunch

from .._compat.filters import kept_filters
from .._data.columns import NOMINAL
from .._data.frames import Categorical, Instants
from .._data.inputs import read_weights
from .._induction.data.survey import tally_bins
from .._model.curves import rows_by_group
from .._model.intervals import TAIL, Groups
from .._model.weighing import RELATIVE
from .._view.card_view import CardView, view_of
from .._view.view import TreeView, or_usual
from .rows import read_rows, segments_of
from .shifts import ACT, LOOK, STATUSES, STEADY, UNKNOWN, Shift, shift_between, shift_with_unseen

_N_UNSEEN_NAMED = 5
_MANY_CATEGORIES, _FEW_ROWS = 30, 20  # of training, for the average category
_COLUMNS = ["training_missing", "missing", "unseen", "unseen_values", "psi", "outside", "status"]
_OUTCOME_ERRORS = {LOOK: 3.0, ACT: 5.0}  # standard errors, of the batch and of the training rows


def drift_report(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    by: Any = None,
    times: Any = None,
) -> Bunch:
    """Compare new rows with the training rows. It needs no labels, but can use them.

    Parameters
    ----------
    model : fitted model or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), default=None
    sample_weight : array-like of shape (n_samples,), default=None
        Counts make a row so many cases. Other weights, such as exposure, bear on ``y`` alone.
    by : array-like of shape (n_samples,), default=None
        A period, or any other label, for each row.
    times : sequence of float, default=None
        For a survival model with ``y``: the horizons. By default one, near the median follow-up.

    Returns
    -------
    Bunch
        ``status``: ``"steady"``, ``"look"`` or ``"act"``, the worst of all that follows. It takes a
        change that is both large and beyond chance, for samples of these sizes. ``p_value``: that
        of any change in the rows, however small. ``leaves``: a DataFrame by node, or by range of
        score, with its ``rule``, its ``training_share`` of the rows and its ``share`` of ``X``.
        ``psi``: the population stability index of those shares, each taken as at least 0.0001.
        ``columns``: a DataFrame by column that is read, with the shares ``training_missing``,
        ``missing`` and ``unseen``, the commonest ``unseen_values``, its own ``psi``, the share
        ``outside`` the training range, and its ``status``. ``outcomes``: with ``y``, a DataFrame of
        what was ``expected`` and ``observed``, with ``lower``, ``upper`` and ``status``.
        ``periods``: with ``by``, a DataFrame with a row for each. ``notes``: what could not be
        compared; what an older release did not record is NaN.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, drift_report
    >>> tree = HeadDTClassifier().fit([["a"], ["a"], ["b"], ["b"]], [0, 0, 1, 1])
    >>> report = drift_report(tree, [["a"], ["c"]])
    >>> report.status, report.columns.loc["x0", "unseen_values"]
    ('steady', ['c'])
    """
    import pandas as pd

    view = view_of(model, times=or_usual(times))
    view.found.warn_of_samplers("its training shares are not those of the rows that it was given.")
    watch = _Watch(view, X, y, sample_weight)
    report = watch.compare(slice(None))
    names = pd.Index([view.features[place] for place in view.predictor.features], name="column")
    report.columns = pd.DataFrame(report.columns, names, _COLUMNS)
    report.columns["unseen_values"] = [
        watch.unseen_values(place) if share else []
        for place, share in zip(view.predictor.features, report.columns["unseen"], strict=True)
    ]
    trained, parts = watch.parts.trained, watch.parts
    leaves = {
        "rule": parts.rules,
        "training_share": trained / trained.sum(),
        "share": report.leaves,
    }
    report.leaves, report.notes = pd.DataFrame(leaves, parts.index), []
    if "profiles" not in view.facts:
        report.notes.append(
            "The model is from a release that kept no summaries of its columns, so a change in "
            "their values shows only in the leaves. Fit it again to have them."
        )
    if watch.sparse:
        report.notes.append(
            f"The many categories of {', '.join(watch.sparse)} had few training rows each. Even "
            "unchanged rows then spread otherwise over the model, so the status rests on the "
            "columns, and on the outcomes of the rows whose categories were seen."
        )
    report.periods = None if by is None else _by_period(watch, by, names)
    return report


def _by_period(watch: "_Watch", by: Any, names: Any) -> Any:
    import pandas as pd

    if np.ndim(by) != 1 or len(by) != (n_rows := len(watch.cases)):
        raise ValueError(f"by must have a label for each of the {len(watch.cases):,} rows of X.")
    labels = pd.Categorical(by)
    if (labels.codes < 0).any():
        raise ValueError(f"by has no label for {np.sum(labels.codes < 0):,} of {n_rows:,} rows.")
    periods, lines = rows_by_group(labels.codes, len(labels.categories)), []
    for label, rows in zip(labels.categories, periods, strict=True):
        if not len(rows):
            raise ValueError(
                f"The period {label!r} has no rows. Remove it from the categories of by."
            )
        if watch.weights is not None and not watch.weights[rows].any():
            raise ValueError(f"Every row of the period {label!r} has a sample_weight of 0.")
        part = watch.compare(rows)
        changed = [
            name for name, line in zip(names, part.columns, strict=True) if line[-1] != STEADY
        ]
        lines.append(
            {"rows": int(watch.cases[rows].sum()), "psi": part.psi, "p_value": part.p_value}
        )
        lines[-1] |= {"status": part.status, "columns": changed}
        if part.outcomes is not None:
            lines[-1] |= part.outcomes.iloc[watch.shown].drop("status").to_dict()
    return pd.DataFrame(lines, pd.Index(labels.categories, name="period"))


def _sparse_columns(view: TreeView | CardView, n_trained: float) -> list[str]:
    """Those with many small categories; none if the leaves are all that there is to go by."""
    schema, many = view.schema, max(_MANY_CATEGORIES, n_trained / _FEW_ROWS)
    return [
        view.features[place]
        for place in (view.predictor.features if "profiles" in view.facts else ())
        if schema.kinds[place] == NOMINAL and len(schema.categories[place]) > many
    ]


class _Watch:
    """Rows that are read once, of which any part can be compared with training."""

    def __init__(self, view: TreeView | CardView, X: Any, y: Any, sample_weight: Any) -> None:
        with kept_filters(".* was not seen in fit"):  # the report says so
            self._view, self._rows = view, read_rows(view, X)
        n_rows, self.parts = len(self._rows.encoded), segments_of(view)
        self.weights = read_weights(sample_weight, n_rows)
        self._are_counts = view.weighing.are_counts(self.weights)
        is_counted = self._are_counts and self.weights is not None
        self.cases: Any = self.weights if is_counted else np.ones(n_rows)
        self._places = self.parts.of(self._rows.encoded)
        self._read, self._is_blank = view.predictor.features, functools.cache(self._rows.is_blank)
        self._is_rare = np.zeros(n_rows, bool)  # has a category too rare for the fit to have seen
        for place, profile in view.facts.get("profiles", {}).items():
            if profile.get("singles") and place in self._read:
                self._is_rare |= self._is_unseen(place)
        self.sparse = _sparse_columns(view, self.parts.trained.sum())
        self._truths = None if y is None else view.target.observe(y, n_rows)
        self.shown = view.positive if len(view.classes) == 2 else -1
        if y is not None and view.weighing.kind == RELATIVE:
            view.weighing.warn_if_lacking(sample_weight, "drift_report")

    def compare(self, rows: Any) -> Bunch:
        places, cases, n_parts = self._places[rows], self.cases[rows], len(self.parts.rules)
        seen = np.bincount(places, cases, n_parts)
        overall = judged = shift_between(self.parts.trained, seen)
        if self.sparse:  # the fit grouped their categories partly by luck, which its shares include
            judged = UNKNOWN
        elif (is_rare := self._is_rare[rows]).any():
            # Rare categories are judged in their column, as no training row could go their way.
            familiar = np.bincount(places, cases * ~is_rare, n_parts)
            judged = shift_between(self.parts.trained, familiar)
        columns, shifts, n_tests = [], [judged], 1 + len(self._read)
        for place, bins in zip(self._read, self._tallies(rows), strict=True):
            shift, (trained, missing, unseen, outside) = self._of_column(place, bins, rows)
            columns.append(
                (trained, missing, unseen, None, shift.psi, outside, shift.status(n_tests))
            )
            shifts.append(shift)
        outcomes = None if self._truths is None else self._outcomes(self._truths, rows)
        if outcomes is not None and self.sparse and len(known := self._familiar(rows)):
            outcomes["status"] = self._outcomes(self._truths, known)["status"]
        statuses = [shift.status(n_tests) for shift in shifts]
        statuses += [] if outcomes is None else outcomes["status"].tolist()
        return Bunch(
            status=max(statuses, key=STATUSES.index),
            p_value=float(np.minimum(1, n_tests * np.fmin.reduce([x.p_value for x in shifts]))),
            psi=overall.psi,
            leaves=seen / seen.sum(),
            columns=columns,
            outcomes=outcomes,
        )

    def _familiar(self, rows: Any) -> np.ndarray:
        """Those of some rows that have weight, and no category too rare to have been seen."""
        rows = np.arange(len(self.cases))[rows] if isinstance(rows, slice) else rows
        rows = rows[~self._is_rare[rows]]
        return rows if self.weights is None else rows[self.weights[rows] > 0]

    def _edges(self, place: int) -> list[float]:
        """Those of training, between the ends of its range."""
        profile = self._view.facts.get("profiles", {}).get(place)
        has_range = profile and self._view.schema.kinds[place] != NOMINAL
        low, high = profile["range"] if has_range else (-np.inf, np.inf)
        return [np.nextafter(low, -np.inf), *(profile["edges"] if profile else ()), high]

    def _tallies(self, rows: Any) -> list[np.ndarray]:
        """The known values of each column by bin, in one pass over the rows."""
        edges = list(map(self._edges, self._read))
        padded = np.full((len(edges), max(map(len, edges), default=1)), np.inf)
        for line, own in zip(padded, edges, strict=True):
            line[: len(own)] = own
        places, widths = (np.array(list(x), np.intp) for x in (self._read, map(len, edges)))
        totals, _ = tally_bins(self._rows.encoded[rows], self.cases[rows], places, padded, widths)
        return [line[: len(own) + 1] for line, own in zip(totals, edges, strict=True)]

    def _of_column(self, place: int, bins: Any, rows: Any) -> tuple[Shift, tuple[float, ...]]:
        """With its shares: missing in training, and now missing, unseen and outside the range."""
        view, cases = self._view, self.cases[rows]
        profile, total = view.facts.get("profiles", {}).get(place), cases.sum()
        n_missing = cases[self._is_blank(place)[rows]].sum() if bins.sum() < total else 0.0
        seen = np.append(bins, [n_missing, total - n_missing - bins.sum()])
        gaps = np.nan if view.schema.missing is None else float(view.schema.missing[place])
        if profile is None:
            trained = self.parts.trained.sum() * np.array([1 - gaps, gaps])
            shift = shift_between(trained, np.array([total - n_missing, n_missing]))
            return shift._replace(psi=np.nan), (gaps, *seen[-2:] / total, np.nan)
        gaps, n_trained = round(max(0.0, 1 - sum(profile["shares"])), 12), view.facts["cases"]
        trained = n_trained * np.array([0, *profile["shares"], 0, gaps, 0])
        shift = shift_with_unseen(trained, seen, profile.get("singles", 0))
        return shift, (gaps, *seen[-2:] / total, (bins[0] + bins[-1]) / total)

    def _outcomes(self, truths: Any, rows: Any) -> Any:
        import pandas as pd

        view, answers, lines = self._view, self._rows.answers[rows], []
        weights = None if self.weights is None else self.weights[rows]
        whole = Groups(np.zeros(len(answers), np.intp), 1, weights, self._are_counts)
        # The model's own mean is only as sure as its training rows made it.
        widening = np.sqrt(1 + np.nan_to_num(whole.effective_rows[0] / self.parts.trained.sum()))
        tails = [max(stats.norm.sf(x * widening), 1e-300) for x in _OUTCOME_ERRORS.values()]
        for at, truth in zip(view.target.outcomes.values(), truths, strict=True):
            expected, status = whole.mean(answers[:, at])[0], STEADY
            observed, (ends, *wider) = view.target.estimate(whole, truth[rows], [TAIL, *tails])
            for name, (low, high) in zip(_OUTCOME_ERRORS, wider, strict=True):
                status = name if expected < low[0] or expected > high[0] else status
            lines.append((expected, observed[0], *np.ravel(ends), status))
        index = pd.Index(
            view.classes or [x or "prediction" for x in view.target.outcomes], name="outcome"
        )
        return pd.DataFrame(lines, index, ["expected", "observed", "lower", "upper", "status"])

    def _is_unseen(self, place: int) -> np.ndarray:
        return np.isnan(self._rows.encoded[:, place]) & ~self._is_blank(place)

    def unseen_values(self, place: int) -> list[Any]:
        import pandas as pd

        is_unseen, column = self._is_unseen(place), self._rows.frame.column(place)
        if isinstance(column, Categorical):
            found = pd.Series(np.fromiter(column.categories, object)[column.codes[is_unseen]])
        else:
            found = pd.Series(
                (column.values if isinstance(column, Instants) else column)[is_unseen]
            )
        counts = pd.Series(self.cases[is_unseen]).groupby(found, sort=False).sum()
        return counts.nlargest(_N_UNSEEN_NAMED).index.tolist()

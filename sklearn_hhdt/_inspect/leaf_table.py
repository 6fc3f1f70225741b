"""How each leaf's answer holds up on labelled rows."""

import functools
from typing import Any

import numpy as np

from .._model.curves import log_rank, rows_by_group
from .._model.intervals import TAIL, Groups
from .._model.times import Times
from .._view.card_view import CardView, view_of
from .._view.view import TreeView, or_usual
from .rows import read_rows, segments_of, weights_for

_TITLES = ("predicted", "observed", "lower", "upper")


def leaf_report(model: Any, X: Any, y: Any, *, sample_weight: Any = None, times: Any = None) -> Any:
    """Return a DataFrame that sets each leaf's answer beside what is observed there.

    Rows count at the leaf that ``apply`` gives them, or on a scorecard in their range of score.
    Use rows that the model was not fitted on.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), default=None
        Counts, exposures or other weights, as the model's ``weight_kind`` reads them.
    times : sequence of float, default=None
        For a survival model: the horizons. By default one, near the median follow-up.

    Returns
    -------
    DataFrame
        Indexed by node: ``rule``, ``prediction`` and ``rows``; then for each class
        ``predicted_<class>``, the mean of ``predict_proba`` over those rows, ``observed_<class>``,
        and Wilson's 95% interval for it, ``lower_<class>`` and ``upper_<class>``. The last three
        are NaN at a leaf without rows. A regression tree has those four columns once, without a
        class: the interval is Student's, or under a deviance that of a count, widened or narrowed
        by the spread that is seen. A leaf whose weights amount to fewer than two rows has none.
        A survival model has them for each ``survival_<time>``, by Kaplan and Meier, and also
        ``events`` and ``median``. Unless these seem to be its training rows, ``attrs`` has
        ``log_rank_p``.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, leaf_report
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> leaf_report(tree, [[1], [3], [4]], ["low", "low", "high"])["observed_high"].tolist()
    [0.0, 0.5]
    """
    view = view_of(model, times=or_usual(times))
    return Evidence(view, X, y, sample_weight, "leaf_report").table()


class Evidence:
    """Labelled rows, read once."""

    def __init__(self, view: TreeView | CardView, X: Any, y: Any, weights: Any, user: str) -> None:
        self.view, self.rows, self.parts = view, read_rows(view, X), segments_of(view)
        n_rows = len(self.rows.encoded)
        self.truths, self.y = view.target.observe(y, n_rows), y
        self.weights, self.are_counts = weights_for(view, weights, n_rows, user)
        self.segments = self.grouped(self.parts.of(self.rows.encoded), len(self.parts.rules))

    def grouped(self, places: np.ndarray, n_groups: int) -> Groups:
        return Groups(places, n_groups, self.weights, self.are_counts)

    @functools.cached_property
    def are_training_rows(self) -> bool:
        groups = self.segments
        return self.view.has_seen(self.rows.encoded, groups.cases * (groups.by_row > 0))

    def beside(self, groups: Groups, tail: float = TAIL) -> dict[str, np.ndarray]:
        """By outcome, a line each of what is predicted, what is observed, and that one's ends."""
        target, answers, found = self.view.target, self.rows.answers, {}
        for (name, at), truth in zip(target.outcomes.items(), self.truths, strict=True):
            observed, (ends,) = target.estimate(groups, truth, [tail])
            found[name] = np.array([groups.mean(answers[:, at]), observed, *ends])
        return found

    def curves(self) -> Times:
        """Of each segment's rows, for a survival model."""
        groups = self.segments
        rows = (
            each[groups.by_row[each] > 0]
            for each in rows_by_group(groups.of_rows, len(groups.rows))
        )
        return Times.of_groups(self.truths[0], groups.by_row, groups.cases, rows)

    def log_rank_p(self) -> float | None:
        """None where it would flatter: on the rows that chose the groups."""
        groups = self.segments
        weights = (
            groups.by_row
            if self.are_counts
            else groups.by_row * groups.by_row.sum() / np.sum(groups.by_row**2)
        )
        return None if self.are_training_rows else log_rank(self.truths[0], groups.of_rows, weights)

    def table(self) -> Any:
        import pandas as pd

        parts, target = self.parts, self.view.target
        table = {
            "rule": parts.rules,
            "prediction": target.predict(parts.answers),
            "rows": self.segments.rows,
        }
        if isinstance(target, Times):
            found = self.curves()
            table |= {
                "events": found.events,
                "median": [x.median if len(x.times) else np.nan for x in found.curves],
            }
        for name, (said, *rest) in self.beside(self.segments).items():
            said = np.where(np.isnan(said), parts.answers[:, target.outcomes[name]], said)
            ending = f"_{name}" if name or target.decides else ""
            table |= {title + ending: x for title, x in zip(_TITLES, (said, *rest), strict=True)}
        frame = pd.DataFrame(table, parts.index)
        if isinstance(target, Times) and (p_value := self.log_rank_p()) is not None:
            frame.attrs["log_rank_p"] = p_value
        return frame

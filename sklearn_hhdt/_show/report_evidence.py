"""What the report says of the model on samples of rows."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .._compat.filters import kept_filters
from .._inspect.drift import drift_report
from .._inspect.leaf_table import Evidence
from .._inspect.performance import Said, measure, said_by, said_by_other
from .._inspect.shifts import STEADY
from .._model.intervals import TAIL
from .._model.losses import LOG
from .._model.times import Times
from .._view.card_tables import amount
from .._view.card_view import CardView
from .._view.wording import percent
from . import markup
from .report_model import View, curves
from .style import BLUE, GREY

_METRICS = {
    "auc": "AUC",
    "gini": "Gini",
    "ks": "KS",
    "brier": "Brier score",
    "log_loss": "Log-loss",
}
_METRICS |= {"f1_weighted": "Weighted F", "r2": "R²", "mae": "Mean absolute error"}
_METRICS |= {"d2": "Deviance explained", "integrated_brier": "Integrated Brier score"}
_METRICS |= {"cost": "Mean cost"}
_FEW_EVENTS, _MAX_CUTOFFS, _MAX_LABELLED, _MAX_NAMED = 50, 20, 16, 4


class Sample:
    def __init__(self, name: str, model: Any, view: View, X: Any, y: Any, weights: Any) -> None:
        self.name, self._view, self._X, self._y = name, view, X, y
        self.evidence = Evidence(view, X, y, weights, "export_report")
        self.is_training = self.evidence.are_training_rows
        with kept_filters("The model was fitted"):  # the evidence has said so
            self.drift = drift_report(model, X, sample_weight=weights)
        truths = self.evidence.truths
        self._is_judged = not (
            (view.classes and sum(map(np.any, truths)) < 2)
            or (isinstance(view.target, Times) and not truths[0]["event"].any())
        )

    def _measured(self, said: Said) -> Any:
        view, evidence = self._view, self.evidence
        positive = view.positive if len(view.classes) == 2 else 1
        return measure(view.target, positive, said, self._y, evidence.weights, evidence.are_counts)

    @functools.cached_property
    def own(self) -> Any:
        return self._measured(said_by(self._view, self.evidence.rows))

    def performance(self, baselines: Mapping[str, Any]) -> str:
        view, evidence = self._view, self.evidence
        title = f"{self.name}: {evidence.segments.rows.sum():,} rows"
        if not self._is_judged:
            return markup.headed(
                title, markup.paragraphs("Its outcomes are all alike, so nothing is measured"), 3
            )
        others = [
            self._measured(said_by_other(x, view.target, self._X)).metrics
            for x in baselines.values()
        ]
        rows = [
            [_METRICS.get(name, name.capitalize()), _figure(value), _span(_figure, low, high)]
            + [_figure(each["value"].get(name, np.nan)) for each in others]
            for name, (value, low, high) in self.own.metrics.iterrows()
        ]
        table = markup.table(["", "This model", "95% interval", *map(str, baselines)], rows)
        return markup.headed(title, table + markup.paragraphs(self._overall()), 3)

    def _overall(self) -> str:
        view, evidence = self._view, self.evidence
        whole = evidence.grouped(np.zeros(len(evidence.rows.answers), np.intp), 1)
        if len(view.classes) > 2:
            return ""
        name, found = self._subject(0), self._shown(whole)[:, 0]
        said, seen = map(self._number, found[:2])
        sentence = f"On average {name} is {said}, and {seen} is observed"
        if view.classes:
            flagged = whole.mean(view.target.decide(evidence.rows.answers) == view.positive)[0]
            sentence += (
                f". It decides {view.classes[view.positive]} for {percent(flagged, 1)} of the rows"
            )
        return sentence

    def _outcome(self, segment: int) -> int:
        """The one that is shown: the risk, or with more classes the segment's own decision."""
        view, answers = self._view, self.evidence.parts.answers
        if len(view.classes) > 2:
            return int(view.target.decide(answers[segment : segment + 1])[0])
        return view.positive if len(view.classes) == 2 else 0

    def _subject(self, segment: int) -> str:
        view = self._view
        if view.classes:
            return f"the predicted risk of {view.classes[self._outcome(segment)]}"
        return (
            f"the predicted survival at {view.target.horizons[0]:.12g}"
            if view.target.horizons
            else "the prediction"
        )

    def _number(self, level: float) -> str:
        if np.isnan(level):
            return "not known"
        return (
            percent(level, 1) if self._view.classes or self._view.target.horizons else amount(level)
        )

    def _shown(self, groups: Any, tail: float = TAIL) -> np.ndarray:
        """A line each, by group: what is predicted, what is observed, and that one's ends."""
        found, places = (
            np.array(list(self.evidence.beside(groups, tail).values())),
            range(len(groups.rows)),
        )
        is_by_segment = groups is self.evidence.segments
        return found[[self._outcome(at * is_by_segment) for at in places], :, places].T

    def _groupings(self) -> Iterator[tuple[list[str], Any]]:
        """The names of some groups of rows. A further group may hold the rows that are in none."""
        view, evidence, parts = self._view, self.evidence, self.evidence.parts
        if not isinstance(view, CardView):
            yield [f"leaf {node}" for node in parts.index], evidence.segments
            return
        yield parts.rules, evidence.segments
        for at, part in enumerate(view.card.parts * (len(view.classes) < 3)):
            lines, X = (
                [x for x in view.lines if x.part == at and not x.slope],
                evidence.rows.encoded,
            )
            places = np.full(len(part.points), len(lines))
            for place, line in enumerate(lines):
                places[list(line.places)] = place
            by_row = np.where(
                part.applies(X) > 0, places[part.lines_of(X[:, part.feature])], len(lines)
            )
            yield (
                [f"{view.title(at)} {x.text}" for x in lines],
                evidence.grouped(by_row, len(lines) + 1),
            )

    def concerns(self) -> list[str]:
        groupings, found = list(self._groupings()), []
        n_tests = sum(np.count_nonzero(groups.rows[: len(names)]) for names, groups in groupings)
        for names, groups in groupings:
            shown, (said, _, low, high) = self._shown(groups), self._shown(groups, TAIL / n_tests)
            is_outside = (said < low - 1e-9 * abs(low)) | (said > high + 1e-9 * abs(high))
            for at in np.flatnonzero(is_outside[: len(names)]).tolist():
                numbers = list(map(self._number, shown[:, at]))
                found.append(
                    "{} predicts {}, but {} is observed ({} to {})".format(names[at], *numbers)
                )
        found[_MAX_NAMED:] = [f"{len(found) - _MAX_NAMED} more lie outside their intervals"] * (
            len(found) > _MAX_NAMED
        )
        if self.is_training:
            found.insert(
                0, "these seem to be the training rows, so their figures flatter the model"
            )
        if (n_events := self._n_events()) < _FEW_EVENTS:
            what = "rows of the rarest class" if self._view.classes else "events"
            found.append(f"there are only {n_events:,.0f} {what}, too few to judge the model by")
        if self.drift.status != STEADY:
            moved = self.drift.columns.index[self.drift.columns["status"] != STEADY][:_MAX_NAMED]
            found.append(
                "the rows differ from the training rows"
                + f", in {', '.join(moved)}" * bool(len(moved))
            )
        return [f"{self.name}: {each}" for each in found]

    def _n_events(self) -> float:
        view, truths, cases = self._view, self.evidence.truths, self.evidence.segments.cases
        if isinstance(view.target, Times):
            return cases @ truths[0]["event"]
        return (
            min(cases @ (x > 0) for x in truths)
            if view.classes or view.target.loss.link is LOG
            else np.inf
        )

    def details(self) -> str:
        view, evidence = self._view, self.evidence
        shown, parts, sizes = self._shown(evidence.segments), evidence.parts, evidence.segments.rows
        order = [
            at
            for at in np.argsort(shown[0] * (1 if view.target.horizons else -1), kind="stable")
            if sizes[at]
        ]
        rows = [
            [parts.index[x], parts.rules[x], f"{sizes[x]:,}", *self._cells(*shown[:, x])]
            for x in order
        ]
        titles = [
            "Leaf",
            "Range of score",
            "Rows",
            "Predicted",
            "Observed",
            "95% interval",
        ]
        subject = (
            self._subject(0)
            if len(view.classes) < 3
            else "the probability of each one's own decision"
        )
        note = (
            f"This sets {subject} beside what is observed. A * marks a prediction outside its "
            "interval, as one in twenty is by chance"
        )
        unit = " (%)" if view.classes or view.target.horizons else ""
        points = shown[:, order] * (100 if unit else 1)
        # A leaf's rule is long, and stands in the table of rules.
        spare = 0 if isinstance(view, CardView) else 1
        titles, *rows = ([*row[:spare], *row[spare + 1 :]] for row in (titles, *rows))
        body = markup.paragraphs(note) + markup.table(titles, rows)
        body += markup.figure(functools.partial(_calibration, parts.index[order], points, unit))
        body += "" if self.is_training else curves(view, evidence)  # the model's own are shown
        return markup.headed(self.name, body + self._cutoffs(), 3)

    def _cells(self, said: float, seen: float, low: float, high: float) -> list[str]:
        mark = " *" * bool(said < low - 1e-9 * abs(low) or said > high + 1e-9 * abs(high))
        return [self._number(said), self._number(seen), _span(self._number, low, high) + mark]

    def _cutoffs(self) -> str:
        if not self._is_judged or (table := self.own.cutoffs) is None:
            return ""
        name, table = (
            self._view.classes[self._view.positive],
            table[:: -(-len(table) // _MAX_CUTOFFS)],
        )
        titles = [
            "From a risk of",
            "Flagged",
            f"{name}, if flagged",
            f"{name}, if not",
            "Sensitivity",
            "Specificity",
            "Mean cost",
        ]
        rows = [
            [*map(self._number, (cutoff, *line[:-1])), _figure(line[-1])]
            for cutoff, *line in table.itertuples()
        ]
        return markup.table(titles, rows, ())

    def shifts(self) -> str:
        if self.is_training:
            return ""
        rows = [
            [
                name,
                *(_share(x[key]) for key in ("training_missing", "missing", "unseen", "outside")),
                _figure(x["psi"]),
                x["status"],
            ]
            for name, x in self.drift.columns.iterrows()
        ]
        titles = [
            "Column",
            "Missing in training",
            "Missing",
            "Unseen",
            "Outside the range",
            "Index",
            "Status",
        ]
        summary = (
            f"Against the training rows the status is {self.drift.status}, and the "
            f"population stability index {_figure(self.drift.psi)}"
        )
        return markup.headed(
            self.name, markup.paragraphs(summary, *self.drift.notes) + markup.table(titles, rows), 3
        )


def _figure(value: float) -> str:
    if np.isnan(value):
        return "not known"
    return (
        f"{value:.3f}"
        if value == 0 or 0.01 <= abs(value) < 10
        else f"{value:.2g}"
        if abs(value) < 10
        else amount(value)
    )


def _share(value: float) -> str:
    return "not known" if np.isnan(value) else percent(value, 1)


def _span(show: Any, low: float, high: float) -> str:
    return "none: too few rows" if np.isnan(low + high) else f"{show(low)} to {show(high)}"


def _calibration(names: Any, shown: np.ndarray, unit: str, make_axes: Any) -> Any:
    ax, (said, seen, low, high) = make_axes((4.6, 3.8)), shown
    ax.axline((said[0], said[0]), slope=1, color=GREY, linewidth=1, label="perfect calibration")
    ax.vlines(said, low, high, BLUE, alpha=0.35)
    ax.plot(said, seen, "o", color=BLUE, label="with its 95% interval")
    for name, point in list(zip(names, shown[:2].T, strict=True)) * (len(names) <= _MAX_LABELLED):
        ax.annotate(str(name), point, (5, 2), textcoords="offset points", fontsize=8)
    ax.set(xlabel=f"Predicted{unit}", ylabel=f"Observed{unit}", title="Calibration")
    ax.figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return ax

"""The two tables of a printed scorecard, and the notes that a reader needs to get its answers."""

import math
from typing import NamedTuple

import numpy as np

from .._model.losses import IDENTITY, LOG, LOGIT, SOFTMAX
from .._model.times import Times
from .answers import events_and_median
from .card_view import CardView, Line
from .thresholds import show_exactly
from .wording import percent

_MAX_TOTALS = 41  # whole scores, past which they are shown in ranges


class TextTable(NamedTuple):
    titles: list[str]
    rows: list[list[str]]
    n_texts: int  # the first so many columns are words, and the rest numbers


def points_table(view: CardView) -> TextTable:
    """Its rows are the base, and then the view's lines."""
    card, is_log = view.card, view.card.link is LOG
    titles = ["Column", "Rule", *(view.classes if card.link is SOFTMAX else ["Points"])]
    titles += ["Hazard ratio" if isinstance(view.target, Times) else "Multiplier"] * is_log
    has_outcomes = card.link is not SOFTMAX and any(_observed(view, line) for line in view.lines)
    titles += ["Rows", *[_observed_title(view)] * has_outcomes]
    base = ["Base", "", *(view.points_text(x, is_signed=False) for x in card.base)]
    base += [amount(math.exp(card.offset + card.factor * card.base[0]))] if is_log else []
    rows = [base + [""] * (len(titles) - len(base))]
    for before, line in zip([None, *view.lines], view.lines, strict=False):
        row = ["" if before and before.part == line.part else view.title(line.part), line.text]
        row += map(view.points_text, line.points)
        row += [f"{multiplier(view, line):#.{_digits(view, line)}g}"] if is_log else []
        row += [f"{view.tally(line, 'rows'):,.0f}", _observed(view, line)]
        rows.append(row[: len(titles)])
    return TextTable(titles, rows, 2)


def multiplier(view: CardView, line: Line) -> float:
    return math.exp(min(view.card.factor * line.points[0], 700))


def _digits(view: CardView, line: Line) -> int:
    """A slope's multiplier for one unit may be very near 1."""
    size = abs(view.card.factor * line.points[0])
    return int(np.clip(2 - math.floor(math.log10(size)), 3, 12)) if line.slope and size else 3


def amount(number: float) -> str:
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e15 else f"{number + 0.0:.4g}"


def _observed_title(view: CardView) -> str:
    if view.classes:
        return f"Share {view.classes[view.positive]}" if len(view.classes) == 2 else ""
    return "With event" if isinstance(view.target, Times) else "Mean"


def _observed(view: CardView, line: Line) -> str:
    if line.slope or not (weight := view.tally(line, "weights")):
        return ""
    mean = view.tally(line, "totals") / weight
    if len(view.classes) == 2:
        return percent(mean if view.positive else 1 - mean)
    return percent(mean) if isinstance(view.target, Times) else amount(mean)


def answer_titles(view: CardView) -> list[str]:
    if isinstance(view.target, Times):
        return ["Hazard ratio", *(f"Survival at {time:.12g}" for time in view.target.horizons)]
    return [f"Risk of {view.classes[view.positive]}"] if view.classes else ["Prediction"]


def _answer_cells(view: CardView, answers: np.ndarray) -> list[str]:
    if view.classes:
        return [percent(answers[view.positive], 1)]
    first = f"{answers[0]:.3g}" if isinstance(view.target, Times) else amount(answers[0])
    return [first, *map(percent, answers[1:])]


def scale_table(view: CardView) -> TextTable | None:
    """From the score to the answer, unless that needs no table."""
    card, (low, high) = view.card, view.facts["ranges"]["ends"]
    if card.link in (SOFTMAX, IDENTITY) or not card.rules:
        return None
    if getattr(view.estimator, "max_points", None):
        ends = [(min(x.points.min(), 0), max(x.points.max(), 0)) for x in card.parts]
        low, high = card.base[0] + np.sum(ends, axis=0)
        if high - low < _MAX_TOTALS:
            scores = np.arange(low, high + 1)
            pairs = zip(scores, view.predictor.answers_at(scores[:, None]), strict=True)
            rows = [[show_exactly(float(x)), *_answer_cells(view, answers)] for x, answers in pairs]
            return TextTable(["Score", *answer_titles(view)], rows, 0)
    titles, rows = ["Score", *answer_titles(view), "Rows"], []
    for at, (text, answers) in enumerate(zip(view.ranges, view.range_answers, strict=True)):
        rows.append(
            [text, *_answer_cells(view, answers), f"{view.facts['ranges']['rows'][at]:,.0f}"]
        )
        if isinstance(view.target, Times):
            events, median = events_and_median(view.target, at)
            rows[-1] += [events.split()[0], median]
    return TextTable(titles + ["Events", "Median"] * isinstance(view.target, Times), rows, 1)


def card_notes(view: CardView, on_gaps: bool = True) -> list[str]:
    card = view.card
    notes = ["The score is the base plus the points of each line that a row meets.", _formula(view)]
    if view.classes and (scale := view.estimator.scale):
        words = (
            "At {score:g} the odds against it are {odds:g} to 1, and {doubling:g} more double them."
        )
        notes.append(words.format(**scale))
    if any(part.slopes for part in card.parts):
        notes.append("A slope counts the units above its first bound, up to its second.")
    if any(part.specials for part in card.parts):
        notes.append("A special value gets only the points of the line that names it.")
    read = card.features
    if on_gaps and any(feature in view.schema.categories for feature in read):
        notes.append("An unseen category counts as missing.")
    if on_gaps and any(map(view.is_flag, read)):
        notes.append("In a column of 0 and 1, any value above 0.5 counts as 1, and any other as 0.")
    samplers = [f"The rows are those that {name} left or made." for name in view.found.samplers]
    return notes + view.decision_notes() + samplers


def _formula(view: CardView) -> str:
    card, sign = view.card, -1 if view.card.link is LOGIT and view.positive else 1
    offset, factor = sign * card.offset, sign * card.factor
    linked = f"{factor:.10g} * score" if abs(factor) != 1 else "-" * (factor < 0) + "score"
    linked = f"{linked} {'-' if offset < 0 else '+'} {abs(offset):.10g}" if offset else linked
    if card.link is SOFTMAX:
        return "A class's probability is exp(its score), over the sum of that for all classes."
    if card.link is LOGIT:
        return f"The risk of {view.classes[view.positive]} is 1 / (1 + exp({linked}))."
    if isinstance(view.target, Times):
        pairs = zip(view.target.horizons, view.predictor.baseline_hazards, strict=True)
        powers = (f" Survival at {t:.12g} is {math.exp(-x):.6g} to that power." for t, x in pairs)
        return f"The hazard ratio, against the average row, is exp({linked})." + "".join(powers)
    return f"The prediction is exp({linked})." if card.link is LOG else "That is the prediction."

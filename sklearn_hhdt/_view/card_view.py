"""A fitted scorecard in the user's terms: its printed lines, and its ranges of score."""

import itertools
import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._cards.tallies import ranges_of
from .._data.columns import ORDINAL
from .._model.card_predictor import CardPredictor
from .._model.cards import Card, Part, Rule, part_of
from .._model.losses import SOFTMAX
from .thresholds import show_exactly
from .unwrapping import unwrap
from .view import ModelView, TreeView
from .wording import shown_category

MAX_REASONS = 4
_MAX_LISTED = 8  # categories, past which the band that has the rest just says so


class Line(NamedTuple):
    part: int
    text: str
    points: np.ndarray  # by score
    places: tuple[int, ...]  # the lines of the part that it stands for
    slope: Rule | None = None


class CardView(ModelView):
    predictor: CardPredictor

    @property
    def card(self) -> Card:
        return self.predictor.card

    def title(self, part: int) -> str:
        """Its column, and any further step."""
        found = self.card.parts[part]
        when = "" if found.when is None else f", when {self.rule_text(found.when)}"
        return self.features[found.feature] + when

    def rule_text(self, rule: Rule) -> str:
        """With its column."""
        (part, table), name = part_of([rule]), self.features[rule.feature]
        lines = self._lines_of(
            0, part._replace(slopes=((rule, table[0]),) * (rule.kind == "slope"))
        )
        return f"{name} {next(x.text for x in lines if x.slope or x.points.any())}"

    @cached_property
    def lines(self) -> list[Line]:
        """A row gets the points of one line of each part, and those of the part's slopes."""
        return [
            line for at, part in enumerate(self.card.parts) for line in self._lines_of(at, part)
        ]

    def _lines_of(self, at: int, part: Part) -> list[Line]:
        bands = tuple(range(part.n_bands))
        lines = [
            Line(
                at, f"per unit from {show_exactly(x.low)} to {show_exactly(x.high)}", rise, bands, x
            )
            for x, rise in part.slopes
        ]
        if part.n_bands > 1 or not part.slopes:
            lines += [
                Line(at, text, part.points[x], (x,)) for x, text in enumerate(self.bands(part))
            ]
        others = ["missing", *(f"= {show_exactly(code)}" for code in part.specials)]
        for place, text in enumerate(others, part.n_bands):
            # Beside a slope, no band's points are all that it gets.
            first = part.n_bands if part.slopes else 0
            alike = [
                x
                for x, line in enumerate(lines)
                if line.places[0] >= first and (line.points == part.points[place]).all()
            ]
            if alike:
                line = lines[alike[0]]
                lines[alike[0]] = line._replace(
                    text=f"{line.text}, or {text}", places=(*line.places, place)
                )
            else:
                lines.append(
                    Line(at, text.replace("missing", "is missing"), part.points[place], (place,))
                )
        return lines

    def bands(self, part: Part) -> list[str]:
        known = self.schema.categories.get(part.feature)
        if part.n_bands == 1:
            return ["is known"]
        if known is None:
            step = int(part.cuts == (0.5,) and self.is_flag(part.feature))
            bounds = [self.bound_at(part.feature, cut, step) for cut in part.cuts]
            sides = zip([None, *bounds], [*bounds, None], strict=True)
            return [
                " and ".join(map(" ".join, filter(None, (a and a.upper, b and b.lower))))
                for a, b in sides
            ]
        lines = part.lines_of(np.arange(len(known), dtype=float))
        groups = [[known[x] for x in np.flatnonzero(lines == at)] for at in range(part.n_bands)]
        texts = list(map(_listing, groups))
        if len(groups[0]) > _MAX_LISTED and self.schema.kinds[part.feature] != ORDINAL:
            texts[0] = f"any of the other {len(groups[0]):,} known categories"
        return texts

    def tally(self, line: Line, name: str) -> float:
        """Its training ``rows``, their ``weights``, or their weighted ``totals`` of the outcome."""
        return sum(self.facts["parts"][line.part][name][place] for place in line.places)

    def points_text(self, points: float, is_signed: bool = True) -> str:
        decimals = max(self.card.decimals, 0)
        text = f"{points + 0.0:.{decimals}f}"
        text = text if float(text) == points and len(text) < 16 else show_exactly(float(points))
        return "0" if not points else "+" * bool(is_signed and points > 0) + text

    @property
    def score_names(self) -> list[str]:
        """Of the columns of points."""
        return (
            [f"points_{name}" for name in self.classes] if self.card.link is SOFTMAX else ["points"]
        )

    @cached_property
    def ranges(self) -> list[str]:
        if self.card.link is SOFTMAX:
            return [f"{name} has most points" for name in self.classes]
        cuts = list(map(show_exactly, self.facts["ranges"]["cuts"]))
        inner = (f"{low} <= score < {high}" for low, high in itertools.pairwise(cuts))
        return [f"score < {cuts[0]}", *inner, f"score >= {cuts[-1]}"] if cuts else ["any score"]

    @property
    def range_answers(self) -> np.ndarray:
        """The training rows' mean; and any survival, at their mean hazard."""
        means = np.array(self.facts["ranges"]["answers"])
        hazards = self.predictor.baseline_hazards
        if self.card.link is SOFTMAX:  # a class may have no rows at the top
            means = np.where(means.any(axis=1, keepdims=True), means, np.eye(len(means)))
        return np.hstack([means, np.exp(-means * hazards)]) if hazards else means

    def ranges_of(self, scores: np.ndarray) -> np.ndarray:
        return ranges_of(self.card, self.facts["ranges"]["cuts"], scores)

    def risk_sign(self) -> int:
        """1 if more points mean more risk, -1 if less; 0 if a move either way is a reason."""
        if len(self.classes) == 2:
            return int(math.copysign(1, self.card.factor)) * (1 if self.positive else -1)
        return int(math.copysign(1, self.card.factor)) * hasattr(self.target, "curves")

    @cached_property
    def mean_points(self) -> dict[int, np.ndarray]:
        """By column, in the card's order: the training rows' mean."""
        means: dict[int, np.ndarray] = {}
        for part, tally in zip(self.card.parts, self.facts["parts"], strict=True):
            means[part.feature] = means.get(part.feature, 0) + np.array(tally["mean"])
        return means

    @property
    def reason_unit(self) -> float:
        """Reasons are ranked by whole numbers of this, so that every export ranks them alike."""
        return 10.0 ** (-self.card.decimals - 4) * 1.0000003


def _listing(categories: list[Any]) -> str:
    if len(categories) == 1:
        return f"= {shown_category(categories[0])}"
    return f"in {{{', '.join(shown_category(each, in_list=True) for each in categories)}}}"


def view_of(
    model: Any,
    feature_names: Any = None,
    class_names: Any = None,
    times: Any = None,
    **of_a_tree: Any,
) -> TreeView | CardView:
    if hasattr(unwrap(model).estimator, "tree_"):
        return TreeView(model, feature_names, class_names, times=times, **of_a_tree)
    return CardView(model, feature_names, class_names, times)

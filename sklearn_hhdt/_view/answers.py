"""The words for a tree's answers: a class for each target."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .._model.targets import Amounts, Classes
from .._model.times import Times
from .._model.tree import terms_at
from .thresholds import show_exactly
from .view import TreeView
from .wording import Wording, percent

_DIGITS = 4
_MAX_CLASSES_SHOWN = 4


class Words(Wording):
    """A node's *level* is the one number by which it is coloured, and set against what is seen."""

    answer_noun: str
    scale_title: str
    scale_factor = 1  # from a level to the number on an axis
    scale_unit = ""

    def __init__(self, view: TreeView, shows_level: bool = False, numbers: bool = False) -> None:
        super().__init__(view, numbers)
        self.shows_level = shows_level

    @property
    def has_one_scale(self) -> bool:
        """Whether the levels of all nodes are of one thing."""
        return True

    def column_of_level(self, node: int) -> int:
        """Among the answers."""
        return 0

    def level(self, node: int) -> float:
        return float(self.view.answers[node, self.column_of_level(node)])

    def number(self, level: float) -> str:
        raise NotImplementedError

    def level_text(self, node: int) -> str:
        raise NotImplementedError

    def scale_marks(self) -> list[float]:
        """Levels that a scale must reach. One after the first is drawn on it."""
        return []

    def answer(self, node: int) -> str:
        raise NotImplementedError

    def details(self, node: int) -> list[str]:
        """What a line of text says of a leaf, after its rows."""
        return []

    def leaf_lines(self, node: int, in_full: bool) -> list[str]:
        raise NotImplementedError

    def fields(self, node: int) -> dict[str, Any]:
        """A leaf's answer, as the columns of a table of rules."""
        raise NotImplementedError

    def cells(self, node: int) -> dict[str, str]:
        """The same in print, by title."""
        raise NotImplementedError

    def notes(self) -> list[str]:
        return self.view.decision_notes()

    def below(self, node: int) -> str:
        """What else is needed to work out a leaf's answer."""
        return ""

    @cached_property
    def is_estimate(self) -> bool:
        """Whether a leaf's answer is, by design, other than what its own rows show."""
        model = self.view.estimator
        is_changed = model.teacher is not None or "rate" in self.view.facts
        is_changed |= bool(model.smoothing or getattr(model, "class_weight", None))
        return is_changed and self.view.n_rows(0) is not None

    def observed(self, node: int) -> float:
        """The level that its own real rows show."""
        raise NotImplementedError

    def own_rows(self, node: int) -> str:
        """Its size; and, beside an estimate, what those rows show."""
        has_own = self.is_estimate and not np.isnan(self.observed(node))
        return self.amount(node) + (f", {self._observed_text(node)}" if has_own else "")

    def _observed_text(self, node: int) -> str:
        return f"their mean {self.number(self.observed(node))}"

    def size_and_level(self, node: int) -> str:
        return self.amount(node) + (f", {self.level_text(node)}" if self.shows_level else "")

    def box(self, node: int, in_full: bool = False) -> list[str]:
        """The lines of a node in a drawing."""
        view = self.view
        if view.children(node):
            return [*self.terms(terms_at(view.tree, node)), self.size_and_level(node)]
        first, *rest = self.leaf_lines(node, in_full)
        if self.numbers and not view.tree.n_children[node]:
            first = f"leaf {node}: {first}"
        return list(filter(None, [first, *rest, self.cut_note(node)]))


class ClassWords(Words):
    answer_noun, scale_factor, scale_unit = "class shares", 100, " (%)"

    @property
    def has_one_scale(self) -> bool:
        return len(self.view.classes) == 2

    @cached_property
    def scale_title(self) -> str:  # type: ignore[override]
        name, cutoff = self.view.classes[self.view.positive], self.view.decisive_risk
        return f"Risk of {name}; above the cut-off, {100 * cutoff:.3g}%, that is the decision"

    def scale_marks(self) -> list[float]:
        return [0.0, self.view.decisive_risk]

    def column_of_level(self, node: int) -> int:
        return self.view.positive if self.has_one_scale else self.view.labels[node]

    def number(self, level: float) -> str:
        return percent(level, int(self.view.estimator.loss == "log_loss"))

    def level_text(self, node: int) -> str:
        return f"{'estimated ' if self.is_estimate else ''}risk {self.number(self.level(node))}"

    def share(self, node: int) -> float:
        """The probability of the node's class."""
        return float(self.view.answers[node, self.view.labels[node]])

    def answer(self, node: int) -> str:
        return self.view.classes[self.view.labels[node]]

    @cached_property
    def _has_numeric_classes(self) -> bool:
        return any(name[-1:].isdigit() for name in self.view.classes)

    def _shares(self, node: int) -> list[str]:
        """The leading classes, each with its probability."""
        view, form = self.view, "P({}) = {}" if self._has_numeric_classes else "{} {}"
        shares = view.answers[node] * (view.weights[node] > 0)
        order = [place for place in np.argsort(-shares, kind="stable") if shares[place]]
        order = [view.positive] if view.names_its_risk and order else order
        shown = [form.format(view.classes[p], self.number(shares[p])) for p in order]
        is_short = len(shown) <= _MAX_CLASSES_SHOWN
        return shown if is_short else [*shown[: _MAX_CLASSES_SHOWN - 1], "..."]

    def details(self, node: int) -> list[str]:
        shown = self._shares(node) if self.share(node) < 1 or self.view.names_its_risk else []
        return [f"estimated {shown[0]}", *shown[1:]] if shown and self.is_estimate else shown

    def observed(self, node: int) -> float:
        tree = self.view.tree
        sizes = (tree.real_weights if tree.real_weights.size else tree.class_rows)[node]
        return float(sizes[self.column_of_level(node)] / (sizes.sum() or np.nan))

    def _observed_text(self, node: int) -> str:
        place = self.column_of_level(node)
        return f"{self.view.tree.class_rows[node, place]:,} of them {self._name(place)}"

    def _name(self, place: int) -> str:
        """A bare number would not be taken for a class."""
        return (
            f"class {self.view.classes[place]}"
            if self._has_numeric_classes
            else self.view.classes[place]
        )

    def leaf_lines(self, node: int, in_full: bool) -> list[str]:
        view, name, size = self.view, self._name(self.view.labels[node]), self.size_and_level(node)
        if view.weights[node] and not self.shows_level:
            chance = self._shares(node)[0] if view.names_its_risk else self.number(self.share(node))
            size += f", estimated {chance}" if self.is_estimate else f", {chance}"
        is_first_shown = view.names_its_risk or self.share(node) == view.answers[node].max()
        return [name, size, *self._shares(node)[int(is_first_shown) :]] if in_full else [name, size]

    def fields(self, node: int) -> dict[str, Any]:
        label = self.view.target.classes[self.view.labels[node]]
        is_renamed = self.view.classes != self.view.target.names
        return {
            "prediction": self.answer(node) if is_renamed else label,
            "probability": self.share(node),
        }

    def cells(self, node: int) -> dict[str, str]:
        name = self.view.classes[self.column_of_level(node)]
        title = f"Risk of {name}" if self.has_one_scale else "Probability"
        return {"Decision": self.answer(node), title: self.number(self.level(node))}


class AmountWords(Words):
    answer_noun, scale_title = "mean", "Mean prediction"

    @cached_property
    def _spread(self) -> float:
        return float(np.ptp(self.view.tree.value)) or math.inf

    def number(self, level: float) -> str:
        """With enough digits of its own, and enough to tell the leaves apart."""
        size = min(abs(level), self._spread)
        if not (size and math.isfinite(level)):
            return f"{level + 0.0:g}"
        decimals = _DIGITS - 1 - math.floor(math.log10(max(size, 1e-12 * abs(level))))
        if not 1e-5 < abs(level) < 1e15:
            return f"{level:.{decimals + math.floor(math.log10(abs(level))) + 1}g}"
        text = f"{level:,.{max(decimals, 0)}f}"
        return text.rstrip("0").removesuffix(".") if decimals > 0 else text

    def level_text(self, node: int) -> str:
        return f"{'estimate' if self.is_estimate else 'mean'} {self.number(self.level(node))}"

    def observed(self, node: int) -> float:
        tree = self.view.tree
        return (
            float(tree.real_totals[node] / (tree.real_weights[node, 0] or np.nan))
            if tree.real_totals.size
            else np.nan
        )

    def _parts(self, node: int, operand: Callable[..., str]) -> list[str]:
        """A leaf's amount, or its formula term by term, given how to write a clipped column."""
        if (formula := self.view.formulas.get(node)) is None:
            return [self.number(self.level(node))]
        parts = [show_exactly(formula.intercept)]
        for term in formula.terms:
            factor, *clip = map(show_exactly, (abs(term.coefficient), *(term.clip or ())))
            sign, name = "-" if term.coefficient < 0 else "+", self.view.features[term.feature]
            parts.append(f"{sign} {factor} * {operand(name, *clip)}")
        return (
            [f"exp({parts[0]}", *parts[1:-1], f"{parts[-1]})"] if self.view.tree.is_log else parts
        )

    def answer(self, node: int) -> str:
        return " ".join(self._parts(node, "{}".format))

    def _ranges(self, node: int) -> list[str]:
        terms = self.view.formulas[node].terms if node in self.view.formulas else ()
        clips = ((self.view.features[x.feature], *map(show_exactly, x.clip or ())) for x in terms)
        return ["{} {} to {} (gap {})".format(*each) for each in clips]

    def below(self, node: int) -> str:
        return f"within {', '.join(ranges)}" if (ranges := self._ranges(node)) else ""

    def leaf_lines(self, node: int, in_full: bool) -> list[str]:
        size = self.size_and_level(node) if node in self.view.formulas else self.amount(node)
        return [*self._parts(node, "{}  [{} to {}, gap {}]".format), size]

    def fields(self, node: int) -> dict[str, Any]:
        formula = " ".join(self._parts(node, "clip({}, {}, {}, gap={})".format))
        return {
            "prediction": self.level(node),
            **({"formula": formula} if self.view.formulas else {}),
        }

    def cells(self, node: int) -> dict[str, str]:
        return {"Prediction": ", ".join(filter(None, (self.answer(node), self.below(node))))}

    def notes(self) -> list[str]:
        note = (
            "A formula holds each column within the range shown, and gives a gap the value shown."
        )
        return [note] if self.view.formulas else []


class SurvivalWords(AmountWords):
    answer_noun, scale_title, is_estimate = "curve", "Hazard ratio, against all rows", False

    def number(self, level: float) -> str:
        return f"{level:.3g}"

    def level_text(self, node: int) -> str:
        return f"hazard ratio {self.number(self.level(node))}"

    def answer(self, node: int) -> str:
        return self.level_text(node)

    def _survival(self, node: int) -> dict[str, str]:
        pairs = zip(self.view.target.horizons, self.view.answers[node, 1:], strict=True)
        return {f"survival at {time:.12g}": percent(share) for time, share in pairs}

    def details(self, node: int) -> list[str]:
        events, median = events_and_median(self.view.target, node)
        return [events, f"median {median}", *map(": ".join, self._survival(node).items())]

    def own_rows(self, node: int) -> str:
        return self.amount(node)

    def leaf_lines(self, node: int, in_full: bool) -> list[str]:
        events, *rest = self.details(node)
        return [self.answer(node), f"{self.amount(node)}, {events}", *rest]

    def fields(self, node: int) -> dict[str, Any]:
        target, answers = self.view.target, self.view.answers[node : node + 1]
        own = {"events": target.events[node], "median": target.curves[node].median}
        return {name: float(x[0]) for name, x in target.summarise(answers).items()} | own

    def cells(self, node: int) -> dict[str, str]:
        events, median = events_and_median(self.view.target, node)
        cells = {"Hazard ratio": self.number(self.level(node)), "Events": events.split()[0]}
        return (
            cells
            | {"Median": median}
            | {k.capitalize(): x for k, x in self._survival(node).items()}
        )

    def notes(self) -> list[str]:
        whose = "" if self.view.estimator.teacher is None else ", as the teacher estimates it"
        return [f"A hazard ratio is against all rows{whose}. The rest is of the leaf's own rows."]


def events_and_median(target: Times, group: int) -> tuple[str, str]:
    count, median = round(target.events[group]), target.curves[group].median
    shown = f"{median:.0f}" if 1e4 <= median < 1e15 else f"{median:.4g}"
    return f"{count:,} event{'s' * (count != 1)}", "not reached" if math.isinf(median) else shown


def words_for(view: TreeView, shows_level: bool = False, numbers: bool = False) -> Words:
    return {Classes: ClassWords, Amounts: AmountWords, Times: SurvivalWords}[type(view.target)](
        view, shows_level, numbers
    )

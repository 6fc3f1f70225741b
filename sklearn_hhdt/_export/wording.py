"""The words for a tree's conditions, leaves and footnotes."""

import math
from functools import cached_property

import numpy as np

from .._data.columns import ORDINAL
from .conditions import HERE, Condition, Terms
from .thresholds import show_exactly
from .view import TreeView

_MAX_CLASSES_SHOWN = 4
_FATES = {
    "all_branches": "follows every branch, in proportion",
    "halt": "stops there, with that node's class shares",
    "largest_branch": "follows the branch with the most {}",
}
_SINGLED_NOTE = "A missing or unseen category takes the != branch."
_LEARNED_NOTE = 'A missing value takes the branch that says "missing".'


class Wording:
    def __init__(self, view: TreeView) -> None:
        self.view, tree = view, view.tree
        self._is_singled = (tree.n_listed == 1) & (tree.missing_branch == 1 - tree.listed_branch)
        self._learned_gaps = bool(((tree.missing_branch >= 0) & ~self._is_singled).any())
        # A teacher's weights mean nothing to the reader, and blended ones are in the footnote.
        is_taught = view.classifier.teacher is not None
        self._is_weighted = not np.allclose(tree.class_weights[0], tree.class_rows[0])
        self._shows_weights = self._is_weighted and not is_taught
        self._is_for_risk = view.classifier.loss == "log_loss"

    def terms(self, terms: Terms) -> list[str]:
        """A feature's name, or the terms of a sum with their signs."""
        parts: list[str] = []
        for feature, coefficient, floor in terms:
            name, size = self.view.features[feature], abs(coefficient)
            sign = ("- " if coefficient < 0 else "+ ") if parts else "-" * (coefficient < 0)
            factor = "" if size == 1 else f"{show_exactly(size)} * "
            parts.append(sign + factor + (name if floor is None else f"log({name})"))
        return parts

    def subject(self, condition: Condition) -> str:
        return " ".join(self.terms(condition.terms))

    def outcome(self, condition: Condition, most: float = np.inf, says_gaps: bool = True) -> str:
        """A condition without its subject. Past ``most`` categories, the rest are counted."""
        if condition.takes_no_value:
            return "is missing"
        if condition.codes is None:
            bounds = (("> ", condition.above), ("<= ", condition.at_most))
            text = " and ".join(sign + b.text for sign, b in bounds if b and b.value < math.inf)
        else:
            text = self._categories(condition, sorted(condition.codes), most)
        return (text or "is known") + " or missing" * (says_gaps and self._admits_gaps(condition))

    def _admits_gaps(self, condition: Condition) -> bool:
        return self._learned_gaps and condition.gaps == HERE

    def _categories(self, condition: Condition, codes: list[int], most: float) -> str:
        schema, excludes = self.view.schema, condition.excludes
        known = schema.categories[condition.feature]
        if not excludes and len(codes) == len(known):
            return ""
        if schema.kinds[condition.feature] == ORDINAL and len(codes) > 1:
            low = f">= {known[codes[0]]}" * (codes[0] > 0)
            high = f"<= {known[codes[-1]]}" * (codes[-1] < len(known) - 1)
            return " and ".join(filter(None, (low, high)))
        if not excludes and len(codes) > max(4, len(known) - len(codes)):
            excludes, codes = True, sorted(set(range(len(known))) - set(codes))
            if len(codes) == 1 and not self._learned_gaps:
                return f"not in {{{_listed(str(known[codes[0]]))}}}"  # != is for singled tests
        if len(codes) == 1:
            return f"{'!=' if excludes else '='} {known[codes[0]]}"
        names = [_listed(str(known[code])) for code in codes]
        if len(names) > most:
            names = [*names[: int(most) - 1], f"{len(names) - int(most) + 1} more"]
        return f"{'not in' if excludes else 'in'} {{{', '.join(names)}}}"

    def condition(self, condition: Condition, says_gaps: bool = True) -> str:
        above, at_most, subject = condition.above, condition.at_most, self.subject(condition)
        if above and at_most and above.value < at_most.value < math.inf:
            gaps = " or missing" * (says_gaps and self._admits_gaps(condition))
            return f"{above.text} < {subject} <= {at_most.text}{gaps}"
        return f"{subject} {self.outcome(condition, says_gaps=says_gaps)}"

    def rule(self, conditions: list[Condition]) -> str:
        def part(condition: Condition) -> str:
            is_either = self._admits_gaps(condition) and not condition.takes_no_value
            text = self.condition(condition)
            return f"({text})" if is_either and len(conditions) > 1 else text

        return " and ".join(map(part, conditions)) or "always"

    def amount(self, node: int) -> str:
        """The node's real rows, and its weight if that is something else."""
        count, weight = self.view.n_rows(node), self.view.tree._weight[node]
        size = f"{weight:,.1f}".removesuffix(".0") if weight >= 0.05 else f"{weight:.1g}"
        if count is None:
            return f"weight {size}" if weight else "no rows"
        rows = f"{count:,} row" + "s" * (count != 1) if count else "no rows"
        return rows + f", weight {size}" * bool(self._shows_weights and weight)

    def class_name(self, node: int) -> str:
        """For a drawing, where a bare number would not be taken for a class."""
        name = self.view.classes[self.view.labels[node]]
        return f"class {name}" if self._has_numeric_classes else name

    @cached_property
    def _has_numeric_classes(self) -> bool:
        return any(name[-1:].isdigit() for name in self.view.classes)

    def shares(self, node: int) -> list[str]:
        """The leading classes, each with its probability."""
        tree, form = self.view.tree, "P({}) = {}" if self._has_numeric_classes else "{} {}"
        shares = tree.probabilities[node] * (tree._weight[node] > 0)
        order = [place for place in np.argsort(-shares, kind="stable") if shares[place]]
        shown = [form.format(self.view.classes[p], self.percent(shares[p])) for p in order]
        return (
            shown if len(shown) <= _MAX_CLASSES_SHOWN else [*shown[: _MAX_CLASSES_SHOWN - 1], "..."]
        )

    def percent(self, share: float) -> str:
        """Rounded, but never to 0% or 100% unless that is so."""
        digits = int(self._is_for_risk)
        rounded, step = round(100 * share, digits), 10.0**-digits
        if 1e-9 < share < 1 - 1e-9 and rounded in (0, 100):
            return f">{100 - step:g}%" if rounded else f"<{step:g}%"
        return f"{rounded:.{digits}f}%"

    def cut_note(self, node: int) -> str:
        is_cut = self.view.tree.n_children[node] and not self.view.children(node)
        return f"{self.view.sizes[node] - 1} more nodes" if is_cut else ""

    def box(self, node: int) -> list[str]:
        """The lines of a node in a drawing."""
        view = self.view
        if view.children(node):
            return [*self.terms(tuple(view.tree.terms(node))), self.amount(node)]
        share = f", {self.percent(view.share(node))}" * bool(view.tree._weight[node])
        return list(
            filter(None, [self.class_name(node), self.amount(node) + share, self.cut_note(node)])
        )

    def notes(self, on_gaps: bool = True) -> list[str]:
        """What a reader needs, besides the branches, to get the model's answers."""
        view, tree, notes = self.view, self.view.tree, []
        if on_gaps and view.children(0):
            notes.append(self._gap_note())
        by_floor: dict[float, dict[str, None]] = {}
        for feature, floor in zip(tree.term_features, tree.term_floors.tolist(), strict=True):
            if not math.isnan(floor):
                by_floor.setdefault(floor, {})[view.features[feature]] = None
        for floor, names in sorted(by_floor.items()):
            which = "" if len(by_floor) == 1 else f" of {', '.join(names)}"
            notes.append(f"log is natural, and counts a value{which} below {floor:g} as {floor:g}.")
        if view.cutoff is not None:
            name, threshold = view.classes[view.cutoff.positive], view.cutoff.threshold
            notes.append(f"The class is {name} from a probability of {threshold:.6g} on.")
        elif tree.costs.size:
            notes.append("The class is the one of least expected cost.")
        return notes

    def _gap_note(self) -> str:
        view, tree = self.view, self.view.tree
        is_nominal = np.isin(tree.feature, list(view.schema.categories))
        if self._learned_gaps:
            return _LEARNED_NOTE + " So does an unseen category." * bool(is_nominal.any())
        is_open = (tree.n_children > 0) & ~self._is_singled
        fate = _FATES[view.strategy].format("weight" if self._is_weighted else "rows")
        has_singled, unseen = bool(self._is_singled.any()), (is_nominal & is_open).any()
        lacks = "any other tested value" if unseen else "a tested number"
        lacks = (
            lacks if has_singled else "a tested value"
        ) + ", or has an unseen category," * bool(unseen)
        parts = [_SINGLED_NOTE] * has_singled + [f"A row that lacks {lacks} {fate}."] * bool(
            is_open.any()
        )
        return " ".join(parts)


def _listed(name: str) -> str:
    return f'"{name}"' if "," in name or not name else name

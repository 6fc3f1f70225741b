"""The words for a tree's conditions and sizes."""

import math
import re

import numpy as np

from .._data.columns import ORDINAL
from .._model.terms import Terms
from .._model.times import Times
from .conditions import HERE, Condition
from .thresholds import show_exactly
from .view import TreeView

_MIRRORED = {">": "<", ">=": "<="}
# What would make a category read as part of the condition.
_MISLEADING = re.compile(r"^$|^[<>=!]+(?![A-Za-z])|^\s|\s$|[{}]| and | or |^missing$")


class Wording:
    def __init__(self, view: TreeView, numbers: bool = False) -> None:
        self.view, tree = view, view.tree
        self.numbers = bool(numbers)
        self.is_singled = (tree.n_listed == 1) & (tree.missing_branch == 1 - tree.listed_branch)
        self.learned_gaps = bool(((tree.missing_branch >= 0) & ~self.is_singled).any())
        # The weights of a teacher's rows, or of a baseline's exposure, mean nothing to a reader.
        self._hides_growth = view.estimator.teacher is not None or isinstance(view.target, Times)
        self.is_weighted = not np.allclose(
            tree.class_weights[0] * tree.weight_unit, tree.class_rows[0]
        )
        self._shows_weights = self.is_weighted and not self._hides_growth
        if self._hides_growth and tree.real_weights.size:
            self._shows_weights = not np.allclose(tree.real_weights[0], tree.class_rows[0])

    def terms(self, terms: Terms) -> list[str]:
        """A feature's name, or the terms of a sum with their signs."""
        parts: list[str] = []
        for feature, coefficient, floor, *_ in terms:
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
            text = " and ".join(map(" ".join, comparisons(condition)))
        else:
            text = self._categories(condition, sorted(condition.codes), most)
        return (text or "is known") + " or missing" * (says_gaps and self.admits_gaps(condition))

    def admits_gaps(self, condition: Condition) -> bool:
        """Whether it says so. For a column that had no gaps, a footnote does."""
        return self.learned_gaps and condition.gaps == HERE and self.view.had_gaps(condition.terms)

    def _categories(self, condition: Condition, codes: list[int], most: float) -> str:
        schema, excludes = self.view.schema, condition.excludes
        known = schema.categories[condition.feature]
        others = sorted(set(range(len(known))) - set(codes))
        if not (excludes or others):
            return ""
        if schema.kinds[condition.feature] == ORDINAL and len(codes) > 1:
            low = f">= {shown_category(known[codes[0]])}" * (codes[0] > 0)
            high = f"<= {shown_category(known[codes[-1]])}" * (codes[-1] < len(known) - 1)
            return " and ".join(filter(None, (low, high)))
        # The shorter side names its values. Only a singled test may lean on the footnote to "!=".
        if excludes and self.learned_gaps and 0 < len(others) <= len(codes):
            excludes, codes = False, others
        elif not excludes and len(codes) > max(4, len(others)):
            excludes, codes = True, others
            if len(codes) == 1 and not self.learned_gaps:
                return f"not in {{{shown_category(known[codes[0]], in_list=True)}}}"
        if len(codes) == 1:
            return f"{'!=' if excludes else '='} {shown_category(known[codes[0]])}"
        names = [shown_category(known[code], in_list=True) for code in codes]
        if len(names) > most:
            names = [*names[: int(most) - 1], f"{len(names) - int(most) + 1} more"]
        return f"{'not in' if excludes else 'in'} {{{', '.join(names)}}}"

    def condition(self, condition: Condition, says_gaps: bool = True) -> str:
        sides, subject = comparisons(condition), self.subject(condition)
        if len(sides) == 2:
            gaps = " or missing" * (says_gaps and self.admits_gaps(condition))
            return f"{sides[0][1]} {_MIRRORED[sides[0][0]]} {subject} {' '.join(sides[1])}{gaps}"
        return f"{subject} {self.outcome(condition, says_gaps=says_gaps)}"

    def rule(self, conditions: list[Condition]) -> str:
        def part(condition: Condition) -> str:
            is_either = self.admits_gaps(condition) and not condition.takes_no_value
            text = self.condition(condition)
            return f"({text})" if is_either and len(conditions) > 1 else text

        return " and ".join(map(part, conditions)) or "always"

    def amount(self, node: int) -> str:
        """The node's real rows, and its weight if that is something else."""
        count, weight = self.view.n_rows(node), self.weight(node)
        size = f"{weight:,.1f}".removesuffix(".0") if weight >= 1 else f"{weight:.2g}"
        if count is None:
            return f"weight {size}" if weight else "no rows"
        rows = f"{count:,} row" + "s" * (count != 1) if count else "no rows"
        return rows + f", weight {size}" * bool(self._shows_weights and weight)

    def weight(self, node: int) -> float:
        """That it was grown on, in the user's unit; under a teacher, that of its real rows."""
        tree = self.view.tree
        if self._hides_growth and tree.real_weights.size:
            return float(tree.real_weights[node].sum())
        return float(self.view.weights[node] * tree.weight_unit)

    def test(self, node: int) -> str:
        """An inner node's own test, by its first branch."""
        first = self.view.condition(int(self.view.tree.first_child[node]))
        is_binary = self.view.tree.n_children[node] == 2
        return (
            self.condition(first, says_gaps=False)
            if is_binary
            else f"each value of {self.subject(first)}"
        )

    def cut_note(self, node: int) -> str:
        if self.view.is_merged[node]:
            leaves = self.view.leaves_below(node)
            named = f"leaves {', '.join(map(str, leaves))}"
            return named if self.numbers and len(leaves) < 6 else f"{len(leaves)} leaves merged"
        is_cut = self.view.tree.n_children[node] and not self.view.children(node)
        return f"{self.view.sizes[node] - 1} more nodes" if is_cut else ""


def comparisons(condition: Condition) -> list[tuple[str, str]]:
    """The operators and numbers that bound a known value, from below and then from above."""
    above, at_most = condition.above, condition.at_most
    sides = [above.upper] if above and above.value < math.inf else []
    sides += [at_most.lower] if at_most and at_most.value < math.inf else []
    if equal := [side for side in sides if side[0] == "="]:
        return equal[:1]
    is_one = [side[0] for side in sides] == [">=", "<="] and sides[0][1] == sides[1][1]
    return [("=", sides[0][1])] if is_one else sides


def shown_category(category: object, in_list: bool = False) -> str:
    # Whole codes turn into floats beside a gap, or beside a column of floats.
    name = show_exactly(category) if isinstance(category, float) else str(category)
    needs_quotes = _MISLEADING.search(name) or (in_list and "," in name)
    return f'"{name}"' if needs_quotes else name


def percent(share: float, decimals: int = 0) -> str:
    """With more decimals near 0% and 100%, so that rare risks can be told apart."""
    if 1e-7 < (rest := 100 * min(share, 1 - share)) < 1 - 1e-9:
        decimals = max(decimals, 1 - math.floor(math.log10(rest) + 1e-9))
        return f"{100 * share:.{decimals}f}".rstrip("0").removesuffix(".") + "%"
    return f"{100 * share:.{decimals}f}%"

"""What holds of a feature, or of a sum, on a branch or on a whole path."""

from typing import NamedTuple

from .._model.terms import Term, Terms, is_sum
from .._model.tree import Tree, terms_at

# What becomes of a missing value on the way to a node.
HERE, BLENDED, HALTS, ELSEWHERE = _FATES = ("here", "blended", "halts", "elsewhere")


class Bound(NamedTuple):
    """A threshold, and how to print each side of it so that it is true of every value."""

    value: float  # the largest that is on the lower side
    lower: tuple[str, str]  # an operator and a number
    upper: tuple[str, str]


class Condition(NamedTuple):
    """Known values meet it by a range, or by their category codes."""

    terms: Terms
    gaps: str
    above: Bound | None = None
    at_most: Bound | None = None
    codes: frozenset[int] | None = None
    excludes: bool = False  # the codes are those that do not meet it

    @property
    def feature(self) -> int:
        return self.terms[0].feature

    @property
    def is_sum(self) -> bool:
        return is_sum(self.terms)

    @property
    def takes_no_value(self) -> bool:
        if self.codes is not None:
            return not (self.codes or self.excludes)
        return self.above is not None and self.above.value == float("inf")

    def and_then(self, later: "Condition") -> "Condition":
        """Both conditions, on the same terms."""
        gaps = HALTS if self.gaps == HALTS else max(self.gaps, later.gaps, key=_FATES.index)
        if self.codes is None or later.codes is None:
            above = max(filter(None, (self.above, later.above)), default=None)
            at_most = min(filter(None, (self.at_most, later.at_most)), default=None)
            return Condition(self.terms, gaps, above, at_most)
        if self.excludes and later.excludes:
            return Condition(self.terms, gaps, codes=self.codes | later.codes, excludes=True)
        if self.excludes or later.excludes:
            codes = later.codes - self.codes if self.excludes else self.codes - later.codes
            return Condition(self.terms, gaps, codes=codes)
        return Condition(self.terms, gaps, codes=self.codes & later.codes)


def extended(path: dict[Terms, Condition], condition: Condition) -> dict[Terms, Condition]:
    """A path's conditions with one more, merged with any on the same terms."""
    earlier = path.get(condition.terms)
    return {**path, condition.terms: earlier.and_then(condition) if earlier else condition}


def subject_at(tree: Tree, node: int) -> Terms:
    """What a node tests, in a form that is equal for equal sums."""
    return tuple(Term(x.feature, x.coefficient, x.floor) for x in terms_at(tree, node))

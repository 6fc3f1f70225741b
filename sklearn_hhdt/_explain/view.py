"""A fitted tree in the user's terms. Every export reads it through this view."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._checks import check_integer
from .._classifiers.base import BaseTreeClassifier
from .._classifiers.columns import DATETIME, DURATION
from .._search.fitted import FittedSearch
from . import thresholds

_MAX_CLASSES_SHOWN = 4
_MISSING_NOTES = {
    "all_branches": "A row that lacks a tested {} follows every branch, in proportion.",
    "halt": "A row that lacks a tested {} stops there, with that node's class shares.",
    "largest_branch": "A row that lacks a tested {} follows the branch with the most rows.",
}
_SINGLED_NOTE = "A missing or unseen category takes the != branch."


class Bound(NamedTuple):
    """A threshold, exactly and as printed."""

    value: float
    text: str


class Test(NamedTuple):
    """What holds of one feature on a branch: a range, or categories by code."""

    feature: int
    above: Bound | None = None
    at_most: Bound | None = None
    codes: tuple[int, ...] | None = None
    excluded: tuple[int, ...] = ()  # anything else passes, a missing value too


def find_classifier(model: Any) -> tuple[Any, list[Any]]:
    """The fitted classifier within searches and pipelines, and the transformers before it."""
    transformers = []
    while isinstance(model, FittedSearch | Pipeline):
        if isinstance(model, Pipeline):
            transformers += [step for _, step in model.steps[:-1] if hasattr(step, "transform")]
        model = model[-1] if isinstance(model, Pipeline) else model._model()
    if not isinstance(model, BaseTreeClassifier):
        raise ValueError(
            "Expected a fitted classifier or search of sklearn_hhdt, or a Pipeline ending in one; "
            f"got {type(model).__name__}."
        )
    check_is_fitted(model)
    return model, transformers


def _names_after(transformers: list[Any]) -> list[str] | None:
    names = None
    try:
        for transformer in transformers:
            names = transformer.get_feature_names_out(names)
    except (AttributeError, ValueError):
        return None
    return None if names is None else list(names)


def _checked_names(title: str, given: Any, default: Sequence[Any]) -> list[str]:
    if given is not None and (isinstance(given, str) or len(given) != len(default)):
        raise ValueError(f"{title} must hold {len(default)} names; got {given!r}.")
    return [str(name) for name in (default if given is None else given)]


class TreeView:
    def __init__(
        self,
        model: Any,
        feature_names: Any = None,
        class_names: Any = None,
        max_depth: int | None = None,
    ) -> None:
        self.classifier, transformers = find_classifier(model)
        self.tree, self._schema = self.classifier.tree_, self.classifier._schema
        known = self._schema.names or _names_after(transformers)
        known = known or [f"x{place}" for place in range(len(self._schema.kinds))]
        self.features = _checked_names("feature_names", feature_names, known)
        self.classes = _checked_names("class_names", class_names, self.classifier.classes_)
        self._max_depth = np.inf if max_depth is None else check_integer("max_depth", max_depth, 0)
        note = _MISSING_NOTES[self.classifier._missing_predict]
        self.missing_note = note.format("value")
        if (singled := self.tree.missing_branch >= 0).any():
            has_others = ((self.tree.n_children > 0) & ~singled).any()
            self.missing_note = _SINGLED_NOTE + f" {note.format('number')}" * bool(has_others)

    @cached_property
    def _sizes(self) -> np.ndarray:
        sizes = np.ones(self.tree.node_count, int)
        for node in range(self.tree.node_count - 1, 0, -1):
            sizes[self.tree.parent[node]] += sizes[node]
        return sizes

    def children(self, node: int) -> range:
        """Those that are shown."""
        first = int(self.tree.first_child[node])
        is_open = self.tree.depth[node] < self._max_depth
        return range(first, first + int(self.tree.n_children[node]) * int(is_open))

    def walk(self) -> Iterator[int]:
        """The nodes that are shown, in reading order."""
        pending = [0]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(self.children(node))

    def label(self, node: int) -> int:
        return int(self.tree._labels[node])

    def share(self, node: int) -> float:
        return float(self.tree._shares[node].max())

    def rows(self, node: int) -> str:
        weight = self.tree._weight[node]
        count = f"{weight:,.1f}".removesuffix(".0") if weight >= 0.05 else f"{weight:.1g}"
        return "no rows" if not weight else f"{count} row" + "s" * (count != "1")

    def shares(self, node: int) -> list[str]:
        """The leading classes, each with its share."""
        shares = self.tree._shares[node] * (self.tree._weight[node] > 0)
        order = [place for place in np.argsort(-shares, kind="stable") if shares[place]]
        shown = [f"{self.classes[place]} {_percent(shares[place])}" for place in order]
        return (
            shown if len(shown) <= _MAX_CLASSES_SHOWN else [*shown[: _MAX_CLASSES_SHOWN - 1], "..."]
        )

    def cut_note(self, node: int) -> str:
        is_cut = self.tree.n_children[node] and not self.children(node)
        return f"{self._sizes[node] - 1} more nodes" if is_cut else ""

    def box(self, node: int) -> list[str]:
        """The lines of a node in a drawing."""
        if self.children(node):
            return [self.features[self.tree.feature[node]], self.rows(node)]
        counts = self.rows(node) + f", {_percent(self.share(node))}" * bool(self.shares(node))
        return list(filter(None, [self.classes[self.label(node)], counts, self.cut_note(node)]))

    def test(self, node: int) -> Test:
        """The test that leads into a node other than the root."""
        tree, parent = self.tree, int(self.tree.parent[node])
        feature, branch = int(tree.feature[parent]), node - int(tree.first_child[parent])
        if not np.isnan(tree.threshold[parent]):
            bound = self._bound(parent)
            return Test(feature, above=bound) if branch else Test(feature, at_most=bound)
        codes = tree._listed(parent) if tree.n_listed[parent] else np.array([branch])
        if branch == tree.missing_branch[parent]:
            return Test(feature, excluded=tuple(codes.tolist()))
        if tree.n_listed[parent] and branch != tree.listed_branch[parent]:
            codes = np.setdiff1d(np.arange(len(self._schema.categories[feature])), codes)
        return Test(feature, codes=tuple(codes.tolist()))

    def _bound(self, node: int) -> Bound:
        tree, feature = self.tree, int(self.tree.feature[node])
        threshold, below = float(tree.threshold[node]), float(tree.value_below[node])
        shown, kind = max(threshold, below), self._schema.kinds[feature]

        def fits(rounded: float) -> bool:
            return below <= rounded < tree.value_above[node]

        text = thresholds.show_number(shown, fits)
        with contextlib.suppress(OverflowError):  # beyond the calendar, seconds will have to do
            if kind == DATETIME:
                text = thresholds.show_datetime(shown, fits, self._schema.zones.get(feature))
            elif kind == DURATION:
                text = thresholds.show_duration(shown, fits)
        return Bound(threshold + tree.slack, text)

    def categories(self, test: Test) -> list[Any]:
        return [self._schema.categories[test.feature][code] for code in test.codes or test.excluded]

    def outcome(self, test: Test, most: float = np.inf) -> str:
        """A test without its feature. Past ``most`` categories, the rest are counted."""
        if test.codes is None and not test.excluded:
            parts = (("> ", test.above), ("<= ", test.at_most))
            return " and ".join(sign + bound.text for sign, bound in parts if bound)
        known = self._schema.categories[test.feature]
        word, codes = "not in" if test.excluded else "in", list(test.codes or test.excluded)
        if len(codes) == 1:
            return f"{'!=' if test.excluded else '='} {known[codes[0]]}"
        if not test.excluded and len(codes) > max(4, len(known) - len(codes)):
            word, codes = "not in", sorted(set(range(len(known))) - set(codes))
        names = [_listed(str(known[code])) for code in codes]
        if len(names) > most:
            names = [*names[: int(most) - 1], f"{len(names) - int(most) + 1} more"]
        return f"{word} {{{', '.join(names)}}}"

    def condition(self, test: Test) -> str:
        name = self.features[test.feature]
        if test.above and test.at_most:
            return f"{test.above.text} < {name} <= {test.at_most.text}"
        return f"{name} {self.outcome(test)}"


def _listed(name: str) -> str:
    return f'"{name}"' if "," in name or not name else name


def _percent(share: float) -> str:
    """Rounded, but never to 0% or 100% unless that is so."""
    rounded = round(100 * share)
    if 1e-9 < share < 1 - 1e-9 and rounded in (0, 100):
        return ">99%" if rounded else "<1%"
    return f"{rounded}%"

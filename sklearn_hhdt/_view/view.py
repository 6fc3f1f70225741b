"""A fitted model in the user's terms. Every export reads it through this view."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._checks import check_integer
from .._data.columns import DATETIME, DURATION, NUMERIC
from .._data.encoding import positive_place
from .._data.profiles import fingerprint_of_rows, includes_sketched
from .._data.schema import DAY, Schema
from .._kernels.predict import HALT
from .._model.predictor import Predictor
from .._model.running import gap_branches
from .._model.terms import Terms
from .._model.times import Times
from .._model.tree import children_at, formulas_of, listed_at, node_answers, weights_of
from .._model.weighing import Weighing
from . import thresholds
from .conditions import BLENDED, ELSEWHERE, HALTS, HERE, Bound, Condition, extended, subject_at
from .unwrapping import column_names, unwrap

USUAL = object()


def or_usual(times: Any) -> Any:
    return USUAL if times is None else times


class ModelView:
    def __init__(
        self, model: Any, feature_names: Any = None, class_names: Any = None, times: Any = None
    ) -> None:
        """``times`` are a survival model's horizons; USUAL gives it one, and suits any model."""
        self.found = unwrap(model)
        self.estimator, self.cutoff = self.found.estimator, self.found.cutoff
        self.predictor: Predictor = self.estimator._predictor
        if isinstance(target := self.predictor.target, Times) and times is not None:
            horizons = target.follow_up[:1] if times is USUAL else target.checked(times)
            self.predictor = self.predictor.at(tuple(dict.fromkeys(horizons)))
        elif times is not None and times is not USUAL:
            raise ValueError(f"times is for survival models, not {type(self.estimator).__name__}.")
        self.schema: Schema = self.estimator._schema
        self.weighing: Weighing = self.estimator._weighing
        self.facts: Mapping[str, Any] = self.estimator._facts
        self.target: Any = self.predictor.target
        if self.cutoff is not None:
            self.target = dataclasses.replace(self.target, cutoff=self.cutoff)
        self.features = _checked_names("feature_names", feature_names, column_names(self.found))
        self.classes = _checked_names("class_names", class_names, self.target.names)

    @cached_property
    def positive(self) -> int:
        """The place of the class whose risk is shown."""
        label, classes = self.estimator.positive_class, self.estimator.classes_.tolist()
        if self.cutoff and label is None:
            return self.cutoff.positive
        return positive_place(label, classes)

    @property
    def names_its_risk(self) -> bool:
        return (
            getattr(self.estimator, "positive_class", None) is not None and len(self.classes) == 2
        )

    def risks(self, answers: np.ndarray) -> dict[str, np.ndarray]:
        return {"risk": answers[:, self.positive]} if self.names_its_risk else {}

    @property
    def decisive_risk(self) -> float:
        """The risk at which the decision changes."""
        if self.cutoff is not None:
            is_same = self.cutoff.positive == self.positive
            return self.cutoff.threshold if is_same else 1 - self.cutoff.threshold
        costs = self.target.costs if self.target.costs.size else 1 - np.eye(2)
        regrets = (costs[:, ::-1] - costs).diagonal()  # by true class
        return float(np.clip(regrets[1 - self.positive] / (regrets.sum() or np.inf), 0, 1))

    def is_flag(self, feature: int) -> bool:
        """Whether it held only 0 and 1, and is to be shown so."""
        ends, whole = (
            self.facts.get("profiles", {}).get(feature, {}).get("range"),
            self.schema.whole,
        )
        return (
            ends == [0, 1]
            and self.schema.kinds[feature] == NUMERIC
            and bool(whole and whole[feature])
        )

    def bound_at(self, feature: int, value: float, step: int = 0) -> Bound:
        """With a step, by the two whole values that it parts. A sum's feature is negative."""
        kind = self.schema.kinds[feature] if feature >= 0 else NUMERIC
        if kind in (DATETIME, DURATION):
            show: Callable[[int], str] = thresholds.show_duration
            if kind == DATETIME:
                show = partial(thresholds.show_datetime, zone=self.schema.zones.get(feature))
            with contextlib.suppress(OverflowError):  # beyond the calendar, seconds will have to do
                if step:
                    return thresholds.halfway_bound(value, step, lambda time: show(time * 10**6))
                return thresholds.time_bound(value, show)
        if step == 1 and self.is_flag(feature):
            return Bound(value, ("=", "0"), ("=", "1"))
        return (
            thresholds.halfway_bound(value, 1, str) if step == 1 else thresholds.number_bound(value)
        )

    def decision_notes(self) -> list[str]:
        if (cutoff := self.cutoff) is not None:
            name = self.classes[cutoff.positive]
            return [f"The class is {name} from a probability of {cutoff.threshold:.6g} on."]
        has_costs = self.target.decides and self.target.costs.size
        return ["The class is the one of least expected cost."] if has_costs else []

    def has_seen(self, X: np.ndarray, cases: np.ndarray) -> bool:
        """Whether some encoded rows seem to be the training rows, or to include them."""
        is_same = self.facts.get("fingerprint", "").startswith(fingerprint_of_rows(X, cases))
        return is_same or includes_sketched(self.facts.get("sketch", []), X)


class TreeView(ModelView):
    def __init__(
        self,
        model: Any,
        feature_names: Any = None,
        class_names: Any = None,
        max_depth: int | None = None,
        rounds: bool = True,
        merges: bool = False,
        times: Any = None,
    ) -> None:
        """With ``rounds``, a column of whole numbers is cut into ``<= 2`` and ``>= 3``.

        With ``merges``, a subtree that gives one decision throughout is shown as a leaf.
        """
        super().__init__(model, feature_names, class_names, times)
        if not self.predictor.is_one_tree:
            raise ValueError(
                "This is for trees. For a scorecard, use plot_card, export_text or edit_card."
            )
        self._rounds, self._merges = rounds, merges
        self.tree, self.strategy = self.estimator.tree_, self.predictor.strategy
        self.weights, self.formulas = weights_of(self.tree), formulas_of(self.tree)
        self.answers = node_answers(self.predictor.trees[0])
        if merges and not self.target.decides:
            raise ValueError("merge=True needs decisions, which a regression tree does not make.")
        self._max_depth = np.inf if max_depth is None else check_integer("max_depth", max_depth, 0)

    @cached_property
    def labels(self) -> np.ndarray:
        """By node: the place of its class."""
        return self.target.decide(self.answers)

    @cached_property
    def is_merged(self) -> np.ndarray:
        is_unanimous, parent = np.full(self.tree.node_count, self._merges), self.tree.parent
        for node in range((self.tree.node_count - 1) * self._merges, 0, -1):
            agrees = self.labels[node] == self.labels[parent[node]]
            is_unanimous[parent[node]] &= is_unanimous[node] and agrees
        return is_unanimous & (self.tree.n_children > 0)

    def leaves_below(self, node: int) -> list[int]:
        nodes, tree = [node], self.tree
        for each in nodes:
            nodes += children_at(tree, each)
        return [each for each in nodes if not tree.n_children[each]]

    @cached_property
    def sizes(self) -> np.ndarray:
        """Of each node's subtree."""
        sizes = np.ones(self.tree.node_count, int)
        for node in range(self.tree.node_count - 1, 0, -1):
            sizes[self.tree.parent[node]] += sizes[node]
        return sizes

    def n_rows(self, node: int) -> int | None:
        """None if the tree was stored without its row counts."""
        count = int(self.tree.class_rows[node].sum())
        return count if count >= 0 else None

    def children(self, node: int) -> range:
        """Those that are shown."""
        first = int(self.tree.first_child[node])
        is_open = self.tree.depth[node] < self._max_depth and not self.is_merged[node]
        return range(first, first + int(self.tree.n_children[node]) * int(is_open))

    def walk(self) -> Iterator[int]:
        """The nodes that are shown, in reading order."""
        pending = [0]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(self.children(node))

    def rules(self) -> Iterator[tuple[int, list[Condition]]]:
        """Each leaf that is shown, with the merged conditions of its path."""
        paths: dict[int, dict[Terms, Condition]] = {0: {}}
        for node in self.walk():
            path = paths.pop(node)
            paths |= {child: extended(path, self.condition(child)) for child in self.children(node)}
            if not self.children(node):
                yield node, list(path.values())

    @cached_property
    def gap_branches(self) -> np.ndarray:
        return gap_branches(self.tree, self.strategy)

    def condition(self, node: int) -> Condition:
        """The condition that leads into a node other than the root."""
        tree, parent = self.tree, int(self.tree.parent[node])
        terms, branch = subject_at(tree, parent), node - int(tree.first_child[parent])
        if self.gap_branches[parent] >= 0:
            gaps = HERE if branch == self.gap_branches[parent] else ELSEWHERE
        else:
            if_explored = BLENDED if self.weights[node] else ELSEWHERE
            gaps = HALTS if self.strategy == HALT else if_explored
        categories, threshold = self.schema.categories.get(terms[0].feature), tree.threshold[parent]
        if categories is None:
            bound = self.bound(parent)
            return Condition(terms, gaps, bound if branch else None, None if branch else bound)
        everything = range(len(categories))
        if not np.isnan(threshold):
            codes = [code for code in everything if (code > threshold + tree.slack) == branch]
        elif not tree.n_listed[parent]:
            codes = [branch]
        elif branch == tree.listed_branch[parent]:
            codes = listed_at(tree, parent)
        elif branch == tree.missing_branch[parent]:
            listed = frozenset(listed_at(tree, parent))
            return Condition(terms, gaps, codes=listed, excludes=True)
        else:
            codes = np.setdiff1d(everything, listed_at(tree, parent)).tolist()
        return Condition(terms, gaps, codes=frozenset(codes))

    def had_gaps(self, terms: Terms) -> bool:
        """In training; older models did not record it."""
        missing = self.schema.missing
        return missing is None or any(missing[term.feature] for term in terms)

    def whole_step(self, node: int) -> int:
        """1, or a day in seconds, if the threshold is shown as two whole values; otherwise 0."""
        tree, feature = self.tree, int(self.tree.feature[node])
        if not (self._rounds and feature >= 0 and self.schema.whole and self.schema.whole[feature]):
            return 0
        step, threshold = 1 if self.schema.kinds[feature] == NUMERIC else DAY, tree.threshold[node]
        is_learned = tree.value_below[node] <= threshold < tree.value_above[node]
        return step * bool(is_learned and not tree.slack and threshold % (step / 2) == 0)

    def is_flag(self, feature: int) -> bool:
        return self._rounds and super().is_flag(feature)

    def bound(self, node: int) -> Bound:
        tree, feature = self.tree, int(self.tree.feature[node])
        value = thresholds.last_within(float(tree.threshold[node]), tree.slack * (feature >= 0))
        return self.bound_at(feature, value, self.whole_step(node))


def _checked_names(title: str, given: Any, default: Sequence[Any]) -> list[str]:
    if given is not None and (isinstance(given, str) or len(given) != len(default)):
        raise ValueError(f"{title} must hold {len(default)} names; got {given!r}.")
    return [str(name) for name in (default if given is None else given)]

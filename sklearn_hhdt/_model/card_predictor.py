"""A scorecard as a predictor, and its parts as the small trees from which exports are made."""

import dataclasses
import math
from functools import cached_property
from typing import Any

import numpy as np

from .cards import GROUP, Card, Part, Rule
from .predictor import Predictor
from .targets import Target
from .terms import Clip, Formula, Term, on_column
from .tests import Test, build_tree
from .tree import Tree, changed, formula_arrays


class CardPredictor(Predictor):
    """It adds up the printed lines, as a reader would. Only exports need the trees."""

    is_one_tree = False

    def __init__(self, target: Target, card: Card) -> None:
        self.target, self.card = target, card
        self.base, self.link, self.scaling = card.base, card.link, (card.offset, card.factor)

    @cached_property
    def _planted(self) -> list[tuple[Tree, int]]:
        return [pair for part in self.card.parts for pair in _trees_of(part)]

    @property
    def trees(self) -> tuple[Tree, ...]:
        return tuple(tree for tree, _ in self._planted)

    @property
    def outputs(self) -> tuple[int, ...]:
        return tuple(output for _, output in self._planted)

    @property
    def owners(self) -> list[int]:
        """By tree: the column whose points it gives."""
        return [part.feature for part in self.card.parts for _ in _outputs_of(part)]

    @property
    def features(self) -> list[int]:
        return self.card.features

    @property
    def sizes(self) -> tuple[int, int, int]:
        """As of a tree that has a test for each rule."""
        return 2 * (n_rules := len(self.card.rules)) + 1, n_rules + 1, n_rules

    @property
    def baseline_hazards(self) -> list[float]:
        target: Any = self.target
        return (-np.log(target.baseline.at(target.horizons))).tolist() if target.horizons else []

    def narrowed(self, features: list[int]) -> Predictor:
        places = {feature: at for at, feature in enumerate(features)}
        rules = [rule.moved(places) for rule in self.card.rules]
        return CardPredictor(self.target, self.card.changed(rules=rules))

    def at(self, horizons: tuple[float, ...]) -> Predictor:
        return CardPredictor(dataclasses.replace(self.target, horizons=horizons), self.card)  # type: ignore[type-var]

    def scores(self, X: np.ndarray) -> np.ndarray:
        return self.card.scores(X)

    def answers_at(self, scores: np.ndarray) -> np.ndarray:
        answers, hazards = self.card.answers(scores), self.baseline_hazards
        return np.hstack([answers, np.exp(-answers * hazards)]) if hazards else answers

    def answers(self, X: np.ndarray) -> np.ndarray:
        return self.answers_at(self.scores(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.target.predict(self.answers(X))


@dataclasses.dataclass
class _Leaf:
    line: int  # of a part; -1 where its further step is not met


def _outputs_of(part: Part) -> range:
    """A formula gives one score, so with slopes each score has a tree."""
    return range(part.points.shape[1] if part.slopes else 1)


def _trees_of(part: Part) -> list[tuple[Tree, int]]:
    root = _tests_of(part)
    nodes = [root]
    for node in nodes:
        nodes += node.branches if isinstance(node, Test) else ()
    lines = [node.line if isinstance(node, _Leaf) else -1 for node in nodes]
    points = np.vstack([part.points, np.zeros(part.points.shape[1])])[lines]
    tree = build_tree(root)
    if not part.slopes:
        return [(changed(tree, probabilities=points), 0)]
    banded = [node for node, line in enumerate(lines) if 0 <= line < part.n_bands]
    return [(_sloped(tree, part, points[:, at], at, banded), at) for at in _outputs_of(part)]


def _sloped(tree: Tree, part: Part, points: np.ndarray, output: int, leaves: list[int]) -> Tree:
    terms = tuple(
        Term(part.feature, float(for_a_unit[output]), clip=Clip(slope.low, slope.high, slope.low))
        for slope, for_a_unit in part.slopes
    )
    start = sum(for_a_unit[output] * slope.low for slope, for_a_unit in part.slopes)
    formulas = {leaf: Formula(points[leaf] - start, terms) for leaf in leaves}
    return changed(tree, value=points, **formula_arrays(formulas))


def _tests_of(part: Part) -> Test:
    column = on_column(part.feature)
    node: Any = _Leaf(len(part.cuts))
    for line, codes in enumerate(part.groups, 1):
        node = Test(column, (_Leaf(line), node), listed=codes, missing_branch=1)
    for line, cut in reversed(list(enumerate(part.cuts))):
        node = Test(column, (_Leaf(line), node), cut, missing_branch=1)
    node = _around(
        part, node, sorted(enumerate(part.specials, part.n_bands + 1), key=lambda x: x[1])
    )
    node = Test(column, (node, _Leaf(part.n_bands)), math.inf, missing_branch=1)
    return node if part.when is None else _under(part.when, node)


def _around(part: Part, bands: Any, specials: list[tuple[int, float]]) -> Any:
    """Each special value, ascending, is taken out by a test from above and one from below."""
    node = bands
    for line, code in reversed(specials):
        at_most = Test((Term(part.feature, -1.0),), (_Leaf(line), bands), -code, missing_branch=1)
        node = Test(on_column(part.feature), (at_most, node), code, missing_branch=1)
    return node


def _under(step: Rule, then: Test) -> Test:
    branches = (then, _Leaf(-1)) if step.is_negated else (_Leaf(-1), then)
    test = Test(on_column(step.feature), branches, missing_branch=int(step.gap != step.is_negated))
    if step.kind == GROUP:
        return test._replace(listed=step.codes, listed_branch=1)
    return test._replace(threshold=step.low)

"""One search over several estimators, such as a tree and a scorecard.

Each has its own space, workload and log, just as if it were searched alone. A key is the place of
an estimator, and a key of its space.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
from sklearn.base import clone

from .._evolution.genes import Genes
from .execution.evaluation import Evaluator, Result
from .spaces.design_space import DesignSpace

ESTIMATOR = "estimator"
Key = tuple[int, Any]


class JointSpace:
    """A genome's first gene says which of the genomes that follow it counts."""

    has_paths = is_default = True

    def __init__(self, spaces: list[DesignSpace]) -> None:
        self._spaces, sizes = (
            spaces,
            [np.array([len(spaces)]), *(space.gene_sizes for space in spaces)],
        )
        self._ends = np.cumsum(list(map(len, sizes)))
        self.species = Genes(np.concatenate(sizes))
        self.size, self.n_distinct = (
            sum(getattr(x, name) for x in spaces) for name in ("size", "n_distinct")
        )
        self.n_distinct -= len(spaces) - 1  # only the first estimator's own design is scored
        founders = []
        for place, space in enumerate(spaces):
            founders.append(np.zeros((len(space.founders), self._ends[-1]), int))
            founders[-1][:, 0], founders[-1][:, self._genes(place)] = place, space.founders
        turns = np.concatenate([np.arange(len(each)) for each in founders])
        self.founders = np.concatenate(founders)[np.argsort(turns, kind="stable")]

    def _genes(self, place: int) -> slice:
        return slice(self._ends[place], self._ends[place + 1])

    @property
    def baseline(self) -> Key:
        return 0, self._spaces[0].baseline

    @property
    def stopgap(self) -> Hashable:
        return (first := self._spaces[0].stopgap) and (0, first)

    def decode(self, genomes: np.ndarray) -> list[Key]:
        keys = [space.decode(genomes[:, self._genes(at)]) for at, space in enumerate(self._spaces)]
        return [(place, keys[place][row]) for row, place in enumerate(genomes[:, 0].tolist())]

    def path(self, key: Key) -> list[Key]:
        return [(key[0], each) for each in self._spaces[key[0]].path(key[1])]

    def params(self, key: Key) -> dict[str, Any]:
        return {ESTIMATOR: key[0], **self._spaces[key[0]].params(key[1])}


class JointEvaluator:
    """Its members are those of an `Evaluator` that a run uses."""

    def __init__(self, evaluators: list[Evaluator]) -> None:
        self._evaluators, first = evaluators, evaluators[0]
        self.workload, self.checkpoint, self.means = first.workload, first.checkpoint, first.means
        self.length, self.deadline = first.length, first.deadline

    @property
    def first_error(self) -> Exception | None:
        return next(filter(None, (each.first_error for each in self._evaluators)), None)

    def results(self, candidates: list[dict[str, Any]]) -> list[Result]:
        found = []
        for place, evaluator in enumerate(self._evaluators):
            evaluator.deadline = self.deadline
            found.append(
                iter(evaluator.results([own_part(x) for x in candidates if x[ESTIMATOR] == place]))
            )
        return [next(found[params[ESTIMATOR]]) for params in candidates]

    def full_params(self, params: dict[str, Any]) -> dict[str, Any]:
        """With the estimator itself, on which the others are set already."""
        template = self._evaluators[params[ESTIMATOR]].workload.template
        full = template.full_params(own_part(params))
        return {ESTIMATOR: clone(template.estimator).set_params(**full), **full}


def own_part(params: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if name != ESTIMATOR}

"""Genomes of fixed length, as in HEAD-DT."""

from typing import NamedTuple

import numpy as np

from .loop import Rng


class Genes(NamedTuple):
    """Rows of integers; gene ``i`` takes ``sizes[i]`` values."""

    sizes: np.ndarray

    def random(self, count: int, rng: Rng) -> np.ndarray:
        return rng.integers(self.sizes, size=(count, len(self.sizes)))

    def cross(self, mothers: np.ndarray, fathers: np.ndarray, rng: Rng) -> np.ndarray:
        cuts = rng.integers(1, max(2, len(self.sizes)), (len(mothers), 1))
        heads = np.arange(len(self.sizes)) < cuts
        return np.concatenate(
            [np.where(heads, mothers, fathers), np.where(heads, fathers, mothers)]
        )

    def mutate(self, genomes: np.ndarray, rng: Rng) -> np.ndarray:
        # A gene with one value is not worth a mutation.
        free = np.flatnonzero(self.sizes >= min(2, self.sizes.max()))
        genes, mutants = free[rng.integers(len(free), size=len(genomes))], genomes.copy()
        mutants[np.arange(len(genomes)), genes] = rng.integers(self.sizes[genes])
        return mutants

    def replicate(self, genomes: np.ndarray, rng: Rng) -> np.ndarray:
        return genomes

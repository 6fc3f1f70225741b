"""Genomes of variable length, as in grammatical evolution. Each is a ``bytes`` of codons."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._limits import MAX_CODONS
from .grammar import Grammar
from .loop import Rng


def as_population(genomes: Iterable[bytes]) -> np.ndarray:
    return np.fromiter((genome[:MAX_CODONS] for genome in genomes), object)


class Codons(NamedTuple):
    min_codons: int
    growth_rate: float
    mutation_rate: float
    grammar: Grammar
    max_depth: int | None  # if set, new genomes start with a derivation of at most this depth

    def random(self, count: int, rng: Rng) -> np.ndarray:
        lengths = self.min_codons - 1 + rng.geometric(1 - self.growth_rate, count)
        genomes = [rng.bytes(length) for length in np.minimum(lengths, MAX_CODONS).tolist()]
        if self.max_depth is not None:
            depths = rng.integers(1, self.max_depth + 1, count).tolist()
            genomes = [
                self.grammar.random_derivation(depth, rng) + tail
                for depth, tail in zip(depths, genomes, strict=True)
            ]
        return as_population(genomes)

    def cross(self, mothers: np.ndarray, fathers: np.ndarray, rng: Rng) -> np.ndarray:
        firsts, seconds = [], []
        cuts = _interior_cuts(mothers, rng), _interior_cuts(fathers, rng)
        for mother, father, hers, his in zip(mothers, fathers, *cuts, strict=True):
            firsts.append(mother[:hers] + father[his:])
            seconds.append(father[:his] + mother[hers:])
        return as_population(firsts + seconds)

    def mutate(self, genomes: np.ndarray, rng: Rng) -> np.ndarray:
        def mutant(genome: bytes) -> bytes:
            fresh, old = (np.frombuffer(x, np.uint8) for x in (rng.bytes(len(genome)), genome))
            return np.where(rng.random(len(genome)) < self.mutation_rate, fresh, old).tobytes()

        return as_population(map(mutant, genomes))

    def replicate(self, genomes: np.ndarray, rng: Rng) -> np.ndarray:
        """Duplication: append the stretch between two random positions."""

        def longer(genome: bytes) -> bytes:
            first, last = sorted(rng.integers(len(genome), size=2))
            return genome + genome[first : last + 1]

        return as_population(map(longer, genomes))


def _interior_cuts(genomes: np.ndarray, rng: Rng) -> list[int]:
    return rng.integers(1, np.array([max(2, len(genome)) for genome in genomes], int)).tolist()

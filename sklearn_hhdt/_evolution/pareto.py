"""Dominance, and the two classic ways to rank by it."""

import numpy as np


def dominance(objectives: np.ndarray) -> np.ndarray:
    """``result[a, b]`` is whether a is nowhere worse than b, and somewhere better."""
    no_worse = np.ones((len(objectives),) * 2, bool)
    for column in objectives.T:
        no_worse &= column[:, None] <= column
    return no_worse & ~no_worse.T


def front(objectives: np.ndarray) -> np.ndarray:
    """The rows that nothing dominates, best on the first objective first; of equals, the first."""
    remaining = np.flatnonzero(~np.isnan(objectives[:, 0]))
    kept = []
    while len(remaining):
        best = remaining
        for column in objectives.T:
            best = best[column[best] == column[best].min()]
        kept.append(best[0])
        remaining = remaining[(objectives[remaining] < objectives[best[0]]).any(axis=1)]
    return np.array(kept, np.intp)


def front_numbers(objectives: np.ndarray) -> np.ndarray:
    """0 for the rows that nothing dominates, 1 for those that only they dominate, and so on."""
    dominates = dominance(objectives)
    above, numbers = dominates.sum(axis=0), np.full(len(objectives), -1)
    while len(current := np.flatnonzero((above == 0) & (numbers < 0))):
        numbers[current] = numbers.max() + 1
        above -= dominates[current].sum(axis=0)
    return numbers


def _normalised(objectives: np.ndarray) -> np.ndarray:
    spans = np.ptp(objectives, axis=0)
    return (objectives - objectives.min(axis=0)) / np.where(spans > 0, spans, 1)


def crowding(objectives: np.ndarray) -> np.ndarray:
    """NSGA-II's crowding distance within one front: infinite at its ends, 0 for a repeat."""
    points, firsts = np.unique(objectives, axis=0, return_index=True)
    distances = np.zeros(len(objectives))
    for column in _normalised(points).T:
        if column.any() or len(points) == 1:
            order = np.argsort(column, kind="stable")
            padded = np.concatenate([[-np.inf], column[order], [np.inf]])
            distances[firsts[order]] += (padded[2:] - padded[:-2]) / objectives.shape[1]
    return distances


def nsga2_fitness(objectives: np.ndarray) -> np.ndarray:
    """Higher is better: an earlier front first, then more room within it."""
    numbers = front_numbers(objectives)
    room = np.empty(len(objectives))
    for number in range(numbers.max() + 1):
        room[numbers == number] = crowding(objectives[numbers == number])
    return np.arctan(room) / 2 - numbers


def _distances(objectives: np.ndarray) -> np.ndarray:
    scaled = _normalised(objectives)
    distances = np.sqrt(((scaled[:, None] - scaled) ** 2).sum(axis=2))
    np.fill_diagonal(distances, np.inf)
    return distances


def spea2_fitness(objectives: np.ndarray) -> np.ndarray:
    """Minus SPEA2's fitness: the strength of a row's dominators, plus its density."""
    dominates = dominance(objectives)
    raw = dominates.sum(axis=1) @ dominates
    k = int(np.sqrt(len(objectives)))
    return -(raw + 1 / (np.sort(_distances(objectives), axis=1)[:, k - 1] + 2))


def spea2_thinned(objectives: np.ndarray, members: np.ndarray, size: int) -> np.ndarray:
    """Drop the member nearest to another until ``size`` are left; farther neighbours break ties."""
    distances = _distances(objectives)[np.ix_(members, members)]
    alive = np.arange(len(members))
    while len(alive) > size:
        nearest = distances[alive].min(axis=1)
        tied = alive[nearest == nearest.min()]
        # Copies of one point have the same neighbours, so the last stands for all.
        tied = tied[~np.triu(distances[np.ix_(tied, tied)] == 0).any(axis=1)]
        neighbours = np.sort(distances[tied], axis=1).tolist()
        dropped = tied[neighbours.index(min(neighbours))]
        distances[:, dropped] = np.inf
        alive = alive[alive != dropped]
    return members[alive]

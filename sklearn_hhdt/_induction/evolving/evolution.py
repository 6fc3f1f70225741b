"""One run of evolution, which gives the best tree that it found of each size.

An archive keeps a few trees of each size. Each offspring varies one of them, grows a little, and is
pruned to every size, so that one good change spreads through the whole archive.
"""

from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from ..._evolution import pareto
from ..._kernels.nodes import LEAF, NUMERIC, SUM
from ..._model.terms import Terms, on_column, read_terms, total_of
from ..._model.tests import Test
from .. import plan
from ..builds import choose_builds
from ..column_choice import BUDGET_SLACK, most_promising
from ..data.columns import TrainingData
from ..data.table import Table
from ..growing.arena import Arena
from . import state
from .binning import MAX_BINS, Binned, bin_codes, bin_numbers
from .breeding import breed
from .state import MAX_LEAVES, MAX_NODES, NONE, TREES_PER_SIZE, Archive, Grid, Nursery
from .sum_pool import SumBreeder

# Of a rival test, a rotation, a graft, a refit and a restart.
RATES = (0.43, 0.14, 0.12, 0.28, 0.03)
# A count of errors has wide plateaus, on which a little impurity shows the way.
_IMPURITY_WEIGHT = 0.2
# These bound the time and the memory on any table.
_MAX_ROWS, _MAX_COLUMNS, _MAX_ENTRIES = 20_000, 96, 2_000_000
_WORK, _OFFSPRING_RANGE = 8e7, (60, 600)
_N_SUMS, _N_ROUNDS = 24, 8
_FLOOR_MARGIN = 1.25  # on a sample, a leaf needs this much more than its part of the floor
_N_MEMOS = 8191


class Evolution:
    def __init__(
        self,
        data: TrainingData,
        table: Table,
        growth: plan.Growth,
        rules: plan.Rules,
        merits: np.ndarray,
        greedy: Arena,
    ) -> None:
        """``merits`` are those of the columns in a free tree. The greedy tree lends its cuts."""
        self._growth, self._rng = growth, np.random.default_rng(growth.evolution_seed)
        weighty = np.flatnonzero(table.weights)
        most = min(_MAX_ROWS, _MAX_ENTRIES // data.n_classes)
        self._rows = np.sort(self._rng.permutation(weighty)[:most])
        self._X, y, weights = table.X, table.y[self._rows], table.weights[self._rows]
        weights = weights * (table.weights.sum() / weights.sum())
        shares = data.table.soft[self._rows] if len(table.soft) else np.eye(data.n_classes)[y]
        self._stats = shares * weights[:, None]
        self._features = self._promising(data, merits)
        nodes = greedy.model.nodes[: greedy.usage["n_nodes"]]
        nodes = nodes[nodes["n_children"] > 0]
        nodes = nodes[np.argsort(-nodes["weight"], kind="stable")[: 2 * MAX_LEAVES]]
        self._binned = [self._bin(data, feature, nodes) for feature in self._features]
        self._breeder = None
        if growth.max_terms > 1:
            allowed = np.isin(np.arange(len(merits)), self._features)
            self._breeder = SumBreeder(data, allowed, growth.max_terms)
        self._grid = self._new_grid(data, rules["min_rows"] > 0)
        self._archive, self._nursery = self._new_room(data, rules, len(self._rows) / len(weighty))
        terms = greedy.model.terms
        sums = nodes[nodes["kind"] == SUM][["first_item", "n_items"]].tolist()
        self._add_sums([read_terms(terms[first : first + n]) for first, n in sums])

    def _promising(self, data: TrainingData, merits: np.ndarray) -> list[int]:
        is_affordable = data.columns.features["cost"] <= self._growth.column_budget * BUDGET_SLACK
        if len(merits) <= _MAX_COLUMNS and self._growth.column_budget == np.inf:
            return np.argsort(-merits, kind="stable").tolist()
        X = data.table.X[self._rows]
        return most_promising(X, self._stats, merits, is_affordable, _MAX_COLUMNS) or [0]

    def _bin(self, data: TrainingData, feature: int, nodes: np.ndarray) -> Binned:
        values, terms = data.table.X[self._rows, feature], on_column(feature)
        if (n_values := data.columns.features["n_values"][feature]) < 0:
            cuts = nodes["threshold"][(nodes["feature"] == feature) & (nodes["kind"] == NUMERIC)]
            return bin_numbers(terms, values, cuts)
        kind = state.GROUPS if self._growth.binary_splits == plan.BY_GROUPS else state.SINGLES
        return bin_codes(terms, values, n_values, kind)

    def _new_grid(self, data: TrainingData, counts_rows: bool) -> Grid:
        n_features, n_sums = len(self._features), _N_SUMS * bool(self._breeder)
        columns = np.zeros(n_features + n_sums, state.Column.dtype)
        bins = np.zeros((len(self._rows), len(columns)), np.uint8)
        for place, binned in enumerate(self._binned):
            bins[:, place] = binned.bins
        columns["n_bins"][:n_features] = [binned.n_bins for binned in self._binned]
        columns["kind"][:n_features] = [binned.kind for binned in self._binned]
        for name in ("direction", "cost"):
            columns[name][:n_features] = data.columns.features[name][self._features]
        room = np.where(columns["n_bins"] > 0, columns["n_bins"], MAX_BINS)
        columns["offset"] = room.cumsum() - room
        width = min(self._growth.max_terms, n_features)
        needs = np.repeat(
            np.minimum(np.arange(len(columns)), n_features - 1)[:, None], width, axis=1
        )
        self._binned += self._binned[:1] * n_sums
        is_real = (self._rows < len(data.real.y)) & counts_rows
        entries = np.column_stack([self._stats, is_real])
        rows, stats = np.nonzero(entries)
        starts = np.searchsorted(rows, np.arange(len(entries) + 1)).astype(np.uint32)
        keys = self._rng.integers(2**62, size=len(entries))
        by_entry = stats.astype(np.int32), entries[rows, stats]
        return Grid(bins, columns, needs, starts, *by_entry, keys, data.costs)

    def _new_room(
        self, data: TrainingData, rules: plan.Rules, sampled: float
    ) -> tuple[Archive, Nursery]:
        (n_rows, n_stats), n_slots = self._stats.shape, MAX_LEAVES * TREES_PER_SIZE
        genes, columns = np.zeros((n_slots, MAX_NODES), state.Gene.dtype), self._grid.columns
        genes["column"] = NONE
        archive = Archive(genes, np.empty((n_slots * MAX_NODES, n_stats)), np.full(n_slots, np.inf))
        progress, limits = state.Progress.new(), self._growth.limits
        progress["random"] = self._rng.integers(1, 2**32)
        progress["min_rows"] = rules["min_rows"] * min(1, _FLOOR_MARGIN * sampled)
        progress["max_depth"], progress["max_accuracy"] = limits.max_depth, limits.max_accuracy
        progress["min_weight"] = limits.min_fraction * self._stats.sum() + 1e-6
        if self._growth.grown_for == plan.ERROR_LOSS:
            progress["impurity_weight"] = _IMPURITY_WEIGHT * rules["loss_unit"]
        return archive, Nursery(
            draft=np.zeros(2 * MAX_NODES, state.Gene.dtype),
            sprouts=np.zeros(MAX_NODES + 2, state.Sprout.dtype),
            tests=np.zeros(MAX_NODES + 2, state.Gene.dtype),
            stats=np.empty((MAX_NODES + 2, n_stats + 1)),
            rows=np.arange(n_rows, dtype=np.uint32),
            spare_rows=np.empty(n_rows + 1, np.uint32),
            histogram=np.empty((columns["offset"][-1] + MAX_BINS, n_stats + 1)),
            sums=np.empty((2, n_stats + 1)),
            order=np.empty(MAX_BINS, np.int64),
            is_allowed=np.empty(len(columns), bool),
            scanned=np.empty(len(columns), np.int64),
            leaf_losses=np.zeros((MAX_NODES, n_stats + 1)),
            best=np.empty((MAX_NODES + 2, MAX_NODES)),
            best_left=np.empty((MAX_NODES + 2, MAX_NODES), np.int32),
            memos=np.full(_N_MEMOS, -1, state.Memo.dtype),
            rates=np.append(np.cumsum(RATES[:-1]), 1.0),
            progress=progress,
            rules=rules,
            build=choose_builds(data)[0],
        )

    @property
    def n_offspring(self) -> int:
        if self._growth.n_offspring != plan.AUTO_OFFSPRING:
            return self._growth.n_offspring
        # Sums are left out of the count: whoever asks for them is willing to wait.
        columns = self._grid.columns[: len(self._features)]
        scanning = 16 * columns["n_bins"].sum() * (self._stats.shape[1] + 1)
        work = len(self._grid.entry_stats) * (len(columns) + 8) + scanning
        return int(np.clip(_WORK / work, *_OFFSPRING_RANGE))

    def run(self) -> list[Test]:
        """The trees that no smaller one equals, smallest first."""
        grid, archive, nursery = self._grid, self._archive, self._nursery
        n_rounds = max(_N_ROUNDS if self._breeder else 1, -(-self.n_offspring // 200))
        for count in np.diff(np.linspace(0, 1 + self.n_offspring, n_rounds + 1).round()):
            self._renew_sums()
            breed(int(count), grid, archive, nursery)
            if nursery.rules["cancelled"]:
                raise CancelledError
        fitness = archive.fitness.reshape(-1, TREES_PER_SIZE)
        sizes = pareto.front(np.column_stack([np.arange(MAX_LEAVES), fitness.min(axis=1)]))
        return [
            self._tests(size * TREES_PER_SIZE + fitness[size].argmin()) for size in sizes if size
        ]

    def _tests(self, slot: int) -> Test:
        genes = self._archive.genes[slot, : 2 * (slot // TREES_PER_SIZE) + 1].tolist()
        nodes: list[Any] = [LEAF] * len(genes)
        for node, (mask, column, cut, left, right, _) in reversed(list(enumerate(genes))):
            if column != NONE:
                nodes[node] = self._binned[column].test(cut, mask, (nodes[left], nodes[right]))
        return nodes[0]

    def _renew_sums(self) -> None:
        """Breed sums for the nodes on the paths of a few trees of the archive."""
        archive, rng, found = self._archive, self._rng, list[Terms]()
        filled = np.flatnonzero(archive.fitness[TREES_PER_SIZE:] < np.inf) + TREES_PER_SIZE
        if self._breeder is None or not len(filled):
            return
        for slot in filled[(len(filled) * rng.random(_N_SUMS // 6) ** 2).astype(int)]:
            gene, rows = archive.genes[slot, 0], np.arange(len(self._rows))
            while gene["column"] != NONE and len(found) < _N_SUMS:
                binned = self._binned[gene["column"]]
                found += self._breeder.breed(self._rows[rows], self._stats[rows], binned.terms, rng)
                bins = binned.bins[rows]
                is_cut = (binned.kind == state.ORDERED) & (bins != state.GAP_BIN)
                is_left = np.where(is_cut, bins <= gene["cut"], gene["mask"] >> bins & 1)
                side = is_left[rng.integers(len(rows))]
                gene = archive.genes[slot, gene["left" if side else "right"]]
                rows = rows[is_left == side]
        self._add_sums([found[place] for place in rng.permutation(len(found))])

    def _add_sums(self, sums: list[Terms]) -> None:
        """They take the columns that no tree of the archive tests."""
        grid, place_of = self._grid, {feature: at for at, feature in enumerate(self._features)}
        used = self._archive.genes["column"][self._archive.fitness < np.inf]
        free = np.setdiff1d(np.arange(len(place_of), len(grid.columns)), used)
        sums = [terms for terms in sums if all(term.feature in place_of for term in terms)]
        for place, terms in zip(free, sums, strict=False):
            self._binned[place] = binned = bin_numbers(terms, total_of(terms, self._X, self._rows))
            grid.bins[:, place], grid.columns["n_bins"][place] = binned.bins, binned.n_bins
            grid.needs[place] = np.resize(
                [place_of[term.feature] for term in terms], grid.needs.shape[1]
            )
        self._nursery.progress["salt"] = self._rng.integers(2**62)

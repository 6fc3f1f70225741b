"""Whether evolution finds better rules, or better whole points, than a card's own search.

Each starts from that search's result, and gets as long again as the search took. The script reads
private parts of the package.
"""

import time

import numpy as np
import pandas as pd
import r_tables
from r_tables import study
from sklearn.metrics import roc_auc_score

from sklearn_hhdt import ScorecardClassifier
from sklearn_hhdt._cards.design import read_design
from sklearn_hhdt._cards.objective import curvatures, table_of
from sklearn_hhdt._cards.selection import Selection
from sklearn_hhdt._cards.size import best_stage
from sklearn_hhdt._cards.whole_points import whole_points
from sklearn_hhdt._data.frames import read_frame
from sklearn_hhdt._data.schema import encode
from sklearn_hhdt._evolution.genes import Genes
from sklearn_hhdt._evolution.loop import Breeding, evolve
from sklearn_hhdt._evolution.ranking import Ranking

RANKING, MOST = Ranking("single", np.zeros(1), np.ones(1), None), 5


def evolved(start, n_values, loss, seconds, size):
    best, deadline = (loss(start[None])[0], start), time.perf_counter() + seconds
    species, breeding = Genes(np.full(len(start), n_values)), Breeding(size, 0.3, 0.7, 3, 1)
    founders, rng = np.tile(start, (size // 2, 1)), np.random.default_rng(0)
    for found in evolve(
        species, lambda x: (np.arange(len(x)), loss(x)[:, None]), RANKING, breeding, founders, rng
    ):
        at = found.objectives[:, 0].argmin()
        best = min(best, (found.objectives[at, 0], found.genomes[at]), key=lambda pair: pair[0])
        if time.perf_counter() > deadline:
            return best[1]


def trial(X, y, X_test, y_test):
    card = ScorecardClassifier(max_points=MOST, random_state=0)
    encoded, lesson = card._prepare(params := card._checked_params(), X, y, None)
    started, selection = time.perf_counter(), Selection(lesson, read_design(params, encoded))
    stage, seconds = best_stage(selection, 8, 0.0), time.perf_counter() - started
    offers, rows = selection.offers(stage), encode(read_frame(X_test), encoded.schema, "")
    pool = [
        *stage.rules,
        *(offers.rules[at] for at in np.argsort(-offers.gains[:, 1:].max(axis=1))[:40]),
    ]

    def fitted(genome):
        return selection._fitted(tuple(pool[at] for at in sorted(set(genome))), (), stage)

    def auc(rules, points):
        return roc_auc_score(y_test, points @ table_of(rules, rows)[1:])

    genome = evolved(
        np.arange(len(stage.rules)),
        len(pool),
        lambda x: np.array([fitted(g).fit.cost for g in x]),
        seconds,
        6,
    )
    other, best = fitted(genome), stage.fit.points[1:, 0]
    whole, (full,) = (
        whole_points(stage, np.zeros(len(best)), MOST)[0],
        curvatures(stage.table, stage.fit.local.hessian, np.zeros(len(stage.table))),
    )
    curvature = full[1:, 1:] - np.outer(full[0, 1:], full[0, 1:]) / full[0, 0]

    def loss(genomes):
        points = genomes - MOST
        return -(points @ curvature @ best) / np.sqrt(
            np.sum(points @ curvature * points, axis=1) + 1e-9
        )

    bred = evolved(whole.astype(int) + MOST, 2 * MOST + 1, loss, seconds, 60) - MOST
    return {
        "rules": auc(other.rules, other.fit.points[1:, 0]) - auc(stage.rules, best),
        "whole points": auc(stage.rules, bred) - auc(stage.rules, whole),
    }


gains = []
for data in r_tables.load("two-fresh").values():
    X, y = data.data, data.target.to_numpy()
    for train, test in study.outer_folds(y, 3, 0):
        gains.append(trial(X.iloc[train], y[train], X.iloc[test], y[test]))
print(
    "Gain in held-out AUC by evolving:", pd.DataFrame(gains).agg(["mean", "sem"]).round(4), sep="\n"
)

"""For each finish, the choice between the greedy tree and the evolved ones."""

import numpy as np

from ..._kernels.arithmetic import EPSILON
from .. import plan
from ..finishing.losses import loss_unit


def as_they_are(finishes: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """The finishes, changed to take the trees at some roots without pruning them."""
    whole = plan.as_records([plan.Finish()]).repeat(len(roots))
    for name in ("loss", *plan.Answering._fields):
        whole[name] = finishes[name]
    whole["root"] = roots
    return whole


def choose_rivals(
    finishes: np.ndarray,
    greedy: np.ndarray,
    rivals: np.ndarray,
    roots: np.ndarray,
    rules: plan.Rules,
) -> np.ndarray:
    """Given the lines of the finished greedy trees, and of the evolved trees.

    A penalty or a budget chooses among all sizes. Any other pruner has fixed the size already.
    """
    unit = loss_unit(finishes["loss"][0], rules)
    is_sized = ~np.isin(finishes["pruner"], (plan.NO_PRUNING, plan.LEAF_PENALTY))
    most = np.where(is_sized, greedy["n_leaves"], finishes["max_leaves"])
    penalties = finishes["leaf_penalty"] + EPSILON * unit  # of equals, the smaller
    losses = rivals["loss"] + penalties[:, None] * rivals["n_leaves"]
    losses[rivals["n_leaves"] > most[:, None]] = np.inf
    own = greedy["loss"] + penalties * greedy["n_leaves"]
    wins = losses.min(axis=1) * rules["loss_margin"] < own - EPSILON * unit / 2
    chosen = finishes.copy()
    chosen[wins] = as_they_are(finishes[wins], roots[losses.argmin(axis=1)[wins]])
    chosen["repeats_tree"] = False
    return chosen

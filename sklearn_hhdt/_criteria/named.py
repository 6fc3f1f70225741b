"""The fifteen named criteria, and their merits in plain NumPy.

Each function takes a table of branches by classes with no empty row or column.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import entr, gammaln


def entropy(weights: np.ndarray) -> float:
    return entr(weights / weights.sum()).sum() / np.log(2)


def info_gain(n: np.ndarray) -> float:
    return entropy(n.sum(0)) + entropy(n.sum(1)) - entropy(n)


def gini_gain(n: np.ndarray) -> float:
    return (n**2 / n.sum(1, keepdims=True)).sum() / n.sum() - ((n.sum(0) / n.sum()) ** 2).sum()


def _normalized_by_joint_entropy(n: np.ndarray) -> float:
    return info_gain(n) / entropy(n)


def _hypergeometric(n: np.ndarray) -> float:
    margins = gammaln(n.sum(0) + 1).sum() + gammaln(n.sum(1) + 1).sum()
    return gammaln(n.sum() + 1) + gammaln(n + 1).sum() - margins


def _chandra_varghese(n: np.ndarray) -> float:
    classes = n.shape[1]
    value = (n.sum(1) / n.sum() * (n > 0).sum(1) / classes * (n / n.sum(0)).sum(1)).sum()
    return np.log(classes / value)


def _dcsm_value(n: np.ndarray) -> float:
    shares, present = n / n.sum(1, keepdims=True), (n > 0).sum(1)
    spread = (shares * np.exp(present[:, None] / n.shape[1] * (1 - shares**2))).sum(1)
    # Relative to exp of the largest class count, which overflows from 710 classes on.
    scaled = n.sum(1) / n.sum() * present * np.exp(present - present.max()) * spread
    return np.log(scaled.sum()) + present.max()


def _chi_squared(n: np.ndarray) -> float:
    expected = np.outer(n.sum(1), n.sum(0)) / n.sum()
    return ((n - expected) ** 2 / expected).sum()


def _mean_posterior_improvement(n: np.ndarray) -> float:
    return (n.sum(1) / n.sum()).prod() - (n[0] * n[1] / n.sum(0)).sum() / n.sum()


def _orthogonality(n: np.ndarray) -> float:
    return 1 - n[0] @ n[1] / np.linalg.norm(n, axis=1).prod()


def _twoing(n: np.ndarray) -> float:
    shares = n / n.sum(1, keepdims=True)
    return (n.sum(1) / n.sum()).prod() / 4 * np.abs(shares[0] - shares[1]).sum() ** 2


class NamedCriterion(NamedTuple):
    title: str
    merit: Callable[[np.ndarray], float]
    binary_only: bool = False


# In gene order.
NAMED = {
    "info_gain": NamedCriterion("information gain", info_gain),
    "gini": NamedCriterion("Gini gain", gini_gain),
    "mutual_information": NamedCriterion("mutual information", lambda n: info_gain(n) * np.log(2)),
    "g_statistic": NamedCriterion("G statistic", lambda n: 2 * n.sum() * info_gain(n) * np.log(2)),
    "mantaras": NamedCriterion("Mántaras distance", _normalized_by_joint_entropy),
    "hypergeometric": NamedCriterion("hypergeometric probability", _hypergeometric),
    "chandra_varghese": NamedCriterion("Chandra–Varghese", _chandra_varghese),
    "dcsm": NamedCriterion("DCSM", lambda n: _dcsm_value(n.sum(0, keepdims=True)) - _dcsm_value(n)),
    "chi_squared": NamedCriterion("chi-squared", _chi_squared),
    "mean_posterior_improvement": NamedCriterion(
        "mean posterior improvement", _mean_posterior_improvement, binary_only=True
    ),
    "normalized_gain": NamedCriterion("normalised gain", lambda n: info_gain(n) / np.log2(len(n))),
    "orthogonality": NamedCriterion("orthogonality", _orthogonality, binary_only=True),
    "twoing": NamedCriterion("twoing", _twoing, binary_only=True),
    "cair": NamedCriterion("CAIR", _normalized_by_joint_entropy),
    "gain_ratio": NamedCriterion("gain ratio", lambda n: info_gain(n) / entropy(n.sum(1))),
}


def without_empty(table: np.ndarray) -> np.ndarray:
    return table[table.any(1)][:, table.any(0)]


def named_merit(name: str, table: np.ndarray) -> float:
    table = without_empty(table)
    if NAMED[name].binary_only and len(table) > 2:
        raise ValueError(f"{name} scores two branches only; the table has {len(table)}.")
    return max(0.0, float(NAMED[name].merit(table))) if min(table.shape) >= 2 else 0.0

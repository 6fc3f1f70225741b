"""The SymPy symbols of a split table, and the named criteria written in them."""

from typing import Any

import sympy as sp

N, K, B = sp.symbols("N K B")
i, j = sp.symbols("i j", integer=True)
n, r, c = sp.IndexedBase("n"), sp.IndexedBase("r"), sp.IndexedBase("c")

COUNTS = {"n_bc": n[i, j], "n_b": r[i], "n_c": c[j]}
RANGES = {
    "sum_cells": ((j, 1, K), (i, 1, B)),
    "sum_branches": ((i, 1, B),),
    "sum_classes": ((j, 1, K),),
}


def _cells(summand: Any) -> Any:
    return sp.Sum(summand, *RANGES["sum_cells"])


def _branches(summand: Any) -> Any:
    return sp.Sum(summand, *RANGES["sum_branches"])


def _classes(summand: Any) -> Any:
    return sp.Sum(summand, *RANGES["sum_classes"])


def named_form(name: str) -> tuple[Any, tuple[Any, ...]]:
    """The merit of a named criterion on a table without empty rows or columns, and its guards."""
    cell, share, balance = n[i, j], n[i, j] / r[i], r[1] * r[2] / N**2
    nats = _cells(cell / N * sp.log(N * cell / (r[i] * c[j])))
    over_joint_entropy = nats / -_cells(cell / N * sp.log(cell / N))
    informational = {
        "info_gain": nats / sp.log(2),
        "mutual_information": nats,
        "g_statistic": 2 * N * nats,
        "mantaras": over_joint_entropy,
        "cair": over_joint_entropy,
        "normalized_gain": nats / sp.log(B),
        "gain_ratio": nats / -_branches(r[i] / N * sp.log(r[i] / N)),
    }
    if name in informational:
        return informational[name], (cell,)

    k = sp.Symbol("k", integer=True)
    present = sp.Sum(sp.sign(n[i, k]), (k, 1, K))
    expected = r[i] * c[j] / N
    spread = _classes(share * sp.exp(present / K * (1 - share**2)))
    unsplit = K * sp.exp(K) * _classes(c[j] / N * sp.exp(1 - (c[j] / N) ** 2))
    lengths = sp.sqrt(_classes(n[1, j] ** 2) * _classes(n[2, j] ** 2))
    others = {
        "gini": _cells(cell**2 / (N * r[i])) - _classes((c[j] / N) ** 2),
        "hypergeometric": sp.log(sp.factorial(N))
        + _cells(sp.log(sp.factorial(cell)))
        - _branches(sp.log(sp.factorial(r[i])))
        - _classes(sp.log(sp.factorial(c[j]))),
        "chandra_varghese": sp.log(K / _branches(r[i] / N * present / K * _classes(cell / c[j]))),
        "dcsm": sp.log(unsplit / _branches(r[i] / N * present * sp.exp(present) * spread)),
        "chi_squared": _cells((cell - expected) ** 2 / expected),
        "mean_posterior_improvement": balance - _classes(n[1, j] * n[2, j] / (N * c[j])),
        "orthogonality": 1 - _classes(n[1, j] * n[2, j]) / lengths,
        "twoing": balance / 4 * _classes(sp.Abs(n[1, j] / r[1] - n[2, j] / r[2])) ** 2,
    }
    return others[name], ()

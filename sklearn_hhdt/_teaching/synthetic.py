"""Synthetic rows, each a real row moved part of the way towards another.

Every synthetic cell is a copy of a real cell of its column, from a *donor* row. So whole numbers
stay whole, dates stay dates, and the rows can be built in any form that the user's table has.
"""

from typing import Any

import numpy as np

from .._limits import MAX_DENSE_CELLS

_AUTO_ROWS, _AUTO_CELLS = 2_000, 300_000
_MAX_STEP = 0.5


def count_synthetic(n_synthetic: Any, n_rows: int, n_features: int) -> int:
    if isinstance(n_synthetic, str):
        # A table that is large already gains little from them, and pays much.
        return 0 if n_rows > 10 * _AUTO_ROWS else min(_AUTO_ROWS, _AUTO_CELLS // n_features)
    if n_synthetic * n_features > MAX_DENSE_CELLS:
        raise ValueError(
            f"n_synthetic={n_synthetic:,} rows of {n_features:,} columns would exceed the limit of "
            f"{MAX_DENSE_CELLS:,} cells."
        )
    return int(n_synthetic)


def draw_donors(
    X: np.ndarray, is_ordered: np.ndarray, count: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The real row that each synthetic one starts from, and the donor of each of its cells."""
    rng, n_rows = np.random.default_rng(seed), len(X)
    starts, goals = np.resize(rng.permutation(n_rows), count), rng.integers(n_rows, size=count)
    steps = rng.random(count) * _MAX_STEP
    donors = np.empty((X.shape[1], count), np.int32)
    for place, column in enumerate(X.T):
        # A category or a gap cannot move part of the way, so it moves all the way by chance.
        donors[place] = np.where(rng.random(count) < steps, goals, starts)
        if is_ordered[place]:
            order, ranks = np.argsort(column, kind="stable"), np.empty(n_rows)
            ranks[order] = np.arange(n_rows)
            ranks[np.isnan(column)] = np.nan
            between = ranks[starts] + steps * (ranks[goals] - ranks[starts])
            known = ~np.isnan(between)
            donors[place, known] = order[np.rint(between[known]).astype(np.intp)]
    return starts, donors.T


def assemble(X: Any, donors: np.ndarray) -> Any:
    """Rows of the donors' cells, in a container like X."""
    import narwhals.stable.v2 as nw
    import pandas as pd
    import scipy.sparse as sparse

    if isinstance(X, pd.DataFrame):
        columns = {place: X.iloc[:, place].array.take(rows) for place, rows in enumerate(donors.T)}
        return pd.DataFrame(columns).astype(dict(enumerate(X.dtypes))).set_axis(X.columns, axis=1)
    if sparse.issparse(X):
        return type(X)(assemble(X.toarray(), donors))
    if isinstance(X, list | tuple):
        return assemble(np.array(X, object), donors).tolist()
    if isinstance(table := nw.from_native(X, pass_through=True), nw.DataFrame):
        named = {
            name: table[name][rows] for name, rows in zip(table.columns, donors.T, strict=True)
        }
        return nw.from_dict(named, backend=table.implementation).to_native()
    return np.take_along_axis(np.asanyarray(X), donors, axis=0)

"""How much of a tree would stay the same on other rows from the same source."""

from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Bunch
from sklearn.utils.parallel import Parallel, delayed

from .._checks import check_integer, draw_seed
from .._compat.filters import kept_filters
from .._meta import final_step, open_seeds
from .._model.tree import formulas_of, terms_at, weights_of
from .._search.data.dataset import Dataset, read_dataset
from .._search.scoring.routing import fit_parameters
from .._view.view import TreeView

_AGREEING = 0.25


def check_stability(
    model: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    n_resamples: int = 30,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: bool = True,
) -> Bunch:
    """Refit a model on bootstrap resamples, and report what stays the same.

    A search is run again on each; pass its ``best_estimator_`` to refit only the winner. A row
    that is drawn several times is passed once, with a weight, so its copies are never on both
    sides of a fold. Each class keeps its size. Two amounts agree within a quarter of the standard
    deviation of the model's predictions.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)
        The rows that it was fitted on.
    y : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), default=None
    groups : array-like of shape (n_samples,), default=None
        Whole groups are drawn, and a search gets them for its folds.
    n_resamples : int, default=30
    n_jobs : int, default=None
        Refits at once, on joblib's backend.
    random_state : int, RandomState or Generator, default=None
        Decides the resamples, and any seed that the model leaves open.
    verbose : bool, default=True
        Show progress.

    Returns
    -------
    Bunch
        ``agreement``: the mean share of rows that get the model's own prediction. ``rows``: that
        share for each row. ``columns``: a DataFrame by column, with the shares of refits that
        ``used`` it and had it ``at_root``, and whether it is ``in_model``. ``thresholds``: a
        DataFrame of their cuts of single numbers, by ``resample`` (-1 for the model itself),
        ``column``, ``threshold``, ``depth`` and ``share`` of the rows. ``refitted``: ``"search"``
        or ``"tree"``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_hhdt import HeadDTClassifier, check_stability
    >>> X, y = load_iris(return_X_y=True)
    >>> result = check_stability(HeadDTClassifier().fit(X, y), X, y, verbose=False)
    >>> result.refitted, result.agreement > 0.9
    ('tree', True)
    """
    import pandas as pd

    view, n_resamples = TreeView(model), check_integer("n_resamples", n_resamples, 1)
    dataset = read_dataset(None, X, y, sample_weight, groups, True, view.target)
    own, unfitted = model.predict(X), clone(model)
    if any(isinstance(part, FrozenEstimator) for part in (model, *model.get_params().values())):
        raise ValueError("A FrozenEstimator cannot be refitted. Pass the model without it.")
    seeds = np.random.SeedSequence(draw_seed(random_state)).generate_state(n_resamples).tolist()
    is_search = hasattr(final_step(model)[0], "cv_results_")
    title, outcomes = f"Refitting the {'search' if is_search else 'tree'}", []
    # In batches, as not every backend can hand back results as they come.
    n_workers = effective_n_jobs(n_jobs)
    size = 2 * n_workers if n_workers > 1 else 1
    with kept_filters(), Parallel(n_jobs) as pool:
        for start in _with_progress(range(0, n_resamples, size), title, verbose):
            batch = seeds[start : start + size]
            outcomes += pool(delayed(_refit)(unfitted, dataset, own, seed) for seed in batch)
    agreements, tests = zip(*outcomes, strict=True)
    tests = pd.DataFrame(
        [(at, *test) for at, each in enumerate((_tests(view), *tests), -1) for test in each],
        columns=["resample", "column", "threshold", "depth", "share"],
    )
    refits = tests[tests["resample"] >= 0]
    columns = pd.DataFrame(
        index=pd.Index([*view.features, *tests["column"]], name="column").unique()
    )
    for name, part in (("used", refits), ("at_root", refits[refits["depth"] == 0])):
        counts = part.groupby("column")["resample"].nunique()
        columns[name] = counts.reindex(columns.index, fill_value=0) / n_resamples
    columns["in_model"] = columns.index.isin(tests["column"][tests["resample"] < 0])
    by_row = np.mean(agreements, axis=0)
    return Bunch(
        agreement=float(by_row.mean()),
        rows=pd.Series(by_row, X.index if isinstance(X, pd.DataFrame) else None, name="agreement"),
        columns=columns.sort_values(["used", "at_root"], ascending=False, kind="stable"),
        thresholds=tests.dropna().reset_index(drop=True),
        refitted="search" if is_search else "tree",
    )


def _with_progress(steps: range, title: str, verbose: bool) -> Any:
    from rich.console import Console
    from rich.progress import track

    return track(steps, title, console=Console(stderr=True)) if verbose else steps


def _draw_counts(dataset: Dataset, rng: np.random.Generator) -> np.ndarray:
    """How often each row is drawn."""
    if dataset.groups is not None:
        groups = np.unique(dataset.groups, return_inverse=True)[1]
        return rng.multinomial(n := groups.max() + 1, np.full(n, 1 / n))[groups]
    strata = dataset.strata
    order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
    drawn = (sizes.cumsum() - sizes)[strata] + rng.integers(sizes[strata])
    return np.bincount(order[drawn], minlength=len(strata))


def _refit(
    model: Any, dataset: Dataset, own: np.ndarray, seed: int
) -> tuple[np.ndarray, list[Any]]:
    """Which rows get the model's own prediction, and the refit's tests."""
    counts = _draw_counts(dataset, np.random.default_rng(seed))
    rows, copy = np.flatnonzero(counts), clone(model)
    X, y, weights = dataset.rows(rows)
    groups = None if dataset.groups is None else dataset.groups[rows]
    if groups is None and isinstance(getattr(final_step(model)[0], "cv", "none"), float | None):
        groups = rows  # or our own folds might take the weights for counts, and part them
    extra = fit_parameters(copy, counts[rows] * (1 if weights is None else weights), groups)
    view = TreeView(copy.set_params(**open_seeds(copy, seed)).fit(X, y, **extra))
    return ~view.target.differ(own, copy.predict(dataset.X), _AGREEING), _tests(view)


def _tests(view: TreeView) -> list[tuple[str, float, int, float]]:
    """For each term of a test or formula: its column, any cut of it alone, its depth and rows."""
    tree, found = view.tree, []
    for node in np.flatnonzero(tree.n_children).tolist():
        is_number = not tree.n_terms[node] and view.schema.kinds[tree.feature[node]] == "numeric"
        threshold = tree.threshold[node] if is_number and tree.threshold[node] < np.inf else np.nan
        rest = threshold, int(tree.depth[node]), weights_of(tree)[node] / weights_of(tree)[0]
        found += [(view.features[term.feature], *rest) for term in terms_at(tree, node)]
    # A formula is never "at the root", which is for tests.
    terms = (term for formula in formulas_of(tree).values() for term in formula.terms)
    return found + [(view.features[term.feature], np.nan, -1, np.nan) for term in terms]

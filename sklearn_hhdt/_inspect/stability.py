"""How much of a model would stay the same on other rows from the same source."""

from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Bunch
from sklearn.utils.parallel import Parallel, delayed

from .._checks import check_integer, draw_seed
from .._compat.filters import kept_filters
from .._data.skeleton import is_whole, tests_in
from .._meta import final_step
from .._model.cards import STEP
from .._model.intervals import Groups
from .._model.targets import Amounts
from .._model.tree import formulas_of, terms_at, weights_of
from .._model.weighing import COUNTS
from .._search.data.counts import repeated
from .._search.data.dataset import Dataset, read_dataset
from .._view.card_view import CardView, view_of
from .._view.view import TreeView
from .halves import AGREEING, draw_half, fitted_on, for_half
from .rehearsal import corrected, population_like, rehearse
from .rows import weights_for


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
    """Refit a model on halves of its rows, to tell what fresh samples would keep the same.

    Each refit is compared with the model on the rows that it has not seen, as a fit on a fresh
    sample would not have seen them. Floors on the size of a leaf are halved with the rows, and
    each class keeps its share. A search is run again each time; pass its ``best_estimator_`` to
    refit only the winner. Two amounts agree within a quarter of the standard deviation of the
    model's predictions.

    Halves alone misjudge two cases. A regression tree's agreement is corrected by how far they err
    on made-up samples that resemble the rows, which takes two and a half times as many refits; with
    ``groups`` it is not, and can be off by 0.1 or more. Any other tree that fills its
    ``max_leaf_nodes`` chose among near ties, which the halves of its own rows break alike; so
    there the refits are compared with each other.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)
        The rows that it was fitted on.
    y : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), default=None
        If they are counts, it is the cases that are drawn.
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
        ``column``, ``threshold``, ``depth`` and ``share`` of the rows. ``refitted``: ``"search"``,
        ``"tree"``, ``"card"``, or ``"leaves"`` if all its rules were held, as after an edit.
        ``n_held``: the number of tests, or a card's columns, that were given. A card's root is its
        most important column.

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

    view, n_resamples = view_of(model), check_integer("n_resamples", n_resamples, 1)
    if any(isinstance(part, FrozenEstimator) for part in (model, *model.get_params().values())):
        raise ValueError("A FrozenEstimator cannot be refitted. Pass the model without it.")
    given = dataset = read_dataset(None, X, y, sample_weight, groups, True, view.target)
    weights, are_counts = weights_for(view, sample_weight, len(given.y), "check_stability")
    if are_counts and weights is not None:
        dataset = repeated(given._replace(weight_kind=COUNTS))
    own, unfitted = model.predict(dataset.X), for_half(model)
    n_seeds = n_resamples + max(2, n_resamples // 2)  # the last are for rehearsals
    seeds = np.random.SeedSequence(draw_seed(random_state)).generate_state(n_seeds).tolist()
    halves = [(seeds[at - at % 2], bool(at % 2), seeds[at]) for at in range(n_resamples)]
    refitted, n_held = _what_is_refitted(model, view)
    jobs = [delayed(_refit)(unfitted, dataset, *half) for half in halves]
    outcomes = _run(jobs, n_jobs, f"Refitting the {refitted}", verbose)
    predictions, are_drawn, tests = zip(*outcomes, strict=True)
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
    fits = list(zip(predictions, are_drawn, strict=True))
    rehearses = isinstance(view, TreeView) and isinstance(view.target, Amounts) and groups is None
    if not rehearses and _fills_its_budget(view) and len(fits) > 1:
        pairs = _among_themselves(fits)
    else:
        pairs = [((own, True), fit) for fit in fits]
    by_row = _agreement_by_row(view, dataset.y, pairs)
    if rehearses:
        population, whole = population_like(view, dataset, _held_out(own, fits)), clone(model)
        jobs = [delayed(rehearse)(whole, unfitted, population, x) for x in seeds[n_resamples:]]
        rehearsals = _run(jobs, n_jobs, "Rehearsing on made-up samples", verbose)
        by_row = corrected(by_row, dataset, rehearsals)
    agreement = np.average(by_row, weights=dataset.weights if are_counts else None)
    if dataset.origins is not None:
        by_row = Groups(dataset.origins, len(given.y), dataset.weights, True).mean(by_row)
    return Bunch(
        agreement=float(agreement),
        rows=pd.Series(by_row, X.index if isinstance(X, pd.DataFrame) else None, name="agreement"),
        columns=columns.sort_values(["used", "at_root"], ascending=False, kind="stable"),
        thresholds=tests.dropna().reset_index(drop=True),
        refitted=refitted,
        n_held=n_held,
    )


def _held_out(own: np.ndarray, fits: list[Any]) -> np.ndarray:
    """For each row, the prediction of a refit that has not seen it, if there is one."""
    return np.select([~has_seen for _, has_seen in fits[:2]], [said for said, _ in fits[:2]], own)


def _fills_its_budget(view: TreeView | CardView) -> bool:
    budget = getattr(view.estimator, "max_leaf_nodes", None)
    return bool(budget and view.estimator.get_n_leaves() >= budget)


def _among_themselves(fits: list[Any]) -> list[Any]:
    """Each with the other half of the same draw, and with a half of the next."""
    others = ((at, other) for at in range(len(fits)) for other in (at ^ 1, at + 2))
    return [(fits[at], fits[other]) for at, other in others if other < len(fits)]


def _agreement_by_row(view: TreeView | CardView, y: np.ndarray, pairs: list[Any]) -> np.ndarray:
    """Over pairs of fits, of which the first has seen the row and the second has not."""
    agreed, says = np.zeros((2, len(y)))
    for (first, has_seen), (second, has_also_seen) in pairs:
        say = (has_seen & ~has_also_seen) + 1e-9  # a row that every fit saw has only their word
        agreed += say * ~view.target.differ(first, second, AGREEING, y)
        says += say
    return agreed / says


def _run(jobs: list[Any], n_jobs: int | None, title: str, verbose: bool) -> list[Any]:
    # In batches, as not every backend can hand back results as they come.
    n_workers, outcomes = effective_n_jobs(n_jobs), []
    size = 2 * n_workers if n_workers > 1 else 1
    with kept_filters(), Parallel(n_jobs) as pool:
        for start in _with_progress(range(0, len(jobs), size), title, verbose):
            outcomes += pool(jobs[start : start + size])
    return outcomes


def _with_progress(steps: range, title: str, verbose: bool) -> Any:
    from rich.console import Console
    from rich.progress import track

    return track(steps, title, console=Console(stderr=True)) if verbose else steps


def _what_is_refitted(model: Any, view: TreeView | CardView) -> tuple[str, int]:
    """And how many tests are held."""
    skeleton, is_search = view.estimator.skeleton, hasattr(final_step(model)[0], "cv_results_")
    if isinstance(view, CardView):
        held = [bands for bands in (skeleton or {}).values() if bands is None or len(bands)]
        return "search" if is_search else "card", len(held)
    n_held = len(list(tests_in(skeleton)))
    if skeleton is not None and is_whole(skeleton):
        return "leaves", n_held
    return "search" if is_search else "tree", n_held


def _refit(
    model: Any, dataset: Dataset, pair: int, is_second: bool, seed: int
) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    """A refit's predictions, the rows that it has seen, and its tests."""
    is_drawn = draw_half(dataset, pair, is_second)
    copy = fitted_on(model, dataset, np.flatnonzero(is_drawn), seed)
    return copy.predict(dataset.X), is_drawn, _tests(view_of(copy))


def _tests(view: TreeView | CardView) -> list[tuple[str, float, int, float]]:
    """For each term of a test or formula: its column, any cut of it alone, its depth and rows."""
    if isinstance(view, CardView):
        return _rules(view)
    tree, found = view.tree, []
    for node in np.flatnonzero(tree.n_children).tolist():
        is_number = not tree.n_terms[node] and view.schema.kinds[tree.feature[node]] == "numeric"
        threshold = tree.threshold[node] if is_number and tree.threshold[node] < np.inf else np.nan
        rest = threshold, int(tree.depth[node]), weights_of(tree)[node] / weights_of(tree)[0]
        found += [(view.features[term.feature], *rest) for term in terms_at(tree, node)]
    # A formula is never "at the root", which is for tests.
    terms = (term for formula in formulas_of(tree).values() for term in formula.terms)
    return found + [(view.features[term.feature], np.nan, -1, np.nan) for term in terms]


def _rules(view: CardView) -> list[tuple[str, float, int, float]]:
    first, found = view.estimator.feature_importances_.argmax(), []
    for step in (each for rule in view.card.rules for each in (rule, rule.when) if each):
        is_cut = step.kind == STEP and view.schema.kinds[step.feature] == "numeric"
        cut = step.low if is_cut else np.nan
        found.append((view.features[step.feature], cut, int(step.feature != first), 1.0))
    return found

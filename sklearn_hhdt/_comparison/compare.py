"""Cross-validating several classifiers on the same folds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import Bunch
from sklearn.utils.parallel import Parallel, delayed

from .._checks import draw_seed
from .._compat.filters import kept_filters
from .._meta import open_seeds, target_of, weight_kind_of
from .._model.times import Times
from .._model.weighing import AUTO
from .._search.data.counts import with_counts_dealt
from .._search.data.dataset import read_datasets
from .._search.data.splits import check_folds, make_splits
from .._search.scoring.scorers import check_scorings, scoring_for, takes_weights
from .trials import Metric, run_trial


def compare(
    estimators: Mapping[str, Any],
    datasets: Any,
    cv: Any = None,
    scoring: Any = "auto",
    n_jobs: int | None = None,
    random_state: Any = None,
) -> Bunch:
    """Cross-validate estimators on several datasets, all on the same folds.

    A search among them is nested: it sees only the training part of each fold.

    Parameters
    ----------
    estimators : dict
        Any scikit-learn classifiers, or else regressors or survival models, by name.
        `make_baselines` gives two to set beside a model.
    datasets : list or dict
        ``(X, y)`` pairs or Bunches, as for a search; a dict gives them names.
    cv : None, float, int or splitter, default=None
        As for a search; None is shuffled, stratified 5-fold.
    scoring : str, callable, list or dict, default="auto"
        One scorer, a list of names, or a dict of scorers by name. ``"auto"`` is weighted F, or
        for regressors R², or for survival the concordance.
    n_jobs : int, default=None
    random_state : int, RandomState or Generator, default=None
        Decides the folds, and any seed that an estimator leaves open.

    Returns
    -------
    Bunch
        ``scores`` and ``n_nodes``: DataFrames of means, datasets by methods. ``scores`` is for
        the first scorer, and ``n_nodes`` is NaN for a method that is neither a tree nor a card, of
        which each rule counts as a test. ``metrics``: such a table
        for each scorer, by name. ``folds``: a DataFrame indexed by dataset, method and
        fold, with a column for each scorer, and ``n_nodes``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris, load_wine
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn_hhdt import HeadDTClassifier, compare
    >>> methods = {"C4.5": HeadDTClassifier(), "CART": DecisionTreeClassifier()}
    >>> compare(methods, {"iris": load_iris(), "wine": load_wine()}).scores.shape
    (2, 2)
    """
    import pandas as pd

    if not (isinstance(estimators, Mapping) and estimators):
        raise ValueError(f"estimators must be a dict of estimators by name; got {estimators!r}.")
    kinds = {type(target_of(each)) for each in estimators.values()}
    if Times in kinds:  # others' survival models do not say what they are
        kinds = {
            Times,
            *(
                type(target_of(x))
                for x in estimators.values()
                if is_classifier(x) or is_regressor(x)
            ),
        }
    if len(kinds) > 1:
        raise ValueError("estimators must be all classifiers, all regressors, or all for survival.")
    target = kinds.pop()()
    scorers, seed = _scorers(scoring_for(target, scoring)), draw_seed(random_state)
    datasets = read_datasets(datasets, True, target)
    is_weighted = any(dataset.weights is not None for dataset in datasets)
    metrics = [Metric(each, is_weighted and takes_weights(each)) for each in scorers.values()]
    cv = check_folds(cv, len(datasets))
    methods = {name: clone(e).set_params(**open_seeds(e, seed)) for name, e in estimators.items()}
    kinds_of_weight = set(map(weight_kind_of, methods.values())) - {AUTO}
    declared = kinds_of_weight.pop() if len(kinds_of_weight) == 1 else AUTO
    datasets = [with_counts_dealt(dataset, cv, declared) for dataset in datasets]
    splits = [make_splits(dataset, cv, seed, list(scorers.values())) for dataset in datasets]
    trials = [
        (dataset, name, fold, split)
        for dataset, folds in zip(datasets, splits, strict=True)
        for name in methods
        for fold, split in enumerate(folds)
    ]
    with kept_filters():
        results = Parallel(n_jobs)(
            delayed(run_trial)(name, methods[name], dataset, split, metrics)
            for dataset, name, _, split in trials
        )

    keys = [(dataset.name, name, fold) for dataset, name, fold, _ in trials]
    index = pd.MultiIndex.from_tuples(keys, names=["dataset", "method", "fold"])
    folds = pd.DataFrame(results, index, [*scorers, "n_nodes"])
    sizes = np.repeat([len(each) for each in splits], len(methods))
    means = np.add.reduceat(folds.to_numpy(), sizes.cumsum() - sizes) / sizes[:, None]
    labels = {"index": [dataset.name for dataset in datasets], "columns": list(methods)}
    *scores, n_nodes = (pd.DataFrame(each.reshape(len(datasets), -1), **labels) for each in means.T)
    by_name = dict(zip(scorers, scores, strict=True))
    return Bunch(scores=scores[0], n_nodes=n_nodes, metrics=by_name, folds=folds)


def _scorers(scoring: Any) -> dict[str, Any]:
    scorers = check_scorings({scoring: scoring} if isinstance(scoring, str) else scoring)
    if "n_nodes" in scorers:
        raise ValueError(f"No scorer may be called 'n_nodes'; got {scoring!r}.")
    return scorers

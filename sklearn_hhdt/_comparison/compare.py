"""Cross-validating several classifiers on the same folds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from .._checks import draw_seed
from .._search.metrics import apply_scorer, check_scoring
from .._search.tasks import Split, Task, check_folds, make_splits, read_tasks
from .._search.template import final_step, open_seeds


def compare(
    estimators: Mapping[str, Any],
    datasets: Any,
    cv: Any = None,
    scoring: Any = "f1_weighted",
    n_jobs: int | None = None,
    random_state: Any = None,
) -> Bunch:
    """Cross-validate classifiers on several datasets, all on the same folds.

    A search among them is nested: it sees only the training part of each fold.

    Parameters
    ----------
    estimators : dict
        Any scikit-learn classifiers, by name.
    datasets : list or dict
        ``(X, y)`` pairs or Bunches, as for a search; a dict gives them names.
    cv : None, float, int or splitter, default=None
        As for a search; None is shuffled, stratified 5-fold.
    scoring : str or callable, default="f1_weighted"
    n_jobs : int, default=None
    random_state : int, RandomState or Generator, default=None
        Decides the folds, and any seed that an estimator leaves open.

    Returns
    -------
    Bunch
        ``scores`` and ``n_nodes``: DataFrames of means, datasets by methods. ``n_nodes`` is NaN
        for a method that is not a tree.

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
        raise ValueError(f"estimators must be a dict of classifiers by name; got {estimators!r}.")
    scoring, seed, tasks = (
        check_scoring(scoring),
        draw_seed(random_state),
        read_tasks(datasets, True),
    )
    cv = check_folds(cv, len(tasks))
    methods = {name: clone(e).set_params(**open_seeds(e, seed)) for name, e in estimators.items()}
    splits = [make_splits(task, cv, seed) for task in tasks]
    results = iter(
        Parallel(n_jobs)(
            delayed(_fit_and_score)(name, method, task, split, scoring)
            for task, folds in zip(tasks, splits, strict=True)
            for name, method in methods.items()
            for split in folds
        )
    )
    means = np.array(
        [[np.mean([next(results) for _ in f], axis=0) for _ in methods] for f in splits]
    )
    labels = {"index": [task.name for task in tasks], "columns": list(methods)}
    return Bunch(
        scores=pd.DataFrame(means[..., 0], **labels), n_nodes=pd.DataFrame(means[..., 1], **labels)
    )


def _fit_and_score(
    name: str, method: Any, task: Task, split: Split, scoring: Any
) -> tuple[float, float]:
    (X, y, weights), (classifier, prefix) = task.rows(split[0]), final_step(method)
    extra = {} if weights is None else {prefix + "sample_weight": weights}
    if task.groups is not None and has_fit_parameter(classifier, "groups"):
        extra[prefix + "groups"] = task.groups[split[0]]
    try:
        model = clone(method).fit(X, y, **extra)
        return apply_scorer(scoring, model, *task.rows(split[1])), _count_nodes(model)
    except (ValueError, TypeError) as error:
        raise ValueError(f"Method {name} failed on dataset {task.name}: {error}") from error


def _count_nodes(model: Any) -> float:
    while isinstance(model, Pipeline) or hasattr(model, "best_estimator_"):
        model = model[-1] if isinstance(model, Pipeline) else model.best_estimator_
    return model.tree_.node_count if hasattr(model, "tree_") else np.nan

"""The documentation that the two searches share."""

SHARED_DOCS = """population_size : int, default=100
    crossover_rate, mutation_rate : float, default=0.9 and 0.05
        How often each operator is drawn. Together they are at most 1.
    tournament_size, n_elite : int, default=None
        None is as published for the strategy.
    objectives : tuple of str, default=("score", "n_nodes")
        ``"score"``, then any of ``"n_nodes"``, ``"n_leaves"``, ``"n_terms"`` (the features tested,
        summed over the nodes), ``"cost"`` (the counted work of a fit) and ``"length"`` (of the
        formula), ``"column_cost"`` (of the distinct columns tested) and the names in a dict of
        ``scoring``, in order of priority.
    tolerances : dict, default=None
        The differences that count as ties, by objective. None is 2 nodes, 1 leaf, and for the score
        0.01, or less in the default search for probabilities.
    objective_weights : dict, default=None
        For ``strategy="weighted"``, which maximises the weighted score less the other weighted
        objectives. None is 1 for the score, 0.001 a node, term or symbol, 0.002 a leaf, and
        1e-8 a unit of cost.
    selection : {"auto", "all", "last_generation"}, default="auto"
        ``"auto"`` is ``"all"`` made steadier against noise; see docs/components.md.
        ``"all"`` picks among everything scored: by score (``"single"``), by the weighted sum
        (``"weighted"``), and otherwise by the later objectives among those within tolerance of
        the best score. ``"last_generation"`` takes that generation's fittest.
    scoring : str, callable or dict, default="auto"
        ``"auto"`` is weighted F for classes, and for amounts the share of the loss explained.
        Or any scikit-learn scorer, or a dict of them whose first is ``"score"``. Accuracy, F1,
        precision, recall, Jaccard, Matthews, AUC, average precision, log-loss and Brier score, by
        name or from ``make_scorer``, are far faster than the rest. ``"neg_error_cost"`` is minus
        the mean cost by the estimator's ``cost_matrix``.
    cv : None, float, int, splitter or list of splits, default=None
        None is shuffled, stratified 5-fold; a float is one stratified holdout of that share. Both
        keep the only row of a class for training. There are fewer folds if the scorer needs a
        rare class in each, and weights that count rows are dealt among them. Others work as in
        scikit-learn.
    refit : bool, str or callable, default=True
        Fit the winner on all the data. A callable takes ``cv_results_`` and returns the row to use.
        A name in ``scoring`` takes the place of ``"score"`` as the first objective.
    error_score : float or "raise", default=nan
        The score recorded for a fit that fails. Such a candidate ranks last, whatever the value.
    n_jobs : int, default=None
        Threads, unless ``joblib.parallel_config`` chooses a backend. Results do not depend on it.
    verbose : int, default=0
        1 shows progress.
    max_time : float, default=None
        Seconds after which the search ends with the best so far, and is refitted. The first
        candidate is always completed.
    n_iter_no_change : int, default=None
        End after this many generations in a row without a better score, or a smaller tree with it.
    max_cache_bytes : int, default=2**29
        The most that each process keeps of transformed and encoded folds, teachers and grown trees.
    checkpoint : str or path, default=None
        A folder for a log of the run. The same call resumes from it.
    random_state : int, RandomState or Generator, default=None
        Decides the folds, the evolution, and any seed that the estimator leaves open.

    Attributes
    ----------
    best_params_ : dict
    best_criterion_ : Criterion
    best_index_ : int
    best_score_ : float
        The winner's mean score on the folds that chose it, and so optimistic.
    best_estimator_ : estimator
        The winner, fitted; after a list of datasets, unfitted.
    estimators_ : list
        After a list of datasets, the winner fitted on each.
    cv_results_ : dict
        As in ``GridSearchCV``, with ``mean_n_nodes``, ``mean_n_leaves``, ``mean_n_terms``,
        ``mean_cost``, ``mean_column_cost``, ``length`` and ``error``.
        Row 0 is the estimator's own design. After a list of datasets, a split is a dataset.
    history_, pareto_front_ : DataFrame
    n_generations_, n_splits_ : int
    scorer_ : callable
    refit_time_ : float
        In seconds.
    splits_ : list
        The ``(train, test)`` rows of each fold; after a list of datasets, such a list for each.
        Where counts were dealt, they are places among the repeated rows."""

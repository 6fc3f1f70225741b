import signal
import sys
import threading
import time

import numpy as np
import pytest
from support import mixed_table

from sklearn_hhdt import ESCGESearch, HeadDTClassifier, MOHeadDTSearch

X, y = mixed_table(0, 120)
SMALL = {"population_size": 12, "n_generations": 6, "random_state": 0}
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks, to start processes quickly")


@pytest.fixture
def _ctrl_c_is_heard():
    """A process that a script starts in the background inherits an ignored SIGINT."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@needs_fork
@pytest.mark.usefixtures("_ctrl_c_is_heard")
@pytest.mark.parametrize("n_jobs", ["one fit", 1, 2])
def test_ctrl_c_ends_work_that_would_take_hours(n_jobs, tmp_path):
    rng = np.random.default_rng(0)
    rows, labels = rng.random((200_000, 8)), rng.integers(2, size=200_000)
    model = HeadDTClassifier("sum_cells(-sqrt(sqrt(n_b)) + 0 * sin(n_bc))").fit(X, y)  # peels rows
    if n_jobs != "one fit":
        model = ESCGESearch(model, n_jobs=n_jobs, cv=2, checkpoint=tmp_path)
    before = set(threading.enumerate())
    threading.Timer(1.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(rows, labels)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_deadline_ends_a_generation_that_would_take_hours(n_jobs):
    rng = np.random.default_rng(0)
    rows, labels = rng.random((100_000, 8)), rng.integers(2, size=100_000)
    peeling = "sum_cells(-sqrt(sqrt(n_b)) + 0 * sin(n_bc))"
    space = {"criterion": ["gain_ratio", peeling], "teacher": None, "pruning": None}
    search = MOHeadDTSearch(search_space=space, cv=2, max_time=1.5, n_jobs=n_jobs, refit=False)
    with pytest.warns(UserWarning, match="single leaf"):
        results = search.fit(rows, labels).cv_results_
    assert set(results["param_criterion"]) == {"gain_ratio"}
    assert np.isfinite(search.best_score_)


@pytest.mark.parametrize("patience", [1, 3])
def test_a_stalled_run_ends(patience):
    search = ESCGESearch(**SMALL | {"n_generations": 12})
    best = search.fit(X, y).history_[["best_score", "best_n_nodes"]]
    first_stall = (best == best.shift(patience)).all(axis=1).idxmax() + 1
    assert search.set_params(n_iter_no_change=patience).fit(X, y).n_generations_ == first_stall < 12


def test_a_pause_shorter_than_the_patience_is_no_stall():
    rows = [{"best_score": score, "best_n_nodes": 3} for score in (1, 2, 2, 2, 2)]
    has_stalled = ESCGESearch(n_iter_no_change=3)._has_stalled
    assert (has_stalled(rows[:4]), has_stalled(rows)) == (False, True)


def test_verbose_shows_life_within_a_generation(capsys):
    shown = []

    def scorer(model, X, y):
        """It waits for a line, which so cannot be the one that ends a generation."""
        for _ in range(300 * (not shown)):
            time.sleep(0.1)
            if text := capsys.readouterr().err:
                shown.append(text)
                break
        return 1.0

    ESCGESearch(scoring=scorer, verbose=1, population_size=2, n_generations=1).fit(X, y)
    assert shown[0].startswith("working on generation 1")

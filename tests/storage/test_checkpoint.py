import errno
import multiprocessing
import os
import sys
import time

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from support import assert_same_search, mixed_table

from sklearn_hhdt import ESCGESearch, HeadDTClassifier, MOHeadDTSearch
from sklearn_hhdt._search.execution.workload import Workload
from sklearn_hhdt._storage import checkpoint

X, y = mixed_table(0, 120)
SMALL = {"population_size": 12, "n_generations": 6, "random_state": 0}
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks, to start processes quickly")


def forbid_scoring(monkeypatch):
    monkeypatch.setattr(Workload, "run", lambda *_: pytest.fail("a logged candidate was rescored"))


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("cls", [ESCGESearch, MOHeadDTSearch.paper])
def test_a_run_killed_at_20_random_moments_resumes_exactly(cls, tmp_path):
    expected = cls(**SMALL).fit(X, y)
    started = time.monotonic()
    cls(**SMALL).fit(X, y)
    moments = np.random.default_rng(0).uniform(0, 1.5 * (time.monotonic() - started), 20)
    for attempt, moment in enumerate(moments):
        search = cls(checkpoint=tmp_path / str(attempt), **SMALL)
        process = multiprocessing.get_context("fork").Process(target=search.fit, args=(X, y))
        process.start()
        process.join(moment)
        process.kill()
        process.join()
        assert_same_search(search.fit(X, y), expected)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"random_state": None},
        {
            "strategy": "exhaustive",
            "search_space": {"criterion": "gini", "pruning": None},
            "cv": 0.3,
        },
    ],
)
def test_a_half_written_record_is_redone_and_the_rest_replayed(params, tmp_path, monkeypatch):
    def run():
        return MOHeadDTSearch(checkpoint=tmp_path, **SMALL | params).fit(X, y)

    expected = run()
    (log,) = tmp_path.iterdir()
    log.write_bytes(log.read_bytes()[:-30])
    assert_same_search(run(), expected)
    forbid_scoring(monkeypatch)
    assert_same_search(run(), expected)


def test_other_data_or_settings_never_share_a_log(tmp_path):
    def scorer(factor):
        return lambda model, X, y: factor * model.score(X, y)

    tiny = {"checkpoint": tmp_path, "population_size": 2, "n_generations": 1, "random_state": 0}
    variants = [{}, {"cv": 2}, {"estimator": HeadDTClassifier(max_depth=2)}]
    for params in [*variants, {"scoring": scorer(1)}, {"scoring": scorer(2)}]:
        ESCGESearch(**tiny | params).fit(X, y)
    ESCGESearch(**tiny).fit(X.assign(real=X["real"] + 1e-9), y)
    ESCGESearch(**tiny).fit(X, y, sample_weight=np.arange(120))
    assert len(list(tmp_path.iterdir())) == 7


def test_parallel_clones_share_a_folder(tmp_path, monkeypatch):
    folds = [(np.arange(80), np.arange(80, 120))] * 2 + [(np.arange(40, 120), np.arange(40))]
    expected = cross_val_score(MOHeadDTSearch(**SMALL), X, y, cv=folds)
    search = MOHeadDTSearch(checkpoint=tmp_path, **SMALL)
    np.testing.assert_array_equal(cross_val_score(search, X, y, cv=folds, n_jobs=2), expected)
    forbid_scoring(monkeypatch)
    np.testing.assert_array_equal(cross_val_score(search, X, y, cv=folds), expected)


def test_an_unwritable_checkpoint_is_reported_at_the_start(tmp_path, monkeypatch):
    forbid_scoring(monkeypatch)
    (tmp_path / "file").touch()
    with pytest.raises(ValueError, match="cannot be written"):
        MOHeadDTSearch(checkpoint=tmp_path / "file" / "folder").fit(X, y)


def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    expected, append = MOHeadDTSearch(**SMALL).fit(X, y), checkpoint._append

    def filling(path, results):
        append(path, results)
        if path.stat().st_size > 9000:
            os.truncate(path, 9000)
            raise OSError(errno.ENOSPC, "No space left on device")

    search = MOHeadDTSearch(checkpoint=tmp_path, **SMALL)
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "_append", filling)
        with pytest.warns(UserWarning, match="No space left"):
            assert_same_search(search.fit(X, y), expected)
    assert_same_search(search.fit(X, y), expected)


def test_a_newer_checkpoint_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "FORMAT_VERSION", 99)
        ESCGESearch(checkpoint=tmp_path, **SMALL).fit(X, y)
    with pytest.raises(ValueError, match="Upgrade"):
        ESCGESearch(checkpoint=tmp_path, **SMALL).fit(X, y)


def test_a_checkpoint_under_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    ESCGESearch(checkpoint="~/runs", population_size=2, n_generations=1).fit(X, y)
    assert len(list((tmp_path / "runs").iterdir())) == 1


def test_a_record_with_a_changed_digit_is_not_believed(tmp_path):
    checkpoint.Checkpoint(tmp_path, "run").record({"design": 0.75})
    assert checkpoint.Checkpoint(tmp_path, "run").known == {"design": 0.75}
    log = tmp_path / "run.log"
    log.write_bytes(log.read_bytes().replace(b"0.75", b"0.95"))
    assert checkpoint.Checkpoint(tmp_path, "run").known == {}


def test_a_log_keeps_its_own_space_when_the_default_changes(tmp_path, monkeypatch):
    (X, y), tree = mixed_table(0, 80), HeadDTClassifier(teacher=None, growth="greedy")
    search = MOHeadDTSearch(tree, cv=2, random_state=0, checkpoint=tmp_path)
    first = clone(search).fit(X, y)
    monkeypatch.setattr("sklearn_hhdt._search.spaces.paths._N_PENALTIES", 5)
    assert_same_search(first, clone(search).fit(X, y))
    assert search.set_params(checkpoint=None).fit(X, y).n_designs_ < first.n_designs_

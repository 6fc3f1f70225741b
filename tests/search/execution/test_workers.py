import gc
import os
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from sklearn.base import clone
from sklearn.callback import FitCallback
from support import amount_table, assert_same_search, mixed_table

from sklearn_hhdt import ESCGESearch, HeadDTClassifier, HeadDTRegressor, MOHeadDTSearch

X, y = mixed_table(0, 120)
SMALL = {"population_size": 12, "n_generations": 5, "initialization": "random", "random_state": 0}
SEARCHES = [ESCGESearch, MOHeadDTSearch]


@pytest.fixture(scope="module")
def client():
    # Without a dashboard address Dask still takes port 8787, which a second test run may hold.
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


def traced(folder):
    """X, holding a note that leaves a line behind in each process that unpickles it."""

    def arrive():
        with open(os.path.join(folder, str(os.getpid())), "a") as file:
            file.write("arrived\n")
        return Note()

    class Note:
        def __reduce__(self):
            return arrive, ()

        def __deepcopy__(self, memo):
            return self

    table = X.copy()
    table.attrs["note"] = Note()
    return table


def arrivals(folder):
    return [len(f.read_text().split()) for f in folder.iterdir() if f.name != str(os.getpid())]


@pytest.mark.parametrize("cls", SEARCHES)
@pytest.mark.parametrize("backend", ["threading", "loky", "dask"])
def test_backends_agree_and_data_travels_once(cls, backend, request, tmp_path):
    expected = cls(**SMALL).fit(X, y)
    if backend == "dask":
        request.getfixturevalue("client")
    with joblib.parallel_config(backend=backend):
        assert_same_search(cls(n_jobs=2, **SMALL).fit(traced(str(tmp_path)), y), expected)
    # Dask may move a task away from a worker that has just been sent the data for it.
    allowed = {"threading": [0], "loky": [1], "dask": [1, 2]}[backend]
    assert max(arrivals(tmp_path), default=0) in allowed


@pytest.mark.parametrize("params", [{"max_leaf_nodes": 6, "n_offspring": 20}, {"leaf_terms": 2}])
def test_a_regression_search_on_dask_equals_one_here(params, client):
    search = MOHeadDTSearch(HeadDTRegressor(**params), cv=3, n_generations=2, random_state=0)
    expected = clone(search).fit(*amount_table(0, 120))
    with joblib.parallel_config(backend="dask"), get_task_stream(client) as tasks:
        assert_same_search(search.fit(*amount_table(0, 120)), expected)
    assert tasks.data


class BeforeEachGeneration(FitCallback):
    def __init__(self, act):
        self.act = act

    def setup(self, estimator, context):
        pass

    teardown = on_fit_task_end = setup

    def on_fit_task_begin(self, estimator, context):
        self.act(context.task_id)


def test_data_stays_on_dask_workers_for_a_search_and_no_longer(client, tmp_path):
    def n_workloads():
        gc.collect()
        return sum(type(thing).__name__ == "Workload" for thing in gc.get_objects())

    # Dask drops the spare copies of a result every few seconds; here, at every chance.
    search = ESCGESearch(**SMALL | {"n_generations": 10})
    search.set_callbacks(BeforeEachGeneration(lambda _: client.amm.run_once()))
    with joblib.parallel_config(backend="dask"):
        search.fit(traced(str(tmp_path)), y)
    assert max(arrivals(tmp_path)) in (1, 2)
    deadline = time.time() + 30
    while any(client.run(n_workloads).values()):
        assert time.time() < deadline


@pytest.mark.parametrize("cls", SEARCHES)
def test_a_killed_dask_worker_changes_nothing(cls, client):
    expected = cls(**SMALL).fit(X, y)
    assert expected.history_["n_candidates"][1] < expected.history_["n_candidates"][4]
    client.wait_for_workers(2)
    victim = min(client.run(os.getpid).values())
    killer = BeforeEachGeneration(lambda number: number == 2 and os.kill(victim, 9))
    with joblib.parallel_config(backend="dask"):
        assert_same_search(cls(**SMALL).set_callbacks(killer).fit(X, y), expected)
    assert victim not in client.run(os.getpid).values()


def test_the_teacher_sends_nothing_to_a_cluster(client):
    with joblib.parallel_config(backend="dask"), get_task_stream(client) as tasks:
        HeadDTClassifier(teacher="auto").fit(X, y)
    assert [task["key"] for task in tasks.data] == []


@pytest.mark.kernels
def test_eight_threads_predict_on_one_model():
    rows, labels = mixed_table(1, 5000)
    expected = HeadDTClassifier().fit(rows, labels).predict_proba(rows)
    model = HeadDTClassifier().fit(rows, labels)
    with ThreadPoolExecutor(8) as pool:
        for proba in pool.map(model.predict_proba, [rows] * 32):
            np.testing.assert_array_equal(proba, expected)

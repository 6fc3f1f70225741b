import warnings

import matplotlib
import numpy as np
import pytest
from databases import DIALECTS, Database
from hypothesis import HealthCheck, settings
from support import SHARED

matplotlib.use("Agg")

_patient = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_patient)
settings.register_profile("long", max_examples=5_000, **_patient)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the papers' datasets in ../shared, which are not distributed")
    return SHARED


@pytest.fixture(scope="session")
def uci(shared):
    from sklearn_hhdt.datasets import load_folder

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {d.name: d for d in load_folder(shared / "data/uci", {"shuttle_landing": "Class"})}


@pytest.fixture(autouse=True)
def _same_luck_in_every_run(monkeypatch):
    """Seeds that a test leaves open still differ from each other, but not between runs."""
    seeds, make = np.random.SeedSequence(0), np.random.default_rng
    monkeypatch.setattr(
        np.random,
        "default_rng",
        lambda seed=None: make(seeds.spawn(1)[0] if seed is None else seed),
    )
    np.random.seed(0)  # noqa: NPY002, as scikit-learn draws from the global state


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")


@pytest.fixture(scope="session", params=DIALECTS)
def database(request):
    database = Database(request.param)
    yield database
    database.connection.close()

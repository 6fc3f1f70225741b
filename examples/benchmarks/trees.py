"""One tree: fit, predict, start-up and scaling, beside scikit-learn's tree and Weka's J48."""

import argparse
import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import Bunch

from sklearn_hhdt import EvolvedSplitTreeClassifier, HeadDTClassifier, HeadDTRegressor

sys.path.insert(0, str(Path(__file__).parent.parent))
import study

WEKA = Path("/usr/share/java/weka.jar")
UCI = ["abalone", "arrhythmia", "segment", "sick", "vowel", "winequality_white"]


def generated(n_rows, n_columns=30):
    return make_classification(n_rows, n_columns, n_informative=10, random_state=0)


def ours(X, y, repeats=1):
    return study.seconds(lambda: HeadDTClassifier().fit(X, y), repeats)


def weka_seconds(data):
    if not WEKA.exists():
        return np.inf
    table, header = data.data.assign(label=data.target.astype("category")), ["@relation r"]
    for place, (name, column) in enumerate(table.items()):
        kind = "real"
        if column.dtype == "category":
            kind = str(set(range(len(column.cat.categories))))
            table[name] = column.cat.rename_categories(range(len(column.cat.categories)))
        header.append(f"@attribute a{place} {kind}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.arff")
        rows = table.to_csv(header=False, index=False, na_rep="?")
        path.write_text("\n".join([*header, "@data", rows]))
        timer = Path(__file__).with_name("TimeJ48.java")
        return float(subprocess.check_output(["java", "-cp", WEKA, timer, path]))


def widest_genes(folder):
    genes = study.load(folder / "gene/meta-train", ["lapointe-2004-v2_database"])
    return genes + study.load(folder / "gene/meta-test", ["ramaswamy-2001_database"])


def peak_bytes(model, X, y):
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def fit(folder):
    X, y = generated(100_000)
    large = Bunch(data=pd.DataFrame(X).add_prefix("x"), target=pd.Series(y), name="100,000 x 30")
    ratios = []
    for data in [*study.load(folder / "uci", UCI), *widest_genes(folder), large]:
        repeats, encoded = 1 if data is large else 9, study.one_hot(data)
        peer = DecisionTreeClassifier(criterion="entropy")
        peers = study.seconds(lambda: peer.fit(*encoded), repeats), weka_seconds(data)  # noqa: B023
        time = ours(data.data, data.target, repeats + 2)
        ratios.append(min(peers) / time)
        print(f"fit {data.name}: {time:.4f} s; peers {np.round(peers, 4)}; {ratios[-1]:.1f}x")
    print(f"fit, geometric mean: {study.geometric_mean(ratios):.1f}x")


def against_peer(title, model, X, y, encoded, repeats=15):
    """The two take turns, so that a busy spell of the machine does not fall on one alone."""
    is_regressor = isinstance(model, HeadDTRegressor)
    peer = DecisionTreeRegressor() if is_regressor else DecisionTreeClassifier(criterion="entropy")
    works = lambda: model.fit(X, y), lambda: peer.fit(*encoded)
    time, peer_time = np.min([list(map(study.seconds, works)) for _ in range(repeats)], axis=0)
    print(f"{title}: {time:.4f} s; scikit-learn {peer_time:.4f} s; {peer_time / time:.1f}x")
    return peer_time / time


def as_codes(data):
    names = data.data.select_dtypes("category").columns
    codes = {name: data.data[name].cat.codes.replace(-1, np.nan) for name in names}
    return data.data.assign(**codes).to_numpy(float), pd.factorize(data.target)[0]


def small(folder):
    ratios = [
        against_peer(data.name, HeadDTClassifier(), data.data, data.target, as_codes(data))
        for data in study.load(folder / "uci")
    ]
    n_slower = sum(ratio < 1 for ratio in ratios)
    print(f"all UCI sets: {study.geometric_mean(ratios):.1f}x in geometric mean; {n_slower} slower")


def nominal(folder):
    X, y = generated(3_000, 36)
    table = pd.DataFrame(np.where(X > 0, "t", "f")).add_prefix("x").astype("category")
    flags = Bunch(data=table, target=pd.Series(y), name="3,000 x 36, two-valued")
    for data in [*study.load(folder / "uci", ["sick", "car"]), flags]:
        names, encoded = data.data.select_dtypes("category").columns, as_codes(data)
        against_peer(f"{data.name}, a frame", HeadDTClassifier(), data.data, data.target, encoded)
        model = HeadDTClassifier(categorical_features=data.data.columns.isin(names))
        against_peer(f"{data.name}, codes", model, *encoded, encoded)


def few_valued_tables():
    rng, (X, y) = np.random.default_rng(0), generated(20_000, 20)
    ratings = np.clip((1.2 * X).round() + 5, 0, 9)
    indicators = pd.get_dummies(pd.DataFrame(ratings).astype("category"))
    yield "one-hot numbers", indicators.to_numpy(float), y
    yield "one-hot booleans", indicators, y
    words, genotypes = rng.poisson(0.02, (2_000, 2_000)), rng.binomial(2, 0.2, (1_000, 4_000))
    yield "word counts", 1.0 * words, words[:, :40].sum(axis=1) + rng.normal(0, 0.5, 2_000) > 0.8
    yield "genotypes", 1.0 * genotypes, genotypes[:, :5].sum(axis=1) + rng.normal(size=1_000) > 2
    for share in (0, 0.1, 0.3):
        yield (
            f"ratings, {share:.0%} gaps",
            np.where(rng.random(X.shape) < share, np.nan, ratings),
            y,
        )


def few_values(_):
    for title, X, y in few_valued_tables():
        amounts = y + np.random.default_rng(1).normal(0, 0.5, len(y))
        against_peer(f"{title}, classes", HeadDTClassifier(), X, y, (X, y), 5)
        against_peer(f"{title}, amounts", HeadDTRegressor(), X, amounts, (X, amounts), 5)


def sums(folder):
    model = EvolvedSplitTreeClassifier(max_terms=10)
    for data in widest_genes(folder):
        against_peer(f"10 terms, {data.name}", model, data.data, data.target, study.one_hot(data))
    costs = []
    for n_genes in (5_000, 50_000):
        X, y = make_classification(100, n_genes, n_informative=10, random_state=0)
        X = np.exp(X)
        costs.append([study.seconds(partial(model.fit, X, y), 3), peak_bytes(model, X, y)])
    time, memory = np.divide(costs[1], costs[0])
    print(f"10 times the genes: {time:.1f} times the time, {memory:.1f} times the memory")


def frames(folder):
    """Why pandas has a path of its own: merely listing the types through narwhals takes long."""
    for data in [*study.load(folder / "uci", ["sick"]), *widest_genes(folder)]:
        types = study.seconds(lambda data=data: nw.from_native(data.data).schema, 9)
        print(f"{data.name}: {types / ours(data.data, data.target, 9):.2f} of a whole fit")


def predict(_):
    X, y = generated(1_050_000)
    model = HeadDTClassifier(max_depth=20).fit(X[:50_000], y[:50_000])
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=20).fit(X[:50_000], y[:50_000])
    times = [study.seconds(lambda m=m: m.predict(X[50_000:]), 5) for m in (model, peer)]
    print(f"predict: {times[0]:.3f} s; scikit-learn {times[1]:.3f} s; {times[1] / times[0]:.1f}x")


def start(_):
    def fresh(module, name, repeats, **environment):
        code = f"from {module} import {name}; {name}().fit([[1], [2], [3], [4]], [0, 0, 1, 1])"
        command, environment = [sys.executable, "-c", code], os.environ | environment
        return study.seconds(lambda: subprocess.run(command, env=environment, check=True), repeats)

    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (
            fresh("sklearn_hhdt", "HeadDTClassifier", n, NUMBA_CACHE_DIR=cache) for n in (1, 3)
        )
    peer = fresh("sklearn.tree", "DecisionTreeClassifier", 3)
    print(f"fresh process: {cold:.1f} s cold; {warm:.2f} s warm, {warm / peer:.2f} of the peer")
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, Path(__file__).parent.parent / "quick_start.py"]
        settings = {"env": os.environ | {"NUMBA_CACHE_DIR": cache}, "capture_output": True}
        cold = study.seconds(lambda: subprocess.run(command, check=True, **settings))
    print(f"the quick start with an empty cache: {cold:.0f} s")


def scaling(_):
    X, y = generated(1_000_000)
    memory = peak_bytes(HeadDTClassifier(), X, y) / X.nbytes
    print(f"1,000,000 x 30: extra memory {memory:.2f} x input")
    tables = [*((X[:n], y[:n]) for n in (10**4, 10**5, 10**6)), generated(10_000, 300)]
    # The sizes take turns, so that a busy spell of the machine does not fall on one alone.
    rounds = [[ours(*table) for table in tables] for _ in range(5)]
    small, medium, large, wide = np.median(rounds, axis=0)
    print(f"10 times the rows: {medium / small:.1f} from 10,000; {large / medium:.1f} from 100,000")
    print(f"10 times the columns: {wide / small:.1f}")


PARTS = {
    part.__name__: part
    for part in (fit, small, nominal, few_values, sums, frames, predict, start, scaling)
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="a folder that holds uci/ and gene/")
parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
args = parser.parse_args()
ours(*generated(100))
for name in args.parts:
    PARTS[name](args.data)

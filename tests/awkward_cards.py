"""Random scorecards on a table with every kind of column, and rows that try their edges."""

import functools

import numpy as np
import pandas as pd

from sklearn_hhdt import ScorecardClassifier, ScorecardRegressor, ScorecardSurvival

N_CARDS = 18


def table(seed, n_rows=500):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "dose": rng.lognormal(size=n_rows).round(2),
            "age": rng.integers(18, 90, n_rows) * 1.0,
            "code": rng.choice([-999, 0, *range(1, 9)], n_rows) * 1.0,
            "flag": rng.integers(2, size=n_rows) * 1.0,
            "job": rng.choice(["a", "b, c", "it's", "D", "d2"], n_rows).astype(object),
            "grade": pd.Categorical.from_codes(rng.integers(4, size=n_rows), list("zyxw"), True),
            "seen": pd.to_datetime(rng.integers(400, size=n_rows) + 19_000, unit="D"),
        }
    )
    X = X.mask(rng.random(X.shape) < [0.1, 0, 0.1, 0, 0.1, 0.05, 0.05])
    effects = [
        np.log(X["dose"].fillna(6)),
        (X["age"] - 50) / 20,
        2 * (X["code"] == -999) - 1.5 * (X["code"] == 0) + (X["code"] > 4),
        X["flag"] * (1 + 3 * (X["age"] > 40)) / 2,
        2 * X["job"].isin(["b, c", "it's"]) - X["job"].isna(),
        X["grade"].cat.codes / 2,
        1.5 * (X["seen"] > "2022-08-01"),
    ]
    level = np.array(effects, float).T @ rng.choice([-1, 1, 1], len(effects))
    return X, (level - level.mean()) / level.std(), rng


@functools.cache
def card_and_rows(seed):
    X, level, rng = table(seed)
    noisy = level + rng.normal(0, 0.4, len(X))
    times = pd.DataFrame({"event": rng.random(len(X)) < 0.8, "time": np.exp(2 - noisy)})
    labels, three = np.where(noisy > 0.3, "bad", "good"), np.digitize(noisy, [-0.5, 0.5])
    scale = {"score": 600, "odds": 50, "doubling": 20}
    model, y = [
        (ScorecardClassifier(cost_matrix=[[0, 3], [1, 0]]), labels),
        (ScorecardClassifier(scale=scale, positive_class="bad"), labels),
        (ScorecardClassifier(max_points=4, positive_class="bad"), labels),
        (ScorecardClassifier(), three),
        (ScorecardRegressor(), 2e5 + 1e4 * noisy),
        (ScorecardRegressor(loss="gamma"), np.exp(noisy)),
        (ScorecardSurvival(), times),
        (ScorecardSurvival(max_points=5), times),
        (ScorecardClassifier(max_rules=0), three),
    ][seed % 9]
    params = {"special_values": {"code": [-999, 0]}, "teacher": None, "ordered_categories": True}
    params |= {"interactions": 3 * (seed >= 9)} | ({"max_rules": 14} if model.max_rules else {})
    model.set_params(**params).fit(X, y)
    rows = table(seed + 100, 120)[0]
    rows.loc[::9, "job"], rows.loc[1::9, "age"], rows.loc[2::9, "flag"] = "new", np.nan, np.nan
    rows.loc[3::9, "dose"], rows.loc[4::9, "age"], rows.loc[5::9, "code"] = 1e6, -3.5, -1000
    for at, rule in enumerate(model._predictor.card.rules):
        if (name := X.columns[rule.feature]) in ("dose", "age", "code"):
            rows.loc[2 * at : 2 * at + 1, name] = rule.low, np.nextafter(rule.low + 1e-300, np.inf)
    return model, rows

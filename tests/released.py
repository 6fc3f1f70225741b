"""What users may have stored with a release, and the script that writes it as fixtures.

Run it once, under the release itself: ``python tests/released.py tests/fixtures/<new folder>``.
"""

import gzip
import inspect
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import make_pipeline

import sklearn_hhdt as hhdt
from sklearn_hhdt import (
    ESCGESearch,
    EvolvedSplitTreeClassifier,
    HeadDTClassifier,
    MOHeadDTSearch,
    datasets,
)

SMALL = {"population_size": 8, "n_generations": 2, "random_state": 0}


def table(shift=0):
    """Made by arithmetic, since a random generator's stream may change between versions."""
    i = np.arange(120) + shift
    X = pd.DataFrame(
        {
            "dose": np.where(i % 11 == 3, np.nan, i * 37 % 101 / 8),
            "age": i * 13 % 47,
            "site": pd.Series(
                np.array(["lung", "skin", "bone", None])[i * i % 7 % 4], dtype=object
            ),
            "grade": pd.Categorical.from_codes(i * 5 % 9 % 4, list("dcbae"), ordered=True),
            "seen": pd.to_datetime(i * 29 % 53, unit="D").as_unit("s"),
        }
    )
    level = X["dose"].fillna(6) / 4 + (X["site"] == "skin") + X["grade"].cat.codes / 2 + i % 5 / 4
    return X, np.array(["low", "mid", "high"])[np.digitize(level, [2.4, 3.6])]


X, y = table()
FRESH = table(500)[0]
BOTH = [(X, y), table(200)]
NUMBERS = X[["dose", "age"]].fillna(0)
AMOUNTS = (X["dose"].fillna(6) * np.where(X["site"] == "skin", 3, 1) + X["age"] / 8).to_numpy()
TIMES = pd.DataFrame({"event": np.arange(120) % 4 > 0, "time": (99 / (1 + AMOUNTS)).round()})
SUMMED = X.assign(dose=X["dose"] - X["age"] / 4)


def models():
    """By name: an unfitted estimator, and the arguments of its fit."""
    return {
        "c45": (EvolvedSplitTreeClassifier(thresholds="j48"), (X, y)),
        "formula": (EvolvedSplitTreeClassifier("gain * (1 + margin)", binary_splits=True), (X, y)),
        "singled": (
            HeadDTClassifier("gini", binary_splits="one_vs_rest", class_weight={"low": 2.5}),
            (X, y),
        ),
        "holdout": (
            HeadDTClassifier(pruning="cost_complexity", missing_predict="halt", random_state=1),
            (X, y),
        ),
        "escge": (ESCGESearch(**SMALL), (X, y)),
        "mohead": (MOHeadDTSearch(**SMALL), (X, y)),
        "escge_paper": (ESCGESearch.paper(**SMALL), (X, y)),
        "mohead_paper": (MOHeadDTSearch.paper(**SMALL), (X, y)),
        "escge_list": (ESCGESearch.paper(**SMALL), (BOTH,)),
        "mohead_list": (MOHeadDTSearch.paper(**SMALL), (BOTH,)),
    }


def logged_searches():
    """By name: a search, and the arguments of its fit."""
    space = {"criterion": ["gini"], "missing_split": "weight", "missing_distribute": "fractional"}
    space |= {"binary_splits": True, "pruning": [None, "pessimistic"], "max_depth": [2, 3]}
    pipeline = make_pipeline(VarianceThreshold(), HeadDTClassifier())
    return {
        "frame": (MOHeadDTSearch(**SMALL), (X, y)),
        "unseeded": (ESCGESearch(population_size=8, n_generations=2), (X, y)),
        "estimator": (MOHeadDTSearch(HeadDTClassifier(max_depth=3), **SMALL), (X, y)),
        "paper": (ESCGESearch.paper(**SMALL), (BOTH,)),
        "exhaustive": (MOHeadDTSearch(search_space=space, strategy="exhaustive", **SMALL), (X, y)),
        "pipeline": (MOHeadDTSearch(pipeline, **SMALL), (NUMBERS, y)),
    }


def later_models():
    """Those that the first release could not fit."""
    risk = HeadDTClassifier(
        "mutual_information",
        binary_splits="one_vs_rest",
        missing_distribute="learned",
        loss="log_loss",
        pruning="leaf_penalty",
        max_leaf_nodes=6,
        smoothing=3.0,
        ordered_categories=True,
        monotonic_cst={"dose": 1},
        cost_matrix=[[0, 1], [4, 0]],
    )
    return {
        "risk": (risk, (X, y == "high")),
        "sums": (HeadDTClassifier(max_terms=2, missing_distribute="learned"), (SUMMED, y)),
        "taught": (HeadDTClassifier(teacher="auto", max_leaf_nodes=7, random_state=0), (X, y)),
        "mohead_auc": (MOHeadDTSearch(scoring="roc_auc", **SMALL), (X, y == "high")),
    }


def third_models():
    """Those that the first two releases could not fit."""
    budget = {"column_budget": 3, "column_costs": {"dose": 2}, "max_leaf_nodes": 6}
    skeleton = {"column": "site", "categories": [["skin"], ["lung"]], "branches": ["leaf", None]}
    return {
        "evolved": (HeadDTClassifier(growth="evolved", random_state=0, **budget), (X, y)),
        "skeleton": (HeadDTClassifier(skeleton=skeleton, min_samples_leaf=5), (X, y)),
        "amounts": (hhdt.HeadDTRegressor(), (X, AMOUNTS)),
        "rates": (hhdt.HeadDTRegressor(loss="poisson", leaf_terms=2), (X, AMOUNTS)),
    }


def later_logged_searches():
    return {
        "auc": (MOHeadDTSearch(scoring="roc_auc", **SMALL), (X, y == "high")),
        "complete": (MOHeadDTSearch(**SMALL), (NUMBERS, y)),
    }


def amount_models():
    """Regressors and a whole given tree, as the third release left them."""
    regressor, weights = hhdt.HeadDTRegressor, 1 + np.arange(len(y)) % 7 / 4
    aged = {"column": "age", "threshold": 20, "branches": ["leaf", "leaf"]}
    whole = {"column": "dose", "threshold": 5.0, "missing": 0, "branches": [aged, "leaf"]}
    gapped = {"missing_distribute": "fractional", "binary_splits": False}
    return {
        "exposure": (regressor(loss="poisson", leaf_penalty=2), (X, AMOUNTS, weights)),
        "slopes": (regressor(leaf_terms=2, leaf_penalty=0.5), (X, AMOUNTS)),
        "blended": (regressor(**gapped, smoothing=4.0, leaf_penalty=0.5), (X, AMOUNTS)),
        "given": (HeadDTClassifier(skeleton=whole), (X, y)),
        "mohead_amounts": (MOHeadDTSearch(regressor(teacher=None), **SMALL), (X, AMOUNTS)),
    }


def amount_logged_searches():
    regressor = hhdt.HeadDTRegressor
    return {
        "amounts": (MOHeadDTSearch(regressor(teacher=None), **SMALL), (X, AMOUNTS)),
        "formulas": (MOHeadDTSearch(regressor(teacher=None, leaf_terms=1), **SMALL), (X, AMOUNTS)),
        "named_default": (MOHeadDTSearch(scoring="f1_weighted", **SMALL), (X, y)),
    }


def fourth_models():
    """Cards and survival, which have facts of their own."""
    card, timed = hhdt.ScorecardClassifier, {"teacher": None, "random_state": 0}
    lender = {"scale": {"score": 600, "odds": 50, "doubling": 20}, "special_values": {"age": [0]}}
    return {
        "card": (card(teacher=None, interactions=2), (X, y)),
        "lender": (card(teacher=None, skeleton={"age": [20]}, **lender), (X, y == "high")),
        "tariff": (hhdt.ScorecardRegressor(loss="tweedie"), (X, AMOUNTS)),
        "curves": (hhdt.HeadDTSurvival(max_leaf_nodes=3, **timed), (X, TIMES)),
        "hazards": (hhdt.ScorecardSurvival(max_points=4, **timed), (X, TIMES)),
        "shapes": (fourth_logged_searches()["shapes"][0], (X, y)),
    }


def fourth_logged_searches():
    shapes = [
        HeadDTClassifier(teacher=None),
        hhdt.ScorecardClassifier(teacher=None, interactions=0),
    ]
    return {
        "shapes": (MOHeadDTSearch(shapes, cv=2, **SMALL), (X, y)),
        "times": (MOHeadDTSearch(hhdt.HeadDTSurvival(teacher=None), cv=2, **SMALL), (X, TIMES)),
    }


def edited_models():
    """Fitted, and with a history."""
    card = hhdt.ScorecardClassifier(teacher=None).fit(X, y == "high")
    tree = HeadDTClassifier(max_depth=3).fit(X, y == "high")
    return {
        "edited_card": hhdt.edit_card(card, X, y == "high")
        .set_bands("age", [9])
        .calibrate(0.1)
        .model,
        "edited_tree": hhdt.edit_tree(tree, X, y == "high").prune(2).calibrate(0.1).model,
    }


MODELS = models() | later_models() | third_models() | amount_models()
LOGGED = logged_searches() | later_logged_searches() | amount_logged_searches()
LOGGED |= fourth_logged_searches()


def signatures():
    """Each public callable's parameters, as [name, kind, default]; None for a property."""

    def parameters(item):
        if not callable(item):
            return None
        found = inspect.signature(item).parameters.values()
        return [
            [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in found
        ]

    result = {}
    for module in (hhdt, datasets):
        for name in module.__all__:
            item = getattr(module, name)
            result[name] = parameters(item)
            owners = [c for c in getattr(item, "__mro__", ()) if "sklearn_hhdt" in c.__module__]
            for member in {key for owner in owners for key in vars(owner) if key[0] != "_"}:
                if not member.endswith("_request"):  # scikit-learn generates these
                    result[f"{name}.{member}"] = parameters(getattr(item, member))
    return dict(sorted(result.items()))


def tree_of(model):
    return getattr(model, "estimators_", [getattr(model, "best_estimator_", model)])[0]


def search_facts(search):
    names = ("mean_test_score", "mean_n_nodes", "mean_cost")
    facts = {name: search.cv_results_[name].tolist() for name in names}
    params = json.loads(
        json.dumps(search.cv_results_["params"], default=lambda x: type(x).__name__)
    )
    return facts | {"params": params, "best": search.best_index_}


def model_facts(model):
    tree = tree_of(model)
    rules = hhdt.export_rules(tree).filter(["conditions", "prediction", "probability", "weight"])
    has_classes = hasattr(tree, "classes_")
    return {
        "params": {name: repr(value) for name, value in model.get_params().items()},
        "repr": repr(model),
        "proba": (tree.predict_proba if has_classes else tree.predict)(FRESH).round(12).tolist(),
        "labels": tree.predict(FRESH).tolist() if has_classes else None,
        "leaves": tree.apply(FRESH).tolist(),
        "rules": json.loads(rules.to_json(orient="index", double_precision=9)),
        "text": hhdt.export_text(tree),
        "dot": hhdt.export_graphviz(tree),
        "json": hhdt.to_json(tree),
        "search": search_facts(model) if hasattr(model, "cv_results_") else None,
    }


def answers(model):
    """What a model of any shape and target says of fresh rows, and of itself."""
    model = tree_of(model)
    methods = [name for name in ("predict_proba", "predict_points") if hasattr(model, name)]
    said = [getattr(model, name)(FRESH) for name in methods]
    said += [] if hasattr(model, "classes_") else [model.predict(FRESH)]
    said += [model.predict_survival(FRESH, [5, 12])] if hasattr(model, "predict_survival") else []
    said.append(hhdt.drift_report(model, FRESH).columns["psi"])
    return {
        "numbers": np.concatenate(said, axis=None).tolist(),
        "edits": getattr(model, "edits_", []),
    }


def write(folder):
    folder.mkdir(parents=True)
    facts = {"models": {}, "logs": {}, "answers": {}}
    for name, (model, arguments) in MODELS.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model.fit(*arguments)))
        facts["models"][name] = model_facts(model)
    fitted = {name: model.fit(*arguments) for name, (model, arguments) in fourth_models().items()}
    for name, model in (fitted | edited_models()).items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        facts["answers"][name] = answers(model) | {"json": hhdt.to_json(tree_of(model))}
    for name, (search, arguments) in LOGGED.items():
        search.set_params(checkpoint=folder / "logs" / name).fit(*arguments)
        facts["logs"][name] = search_facts(search)
    (folder / "facts.json.gz").write_bytes(gzip.compress(json.dumps(facts).encode(), mtime=0))
    lines = [f"{json.dumps(name)}: {json.dumps(each)}" for name, each in signatures().items()]
    (folder / "signatures.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))

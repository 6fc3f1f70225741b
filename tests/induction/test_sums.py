import itertools
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from support import later_design, mixed_table

import sklearn_hhdt as hhdt
from sklearn_hhdt import EvolvedSplitTreeClassifier, HeadDTClassifier, MOHeadDTSearch
from sklearn_hhdt._design.genome import GRIDS
from sklearn_hhdt._induction.splitting import proposer

pytestmark = pytest.mark.kernels


def genes(seed, n_rows=80, n_genes=60, n_classes=2):
    """Each class is raised a little in eight genes. Every other gene is log-normal."""
    rng, y = np.random.default_rng(seed), np.arange(n_rows) % n_classes
    values = rng.normal(size=(n_rows, n_genes)) + 1.1 * (np.arange(n_genes) // 8 == y[:, None])
    values[:, ::2] = 50 * np.exp(values[:, ::2])
    return pd.DataFrame(values).add_prefix("g"), y


def by_hand(text, row):
    """Follow the printed tree down to its class."""
    depth = 0
    for line in text.partition("\n\n")[0].splitlines():
        test, _, leaf = line.replace("|   ", "").partition(": ")
        if line.count("|") == depth and eval(test, {"log": np.log}, row):
            if leaf:
                return int(leaf.split()[0])
            depth += 1
    raise AssertionError("no branch was taken")


@pytest.mark.parametrize("criterion", [*GRIDS["criterion"], "gain * (1 + margin) * separation"])
def test_sums_beat_single_genes_under_every_criterion(criterion):
    (X, y), (fresh, truth) = genes(0), genes(1, 1000)
    one, ten = (HeadDTClassifier(criterion, max_terms=n).fit(X, y) for n in (1, 10))
    assert ten.score(fresh, truth) > max(0.88, one.score(fresh, truth) + 0.1)
    assert one.tree_.terms(0) == [(one.tree_.feature[0], 1.0, None)]


@pytest.mark.parametrize("seed", range(6))
def test_printed_sums_give_predict(seed):
    (X, y), fresh = genes(seed, n_classes=2 + seed % 3), genes(seed + 9, 300)[0]
    model = EvolvedSplitTreeClassifier(max_terms=4, thresholds=["midpoint", "j48"][seed % 2]).fit(
        X, y
    )
    text, rows = (
        hhdt.export_text(model),
        pd.concat([X, fresh]) if model.tree_.feature.max() < 0 else X,
    )
    assert "log(" in text
    assert [by_hand(text, row) for row in rows.to_dict("records")] == model.predict(rows).tolist()


def test_the_terms_are_those_of_forward_selection_by_ridge_regression():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.normal(size=(60, 40)) + np.outer(y, np.linspace(1.5, 0, 40))
    X -= 10  # or some would enter by their logarithm
    Z, target = (X - X.mean(0)) / X.std(0), (y - y.mean()) / y.std()
    ridge, chosen = Ridge(60 * 40 / (40 + 60)), []

    def penalised_error(features):
        errors = target - ridge.fit(Z[:, features], target).predict(Z[:, features])
        return errors @ errors + ridge.alpha * ridge.coef_ @ ridge.coef_

    for _ in range(3):
        chosen.append(
            min(set(range(40)) - set(chosen), key=lambda f: penalised_error([*chosen, f]))
        )
    slopes = ridge.fit(Z[:, chosen], target).coef_ / X.std(0)[chosen]
    features, coefficients, _ = zip(
        *HeadDTClassifier(max_terms=3).fit(X, y).tree_.terms(0), strict=True
    )
    assert list(features) == chosen
    assert list(coefficients) == [float(f"{slope:.2g}") for slope in slopes / slopes[0]]


@pytest.mark.parametrize(("n_rows", "n_genes"), [(60, 1000), (300, 20)])
def test_a_term_must_pay_for_itself(n_rows, n_genes):
    X, y = np.random.default_rng(0).normal(size=(n_rows, n_genes)), np.arange(n_rows) % 2
    X[:, 5] += 8 * y
    X[:, 6], X[:, 7] = X[:, 5], 3 - 2 * X[:, 5]
    assert HeadDTClassifier(max_terms=10).fit(X, y).tree_.terms(0) == [(5, 1.0, None)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("odd", [1.0, np.inf, 1e300, 1e-300, -1e300, np.nan])
def test_awkward_columns_give_a_sound_tree(odd):
    X, y = genes(0)
    X["all"], X["scaled"], X["both"] = odd, X["g1"] * odd, X["g1"] + X["g3"]
    X.loc[::7, "g5"] = odd
    model = HeadDTClassifier(max_terms=10).fit(X, y)
    assert model.score(X, y) > 0.95
    assert model.tree_.n_terms[0] > 1
    for rows in (X * 0, -X, X.assign(g0=odd, g2=-odd, g1=odd)):
        np.testing.assert_allclose(model.predict_proba(rows).sum(axis=1), 1)


def test_a_row_that_lacks_a_term_is_missing_for_the_test():
    X, y = genes(0)
    model = HeadDTClassifier(max_terms=5, max_depth=1).fit(X, y)
    row = X[:1].copy()
    row.iloc[0, model.tree_.terms(0)[-1][0]] = np.nan
    np.testing.assert_allclose(model.predict_proba(row), [[0.5, 0.5]])


@pytest.mark.filterwarnings("ignore:The tree is a single leaf")
@pytest.mark.parametrize("seed", range(30))
def test_sums_combine_with_every_other_part(seed):
    rng, (X, y) = np.random.default_rng(seed), mixed_table(seed, 200, 0.05 * (seed % 2))
    params = later_design(rng, 3) | {"max_terms": 2, "max_leaf_nodes": 12, "smoothing": 0.0}
    params |= {"pruning": (*GRIDS["pruning"], "leaf_penalty")[seed % 7]}
    model = HeadDTClassifier(**params).fit(X, y)
    for copy in (hhdt.from_json(hhdt.to_json(model)), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    has_one_path = seed % 2 == 0 or params["missing_distribute"] == "learned"
    if has_one_path and params["pruning"] not in ("cost_complexity", "reduced_error"):
        # The rows that growing and raising counted are those that prediction sends there.
        np.testing.assert_allclose(model.tree_.class_weights, model.tree_.class_rows)


def test_sums_are_in_every_view():
    X, y = genes(0, n_classes=3)
    model = HeadDTClassifier(max_terms=10).fit(X, y)
    used = {f"g{feature}" for feature in model.tree_.term_features}
    ax = hhdt.plot_tree(model)
    texts = [
        hhdt.export_graphviz(model),
        hhdt.export_latex(model),
        " ".join(hhdt.export_rules(model)["rule"]),
    ]
    for text in (*texts, " ".join(label.get_text() for label in ax.texts)):
        assert used <= set(re.findall(r"g\d+", text))
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert used <= set(X.columns[model.feature_importances_ > 0])
    assert model.feature_importances_[:24].sum() > 0.8
    with pytest.raises(ValueError, match="KernelExplainer"):
        hhdt.shap_values(model, X)


def test_a_search_gives_the_front_of_score_against_terms_and_shares_sums(monkeypatch):
    X, y = genes(0)
    nodes, propose = [], proposer.propose_sums

    def counted(table, rows, weights, counts, basis, selection, sums):
        nodes.append((table.X.tobytes(), rows.tobytes(), len(selection.chosen)))
        propose(table, rows, weights, counts, basis, selection, sums)

    monkeypatch.setattr(proposer, "propose_sums", counted)
    space = {"max_terms": [1, 3, 8], "teacher": None, "growth": "greedy"}
    search = MOHeadDTSearch(search_space=space, objectives=("score", "n_terms"), random_state=0)
    front = search.fit(X, y).pareto_front_
    assert len(nodes) == len(set(nodes)) > 0
    assert front["mean_n_terms"].is_monotonic_decreasing
    assert front["params"].iloc[0]["max_terms"] > 1
    trees = [
        search.estimator_at(front.index[0]).fit(X.iloc[a], y[a]).tree_ for a, _ in search.splits_
    ]
    counts = [sum(len(tree.terms(node)) for node in range(tree.node_count)) for tree in trees]
    assert front["mean_n_terms"].iloc[0] == pytest.approx(np.mean(counts))

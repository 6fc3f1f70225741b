"""Regression trees in SQL, Python and ONNX, also far outside the training range."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from databases import plain_rows
from support import amount_table

from sklearn_hhdt import HeadDTRegressor, export_python, export_sql, to_onnx

DESIGNS = [
    {},
    {"max_leaf_nodes": 1},
    {"max_terms": 2, "loss": "poisson"},
    {"missing_distribute": "fractional", "binary_splits": False},
    {"missing_distribute": "fractional", "missing_predict": "halt"},
    {"leaf_terms": 2},
    {"leaf_terms": 1, "loss": "tweedie", "power": 1.2},
    {"leaf_terms": 2, "loss": "gamma"},
    {"leaf_terms": 2, "max_leaf_nodes": 1},
    {"leaf_terms": 1, "loss": "poisson", "leaf_penalty": 0.1},
]


@pytest.fixture(scope="module", params=DESIGNS, ids=str)
def case(request):
    X, y = amount_table(0)
    y = y if "loss" in request.param else y - 8
    rows = amount_table(1, 100)[0].astype({"nominal0": object, "nominal1": object})
    rows.loc[::7, "nominal1"] = "new"
    rows = pd.concat([rows, rows.assign(real=1e6 * rows["real"], ties=-50.0)], ignore_index=True)
    return HeadDTRegressor(**request.param).fit(X, y), rows


def test_sql(case, database):
    model, rows = case
    database.load(rows)
    query = export_sql(model, "my rows", dialect=database.dialect, keep="id", reasons=True)
    found = database.query(query).sort_values("id")
    assert found.columns.tolist() == ["id", "prediction", "leaf", "reason"]
    np.testing.assert_allclose(found["prediction"], model.predict(rows), rtol=1e-9)
    np.testing.assert_array_equal(found["leaf"], model.apply(rows))


def test_python(case):
    (model, rows), module = case, {}
    exec(export_python(model), module)
    found = pd.DataFrame(map(module["explain"], plain_rows(rows)))
    np.testing.assert_allclose(found["prediction"], model.predict(rows), rtol=1e-9)
    np.testing.assert_array_equal(found["leaf"], model.apply(rows))


def test_onnx(case):
    model, rows = case
    onnx.checker.check_model(proto := to_onnx(model), full_check=True)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    rows = rows.fillna({"nominal0": "no such", "nominal1": "no such"})
    feeds = {each.name: rows[[each.name]].to_numpy() for each in session.get_inputs()}
    np.testing.assert_allclose(*session.run(["prediction"], feeds), model.predict(rows), rtol=1e-9)

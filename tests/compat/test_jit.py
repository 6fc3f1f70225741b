"""What is compiled, and when."""

import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core.types.functions import BaseFunction
from support import ROOT

from sklearn_hhdt import HeadDTClassifier
from sklearn_hhdt._compat.bundle import Bundle
from sklearn_hhdt._compat.numba_shortcuts import kernel_options
from sklearn_hhdt._induction.data import columns
from sklearn_hhdt._kernels import predict

FIT = """
from sklearn_hhdt import HeadDTClassifier
print(HeadDTClassifier().fit([[1], [2], [3], [4]], [0, 0, 1, 1]).predict([[2], [3]]))
"""
# Runs only the small kernel that calls `row_of` and reads J48_GAP from another file.
SORT = """
import numpy as np
from sklearn_hhdt._induction.data.columns import describe_features, index_columns
from sklearn_hhdt._induction.data.table import make_table
table = make_table(np.c_[[0.0, 0.5]], np.arange(2), np.ones(2))
features = describe_features(np.array([-1]), np.zeros(1), np.ones(1, bool))
print(index_columns(table, features).features["is_crowded"][0])
"""


def start(code, cache, folder=ROOT):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(folder)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", code], env=environment, cwd=folder, **pipes)


def outcome(process):
    printed, notices = process.communicate()
    assert process.returncode == 0, notices
    return printed.strip(), notices.count("compiling")


def widen_gap(package):
    source = package / "_induction" / "plan.py"
    source.write_text(source.read_text().replace("J48_GAP = 1e-5", "J48_GAP = 1.0"))


def test_the_address_of_an_array_is_the_one_that_numpy_gives():
    class Holder(Bundle):
        values: np.ndarray

    locked, records = np.arange(9.0)[2:], np.zeros(3, "f8,i4")
    locked.flags.writeable = False
    for values in (locked, records[1:], np.empty((0, 2)), np.eye(3)[1]):
        assert Holder(values)._header[0] == values.ctypes.data


def test_import_is_light(tmp_path):
    heavy = {"sympy", "matplotlib", "sqlglot", "onnx", "shap"}
    code = f"import sys, sklearn_hhdt; print({heavy} & set(sys.modules))"
    assert outcome(start(code, tmp_path)) == ("set()", 0)


def test_interpreted_kernels_grow_the_same_trees(tmp_path, monkeypatch, capsys):
    code = """
from sklearn.datasets import load_breast_cancer
from sklearn_hhdt import HeadDTClassifier, HeadDTRegressor, export_text
X, y = load_breast_cancer(return_X_y=True)
X[::9, 0] = float("nan")
for criterion in ("gain_ratio", "gini", "gain * (1 + margin)"):
    model = HeadDTClassifier(criterion).fit(X[:, :3], y)
    print(export_text(model), model.score(X[:, :3], y))
model = HeadDTRegressor(teacher="auto", n_synthetic=20, leaf_terms=1, random_state=0)
print(export_text(model.fit(X[:50, :2], X[:50, 3])))
"""
    exec(code)
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert outcome(start(code, tmp_path)) == (capsys.readouterr().out.strip(), 0)


def test_two_processes_fill_one_cache_and_a_third_only_reads(tmp_path):
    first, second = sorted(map(outcome, [start(SORT, tmp_path), start(SORT, tmp_path)]))
    assert second == ("False", 1)
    assert first in {("False", 0), ("False", 1)}  # one that starts late may find the kernel cached
    assert outcome(start(SORT, tmp_path)) == ("False", 0)


def test_a_fresh_process_compiles_nothing_that_this_one_has():
    exec(FIT)
    assert outcome(start(FIT, os.environ.get("NUMBA_CACHE_DIR", ""))) == ("[0 1]", 0)


def test_the_cache_notices_edits_elsewhere_and_survives_damage(tmp_path):
    package, cache = tmp_path / "sklearn_hhdt", tmp_path / "cache"
    shutil.copytree(ROOT / "sklearn_hhdt", package, ignore=shutil.ignore_patterns("__pycache__"))
    assert outcome(start(SORT, cache, tmp_path)) == ("False", 1)
    assert outcome(start(SORT, cache, tmp_path)) == ("False", 0)
    for source in (package / "_model").glob("*.py"):
        source.write_text(source.read_text().replace('"""', '"""Edited. ', 1))
    assert outcome(start(SORT, cache, tmp_path)) == ("False", 0)
    source = package / "_induction" / "data" / "entries.py"
    source.write_text(source.read_text() + "# An edit in a subfolder.\n")
    assert outcome(start(SORT, cache, tmp_path)) == ("False", 1)
    widen_gap(package)
    assert outcome(start(SORT, cache, tmp_path)) == ("True", 1)
    for file in cache.rglob("*.nb?"):
        file.write_bytes(b"damaged")
    assert outcome(start(SORT, cache, tmp_path)) == ("True", 1)


def test_a_cache_folder_need_not_be_writable(tmp_path):
    refuse = """
from numba.core import caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
"""
    printed, notices = start(refuse + SORT, tmp_path).communicate()
    assert printed.strip() == "False"
    assert "cache could not be written" in notices
    assert not list(tmp_path.iterdir())
    assert outcome(start(SORT, tmp_path)) == ("False", 1)
    assert outcome(start(refuse + SORT, tmp_path)) == ("False", 0)  # once filled, it is read


def test_an_upgraded_zip_runs_no_stale_code(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    package = tmp_path / "source" / "sklearn_hhdt"
    shutil.copytree(ROOT / "sklearn_hhdt", package, ignore=shutil.ignore_patterns("__pycache__"))
    code = f"import sys; sys.path.insert(0, {str(tmp_path / 'package.zip')!r})\n" + SORT
    for expected in ("False", "True"):
        shutil.make_archive(tmp_path / "package", "zip", package.parent)
        assert outcome(start(code, tmp_path / "cache", tmp_path)) == (expected, 1)
        widen_gap(package)


@pytest.mark.parametrize(
    ("removal", "notice"),
    [
        ("import numba.core.cpu as m; del m.CPUTargetOptions", "plain njit"),
        ("import numba.core.caching as m; del m.NullCache", "compiles the engine anew"),
    ],
)
def test_a_missing_internal_of_numba_is_logged_and_done_without(removal, notice, tmp_path):
    # Numba itself still needs the name, so it is gone only while this package is imported.
    code = f"import numba; {removal}\nimport sklearn_hhdt\nvars(m).update(saved)\n"
    code = code.replace("; del", "; saved = dict(vars(m)); del")
    printed, notices = start(code + SORT, tmp_path).communicate()
    assert printed.strip() == "False", notices
    assert notice in notices


OPTIONS = """
from sklearn_hhdt._compat.jit import kernel, on_demand

@on_demand
def halve(number: float) -> float:
    return number / 2

@on_demand
def broken(number: float) -> float:
    return number.nothing

@kernel
def choose(option, number):
    return halve(number) if option == 1 else broken(number) if option == 2 else number
"""


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_an_option_is_compiled_when_it_is_first_used(tmp_path):
    (tmp_path / "options.py").write_text(OPTIONS)
    code = f"import sys; sys.path.append({str(tmp_path)!r}); from options import choose\n"
    plain, halved, broken = (code + f"print(choose({option}, 3.0))" for option in range(3))
    assert outcome(start(plain, tmp_path)) == ("3.0", 1)
    assert not list(tmp_path.rglob("*halve*"))
    assert outcome(start(halved, tmp_path)) == ("1.5", 1)
    assert list(tmp_path.rglob("*halve*"))
    assert outcome(start(halved, tmp_path)) == ("1.5", 0)
    unlinked = "import sys; sys.modules['sklearn_hhdt._compat.numba_linking'] = None\n" + SORT
    printed, notices = start(unlinked, tmp_path).communicate()
    assert (printed.strip(), "whether or not they are used" in notices) == ("False", True)
    notices = start(broken, tmp_path).communicate()[1]
    assert "Unknown attribute 'nothing'" in notices
    assert "RuntimeError: A part of the engine could not be compiled" in notices


@pytest.mark.kernels
def test_input_layouts_share_one_compilation():
    X = np.arange(16).reshape(8, 2)
    locked = X.astype(float)
    locked.flags.writeable = False
    for rows in (X, np.asfortranarray(X, np.float32), locked, locked[::-1]):
        HeadDTClassifier().fit(rows, [0] * 4 + [1] * 4).predict(rows)
    assert len(columns._write_keys.signatures) == len(predict.find_ends.signatures) == 1


def test_numba_is_left_as_it_was_even_by_a_kernel_that_fails():
    def sound(x):
        return max(x, 1.0) + 1

    def unsound(x):
        return max(x, 1.0) + "1"

    own_way = numba.types.Function.get_call_type
    assert numba.njit(**kernel_options())(sound)(2.0) == 3
    with pytest.raises(numba.TypingError):
        numba.njit(**kernel_options())(unsound)(2.0)
    assert numba.types.Function.get_call_type is own_way is BaseFunction.get_call_type

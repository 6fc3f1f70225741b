"""What is compiled, and when."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT

from sklearn_hhdt import HeadDTClassifier
from sklearn_hhdt._induction import data, predict

FIT = """
from sklearn_hhdt import HeadDTClassifier
print(HeadDTClassifier().fit([[1], [2], [3], [4]], [0, 0, 1, 1]).predict([[2], [3]]))
"""
# Runs only the small kernel that calls `row_of` and reads J48_GAP from another file.
SORT = """
import numpy as np
from sklearn_hhdt._induction.data import make_table, prepare
table = make_table(np.c_[[0.0, 0.5]], np.arange(2), np.ones(2))
print(prepare(table, np.array([-1]), 2).columns.features["is_crowded"][0])
"""


def start(code, cache, folder=ROOT):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(folder)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", code], env=environment, cwd=folder, **pipes)


def outcome(process):
    printed, notices = process.communicate()
    assert process.returncode == 0, notices
    return printed.strip(), notices.count("compiling")


def test_import_is_light(tmp_path):
    code = "import sys, sklearn_hhdt; print({'sympy', 'matplotlib'} & set(sys.modules))"
    assert outcome(start(code, tmp_path)) == ("set()", 0)


def test_interpreted_kernels_grow_the_same_trees(tmp_path, monkeypatch, capsys):
    code = """
from sklearn.datasets import load_breast_cancer
from sklearn_hhdt import HeadDTClassifier, export_text
X, y = load_breast_cancer(return_X_y=True)
X[::9, 0] = float("nan")
for criterion in ("gain_ratio", "gini", "gain * (1 + margin)"):
    model = HeadDTClassifier(criterion).fit(X[:, :3], y)
    print(export_text(model), model.score(X[:, :3], y))
"""
    exec(code)
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert outcome(start(code, tmp_path)) == (capsys.readouterr().out.strip(), 0)


def test_two_processes_fill_one_cache_and_a_third_only_reads(tmp_path):
    for process in [start(FIT, tmp_path), start(FIT, tmp_path)]:
        assert outcome(process) == ("[0 1]", 1)
    assert outcome(start(FIT, tmp_path)) == ("[0 1]", 0)


def test_the_cache_notices_edits_elsewhere_and_survives_damage(tmp_path):
    package, cache = tmp_path / "sklearn_hhdt", tmp_path / "cache"
    shutil.copytree(ROOT / "sklearn_hhdt", package, ignore=shutil.ignore_patterns("__pycache__"))
    assert outcome(start(SORT, cache, tmp_path)) == ("False", 1)
    source = package / "_induction" / "design.py"
    source.write_text(source.read_text().replace("J48_GAP = 1e-5", "J48_GAP = 1.0"))
    assert outcome(start(SORT, cache, tmp_path)) == ("True", 1)
    for file in cache.rglob("*.nb?"):
        file.write_bytes(b"damaged")
    assert outcome(start(SORT, cache, tmp_path)) == ("True", 1)


def test_no_writable_cache_folder_is_no_error(tmp_path):
    refuse = """
from numba.core import caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
"""
    assert outcome(start(refuse + SORT, tmp_path)) == ("False", 1)
    assert not list(tmp_path.iterdir())


@pytest.mark.kernels
def test_input_layouts_share_one_compilation():
    X = np.arange(16).reshape(8, 2)
    locked = X.astype(float)
    locked.flags.writeable = False
    for rows in (X, np.asfortranarray(X, np.float32), locked, locked[::-1]):
        HeadDTClassifier().fit(rows, [0] * 4 + [1] * 4).predict(rows)
    assert len(data._write_keys.signatures) == len(predict.find_ends.signatures) == 1

"""Quinlan's C5.0 as a peer, through Rscript and the R package C50 (conda-forge's r-c50)."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

_SCRIPT = """
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
train <- table$train == 1
model <- C50::C5.0(table[train, -(1:2), drop = FALSE], droplevels(table$y[train]))
nodes <- lengths(regmatches(model$tree, gregexpr("type=", model$tree)))
cat(nodes, as.character(predict(model, table[!train, -(1:2), drop = FALSE])))
"""


def _as_words(column):
    """C5.0 is particular about names, so every category gets a plain one."""
    codes = pd.Series(pd.factorize(column)[0])
    return ("v" + codes.astype(str)).where(codes >= 0)


def test_once(X, y, split):
    train, test = split
    table = {"train": np.isin(np.arange(len(y)), train).astype(int), "y": _as_words(y)}
    for place, (_, column) in enumerate(X.reset_index(drop=True).items()):
        if column.nunique() > 1:  # C5.0 stops at a constant column
            table[f"x{place}"] = column if column.dtype.kind in "fi" else _as_words(column)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        pd.DataFrame(table).to_csv(path, index=False, na_rep="NA")
        nodes, *predicted = subprocess.check_output(
            ["Rscript", "-e", _SCRIPT, path], text=True
        ).split()
    return {
        "F": f1_score(table["y"][np.sort(test)], predicted, average="weighted"),
        "nodes": int(nodes),
    }

"""R's rpart as a peer, through Rscript, pruned to its least cross-validated error."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

_SCRIPT = """
set.seed(0)
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
model <- rpart::rpart(y ~ ., table[!is.na(table$y), ], cp = 0.0001)
model <- rpart::prune(model, model$cptable[which.min(model$cptable[, "xerror"]), "CP"])
cat(sum(model$frame$var == "<leaf>"), predict(model, table[is.na(table$y), ]))
"""


class Rpart(RegressorMixin, BaseEstimator):
    """R fits and predicts in one call, so the leaves are known only after ``predict``."""

    def fit(self, X, y):
        self.rows_ = X, y
        return self

    def predict(self, X):
        known, y = self.rows_
        table = pd.concat([known, X], ignore_index=True).set_axis(range(X.shape[1]), axis=1)
        for place in table.select_dtypes(exclude="number"):  # or R would read "1" as a number
            table[place] = table[place].map("v{}".format, na_action="ignore")
        table["y"] = pd.Series(np.asarray(y))
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(path := Path(folder, "table.csv"), index=False, na_rep="NA")
            printed = subprocess.check_output(["Rscript", "-e", _SCRIPT, path], text=True)
        self.n_leaves_, *predicted = map(float, printed.split())
        return np.array(predicted)

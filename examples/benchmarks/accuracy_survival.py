"""Plain survival fits beside scikit-survival's models, by 3-fold cross-validation."""

import argparse

import numpy as np
import pandas as pd
import survival_tables
from r_tables import study
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored, integrated_brier_score
from sksurv.tree import SurvivalTree
from sksurv.util import Surv

from sklearn_hhdt import HeadDTSurvival, ScorecardSurvival

OURS = {
    "tree-8": HeadDTSurvival(max_leaf_nodes=8, random_state=0),
    "card-8": ScorecardSurvival(max_rules=8, random_state=0),
    "tree": HeadDTSurvival(random_state=0),
    "full-card": ScorecardSurvival(max_rules=8, rule_penalty=0, random_state=0),
}
FLOORS, FOLDS = {"min_samples_leaf": [5, 15, 40]}, KFold(3, shuffle=True, random_state=0)
PEERS = {
    "tuned-8": GridSearchCV(SurvivalTree(max_leaf_nodes=8, random_state=0), FLOORS, cv=FOLDS),
    "cox": CoxPHSurvivalAnalysis(alpha=10),
    "forest": RandomSurvivalForest(30, min_samples_leaf=15, random_state=0),
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", choices=survival_tables.SETS)
parser.add_argument("--results", default="results/accuracy_survival.log", help="resumes from here")
args = parser.parse_args()
datasets = survival_tables.load(args.source)


def run(dataset, fold, method):
    X, y = datasets[dataset].data, Surv.from_dataframe("event", "time", datasets[dataset].target)
    train, test = study.outer_folds(y["event"], 3, 0)[fold]
    if method in OURS:
        model, X_test = OURS[method].fit(X.iloc[train], y[train]), X.iloc[test]
    else:
        X, clean = pd.get_dummies(X).astype(float), make_pipeline(SimpleImputer(), StandardScaler())
        model = PEERS[method].fit(clean.fit_transform(X.iloc[train]), y[train])
        model, X_test = getattr(model, "best_estimator_", model), clean.transform(X.iloc[test])
    first, last = np.quantile(y["time"][test], [0.1, 0.9])
    times = np.linspace(first, min(last, 0.999 * y["time"][test].max(), y["time"][train].max()), 20)
    survival = [curve(times) for curve in model.predict_survival_function(X_test)]
    index = concordance_index_censored(y["event"][test], y["time"][test], model.predict(X_test))[0]
    return {"concordance": index, "brier": integrated_brier_score(y, y[test], survival, times)}


jobs = [
    {"dataset": name, "fold": fold, "method": method}
    for method in OURS | PEERS
    for fold in range(3)
    for name in datasets
]
results = study.resume(args.results, jobs, run).drop(columns="fold")
print(results.pivot_table("concordance", "dataset", "method", sort=False).round(3).to_string())
print("\n", results.drop(columns="dataset").groupby("method", sort=False).mean().round(4))

"""Small, accurate, readable decision trees and scorecards, designed by evolution."""

from ._comparison import compare, friedman_test, make_baselines, plot_critical_difference
from ._criteria import Criterion
from ._editing import CardEditor, TreeEditor, edit_card, edit_tree
from ._estimators import (
    EvolvedSplitTreeClassifier,
    HeadDTClassifier,
    HeadDTRegressor,
    HeadDTSurvival,
    ScorecardClassifier,
    ScorecardRegressor,
    ScorecardSurvival,
)
from ._inspect.attributions import shap_values
from ._inspect.drift import drift_report
from ._inspect.leaf_table import leaf_report
from ._inspect.performance import performance_report
from ._inspect.reasons import explain_rows
from ._inspect.stability import check_stability
from ._model.tree import Tree
from ._search import ESCGESearch, MOHeadDTSearch
from ._ship.json_format import from_json, to_json
from ._ship.onnx_graph import to_onnx
from ._ship.python_source import export_python
from ._ship.sql import export_sql
from ._show.card_plot import plot_card
from ._show.drift_plot import plot_drift
from ._show.graphviz import export_graphviz
from ._show.latex import export_latex
from ._show.report import export_report
from ._show.rules import export_rules
from ._show.search_plots import plot_history, plot_pareto_front
from ._show.stability_plot import plot_stability
from ._show.survival_plot import plot_survival
from ._show.text import export_text
from ._show.tree_plot import plot_tree

__version__ = "0.4.0"
__all__ = [
    "CardEditor",
    "Criterion",
    "ESCGESearch",
    "EvolvedSplitTreeClassifier",
    "HeadDTClassifier",
    "HeadDTRegressor",
    "HeadDTSurvival",
    "MOHeadDTSearch",
    "ScorecardClassifier",
    "ScorecardRegressor",
    "ScorecardSurvival",
    "Tree",
    "TreeEditor",
    "check_stability",
    "compare",
    "drift_report",
    "edit_card",
    "edit_tree",
    "explain_rows",
    "export_graphviz",
    "export_latex",
    "export_python",
    "export_report",
    "export_rules",
    "export_sql",
    "export_text",
    "friedman_test",
    "from_json",
    "leaf_report",
    "make_baselines",
    "performance_report",
    "plot_card",
    "plot_critical_difference",
    "plot_drift",
    "plot_history",
    "plot_pareto_front",
    "plot_stability",
    "plot_survival",
    "plot_tree",
    "shap_values",
    "to_json",
    "to_onnx",
]

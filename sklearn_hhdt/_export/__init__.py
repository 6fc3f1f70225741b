"""A tree as text, rules, plots, SQL, Python, ONNX and explanations, all from one view of it."""

from .._estimators.base import BaseTreeClassifier
from .attributions import shap_values
from .graphviz import export_graphviz
from .json_format import from_json, to_json
from .latex import export_latex
from .leaf_table import leaf_report
from .onnx_graph import to_onnx
from .python_source import export_python
from .reasons import explain_rows
from .rules import export_rules
from .search_plots import plot_history, plot_pareto_front
from .sql import export_sql
from .text import as_html, export_text
from .tree_plot import plot_tree

BaseTreeClassifier._as_html = as_html

__all__ = [
    "explain_rows",
    "export_graphviz",
    "export_latex",
    "export_python",
    "export_rules",
    "export_sql",
    "export_text",
    "from_json",
    "leaf_report",
    "plot_history",
    "plot_pareto_front",
    "plot_tree",
    "shap_values",
    "to_json",
    "to_onnx",
]

"""Small, accurate, readable decision trees, designed by evolution."""

from ._comparison import compare, friedman_test, plot_critical_difference
from ._criteria import Criterion
from ._estimators import EvolvedSplitTreeClassifier, HeadDTClassifier
from ._export import (
    explain_rows,
    export_graphviz,
    export_latex,
    export_python,
    export_rules,
    export_sql,
    export_text,
    from_json,
    leaf_report,
    plot_history,
    plot_pareto_front,
    plot_tree,
    shap_values,
    to_json,
    to_onnx,
)
from ._induction.model.tree import Tree
from ._search import ESCGESearch, MOHeadDTSearch

__version__ = "0.2.0"
__all__ = [
    "Criterion",
    "ESCGESearch",
    "EvolvedSplitTreeClassifier",
    "HeadDTClassifier",
    "MOHeadDTSearch",
    "Tree",
    "compare",
    "explain_rows",
    "export_graphviz",
    "export_latex",
    "export_python",
    "export_rules",
    "export_sql",
    "export_text",
    "friedman_test",
    "from_json",
    "leaf_report",
    "plot_critical_difference",
    "plot_history",
    "plot_pareto_front",
    "plot_tree",
    "shap_values",
    "to_json",
    "to_onnx",
]

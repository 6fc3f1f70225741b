"""Small, accurate, readable decision trees, designed by evolution."""

from ._classifiers import EvolvedSplitTreeClassifier, HeadDTClassifier
from ._comparison import compare, friedman_test, plot_critical_difference
from ._criteria import Criterion
from ._explain import (
    export_graphviz,
    export_rules,
    export_text,
    from_json,
    plot_history,
    plot_pareto_front,
    plot_tree,
    to_json,
)
from ._induction.tree import Tree
from ._search import ESCGESearch, MOHeadDTSearch

__version__ = "0.1.0"
__all__ = [
    "Criterion",
    "ESCGESearch",
    "EvolvedSplitTreeClassifier",
    "HeadDTClassifier",
    "MOHeadDTSearch",
    "Tree",
    "compare",
    "export_graphviz",
    "export_rules",
    "export_text",
    "friedman_test",
    "from_json",
    "plot_critical_difference",
    "plot_history",
    "plot_pareto_front",
    "plot_tree",
    "to_json",
]

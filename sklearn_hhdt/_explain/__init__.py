"""Trees and searches as text, plots and JSON."""

from .graphviz import export_graphviz
from .json_format import from_json, to_json
from .rules import export_rules
from .search_plots import plot_history, plot_pareto_front
from .text import export_text
from .tree_plot import plot_tree

__all__ = [
    "export_graphviz",
    "export_rules",
    "export_text",
    "from_json",
    "plot_history",
    "plot_pareto_front",
    "plot_tree",
    "to_json",
]

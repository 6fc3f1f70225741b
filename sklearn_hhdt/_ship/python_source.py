"""A tree as a Python module that needs the standard library alone."""

import importlib.resources
from typing import Any

from .._kernels.arithmetic import TIE
from .._model.tree import formulas_of
from .._view.facts import IS_BLENDED, IS_HALTED, IS_MISSING, IS_UNSEEN, Facts
from .._view.lowering import lower_for
from .._view.view import TreeView

_HEAD = '''"""A decision tree. Each function takes a row, as a mapping by column name."""

import datetime
import math
from math import inf

'''


def export_python(model: Any) -> str:
    """Return the source of a module with ``predict``, ``predict_proba`` and ``explain``.

    Each takes a row: a mapping by column name (``"x0"``, ``"x1"`` and so on if there were none).
    ``None``, NaN and unseen categories are missing. Probabilities are a list, in the order of the
    module's ``CLASSES``. ``explain`` gives a dict of ``prediction``, ``leaf`` and ``reason``. The
    module needs the standard library alone. A regressor's has no ``predict_proba``.

    Parameters
    ----------
    model : fitted tree or search

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_python
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> module = {}
    >>> exec(export_python(tree), module)
    >>> module["predict"]({"x0": 3.5}), module["predict_proba"]({"x0": None})
    ('high', [0.5, 0.5])
    """
    tree = lower_for("export_python", model)
    view, answers = tree.view, tree.answers
    inputs = {}
    for place in tree.tested:
        name, sort, keys = tree.inputs[place]
        inputs[place] = name, sort, keys and {key: code for code, key in enumerate(keys)}
    forks = {
        node: (
            [x[:3] for x in fork.terms],
            fork.threshold,
            fork.listed,
            fork.children[0],
            fork.otherwise,
            fork.gaps,
        )
        for node, fork in tree.forks.items()
    }
    facts, leaves = Facts(view), [leaf for leaf in tree.leaves if leaf < view.tree.node_count]
    reasons = {leaf: list(map(tuple, facts.on_way_to(leaf))) for leaf in leaves}
    applied = {
        node: fork.children[view.applied_branches[node]] for node, fork in tree.forks.items()
    }
    wording = IS_MISSING, IS_UNSEEN, IS_BLENDED if tree.blends else IS_HALTED
    parts = "python_amounts.txt" if view.has_amounts else "python_classes.txt", "python_runner.txt"
    code = [(importlib.resources.files(__package__) / part).read_text("utf-8") for part in parts]
    return "".join(
        [
            _HEAD,
            _of_amounts(view) if view.has_amounts else _of_classes(view),
            _table("INPUTS", "column: (name, sort, the code of each category)", inputs),
            _table("FORKS", "node: (terms, threshold, child by code, first, other, gaps)", forks),
            _table("LEAVES", "node: its answers", {n: answers[n].tolist() for n in tree.leaves}),
            _table("FACTS", "leaf: [(columns, text, the text for fractions)]", reasons),
            f"GAP_CHILDREN = {applied!a}  # on the way to the leaf that is reported\n",
            f"STEPS = {facts.steps!a}  # of the columns that held whole numbers\n",
            f"IS_MISSING, IS_UNSEEN, ANSWERS_OTHERWISE = {wording!a}\n",
            "\n\n",
            "\n\n".join(code),
        ]
    )


def _of_classes(view: TreeView) -> str:
    return (
        f"CLASSES = {view.estimator.classes_.tolist()!a}\n"
        f"COSTS = {view.tree.costs.tolist()!a}  # [true][predicted], if any\n"
        f"CUTOFF = {view.cutoff and tuple(view.cutoff)!a}  # (class, threshold)\n"
        f"TIE = {TIE!a}\n"
    )


def _of_amounts(view: TreeView) -> str:
    formulas = {node: view.tree.formula(node) for node in formulas_of(view.tree)}
    legend = "leaf: (intercept, [(column, coefficient, low, high, value of a gap)])"
    return f"IS_LOG = {view.tree.is_log}\n" + _table("FORMULAS", legend, formulas)


def _table(name: str, legend: str, entries: dict[int, Any]) -> str:
    lines = "".join(f"    {key}: {value!a},\n" for key, value in entries.items())
    return f"\n# {legend}\n{name} = {{\n{lines}}}\n"

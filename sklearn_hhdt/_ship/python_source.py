"""A model as a Python module that needs the standard library alone."""

import importlib.resources
from typing import Any

from .._kernels.arithmetic import TIE
from .._model.targets import Classes
from .._model.terms import Terms
from .._view.card_view import MAX_REASONS, CardView, view_of
from .._view.facts import IS_BLENDED, IS_HALTED, IS_MISSING, IS_UNSEEN, Facts
from .._view.lowering import Lowered, lower, lower_for
from .._view.view import TreeView

_HEAD = '''"""A fitted model. Each function takes a row, as a mapping by column name."""

import datetime
import math
from math import inf

'''


def export_python(model: Any, *, times: Any = None) -> str:
    """Return the source of a module with ``predict``, ``predict_proba`` and ``explain``.

    Each takes a row: a mapping by column name (``"x0"``, ``"x1"`` and so on if there were none).
    ``None``, NaN and unseen categories are missing. Probabilities are a list, in the order of the
    module's ``CLASSES``. ``explain`` gives a dict of ``prediction``, ``leaf`` (or a card's
    ``points``) and ``reason``. The module needs the standard library alone. A regressor's has
    no ``predict_proba``.

    Parameters
    ----------
    model : fitted model or search
    times : sequence of float, default=None
        For a survival model: the horizons of the module's ``predict_survival`` and ``explain``.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_python
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> module = {}
    >>> exec(export_python(tree), module)
    >>> module["predict"]({"x0": 3.5}), module["predict_proba"]({"x0": None})
    ('high', [0.5, 0.5])
    """
    view = view_of(model, times=times)
    tree, inputs = lower_for("export_python", view), {}
    for place in tree.tested:
        name, sort, keys = tree.inputs[place]
        inputs[place] = name, sort, keys and {key: code for code, key in enumerate(keys)}
    forks = {
        node: (_plain(x.terms), x.threshold, x.listed, x.children[0], x.otherwise, x.gaps)
        for node, x in tree.forks.items()
    }
    leaves = {
        node: tree.answers[node].tolist() for root in tree.roots for node in tree.leaves(root)
    }
    formulas = {node: (*x[:-1], _plain(x.terms)) for node, x in tree.formulas.items()}
    kind = "python_classes.txt" if tree.decision else "python_amounts.txt"
    reasons = f"python_{'tree' if tree.is_one_tree else 'card'}_reasons.txt"
    survival = (
        dict(zip(tree.titles[1:], range(1, len(tree.titles)), strict=True))
        if view.target.horizons
        else {}
    )
    return "".join(
        [
            _HEAD,
            _of_classes(tree.decision) if tree.decision else "",
            f"BASE, ROOTS = {tree.base.tolist()}, {tree.roots}\n",
            f"LINK, (OFFSET, FACTOR) = {tree.link!a}, {tree.scaling}\n",
            f"SURVIVAL, HAZARDS = {survival}, {tree.hazards}  # places; the baseline's\n",
            _table("INPUTS", "column: (name, sort, the code of each category)", inputs),
            _table("FORKS", "node: (terms, threshold, child by code, first, other, gaps)", forks),
            _table("LEAVES", "node: its answers", leaves),
            _table("FORMULAS", "leaf: (place of the answer, is_log, intercept, terms)", formulas),
            _of_card(view, tree) if isinstance(view, CardView) else _of_reasons(view, tree),
            *map(_code, (kind, *["python_survival.txt"] * bool(view.target.horizons), reasons)),
            _code("python_runner.txt"),
        ]
    )


def _code(file: str) -> str:
    return "\n\n" + (importlib.resources.files(__package__) / file).read_text("utf-8")


def _plain(terms: Terms) -> list[tuple[Any, ...]]:
    return [(x.feature, x.coefficient, x.floor, x.clip and tuple(x.clip)) for x in terms]


def _of_classes(decision: Classes) -> str:
    return (
        f"CLASSES = {decision.classes.tolist()!a}\n"
        f"COSTS = {decision.costs.tolist()!a}  # [true][predicted], if any\n"
        f"CUTOFF = {decision.cutoff and tuple(decision.cutoff)!a}  # (class, threshold)\n"
        f"TIE = {TIE!a}\n"
    )


def _of_reasons(view: TreeView, tree: Lowered) -> str:
    facts, applied = Facts(view), lower(view, as_applied=True)
    reasons = {leaf: list(map(tuple, facts.on_way_to(leaf))) for leaf in applied.leaves()}
    children = {node: min(fork.gaps) for node, fork in applied.forks.items()}
    wording = IS_MISSING, IS_UNSEEN, IS_BLENDED if tree.blends else IS_HALTED
    return _table("FACTS", "leaf: [(columns, text, the text for fractions)]", reasons) + (
        f"GAP_CHILDREN = {children!a}  # on the way to the leaf that is reported\n"
        f"STEPS = {facts.steps!a}  # of the columns that held whole numbers\n"
        f"FLAGS = {facts.flags!a}  # and of those, the ones that held only 0 and 1\n"
        f"IS_MISSING, IS_UNSEEN, ANSWERS_OTHERWISE = {wording!a}\n"
    )


def _of_card(view: CardView, tree: Lowered) -> str:
    pairs = list(zip(tree.roots, view.predictor.owners, strict=True))
    columns = {
        feature: ([root for root, owner in pairs if owner == feature], mean.tolist())
        for feature, mean in view.mean_points.items()
    }
    return _table("COLUMNS", "column: (its roots, their mean points)", columns) + (
        f"RISK_SIGN = {view.risk_sign()}  # of more points; 0 if a move either way is a reason\n"
        f"MAX_REASONS, REASON_UNIT = {MAX_REASONS}, {view.reason_unit!a}\n"
    )


def _table(name: str, legend: str, entries: dict[int, Any]) -> str:
    lines = "".join(f"    {key}: {value!a},\n" for key, value in entries.items())
    return f"\n# {legend}\n{name} = {{\n{lines}}}\n"

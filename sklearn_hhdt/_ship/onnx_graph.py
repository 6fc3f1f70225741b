"""A model as an ONNX model."""

import warnings
from typing import Any

import numpy as np

from .._checks import check_flag
from .._compat.extras import need
from .._kernels.arithmetic import TIE
from .._model.targets import Classes
from .._view.lowering import TEXT, Input, Lowered, lower_for
from .._view.view import ModelView
from .binary_tree import Subject, as_binary
from .onnx_builder import Graph
from .onnx_routing import blend, find_leaves, in_batches

_OPSETS, _IR_VERSION = {"": 19, "ai.onnx.ml": 4}, 9
_OUTPUTS = ("label", "probabilities")
_BATCH_CELLS, _BLENDED_CELLS, _BATCH_ROWS = 2**20, 2**24, 2**14
_GAPS_AS_TEXT = ("None", "nan", "<NA>", "NaT")


def to_onnx(model: Any, *, all_columns: bool = True, times: Any = None) -> Any:
    """Return a model as an ONNX ``ModelProto``. It needs the ``onnx`` extra.

    There is an input of shape (n, 1) for each column, under its name. It is a string for
    categories of text, and otherwise a double: booleans are 0 and 1, and times are in seconds,
    datetimes since 1970 UTC. NaN and unknown strings are missing. The outputs are ``label``, of
    shape (n,), and ``probabilities``; or of a regressor, ``prediction``. The columns that the tree
    does not test may be left out.

    Parameters
    ----------
    model : fitted tree or search
    all_columns : bool, default=True
        False declares only the columns that are read. On a wide table that spares ONNX Runtime a
        warning for each of the others.
    times : sequence of float, default=None
        For a survival model: the horizons at which to give an output ``survival_<time>``.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, to_onnx
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> [output.name for output in to_onnx(tree).graph.output]
    ['label', 'probabilities']
    """
    onnx, tree = (
        need("onnx", "onnx", "to_onnx"),
        lower_for("to_onnx", ModelView(model, times=times)),
    )
    names = [given.name for given in tree.inputs]
    titles = _OUTPUTS if tree.decision else tree.titles
    if clash := {"", *titles} & set(names):
        raise ValueError(
            f"An ONNX input cannot be called {min(clash)!r}. Rename that column, and refit."
        )
    graph, needed = Graph.avoiding(onnx, names), set(tree.tested or [0])
    for place in range(len(names)) if check_flag("all_columns", all_columns) else sorted(needed):
        given = tree.inputs[place]
        dtype = object if given.sort == TEXT else float
        graph.inputs.append(graph.declared(given.name, dtype, ["n", 1]))
        if place not in needed:  # a default makes it optional
            graph.constant(np.empty((0, 1), dtype), given.name)
    results = _results(graph, tree)
    outputs = [
        graph.declared(graph.add("Identity", value, output=title), dtype, shape)
        for title, (value, dtype, shape) in zip(titles, results, strict=True)
    ]
    return onnx.helper.make_model(
        graph.build(outputs),
        opset_imports=[onnx.helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="sklearn_hhdt",
    )


def _class_array(classes: np.ndarray) -> np.ndarray:
    kinds = {"b": bool, "i": np.int64, "u": np.int64, "f": float}
    return classes.astype(kinds.get(classes.dtype.kind, object))


def _results(graph: Graph, tree: Lowered) -> list[tuple[str, Any, list[Any]]]:
    """Each with its type and its shape."""
    inputs = {place: _number_or_code(graph, tree.inputs[place]) for place in tree.tested}
    routed = [_route(graph, tree, root, inputs) for root in tree.roots]
    if tree.is_one_tree:
        answers, leaves = routed[0]
    else:
        answers, leaves = _through_link(graph, tree, [each for each, _ in routed]), ""
    if tree.decision is None:
        places = range(len(tree.titles))
        return [(graph.add("Gather", answers, at, axis=1), float, ["n"]) for at in places]
    classes = _class_array(tree.decision.classes)
    if leaves and tree.is_one_tree:
        labels = graph.add("Gather", classes[tree.decision.decide(tree.answers)], leaves)
    else:
        labels = graph.add("Gather", classes, _decision(graph, tree.decision, answers))
    return [(labels, classes.dtype, ["n"]), (answers, float, ["n", len(classes)])]


def _through_link(graph: Graph, tree: Lowered, parts: list[str]) -> str:
    rows = graph.add("Shape", tree.inputs[(tree.tested or [0])[0]].name)
    scores = graph.add("Sum", graph.add("Expand", tree.base, rows), *parts)
    if tree.scaling != (0, 1):
        scores = graph.add("Add", tree.scaling[0], graph.add("Mul", tree.scaling[1], scores))
    if tree.link == "logit":
        scores = graph.add("Mul", scores, np.array([-0.5, 0.5]))
    if tree.link in ("logit", "softmax"):
        return graph.add("Softmax", scores, axis=1)
    answers = graph.add("Exp", scores) if tree.link == "log" else scores
    if not tree.hazards:
        return answers
    survival = graph.add("Exp", graph.add("Mul", answers, -np.array(tree.hazards)))
    return graph.add("Concat", answers, survival, axis=1)


def _route(graph: Graph, tree: Lowered, root: int, inputs: dict[int, str]) -> tuple[str, str]:
    """What one root adds for each row; and, unless the tree blends, the row's leaf."""
    answers, (subjects, steps) = tree.answers, as_binary(tree, root)

    def work(body: Graph, batch: dict[int, str]) -> str:
        table = body.add("Concat", *(_value(body, each, tree, batch) for each in subjects), axis=1)
        leaves = find_leaves(body, steps, table)
        if tree.blends:
            return blend(body, steps, table, answers, body.add("Gather", answers, leaves))
        return leaves

    if root not in tree.forks:
        n_rows = graph.add("Shape", tree.inputs[(tree.tested or [0])[0]].name, end=1)
        leaves = graph.add("ConstantOfShape", n_rows, value=np.array([root]))
    else:
        read = {x.feature: inputs[x.feature] for subject in subjects for x in subject.terms}
        size = min(_BATCH_ROWS, _BATCH_CELLS // len(subjects))
        if tree.blends:  # a row without any value reaches every leaf
            size = min(size, _BLENDED_CELLS // (len(steps) * (answers.shape[1] + 8)))
            return in_batches(graph, read, max(size, 1), float, work), ""
        leaves = in_batches(graph, read, max(size, 1), np.int64, work)
    return _with_formulas(graph, tree, root, leaves), leaves


def _with_formulas(graph: Graph, tree: Lowered, root: int, leaves: str) -> str:
    plain, size = graph.add("Gather", tree.answers, leaves), len(tree.answers)
    if not (formulas := {n: tree.formulas[n] for n in tree.nodes(root) if n in tree.formulas}):
        return plain
    # A table of terms for each place in a formula, in which a leaf that has none there adds 0.
    features = np.unique([term.feature for each in formulas.values() for term in each.terms])
    terms = np.zeros((max(len(each.terms) for each in formulas.values()), size, 5))
    intercepts, is_replaced = np.zeros((size, 1)), np.zeros(tree.answers.shape, bool)
    for node, formula in formulas.items():
        intercepts[node], is_replaced[node, formula.output] = formula.intercept, True
        terms[: len(formula.terms), node] = [(*x[:2], *(x.clip or ())) for x in formula.terms]
    table = graph.add("Concat", *(tree.inputs[place].name for place in features), axis=1)
    total = graph.add("Gather", intercepts, leaves)
    for by_node in terms:
        places = graph.add("Gather", features.searchsorted(by_node[:, :1]), leaves)
        value = graph.add("GatherElements", table, places, axis=1)
        factor, low, high, fill = (graph.add("Gather", x, leaves) for x in by_node.T[1:, :, None])
        clipped = graph.add("Min", graph.add("Max", value, low), high)
        value = graph.add("Where", graph.add("IsNaN", value), fill, clipped)
        total = graph.add("Add", total, graph.add("Mul", factor, value))
    total = graph.add("Exp", total) if formula.is_log else total
    return graph.add("Where", graph.add("Gather", is_replaced, leaves), total, plain)


def _number_or_code(graph: Graph, given: Input) -> str:
    """A code is -1 for a missing or unseen category."""
    if given.keys is None:
        return given.name
    keys = np.array(given.keys, object if given.sort == TEXT else float)
    if len(set(keys.tolist())) < len(keys):
        raise ValueError(f"Column {given.name!r} has categories that are equal as doubles.")
    if clash := [key for key in given.keys if key in _GAPS_AS_TEXT]:
        warnings.warn(
            f"Column {given.name!r} has the category {clash[0]!r}, which is also how ONNX Runtime "
            "reads a gap in an array of objects. Feed gaps as a string that is no category.",
            stacklevel=5,
        )
    codes: dict[str, Any] = {
        "values_tensor": np.arange(len(keys)),
        "default_tensor": np.array([-1]),
    }
    return graph.add("LabelEncoder", given.name, domain="ai.onnx.ml", keys_tensor=keys, **codes)


def _value(graph: Graph, subject: Subject, tree: Lowered, inputs: dict[int, str]) -> str:
    if (keys := tree.inputs[subject.terms[0].feature].keys) is not None:
        codes = np.arange(len(keys))
        values = ~np.isin(codes, subject.group) if subject.group else codes
        return graph.add("Gather", np.append(values, np.nan), inputs[subject.terms[0].feature])
    total = ""
    for feature, coefficient, floor, *_ in subject.terms:
        value = inputs[feature]
        if floor is not None:
            raised = graph.add("Where", graph.add("Less", value, floor), floor, value)
            value = graph.add("Log", raised)
        value = value if coefficient == 1 else graph.add("Mul", coefficient, value)
        total = graph.add("Add", total, value) if total else value
    return total


def _decision(graph: Graph, decision: Classes, probabilities: str) -> str:
    cutoff, costs = decision.cutoff, decision.costs
    if cutoff is not None:
        chance = graph.add("Gather", probabilities, cutoff.positive, axis=1)
        is_positive = graph.add("GreaterOrEqual", chance, cutoff.threshold)
        return graph.add("Where", is_positive, cutoff.positive, 1 - cutoff.positive)
    merits = graph.add("MatMul", probabilities, -costs) if costs.size else probabilities
    best = graph.add("ReduceMax", merits, np.array([1]))
    # Not a product with 1 - TIE, which an optimiser may take for 1.
    bar = graph.add("Sub", best, graph.add("Mul", graph.add("Abs", best), TIE))
    ties = graph.cast(graph.add("GreaterOrEqual", merits, bar), np.float32)
    return graph.add("ArgMax", ties, axis=1, keepdims=0)

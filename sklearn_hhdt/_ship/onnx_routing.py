"""Sending rows down a binary tree in ONNX: whole, by its tree operator, or in shares."""

from collections.abc import Callable

import numpy as np

from .onnx_builder import Graph

_AXIS_0, _AXIS_1, _FLAT = np.array([0]), np.array([1]), np.array([-1])


def find_leaves(graph: Graph, steps: np.ndarray, table: str) -> str:
    """The node at which each row ends, unless it is blended.

    The operator compares doubles but answers in single precision, so it gives just that number.
    """
    links = np.concatenate([steps["first"], steps["second"]])
    leaves = ~links[links < 0]
    links[links < 0] = ids = len(steps) + np.arange(len(leaves))
    modes = np.where(steps["low"] == -np.inf, "BRANCH_LEQ", "BRANCH_EQ").tolist()

    def by_node(values: np.ndarray) -> list[int]:
        return [*values.astype(int).tolist(), *[0] * len(leaves)]

    found = graph.add(
        "TreeEnsembleRegressor",
        table,
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=by_node(np.zeros(len(steps))),
        nodes_nodeids=list(range(len(steps) + len(leaves))),
        nodes_modes=modes + ["LEAF"] * len(leaves),
        nodes_featureids=by_node(steps["subject"]),
        nodes_values_as_tensor=np.append(steps["high"], np.zeros(len(leaves))),
        nodes_truenodeids=by_node(links[: len(steps)]),
        nodes_falsenodeids=by_node(links[len(steps) :]),
        nodes_missing_value_tracks_true=by_node(steps["gap_share"] == 1),
        target_treeids=[0] * len(leaves),
        target_nodeids=ids.tolist(),
        target_ids=[0] * len(leaves),
        target_weights_as_tensor=leaves.astype(float),
    )
    return graph.cast(graph.add("Reshape", found, _FLAT), np.int64)


def blend(graph: Graph, steps: np.ndarray, table: str, answers: np.ndarray, plain: str) -> str:
    """``plain``, but with the answers of the rows that have a gap worked out again.

    Only those rows pay. The loop holds *parts*, each a share of a row at a step, and moves them all
    down a level at a time.
    """
    is_gap = graph.add("IsNaN", graph.add("ReduceSum", table, _AXIS_1))
    rows = graph.add("Reshape", graph.add("NonZero", graph.add("Reshape", is_gap, _FLAT)), _FLAT)
    cells, width = graph.add("Reshape", table, _FLAT), int(steps["subject"].max()) + 1

    def descend(body: Graph, _: str, totals: str, rows: str, at: str, shares: str) -> list[str]:
        subject, low, high, first, second, gap_share = (
            body.add("Gather", steps[name], at) for name in steps.dtype.names or ()
        )
        value = body.add("Gather", cells, body.add("Add", body.add("Mul", rows, width), subject))
        bounds = body.add("GreaterOrEqual", value, low), body.add("LessOrEqual", value, high)
        holds = body.add("And", *bounds)
        taken = body.add("Where", body.add("IsNaN", value), gap_share, body.cast(holds, float))
        taken = body.add("Mul", shares, taken)
        pairs = (rows, rows), (first, second), (taken, body.add("Sub", shares, taken))
        parts = [body.add("Concat", *pair, axis=0) for pair in pairs]
        is_alive, has_ended = body.add("Greater", parts[2], 0.0), body.add("Less", parts[1], 0)
        ended, going = (
            [body.add("Compress", each, wanted, axis=0) for each in parts]
            for wanted in [
                body.add("And", is_alive, x) for x in (has_ended, body.add("Not", has_ended))
            ]
        )
        goes_on = body.add("Greater", body.add("Size", going[0]), 0)
        return [goes_on, _with_answers(body, totals, answers, *ended), *going]

    def filled(value: float) -> str:
        return graph.add("ConstantOfShape", graph.add("Shape", rows), value=np.array([value]))

    start = graph.add("Where", is_gap, 0.0, plain)
    state = [(start, float), (rows, np.int64), (filled(0), np.int64), (filled(1.0), float)]
    n_levels = graph.add("Mul", graph.add("Sign", graph.add("Size", rows)), len(steps))
    return graph.repeat(n_levels, state, descend)[0]


def _with_answers(
    graph: Graph, totals: str, answers: np.ndarray, rows: str, ends: str, shares: str
) -> str:
    found = graph.add("Gather", answers, graph.add("Sub", -1, ends))
    added = graph.add("Mul", found, graph.add("Unsqueeze", shares, _AXIS_1))
    places = graph.add("Expand", graph.add("Unsqueeze", rows, _AXIS_1), graph.add("Shape", added))
    return graph.add("ScatterElements", totals, places, added, axis=0, reduction="add")


def in_batches(
    graph: Graph, inputs: dict[int, str], size: int, dtype: type, work: Callable[..., str]
) -> str:
    """``work(graph, inputs)`` on so many rows at a time, which bounds the memory."""
    n_rows = graph.add("Gather", graph.add("Shape", next(iter(inputs.values()))), 0)
    n_batches = graph.add("Max", graph.add("Div", graph.add("Add", n_rows, size - 1), size), 1)

    def next_batch(body: Graph, turn: str, done: str) -> list[object]:
        start = body.add("Mul", turn, np.array([size]))
        ends = start, body.add("Add", start, size), _AXIS_0
        batch = {place: body.add("Slice", name, *ends) for place, name in inputs.items()}
        return [True, body.add("SequenceInsert", done, work(body, batch))]

    empty = graph.add("SequenceEmpty", dtype=graph.kind(dtype))
    (done,) = graph.repeat(n_batches, [(empty, [dtype])], next_batch)
    return graph.add("ConcatFromSequence", done, axis=0)

"""A lowered tree with two-way tests alone, on a table of *subjects*, as ONNX's operator needs it.

ONNX Runtime's sets of categories differ between versions, and so does its handling of a subtree
that two tests share. So a group of categories is a subject of its own, and a multiway test a
search.
"""

import math
from typing import NamedTuple

import numpy as np

from .._model.terms import Terms
from .._view.lowering import Fork, Lowered

STEP = np.dtype(
    [
        ("subject", "i8"),
        ("low", "f8"),  # a value from low to high takes the first branch
        ("high", "f8"),
        ("first", "i8"),  # a step, or for a leaf ~node
        ("second", "i8"),
        ("gap_share", "f8"),  # of a missing value, that takes the first branch
    ]
)


class Subject(NamedTuple):
    terms: Terms
    group: tuple[int, ...] = ()  # if any, it is 0 for these codes, and 1 for the others


def as_binary(tree: Lowered, root: int) -> tuple[list[Subject], np.ndarray]:
    """The subjects, and STEP records of which the first is the root."""
    subjects: dict[Subject, int] = {}
    steps: list[list[float]] = []
    pending: list[tuple[list[float], int, int]] = [([0.0], 0, root)]

    def add(fork: Fork, group: tuple[int, ...], low: float, high: float, sides: list[range]) -> int:
        """Each side is a run of the fork's children, or the leaf at which a gap halts."""
        shares = [sum(fork.gaps.get(node, 0.0) for node in side) for side in sides]
        subject = subjects.setdefault(Subject(fork.terms, group), len(subjects))
        place, step = len(steps), [subject, low, high, 0, 0, shares[0] / (sum(shares) or 1)]
        steps.append(step)
        for field, side in zip((3, 4), sides, strict=True):
            if len(side) == 1:
                pending.append((step, field, side[0]))
            else:
                step[field] = among(fork, side)
        return place

    def among(fork: Fork, nodes: range) -> int:
        low, high, group, half = -math.inf, fork.threshold, tuple[int, ...](), len(nodes) // 2
        sides = [nodes[:half], nodes[half:]]
        if high is None and len(fork.children) > 2:
            high = nodes[half] - fork.children[0] - 0.5
        elif high is None:
            group, high = tuple(fork.listed), 0.5
            sides = sides if fork.otherwise == nodes[1] else sides[::-1]
            if len(group) == 1:
                low, high, group = group[0], group[0], ()
        return add(fork, group, low, high, sides)

    while pending:
        parent, field, node = pending.pop()
        if (fork := tree.forks.get(node)) is None:
            parent[field] = ~node
        elif (halt := min(fork.gaps)) in fork.children:
            parent[field] = among(fork, fork.children)
        else:
            sides = [fork.children, range(halt, halt + 1)]
            parent[field] = add(fork, (), -math.inf, math.inf, sides)
    return list(subjects), np.array(list(map(tuple, steps)), STEP)

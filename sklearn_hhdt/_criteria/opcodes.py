"""Formulas as arrays for a stack machine.

A program is a list of steps, each of which fills one register. All steps but the last depend on
the table of counts; the last combines their registers with the value terms. Many cuts share a
table, so the machine can run the earlier steps once for all of them.
"""

from typing import NamedTuple

import numpy as np

from .expression import SUMS, VALUE_TERMS, Expression, vocabulary

# Instructions that push a value, then those of one argument, then those of two.
NUMBER, REGISTER, KNOWN_WEIGHT, N_CLASSES, N_BRANCHES, CLASS = range(6)
MARGIN, SEPARATION, CELL, BRANCH = range(6, 10)
NEGATE, LOG10, LOG2, SQRT, EXP, SIN, COS, ABS = range(10, 18)
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MINIMUM, MAXIMUM = range(18, 25)

# Kinds of step.
PLAIN, SUM_CELLS, SUM_BRANCHES, SUM_CLASSES, GAIN, SPLIT_INFO, GINI_GAIN = range(7)

_OPCODES = {
    "number": NUMBER, "N": KNOWN_WEIGHT, "K": N_CLASSES, "B": N_BRANCHES, "margin": MARGIN,
    "separation": SEPARATION, "n_bc": CELL, "n_b": BRANCH, "n_c": CLASS,
    "neg": NEGATE, "log10": LOG10, "log2": LOG2, "sqrt": SQRT, "exp": EXP, "sin": SIN, "cos": COS,
    "abs": ABS, "+": ADD, "-": SUBTRACT, "*": MULTIPLY, "/": DIVIDE, "**": POWER,
    "min": MINIMUM, "max": MAXIMUM,
}  # fmt: skip
_STEP_KINDS = {
    "sum_cells": SUM_CELLS, "sum_branches": SUM_BRANCHES, "sum_classes": SUM_CLASSES,
    "gain": GAIN, "split_info": SPLIT_INFO, "gini_gain": GINI_GAIN,
}  # fmt: skip
_VARIES_BY_CUT = {*VALUE_TERMS, "gain", "split_info", "gini_gain"}

INSTRUCTION = np.dtype((np.record, [("opcode", "i8"), ("operand", "f8")]))
# A tabulated sum has summands that depend on one count only, so they can be looked up.
STEP = np.dtype((np.record, [(name, "i8") for name in ("kind", "start", "stop", "tabulated")]))


class Program(NamedTuple):
    instructions: np.ndarray
    steps: np.ndarray
    stack_depth: int
    uses_margin: bool
    uses_separation: bool
    values_in_sum: bool
    is_cell_sum: bool  # the whole formula is one tabulated sum over cells


def compile_formula(formula: Expression) -> Program:
    assembler = _Assembler()
    assembler.add_step(PLAIN, assembler.postfix(formula, hoist=True))
    instructions = np.array(assembler.instructions, dtype=INSTRUCTION)
    opcodes = instructions["opcode"]
    depths = np.cumsum((opcodes < NEGATE).astype(int) - (opcodes >= ADD))
    last_start = assembler.steps[-1][1]
    return Program(
        instructions,
        np.array(assembler.steps, dtype=STEP),
        stack_depth=int(depths.max()),
        uses_margin=bool((opcodes == MARGIN).any()),
        uses_separation=bool((opcodes == SEPARATION).any()),
        values_in_sum=bool(np.isin(opcodes[:last_start], (MARGIN, SEPARATION)).any()),
        is_cell_sum=formula.op == "sum_cells" and _can_tabulate(formula),
    )


def _can_tabulate(node: Expression) -> bool:
    if node.op not in ("sum_cells", "sum_branches"):
        return False
    barred = _VARIES_BY_CUT | ({"n_b"} if node.op == "sum_cells" else set())
    return not vocabulary(node) & barred


class _Assembler:
    def __init__(self) -> None:
        self.instructions: list[tuple[int, float]] = []
        self.steps: list[tuple[int, int, int, bool]] = []
        self._registers: dict[Expression, int] = {}

    def add_step(self, kind: int, code: list[tuple[int, float]], tabulated: bool = False) -> int:
        start = len(self.instructions)
        self.instructions += code
        self.steps.append((kind, start, len(self.instructions), tabulated))
        return len(self.steps) - 1

    def postfix(self, node: Expression, hoist: bool) -> list[tuple[int, float]]:
        """Code that leaves ``node`` on the stack; ``hoist`` makes steps of table-only parts."""
        hoists = hoist and node.args and vocabulary(node).isdisjoint(VALUE_TERMS)
        if hoists or node.op in _STEP_KINDS:
            return [(REGISTER, self._register(node))]
        code = []
        for arg in node.args:
            code += self.postfix(arg, hoist)
        return [*code, (_OPCODES[node.op], node.value)]

    def _register(self, node: Expression) -> int:
        if node not in self._registers:
            kind = _STEP_KINDS.get(node.op, PLAIN)
            body = node.args[0] if node.op in SUMS else node
            code = self.postfix(body, hoist=False) if node.args else []
            self._registers[node] = self.add_step(kind, code, _can_tabulate(node))
        return self._registers[node]

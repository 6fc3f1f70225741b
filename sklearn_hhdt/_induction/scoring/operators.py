"""The protected operators, applied in place to whole lanes.

A result that is not finite becomes NaN, and NaN survives every operator.

Each reads and writes its first lane, and only reads its second.
"""

import math

import numpy as np

from ..._compat.jit import inlined, vectorised
from ..._criteria import opcodes
from ..._criteria.expression import CANCELLATION
from ..._kernels.arithmetic import log2

_LOG10_OF_TWO = math.log10(2)
_SMALLEST_NORMAL = float(np.finfo(float).tiny)
_LIFT = 2.0**64


@inlined
def cancel(total: float, largest: float) -> float:
    """A sum, or 0 if it is only the rounding residue of its terms."""
    return 0.0 if abs(total) < CANCELLATION * largest else _finite(total)


@inlined
def _finite(x: float) -> float:
    return x + (x - x)


@inlined
def _log2(x: float) -> float:
    size = abs(x)
    subnormal = size < _SMALLEST_NORMAL
    result = log2(size * _LIFT if subnormal else size) - (64.0 if subnormal else 0.0)
    return result if size > 0 else size


@inlined
def _power(x: float, y: float) -> float:
    if y == 2:
        return _finite(x * x)
    if np.isnan(x) or np.isnan(y):
        return np.nan
    if x == 0 and y < 0:
        return 0.0
    return _finite(math.pow(x if y == np.floor(y) else abs(x), y))


@vectorised
def apply_unary(opcode: int, x: np.ndarray) -> None:
    if opcode == opcodes.NEGATE:
        for t in range(len(x)):
            x[t] = -x[t]
    elif opcode == opcodes.ABS:
        for t in range(len(x)):
            x[t] = abs(x[t])
    elif opcode == opcodes.SQRT:
        for t in range(len(x)):
            x[t] = math.sqrt(abs(x[t]))
    elif opcode == opcodes.EXP:
        for t in range(len(x)):
            x[t] = _finite(math.exp(x[t]))
    elif opcode == opcodes.SIN:
        for t in range(len(x)):
            x[t] = math.sin(x[t])
    elif opcode == opcodes.COS:
        for t in range(len(x)):
            x[t] = math.cos(x[t])
    else:
        factor = _LOG10_OF_TWO if opcode == opcodes.LOG10 else 1.0
        for t in range(len(x)):
            x[t] = factor * _log2(x[t])


@vectorised
def apply_binary(opcode: int, x: np.ndarray, y: np.ndarray) -> None:
    if opcode == opcodes.MULTIPLY:
        for t in range(len(x)):
            x[t] = _finite(x[t] * y[t])
    elif opcode == opcodes.DIVIDE:
        for t in range(len(x)):
            x[t] = _finite(x[t] / y[t]) if y[t] != 0 else x[t] - x[t]
    elif opcode == opcodes.POWER:
        for t in range(len(x)):
            x[t] = _power(x[t], y[t])
    elif opcode >= opcodes.MINIMUM:
        sign = 1.0 if opcode == opcodes.MAXIMUM else -1.0
        for t in range(len(x)):
            x[t] = y[t] if sign * y[t] > sign * x[t] else x[t] + (y[t] - y[t])
    else:
        sign = 1.0 if opcode == opcodes.ADD else -1.0
        for t in range(len(x)):
            x[t] = cancel(x[t] + sign * y[t], max(abs(x[t]), abs(y[t])))

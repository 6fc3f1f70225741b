"""Tolerances, and elementary functions written so that loops over them vectorise.

Only `sort_keys` writes to its argument.
"""

import math

import numpy as np

from .._compat.jit import helper, inlined

EPSILON = 1e-6  # weights closer than this are equal, and a smaller one is 0
TIE = 1e-9  # relative distance within which scores and class shares tie
LN2 = math.log(2)

_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_HALF_LN_TWO_PI = math.log(2 * math.pi) / 2


@inlined
def log2(x: float) -> float:
    """The logarithm of a positive, normal number, to within a few units in the last place."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    # ln m = 2 atanh s, and |s| < 0.172 for m within a factor of sqrt(2) from 1.
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    z2 = z * z
    z4 = z2 * z2
    low = (1 + z * (1 / 3)) + z2 * (1 / 5 + z * (1 / 7))
    high = (1 / 9 + z * (1 / 11)) + z2 * (1 / 13 + z * (1 / 15)) + z4 * (1 / 17 + z * (1 / 19))
    return np.int32(exponent) + s * (low + z4 * high) * (2 / LN2)


@inlined
def xlog2x(x: float) -> float:
    return x * log2(x) if x >= EPSILON else 0.0


@inlined
def exp_of_fraction(x: float) -> float:
    """exp(x) for x in [0, 1]: a Taylor series at x / 8, squared three times."""
    t = x / 8
    tail = 1 / 120 + t * (1 / 720 + t * (1 / 5040 + t * (1 / 40320 + t * (1 / 362880))))
    root = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * tail))))
    root *= root
    root *= root
    return root * root


@inlined
def log_factorial(x: float) -> float:
    """ln Γ(x + 1): Stirling's series at x + 9, stepped back down."""
    z = x + 9
    steps = ((x + 1) * (x + 2) * (x + 3) * (x + 4)) * ((x + 5) * (x + 6) * (x + 7) * (x + 8))
    w = 1 / (z * z)
    series = (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w * (1 / 1188))))) / z
    return ((z - 0.5) * log2(z) - log2(steps)) * LN2 - z + _HALF_LN_TWO_PI + series


@inlined
def snap(weight: float) -> float:
    """Remove the residue that fractional weights leave where there should be nothing."""
    return weight if weight >= EPSILON else 0.0


@inlined
def first_heaviest(weights: np.ndarray) -> int:
    best = 0
    for index in range(1, len(weights)):
        if weights[index] > weights[best] * (1 + TIE):
            best = index
    return best


@helper
def sort_keys(keys: np.ndarray) -> None:
    """Shell sort in place. Numba's own sort allocates, and is slow to compile."""
    gap = 1
    while gap < len(keys) // 3:
        gap = gap * 9 // 4 + 1
    while gap:
        for index in range(gap, len(keys)):
            key = keys[index]
            while index >= gap and keys[index - gap] > key:
                keys[index] = keys[index - gap]
                index -= gap
            keys[index] = key
        gap = max(1, gap * 4 // 9) if gap > 1 else 0

"""Eigenproblems whose variables differ greatly in size, by Jacobi's rotations.

This takes several times as long as `eigen`, whose errors are in proportion to the largest variable.
Here a small component errs only in proportion to the variables that load on it (Demmel and
Veselic, 1992).
"""

import numpy as np

from . import lanes
from .compiling import entry, formula
from .lanes import LaneArray, Lanes

_SWEEPS = 30


@entry
def graded_eigenpairs(covariance: np.ndarray, values: np.ndarray, vectors: np.ndarray) -> None:
    """Fill `values` (p, m) and `vectors` (p, p, m), unsorted. No convergence gives NaN."""
    packed, all_values = lanes.grouped(covariance), lanes.grouped(values)
    p = values.shape[0]
    matrix, basis = lanes.empty((p, p)), lanes.empty((p, p))
    for tile in range(packed.shape[0]):
        pair = 0
        for a in range(p):
            for b in range(a, p):
                matrix[a, b] = matrix[b, a] = packed[tile, pair]
                basis[a, b] = basis[b, a] = lanes.full(1 if a == b else 0)
                pair += 1
        settled = False
        for _ in range(_SWEEPS):
            settled = True
            for a in range(p):
                for b in range(a + 1, p):
                    settled &= not _annul(matrix, basis, a, b)
            if settled:
                break
        for a in range(p):
            all_values[a, tile] = matrix[a, a] if settled else lanes.full(np.nan)
            for b in range(p):
                lanes.grouped(vectors)[a, b, tile] = basis[a, b]


@formula
def _annul(matrix: LaneArray, basis: LaneArray, a: int, b: int) -> bool:
    """Rotate so that ``matrix[a, b]`` is 0. False if it was negligible already."""
    off, first, second = matrix[a, b], matrix[a, a], matrix[b, b]
    scale = lanes.sqrt(lanes.absolute(first)) * lanes.sqrt(lanes.absolute(second))
    needed = lanes.absolute(off) > 2.0**-53 * scale
    if not lanes.count(needed):
        return False
    ratio = 0.5 * (second - first) / off
    tangent = 1 / (ratio + lanes.copysign(lanes.sqrt(1 + ratio * ratio), ratio))
    tangent = lanes.where(needed, tangent, 0)
    cosine = 1 / lanes.sqrt(1 + tangent * tangent)
    _turn_rows(basis, a, b, cosine, tangent * cosine)
    _turn_rows(matrix, a, b, cosine, tangent * cosine)
    matrix[a, a], matrix[b, b] = first - tangent * off, second + tangent * off
    matrix[a, b] = matrix[b, a] = lanes.full(0)
    for c in range(matrix.shape[0]):
        matrix[c, a], matrix[c, b] = matrix[a, c], matrix[b, c]
    return True


@formula
def _turn_rows(table: LaneArray, a: int, b: int, cosine: Lanes, sine: Lanes) -> None:
    for c in range(table.shape[1]):
        first, second = table[a, c], table[b, c]
        table[a, c], table[b, c] = cosine * first - sine * second, sine * first + cosine * second

"""Many symmetric eigenproblems at once, one in each lane.

Householder reflections make each matrix tridiagonal, and QL sweeps make that diagonal (Golub and
Van Loan, chapter 8). Both are recorded and played backwards on the few vectors wanted. Every
step is orthogonal, so close eigenvalues need no special care.
"""

import numpy as np

from . import lanes
from .compiling import entry, formula, step
from .lanes import LaneArray, Lanes

_TINY = 1e-100  # nothing beside a trace of 1, yet its square is a normal float
_CONVERGED = 2.0**-54
_SWEEPS = 10  # for each eigenvalue; the slowest lane takes about three


@entry
def eigenpairs(
    covariance: np.ndarray, units: np.ndarray, values: np.ndarray, vectors: np.ndarray
) -> None:
    """Decompose the packed matrices of `Moments`, with each variable in its (p, m) `units`.

    Fills `values` (p, m), descending, and the leading `vectors` (q, p, m). A matrix that does not
    converge gives NaN.
    """
    packed, unit = lanes.grouped(covariance), lanes.grouped(units)
    all_values, all_vectors = lanes.grouped(values), lanes.grouped(vectors)
    p = values.shape[0]
    matrix, rows = lanes.empty((p, p)), lanes.empty((5, p))
    diagonal, beside, gains, order, vector = rows[0], rows[1], rows[2], rows[3], rows[4]
    rotations = lanes.empty((_SWEEPS * p * (p + 1) // 2, 2))
    sweeps = lanes.numbers(lanes.empty((p,)))
    for tile in range(packed.shape[0]):
        for a in range(p):
            vector[a] = 1 / unit[a if unit.shape[0] > 1 else 0, tile]
        trace = _unpack(packed[tile], vector, matrix)
        _tridiagonalise(matrix, diagonal, beside, gains, vector)
        turns = _diagonalise(diagonal, beside, rotations, sweeps)
        _sort(diagonal, order)
        for a in range(p):
            all_values[a, tile] = diagonal[a] * trace
        for component in range(vectors.shape[0]):
            for a in range(p):
                vector[a] = lanes.where(lanes.absolute(order[component] - a) < 0.5, 1, 0)
            _rotate_back(vector, rotations, turns, sweeps)
            _reflect_back(vector, matrix, gains)
            for a in range(p):
                all_vectors[component, a, tile] = vector[a]


@formula
def _unpack(packed: LaneArray, factors: LaneArray, matrix: LaneArray) -> Lanes:
    """Fill the upper triangle, scaled to a trace of 1. Returns the trace."""
    p = matrix.shape[0]
    trace, pair = lanes.full(0), 0
    for a in range(p):
        trace = trace + lanes.absolute(packed[pair]) * factors[a] * factors[a]
        pair += p - a
    pair = 0
    for a in range(p):
        factor = factors[a] / trace
        for b in range(a, p):
            matrix[a, b] = packed[pair] * factor * factors[b]
            pair += 1
    return trace


@step
def _tridiagonalise(
    matrix: LaneArray, diagonal: LaneArray, beside: LaneArray, gains: LaneArray, w: LaneArray
) -> None:
    """Reflection k is I - gains[k] v v', and row k of `matrix` keeps its v."""
    p = matrix.shape[0]
    for k in range(p - 1):
        first, rest = matrix[k, k + 1], lanes.full(0)
        for b in range(k + 2, p):
            rest = rest + matrix[k, b] * matrix[k, b]
        needed = rest > _TINY
        length = lanes.copysign(lanes.sqrt(first * first + rest), first)
        gain = lanes.where(needed, 1 / (length * (length + first)), 0)
        diagonal[k], beside[k], gains[k] = matrix[k, k], lanes.where(needed, -length, first), gain
        matrix[k, k + 1] = first + length
        # The rest of the matrix loses v w' + w v', where w = g A v - (g^2 v'A v / 2) v.
        for a in range(k + 1, p):
            w[a] = lanes.full(0)
        for a in range(k + 1, p):
            v_a = matrix[k, a]
            across = matrix[a, a] * v_a
            for b in range(a + 1, p):
                across = across + matrix[a, b] * matrix[k, b]
                w[b] = w[b] + matrix[a, b] * v_a
            w[a] = (w[a] + across) * gain
        overlap = lanes.full(0)
        for a in range(k + 1, p):
            overlap = overlap + w[a] * matrix[k, a]
        for a in range(k + 1, p):
            w[a] = w[a] - 0.5 * gain * overlap * matrix[k, a]
        for a in range(k + 1, p):
            v_a, w_a = matrix[k, a], w[a]
            for b in range(a, p):
                matrix[a, b] = matrix[a, b] - v_a * w[b] - w_a * matrix[k, b]
    diagonal[p - 1] = matrix[p - 1, p - 1]


@step
def _diagonalise(
    diagonal: LaneArray, beside: LaneArray, rotations: LaneArray, sweeps: np.ndarray
) -> int:
    """Sweep until each eigenvalue in turn splits off. Returns the number of rotations.

    The shift is explicit, so a sweep passes unharmed through a lane that has already split.
    """
    p = diagonal.shape[0]
    turns = 0
    for top in range(p - 1):
        sweeps[top] = 0
        while lanes.count(lanes.absolute(beside[top]) > _CONVERGED):
            if turns + p > rotations.shape[0]:
                diagonal[0] = lanes.full(np.nan)
                break
            shift = _wilkinson_shift(diagonal[top], diagonal[top + 1], beside[top])
            pivot, cosine, sine = diagonal[p - 1] - shift, lanes.full(1), lanes.full(0)
            for i in range(p - 2, top - 1, -1):
                pivot = lanes.where(lanes.absolute(pivot) < _TINY, _TINY, pivot)
                off, shifted = beside[i], diagonal[i] - shift
                carried, kept = cosine * off, cosine * pivot
                length = lanes.sqrt(pivot * pivot + off * off)
                beside[i + 1] = sine * length
                inverse = 1 / length
                cosine, sine = pivot * inverse, off * inverse
                pivot = (pivot * shifted - off * carried) * inverse
                diagonal[i + 1] = kept + sine * (cosine * carried + sine * shifted) + shift
                rotations[turns, 0], rotations[turns, 1] = cosine, sine
                turns += 1
            off = sine * pivot
            beside[top] = lanes.where(lanes.absolute(off) > _CONVERGED, off, 0)
            diagonal[top] = cosine * pivot + shift
            sweeps[top] += 1
    return turns


@formula
def _wilkinson_shift(first: Lanes, second: Lanes, off: Lanes) -> Lanes:
    """The eigenvalue of the leading 2 x 2 block that is nearer to `first`."""
    half = 0.5 * (second - first)
    root = lanes.sqrt(half * half + off * off) + _TINY
    return first - off * off / (half + lanes.copysign(root, half))


@formula
def _sort(values: LaneArray, order: LaneArray) -> None:
    """Sort each lane downwards by insertion, noting in `order` where each value was."""
    for last in range(values.shape[0]):
        value, place = values[last], lanes.full(last)
        for i in range(last):
            held, held_place = values[i], order[i]
            swap = value > held
            values[i], order[i] = (
                lanes.where(swap, value, held),
                lanes.where(swap, place, held_place),
            )
            value, place = lanes.where(swap, held, value), lanes.where(swap, held_place, place)
        values[last], order[last] = value, place


@formula
def _rotate_back(vector: LaneArray, rotations: LaneArray, turns: int, sweeps: np.ndarray) -> None:
    p = vector.shape[0]
    for top in range(p - 2, -1, -1):
        for _ in range(int(sweeps[top])):
            carried = vector[top]
            for i in range(top, p - 1):
                turns -= 1
                cosine, sine, following = rotations[turns, 0], rotations[turns, 1], vector[i + 1]
                vector[i] = sine * following + cosine * carried
                carried = cosine * following - sine * carried
            vector[p - 1] = carried


@formula
def _reflect_back(vector: LaneArray, matrix: LaneArray, gains: LaneArray) -> None:
    p = vector.shape[0]
    for k in range(p - 3, -1, -1):
        overlap = lanes.full(0)
        for b in range(k + 1, p):
            overlap = overlap + matrix[k, b] * vector[b]
        overlap = overlap * gains[k]
        for b in range(k + 1, p):
            vector[b] = vector[b] - overlap * matrix[k, b]

"""The moments of many windows in one descent of the tree.

With b = (1, x, y, z, x^2 + y^2 + z^2) for an observation and c = (1 - |u|^2/h^2, 2u/h^2, -1/h^2)
for a window, the bisquare weight is (c.b)^2, and the boxcar's is the same with 1/h^2 = 0. So all
the observations inside every window of a node *collapse* into sums weighted by the fifteen products
of b, one in each lane. The node's descendants inherit these, and visit only their ring.
"""

from typing import NamedTuple

import numpy as np

from . import lanes
from .compiling import entry, formula, step
from .kernels import BOXCAR, weight
from .lanes import WIDTH, LaneArray, Lanes
from .metrics import Metric, squared_distance
from .points import ROW
from .rings import Rings, narrow, offsets
from .sums import CHUNK, Adder, Moments, add, centre_on, clear, finish, new_adder, sum_count, tally
from .tiles import highest_new_level

# The fifteen products of b take the lanes of this many sets of sums. For each set and each term of
# b, the masks mark the lanes in which that term is the first factor, and the second.
_SETS = 16 // WIDTH
_FIRST, _SECOND = (
    np.eye(5, 6)[:, [*terms, 5]].reshape(5, _SETS, WIDTH).swapaxes(0, 1).reshape(_SETS, -1).copy()
    for terms in np.triu_indices(5)
)


class Discs(NamedTuple):
    """m windows, m a multiple of WIDTH."""

    centres: np.ndarray  # (3, m)
    bounds: np.ndarray  # (2, m) see `narrow`; only a first row above 0 lets observations collapse
    edge: np.ndarray  # (m,) the largest distance with weight
    steepness: np.ndarray  # (m,) 1 / radius^2
    own: np.ndarray  # (m,) the row that the window leaves out, or -1
    hole: float  # 0 leaves out every row at the centre, and -1 none
    kernel: int
    metric: Metric


@entry
def descend(z: np.ndarray, points: np.ndarray, rings: Rings, discs: Discs, out: Moments) -> None:
    """Fill `out` with the moments of every window."""
    root, columns = rings.points.shape[0] - 1, sum_count(z.shape[1])
    adder, sums = new_adder(z.shape[1]), lanes.empty((columns,))
    weights, rows = lanes.empty((CHUNK,)), lanes.numbers(lanes.empty((CHUNK // WIDTH,)))
    collapsed = lanes.empty((root + 1, _SETS, columns))
    counts = lanes.numbers(lanes.empty((root + 2,)))  # of collapsed observations, at each level
    counts[root + 1] = 0
    origin, zero = (0.0, 0.0, 0.0), lanes.full(0)
    for tile in range(discs.centres.shape[1] // WIDTH):
        for level in range(highest_new_level(tile, root), -1, -1):
            inside = narrow(points, rings, tile, level, discs.centres, discs.bounds)
            counts[level] = counts[level + 1] + inside
            if inside and not counts[level + 1]:
                # The first to collapse set the origin for the whole subtree. It lies in every
                # window, so no term of the polynomial is more than a few times 1.
                origin = (rings.inside[0, 0], rings.inside[1, 0], rings.inside[2, 0])
                centre_on(adder, z, rings.inside[ROW], inside)
            for part in range(_SETS if counts[level] else 0):
                own = collapsed[level, part]
                for column in range(columns):
                    own[column] = collapsed[level + 1, part, column] if counts[level + 1] else zero
                _collapse(own, part, rings.inside, inside, origin, z, weights, adder)

        centred = counts[0] > 0
        if centred:
            _expand(sums, collapsed[0], discs, tile, origin, weights)
        else:
            clear(sums)
        lanes.grouped(out.members)[tile] = lanes.full(counts[0])
        lanes.grouped(out.square_sum)[tile] = lanes.full(0)
        start = 0
        while start < rings.sizes[0]:
            start, size = weigh(discs, tile, rings, start, rows, weights)
            if not centred:
                centre_on(adder, z, rows, size)
                centred = True
            tally(weights, size, out, tile)
            add(sums, weights, z, rows, size, adder)
        finish(sums, adder.centre, out, tile)
        if counts[0]:
            _count_cancellation(collapsed[0, 0], out, tile)


@entry
def reach_tile(points: np.ndarray, rings: Rings, discs: Discs, tile: int) -> None:
    """Carry a descent that collapses nothing on to `tile`, the next in order."""
    for level in range(highest_new_level(tile, rings.points.shape[0] - 1), -1, -1):
        narrow(points, rings, tile, level, discs.centres, discs.bounds)


@entry
def list_tile(discs: Discs, tile: int, rings: Rings, rows: np.ndarray, weights: np.ndarray) -> int:
    """Write out the rows and weights of the tile just reached. Returns how many there are."""
    return weigh(discs, tile, rings, 0, rows, lanes.grouped(weights))[1]


@step
def weigh(
    discs: Discs, tile: int, rings: Rings, start: int, rows: np.ndarray, weights: LaneArray
) -> tuple[int, int]:
    """Fill `rows` and `weights` with those of the tile's ring, from `start`, that have any weight.

    Returns where to go on in the ring, and the number written.
    """
    ring, stop, room = rings.points[0], rings.sizes[0], weights.shape[0]
    centre = offsets(lanes.grouped(discs.centres), tile, (0.0, 0.0, 0.0))
    edge, own = lanes.grouped(discs.edge)[tile], lanes.grouped(discs.own)[tile]
    steepness = lanes.grouped(discs.steepness)[tile]
    size = 0
    for j in range(start, stop):
        if size == room:
            return j, size
        square = squared_distance(discs.metric, (ring[0, j], ring[1, j], ring[2, j]), centre)
        row = ring[ROW, j]
        member = (square <= edge * edge) & (square > discs.hole) & ((own < row) | (own > row))
        rows[size] = row
        weights[size] = lanes.where(member, weight(discs.kernel, square * steepness), 0)
        size += lanes.count(member) > 0
    return stop, size


@step
def _collapse(
    sums: LaneArray,
    part: int,
    inside: np.ndarray,
    count: int,
    origin: tuple,
    z: np.ndarray,
    weights: LaneArray,
    adder: Adder,
) -> None:
    first, second = lanes.grouped(_FIRST)[part], lanes.grouped(_SECOND)[part]
    for start in range(0, count, CHUNK):
        size = CHUNK if start + CHUNK < count else count - start
        for j in range(size):
            i = np.uintp(start + j)
            x, y = inside[0, i] - origin[0], inside[1, i] - origin[1]
            height = inside[2, i] - origin[2]
            b = (x, y, height, x * x + y * y + height * height)
            weights[j] = _pick(first, b) * _pick(second, b)
        add(sums, weights, z, inside[ROW][start:], size, adder)


@formula
def _pick(masks: LaneArray, b: tuple) -> Lanes:
    return masks[0] + masks[1] * b[0] + masks[2] * b[1] + masks[3] * b[2] + masks[4] * b[3]


@step
def _expand(
    sums: LaneArray, collapsed: LaneArray, discs: Discs, tile: int, origin: tuple, terms: LaneArray
) -> None:
    """Each window's sums over the collapsed observations."""
    x, y, z = offsets(lanes.grouped(discs.centres), tile, origin)
    steep = lanes.grouped(discs.steepness)[tile] * (0.0 if discs.kernel == BOXCAR else 1.0)
    c = (1 - steep * (x * x + y * y + z * z), 2 * steep * x, 2 * steep * y, 2 * steep * z, -steep)
    term = 0
    for first in range(5):
        for second in range(first, 5):
            terms[term] = c[first] * c[second] * (1 if first == second else 2)
            term += 1
    products = lanes.numbers(collapsed)
    for column in range(sums.shape[0]):
        total = lanes.full(0)
        for term in range(15):
            position = np.uintp(column * WIDTH + term % WIDTH)
            total = total + terms[term] * products[term // WIDTH, position]
        sums[column] = total


@step
def _count_cancellation(collapsed: LaneArray, out: Moments, tile: int) -> None:
    """A collapsed observation brings the rounding of a weight of 1, however small its own."""
    magnitude, unweighted = lanes.grouped(out.magnitude), lanes.numbers(collapsed)
    share, variables = 1 / lanes.grouped(out.weight_sum)[tile], out.mean.shape[0]
    square = variables + 1
    for a in range(variables):
        magnitude[a, tile] = magnitude[a, tile] + unweighted[square * WIDTH] * share
        square += variables - a

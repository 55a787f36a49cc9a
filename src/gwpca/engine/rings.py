"""The descent: each node of the tree of locations sorts the observations that its parent left.

An observation is outside every window of the node, inside every one, or in the *ring* between.
Only the ring is handed down, so a tile meets about sqrt(k) observations in place of k.

Take the node's centre as origin. Observation x is in the window of radius h at location u when

    |x|^2 - 2 (x - m).u  <=  h^2 - |u|^2 + 2 m.u

for any *pivot* m. Over the node's box the left side stays within a *span* about |x|^2, and the
right side between two *levels*. An adaptive radius changes smoothly, so a good pivot makes the
right side almost constant and the ring thin. A poor pivot costs time and never accuracy.
"""

import math
import mmap
from typing import NamedTuple

import numpy as np

from . import lanes
from .compiling import formula, step
from .lanes import WIDTH, LaneArray, Lanes
from .tiles import root_level

_ROUNDING = 1e-12


class Rings(NamedTuple):
    """The state of a descent: for each level, a table of observations as in `Points`."""

    points: np.ndarray  # (levels, 4, room)
    sizes: np.ndarray  # (levels + 1,) the last is the number of all observations
    inside: np.ndarray  # (4 or 0, room) what the latest node found inside every window, if wanted


class Node(NamedTuple):
    centre: tuple[float, float, float]
    half: tuple[float, float, float]  # half the sides of its box


def start_descent(
    points: np.ndarray, size: int, centres: np.ndarray, *, keep_inside: bool = False
) -> Rings:
    """Room for a descent over `size` observations."""
    levels = root_level(centres.shape[1] // WIDTH) + 1
    sizes = np.full(levels + 1, size)
    inside = _sparse_empty(len(points) if keep_inside else 0, points.shape[1])
    return Rings(_sparse_empty(levels, *points.shape), sizes, inside)


def _sparse_empty(*shape: int) -> np.ndarray:
    """An array of which little will be used. NumPy would clear 2 MB round each part touched."""
    size = 8 * math.prod(shape)
    if size < 2**22:
        return np.empty(shape)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY)).reshape(shape)


@step
def parent_ring(points: np.ndarray, rings: Rings, level: int) -> np.ndarray:
    return rings.points[level + 1] if level + 1 < rings.points.shape[0] else points


@step
def node_tiles(tile: int, level: int, tiles: int) -> range:
    stop = tile + (1 << level)
    return range(tile, stop if stop < tiles else tiles)


@step
def enclose(centres: LaneArray, tiles: range) -> Node:
    x, y, z = _side(centres, 0, tiles), _side(centres, 1, tiles), _side(centres, 2, tiles)
    return Node((x[0], y[0], z[0]), (x[1], y[1], z[1]))


@formula
def _side(centres: LaneArray, axis: int, tiles: range) -> tuple[float, float]:
    low, high = lanes.full(np.inf), lanes.full(-np.inf)
    for tile in tiles:
        low = lanes.minimum(low, centres[axis, tile])
        high = lanes.maximum(high, centres[axis, tile])
    first, last = lanes.least(low), lanes.greatest(high)
    middle = 0.5 * (first + last)
    return middle, (last - middle if last - middle > middle - first else middle - first)


@formula
def offsets(positions: LaneArray, index: int, origin: tuple) -> tuple[Lanes, Lanes, Lanes]:
    return (
        positions[0, index] - origin[0],
        positions[1, index] - origin[1],
        positions[2, index] - origin[2],
    )


@formula
def span(x: tuple, node: Node, pivot: tuple) -> tuple[Lanes, Lanes]:
    """The least and greatest of |x|^2 - 2 (x - m).u over the node, widened for rounding."""
    square = x[0] * x[0] + x[1] * x[1] + x[2] * x[2]
    swing = (
        lanes.absolute(x[0] - pivot[0]) * node.half[0]
        + lanes.absolute(x[1] - pivot[1]) * node.half[1]
        + lanes.absolute(x[2] - pivot[2]) * node.half[2]
    ) * (2 + _ROUNDING) + _ROUNDING * square
    return square - swing, square + swing


@step
def sort_out(
    parent: np.ndarray, rings: Rings, level: int, node: Node, pivot: tuple, low: float, high: float
) -> int:
    """Fill the ring of `level` and `rings.inside`, given the levels. Returns the number inside.

    Observations in the node's own box stay in the ring, where a window can leave them out.
    """
    candidates, ring, inside = lanes.grouped(parent), rings.points[level], rings.inside
    rows, in_ring, in_all = parent.shape[0], 0, 0
    for group in range((rings.sizes[level + 1] + WIDTH - 1) // WIDTH):
        x = offsets(candidates, group, node.centre)
        nearest, furthest = span(x, node, pivot)
        within = nearest <= high
        if not lanes.count(within):
            continue
        certain = (furthest < low) & (
            (lanes.absolute(x[0]) > node.half[0])
            | (lanes.absolute(x[1]) > node.half[1])
            | (lanes.absolute(x[2]) > node.half[2])
        )
        doubtful = within & ~certain
        for row in range(rows):
            lanes.append(ring, (row, in_ring), candidates[row, group], doubtful)
        in_ring += lanes.count(doubtful)
        for row in range(inside.shape[0]):
            lanes.append(inside, (row, in_all), candidates[row, group], certain)
        in_all += lanes.count(certain)
    for row in range(rows):
        lanes.append(ring, (row, in_ring), lanes.full(np.nan), lanes.full(1) > 0)
    rings.sizes[level] = in_ring
    return in_all


@step
def narrow(
    points: np.ndarray, rings: Rings, tile: int, level: int, centres: np.ndarray, bounds: np.ndarray
) -> int:
    """Descend to a node whose windows are known. Returns how many it newly found inside.

    `bounds` has two rows of straight-line distances: nearer than the first is inside a window,
    and further than the second is outside.
    """
    places, radii = lanes.grouped(centres), lanes.grouped(bounds)
    tiles = node_tiles(tile, level, places.shape[1])
    node = enclose(places, tiles)
    pivot = (0.0, 0.0, 0.0)
    pivot = (_slope(places, radii, tiles, node, pivot, 0), 0.0, 0.0)
    pivot = (pivot[0], _slope(places, radii, tiles, node, pivot, 1), 0.0)
    pivot = (pivot[0], pivot[1], _slope(places, radii, tiles, node, pivot, 2))
    low, high = lanes.full(np.inf), lanes.full(-np.inf)
    for index in tiles:
        u = offsets(places, index, node.centre)
        low = lanes.minimum(low, _level(radii[0, index] * (1 - _ROUNDING), u, pivot))
        high = lanes.maximum(high, _level(radii[1, index] * (1 + _ROUNDING), u, pivot))
    parent = parent_ring(points, rings, level)
    return sort_out(parent, rings, level, node, pivot, lanes.least(low), lanes.greatest(high))


@formula
def _level(radius: Lanes, u: tuple, pivot: tuple) -> Lanes:
    """h^2 - |u|^2 + 2 m.u"""
    return (
        radius * radius
        + u[0] * (2 * pivot[0] - u[0])
        + u[1] * (2 * pivot[1] - u[1])
        + u[2] * (2 * pivot[2] - u[2])
    )


@step
def _slope(
    places: LaneArray, radii: LaneArray, tiles: range, node: Node, pivot: tuple, axis: int
) -> float:
    """The pivot's coordinate on one more axis that flattens the level best, by least squares."""
    if node.half[axis] == 0:
        return 0.0
    along = level = product = square = lanes.full(0)
    for tile in tiles:
        u = offsets(places, tile, node.centre)
        height = _level(radii[1, tile], u, pivot)
        along, level = along + u[axis], level + height
        product, square = product + u[axis] * height, square + u[axis] * u[axis]
    mean = lanes.total(along) / (WIDTH * (tiles.stop - tiles.start))
    spread = lanes.total(square - mean * along)
    return -0.5 * lanes.total(product - mean * level) / spread if spread > 0 else 0.0

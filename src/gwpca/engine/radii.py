"""Adaptive radii: the exact distance from each location to its k-th nearest observation."""

import numpy as np

from . import lanes
from .compiling import entry, step
from .lanes import WIDTH, LaneArray, Lanes
from .metrics import EUCLIDEAN, Metric, squared_distance
from .points import ROW, Points
from .rings import (
    Node,
    Rings,
    enclose,
    narrow,
    node_tiles,
    offsets,
    parent_ring,
    sort_out,
    span,
    start_descent,
)
from .selection import bracket, extremes, select
from .tiles import highest_new_level


def adaptive_radii(observed: Points, centres: np.ndarray, k: int, metric: Metric) -> np.ndarray:
    """The radii of the tiled (3, m) `centres`."""
    near = observed.within(metric.stretch * observed.reach_of(k, centres), centres)
    radii, points = np.empty(centres.shape[1]), near.table[:ROW]
    rings = start_descent(points, near.size, centres)
    _straight_radii(points, rings, centres, k, radii)
    if metric.kind != EUCLIDEAN:
        bounds = np.outer([1 / metric.stretch, metric.stretch], radii)
        _metric_radii(points, rings, centres, bounds, k, metric, radii)
    return radii


@entry
def _straight_radii(
    points: np.ndarray, rings: Rings, centres: np.ndarray, k: int, radii: np.ndarray
) -> None:
    """Descend with no radius known: the levels are the k-th smallest ends of the spans."""
    places, results = lanes.grouped(centres), lanes.grouped(radii)
    root = rings.points.shape[0] - 1
    ends = lanes.empty((2, points.shape[1] // WIDTH))
    # For each level: the rank still sought in its ring, and the pivot for its children.
    state = lanes.numbers(lanes.empty((root + 2, 1)))
    state[root + 1, 0], state[root + 1, 1], state[root + 1, 2], state[root + 1, 3] = 0, 0, 0, k
    for tile in range(places.shape[1]):
        for level in range(highest_new_level(tile, root), -1, -1):
            node = enclose(places, node_tiles(tile, level, places.shape[1]))
            pivot = (state[level + 1, 0], state[level + 1, 1], state[level + 1, 2])
            rank = int(state[level + 1, 3])
            parent = parent_ring(points, rings, level)
            low, high = _levels(parent, rings.sizes[level + 1], rank, node, pivot, ends)
            rank -= sort_out(parent, rings, level, node, pivot, low, high)
            pivot = (0.0, 0.0, 0.0)
            if level and rank < k:
                pivot = _middle(rings.points[level], rings.sizes[level], node)
            state[level, 0], state[level, 1], state[level, 2] = pivot
            state[level, 3] = rank
        metric = Metric(EUCLIDEAN, 2.0, 1.0)
        results[tile] = _kth_distance(rings, places, tile, state[0, 3], metric)


@entry
def _metric_radii(
    points: np.ndarray,
    rings: Rings,
    centres: np.ndarray,
    bounds: np.ndarray,
    k: int,
    metric: Metric,
    radii: np.ndarray,
) -> None:
    """Descend between the `bounds` that straight lines set on another metric's radii."""
    places, results = lanes.grouped(centres), lanes.grouped(radii)
    root = rings.points.shape[0] - 1
    ranks = lanes.numbers(lanes.empty((root + 2,)))
    ranks[root + 1] = k
    for tile in range(places.shape[1]):
        for level in range(highest_new_level(tile, root), -1, -1):
            ranks[level] = ranks[level + 1] - narrow(points, rings, tile, level, centres, bounds)
        results[tile] = _kth_distance(rings, places, tile, ranks[0], metric)


@step
def _levels(
    parent: np.ndarray, size: int, rank: int, node: Node, pivot: tuple, ends: LaneArray
) -> tuple[float, float]:
    candidates = lanes.grouped(parent)
    least, greatest = lanes.full(np.inf), lanes.full(-np.inf)
    for group in range((size + WIDTH - 1) // WIDTH):
        nearest, furthest = span(offsets(candidates, group, node.centre), node, pivot)
        ends[0, group], ends[1, group] = nearest, furthest
        least, greatest = lanes.minimum(least, nearest), lanes.maximum(greatest, furthest)
    low = bracket(ends[0], size, rank, lanes.least(least), lanes.greatest(greatest))[0]
    return low, bracket(ends[1], size, rank, low, lanes.greatest(greatest))[1]


@step
def _middle(ring: np.ndarray, size: int, node: Node) -> tuple[float, float, float]:
    """The mean of a ring. A window that moves gains and loses evenly about this pivot."""
    candidates = lanes.grouped(ring)
    x = y = z = lanes.full(0)
    for group in range(size // WIDTH):
        offset = offsets(candidates, group, node.centre)
        x, y, z = x + offset[0], y + offset[1], z + offset[2]
    share = 1 / (size // WIDTH * WIDTH) if size >= WIDTH else 0.0
    return lanes.total(x) * share, lanes.total(y) * share, lanes.total(z) * share


@step
def _kth_distance(rings: Rings, places: LaneArray, tile: int, rank: float, metric: Metric) -> Lanes:
    ring, size = rings.points[0], rings.sizes[0]
    centre = (places[0, tile], places[1, tile], places[2, tile])
    squares = lanes.empty((size,))
    for j in range(size):
        squares[j] = squared_distance(metric, (ring[0, j], ring[1, j], ring[2, j]), centre)
    low, high = extremes(squares, size)
    return lanes.sqrt(select(squares, None, size, lanes.full(rank), low, high))

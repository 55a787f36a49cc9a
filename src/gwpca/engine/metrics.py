"""Distances between positions in three dimensions. Planar data has a third coordinate of 0."""

from typing import NamedTuple

import numpy as np

from . import lanes
from .compiling import formula
from .lanes import Lanes

EUCLIDEAN, CHEBYSHEV, MINKOWSKI, GEODESIC = range(4)

EQUATORIAL_RADIUS = 6378137.0  # of WGS84, in metres
FLATTENING = 1 / 298.257223563


class Metric(NamedTuple):
    """A distance. GEODESIC takes positions on a sphere of the equatorial radius."""

    kind: int = EUCLIDEAN
    power: float = 2.0
    # The tree prunes by straight lines. The straight line to anything in a window is at most
    # `stretch` times the window's radius, measured by this metric or by straight lines.
    stretch: float = 1.0


def minkowski(power: float, dimensions: int) -> Metric:
    if power == 2:
        return Metric()
    kind = CHEBYSHEV if np.isinf(power) else MINKOWSKI
    return Metric(kind, float(power), float(dimensions ** abs(1 / power - 0.5)))


def geodesic() -> Metric:
    # The ellipsoid changes an arc by a factor between 1 - 2f and 1 + f.
    return Metric(GEODESIC, stretch=1 + 4 * FLATTENING)


@formula
def squared_distance(metric: Metric, a: tuple, b: tuple) -> Lanes:
    """Between two (x, y, z), of which at least one holds lanes."""
    x, y, z = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    if metric.kind == EUCLIDEAN:
        return x * x + y * y + z * z
    if metric.kind == GEODESIC:
        distance = _andoyer_lambert(x, y, z, a[0] + b[0], a[1] + b[1], a[2] + b[2])
    else:
        distance = _minkowski(metric, lanes.absolute(x), lanes.absolute(y), lanes.absolute(z))
    return distance * distance


def distance_table(metric: Metric, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The (len(a), len(b)) distances between two sets of positions, in NumPy."""
    return np.sqrt(squared_distance(metric, tuple(a.T[:, :, None]), tuple(b.T[:, None, :])))


@formula
def _minkowski(metric: Metric, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    if metric.power == 1:
        return x + y + z
    longest = lanes.maximum(lanes.maximum(x, y), z)
    if metric.kind == CHEBYSHEV:
        return longest
    # Powers of ratios to the longest side cannot overflow.
    unit = 1 / lanes.maximum(longest, 1e-300)
    powers = _power(x * unit, metric.power) + _power(y * unit, metric.power)
    if lanes.count(z > 0):
        powers = powers + _power(z * unit, metric.power)
    return longest / _power(1 / lanes.maximum(powers, 1), 1 / metric.power)


@formula
def _power(ratio: Lanes, exponent: float) -> Lanes:
    """`ratio`, from 0 to 1, to a positive power."""
    return lanes.exp(lanes.maximum(exponent * lanes.log(lanes.maximum(ratio, 1e-300)), -700))


@formula
def _andoyer_lambert(
    x: Lanes, y: Lanes, z: Lanes, x_sum: Lanes, y_sum: Lanes, z_sum: Lanes
) -> Lanes:
    """Meeus's formula, from the difference and the sum of two positions.

    Over the sphere's diameter, their lengths are the sine and cosine of half the arc, and their
    third components are cos F sin G and sin F cos G.
    """
    apart, together = x * x + y * y + z * z, x_sum * x_sum + y_sum * y_sum + z_sum * z_sum
    sine = lanes.sqrt(apart) * (0.5 / EQUATORIAL_RADIUS)
    cosine = lanes.sqrt(together) * (0.5 / EQUATORIAL_RADIUS)
    half_arc = 2 * _arctan(sine / (1 + cosine))
    first = (3 * sine * cosine - half_arc) * z_sum * z_sum / lanes.maximum(together, 1e-300)
    second = (3 * sine * cosine + half_arc) * z * z / lanes.maximum(apart, 1e-300)
    return EQUATORIAL_RADIUS * (2 * half_arc + FLATTENING * (first - second))


@formula
def _arctan(tangent: Lanes) -> Lanes:
    """For 0 to 1, in operations that lanes have: halve the angle twice, then sum the series."""
    for _ in range(2):
        tangent = tangent / (1 + lanes.sqrt(1 + tangent * tangent))
    series = 0 * tangent
    for odd in range(21, 0, -2):
        series = 1 / odd - tangent * tangent * series
    return 4 * tangent * series

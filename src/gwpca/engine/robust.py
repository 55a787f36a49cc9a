"""The weighted minimum covariance determinant (MCD), as a filter on a window's weights.

Of all subsets that hold 75% of a window's weight, the MCD seeks the one whose covariance has the
least determinant. Observations far from it lose their weight, and the rest are decomposed as usual.
The observation that straddles the 75% counts in part, so that each step lowers the determinant.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from . import lanes
from .compiling import entry, formula, step
from .lanes import LaneArray, Lanes
from .selection import extremes, select
from .sums import Adder, add_all, centre_on, new_adder, sum_count
from .windows import Tile, Windows
from .workers import stop_if_cancelled

SUPPORT = 0.75
KEPT_QUANTILE = 0.975
_TRIAL_STEPS, _MOST_STEPS = 3, 200
_FLOOR = 1e-10  # of a variable's variance, so that a flat subset still gives distances


@cache
def _normal_theory(share: float, dimensions: int) -> tuple[float, float]:
    """The squared distance that holds `share` of a normal law, and what restores its variance."""
    from scipy.special import chdtr, chdtri

    limit = chdtri(dimensions, 1 - share)
    return float(limit), float(share / chdtr(dimensions + 2, limit))


@dataclass(frozen=True, eq=False)
class RobustWindows(Windows):
    """Windows without their outliers. One too small for the MCD is left empty."""

    whole: Windows
    z: np.ndarray

    @classmethod
    def within(cls, whole: Windows, z: np.ndarray) -> Self:
        return cls(whole.sample, whole.weighting, whole.places, whole.own, whole, z)

    @property
    def consistency(self) -> float:
        """What the variances of the kept observations must be multiplied by."""
        return _normal_theory(KEPT_QUANTILE, self.sample.rank)[1]

    def only(self, chosen: np.ndarray) -> Self:
        return replace(super().only(chosen), whole=self.whole.only(chosen))

    def tiles(self) -> Iterator[Tile]:
        rank = self.sample.rank
        limit = _normal_theory(KEPT_QUANTILE, rank)[0] * _normal_theory(SUPPORT, rank)[1]
        for rows, weights in self.whole.tiles():
            if len(rows):
                weights = weights * _inliers(self.z, rows, weights, limit, rank)
            yield Tile(rows, weights)


def _inliers(
    z: np.ndarray, rows: np.ndarray, weights: np.ndarray, limit: float, rank: int
) -> np.ndarray:
    """Which observations of a tile lie within squared distance `limit` of each window's MCD."""
    shares = (weights / np.maximum(weights.sum(axis=0), 1e-308)).ravel()
    starts = np.empty((3, shares.size))
    floors = np.empty(z.shape[1] * lanes.WIDTH)
    _starting_subsets(z, rows, shares, starts, floors)
    distances, log_determinants = np.empty(weights.shape), np.empty((len(starts), lanes.WIDTH))

    def concentrate(subset: np.ndarray, log_determinant: np.ndarray, steps: int) -> None:
        stride = steps if steps * len(rows) < 2**21 else 1  # between looks for a Ctrl-C
        for _ in range(0, steps, stride):
            stop_if_cancelled()
            if _concentrate(
                z, rows, shares, floors, stride, subset, distances.ravel(), log_determinant
            ):
                break

    # A few steps show which start is best (Rousseeuw and Van Driessen, 1999). It alone goes on.
    for subset, log_determinant in zip(starts, log_determinants, strict=True):
        concentrate(subset, log_determinant, _TRIAL_STEPS)
    best = (log_determinants <= log_determinants.min(axis=0) + 1e-9).argmax(axis=0)
    subset = np.ascontiguousarray(np.choose(best, starts.reshape(-1, *weights.shape)))
    concentrate(subset.ravel(), log_determinants[0], _MOST_STEPS)
    # As few observations as variables always lie in a plane, which says nothing of outliers.
    return (distances <= limit) & (np.count_nonzero(subset, axis=0) > rank)


@entry
def _starting_subsets(
    z: np.ndarray, rows: np.ndarray, shares: np.ndarray, starts: np.ndarray, floors: np.ndarray
) -> None:
    """Three sets of weights to start from, and each variable's floor.

    They are the whole window, the half nearest to its median, and the window with each observation
    shrunk on to a sphere about the median.
    """
    size, weights, subsets = len(rows), lanes.grouped(shares), lanes.grouped(starts)
    values, distances = lanes.empty((size,)), lanes.empty((size,))
    for j in range(size):
        distances[j] = lanes.full(0)
    for a in range(z.shape[1]):
        for j in range(size):
            values[j] = lanes.full(z[int(rows[j]), a])
        median = _quantile(values, weights, size, 0.5)
        typical = lanes.full(0)
        for j in range(size):
            values[j] = lanes.absolute(values[j] - median)
            typical = typical + weights[j] * values[j]
        spread = _quantile(values, weights, size, 0.5)
        spread = lanes.where(spread > 0, spread, lanes.where(typical > 0, typical, 1))
        lanes.grouped(floors)[a] = _FLOOR * spread * spread
        unit = 1 / spread
        for j in range(size):
            distances[j] = distances[j] + values[j] * unit * values[j] * unit
    middle = _quantile(distances, weights, size, 0.5)
    for j in range(size):
        subsets[0, j] = weights[j]
        subsets[1, j] = lanes.where(distances[j] <= middle, weights[j], 0)
        subsets[2, j] = weights[j] / (distances[j] + 0.1 * middle + _FLOOR)


@entry
def _concentrate(
    z: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    floors: np.ndarray,
    steps: int,
    subset: np.ndarray,
    distances: np.ndarray,
    log_determinant: np.ndarray,
) -> bool:
    """Replace the subset by the 75% nearest to it, up to `steps` times. True once it settles."""
    size, p = len(rows), z.shape[1]
    weights, chosen, squares = (
        lanes.grouped(shares),
        lanes.grouped(subset),
        lanes.grouped(distances),
    )
    adder, sums, factor = new_adder(p), lanes.empty((sum_count(p),)), lanes.empty((p + 1, p + 1))
    centre_on(adder, z, rows, size)
    latest = lanes.grouped(log_determinant)
    for _ in range(steps):
        add_all(sums, chosen, z, rows, adder)
        latest[0] = _cholesky(sums, lanes.grouped(floors), factor)
        _mahalanobis(z, rows, adder, factor, squares)
        if not _take_nearest(squares, weights, size, chosen):
            return True
    return False


@step
def _quantile(values: LaneArray, shares: LaneArray, size: int, level: float) -> Lanes:
    low, high = extremes(values, size)
    # Just under the level, so that equal weights which reach it exactly do so despite rounding.
    return select(values, shares, size, lanes.full(level - 1e-12), low, high)


@step
def _cholesky(sums: LaneArray, floors: LaneArray, factor: LaneArray) -> Lanes:
    """Factor the moments of (1, z) as L D L'. Returns the covariance's log determinant.

    Eliminating the 1 removes the mean. `factor` gets L below its diagonal and 1 / D on it.
    """
    order, share, pair = factor.shape[0], 1 / sums[0], 0
    for a in range(order):
        for b in range(a, order):
            factor[b, a] = sums[pair] * share
            pair += 1
    log_determinant = lanes.full(0)
    for a in range(order):
        pivot = lanes.maximum(factor[a, a], floors[a - 1]) if a else factor[0, 0]
        log_determinant = log_determinant + lanes.log(pivot)
        factor[a, a] = 1 / pivot
        for b in range(order - 1, a, -1):
            multiple = factor[b, a] * factor[a, a]
            for c in range(a + 1, b + 1):
                factor[b, c] = factor[b, c] - multiple * factor[c, a]
            factor[b, a] = multiple
    return log_determinant


@step
def _mahalanobis(
    z: np.ndarray, rows: np.ndarray, adder: Adder, factor: LaneArray, squares: LaneArray
) -> None:
    p, centre = z.shape[1], adder.centre
    solved = lanes.empty((p,))
    for j in range(len(rows)):
        row, square = np.uintp(rows[j]), lanes.full(0)
        for a in range(p):
            rest = z[row, a] - centre[a] - factor[a + 1, 0]
            for b in range(a):
                rest = rest - factor[a + 1, b + 1] * solved[b]
            solved[a] = rest
            square = square + rest * rest * factor[a + 1, a + 1]
        squares[j] = square


@formula
def _take_nearest(squares: LaneArray, shares: LaneArray, size: int, subset: LaneArray) -> bool:
    """Make the subset the nearest 75% of the weight. True if that changed it."""
    limit = _quantile(squares, shares, size, SUPPORT)
    nearer = tied = change = lanes.full(0)
    for j in range(size):
        nearer = nearer + lanes.where(squares[j] < limit, shares[j], 0)
        tied = tied + lanes.where((squares[j] >= limit) & (squares[j] <= limit), shares[j], 0)
    part = (SUPPORT - nearer) / tied
    for j in range(size):
        taken = lanes.where(squares[j] < limit, 1, lanes.where(squares[j] <= limit, part, 0))
        change = change + lanes.absolute(taken * shares[j] - subset[j])
        subset[j] = taken * shares[j]
    return lanes.count(change > 1e-12) > 0

"""Weighted sums of 1, z and zz', from which a window's mean and covariance follow.

The sums are the products of the pairs (a, b), a <= b, of (1, z), row by row. They are taken about
a `centre` near the window's mean, so that little cancels when the mean is removed.
"""

from typing import NamedTuple

import numpy as np

from . import lanes
from .compiling import entry, formula, step
from .lanes import WIDTH, LaneArray

CHUNK = 128  # observations at a time: their weights and values stay in the first-level cache
_COLUMNS = 6  # sums at a time: they stay in registers


class Moments(NamedTuple):
    """The moments of m windows, m a multiple of WIDTH."""

    covariance: np.ndarray  # (tiles, pairs * WIDTH) the upper triangle, row by row
    mean: np.ndarray  # (p, m)
    magnitude: np.ndarray  # (p, m) a variance's rounding error is about eps times this
    weight_sum: np.ndarray  # (m,)
    square_sum: np.ndarray  # (m,) of the weights that were met one by one
    members: np.ndarray  # (m,) observations of positive weight

    def variances(self) -> np.ndarray:
        """(p, m)"""
        p = len(self.mean)
        return self.covariances([a * p - a * (a - 1) // 2 for a in range(p)])

    def covariances(self, pairs: list[int] | slice = slice(None)) -> np.ndarray:
        """(pairs, m)"""
        by_tile = self.covariance.reshape(len(self.covariance), -1, WIDTH)[:, pairs]
        return np.ascontiguousarray(by_tile.swapaxes(0, 1)).reshape(-1, len(self.weight_sum))


def empty_moments(variables: int, tiles: int) -> Moments:
    rows = np.empty((2 * variables + 3, tiles * WIDTH))
    covariance = np.empty((tiles, variables * (variables + 1) // 2 * WIDTH))
    return Moments(covariance, rows[3 : 3 + variables], rows[3 + variables :], *rows[:3])


class Adder(NamedTuple):
    """Scratch space for `add`."""

    centre: np.ndarray  # (p,)
    offsets: np.ndarray  # (CHUNK,) where each row starts in z
    values: LaneArray  # (p + 1, CHUNK / WIDTH) 1 and the centred variables, side by side
    products: LaneArray  # (_COLUMNS, CHUNK / WIDTH)


@step
def new_adder(variables: int) -> Adder:
    values = lanes.empty((variables + 1, CHUNK // WIDTH))
    for a in range(variables + 1):
        for group in range(CHUNK // WIDTH):
            values[a, group] = lanes.full(1)
    centre = lanes.numbers(lanes.empty((variables // WIDTH + 1,)))
    return Adder(centre, np.empty(CHUNK, np.intp), values, lanes.empty((_COLUMNS, CHUNK // WIDTH)))


@formula
def sum_count(variables: int) -> int:
    pairs = (variables + 1) * (variables + 2) // 2
    return pairs + -pairs % _COLUMNS


@step
def clear(sums: LaneArray) -> None:
    for column in range(sums.shape[0]):
        sums[column] = lanes.full(0)


@step
def centre_on(adder: Adder, z: np.ndarray, rows: np.ndarray, size: int) -> None:
    """Centre on the mean of a few of `size` rows."""
    stride = 1 + size // 8
    count = (size + stride - 1) // stride if size else 1
    for a in range(z.shape[1]):
        total = 0.0
        for j in range(0, size, stride):
            total += z[int(rows[j]), a]
        adder.centre[a] = total / count


@step
def add(
    sums: LaneArray, weights: LaneArray, z: np.ndarray, rows: np.ndarray, size: int, adder: Adder
) -> None:
    """Add `size` observations, at most CHUNK, each with its own weight in every lane.

    This is a matrix product, and most of the engine's time.
    """
    variables, (centre, offsets, values, products) = z.shape[1], adder
    groups, factors = (size + WIDTH - 1) // WIDTH, lanes.numbers(products)
    for j in range(size):
        offsets[j] = int(rows[j]) * variables
    for j in range(size, groups * WIDTH):
        offsets[j] = 0
    for group in range(groups):
        for a in range(variables):
            values[a + 1, group] = lanes.take(z, offsets, group * WIDTH, a) - centre[a]
    a = b = 0
    for first in range(0, sums.shape[0], _COLUMNS):
        for column in range(_COLUMNS):
            for group in range(groups):
                products[column, group] = values[a, group] * values[b, group]
            if b < variables:
                b += 1
            elif a < variables:
                a = b = a + 1
        s0, s1, s2 = sums[first], sums[first + 1], sums[first + 2]
        s3, s4, s5 = sums[first + 3], sums[first + 4], sums[first + 5]
        for j in range(size):
            w = weights[j]
            s0, s1, s2 = s0 + w * factors[0, j], s1 + w * factors[1, j], s2 + w * factors[2, j]
            s3, s4, s5 = s3 + w * factors[3, j], s4 + w * factors[4, j], s5 + w * factors[5, j]
        sums[first], sums[first + 1], sums[first + 2] = s0, s1, s2
        sums[first + 3], sums[first + 4], sums[first + 5] = s3, s4, s5


@step
def tally(weights: LaneArray, size: int, moments: Moments, tile: int) -> None:
    """Add to the tile's count of members and sum of squared weights."""
    members, squares = lanes.grouped(moments.members), lanes.grouped(moments.square_sum)
    count, square = members[tile], squares[tile]
    for j in range(size):
        count = lanes.where(weights[j] > 0, count + 1, count)
        square = square + weights[j] * weights[j]
    members[tile], squares[tile] = count, square


@step
def finish(sums: LaneArray, centre: np.ndarray, moments: Moments, tile: int) -> None:
    """Turn a tile's sums into its moments."""
    covariance, mean = lanes.grouped(moments.covariance), lanes.grouped(moments.mean)
    magnitude, variables = lanes.grouped(moments.magnitude), moments.mean.shape[0]
    lanes.grouped(moments.weight_sum)[tile] = sums[0]
    share = 1 / sums[0]
    pair = 0
    for a in range(variables):
        offset = sums[1 + a] * share
        mean[a, tile] = centre[a] + offset
        # The last term puts in doubt a variable that is constant but for rounding.
        magnitude[a, tile] = sums[1 + variables + pair] * share + 1e-20 * centre[a] * centre[a]
        for b in range(a, variables):
            covariance[tile, pair] = (sums[1 + variables + pair] - offset * sums[1 + b]) * share
            pair += 1


@entry
def listed_moments(
    z: np.ndarray, rows: np.ndarray, weights: np.ndarray, moments: Moments, tile: int
) -> None:
    """The moments of one tile whose rows, as floats, and WIDTH weights for each are written out."""
    adder, sums = new_adder(z.shape[1]), lanes.empty((sum_count(z.shape[1]),))
    centre_on(adder, z, rows, len(rows))
    add_all(sums, lanes.grouped(weights), z, rows, adder)
    lanes.grouped(moments.members)[tile] = lanes.grouped(moments.square_sum)[tile] = lanes.full(0)
    tally(lanes.grouped(weights), len(rows), moments, tile)
    finish(sums, adder.centre, moments, tile)


@step
def add_all(
    sums: LaneArray, weights: LaneArray, z: np.ndarray, rows: np.ndarray, adder: Adder
) -> None:
    """The sums of any number of observations, from 0."""
    clear(sums)
    for start in range(0, len(rows), CHUNK):
        size = CHUNK if start + CHUNK < len(rows) else len(rows) - start
        add(sums, weights[start:], z, rows[start:], size, adder)

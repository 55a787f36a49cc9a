"""A block of windows, which gives either their moments or their weights written out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from .descent import Discs, descend, list_tile, reach_tile
from .kernels import NEGLIGIBLE, Kernel, edges, weight
from .lanes import WIDTH
from .metrics import EUCLIDEAN, Metric
from .radii import adaptive_radii
from .rings import Rings, start_descent
from .sample import KernelFunction, Sample, Weighting
from .sums import Moments, empty_moments, listed_moments
from .tiles import tiled
from .workers import stop_if_cancelled

_UNLIMITED = 1e60  # a radius that gives every weight 1, and whose fourth power is still a float


class Tile(NamedTuple):
    """Up to WIDTH windows, written out."""

    rows: np.ndarray  # (size,) the observations in any of them, as floats
    weights: np.ndarray  # (size, WIDTH)


@dataclass(frozen=True, eq=False)
class Windows(ABC):
    """The windows at m places."""

    sample: Sample
    weighting: Weighting
    places: np.ndarray
    own: np.ndarray  # (m,) the observation at which each window stands, or -1

    def __len__(self) -> int:
        return len(self.places)

    @abstractmethod
    def tiles(self) -> Iterator[Tile]:
        """Every weight, a tile at a time."""

    def each(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each window's rows and their weights, all positive."""
        for start, tile in zip(range(0, len(self), WIDTH), self.tiles(), strict=True):
            rows = tile.rows.astype(np.intp)
            for weights in tile.weights.T[: len(self) - start]:
                stop_if_cancelled()
                members = np.flatnonzero(weights)
                yield rows[members], weights[members]

    def sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each window's total weight, and its effective size, sum(w)^2 / sum(w^2)."""
        moments = self.moments(np.empty((len(self.sample), 0)), collapse=False)
        totals, squares = moments.weight_sum[: len(self)], moments.square_sum[: len(self)]
        effective = totals**2 / np.maximum(squares, 1e-300)
        if len(faint := np.flatnonzero(totals < 1e-6)):  # negligible weights may count here
            for i, (_, weights) in zip(faint, self.only(faint).each(), strict=True):
                totals[i] = weights.sum()
                effective[i] = 1 / np.sum((weights / totals[i]) ** 2) if len(weights) else 0
        return totals, effective

    def only(self, chosen: np.ndarray) -> Self:
        return replace(self, places=self.places[chosen], own=self.own[chosen])

    def moments(self, z: np.ndarray, *, collapse: bool = True) -> Moments:
        """The moments of `z`. With `collapse`, their `square_sum` may be incomplete."""
        moments = empty_moments(z.shape[1], -(-len(self) // WIDTH))
        for index, tile in enumerate(self.tiles()):
            listed_moments(z, tile.rows, tile.weights.ravel(), moments, index)
        return moments


@dataclass(frozen=True, eq=False)
class TreeWindows(Windows):
    """Named kernels and metrics, by compiled descent."""

    kernel: Kernel
    metric: Metric
    radii: np.ndarray

    def only(self, chosen: np.ndarray) -> Self:
        return replace(super().only(chosen), radii=self.radii[chosen])

    def tiles(self) -> Iterator[Tile]:
        points, rings, discs = self._start(whole=True, collapse=False)
        for index in range(-(-len(self) // WIDTH)):
            stop_if_cancelled()
            reach_tile(points, rings, discs, index)
            rows, weights = np.empty(rings.sizes[0]), np.empty((rings.sizes[0], WIDTH))
            size = list_tile(discs, index, rings, rows, weights.ravel())
            yield Tile(rows[:size], weights[:size])

    def moments(self, z: np.ndarray, *, collapse: bool = True) -> Moments:
        collapse = collapse and self.kernel.polynomial and self.metric.kind == EUCLIDEAN
        points, rings, discs = self._start(whole=False, collapse=collapse)
        moments = empty_moments(z.shape[1], -(-len(self) // WIDTH))
        descend(z, points, rings, discs, moments)
        if self.kernel.reach < self.kernel.support and z.shape[1]:
            # What the negligible weights could add: sum((z - mean)^2) <= 2 sum(z^2) + 2 n mean^2.
            squares = self.sample.gram.diagonal()[:, None] + len(z) * moments.mean**2
            moments.magnitude[:] += (
                2 * NEGLIGIBLE / np.finfo(float).eps * squares / moments.weight_sum
            )
        return moments

    def _start(self, *, whole: bool, collapse: bool) -> tuple[np.ndarray, Rings, Discs]:
        centres, leave_out = tiled(self.places.T), self.weighting.leave_out
        edge, steepness = edges(self.kernel, tiled(self.radii), np.abs(centres).max(axis=0), whole)
        bounds = np.multiply.outer([float(collapse), self.metric.stretch], edge)
        own, hole = tiled(self.own), 0.0 if leave_out == "place" else -1.0
        discs = Discs(centres, bounds, edge, steepness, own, hole, self.kernel.kind, self.metric)
        near = self.sample.points.within(bounds[1].max(), centres)
        rings = start_descent(near.table, near.size, centres, keep_inside=collapse)
        return near.table, rings, discs


class TableWindows(Windows):
    """Precomputed distances or the user's own kernel, in NumPy."""

    @property
    def radii(self) -> np.ndarray:
        return self._radii(self.sample.distances(self.places))

    def _radii(self, distances: np.ndarray) -> np.ndarray:
        bandwidth = self.weighting.bandwidth
        if self.weighting.adaptive:
            return np.partition(distances, int(bandwidth) - 1, axis=1)[:, int(bandwidth) - 1]
        return np.full(len(distances), min(bandwidth, _UNLIMITED), float)

    def tiles(self) -> Iterator[Tile]:
        for start in range(0, len(self), WIDTH):
            stop_if_cancelled()
            distances = self.sample.distances(self.places[start : start + WIDTH])
            weights = self._weights(distances)
            if self.weighting.leave_out == "place":
                weights[distances == 0] = 0
            if self.weighting.leave_out:
                weights[np.arange(len(weights)), self.own[start : start + WIDTH]] = 0
            rows = np.flatnonzero(weights.any(axis=0))
            yield Tile(rows.astype(float), tiled(weights.take(rows, axis=1).T))

    def _weights(self, distances: np.ndarray) -> np.ndarray:
        kernel, radii = self.weighting.kernel, self._radii(distances)
        if not isinstance(kernel, Kernel):
            return np.array([_call(kernel, *pair) for pair in zip(distances, radii, strict=True)])
        edge, steepness = edges(kernel, radii[:, None], 0.0, whole=True)
        weights = weight(kernel.kind, np.minimum(distances, edge) ** 2 * steepness)
        return weights * (distances <= edge)


def _call(kernel: KernelFunction, distances: np.ndarray, radius: float) -> np.ndarray:
    if radius == 0:
        return (distances == 0).astype(float)
    weights = np.asarray(kernel(distances.copy(), float(radius)), dtype=float)
    if weights.shape != distances.shape or not 0 <= weights.min() <= weights.max() < np.inf:
        raise ValueError(
            "The kernel function must return one finite weight, 0 or more, for each distance."
        )
    return weights


def open_windows(
    sample: Sample, weighting: Weighting, places: np.ndarray, own: np.ndarray | None = None
) -> Windows:
    """The windows at `places`. `own` gives their rows in the sample, for leaving out."""
    own = np.full(len(places), -1) if own is None else own
    kernel, metric = weighting.kernel, sample.metric
    if metric is None or not isinstance(kernel, Kernel):
        return TableWindows(sample, weighting, places, own)
    if weighting.adaptive:
        k = int(weighting.bandwidth)
        radii = adaptive_radii(sample.points, tiled(places.T), k, metric)[: len(places)]
    else:
        radii = np.full(len(places), min(weighting.bandwidth, _UNLIMITED), float)
    return TreeWindows(sample, weighting, places, own, kernel, metric, radii)

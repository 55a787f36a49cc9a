"""What the engine is given: the observations, a way to weight them, and a way to decompose them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from .kernels import Kernel
from .metrics import Metric, distance_table
from .points import Points
from .tiles import tree_order
from .workers import single_threaded_blas

KernelFunction = Callable[[np.ndarray, float], np.ndarray]

_DWARFS = 1e3  # a ratio of variances


@dataclass(frozen=True, eq=False)
class Sample:
    """n observations, in `canonical_order`.

    A *place* is a position (x, y, z) or, where `metric` is None, a row of distances to the n
    observations.
    """

    z: np.ndarray  # (n, p)
    places: np.ndarray  # (n, 3) or (n, n)
    metric: Metric | None

    def __len__(self) -> int:
        return len(self.z)

    def __reduce__(self) -> tuple:
        return _revive, (self.z, self.places, self.metric)

    def distances(self, places: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The table of distances from some places to the observations."""
        if self.metric is None:
            return places[:, rows]
        return distance_table(self.metric, places, self.places[rows])

    @cached_property
    def points(self) -> Points:
        return Points.of(self.places)

    @cached_property
    def typical_distances(self) -> np.ndarray:
        """The sorted distances of about a thousand pairs, from which to foresee a window's size."""
        rows = np.arange(64) * 2654435761 % len(self)
        return np.sort(self.distances(self.places[rows[:32]], rows[32:]), axis=None)

    @cached_property
    def gram(self) -> np.ndarray:
        """z'z"""
        with single_threaded_blas():
            return self.z.T @ self.z

    @cached_property
    def graded(self) -> bool:
        """Whether the variables differ greatly in size, as unscaled ones may."""
        return bool(self.gram.diagonal().max() > _DWARFS * self.gram.diagonal().min())

    @cached_property
    def rotated(self) -> "tuple[np.ndarray, Sample] | None":
        """The global principal axes and the sample along them, if a few axes dwarf the rest."""
        with single_threaded_blas():
            variances, axes = np.linalg.eigh(self.gram)
            if variances[-1] < _DWARFS * variances[0]:
                return None
            return axes, Sample(self.z @ axes, self.places, self.metric)

    @cached_property
    def has_repeats(self) -> bool:
        """Whether two observations may share a place. False is certain."""
        if self.metric is None:
            return bool(np.count_nonzero(self.places) < self.places.size - len(self))
        x, y, z = self.places.T
        keys = np.sort(x + np.pi * y + np.e * z)
        return bool((keys[1:] == keys[:-1]).any())

    @cached_property
    def rank(self) -> int:
        """How many variables are not combinations of the others."""
        unit = np.sqrt(self.gram.diagonal())
        return int(np.sum(np.linalg.eigvalsh(self.gram / np.outer(unit, unit)) > 1e-10))


def _revive(z: np.ndarray, places: np.ndarray, metric: Metric | None) -> Sample:
    # Arrays reach other processes read-only, for which Numba would compile everything again.
    return Sample(np.require(z, requirements=["C", "W"]), places, metric)


@dataclass(frozen=True)
class Weighting:
    kernel: Kernel | KernelFunction
    bandwidth: float
    adaptive: bool
    # In a window at an observation: nothing, that observation, or every one at its place.
    leave_out: Literal[None, "row", "place"] = None


@dataclass(frozen=True)
class Method:
    components: int
    correlate: bool = False  # decompose each window's correlations
    robust: bool = False
    direct: bool = False  # always by SVD
    collapse: bool = True  # False tells the forecast of work that every weight is visited


def sort_rows(*tables: np.ndarray) -> np.ndarray:
    """The order of rows by their values, reading further columns only to break ties."""
    columns = (column for table in tables for column in table.T)
    first = next(columns)
    order = np.argsort(first)
    new = np.append(True, np.diff(first[order]) != 0)
    for column in columns:
        tied = np.flatnonzero(~(new & np.append(new[1:], True)))
        if not len(tied):
            break
        values = column[order[tied]]
        within = np.lexsort((values, np.cumsum(new[tied])))
        order[tied] = order[tied[within]]
        new[tied[1:]] |= np.diff(values[within]) != 0
    return order


def canonical_order(values: np.ndarray, places: np.ndarray, metric: Metric | None) -> np.ndarray:
    """An order of the observations that forms tiles and does not depend on the order given.

    Sums are taken in this order, so shuffled rows give the same results to the last bit.
    """
    if metric is None:
        return sort_rows(values, places.max(axis=1, keepdims=True))
    order = sort_rows(places, values)
    return order[tree_order(places[order])]


def distinct_places(places: np.ndarray, metric: Metric | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct places in a canonical order, and the position among them of each one given."""
    order = sort_rows(places)
    ordered = places[order]
    new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    distinct = ordered[new]
    tiling = np.arange(len(distinct)) if metric is None else tree_order(distinct)
    position = np.empty(len(places), np.intp)
    position[order] = inverse_order(tiling)[np.cumsum(new) - 1]
    return distinct[tiling], position


def inverse_order(order: np.ndarray) -> np.ndarray:
    inverse = np.empty_like(order)
    inverse[order] = np.arange(len(order))
    return inverse

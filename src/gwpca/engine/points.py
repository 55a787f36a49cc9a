"""The observations' positions as a descent takes them, cropped to the reach of a block."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

ROW = 3
_GROUP = 256  # a node of the tree, so its box is compact
_WORTH_CROPPING = 2**15


@dataclass(frozen=True, eq=False)
class Points:
    table: np.ndarray  # (4, room) x, y, z and row number, closed by at least a tile of NaN
    size: int

    @classmethod
    def of(cls, positions: np.ndarray) -> Self:
        size = len(positions)
        table = np.full((4, size + -size % _GROUP + _GROUP), np.nan)
        table[:ROW, :size], table[ROW, :size] = positions.T, np.arange(size)
        return cls(table, size)

    def within(self, reach: float, centres: np.ndarray) -> Self:
        """At least all those within a straight line of `reach` from any of (3, m) centres."""
        if self.size < _WORTH_CROPPING:
            return self
        (low, high), first, last = self._boxes, *_box(centres)
        gaps = np.maximum(np.maximum(low - last, first - high), 0)
        groups = np.flatnonzero(np.einsum("ag,ag->g", gaps, gaps) <= (1.000001 * reach) ** 2)
        if 2 * len(groups) > low.shape[1]:
            return self
        table = self.table.reshape(4, -1, _GROUP).take(np.append(groups, -1), axis=1).reshape(4, -1)
        return type(self)(table, int(np.count_nonzero(table[ROW] >= 0)))

    def reach_of(self, k: int, centres: np.ndarray) -> float:
        """A straight line within which each of (3, m) centres surely has k observations."""
        groups = k // _GROUP + 2  # the last group may be short
        if self.size < _WORTH_CROPPING or groups * _GROUP > self.size:
            return np.inf
        (low, high), first, last = self._boxes, *_box(centres)
        spans = np.maximum(high - first, last - low)
        return float(
            np.sqrt(np.partition(np.einsum("ag,ag->g", spans, spans), groups - 1)[groups - 1])
        )

    @cached_property
    def _boxes(self) -> tuple[np.ndarray, np.ndarray]:
        groups = self.table[:ROW, :-_GROUP].reshape(3, -1, _GROUP)
        return np.fmin.reduce(groups, axis=2), np.fmax.reduce(groups, axis=2)


def _box(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return centres.min(axis=1, keepdims=True), centres.max(axis=1, keepdims=True)

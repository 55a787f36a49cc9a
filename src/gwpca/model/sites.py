"""The evaluation places, and which of them are near each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..engine.spanning import distinct_links
from ..engine.workers import Workers

NEIGHBOURS = 6


@dataclass(frozen=True, eq=False)
class Sites:
    """The distinct places of m locations, in an order that forms tiles."""

    places: np.ndarray  # positions, or rows of precomputed distances
    position: np.ndarray  # (m,) of each location in `places`
    precomputed: bool

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def locations(self) -> np.ndarray:
        """For each place, one of the locations there."""
        locations = np.empty(len(self), np.intp)
        locations[self.position] = np.arange(len(self.position))
        return locations

    def nearest(self, queries: np.ndarray, k: int, workers: Workers) -> np.ndarray:
        """The positions, (len(queries), k), of the places nearest to each query."""
        found = np.empty((len(queries), k), np.int32)
        if self.precomputed:
            # Places have no distances to each other, so go by the query's nearest observation.
            for row, distances in zip(found, queries, strict=True):
                across = self.places[:, distances.argmin()].copy()
                close = np.flatnonzero(across <= np.partition(across, k - 1)[k - 1])
                row[:] = close[np.argsort(across[close], kind="stable")[:k]]
            return found
        axes = slice(3 if self.places[:, 2].any() else 2)
        tree = KDTree(self.places[:, axes], balanced_tree=False, compact_nodes=False)

        def find(part: slice) -> None:
            found[part] = tree.query(queries[part, axes], k)[1].reshape(-1, k)

        workers.in_parts(find, len(queries))
        return found

    def links(self, valid: np.ndarray, workers: Workers) -> np.ndarray:
        """The (links, 2) pairs of `valid` places where one is among the other's nearest few."""
        if not valid.all():
            among_valid = self.some(valid).links(valid[valid], workers)
            return np.flatnonzero(valid).astype(np.int32)[among_valid]
        return distinct_links(self.nearest(self.places, min(NEIGHBOURS + 1, len(self)), workers))

    def some(self, chosen: np.ndarray) -> "Sites":
        """Only the `chosen` places, with one location each."""
        places = self.places[chosen]
        return Sites(places, np.arange(len(places)), self.precomputed)

"""Which evaluation places are near each other."""

import numpy as np
from scipy.spatial import KDTree

NEIGHBOURS = 6


def nearest(places: np.ndarray, queries: np.ndarray, k: int, precomputed: bool) -> np.ndarray:
    """The positions, (len(queries), k), of the places nearest to each query, nearest first."""
    if precomputed:
        # Evaluation places have no distances among them: go by the query's nearest observation.
        found = [np.argsort(places[:, row.argmin()], kind="stable")[:k] for row in queries]
        return np.array(found).reshape(len(queries), k)
    flat = not places[:, 2].any() and not queries[:, 2].any()
    axes = slice(2 if flat else 3)
    tree = KDTree(places[:, axes], balanced_tree=False, compact_nodes=False)
    return tree.query(queries[:, axes], k)[1].reshape(len(queries), k)


def links(places: np.ndarray, precomputed: bool) -> np.ndarray:
    """The pairs, (links, 2), in which one place is among the other's nearest few."""
    found = nearest(places, places, min(NEIGHBOURS + 1, len(places)), precomputed)
    own = np.arange(len(places))[:, None]
    # A mutual pair counts once, from its earlier place.
    keep = found > own
    earlier = np.nonzero(found < own)
    keep[earlier] = ~(found[found[earlier]] == earlier[0][:, None]).any(axis=1)
    return np.column_stack([np.broadcast_to(own, found.shape)[keep], found[keep]])

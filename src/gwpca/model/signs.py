"""The sign of each local component, which the mathematics leaves open.

Loadings here are (m, p, q), and each function returns (m, q) factors of 1 and -1.
"""

import numpy as np

from ..engine.spanning import agreements, spanning_signs
from ..engine.workers import Workers
from .sites import Sites

_TIE = 1e-12


def winners(vectors: np.ndarray) -> np.ndarray:
    """The position of the largest absolute value along axis 1. Ties go to the first."""
    sizes = np.abs(vectors)
    return (sizes >= sizes.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)


def largest_positive(loadings: np.ndarray) -> np.ndarray:
    return sign_of(np.take_along_axis(loadings, winners(loadings)[:, None], axis=1)[:, 0])


def towards(loadings: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Agree with (p, q) targets, or with (m, p, q) of them."""
    return sign_of(np.einsum("...ac,...ac->...c", loadings, targets))


def along_links(
    loadings: np.ndarray, valid: np.ndarray, sites: Sites, targets: np.ndarray, workers: Workers
) -> np.ndarray:
    """Agree with neighbours, and then, in each connected piece, on balance with (p, q) targets."""
    links = sites.links(valid, workers)
    dots = agreements(loadings, links, workers)

    def turn(component: int) -> np.ndarray:
        signs, pieces = spanning_signs(links, dots[component], len(sites))
        leanings = np.einsum("ma,a->m", loadings[:, :, component], targets[:, component])
        return signs * sign_of(np.bincount(pieces, signs * leanings))[pieces]

    run = workers.map_here if len(sites) > 2000 else map
    return np.column_stack(list(run(turn, range(loadings.shape[2]))))


def sign_of(values: np.ndarray) -> np.ndarray:
    return np.where(values < 0, -1.0, 1.0)

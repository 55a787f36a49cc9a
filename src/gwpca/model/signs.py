"""The sign of each local component, which the mathematics leaves open.

Loadings here are (m, p, q), and each function returns (m, q) factors of 1 and -1.
"""

import numpy as np

from ..engine.spanning import spanning_signs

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


def along_links(vectors: np.ndarray, links: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(m,) signs for one component: agree with neighbours, then on balance with `target`."""
    signs, pieces = spanning_signs(vectors, links)
    balance = np.bincount(pieces, signs * np.einsum("ma,a->m", vectors, target))
    return signs * sign_of(balance)[pieces]


def sign_of(values: np.ndarray) -> np.ndarray:
    return np.where(values < 0, -1.0, 1.0)

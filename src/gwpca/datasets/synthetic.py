"""Simulated data whose local components are known."""

from typing import NamedTuple

import numpy as np

_SIDE = 100_000.0
_FACTOR_VARIANCES = np.array([6.0, 2.5, 1.2])
_NOISE_VARIANCE = 0.25


class LocalFactors(NamedTuple):
    """What `make_local_factors` returns. It unpacks as ``X, coords, loadings``."""

    X: np.ndarray  # (n, p)
    coords: np.ndarray  # (n, 2)
    loadings: np.ndarray  # (n, p, min(3, p - 1))


def make_local_factors(
    n: int = 500,
    p: int = 6,
    *,
    turn: float = 90.0,
    random_state: int | np.random.Generator | None = None,
) -> LocalFactors:
    """Simulate variables whose principal components turn smoothly across a 100 km square.

    Up to three factors, of variances 6, 2.5 and 1.2, lie along orthogonal directions that depend
    on the place. Every variable also has independent noise of variance 0.25. The loadings are
    those of the unscaled data, which ``GWPCA(scaling=False)`` estimates.

    Parameters
    ----------
    n, p : int
        The numbers of observations and of variables.
    turn : float
        The degrees through which the first component turns from west to east, and the second from
        south to north. With 0 the data is stationary.
    random_state : int or Generator, optional

    Examples
    --------
    >>> X, coords, loadings = make_local_factors(200, 5, random_state=0)
    >>> X.shape, coords.shape, loadings.shape
    ((200, 5), (200, 2), (200, 5, 3))
    """
    if n < 1 or p < 2:
        raise ValueError(f"n must be at least 1 and p at least 2, not {n} and {p}.")
    rng = np.random.default_rng(random_state)
    q = min(3, p - 1)
    coords = rng.uniform(0, _SIDE, (n, 2))
    loadings = np.tile(np.eye(p, q), (n, 1, 1))
    # Each turn is in the plane of one factor and one of the last, factor-free directions.
    for axis, (first, second) in enumerate([(0, p - 1), (1, max(p - 2, 2))][:q]):
        angle = np.radians(turn) * (coords[:, axis, None] / _SIDE - 0.5)
        a, b, cos, sin = loadings[:, first], loadings[:, second], np.cos(angle), np.sin(angle)
        loadings[:, first], loadings[:, second] = cos * a - sin * b, sin * a + cos * b
    loadings = np.linalg.qr(rng.normal(size=(p, p)))[0] @ loadings
    factors = rng.normal(size=(n, q)) * np.sqrt(_FACTOR_VARIANCES[:q])
    X = np.einsum("nac,nc->na", loadings, factors) + rng.normal(0, _NOISE_VARIANCE**0.5, (n, p))
    return LocalFactors(X, coords, loadings)

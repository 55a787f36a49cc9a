"""The definition, window by window: the SVD of sqrt(W) (Z - mean)."""

from typing import NamedTuple, Self, cast

import numpy as np

from .sample import Method
from .windows import Windows
from .workers import single_threaded_blas

EPS = np.finfo(float).eps


class Components(NamedTuple):
    """The results at m places, which run along the last axis."""

    loadings: np.ndarray  # (q, p, m)
    variances: np.ndarray  # (p, m)
    means: np.ndarray  # (p, m)
    scales: np.ndarray  # (p, m) local standard deviations under `correlate`, else (1, m) ones
    weight_sums: np.ndarray  # (m,)
    valid: np.ndarray  # (m,)

    @classmethod
    def blank(cls, m: int, p: int, method: Method) -> Self:
        loadings = np.zeros((method.components, p, m))
        variances, means = np.zeros((2, p, m))
        scales = np.ones((p if method.correlate else 1, m))
        return cls(loadings, variances, means, scales, np.zeros(m), np.zeros(m, bool))

    def put(self, places: np.ndarray, other: Self) -> None:
        """Overwrite some places. Results that hold no loadings take none."""
        for whole, part in zip(self, other, strict=True):
            whole[..., places] = part[: len(whole)] if whole.ndim == 3 else part


def centre(z: np.ndarray, rows: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A window's mean, and sqrt(W) (Z - mean) for weights that sum to 1."""
    # Differences from one member are exactly 0 where a variable is constant.
    member = z[rows[shares.argmax()]]
    deviations = z.take(rows, axis=0)
    deviations -= member
    offset = shares @ deviations
    deviations -= offset
    deviations *= np.sqrt(shares)[:, None]
    return member + offset, deviations


def by_svd(windows: Windows, z: np.ndarray, method: Method, least_size: float) -> Components:
    """Decompose each window whose effective size is at least `least_size`."""
    p, q = z.shape[1], method.components
    result = Components.blank(len(windows), p, method)
    with single_threaded_blas():
        for i, (rows, weights) in enumerate(windows.each()):
            result.weight_sums[i] = weights.sum()
            shares = weights / result.weight_sums[i]
            if len(rows) <= q or least_size * (shares @ shares) > 1:
                continue
            mean, deviations = centre(z, rows, shares)
            spread = np.sqrt(np.einsum("ij,ij->j", deviations, deviations))
            varies = spread > 4 * EPS * np.sqrt(1 - shares.max()) * np.abs(mean)
            if not (varies.all() if method.correlate else varies.any()):
                continue
            if method.correlate:
                result.scales[:, i] = spread
                deviations /= spread
            if len(rows) > 8 * p:  # R has the same singular values and vectors, and U is not formed
                deviations = cast(np.ndarray, np.linalg.qr(deviations, mode="r"))
            _, singular, directions = np.linalg.svd(deviations, full_matrices=False)
            singular[len(rows) - 1 :] = singular[singular < 64 * EPS * singular[0]] = 0
            result.variances[: len(singular), i] = singular**2
            result.loadings[..., i], result.means[:, i] = directions[:q], mean
            result.valid[i] = result.variances[0, i] > 0
    return result

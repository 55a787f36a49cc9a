"""The components of a block of windows: from moments, or directly where those are in doubt."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .eigen import eigenpairs
from .kernels import Kernel
from .robust import RobustWindows
from .sample import Method
from .sums import Moments
from .windows import Windows
from .workers import single_threaded_blas

_EPS = np.finfo(float).eps
_LONE = 1.0002  # the effective size at which all but one observation hold 0.01% of the weight


class Components(NamedTuple):
    """The results at m places, which run along the last axis. Invalid ones are NaN."""

    loadings: np.ndarray  # (q, p, m)
    variances: np.ndarray  # (p, m)
    means: np.ndarray  # (p, m)
    scales: np.ndarray  # (p, m) local standard deviations under `correlate`, else (1, m) ones
    weight_sums: np.ndarray  # (m,)
    valid: np.ndarray  # (m,)


def decompose(windows: Windows, z: np.ndarray, method: Method, *, span: bool = False) -> Components:
    """The components of `z` in each window.

    With `span`, only the space that the loadings span is needed, so they may be mixed.
    """
    kernel = windows.weighting.kernel
    bounded = isinstance(kernel, Kernel) and kernel.support == 1
    # A left-out window follows GWmodel's rule alone: any q + 1 positive weights will do.
    least_size = 0 if bounded or windows.weighting.leave_out else _LONE
    trimmed = RobustWindows.within(windows, z) if method.robust else windows
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if method.direct:
            result = _by_svd(trimmed.each(), len(windows), z, method, least_size)
        else:
            moments = trimmed.moments(z)
            result, doubtful = _from_moments(moments, method, span)
            if least_size:
                doubtful |= ~(moments.weight_sum**2 > 1.01 * least_size * moments.square_sum)
            if bounded:
                doubtful &= result.valid
            result = Components(*(part[..., : len(windows)] for part in result))
            if len(chosen := np.flatnonzero(doubtful[: len(windows)])):
                direct = _by_svd(trimmed.only(chosen).each(), len(chosen), z, method, least_size)
                for whole, part in zip(result, direct, strict=True):
                    whole[..., chosen] = part
    if isinstance(trimmed, RobustWindows):
        result.weight_sums[:] = windows.moments(z[:, :0].copy()).weight_sum[: len(windows)]
        if method.correlate:
            result.scales[:] *= np.sqrt(trimmed.consistency)
        else:
            result.variances[:] *= trimmed.consistency
    if not result.valid.all():
        for part in (result.loadings, result.variances, result.means, result.scales):
            part[..., ~result.valid] = np.nan
    return result


def _from_moments(moments: Moments, method: Method, span: bool) -> tuple[Components, np.ndarray]:
    """The components, and where the moments are too rough to trust them."""
    (p, m), q = moments.mean.shape, method.components
    variances, loadings = np.empty((p, m)), np.empty((q, p, m))
    own = moments.variances() if method.correlate or not span else None
    scales = np.sqrt(own) if method.correlate else np.ones((1, m))
    eigenpairs(moments.covariance, scales, variances, loadings)

    # An eigenvector errs by about eps * magnitude / gap. The SVD does little better on the largest
    # components, so it takes over there only when they all but tie.
    magnitude = (moments.magnitude / own if method.correlate else moments.magnitude).sum(axis=0)
    first = q - 1 if span else 0
    kept = variances[first : min(q, p - 1)]
    gaps = kept - variances[first + 1 : q + 1]
    trusted = (gaps > np.where(kept > 1e-3 * magnitude, 1e-7, 1e-5) * magnitude).all(axis=0)
    if own is not None and not method.correlate:
        # A variable far smaller than the rest has a variance of its own that rounding would swamp.
        trusted &= ~((own > 1e-14 * moments.magnitude) & (own < 1e-7 * magnitude)).any(axis=0)
    variances[variances < 4 * _EPS * magnitude] = 0
    valid = moments.members > q
    return Components(
        loadings, variances, moments.mean, scales, moments.weight_sum, valid
    ), ~trusted


def _by_svd(
    windows: Iterable[tuple[np.ndarray, np.ndarray]],
    m: int,
    z: np.ndarray,
    method: Method,
    least_size: float,
) -> Components:
    """The definition: the SVD of sqrt(W) (Z - mean), window by window."""
    p, q = z.shape[1], method.components
    result = Components(
        np.zeros((q, p, m)),
        np.zeros((p, m)),
        np.zeros((p, m)),
        np.ones((p if method.correlate else 1, m)),
        np.zeros(m),
        np.zeros(m, bool),
    )
    with single_threaded_blas():
        for i, (rows, weights) in enumerate(windows):
            result.weight_sums[i] = weights.sum()
            shares = weights / result.weight_sums[i]
            if len(rows) <= q or least_size * (shares @ shares) > 1:
                continue
            # Differences from one member are exactly 0 where a variable is constant.
            member = z[rows[shares.argmax()]]
            deviations = z.take(rows, axis=0) - member
            offset = shares @ deviations
            deviations -= offset
            deviations *= np.sqrt(shares)[:, None]
            result.means[:, i] = member + offset
            spread = np.sqrt(np.einsum("ij,ij->j", deviations, deviations))
            varies = spread > 4 * _EPS * np.abs(offset + member) * np.sqrt(1 - shares.max())
            if not (varies.all() if method.correlate else varies.any()):
                continue
            if method.correlate:
                result.scales[:, i] = spread
                deviations /= spread
            if len(rows) > 8 * p:  # R has the same singular values and vectors, and U is not formed
                deviations = np.linalg.qr(deviations, mode="r")
            _, singular, directions = np.linalg.svd(deviations, full_matrices=False)
            singular[len(rows) - 1 :] = singular[singular < 64 * _EPS * singular[0]] = 0
            result.variances[: len(singular), i] = singular**2
            result.loadings[..., i] = directions[:q]
            result.valid[i] = singular[0] ** 2 > 0
    return result

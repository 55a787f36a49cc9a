"""The components of a block of windows: from moments, or directly where those are in doubt."""

from dataclasses import replace
from typing import Literal

import numpy as np

from .direct import EPS, Components, by_svd
from .eigen import eigenpairs
from .graded import graded_eigenpairs
from .kernels import Kernel
from .robust import RobustWindows
from .sample import Method
from .sums import Moments
from .windows import Windows

# What must be right: everything, only the space that the loadings span, or only the variances.
Need = Literal["all", "span", "variances"]

_LONE = 1.0002  # the effective size at which all but one observation hold 0.01% of the weight


def decompose(windows: Windows, z: np.ndarray, method: Method, need: Need = "all") -> Components:
    """The components of `z` in each window; NaN where there are none."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if method.robust:
            inliers = RobustWindows.within(windows, z)
            result = _guarded(inliers, z, method, need)
            result.weight_sums[:] = windows.sizes()[0]
            if method.correlate:
                result.scales[:] *= np.sqrt(inliers.consistency)
            else:
                result.variances[:] *= inliers.consistency
        else:
            result = _guarded(windows, z, method, need)
    if not result.valid.all():
        for part in (result.loadings, result.variances, result.means, result.scales):
            part[..., ~result.valid] = np.nan
    return result


def _guarded(windows: Windows, z: np.ndarray, method: Method, need: Need) -> Components:
    """Try the quickest way first, and hand on the windows that it leaves in doubt."""
    if method.direct:
        return by_svd(windows, z, method, _least_size(windows))
    result, trusted = _by_moments(windows, windows.moments(z), method, need)
    doubtful = np.flatnonzero(~trusted)
    if len(doubtful) and z is windows.sample.z and not method.correlate and windows.sample.rotated:
        retried, trusted = _by_rotated_moments(windows.only(doubtful), method, need)
        result.put(doubtful, retried)
        doubtful = doubtful[~trusted]
    if len(doubtful):
        result.put(doubtful, by_svd(windows.only(doubtful), z, method, _least_size(windows)))
    return result


def _bounded(windows: Windows) -> bool:
    kernel = windows.weighting.kernel
    return isinstance(kernel, Kernel) and kernel.support == 1


def _least_size(windows: Windows) -> float:
    # A left-out window follows GWmodel's rule alone: any q + 1 positive weights will do.
    return 0 if _bounded(windows) or windows.weighting.leave_out else _LONE


def _by_moments(
    windows: Windows, moments: Moments, method: Method, need: Need
) -> tuple[Components, np.ndarray]:
    """The components, and where they can be trusted."""
    result, trusted = _from_moments(moments, method, need, windows.sample.graded)
    if least_size := _least_size(windows):
        trusted &= moments.weight_sum**2 > 1.01 * least_size * moments.square_sum
    if _bounded(windows):
        trusted |= ~result.valid  # too few members, and none was left out as negligible
    return Components(*(part[..., : len(windows)] for part in result)), trusted[: len(windows)]


def _by_rotated_moments(
    windows: Windows, method: Method, need: Need
) -> tuple[Components, np.ndarray]:
    """Along the global axes, what closely correlated variables share no longer swamps the rest."""
    assert windows.sample.rotated
    axes, sample = windows.sample.rotated
    windows = replace(windows, sample=sample)
    moments = windows.moments(sample.z)
    # The rotation itself rounds each value in proportion to its whole row.
    moments.magnitude[:] += 1e-12 * (moments.magnitude + moments.mean**2).sum(axis=0)
    result, trusted = _by_moments(windows, moments, method, need)
    loadings = np.einsum("ab,cbm->cam", axes, result.loadings)
    means = np.einsum("ab,bm->am", axes, result.means)
    return result._replace(loadings=loadings, means=means), trusted


def _from_moments(
    moments: Moments, method: Method, need: Need, graded: bool
) -> tuple[Components, np.ndarray]:
    """The components, and where the moments are fine enough to trust them."""
    (p, m), q = moments.mean.shape, method.components
    scales = np.sqrt(moments.variances()) if method.correlate else np.ones((1, m))
    wanted = 0 if need == "variances" else q
    if graded and not method.correlate:
        variances, loadings, noise = _solve_graded(moments, wanted)
    else:
        variances, loadings, noise = _solve(moments, scales, wanted)

    # An eigenvalue errs by about eps * noise, and its vector by that over the gap to the next.
    # The SVD does little better on large components, so it takes those only if they all but tie.
    if need == "variances":
        trusted = (variances[:q] > 1e-6 * noise[:q]).all(axis=0)
    else:
        last = min(q, p - 1)
        kept = slice(last - 1 if need == "span" else 0, last)
        gaps = variances[kept] - variances[1:][kept]
        margins = np.where(variances[kept] > 1e-3 * noise[kept], 1e-7, 1e-5)
        trusted = (gaps > margins * noise[kept]).all(axis=0)
    if need == "all" and not method.correlate:
        # A variable far smaller than the noise has a variance of its own that would be swamped.
        own = moments.variances()
        trusted &= ~((own > 1e-14 * moments.magnitude) & (own < 1e-7 * noise[-1])).any(axis=0)
    variances[variances < 4 * EPS * noise] = 0
    valid = moments.members > q
    result = Components(loadings, variances, moments.mean, scales, moments.weight_sum, valid)
    return result, trusted & valid


def _solve(moments: Moments, scales: np.ndarray, q: int) -> tuple[np.ndarray, ...]:
    """The variances, the first q loadings, and the (p, m) noise in each variance."""
    variances, loadings = np.empty(moments.mean.shape), np.empty((q, *moments.mean.shape))
    eigenpairs(moments.covariance, scales, variances, loadings)
    magnitude = moments.magnitude / scales**2 if len(scales) > 1 else moments.magnitude
    return variances, loadings, np.broadcast_to(magnitude.sum(axis=0), variances.shape)


def _solve_graded(moments: Moments, q: int) -> tuple[np.ndarray, ...]:
    """As `_solve`. A component's noise is that of its own variables, or of any later one's."""
    p, m = moments.mean.shape
    variances, loadings = np.empty((p, m)), np.empty((p, p, m))
    graded_eigenpairs(moments.covariance, variances, loadings)
    order = np.argsort(-variances, axis=0)
    noise = np.einsum("cam,am->cm", np.abs(loadings), np.sqrt(moments.magnitude)) ** 2
    return (
        np.take_along_axis(variances, order, axis=0),
        np.take_along_axis(loadings, order[:q, None], axis=0),
        np.maximum.accumulate(np.take_along_axis(noise, order[::-1], axis=0))[::-1],
    )

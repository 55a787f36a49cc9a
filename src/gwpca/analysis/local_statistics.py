"""Geographically weighted means, standard deviations and correlations."""

import numpy as np
import pandas as pd

from ..engine.direct import centre
from ..engine.windows import Windows
from ..engine.workers import single_threaded_blas
from ..model.estimator import GWPCA, fitted

MOST_CELLS = 500_000_000


def local_statistics(model: GWPCA) -> pd.DataFrame:
    """The weighted statistics of each window, in the variables' own units.

    They are those of GWmodel's ``gwss``: the divisor is the sum of weights, and every member
    counts, even under a robust fit.

    Returns
    -------
    DataFrame
        ``mean_<v>``, ``sd_<v>`` and ``corr_<v>_<w>``, with a row for each location. An invalid
        location is NaN, and so is a correlation with a variable that is constant in the window.

    Examples
    --------
    >>> from gwpca import GWPCA, datasets, local_statistics
    >>> counties = datasets.load_georgia()[["PctPov", "PctBach", "geometry"]]
    >>> list(local_statistics(GWPCA(1, bandwidth=40).fit(counties)))
    ['mean_PctPov', 'mean_PctBach', 'sd_PctPov', 'sd_PctBach', 'corr_PctPov_PctBach']
    """
    fit = fitted(model)
    problem, names = fit.problem, fit.problem.names
    pairs = zip(*np.triu_indices(len(names), 1), strict=True)
    columns = [f"{kind}_{name}" for kind in ("mean", "sd") for name in names]
    columns += [f"corr_{names[a]}_{names[b]}" for a, b in pairs]
    if len(columns) * len(fit.located) > MOST_CELLS:
        raise ValueError(
            f"{len(columns):,} statistics at {len(fit.located):,} locations pass the limit of "
            f"{MOST_CELLS:,} values. Fit on fewer variables, or at fewer eval_coords."
        )
    (table,) = fit.measure(_statistics, "Summarising")
    table[:, : 2 * len(names)] *= np.tile(problem.scale, 2)
    table[:, : len(names)] += problem.mean
    table[~fit.field.valid] = np.nan
    return pd.DataFrame(table, fit.located.index, columns, copy=False)


def _statistics(windows: Windows) -> tuple[np.ndarray]:
    z, m = windows.sample.z, len(windows)
    first, second = np.triu_indices(z.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        moments = windows.moments(z)
        means, covariances = moments.mean[:, :m], moments.covariances()[:, :m]
        trusted = (moments.variances() > 1e-6 * moments.magnitude).all(axis=0)[:m]
        if len(doubtful := np.flatnonzero(~trusted)):
            with single_threaded_blas():
                for i, (rows, weights) in zip(doubtful, windows.only(doubtful).each(), strict=True):
                    if len(rows):
                        means[:, i], deviations = centre(z, rows, weights / weights.sum())
                        covariances[:, i] = (deviations.T @ deviations)[first, second]
        spreads = np.sqrt(covariances[first == second])
        correlations = (covariances / (spreads[first] * spreads[second]))[first < second]
    return (np.vstack([means, spreads, correlations.clip(-1, 1)]),)

"""Observations that do not fit their surroundings."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from .. import messages
from ..engine.blocks import each_block, gather
from ..engine.components import decompose
from ..engine.criteria import left_out_values, project
from ..engine.sample import Method
from ..engine.windows import Windows
from ..model.estimator import GWPCA, fitted

QUANTILE = 0.975


def outliers(model: GWPCA) -> pd.DataFrame:
    """Measure each observation against the components of its window, fitted without it.

    Outliers can hide each other from a basic fit, so use a model with ``robust=True``.

    Returns
    -------
    DataFrame
        A row for each observation. ``score_distance`` is its Mahalanobis distance within the
        retained components, and ``orthogonal_distance`` is its distance from them. ``outlier`` says
        whether either passes its 97.5% cut-off. ``attrs["cutoffs"]`` holds the cut-offs by column.

    Examples
    --------
    >>> from gwpca import GWPCA, datasets, outliers
    >>> X, coords, _ = datasets.make_local_factors(100, 5, random_state=0)
    >>> X[7] += 20
    >>> table = outliers(GWPCA(bandwidth=80, robust=True).fit(X, coords))
    >>> bool(table.loc[7, "outlier"])
    True
    """
    fit = fitted(model)
    problem, method = fit.problem, fit.problem.settings.method
    weighting, task = replace(fit.weighting, leave_out="row"), partial(_distances, method)
    with problem.workers() as workers:
        blocks = each_block(
            workers, task, problem.sample, weighting, method, None, "Finding outliers"
        )
        score, orthogonal = map(problem.by_row, gather(blocks, len(problem.sample)))
    index, unknown = problem.space.observed.index, np.isnan(score)
    if unknown.all():
        raise ValueError("No window can be decomposed without its own row. Widen the bandwidth.")
    if unknown.any():
        messages.warn(
            f"The outlier distances are NaN for {messages.rows(index[unknown])}: without its own "
            "row, the window is too small. A wider bandwidth would serve."
        )
    # Orthogonal distances to the power 2/3 are close to normal (Wilson and Hilferty).
    powers = orthogonal[~unknown] ** (2 / 3)
    spread = stats.median_abs_deviation(powers, scale="normal")
    cutoffs = {
        "score_distance": float(np.sqrt(stats.chi2.ppf(QUANTILE, method.components))),
        "orthogonal_distance": float(
            (np.median(powers) + spread * stats.norm.ppf(QUANTILE)) ** 1.5
        ),
    }
    table = pd.DataFrame({"score_distance": score, "orthogonal_distance": orthogonal}, index)
    table["outlier"] = (table > pd.Series(cutoffs)).any(axis=1)
    table.attrs["cutoffs"] = cutoffs
    return table


def _distances(method: Method, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    local = decompose(windows, windows.sample.z, method)
    deviations = left_out_values(windows) - local.means
    scores, residuals = project(deviations, local)
    # A component with no variance spans nothing, so its score is part of the residual.
    variances = local.variances[: method.components]
    within = np.sum(scores**2 / np.where(variances == 0, np.inf, variances), axis=0)
    beyond = np.sum((residuals / local.scales) ** 2, axis=0)
    beyond += np.sum(scores**2 * (variances == 0), axis=0)
    beyond[beyond < 1e-16 * np.sum((deviations / local.scales) ** 2, axis=0)] = 0  # rounding
    return np.sqrt(within), np.sqrt(beyond)

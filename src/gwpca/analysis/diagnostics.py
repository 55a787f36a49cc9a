"""How far each location's components can be trusted."""

import numpy as np
import pandas as pd

from ..engine.spanning import agreements
from ..engine.windows import Windows
from ..model import tables
from ..model.estimator import GWPCA, fitted
from ..model.fit import Fit


def diagnostics(model: GWPCA) -> pd.DataFrame:
    """Measures of how sure the results are, with a row for each location.

    Returns
    -------
    DataFrame
        ``effective_sample_size``, (Σw)² / Σw²; ``condition_number``, the largest singular value
        over the smallest; ``components_for_80``, the number that explain 80% of the variance; and
        for each component, such as PC1:

        - ``gap_PC1``: the distance from its variance to that of the nearest other component;
        - ``separable_PC1``: whether the gap exceeds the variance's sampling error (North's rule);
        - ``runner_up_PC1``, ``margin_PC1``: the second largest absolute loading's variable, and
          the winner's lead over it;
        - ``angle_PC1``: degrees from the global component, 0 to 90;
        - ``seam_PC1``: whether its sign opposes that of a neighbour.

        An invalid location has missing values, and False in the flags.

    Examples
    --------
    >>> from gwpca import GWPCA, datasets, diagnostics
    >>> X, coords, _ = datasets.make_local_factors(300, 5, random_state=0)
    >>> table = diagnostics(GWPCA(1, "boxcar", 60).fit(X, coords))
    >>> float(table["effective_sample_size"].max())
    60.0
    """
    fit = fitted(model)
    field, variances = fit.field, fit.field.variances
    effective = fit.measure(Windows.sizes, "Measuring windows", collapse=False)[1]
    short_of_80 = variances.cumsum(axis=1) < (0.8 - 1e-12) * variances.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore"):
        columns = {
            "effective_sample_size": effective,
            "condition_number": np.sqrt(variances[:, 0] / variances[:, -1]),
            "components_for_80": np.where(field.valid, 1 + short_of_80.sum(axis=1), np.nan),
        }
        relative_error = np.sqrt(2 / effective)
    steps = np.pad(-np.diff(variances), [(0, 0), (1, 1)], constant_values=np.inf)
    for c, seam in enumerate(_seams(fit).T):
        gap = np.minimum(steps[:, c], steps[:, c + 1])
        runner_up, margin = tables.winning_margin(field, c)
        cosine = np.abs(np.einsum("ma,a->m", field.loadings[:, :, c], fit.global_loadings[:, c]))
        columns |= {
            f"gap_PC{c + 1}": gap,
            f"separable_PC{c + 1}": gap > variances[:, c] * relative_error,
            f"runner_up_PC{c + 1}": tables.variable_names(fit, runner_up),
            f"margin_PC{c + 1}": margin,
            f"angle_PC{c + 1}": np.degrees(np.arccos(np.minimum(cosine, 1))),
            f"seam_PC{c + 1}": seam,
        }
    return pd.DataFrame(columns, fit.located.index)


def _seams(fit: Fit) -> np.ndarray:
    """(m, q) whether a location's loadings point away from a linked neighbour's."""
    sites, field = fit.sites, fit.field
    with fit.problem.workers() as workers:
        links = sites.links(field.valid[sites.locations], workers)
        dots = agreements(workers.take(field.loadings, sites.locations), links, workers)
    component, link = np.nonzero(dots < 0)
    seams = np.zeros((len(sites), len(dots)), bool)
    seams[links[link], component[:, None]] = True
    return seams[sites.position]

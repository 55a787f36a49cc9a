"""Both criteria over a whole range of bandwidths."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..engine.blocks import seconds_per_window
from ..engine.criteria import contributions
from ..engine.workers import Workers
from ..model.estimator import GWPCA
from ..model.problem import Problem
from ..model.search import require_something_to_minimise, search_bounds
from ..options import CRITERIA

EVERY_COUNT_UP_TO = 500
STEPS = 50


def bandwidth_profile(
    estimator: GWPCA, X: Any, coords: Any = None, bandwidths: Iterable[float] | None = None
) -> pd.DataFrame:
    """Score many bandwidths, to show the local minima that a search can miss.

    Parameters
    ----------
    estimator : GWPCA
        Gives the settings. It need not be fitted, and is left as it was.
    X, coords
        As for `GWPCA.fit`.
    bandwidths : iterable of numbers, optional
        By default, the range of the search: every count of neighbours if there are at most 500,
        and otherwise 50 bandwidths in equal ratios.

    Returns
    -------
    DataFrame
        ``bandwidth`` and its scores, ``gwmodel`` and ``reconstruction``. A score is infinite
        where some window is too small.

    Examples
    --------
    >>> from gwpca import GWPCA, bandwidth_profile, datasets
    >>> X, coords, _ = datasets.make_local_factors(100, 5, random_state=0)
    >>> bandwidth_profile(GWPCA(), X, coords, [20, 40, 80]).shape
    (3, 3)
    """
    return profile_of(Problem.read(estimator, X, coords), bandwidths)


def profile_of(problem: Problem, bandwidths: Iterable[float] | None = None) -> pd.DataFrame:
    settings, sample = problem.settings, problem.sample
    require_something_to_minimise(problem)
    with problem.workers() as workers:
        if bandwidths is None:
            bandwidths = _spread(*search_bounds(problem, workers), settings.adaptive)
        tried = [settings.check_bandwidth(bandwidth, len(sample)) for bandwidth in bandwidths]
        if not tried:
            raise ValueError("bandwidths is empty.")
        widest = settings.weighting(max(tried))
        if len(sample) * seconds_per_window(sample, widest, settings.method) < 0.05:
            scores = list(workers.map(_scores, problem, tried, "Scoring bandwidths"))
        else:  # each bandwidth is worth sharing out
            scores = [_scores(problem, bandwidth, workers) for bandwidth in tried]
    return pd.DataFrame(
        {"bandwidth": tried} | dict(zip(CRITERIA, np.transpose(scores), strict=True))
    )


def _spread(lower: float, upper: float, whole: bool) -> Iterable[float]:
    if whole and upper - lower < EVERY_COUNT_UP_TO:
        return np.arange(lower, upper + 1)
    steps = np.geomspace(lower, upper, STEPS)
    return np.unique(steps.round() if whole else steps)


def _scores(problem: Problem, bandwidth: float, workers: Workers | None = None) -> np.ndarray:
    weighting, method = problem.settings.weighting(bandwidth), problem.settings.method
    shares = contributions(
        workers or Workers.serial(), problem.sample, weighting, method, *CRITERIA
    )
    return shares.sum(axis=1)

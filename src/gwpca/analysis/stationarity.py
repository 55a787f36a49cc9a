"""A permutation test of whether the local variances really vary."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from ..engine.blocks import cut, seconds_per_window
from ..engine.components import decompose
from ..engine.windows import Windows, open_windows
from ..engine.workers import Workers, stop_if_cancelled
from ..model.estimator import GWPCA, fitted
from ..model.problem import Problem
from ..model.search import find_bandwidth, require_something_to_minimise, search_bounds
from ..model.settings import check_flag, check_integer
from ..model.summary import section

LEVEL = 0.05
MOST_PERMUTATIONS = 1_000_000
_JOB_SECONDS = 0.02
_TIE = 1e-10  # of the mean variance: differences below this are rounding


@dataclass(frozen=True, eq=False)
class StationarityTest:
    """What `stationarity_test` returns, for q components at m locations.

    Attributes
    ----------
    statistic : ndarray (q,)
        The standard deviation of each component's local variance across the locations.
    pvalue : ndarray (q,)
    simulated : ndarray (permutations, q)
        The statistic of each permutation.
    local_pvalue : ndarray (m, q)
        Two-sided, for each local variance. NaN where the fit is invalid.
    local_significant : ndarray (m, q)
        Whether that survives Benjamini-Hochberg control of false discoveries at 5%.
    reselect_bandwidth : bool
    """

    statistic: np.ndarray
    pvalue: np.ndarray
    simulated: np.ndarray
    local_pvalue: np.ndarray
    local_significant: np.ndarray
    reselect_bandwidth: bool

    def summary(self) -> str:
        table = pd.DataFrame(
            {
                "sd of local variance": self.statistic,
                "null 95%": np.percentile(self.simulated, 95, axis=0),
                "p": self.pvalue,
                "locations flagged": self.local_significant.sum(axis=0),
            },
            [f"PC{c + 1}" for c in range(len(self.statistic))],
        )
        how = "a new search for each" if self.reselect_bandwidth else "at the fitted bandwidth"
        title = f"Stationarity test: {len(self.simulated):,} permutations, {how}"
        return (
            f"{section(title, table, 4)}\n"
            f"Locations are flagged at a false discovery rate of {LEVEL:.0%}. The null is that\n"
            "rows are exchangeable, so a trend in the means alone can reject it."
        )


def stationarity_test(
    model: GWPCA,
    permutations: int = 999,
    *,
    reselect_bandwidth: bool = False,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
) -> StationarityTest:
    """Test whether each component's variance varies over space by more than chance.

    The rows are shuffled over the locations, and the model refitted. A small p-value says that
    rows are not exchangeable, which a trend in the means alone can cause.

    Parameters
    ----------
    model : GWPCA
        Fitted. Its ``n_jobs`` and ``verbose`` apply.
    permutations : int
    reselect_bandwidth : bool
        Search again for each permutation, which takes some twenty times as long.
    random_state : int or Generator, optional
        The result is the same on any number of workers.

    Examples
    --------
    >>> from gwpca import GWPCA, datasets, stationarity_test
    >>> X, coords, _ = datasets.make_local_factors(64, 5, random_state=0)
    >>> test = stationarity_test(GWPCA(bandwidth=30).fit(X, coords), 99, random_state=0)
    >>> test.simulated.shape, test.local_pvalue.shape
    ((99, 2), (64, 2))
    """
    fit = fitted(model)
    permutations = check_integer("permutations", permutations, 1, MOST_PERMUTATIONS)
    check_flag("reselect_bandwidth", reselect_bandwidth)
    problem, valid = fit.problem, fit.field.valid
    if valid.sum() < 2:
        raise ValueError("The test compares locations, and the model has only one that is valid.")
    observed = fit.field.variances[valid, : problem.settings.method.components]
    seconds = len(fit.sites.places) * seconds_per_window(
        problem.sample, fit.weighting, problem.settings.method
    )
    share = 1 if reselect_bandwidth else min(math.ceil(_JOB_SECONDS / seconds), 64)
    jobs = [range(i, min(i + share, permutations)) for i in range(0, permutations, share)]

    statistics, counts = [], np.zeros((3, *observed.shape), np.int32)
    with problem.workers() as workers:
        bounds, windows = None, []
        if reselect_bandwidth:
            require_something_to_minimise(problem)
            bounds = fit.search.bounds if fit.search else search_bounds(problem, workers)
        else:
            windows = _open(problem, fit.bandwidth, fit.sites.places)
        null = _Null(
            problem,
            fit.sites.places,
            fit.sites.position[valid],
            observed,
            windows,
            bounds,
            _seed(random_state),
        )
        for some, tallies in workers.map(_simulate, null, jobs, "Permuting"):
            statistics.append(some)
            counts += tallies

    statistic, simulated = observed.std(axis=0, ddof=1), np.vstack(statistics)
    as_large = np.sum(~(simulated < statistic - _TIE * observed.mean()), axis=0)
    above, below, tried = counts
    local = np.full((len(valid), len(statistic)), np.nan)
    local[valid] = np.minimum(2 * (1 + np.minimum(above, below)) / (1 + tried), 1)
    significant = np.zeros(local.shape, bool)
    significant[valid] = false_discovery_control(local[valid], axis=0) <= LEVEL
    pvalue = (1 + as_large) / (1 + permutations)
    return StationarityTest(statistic, pvalue, simulated, local, significant, reselect_bandwidth)


@dataclass(frozen=True, eq=False)
class _Null:
    """All that a worker needs to simulate."""

    problem: Problem
    places: np.ndarray
    position: np.ndarray  # of each valid location in `places`
    observed: np.ndarray  # (valid locations, q)
    windows: list[Windows]  # at the fitted bandwidth: shuffling rows does not move them
    bounds: tuple[float, float] | None  # to search within instead
    seed: int


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return int(np.random.default_rng(random_state).integers(2**63))


def _open(problem: Problem, bandwidth: float, places: np.ndarray) -> list[Windows]:
    sample, weighting = problem.sample, problem.settings.weighting(bandwidth)
    blocks = cut(sample, weighting, problem.settings.method, len(places), shared_out=False)
    return [open_windows(sample, weighting, places[block]) for block in blocks]


def _simulate(null: _Null, permutations: range) -> tuple[np.ndarray, np.ndarray]:
    """Their statistics, and how often a local variance is no lower, no higher, and defined."""
    observed, tie = null.observed, _TIE * null.observed.mean()
    statistics, counts = [], np.zeros((3, *observed.shape), np.int32)
    for permutation in permutations:
        variances = _shuffled_variances(null, permutation)
        usable = np.isfinite(variances)
        counts += [variances >= observed - tie, variances <= observed + tie, usable]
        variances = variances if usable.all() else variances[usable[:, 0]]
        # With too few valid windows to compare, a permutation counts against rejection.
        undefined = np.full(observed.shape[1], np.nan)
        statistics.append(variances.std(axis=0, ddof=1) if len(variances) > 1 else undefined)
    return np.array(statistics), counts


def _shuffled_variances(null: _Null, permutation: int) -> np.ndarray:
    problem, windows, method = null.problem, null.windows, null.problem.settings.method
    shuffle = np.random.default_rng([null.seed, permutation]).permutation(len(problem.sample))
    z = problem.sample.z.take(shuffle, axis=0)
    if null.bounds:
        problem = replace(problem, sample=replace(problem.sample, z=z))
        with Workers.serial() as workers:
            bandwidth = find_bandwidth(problem, workers, null.bounds).bandwidth
        windows = _open(problem, bandwidth, null.places)
    parts = []
    for block in windows:
        stop_if_cancelled()
        parts.append(decompose(block, z, method, "variances").variances[: method.components])
    return np.hstack(parts).take(null.position, axis=1).T

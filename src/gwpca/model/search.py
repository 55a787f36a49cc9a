"""The choice of bandwidth: GWmodel's golden-section search, candidate for candidate."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .. import messages
from ..engine.blocks import kth_distances
from ..engine.criteria import contributions
from ..engine.workers import Workers
from .problem import Problem

_RATIO = (math.sqrt(5) - 1) / 2
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Search:
    bandwidth: float
    bounds: tuple[float, float]
    scores: dict[float, float]  # of each bandwidth tried, in order
    too_narrow: np.ndarray  # the sample's rows that failed at the widest candidate where any did

    @property
    def bound_reached(self) -> str | None:
        """Which bound, "lower" or "upper", the search ended at. The best may lie beyond it."""
        lower, upper = self.bounds
        steps = 2 if isinstance(self.bandwidth, int) else 0  # rounding keeps the probes off a bound
        near = min(max(steps, 0.01 * self.bandwidth), (upper - lower) / 4)
        if upper - self.bandwidth <= near:
            return "upper"
        return "lower" if self.bandwidth - lower <= near else None


def golden_section(
    score: Callable[[float], float], lower: float, upper: float, whole: bool, tolerance: float
) -> float:
    """Minimise `score` as GWmodel does, with its own mix of floor and round for `whole` numbers."""
    least, most = lower, upper

    def probe(value: float, to_whole: Callable[[float], int]) -> float:
        return min(max(to_whole(value) if whole else value, least), most)

    def wider_is_better() -> bool:
        # Two boxcars with the same members tie exactly in GWmodel, and here to within rounding.
        return score(wide) < score(narrow) * (1 - 1e-11) or score(narrow) == math.inf

    step = _RATIO * (upper - lower)
    wide, narrow = probe(lower + step, math.floor), probe(upper - step, round)
    # Two infinite scores differ by NaN, and the search goes on.
    while step > _TOLERANCE * min(1, most) and not abs(score(wide) - score(narrow)) <= tolerance:
        step *= _RATIO
        if wider_is_better():
            lower, narrow = narrow, wide
            wide = probe(lower + step, round)
        else:
            upper, wide = wide, narrow
            narrow = probe(upper - step, math.floor)
    return wide if wider_is_better() else narrow


def search_bounds(problem: Problem, workers: Workers) -> tuple[float, float]:
    """The user's bounds, or else all counts, or distances up to the largest."""
    settings, sample = problem.settings, problem.sample
    if settings.bounds is not None:
        if np.shape(settings.bounds) != (2,):
            raise ValueError("bandwidth_bounds must be a pair, (lower, upper).")
        lower, upper = (
            settings.check_bandwidth(bound, len(sample), "bandwidth bound")
            for bound in settings.bounds
        )
        if not lower <= upper < math.inf:
            raise ValueError(
                f"bandwidth_bounds must be finite and in order, not {settings.bounds}."
            )
        return lower, upper
    if settings.adaptive:
        return 2, len(sample)
    diameter = float(kth_distances(workers, sample, None, len(sample)).max())
    if diameter == 0:
        raise ValueError("All rows are at one place, so there is no distance to search for.")
    return diameter / 5000, diameter


def find_bandwidth(
    problem: Problem, workers: Workers, bounds: tuple[float, float] | None = None
) -> Search:
    settings, sample = problem.settings, problem.sample
    require_something_to_minimise(problem)
    bounds = bounds or search_bounds(problem, workers)
    scores: dict[float, float] = {}
    failures = {0.0: np.empty(0, np.intp)}

    def score(bandwidth: float) -> float:
        if bandwidth not in scores:
            weighting = settings.weighting(bandwidth)
            (shares,) = contributions(
                workers, sample, weighting, settings.method, settings.criterion
            )
            scores[bandwidth] = float(shares.sum())
            if scores[bandwidth] == math.inf:
                failures[bandwidth] = np.flatnonzero(np.isinf(shares))
        return scores[bandwidth]

    # Unscaled data in tiny units would meet GWmodel's absolute tolerance at once.
    variance = sample.gram.trace() / sample.z.size
    tolerance = _TOLERANCE * (variance if variance < 1e-3 else 1)
    best = golden_section(score, *bounds, settings.adaptive, tolerance)
    if score(best) == math.inf:
        best = bounds[1]
    if score(best) == math.inf:
        raise ValueError(
            f"No bandwidth up to {best:.6g} gives a usable window at "
            f"{_name_rows(problem, failures[best])}: each needs {settings.method.components + 1} "
            "other observations that vary (more for a robust fit). Widen bandwidth_bounds, keep "
            "fewer components, or give the bandwidth."
        )
    return Search(best, bounds, scores, failures[max(failures)])


def search_and_warn(problem: Problem, workers: Workers) -> Search:
    """`find_bandwidth`, with a warning if a few remote rows kept a fixed bandwidth wide."""
    search = find_bandwidth(problem, workers)
    sample, k = problem.sample, problem.settings.method.components + 2
    few = max(k, len(sample) // 20)
    if not problem.settings.adaptive and 0 < len(search.too_narrow) <= few:
        needs = kth_distances(workers, sample, None, k)
        islands = search.too_narrow[needs[search.too_narrow] > 3 * np.median(needs)]
        if len(islands):
            messages.warn(
                f"The bandwidth was forced wide, to {search.bandwidth:.6g}, by "
                f"{_name_rows(problem, islands)}, far from the rest: no window under "
                f"{needs[islands].max():.6g} reaches enough neighbours there. "
                "Consider an adaptive bandwidth, or a search without those rows."
            )
    return search


def require_something_to_minimise(problem: Problem) -> None:
    settings, sample = problem.settings, problem.sample
    if settings.method.components >= sample.rank:
        raise ValueError(
            f"{settings.method.components} components reproduce these data exactly (they have "
            f"{sample.rank} independent variables), so every bandwidth scores 0 and there is "
            f"nothing to search for. Give the bandwidth, or use n_components below {sample.rank}."
        )
    if settings.criterion == "gwmodel" and sample.gram.sum() < 1e-4 * sample.gram.trace():
        raise ValueError(
            "The variables have the same total in every row, as shares do. criterion='gwmodel' "
            "sums the residuals, which then cancel at every bandwidth. "
            "Use criterion='reconstruction', or give the bandwidth."
        )


def _name_rows(problem: Problem, rows: np.ndarray) -> str:
    return messages.rows(problem.space.observed.index[np.sort(problem.order[rows])])

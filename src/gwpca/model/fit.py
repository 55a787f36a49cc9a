"""One finished fit, and what can be asked of it afterwards."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..engine.blocks import each_block, gather, window_size
from ..engine.criteria import contributions
from ..engine.kernels import Kernel
from ..engine.sample import Method, Weighting
from ..engine.windows import Windows, open_windows
from ..engine.workers import Workers
from ..space.locations import Locations
from . import signs
from .field import Field, align, describe_invalid, require_room, warn_invalid
from .problem import Problem
from .search import Search, search_and_warn
from .sites import Sites

MOST_WINDOW_FLOATS = 250_000_000  # 2 GB, for `weights_` and for `scores_`


@dataclass(frozen=True, eq=False)
class Fit:
    problem: Problem
    bandwidth: float
    search: Search | None
    located: Locations  # the m evaluation locations
    sites: Sites
    field: Field
    global_loadings: np.ndarray

    @classmethod
    def run(cls, problem: Problem, eval_coords: Any, workers: Workers) -> Self:
        settings, space = problem.settings, problem.space
        located = (
            space.observed if eval_coords is None else space.locate(eval_coords, "eval_coords")
        )
        require_room(problem, len(located))
        sites = problem.sites(located)
        if settings.bandwidth is None:
            search = search_and_warn(problem, workers)
            bandwidth = search.bandwidth
        else:
            search = None
            bandwidth = settings.check_bandwidth(settings.bandwidth, len(problem.sample))
        field = Field.fit(problem, bandwidth, sites, workers)
        _report_invalid(problem, bandwidth, located, sites, field, workers, need_one=True)
        reference = align(field, problem, sites, workers)
        field.spread(sites.position, workers)
        return cls(problem, bandwidth, search, located, sites, field, reference)

    @property
    def weighting(self) -> Weighting:
        return self.problem.settings.weighting(self.bandwidth)

    @property
    def at_observations(self) -> bool:
        return self.located is self.problem.space.observed

    def measure(
        self, task: Callable[[Windows], Sequence[np.ndarray]], label: str, collapse: bool = True
    ) -> list[np.ndarray]:
        """The arrays of ``task(windows)``, which takes their moments, by location."""
        sample, work, places = self.problem.sample, Method(1, collapse=collapse), self.sites.places
        with self.problem.workers() as workers:
            blocks = each_block(workers, task, sample, self.weighting, work, places, label)
            return [workers.take(part, self.sites.position) for part in gather(blocks, len(places))]

    def cv_scores(self, workers: Workers) -> np.ndarray:
        problem, settings = self.problem, self.problem.settings
        (shares,) = contributions(
            workers, problem.sample, self.weighting, settings.method, settings.criterion
        )
        return problem.by_row(shares)

    def field_at(self, located: Locations) -> Field:
        """The components at any locations, fitting those that are new."""
        problem, sites = self.problem, self.problem.sites(located)
        usable = self.field.valid[self.sites.locations]
        known, rows = self.sites.some(usable), self.sites.locations[usable]
        with problem.workers() as workers:
            guides = known.nearest(sites.places, 1, workers)[:, 0]
            field = self.field.take(rows[guides])
            if len(new := np.flatnonzero((known.places[guides] != sites.places).any(axis=1))):
                fresh = Field.fit(problem, self.bandwidth, sites.some(new), workers)
                if problem.settings.sign == "largest":
                    fresh.turn(signs.largest_positive(fresh.loadings))
                else:
                    spatial = problem.settings.sign == "spatial"
                    targets = field.loadings[new] if spatial else self.global_loadings
                    fresh.turn(signs.towards(fresh.loadings, targets))
                field.put(new, fresh)
            _report_invalid(problem, self.bandwidth, located, sites, field, workers)
            field.spread(sites.position, workers)
        return field

    def windows(self, places: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows of the sample, and their weights, in the window at each of some places."""
        for start in range(0, len(places), 4096):
            block = places[start : start + 4096]
            yield from open_windows(self.problem.sample, self.weighting, block).each()

    def weights(self, places: np.ndarray) -> np.ndarray:
        """(len(places), n), with columns in the user's order."""
        table = np.zeros((len(places), len(self.problem.sample)))
        for row, (members, weights) in zip(table, self.windows(places), strict=True):
            row[self.problem.order[members]] = weights
        return table

    def all_weights(self) -> np.ndarray:
        floats = len(self.located) * len(self.problem.sample)
        advice = "weights_at(position) gives one location's weights"
        _require_window_room(floats, "weights_", advice)
        return self.weights(self.sites.places).take(self.sites.position, axis=0)

    def window_scores(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """For each location, the scores of its window's rows, and those rows."""
        sample, field, kernel = self.problem.sample, self.field, self.weighting.kernel
        each = (field.loadings.shape[2] + 1) * len(self.sites.places)
        advice = "focal_scores_ has each observation's scores at its own location"
        if isinstance(kernel, Kernel):
            size = window_size(sample, self.weighting, kernel.support)
            _require_window_room(size * each, "compute_scores=True", advice)
        scores, rows, floats = [], [], 0
        for i, (members, _) in zip(
            self.sites.locations, self.windows(self.sites.places), strict=True
        ):
            floats += len(members) * (field.loadings.shape[2] + 1)
            _require_window_room(floats, "compute_scores=True", advice)
            members = members[np.argsort(self.problem.order[members])]
            scores.append(
                (sample.z[members] - field.means[i]) / field.scales[i] @ field.loadings[i]
            )
            rows.append(self.problem.order[members])
        return [scores[i] for i in self.sites.position], [rows[i] for i in self.sites.position]


def _report_invalid(
    problem: Problem,
    bandwidth: float,
    located: Locations,
    sites: Sites,
    field: Field,
    workers: Workers,
    need_one: bool = False,
) -> None:
    if field.valid.all():
        return
    reason = describe_invalid(problem, bandwidth, sites.some(~field.valid), workers)
    if need_one and not field.valid.any():
        raise ValueError(f"No location can be decomposed at bandwidth {bandwidth:g}. {reason}")
    warn_invalid(located.index[~field.valid[sites.position]], len(located), reason)


def _require_window_room(floats: float, what: str, advice: str) -> None:
    if floats > MOST_WINDOW_FLOATS:
        raise ValueError(
            f"{what} would take {floats * 8e-9:,.1f} GB or more, and the limit is "
            f"{MOST_WINDOW_FLOATS * 8e-9:.0f} GB. {advice}, and eval_coords can ask for fewer."
        )

"""The local components at m places or locations, with their signs chosen."""

import math
from dataclasses import dataclass, fields
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from .. import messages
from ..engine.blocks import each_block, gather, kth_distances
from ..engine.components import decompose
from ..engine.direct import Components
from ..engine.sample import Method
from ..engine.windows import Windows
from ..engine.workers import Workers
from . import signs
from .problem import Problem
from .sites import Sites

MOST_RESULT_FLOATS = 2 * 10**9


@dataclass(eq=False)
class Field:
    """As the estimator's attributes of the same names."""

    loadings: np.ndarray  # (m, p, q)
    variances: np.ndarray
    means: np.ndarray
    scales: np.ndarray  # (m, p), or (m, 1) ones
    weight_sums: np.ndarray
    valid: np.ndarray

    @classmethod
    def fit(cls, problem: Problem, bandwidth: float, sites: Sites, workers: Workers) -> Self:
        """With signs as the solver left them."""
        sample, method = problem.sample, problem.settings.method
        weighting, task = problem.settings.weighting(bandwidth), partial(_decompose, method)
        blocks = each_block(workers, task, sample, weighting, method, sites.places, "Fitting")
        return cls(*gather(blocks, len(sites)))

    def take(self, positions: np.ndarray) -> Self:
        return type(self)(*(getattr(self, f.name).take(positions, axis=0) for f in fields(self)))

    def spread(self, positions: np.ndarray, workers: Workers) -> None:
        """`take` in place, one array at a time, so as never to hold two of them all."""
        for part in fields(self):
            setattr(self, part.name, workers.take(getattr(self, part.name), positions))

    def put(self, positions: np.ndarray, other: Self) -> None:
        for part in fields(self):
            getattr(self, part.name)[positions] = getattr(other, part.name)

    def turn(self, factors: np.ndarray) -> None:
        self.loadings[:] *= factors[:, None, :]

    def scores(self, z: np.ndarray, centred: bool = True) -> np.ndarray:
        """(m, q), for one row of `z` at each place."""
        scores = np.empty((len(z), self.loadings.shape[2]))
        for start in range(0, len(z), 4096):  # in parts that stay in the cache
            part = slice(start, start + 4096)
            values = np.subtract(z[part], self.means[part] if centred else 0, order="C")
            scores[part] = ((values / self.scales[part])[:, None] @ self.loadings[part])[:, 0]
        return scores


def _decompose(method: Method, windows: Windows) -> Components:
    return decompose(windows, windows.sample.z, method)


def require_room(problem: Problem, m: int) -> None:
    floats = m * len(problem.names) * (problem.settings.method.components + 2)
    if floats > MOST_RESULT_FLOATS:
        raise ValueError(
            f"Results at {m:,} locations would take {floats * 8e-9:,.0f} GB, and the limit is "
            f"{MOST_RESULT_FLOATS * 8e-9:.0f} GB. Use fewer components, or fewer eval_coords."
        )


def global_loadings(problem: Problem) -> np.ndarray:
    """(p, q), with the largest of each component positive."""
    descending = np.linalg.eigh(problem.sample.gram)[1][:, ::-1]
    vectors = descending[:, : problem.settings.method.components]
    return vectors * signs.largest_positive(vectors[None])


def align(field: Field, problem: Problem, sites: Sites, workers: Workers) -> np.ndarray:
    """Turn the loadings by the chosen rule. Returns the global loadings, turned to match."""
    rule, anchor = problem.settings.sign, problem.anchor
    reference = global_loadings(problem)
    targets = reference.copy()
    if anchor is not None:
        targets[:] = np.arange(len(targets))[:, None] == anchor
    if rule == "largest":
        field.turn(signs.largest_positive(field.loadings))
    elif rule == "global":
        field.turn(signs.towards(field.loadings, reference))
        field.turn(signs.towards(np.nansum(field.loadings, axis=0, keepdims=True), targets))
    else:
        field.turn(signs.along_links(field.loadings, field.valid, sites, targets, workers))
    if anchor is None:
        return reference
    return reference * signs.towards(np.nansum(field.loadings, axis=0), reference)


def describe_invalid(problem: Problem, bandwidth: float, invalid: Sites, workers: Workers) -> str:
    """Why some places could not be decomposed, and a bandwidth at which all can."""
    settings = problem.settings
    needs = f"{settings.method.components + 1} observations of real weight, and variance"
    if settings.method.correlate:
        needs += " in every variable"
    if settings.method.robust:
        needs += "; a robust one needs more rows than variables in 75% of its weight"
    serving = _serving_bandwidth(problem, bandwidth, invalid, workers)
    advice = "No bandwidth gives that" if serving is None else f"bandwidth={serving} would serve"
    return f"A window needs {needs}. {advice}."


def _serving_bandwidth(
    problem: Problem, bandwidth: float, invalid: Sites, workers: Workers
) -> float | None:
    sample, settings, places = problem.sample, problem.settings, invalid.places
    widest: float = len(sample)
    if not settings.adaptive:
        widest = 100 * kth_distances(workers, sample, places, len(sample)).max()
        needed = kth_distances(workers, sample, places, settings.method.components + 1).max()
        bandwidth = max(bandwidth, 0.81 * needed)
    while bandwidth < widest:
        bandwidth *= 1.25
        if settings.adaptive:
            bandwidth = min(math.ceil(bandwidth), widest)
        else:
            bandwidth = float(f"{bandwidth:.3g}")
        invalid = invalid.some(~Field.fit(problem, bandwidth, invalid, workers).valid)
        if not len(invalid):
            return int(bandwidth) if bandwidth == int(bandwidth) else bandwidth
    return None


def warn_invalid(labels: pd.Index, total: int, reason: str) -> None:
    messages.warn(
        f"{len(labels):,} of {total:,} locations could not be decomposed, and are NaN: "
        f"{messages.rows(labels)}. {reason}"
    )

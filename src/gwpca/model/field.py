"""The local components at a set of distinct places, with their signs chosen."""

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
from .neighbours import links
from .problem import Problem

MOST_RESULT_FLOATS = 2 * 10**9


@dataclass(frozen=True, eq=False)
class Field:
    """As the estimator's attributes of the same names."""

    loadings: np.ndarray  # (m, p, q)
    variances: np.ndarray
    means: np.ndarray
    scales: np.ndarray  # (m, p), or (m, 1) ones
    weight_sums: np.ndarray
    valid: np.ndarray

    @classmethod
    def fit(cls, problem: Problem, bandwidth: float, places: np.ndarray, workers: Workers) -> Self:
        """With signs as the solver left them."""
        sample, method = problem.sample, problem.settings.method
        weighting, task = problem.settings.weighting(bandwidth), partial(_decompose, method)
        blocks = each_block(workers, task, sample, weighting, method, places, "Fitting")
        return cls(*gather(blocks, len(places)))

    def take(self, positions: np.ndarray) -> Self:
        return type(self)(*(getattr(self, f.name).take(positions, axis=0) for f in fields(self)))

    def put(self, positions: np.ndarray, other: Self) -> None:
        for part in fields(self):
            getattr(self, part.name)[positions] = getattr(other, part.name)

    def turn(self, factors: np.ndarray) -> None:
        self.loadings[:] *= factors[:, None, :]

    def scores(self, z: np.ndarray, centred: bool = True) -> np.ndarray:
        """(m, q), for one row of `z` at each place."""
        values = z - self.means if centred else z
        return np.einsum("ma,mac->mc", np.divide(values, self.scales, order="C"), self.loadings)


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
    vectors = np.linalg.eigh(problem.sample.gram)[1][:, ::-1][
        :, : problem.settings.method.components
    ]
    return vectors * signs.largest_positive(vectors[None])


def align(field: Field, problem: Problem, places: np.ndarray, workers: Workers) -> np.ndarray:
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
        valid = slice(None) if field.valid.all() else field.valid
        pairs = links(places[valid], problem.sample.metric is None)
        factors = np.ones((len(places), len(reference.T)))
        for component, target in enumerate(targets.T):
            vectors = np.ascontiguousarray(field.loadings[valid, :, component])
            factors[valid, component] = signs.along_links(vectors, pairs, target)
        field.turn(factors)
    if anchor is None:
        return reference
    return reference * signs.towards(np.nansum(field.loadings, axis=0), reference)


def describe_invalid(
    problem: Problem, bandwidth: float, places: np.ndarray, workers: Workers
) -> str:
    """Why `places` could not be decomposed, and a bandwidth at which all can."""
    settings = problem.settings
    needs = f"{settings.method.components + 1} observations of real weight, and variance"
    if settings.method.correlate:
        needs += " in every variable"
    if settings.method.robust:
        needs += "; a robust one needs more rows than variables in 75% of its weight"
    serving = _serving_bandwidth(problem, bandwidth, places, workers)
    advice = "No bandwidth gives that" if serving is None else f"bandwidth={serving} would serve"
    return f"A window needs {needs}. {advice}."


def _serving_bandwidth(
    problem: Problem, bandwidth: float, places: np.ndarray, workers: Workers
) -> float | None:
    sample, settings = problem.sample, problem.settings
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
        places = places[~Field.fit(problem, bandwidth, places, workers).valid]
        if not len(places):
            return int(bandwidth) if bandwidth == int(bandwidth) else bandwidth
    return None


def warn_invalid(labels: pd.Index, total: int, reason: str) -> None:
    messages.warn(
        f"{len(labels):,} of {total:,} locations could not be decomposed, and are NaN: "
        f"{messages.rows(labels)}. {reason}"
    )

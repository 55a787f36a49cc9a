"""Checked data and settings, made ready for the engine."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from .. import messages
from ..engine.sample import Sample, canonical_order, distinct_places, inverse_order
from ..engine.workers import Workers
from ..space.distance import Space
from ..space.locations import Locations
from .settings import Settings
from .sites import Sites
from .variables import read_variables

MOST_VARIABLES = 500


@dataclass(frozen=True, eq=False)
class Problem:
    settings: Settings
    space: Space
    names: list[str]
    named: bool  # the names are the user's
    mean: np.ndarray  # (p,)
    scale: np.ndarray  # (p,)
    sample: Sample
    order: np.ndarray  # (n,) the user's row of each row of the sample
    anchor: int | None

    @classmethod
    def read(cls, estimator: Any, X: Any, coords: Any) -> Self:
        settings = Settings.of(estimator)
        variables = read_variables(X)
        _check_shape(len(variables.values), len(variables.names), settings.method.components)
        variables.require_variation()
        space = Space.read(settings.metric, settings.metric_params, X, coords)
        places = space.places(space.observed)
        order = canonical_order(variables.values, places, space.metric)
        z = np.ascontiguousarray(variables.values).take(order, axis=0)
        parts = np.array_split(z, len(z) // 4096 + 1)  # which spares a second copy of it all
        mean = z[0] + sum(np.einsum("ij->j", part - z[0]) for part in parts) / len(z)
        scale = np.ones(z.shape[1])
        z -= mean
        if settings.standardise:
            scale = np.sqrt(np.einsum("ij,ij->j", z, z) / (len(z) - 1))
            z /= scale
        places = (
            places[np.ix_(order, order)] if space.metric is None else places.take(order, axis=0)
        )
        sample = Sample(z, places, space.metric)
        anchor = _find_anchor(settings.anchor, variables.names)
        return cls(
            settings, space, variables.names, variables.named, mean, scale, sample, order, anchor
        )

    def workers(self) -> Workers:
        return Workers(self.settings.n_jobs, self.settings.verbose)

    @cached_property
    def _position(self) -> np.ndarray:
        return inverse_order(self.order)

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Values for the rows of the sample, in the user's order."""
        return values.take(self._position, axis=0)

    def process(self, X: Any) -> np.ndarray:
        """New rows on the scale of the sample."""
        return (read_variables(X, self.names, by_name=self.named).values - self.mean) / self.scale

    def sites(self, located: Locations) -> Sites:
        precomputed = self.sample.metric is None
        if located is self.space.observed and not self.sample.has_repeats:
            return Sites(self.sample.places, self._position, precomputed)
        places = self.space.places(located)
        if precomputed:
            places = places.take(self.order, axis=1)
        return Sites(*distinct_places(places, self.sample.metric), precomputed)


def _check_shape(n: int, p: int, components: int) -> None:
    if n <= components:
        raise ValueError(
            f"{components} components need at least {components + 1} rows, and n_samples = {n}."
        )
    if p < 2:
        raise ValueError(f"GWPCA needs at least two variables, and n_features = {p}.")
    if components > p:
        raise ValueError(f"n_components is {components}, but there are only {p} variables.")
    if p > MOST_VARIABLES:
        raise ValueError(
            f"X has {p:,} variables, and the limit is {MOST_VARIABLES}. Check that rows are "
            "places, or reduce the variables with a global PCA first."
        )


def _find_anchor(anchor: object, names: list[str]) -> int | None:
    if anchor is None:
        return None
    if str(anchor) in names:
        return names.index(str(anchor))
    if isinstance(anchor, int | np.integer) and 0 <= int(anchor) < len(names):
        return int(anchor)
    raise ValueError(
        f"The anchor {anchor!r} is not among the variables, {messages.listing(names)}."
        f"{messages.suggestion(anchor, names)}"
    )

"""The two halves of an index: from indicators to a score, and from a score to the index."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from .. import messages
from ..model.variables import Variables
from ..options import NORMALIZATIONS
from .correlations import ROUNDING, Correlations, weighted_sums


@dataclass(frozen=True, eq=False)
class Formula:
    """A score is the sum over indicators of ``weight * polarity * (value - mean) / scale``."""

    names: list[str]
    named: bool  # the names are the user's
    polarity: np.ndarray  # (p,) 1 or -1
    mean: np.ndarray
    scale: np.ndarray
    weights: np.ndarray
    share: float  # of the variance, from 0 to 1

    @classmethod
    def fit(cls, variables: Variables, negative: Any) -> Self:
        names, polarity = variables.names, _polarity(negative, variables.names)
        correlations = Correlations.of(variables)
        eigenvalues, vectors = correlations.components(polarity)
        mean, scale, share = correlations.mean, correlations.scale, eigenvalues[0] / len(names)
        return cls(names, variables.named, polarity, mean, scale, vectors[:, 0].copy(), share)

    @property
    def negative(self) -> list[str]:
        """The indicators for which more is worse."""
        return [name for name, sign in zip(self.names, self.polarity, strict=True) if sign < 0]

    @property
    def opposed(self) -> list[str]:
        """The indicators whose weight came out negative."""
        return [self.names[i] for i in np.flatnonzero(self.weights < -ROUNDING)]

    def z_scores(self, values: np.ndarray) -> np.ndarray:
        """Turned so that more is better."""
        return (values - self.mean) * (self.polarity / self.scale)

    def scores(self, values: np.ndarray, local_weights: np.ndarray | None = None) -> np.ndarray:
        weights = self.weights if local_weights is None else local_weights
        return weighted_sums(values, self.mean, weights * (self.polarity / self.scale))


@dataclass(frozen=True, eq=False)
class Rescaling:
    """Increasing training `scores`, and the level of the index at each."""

    method: str | None
    scores: np.ndarray
    levels: np.ndarray

    @classmethod
    def fit(cls, method: str | None, scores: np.ndarray) -> Self:
        low, high = np.nanmin(scores), np.nanmax(scores)
        if low == high:
            raise ValueError("Every place that has a score has the same one. Widen the bandwidth.")
        if method != "percentile":
            ends = np.array([low, high])
            return cls(method, ends, np.array([0.0, 1.0]) if method else ends)
        distinct, counts = np.unique(scores[~np.isnan(scores)], return_counts=True)
        middle_ranks = counts.cumsum() - (counts + 1) / 2
        return cls(method, distinct, middle_ranks / (counts.sum() - 1))

    def apply(self, scores: np.ndarray) -> np.ndarray:
        if self.method == "percentile":
            return np.interp(scores, self.scores, self.levels, left=0, right=1)
        low, high = self.scores
        return (scores - low) / (high - low) if self.method else scores


def check_normalize(method: object) -> None:
    if method is not None and not (isinstance(method, str) and method in NORMALIZATIONS):
        raise ValueError(
            f"normalize must be {messages.listing(NORMALIZATIONS)} or None, not {method!r}."
            f"{messages.suggestion(method, NORMALIZATIONS)}"
        )


def _polarity(negative: Any, names: list[str]) -> np.ndarray:
    if isinstance(negative, str) or not isinstance(negative, Iterable):
        negative = [] if negative is None else [negative]
    polarity = np.ones(len(names))
    for name in negative:
        is_position = isinstance(name, Integral) and not isinstance(name, bool)
        if str(name) in names:
            polarity[names.index(str(name))] = -1
        elif is_position and name in range(len(names)):
            polarity[name] = -1
        else:
            raise ValueError(
                f"The negative indicator {name!r} is not among the indicators, "
                f"{messages.listing(names)}.{messages.suggestion(name, names)}"
            )
    return polarity

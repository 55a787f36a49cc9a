"""Class breaks that are fitted once, saved, and reused."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..records import read_record, write_record
from .schemes import find_edges, scheme_named

MAX_CLASSES = 100
#: The name under which `load_breaks` returns the one set in a file from `Breaks.to_json`.
UNNAMED = ""


@dataclass(frozen=True, eq=False)
class Breaks:
    """The edges of k map classes, each closed above.

    Parameters
    ----------
    edges : array_like of shape (k + 1,)
        Increasing numbers. The first two may be equal, when the lowest class is one value.
    scheme : str, default "user_defined"
        How the edges were found.

    Examples
    --------
    >>> breaks = Breaks.fit([1.0, 1.5, 4.0, 4.5, 9.0, 9.5], k=3)
    >>> breaks.labels
    ['1.0 to 1.5', '1.5 to 4.5', '4.5 to 9.5']
    >>> breaks.classify([-20, 4.5, 4.6, None]).tolist()
    [0, 1, 2, -1]
    """

    edges: NDArray[np.float64]
    scheme: str = "user_defined"

    def __post_init__(self) -> None:
        edges = as_numbers(self.edges, "The edges") + 0.0  # a copy, and -0.0 becomes 0.0
        if edges.ndim != 1 or not 2 <= len(edges) <= MAX_CLASSES + 1 or np.isnan(edges).any():
            raise ValueError(f"The edges must be a list of 2 to {MAX_CLASSES + 1} finite numbers.")
        if edges[0] > edges[1] or (np.diff(edges[1:]) <= 0).any():
            raise ValueError(f"The edges must increase, but they are {edges.tolist()}.")
        edges.flags.writeable = False
        object.__setattr__(self, "edges", edges)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Breaks) and self._record() == other._record()

    def __hash__(self) -> int:
        return hash((self.scheme, *self.edges.tolist()))

    @classmethod
    def fit(cls, values: ArrayLike, k: int = 5, scheme: str = "fisher_jenks") -> "Breaks":
        """Find breaks for `values`, leaving out those that are missing or infinite.

        Parameters
        ----------
        values : array_like
            Numbers of any shape. Pass several columns to give them one scale.
        k : int, default 5
            The number of classes. Fewer distinct values give fewer classes.
        scheme : str, default "fisher_jenks"
            ``"fisher_jenks"`` is the exact least sum of squares within classes.
            ``"symmetric"`` is the same on magnitudes, mirrored about zero.
            ``"signed_median"`` cuts at zero and at the median of each side, whatever `k` is.
            Others, such as ``"quantiles"`` and ``"equal_interval"``, come from mapclassify.
        """
        if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= k <= MAX_CLASSES:
            raise ValueError(f"k must be a whole number from 1 to {MAX_CLASSES}, not {k!r}.")
        scheme = scheme_named(scheme)
        numbers = as_numbers(values)
        ordered = np.sort(numbers[~np.isnan(numbers)])
        if not ordered.size:
            raise ValueError("There is nothing to find breaks in: every value is missing.")
        return cls(find_edges(ordered, int(k), scheme), scheme)

    @property
    def k(self) -> int:
        """The number of classes."""
        return len(self.edges) - 1

    @property
    def symmetric(self) -> bool:
        """Whether the edges mirror each other about zero."""
        return bool(np.allclose(self.edges, -self.edges[::-1], rtol=0, atol=1e-9 * self.edges[-1]))

    @property
    def labels(self) -> list[str]:
        """Each class's range or, under ``signed_median``, its name from very low to very high."""
        if self.scheme != "signed_median":
            return range_labels(self.edges)
        below = int(np.count_nonzero(self.edges[1:] <= 0))
        return ["very low", "low"][2 - below :] + ["high", "very high"][: self.k - below]

    def extent(self, values: ArrayLike) -> NDArray[np.float64]:
        """Return the edges, with the two ends moved out to cover `values`."""
        numbers = as_numbers(values)
        edges = self.edges.copy()
        edges[0] = np.nanmin(numbers, initial=edges[0])
        edges[-1] = np.nanmax(numbers, initial=edges[-1])
        return edges

    def classify(self, values: ArrayLike) -> NDArray[np.intp]:
        """Return each value's class from 0, or -1 where it is missing.

        A value beyond the ends joins the end class.
        """
        numbers = as_numbers(values)
        return np.where(np.isnan(numbers), -1, np.searchsorted(self.edges[1:-1], numbers))

    def transitions(self, before: ArrayLike, after: ArrayLike) -> NDArray[np.intp]:
        """Count the places that go from each class (row) to each class (column).

        Two Series are paired by label, unless they share none. Anything else goes by position.
        A place that is missing at either time is not counted.

        Examples
        --------
        >>> Breaks([0, 1, 2]).transitions([0.5, 0.5, 1.5], [0.7, 1.2, 1.9]).tolist()
        [[1, 1], [0, 1]]
        """
        if isinstance(before, pd.Series) and isinstance(after, pd.Series):
            after = _in_order_of(before.index, after)
        start, end = self.classify(before), self.classify(after)
        if start.shape != end.shape:
            raise ValueError(
                f"before has {start.size} values and after has {end.size}. "
                "Give one value of each for every place."
            )
        moves = (start * self.k + end)[(start >= 0) & (end >= 0)]
        return np.bincount(moves, minlength=self.k**2).reshape(self.k, self.k)

    def to_json(self, path: str | os.PathLike[str]) -> None:
        """Save the breaks, to the last digit."""
        write_record(self._record(), path)

    @classmethod
    def from_json(cls, path: str | os.PathLike[str], name: str | None = None) -> "Breaks":
        """Load breaks saved by `to_json`, or one set from the command line's ``breaks.json``.

        Parameters
        ----------
        path : path
        name : str, optional
            The set to take from a file that holds several, such as ``"local_CP"``. The default
            is the first.
        """
        sets = load_breaks(path)
        if name is None:
            return next(iter(sets.values()))
        if name not in sets:
            held = ", ".join(filter(None, sets)) or "one set, without a name"
            raise ValueError(f"{path} has no breaks named {name!r}. It holds {held}.")
        return sets[name]

    def _record(self) -> dict[str, Any]:
        return {"scheme": self.scheme, "edges": self.edges.tolist()}


def save_breaks(sets: Mapping[str, Breaks], path: str | os.PathLike[str]) -> None:
    """Save several sets of breaks in one file, by name."""
    write_record({"breaks": {name: breaks._record() for name, breaks in sets.items()}}, path)


def load_breaks(path: str | os.PathLike[str]) -> dict[str, Breaks]:
    """Load a file from `save_breaks`, or one from `Breaks.to_json` under the name `UNNAMED`."""
    advice = "Use one written by Breaks.to_json, or the command line's breaks.json."
    return read_record(path, _sets_in, "a breaks file", advice)


def _sets_in(content: dict[str, Any]) -> dict[str, Breaks]:
    return {
        name: Breaks(record["edges"], str(record.get("scheme", Breaks.scheme)))
        for name, record in (content.get("breaks") or {UNNAMED: content}).items()
    }


def as_breaks(breaks: Breaks | Sequence[float]) -> Breaks:
    """Let a plain list of edges stand for breaks."""
    if isinstance(breaks, Breaks):
        return breaks
    if np.ndim(breaks) != 1:
        raise TypeError(
            f"breaks must be a Breaks or a list of edges, not {breaks!r}. "
            "Make one with Breaks.fit(values, k, scheme) or Breaks.from_json(path)."
        )
    return Breaks(np.asarray(breaks))


def as_numbers(values: ArrayLike, subject: str = "The values") -> NDArray[np.float64]:
    """Return floats, with NaN for whatever is missing, masked or infinite."""
    array = np.asarray(values)
    try:
        if array.dtype.kind in "cmM":
            raise TypeError(f"they are {array.dtype}")
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array)
        numbers = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{subject} must be numbers ({error}).") from error
    missing = np.isinf(numbers)
    if isinstance(values, np.ma.MaskedArray):
        missing |= np.ma.getmaskarray(values)
    return np.where(missing, np.nan, numbers) if missing.any() else numbers


def range_labels(edges: NDArray[np.float64]) -> list[str]:
    """Word the ranges between edges, to a fifth of the narrowest one or better."""
    largest = np.abs(edges).max()
    if len(edges) == 2 and edges[1] - edges[0] <= 1e-9 * largest:
        return [f"{edges[1]:z.9g}"]
    widths = np.where(np.diff(edges) > 0, np.diff(edges), largest)
    decimals = np.ceil(-np.log10(widths / 5)).astype(int)
    whole = bool((edges == edges.round()).all())
    texts = []
    for position, edge in enumerate(edges):
        if edge == 0 or (largest >= 1e-4 and abs(edge) < 1e12):
            texts.append(f"{edge:z.{0 if whole or largest < 1e-4 else max(decimals.max(), 0)}f}")
        else:
            beside = decimals[max(position - 1, 0) : position + 1].max()
            texts.append(f"{edge:.{max(beside + math.floor(math.log10(abs(edge))), 1)}e}")
    labels = [low if low == high else f"{low} to {high}" for low, high in pairwise(texts)]
    # Counts fall on the edges themselves, so their legend says which side an edge belongs to.
    return [labels[0], *(f"> {label}" for label in labels[1:])] if whole else labels


def _in_order_of(labels: pd.Index, values: pd.Series) -> pd.Series:
    """Reorder by label where the labels are the same; two slices of a long table share none."""
    shared = labels.isin(values.index)
    if labels.equals(values.index) or not shared.any():
        return values
    if not (shared.all() and labels.is_unique and len(labels) == len(values)):
        raise ValueError(
            "before and after share only some of their labels, or repeat some. Pair them with "
            "before.align(after), or pass arrays to match by position."
        )
    return values.loc[labels]

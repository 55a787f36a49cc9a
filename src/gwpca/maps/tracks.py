"""One column of a long table, followed place by place over its periods."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import messages
from ..analysis.timeline import Timeline, column_of
from ..space.locations import geometry_of
from .breaks import Breaks, as_breaks, as_numbers

#: The positions of an earlier and a later period.
Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Track:
    name: str
    values: NDArray[np.float64]  # by row
    timeline: Timeline
    labels: pd.Index  # by place
    geometry: gpd.GeoSeries | None  # by row

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        column: Hashable,
        id: Hashable | None,
        period: Hashable | None,
        label: Hashable | None = None,
    ) -> Self:
        timeline = Timeline.of(frame, id, period)
        values = as_numbers(column_of(frame, column), f"The values of {column!r}")
        names = None if label is None else column_of(frame, label)
        return cls(str(column), values, timeline, place_labels(timeline, names), geometry_of(frame))

    def at(self, period: int) -> NDArray[np.float64]:
        """Each place's value in the period at this position, or NaN."""
        return self.timeline.by_place(self.values, period)

    def span(self, between: Sequence[Hashable] | None = None) -> Span:
        """The positions of two periods: by default the first and the last."""
        count = len(self.timeline.periods)
        if count < 2:
            raise ValueError("A change needs two periods, and the table has one.")
        if between is None:
            return 0, count - 1
        if isinstance(between, str) or len(between) != 2 or between[0] == between[1]:
            raise ValueError(f"between must be two different periods, not {between!r}.")
        return self.position(between[0]), self.position(between[1])

    def position(self, period: Hashable) -> int:
        names = self.timeline.names
        for position, (value, name) in enumerate(zip(self.timeline.periods, names, strict=True)):
            if value == period or name == str(period):
                return position
        raise ValueError(f"There is no period {period!r}. Choose from {messages.listing(names)}.")

    def wording(self, span: Span) -> str:
        return " to ".join(self.timeline.names[period] for period in span)

    def breaks(self, given: Breaks | Sequence[float] | None = None, k: int = 5) -> Breaks:
        """Those given, or else Fisher-Jenks breaks of the first period that has values."""
        if given is not None:
            return as_breaks(given)
        periods = self.timeline.period[~np.isnan(self.values)]
        return Breaks.fit(self.at(periods.min() if len(periods) else 0), k)

    def transitions(self, breaks: Breaks, span: Span) -> NDArray[np.intp]:
        return breaks.transitions(*map(self.at, span))

    def moves_text(self, breaks: Breaks, span: Span) -> str:
        """How many places changed class."""
        counts = self.transitions(breaks, span)
        up, same, down = np.triu(counts, 1).sum(), np.trace(counts), np.tril(counts, -1).sum()
        return f"{self.wording(span)}: {up:,} up, {same:,} the same, {down:,} down"


def place_labels(timeline: Timeline, names: pd.Series | None) -> pd.Index:
    """Each place's latest name among those of the rows or, where that is blank, its id."""
    ids = pd.Index(timeline.places.map(str), dtype=object)
    if names is None:
        return ids
    latest = names.iloc[timeline.latest].astype("string").fillna("").to_numpy(object)
    return pd.Index(np.where(latest == "", ids, latest), dtype=object)

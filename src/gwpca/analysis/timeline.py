"""A long table's places and periods, with the periods in the order of time."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from .. import messages
from .periods import STATE_THE_ORDER, order_of_time, years_in

MOST_PERIODS = 5_000


@dataclass(frozen=True, eq=False)
class Timeline:
    places: pd.Index  # distinct, as they first appear
    periods: pd.Index  # distinct, earliest first
    place: np.ndarray  # (n,) each row's position in `places`
    period: np.ndarray  # (n,) and in `periods`

    @classmethod
    def of(cls, frame: pd.DataFrame, id: Hashable | None, period: Hashable | None) -> Self:
        """Without `id` each row is a place, and without `period` there is one, with no name."""
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"Expected a DataFrame, not {type(frame).__name__}.")
        if not len(frame):
            raise ValueError("The table has no rows.")
        if period is not None and id in (None, period):
            raise ValueError("To follow places over periods, name a column of ids as well.")
        place, places = np.arange(len(frame)), frame.index
        if id is not None:
            place, places = pd.factorize(_filled(frame, id))
        moment, periods = np.zeros(len(frame), np.intp), pd.Index([""])
        if period is not None:
            moment, periods = _in_order_of_time(_filled(frame, period))
        repeated = pd.Index(place * len(periods) + moment).duplicated(keep=False)
        if repeated.any():
            first = repeated.argmax()
            when = "" if period is None else f" in {period!r} {periods[moment[first]]}"
            raise ValueError(
                f"{id!r} is repeated in {messages.rows(frame.index[repeated])}: for one, "
                f"{places[place[first]]} comes more than once{when}. Keep one row for each place"
                + (", or name a column of periods." if period is None else " and period.")
            )
        return cls(places, periods, place, moment)

    @property
    def names(self) -> list[str]:
        """The periods as text."""
        whole = self.periods.dtype.kind == "f" and (self.periods % 1 == 0).all()
        return [f"{year:.0f}" for year in self.periods] if whole else list(self.periods.astype(str))

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """The positions of each period's rows."""
        order = np.argsort(self.period, kind="stable")
        return np.split(order, np.bincount(self.period, minlength=len(self.periods)).cumsum()[:-1])

    @cached_property
    def previous(self) -> np.ndarray:
        """(n,) the position of the same place's last earlier row, or -1."""
        order = np.lexsort((self.period, self.place))
        follows = np.diff(self.place[order]) == 0
        previous = np.full(len(order), -1)
        previous[order[1:][follows]] = order[:-1][follows]
        return previous

    @cached_property
    def latest(self) -> np.ndarray:
        """The position of each place's last row."""
        latest = np.empty(len(self.places), np.intp)
        for rows in self.rows:
            latest[self.place[rows]] = rows
        return latest

    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows, among the same places and periods."""
        return replace(self, place=self.place[rows], period=self.period[rows])

    def by_place(self, values: np.ndarray, period: int) -> np.ndarray:
        """Each place's value in one period, or NaN."""
        spread = np.full(len(self.places), np.nan)
        spread[self.place[self.rows[period]]] = values[self.rows[period]]
        return spread

    def ranks(self, values: np.ndarray) -> pd.api.extensions.ExtensionArray:
        """Each row's rank in its period, from 1 for the highest. Ties share the better rank."""
        ranks = pd.Series(values).groupby(self.period).rank(method="min", ascending=False)
        return ranks.astype("Int64").array

    def changes(self, values: np.ndarray) -> np.ndarray:
        """Each row's value less that of `previous`."""
        return np.where(self.previous < 0, np.nan, values - values[self.previous])


def column_of(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """The one column, or else the level of the index, that has this name."""
    found = list(frame.columns).count(name)
    if found > 1:
        raise ValueError(f"{found} columns are named {name!r}. Rename all but one.")
    if found:
        return frame[name]
    if name is not None and name in frame.index.names:
        return frame.index.get_level_values(name).to_series(index=frame.index)
    raise ValueError(
        f"There is no column {name!r}.{messages.suggestion(name, map(str, frame.columns))} "
        f"Choose from {messages.listing(frame.columns, most=30)}."
    )


def _filled(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    column = column_of(frame, name)
    blank = (column.isna() | (column == "")).to_numpy(bool)
    if blank.any():
        raise ValueError(
            f"{name!r} is blank in {messages.rows(frame.index[blank])}. Fill in every row, those "
            "of merged cells too, or drop them."
        )
    return column


def _in_order_of_time(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the distinct periods, and those periods."""
    codes, periods = pd.factorize(column)
    if len(periods) > MOST_PERIODS:
        raise ValueError(
            f"{column.name!r} has {len(periods):,} values, and the limit is {MOST_PERIODS:,} "
            "periods. Check that it is the right column."
        )
    stated = isinstance(periods, pd.CategoricalIndex) and periods.ordered
    values = periods if stated else pd.Index(periods.tolist())
    order = order_of_time(values, column.name)
    if order is None:
        order = np.argsort(years_in(values.astype(str)), kind="stable")
        messages.warn(
            f"The periods in {column.name!r} have no order of their own, so they follow the "
            f"table: {messages.listing(values[order])}. {STATE_THE_ORDER}"
        )
    return np.argsort(order)[codes], values[order]

"""One index for all periods, set against a separate index for each."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd

from .. import messages
from ..model.summary import section
from ..model.variables import Variables, read_variables
from ..space.locations import geometry_of
from .composite import warn_if_opposed
from .correlations import ROUNDING
from .formula import Formula, Rescaling
from .timeline import Timeline, column_of


def compare_periods(
    frame: pd.DataFrame,
    indicators: Iterable[Hashable],
    *,
    id: Hashable,
    period: Hashable,
    negative: Iterable[str | int] | str = (),
) -> pd.DataFrame:
    """Build a min-max index from all periods pooled and from each alone, and compare them.

    An index fitted to each period moves its yardstick, so a place can seem to fall while it
    improves. This shows where.

    Parameters
    ----------
    frame : DataFrame or GeoDataFrame
        One row for each place and period. A place need not be in every period.
    indicators : sequence of str
    id, period : str
        The columns that tell places and periods apart. Periods may be numbers, dates, text such
        as ``"wave 10"`` or ``"Q1 2020"``, or an ordered Categorical.
    negative : sequence of str
        The indicators for which more is worse.

    Returns
    -------
    DataFrame
        On the rows of `frame`, with its `id`, `period` and any geometry:

        - ``pooled`` and ``per_period``, the two indices;
        - ``pooled_rank`` and ``per_period_rank``, within the period, from 1 for the highest;
        - ``pooled_change`` and ``per_period_change``, from the place's last earlier period,
          which is ``since``;
        - ``disagree``, where one index rose and the other fell.

    Examples
    --------
    >>> table = pd.DataFrame({
    ...     "town": list("abcabc"), "year": [2010] * 3 + [2020] * 3,
    ...     "income": [1, 3, 4, 3, 4, 9], "schooling": [2, 5, 6, 4, 6, 11],
    ... })
    >>> compared = compare_periods(table, ["income", "schooling"], id="town", period="year")
    >>> compared.loc[compared["disagree"], ["town", "pooled_change", "per_period_change"]].round(2)
      town  pooled_change  per_period_change
    4    b           0.12              -0.48
    """
    if id is None or period is None:
        raise ValueError("Name the columns of ids and of periods, as id= and period=.")
    timeline = Timeline.of(frame, id, period)
    names = [indicators] if isinstance(indicators, str) else list(indicators)
    for name in names:
        column_of(frame, name)
    comparison = Comparison.of(pd.DataFrame(frame[names]), timeline, negative)
    warn_if_opposed(comparison.pooled)
    table = comparison.table
    if clashes := {id, period} & set(table):
        raise ValueError(f"{messages.listing(clashes)} is the name of a result. Rename the column.")
    for position, name in enumerate((id, period)):
        if name in frame.columns:
            table.insert(position, name, frame[name].array)
    shapes = geometry_of(frame)
    return table if shapes is None else gpd.GeoDataFrame(table, geometry=shapes.array.copy())


@dataclass(frozen=True, eq=False)
class Comparison:
    table: pd.DataFrame
    pooled: Formula
    separate: dict[str, Formula]  # by period, for those that can have an index of their own

    @classmethod
    def of(cls, indicators: pd.DataFrame, timeline: Timeline, negative: Any) -> Self:
        pooled, together = _minmax_index(read_variables(indicators), negative)
        separate, apart, failures = {}, np.full(len(together), np.nan), {}
        for name, rows in zip(timeline.names, timeline.rows, strict=True):
            if len(rows) < 2:
                failures[name] = "under two places"
            elif (variables := read_variables(indicators.iloc[rows])).constant:
                failures[name] = f"constant {messages.listing(variables.constant)}"
            else:
                separate[name], apart[rows] = _minmax_index(variables, pooled.negative)
        _warn_of_periods(failures, pooled, separate)

        changes = timeline.changes(together), timeline.changes(apart)
        since = pd.Series(timeline.periods[timeline.period[timeline.previous]]).convert_dtypes()
        columns = {
            "pooled": together,
            "per_period": apart,
            "pooled_rank": timeline.ranks(together),
            "per_period_rank": timeline.ranks(apart),
            "since": since.mask(timeline.previous < 0).array,
            "pooled_change": changes[0],
            "per_period_change": changes[1],
            "disagree": (changes[0] * changes[1] < 0) & (np.abs(changes).min(axis=0) > ROUNDING),
        }
        return cls(pd.DataFrame(columns, indicators.index), pooled, separate)

    def summary(self) -> str:
        formulas = [self.pooled, *self.separate.values()]
        weights = pd.DataFrame(
            [[*formula.weights, formula.share] for formula in formulas],
            index=["Pooled", *self.separate],
            columns=[*self.pooled.names, "variance share"],
        )
        lines = [section("Global weights, pooled and for each period alone", weights, 4)]
        changes = self.table[["pooled_change", "per_period_change"]].dropna()
        if len(changes):
            lines.append(
                f"The two disagree on the direction of {self.table['disagree'].sum():,} of "
                f"{len(changes):,} changes."
            )
        if changes.nunique().min() > 1:
            agreement = changes.corr("spearman").iloc[0, 1]
            lines.append(f"Spearman's correlation of their changes is {agreement:.4f}.")
        return "\n".join(lines)


def _minmax_index(variables: Variables, negative: Any) -> tuple[Formula, np.ndarray]:
    formula = Formula.fit(variables, negative)
    scores = formula.scores(variables.values)
    return formula, Rescaling.fit("minmax", scores).apply(scores)


def _warn_of_periods(
    failures: dict[str, str], pooled: Formula, separate: dict[str, Formula]
) -> None:
    if failures:
        causes = [f"{name} ({cause})" for name, cause in failures.items()]
        messages.warn(
            f"per_period is blank in {len(causes):,} period(s) that can have no index of their "
            f"own: {'; '.join(causes[:5])}. The pooled index is not affected."
        )
    opposed = [
        f"{name!r} in {period}"
        for period, formula in separate.items()
        for name in formula.opposed
        if name not in pooled.opposed
    ]
    if opposed:
        messages.warn(
            f"{len(opposed):,} per-period weight(s) are negative where the pooled one is not: "
            f"{'; '.join(opposed[:5])}."
        )

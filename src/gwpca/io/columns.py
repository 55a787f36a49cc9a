"""Find the columns that a user names, and read them as numbers."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..messages import listing, rows, suggestion
from . import numbers


def find_column(table: pd.DataFrame, name: str) -> str:
    """Return the table's spelling of a column's name, overlooking case and outer spaces.

    Examples
    --------
    >>> find_column(pd.DataFrame(columns=["Income"]), "income")
    'Income'
    >>> find_column(pd.DataFrame(columns=["Income"]), "incme")
    Traceback (most recent call last):
    ValueError: There is no column 'incme'. Did you mean 'Income'? The columns are 'Income'.
    """
    matches = matching_columns(table, name)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(f"{name!r} could be any of {listing(matches)}. Give the exact name.")
    guess = suggestion(name, map(str, table.columns))
    raise ValueError(
        f"There is no column {name!r}.{guess} The columns are {listing(table.columns, most=30)}."
    )


def matching_columns(table: pd.DataFrame, name: str) -> list[str]:
    """Return the column of exactly this name, or else those that differ in case or spaces."""
    if name in table.columns:
        return [name]
    return [column for column in table.columns if _folded(column) == _folded(name)]


def numeric_columns(
    table: pd.DataFrame, names: Sequence[str], *, keep_unusable: bool = False
) -> pd.DataFrame:
    """Return the named columns as floats, numbers stored as text included.

    Parameters
    ----------
    table : DataFrame
    names : sequence of str
        Matched as by `find_column`.
    keep_unusable : bool
        Give NaN for a blank, infinite or wordy cell. By default such a cell is an error that
        names its column and row.
    """
    found = pd.Index([find_column(table, name) for name in names])
    if found.has_duplicates:
        raise ValueError(f"The column {found[found.duplicated()][0]!r} is named twice.")
    values = pd.DataFrame({name: _as_floats(table[name]) for name in found})
    usable = np.isfinite(values)
    if keep_unusable:
        return values.where(usable)
    problems = [_describe(table[name][~usable[name]]) for name in found[~usable.all()]]
    if problems:
        edges_empty = not usable.iloc[[0, -1]].any(axis="columns").all()
        hint = " If such a row is a line of units or a footnote, delete it." if edges_empty else ""
        raise ValueError(
            f"{'; '.join(problems)}. "
            f"Correct them, or leave those rows out with --drop-missing.{hint}"
        )
    return values


def _folded(name: object) -> str:
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def _as_floats(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(column):
        text = column.astype(numbers.TEXT).str.strip()
        cells = text[numbers.is_number(text)]
        if cells.empty:
            raise ValueError(
                f"The column {column.name!r} holds no numbers: it starts {listing(text[:3])}."
            )
        marks = numbers.decimal_marks(cells)
        with_comma = cells[cells.str.contains(",")]
        if len(marks) != 1 and len(with_comma):
            raise ValueError(
                f"In the column {column.name!r}, the comma of {with_comma.iloc[0]!r} (row "
                f"{with_comma.index[0]}) may mark decimals or thousands. "
                "Store the column as plain numbers, with one decimal mark."
            )
        column = numbers.to_numbers(cells, max(marks, default="."), column.index)
    return pd.Series(column.to_numpy(dtype=float, na_value=np.nan), index=column.index)


def _describe(cells: pd.Series) -> str:
    shown = cells.dropna().unique()
    return (
        f"{cells.name!r} has {len(cells):,} missing or non-numeric value{'s' * (len(cells) > 1)}"
        f"{f' ({listing(shown, most=3)})' if len(shown) else ''}, "
        f"in {rows(cells.index)}"
    )

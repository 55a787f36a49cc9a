"""Find the table in a CSV file or a workbook, as people save them.

Both are first read as a grid of text, indexed by line number. The grid then loses its title and
blank lines, and each column that holds only numbers is converted.
"""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineError

from . import numbers
from .columns import matching_columns
from .field_names import unused_name
from .writing import FORMULA_START

# In order of preference: commas also turn up inside the numbers and names of the other kinds.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 100_000
_SAMPLE_ROWS = 50


def read_csv(
    path: Path, encoding: str | None, decimal: str | None, codes: Sequence[str]
) -> pd.DataFrame:
    """Read delimited text, whichever its separator."""
    try:
        text = path.read_text(encoding or "utf-8").removeprefix("\ufeff").replace("\0", "")
    except UnicodeError as error:
        raise ValueError(
            f"it is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name its encoding, "
            "such as cp1252 or utf-16, with --encoding (encoding= in Python)."
        ) from error
    except LookupError as error:
        raise ValueError(f"{encoding!r} is not an encoding. Try cp1252 or utf-16.") from error
    if not text.strip():
        raise ValueError("it is empty.")
    separator, width = _layout(text[:_SAMPLE_CHARACTERS])
    if width == 1 and path.suffix.lower() == ".txt":  # as GWR4 reads and writes
        separator, width = _layout(text[:_SAMPLE_CHARACTERS], " ")
    grid = _split(text, separator, width)
    table = _table(grid, codes, decimal, usual_decimal=None if separator == ";" else ".")
    for name in table.select_dtypes("string"):
        table[name] = _without_formula_guard(table[name])
    return table.set_axis(list(_without_formula_guard(table.columns.to_series())), axis="columns")


def read_workbook(
    path: Path, sheet: str | None, decimal: str | None, codes: Sequence[str]
) -> pd.DataFrame:
    """Read the named sheet, or else the first that holds a table."""
    try:
        with pd.ExcelFile(path, engine="calamine") as book, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The default load_merged_cells")  # meant for pandas
            if sheet is not None and sheet not in book.sheet_names:
                raise ValueError(f"it has no sheet {sheet!r}, only {book.sheet_names}.")
            cells = partial(pd.read_excel, book, header=None, dtype=object, na_filter=False)
            names = book.sheet_names if sheet is None else [sheet]
            grid = next(filter(_holds_a_table, map(cells, names)), None)
            if grid is None:
                grid = cells(names[0])
    except CalamineError as error:
        raise ValueError(f"it is not a workbook that can be opened ({error}).") from error
    # A cell that holds a real number leaves no doubt about its decimal mark.
    stored_as_numbers = {
        column for column in grid if any(isinstance(cell, float) for cell in grid[column])
    }
    text = grid.astype(numbers.TEXT).fillna("")
    return _table(text, codes, decimal, usual_decimal=".", with_points=frozenset(stored_as_numbers))


def _holds_a_table(grid: pd.DataFrame) -> bool:
    """Tell a sheet with two or more rows of several cells from a page of notes."""
    return bool(((grid != "").sum(axis="columns") > 1).sum() > 1)


def _layout(sample: str, separators: str = _SEPARATORS) -> tuple[str, int]:
    """Return the separator that splits the most lines alike, and the most fields on a line."""
    layouts = []
    for separator in separators:
        rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in rows)
        alike = max((lines for width, lines in widths.items() if width > 1), default=0)
        layouts.append((alike, separator, max(widths)))
    _, separator, width = max(layouts, key=lambda layout: layout[0])
    return separator, width


def _split(text: str, separator: str, width: int) -> pd.DataFrame:
    """Split text into a grid, with a row for every line."""
    # Arrow is ten times faster, but takes only even rows, and quotes that open their field.
    if separator != " " and ' "' not in text and text.count('"') % 2 == 0:
        names = [str(column) for column in range(width)]
        with suppress(pa.ArrowInvalid):
            cells = pyarrow.csv.read_csv(
                pa.BufferReader(text.encode()),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
            grid = cells.to_pandas(types_mapper=lambda _: numbers.TEXT)
            return grid.set_axis(range(width), axis="columns")
    try:
        return pd.read_csv(
            io.StringIO(text),
            sep=separator,
            names=range(width),
            dtype=numbers.TEXT,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise ValueError(
            f"{str(error).split('C error: ')[-1].strip()}. "
            f"Look there for a stray quotation mark or {separator!r}."
        ) from error


def _without_formula_guard(text: pd.Series) -> pd.Series:
    guarded = text.str.match(f"'{FORMULA_START}", na=False)
    return text.mask(guarded, text.str[1:])


def _table(
    grid: pd.DataFrame,
    codes: Sequence[str],
    decimal: str | None,
    usual_decimal: str | None,
    with_points: frozenset[int] = frozenset(),
) -> pd.DataFrame:
    grid = grid.apply(lambda column: column.str.strip()).set_axis(grid.index + 1)
    filled = (grid != "").astype(bool)
    grid = grid.loc[filled.any(axis="columns"), filled.any()]
    if grid.empty:
        raise ValueError("it is empty.")
    header_line = _header_line(grid.iloc[:_SAMPLE_ROWS])
    header, body = grid.loc[header_line], grid.loc[header_line + 1 :]
    if body.empty:
        raise ValueError("it has column names but no rows below them.")
    names = _column_names(header, body)
    body = body[list(names)].rename(columns=names)
    certain = {name for column, name in names.items() if column in with_points}
    coded = [body[name] for code in codes for name in matching_columns(body, code)]
    texts = {cells.name for cells in coded if numbers.has_idle_digits(cells)}
    table = _typed(body, decimal, usual_decimal, certain, texts)
    _refuse_totals(table)
    return table.reset_index(drop=True)


def _header_line(top: pd.DataFrame) -> int:
    """Pick the line of column names from under any titles, notes and group headings."""
    filled = (top != "").astype(bool)
    counts = filled.sum(axis="columns")
    # R and pandas leave the first column, of row names, without a heading.
    complete = filled.iloc[:, 1:].all(axis="columns") & (counts >= counts.max() - 1)
    if complete.any():
        line = complete.idxmax()
        if not numbers.is_number(top.loc[line].astype(numbers.TEXT)).any():
            return line
    return (counts > counts.max() / 2).idxmax()


def _column_names(header: pd.Series, body: pd.DataFrame) -> dict[int, str]:
    """Name each column that has a heading or a value."""
    named = header[header != ""]
    if named.duplicated().any():
        raise ValueError(
            f"line {header.name} names more than one column {named[named.duplicated()].iloc[0]!r}. "
            "Give each column its own name."
        )
    names = {}
    for column, name in header.items():
        lines = [] if name else body.index[body[column] != ""]
        if len(lines) and column > named.index[-1]:
            raise ValueError(
                f"line {lines[0]} has more values than line {header.name} has column names. "
                "Name the last column, or put quotes around values that hold the separator."
            )
        if name or len(lines):
            names[column] = name or unused_name(f"column_{column + 1}", named)
    return names


def _typed(
    body: pd.DataFrame,
    decimal: str | None,
    usual_decimal: str | None,
    with_points: set[str],
    texts: set[str],
) -> pd.DataFrame:
    """Convert the columns of numbers. One that reads both ways follows the rest of the file."""
    cells = _each(numbers.present, dict(body.items()))
    marks = _each(_number_marks, cells)
    marks |= {name: set() for name in texts}
    for name in cells:
        if name in with_points or decimal:
            marks[name] &= {"." if name in with_points else str(decimal)}
    seen = {min(marks[name]) for name in marks.keys() - with_points if len(marks[name]) == 1}

    def converted(column: pd.Series) -> pd.Series:
        name = column.name
        fitting = marks[name]
        if len(fitting) == 2:
            fitting = {_settle_decimal(name, cells[name], seen, usual_decimal)}
        if fitting and (len(cells[name]) or (column == "").all()):
            return numbers.to_numbers(cells[name], min(fitting), column.index)
        return column.mask(column == "")

    return pd.DataFrame(_each(converted, dict(body.items())))


def _each(work: Callable[[pd.Series], Any], columns: dict[str, pd.Series]) -> dict[str, Any]:
    """Work on several columns at once, as Arrow does without the interpreter lock."""
    with ThreadPoolExecutor() as pool:
        return dict(zip(columns, pool.map(work, columns.values()), strict=True))


def _number_marks(cells: pd.Series) -> set[str]:
    """The decimal marks under which the cells are numbers, and not codes."""
    marks = numbers.decimal_marks(cells)
    return set() if marks and numbers.is_code(cells) else marks


def _settle_decimal(name: str, cells: pd.Series, seen: set[str], usual: str | None) -> str:
    doubtful = cells[cells.str.contains("[.,]")]
    if doubtful.empty:
        return "."
    value = doubtful.iloc[0]
    if usual and usual in value:
        if seen != {","}:
            return usual
    elif len(seen) == 1:
        return min(seen)
    raise ValueError(
        f"{value!r} in column {name!r}, line {doubtful.index[0]}, may be "
        f"{re.sub('[.,]', '', value)} or {value.replace(',', '.')}. "
        "Name the decimal mark with --decimal , or --decimal . (decimal= in Python)."
    )


def _refuse_totals(table: pd.DataFrame) -> None:
    """Refuse a first or last row of totals, which would pass for a place, and an extreme one."""
    labels = table.iloc[:, 0]
    values = table.select_dtypes("number").to_numpy(dtype=float, na_value=np.nan)
    for end, others in ((-1, values[:-1]), (0, values[1:])):
        label, row = str(labels.iloc[end]), values[end]
        labelled = re.fullmatch(r"(?i)(grand )?totals?:?", label) and (labels == label).sum() == 1
        sums = np.isclose(np.nansum(others, axis=0), row, rtol=1e-6, atol=0) & (row != 0)
        if labelled or (len(others) > 3 and sums.sum() >= max(2, 0.75 * np.isfinite(row).sum())):
            raise ValueError(
                f"line {table.index[end]} holds totals, not a place. Delete that line."
            )

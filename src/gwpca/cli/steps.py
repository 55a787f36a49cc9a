"""The steps that ``gwpca fit`` and ``gwpca index`` have in common."""

import sys
from argparse import Namespace
from pathlib import Path

import pandas as pd

from .. import messages
from ..io.field_names import unused_name


def input_paths(options: Namespace) -> list[Path]:
    return list(filter(None, (options.input, options.geometry, getattr(options, "at", None))))


def complete_rows(variables: pd.DataFrame, located: pd.Series) -> pd.Series:
    """Whether each row has every variable and a place. Warns of those that do not."""
    complete = variables.notna().all(axis="columns") & located
    if not complete.any():
        counts = variables.count()
        raise ValueError(
            f"No row is complete. The emptiest variable is {counts.idxmin()!r}, with "
            f"{counts.min():,} values, and {located.sum():,} rows have a place."
        )
    if not complete.all():
        messages.warn(dropped_note(variables.index[~complete]))
    return complete


def dropped_note(rows: pd.Index) -> str:
    return f"Rows left out for missing values: {len(rows):,} ({messages.listing(rows)})."


def joined(table: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Put results after the input's own columns, row for row."""
    # Flags must be able to stay blank in a dropped row.
    added = added.astype(dict.fromkeys(added.select_dtypes(bool), "boolean"))
    # Readers of a GeoPackage call its geometry "geometry", whatever else has that name.
    shapes = getattr(table, "active_geometry_name", None)
    taken = {name.casefold() for name in added} | ({"geometry"} - {shapes})
    renamed = {
        name: unused_name(f"{name}_input", table.columns)
        for name in table
        if name.casefold() in taken
    }
    if renamed:
        messages.warn(
            f"The input's columns {messages.listing(renamed, most=3)} have the names of results, "
            "so they are written with the ending _input."
        )
    return table.rename(columns=renamed).join(added)


def announce(summary: str, options: Namespace) -> None:
    """Print the summary, and where the results are."""
    if not options.quiet:
        text = f"{summary}\nThe results are in {options.out}. Open {options.out / 'report.html'}."
        # A console that lacks a letter of some variable's name must not fail a finished run.
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "replace").decode(encoding))

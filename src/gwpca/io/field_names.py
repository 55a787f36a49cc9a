"""Column names that fit the limits of a file format."""

import os
import re
from collections.abc import Callable, Hashable, Iterable
from itertools import count
from pathlib import Path

SHAPEFILE_NAME_BYTES = 10
_ABBREVIATIONS = {r"^loading_PC(?=\d)": "L", r"^win_var_": "win_", r"\W+": "_"}


def stored_names(columns: Iterable[Hashable], path: str | os.PathLike[str]) -> dict[Hashable, str]:
    """Give the name under which `write_table` stores each column in the file at `path`.

    A shapefile holds names of ten bytes, and GDAL does not tell upper from lower case in any
    format. Names that fit are kept; the others are shortened or numbered until all are distinct.

    Parameters
    ----------
    columns : iterable
        All the columns of the frame, in order.
    path : path-like
        The file to write. Only its extension matters.

    Examples
    --------
    >>> stored_names(["population_2010", "loading_PC1_income"], "out.shp")
    {'population_2010': 'popul_2010', 'loading_PC1_income': 'L1_income'}
    >>> stored_names(["area", "AREA"], "out.gpkg")
    {'area': 'area', 'AREA': 'AREA_2'}
    """
    suffix = Path(path).suffix.lower()
    names = {column: str(column) for column in columns}
    if suffix not in {".shp", ".gpkg", ".geojson"}:
        return names
    fit = _shorten if suffix == ".shp" else str.__add__

    # Names that need no change are served first, so that no changed name can take their place.
    unchanged: dict[str, Hashable] = {}
    for column, name in names.items():
        if name and fit(name, "") == name:
            unchanged.setdefault(name.casefold(), column)
    taken = set(unchanged)
    for column, name in names.items():
        if unchanged.get(name.casefold()) != column:
            names[column] = unused_name(name or "column", taken, fit)
            taken.add(names[column].casefold())
    return names


def unused_name(
    name: str, taken: Iterable[str], fit: Callable[[str, str], str] = str.__add__
) -> str:
    """Return the first of `name`, `name_2`, `name_3`… that is not taken in any letter case.

    `fit` joins the name and its ending.
    """
    folded = {other.casefold() for other in taken}
    candidates = (fit(name, f"_{number}" if number > 1 else "") for number in count(1))
    return next(candidate for candidate in candidates if candidate.casefold() not in folded)


def _shorten(name: str, ending: str) -> str:
    """Trim the longest words first and digits last: years and ages tell columns apart."""
    room = SHAPEFILE_NAME_BYTES - len(ending)
    if len(name.encode()) <= room:
        return name + ending
    for pattern, short in _ABBREVIATIONS.items():
        name = re.sub(pattern, short, name)
    parts = re.findall(r"\d+|_|[^\W\d_]+", name.strip("_")) or ["column"]
    while len("".join(parts).encode()) > room:
        lengths = [len(part) if part.isalpha() else 0 for part in parts]
        longest = max(reversed(range(len(parts))), key=lengths.__getitem__)
        if lengths[longest] <= 2 and "_" in parts:
            parts.remove("_")
        elif lengths[longest] > 1:
            parts[longest] = parts[longest][:-1]
        else:
            parts = list("".join(parts)[:-1])
    return "".join(parts) + ending

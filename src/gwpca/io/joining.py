"""Give a table the geometry of a boundary file, with every id accounted for."""

from collections.abc import Sequence

import geopandas as gpd
import pandas as pd

from ..messages import listing, rows, warn
from .columns import find_column
from .field_names import unused_name
from .numbers import TEXT


def join_geometry(
    table: pd.DataFrame,
    boundaries: gpd.GeoDataFrame,
    id: str,
    boundary_id: str | None = None,
    *,
    period: str | None = None,
    columns: Sequence[str] = (),
) -> gpd.GeoDataFrame:
    """Return `table`, in its own order, with the geometry of the boundary that has each row's id.

    Ids match as text, without outer spaces. Where one side holds them as numbers, and so has lost
    any outer zeros, the other side's zeros are overlooked too. Blank, repeated or unmatched ids
    are an error that lists them. Boundaries that no row uses are left out, with a warning.

    Parameters
    ----------
    table : DataFrame
    boundaries : GeoDataFrame
    id : str
        The table's column of ids.
    boundary_id : str, optional
        The boundaries' column of ids, if it has another name.
    period : str, optional
        The table's column of periods. An id may then come once in each period.
    columns : sequence of str, optional
        Columns of the boundaries to bring along, such as their names.

    Examples
    --------
    >>> points = gpd.points_from_xy([1, 2], [0, 0])
    >>> places = gpd.GeoDataFrame({"code": ["01", "02"]}, geometry=points)
    >>> join_geometry(pd.DataFrame({"code": [2, 1]}), places, "code")
       code     geometry
    0     2  POINT (2 0)
    1     1  POINT (1 0)
    """
    if not isinstance(boundaries, gpd.GeoDataFrame):
        raise ValueError("The boundaries have no geometry. Give a layer such as a GeoPackage.")
    ids = table[find_column(table, id)]
    boundary_ids = boundaries[find_column(boundaries, boundary_id or id)]
    numeric = any(map(pd.api.types.is_numeric_dtype, (ids, boundary_ids)))
    keys = _keys(ids, numeric, "the table")
    boundary_keys = _keys(boundary_ids, numeric, "the boundaries")

    periods = table[find_column(table, period)].to_numpy() if period else 0
    repeated = pd.DataFrame({"id": keys, "period": periods}).duplicated().to_numpy()
    _refuse(ids[repeated], "are repeated in the table" + (" within a period" if period else ""))
    _refuse(boundary_ids[boundary_keys.duplicated()], "are repeated in the boundaries")

    positions = boundary_keys.get_indexer(keys)
    unused = boundary_ids[~boundary_keys.isin(keys)]
    spare = f" Boundaries without a row: {listing(unused)}." if len(unused) else ""
    _refuse(ids[positions < 0], "are in the table but not in the boundaries", spare)
    if spare:
        warn(f"Some boundaries are left out.{spare}")

    plain = pd.DataFrame(table.loc[:, table.dtypes != "geometry"], copy=True)
    for column in columns:
        plain[unused_name(column, map(str, plain.columns))] = boundaries[column].array[positions]
    name = unused_name("geometry", map(str, plain.columns))
    plain[name] = boundaries.geometry.array[positions]
    return gpd.GeoDataFrame(plain, geometry=name)


def _keys(ids: pd.Series, numeric: bool, side: str) -> pd.Index:
    text = ids.astype(TEXT).str.strip().str.normalize("NFC").fillna("")
    blank = text.index[text == ""]
    if len(blank):
        raise ValueError(f"{ids.name!r} is blank in {side}, in {rows(blank)}. Fill it in.")
    if numeric:
        text = text.str.replace(r"^0*([0-9]+?)(?:\.0+)?$", r"\1", regex=True)
        text = text.str.replace(r"^([0-9]+\.[0-9]*[1-9])0+$", r"\1", regex=True)
    return pd.Index(text)


def _refuse(ids: pd.Series, problem: str, detail: str = "") -> None:
    if len(ids):
        raise ValueError(
            f"These ids in {ids.name!r} {problem}: {listing(ids.unique(), most=20)}.{detail} "
            "Correct them, or remove those rows."
        )

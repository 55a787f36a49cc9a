"""Where the rows of the input are, and where to evaluate."""

from argparse import Namespace
from dataclasses import dataclass

import geopandas as gpd
import pandas as pd
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError

from .. import messages
from ..io.columns import matching_columns, numeric_columns
from ..io.field_names import unused_name
from ..io.joining import join_geometry
from ..io.reading import read_table
from ..space.distance import Space
from ..space.locations import geometry_of, read_locations
from .grid import cover
from .option_types import require_together

_USUAL_NAMES = (("x", "y"), ("easting", "northing"), ("lon", "lat"), ("longitude", "latitude"))


@dataclass(frozen=True)
class Places:
    """A file's rows, numbered from 1 as a user counts them.

    Attributes
    ----------
    table : GeoDataFrame
        The file's own columns, and the geometry to map.
    points : GeoSeries
        What distances are measured between: that geometry, or points from ``--x`` and ``--y``.
    """

    table: gpd.GeoDataFrame
    points: gpd.GeoSeries

    @property
    def located(self) -> pd.Series:
        """Whether each row has a place."""
        return has_shape(self.table.geometry) & has_shape(self.points)


def read_input(options: Namespace) -> pd.DataFrame:
    """Read the input's rows, and join them to any boundaries."""
    require_together(options, {"id": ["geometry"], "geometry": ["geometry_id", "geometry_layer"]})
    period = getattr(options, "period", None)
    codes = [name for name in (options.id, options.label, period) if name]
    table = _numbered(
        read_table(
            options.input,
            options.layer,
            encoding=options.encoding,
            decimal=options.decimal,
            codes=codes,
        )
    )
    if not options.geometry:
        return table
    try:
        boundaries = read_table(options.geometry, options.geometry_layer)
    except ValueError as error:
        raise ValueError(str(error).replace("--layer", "--geometry-layer")) from error
    if not options.geometry_id and not matching_columns(boundaries, options.id):
        raise ValueError(
            f"{options.geometry} has no column {options.id!r}. Name its ids with "
            f"--geometry-id, from {messages.listing(boundaries.columns, most=30)}."
        )
    elsewhere = options.label and not matching_columns(table, options.label)
    names = matching_columns(boundaries, options.label) if elsewhere else []
    return join_geometry(
        table, boundaries, options.id, options.geometry_id, period=period, columns=names
    )


def place_rows(table: pd.DataFrame, options: Namespace) -> Places:
    """Place the input's rows by their geometry or by their coordinate columns."""
    if (options.x is None) != (options.y is None):
        raise ValueError("--x and --y go together. Give both.")
    crs, shapes = _crs(options.crs), geometry_of(table)
    if options.x is not None:
        points = _points(table, options.x, options.y, crs, options.drop_missing)
        if shapes is None:
            table = _with_geometry(table, points)
        elif shapes.crs is None and crs and _extent(points).intersects(_extent(shapes)):
            table = table.set_crs(crs)
    elif shapes is None:
        x, y = _coordinate_columns(table) or ("COLUMN", "COLUMN")
        raise ValueError(
            f"{options.input} has no geometry. Name its coordinates, as in --x {x} --y {y}, "
            "or its boundaries, with --geometry FILE --id COLUMN. "
            f"The columns are {messages.listing(table.columns, most=30)}."
        )
    else:
        if crs and shapes.crs and not shapes.crs.equals(crs, ignore_axis_order=True):
            raise ValueError(
                f"{options.geometry or options.input} states that its CRS is {shapes.crs.name}, "
                "and --crs names another. Leave out --crs, or reproject the file first."
            )
        table = table.set_crs(crs) if crs and shapes.crs is None else table
        points = table.geometry
    places = Places(table, points)
    if not options.drop_missing and not places.located.all():
        raise ValueError(
            f"The geometry is empty or missing in {messages.rows(table.index[~places.located])}. "
            "Correct it, or leave those rows out with --drop-missing."
        )
    return places


def read_evaluation_places(observed: Places, options: Namespace) -> gpd.GeoDataFrame | None:
    """Return the cells of ``--grid``, the rows of ``--at``, or None if neither is asked for."""
    if options.grid is None and options.at is None:
        return None
    located = observed.located
    shapes, points = observed.table.geometry[located], observed.points[located]
    crs = Space.read(options.metric, None, shapes, points).observed.crs
    if options.grid is not None:
        polygons = shapes.geom_type.str.endswith("Polygon").all() and shapes.crs == crs
        area = shapes if polygons else points.set_crs(crs, allow_override=True)
        return _numbered(cover(area, options.grid))

    table = _numbered(read_table(options.at, encoding=options.encoding, decimal=options.decimal))
    if geometry_of(table) is None:
        as_input = options.x and all(matching_columns(table, n) for n in (options.x, options.y))
        names = (options.x, options.y) if as_input else _coordinate_columns(table)
        if names is None:
            raise ValueError(
                f"{options.at} has no geometry. Name its coordinates x and y, or lon and lat."
            )
        x, y = names
        table = _with_geometry(table, _points(table, x, y, crs if as_input else None, gaps=True))
    if not (placed := has_shape(table.geometry)).all():
        raise ValueError(
            f"{options.at} gives no place for {messages.rows(table.index[~placed])}. "
            "Correct or delete them."
        )
    return table.set_crs(crs) if crs and table.crs is None else table


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        raise ValueError("The layer has no rows. Check the file, or name another with --layer.")
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _crs(name: str | None) -> CRS | None:
    try:
        return None if name is None else CRS.from_user_input(name)
    except CRSError:
        raise ValueError(f"{name!r} is not a known CRS. Give a code such as EPSG:4326.") from None


def _points(table: pd.DataFrame, x: str, y: str, crs: CRS | None, gaps: bool) -> gpd.GeoSeries:
    """Build points, in WGS84 if no CRS is given and the columns' names say so."""
    coordinates = numeric_columns(table, [x, y], keep_unusable=gaps)
    by_name = read_locations(pd.DataFrame([[0, 0]], columns=coordinates.columns))
    if by_name.crs and by_name.axes != (0, 1):
        raise ValueError(f"Longitude comes first: use --x {y} --y {x}.")
    points = gpd.points_from_xy(*coordinates.to_numpy().T, crs=crs or by_name.crs)
    points[coordinates.isna().any(axis="columns").to_numpy()] = None
    return gpd.GeoSeries(points, table.index)


def _coordinate_columns(table: pd.DataFrame) -> tuple[str, str] | None:
    """Find two columns that are named like coordinates."""
    for x, y in _USUAL_NAMES:
        if (across := matching_columns(table, x)) and (up := matching_columns(table, y)):
            return across[0], up[0]
    return None


def _with_geometry(table: pd.DataFrame, points: gpd.GeoSeries) -> gpd.GeoDataFrame:
    name = unused_name("geometry", table.columns)
    return gpd.GeoDataFrame(table.assign(**{name: points}), geometry=name)


def has_shape(shapes: gpd.GeoSeries) -> pd.Series:
    return ~(shapes.isna() | shapes.is_empty)


def _extent(shapes: gpd.GeoSeries) -> shapely.Polygon:
    return shapely.box(*shapes.total_bounds)

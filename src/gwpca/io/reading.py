"""Read a table or a layer from any supported file."""

import os
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError

from .field_names import unused_name
from .spreadsheets import read_csv, read_workbook

_TEXT = (".csv", ".tsv", ".txt")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".geoparquet")
_LAYERS = (".gpkg", ".shp", ".zip", ".geojson", ".json", ".fgb", ".gdb", ".dbf")
READABLE = (*_LAYERS, *_PARQUET, *_TEXT, *_WORKBOOKS)

_UNREADABLE = (DataLayerError, DataSourceError, ShapelyError, pa.ArrowException, zipfile.BadZipFile)


def read_table(
    path: str | os.PathLike[str],
    layer: str | None = None,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    codes: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a layer or a table, in the format that the extension names.

    In a CSV file or a workbook, titles and blank lines are skipped, the separator and the decimal
    mark are worked out, and codes with leading zeros stay text.

    Parameters
    ----------
    path : path-like
        A GeoPackage, shapefile (zipped too), GeoJSON, FlatGeobuf, file geodatabase, (Geo)Parquet,
        CSV or Excel file.
    layer : str, optional
        The layer or sheet, where the file has several.
    encoding : str, optional
        The encoding of a CSV file (UTF-8 by default) or of a shapefile that does not state its own.
    decimal : {".", ","}, optional
        The decimal mark, where a CSV file or a workbook leaves it in doubt.
    codes : list of str, optional
        Their columns of ids or periods, which stay text if they hold a code such as 1.10 or 2E3.

    Returns
    -------
    DataFrame
        A GeoDataFrame if the file has a geometry.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "rates.csv").write_text("Rates, 2020\\ncode;rate\\n01;2,5\\n02;3\\n")
    ...     read_table(f"{folder}/rates.csv")
      code  rate
    0   01   2.5
    1   02   3.0
    """
    path = Path(path).expanduser()
    suffix, codes = path.suffix.lower(), [codes] if isinstance(codes, str) else codes
    if decimal not in (None, ".", ","):
        raise ValueError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}.")
    try:
        if suffix not in READABLE:
            raise ValueError(f"its extension is not one of {', '.join(READABLE)}.")
        if suffix in _LAYERS:
            return _read_layer(path, layer, encoding)
        if suffix in _WORKBOOKS:
            return _with_geometry(read_workbook(path, layer, decimal, codes))
        if layer is not None:
            raise ValueError(f"this format has no layers or sheets, so leave out {layer!r}.")
        if suffix in _TEXT:
            return _with_geometry(read_csv(path, encoding, decimal, codes))
        return _read_parquet(path)
    except (ValueError, *_UNREADABLE) as error:
        raise ValueError(f"Cannot read {path}: {error}") from error


def _read_layer(path: Path, layer: str | None, encoding: str | None) -> pd.DataFrame:
    source = str(path.resolve())
    if path.suffix.lower() == ".zip":
        members = _zipped_layers(path)
        source, layer = f"/vsizip/{source}/{members[_choose(members, layer)]}", None
    if Path(source).suffix.lower() in {".gpkg", ".gdb"}:
        kinds = dict(pyogrio.list_layers(source))
        # Tables without a geometry, such as stored styles, count only if asked for or alone.
        spatial = [name for name, kind in kinds.items() if kind]
        layer = _choose(spatial if spatial and layer is None else kinds, layer)
    # Arrow gains little on JSON, where it takes a property named wkb_geometry for the geometry.
    arrow = not source.lower().endswith("json")
    try:
        with warnings.catch_warnings():
            # This is about GDAL's own row numbers. A column named id keeps its values.
            warnings.filterwarnings("ignore", "Several features with id")
            read = partial(pyogrio.read_dataframe, source, layer, encoding, use_arrow=arrow)
            frame = read()
            # pyogrio puts the shapes in a column "geometry", over any field of that name.
            if (
                isinstance(frame, gpd.GeoDataFrame)
                and "geometry" in pyogrio.read_info(source, layer, encoding)["fields"]
            ):
                fields = read(read_geometry=False)
                name = unused_name("geometry", fields.columns)
                frame = gpd.GeoDataFrame(fields.assign(**{name: frame.geometry}), geometry=name)
        # GDAL passes on text of an unstated encoding unchecked.
        for _, text in frame.select_dtypes("string").items():
            pa.array(text).validate(full=True)
    except (UnicodeError, LookupError, pa.ArrowException) as error:
        raise ValueError(
            f"its text is not {encoding or 'UTF-8'}. "
            "Name its encoding, such as cp1252, with --encoding (encoding= in Python)."
        ) from error
    return frame


def _zipped_layers(path: Path) -> dict[str, PurePosixPath]:
    """Find the layers at any depth, leaving out the hidden twins that macOS adds."""
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in map(PurePosixPath, archive.namelist())
            if member.suffix.lower() in {".shp", ".gpkg", ".geojson"}
            and not member.name.startswith(".")
        ]
    by_stem = {member.stem: member for member in members}
    return by_stem if len(by_stem) == len(members) else {str(member): member for member in members}


def _choose(layers: Iterable[str], wanted: str | None) -> str:
    names = list(layers)
    if not names:
        raise ValueError("it holds no shapefile or other layer.")
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is None or wanted not in names:
        problem = "it has several layers" if wanted is None else f"it has no layer {wanted!r}"
        raise ValueError(f"{problem}. Choose from {names} with --layer (layer= in Python).")
    return wanted


def _read_parquet(path: Path) -> pd.DataFrame:
    spatial = b"geo" in (pyarrow.parquet.read_schema(path).metadata or {})
    frame = gpd.read_parquet(path) if spatial else pd.read_parquet(path)
    # A stored index is usually the place's code, which every other format gives as a column.
    names = frame.index.names
    return frame.reset_index(drop=names == [None] or any(name in frame for name in names))


def _with_geometry(table: pd.DataFrame) -> pd.DataFrame:
    """Take a column of well-known text, as QGIS and `write_table` save it, for the geometry."""
    for name in table.select_dtypes("string"):
        if name.lower() in {"geometry", "geom", "wkt"}:
            text = table[name].to_numpy(dtype=object, na_value=None)
            shapes = gpd.GeoSeries.from_wkt(text, on_invalid="ignore")
            if shapes.count():
                return gpd.GeoDataFrame(table.assign(**{name: shapes}), geometry=name)
    return table

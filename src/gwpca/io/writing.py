"""Write tables and layers whole, with every row and column."""

import codecs
import os
import sqlite3
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ..atomic import replacing
from .field_names import stored_names, unused_name

WRITABLE = (".csv", ".geojson", ".geoparquet", ".gpkg", ".parquet", ".shp")

# A spreadsheet would run text that starts like this. Signed numbers and a lone dash are harmless.
FORMULA_START = r"'*(?:[=@\t\r]|[+-][\d.,]*[^\d.,])"

_SHAPEFILE_TEXT_BYTES = 254
_SHAPEFILE_KEY = ".fields.csv"
# These describe one version of a shapefile, and would mislead beside the next.
_SHAPEFILE_EXTRAS = (".prj", ".qpj", ".qix", ".sbn", ".sbx", _SHAPEFILE_KEY)


def write_table(
    frame: pd.DataFrame, path: str | os.PathLike[str], layer: str | None = None
) -> None:
    """Write a table or a layer, in the format that the extension names.

    The file is replaced only once the new one is complete. An index is written as columns unless
    it is a plain, unnamed count.

    Parameters
    ----------
    frame : DataFrame or GeoDataFrame
    path : path-like
        ``.gpkg`` keeps the file's other layers. ``.geojson`` is reprojected to WGS84. ``.shp``
        gets ten-character names, with a key in ``<name>.fields.csv``. ``.csv`` holds geometry as
        well-known text. ``.parquet`` and ``.geoparquet`` keep everything as it is.
    layer : str, optional
        The layer of a GeoPackage; the file's name by default.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(pd.DataFrame({"code": ["01"], "rate": [2.5]}), f"{folder}/rates.csv")
    ...     Path(folder, "rates.csv").read_text().split()
    ['"code","rate"', '"01",2.5']
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in WRITABLE:
        raise ValueError(
            f"Cannot tell a format from the extension of {path.name}. "
            f"Use one of {', '.join(WRITABLE)}."
        )
    if layer is not None and suffix != ".gpkg":
        raise ValueError(f"Only a GeoPackage has layers: leave out `layer` for {path.name}.")
    frame = _with_plain_columns(frame)
    try:
        with replacing(path) as draft:
            if suffix == ".csv":
                _write_csv(frame, draft)
            elif suffix == ".gpkg":
                _write_geopackage(frame, draft, path, layer or path.stem)
            elif suffix == ".geojson":
                _write_geojson(frame, draft)
            elif suffix == ".shp":
                _write_shapefile(frame, draft)
                stale = [
                    draft.parent.with_name(draft.stem + extra)
                    for extra in _SHAPEFILE_EXTRAS
                    if not draft.with_suffix(extra).exists()
                ]
            else:
                frame.to_parquet(draft, index=False)
    except (DataLayerError, DataSourceError, sqlite3.Error) as error:
        raise OSError(f"Could not write {path}: {error}") from error
    if suffix == ".shp":
        for extra in stale:
            extra.unlink(missing_ok=True)


def copy_geopackage(source: Path, copy: Path) -> None:
    """Copy the GeoPackage at `source`, if there is one, so that the copy can replace it later."""
    source = source.expanduser().resolve()
    if not source.is_file():
        return
    with source.open("rb") as file:
        if file.read(6) != b"SQLite":
            return
    # Unlike a copy of the bytes, a backup includes edits that still lie in the write-ahead log.
    try:
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(copy)) as new:
            old.execute("PRAGMA schema_version")  # fails on a lock, where a backup waits for ever
            old.backup(new)
    except sqlite3.Error as error:
        raise OSError(f"Could not keep the other layers of {source}: {error}.") from error
    # The last program to close the file removes the log. Applied to a new file, it corrupts it.
    if source.with_name(f"{source.name}-wal").exists():
        raise OSError(f"{source} is open in another program. Close it there and try again.")


def _with_plain_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a shallow copy with distinct text names, and one type in each column."""
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"Expected a DataFrame or a GeoDataFrame, not {type(frame).__name__}.")
    frame = frame.copy(deep=False)
    frame.columns = pd.Index([str(column) for column in frame.columns])
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"More than one column is named {repeated!r}. Rename one of them.")

    index = frame.index
    frame.index = pd.RangeIndex(len(frame))
    if index.names != [None] or not pd.api.types.is_integer_dtype(index):
        for level, name in reversed(list(enumerate(index.names))):
            labels = index.get_level_values(level)
            if name not in frame or not labels.equals(pd.Index(frame[name])):
                frame.insert(0, unused_name(str(name or "index"), frame.columns), labels)

    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            frame[name] = frame[name].astype(object)
        if frame[name].dtype == object and not _has_one_type(frame[name]):
            frame[name] = frame[name].astype("string")
    return frame


def _has_one_type(column: pd.Series) -> bool:
    """Tell whether objects share a type that GDAL can store: not mixed, mappings or all None."""
    try:
        kind = pa.array(column, from_pandas=True).type
    except (pa.ArrowException, OverflowError):
        return False
    return not (pa.types.is_struct(kind) or pa.types.is_null(kind))


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    columns = [_csv_column(column) for _, column in frame.items()]
    names = _as_literal_text(pa.array(frame.columns, pa.string()))
    texts = [names, *(column for column in columns if pa.types.is_string(column.type))]
    with path.open("wb") as file:
        # Excel needs the mark to read UTF-8. Plain ASCII is better off without it.
        if not all(pc.all(pc.string_is_ascii(text), min_count=0).as_py() for text in texts):
            file.write(codecs.BOM_UTF8)
        pyarrow.csv.write_csv(pa.table(columns, names=names.to_pylist()), file)


def _csv_column(column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column, from_pandas=True)
    if column.dtype == "geometry":
        column = gpd.GeoSeries(column).to_wkt(rounding_precision=-1)
    return _as_literal_text(pa.array(column.astype("string")).cast(pa.string()))


def _as_literal_text(text: pa.Array) -> pa.Array:
    """Put an apostrophe before whatever a spreadsheet would take for a formula."""
    return pc.replace_substring_regex(text, f"^({FORMULA_START})", r"'\1")


def _write_geopackage(frame: pd.DataFrame, draft: Path, path: Path, layer: str) -> None:
    copy_geopackage(path, draft)
    names = stored_names(frame.columns, path)
    # Left to itself, GDAL takes a column named fid for the row number, and sorts by it.
    options = {
        "FID": unused_name("fid", names.values()),
        "GEOMETRY_NAME": unused_name("geom", names.values()),
    }
    _write_layer(
        frame,
        draft,
        names,
        driver="GPKG",
        layer=layer,
        layer_options=options,
        dataset_options={"VERSION": "1.3"},  # GDAL before 3.7, as in older QGIS, warns of 1.4
    )


def _write_geojson(frame: pd.DataFrame, path: Path) -> None:
    _require_geometry(frame, path)
    if frame.crs is None:
        raise ValueError(
            "GeoJSON holds longitude and latitude, and this layer has no CRS to convert from. "
            "Name its CRS with set_crs, or write a GeoPackage."
        )
    _write_layer(frame.to_crs(4326), path, stored_names(frame.columns, path), driver="GeoJSON")


def _write_shapefile(frame: pd.DataFrame, path: Path) -> None:
    _require_geometry(frame, path)
    for name, column in frame.drop(columns=frame.geometry.name).items():
        if pd.api.types.is_numeric_dtype(column):
            continue
        lengths = column.astype("string").dropna().str.encode("utf-8").map(len)
        if (lengths > _SHAPEFILE_TEXT_BYTES).any():
            raise ValueError(
                f"A shapefile would cut the text in {name!r} at {_SHAPEFILE_TEXT_BYTES} bytes. "
                "Write a GeoPackage, or leave the column out."
            )
    names = stored_names(frame.columns, path)
    del names[frame.geometry.name]
    _write_layer(frame, path, names, driver="ESRI Shapefile")
    if any(column != field for column, field in names.items()):
        key = pd.DataFrame({"field": list(names.values()), "column": list(names)})
        _write_csv(key, path.with_suffix(_SHAPEFILE_KEY))


def _require_geometry(frame: pd.DataFrame, path: Path) -> None:
    if getattr(frame, "active_geometry_name", None) not in frame.columns:
        raise ValueError(f"{path.name} needs a geometry, and this table has none. Write a CSV.")


def _write_layer(frame: pd.DataFrame, path: Path, names: dict, **options: Any) -> None:
    """Hand the frame to GDAL, which takes one geometry: any other becomes well-known text."""
    active = getattr(frame, "active_geometry_name", None)
    for name in frame.columns[frame.dtypes == "geometry"].drop(active, errors="ignore"):
        frame[name] = gpd.GeoSeries(frame[name]).to_wkt(rounding_precision=-1)
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):  # a period would be its ordinal
            frame[name] = frame[name].astype("string")
    if active is not None:
        # The name is not stored, but GDAL confuses it with a column that differs only in case.
        shapes = unused_name("shapes", [*frame.columns, *names.values()])
        frame = frame.rename_geometry(shapes)
    use_arrow = "OGC_FID" not in names.values()  # through Arrow, GDAL takes it for a row number
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")  # then the input had none
        pyogrio.write_dataframe(frame.rename(columns=names), path, use_arrow=use_arrow, **options)

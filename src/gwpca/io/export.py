"""Export a classed map, as a picture or as a styled layer."""

import os
import re
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.colors import Colormap

from ..atomic import replacing
from ..maps.breaks import Breaks, as_numbers
from ..maps.choropleth import as_layer, column_theme
from ..maps.painter import Painter
from ..maps.shapes import Shapes
from ..maps.sheet import draw_theme
from ..maps.themes import Theme
from .field_names import stored_names, unused_name
from .pictures import PICTURE_SUFFIXES, blank_figure, save_figure
from .qgis_style import graduated_style
from .writing import write_table

if TYPE_CHECKING:
    from ..model.estimator import GWPCA

LAYER_SUFFIXES = (".gpkg", ".parquet", ".geoparquet", ".geojson", ".shp")
_SHAPEFILE_DECIMALS = 15


def export_choropleth(
    frame: "gpd.GeoDataFrame | GWPCA",
    column: Hashable,
    path: str | os.PathLike[str],
    breaks: Breaks | Sequence[float] | None = None,
    *,
    by: Hashable | None = None,
    cmap: str | Colormap | None = None,
    title: str | None = None,
    layer: str | None = None,
) -> Breaks:
    """Write a classed map of one column, in the format that the extension names.

    Every format gets the same classes, labels and colours. An earlier file is replaced only once
    the new one is complete.

    Parameters
    ----------
    frame, column, breaks, by, cmap, title
        As for `gwpca.plot.choropleth`.
    path : path-like
        ``.png``, ``.svg`` and ``.pdf`` are pictures. ``.gpkg``, ``.parquet``, ``.geojson`` and
        ``.shp`` are layers: all of `frame`, the new columns ``class``, ``label`` and ``colour``,
        and a QGIS style (``.qml``) beside the file.
    layer : str, optional
        The layer of a GeoPackage. Its style is then ``<file>.<layer>.qml``.

    Returns
    -------
    Breaks
        The breaks used, to pass to the next export.

    Examples
    --------
    >>> import tempfile
    >>> sites = gpd.GeoDataFrame({"pH": [4.5, 6.1]}, geometry=gpd.points_from_xy([0, 1], [0, 1]))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     breaks = export_choropleth(sites, "pH", f"{folder}/soil.gpkg", [4, 5.5, 7])
    ...     sorted(os.listdir(folder))
    ['soil.gpkg', 'soil.qml']
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in PICTURE_SUFFIXES + LAYER_SUFFIXES:
        raise ValueError(
            f"Cannot tell a map format from the extension of {path.name}. Use "
            f"{', '.join(PICTURE_SUFFIXES)} for a picture, or {', '.join(LAYER_SUFFIXES)}."
        )
    frame, breaks = as_layer(frame, column, breaks)
    theme, breaks = column_theme(frame, column, breaks, by, cmap)
    if suffix in LAYER_SUFFIXES:
        _write_styled_layer(frame, column, path, layer, theme, breaks)
    else:
        painter = Painter(Shapes.of(frame.geometry))
        save_figure(draw_theme(theme, painter, blank_figure(), title).figure, path)
    return breaks


def _write_styled_layer(
    frame: gpd.GeoDataFrame,
    column: Hashable,
    path: Path,
    layer: str | None,
    theme: Theme,
    breaks: Breaks,
) -> None:
    values = as_numbers(frame[column])
    classes, entries = breaks.classify(values), theme.entries()
    added = {
        "class": classes,
        # Class -1 picks the last entry, which is no data whenever that class occurs.
        "label": np.array([entry.label for entry in entries])[classes],
        "colour": np.array([entry.colour for entry in entries])[classes],
    }
    names = {name: unused_name(name, map(str, frame.columns)) for name in added}
    classed = frame.assign(**{names[name]: content for name, content in added.items()})

    # A value on an edge must read back on it, or QGIS would put it in the next class. Formats
    # that hold numbers as text cut single precision short, and a shapefile cuts the decimals.
    if frame[column].dtype in ("float32", "Float32"):
        classed[column] = classed[column].astype("float64")
    edges = breaks.extent(values).tolist()
    if path.suffix.lower() == ".shp":
        edges = [round(edge, _SHAPEFILE_DECIMALS) for edge in edges]

    fields = stored_names([*filter(None, frame.index.names), *classed.columns], path)
    kind = shapely.get_dimensions(frame.geometry.to_numpy()).max(initial=0)
    style = graduated_style(fields[column], fields[names["class"]], edges, entries, kind)
    # QGIS applies <file>.qml to whichever layer is opened, so other layers keep theirs apart.
    own = "" if layer in (None, path.stem) else "." + re.sub(r"[^\w-]", "_", str(layer))
    with replacing(path.with_suffix(f"{own}.qml")) as draft:
        draft.write_bytes(style)
        write_table(classed, path, layer)

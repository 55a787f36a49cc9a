"""Classed maps of any column."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..analysis.periods import order_of_time
from ..analysis.timeline import column_of
from .breaks import Breaks, as_breaks, as_numbers
from .evidence_layers import measure_breaks
from .painter import Painter
from .shapes import Shapes
from .sheet import MAX_PANELS, draw_theme
from .themes import Key, Panel, Theme

if TYPE_CHECKING:
    from ..model.estimator import GWPCA


def choropleth(
    frame: "gpd.GeoDataFrame | GWPCA",
    column: Hashable,
    breaks: Breaks | Sequence[float] | None = None,
    by: Hashable | None = None,
    *,
    cmap: str | Colormap | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes | Figure:
    """Map a numeric column in classes.

    Parameters
    ----------
    frame : geopandas.GeoDataFrame or GWPCA
        Polygons, points or lines. A fitted model stands for its results, its `local_statistics`
        and its `diagnostics`.
    column : str
        The values to map. Missing ones are grey.
    breaks : Breaks or list of float, optional
        The default is five Fisher-Jenks classes, fitted on the first panel.
    by : str, optional
        A column, such as the year, with one panel for each of its values: in the order of time,
        or else of the alphabet.
    cmap : str or matplotlib.colors.Colormap, optional
        The default is blue to red for breaks built around zero, and otherwise light to dark.
    title : str, optional
        Replaces the title. An empty one removes it.
    ax : matplotlib.axes.Axes, optional
        Where to draw a single map.

    Returns
    -------
    matplotlib.axes.Axes or matplotlib.figure.Figure
        The axes of one map, or the figure of several.

    Examples
    --------
    >>> sites = gpd.GeoDataFrame({"pH": [4.5, 6.1]}, geometry=gpd.points_from_xy([0, 1], [0, 1]))
    >>> ax = choropleth(sites, "pH", [4, 5.5, 7], ax=Figure().subplots())
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['4.0 to 5.5  (1)', '5.5 to 7.0  (1)']
    """
    frame, breaks = as_layer(frame, column, breaks)
    theme, _ = column_theme(frame, column, breaks, by, cmap)
    return draw_theme(theme, Painter(Shapes.of(frame.geometry)), ax, title).result


def column_theme(
    frame: gpd.GeoDataFrame,
    column: Hashable,
    breaks: Breaks | Sequence[float] | None = None,
    by: Hashable | None = None,
    cmap: str | Colormap | None = None,
) -> tuple[Theme, Breaks]:
    """Class a column as `choropleth` does, and return the breaks too."""
    if not isinstance(frame, gpd.GeoDataFrame) or frame.active_geometry_name is None:
        raise TypeError(
            f"A map needs a GeoDataFrame with a geometry, not this {type(frame).__name__}. "
            "Join the table to its boundaries first or, for local statistics, pass the model."
        )
    values = as_numbers(column_of(frame, column), f"The values of {column!r}")
    groups = {} if by is None else _groups(column_of(frame, by))
    if breaks is None:
        first = values[next(iter(groups.values()))] if groups else values
        if np.isnan(first).all():
            where = " in the first panel" if groups else ""
            raise ValueError(f"{column!r} has no values{where} to find breaks in. Pass breaks=.")
        breaks = Breaks.fit(first)
    breaks = as_breaks(breaks)
    classes = breaks.classify(values)
    panels = [Panel(name, classes[rows], rows) for name, rows in groups.items()]
    key = Key.of_breaks(str(column), breaks, values, cmap)
    return Theme(str(column), "", key, panels or [Panel("", classes)]), breaks


def as_layer(
    source: "gpd.GeoDataFrame | GWPCA", column: Hashable, breaks: Breaks | Sequence[float] | None
) -> tuple[gpd.GeoDataFrame, Breaks | Sequence[float] | None]:
    """Pass a frame on. Turn a model into its results, with the table that may hold `column`."""
    if not hasattr(type(source), "to_geodataframe"):
        return source, breaks
    from ..analysis.diagnostics import diagnostics  # a plain map does without the engine
    from ..analysis.local_statistics import local_statistics

    layer = source.to_geodataframe()
    if column not in layer:
        is_statistic = str(column).startswith(("mean_", "sd_", "corr_"))
        table = local_statistics(source) if is_statistic else diagnostics(source)
        layer = pd.concat([table, layer], axis="columns").set_geometry("geometry")
    if breaks is None:
        breaks = measure_breaks(as_numbers(column_of(layer, column), f"The values of {column!r}"))
    return layer, breaks


def _groups(labels: pd.Series) -> dict[str, NDArray[np.intp]]:
    """The positions of the rows of each panel, by its title."""
    codes, names = pd.factorize(labels, sort=True)
    if (codes < 0).any():
        raise ValueError(
            f"{labels.name!r} is missing in {np.count_nonzero(codes < 0):,} rows, which would be "
            "on no map. Fill them in or drop them."
        )
    if len(names) > MAX_PANELS:
        raise ValueError(
            f"{labels.name!r} has {len(names):,} values, and a figure holds {MAX_PANELS} maps. "
            "Map fewer at a time."
        )
    order = order_of_time(names, labels.name)
    titles = names.astype(str)
    panels = range(len(names)) if order is None else order
    return {titles[code]: np.flatnonzero(codes == code) for code in panels}

"""The furniture of a map: legend, scale bar, and numbers on areas."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.legend_handler import HandlerTuple
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation
from numpy.typing import NDArray
from pyproj import Transformer
from scipy.spatial import KDTree

from .colours import INK, MUTED, NO_DATA, OUTLINE, faded
from .lettering import SMALL_SIZE, literal, wrapped
from .shapes import Shapes
from .themes import Mark, Theme

#: Inches between a map and its legend.
LEGEND_GAP = 0.12
_LEGEND_ROWS = 32

#: What stands before a label in a legend: one symbol, or several side by side.
Handle = Artist | tuple[Artist, ...]


def theme_legend(ax: Axes, theme: Theme) -> Legend:
    """List the classes with their counts: for each of a few panels, or in all of many."""
    entries, apart = theme.entries(), len(theme.panels) <= 3
    labels = []
    for entry in entries:
        counts = entry.counts if apart else [sum(entry.counts)]
        label = wrapped(entry.label, 30) if theme.key.nominal else entry.label
        labels.append(f"{label}  ({' | '.join(f'{count:,}' for count in counts)})")
    swatches: list[Handle] = [_swatch(entry.colour) for entry in entries]
    counted = (
        "places" if len(theme.panels) == 1 else "places by map" if apart else "places, all maps"
    )
    if theme.doubtful is not None:
        counted = "clear | narrow lead"
        for row, entry in enumerate(entries):
            if entry.colour != NO_DATA:
                swatches[row] = _swatch(entry.colour), _swatch(faded(entry.colour))
            else:
                labels[row] = f"{entry.label}  ({entry.counts[0]:,})"
    for mark in theme.marks:
        swatches.append(Line2D([], [], **_mark_style(mark, 1.3)))
        labels.append(f"{mark.label}  ({len(mark.rows):,} places)")
    title = wrapped(theme.key.title, 26)
    gap = " " if len(title) + len(counted) < 24 else "\n"
    return side_legend(ax, swatches, labels, f"{title}{gap}({counted})")


def mark_places(axes: Sequence[Axes], shapes: Shapes, mark: Mark, inches: float) -> None:
    """Put a mark on its places in maps `inches` wide, thinned so that colours show between."""
    size = min(0.55 + inches / 8, 1.1)
    spots = shapes.anchors[shapes.evenly_spread(mark.rows, cell=0.075 * size / inches)]
    for ax in axes:
        ax.add_line(Line2D(*spots.T, **_mark_style(mark, size), zorder=3))


def _mark_style(mark: Mark, size: float) -> dict[str, Any]:
    """Black, edged in white to show on dark colours too."""
    points = size * (2.9 if mark.marker == "o" else 4.8)
    colours = {"mfc": "black", "mec": "white", "mew": 0.4 * size}
    return {"marker": mark.marker, "markersize": points, "linestyle": "", **colours}


def _swatch(colour: str) -> Patch:
    return Patch(fc=colour, ec=OUTLINE, lw=0.4)


def side_legend(
    ax: Axes, handles: Sequence[Handle], labels: Sequence[str], title: str = ""
) -> Legend:
    """Put a legend outside the axes, at the top of their right side."""
    beside = ScaledTranslation(LEGEND_GAP, 0, ax.figure.dpi_scale_trans)
    # The labels go in afterwards, as matplotlib would drop one that starts with an underscore.
    legend = ax.legend(
        handles,
        [""] * len(handles),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        bbox_transform=ax.transAxes + beside,
        ncols=max(math.ceil(len(handles) / _LEGEND_ROWS), 1),
        alignment="left",
        frameon=False,
        fontsize=8.5,
        borderaxespad=0,
        borderpad=0.1,
        labelspacing=0.4,
        handler_map={tuple: HandlerTuple(None, pad=0)},
        handlelength=2.6 if any(isinstance(handle, tuple) for handle in handles) else 1.5,
        handleheight=1.05,
        handletextpad=0.6,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **literal(label))
    legend.set_title(title)
    legend.get_title().set(**literal(title))
    return legend


def scale_bar(ax: Axes, shapes: Shapes) -> None:
    """Draw a scale under the map's left corner, if one scale holds for the whole map."""
    metres = _width_on_ground(shapes)
    if not 0 < metres * max(shapes.tallness, 1) < 2_000_000:
        return
    power = 10 ** math.floor(math.log10(metres / 4))
    length = max(step * power for step in (1, 2, 5) if step * power <= metres / 4)
    below = ax.transAxes + ScaledTranslation(0, -0.06, ax.figure.dpi_scale_trans)
    ends = 0.02, 0.02 + length / metres
    ax.add_artist(
        Line2D(
            ends, (0, 0), transform=below, color=INK, lw=1.2, clip_on=False, solid_capstyle="butt"
        )
    )
    label = f"  {length / 1000:g} km" if length >= 1000 else f"  {length:g} m"
    ax.text(ends[1], 0, label, transform=below, va="center", **literal(label, SMALL_SIZE, MUTED))


def number_areas(ax: Axes, shapes: Shapes, classes: NDArray[np.intp]) -> None:
    """Write each class's number, from 1, well inside its main areas."""
    rows = shapes.evenly_spread(np.flatnonzero(classes >= 0), cell=0.008)
    spots, classes = shapes.on_page(shapes.anchors[rows]), classes[rows]
    distances, nearby = KDTree(spots).query(spots, list(range(1, min(len(rows), 60) + 1)))
    alike = np.logical_and.accumulate(classes[nearby] == classes[:, None], axis=1).sum(axis=1)
    # Of places equally deep in their area, those with neighbours all round are off the coast.
    order = np.lexsort((distances[:, -1], -alike))
    _, deepest = np.unique(classes[order], return_index=True)
    room = np.full(len(rows), np.inf)
    size = max(shapes.tallness, 1)
    # Every class is offered one number before any gets a second.
    for turn, spot in enumerate([*order[np.sort(deepest)], *order[alike[order] >= 4]]):
        if room[spot] > size * (0.03 if turn < len(deepest) else 0.12):
            room = np.minimum(room, np.hypot(*(spots - spots[spot]).T))
            number = str(classes[spot] + 1)
            x, y = shapes.anchors[rows[spot]]
            ax.text(
                x,
                y,
                number,
                ha="center",
                va="center",
                bbox={"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85},
                **literal(number, SMALL_SIZE - 1),
            )


def _width_on_ground(shapes: Shapes) -> float:
    """The map's width in metres through its middle, or NaN where the CRS does not say."""
    crs = shapes.crs
    globe = None if crs is None else crs.get_geod()
    if crs is None or globe is None:
        return math.nan
    west, south, east, north = shapes.bounds
    # Measured, because a projection's metre need not be one: Web Mercator's is 0.6 in Dublin.
    to_degrees = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    path = to_degrees.transform(np.linspace(west, east, 5), np.full(5, (south + north) / 2))
    return globe.line_length(*path)

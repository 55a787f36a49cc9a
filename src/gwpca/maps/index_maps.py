"""Maps of an index over periods, of its changes of class, and of global component scores."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..space.locations import geometry_of
from .breaks import Breaks
from .colours import UNREMARKABLE, class_colours
from .layers import signed_breaks
from .painter import Painter
from .shapes import Shapes
from .sheet import MAX_PANELS, Sheet, Target, draw_theme
from .themes import Key, Panel, Theme
from .tracks import Span, Track

if TYPE_CHECKING:
    from ..analysis.global_components import GlobalPCA

#: Orange to purple, from ColorBrewer's PuOr: a fall and a rise must not look like a low and a high.
FALL, RISE = "#b35806", "#542788"
_MOVES = Key(
    "Change of class",
    ["down two or more", "down one", "the same", "up one", "up two or more"],
    [FALL, "#f1a340", UNREMARKABLE, "#998ec3", RISE],
)
_LEVELS = Breaks(np.arange(-2.0, 3), "signed_median")


def periods(
    frame: gpd.GeoDataFrame,
    column: Hashable,
    *,
    id: Hashable,
    period: Hashable,
    breaks: Breaks | Sequence[float] | None = None,
    cmap: str | Colormap | None = None,
    title: str | None = None,
) -> Axes | Figure:
    """Map every period in the same classes, and count the places that changed class.

    Parameters
    ----------
    frame : geopandas.GeoDataFrame
        One row for each place and period. A place is grey in a period that lacks it.
    column : str
        The values to map.
    id, period : str
        The columns that tell places and periods apart, as for `gwpca.compare_periods`.
    breaks : Breaks or list of float, optional
        The default is five Fisher-Jenks classes, fitted on the first period.
    cmap, title
        As for `choropleth`.

    Returns
    -------
    matplotlib.figure.Figure
        Or the axes, if there is one period.
    """
    track = Track.of(frame, column, id, period)
    if (count := len(track.timeline.periods)) > MAX_PANELS:
        raise ValueError(
            f"{period!r} has {count:,} periods, and a figure holds {MAX_PANELS} maps. "
            "Map fewer at a time."
        )
    return draw_periods(track, track.breaks(breaks), None, title, cmap).result


def class_changes(
    frame: gpd.GeoDataFrame,
    column: Hashable,
    *,
    id: Hashable,
    period: Hashable,
    between: Sequence[Hashable] | None = None,
    breaks: Breaks | Sequence[float] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Map which places moved up or down a class.

    Parameters
    ----------
    frame, column, id, period, breaks
        As for `periods`.
    between : pair of periods, optional
        The default is the first and the last.
    title, ax
        As for `choropleth`.
    """
    track = Track.of(frame, column, id, period)
    return draw_class_changes(track, track.breaks(breaks), track.span(between), ax, title).axes[0]


def global_scores(
    pca: "GlobalPCA",
    component: int | None = None,
    *,
    geometry: gpd.GeoSeries | gpd.GeoDataFrame | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes | Figure:
    """Map the scores of `gwpca.global_pca` as very low, low, high and very high.

    Each component is cut at zero, and at the median of each side.

    Parameters
    ----------
    pca : GlobalPCA
    component : int, optional
        Counted from 0. The default is a panel for each.
    geometry : GeoSeries or GeoDataFrame, optional
        The places, on the index of the scores. The default is the geometry of the analysed data.
    title, ax
        As for `choropleth`.
    """
    if not hasattr(pca, "component_matrix"):
        raise TypeError(f"Expected the result of global_pca, not a {type(pca).__name__}.")
    shapes = pca.geometry if geometry is None else geometry_of(geometry)
    if shapes is None:
        raise ValueError("There is nothing to map on. Analyse a GeoDataFrame, or pass geometry=.")
    if not shapes.index.equals(pca.scores.index):
        raise ValueError(
            "geometry and the scores have different indexes. Align them, as with "
            "geometry.loc[pca.scores.index]."
        )
    kept = range(pca.n_components)
    if component is not None and component not in kept:
        raise ValueError(f"component counts from 0 to {kept[-1]} here; got {component!r}.")
    theme = levels_theme(pca, kept if component is None else [component], pca.scores.to_numpy())
    return draw_theme(theme, Painter(Shapes.of(shapes)), ax, title).result


def draw_periods(
    track: Track,
    breaks: Breaks,
    target: Target,
    title: str | None = None,
    cmap: str | Colormap | None = None,
    most: int = MAX_PANELS,
) -> Sheet:
    """Draw `periods` on any target, for at `most` so many periods, evenly spaced."""
    timeline, count = track.timeline, len(track.timeline.periods)
    shown = np.linspace(0, count - 1, min(count, most)).round().astype(int)
    # Places that a period lacks are drawn first, so that they never hide their successors.
    patchy = np.flatnonzero(np.bincount(timeline.place) < count)
    drawn = np.concatenate([timeline.latest[patchy], *(timeline.rows[period] for period in shown)])
    panels, start = [], len(patchy)
    for period in shown:
        rows = timeline.rows[period]
        absent = np.flatnonzero(~np.isin(patchy, timeline.place[rows]))
        classes = np.r_[np.full(len(absent), -1), breaks.classify(track.values[rows])]
        positions = np.r_[absent, start + np.arange(len(rows))]
        panels.append(Panel(timeline.names[period], classes, positions))
        start += len(rows)
    notes = [f"{len(shown)} of {count:,} periods"] if len(shown) < count else []
    if count > 1:
        notes.append(f"Changes of class from {track.moves_text(breaks, track.span())}")
    key = Key.of_breaks(track.name, breaks, track.values, cmap)
    theme = Theme(track.name + " by period" * (count > 1), ". ".join(notes), key, panels)
    return draw_theme(theme, Painter(_shapes(track, drawn)), target, title)


def draw_class_changes(
    track: Track, breaks: Breaks, span: Span, target: Target, title: str | None = None
) -> Sheet:
    """Draw `class_changes` on any target."""
    theme = changes_theme(track, breaks, span)
    return draw_theme(theme, Painter(place_shapes(track)), target, title)


def place_shapes(track: Track, places: NDArray[np.intp] | slice = slice(None)) -> Shapes:
    """One shape for each place: that of its last period."""
    return _shapes(track, track.timeline.latest[places])


def changes_theme(track: Track, breaks: Breaks, span: Span) -> Theme:
    before, after = (breaks.classify(track.at(period)) for period in span)
    moves = np.where((before < 0) | (after < 0), -1, (after - before).clip(-2, 2) + 2)
    subtitle = track.moves_text(breaks, span)
    return Theme(f"{track.name}: changes of class", subtitle, _MOVES, [Panel("", moves)])


def levels_theme(
    pca: "GlobalPCA", components: Sequence[int], scores: NDArray[np.float64], when: str = ""
) -> Theme:
    """Class some rows of the `scores` by the medians of all of them."""
    panels = []
    for c in components[:MAX_PANELS]:
        breaks = Breaks.fit(pca.scores.iloc[:, c], scheme="signed_median")
        # Ties can leave a component fewer than four classes, so they are matched by name.
        levels = np.array([*map(_LEVELS.labels.index, breaks.labels), -1])
        name = f"PC{c + 1} ({pca.variance['percent'].iloc[c]:.1f}% of variance)"
        panels.append(Panel(name, levels[breaks.classify(scores[:, c])]))
    key = Key("Score", _LEVELS.labels, class_colours(_LEVELS))
    if len(panels) == 1 and breaks.k == _LEVELS.k:
        key = Key.of_breaks("Score", breaks, scores[:, components[0]])
    title = f"Global component scores{when and ' in '}{when}"
    return Theme(title, "Cut at zero, and at the median of each side", key, panels)


def local_weights_theme(weights: pd.DataFrame) -> Theme:
    """A panel for each indicator of a local index, on one scale."""
    weights = weights.round(9)  # or a very wide window would map its rounding errors
    values = weights.to_numpy()
    breaks = signed_breaks(values) if (values < 0).any() else Breaks.fit(values)
    panels = [Panel(str(name), breaks.classify(column)) for name, column in weights.items()]
    key = Key.of_breaks("Weight", breaks, values)
    return Theme("Local weights of the index", "", key, panels[:MAX_PANELS])


def _shapes(track: Track, rows: NDArray[np.intp]) -> Shapes:
    if track.geometry is None:
        raise TypeError("A map needs a GeoDataFrame. Join the table to its boundaries first.")
    return Shapes.of(track.geometry.iloc[rows])

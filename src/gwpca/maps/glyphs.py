"""All loadings of a component on one map, as a small star at each place."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.path import Path
from numpy.typing import NDArray

from . import layers
from .colours import INK, NEGATIVE, NO_DATA, POSITIVE
from .legends import scale_bar, side_legend
from .lettering import wrapped
from .painter import Painter
from .shapes import Shapes
from .sheet import Sheet
from .themes import NO_DATA_LABEL, Key

if TYPE_CHECKING:
    from ..model.estimator import GWPCA


def glyphs(
    model: "GWPCA",
    component: int = 0,
    *,
    max_glyphs: int = 120,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Map a component's loadings as stars with one spoke for each variable.

    Spokes run clockwise from north in the order of the columns. Their length is the size of the
    loading, and their colour is its sign.

    Parameters
    ----------
    model, component, title, ax
        As for `loadings`.
    max_glyphs : int, default 120
        The most stars to draw. Where they would overlap, evenly spread places are chosen.
    """
    layers.check_fitted(model, component)
    if not isinstance(max_glyphs, Integral) or max_glyphs < 1:
        raise ValueError(f"max_glyphs must be a whole number, at least 1, not {max_glyphs!r}.")
    shapes = layers.model_shapes(model)
    rows, spacing = _spaced(shapes, np.flatnonzero(model.valid_), max_glyphs)
    radius = 0.62 * spacing * (shapes.bounds[2] - shapes.bounds[0])
    shapes = shapes.padded(spacing / 2)
    sheet = Sheet.of_maps(ax, 1, shapes.tallness)
    ax = sheet.axes[0]
    ground = Key("", [""], ["#efeee8"]).rgba(np.where(model.valid_, 0, -1))
    Painter(shapes).paint(ax, ground, sheet.width, faint=True)

    values = model.loadings_[rows, :, component]
    longest = np.abs(values).max()
    angles = np.linspace(0, 2 * np.pi, values.shape[1], endpoint=False)
    directions = np.c_[np.sin(angles), np.cos(angles)]
    centres = shapes.anchors[rows]
    spokes = np.abs(values)[..., None] / longest * radius * directions / (1, shapes.aspect)
    tails = np.broadcast_to(centres[:, None], spokes.shape)
    stars = LineCollection(
        list(np.stack([tails, tails + spokes], axis=2).reshape(-1, 2, 2)),
        colors=np.where(values.ravel() < 0, NEGATIVE, POSITIVE).tolist(),
        linewidths=1.0 if len(angles) <= 12 else 0.55,
        capstyle="round",
        zorder=3,
    )
    ax.add_collection(stars, autolim=False)
    scale_bar(ax, shapes)

    handles = [_spoke_key(direction) for direction in directions]
    labels = [wrapped(name, 30) for name in model.feature_names_]
    handles += [Line2D([], [], color=colour) for colour in (POSITIVE, NEGATIVE)]
    labels += ["positive", "negative"]
    if not model.valid_.all():
        handles.append(Line2D([], [], color=NO_DATA, marker="s", linestyle=""))
        labels.append(f"{NO_DATA_LABEL}  ({np.count_nonzero(~model.valid_):,})")
    subtitle = f"The longest spoke is a loading of {longest:.2f}"
    if len(rows) < np.count_nonzero(model.valid_):
        subtitle += f"; {len(rows):,} of {len(model.valid_):,} places are shown"
    title = f"Local loadings on PC{component + 1}" if title is None else title
    sheet.finish(title, subtitle, side_legend(ax, handles, labels, "Spoke"))
    return ax


def _spaced(shapes: Shapes, rows: NDArray[np.intp], most: int) -> tuple[NDArray[np.intp], float]:
    """Choose at most `most` of `rows` that keep their distance, and return it in map widths."""
    size = max(shapes.tallness, 1)
    candidates = shapes.evenly_spread(rows, cell=size / (10 * np.sqrt(most)))
    spots = shapes.on_page(shapes.anchors[candidates])
    # Always the place farthest from those chosen, until stars would be too small to read.
    least = size / (1.8 * np.sqrt(most))
    room = np.full(len(spots), np.inf)
    chosen: list[int] = []
    spacing = size / 10
    while len(chosen) < most and room.max() >= least:
        chosen.append(int(room.argmax()))
        spacing = min(spacing, room.max())
        room = np.minimum(room, np.hypot(*(spots - spots[chosen[-1]]).T))
    return np.sort(candidates[chosen]), spacing


def _spoke_key(direction: NDArray[np.float64]) -> Line2D:
    """A dial whose hand points the way of one variable's spoke."""
    dial = Path.make_compound_path(Path.unit_circle(), Path(np.outer((0, 1), direction)))
    return Line2D([], [], marker=dial, markersize=10.5, mfc="none", mec=INK, mew=0.7, linestyle="")

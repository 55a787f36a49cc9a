"""Maps of a fitted model: loadings, winners, variance and scores."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from . import evidence_layers, layers
from .breaks import Breaks, as_breaks
from .colours import GLOBAL, MUTED, OUTLINE
from .legends import LEGEND_GAP
from .lettering import SMALL_SIZE, literal
from .painter import Painter
from .sheet import Sheet, Target, draw_theme, inches_of

if TYPE_CHECKING:
    from ..model.estimator import GWPCA

_HISTOGRAM_WIDTH, _HISTOGRAM_HEIGHT = 1.55, 0.7


def loadings(
    model: "GWPCA",
    component: int = 0,
    *,
    variables: Sequence[str] | None = None,
    seams: bool = False,
    inseparable: bool = False,
    breaks: Breaks | Sequence[float] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes | Figure:
    """Map every variable's local loading, on one scale that is symmetric about zero.

    Parameters
    ----------
    model : GWPCA
        A fitted model.
    component : int, default 0
        The component, counted from 0.
    variables : str or list of str, optional
        The variables to map. The default is all of them.
    seams : bool, default False
        Cross the places whose sign opposes a neighbour's.
    inseparable : bool, default False
        Dot the places where the component cannot be told from the one before or after it.
    breaks : Breaks or list of float, optional
        The default is seven classes, shared by all the model's variables and components.
    title : str, optional
        Replaces the title. An empty one removes the heading.
    ax : matplotlib.axes.Axes, optional
        Where to draw a single variable.

    Returns
    -------
    matplotlib.figure.Figure or matplotlib.axes.Axes
        The figure, or the axes if there is one map.
    """
    layers.check_fitted(model, component)
    breaks = layers.signed_breaks(model.loadings_) if breaks is None else as_breaks(breaks)
    theme = layers.loadings_theme(model, component, breaks, variables)
    if ax is not None and len(theme.panels) > 1:
        raise ValueError("ax holds one map. Choose its variable with variables=, or leave ax out.")
    if seams or inseparable:
        from ..analysis.diagnostics import diagnostics  # a plain map does without the engine

        theme = evidence_layers.marked(theme, diagnostics(model), component, seams, inseparable)
    return draw_theme(theme, Painter(layers.model_shapes(model)), ax, title).result


def winners(
    model: "GWPCA",
    component: int = 0,
    *,
    fade: bool | float = False,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Map the variable with the largest absolute loading at each place.

    A variable's colour follows from its position among the columns, so it is the same in every
    map. With more than ten variables, areas are numbered as well.

    Parameters
    ----------
    model, component, title, ax
        As for `loadings`.
    fade : bool or float, default False
        Fade the places where the winner leads the runner-up by less than this. True is 0.05.
    """
    layers.check_fitted(model, component)
    if fade:
        theme = evidence_layers.faded_winners_theme(model, component, fade)
    else:
        theme = layers.winners_theme(model, component)
    return draw_theme(theme, Painter(layers.model_shapes(model)), ax, title).axes[0]


def variance(
    model: "GWPCA",
    component: int | None = None,
    *,
    breaks: Breaks | Sequence[float] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Map the percentage of local variance explained, against that of the global PCA.

    Parameters
    ----------
    model, title, ax
        As for `loadings`.
    component : int, optional
        One component, counted from 0. The default is all retained components together.
    breaks : Breaks or list of float, optional
        The default is five Fisher-Jenks classes.
    """
    layers.check_fitted(model, 0 if component is None else component)
    local, _ = layers.variance_shares(model, component)
    breaks = layers.variance_breaks(local) if breaks is None else as_breaks(breaks)
    painter = Painter(layers.model_shapes(model))
    return draw_variance(model, component, breaks, painter, ax, title).axes[0]


def scores(
    model: "GWPCA",
    component: int = 0,
    *,
    breaks: Breaks | Sequence[float] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Map each place's score on its own local component.

    Scores are centred on the local mean: they show how a place differs from its surroundings.

    Parameters
    ----------
    model, component, breaks, title, ax
        As for `loadings`.
    """
    layers.check_fitted(model, component)
    values = layers.focal_scores(model)
    breaks = layers.score_breaks(values) if breaks is None else as_breaks(breaks)
    theme = layers.scores_theme(model, [component], breaks)
    return draw_theme(theme, Painter(layers.model_shapes(model)), ax, title).axes[0]


def draw_variance(
    model: "GWPCA",
    component: int | None,
    breaks: Breaks,
    painter: Painter,
    target: Target,
    title: str | None = None,
) -> Sheet:
    """Draw the variance map and, where there is room under the legend, the values' histogram."""
    theme = layers.variance_theme(model, component, breaks)
    sheet = draw_theme(theme, painter, target, title, side=_HISTOGRAM_WIDTH + 0.1)
    legend = sheet.corner.get_legend()
    assert legend is not None
    bottom = sheet.height - inches_of(legend)[1] - _HISTOGRAM_HEIGHT - 0.4
    if not sheet.own or breaks.k == 1 or bottom < 0.3:
        return sheet
    inches = (sheet.width + LEGEND_GAP + 0.05, bottom, _HISTOGRAM_WIDTH, _HISTOGRAM_HEIGHT)
    ax = sheet.corner.inset_axes(tuple(np.divide(inches, [sheet.width, sheet.height] * 2)))
    local, overall = layers.variance_shares(model, component)
    counts, edges = np.histogram(local[model.valid_], bins=24)
    middles = (edges[:-1] + edges[1:]) / 2
    colours = theme.key.rgba(breaks.classify(middles)) / 255
    ax.bar(middles, counts, np.diff(edges), color=colours, edgecolor=OUTLINE, linewidth=0.25)
    ax.axvline(overall, color=GLOBAL, linewidth=1.2)
    share = np.interp(overall, ax.get_xlim(), (0, 1))
    ax.annotate(
        f"global {overall:.1f}%",
        (share, 1.04),
        xycoords="axes fraction",
        ha="left" if share < 0.3 else "right" if share > 0.7 else "center",
        va="bottom",
        **literal("", SMALL_SIZE, GLOBAL),
    )
    ax.set_yticks([])
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.ticklabel_format(axis="x", useOffset=False)
    ax.tick_params(labelsize=SMALL_SIZE, colors=MUTED, length=2)
    ax.spines[["left", "right", "top"]].set_visible(False)
    ax.spines["bottom"].set_color(MUTED)
    ax.grid(False)
    return sheet

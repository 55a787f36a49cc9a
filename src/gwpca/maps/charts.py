"""Charts of a fitted model: scree, bandwidth curve and local biplot."""

from collections.abc import Hashable
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from . import evidence_layers, layers
from .colours import CRITERION_COLOURS, GLOBAL, INK, LOCAL, MUTED, NO_DATA, variable_colours
from .legends import side_legend
from .lettering import SMALL_SIZE, TEXT_SIZE, apart, literal, shortened
from .sheet import Sheet, Target

if TYPE_CHECKING:
    from ..model.estimator import GWPCA

_BIPLOT_POINTS = 5_000


def scree(model: "GWPCA", *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """Chart each component's share of variance: the spread over places, and the global PCA.

    Parameters
    ----------
    model, title, ax
        As for `loadings`.
    """
    layers.check_fitted(model)
    return draw_scree(model, ax, title)


def bandwidth(
    model: "GWPCA",
    profile: pd.DataFrame | bool = False,
    *,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Chart the cross-validation score of every bandwidth that the search tried.

    Parameters
    ----------
    model, title, ax
        As for `loadings`. Without a profile, the model must have searched for its bandwidth.
    profile : DataFrame or bool, default False
        A table from `bandwidth_profile`, or True to compute one. The chart then has the whole
        curve of both criteria, each as a multiple of its least score.
    """
    layers.check_fitted(model)
    if profile is True:
        from ..analysis.evidence import Evidence  # other charts do without the engine

        profile = Evidence.gather(model, profile=True).profile
    if profile is not False and profile is not None:
        return draw_profile(model, profile, ax, title)
    if model.cv_history_.empty:
        raise ValueError(
            "This model was given its bandwidth, so there is no search to chart. "
            "Fit it with bandwidth='cv', or pass profile=True."
        )
    return draw_bandwidth(model, ax, title)


def biplot(
    model: "GWPCA",
    location: Hashable,
    *,
    components: tuple[int, int] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one location's PCA: its window's scores as dots, and its loadings as arrows.

    Parameters
    ----------
    model, title, ax
        As for `loadings`.
    location : int or label
        A whole number is a position from 0. Anything else is a label of the index.
    components : pair of int, optional
        The components across and up, counted from 0. The default is the first two. A model with
        one component has one arrow to a row instead, over a strip of scores.
    """
    layers.check_fitted(model)
    pair = list(range(model.loadings_.shape[2])[:2] if components is None else components)
    if components is not None and len(set(pair)) != 2:
        raise ValueError(f"components must be two different components, not {components!r}.")
    for component in pair:
        layers.check_fitted(model, component)
    position = _position(model, location)
    weights = model.weights_at(position)
    window = np.flatnonzero(weights > 0)
    subtitle = f"{len(window):,} observations in the window"
    if len(window) > _BIPLOT_POINTS:
        window = np.argsort(-weights)[:_BIPLOT_POINTS]
        subtitle += f", of which the {_BIPLOT_POINTS:,} heaviest are drawn"
    vectors = model.loadings_[position][:, pair]
    centred = model.X_processed_[window] - model.local_means_[position]
    dots = centred / model.local_scales_[position] @ vectors
    reach = 1.05 * np.abs(dots).max()

    sheet = Sheet.of_panels(ax, 1, 1, 4.8, 4.8)
    ax = sheet.axes[0]
    variables = [shortened(name, 22) for name in model.feature_names_]
    # Arrows stop short of the sides by the width of a name, at about 16 letters to the inch.
    free = max(1 - (max(map(len, variables)) + 3) / 16 / (sheet.width / 2), 0.3)
    stretch = reach / (np.abs(vectors) / (free, 0.85)[: len(pair)]).max()
    names = [
        f"PC{c + 1} score ({model.local_pv_[position, c]:.1f}% of local variance)" for c in pair
    ]
    style_chart(ax, names[0], names[1] if len(pair) == 2 else "")
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.axvline(0, color=NO_DATA, linewidth=0.5, zorder=0)
    tails, tips = np.zeros((len(vectors), 2)), stretch * vectors
    if len(pair) == 2:
        ax.axhline(0, color=NO_DATA, linewidth=0.5, zorder=0)
    else:
        tails[:, 1] = np.linspace(0.9, -0.7, len(vectors)) * reach
        tips, dots = np.c_[tips, tails[:, 1]], np.c_[dots, np.full(len(dots), -0.9 * reach)]
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
    share = weights[window] / weights.max()
    opacity = np.clip(8 / np.sqrt(len(window)), 0.15, 0.5)
    ax.scatter(dots[:, 0], dots[:, 1], s=4 + 26 * share, color=MUTED, alpha=opacity, linewidths=0)
    _arrows(ax, tails, tips, variables, line=2 * reach * 0.14 / sheet.height)
    subtitle += f", sized by weight. Arrows: loadings × {stretch:.3g}"
    default = f"Local biplot: {layers.place_names(model.index_[[position]])[0]}"
    sheet.finish(default if title is None else title, subtitle, None, left=0.5, below=0.4)
    return ax


def draw_scree(model: "GWPCA", target: Target, title: str | None = None) -> Axes:
    """Draw `scree` on any target."""
    local, overall = layers.local_shares(model)[model.valid_], layers.global_shares(model)
    least, lower, median, upper, most = np.percentile(local, [0, 25, 50, 75, 100], axis=0)
    numbers = np.arange(1, len(overall) + 1)
    sheet = Sheet.of_panels(target, 1, 1, 4.6, 3.1)
    ax = sheet.axes[0]
    style_chart(ax, "Component", "% of variance")
    size = 4 if len(numbers) <= 15 else 2.5
    retained = ax.axvspan(0.5, model.loadings_.shape[2] + 0.5, color="#f0f0f0", lw=0, zorder=0)
    whole = ax.fill_between(numbers, least, most, color=LOCAL, alpha=0.15, linewidth=0)
    half = ax.fill_between(numbers, lower, upper, color=LOCAL, alpha=0.35, linewidth=0)
    handles: dict[str, Artist] = {
        "Global PCA": ax.plot(numbers, overall, "s--", color=GLOBAL, ms=size, lw=1.2, zorder=3)[0],
        "Local median": ax.plot(numbers, median, "o-", color=LOCAL, ms=size, lw=1.4)[0],
        "Middle half of places": half,
        "All places": whole,
        "Retained": retained,
    }
    ax.set_xlim(0.5, len(numbers) + 0.5)
    ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, steps=[1, 2, 5, 10]))
    legend = side_legend(ax, list(handles.values()), list(handles))
    title = "Variance explained, locally and globally" if title is None else title
    sheet.finish(title, "", legend, left=0.5, below=0.4)
    return ax


def draw_bandwidth(model: "GWPCA", target: Target, title: str | None = None) -> Axes:
    """Draw `bandwidth` on any target."""
    tried, score = model.cv_history_.sort_values("bandwidth")[["bandwidth", "score"]].to_numpy().T
    feasible = np.isfinite(score)
    sheet = Sheet.of_panels(target, 1, 1, 4.6, 3.1)
    ax = sheet.axes[0]
    style_chart(ax, f"Bandwidth ({layers.bandwidth_unit(model)})", "Cross-validation score")
    chosen = f"Chosen: {layers.bandwidth_text(model, model.bandwidth_)}"
    handles: dict[str, Artist] = {
        "Tried": ax.plot(tried[feasible], score[feasible], "o-", color=LOCAL, ms=3.5, lw=1)[0],
        chosen: ax.axvline(model.bandwidth_, color=GLOBAL, lw=1.2, ls="--", zorder=1),
    }
    if not feasible.all():
        top = np.full(np.count_nonzero(~feasible), 0.97)
        handles["Too narrow to score"] = ax.plot(
            tried[~feasible], top, "x", color=MUTED, ms=5, transform=ax.get_xaxis_transform()
        )[0]
    _bandwidth_ticks(ax, tried[-1] / tried[0], model.adaptive)
    legend = side_legend(ax, list(handles.values()), list(handles))
    title = "Bandwidth search" if title is None else title
    subtitle = f"Leave-one-out score under the {model.criterion} criterion; lower is better"
    sheet.finish(title, subtitle, legend, left=0.8, below=0.4)
    return ax


def draw_profile(
    model: "GWPCA", profile: pd.DataFrame, target: Target, title: str | None = None
) -> Axes:
    """Draw `bandwidth` with a profile on any target."""
    curves = evidence_layers.profile_curves(model, profile)
    sheet = Sheet.of_panels(target, 1, 1, 4.6, 3.1)
    ax = sheet.axes[0]
    style_chart(ax, f"Bandwidth ({layers.bandwidth_unit(model)})", "Score ÷ its least value")
    handles: dict[str, Artist] = {}
    for (criterion, ratios), colour in zip(curves.ratios.items(), CRITERION_COLOURS, strict=True):
        least = layers.bandwidth_text(model, ratios.idxmin())
        style: dict[str, Any] = {"marker": "v", "markevery": [ratios.argmin()], "mec": "white"}
        handles[f"{criterion}: least at\n{least}"] = ax.plot(
            ratios.index, ratios.to_numpy(), color=colour, lw=1.3, ms=9, mew=0.7, zorder=3, **style
        )[0]
    if len(curves.tried):
        handles["Tried by the search"] = ax.plot(
            curves.tried.index, curves.tried.to_numpy(), "o", mfc="none", mec=INK, mew=0.7, ms=4.5
        )[0]
    how = "Chosen" if len(curves.tried) else "Given"
    handles[f"{how}: {layers.bandwidth_text(model, model.bandwidth_)}"] = ax.axvline(
        model.bandwidth_, color=MUTED, lw=1, ls="--", zorder=1
    )
    _bandwidth_ticks(ax, curves.span, model.adaptive)
    ax.set_ylim(*curves.view)
    legend = side_legend(ax, list(handles.values()), list(handles))
    title = "Bandwidth profile" if title is None else title
    subtitle = "Leave-one-out scores under both criteria; lower is better"
    sheet.finish(title, subtitle, legend, left=0.65, below=0.4)
    return ax


def _bandwidth_ticks(ax: Axes, span: float, whole: bool) -> None:
    """Mark an axis whose widest bandwidth is `span` times its narrowest."""
    if span > 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3) if span < 1e3 else (1,)))
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=whole, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.ticklabel_format(axis="y", useOffset=False, scilimits=(-3, 6))


def style_chart(ax: Axes, across: str, up: str) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", labelsize=TEXT_SIZE, color=MUTED, labelcolor=INK)
    ax.set_xlabel(across, **literal(across))
    ax.set_ylabel(up, **literal(up))


def _position(model: "GWPCA", location: Hashable) -> int:
    count = len(model.index_)
    if isinstance(location, Integral):
        position = int(location)
        if not -count <= position < count:
            raise ValueError(f"location is a position from 0 to {count - 1}; got {location}.")
    else:
        matches = np.flatnonzero(pd.Index(model.index_).isin([location]))
        if len(matches) != 1:
            raise ValueError(
                f"{len(matches)} locations are labelled {location!r}. "
                f"Give a label that occurs once, or a position from 0 to {count - 1}."
            )
        position = int(matches[0])
    if not model.valid_[position]:
        raise ValueError(f"Location {location!r} has no local PCA. Choose one where valid_ holds.")
    return position % count


def _arrows(
    ax: Axes, tails: NDArray[np.float64], tips: NDArray[np.float64], names: list[str], line: float
) -> None:
    """Draw named arrows, moving names at least `line` apart up and down each side."""
    colours = variable_colours(len(names))
    ax.quiver(
        *tails.T,
        *(tips - tails).T,
        color=colours,
        angles="xy",
        scale_units="xy",
        scale=1,
        width=0.005,
        zorder=3,
    )
    for side in (-1, 1):
        members = np.flatnonzero((tips[:, 0] >= 0) == (side > 0))
        members = members[np.argsort(tips[members, 1])]
        wanted = tips[members, 1]
        heights = apart(wanted, line, *ax.get_ylim())
        # Names that had to move far line up clear of the arrows, on leader lines.
        crowded = np.abs(heights - wanted).max(initial=0) > line
        column = np.abs(tips[members, 0]).max(initial=0) + line
        for member, height in zip(members, heights, strict=True):
            x = side * (column if crowded else abs(tips[member, 0]) + line / 3)
            if crowded:
                ax.add_line(Line2D(*np.c_[tips[member], (x, height)], lw=0.4, c=colours[member]))
            name = names[member]
            ax.text(
                x,
                height,
                name,
                ha="left" if side > 0 else "right",
                va="center",
                bbox={"fc": "white", "ec": "none", "alpha": 0.7, "pad": 0.5},
                zorder=4,
                **literal(name, SMALL_SIZE),
            )

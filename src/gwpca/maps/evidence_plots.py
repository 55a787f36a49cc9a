"""Pictures of the stationarity test and of the outliers."""

from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from . import evidence_layers, layers
from .charts import style_chart
from .colours import GLOBAL, INK, LOCAL, MUTED
from .evidence_layers import DISTANCES
from .legends import side_legend, theme_legend
from .lettering import SMALL_SIZE, literal
from .painter import DENSE, Painter
from .shapes import Shapes
from .sheet import Sheet, Target, draw_theme, paint_theme
from .themes import Theme

if TYPE_CHECKING:
    from ..analysis.stationarity import StationarityTest
    from ..model.estimator import GWPCA

_CHART = 3.6  # inches, square


def stationarity(
    test: "StationarityTest",
    component: int | None = None,
    *,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes | Figure:
    """Chart how much the local variance varies, against how much it does in shuffled data.

    Parameters
    ----------
    test : StationarityTest
        From `stationarity_test`.
    component : int, optional
        One component, counted from 0. The default is a panel for each.
    title, ax
        As for `loadings`.
    """
    if not hasattr(test, "simulated"):
        raise TypeError(f"Expected the result of stationarity_test, not a {type(test).__name__}.")
    count = len(test.statistic)
    if component is not None and not (isinstance(component, Integral) and 0 <= component < count):
        raise ValueError(f"component counts from 0 to {count - 1} in this test; got {component!r}.")
    components = range(count) if component is None else [component]
    if ax is not None and len(components) > 1:
        raise ValueError("ax holds one chart. Choose its component, or leave ax out.")
    return draw_stationarity(test, components, ax, title).result


def significance(
    model: "GWPCA",
    test: "StationarityTest",
    component: int = 0,
    *,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Map the places whose local variance is higher or lower than in shuffled data.

    Parameters
    ----------
    model, component, title, ax
        As for `loadings`.
    test : StationarityTest
        From `stationarity_test` on that model.
    """
    from ..analysis.evidence import Evidence  # a plain map does without the engine

    layers.check_fitted(model, component)
    Evidence(test).check(model)
    theme = evidence_layers.significance_theme(test, [component])
    return draw_theme(theme, Painter(layers.model_shapes(model)), ax, title).axes[0]


def outliers(
    model: "GWPCA",
    table: pd.DataFrame | None = None,
    *,
    panel: Literal["distances", "map"] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes | Figure:
    """Chart each observation's two distances with their cut-offs, and map the outliers.

    Parameters
    ----------
    model, title, ax
        As for `loadings`.
    table : DataFrame, optional
        From `gwpca.outliers` on that model. By default it is computed.
    panel : {"distances", "map"}, optional
        Draw one of the two, as `ax` requires.
    """
    from ..analysis.evidence import Evidence  # a plain map does without the engine

    layers.check_fitted(model)
    if panel not in ("distances", "map", None):
        raise ValueError(f"panel is 'distances' or 'map', not {panel!r}.")
    if ax is not None and panel is None:
        raise ValueError("ax holds one panel. Pass panel='distances' or 'map', or leave ax out.")
    if table is None:
        table = Evidence.gather(model, outliers=True).outliers
    Evidence(outliers=table).check(model)
    if panel == "distances":
        return draw_outliers(table, None, ax, title)
    shapes = evidence_layers.observed_shapes(model)
    if panel is None:
        return draw_outliers(table, shapes, None, title)
    if shapes is None:
        raise ValueError("These observations have no places to map. Pass panel='distances'.")
    theme = evidence_layers.outliers_theme(table)
    return draw_theme(theme, _outliers_on_top(theme, shapes), ax, title).axes[0]


def draw_stationarity(
    test: "StationarityTest", components: Sequence[int], target: Target, title: str | None = None
) -> Sheet:
    """Draw `stationarity` on any target."""
    count = len(components)
    columns = 2 if count == 4 else min(count, 3)
    sheet = Sheet.of_panels(target, count, columns, *((4.6, 3.1) if count == 1 else (2.2, 1.9)))
    for position, (ax, c) in enumerate(zip(sheet.axes, components, strict=True)):
        across = "SD of the local variance" if position >= count - columns else ""
        style_chart(ax, across, "" if position % columns else "Permutations")
        counts, edges = evidence_layers.null_histogram(test, c)
        shuffled = ax.stairs(counts, edges, fill=True, color=LOCAL, alpha=0.45, linewidth=0)
        observed = ax.axvline(test.statistic[c], color=GLOBAL, linewidth=1.6)
        ax.margins(0.06, 0.14)
        ax.xaxis.set_major_locator(MaxNLocator(4 if count > 1 else 7, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
        ax.ticklabel_format(axis="x", useOffset=False)
        right = np.interp(test.statistic[c], ax.get_xlim(), (0, 1)) > 0.7
        ax.annotate(
            f"{test.statistic[c]:.3g}",
            (test.statistic[c], 1),
            (-3 if right else 3, -1),
            xycoords=ax.get_xaxis_transform(),
            textcoords="offset points",
            ha="right" if right else "left",
            va="top",
            **literal("", SMALL_SIZE, GLOBAL),
        )
        if count > 1:
            ax.set_title(evidence_layers.verdict(test, c), y=1, pad=4, **literal(""))
    labels = ["Shuffled rows", "Observed"]
    lone = evidence_layers.verdict(test, components[0]) if count == 1 else ""
    legend = side_legend(sheet.corner, [shuffled, observed], labels, lone)
    how = "with a new search for each" if test.reselect_bandwidth else "at the fitted bandwidth"
    subtitle = f"{len(test.simulated):,} permutations, {how}"
    title = "Stationarity test" if title is None else title
    sheet.finish(title, subtitle, legend, left=0.55, below=0.4, gutter=0.45)
    return sheet


def draw_outliers(
    table: pd.DataFrame, shapes: Shapes | None, target: Target, title: str | None = None
) -> Axes | Figure:
    """Draw `outliers` on any target: with no shapes, the distances alone."""
    theme = evidence_layers.outliers_theme(table)
    title = theme.title if title is None else title
    if shapes is None:
        sheet = Sheet.of_panels(target, 1, 1, 4.2, _CHART)
        ax = sheet.axes[0]
        _draw_distances(ax, table)
        sheet.finish(title, theme.subtitle, theme_legend(ax, theme), left=0.65, below=0.4)
        return ax
    # The map is the sheet's panel, and the chart stands in a wide left margin.
    tallness = shapes.tallness
    height = min(max(_CHART, 2.6 * tallness), 5 * tallness, 4.6)
    sheet = Sheet.of_panels(target, 1, 1, height / tallness, height)
    legend = paint_theme(theme, _outliers_on_top(theme, shapes), sheet)
    chart_height, shift = max(height, _CHART), _CHART + 0.4
    below = chart_height - height + 0.4
    sheet.finish(title, theme.subtitle, legend, left=shift + 0.65, below=below)
    size = sheet.figure.get_size_inches()
    left, top = sheet.axes[0].get_position().corners()[1] * size
    inches = left - shift, top - chart_height, _CHART, chart_height
    chart = Sheet.of_panels(sheet.figure, 1, 1, _CHART, chart_height)
    chart.axes[0].set_position(tuple(np.divide(inches, [*size, *size])))
    _draw_distances(chart.axes[0], table)
    if title:
        chart.heading("Distances", "From each window, fitted without the observation", 0, 0)
    return sheet.figure


def _outliers_on_top(theme: Theme, shapes: Shapes) -> Painter:
    return Painter(shapes.raised(theme.padded(shapes.count).panels[0].classes > 0))


def _draw_distances(ax: Axes, table: pd.DataFrame) -> None:
    theme = evidence_layers.outliers_theme(table)
    distances, classes = table[list(DISTANCES)].to_numpy(), theme.panels[0].classes
    style_chart(ax, *DISTANCES.values())
    size = float(np.clip(80 / np.sqrt(len(table)), 1.2, 4.2))
    for number, colour in enumerate(theme.key.colours):
        # The palest colour needs an edge, or in a crowd a darker shade, to show on the page.
        face = "#d5d0bd" if number == 0 and size < 2 else colour
        ax.plot(
            *distances[classes == number].T,
            "o",
            ms=size,
            mfc=face,
            mec=(INK, 0.6),
            mew=0 if size < 2 else 0.35,
            clip_on=False,
            in_layout=False,
            rasterized=len(table) > DENSE,
        )
    limits = evidence_layers.cutoffs(table)
    ax.axvline(limits[0], color=MUTED, lw=0.8, ls="--")
    ax.axhline(limits[1], color=MUTED, lw=0.8, ls="--")
    for axis, most, limit in zip(
        (ax.xaxis, ax.yaxis), np.nanmax(distances, axis=0), limits, strict=True
    ):
        name, top = "x" if axis is ax.xaxis else "y", 1.05 * max(most, 1.2 * limit) or 1
        if 0 < 10 * limit < most:  # a gross outlier would crush the rest into a corner
            knee, top = 10 ** np.ceil(np.log10(limit)), 1.3 * most
            (ax.set_xscale if axis is ax.xaxis else ax.set_yscale)("symlog", linthresh=knee)
            steps = np.outer(10.0 ** np.arange(np.log10(top / knee)), (1, 3)).ravel()
            axis.set_ticks(knee * np.r_[0, 0.5, steps[:: len(steps) // 7 + 1]])
            axis.set_major_formatter("{x:g}")
            axis.label.set_text(f"{axis.label.get_text()} (logarithmic above {knee:g})")
        ax.set(**{f"{name}lim": (0, top)})

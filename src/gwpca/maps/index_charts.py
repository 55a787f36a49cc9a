"""Charts of an index: the ranking, changes of rank, and transitions between classes."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from .breaks import Breaks, range_labels
from .charts import style_chart
from .colours import LOCAL, MUTED, NO_DATA
from .index_maps import FALL, RISE
from .legends import side_legend
from .lettering import SMALL_SIZE, TEXT_SIZE, apart, literal, shortened
from .sheet import Sheet, Target, inches_of
from .tracks import Span, Track

MOST_NAMED = 250
_ROW = 0.165  # inches for a line of names
_BACKGROUND_LINES = 500


def ranking(
    frame: pd.DataFrame,
    column: Hashable,
    *,
    id: Hashable | None = None,
    period: Hashable | None = None,
    label: Hashable | None = None,
    n: int = 15,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Chart the highest and the lowest places, in order.

    Parameters
    ----------
    frame : DataFrame
    column : str
        The values to rank, from 1 for the highest.
    id, period : str, optional
        The columns that tell places and periods apart. The last period is ranked, and the first is
        shown beside it. By default each row is a place, named by the index.
    label : str, optional
        A column of names to show in place of the ids.
    n : int, default 15
        How many places to show at each end.
    title, ax
        As for `choropleth`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> towns = pd.DataFrame({"index": [0.2, 0.9, 0.5]}, index=["Ayr", "Bath", "Cork"])
    >>> ax = ranking(towns, "index", ax=Figure().subplots())
    >>> [name.get_text().split() for name in ax.get_yticklabels()]
    [['1.', 'Bath'], ['2.', 'Cork'], ['3.', 'Ayr']]
    """
    return draw_ranking(Track.of(frame, column, id, period, label), ax, title, _checked(n))


def rank_changes(
    frame: pd.DataFrame,
    column: Hashable,
    *,
    id: Hashable,
    period: Hashable,
    label: Hashable | None = None,
    n: int | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Chart every place's rank over the periods, naming those that rose and fell furthest.

    Only places in both the first and the last period are ranked, so that no place moves just
    because another joined or left.

    Parameters
    ----------
    frame, column, id, period, label, title, ax
        As for `ranking`.
    n : int, optional
        How many rises, and how many falls, to name: by default 8, or 4 over more than two periods.
    """
    track = Track.of(frame, column, id, period, label)
    return draw_rank_changes(track, ax, title, None if n is None else _checked(n))


def transitions(
    frame: pd.DataFrame,
    column: Hashable,
    *,
    id: Hashable,
    period: Hashable,
    between: Sequence[Hashable] | None = None,
    breaks: Breaks | Sequence[float] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Chart how many places went from each class to each other.

    Parameters
    ----------
    frame, column, id, period, between, breaks, title, ax
        As for `class_changes`, but no geometry is needed.
    """
    track = Track.of(frame, column, id, period)
    return draw_transitions(track, track.breaks(breaks), track.span(between), ax, title)


def draw_ranking(track: Track, target: Target, title: str | None = None, n: int = 15) -> Axes:
    """Draw `ranking` on any target."""
    names, values = track.timeline.names, track.at(-1)
    ranks = _ranks(values).dropna().sort_values(kind="stable")
    if not (count := len(ranks)):
        raise ValueError(f"{track.name!r} has no values to rank in the last period.")
    subtitle, heights = f"{count:,} places", np.arange(count, dtype=float)
    if count > 2 * n + 1:
        ranks, heights = ranks.iloc[np.r_[:n, -n:0]], np.r_[:n, n + 1 : 2 * n + 1]
        subtitle = f"The highest {n} and the lowest {n} of {subtitle}"
    places = ranks.index.to_numpy()
    sheet = Sheet.of_panels(target, 1, 1, 3.9, max(_ROW * (heights[-1] + 1.4), 1.0))
    ax = sheet.axes[0]
    style_chart(ax, track.name, "")
    ax.hlines(heights, 0, 1, transform=ax.get_yaxis_transform(), color="#ececec", lw=0.6, zorder=0)
    (now,) = ax.plot(values[places], heights, "o", color=LOCAL, ms=5, zorder=3)
    legend = None
    if len(names) > 1:
        first = track.at(0)[places]
        ax.hlines(heights, first, values[places], color=LOCAL, alpha=0.35, lw=1.6)
        (then,) = ax.plot(first, heights, "o", mfc="white", mec=MUTED, mew=0.9, ms=4.5)
        legend = side_legend(ax, [now, then], [shortened(names[i], 24) for i in (-1, 0)])
    if len(ranks) < count:
        gap = f"· · ·  {count - len(ranks):,} more  · · ·"
        style = literal(gap, SMALL_SIZE, MUTED)
        ax.text(0.5, n, gap, transform=ax.get_yaxis_transform(), ha="center", va="center", **style)
    ax.set_ylim(heights[-1] + 0.8, -0.6)
    ax.spines["left"].set_visible(False)
    # A figure space is as wide as a digit, so ranks and names both line up when set flush left.
    digits = len(f"{ranks.max():.0f}")
    labels = [
        f"{r:\u2007>{digits}.0f}.  {shortened(track.labels[i], 38)}" for i, r in ranks.items()
    ]
    left = _name_ticks(ax, "y", heights, labels) + 0.08
    ax.tick_params(axis="y", pad=72 * left)
    for text in ax.get_yticklabels():
        text.set_horizontalalignment("left")
    default = f"{track.name}: ranking{names[-1] and ' in '}{names[-1]}"
    sheet.finish(default if title is None else title, subtitle, legend, left=left, below=0.4)
    return ax


def draw_rank_changes(
    track: Track, target: Target, title: str | None = None, n: int | None = None
) -> Axes:
    """Draw `rank_changes` on any target."""
    span, names = track.span(), track.timeline.names
    places = np.flatnonzero(~np.isnan(track.at(0) + track.at(-1)))
    if not len(places):
        raise ValueError(f"No place has a value in both {names[0]} and {names[-1]}.")
    ranks = np.column_stack([_ranks(track.at(period)[places]) for period in range(len(names))])
    gains, n = ranks[:, 0] - ranks[:, -1], n or (8 if len(names) == 2 else 4)
    rose, fell = (np.argsort(sign * gains, kind="stable")[:n] for sign in (-1, 1))
    named = np.r_[rose[gains[rose] > 0], fell[gains[fell] < 0]]
    named = named[np.argsort(ranks[named, -1], kind="stable")]

    height = max(np.clip(0.25 * len(places), 2, 4.8), _ROW * len(named))
    sheet = Sheet.of_panels(target, 1, 1, min(2.2 + 0.5 * len(names), 5.2), height)
    ax = sheet.axes[0]
    style_chart(ax, "", "Rank (1 is the highest)")
    paths = [np.c_[np.flatnonzero(~np.isnan(row)), row[~np.isnan(row)]] for row in ranks[named]]
    crowd = ranks[:: len(ranks) // _BACKGROUND_LINES + 1]
    lines = np.stack(np.broadcast_arrays(np.arange(len(names)), crowd), axis=-1)
    ax.add_collection(LineCollection(list(lines), colors=NO_DATA, linewidths=0.5, alpha=0.45))
    margin = max(0.02 * len(places), 0.5)
    ax.set(xlim=(-0.04 * span[1], 1.02 * span[1]), ylim=(len(places) + margin, 1 - margin))
    ticks = MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]).tick_values(1, max(len(places), 2))
    ax.set_yticks([1, *(tick for tick in ticks if 1 < tick <= len(places))])
    ax.yaxis.set_major_formatter("{x:,.0f}")
    labels = [shortened(name, 18) for name in names]
    fitting = max(int(sheet.width * 12 / (max(map(len, labels)) + 2)), 2)
    marked = range(span[1], -1, -1)[:: -(-span[1] // (fitting - 1))][::-1]
    _name_ticks(ax, "x", marked, [labels[period] for period in marked])

    ends = (ranks[named, -1] - 1 + margin) / (len(places) - 1 + 2 * margin)
    side = 0.0
    depths = apart(ends, _ROW / sheet.height, 0, 1)
    for row, path, depth in zip(named, paths, depths, strict=True):
        colour = RISE if gains[row] > 0 else FALL
        ax.plot(*path.T, "o-", color=colour, lw=1.3, ms=3.5 if len(names) <= 12 else 0)
        gain = f"{'up' if gains[row] > 0 else 'down'} {abs(gains[row]):,.0f}"
        name = f"{shortened(track.labels[places[row]], 38)}: {gain}"
        text = ax.annotate(
            name,
            path[-1],
            (1 + 0.3 / sheet.width, 1 - depth),
            textcoords="axes fraction",
            va="center",
            arrowprops={"arrowstyle": "-", "color": MUTED, "lw": 0.4, "relpos": (0, 0.5)},
            **literal(name, TEXT_SIZE, colour),
        )
        side = max(side, inches_of(text)[0])
    subtitle = f"{len(places):,} places"
    if len(places) < len(track.labels):
        subtitle += " that are in both periods"
    subtitle += ". The largest rises and falls are named" if len(named) else ". None changed rank"
    default = f"{track.name}: changes of rank, {track.wording(span)}"
    sheet.finish(default if title is None else title, subtitle, None, 0.7, 0.25, side=side)
    return ax


def draw_transitions(
    track: Track, breaks: Breaks, span: Span, target: Target, title: str | None = None
) -> Axes:
    """Draw `transitions` on any target."""
    counts, classes = track.transitions(breaks, span), np.arange(breaks.k)
    size = max(0.62 * breaks.k, 2.6) if breaks.k <= 16 else 10
    sheet = Sheet.of_panels(target, 1, 1, size, size)
    ax = sheet.axes[0]
    before, after = (f"Class in {track.timeline.names[period]}" for period in span)
    style_chart(ax, after, before)
    directions = {"Down": FALL, "The same": MUTED, "Up": RISE}
    cells = to_rgba_array(list(directions.values()))[np.sign(classes - classes[:, None]) + 1]
    cells[..., 3] = np.where(counts, 0.14 + 0.46 * counts / max(counts.max(), 1), 0)
    edges = np.arange(breaks.k + 1) - 0.5
    ax.pcolormesh(edges, edges, cells, edgecolors="#e3e3e3", linewidth=0.5)
    for (row, column), count in np.ndenumerate(counts):
        if count:
            ax.text(column, row, f"{count:,}", ha="center", va="center", **literal("", 9, "black"))
    ax.set(ylim=edges[[-1, 0]], aspect="equal")
    ax.spines[:].set_visible(False)
    ranges = range_labels(breaks.extent(track.values))
    _name_ticks(ax, "x", classes, [str(c + 1) for c in classes])
    left = _name_ticks(ax, "y", classes, [f"{ranges[c]}   {c + 1}" for c in classes])
    swatches: list[Artist] = [
        Line2D([], [], c=c, marker="s", ms=9, mew=0, alpha=0.5, ls="") for c in directions.values()
    ]
    legend = side_legend(ax, swatches[::-1], list(directions)[::-1])
    default = f"{track.name}: places by class"
    subtitle = track.moves_text(breaks, span)
    sheet.finish(default if title is None else title, subtitle, legend, left=left + 0.3, below=0.4)
    return ax


def _checked(n: int) -> int:
    if n not in range(1, MOST_NAMED + 1):
        raise ValueError(f"n must be a whole number from 1 to {MOST_NAMED}, not {n!r}.")
    return int(n)


def _ranks(values: NDArray[np.float64]) -> pd.Series:
    return pd.Series(values).rank(method="min", ascending=False)


def _name_ticks(ax: Axes, along: str, at: Sequence[float] | NDArray, labels: list[str]) -> float:
    """Label an axis with users' text, and return the width of the widest label in inches."""
    axis = ax.xaxis if along == "x" else ax.yaxis
    axis.set_ticks(list(at), labels, **literal("".join(labels)))
    axis.set_tick_params(length=0, pad=5)
    return max(inches_of(text)[0] for text in axis.get_ticklabels())

"""Lay out panels, heading and legend.

Everything is placed in inches, once. A layout engine would draw each figure several times, and
leaves gaps around axes of a fixed aspect.
"""

import math
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from .colours import DISTINCT_VARIABLES, MUTED
from .legends import LEGEND_GAP, mark_places, number_areas, scale_bar, theme_legend
from .lettering import TITLE_SIZE, literal, wrapped
from .painter import Painter
from .themes import Theme

MAX_PANELS = 64

#: Where to draw: the user's axes, an empty figure, or None for a new pyplot figure.
Target = Axes | Figure | None

_MARGIN = 0.15
_GUTTER = 0.08
_LINE = 0.15


@dataclass(frozen=True)
class Sheet:
    """A grid of equal panels, measured in inches."""

    figure: Figure
    axes: list[Axes]
    columns: int
    width: float
    height: float
    #: Whether the figure is ours to arrange, rather than the user's.
    own: bool

    @classmethod
    def of_maps(cls, target: Target, count: int, tallness: float) -> "Sheet":
        """Make room for `count` maps whose height is `tallness` times their width."""
        if count > MAX_PANELS:
            raise ValueError(
                f"{count} maps are too many for one figure; the limit is {MAX_PANELS}."
            )
        if count == 1:
            width = min(6.2, 5.6 / tallness)
            return cls.of_panels(target, 1, 1, width, width * tallness)
        across, down = (7.0, 7.0) if count <= 12 else (9.5, 11.0)

        def width_with(columns: int) -> float:
            rows = math.ceil(count / columns)
            return min(across / columns, (down / rows - _LINE) / tallness)

        # The largest maps win, but each empty cell counts against a layout.
        columns = max(
            range(1, count + 1), key=lambda c: width_with(c) / (count + -count % c) ** 1.5
        )
        width = min(width_with(columns), 4.5 / tallness)
        return cls.of_panels(target, count, columns, width, width * tallness)

    @classmethod
    def of_panels(
        cls,
        target: Target,
        count: int,
        columns: int,
        width: float,
        height: float,
    ) -> "Sheet":
        """Make `count` panels of the given size, or adopt the user's axes at theirs."""
        if isinstance(target, Axes):
            if count > 1:
                raise ValueError(f"ax holds one map, and this plot has {count}. Leave ax out.")
            figure = target.figure.figure
            size = min(target.bbox.width, target.bbox.height * width / height) / figure.dpi
            return cls(figure, [target], 1, size, size * height / width, own=False)
        if target is None:
            from matplotlib import pyplot  # only here, so that batch work leaves pyplot alone

            target = pyplot.figure(layout="none")
        elif not isinstance(target, Figure):
            raise TypeError(f"ax must be one matplotlib Axes, not {type(target).__name__}.")
        axes = [target.add_axes((0, 0, 1, 1)) for _ in range(count)]
        return cls(target, axes, columns, width, height, own=True)

    @property
    def corner(self) -> Axes:
        """The top right panel, beside which the legend goes."""
        return self.axes[self.columns - 1]

    @property
    def result(self) -> Axes | Figure:
        """What a plot returns: the axes of a single panel, the figure of several."""
        return self.axes[0] if len(self.axes) == 1 else self.figure

    def finish(
        self,
        title: str,
        subtitle: str,
        legend: Legend | None,
        left: float = 0.0,
        below: float = 0.1,
        side: float = 0.0,
        gutter: float = _GUTTER,
    ) -> None:
        """Add the heading and fit the figure round everything.

        `left` and `below` are inches kept for axis labels, and `side` is the least width of the
        legend's column. `gutter` parts the panels.
        """
        legend_width, legend_height = inches_of(legend) if legend else (0, 0)
        side = max(side, legend_width) + LEGEND_GAP
        caption = 0.0
        if len(self.axes) > 1:
            caption = 0.05 + _LINE * max(ax.get_title().count("\n") + 1 for ax in self.axes)
        heading = self.heading(title, subtitle, caption, side)
        if not self.own:
            # Usual legends all get the same room, so that maps side by side keep one size.
            self._make_room(max(side, 1.8) if legend else 0)
            return
        rows = math.ceil(len(self.axes) / self.columns)
        step_x, step_y = self.width + gutter, self.height + caption + gutter
        top = _MARGIN + caption + sum(inches_of(text)[1] + 0.09 for text in heading)
        body = max(rows * step_y - caption - gutter + below, legend_height)
        across = max([self.columns * step_x - gutter + side, *(inches_of(t)[0] for t in heading)])
        width, height = left + across + 2 * _MARGIN, top + body + _MARGIN
        self.figure.set_size_inches(width, height)
        for position, ax in enumerate(self.axes):
            row, column = divmod(position, self.columns)
            x, y = _MARGIN + left + column * step_x, height - top - row * step_y - self.height
            ax.set_position((x / width, y / height, self.width / width, self.height / height))

    def heading(self, title: str, subtitle: str, rise: float, side: float) -> list[Text]:
        """Stack the subtitle and the title over the first panel. No title means neither."""
        ax, texts = self.axes[0], []
        room = max(self.width * self.columns + side, 4.5) if self.own else self.width + side / 2
        if title and subtitle:
            subtitle = wrapped(subtitle, round(room * 16))
            above = ScaledTranslation(0, rise + 0.1, self.figure.dpi_scale_trans)
            style = literal(subtitle, colour=MUTED)
            texts.append(
                ax.text(0, 1, subtitle, transform=ax.transAxes + above, va="bottom", **style)
            )
            rise += inches_of(texts[0])[1] + 0.07
        if title:
            title = wrapped(title, round(room * 12))
            style = literal(title, TITLE_SIZE)
            if len(self.axes) == 1:
                texts.append(ax.set_title(title, loc="left", y=1, pad=72 * (rise + 0.12), **style))
            else:
                above = ScaledTranslation(0, rise + 0.08, self.figure.dpi_scale_trans)
                style |= {"transform": ax.transAxes + above, "ha": "left", "va": "bottom"}
                texts.append(self.figure.suptitle(title, x=0, y=1, **style))
        return texts

    def _make_room(self, inches: float) -> None:
        """Narrow the user's axes for the legend, as a colour bar does, unless an engine will."""
        ax = self.axes[0]
        spec = ax.get_subplotspec()
        if spec is not None and self.figure.get_layout_engine() is None:
            cell = spec.get_position(self.figure)
            share = min(inches * self.figure.dpi / ax.figure.bbox.width, cell.width / 2)
            ax.set_position((cell.x0, cell.y0, cell.width - share, cell.height))
            ax.set_in_layout(True)


def draw_theme(
    theme: Theme, painter: Painter, target: Target, title: str | None = None, side: float = 0.0
) -> Sheet:
    """Draw a theme's maps with their legend. A `title` replaces the theme's own."""
    sheet = Sheet.of_maps(target, len(theme.panels), painter.shapes.tallness)
    legend = paint_theme(theme, painter, sheet)
    if title is None:
        lone = theme.panels[0].title if len(theme.panels) == 1 else ""
        title = f"{theme.title}: {lone}" if lone else theme.title
    sheet.finish(title, theme.subtitle, legend, side=side)
    return sheet


def paint_theme(theme: Theme, painter: Painter, sheet: Sheet) -> Legend:
    """Fill a sheet's panels. Shapes beyond the theme's own places have no data."""
    shapes = painter.shapes
    theme = theme.padded(shapes.count)
    for ax, panel in zip(sheet.axes, theme.panels, strict=True):
        brush = painter if panel.rows is None else Painter(shapes.take(panel.rows))
        key, classes = theme.shaded(panel)
        brush.paint(ax, key.rgba(classes), sheet.width)
        if theme.key.nominal and len(theme.key.labels) > DISTINCT_VARIABLES:
            number_areas(ax, brush.shapes, panel.classes)
        if len(theme.panels) > 1:
            caption = wrapped(panel.title, round(sheet.width * 14))
            ax.set_title(caption, y=1, pad=2, **literal(caption))
    for mark in theme.marks:
        mark_places(sheet.axes, shapes, mark, sheet.width)
    scale_bar(sheet.axes[(len(sheet.axes) - 1) // sheet.columns * sheet.columns], shapes)
    return theme_legend(sheet.corner, theme)


def inches_of(artist: Artist) -> tuple[float, float]:
    """The width and height of a text or a legend."""
    box = artist.get_window_extent()
    assert artist.figure is not None
    return box.width / artist.figure.dpi, box.height / artist.figure.dpi

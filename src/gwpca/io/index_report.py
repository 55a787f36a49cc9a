"""The interactive report of an index: one HTML file that works offline."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import __version__
from ..maps import index_maps
from ..maps.themes import Key, Panel, Theme
from .index_results import IndexResults
from .page import Arrays, layer_content, shapes_content, write_page
from .report import MAX_PLACES, MAX_VALUES

#: The pictures that the page shows, with what each is for a reader who cannot see it.
_CHARTS = {
    "ranking": "The highest and the lowest places",
    "rank_changes": "Changes of rank",
    "transitions": "Transitions between classes",
}


def write_index_report(results: IndexResults, summary: str, path: Path, pictures: Path) -> None:
    """Write the page, with copies of the charts that are in the folder `pictures`.

    Past the limits of `write_report`, the map and the table show a random sample of the places.
    """
    track, arrays = results.track, Arrays()
    names, count = track.timeline.names, len(track.labels)
    room = min(MAX_PLACES, MAX_VALUES // (len(names) * (results.indicators.shape[1] + 4)))
    shown, notice = np.arange(count), ""
    if count > room:
        shown = np.sort(np.random.default_rng(0).choice(count, max(room // 2, 1), replace=False))
        notice = (
            f"Thinned: the map and the table show a random sample of {len(shown):,} of the "
            f"{count:,} places. Ranks, counts, charts and the summary are those of all places."
        )
    shapes = None
    if track.geometry is not None:
        drawn = index_maps.place_shapes(track, shown)
        shapes = shapes_content(drawn.as_points() if notice else drawn, arrays)

    def by_period(values: Any) -> list[dict[str, Any]]:
        numbers = pd.Series(values).to_numpy(float, na_value=np.nan)
        return [arrays.add(track.timeline.by_place(numbers, t)[shown]) for t in range(len(names))]

    content = {
        "places": track.labels[shown].tolist(),
        "periods": names,
        "shapes": shapes,
        "layers": [layer_content(*layer, shown, arrays) for layer in _layers(results)],
        "ranks": by_period(track.timeline.ranks(track.values)),
        "indicators": [
            {"name": name, "values": by_period(column)}
            for name, column in results.indicators.items()
        ],
        "tables": {
            "weights": _table(results.index.weights_frame()),
            "levels": _table(results.by_period()),
        },
        "charts": [
            {"alt": alt, "png": base64.b64encode(file.read_bytes()).decode()}
            for name, alt in _CHARTS.items()
            if (file := pictures / f"{name}.png").exists()
        ],
    }
    periods = f", {len(names):,} periods" * results.over_time
    share = f"{results.index.explained_variance_ratio_:.1%}"
    local = results.index.local_ is not None
    texts = {
        "title": "Geographically weighted index" if local else "Composite index",
        "subtitle": (
            f"{count:,} places{periods}, {results.indicators.shape[1]} indicators. "
            f"The global first component holds {share} of their variance."
        ),
        "weights": "Global weights" if local else "Weights",
        "notice": notice,
        "summary": summary,
        "version": __version__,
    }
    write_page(path, "index_report", texts, content, arrays)


def _layers(results: IndexResults) -> Iterator[tuple[str, Theme, NDArray[np.float64] | None]]:
    """The name, theme and values of each map. The periods come first, in order."""
    track, breaks, timeline = results.track, results.breaks, results.track.timeline
    key = Key.of_breaks(track.name, breaks, track.values)
    subtitle = "The same classes in every period" * results.over_time
    for period, when in enumerate(timeline.names):
        name, values = f"{track.name}{when and ' in '}{when}", track.at(period)
        yield name, Theme(name, subtitle, key, [Panel("", breaks.classify(values))]), values
    if track.geometry is None:
        return
    if results.over_time:
        yield "Change of class", index_maps.changes_theme(track, breaks, track.span()), None
    if results.pca is not None:
        for c, name in enumerate(results.pca.scores):
            theme = results.components_theme(range(c, c + 1))
            theme = Theme(f"{theme.title}: {name}", theme.subtitle, theme.key, theme.panels)
            yield f"Score on {name}", theme, results.last_components[:, c]
    if results.local_weights is not None:
        latest = results.local_weights.iloc[timeline.latest]
        weights = index_maps.local_weights_theme(latest)
        for panel in weights.panels:
            name = f"Local weight of {panel.title}"
            yield name, Theme(name, "", weights.key, [panel]), latest[panel.title].to_numpy()


def _table(frame: pd.DataFrame) -> list[list[str]]:
    """Rows of text, of which the first is the heading."""

    def text(cell: object) -> str:
        if isinstance(cell, float):
            decimals = 4 if abs(cell) < 100 else 0
            return "–" if np.isnan(cell) else f"{cell:z,.{decimals}f}".replace("-", "−")
        return f"{cell:,}" if isinstance(cell, int) else str(cell)

    return [["", *frame.columns], *(list(map(text, row)) for row in frame.itertuples())]

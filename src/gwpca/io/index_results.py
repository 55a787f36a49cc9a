"""An index applied to a long table: its columns, summary and pictures."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import pandas as pd

from ..analysis.comparison import Comparison
from ..analysis.composite import CompositeIndex
from ..analysis.global_components import GlobalPCA
from ..analysis.inequality import gini
from ..maps import index_charts, index_maps
from ..maps.breaks import Breaks, range_labels
from ..maps.painter import Painter
from ..maps.sheet import draw_theme
from ..maps.themes import Theme
from ..maps.tracks import Span, Track
from ..model.summary import section
from .pictures import Picture

MOST_PERIOD_MAPS = 24


@dataclass(frozen=True, eq=False)
class IndexResults:
    """On the rows of `indicators`, of which the comparison and the PCA lack any incomplete."""

    index: CompositeIndex
    indicators: pd.DataFrame
    scores: np.ndarray
    track: Track
    breaks: Breaks
    population: pd.Series | None
    #: These three come from a fit, so an index that was loaded has none.
    comparison: Comparison | None = None
    pca: GlobalPCA | None = None
    local_weights: pd.DataFrame | None = None

    @property
    def over_time(self) -> bool:
        return len(self.track.timeline.periods) > 1

    def table(self) -> pd.DataFrame:
        """The columns to add to the input. Classes count from 1, as ranks do."""
        values, timeline = self.track.values, self.track.timeline
        classes = np.where(np.isnan(values), np.nan, self.breaks.classify(values) + 1)
        columns = {
            "index": values,
            "score": self.scores,
            "rank": timeline.ranks(values),
            "class": pd.array(classes, "Int64"),
        }
        if self.over_time:
            # A row without a value is passed over, as if the table lacked it.
            scored = ~np.isnan(values)
            changes = np.full((2, len(values)), np.nan)
            changes[:, scored] = [
                timeline.take(scored).changes(v[scored]) for v in (values, classes)
            ]
            columns |= {"change": changes[0], "class_change": pd.array(changes[1], "Int64")}
        parts = [pd.DataFrame(columns, self.indicators.index)]
        if self.comparison is not None:
            parts.append(self.comparison.table.astype({"disagree": "boolean"}))
        if self.pca is not None:
            parts.append(self.pca.scores.add_prefix("score_"))
        if self.local_weights is not None:
            parts.append(self.local_weights.add_prefix("weight_"))
        return pd.concat(parts, axis="columns").reindex(self.indicators.index)

    def by_period(self) -> pd.DataFrame:
        """The level and the inequality of the index in each period."""
        records = []
        for rows in self.track.timeline.rows:
            rows = rows[~np.isnan(self.track.values[rows])]
            values = pd.Series(self.track.values[rows])
            record = {
                "places": len(rows),
                "mean score": pd.Series(self.scores[rows]).mean(),
                "mean index": values.mean(),
                "Gini": _gini_if_defined(values, np.ones(len(rows))),
            }
            if self.population is not None:
                people = self.population.to_numpy()[rows]
                record["weighted mean"] = values @ people / (people.sum() or np.nan)
                record["weighted Gini"] = _gini_if_defined(values, people)
            records.append(record)
        return pd.DataFrame(records, [name or "All" for name in self.track.timeline.names])

    def transitions(self) -> pd.DataFrame:
        """Counts of places by class, in long form, from each period to the next and overall."""
        names, k = self.track.timeline.names, self.breaks.k
        spans: list[Span] = list(pairwise(range(len(names))))
        records = [
            (names[a], names[b], cell // k + 1, cell % k + 1, count)
            for a, b in dict.fromkeys([*spans, self.track.span()])
            for cell, count in enumerate(self.track.transitions(self.breaks, (a, b)).flat)
        ]
        columns = ["from_period", "to_period", "from_class", "to_class", "places"]
        return pd.DataFrame(records, columns=columns)

    def summary(self) -> str:
        levels = self.by_period().round(4) + 0  # which makes -0.0 into 0.0
        parts = ["Composite index\n===============", self.index.summary()]
        parts.append(section("Level and inequality", levels, 4))
        if self.population is not None:
            parts[-1] += f"\nWeighted by {self.population.name}."
        if (self.track.values < 0).any():
            parts[-1] += "\nGini is undefined where the index falls below 0."
        parts.append(self._classes_summary())
        models = self.comparison, self.pca, self.index.local_
        parts += [model.summary() for model in models if model is not None]
        return "\n\n".join(parts) + "\n"

    def _classes_summary(self) -> str:
        track, breaks, numbers = self.track, self.breaks, range(1, self.breaks.k + 1)
        edges = ", ".join(f"{edge:.4g}" for edge in breaks.edges[1:-1]) or "none"
        if self.over_time:
            counts = pd.DataFrame(track.transitions(breaks, track.span()), numbers, numbers)
            table = counts.add_prefix("from ", axis="index").add_prefix("to ")
        else:
            counts = np.bincount(breaks.classify(track.values) + 1, minlength=breaks.k + 1)[1:]
            ranges = range_labels(breaks.extent(track.values))
            table = pd.DataFrame({"index": ranges, "places": counts}, numbers)
        lines = [section("Places by class", table), f"Inner edges ({breaks.scheme}): {edges}."]
        if self.over_time:
            lines.append(f"From {track.moves_text(breaks, track.span())}.")
        return "\n".join(lines)

    def components_theme(self, components: range) -> Theme:
        """Each place's global scores in the last period."""
        assert self.pca is not None
        when = self.track.timeline.names[-1] * self.over_time
        return index_maps.levels_theme(self.pca, components, self.last_components, when)

    @cached_property
    def last_components(self) -> np.ndarray:
        """(places, q) the scores that `components_theme` classes."""
        assert self.pca is not None
        scores = self.pca.scores.reindex(self.indicators.index).to_numpy()
        return np.column_stack([self.track.timeline.by_place(column, -1) for column in scores.T])

    def pictures(self) -> Iterator[Picture]:
        """Yield the name of each picture, and a function that draws it on an empty figure."""
        track, breaks = self.track, self.breaks
        followed = self.over_time and track.transitions(breaks, track.span()).any()
        if not np.isnan(track.at(-1)).all():
            yield "ranking", partial(index_charts.draw_ranking, track)
        if followed:
            yield "rank_changes", partial(index_charts.draw_rank_changes, track)
            yield "transitions", partial(index_charts.draw_transitions, track, breaks, track.span())
        if track.geometry is None:
            return
        yield "index", partial(index_maps.draw_periods, track, breaks, most=MOST_PERIOD_MAPS)
        themes = {}
        if followed:
            themes["class_changes"] = index_maps.changes_theme(track, breaks, track.span())
        if self.pca is not None:
            themes["components"] = self.components_theme(range(self.pca.n_components))
        if self.local_weights is not None:
            latest = self.local_weights.iloc[track.timeline.latest]
            themes["local_weights"] = index_maps.local_weights_theme(latest)
        painter = Painter(index_maps.place_shapes(track))
        for name, theme in themes.items():
            yield name, partial(draw_theme, theme, painter)


def _gini_if_defined(values: pd.Series, weights: np.ndarray) -> float:
    return gini(values, weights) if values.min() >= 0 and values @ weights > 0 else np.nan

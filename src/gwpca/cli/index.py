"""``gwpca index``: from a long table to an index, its comparisons, maps and report."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from .. import messages
from ..analysis.comparison import Comparison
from ..analysis.composite import CompositeIndex
from ..analysis.global_components import global_pca
from ..analysis.timeline import Timeline
from ..io.columns import find_column, matching_columns, numeric_columns
from ..io.folders import check_folder, results_folder
from ..io.index_report import write_index_report
from ..io.index_results import IndexResults
from ..io.pictures import write_pictures
from ..io.writing import copy_geopackage, write_table
from ..maps.breaks import MAX_CLASSES, UNNAMED, Breaks, load_breaks, save_breaks
from ..maps.tracks import Track, place_labels
from ..model.estimator import GWPCA
from ..space.locations import geometry_of
from .option_types import flags_given, require_together
from .places import has_shape, place_rows, read_input
from .steps import announce, complete_rows, dropped_note, input_paths, joined

_FILES = ("results.gpkg", "results.csv", "transitions.csv", "summary.txt", "report.html")
_NEEDS = {"id": ("period",), "period": ("periods",), "local": ("bandwidth", "fixed", "kernel")}
_FITTING = ("negative", "normalize", "local", "components")


@dataclass(frozen=True)
class Study:
    """Everything that an index reads from files. All are on every row of `table`."""

    table: pd.DataFrame
    indicators: pd.DataFrame  # blank where a row is dropped
    complete: pd.Series
    points: gpd.GeoSeries | None  # what a local index measures distances between
    timeline: Timeline
    population: pd.Series | None
    saved: CompositeIndex | None
    breaks: dict[str, Breaks]


def run(options: Namespace) -> None:
    """Go from the input file to the folder of results, and print the summary."""
    study = read(options)
    announce(write(study, build(study, options), options), options)


def read(options: Namespace) -> Study:
    """Read and check every input."""
    _check_options(options)
    check_folder(options.out, _FILES, input_paths(options))
    saved = CompositeIndex.from_json(options.index) if options.index else None
    breaks = _read_breaks(options.breaks) if options.breaks else {}
    table, points = _read_rows(options)
    gaps = options.drop_missing
    indicators = numeric_columns(table, options.vars, keep_unusable=gaps)
    if saved is not None:
        indicators = _as_saved(indicators, saved)
    needed, population = indicators, None
    if options.weight:
        population = numeric_columns(table, [options.weight], keep_unusable=gaps).iloc[:, 0]
        if len(negative := population.index[population < 0]):
            raise ValueError(
                f"The weight {population.name!r} is negative in {messages.rows(negative)}."
            )
        needed = indicators.assign(**{str(population.name): population})
    timeline = _timeline(table, options)
    located = pd.Series(True, table.index)
    if options.local or (saved is not None and saved.local_ is not None):
        if points is None:
            raise ValueError("A local index needs places. Add --geometry, or --x and --y.")
        located = has_shape(points) if gaps else located
    complete = complete_rows(needed, located)
    return Study(table, indicators, complete, points, timeline, population, saved, breaks)


def build(study: Study, options: Namespace) -> IndexResults:
    """Fit the index, unless it was loaded, and score the complete rows."""
    rows, timeline = study.table.index, study.timeline
    X = study.indicators[study.complete]
    coords = None if study.points is None else study.points[study.complete]
    index = study.saved or _estimator(X, options).fit(X, coords)
    scores = pd.Series(index.scores(X, coords), X.index).reindex(rows)
    comparison, pca, local_weights = None, None, None
    if study.saved is None:
        pca = global_pca(X, "kaiser" if options.components is None else options.components)
        if pca.scores["PC1"].corr(scores) < 0:
            pca = pca.flipped()  # so that its map does not run against that of the index
        if len(timeline.periods) > 1:
            comparison = Comparison.of(X, timeline.take(study.complete.to_numpy()), index.negative)
        if index.local_weights_ is not None:
            local_weights = pd.DataFrame(index.local_weights_, X.index, X.columns).reindex(rows)
    labels = place_labels(timeline, _names(study, options))
    track = Track("Index", index.rescale(scores), timeline, labels, geometry_of(study.table))
    breaks = track.breaks(study.breaks.get("index"), options.classes or 5)
    return IndexResults(
        index,
        study.indicators,
        scores.to_numpy(),
        track,
        breaks,
        study.population,
        comparison,
        pca,
        local_weights,
    )


def write(study: Study, results: IndexResults, options: Namespace) -> str:
    """Write the folder of results, all or none. Return the summary."""
    table, summary = joined(study.table, results.table()), results.summary()
    if not study.complete.all():
        summary += f"\n{dropped_note(table.index[~study.complete])}\n"
    with results_folder(options.out, input_paths(options)) as draft:
        if (shapes := geometry_of(table)) is not None:
            copy_geopackage(options.out / "results.gpkg", draft / "results.gpkg")
            write_table(table, draft / "results.gpkg")
            table = table.drop(columns=shapes.name)
        write_table(table, draft / "results.csv")
        if results.over_time:
            write_table(results.transitions(), draft / "transitions.csv")
        results.index.to_json(draft / "index.json")
        save_breaks(study.breaks | {"index": results.breaks}, draft / "breaks.json")
        write_pictures(results.pictures(), draft)
        write_index_report(results, summary, draft / "report.html", pictures=draft)
        (draft / "summary.txt").write_text(summary, "utf-8")
    return summary


def _check_options(options: Namespace) -> None:
    require_together(options, _NEEDS)
    if options.index and (flags := flags_given(options, _FITTING)):
        raise ValueError(f"--index brings its own settings. Leave out {' and '.join(flags)}.")
    if options.classes is not None and not 1 <= options.classes <= MAX_CLASSES:
        raise ValueError(f"--classes must be from 1 to {MAX_CLASSES}.")


def _read_rows(options: Namespace) -> tuple[pd.DataFrame, gpd.GeoSeries | None]:
    """The table with any geometry, and where its rows are."""
    table = read_input(options)
    if not (options.x or options.y or options.crs):
        return table, geometry_of(table)
    places = place_rows(table, options)
    return places.table, places.points


def _timeline(table: pd.DataFrame, options: Namespace) -> Timeline:
    id, period = (name and find_column(table, name) for name in (options.id, options.period))
    if options.periods:
        texts = table[period].astype("string")
        if len(unlisted := texts.dropna()[lambda text: ~text.isin(options.periods)].unique()):
            raise ValueError(
                f"--periods must list every period, and lacks {messages.listing(unlisted)}."
            )
        order = pd.CategoricalDtype(list(dict.fromkeys(options.periods)), ordered=True)
        table = table.assign(**{period: texts.astype(order)})
    return Timeline.of(table, id, period)


def _read_breaks(path: Path) -> dict[str, Breaks]:
    sets = {
        "index" if name == UNNAMED else name: found for name, found in load_breaks(path).items()
    }
    if "index" not in sets:
        raise ValueError(
            f"{path} has breaks for {messages.listing(sets)}, but none for an index. "
            "Use the breaks.json of gwpca index."
        )
    return sets


def _as_saved(indicators: pd.DataFrame, saved: CompositeIndex) -> pd.DataFrame:
    """The indicators under the names, and in the order, of a saved index."""
    names = saved.feature_names_
    found = [matching_columns(indicators, name) for name in names]
    if not hasattr(saved, "feature_names_in_"):  # fitted on an array, so matched by position
        found = [[name] for name in indicators]
    if not len(found) == len(names) == indicators.shape[1] or {len(f) for f in found} != {1}:
        raise ValueError(
            f"--vars must be the saved index's indicators: {messages.listing(names, 50)}."
        )
    return indicators[[name for (name,) in found]].set_axis(names, axis="columns")


def _estimator(X: pd.DataFrame, options: Namespace) -> CompositeIndex:
    negative = [(matching_columns(X, name) or [name])[0] for name in options.negative or ()]
    normalize: Any = {None: "minmax", "none": None}.get(options.normalize, options.normalize)
    local = None
    if options.local:
        # Only this criterion finds the same bandwidth whichever way an indicator runs.
        local = GWPCA(
            1,
            options.kernel or "bisquare",
            options.bandwidth,
            adaptive=not options.fixed,
            verbose=not options.quiet,
            criterion="reconstruction",
        )
    return CompositeIndex(negative, normalize, local)


def _names(study: Study, options: Namespace) -> pd.Series | None:
    """The named column, or else text that tells places apart: words rather than codes, if any."""
    table, timeline = study.table, study.timeline
    if options.label:
        return table[find_column(table, options.label)]
    texts = (text for _, text in table.items() if pd.api.types.is_string_dtype(text))
    usable = [text for text in texts if text.notna().all() and text.iloc[timeline.latest].is_unique]
    words = [text for text in usable if text.str.contains(r"\d").mean() < 0.5]
    if options.id:
        id = find_column(table, options.id)
        return None if any(text.name == id for text in words) else next(iter(words), None)
    return next(iter(words + usable), None)

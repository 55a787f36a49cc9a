"""``gwpca fit``, in three stages that can be called and timed apart: read, fit and write."""

import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import pandas as pd

from .. import messages
from ..io.columns import find_column, numeric_columns
from ..io.field_names import unused_name
from ..io.folders import check_folder, results_folder
from ..io.pictures import write_maps
from ..io.report import write_report
from ..io.writing import copy_geopackage, write_table
from ..maps.breaks import UNNAMED, Breaks, load_breaks, save_breaks
from ..model.estimator import GWPCA
from .arguments import SCALINGS
from .places import Places, read_evaluation_places, read_places

_FILES = ("results.gpkg", "results.csv", "summary.txt", "report.html")


@dataclass(frozen=True)
class Study:
    """Everything that a fit reads from files.

    Attributes
    ----------
    observed : Places
        The input, with every row.
    variables : DataFrame
        The analysed columns, in the rows that take part.
    evaluated : GeoDataFrame or None
        The evaluation locations, unless they are the observations.
    labels : Series or None
        The name of each row of the results.
    breaks : dict of str to Breaks
        Classes to reuse.
    """

    observed: Places
    variables: pd.DataFrame
    evaluated: gpd.GeoDataFrame | None
    labels: pd.Series | None
    breaks: dict[str, Breaks]


def run(options: Namespace) -> None:
    """Go from the input file to the folder of results, and print the summary."""
    study = read(options)
    summary = write(study, fit(study, options), options)
    if not options.quiet:
        text = f"{summary}\nThe results are in {options.out}. Open {options.out / 'report.html'}."
        # A console that lacks a letter of some variable's name must not fail a finished run.
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "replace").decode(encoding))


def read(options: Namespace) -> Study:
    """Read and check every input, so that a mistake shows before the long work starts."""
    if options.cv_scores and (options.grid or options.at):
        raise ValueError("--cv-scores belong to the input's rows. Leave out --grid and --at.")
    check_folder(options.out, _FILES, _inputs(options))
    breaks = load_breaks(options.breaks) if options.breaks else {}
    observed = read_places(options)
    variables = numeric_columns(observed.table, options.vars, keep_unusable=options.drop_missing)
    complete = variables.notna().all(axis="columns") & observed.located
    if not complete.any():
        counts = variables.count()
        raise ValueError(
            f"No row is complete. The emptiest variable is {counts.idxmin()!r}, with "
            f"{counts.min():,} values, and {observed.located.sum():,} rows have a place."
        )
    if not complete.all():
        messages.warn(_dropped_note(variables.index[~complete]))
    evaluated = read_evaluation_places(observed, options)
    labels = _labels(observed.table if evaluated is None else evaluated, options.label)
    return Study(observed, variables[complete], evaluated, labels, breaks)


def fit(study: Study, options: Namespace) -> GWPCA:
    """Choose the bandwidth, unless it is given, and fit."""
    minkowski = {"p": options.power, "theta": options.theta}
    model = GWPCA(
        n_components=options.components,
        kernel=options.kernel,
        bandwidth=options.bandwidth,
        adaptive=not options.fixed,
        scaling=SCALINGS[options.scaling],
        verbose=not options.quiet,
        criterion=options.criterion,
        bandwidth_bounds=options.bandwidth_bounds and tuple(options.bandwidth_bounds),
        metric=options.metric,
        metric_params={name: value for name, value in minkowski.items() if value is not None},
        sign=options.sign,
        anchor=options.anchor and find_column(study.variables, options.anchor),
        svd_solver=options.svd_solver,
        n_jobs=options.jobs,
    )
    observed, rows = study.observed, study.variables.index
    return model.fit(
        gpd.GeoDataFrame(study.variables, geometry=observed.table.geometry.loc[rows], copy=True),
        coords=observed.points.loc[rows],
        eval_coords=study.evaluated,
        compute_cv=options.cv_scores,
    )


def write(study: Study, model: GWPCA, options: Namespace) -> str:
    """Write the tables, maps, breaks, report and summary, all or none. Return the summary."""
    results = _results(study, model)
    summary = model.summary().rstrip() + "\n"
    dropped = study.observed.table.index.difference(study.variables.index)
    if len(dropped):
        summary += f"\n{_dropped_note(dropped)}\n"
    with results_folder(options.out, _inputs(options)) as draft, ThreadPoolExecutor(1) as helper:
        # Arrow formats numbers without the interpreter lock, so this overlaps all the rest.
        table = results.drop(columns=results.geometry.name)
        csv_written = helper.submit(write_table, table, draft / "results.csv")
        copy_geopackage(options.out / "results.gpkg", draft / "results.gpkg")
        write_table(results, draft / "results.gpkg")
        breaks = write_maps(model, draft, study.breaks)
        # Sets that this fit has no use for are passed on, or a rerun in place would lose them.
        spare = {name: given for name, given in study.breaks.items() if name != UNNAMED}
        save_breaks(spare | breaks, draft / "breaks.json")
        labels = None if study.labels is None else study.labels.loc[model.index_]
        write_report(model, draft / "report.html", breaks=breaks, labels=labels, thin=True)
        (draft / "summary.txt").write_text(summary, "utf-8")
        csv_written.result()
    return summary


def _inputs(options: Namespace) -> list[Path]:
    return [path for path in (options.input, options.at) if path]


def _dropped_note(rows: pd.Index) -> str:
    return f"Rows left out for missing values: {len(rows):,} ({messages.listing(rows)})."


def _labels(table: gpd.GeoDataFrame, column: str | None) -> pd.Series | None:
    """Take the named column, or else the first text that tells every row apart."""
    if column:
        return table[find_column(table, column)].astype("string").fillna("")
    texts = (text for _, text in table.items() if pd.api.types.is_string_dtype(text))
    return next((text for text in texts if text.is_unique and text.notna().all()), None)


def _results(study: Study, model: GWPCA) -> gpd.GeoDataFrame:
    """Put the model's columns after the input's own, row for row."""
    table = study.observed.table if study.evaluated is None else study.evaluated
    fitted = model.to_geodataframe()
    added = pd.DataFrame(fitted.drop(columns=fitted.geometry.name))
    if model.cv_scores_ is not None:
        added["cv_score"] = model.cv_scores_
    # Readers of a GeoPackage call its geometry "geometry", whatever else has that name.
    taken = {name.casefold() for name in added} | ({"geometry"} - {table.geometry.name})
    renamed = {
        name: unused_name(f"{name}_input", table.columns)
        for name in table
        if name.casefold() in taken
    }
    if renamed:
        messages.warn(
            f"The input's columns {messages.listing(renamed, most=3)} have the names of results, "
            "so they are written with the ending _input."
        )
    return table.rename(columns=renamed).join(added)

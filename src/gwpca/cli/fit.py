"""``gwpca fit``, in stages that can be called and timed apart: read, fit, examine and write."""

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from ..analysis.evidence import Evidence
from ..analysis.stationarity import MOST_PERMUTATIONS
from ..io.columns import find_column, numeric_columns
from ..io.folders import check_folder, results_folder
from ..io.pictures import write_maps
from ..io.report import write_report
from ..io.writing import copy_geopackage, write_table
from ..maps.breaks import UNNAMED, Breaks, load_breaks, save_breaks
from ..maps.layers import model_breaks
from ..model.estimator import GWPCA
from .arguments import SCALINGS
from .cluster import working_on
from .places import Places, place_rows, read_evaluation_places, read_input
from .steps import announce, complete_rows, dropped_note, input_paths, joined

_FILES = ("results.gpkg", "results.csv", "summary.txt", "report.html")
_OUTLIER_FILES = ("outliers.gpkg", "outliers.csv")
_MOST_COLUMNS = 1_998  # SQLite holds 2,000, of which a GeoPackage takes two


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

    @property
    def dropped(self) -> gpd.GeoSeries:
        """The places of the rows that take no part."""
        return self.observed.table.geometry.drop(self.variables.index)


def run(options: Namespace) -> None:
    """Go from the input file to the folder of results, and print the summary."""
    study = read(options)
    with working_on(options.scheduler):
        model = fit(study, options)
        evidence = examine(model, options)
    summary = write(study, model, options, evidence)
    announce(summary, options)


def read(options: Namespace) -> Study:
    """Read and check every input, so that a mistake shows before the long work starts."""
    if options.cv_scores and (options.grid or options.at):
        raise ValueError("--cv-scores belong to the input's rows. Leave out --grid and --at.")
    if options.reselect_bandwidth and not options.permutations:
        raise ValueError("--reselect-bandwidth is a way to run the test. Add --permutations 99.")
    if options.permutations > MOST_PERMUTATIONS:
        raise ValueError(f"--permutations may be at most {MOST_PERMUTATIONS:,}.")
    apart = options.outliers and (options.grid or options.at)
    check_folder(options.out, _FILES + (_OUTLIER_FILES if apart else ()), input_paths(options))
    breaks = load_breaks(options.breaks) if options.breaks else {}
    observed = place_rows(read_input(options), options)
    variables = numeric_columns(observed.table, options.vars, keep_unusable=options.drop_missing)
    complete = complete_rows(variables, observed.located)
    evaluated = read_evaluation_places(observed, options)
    table = observed.table if evaluated is None else evaluated
    _check_width(table, options)
    return Study(observed, variables[complete], evaluated, _labels(table, options.label), breaks)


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
        robust=options.robust,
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


def examine(model: GWPCA, options: Namespace) -> Evidence:
    """Compute the evidence that the options ask for."""
    return Evidence.gather(
        model,
        permutations=options.permutations,
        reselect_bandwidth=options.reselect_bandwidth,
        random_state=options.seed,
        diagnostics=options.diagnostics,
        outliers=options.outliers,
        statistics=options.local_statistics,
        profile=options.profile,
    )


def write(study: Study, model: GWPCA, options: Namespace, evidence: Evidence | None = None) -> str:
    """Write the tables, maps, breaks, report and summary, all or none. Return the summary."""
    evidence, dropped = evidence or Evidence(), study.dropped
    tables, breaks = _tables(study, model, evidence), model_breaks(model, study.breaks)
    summary = model.summary(evidence).rstrip() + "\n"
    if evidence.stationarity is not None:
        summary += f"\nSeed of the permutations: {options.seed}.\n"
    if len(dropped):
        summary += f"\n{dropped_note(dropped.index)}\n"
    with (
        results_folder(options.out, input_paths(options)) as draft,
        ThreadPoolExecutor(1) as helper,
    ):
        # Arrow and NumPy work without the interpreter lock, which GDAL and matplotlib hold.
        writes = [
            helper.submit(write_table, _without_geometry(table), draft / f"{name}.csv")
            for name, table in tables.items()
        ]
        copy_geopackage(options.out / "results.gpkg", draft / "results.gpkg")
        for name, table in tables.items():
            write_table(table, draft / f"{name}.gpkg")
        if evidence.profile is not None:
            write_table(evidence.profile, draft / "profile.csv")
        # Sets that this fit has no use for are passed on, or a rerun in place would lose them.
        spare = {name: given for name, given in study.breaks.items() if name != UNNAMED}
        save_breaks(spare | breaks, draft / "breaks.json")
        report = helper.submit(
            write_report,
            model,
            draft / "report.html",
            evidence=evidence,
            breaks=breaks,
            labels=study.labels,
            thin=True,
            dropped=dropped,
            summary=summary,
        )
        write_maps(model, draft, breaks, evidence=evidence, dropped=dropped)
        (draft / "summary.txt").write_text(summary, "utf-8")
        for written in (*writes, report):
            written.result()
    return summary


def _check_width(table: pd.DataFrame, options: Namespace) -> None:
    p, q = len(options.vars), min(options.components, len(options.vars))
    if options.local_statistics and table.shape[1] + p * (q + (p + 3) / 2) > _MOST_COLUMNS:
        raise ValueError(
            f"With --local-statistics, {p} variables give more than the {_MOST_COLUMNS:,} columns "
            "that a GeoPackage holds. Use fewer, or gwpca.local_statistics in Python."
        )


def _labels(table: gpd.GeoDataFrame, column: str | None) -> pd.Series | None:
    """Take the named column, or else the first text that tells every row apart."""
    if column:
        return table[find_column(table, column)].astype("string").fillna("")
    texts = (text for _, text in table.items() if pd.api.types.is_string_dtype(text))
    return next((text for text in texts if text.is_unique and text.notna().all()), None)


def _tables(study: Study, model: GWPCA, evidence: Evidence) -> dict[str, gpd.GeoDataFrame]:
    """The results and, if those describe other places than the input's rows, the outliers."""
    added = _without_geometry(model.to_geodataframe())
    if model.cv_scores_ is not None:
        added["cv_score"] = model.cv_scores_
    added = pd.concat([added, evidence.to_frame(model)], axis="columns")
    if study.evaluated is None:
        return {"results": joined(study.observed.table, added)}
    tables = {"results": joined(study.evaluated, added)}
    if evidence.outliers is not None:
        tables["outliers"] = joined(study.observed.table, evidence.outliers)
    return tables


def _without_geometry(table: gpd.GeoDataFrame) -> pd.DataFrame:
    return pd.DataFrame(table.drop(columns=table.geometry.name))

"""The layers and charts that evidence adds to the report."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..analysis.evidence import Evidence, widest_correlations
from ..maps import evidence_layers, layers
from ..maps.breaks import as_numbers
from ..maps.colours import CRITERION_COLOURS
from ..maps.themes import Theme
from ..model.estimator import GWPCA

#: Puts a theme and its values, if it has any, on the page under a name.
AddLayer = Callable[[str, Theme, NDArray[np.float64] | None], dict[str, Any]]

MAX_CORRELATIONS = 45  # all those of ten variables
_DOTS = 5_000
_LISTED = 10
_OF_WINDOWS = {
    "effective_sample_size": ("Effective sample size", "Observations"),
    "condition_number": ("Condition number", "Ratio"),
    "components_for_80": ("Components for 80% of variance", "Components"),
}
_STATISTICS = {"mean": "Mean", "sd": "Standard deviation", "corr": "Correlation"}


def values_per_place(model: GWPCA, evidence: Evidence) -> int:
    """How many numbers the evidence adds to each place."""
    _, p, q = model.loadings_.shape
    return (
        q * (evidence.stationarity is not None)
        + (2 * q + len(_OF_WINDOWS)) * (evidence.diagnostics is not None)
        + (2 * p + min(p * (p - 1) // 2, MAX_CORRELATIONS)) * (evidence.statistics is not None)
    )


def of_component(model: GWPCA, evidence: Evidence, c: int, layer: AddLayer) -> dict[str, Any]:
    """The layers that change with the chosen component, and its null distribution."""
    name, added, chart = f"PC{c + 1}", [], None
    if test := evidence.stationarity:
        theme = evidence_layers.significance_theme(test, [c])
        theme = replace(theme, title=f"{theme.title}: {name}")
        added.append(layer("Local p-value", theme, test.local_pvalue[:, c]))
        counts, edges = evidence_layers.null_histogram(test, c)
        chart = {
            "counts": counts.tolist(),
            "edges": edges.tolist(),
            "statistic": float(test.statistic[c]),
            "verdict": f"{evidence_layers.verdict(test, c)}. The line is the observed "
            f"{test.statistic[c]:.3g}; the bars are {len(test.simulated):,} permutations.",
        }
    if (table := evidence.diagnostics) is not None:
        lead = "The winner's lead over the runner-up"
        added += [
            layer("Winner, faded if narrow", evidence_layers.faded_winners_theme(model, c), None),
            _measure(layer, "Winning margin", f"{lead} on {name}", "Lead", table[f"margin_{name}"]),
            layer("Inseparable or at a seam", evidence_layers.doubts_theme(table, c), None),
            _measure(
                layer,
                "Angle to the global component",
                f"Angle between the local and the global {name}",
                "Degrees",
                table[f"angle_{name}"],
            ),
        ]
    return {"evidence": added, "test": chart}


def of_model(
    model: GWPCA, evidence: Evidence, layer: AddLayer, places: list[str] | None
) -> dict[str, Any]:
    """The layers and charts that all components share. `places` are the names, if all are shown."""
    added, outliers, profile = [], evidence.outliers, evidence.profile
    if not layers.at_observations(model):
        places = None
    elif outliers is not None:
        added.append(layer("Outlier", evidence_layers.outliers_theme(outliers), None))
    if (table := evidence.diagnostics) is not None:
        added += [
            _measure(layer, name, name, unit, table[column])
            for column, (name, unit) in _OF_WINDOWS.items()
        ]
    statistics = evidence.statistics
    return {
        "evidence": added,
        "statistics": [] if statistics is None else _statistics(model, statistics, layer),
        "outliers": None if outliers is None else _outliers(outliers, places),
        "profile": None if profile is None else _profile(model, profile),
    }


def _measure(layer: AddLayer, name: str, title: str, unit: str, column: pd.Series) -> dict:
    values = as_numbers(column)
    return layer(name, evidence_layers.measure_theme(title, "", unit, {"": values}), values)


def _statistics(model: GWPCA, table: pd.DataFrame, layer: AddLayer) -> list[dict[str, Any]]:
    widest, pairs = widest_correlations(table, MAX_CORRELATIONS), evidence_layers.pair_names(model)
    added = []
    for name, column in table.items():
        kind, variable = name.split("_", 1)
        if kind != "corr" or name in widest:
            unit, subject = _STATISTICS[kind], pairs.get(name, variable)
            title = f"Local {unit.lower()}: {subject}"
            added.append(_measure(layer, f"{unit}: {subject}", title, unit, column))
    return added


def _outliers(table: pd.DataFrame, places: list[str] | None) -> dict[str, Any]:
    theme, cutoffs = evidence_layers.outliers_theme(table), evidence_layers.cutoffs(table)
    distances, classes = table[list(evidence_layers.DISTANCES)].to_numpy(), theme.panels[0].classes
    known = np.flatnonzero(classes >= 0)
    excess = (distances[known] / np.maximum(cutoffs, 1e-12)).max(axis=1)
    ranked = known[np.argsort(-excess, kind="stable")]
    # Evenly spaced in rank, and the far end in full.
    dots = np.r_[ranked[:_LISTED], ranked[_LISTED :: len(ranked) // _DOTS + 1]][::-1]
    listed = ranked[:_LISTED][classes[ranked[:_LISTED]] > 0]
    names = layers.place_names(table.index[listed], "Observation")
    sample = f" The chart shows {len(dots):,}." if len(dots) < len(known) else ""
    return {
        "x": distances[dots, 0].tolist(),
        "y": distances[dots, 1].tolist(),
        "classes": classes[dots].tolist(),
        "palette": theme.key.colours,
        "cutoffs": cutoffs,
        "count": f"{theme.subtitle} pass a cut-off.{sample}",
        "farthest": [
            {
                "name": places[row] if places else name,
                "place": row if places else None,
                "distances": [f"{distance:.2f}" for distance in distances[row]],
            }
            for row, name in zip(listed.tolist(), names, strict=True)
        ],
    }


def _profile(model: GWPCA, profile: pd.DataFrame) -> dict[str, Any]:
    def points(curve: pd.Series) -> dict[str, list[float]]:
        return {"x": curve.index.tolist(), "y": curve.tolist()}

    curves = evidence_layers.profile_curves(model, profile)
    return {
        "curves": [
            {"name": name, "colour": colour, **points(curve)}
            for (name, curve), colour in zip(curves.ratios.items(), CRITERION_COLOURS, strict=True)
        ],
        "tried": points(curves.tried),
        "chosen": float(model.bandwidth_),
        "unit": layers.bandwidth_unit(model),
        "span": curves.span,
        "view": curves.view,
    }

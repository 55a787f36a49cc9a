"""A fit in words and figures: what a paper must report."""

import numpy as np
import pandas as pd

from ..space.distance import Space
from .fit import Fit
from .tables import percent_of_variance, winning_margin, winning_variable

CLOSE_LEAD = 0.05  # a winner that leads by less is uncertain


def summarise(fit: Fit) -> str:
    title = "Geographically weighted PCA"
    sections = [f"{title}\n{'=' * len(title)}", _settings(fit), _variance(fit), _winners(fit)]
    return "\n\n".join(sections)


def section(title: str, table: pd.DataFrame, digits: int = 2) -> str:
    text = table.to_string(float_format=lambda value: f"{value:.{digits}f}", na_rep="-")
    return f"{title}\n{'-' * len(title)}\n{text}"


def _settings(fit: Fit) -> str:
    problem, settings = fit.problem, fit.problem.settings
    method, invalid = settings.method, int(np.sum(~fit.field.valid))
    scaling = "z-scores" if settings.standardise else "centred only"
    anchor = "" if problem.anchor is None else f", anchored on {problem.names[problem.anchor]}"
    lines = {
        "Observations": f"{len(problem.sample):,}",
        "Locations": f"{len(fit.located):,}"
        + (f", of which {invalid:,} invalid" if invalid else ""),
        "Variables": f"{len(problem.names)}: {', '.join(problem.names)}",
        "Components": f"{method.components}",
        "Scaling": "local correlations" if method.correlate else scaling,
        "Estimator": "robust (reweighted MCD on 75% of the weight)" if method.robust else "basic",
        "Kernel": f"{settings.kernel_name}, {'adaptive' if settings.adaptive else 'fixed'}",
        "Bandwidth": _bandwidth(fit),
        "Distance": _distance(problem.space),
        "CRS": _crs(problem.space),
        "Signs": settings.sign + anchor,
    }
    if fit.search and (bound := fit.search.bound_reached):
        meaning = {
            "upper": "a wider window, or the global PCA, may fit as well",
            "lower": "a narrower window may fit better",
        }
        lines["Caution"] = f"the bandwidth is at the {bound} bound of the search: {meaning[bound]}"
    return "\n".join(f"{name:<14}{value}" for name, value in lines.items())


def _crs(space: Space) -> str:
    if (crs := space.observed.crs) is not None:
        authority = crs.to_authority()
        return f"{crs.name} ({':'.join(authority)})" if authority else crs.name
    if space.metric is not None and (np.abs(space.observed.coordinates[:, :2]) <= (180, 90)).all():
        return "none given, so taken as planar. If these are degrees, give the CRS EPSG:4326"
    return "none given"


def _bandwidth(fit: Fit) -> str:
    settings, search = fit.problem.settings, fit.search
    unit = (
        "neighbours" if settings.adaptive else f"({fit.problem.space.unit or 'coordinate units'})"
    )
    if search is None:
        return f"{fit.bandwidth:.10g} {unit}, as given"
    return (
        f"{fit.bandwidth:.10g} {unit}, by leave-one-out search from {search.bounds[0]:.7g} to "
        f"{search.bounds[1]:.7g}\n{'':14}criterion {settings.criterion}: "
        f"{search.scores[search.bandwidth]:.7g}, after {len(search.scores)} candidates"
    )


def _distance(space: Space) -> str:
    power = f", p = {space.power:g}" if space.name == "minkowski" else ""
    theta = f", theta = {space.theta:g}" if space.theta else ""
    return f"{space.name}{power}{theta}; unit: {space.unit or 'that of the coordinates'}"


def _variance(fit: Fit) -> str:
    local = percent_of_variance(fit.field)[fit.field.valid]
    eigenvalues = np.linalg.eigvalsh(fit.problem.sample.gram)[::-1].clip(0)
    overall = 100 * eigenvalues[: local.shape[1]] / eigenvalues.sum()
    local = np.column_stack([local, local.sum(axis=1)])
    table = pd.DataFrame(
        np.percentile(local, [0, 25, 50, 75, 100], axis=0).T,
        index=[*(f"PC{c + 1}" for c in range(len(overall))), "Cumulative"],
        columns=["local min", "25%", "median", "75%", "max"],
    )
    table.insert(0, "global", [*overall, overall.sum()])
    table["mean"], table["sd"] = local.mean(axis=0), pd.DataFrame(local).std().to_numpy()
    return section("Variance explained, percent", table)


def _winners(fit: Fit) -> str:
    field, names = fit.field, fit.problem.names
    counts, close = {}, []
    for c in range(field.loadings.shape[2]):
        winners = winning_variable(field, c)[field.valid]
        counts[f"PC{c + 1}"] = np.bincount(winners, minlength=len(names))
        close.append(f"{np.sum(winning_margin(field, c)[1] < CLOSE_LEAD):,} for PC{c + 1}")
    table = pd.DataFrame(counts, names).sort_values("PC1", ascending=False, kind="stable")
    return (
        f"{section('Locations won by each variable (largest absolute loading)', table)}\n"
        f"Locations where the winner leads by under {CLOSE_LEAD}: {', '.join(close)}."
    )

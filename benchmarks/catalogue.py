"""Every public feature, as the breadth table calls it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gwpca
from gwpca import GWPCA, CompositeIndex, plot
from gwpca.options import KERNELS

from .inputs import SIDE

GRID = 300


@dataclass
class Case:
    """One data set, as arrays or as a GeoDataFrame."""

    X: Any
    coords: Any
    grid: Any
    moved: Any  # other places, one for each row
    folder: Path
    model: Any = None


@dataclass(frozen=True)
class Feature:
    """A fit with `params`, or what `then` does after that fit. Windows hold n / 20 unless told."""

    name: str
    params: dict[str, Any] = field(default_factory=dict)
    flags: str | None = ""  # None where the command line has no such thing
    then: Callable[[Case], Any] | None = None
    command: str = "fit"
    p: int = 10
    layout: str = "uniform"
    form: str = ""  # a change to the input: see `breadth._reshaped` and `breadth._cases`
    largest: int | None = None


def _fit(name: str, form: str = "", p: int = 10, layout: str = "uniform", **params: Any) -> Feature:
    flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in params.items())
    return Feature(name, params, flags, p=p, layout=layout, form=form)


def _search(name: str, **settings: Any) -> Feature:
    return _fit(f"Search and fit, {name}", bandwidth="cv", **settings)


def _fixed(kernel: str) -> Feature:
    params = {"kernel": kernel, "adaptive": False}
    return Feature(f"Fit, {kernel}, fixed", params, f"--kernel {kernel} --fixed")


def _minkowski(power: int) -> Feature:
    params = {"metric": "minkowski", "metric_params": {"p": power}}
    return Feature(f"Fit, minkowski {power}", params, f"--metric minkowski --power {power}")


def _after(name: str, then: Callable[[Case], Any], flags: str | None = None) -> Feature:
    return Feature(name, flags=flags, then=then)


def _index(name: str, flags: str, index: Callable[[Case], CompositeIndex]) -> Feature:
    def build(case: Case) -> None:
        index(case).fit_transform(case.X, coords=case.coords)

    return Feature(name, flags=flags, then=build, command="index", form="indicators")


def _compare_periods(case: Case) -> None:
    table = pd.DataFrame(case.X).select_dtypes(float)
    long = table.assign(id=table.index // 2, period=table.index % 2)
    gwpca.compare_periods(long, table.columns, id="id", period="period")


def _draw(name: str, *arguments: Any) -> Feature:
    def draw(case: Case) -> None:
        from matplotlib import pyplot

        getattr(plot, name)(case.model, *arguments)
        pyplot.savefig(case.folder / "plot.png")
        pyplot.close()

    return _after(f"plot.{name}, saved", draw)


def _export(suffix: str) -> Feature:
    def export(case: Case) -> None:
        layer = case.model.to_geodataframe().set_crs(27700, allow_override=True)
        gwpca.export_choropleth(layer, "local_CP", case.folder / f"layer.{suffix}")

    return _after(f"export_choropleth, {suffix}", export)


FEATURES = [
    _fit("Fit"),
    *(_fit(f"Fit, {kernel}", kernel=kernel) for kernel in KERNELS[1:]),
    *map(_fixed, KERNELS),
    Feature("Fit, own kernel", {"kernel": lambda d, h: np.maximum(1 - d / h, 0)}, None),
    _fit("Fit, chebyshev", metric="chebyshev"),
    *map(_minkowski, (1, 3)),
    _fit("Fit, lon/lat", "degrees", metric="chordal"),
    _fit("Fit, geodesic", "degrees", metric="geodesic"),
    Feature("Fit, precomputed", {"metric": "precomputed"}, None, form="distances", largest=5000),
    Feature(f"Fit, {GRID} × {GRID} grid", flags=f"--grid {SIDE / GRID}", form="grid"),
    _fit("Fit, local scaling", scaling="local"),
    Feature("Fit, units 1,000× apart", {"scaling": False}, "--scaling none", form="units"),
    _fit("Fit, variables constant in part", "dummies"),
    _fit("Fit, correlations of 0.9999", "correlated"),
    _fit("Fit, no sign alignment", sign="largest"),
    _fit("Fit, direct SVD", svd_solver="full"),
    Feature("Fit, robust", {"robust": True}, "--robust"),
    Feature("Fit, window scores", {"compute_scores": True}, None),
    *(_search(f"p = {p}", p=p) for p in (3, 10, 40)),
    *(_search(layout, layout=layout) for layout in ("clustered", "repeated")),
    _search("lon/lat", form="degrees", metric="chordal"),
    _search("reconstruction", criterion="reconstruction"),
    _after("transform, fitted places", lambda c: c.model.transform(c.X, c.coords)),
    _after("transform, new places", lambda c: c.model.transform(c.X, c.moved)),
    _after("summary", lambda c: c.model.summary()),
    _after("to_geodataframe", lambda c: c.model.to_geodataframe()),
    _after("99 permutations", lambda c: gwpca.stationarity_test(c.model, 99), "--permutations 99"),
    _after("diagnostics", lambda c: gwpca.diagnostics(c.model), "--diagnostics"),
    _after("outliers", lambda c: gwpca.outliers(c.model), "--outliers"),
    _after("local_statistics", lambda c: gwpca.local_statistics(c.model), "--local-statistics"),
    _after("Profile", lambda c: gwpca.bandwidth_profile(c.model, c.X, c.coords), "--profile"),
    _after("global_pca", lambda c: gwpca.global_pca(c.X)),
    _index("Index", "", lambda c: CompositeIndex()),
    _index(
        "Local index",
        "--local --bandwidth {bandwidth}",
        lambda c: CompositeIndex(local=GWPCA(1, bandwidth=c.model.bandwidth_)),
    ),
    Feature("compare_periods", flags=None, then=_compare_periods, form="indicators"),
    _after("gini", lambda c: gwpca.gini(c.model.cumulative_pv_, c.model.weight_sums_)),
    _after("Breaks.fit", lambda c: gwpca.Breaks.fit(c.model.cumulative_pv_)),
    *map(_draw, ("loadings", "winners", "variance", "scores", "glyphs", "scree")),
    _draw("biplot", 0),
    *map(_export, ("png", "pdf", "gpkg", "parquet", "geojson", "shp")),
    _after("write_report", lambda c: gwpca.write_report(c.model, c.folder / "report.html")),
]

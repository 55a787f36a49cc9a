"""Every public feature through every interface, small and large."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import gwpca
from gwpca import GWPCA, cli, plot
from gwpca.options import KERNELS

from .inputs import SIDE, Data, simulated
from .measure import median_time
from .results import duration, number

SIZES = (500, 20_000)
GRID = 300


@dataclass(frozen=True)
class Feature:
    """A fit with `params`, or what `then` does with that fit. Windows hold n / 20 unless told."""

    name: str
    params: dict[str, Any] = field(default_factory=dict)
    flags: str | None = ""  # for gwpca fit; None where it has no such thing
    then: Callable[[SimpleNamespace], Any] | None = None
    p: int = 10
    layout: str = "uniform"
    form: str = ""  # a change to the input: "degrees", "grid", "distances", "units" or "dummies"
    largest: int = SIZES[-1]


def _options(**params: Any) -> dict[str, Any]:
    flags = (f"--{name.replace('_', '-')} {value}" for name, value in params.items())
    return {"params": params, "flags": " ".join(flags)}


def _draw(name: str, *arguments: Any) -> Feature:
    def draw(case: SimpleNamespace) -> None:
        import matplotlib.pyplot as plt

        getattr(plot, name)(case.model, *arguments)
        plt.savefig(case.folder / "plot.png")
        plt.close()

    return Feature(f"plot.{name}, saved", flags=None, then=draw)


def _export(suffix: str) -> Feature:
    def export(case: SimpleNamespace) -> None:
        layer = case.model.to_geodataframe().set_crs(27700, allow_override=True)
        gwpca.export_choropleth(layer, "local_CP", case.folder / f"layer.{suffix}")

    return Feature(f"export_choropleth, {suffix}", flags=None, then=export)


SEARCH = _options(bandwidth="cv")
FEATURES = [
    Feature("Fit"),
    *(Feature(f"Fit, {kernel}", **_options(kernel=kernel)) for kernel in KERNELS[1:]),
    *(
        Feature(
            f"Fit, {kernel}, fixed",
            {"kernel": kernel, "adaptive": False},
            f"--kernel {kernel} --fixed",
        )
        for kernel in KERNELS
    ),
    Feature("Fit, own kernel", {"kernel": lambda d, h: np.maximum(1 - d / h, 0)}, None),
    Feature("Fit, chebyshev", **_options(metric="chebyshev")),
    *(
        Feature(
            f"Fit, minkowski, p = {power}",
            {"metric": "minkowski", "metric_params": {"p": power}},
            f"--metric minkowski --power {power}",
        )
        for power in (1, 3)
    ),
    Feature("Fit, lon/lat", **_options(metric="chordal"), form="degrees"),
    Feature("Fit, geodesic", **_options(metric="geodesic"), form="degrees"),
    Feature("Fit, precomputed", {"metric": "precomputed"}, None, form="distances", largest=5000),
    Feature(f"Fit, {GRID} × {GRID} grid", flags=f"--grid {SIDE / GRID}", form="grid"),
    Feature("Fit, local scaling", **_options(scaling="local")),
    Feature(
        "Fit, unscaled, units 1,000× apart", {"scaling": False}, "--scaling none", form="units"
    ),
    Feature("Fit, variables constant in part", form="dummies"),
    Feature("Fit, no sign alignment", **_options(sign="largest")),
    Feature("Fit, direct SVD", **_options(svd_solver="full")),
    Feature("Fit, robust", {"robust": True}, "--robust"),
    Feature("Fit, window scores", {"compute_scores": True}, None),
    *(Feature(f"Search and fit, p = {p}", **SEARCH, p=p) for p in (3, 10, 40)),
    *(
        Feature(f"Search and fit, {kind}", **SEARCH, layout=kind)
        for kind in ("clustered", "repeated")
    ),
    Feature(
        "Search and fit, lon/lat", **_options(bandwidth="cv", metric="chordal"), form="degrees"
    ),
    Feature(
        "Search and fit, reconstruction", **_options(bandwidth="cv", criterion="reconstruction")
    ),
    Feature(
        "transform, fitted places", flags=None, then=lambda c: c.model.transform(c.X, c.coords)
    ),
    Feature("transform, new places", flags=None, then=lambda c: c.model.transform(c.X, c.moved)),
    Feature("summary", flags=None, then=lambda c: c.model.summary()),
    Feature("to_geodataframe", flags=None, then=lambda c: c.model.to_geodataframe()),
    Feature(
        "99 permutations",
        flags="--permutations 99",
        then=lambda c: gwpca.stationarity_test(c.model, 99),
    ),
    Feature("diagnostics", flags="--diagnostics", then=lambda c: gwpca.diagnostics(c.model)),
    Feature("outliers", flags="--outliers", then=lambda c: gwpca.outliers(c.model)),
    Feature(
        "local_statistics",
        flags="--local-statistics",
        then=lambda c: gwpca.local_statistics(c.model),
    ),
    Feature(
        "bandwidth_profile",
        flags="--profile",
        then=lambda c: gwpca.bandwidth_profile(c.model, c.X, c.coords),
    ),
    Feature("Breaks.fit", flags=None, then=lambda c: gwpca.Breaks.fit(c.model.cumulative_pv_)),
    *(_draw(name) for name in ("loadings", "winners", "variance", "scores", "glyphs", "scree")),
    _draw("biplot", 0),
    *(_export(suffix) for suffix in ("png", "pdf", "gpkg", "parquet", "geojson", "shp")),
    Feature(
        "write_report",
        flags=None,
        then=lambda c: gwpca.write_report(c.model, c.folder / "report.html"),
    ),
]


def table(seed: int, features: list[Feature] = FEATURES) -> Iterator[str]:
    """Markdown. Each time has its ratio to the first row's, the plain fit by that interface."""
    import matplotlib

    matplotlib.use("Agg")
    ways = [f"n = {n:,}, {way}" for n in SIZES for way in ("arrays", "GeoDataFrame", "command")]
    yield f"| Feature | {' | '.join(ways)} |\n|{'---|' * (1 + len(ways))}"
    plain: list[float | None] = []
    for feature in features:
        _time(feature, 200, seed)  # loads and compiles
        times = [t for n in SIZES for t in _time(feature, min(n, feature.largest), seed)]
        plain = plain or times
        cells = [
            f"{duration(t)} ({number(t / base)}×)" if t and base else ""
            for t, base in zip(times, plain, strict=True)
        ]
        note = f" (large: n = {feature.largest:,})" if feature.largest < SIZES[-1] else ""
        yield f"| {feature.name}{note} | {' | '.join(cells)} |"


def _time(feature: Feature, n: int, seed: int) -> list[float | None]:
    data = _reshaped(simulated(n, feature.p, feature.layout, seed), feature.form)
    frame, count = data.frame(), max(n // 20, 60)
    adaptive = feature.params.get("adaptive", True)
    params = {"n_components": min(3, feature.p - 1)} | feature.params
    params.setdefault("bandwidth", count if adaptive else data.radius_holding(count))
    coords, places = data.coords, None
    cells = np.stack(np.mgrid[:GRID, :GRID], axis=-1).reshape(-1, 2) * SIDE / GRID
    grids = (cells, Data(cells, cells).frame().geometry) if feature.form == "grid" else (None, None)
    if feature.form == "degrees":
        frame = frame.to_crs(4326)
        coords = frame.get_coordinates().to_numpy()
    if feature.form == "distances":
        coords = places = cdist(coords, coords)

    with tempfile.TemporaryDirectory() as name:
        cases = [
            SimpleNamespace(X=data.X, coords=coords, grid=grids[0], moved=coords + 50),
            SimpleNamespace(X=frame, coords=places, grid=grids[1], moved=frame.translate(50, 50)),
        ]
        times: list[float | None] = []
        for case in cases:
            case.folder = Path(name)

            def fit(case: SimpleNamespace = case) -> GWPCA:
                return GWPCA(**params).fit(case.X, case.coords, case.grid)

            case.model = feature.then and fit()
            times.append(
                _seconds((lambda case=case: feature.then(case)) if feature.then else fit, n)
            )
        return [*times, _command(feature, frame, params, Path(name)) if n >= SIZES[0] else None]


def _seconds(call: Callable[[], Any], n: int) -> float:
    return median_time(call, 0.3 if n >= SIZES[0] else 1e-9).seconds


def _command(feature: Feature, frame: gpd.GeoDataFrame, params: dict, folder: Path) -> float | None:
    """From the file to every output, without starting Python."""
    if feature.flags is None:
        return None
    frame.to_file(folder / "input.gpkg")
    names = ",".join(pd.Index(frame.columns).drop("geometry"))
    words = ["fit", folder / "input.gpkg", "--vars", names, "--out", folder / "out", "--quiet"]
    words += ["--components", params["n_components"], "--bandwidth", params["bandwidth"]]
    timing = median_time(lambda: cli.main([*map(str, words), *feature.flags.split()]), 1e-9)
    if timing.answer:
        raise RuntimeError(f"gwpca fit failed for {feature.name}")
    return timing.seconds


def _reshaped(data: Data, form: str) -> Data:
    X = data.X.copy()
    if form == "units":
        X[:, 0] *= 1000
    if form == "dummies":
        X[:, :3] *= data.coords[:, :1] > SIDE / 2
    return Data(X, data.coords)

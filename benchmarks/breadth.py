"""Every public feature through every interface, small and large."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
from scipy.spatial.distance import cdist

from gwpca import GWPCA, cli

from .catalogue import FEATURES, GRID, Case, Feature
from .inputs import SIDE, Data, simulated
from .measure import median_time
from .results import duration, number

SIZES = (500, 20_000)
WAYS = ("arrays", "GeoDataFrame", "command")
ONCE = 1e-9


def table(seed: int, features: list[Feature] = FEATURES) -> Iterator[str]:
    """Markdown. Each time has its ratio to the first row's, the plain fit by that interface."""
    import matplotlib

    matplotlib.use("Agg")
    headings = [f"n = {n:,}, {way}" for n in SIZES for way in WAYS]
    yield f"| Feature | {' | '.join(headings)} |\n|{'---|' * (1 + len(headings))}"
    plain: list[float | None] = []
    for feature in features:
        _time(feature, 200, seed, ONCE)  # loads and compiles
        times = [t for n in SIZES for t in _time(feature, min(n, feature.largest or n), seed, 0.3)]
        plain = plain or times
        cells = [
            f"{duration(t)} ({number(t / base)}×)" if t and base else ""
            for t, base in zip(times, plain, strict=True)
        ]
        note = f" (large: n = {feature.largest:,})" if feature.largest else ""
        yield f"| {feature.name}{note} | {' | '.join(cells)} |"


def _time(feature: Feature, n: int, seed: int, enough: float) -> list[float | None]:
    """The seconds by each of `WAYS`."""
    data = _reshaped(simulated(n, feature.p, feature.layout, seed), feature.form)
    count = max(n // 20, 60)
    bandwidth = count if feature.params.get("adaptive", True) else data.radius_holding(count)
    params = {"n_components": min(3, feature.p - 1), "bandwidth": bandwidth} | feature.params

    def fit(case: Case) -> GWPCA:
        return GWPCA(**params).fit(case.X, case.coords, case.grid)

    with tempfile.TemporaryDirectory() as name:
        cases, times = _cases(data, feature.form, Path(name)), []
        for case in cases:
            case.model = feature.then and fit(case)
            times.append(median_time(partial(feature.then or fit, case), enough).seconds)
        return [*times, _command(feature, cases[-1].X, params, Path(name))]


def _reshaped(data: Data, form: str) -> Data:
    X = data.X.copy()
    if form == "units":
        X[:, 0] *= 1000
    if form == "dummies":
        X[:, :3] *= data.coords[:, :1] > SIDE / 2
    if form in ("indicators", "correlated"):
        X += (3 if form == "indicators" else 100) * X[::-1, :1]
    return Data(X, data.coords)


def _cases(data: Data, form: str, folder: Path) -> tuple[Case, Case]:
    arrays = Case(data.X, data.coords, None, data.coords + 50, folder)
    layer = Case(data.frame(), None, None, data.frame().translate(50, 50), folder)
    if form == "grid":
        arrays.grid = np.stack(np.mgrid[:GRID, :GRID], axis=-1).reshape(-1, 2) * SIDE / GRID
        layer.grid = Data(arrays.grid, arrays.grid).frame().geometry
    if form == "degrees":
        layer.X = layer.X.to_crs(4326)
        arrays.coords = layer.X.get_coordinates().to_numpy()
    if form == "distances":
        arrays.coords = layer.coords = cdist(data.coords, data.coords)
    return arrays, layer


def _command(feature: Feature, frame: gpd.GeoDataFrame, params: dict, folder: Path) -> float | None:
    """From the file to every output, without starting Python."""
    if feature.flags is None:
        return None
    frame.to_file(folder / "input.gpkg")
    names = ",".join(frame.columns.drop("geometry"))
    words = [feature.command, folder / "input.gpkg", "--vars", names, "--out", folder / "out"]
    if feature.command == "fit":
        words += ["--components", params["n_components"], "--bandwidth", params["bandwidth"]]
    words += ["--quiet", *feature.flags.format(**params).split()]
    timing = median_time(partial(cli.main, words), ONCE)
    if timing.answer:
        raise RuntimeError(f"gwpca {feature.command} failed for {feature.name}")
    return timing.seconds

"""The same work, put to each package."""

import shutil
import subprocess
import tempfile
import warnings
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .inputs import Data
from .measure import ENOUGH_SECONDS, Timing, isolated, median_time

R_PERMUTATIONS = 19  # GWmodel's time is in proportion, and 999 would take minutes


@dataclass(frozen=True)
class Work:
    data: Data
    params: dict[str, Any] = field(default_factory=dict)  # of GWPCA
    permutations: int = 0
    seconds: float = ENOUGH_SECONDS  # for how long to repeat it

    def settings(self) -> dict[str, Any]:
        return {"n_components": min(3, self.data.X.shape[1] - 1)} | self.params

    def small(self) -> "Work":
        """Enough to load or compile the same code."""
        wide = {"bandwidth": 150 if self.params.get("adaptive", True) else 1e9}
        return Work(Data(self.data.X[:200], self.data.coords[:200]), self.params | wide)


@dataclass(frozen=True)
class Answer:
    bandwidth: float
    loadings: np.ndarray  # (m, p, q)
    percent: np.ndarray  # (m, q)

    def differences(self, other: "Answer") -> dict[str, float]:
        """The largest, with loadings compared up to sign."""
        signs = np.sign((self.loadings * other.loadings).sum(axis=1, keepdims=True))
        return {
            "bandwidth (relative)": abs(self.bandwidth / other.bandwidth - 1),
            "loadings": float(np.abs(self.loadings * signs - other.loadings).max()),
            "percent of variance": float(np.abs(self.percent - other.percent).max()),
        }


def run(name: str, work: Work) -> Timing:
    return _gwmodel(work) if name == "GWmodel" else isolated(_warm_and_time, name, work)


def installed(name: str) -> bool:
    return gwmodel_version() is not None if name == "GWmodel" else find_spec(name) is not None


@cache
def gwmodel_version() -> str | None:
    if shutil.which("Rscript") is None:
        return None
    query = 'cat(format(packageVersion("GWmodel")), "on R", format(getRversion()))'
    answer = subprocess.run(["Rscript", "-e", query], capture_output=True, text=True)
    return None if answer.returncode else answer.stdout


def _warm_and_time(name: str, work: Work) -> Timing:
    fit = {"gwpca": _gwpca, "pygwrx": _pygwrx, "xeofs": _xeofs}[name]
    fit(work.small())
    if name == "gwpca":
        _gwpca(replace(work.small(), params=work.small().params | {"svd_solver": "full"}))
    if work.permutations:
        from gwpca import GWPCA, stationarity_test

        model = GWPCA(**work.settings()).fit(work.data.X, work.data.coords)
        return replace(
            median_time(lambda: stationarity_test(model, work.permutations)), answer=None
        )
    return median_time(lambda: fit(work), work.seconds)


def _estimator(estimator: Any, work: Work) -> Answer:
    model = estimator(**work.settings()).fit(work.data.X, work.data.coords)
    return Answer(model.bandwidth_, model.loadings_, model.local_pv_)


def _gwpca(work: Work) -> Answer:
    from gwpca import GWPCA

    return _estimator(GWPCA, work)


def _pygwrx(work: Work) -> Answer:
    from pygwrx import GWPCA

    return _estimator(GWPCA, work)


def _xeofs(work: Work) -> Answer:
    import xarray as xr
    from xeofs.single import GWPCA

    settings, (x, y) = work.settings(), work.data.coords.T
    places = {"x": ("place", x), "y": ("place", y), "variable": work.data.names}
    X = xr.DataArray(work.data.X, places, ("place", "variable")).set_index(place=["x", "y"])
    model = GWPCA(settings["n_components"], settings["bandwidth"], "euclidean", standardize=True)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # from xarray
        model.fit(X, "place")
    percent = 100 * model.data["explained_variance_ratio"]
    return Answer(settings["bandwidth"], model.data["components"].values, percent.values)


def _gwmodel(work: Work) -> Timing:
    settings, (n, p) = work.settings(), work.data.X.shape
    q, longlat = settings["n_components"], settings.get("metric") == "geodesic"
    adaptive, bandwidth = settings.get("adaptive", True), settings.get("bandwidth", "cv")
    metres = 1000 if longlat and not adaptive else 1  # GWmodel's geodesics are in kilometres
    arguments = [
        q,
        settings.get("kernel", "bisquare"),
        adaptive,
        bandwidth if bandwidth == "cv" else bandwidth / metres,
        settings.get("robust", False),
        work.permutations and R_PERMUTATIONS,
        longlat,
    ]
    with tempfile.TemporaryDirectory() as name:
        folder, header = Path(name), ",".join(["x", "y", *work.data.names])
        table = np.hstack([work.data.coords, work.data.X])
        np.savetxt(folder / "input.csv", table, "%.17g", ",", header=header, comments="")
        command = ["Rscript", Path(__file__).with_name("gwmodel.R"), folder, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise ValueError(f"GWmodel failed:\n{done.stderr}")
        seconds, kilobytes, found = np.fromfile(folder / "figures.bin")
        megabytes = kilobytes * 1024 / 1e6 or None
        if work.permutations:  # it also fits the unshuffled data
            return Timing(seconds * (work.permutations + 1) / (R_PERMUTATIONS + 1), megabytes)
        loadings = np.fromfile(folder / "loadings.bin").reshape((n, p, q), order="F")
        percent = np.fromfile(folder / "percent.bin").reshape((n, q), order="F")
    return Timing(seconds, megabytes, Answer(found * metres, loadings, percent))

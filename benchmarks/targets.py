"""The speed targets: against peers, with growth, and at start-up."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gwpca.options import KERNELS

from .contenders import Work, installed, run
from .inputs import DUBLIN_VARIABLES, dublin, dublin_path, simulated
from .measure import Timing, median_time
from .results import Row

TOLERANCE = 1e-7
GROWTH_SECONDS = 20  # so that a fit of a million is a median too, like the one it is set against


def versus(label: str, work: Work, peer: str, floor: float, goal: float, **more: Any) -> Row:
    ours = run("gwpca", work)
    if not installed(peer):
        return Row(label, ours, peer, check=f"{peer} is not installed: nothing compared", **more)
    theirs = run(peer, work)
    row = Row(label, ours, peer, theirs, theirs.seconds / ours.seconds, floor, goal, **more)
    if work.permutations or work.params.get("robust"):
        return replace(row, check="methods differ on purpose")
    worst = max(ours.answer.differences(theirs.answer).values())
    check = f"bandwidth {ours.answer.bandwidth:.6g}; within {worst:.0e}"
    return replace(row, check=check, agrees=worst < TOLERANCE)


def peers(seed: int) -> Iterator[Row]:
    yield versus("Search and fit, Dublin", Work(dublin()), "pygwrx", 15, 30)
    for n, peer, floor, goal in [
        (1000, "GWmodel", 500, 1500),
        (2000, "pygwrx", 55, 120),
        (5000, "pygwrx", 100, 250),
        (10_000, "pygwrx", 170, 400),
    ]:
        work = Work(simulated(n, seed=seed))
        yield versus(f"Search and fit, n = {n:,}", work, peer, floor, goal, size=n)
    data = simulated(50_000, seed=seed)
    fixed = {"bandwidth": data.radius_holding(200), "adaptive": False, "sign": "largest"}
    yield versus("Fit, radius holding 200, n = 50,000", Work(data, fixed), "xeofs", 12, 30)
    given = {"bandwidth": 131}
    yield versus("999 permutations, Dublin", Work(dublin(), given, 999), "GWmodel", 400, 1000)
    yield versus("Robust fit, Dublin", Work(dublin(), given | {"robust": True}), "GWmodel", 30, 100)


def kernels(seed: int) -> Iterator[Row]:
    cases = [(kernel, adaptive, 10, "uniform") for kernel in KERNELS for adaptive in (True, False)]
    cases += [
        ("bisquare", True, 3, "uniform"),
        ("bisquare", False, 3, "uniform"),
        ("exponential", False, 3, "uniform"),
        ("bisquare", True, 40, "uniform"),
        ("gaussian", True, 40, "uniform"),
        ("bisquare", True, 10, "clustered"),
        ("tricube", False, 10, "clustered"),
    ]
    for kernel, adaptive, p, layout in cases:
        work = Work(simulated(2000, p, layout, seed), {"kernel": kernel, "adaptive": adaptive})
        label = f"n = 2,000, {kernel}, {'adaptive' if adaptive else 'fixed'}, p = {p}, {layout}"
        yield versus(label, work, "pygwrx", 20, 50)


def growth(seed: int) -> Iterator[Row]:
    yield from _grown("Search and fit", {}, seed, (10_000, 100_000), (30, 15), (1.5, None))
    given, sizes = {"bandwidth": 200}, (100_000, 10**6)
    yield from _grown("Fit at 200 neighbours", given, seed, sizes, (13, 11), (2.5, 1.2))


def million(seed: int) -> Iterator[Row]:
    yield from _grown("Search and fit", {}, seed, (10_000, 10**6), (None, 300), (3, None))


def _grown(
    name: str, params: dict, seed: int, sizes: tuple, time: tuple, memory: tuple
) -> Iterator[Row]:
    """The larger size against the smaller. `time` and `memory` are each a floor and a goal."""
    smaller, work = (Work(simulated(n, seed=seed), params, seconds=GROWTH_SECONDS) for n in sizes)
    base, ours, n = run("gwpca", smaller), run("gwpca", work), sizes[1]
    label, against = f"{name}, n = {n:,}", f"gwpca, n = {sizes[0]:,}"
    worst = _distance_from_svd(work, ours, seed)
    check = f"bandwidth {ours.answer.bandwidth}; within {worst:.0e} of NumPy's SVD"
    row = Row(label, ours, against, base, ours.seconds / base.seconds, *time, cost=True)
    yield replace(row, check=check, agrees=worst < 1e-9, size=None if params else n)
    if ours.megabytes:
        yield Row(f"{label}: memory", ours, "", None, ours.megabytes / 1000, *memory, True, " GB")


def _distance_from_svd(work: Work, ours: Timing, seed: int) -> float:
    """At 100 locations drawn at random, from the definition."""
    X, coords, answer = work.data.X, work.data.coords, ours.answer
    Z, worst = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1), 0.0
    for i in np.random.default_rng(seed).choice(len(X), 100):
        distances = np.hypot(*(coords - coords[i]).T)
        radius = np.partition(distances, answer.bandwidth - 1)[answer.bandwidth - 1]
        rows = distances < radius
        weights = (1 - (distances[rows] / radius) ** 2) ** 2
        centred = Z[rows] - weights @ Z[rows] / weights.sum()
        _, singular, vectors = np.linalg.svd(centred * np.sqrt(weights)[:, None], False)
        loadings = vectors[:3].T * np.sign((vectors[:3].T * answer.loadings[i]).sum(axis=0))
        percent = 100 * singular[:3] ** 2 / (singular**2).sum()
        worst = max(worst, *np.abs(percent - answer.percent[i]))
        worst = max(worst, np.abs(loadings - answer.loadings[i]).max())
    return worst


def startup(seed: int) -> Iterator[Row]:
    def python(*arguments: str, **environment: str) -> Timing:
        command, env = [sys.executable, *arguments], os.environ | environment
        call = partial(subprocess.run, command, env=env, check=True, capture_output=True)
        return Timing(median_time(call, 1e-9 if environment else 6).seconds)

    script = (
        f"import geopandas, {{0}}; d = geopandas.read_file({str(dublin_path())!r}); "
        f"{{0}}.GWPCA(3).fit(d[{DUBLIN_VARIABLES}], d[['X', 'Y']]).summary()"
    )
    with tempfile.TemporaryDirectory() as empty:
        first = python("-c", script.format("gwpca"), NUMBA_CACHE_DIR=empty)
    yield Row(
        "A Dublin script, compiling", first, figure=first.seconds, floor=25, cost=True, unit=" s"
    )
    ours, theirs = (python("-c", script.format(name)) for name in ("gwpca", "pygwrx"))
    ratio = ours.seconds / theirs.seconds
    yield Row("A Dublin script, compiled", ours, "pygwrx", theirs, ratio, 1.5, cost=True)
    yield Row("gwpca --help", python("-m", "gwpca", "--help"), "python alone", python("-c", "pass"))

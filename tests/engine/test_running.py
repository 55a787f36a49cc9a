"""Threads, forks, interrupts, progress, and the cache of compiled code."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info

import gwpca
from gwpca import GWPCA
from gwpca.engine import workers

X, COORDS = oracle.data(2000, 4)
compiled_only = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="about compiled code")


def loadings(solver="auto"):
    return GWPCA(bandwidth=100, svd_solver=solver).fit(X, COORDS).loadings_


@pytest.mark.heavy
def test_fits_from_several_threads_at_once():
    solvers, blas = ["auto", "full"] * 2, threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(loadings, solvers))
    assert_array_equal(together, [loadings(solver) for solver in solvers])
    assert threadpool_info() == blas


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_fit_after_a_fork():
    expected = loadings()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(loadings).get(120), expected)


def test_an_interrupt_stops_running_jobs_and_drops_the_rest():
    started, before = [], threading.active_count()

    def job(_, number):
        started.append(number)
        while number:
            workers.stop_if_cancelled()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), workers.Workers(2) as running:
        list(running.map(job, None, range(1000), ""))
    assert len(started) <= 3 and threading.active_count() == before


@pytest.mark.heavy
@pytest.mark.parametrize("verbose", [True, False])
def test_progress_shows_on_long_work_if_asked(verbose, monkeypatch, capsys):
    loadings()
    capsys.readouterr()
    monkeypatch.setattr(workers, "_PATIENCE", 0)
    GWPCA(verbose=verbose, bandwidth_bounds=(50, 52)).fit(X, COORDS)
    shown = capsys.readouterr()
    assert not shown.out
    assert (
        ("Scoring bandwidth" in shown.err and "Fitting" in shown.err) if verbose else not shown.err
    )


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, gwpca; print({'numba', 'matplotlib', 'mapclassify'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture
def copy(tmp_path):
    """A copy of the package, and a way to run one small compiled function in it."""
    package, skip = tmp_path / "gwpca", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(gwpca.__file__).parent, package, ignore=skip)
    code = (
        "import numpy; from gwpca.engine.tiles import tree_order; "
        "print(sorted(tree_order(numpy.eye(40, 3))) == list(range(40)))"
    )

    def run(**changes):
        env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        command = [sys.executable, "-c", code]
        done = subprocess.run(
            command, cwd=tmp_path, env=env | changes, capture_output=True, text=True
        )
        assert done.stdout == "True\n", done.stderr
        return "compiling" in done.stderr

    return package, run


@compiled_only
def test_compiled_code_is_cached_until_any_engine_file_changes(copy):
    package, compiles = copy
    assert compiles() and not compiles()
    with (package / "engine/lanes.py").open("a") as source:
        source.write("# edited\n")
    assert compiles()


@compiled_only
def test_an_install_with_nowhere_to_write(copy):
    package, compiles = copy
    blocker = package / "engine/__pycache__"
    blocker.touch()  # a file where the folder would go stops even root
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(blocker))
    assert compiles(**homes)


@compiled_only
def test_a_processor_without_wide_vectors(tmp_path):
    """There the tiles are narrower, and some instructions differ."""
    code = (
        "import sys, numpy, oracle, gwpca; model = gwpca.GWPCA(bandwidth=900); "
        "numpy.save(sys.argv[1], model.fit(*oracle.data(2000, 4)).loadings_)"
    )
    env = os.environ | {
        "NUMBA_CPU_NAME": "generic",
        "PYTHONPATH": str(Path(oracle.__file__).parent),
    }
    subprocess.run([sys.executable, "-c", code, tmp_path / "found.npy"], env=env, check=True)
    expected = GWPCA(bandwidth=900).fit(X, COORDS).loadings_
    assert_allclose(np.load(tmp_path / "found.npy"), expected, atol=1e-9)

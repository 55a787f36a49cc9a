"""``--scheduler``, against a cluster and ports that the tests open on the loopback interface."""

import socket
import sys
from pathlib import Path

import pytest

from gwpca.cli import cluster

FIT = "fit scatter.csv --vars v1,v2,v3 --x x --y y --components 1 --quiet"


@pytest.fixture
def port():
    """A socket that is bound, so that nothing else can answer at its address."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def failure(gwpca, address):
    status, _, (error,) = gwpca(f"{FIT} --out out --scheduler {address}")
    assert status == 2
    assert not Path("out").exists()
    return error


def local_cluster(workers):
    return pytest.importorskip("distributed").LocalCluster(
        host="127.0.0.1",
        n_workers=workers,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


def test_a_cluster_does_the_work_and_gives_the_same_results(scatter, gwpca):
    command = f"{FIT} --permutations 99 --outliers"
    with local_cluster(2) as dask:
        assert gwpca(f"{command} --out there --scheduler {dask.scheduler_address}") == (0, "", [])
        assert dask.scheduler.n_tasks > 10  # a search alone tries that many bandwidths
    assert gwpca(f"{command} --out here")[0] == 0
    for name in ("results.csv", "summary.txt"):
        assert Path("there", name).read_bytes() == Path("here", name).read_bytes()


def test_a_cluster_without_workers(scatter, gwpca, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    with local_cluster(0) as dask:
        assert "Start one with: dask worker" in failure(gwpca, dask.scheduler_address)


@pytest.mark.parametrize("listening", [False, True])
def test_a_port_that_refuses_or_stays_silent(scatter, gwpca, port, monkeypatch, listening):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "ANSWER_SECONDS", 0.3)
    if listening:
        port.listen()
    assert "No Dask scheduler answered" in failure(gwpca, f"127.0.0.1:{port.getsockname()[1]}")


def test_an_address_of_no_known_kind(scatter, gwpca, port):
    pytest.importorskip("distributed")
    assert "takes an address such as" in failure(gwpca, f"x://127.0.0.1:{port.getsockname()[1]}")


def test_without_dask(scatter, gwpca, port, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install distributed" in failure(gwpca, f"127.0.0.1:{port.getsockname()[1]}")

"""The same results from other processes: a real Dask cluster on loopback, and joblib's own."""

import os
import sys

import distributed
import joblib
import oracle
import pytest
from numpy.testing import assert_array_equal

from gwpca import GWPCA, outliers, stationarity_test
from gwpca.engine.cluster import Cluster

X, COORDS = oracle.data(3000, 4, kind="clustered")


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    settings["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def everything():
    model = GWPCA().fit(X, COORDS, compute_cv=True)
    test = stationarity_test(model, 12, random_state=0)
    direct = GWPCA(bandwidth=100, svd_solver="full").fit(X[:400], COORDS[:400])
    parts = [model.cv_history_, model.loadings_, model.var_, model.cv_scores_, direct.loadings_]
    return [*parts, test.simulated, test.local_pvalue, outliers(model)]


@pytest.fixture(scope="module")
def expected():
    return everything()


def assert_identical(results, expected):
    for ours, local in zip(results, expected, strict=True):
        assert_array_equal(ours, local)


@pytest.mark.heavy
def test_two_workers_share_the_work_and_get_the_data_once(client, expected):
    def count_arrivals():
        from gwpca.engine import sample

        revive, sample.arrivals = sample._revive, []
        sample._revive = lambda *parts: sample.arrivals.append(1) or revive(*parts)

    with joblib.parallel_config(backend="dask"):
        assert_identical(everything(), expected)
        client.run(count_arrivals)
        with distributed.get_task_stream(client) as stream:
            GWPCA().fit(X, COORDS)
    assert len({task["worker"] for task in stream.data}) == 2
    arrivals = client.run(lambda: len(sys.modules["gwpca.engine.sample"].arrivals))
    assert list(arrivals.values()) == [1, 1]
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "gwpca" not in str(plugins)


@pytest.mark.heavy
def test_a_worker_killed_part_way(client, expected, monkeypatch):
    victim, submit, submitted = min(client.run(os.getpid).values()), Cluster.submit, []

    def submit_and_kill(*arguments):
        future = submit(*arguments)
        submitted.append(future.key)
        if len(submitted) == 15:
            os.kill(victim, 9)
        return future

    monkeypatch.setattr(Cluster, "submit", submit_and_kill)
    with joblib.parallel_config(backend="dask"):
        assert_identical(everything(), expected)
    assert victim not in client.run(os.getpid).values()


@pytest.mark.heavy
def test_worker_processes(expected):
    with joblib.parallel_config(backend="loky"):
        model = GWPCA(n_jobs=2).fit(X, COORDS)
    assert_identical([model.cv_history_, model.loadings_], expected[:2])

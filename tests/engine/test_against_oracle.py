"""The fast path against a naive SVD."""

import numpy as np
import oracle
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gwpca import GWPCA

pytestmark = pytest.mark.filterwarnings("ignore:.*could not be decomposed")

LAYOUTS = ["uniform", "clustered", "grid", "repeated", "line"]
METRICS = [
    ("euclidean", {}),
    ("chebyshev", {}),
    ("minkowski", {"p": 1}),
    ("minkowski", {"p": 1.5, "theta": 0.7}),
    ("minkowski", {"p": 3}),
    ("minkowski", {"p": 0.5}),
    ("chordal", {}),
    ("geodesic", {}),
    ("precomputed", {}),
]


@pytest.mark.parametrize(("metric", "params"), METRICS, ids=str)
@pytest.mark.parametrize("kernel", oracle.KERNELS)
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32), adaptive=st.booleans())
def test_any_kernel_metric_and_window(kernel, metric, params, seed, adaptive):
    rng = np.random.default_rng([seed, len(kernel), len(str(params))])
    n, p, kind = rng.integers(20, 200), rng.integers(2, 9), rng.choice(LAYOUTS)
    q, scaling = int(rng.integers(1, p + 1)), [True, False, "local"][rng.integers(3)]
    exact_ties = metric in ("euclidean", "chebyshev", "precomputed") or params == {"p": 1}
    X, coords = oracle.data(n, p, seed, "uniform" if kind == "grid" and not exact_ties else kind)
    if metric in ("chordal", "geodesic"):
        coords = coords * [2.5, 0.9] + [60, -40]  # across 180°
        assume(np.abs(coords[:, 1]).max() < 90)
    D = oracle.distances(coords, coords, metric.replace("precomputed", "euclidean"), **params)
    k = int(np.exp(rng.uniform(np.log(q + 3), np.log(n + 1))))
    bandwidth = k if adaptive else 1.0001 * np.median(np.sort(D)[:, k - 1]) + 0.01
    W = oracle.weights(D, bandwidth, kernel, adaptive)
    expected = oracle.fit(X, oracle.without_lone_windows(W, kernel), q, scaling)
    assume(expected.valid.any())

    model = GWPCA(q, kernel, bandwidth, adaptive, scaling, metric=metric, metric_params=params)
    model.fit(X, D if metric == "precomputed" else coords)
    assert_allclose(model.weights_, W, atol=1e-9)
    assert_allclose(model.weight_sums_, W.sum(axis=1), rtol=1e-9)
    oracle.assert_matches(model, expected)


@pytest.mark.heavy
@pytest.mark.parametrize("kind", LAYOUTS)
@pytest.mark.parametrize("kernel", ["bisquare", "boxcar", "gaussian"])
@pytest.mark.parametrize("share", [0.01, 0.2, 0.62, 1])
def test_deep_trees(kind, kernel, share):
    """Enough locations for several levels of collapsed sums, and for several blocks."""
    X, coords = oracle.data(3000, 5, 1, kind)
    model = GWPCA(2, kernel, int(3000 * share)).fit(X, coords, compute_cv=True)
    D = oracle.distances(coords[:40], coords)
    W = oracle.weights(D, model.bandwidth_, kernel)
    expected = oracle.fit(X, W, 2)
    assert_allclose(
        oracle.like(model.loadings_[:40], expected.loadings), expected.loadings, atol=1e-9
    )
    assert_allclose(model.var_[:40], expected.var, atol=1e-10)
    assert_allclose(model.cv_scores_[:40], oracle.cv_scores(X, W, D, 2), atol=1e-8)


@pytest.mark.parametrize("criterion", ["gwmodel", "reconstruction"])
@pytest.mark.parametrize("scaling", [True, False, "local"])
@pytest.mark.parametrize("kind", LAYOUTS)
@pytest.mark.parametrize(
    ("kernel", "bandwidth"), [("bisquare", 70), ("tricube", 40), ("boxcar", 30)]
)
def test_leave_one_out(criterion, scaling, kind, kernel, bandwidth):
    X, coords = oracle.data(100, 4, 2, kind)
    D = oracle.distances(coords, coords)
    expected = oracle.cv_scores(X, oracle.weights(D, bandwidth, kernel), D, 2, criterion, scaling)
    for metric, places in [("auto", coords), ("precomputed", D)]:
        model = GWPCA(2, kernel, bandwidth, scaling=scaling, criterion=criterion, metric=metric)
        assert_allclose(model.fit(X, places, compute_cv=True).cv_scores_, expected, atol=1e-8)


def test_left_out_gaussian_window_of_negligible_weights():
    X, coords = oracle.data(80, 4)
    coords[0] = [160, 50]  # every weight there is below 1e-30
    D = oracle.distances(coords, coords)
    expected = oracle.cv_scores(X, oracle.weights(D, 5, "gaussian", False), D, 1)
    model = GWPCA(1, "gaussian", 5, False).fit(X, coords, compute_cv=True)
    assert_allclose(model.cv_scores_, expected, rtol=1e-7)


@pytest.mark.parametrize("gap", [1e-2, 1e-4, 1e-6, 1e-9, 1e-13, 0])
def test_close_eigenvalues(gap):
    rng = np.random.default_rng(3)
    white = np.linalg.qr(oracle.process(rng.normal(size=(200, 5))))[0]
    variances = np.array([2 + gap, 2, 1 + gap, 1, 0.1])
    X = white * np.sqrt(200 * variances) @ np.linalg.qr(rng.normal(size=(5, 5)))[0]
    coords = oracle.layout("uniform", 200, rng)
    model = GWPCA(4, "boxcar", 200, scaling=False).fit(X, coords)
    oracle.assert_matches(model, oracle.fit(X, np.ones((200, 200)), 4, False))
    covariance = X.T @ X / 200
    assert_allclose(covariance @ model.loadings_, model.loadings_ * variances[:4], atol=1e-12)


@pytest.mark.parametrize("p", [2, 3, 17, 40])
def test_any_number_of_variables(p):
    X, coords = oracle.data(150, p)
    W = oracle.weights(oracle.distances(coords, coords), 90)
    oracle.assert_matches(
        GWPCA(min(p, 5), bandwidth=90).fit(X, coords), oracle.fit(X, W, min(p, 5))
    )


def test_three_dimensions_and_other_locations():
    X, coords = oracle.data(400, 4)
    rng = np.random.default_rng(4)
    coords = np.column_stack([coords, rng.uniform(0, 30, 400)])
    elsewhere = rng.uniform(-50, 150, (100, 3))
    W = oracle.weights(oracle.distances(elsewhere, coords), 250)
    oracle.assert_matches(GWPCA(bandwidth=250).fit(X, coords, elsewhere), oracle.fit(X, W, 2))


def test_callable_kernel():
    X, coords = oracle.data(90, 4, kind="repeated")
    named = GWPCA(kernel="tricube").fit(X, coords)
    own = GWPCA(kernel=lambda d, h: oracle.KERNELS["tricube"](d / h)).fit(X, coords)
    assert own.bandwidth_ == named.bandwidth_
    assert_allclose(own.loadings_, named.loadings_, atol=1e-9)


@pytest.mark.heavy
@pytest.mark.parametrize("kind", LAYOUTS)
@pytest.mark.parametrize("params", [{}, {"kernel": "boxcar", "adaptive": False}], ids=str)
def test_row_order_and_threads_change_nothing(kind, params):
    X, coords = oracle.data(1500, 4, 5, kind)
    shuffle = np.random.default_rng(6).permutation(1500)
    first = GWPCA(n_jobs=1, **params).fit(X, coords)
    second = GWPCA(n_jobs=3, **params).fit(X[shuffle], coords[shuffle])
    assert_array_equal(second.cv_history_, first.cv_history_)
    for name in ("loadings_", "var_", "local_means_", "focal_scores_", "weight_sums_"):
        assert_array_equal(getattr(second, name), getattr(first, name)[shuffle])


@pytest.mark.parametrize("kind", ["uniform", "clustered", "repeated"])
@pytest.mark.parametrize(
    "params",
    [
        {"bandwidth": 30},
        {"bandwidth": 900, "metric": "chebyshev"},
        {"bandwidth": 1, "adaptive": False},
    ],
    ids=str,
)
def test_blocks_among_many_observations(kind, params):
    """Enough observations that each block takes only those near it."""
    X, coords = oracle.data(33_000, 3, 7, kind)
    places = coords[np.argsort(oracle.distances(coords[:1], coords)[0])[:200:10]]
    D = oracle.distances(places, coords, params.get("metric", "euclidean"))
    W = oracle.weights(D, params["bandwidth"], adaptive=params.get("adaptive", True))
    oracle.assert_matches(GWPCA(**params).fit(X, coords, places), oracle.fit(X, W, 2))


@settings(max_examples=30)
@given(seed=st.integers(0, 2**32), collinear=st.booleans())
def test_unscaled_variables_of_any_sizes(seed, collinear):
    rng = np.random.default_rng(seed)
    p, k = int(rng.integers(3, 8)), int(rng.integers(12, 70))
    X, coords = oracle.data(70, p, seed)
    X *= 10 ** rng.uniform(-2, 4, p)
    if collinear:
        X = np.column_stack([X, X[:, 0] - X[:, 1]])
    D = oracle.distances(coords, coords)
    expected = oracle.fit(X, oracle.weights(D, k), 2, scaling=False)
    model = GWPCA(bandwidth=k, scaling=False).fit(X, coords, compute_cv=True)
    assert_allclose(oracle.like(model.loadings_, expected.loadings), expected.loadings, atol=1e-9)
    assert_allclose(model.var_[:, :p], expected.var[:, :p], rtol=1e-6)
    scores = oracle.cv_scores(X, oracle.weights(D, k), D, 2, scaling=False)
    assert_allclose(np.sqrt(model.cv_scores_), np.sqrt(scores), atol=1e-9 * np.abs(X).max())


@pytest.mark.parametrize("kernel", ["bisquare", "gaussian"])
@pytest.mark.parametrize("noise", [1e-3, 1e-5])
def test_closely_correlated_variables_need_no_direct_svd(kernel, noise, monkeypatch):
    rng = np.random.default_rng(8)
    factors, coords = oracle.data(90, 2)
    X = factors @ rng.normal(size=(2, 6)) + noise * rng.normal(size=(90, 6)) * 0.5 ** np.arange(6)
    monkeypatch.delattr("gwpca.engine.components.by_svd")
    model = GWPCA(3, kernel, 40).fit(X, coords, compute_cv=True)
    D = oracle.distances(coords, coords)
    W = oracle.weights(D, 40, kernel)
    expected = oracle.fit(X, W, 3)
    oracle.assert_matches(model, expected)
    assert_allclose(oracle.like(model.loadings_, expected.loadings), expected.loadings, atol=1e-9)
    assert_allclose(model.var_, expected.var, rtol=1e-7)
    assert_allclose(np.sqrt(model.cv_scores_), np.sqrt(oracle.cv_scores(X, W, D, 3)), atol=1e-10)

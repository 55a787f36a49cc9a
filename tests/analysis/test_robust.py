import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.covariance import MinCovDet

from gwpca import GWPCA, outliers
from gwpca.datasets import make_local_factors


def planted(share, seed=0, spread=1.0):
    """Simulated data with a cluster of outliers off the true components."""
    X, coords, truth = make_local_factors(600, 5, turn=30, random_state=seed)
    rng = np.random.default_rng(seed)
    bad = rng.permutation(600) < share * 600
    away = np.linalg.svd(truth.mean(axis=0))[0][:, -1]
    X[bad] = 12 * away + spread * rng.normal(size=(bad.sum(), 5))
    return X, coords, truth[:, :, 0], bad


def median_angle(model, truth):
    cosines = np.abs(np.einsum("ia,ia->i", model.loadings_[:, :, 0], truth))
    return np.degrees(np.median(np.arccos(np.minimum(cosines, 1))))


@pytest.mark.heavy
@pytest.mark.parametrize(("seed", "spread"), [(0, 1.0), (1, 0.1), (2, 3.0)])
def test_planted_outliers(seed, spread):
    X, coords, truth, bad = planted(0.12, seed, spread)
    assert median_angle(GWPCA(bandwidth=400, scaling=False).fit(X, coords), truth) > 60
    model = GWPCA(bandwidth=400, scaling=False, robust=True).fit(X, coords)
    assert median_angle(model, truth) < 8
    found = outliers(model)["outlier"]
    assert found[bad].mean() > 0.9 and found[~bad].mean() < 0.1


@pytest.mark.heavy
def test_clean_data():
    X, coords, truth, _ = planted(0)
    model = GWPCA(bandwidth=400, scaling=False, robust=True).fit(X, coords)
    basic = GWPCA(bandwidth=400, scaling=False).fit(X, coords)
    assert median_angle(model, truth) < 8
    assert np.median(model.var_ / basic.var_) == pytest.approx(1, abs=0.1)
    assert_allclose(model.weight_sums_, basic.weight_sums_)


@pytest.mark.parametrize("scaling", [False, "local"])
@pytest.mark.parametrize("solver", ["auto", "full"])
def test_equal_weights_give_the_ordinary_mcd(scaling, solver):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (200, 3)) @ rng.normal(size=(3, 3))
    X[:24] += 30
    model = GWPCA(3, "boxcar", 200, scaling=scaling, robust=True, svd_solver=solver)
    model.fit(X, rng.random((200, 2)), [[0.5, 0.5]])
    mcd = MinCovDet(support_fraction=0.75, random_state=0).fit(model.X_processed_)
    kept = model.X_processed_[mcd.support_]
    factor = 0.975 / stats.chi2.cdf(stats.chi2.ppf(0.975, 3), 5)
    scaled = model.loadings_[0] * model.local_scales_[0, :, None]
    assert_allclose(model.local_means_[0], mcd.location_)
    assert_allclose(scaled * model.var_[0] @ scaled.T, factor * np.cov(kept.T, bias=True))


def test_search_and_transform_are_robust_too():
    X, coords, truth, _ = planted(0.12)
    model = GWPCA(1, scaling=False, robust=True, bandwidth_bounds=(140, 150), sign="largest")
    model.fit(X[:150], coords[:150], compute_cv=True)
    assert model.cv_scores_.sum() == pytest.approx(model.cv_history_["score"].min())
    basic = GWPCA(1, bandwidth=model.bandwidth_, scaling=False).fit(
        X[:150], coords[:150], None, True
    )
    assert not np.allclose(model.cv_scores_, basic.cv_scores_, rtol=0.1)
    steps = model.transform(model.global_mean_ + truth[150:170], coords[150:170], center="global")
    assert np.abs(steps).min() > 0.9


@pytest.mark.heavy
def test_row_order_and_threads_change_nothing():
    X, coords, _, _ = planted(0.12)
    first = GWPCA(bandwidth=60, robust=True, n_jobs=1).fit(X, coords)
    second = GWPCA(bandwidth=60, robust=True).fit(X[::-1], coords[::-1])
    assert_array_equal(first.loadings_, second.loadings_[::-1])


def test_windows_too_small():
    X, coords = oracle.data(100, 5)
    with pytest.raises(ValueError, match=r"a robust one needs.*would serve"):
        GWPCA(bandwidth=6, robust=True).fit(X, coords)
    coords[:4] = 500
    with pytest.warns(UserWarning, match="4 of 100 locations"):
        GWPCA(bandwidth=60, adaptive=False, robust=True).fit(X, coords, None)


@pytest.mark.heavy
def test_singular_windows():
    X, coords, _, bad = planted(0.12)
    plain = GWPCA(bandwidth=300, scaling=False, robust=True).fit(X, coords)
    collinear = np.column_stack([X, X[:, 0] - X[:, 1]])
    model = GWPCA(bandwidth=300, scaling=False, robust=True).fit(collinear, coords)
    assert (model.var_[:, -1] == 0).all()
    assert np.median(np.abs(model.local_means_[:, :5] - plain.local_means_)) < 0.01
    mostly_zero = np.column_stack([X, bad * X[:, 0]])  # most rows lie exactly in a plane
    model = GWPCA(bandwidth=300, robust=True).fit(mostly_zero, coords)
    assert model.valid_.all() and np.abs(model.loadings_[:, -1]).max() < 1e-9

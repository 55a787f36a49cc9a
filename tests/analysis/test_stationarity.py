import tracemalloc

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from gwpca import GWPCA, stationarity_test


@pytest.mark.heavy
def test_dublin(dublin_model):
    test = stationarity_test(dublin_model, random_state=0)
    assert test.statistic[0] == pytest.approx(0.872, abs=5e-4)
    assert test.pvalue[0] < 0.05
    assert_array_equal(test.pvalue, (1 + (test.simulated >= test.statistic).sum(axis=0)) / 1000)
    assert "999 permutations" in dublin_model.summary(test)


@pytest.mark.heavy
def test_null_sets_reject_at_the_nominal_rate():
    rng = np.random.default_rng(0)
    pvalues = []
    for seed in range(1000):
        X, coords = rng.normal(size=(80, 3)) @ rng.normal(size=(3, 3)), rng.random((80, 2))
        model = GWPCA(1, bandwidth=30).fit(X, coords)
        pvalues.append(stationarity_test(model, 39, random_state=seed).pvalue[0])
    assert 0.03 <= np.mean(np.array(pvalues) <= 0.05) <= 0.07  # three standard errors


@pytest.mark.heavy
def test_planted_variation_is_found_and_placed():
    rng = np.random.default_rng(1)
    X, coords = rng.normal(size=(400, 4)), rng.random((400, 2))
    east = coords[:, 0] > 0.7
    X[east] += 3 * rng.normal(size=(east.sum(), 1))
    test = stationarity_test(GWPCA(bandwidth=80).fit(X, coords), 199, random_state=0)
    assert test.pvalue[0] == 1 / 200
    assert test.local_significant[coords[:, 0] > 0.85, 0].mean() > 0.9
    # Benjamini and Hochberg's rule, as they state it.
    ordered = np.sort(test.local_pvalue[:, 0])
    cutoff = ordered[ordered <= 0.05 * np.arange(1, 401) / 400].max()
    assert_array_equal(test.local_significant[:, 0], test.local_pvalue[:, 0] <= cutoff)


@pytest.mark.parametrize("params", [{}, {"kernel": "gaussian", "scaling": "local"}], ids=str)
def test_against_naive_permutations(params):
    X, coords = oracle.data(40, 3, kind="repeated")
    model = GWPCA(1, bandwidth=25, **params).fit(X, coords)
    test = stationarity_test(model, 999, random_state=0)
    rng = np.random.default_rng(1)
    naive = np.array(
        [
            oracle.fit(rng.permutation(X), model.weights_, 1, model.scaling).var[:, 0]
            for _ in range(300)
        ]
    )
    assert stats.ks_2samp(test.simulated[:, 0], naive.std(axis=1, ddof=1)).pvalue > 0.01
    above = (naive >= model.var_[:, 0]).mean(axis=0)
    assert_allclose(test.local_pvalue[:, 0], 2 * np.minimum(above, 1 - above), atol=0.2)


@pytest.mark.heavy
@pytest.mark.parametrize(("reselect", "robust"), [(False, False), (True, False), (False, True)])
def test_workers_and_row_order_change_nothing(reselect, robust):
    X, coords = oracle.data(90, 3)
    first, second = (
        stationarity_test(
            GWPCA(1, bandwidth=50, robust=robust, n_jobs=n_jobs).fit(X[::step], coords[::step]),
            70 if not (reselect or robust) else 6,
            reselect_bandwidth=reselect,
            random_state=5,
        )
        for n_jobs, step in [(1, 1), (3, -1)]
    )
    assert_allclose(first.simulated, second.simulated, rtol=1e-13)
    assert_array_equal(first.local_pvalue, second.local_pvalue[::-1])


def test_searching_again_changes_the_null():
    model = GWPCA(1, bandwidth=10, criterion="reconstruction").fit(*oracle.data(90, 3))
    fixed, searched = (
        stationarity_test(model, 9, reselect_bandwidth=again, random_state=np.random.RandomState(0))
        for again in (False, True)
    )
    assert (
        searched.simulated.mean() < fixed.simulated.mean() / 2
    )  # shuffled data wants wide windows


def test_identical_windows_show_no_variation():
    test = stationarity_test(GWPCA(2, "boxcar", 120).fit(*oracle.data()), 19)
    assert_array_equal(test.pvalue, 1)
    assert_array_equal(test.local_pvalue, 1)


@pytest.mark.filterwarnings("ignore:1 of 2 locations", "ignore:1 of 3 locations")
def test_invalid_locations_and_bad_arguments():
    X, coords = oracle.data()
    model = GWPCA(bandwidth=40, adaptive=False).fit(X, coords, [[20, 20], [999, 0], [70, 70]])
    test = stationarity_test(model, 9)
    assert_array_equal(np.isnan(test.local_pvalue[:, 0]), [False, True, False])
    assert_allclose(test.statistic, model.var_[::2, :2].std(axis=0, ddof=1))
    with pytest.raises(ValueError, match="permutations must be from 1"):
        stationarity_test(model, 0)
    with pytest.raises(ValueError, match="only one"):
        stationarity_test(model.fit(X, coords, [[20, 20], [999, 0]]))
    with pytest.raises(TypeError, match="fitted GWPCA"):
        stationarity_test(X)


@pytest.mark.heavy
def test_memory_does_not_grow_with_permutations():
    model = GWPCA(1, bandwidth=10, n_jobs=1).fit(*oracle.data(1000, 2))
    peaks = []
    for permutations in (2, 50, 300):
        tracemalloc.start()
        stationarity_test(model, permutations)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 250 * 1000  # under a byte for each permutation and location

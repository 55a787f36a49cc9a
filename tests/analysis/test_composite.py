"""The composite index, global and local."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from indexing import INDICATORS, panel, plain_index, plain_scores
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from gwpca import GWPCA, CompositeIndex

PANEL = panel()
X, LAYER = pd.DataFrame(PANEL[INDICATORS]), PANEL[[*INDICATORS, "geometry"]]
COORDS = PANEL.centroid.get_coordinates().to_numpy()


def test_the_health_example(reference):
    health = pd.read_csv(reference / "health.csv", index_col="country")
    index = CompositeIndex(negative=["infant_mort"]).fit(health)
    scores = pd.Series(index.scores(health), health.index)
    assert_allclose(index.weights_, [0.7071, 0.7071], atol=5e-5)
    assert index.explained_variance_ratio_ == pytest.approx(0.9797, abs=5e-5)
    assert (scores.idxmin(), scores.idxmax()) == ("Country_05", "Country_12")
    found = [scores.min(), scores.max(), scores["Country_01"], index.transform(health)[0, 0]]
    assert_allclose(found, [-2.3892, 2.3734, 1.2720, 0.7687], atol=5e-5)


@pytest.mark.parametrize(
    ("table", "negative"), [(X, "poverty"), (LAYER, ["poverty"]), (X.to_numpy(), [2])]
)
def test_against_an_svd(table, negative):
    assert_allclose(CompositeIndex(negative).fit_transform(table), plain_index(X)[:, None])
    assert_allclose(CompositeIndex(negative, None).fit_transform(table)[:, 0], plain_scores(X))


def test_new_data_keeps_the_yardstick():
    index = CompositeIndex("poverty").fit(X)
    assert_array_equal(index.transform(PANEL.iloc[[3], ::-1]), index.transform(X)[[3]])
    assert index.transform(X.assign(school=X["school"] + 100)).min() > 1


def test_percentiles_are_mid_ranks_and_equal_rows_tie():
    rng = np.random.default_rng(0)
    distinct = rng.normal(size=(300, 1)) + rng.normal(size=(300, 11))
    picks = rng.integers(0, 300, 20_001)
    index = CompositeIndex(normalize="percentile")
    found = index.fit_transform(distinct[picks])[:, 0]
    assert_allclose(found, (rankdata(index.scores(distinct)[picks]) - 1) / 20_000)
    assert_array_equal(index.transform(np.asfortranarray(distinct[picks]))[:, 0], found)
    assert index.transform(distinct[picks[:1]]) == found[0]
    assert index.transform([[-99] * 11, [99] * 11]).tolist() == [[0], [1]]


def test_a_negative_weight_is_named():
    with pytest.warns(UserWarning, match="weight is negative for 'poverty'"):
        CompositeIndex().fit(X)
    with pytest.warns(UserWarning, match="weight is negative for 'poverty'"):
        assert CompositeIndex().fit(X[["school", "poverty"]]).weights_[0] > 0


@pytest.mark.parametrize(
    ("index", "table", "message"),
    [
        (CompositeIndex(["povery"]), X, "'povery' is not among.*Did you mean 'poverty'"),
        (CompositeIndex([3]), X, "3 is not among"),
        (CompositeIndex(normalize="min-max"), X, "Did you mean 'minmax'"),
        (CompositeIndex(), X.assign(flat=0.1), "'flat': constant"),
        (CompositeIndex(), X.assign(school=X["school"].shift()), "'school' has 1 NaN"),
        (CompositeIndex(local=True), X, "local must be a GWPCA"),
        (CompositeIndex(local=GWPCA()), X, "pass coords"),
    ],
)
def test_bad_input(index, table, message):
    with pytest.raises((ValueError, TypeError), match=message):
        index.fit(table)


def test_transform_checks_its_columns():
    with pytest.raises(NotFittedError):
        CompositeIndex().transform(X)
    index = CompositeIndex("poverty").fit(X)
    with pytest.raises(ValueError, match="lacks 'health'"):
        index.transform(X.drop(columns="health"))
    with pytest.raises(ValueError, match="CompositeIndex is expecting 3"):
        index.transform(COORDS)


def test_pandas_output():
    found = CompositeIndex("poverty").set_output(transform="pandas").fit_transform(X[::-1])
    assert list(found) == ["index"]
    assert_allclose(found["index"].sort_index(), plain_index(X))


class WithY(CompositeIndex):
    """The checks insist that the second parameter is called y."""

    def fit(self, X, y=None):
        return super().fit(X)


@pytest.mark.filterwarnings("ignore:The weight is negative")
@parametrize_with_checks([WithY()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("normalize", ["minmax", "percentile", None])
@pytest.mark.parametrize("scaling", [True, False, "local"])
@pytest.mark.parametrize(("bandwidth", "sign"), [(np.inf, "spatial"), (1e12, "largest")])
def test_an_unlimited_bandwidth_gives_the_global_index(normalize, scaling, bandwidth, sign):
    local = GWPCA(bandwidth=bandwidth, adaptive=False, scaling=scaling, sign=sign)
    index = CompositeIndex("poverty", normalize, local).fit(X, COORDS)
    expected = CompositeIndex("poverty", normalize).fit(X)
    assert_allclose(index.transform(X), expected.transform(X), atol=1e-9)
    assert_allclose(index.transform(X + 1, COORDS + 9.5), expected.transform(X + 1), atol=1e-9)


def test_each_place_uses_its_own_component_on_global_z_scores():
    local = GWPCA(1, "gaussian", 1.5, adaptive=False)
    index = CompositeIndex("poverty", local=local).fit(LAYER)
    z = ((X - X.mean()) / X.std(ddof=0) * [1, 1, -1]).to_numpy()
    for spot in [COORDS[7], np.array([2.2, 0.9])]:
        weights = np.exp(-np.sum((COORDS - spot) ** 2, axis=1) / 1.5**2 / 2)
        vector = np.abs(np.linalg.eigh(np.cov(z.T, aweights=weights))[1][:, -1])
        assert_allclose(index.scores(X[:1], [spot]), z[0] @ vector)
    assert_allclose(index.scores(LAYER), np.sum(z * index.local_weights_, axis=1))
    assert_array_equal(pickle.loads(pickle.dumps(index)).transform(LAYER), index.transform(LAYER))
    assert not hasattr(local, "loadings_")


def test_a_locally_negative_weight_is_named():
    with pytest.warns(UserWarning, match="Local weights are negative for 'school' in"):
        index = CompositeIndex("poverty", local=GWPCA(1, "boxcar", 3)).fit(LAYER)
    assert (index.local_weights_ @ index.weights_ >= 0).all()


def test_an_island_has_no_local_index():
    coords = np.vstack([[99, 99], COORDS[1:]])
    index = CompositeIndex("poverty", "percentile", GWPCA(1, bandwidth=9.0, adaptive=False))
    with pytest.warns(UserWarning, match="1 of 75 locations"):
        found = index.fit_transform(X, coords=coords)[:, 0]
    assert np.isnan(found[0])
    assert_allclose(np.sort(found[1:]), np.linspace(0, 1, 74))


def test_a_pipeline_routes_coords():
    index = CompositeIndex([2], local=GWPCA(bandwidth=60))
    expected = sklearn.clone(index).fit(X, COORDS).transform(X, COORDS + 0.3)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), index).fit(X, np.ones(75), coords=COORDS)
        assert_allclose(pipeline.transform(X, coords=COORDS + 0.3), expected)

"""The estimator's methods, tables and scikit-learn habits."""

import pickle

import geopandas as gpd
import numpy as np
import oracle
import pandas as pd
import pygwrx
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from gwpca import GWPCA

X, COORDS = oracle.data()
D = oracle.distances(COORDS, COORDS)


@pytest.mark.parametrize(
    "params",
    [{}, {"kernel": "Gaussian", "adaptive": False}, {"scaling": False, "bandwidth": 30}],
    ids=str,
)
def test_a_pygwrx_script_gives_the_same_numbers(params):
    frame = pd.DataFrame(X, columns=list("abcd"))
    theirs = pygwrx.GWPCA(compute_scores=True, **params).fit(frame, COORDS, compute_cv=True)
    ours = GWPCA(compute_scores=True, sign="largest", **params).fit(frame, COORDS, compute_cv=True)
    for name, expected in vars(theirs).items():
        if name.endswith("_") and isinstance(expected, np.ndarray | int | float):
            assert_allclose(getattr(ours, name), expected, atol=1e-8, err_msg=name)
    assert_allclose(np.vstack(ours.scores_), np.vstack(theirs.scores_), atol=1e-8)
    assert_allclose(ours.pca_global_.components_, theirs.pca_global_.components_, atol=1e-9)
    assert_allclose(ours.transform(frame, COORDS), theirs.transform(frame, COORDS), atol=1e-8)
    pd.testing.assert_frame_equal(ours.to_frame(), theirs.to_frame(), check_dtype=False)


@pytest.mark.parametrize("scaling", [True, False, "local"])
def test_scores_are_locally_centred(scaling):
    coords = COORDS[np.arange(120) % 100]
    model = GWPCA(bandwidth=30, scaling=scaling, compute_scores=True).fit(X, coords)
    W = oracle.weights(oracle.distances(coords, coords), 30)
    expected = oracle.fit(X, W, 2, scaling)
    for i, (rows, scores) in enumerate(zip(model.score_rows_, model.scores_, strict=True)):
        assert_array_equal(rows, np.flatnonzero(W[i]))
        deviations = (expected.Z[rows] - expected.means[i]) / expected.scales[i]
        assert_allclose(scores, deviations @ model.loadings_[i], atol=1e-10)
        assert_allclose(model.focal_scores_[i], scores[rows == i][0])
        assert_allclose(W[i, rows] @ scores**2 / W[i].sum(), model.var_[i, :2])
    assert_allclose(model.local_scales_, expected.scales)


def test_scaling_false_only_centres():
    model = GWPCA(2, "boxcar", np.inf, False, scaling=False).fit(X, COORDS)
    assert_array_equal(model.global_scale_, 1)
    assert_allclose(model.var_.sum(axis=1), X.var(axis=0).sum())
    assert_allclose(model.focal_scores_, model.pca_global_.transform(model.X_processed_)[:, :2])


@pytest.mark.parametrize("sign", ["spatial", "global", "largest"])
def test_transform_at_new_places(sign):
    model = GWPCA(bandwidth=40, sign=sign).fit(X, COORDS)
    places = np.vstack([COORDS[:10], COORDS[10:40] + 0.7, COORDS[10:12] + 0.7])
    rows = X[:42] + 1
    there = GWPCA(bandwidth=40, sign=sign).fit(X, COORDS, places)
    assert there.focal_scores_ is None
    loadings = there.loadings_
    if sign == "spatial":
        nearest = oracle.distances(places, COORDS).argmin(axis=1)
        loadings = oracle.like(loadings, model.loadings_[nearest])
    z = (rows - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    for center, means in [("local", there.local_means_), ("global", 0)]:
        expected = np.einsum("ma,mac->mc", z - means, loadings)
        assert_allclose(model.transform(rows, places, center=center), expected, atol=1e-10)
    with pytest.raises(ValueError, match="each of the 120 fitted locations"):
        model.transform(rows)
    with pytest.raises(ValueError, match="center must be"):
        model.transform(X, center="none")


def test_geodataframes_keep_index_geometry_and_crs(dublin, dublin_variables):
    frame = dublin.set_index("DED_ID")[[*dublin_variables, "geometry"]].rename_geometry("shape")
    model = GWPCA(3).fit(frame)
    assert model.bandwidth_ == 124  # at centroids
    result = model.to_geodataframe()
    assert result.crs == frame.crs == model.crs_
    assert result.index.equals(frame.index) and result.geometry.geom_equals(frame.geometry).all()
    assert_array_equal(result["loading_PC2_SC1"], model.loadings_[:, 2, 1])
    assert_array_equal(result["score_PC3"], model.focal_scores_[:, 2])
    winners = np.array(dublin_variables)[np.abs(model.loadings_[:, :, 2]).argmax(axis=1)]
    assert_array_equal(result["win_var_PC3"], winners)
    long = model.loadings_frame().set_index(["location", "component", "variable"])["loading"]
    assert long[frame.index[9], 1, "SC1"] == model.loadings_[9, 2, 1]
    assert_array_equal(model.transform(frame.iloc[5:9]), model.focal_scores_[5:9])


def test_geometry_stands_where_the_fit_put_it(dublin, dublin_variables, dublin_model):
    scores = dublin_model.transform(dublin[[*dublin_variables, "geometry"]])
    assert_array_equal(scores, dublin_model.focal_scores_)
    assert dublin_model.distance_unit_ == dublin.crs.axis_info[0].unit_name


def test_evaluation_locations_keep_their_own_index():
    cells = gpd.GeoSeries.from_xy([10, 60], [20, 70], index=["w", "e"]).buffer(3)
    result = GWPCA(bandwidth=40).fit(X, COORDS, cells).to_geodataframe()
    assert list(result.index) == ["w", "e"] and result.geometry.geom_equals(cells).all()
    assert "score_PC1" not in result


def test_winner_ties_go_to_the_first():
    model = GWPCA(2, bandwidth=30, scaling="local").fit(X[:, :2], COORDS)
    assert_allclose(np.abs(model.loadings_), 0.5**0.5)
    assert_array_equal(model.get_winning_variable(1), 0)
    with pytest.raises(ValueError, match="from 0 to 1"):
        model.get_winning_variable(2)


def test_summary_reports_what_a_paper_must(dublin_model):
    text = dublin_model.summary()
    for expected in ["322", "131 neighbours", "bisquare, adaptive", "36.08", "73.05", "89.09"]:
        assert expected in text
    assert "LARent" in text and "144 for PC1" in text and "bound" not in text


def test_bounds_and_history():
    model = GWPCA(bandwidth_bounds=(6, 12)).fit(X, COORDS)
    assert model.cv_history_["bandwidth"].between(6, 12).all()
    assert model.cv_history_["bandwidth"].is_unique
    assert (
        "upper bound"
        in GWPCA(kernel="gaussian", criterion="reconstruction").fit(X, COORDS[::-1]).summary()
    )
    assert GWPCA(bandwidth_bounds=(9, 9)).select_bandwidth(X, COORDS) == 9
    assert GWPCA(bandwidth=9).fit(X, COORDS).cv_history_.empty


@pytest.mark.heavy
def test_fixed_search_starts_from_the_largest_distance():
    angles = np.linspace(0, 2 * np.pi, 5200)
    disc = np.column_stack([np.cos(angles), np.sin(angles)])  # its box's diagonal is 2.83
    model = GWPCA(1, adaptive=False).fit(oracle.data(5200, 2)[0], 1000 * disc)
    assert model.bandwidth_bounds_ == pytest.approx((0.4, 2000), rel=1e-6)


def test_reconstruction_ignores_polarity():
    search = GWPCA(criterion="reconstruction")
    history = search.fit(X, COORDS).cv_history_
    assert_allclose(search.fit(X * [1, -1, 1, 1], COORDS).cv_history_, history)


def test_select_bandwidth_leaves_the_estimator_as_it_was():
    model = GWPCA(bandwidth=30)
    before = dict(vars(model))
    assert model.select_bandwidth(X, COORDS) == GWPCA().fit(X, COORDS).bandwidth_
    assert vars(model) == before
    for call in (model.summary, model.to_frame, lambda: model.transform(X)):
        with pytest.raises(NotFittedError):
            call()


def test_a_new_fit_leaves_nothing_of_the_old():
    model = GWPCA(bandwidth=30).fit(pd.DataFrame(X), COORDS)
    assert model.weights_.shape == (120, 120)
    assert model.fit(X[:50], COORDS[:50]).weights_.shape == (50, 50)
    with pytest.raises(ValueError):
        model.fit(X, COORDS[:5])
    assert not hasattr(model, "loadings_")


def test_pickling_and_named_output():
    frame = pd.DataFrame(X, columns=list("abcd"), index=range(120, 240))
    model = GWPCA().set_output(transform="pandas")
    scores = model.fit_transform(frame, coords=COORDS)
    assert list(scores) == ["PC1", "PC2"] and scores.index.equals(frame.index)
    assert list(model.feature_names_in_) == list("abcd")
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.transform(frame, COORDS + 1), model.transform(frame, COORDS + 1))
    assert copy.summary() == model.summary()
    with pytest.raises(ValueError, match="by keyword"):
        model.fit_transform(X, COORDS)


def test_pipelines_route_coords():
    expected = GWPCA(bandwidth=40).fit_transform(X, coords=COORDS)
    with sklearn.config_context(enable_metadata_routing=True):
        last = make_pipeline(StandardScaler(), GWPCA(bandwidth=40)).fit(X, coords=COORDS)
        assert_allclose(last.transform(X[:9], coords=COORDS[:9]), expected[:9], atol=1e-9)
        first = make_pipeline(GWPCA(bandwidth=40), KMeans(2, random_state=0))
        labels = first.fit(X, np.zeros(120), coords=COORDS).predict(X, coords=COORDS)
    assert_array_equal(labels, KMeans(2, random_state=0).fit_predict(expected))


class Invented(GWPCA):
    """Places each row by its first two values."""

    def places(self, X):
        try:
            return np.nan_to_num(np.asarray(X, dtype=float)[:, [0, -1]].real)
        except (TypeError, ValueError, IndexError):
            return np.zeros((1, 2))

    def fit(self, X, y=None):
        return super().fit(X, self.places(X))

    def transform(self, X):
        return super().transform(X, self.places(X))

    def fit_transform(self, X, y=None):
        return self.fit(X).focal_scores_


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@parametrize_with_checks([Invented(1, "gaussian", 50.0, adaptive=False)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_summary_says_when_bare_coordinates_could_be_degrees():
    X, coords = oracle.data(30, 3)
    small, large = (GWPCA(bandwidth=20).fit(X, coords * size).summary() for size in (0.5, 500))
    assert "If these are degrees" in small and "degrees" not in large

"""Awkward places: the right answer, or an error that names the cause."""

import re
import tracemalloc

import geopandas as gpd
import numpy as np
import oracle
import pandas as pd
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import Geod

from gwpca import GWPCA

X, COORDS = oracle.data()
LONLAT = COORDS / 10 + [175, 55]


def points(coords, crs=None, values=X):
    geometry = gpd.points_from_xy(*coords.T)
    return gpd.GeoDataFrame(values, columns=list("abcd"), geometry=geometry, crs=crs)


def distances_seen(model, radius):
    """The distances behind an exponential kernel's weights."""
    return -radius * np.log(model.weights_)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
def test_more_rows_at_a_place_than_the_bandwidth(kernel):
    coords = COORDS[:6].repeat(20, axis=0)
    model = GWPCA(kernel=kernel, bandwidth=8).fit(X, coords)
    oracle.assert_matches(model, oracle.fit(X, np.kron(np.eye(6), np.ones((20, 20))), 2))
    assert_array_equal(model.transform(X, coords), model.focal_scores_)


@pytest.mark.parametrize("kernel", ["boxcar", "bisquare"])
@pytest.mark.parametrize(("spacing", "origin"), [(1, 0), (0.1, 0), (0.3, 5_500_000)])
def test_ties_on_a_grid_are_treated_alike(kernel, spacing, origin):
    cells = np.column_stack(np.divmod(np.arange(120), 12))
    D = oracle.distances(cells, cells)
    for bandwidth, expected in [
        (11, oracle.weights(D, 11, kernel)),
        (3.0 * spacing, oracle.weights(D, 3, kernel, False)),
    ]:
        model = GWPCA(2, kernel, bandwidth, bandwidth == 11).fit(X, cells * spacing + origin)
        assert_array_equal(model.weights_ > 0, expected > 0)
        assert_allclose(model.weight_sums_, expected.sum(axis=1), rtol=1e-7)


def with_island():
    coords = COORDS.copy()
    coords[7] = [400, 50]
    return coords


def fit_with_one_warning(model, *data):
    with pytest.warns(UserWarning) as caught:
        model.fit(*data)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    return str(caught[0].message)


def assert_advice_serves(message, model, *data):
    serving = float(re.search(r"bandwidth=([\d.]+) would serve", message)[1])
    assert model.set_params(bandwidth=serving).fit(*data).valid_.all()


@pytest.mark.parametrize("kernel", ["bisquare", "gaussian", "exponential"])
@pytest.mark.parametrize("solver", ["auto", "full"])
def test_an_island_is_invalid(kernel, solver):
    model = GWPCA(2, kernel, 30 if kernel == "bisquare" else 15, False, svd_solver=solver)
    message = fit_with_one_warning(model, X, with_island())
    assert "1 of 120 locations" in message and "row 7" in message
    assert_array_equal(np.flatnonzero(~model.valid_), [7])
    for result in (model.loadings_, model.var_, model.local_pv_, model.focal_scores_):
        assert np.isnan(result[7]).all() and np.isfinite(result[model.valid_]).all()
    assert model.get_winning_variable()[7] == -1
    assert model.to_geodataframe().drop(columns="geometry").loc[7].isna().all()
    assert "1 invalid" in model.summary()
    for coords in (None, with_island()):
        with pytest.warns(UserWarning, match="1 of 120"):
            assert np.isnan(model.transform(X, coords)[7]).all()
    assert_advice_serves(message, model, X, with_island())


def test_grid_cells_far_from_the_data():
    model, cells = GWPCA(bandwidth=30, adaptive=False), [[50, 50], [500, 0], [0, 900]]
    message = fit_with_one_warning(model, X, COORDS, cells)
    assert_array_equal(model.valid_, [True, False, False])
    assert_advice_serves(message, model, X, COORDS, cells)


@pytest.mark.parametrize("scaling", [True, "local"])
def test_windows_with_no_variance(scaling):
    values = np.where(COORDS[:, :1] < 40, 0.1, X)
    model = GWPCA(bandwidth=10, scaling=scaling)
    message = fit_with_one_warning(model, values, COORDS)
    W = oracle.weights(oracle.distances(COORDS, COORDS), 10)
    assert_array_equal(model.valid_, oracle.fit(values, W, 2).valid)
    assert_advice_serves(message, model, values, COORDS)


def test_nothing_valid_is_an_error():
    with pytest.raises(ValueError, match=r"No location.*bandwidth=[\d.]+ would serve"):
        GWPCA(bandwidth=0.001, adaptive=False).fit(X, COORDS)
    with pytest.raises(ValueError, match="one place"):
        GWPCA(adaptive=False).fit(X, np.zeros((120, 2)))


@pytest.mark.parametrize("far", [400, 1e5])
def test_one_island_in_a_fixed_search(far):
    coords = COORDS.copy()
    coords[7] = [far, 50]
    model = GWPCA(adaptive=False)
    message = fit_with_one_warning(model, pd.DataFrame(X).rename(lambda i: f"r{i}"), coords)
    assert "forced wide" in message and "row 'r7'" in message
    assert model.valid_.all()
    assert np.isinf(model.cv_history_["score"][:2]).all()
    assert np.isfinite(model.cv_history_.set_index("bandwidth")["score"][model.bandwidth_])


def test_sites_metres_apart_at_a_large_northing():
    near = np.round(COORDS * 64) / 1024  # exact at any northing
    far = near + np.array([500_000, 5_500_000])
    expected, model = GWPCA().fit(X, near), GWPCA().fit(X, far)
    assert model.bandwidth_ == expected.bandwidth_
    assert_allclose(model.loadings_, expected.loadings_, atol=1e-9)
    assert_allclose(model.transform(X, far + 0.25), expected.transform(X, near + 0.25), atol=1e-9)


def test_longitude_and_latitude_however_given():
    wrapped = np.column_stack([(LONLAT[:, 0] + 180) % 360 - 180, LONLAT[:, 1]])
    pairs = np.broadcast_arrays(*LONLAT.T[:, :, None], *LONLAT.T[:, None, :])
    true = Geod(ellps="WGS84").inv(*pairs)[2]
    named = pd.DataFrame(wrapped, columns=["Longitude", "LAT"])
    for metric, tolerance, data in [
        ("auto", 3e-3, (points(wrapped, 4326),)),
        ("auto", 3e-3, (points(wrapped, 4326), wrapped)),
        ("auto", 3e-3, (X, named)),
        ("auto", 3e-3, (X, named[["LAT", "Longitude"]])),
        ("chordal", 3e-3, (X, LONLAT)),
        ("geodesic", 2e-5, (X, LONLAT)),
        ("geodesic", 2e-5, (points(wrapped, 4326).to_crs(3832),)),
    ]:
        model = GWPCA(2, "exponential", 3e5, False, metric=metric).fit(*data)
        assert_allclose(distances_seen(model, 3e5), true, rtol=tolerance)
        assert model.distance_unit_ == "metre"


def test_latitude_first_stays_so_for_bare_arrays():
    frame = pd.DataFrame(LONLAT[:, ::-1], columns=["lat", "lon"])
    model = GWPCA(bandwidth=40).fit(X, frame)
    assert_array_equal(model.geometry_.x, frame["lon"])
    assert_array_equal(model.transform(X, model.eval_coords_), model.focal_scores_)
    assert_array_equal(model.transform(X, frame[["lon", "lat"]]), model.focal_scores_)


def test_metres_are_never_taken_for_degrees():
    metres = COORDS * 1000
    model = GWPCA(bandwidth=40).fit(points(LONLAT, 4326), metres)
    assert_array_equal(model.loadings_, GWPCA(bandwidth=40).fit(X, metres).loadings_)
    with pytest.raises(ValueError, match="not longitude and latitude"):
        GWPCA().fit(points(metres, 4326))
    with pytest.raises(ValueError, match="no CRS to convert"):
        GWPCA().fit(X, metres, points(LONLAT, 4326))


def test_polygons_cut_at_180():
    frame = points(LONLAT, 4326)
    cut = shapely.MultiPolygon([shapely.box(177, 60, 180, 62), shapely.box(-180, 60, -179, 62)])
    frame.loc[0, "geometry"] = cut
    frame.loc[1, "geometry"] = shapely.Polygon([(179, 60), (-177, 60), (-177, 62), (179, 62)])
    frame.loc[2, "geometry"] = shapely.box(-180, -90, 180, -80)
    model = GWPCA(bandwidth=40).fit(frame)
    assert_allclose(model.eval_coords_[:3], [[179, 61], [-179, 61], [0, -85]])


@pytest.mark.parametrize(("crs", "unit"), [(2263, "US survey foot"), (2193, "metre")])
def test_feet_and_northing_first(crs, unit):
    coords = COORDS * 100 + ([1e6, 2e5] if crs == 2263 else [1.6e6, 5.3e6])
    frame = points(coords, crs)
    model = GWPCA(2, "exponential", 4000, False).fit(frame)
    assert_allclose(distances_seen(model, 4000), oracle.distances(coords, coords), atol=1e-8)
    assert unit in model.summary() and f"EPSG:{crs}" in model.summary()
    degrees = frame.to_crs(4326)
    named = pd.DataFrame({"lat": degrees.geometry.y, "lon": degrees.geometry.x})
    for elsewhere in (degrees, named):
        moved = GWPCA(2, "exponential", 4000, False).fit(frame, eval_coords=elsewhere)
        assert_allclose(moved.loadings_, model.loadings_, atol=1e-6)
        assert moved.to_geodataframe().crs == degrees.crs


def test_empty_or_missing_geometry():
    frame = points(COORDS).rename(lambda i: f"r{i}")
    frame.loc["r3", "geometry"], frame.loc["r8", "geometry"] = None, shapely.Polygon()
    with pytest.raises(ValueError, match="empty or missing in rows 'r3', 'r8'"):
        GWPCA().fit(frame)
    with pytest.raises(ValueError, match="missing or infinite in row 5"):
        GWPCA().fit(X, np.where(COORDS[5, 0] == COORDS, np.nan, COORDS))
    with pytest.raises(TypeError, match="coords must be numbers"):
        GWPCA().fit(X, [["a", "b"]] * 120)


def test_precomputed_distances():
    D, elsewhere = oracle.distances(COORDS, COORDS), COORDS[:30] + 1
    plain = GWPCA(adaptive=False).fit(X, COORDS)
    model = GWPCA(adaptive=False, metric="precomputed").fit(X, D)
    assert model.bandwidth_ == pytest.approx(plain.bandwidth_)
    assert_allclose(model.loadings_, plain.loadings_, atol=1e-9)
    across = oracle.distances(elsewhere, COORDS)
    assert_allclose(model.transform(X[:30], across), plain.transform(X[:30], elsewhere), atol=1e-9)
    with pytest.raises(ValueError, match="no geometry"):
        model.to_geodataframe()
    assert model.fit(points(COORDS, 2193), D).to_geodataframe().crs == "EPSG:2193"
    assert_allclose(model.fit(X, D, across).var_, plain.fit(X, COORDS, elsewhere).var_)
    for bad, message in [(D[:, 1:], "n × n"), (D + 1, "diagonal"), (-D, "negative")]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, bad)
    with pytest.raises(ValueError, match="119 columns"):
        model.fit(X, D, across[:, 1:])


@pytest.mark.heavy
def test_results_too_large_are_refused_before_allocating():
    values, coords = oracle.data(20_000, 2)
    model = GWPCA(1, bandwidth=15_000).fit(values, coords)
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"3.2 GB.*limit is 2 GB.*weights_at"):
        model.weights_  # noqa: B018
    with pytest.raises(ValueError, match=r"limit is 2 GB.*focal_scores_"):
        GWPCA(1, bandwidth=15_000, compute_scores=True).fit(values, coords)
    with pytest.raises(ValueError, match="limit is 16 GB"):
        GWPCA(400).fit(oracle.data(401, 400)[0], coords[:401], coords)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert np.count_nonzero(model.weights_at(5)) == 14_999

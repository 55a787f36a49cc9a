"""Awkward variables: the right answer, or an error that names the cause."""

import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from gwpca import GWPCA

X, COORDS = oracle.data()
FRAME = pd.DataFrame(X, columns=list("abcd"))
D = oracle.distances(COORDS, COORDS)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, "n/a", None, pd.NA])
def test_missing_or_text_names_the_column_and_the_count(bad):
    frame = FRAME.astype({"c": object})
    frame.loc[[4, 9, 11], "c"] = bad
    with pytest.raises(ValueError, match=r"'c' has 3 .* rows? 4"):
        GWPCA().fit(frame, COORDS)


@pytest.mark.parametrize(
    ("column", "error"),
    [
        (["007"] * 120, ValueError),
        (pd.Categorical(["x", "y"] * 60), ValueError),
        (pd.date_range("2020-01-01", periods=120), TypeError),
        (np.arange(120) + 1j, TypeError),
    ],
)
def test_columns_that_are_not_numbers(column, error):
    with pytest.raises(error, match="'e' has 120 text or other"):
        GWPCA().fit(FRAME.assign(e=column), COORDS)


def test_arrays_that_are_not_plain_numbers():
    with pytest.raises(ValueError, match="'Var_1' has 1 NaN"):
        GWPCA().fit(np.ma.masked_equal(X, X[3, 1]), COORDS)
    with pytest.raises(TypeError, match="dense"):
        GWPCA().fit(sparse.csr_array(X), COORDS)
    with pytest.raises(ValueError, match="more than one column named 'a'"):
        GWPCA().fit(FRAME.set_axis(list("abca"), axis=1), COORDS)


@pytest.mark.parametrize("scaling", [True, False, "local"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_constant_up_to_rounding(scaling, dtype):
    total = np.random.default_rng(0).dirichlet(np.ones(7), 120).astype(dtype).sum(axis=1)
    assert np.ptp(total) > 0
    for column in (0.1, 0, total):
        with pytest.raises(ValueError, match="'e': constant"):
            GWPCA(scaling=scaling).fit(FRAME.assign(e=column), COORDS)


def test_storage_changes_nothing_and_is_never_changed():
    whole = np.round(X * 100)
    locked = whole.copy()
    locked.flags.writeable = False
    expected = GWPCA().fit(whole.copy(), COORDS).loadings_
    frame = pd.DataFrame(whole)
    forms = [whole.astype(int), whole.astype("f4"), np.asfortranarray(whole), locked]
    forms += [whole.tolist(), whole.astype(">f8"), frame.astype("Int64"), frame.astype(object)]
    for form in forms:
        coords = np.asfortranarray(COORDS)
        assert_array_equal(GWPCA().fit(form, coords).loadings_, expected)
        assert_array_equal(np.asarray(form, float), whole)
        assert_array_equal(coords, COORDS)


def test_later_edits_to_the_input_do_not_reach_the_model():
    values, coords = X.copy(), COORDS.copy()
    model = GWPCA(bandwidth=40).fit(values, coords)
    before = model.transform(X[:5], COORDS[:5] + 1)
    values[:], coords[:] = 0, 0
    assert_array_equal(model.transform(X[:5], COORDS[:5] + 1), before)


@pytest.mark.parametrize("solver", ["auto", "full"])
def test_collinear_columns_and_short_windows(solver):
    collinear = np.column_stack([X, X[:, 0] + X[:, 1], -3 * X[:, 2]])
    for k, rank in [(60, 4), (5, 3)]:
        model = GWPCA(bandwidth=k, svd_solver=solver).fit(collinear, COORDS)
        oracle.assert_matches(model, oracle.fit(collinear, oracle.weights(D, k), 2))
        assert (model.var_[:, rank:] == 0).all()
        assert (model.var_ >= 0).all()


@pytest.mark.parametrize("q", [1, 3])
def test_unscaled_columns_a_million_times_apart(q):
    wide = X * [1e6, 1, 1e3, 1]
    expected = oracle.fit(wide, oracle.weights(D, 50), q, scaling=False)
    model = GWPCA(q, bandwidth=50, scaling=False).fit(wide, COORDS)
    assert_allclose(model.var_, expected.var, rtol=1e-7)
    assert_allclose(oracle.like(model.loadings_, expected.loadings), expected.loadings, atol=1e-9)


@pytest.mark.parametrize("scaling", [True, False, "local"])
@pytest.mark.parametrize("apart", [0, 1000])
def test_local_mean_a_million_times_the_local_spread(scaling, apart):
    east = COORDS[:, :1] > 50
    values, coords = X + 1e6 * east, COORDS + apart * east
    W = oracle.weights(oracle.distances(coords, coords), 20)
    model = GWPCA(1, bandwidth=20, scaling=scaling).fit(values, coords)
    expected = oracle.fit(values, W, 1, scaling)
    assert_allclose(model.var_[:, 0], expected.var[:, 0], rtol=1e-8)
    assert_allclose(oracle.like(model.loadings_, expected.loadings), expected.loadings, atol=1e-8)


def test_search_with_nothing_to_minimise():
    with pytest.raises(ValueError, match=r"every bandwidth scores 0.*n_components below 4"):
        GWPCA(4).fit(X, COORDS)
    shares = np.random.default_rng(0).dirichlet(np.ones(5), 120)
    for table in (shares, np.round(100 * shares, 1)):
        with pytest.raises(ValueError, match=r"same total.*'reconstruction'"):
            GWPCA(scaling=False).fit(table, COORDS)
    assert GWPCA(scaling=False, criterion="reconstruction").fit(shares, COORDS).valid_.all()
    assert GWPCA(4, bandwidth=30).fit(X, COORDS).cumulative_pv_ == pytest.approx(100)


def test_tiny_units_do_not_end_the_search_early():
    assert GWPCA(scaling=False).select_bandwidth(X * 1e-6, COORDS) == GWPCA(
        scaling=False
    ).select_bandwidth(X, COORDS)


def test_one_component():
    model = GWPCA(1).fit(FRAME, COORDS)
    assert model.loadings_.shape == (120, 4, 1)
    assert_array_equal(model.to_frame()["local_CP"], model.local_pv_[:, 0])
    assert model.transform(FRAME, COORDS + 1).shape == (120, 1)
    assert "PC1" in model.summary() and "PC2" not in model.summary()


def test_transform_matches_columns_by_name():
    model = GWPCA(bandwidth=40).fit(FRAME, COORDS)
    assert_array_equal(model.transform(FRAME[list("dbca")]), model.focal_scores_)
    assert_array_equal(model.transform(FRAME.assign(name="x")), model.focal_scores_)
    for frame in (FRAME.rename(columns={"b": "B"}), FRAME.drop(columns="b")):
        with pytest.raises(ValueError, match="lacks 'b'"):
            model.transform(frame)
    with pytest.raises(ValueError, match="3 features"):
        model.transform(X[:, :3])


def test_different_indexes_are_not_matched_by_position():
    coords = pd.DataFrame(COORDS)
    with pytest.raises(ValueError, match="different indexes"):
        GWPCA().fit(FRAME, coords[::-1])
    model = GWPCA(bandwidth=40).fit(FRAME, coords)
    with pytest.raises(ValueError, match="different indexes"):
        model.transform(FRAME, coords[::-1])
    with pytest.raises(ValueError, match="another order"):
        model.transform(FRAME[::-1])


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"n_components": 0}, ValueError, "at least 1"),
        ({"n_components": 5}, ValueError, "only 4 variables"),
        ({"n_components": 1.5}, TypeError, "whole number"),
        ({"kernel": "gausian"}, ValueError, "Did you mean 'gaussian'"),
        ({"kernel": lambda d, h: -d}, ValueError, "0 or more"),
        ({"bandwidth": "auto"}, ValueError, "'cv' or a number"),
        ({"bandwidth": True}, TypeError, "must be a number"),
        ({"bandwidth": 121}, ValueError, "2 to 120.*adaptive=False"),
        ({"bandwidth": 20.5}, ValueError, "whole number"),
        ({"bandwidth": np.nan, "adaptive": False}, ValueError, "above 0"),
        ({"bandwidth_bounds": (50, 20)}, ValueError, "in order"),
        ({"bandwidth_bounds": 50}, ValueError, "a pair"),
        ({"bandwidth_bounds": (2, 3)}, ValueError, "No bandwidth up to 3"),
        ({"adaptive": "no"}, TypeError, "True or False"),
        ({"scaling": "global"}, ValueError, "'local'"),
        ({"metric_params": {"p": 1}}, ValueError, "no parameter 'p'"),
        ({"metric_params": 1}, TypeError, "a dict"),
        ({"metric": "minkowski", "metric_params": {"p": 0}}, ValueError, "power"),
        ({"metric": "minkowski", "metric_params": {"theta": "n"}}, ValueError, "radians"),
        ({"anchor": "e"}, ValueError, "not among the variables"),
        ({"anchor": "a", "sign": "largest"}, ValueError, "no room"),
        ({"n_jobs": 0}, ValueError, "cannot be 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_parameters(params, error, message):
    with pytest.raises(error, match=message):
        GWPCA(**params).fit(FRAME, COORDS)


def test_shapes_that_cannot_work():
    for values, coords, message in [
        (X[:2], COORDS[:2], "at least 3 rows"),
        (X[:, :1], COORDS, "two variables"),
        (FRAME[:0], COORDS[:0], "empty"),
        (X, COORDS[:-1], "120 rows and coords has 119"),
        (X, None, "pass coords"),
        (X, COORDS[:, 0], "one row for each"),
        (X, D, "precomputed"),
        (np.tile(X, 126), COORDS, "504 variables, and the limit is 500"),
    ]:
        with pytest.raises(ValueError, match=message):
            GWPCA().fit(values, coords)

"""Breaks: the exact optimum, the other schemes, awkward values, and the file format."""

import json
from itertools import combinations

import mapclassify
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gwpca import Breaks
from gwpca.maps.breaks import UNNAMED, load_breaks, save_breaks
from gwpca.maps.schemes import SCHEMES


@pytest.fixture
def skewed():
    return np.random.default_rng(0).lognormal(size=120)


def error_of(values, breaks):
    classes = breaks.classify(values)
    return sum(np.var(values[classes == c]) * np.sum(classes == c) for c in np.unique(classes))


def least_error(values, k):
    """Try every way to cut the sorted values."""
    ordered = np.sort(values)
    return min(
        sum(np.var(group) * len(group) for group in np.split(ordered, cuts))
        for cuts in combinations(range(1, len(ordered)), k - 1)
    )


@given(st.lists(st.integers(-40, 40), min_size=4, max_size=9), st.integers(1, 4))
def test_fisher_jenks_is_the_optimum(values, k):
    values = np.array(values, float)
    assert error_of(values, Breaks.fit(values, k)) == pytest.approx(least_error(values, k))


def test_fisher_jenks_agrees_with_mapclassify_on_well_conditioned_data(skewed):
    assert_array_equal(Breaks.fit(skewed).edges[1:], mapclassify.FisherJenks(skewed, 5).bins)


@pytest.mark.parametrize(("level", "spread"), [(99, 0.1), (5.5e6, 1e-3), (1e15, 1e6), (0, 1e-12)])
def test_large_values_with_a_small_spread(level, spread):
    values = level + spread * np.random.default_rng(1).normal(size=14)
    breaks = Breaks.fit(values, 4)
    assert error_of(values, breaks) == pytest.approx(least_error(values, 4), rel=1e-6, abs=0)
    shown = [float(label.split(" to ")[-1]) for label in breaks.labels]
    assert len(set(shown)) == 4
    assert_allclose(shown, breaks.edges[1:], rtol=0, atol=spread / 5)


@pytest.mark.parametrize("outlier", [-3.4e38, -1e12, 1e12])
def test_a_distant_outlier_does_not_blur_the_other_classes(skewed, outlier):
    edges = Breaks.fit(np.r_[skewed, outlier], 5).edges
    assert set(Breaks.fit(skewed, 4).edges[1:-1]) <= set(edges)


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, None, 8, 9],
        [1, 2, np.inf, 8, 9],
        pd.array([1, 2, pd.NA, 8, 9], "Int64"),
        pd.Series([1, 2, pd.NA, 8, 9], dtype=object),
        np.ma.masked_equal([1, 2, -9999, 8, 9], -9999),
    ],
)
def test_missing_values_are_left_out_and_get_class_minus_one(values):
    breaks = Breaks.fit(values, 2)
    assert breaks.edges.tolist() == [1, 2, 9]
    assert breaks.classify(values).tolist() == [0, 0, -1, 1, 1]


@pytest.mark.parametrize("scheme", ["fisher_jenks", "quantiles", "equal_interval"])
def test_fewer_distinct_values_than_classes(scheme):
    breaks = Breaks.fit([3, 1, 1, 7, 3], 5, scheme)
    assert breaks.classify([1, 3, 7]).tolist() == [0, 1, 2]
    assert breaks.labels == ["1", "> 1 to 3", "> 3 to 7"]
    assert Breaks.fit([2.5] * 4, 5, scheme).labels == ["2.5"]


def test_classes_are_closed_above_and_open_at_the_ends():
    breaks = Breaks([0, 1, 2, 3])
    assert breaks.classify([[-5, 0, 1], [1.01, 3, 50]]).tolist() == [[0, 0, 0], [1, 2, 2]]
    assert breaks.extent([-5, np.nan, 2]).tolist() == [-5, 1, 2, 3]


@pytest.mark.parametrize("scheme", ["Quantiles", "equal_interval", "MaximumBreaks"])
def test_other_schemes_are_mapclassifys(skewed, scheme):
    expected = mapclassify.classify(skewed, scheme.replace("_", ""), k=4)
    assert_array_equal(Breaks.fit(skewed, 4, scheme).classify(skewed), expected.yb)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_covers_the_values(skewed, scheme):
    values = skewed[:20] - 1
    breaks = Breaks.fit(values, 3, scheme)
    assert breaks.edges[0] <= values.min() < values.max() <= breaks.edges[-1]
    assert len(set(breaks.labels)) == breaks.k > 1


def test_signed_median():
    breaks = Breaks.fit([-5, -2, -1, 1, 3, 4, 20], scheme="signed_median")
    assert breaks.edges.tolist() == [-5, -2, 0, 3.5, 20]
    assert breaks.labels == ["very low", "low", "high", "very high"]
    assert Breaks.fit([1, 2, 3], scheme="signed_median").labels == ["high", "very high"]
    assert Breaks.fit([-1, 2, 3], scheme="signed_median").labels == ["low", "high", "very high"]


@pytest.mark.parametrize("k", [6, 7])
def test_symmetric_classes_mirror(skewed, k):
    breaks = Breaks.fit(skewed - 1, k, "symmetric")
    assert breaks.k == k
    assert_array_equal(breaks.classify(1 - skewed), k - 1 - breaks.classify(skewed - 1))


def test_symmetric_classes_show_the_sign_and_not_the_rounding_of_equal_loadings():
    values = np.sqrt(0.5) * np.array([-1, 1, 1 + 1e-15, 1 - 1e-15])
    assert Breaks.fit(values, 7, "symmetric").classify(values).tolist() == [0, 2, 2, 2]


def test_transitions():
    breaks = Breaks([0, 1, 2])
    before = pd.Series([0.5, 0.5, 1.5, np.nan], list("abcd"))
    after = pd.Series([0.7, 9, 1.9, 1], list("abcd"))
    for later in (after, after[::-1], after.set_axis(list("efgh")), after.to_numpy()):
        assert breaks.transitions(before, later).tolist() == [[1, 1], [0, 1]]
    with pytest.raises(ValueError, match="4 values and after has 3"):
        breaks.transitions(before, after.to_numpy()[:3])
    with pytest.raises(ValueError, match="only some of their labels"):
        breaks.transitions(before, after[:2])
    assert breaks.transitions(*before.align(after[:2])).tolist() == [[1, 1], [0, 0]]


def test_breaks_are_frozen():
    edges = np.array([0.0, 1.0])
    breaks = Breaks(edges)
    edges[1] = 5
    assert breaks.edges[1] == 1
    with pytest.raises(ValueError, match="read-only"):
        breaks.edges[0] = -1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Breaks.fit([np.nan, None]), "every value is missing"),
        (lambda: Breaks.fit(["a", "b"]), "must be numbers"),
        (lambda: Breaks.fit(pd.date_range("2020", periods=3)), "must be numbers"),
        (lambda: Breaks.fit([1, 2], k=0), "whole number"),
        (lambda: Breaks.fit([1, 2], k=2.5), "whole number"),
        (lambda: Breaks.fit([1, 2], scheme="jenx"), "fisher_jenks"),
        (lambda: Breaks([0, 2, 1]), "must increase"),
        (lambda: Breaks([0, np.inf]), "finite"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_json_keeps_every_digit(skewed, tmp_path):
    breaks, path = Breaks.fit(skewed - 1, scheme="signed_median"), tmp_path / "breaks.json"
    breaks.to_json(path)
    assert Breaks.from_json(path) == breaks
    assert load_breaks(path) == {UNNAMED: breaks}
    assert json.loads(path.read_text())["format_version"] == 1


def test_a_file_of_several_sets(tmp_path):
    sets, path = {"loadings": Breaks([-1, 0, 1]), "local_CP": Breaks([50, 90])}, tmp_path / "b.json"
    save_breaks(sets, path)
    assert load_breaks(path) == sets
    assert Breaks.from_json(path) == sets["loadings"]
    assert Breaks.from_json(path, "local_CP") == sets["local_CP"]
    with pytest.raises(ValueError, match="holds loadings, local_CP"):
        Breaks.from_json(path, "scores")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format_version": 2, "edges": [0, 1]}', "Upgrade gwpca"),
        ('{"edges": [0, 1]}', "no 'format_version'"),
        ('{"format_version": 1}', "no 'edges'"),
        ('{"format_version": 1, "edges": [1, 0]}', "must increase"),
        ('{"format_version": 1, "breaks": [1]}', "not a breaks file"),
        ('{"format_version": 1, "ed', "not a breaks file"),
        ("[0, 1]", "not a breaks file"),
    ],
)
def test_a_newer_or_broken_file(tmp_path, text, message):
    (tmp_path / "b.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        Breaks.from_json(tmp_path / "b.json")

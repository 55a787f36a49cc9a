"""The global PCA against a worked SPSS example."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gwpca import global_pca


@pytest.fixture(scope="module")
def districts(reference):
    return pd.read_csv(reference / "districts.csv", index_col="district")


def test_the_worked_example(districts):
    pca = global_pca(districts)
    assert_allclose(pca.variance["eigenvalue"], [3.697, 1.092, 0.127, 0.083, 0.001], atol=5e-4)
    assert pca.n_components == 2
    assert_allclose(pca.variance["percent"][:2], [73.936, 21.832], atol=5e-4)
    matrix = [[0.991, 0.957, 0.348, 0.879, 0.950], [0.051, 0.156, 0.929, -0.418, -0.165]]
    assert_allclose(pca.component_matrix.T, matrix, atol=5e-4)
    coefficients = [[0.268, 0.259, 0.094, 0.238, 0.257], [0.047, 0.143, 0.851, -0.383, -0.151]]
    assert_allclose(pca.score_coefficients.T, coefficients, atol=5e-4)
    assert_allclose(pca.scores.loc[[1, 9]], [[-1.1018, -0.2168], [1.8375, 0.6859]], atol=0.002)


def test_the_tables_agree_with_pandas(districts):
    pca = global_pca(districts, 5)
    assert_allclose(pca.correlation, districts.corr(), atol=1e-14)
    described = districts.describe().T[["mean", "std", "min", "max", "count"]]
    assert_allclose(pca.descriptives, described)
    assert_allclose(pca.scores.cov(), np.eye(5), atol=1e-10)
    assert_allclose(pca.communalities, 1)
    assert "73.936" in str(pca)


@pytest.mark.parametrize(("rule", "kept"), [(1, 1), (4, 4), (0.7, 1), (0.96, 3), (1.0, 5)])
def test_a_count_or_a_share(districts, rule, kept):
    assert list(global_pca(districts, rule).scores) == [f"PC{c + 1}" for c in range(kept)]


@pytest.mark.parametrize("rule", [0, 6, 1.5, 80.0, "elbow", None, True])
def test_other_rules_are_refused(districts, rule):
    with pytest.raises((ValueError, TypeError), match="n_components"):
        global_pca(districts, rule)


def test_kaisers_rule_keeps_one_of_uncorrelated_variables():
    assert global_pca([[1, 1], [1, -1], [-1, 1], [-1, -1]]).n_components == 1


def test_a_component_without_variance_is_never_scaled_up(districts):
    table = districts.assign(total=districts.sum(axis=1))
    assert global_pca(table, 1.0).n_components == 5
    with pytest.raises(ValueError, match="only 5 have any variance"):
        global_pca(table, 6)


def test_a_large_level_costs_no_digits():
    values = np.random.default_rng(0).integers(0, 99, (50_000, 3)).cumsum(axis=1)
    assert_allclose(global_pca(values + 1e12).correlation, np.corrcoef(values.T), atol=1e-12)

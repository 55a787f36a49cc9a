"""Diagnostics, outlier distances, local statistics and the bandwidth profile."""

import json

import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

from gwpca import GWPCA, Evidence, bandwidth_profile, diagnostics, local_statistics, outliers

X, COORDS = oracle.data()
D = oracle.distances(COORDS, COORDS)


def test_dublin_diagnostics(dublin_model, dublin_variables):
    model, table = dublin_model, diagnostics(dublin_model)
    W = oracle.weights(oracle.distances(model.eval_coords_, model.eval_coords_), 131)
    size, var = W.sum(axis=1) ** 2 / (W**2).sum(axis=1), model.var_
    assert (table["margin_PC1"] < 0.05).sum() == 144
    assert_allclose(table["effective_sample_size"], size)
    window = (model.X_processed_ - model.local_means_[0]) * np.sqrt(W[0])[:, None]
    assert table["condition_number"][0] == pytest.approx(np.linalg.cond(window))
    assert_array_equal(table["components_for_80"] <= 3, model.cumulative_pv_ >= 80)
    gap = np.minimum(var[:, 0] - var[:, 1], var[:, 1] - var[:, 2])
    assert_allclose(table["gap_PC2"], gap)
    assert_array_equal(table["separable_PC2"], gap > var[:, 1] * np.sqrt(2 / size))
    second = np.argsort(-np.abs(model.loadings_[:, :, 2]))[:, 1]
    assert_array_equal(table["runner_up_PC3"], np.array(dublin_variables)[second])
    cosines = np.abs(model.loadings_[:, :, 0] @ model.pca_global_.components_[0])
    assert_allclose(np.cos(np.radians(table["angle_PC1"])), cosines)
    near = KDTree(model.eval_coords_).query(model.eval_coords_, 7)[1]
    opposed = np.einsum("ia,ika->ik", model.loadings_[:, :, 2], model.loadings_[near, :, 2]) < 0
    assert set(np.flatnonzero(table["seam_PC3"])) == {*near[opposed], *np.nonzero(opposed)[0]}
    assert not table["seam_PC1"].any()


def test_effective_size_of_a_window_of_faint_weights():
    far = np.array([[50.0, 400.0], [50, 50]])
    W = oracle.weights(oracle.distances(far, COORDS), 25, "gaussian", False)
    table = diagnostics(GWPCA(1, "gaussian", 25, False).fit(X, COORDS, far))
    assert_allclose(table["effective_sample_size"], W.sum(axis=1) ** 2 / (W**2).sum(axis=1))


@pytest.mark.parametrize("scaling", [True, "local"])
def test_outlier_distances(scaling):
    table = outliers(GWPCA(bandwidth=40, scaling=scaling).fit(X, COORDS))
    local = oracle.fit(X, oracle.weights(D, 40) * (1 - np.eye(120)), 2, scaling)
    deviations = (local.Z - local.means) / local.scales
    scores = np.einsum("ia,iac->ic", deviations, local.loadings)
    within = np.sqrt((scores**2 / local.var[:, :2]).sum(axis=1))
    beyond = np.sqrt((deviations**2).sum(axis=1) - (scores**2).sum(axis=1))
    assert_allclose(table[["score_distance", "orthogonal_distance"]].T, [within, beyond])
    powers = beyond ** (2 / 3)
    limit = np.median(powers) + 1.96 * 1.4826 * np.median(np.abs(powers - np.median(powers)))
    assert_array_equal(table["outlier"], (within**2 > 7.3778) | (powers > limit))


def test_all_components_leave_no_orthogonal_distance():
    assert (outliers(GWPCA(4, bandwidth=40).fit(X, COORDS))["orthogonal_distance"] == 0).all()
    with pytest.raises(ValueError, match="Widen"):
        outliers(GWPCA(2, "boxcar", 3).fit(X, COORDS))


def test_local_statistics_equal_gwss(reference):
    cases = json.loads((reference / "gwmodel.json").read_text())
    expected = next(case for case in cases if case.get("summary_statistics"))["expected"]
    data = pd.read_csv(reference / "scatter.csv")
    table = local_statistics(GWPCA(3).fit(data.iloc[:, 2:], data.iloc[:, :2]))
    assert table.shape == (120, len(expected["summary_statistics"]))
    for name, values in expected["summary_statistics"].items():
        left, right = name.split("_")
        ours = {"LM": f"mean_{left}", "LSD": f"sd_{left}"}.get(
            right, f"corr_{right.replace('.', '_')}"
        )
        assert_allclose(table[ours].iloc[expected["rows"]], values, rtol=0, atol=1e-8)


def test_local_statistics_of_a_variable_constant_in_part():
    values = np.column_stack([X, np.where(COORDS[:, 0] < 50, 0.1, 1e6 + X[:, 0])])
    model = GWPCA(bandwidth=12).fit(values, COORDS)
    table = local_statistics(model)
    flat = np.array([np.ptp(values[w > 0, -1]) == 0 for w in model.weights_])
    spread = [np.sqrt(np.cov(values[:, -1], aweights=w, ddof=0)) for w in model.weights_]
    assert_allclose(table["sd_Var_4"], spread, rtol=1e-8, atol=1e-12)
    assert_array_equal(table["corr_Var_0_Var_4"].isna(), flat)


@pytest.mark.heavy
def test_dublin_profile(dublin, dublin_variables):
    estimator = GWPCA(3)
    profile = bandwidth_profile(estimator, dublin[dublin_variables], dublin[["X", "Y"]])
    scores = profile.set_index("bandwidth")["gwmodel"]
    assert list(scores.index) == list(range(2, 323))
    assert scores.loc[15:].idxmin() == 120
    assert scores[131] == pytest.approx(610.6124933894) and scores[4] == np.inf
    assert not hasattr(estimator, "bandwidth_")


def test_profile_of_fixed_bandwidths():
    profile = bandwidth_profile(GWPCA(adaptive=False), X, COORDS, [70, 40])
    for _, row in profile.iterrows():
        W = oracle.weights(D, row["bandwidth"], adaptive=False)
        for criterion in ("gwmodel", "reconstruction"):
            assert row[criterion] == pytest.approx(oracle.cv_scores(X, W, D, 2, criterion).sum())
    default = bandwidth_profile(GWPCA(adaptive=False), X, COORDS)["bandwidth"]
    assert (len(default), default.max()) == (50, pytest.approx(D.max()))
    with pytest.raises(ValueError, match="empty"):
        bandwidth_profile(GWPCA(), X, COORDS, [])


def test_all_evidence_reaches_the_summary_despite_an_island():
    coords = np.vstack([[500, 500], COORDS[1:]])
    with pytest.warns(UserWarning, match="row 0"):
        model = GWPCA(1, bandwidth=40, adaptive=False).fit(X, coords)
        kinds = dict.fromkeys(["diagnostics", "outliers", "statistics", "profile"], True)
        evidence = Evidence.gather(model, permutations=9, **kinds)
    assert evidence.statistics.loc[0].isna().all() and np.isnan(evidence.diagnostics["gap_PC1"][0])
    text = model.summary(evidence)
    for heading in ["Stationarity", "in doubt", "Outliers: ", "correlations that", "least score"]:
        assert heading in text
    assert model.summary(Evidence()) == model.summary()

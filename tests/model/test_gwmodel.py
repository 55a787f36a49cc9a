"""The answers of R's GWmodel 2.3-3."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import like

from gwpca import GWPCA

CASES = json.loads((Path(__file__).parents[1] / "reference/gwmodel.json").read_text())


@pytest.mark.parametrize("solver", ["auto", "full"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, solver, reference, dublin, dublin_variables):
    if case["input"] == "dublin":
        X, coords = dublin[dublin_variables], dublin[["X", "Y"]]
    else:
        table = pd.read_csv(reference / f"{case['input']}.csv")
        X, coords = table.iloc[:, 2:], table.iloc[:, :2]
    params = {name: value for name, value in case.items() if name in GWPCA().get_params()}
    model = GWPCA(**params, svd_solver=solver).fit(X, coords, case.get("eval_coords"), True)

    expected = case["expected"]
    rows, loadings = expected["rows"], np.array(expected["loadings"])
    assert model.bandwidth_ == pytest.approx(expected["bandwidth"], rel=1e-11)
    assert_allclose(like(model.loadings_[rows], loadings), loadings, rtol=0, atol=1e-8)
    assert_allclose(model.local_pv_[rows], expected["local_pv"], rtol=0, atol=1e-8)
    with_their_divisor = model.var_ * (model.weight_sums_ / model.weight_sums_[-1])[:, None]
    assert_allclose(with_their_divisor[rows], expected["gwmodel_var"], rtol=0, atol=1e-8)
    if "cv_scores" in expected:
        assert_allclose(model.cv_scores_[rows], expected["cv_scores"], rtol=0, atol=1e-8)
        assert model.cv_scores_.sum() == pytest.approx(expected["cv_total"], abs=1e-8)
    if "history" in expected:
        tried = dict(expected["history"])
        assert_allclose(model.cv_history_["bandwidth"], list(tried), rtol=1e-11)
        assert_allclose(model.cv_history_["score"], list(tried.values()), rtol=0, atol=1e-8)


def test_published_dublin_figures(dublin_model):
    assert dublin_model.bandwidth_ == 131
    spread = dublin_model.cumulative_pv_.min(), dublin_model.cumulative_pv_.max()
    assert spread == pytest.approx((73.05005, 89.09086), abs=1e-5)
    assert dublin_model.to_frame()["win_var_PC1"].value_counts().to_dict() == {
        "LARent": 94,
        "DiffAdd": 67,
        "Age45_64": 45,
        "Unempl": 38,
        "Age25_44": 36,
        "LowEduc": 23,
        "Age18_24": 19,
    }
    percent = 100 * dublin_model.pca_global_.explained_variance_ratio_
    assert_allclose(percent, [36.08, 25.59, 11.92, 10.53, 6.89, 3.68, 3.11, 2.20], atol=0.006)

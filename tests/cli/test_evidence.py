"""Evidence from the command line, against the same calls in Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gwpca as library
from gwpca import GWPCA, read_table

FIT = "fit scatter.csv --vars v1,v2,v3 --x x --y y --components 1 --bandwidth 60 --out out --quiet"
VARIABLES = ["v1", "v2", "v3"]


def test_every_kind_reaches_the_tables_the_summary_and_the_pictures(scatter, gwpca):
    scatter.loc[4, "v2"] = None
    scatter.to_csv("scatter.csv", index=False)
    kinds = "--permutations 39 --seed 7 --diagnostics --outliers --local-statistics --profile"
    assert gwpca(f"{FIT} --drop-missing {kinds}")[0] == 0

    kept = scatter.dropna()
    model = GWPCA(1, bandwidth=60).fit(kept[VARIABLES], kept[["x", "y"]])
    test = library.stationarity_test(model, 39, random_state=7)
    tables = [library.diagnostics, library.outliers, library.local_statistics]
    expected = pd.concat([table(model) for table in tables], axis="columns").assign(
        local_p_PC1=test.local_pvalue, significant_PC1=test.local_significant
    )
    for results in (read_table("out/results.gpkg"), pd.read_csv("out/results.csv")):
        assert results.loc[4, expected.columns].isna().all()
        assert results["runner_up_PC1"].drop(4).tolist() == expected["runner_up_PC1"].tolist()
        numbers = expected.drop(columns="runner_up_PC1").astype(float)
        assert_allclose(results.loc[kept.index, numbers.columns].astype(float), numbers, 1e-9)
    profile = library.bandwidth_profile(model, kept[VARIABLES], kept[["x", "y"]])
    assert_allclose(pd.read_csv("out/profile.csv"), profile)

    for name in ("summary.txt", "report.html"):
        text = Path("out", name).read_text("utf-8")
        assert test.summary() in text
        for part in ("in doubt", "Outliers:", "Local means", "least score", "permutations: 7"):
            assert part in text
    pictures = {path.stem for path in Path("out").glob("*.png")}
    assert pictures > {"stationarity", "significance", "outliers", "bandwidth", "local_means"}
    assert pictures > {"winners_PC1_faded", "loadings_PC1_marked", "local_correlations"}


def test_outliers_get_their_own_files_beside_a_grid(scatter, gwpca):
    test = "--permutations 2 --reselect-bandwidth --bandwidth-bounds 50 60"
    assert gwpca(f"{FIT} --grid 9000 --outliers --robust {test}") == (0, "", [])
    model = GWPCA(1, bandwidth=60, robust=True).fit(scatter[VARIABLES], scatter[["x", "y"]])
    for name in ("outliers.gpkg", "outliers.csv"):
        table = read_table(f"out/{name}")
        np.testing.assert_array_equal(table["v1"], scatter["v1"])
        assert_allclose(table["score_distance"], library.outliers(model)["score_distance"])
    assert "outlier" not in read_table("out/results.gpkg")
    assert "a new search for each" in Path("out/summary.txt").read_text("utf-8")

    assert gwpca(FIT) == (0, "", [])
    assert not list(Path("out").glob("outliers*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--permutations -1", "not a whole number"),
        ("--permutations 2000000", "at most 1,000,000"),
        ("--seed 1.5", "not a whole number"),
        ("--reselect-bandwidth", "Add --permutations"),
    ],
)
def test_bad_options(scatter, gwpca, options, message):
    status, _, (error,) = gwpca(f"{FIT} {options}")
    assert status == 2
    assert message in error


def test_statistics_too_wide_for_a_geopackage_are_refused_before_the_fit(scatter, fitted):
    names = [f"w{number}" for number in range(61)]
    scatter.assign(**dict.fromkeys(names, 0)).to_csv("wide.csv")
    with pytest.raises(ValueError, match="61 variables give more than the 1,998 columns"):
        fitted(f"wide.csv --vars {','.join(names)} --x x --y y --local-statistics")

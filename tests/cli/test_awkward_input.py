"""Awkward data, places and files, as they reach the command line."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import oracle
import pandas as pd
import pytest
import shapely
from numpy.testing import assert_allclose

from gwpca import read_table

VARIABLES = ["v1", "v2", "v3"]
PLAIN = "in.csv --vars v1,v2,v3 --x x --y y"
ONE = f"{PLAIN} --components 1"


def as_shares(table):
    sizes = table[VARIABLES].abs()
    return table.assign(**sizes.div(sizes.sum(axis="columns"), axis="index"))


def with_island(table):
    return table.assign(x=table["x"] + 1e7 * (table.index == 6))


def assert_is_the_oracles(model, table, scaling=True):
    places = table[["x", "y"]].to_numpy()
    W = oracle.weights(oracle.distances(places, places), model.bandwidth_, model.kernel)
    oracle.assert_matches(model, oracle.fit(table[VARIABLES], W, model.n_components, scaling))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(v2=t["v2"].mask(t.index < 2, np.inf)), "", "'v2' has 2 missing"),
        (lambda t: t.assign(v2=0.1), "", "'v2': constant up to rounding"),
        (lambda t: t.assign(v2=as_shares(t)[VARIABLES].sum(axis=1)), "", "'v2': constant"),
        (lambda t: t, "--components 3", "Give the bandwidth, or use --components below 3"),
        (as_shares, "--components 1 --scaling none", "Use --criterion reconstruction"),
        (lambda t: t, "--fixed --bandwidth 1", "No location can be decomposed"),
    ],
)
def test_what_cannot_be_fitted_is_refused(scatter, gwpca, change, options, message):
    change(scatter).to_csv("in.csv", index=False)
    status, _, errors = gwpca(f"fit {PLAIN} {options} --out out")
    assert status == 2 and len(errors) == 1 and message in errors[0]
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda t: t.assign(v1=t["v1"].round().astype(int)), ""),
        (lambda t: t.assign(v3=t["v1"] + t["v2"]), ""),
        (lambda t: t.assign(v3=t["v3"] * 1e6), "--scaling none"),
        (lambda t: t.assign(v1=t["v1"] + 1e6 * (t["x"] > t["x"].median())), ""),
        (lambda t: t.assign(x=t["x"].iloc[t.index // 40].array, y=0), ""),
        (lambda t: t.assign(x=t.index // 10, y=t.index % 10), "--kernel boxcar"),
        (lambda t: t.assign(x=t["x"] / 1e4, y=5_500_000 + t["y"] / 1e4), ""),
    ],
    ids=["whole", "collinear", "unscaled", "far means", "repeated", "grid", "metres apart"],
)
def test_what_can_be_fitted_gives_the_oracles_answer(scatter, fitted, change, options):
    table = change(scatter)
    table.to_csv("in.csv", index=False)
    model = fitted(f"{PLAIN} --bandwidth 25 {options}")
    assert_is_the_oracles(model, table, scaling="none" not in options)


def test_shuffled_rows_give_the_same_results(scatter, fitted):
    scatter.to_csv("in.csv", index=False)
    first, shuffled = fitted(ONE), scatter.sample(frac=1, random_state=0)
    shuffled.to_csv("in.csv", index=False)
    assert (fitted(ONE).loadings_ == first.loadings_[shuffled.index]).all()


@pytest.mark.parametrize("kernel", ["bisquare", "gaussian"])
def test_an_island_stays_blank_with_one_warning(scatter, gwpca, kernel):
    with_island(scatter).to_csv("in.csv", index=False)
    status, _, errors = gwpca(f"fit {ONE} --kernel {kernel} --fixed --bandwidth 40000 --out out")
    (warning,) = (line for line in errors if "warning" in line)
    assert status == 0 and "1 of 120" in warning and "row 7" in warning
    assert "--bandwidth " in warning
    assert np.flatnonzero(read_table("out/results.csv")["local_CP"].isna()).tolist() == [6]


def test_a_fixed_search_names_the_island_that_forced_it_wide(scatter, fitted):
    with_island(scatter).to_csv("in.csv", index=False)
    with pytest.warns(UserWarning, match="forced wide.*row 7"):
        assert fitted(f"{ONE} --fixed").valid_.all()


def test_a_polygon_cut_at_180_degrees_stands_there(scatter, fitted):
    west = 170 + scatter.index.to_numpy() / 20
    shapes = shapely.box(west, -17, west + 0.05, -16)
    shapes[0] = shapely.multipolygons(shapely.box([179, -180], -17, [180, -179], -16))
    gpd.GeoDataFrame(scatter[VARIABLES], geometry=shapes, crs=4326).to_file("in.gpkg")
    model = fitted("in.gpkg --vars v1,v2,v3 --bandwidth 30")
    assert_allclose(np.abs(model.eval_coords_[0]), [180, 16.5])


def test_a_spreadsheet_as_people_save_it(scatter, fitted):
    table = scatter.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    Path("in.csv").write_text(f"Survey of 2020\n\n{table}\n;;;;;;\n", "utf-8-sig")
    assert_is_the_oracles(fitted(f"{ONE} --bandwidth 25"), scatter)


def test_codes_and_reserved_names_survive_in_order(scatter, gwpca):
    own = {"code": [f"{i:05}" for i in range(120)], "fid": range(120, 0, -1), "geom": "a", "X": 1}
    scatter.assign(**own).to_csv("in.csv", index=False)
    assert gwpca(f"fit {ONE} --bandwidth 25 --out out")[0] == 0
    for name, twin in [("results.csv", "X"), ("results.gpkg", "X_2")]:
        found = read_table(f"out/{name}")[["code", "fid", "geom", twin]]
        assert (found.to_numpy() == pd.DataFrame(own).to_numpy()).all()

import shutil
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

from gwpca import GWPCA, read_table, write_table
from gwpca.cli.grid import cover
from gwpca.datasets import load_georgia
from gwpca.maps.breaks import load_breaks

VARIABLES = ["v1", "v2", "v3"]
POINTS = "--vars v1,v2,v3 --x x --y y"
QUICK = f"{POINTS} --components 1 --bandwidth 40 --quiet"


def as_layer(table, crs=32630):
    return gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table["x"], table["y"]), crs=crs)


def test_dublin_gives_the_published_fit_on_its_own_polygons(
    gwpca, dublin, dublin_path, dublin_variables, tmp_path
):
    status, output, _ = gwpca(
        f"fit '{dublin_path}' --vars {','.join(dublin_variables)} --x X --y Y --components 3 "
        f"--out '{tmp_path}'"
    )
    assert status == 0
    assert "131 neighbours" in output
    results = gpd.read_file(tmp_path / "results.gpkg")
    own = dublin.columns.drop("geometry")
    pd.testing.assert_frame_equal(results.iloc[:, : len(own)], dublin[own])
    np.testing.assert_allclose(results.area, dublin.area)
    assert results["local_CP"].agg(["min", "max"]).tolist() == pytest.approx([73.05005, 89.09086])
    assert results["win_var_PC1"].value_counts()["LARent"] == 94
    table = read_table(tmp_path / "results.csv")
    assert list(table) == list(results.columns.drop("geometry"))
    np.testing.assert_array_equal(table["score_PC3"], results["score_PC3"])


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.zip", "a.parquet", "a.xlsx", "a.csv"])
def test_every_format_gives_the_same_fit(scatter, fitted, name):
    tabular = name in {"a.xlsx", "a.csv"}
    if name == "a.xlsx":
        scatter.to_excel(name, startrow=2, index=False)
    elif name == "a.csv":
        scatter.rename(columns=str.upper).to_csv(name, sep=";", decimal=",", encoding="utf-8-sig")
    elif name == "a.zip":
        write_table(as_layer(scatter), "parts/a.shp")
        shutil.make_archive("a", "zip", "parts")
    else:
        write_table(as_layer(scatter), name)
    model = fitted(f"{name} --vars v1,v2,v3 --crs 32630 --bandwidth 40" + tabular * " --x x --y y")
    expected = GWPCA(bandwidth=40).fit(scatter[VARIABLES], scatter[["x", "y"]])
    np.testing.assert_allclose(model.loadings_, expected.loadings_, atol=1e-10)
    assert model.crs_ == 32630


def test_longitude_and_latitude_are_measured_on_the_globe(scatter, fitted, reference):
    pacific = pd.read_csv(reference / "pacific.csv")
    pacific.to_csv("a.csv")
    write_table(as_layer(pacific.assign(x=pacific["lon"], y=pacific["lat"]), 4326), "a.geojson")
    expected = GWPCA(bandwidth=40, metric="chordal").fit(
        pacific[VARIABLES], pacific[["lon", "lat"]]
    )
    for source in ("a.csv --x lon --y lat", "a.geojson"):
        model = fitted(f"{source} --vars v1,v2,v3 --bandwidth 40")
        np.testing.assert_allclose(model.local_pv_, expected.local_pv_)
    with pytest.raises(ValueError, match="use --x lon --y lat"):
        fitted("a.csv --vars v1,v2,v3 --x lat --y lon")


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        (
            "--kernel Gaussian --fixed --bandwidth 2.5e4 --scaling none --sign largest --jobs 1",
            {
                "kernel": "gaussian",
                "adaptive": False,
                "bandwidth": 25e3,
                "scaling": False,
                "sign": "largest",
            },
        ),
        (
            "--criterion reconstruction --bandwidth-bounds 20 50 --anchor V2 --scaling local",
            {
                "criterion": "reconstruction",
                "bandwidth_bounds": (20, 50),
                "anchor": "v2",
                "scaling": "local",
            },
        ),
        (
            "--metric minkowski --power 1 --theta 0.5 --svd-solver full",
            {"metric": "minkowski", "metric_params": {"p": 1, "theta": 0.5}, "svd_solver": "full"},
        ),
    ],
)
def test_options_reach_the_estimator(scatter, fitted, options, parameters):
    model = fitted(f"scatter.csv {POINTS} {options}")
    expected = GWPCA(**parameters).fit(scatter[VARIABLES], scatter[["x", "y"]])
    assert parameters.items() <= model.get_params().items()
    np.testing.assert_allclose(model.loadings_, expected.loadings_, atol=1e-10)


def test_crs_labels_a_layer_only_if_it_fits(scatter, fitted):
    counties = load_georgia()
    centres = counties.centroid.to_crs(4326)
    write_table(counties, "stated.gpkg")
    counties = counties.assign(a=centres.x, b=centres.y).set_crs(None, allow_override=True)
    write_table(counties, "bare.gpkg")
    settings = "--vars PctBach,PctEld,PctPov --bandwidth 40"
    assert fitted(f"bare.gpkg {settings} --crs 26916").geometry_.crs == 26916
    assert fitted(f"bare.gpkg {settings} --crs 26916 --x X --y Y").geometry_.crs == 26916
    assert fitted(f"bare.gpkg {settings} --crs 4326 --x a --y b").geometry_.crs is None
    with pytest.raises(ValueError, match="--crs names another"):
        fitted(f"stated.gpkg {settings} --crs 4326")


def test_incomplete_rows_are_an_error_or_stay_blank_in_place(scatter, gwpca):
    holed = scatter.astype(object)
    holed.loc[0, "v1"], holed.loc[4, "v2"], holed.loc[9, "x"] = None, "<5", None
    holed.to_csv("holed.csv", index=False)
    status, _, errors = gwpca(f"fit holed.csv {QUICK} --out out")
    assert status == 2
    assert "'x' has 1 missing" in errors[0]
    assert "row 10" in errors[0]

    status, _, errors = gwpca(f"fit holed.csv {QUICK} --out out --drop-missing --cv-scores")
    note = "Rows left out for missing values: 3 (1, 5, 10)."
    assert (status, errors) == (0, [f"gwpca: warning: {note}"])
    assert note in Path("out/summary.txt").read_text("utf-8")
    kept = scatter.drop([0, 4, 9])
    expected = GWPCA(1, bandwidth=40).fit(kept[VARIABLES], kept[["x", "y"]], compute_cv=True)
    expected = expected.to_frame().assign(cv_score=expected.cv_scores_).reindex(scatter.index)
    for name in ("results.csv", "results.gpkg"):
        results = read_table(f"out/{name}")
        np.testing.assert_array_equal(results["v3"], scatter["v3"])
        assert results["v2"][4] == "<5"
        for column in ("local_CP", "cv_score"):
            np.testing.assert_allclose(results[column], expected[column])


def test_a_missing_geometry_is_never_dropped_quietly(scatter, fitted):
    layer = as_layer(scatter)
    layer.loc[2, "geometry"] = None
    write_table(layer, "a.gpkg")
    with pytest.raises(ValueError, match=r"missing in row 3.*--drop-missing"):
        fitted("a.gpkg --vars v1,v2,v3")


def test_a_file_of_locations_keeps_its_columns_and_crs(scatter, gwpca):
    sites = as_layer(scatter[["x", "y"]][:5]).to_crs(4326).assign(site=list("edcba"))
    write_table(sites, "sites.geojson")
    assert gwpca(f"fit scatter.csv {QUICK} --crs 32630 --at sites.geojson --out out")[0] == 0
    results = read_table("out/results.gpkg")
    assert (results["site"].tolist(), results.crs) == (list("edcba"), 4326)
    model = GWPCA(1, bandwidth=40).fit(scatter[VARIABLES], scatter[["x", "y"]])
    np.testing.assert_allclose(results["local_CP"], model.cumulative_pv_[:5], rtol=1e-6)


def test_locations_from_a_table_and_from_a_grid(scatter, fitted):
    scatter[["y", "x"]][:5].to_csv("sites.csv")
    at = fitted(f"scatter.csv {QUICK} --crs 32630 --at sites.csv")
    np.testing.assert_array_equal(at.eval_coords_, scatter[["x", "y"]][:5])
    cells = fitted(f"scatter.csv {QUICK} --crs 32630 --grid 2000").geometry_
    assert at.geometry_.crs == cells.crs == 32630
    hull = as_layer(scatter).union_all().convex_hull
    assert cells.centroid.within(hull).all()
    assert cells.area.sum() == pytest.approx(hull.area, rel=0.02)


def test_a_grid_follows_polygons_and_is_in_metres_across_the_antimeridian():
    corner = gpd.GeoSeries([shapely.box(0, 0, 2, 1), shapely.box(0, 1, 1, 2)])
    assert cover(corner, 1)[["x", "y"]].to_numpy().tolist() == [[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]]
    square = gpd.GeoSeries.from_xy([179.5, -179.5] * 2, [-0.5, -0.5, 0.5, 0.5], crs=4326)
    cells = cover(square, 11_200)  # a degree at the equator is 111 km
    assert len(cells) == 100
    assert (cells["x"].abs() > 179.5).all()


def test_a_rerun_reuses_breaks_drops_stale_maps_and_spares_the_users_files(scatter, gwpca):
    assert gwpca(f"fit scatter.csv {QUICK} --components 2 --bandwidth 70 --out out")[0] == 0
    first = load_breaks("out/breaks.json")
    Path("out/loadings_PC9.png").write_text("mine")
    write_table(as_layer(scatter), "out/results.gpkg", layer="roads")
    assert gwpca(f"fit scatter.csv {QUICK} --breaks out/breaks.json --out out")[0] == 0
    assert load_breaks("out/breaks.json") == first
    pictures = {path.name for path in Path("out").glob("loadings*")}
    assert pictures == {"loadings_PC1.png", "loadings_PC9.png"}
    assert set(pyogrio.list_layers("out/results.gpkg")[:, 0]) == {"results", "roads"}
    assert "score_PC2" not in read_table("out/results.gpkg", "results")


def test_an_output_that_is_the_input_is_refused(scatter, gwpca):
    before = Path(shutil.copy("scatter.csv", "results.csv")).read_bytes()
    status, _, errors = gwpca(f"fit results.csv {QUICK} --out .")
    assert status == 2
    assert "would replace the input" in errors[0]
    assert Path("results.csv").read_bytes() == before


def test_awkward_names_stay_text_and_no_column_is_lost(scatter, gwpca):
    names = ["=1+1", "<script>alert(1)</script>", "$a_$ & Дублин"]
    table = scatter.rename(columns=dict(zip(VARIABLES, names, strict=True)))
    table = table.assign(fid=table.index[::-1], geom="a", geometry="b", local_cp=7)
    table.to_csv("a.csv", index=False)
    status, _, errors = gwpca(f"fit a.csv {QUICK} --vars '{','.join(names)}' --out out")
    assert status == 0
    assert "ending _input" in errors[0]
    assert '"=1+1' not in Path("out/results.csv").read_text("utf-8")
    assert names[1] not in Path("out/report.html").read_text("utf-8")
    results = read_table("out/results.gpkg")
    assert results["fid"].tolist() == table["fid"].tolist()
    assert results.loc[0, ["geom", "geometry_input", "local_cp_input"]].tolist() == ["a", "b", 7]
    assert set(results["win_var_PC1"]) <= set(names) < set(results)


def test_a_table_takes_its_shapes_and_names_from_a_boundary_file(scatter, gwpca):
    table = scatter.assign(code=[f"{i:04}" for i in range(120)])
    table[["code", *VARIABLES]].to_csv("census.csv", index=False)
    boundaries = as_layer(table)[["code", "geometry"]].assign(Name="Ward " + table["code"])
    boundaries[::-1].to_file("b.gpkg")
    options = "--vars v1,v2,v3 --components 1 --bandwidth 40 --out out"
    assert gwpca(f"fit census.csv {options} --geometry b.gpkg --id code --label name")[0] == 0
    results = read_table("out/results.gpkg")
    expected = GWPCA(1, bandwidth=40).fit(scatter[VARIABLES], scatter[["x", "y"]])
    np.testing.assert_allclose(results["local_CP"], expected.cumulative_pv_)
    assert (results["Name"] == "Ward " + table["code"]).all()
    assert "--geometry needs --id" in gwpca(f"fit census.csv {options} --geometry b.gpkg")[2][0]

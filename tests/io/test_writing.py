import csv
import json
import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from gwpca import read_table, write_table
from gwpca.io.field_names import stored_names

LAYERS = [".gpkg", ".shp", ".geojson", ".parquet", ".geoparquet"]
AWKWARD = ["<script>", "$a$ & b", "=1+1", "@x", "-2+3", "+SUM(A1)", "'=kept", "Дублин", "人口"]


@pytest.fixture
def layer():
    return gpd.GeoDataFrame(
        {"code": ["03", "01", "02"], "rate": [0.125, np.nan, -7.5], "count": [3, 1, 2]},
        geometry=gpd.points_from_xy([500e3, 501e3, 502e3], [4e6, 4.1e6, 4.2e6]),
        crs=32616,
    )


def rows(frame):
    values = pd.DataFrame(frame).drop(columns="geometry", errors="ignore").astype(object)
    return values.where(values.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize("suffix", [*LAYERS, ".csv", ".GPKG"])
def test_every_row_and_column_reads_back(layer, tmp_path, suffix):
    write_table(layer, tmp_path / f"a{suffix}")
    back = read_table(tmp_path / f"a{suffix}")
    expected = layer.to_crs(4326) if suffix == ".geojson" else layer
    assert list(back) == list(layer)
    assert rows(back) == rows(layer)
    assert back.crs == (None if suffix == ".csv" else expected.crs)
    np.testing.assert_allclose(back.get_coordinates(), expected.get_coordinates(), rtol=1e-14)


@pytest.mark.parametrize("suffix", [*LAYERS, ".csv"])
def test_reserved_names_and_case_twins_survive_in_row_order(layer, tmp_path, suffix):
    layer = layer.assign(fid=[9, 2, 2], geom=list("cab"), id=[3, 1, 2], RATE=1.5, Geometry=4)
    layer = layer.assign(OGC_FID=[8, 7, 7], wkb_geometry="x")
    write_table(layer, tmp_path / f"a{suffix}")
    back = read_table(tmp_path / f"a{suffix}")
    assert rows(back) == rows(layer)
    names = stored_names(layer.columns, f"a{suffix}")
    assert {names[column] for column in layer if column != "geometry"} < set(back)


@pytest.mark.parametrize("suffix", [*LAYERS, ".csv"])
def test_unusual_types_are_written_and_the_frame_is_left_alone(tmp_path, suffix):
    square = shapely.box(0, 0, 1, 1)
    layer = gpd.GeoDataFrame(
        {
            "class": pd.Categorical(["low", None]),
            "nullable": pd.array([1, None], dtype="Int64"),
            "mixed": ["a", 2],
            "nothing": [None, None],
            2020: [1.5, 2.5],
        },
        geometry=[square, shapely.MultiPolygon([square, shapely.box(2, 2, 3, 3)])],
        crs=4326,
    ).set_axis(pd.Index(["p", "q"], name="place"))
    layer["centre"] = gpd.points_from_xy([1, 2], [3, 4])
    before = layer.copy()
    write_table(layer, tmp_path / f"a{suffix}")
    back = read_table(tmp_path / f"a{suffix}")
    assert rows(back[["place", "class", "nullable", "mixed", "nothing", "2020"]]) == [
        ["p", "low", 1, "a", None, 1.5],
        ["q", None, None, "2", None, 2.5],
    ]
    assert str(back["centre"][0]) == "POINT (1 3)"
    pd.testing.assert_frame_equal(layer, before)
    assert layer.geom_type.tolist() == ["Polygon", "MultiPolygon"]


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failed_write_leaves_the_earlier_file(layer, tmp_path, monkeypatch, suffix, error):
    write_table(layer, tmp_path / f"a{suffix}")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    write = pyogrio.write_dataframe

    def stop_part_way(frame, path, **options):
        write(frame.iloc[:1], path, **options)
        raise error

    monkeypatch.setattr(pyogrio, "write_dataframe", stop_part_way)
    with pytest.raises(error):
        write_table(layer, tmp_path / f"a{suffix}")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_other_layers_of_a_geopackage_survive(layer, tmp_path):
    path = tmp_path / "a.gpkg"
    layer.to_file(path, layer="roads")
    write_table(layer, path)
    write_table(layer.iloc[:1], path)
    assert sorted(pyogrio.list_layers(path)[:, 0]) == ["a", "roads"]
    assert [len(read_table(path, name)) for name in ("a", "roads")] == [1, 3]


def test_a_geopackage_that_is_open_elsewhere_is_not_replaced(layer, tmp_path):
    path = tmp_path / "a.gpkg"
    write_table(layer, path)
    with closing(sqlite3.connect(path)) as editor:
        editor.executescript("PRAGMA journal_mode=WAL; CREATE TABLE notes (note TEXT)")
        with pytest.raises(OSError, match="open in another program"):
            write_table(layer.iloc[:1], path)
    assert len(read_table(path, "a")) == 3


def test_shapefile_names_are_short_and_meaningful_with_a_key(layer, tmp_path):
    expected = {
        "loading_PC1_Age18_24": "L1_Ag18_24",
        "loading_PC1_Age25_44": "L1_Ag25_44",
        "loading_PC2_LARent": "L2_LARent",
        "win_var_PC1": "win_PC1",
        "unemployment_male": "unemp_male",
        "unemployment_female": "unemp_fema",
    }
    write_table(layer[["geometry"]].assign(**dict.fromkeys(expected, 1)), tmp_path / "a.shp")
    key = pd.read_csv(tmp_path / "a.fields.csv")
    assert dict(zip(key["column"], key["field"], strict=True)) == expected
    assert list(gpd.read_file(tmp_path / "a.shp")) == [*expected.values(), "geometry"]


@given(st.lists(st.text("aAb_1 .é人", max_size=16), unique=True, max_size=30))
def test_shapefile_names_always_fit_and_differ(columns):
    names = stored_names(columns, "a.shp").values()
    assert len({name.casefold() for name in names}) == len(columns)
    assert all(0 < len(name.encode()) <= 10 for name in names)


def test_a_new_shapefile_inherits_no_projection_index_or_key(layer, tmp_path):
    write_table(layer.assign(a_very_long_name=1), tmp_path / "a.shp")
    (tmp_path / "a.qix").touch()
    write_table(layer.set_crs(None, allow_override=True), tmp_path / "a.shp")
    assert {path.name for path in tmp_path.iterdir()} == {"a.shp", "a.shx", "a.dbf", "a.cpg"}


def test_text_that_a_shapefile_would_cut_is_refused(layer, tmp_path):
    with pytest.raises(ValueError, match="'note' at 254 bytes"):
        write_table(layer.assign(note="é" * 128), tmp_path / "a.shp")


def test_geojson_is_in_wgs84(layer, tmp_path):
    write_table(layer, tmp_path / "a.geojson")
    first = json.loads((tmp_path / "a.geojson").read_text())["features"][0]
    assert first["geometry"]["coordinates"] == pytest.approx([-87, 36.1447], abs=1e-4)
    with pytest.raises(ValueError, match="no CRS"):
        write_table(layer.set_crs(None, allow_override=True), tmp_path / "a.geojson")


@pytest.mark.parametrize("name", ["a.gpgk", "a"])
def test_an_unknown_extension_is_refused(layer, tmp_path, name):
    with pytest.raises(ValueError, match=r"extension.*\.gpkg"):
        write_table(layer, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_plain_table_cannot_be_a_shapefile(tmp_path):
    with pytest.raises(ValueError, match="needs a geometry"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "a.shp")


def test_repeated_column_names_are_refused(tmp_path):
    with pytest.raises(ValueError, match="named 'a'"):
        write_table(pd.DataFrame([[1, 2]], columns=["a", "a"]), tmp_path / "a.csv")


def test_csv_text_is_never_a_formula_and_reads_back_unchanged(tmp_path):
    frame = pd.DataFrame(dict.fromkeys(AWKWARD, AWKWARD)).assign(number=-1.5)
    write_table(frame, tmp_path / "a.csv")
    text = (tmp_path / "a.csv").read_text("utf-8")
    assert text.startswith("\ufeff")
    cells = {cell for row in csv.reader(text[1:].splitlines()) for cell in row}
    assert {cell for cell in cells if cell[0] in "=+-@"} == {"-1.5"}
    back = read_table(tmp_path / "a.csv")
    assert list(back) == list(frame)
    assert rows(back) == rows(frame)


def test_csv_numbers_read_back_exactly(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 2)) * 10.0 ** rng.integers(-30, 30, (200, 2)))
    write_table(frame.add_prefix("v"), tmp_path / "a.csv")
    np.testing.assert_array_equal(read_table(tmp_path / "a.csv"), frame)


def test_a_geopackage_is_of_a_version_that_older_programs_know(tmp_path):
    write_table(gpd.GeoDataFrame(geometry=gpd.points_from_xy([0], [0])), tmp_path / "a.gpkg")
    with closing(sqlite3.connect(tmp_path / "a.gpkg")) as package:
        assert package.execute("PRAGMA user_version").fetchone() == (10300,)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_periods_stay_readable_and_case_twins_apart(tmp_path, layer, suffix):
    layer = layer.assign(Rate=[1, 2, 3], quarter=pd.period_range("2019Q4", periods=3, freq="Q"))
    write_table(layer, tmp_path / f"a{suffix}")
    back = read_table(tmp_path / f"a{suffix}")
    assert back["quarter"].tolist() == ["2019Q4", "2020Q1", "2020Q2"]
    assert (back["rate"][0], back["Rate_2"][0]) == (0.125, 1)

"""Exported pictures and layers carry the same classes, labels and colours."""

from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pyogrio
import pytest
from mapping import AWKWARD_NAMES, legend_of, squares
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image

from gwpca import Breaks, export_choropleth, local_statistics, plot

LAYERS = [".gpkg", ".parquet", ".geojson", ".shp"]
BREAKS = Breaks([0.5, 1.5, 2.5, 3.5])


@pytest.fixture
def frame():
    """A missing value, an empty class, a value on an edge, and values beyond both ends."""
    return squares([-4, np.nan, 1.5, 3, 9], name=list("vwxyz"))


def read(path):
    return gpd.read_parquet(path) if path.suffix == ".parquet" else gpd.read_file(path)


def read_style(path):
    """The field, and each range's bounds, label and colour."""
    renderer = ElementTree.parse(path).find("renderer-v2")
    ranges = []
    for span in renderer.iter("range"):
        option = renderer.find(f".//symbol[@name='{span.get('symbol')}']//Option[@name='color']")
        colour = to_hex([int(byte) / 255 for byte in option.get("value").split(",")])
        ranges.append(
            (float(span.get("lower")), float(span.get("upper")), span.get("label"), colour)
        )
    return renderer.get("attr"), ranges


@pytest.mark.parametrize("suffix", LAYERS)
def test_layers_read_back_whole_and_match_the_picture(frame, tmp_path, suffix):
    path, before = tmp_path / f"map{suffix}", frame.copy()
    assert export_choropleth(frame, "value", path, BREAKS) == BREAKS
    assert frame.equals(before)
    layer = read(path)
    assert set(layer) == {*frame, "class", "label", "colour"}
    assert layer.crs == (4326 if suffix == ".geojson" else frame.crs)
    assert layer["name"].tolist() == list("vwxyz")
    assert_allclose(layer["value"], frame["value"])
    assert layer["class"].tolist() == [0, -1, 0, 2, 2]

    legend = legend_of(plot.choropleth(frame, "value", BREAKS, ax=Figure().subplots()))
    pictured = [(label.split("  (")[0], colour) for label, colour in legend.items()]
    field, ranges = read_style(path.with_suffix(".qml"))
    assert [span[2:] for span in ranges] == pictured
    assert [span[:2] for span in ranges[:3]] == [(-4, 1.5), (1.5, 2.5), (2.5, 9)]
    assert field == f'if("class" < 0, {ranges[3][0]}, "value")'
    assert ranges[3][1] < -4
    rows = list(zip(layer["label"], layer["colour"], strict=True))
    assert rows == [pictured[c] for c in layer["class"]]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("suffix", LAYERS)
def test_the_style_puts_every_stored_value_in_its_class(tmp_path, suffix, dtype):
    values = np.random.default_rng(0).normal(size=40).astype(dtype)
    frame = squares(values).rename(columns={"value": "loading_PC1_income"})
    path = tmp_path / f"map{suffix}"
    export_choropleth(frame, "loading_PC1_income", path, Breaks.fit(values, 20))
    layer, (field, ranges) = read(path), read_style(path.with_suffix(".qml"))
    first_to_hold = [
        next(c for c, (lower, upper, *_) in enumerate(ranges) if lower <= value <= upper)
        for value in layer[field].tolist()
    ]
    assert first_to_hold == layer["class"].tolist()


def test_pictures(frame, tmp_path):
    for name in ("map.png", "map.svg", "map.PDF"):
        export_choropleth(frame, "value", tmp_path / name, BREAKS)
    legend = legend_of(plot.choropleth(frame, "value", BREAKS, ax=Figure().subplots()))
    with Image.open(tmp_path / "map.png") as picture:
        painted = {to_hex(np.divide(colour, 255)) for _, colour in picture.getcolors(100_000)}
    assert set(legend.values()) <= painted
    assert set(legend) <= set(ElementTree.parse(tmp_path / "map.svg").getroot().itertext())
    assert (tmp_path / "map.PDF").read_bytes().startswith(b"%PDF")


def test_the_default_breaks_are_fisher_jenks(frame, tmp_path):
    assert export_choropleth(frame, "value", tmp_path / "a.parquet") == Breaks.fit(frame["value"])


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text(frame, tmp_path, name):
    frame = frame.rename(columns={"value": name})
    export_choropleth(frame, name, tmp_path / "map.svg")
    assert name in ElementTree.parse(tmp_path / "map.svg").getroot().itertext()
    export_choropleth(frame.dropna(), name, tmp_path / "full.gpkg")
    assert read_style(tmp_path / "full.qml")[0] == name
    export_choropleth(frame, name, tmp_path / "gaps.gpkg")
    assert read_style(tmp_path / "gaps.qml")[0].endswith(', "' + name.replace('"', '""') + '")')


def test_the_users_own_class_column_survives(frame, tmp_path):
    export_choropleth(frame.assign(Class="A"), "value", tmp_path / "map.gpkg", BREAKS)
    layer = read(tmp_path / "map.gpkg")
    assert layer["Class"].tolist() == ["A"] * 5
    assert layer["class_2"].tolist() == [0, -1, 0, 2, 2]
    assert '"class_2"' in read_style(tmp_path / "map.qml")[0]


def test_layers_of_one_geopackage_have_their_own_styles(frame, tmp_path):
    export_choropleth(frame, "value", tmp_path / "a.gpkg", layer="areas")
    export_choropleth(
        frame.set_geometry(frame.centroid), "value", tmp_path / "a.gpkg", layer="dots"
    )
    assert pyogrio.list_layers(tmp_path / "a.gpkg")[:, 0].tolist() == ["areas", "dots"]
    for layer, symbol in [("areas", "fill"), ("dots", "marker")]:
        assert (
            ElementTree.parse(tmp_path / f"a.{layer}.qml").find(".//symbol").get("type") == symbol
        )


@pytest.mark.parametrize("name", ["map.png", "map.gpkg"])
def test_a_failed_write_leaves_the_earlier_files(frame, tmp_path, monkeypatch, name):
    export_choropleth(frame, "value", tmp_path / name)
    earlier = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def interrupted(_, path, **options):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Figure, "savefig", interrupted)
    monkeypatch.setattr(pyogrio, "write_dataframe", interrupted)
    with pytest.raises(KeyboardInterrupt):
        export_choropleth(frame, "value", tmp_path / name, BREAKS)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier


def test_an_unknown_extension(frame, tmp_path):
    with pytest.raises(ValueError, match=r"map\.gpk\. Use \.png"):
        export_choropleth(frame, "value", tmp_path / "map.gpk")
    assert not list(tmp_path.iterdir())


def test_a_local_statistic_is_exported_straight_from_the_model(dublin_model, tmp_path):
    breaks = export_choropleth(dublin_model, "sd_SC1", tmp_path / "sd.gpkg")
    layer = gpd.read_file(tmp_path / "sd.gpkg")
    assert layer["sd_SC1"].tolist() == local_statistics(dublin_model)["sd_SC1"].tolist()
    assert layer["class"].tolist() == breaks.classify(layer["sd_SC1"]).tolist()

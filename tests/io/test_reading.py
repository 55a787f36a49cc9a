import zipfile

import geopandas as gpd
import openpyxl
import pandas as pd
import pytest

from gwpca import read_table, write_table
from gwpca.io.reading import READABLE

CLEAN = 'code,name,rate,people\n01,"Añelo, N",0.5,1234\n02,NA,,20\n10,Cork,1250.25,3\n'
SEMICOLONS = "code;name;rate;people\n01;Añelo, N;0,5;1234\n02;NA;;20\n10;Cork;1250,25;3\n"
EXPECTED = {
    "code": ["01", "02", "10"],
    "name": ["Añelo, N", "NA", "Cork"],
    "rate": [0.5, None, 1250.25],
    "people": [1234, 20, 3],
}


def columns(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


@pytest.fixture
def read_text(tmp_path):
    def read(text, saved_as="utf-8", **options):
        (tmp_path / "a.CSV").write_bytes(text.encode(saved_as))
        return read_table(tmp_path / "a.CSV", **options)

    return read


@pytest.fixture
def layer():
    return gpd.GeoDataFrame({"name": ["Añelo"]}, geometry=gpd.points_from_xy([1], [2]), crs=4326)


SAVED_FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "title": "Rates by county, 2020\n\n" + CLEAN,
    "notes": "Source,Census,,\nRows,3,,\n" + CLEAN,
    "group headings": "Place,,Figures,Size\n" + CLEAN,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", ", ").replace(",  N", ", N").replace("rate", "rate "),
    "n/a": CLEAN.replace(",,", ",n/a,"),
    "spreadsheet error": CLEAN.replace(",,", ",#DIV/0!,"),
    "thousands commas": CLEAN.replace("1250.25", '"1,250.25"').replace("1234", '"1,234"'),
    "semicolons and decimal commas": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "thousands points": SEMICOLONS.replace("1250", "1.250").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace("1250", "1\u00a0250").replace("1234", "1 234"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_csv_as_people_save_it_reads_as_the_clean_one(read_text, form):
    assert columns(read_text(SAVED_FORMS[form])) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (",,\n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b,a\n1,2,3\n", "more than one column 'a'"),
        ("a,b\n1,2\nx,y,3\n4,5\n", "line 3 has more values"),
        ("a,b\n" + "1,2\n" * 30_000 + "1,2,3\n", "line 30002"),
        ('a,b\n1,"2\n3,4\n', "quotation mark"),
        ("a;b\n1.234;2\n", "'1.234' in column 'a', line 2, may be 1234 or 1.234"),
        ('a,b\n"1,234",2\n', "--decimal"),
        ('a,zones\n1.234,"1,2"\n', "'1.234' in column 'a'"),
        (CLEAN + "Total,,1250.75,1257\n", "line 5 holds totals"),
        ("a,b\n1,2\n2,3\n3,4\n4,5\n10,14\n", "line 6 holds totals"),
        ("a,b\n10,14\n1,2\n2,3\n3,4\n4,5\n", "line 2 holds totals"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_csv_gets_a_message_with_the_cause(read_text, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(text)


@pytest.mark.parametrize(("decimal", "value"), [(".", 1.234), (",", 1234)])
def test_the_decimal_mark_can_be_named(read_text, decimal, value):
    assert columns(read_text("a;b\n1.234;2\n", decimal=decimal)) == {"a": [value], "b": [2]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_not_guessed(read_text, encoding):
    with pytest.raises(ValueError, match="--encoding"):
        read_text(CLEAN, saved_as=encoding)
    assert columns(read_text(CLEAN, saved_as=encoding, encoding=encoding)) == EXPECTED


def test_row_names_years_and_long_ids_are_kept(read_text):
    table = read_text(f'"",2010,2020,id,long\na,1,2,{2**53 + 1},{10**20 + 1}\nb,3,4,,1\n')
    assert columns(table) == {
        "column_1": ["a", "b"],
        "2010": [1, 3],
        "2020": [2, 4],
        "id": [2**53 + 1, None],
        "long": [str(10**20 + 1), "1"],
    }


def test_a_workbook_with_notes_a_title_and_an_offset_reads_as_the_clean_file(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["Rates"], [], EXPECTED, *zip(*EXPECTED.values(), strict=True)]:
        sheet.append([None, *row])
    book.create_sheet("Old").append(["rate", "note"])
    book["Old"].append([1.234, "2,5"])
    book.save(tmp_path / "a.xlsx")
    assert columns(read_table(tmp_path / "a.xlsx")) == EXPECTED
    assert columns(read_table(tmp_path / "a.xlsx", "Old")) == {"rate": [1.234], "note": [2.5]}
    with pytest.raises(ValueError, match=r"no sheet 'New'.*'Data'"):
        read_table(tmp_path / "a.xlsx", "New")


def test_a_zipped_shapefile_is_found_in_its_folder(layer, tmp_path):
    layer.to_file(tmp_path / "towns.shp")
    with zipfile.ZipFile(tmp_path / "my data.zip", "w") as archive:
        for part in tmp_path.glob("towns.*"):
            archive.write(part, f"export/{part.name}")
            archive.writestr(f"__MACOSX/export/._{part.name}", "")
    back = read_table(tmp_path / "my data.zip")
    assert (back["name"][0], back.crs) == ("Añelo", 4326)


def test_one_of_several_layers_must_be_chosen(layer, tmp_path):
    layer.to_file(tmp_path / "a.gpkg", layer="towns")
    layer.assign(name="Cork").to_file(tmp_path / "a.gpkg", layer="ports")
    with pytest.raises(ValueError, match=r"several layers.*'towns', 'ports'.*--layer"):
        read_table(tmp_path / "a.gpkg")
    assert read_table(tmp_path / "a.gpkg", "ports")["name"][0] == "Cork"


def test_a_shapefile_that_does_not_state_its_encoding(layer, tmp_path):
    layer.to_file(tmp_path / "a.shp", encoding="cp1252")
    (tmp_path / "a.cpg").unlink()
    assert read_table(tmp_path / "a.shp", encoding="cp1252")["name"][0] == "Añelo"
    with pytest.raises(ValueError, match="--encoding"):
        read_table(tmp_path / "a.shp")


def test_a_parquet_index_becomes_a_column(tmp_path):
    pd.DataFrame(EXPECTED).set_index("code").to_parquet(tmp_path / "a.parquet")
    assert columns(read_table(tmp_path / "a.parquet")) == EXPECTED


@pytest.mark.parametrize("suffix", [*READABLE, ".docx"])
def test_a_broken_file_gets_a_message_with_its_name(tmp_path, suffix):
    (tmp_path / f"broken{suffix}").write_bytes(b"\x89 not what it claims")
    with pytest.raises(ValueError, match=r"Cannot read .*broken"):
        read_table(tmp_path / f"broken{suffix}")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.shp"):
        read_table(tmp_path / "absent.shp")


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.geojson"])
def test_a_field_named_geometry_survives(tmp_path, name):
    columns = {"geometry": ["flat", "steep"], "v": [1, 2]}
    points = gpd.points_from_xy([0, 1], [2, 3], crs=4326)
    write_table(gpd.GeoDataFrame(columns | {"at": points}, geometry="at"), tmp_path / name)
    layer = read_table(tmp_path / name)
    assert layer[["geometry", "v"]].to_dict("list") == columns
    assert (layer.geometry.y.tolist(), layer.crs) == ([2, 3], 4326)


def test_a_text_file_in_columns_of_spaces(tmp_path):
    (tmp_path / "a.txt").write_text("id   X    rate\n 1  2.5     7 \n12 -3.25   80\n")
    assert read_table(tmp_path / "a.txt").to_numpy().tolist() == [[1, 2.5, 7], [12, -3.25, 80]]

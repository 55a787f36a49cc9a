import geopandas as gpd
import pandas as pd
import pytest

from gwpca import read_table
from gwpca.io.joining import join_geometry


def boundaries(ids):
    places = gpd.points_from_xy(range(len(ids)), [0] * len(ids))
    return gpd.GeoDataFrame({"CODE": ids}, geometry=places, crs=3857)


def test_codes_with_leading_zeros_stay_text_and_join(tmp_path):
    (tmp_path / "a.csv").write_text("code,rate\n10,1\n001,2\n01,3\n")
    joined = join_geometry(read_table(tmp_path / "a.csv"), boundaries(["01", "001", "10"]), "code")
    assert joined["code"].tolist() == ["10", "001", "01"]
    assert joined.geometry.x.tolist() == [2, 1, 0]
    assert joined.crs == 3857


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([10, 0], ["00", "10"]),
        (["95.10", "95.20"], [95.2, 95.1]),
        (["10", "01"], [1.0, 10.0]),
        (["b ", "Pe\u0301ru"], ["P\u00e9ru", "b"]),
    ],
)
def test_ids_join_however_they_were_stored(ours, theirs):
    table = pd.DataFrame({"id": ours}, index=[7, 7])
    joined = join_geometry(table, boundaries(theirs), "id", "code")
    assert joined.geometry.x.tolist() == [1, 0]
    assert joined.index.tolist() == [7, 7]


def test_an_id_may_come_once_in_each_period():
    table = pd.DataFrame({"code": list("abab"), "year": [1, 1, 2, 2]})
    joined = join_geometry(table, boundaries(list("ba")), "code", period="year")
    assert joined.geometry.x.tolist() == [1, 0, 1, 0]
    with pytest.raises(ValueError, match="within a period: 'a'"):
        join_geometry(
            table.assign(year=[1, 1, 1, 2]), boundaries(list("ba")), "code", period="year"
        )


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        (list("axy"), list("ab"), "not in the boundaries: 'x', 'y'.*without a row: 'b'"),
        (list("abb"), list("ab"), "repeated in the table: 'b'"),
        (list("ab"), list("aab"), "repeated in the boundaries: 'a'"),
        ([1], ["1", "01"], "repeated in the boundaries: '01'"),
        (["a", None], list("ab"), "blank in the table, in row 1"),
    ],
)
def test_ids_that_do_not_join_are_listed(ours, theirs, message):
    with pytest.raises(ValueError, match=message):
        join_geometry(pd.DataFrame({"code": ours}), boundaries(theirs), "code")


def test_spare_boundaries_are_listed_in_a_warning():
    with pytest.warns(UserWarning, match="without a row: 'b'"):
        joined = join_geometry(pd.DataFrame({"code": ["a"]}), boundaries(list("ab")), "code")
    assert len(joined) == 1

"""gwpca index, from files to the folder of results."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from indexing import INDICATORS, SOUTH_AMERICA, needs_south_america, panel, plain_index
from numpy.testing import assert_allclose

from gwpca import GWPCA, Breaks, CompositeIndex, read_table
from gwpca.cli import index, parse

FIT = "index long.csv --vars school,health,poverty --negative poverty --out out"
LONG = f"{FIT} --id code --period year"


@pytest.fixture
def long(tmp_path, monkeypatch):
    """An unbalanced panel, saved as long.csv with places.gpkg in an otherwise empty folder."""
    monkeypatch.chdir(tmp_path)
    table = panel().drop([26, 52]).reset_index(drop=True)
    table[:25][["code", "geometry"]].to_file("places.gpkg")
    table.drop(columns="geometry").to_csv("long.csv", index=False)
    return table


def built(command):
    """The results of a command, without the cost of drawing."""
    options = parse([*command.split(), "--quiet"])
    return index.build(index.read(options), options)


@needs_south_america
def test_south_america(gwpca, tmp_path):
    status, printed, errors = gwpca(
        f"index '{SOUTH_AMERICA}/shdi_long.csv' --vars education,health,income --id GDLcode "
        f"--period period --weight pop --geometry '{SOUTH_AMERICA}/shdi_regions.geojson' "
        f"--out '{tmp_path}'"
    )
    assert (status, errors) == (0, [])
    for figure in ["40 up, 88 the same, 25 down", "16 of 153", "0.9818", "0.1795", "0.1156"]:
        assert figure in printed
    changes = pd.read_csv(tmp_path / "results.csv")["class_change"]
    assert np.sign(changes).value_counts().to_dict() == {1: 40, 0: 88, -1: 25}


def test_a_long_table_and_its_boundaries_then_the_next_year(long, gwpca):
    status, printed, errors = gwpca(f"{LONG} --geometry places.gpkg --weight people")
    assert (status, errors) == (0, [])
    assert {path.name for path in Path("out").glob("[!.]*")} == {
        *("results.gpkg", "results.csv", "transitions.csv", "summary.txt", "report.html"),
        *("breaks.json", "index.json", "index.png", "class_changes.png", "transitions.png"),
        *("ranking.png", "rank_changes.png", "components.png"),
    }
    assert printed.startswith(Path("out/summary.txt").read_text("utf-8"))
    results = gpd.read_file("out/results.gpkg")
    assert results["code"].tolist() == long["code"].tolist()
    assert results.geom_equals(long).all()
    assert_allclose(results["index"], plain_index(long), atol=1e-12)
    assert Breaks.from_json("out/breaks.json") == Breaks.fit(results["index"][:25])
    moved = pd.read_csv("out/transitions.csv").groupby(["from_period", "to_period"])["places"].sum()
    assert moved.to_dict() == {(2010, 2015): 24, (2010, 2020): 24, (2015, 2020): 23}

    long[-2:].drop(columns="geometry").rename(columns=str.upper).to_csv("next.csv", index=False)
    saved = "--index out/index.json --breaks out/breaks.json"
    assert gwpca(f"index next.csv --vars poverty,health,school {saved} --out next")[0] == 0
    columns = ["index", "score", "class"]
    assert read_table("next/results.csv")[columns].equals(
        results[columns][-2:].reset_index(drop=True)
    )
    assert not Path("next/results.gpkg").exists()


def test_dropped_rows_stay_blank(long, gwpca):
    long.loc[30, "health"] = np.nan
    long.drop(columns="geometry").to_csv("long.csv", index=False)
    assert "--drop-missing" in gwpca(LONG)[2][0]
    status, printed, _ = gwpca(f"{LONG} --drop-missing")
    assert status == 0
    assert "Rows left out for missing values: 1 (31)" in printed
    results = read_table("out/results.csv")
    assert results.loc[30, "index":].isna().all()
    assert_allclose(results["index"].dropna(), plain_index(long.dropna()), atol=1e-12)
    assert_allclose(results["change"], results["pooled_change"], atol=1e-12)


def test_a_local_index(long):
    results = built(f"{LONG} --geometry places.gpkg --local --bandwidth 60 --normalize percentile")
    expected = CompositeIndex("poverty", "percentile", GWPCA(1, bandwidth=60))
    table = results.table()
    assert_allclose(table[["index"]], expected.fit_transform(long[[*INDICATORS, "geometry"]]))
    assert_allclose(table.filter(like="weight_"), expected.local_weights_)
    assert "local_weights" in dict(results.pictures())


def test_periods_in_a_stated_order(long):
    assert built(f"{LONG} --periods 2020,2010,2015").track.timeline.names == [
        "2020",
        "2010",
        "2015",
    ]


def test_the_first_component_runs_with_the_index(long):
    table = built(f"{LONG} --negative school,health").table()
    assert table["score_PC1"].corr(table["index"]) == pytest.approx(1)


def test_scores_have_no_gini(long):
    results = built(f"{LONG} --normalize none")
    assert results.by_period()["Gini"].isna().all()
    assert "Gini is undefined" in results.summary()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{FIT} --negative wealth", "'wealth' is not among the indicators"),
        (f"{FIT} --id code", "'code' is repeated in rows 1, 2"),
        (f"{FIT} --period year", "--period needs --id"),
        (f"{FIT} --bandwidth 9", "--bandwidth needs --local"),
        (f"{FIT} --local", "needs places"),
        (f"{FIT} --index out.json", "Leave out --negative"),
        (f"{FIT} --classes 0", "--classes must be"),
        (f"{FIT} --components 4", "--components must be from 1 to 3"),
        (f"{LONG} --periods 2010,2015", "lacks '2020'"),
        (f"{LONG} --geometry few.gpkg", "--geometry-id"),
        (f"{LONG} --geometry few.gpkg --geometry-id key", "not in the boundaries: '024'"),
    ],
)
def test_bad_input(long, gwpca, command, message):
    long[:24].rename(columns={"code": "key"}).to_file("few.gpkg")
    status, _, (error,) = gwpca(command)
    assert status == 2
    assert message in error
    assert not Path("out").exists()


def test_a_negative_population(long, gwpca):
    long.assign(people=long["people"].mask(long.index == 4, -1)).to_csv("long.csv", index=False)
    assert "'people' is negative in row 5" in gwpca(f"{LONG} --weight people")[2][0]


def test_codes_that_look_like_numbers_keep_their_digits(long):
    tracts = {f"{i:03}": f"95.{i + 1}" for i in range(25)}  # both 95.1 and 95.10
    months = {2010: "2019.9", 2015: "2019.10", 2020: "2019.11"}
    table = long.assign(code=long["code"].map(tracts), year=long["year"].map(months))
    table[:25][["code", "geometry"]].to_file("places.gpkg")
    table.drop(columns="geometry").to_csv("long.csv", index=False)
    timeline = built(f"{LONG} --geometry places.gpkg").track.timeline
    assert (timeline.names, list(timeline.places)) == ([*months.values()], [*tracts.values()])

import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import pytest

from gwpca.cli import arguments, fit, main

FIT = "fit scatter.csv --vars v1,v2,v3 --x x --y y --out out --quiet"


def test_help_has_examples_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "gwpca", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "gwpca fit wards.shp --vars" in done.stdout
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"numba", "matplotlib", "mapclassify", "numpy", "pandas"}


def test_the_bare_command_shows_help(capsys):
    with pytest.raises(SystemExit, match="0"):
        main([])
    assert "gwpca demo" in capsys.readouterr().out


def test_the_examples_in_the_help_parse():
    lines = arguments._FIT_EXAMPLES.splitlines()
    examples = [line.split()[1:] for line in lines if line.strip().startswith("gwpca")]
    assert [len(arguments.parse(words).vars) for words in examples] == [4, 4, 3, 3, 4, 3]


def test_a_name_with_a_comma_can_be_quoted():
    options = arguments.parse(["fit", "a.csv", "--out", "out", "--vars", 'a, "rent, EUR",b,'])
    assert options.vars == ["a", "rent, EUR", "b"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit scatter.csv --out out", "required: --vars"),
        ("fit absent.shp --vars a,b --out out", "no file absent.shp"),
        ("fit scatter.csv --vars v1,v2 --out out", "as in --x x --y y"),
        ("fit scatter.csv --vars v1,v2 --x x --out out", "--x and --y go together"),
        (f"{FIT} --vars v1,v22", "no column 'v22'. Did you mean 'v2'?"),
        (f"{FIT} --kernel round", "invalid choice"),
        (f"{FIT} --bandwidth wide", "'wide' is not a positive number"),
        (f"{FIT} --bandwidth 5000", "add --fixed"),
        (f"{FIT} --components 4", "--components is 4"),
        (f"{FIT} --crs nowhere", "'nowhere' is not a known CRS"),
        (f"{FIT} --crs 4326", "--metric euclidean"),
        (f"{FIT} --grid 1", "the limit is 4,000,000"),
        (f"{FIT} --grid inf", "cannot cover"),
        (f"{FIT} --grid 9000 --cv-scores", "Leave out --grid"),
        (f"{FIT} --breaks scatter.csv", "not a breaks file"),
        (f"{FIT} --out scatter.csv", "is a file"),
    ],
)
def test_bad_input_gives_status_2_and_one_message(scatter, gwpca, command, message):
    status, output, errors = gwpca(command)
    assert (status, output, len(errors)) == (2, "", 1)
    assert errors[0].startswith("gwpca: error: ")
    assert message in errors[0]
    assert not Path("out").exists()


def test_an_interrupt_is_one_line_and_leaves_no_half_results(scatter, gwpca, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(fit, "write_maps", interrupt)
    assert gwpca(f"{FIT} --bandwidth 40") == (130, "", ["gwpca: interrupted"])
    assert not list(Path("out").iterdir())


@pytest.mark.heavy
def test_the_demo_writes_a_layer_a_summary_maps_and_a_report(gwpca, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, output, _ = gwpca("demo")
    folder = tmp_path / "gwpca-demo"
    assert status == 0
    assert (folder / "summary.txt").read_text("utf-8") in output
    expected = {"results.csv", "breaks.json", "report.html", "loadings_PC3.png", "variance.png"}
    expected |= {"stationarity.png", "significance.png", "profile.csv"}
    assert expected < {path.name for path in folder.iterdir()}
    results = gpd.read_file(folder / "results.gpkg")
    assert (results["local_CP"].count(), results.crs.utm_zone) == (159, "16N")

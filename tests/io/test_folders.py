from contextlib import nullcontext

import pytest
from mapping import squares

from gwpca import write_table
from gwpca.io.folders import RECORD, check_folder, results_folder


def write(folder, files, inputs=()):
    with results_folder(folder, inputs) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != RECORD}


def test_a_rerun_removes_only_its_own_unchanged_files(tmp_path):
    write(tmp_path, {"pc1.png": "first", "pc2.png": "first", "pc3.png": "first"})
    (tmp_path / "pc3.png").write_text("retouched")
    (tmp_path / "pc4.png").write_text("mine")
    write(tmp_path, {"pc1.png": "second"})
    assert contents(tmp_path) == {"pc1.png": "second", "pc3.png": "retouched", "pc4.png": "mine"}


def test_a_users_file_in_the_way_is_kept_under_a_new_name(tmp_path):
    for text in ("my notes", "my edits"):
        (tmp_path / "summary.txt").write_text(text)
        with pytest.warns(UserWarning, match="kept as summary_kept"):
            write(tmp_path, {"summary.txt": "results"})
    assert contents(tmp_path) == {
        "summary.txt": "results",
        "summary_kept.txt": "my notes",
        "summary_kept_2.txt": "my edits",
    }


def test_an_unreadable_geopackage_is_never_just_deleted(tmp_path):
    write(tmp_path, {"results.gpkg": "layers"})
    with pytest.warns(UserWarning, match="kept as"):
        write(tmp_path, {})
    assert contents(tmp_path) == {"results_kept.gpkg": "layers"}


@pytest.mark.parametrize(
    ("layers", "left"), [(["results"], []), (["results", "mine"], ["results_kept.gpkg"])]
)
def test_a_stale_geopackage_is_kept_if_it_holds_a_users_layer(tmp_path, layers, left):
    with results_folder(tmp_path) as draft:
        for layer in layers:
            write_table(squares([1]), draft / "results.gpkg", layer)
    with pytest.warns(UserWarning, match="kept as") if left else nullcontext():
        write(tmp_path, {})
    assert [path.name for path in tmp_path.glob("*.gpkg")] == left


def test_a_broken_record_deletes_nothing(tmp_path):
    write(tmp_path, {"pc1.png": "first"})
    (tmp_path / RECORD).write_text("[")
    write(tmp_path, {"pc2.png": "second"})
    assert contents(tmp_path) == {"pc1.png": "first", "pc2.png": "second"}


def test_an_interrupted_run_leaves_the_whole_earlier_set(tmp_path):
    write(tmp_path, {"a.csv": "first", "b.png": "first"})
    with pytest.raises(KeyboardInterrupt), results_folder(tmp_path) as draft:
        (draft / "a.csv").write_text("second")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a.csv": "first", "b.png": "first"}


@pytest.mark.parametrize("files", [{"a.csv": "second"}, {}])
def test_an_input_is_neither_replaced_nor_removed(tmp_path, files):
    write(tmp_path, {"a.csv": "first"})
    with pytest.raises(ValueError, match="replace the input"):
        write(tmp_path, files, inputs=[tmp_path / ".." / tmp_path.name / "a.csv"])
    assert contents(tmp_path) == {"a.csv": "first"}


def test_a_file_cannot_be_the_folder(tmp_path):
    (tmp_path / "a.csv").touch()
    with pytest.raises(ValueError, match=r"a\.csv is a file"):
        check_folder(tmp_path / "a.csv" / "maps", [], [])

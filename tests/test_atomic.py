import os

import pytest

from gwpca.atomic import replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


def test_the_file_and_its_sidecars_arrive_in_a_new_folder(tmp_path):
    with replacing(tmp_path / "new" / "a.shp") as draft:
        draft.write_text("shapes")
        draft.with_suffix(".dbf").write_text("table")
        assert not (tmp_path / "new" / "a.shp").exists()
    assert contents(tmp_path / "new") == {"a.shp": "shapes", "a.dbf": "table"}


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failure_leaves_the_earlier_file_and_no_litter(tmp_path, error):
    (tmp_path / "a.txt").write_text("earlier")
    with pytest.raises(error), replacing(tmp_path / "a.txt") as draft:
        draft.write_text("half")
        raise error
    assert contents(tmp_path) == {"a.txt": "earlier"}


def test_sidecars_go_back_when_one_cannot_move(tmp_path):
    (tmp_path / "a.shp").write_text("earlier shapes")
    (tmp_path / "a.dbf").write_text("earlier table")
    (tmp_path / "a.prj").mkdir()
    before = contents(tmp_path)
    with pytest.raises(OSError, match=r"a\.prj"), replacing(tmp_path / "a.shp") as draft:
        for suffix in (".shp", ".cpg", ".dbf", ".prj", ".shx"):
            draft.with_suffix(suffix).write_text("new")
    assert contents(tmp_path) == before


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(ValueError, match="is a folder"), replacing(tmp_path):
        pass


@posix_only
def test_a_private_file_behind_a_link_stays_private_and_linked(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.touch(mode=0o600)
    link.symlink_to(real)
    with replacing(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert real.read_text() == "new"
    assert real.stat().st_mode & 0o777 == 0o600

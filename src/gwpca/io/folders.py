"""A folder of results that can be written again and again, at no cost to its other contents.

A hidden record holds the checksum of each file that was written. A later run may replace or delete
a file only if it still matches the record. Any other file in its way is kept under a new name.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pyogrio
from pyogrio.errors import DataSourceError

from ..atomic import replacing
from ..messages import warn
from .field_names import unused_name

RECORD = ".gwpca-files.json"


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse a folder that cannot be one, or where writing `names` would replace an input."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise ValueError(f"{existing} is a file, so the results cannot go in it. Name a folder.")
    outputs = [folder / name for name in names]
    for source in inputs:
        if source.exists() and any(path.exists() and path.samefile(source) for path in outputs):
            raise ValueError(f"The results would replace the input {source}. Name another folder.")


@contextmanager
def results_folder(folder: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` together once all are written.

    What an earlier run wrote, and this one does not, is removed.

    Parameters
    ----------
    folder : Path
    inputs : iterable of Path
        Files that must stay as they are.
    """
    recorded = _read_record(folder / RECORD)
    with replacing(folder / RECORD) as record:
        yield record.parent
        written = _checksums(record.parent.iterdir())
        files = {path.name: path for path in folder.iterdir() if path.is_file()}
        earlier = _checksums(files[name] for name in files.keys() & {*written, *recorded})
        stale = [name for name in earlier.keys() - written if earlier[name] == recorded[name]]
        check_folder(folder, [*written, *stale], inputs)
        for name, checksum in earlier.items():
            in_the_way = name in written and checksum not in (written[name], recorded.get(name))
            # This one may match the record and still carry layers that were the user's.
            if in_the_way or (name in stale and _has_other_layers(files[name])):
                _keep_a_copy(files[name])
        record.write_text(json.dumps({"format_version": 1, "sha256": written}, indent=1), "utf-8")
    for name in stale:
        files[name].unlink()


def _read_record(path: Path) -> dict[str, str]:
    """Without a usable record every file counts as the user's, which is the safe side."""
    try:
        return dict(json.loads(path.read_bytes())["sha256"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _checksums(paths: Iterable[Path]) -> dict[str, str]:
    paths = sorted(paths)
    with ThreadPoolExecutor() as pool:
        return dict(zip((path.name for path in paths), pool.map(_checksum, paths), strict=True))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _has_other_layers(path: Path) -> bool:
    if path.suffix != ".gpkg":
        return False
    try:
        return any(name != path.stem for name, _ in pyogrio.list_layers(path))
    except DataSourceError:
        return True


def _keep_a_copy(path: Path) -> None:
    taken = (other.stem for other in path.parent.glob(f"*{path.suffix}"))
    copy = path.with_stem(unused_name(f"{path.stem}_kept", taken))
    shutil.copy2(path, copy)
    warn(f"{path} may hold your own work, so it is kept as {copy.name}.")

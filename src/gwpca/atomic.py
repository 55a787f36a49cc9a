"""Replace files whole, so that a failed or interrupted write leaves the earlier ones intact."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, and move what was written there to `path` on success.

    The temporary path has the target's name and lies in a fresh folder beside it. Every file
    written into that folder is moved, so a shapefile or a layer with its style arrives together.
    Missing parent folders are made, a symbolic link is followed, and a replaced file keeps its
    permissions.

    Examples
    --------
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with replacing(Path(folder, "note.txt")) as draft:
    ...         _ = draft.write_text("whole")
    ...     Path(folder, "note.txt").read_text()
    'whole'
    """
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise ValueError(f"{path} is a folder. Give the name of a file to write.")
    target.parent.mkdir(parents=True, exist_ok=True)
    # Beside the target, because a rename is atomic only within one file system.
    with tempfile.TemporaryDirectory(prefix=".gwpca-", dir=target.parent) as folder:
        drafts = Path(folder)
        yield drafts / target.name
        _move_together(drafts, target)


def _move_together(drafts: Path, target: Path) -> None:
    """Move the sidecars and then the main file; if one will not move, put the others back."""
    files = sorted(drafts.iterdir(), key=lambda draft: draft.name == target.name)
    earlier = Path(tempfile.mkdtemp(dir=drafts))
    moved = []
    try:
        for draft in files:
            destination = target.with_name(draft.name)
            if destination.is_file():
                shutil.copymode(destination, draft)
                if draft.name != target.name:
                    destination.replace(earlier / draft.name)
            draft.replace(destination)
            moved.append(destination)
    except BaseException:
        if len(moved) < len(files):
            for destination in moved:
                destination.unlink()
            for kept in earlier.iterdir():
                kept.replace(target.with_name(kept.name))
        raise

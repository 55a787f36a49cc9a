"""The JSON files that users keep, each with the version of its format."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from .atomic import replacing

FORMAT_VERSION = 1

Stored = TypeVar("Stored")


def write_record(record: dict[str, Any], path: str | os.PathLike[str]) -> None:
    """Write one key to a line, with every number to its last digit."""
    entries = {"format_version": FORMAT_VERSION, **record}.items()
    lines = [f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in entries]
    with replacing(path) as draft:
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def read_record(
    path: str | os.PathLike[str], build: Callable[[dict[str, Any]], Stored], kind: str, advice: str
) -> Stored:
    """Return ``build(record)``. If that fails, say that the file is not `kind`, and `advice`."""
    try:
        record = json.loads(Path(path).expanduser().read_bytes())
        version = record["format_version"]
        if version == FORMAT_VERSION:
            return build(record)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{path} is not {kind} ({cause}). {advice}") from error
    raise ValueError(
        f"{path} has format_version {version!r}, and this gwpca reads version {FORMAT_VERSION}. "
        "Upgrade gwpca, or make the file again."
    )

"""From the text of an option to its value, and which options need each other."""

import argparse
import csv
import math
from collections.abc import Iterable, Mapping
from pathlib import Path


def as_path(text: str) -> Path:
    return Path(text).expanduser()


def as_names(text: str) -> list[str]:
    """Split at commas. A name that holds a comma goes in double quotes, as in a CSV file."""
    fields = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])
    names = [name.strip() for name in fields if name.strip()]
    if not names:
        raise argparse.ArgumentTypeError("name some columns, with commas between them")
    return names


def as_positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not number > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(number) if number.is_integer() else number


def as_whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def as_bandwidth(text: str) -> float | str:
    return "cv" if text.lower() == "cv" else as_positive(text)


def flags_given(options: argparse.Namespace, names: Iterable[str]) -> list[str]:
    return [f"--{name.replace('_', '-')}" for name in names if getattr(options, name)]


def require_together(options: argparse.Namespace, needs: Mapping[str, Iterable[str]]) -> None:
    """Refuse an option that means nothing without the one that it is listed under."""
    for needed, dependants in needs.items():
        if not getattr(options, needed) and (flags := flags_given(options, dependants)):
            raise ValueError(f"{flags[0]} needs --{needed}. Add that too.")

"""Users' text in figures: shown as written, in whatever script it uses."""

import textwrap
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from numpy.typing import NDArray

from .colours import INK

TITLE_SIZE = 11.0
TEXT_SIZE = 8.5
SMALL_SIZE = 7.5


def literal(text: str, size: float = TEXT_SIZE, colour: str = INK) -> dict[str, Any]:
    """Return text properties under which ``$`` starts no formula and every letter has a font."""
    families = list(rcParams["font.family"])
    if not text.isascii():
        families += _fallback_families(frozenset(text) - {"\n"}, tuple(families))
    return {
        "parse_math": False,
        "usetex": False,
        "fontfamily": families,
        "fontsize": size,
        "color": colour,
    }


def one_line(text: object) -> str:
    """Turn line breaks and control characters, which no font or XML file takes, into spaces."""
    return "".join(" " if letter < " " else letter for letter in str(text))


def wrapped(text: object, width: int, lines: int = 3) -> str:
    """Break a long name over a few lines."""
    return textwrap.fill(one_line(text), max(width, 8), max_lines=lines, placeholder="…")


def shortened(text: object, width: int) -> str:
    """Fit a name on one line, keeping its end, which is often what tells it from the next."""
    line = one_line(text)
    return line if len(line) <= width else f"{line[: width - 7]}…{line[-6:]}"


def apart(wanted: NDArray[np.float64], gap: float, low: float, high: float) -> NDArray[np.float64]:
    """Move the increasing positions of names as little as will put them `gap` apart, in a range."""
    from scipy.optimize import isotonic_regression  # a plain map does without it

    if not len(wanted):
        return wanted
    steps = gap * np.arange(len(wanted))
    return isotonic_regression(wanted - steps).x.clip(low, max(high - steps[-1], low)) + steps


@cache
def _fallback_families(letters: frozenset[str], families: tuple[str, ...]) -> list[str]:
    """Find installed fonts for the letters that the chosen font lacks."""
    chosen = font_manager.findfont(font_manager.FontProperties(family=list(families)))
    lacking = _lacking(letters, chosen)
    upright = [
        font
        for font in font_manager.fontManager.ttflist
        # Last Resort claims every letter, and draws a box for it.
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
    ]
    found = []
    for font in sorted(upright, key=lambda font: ("Sans" not in font.name, font.name)):
        if not lacking:
            break
        still_lacking = _lacking(lacking, font.fname)
        if still_lacking != lacking:
            found.append(font.name)
            lacking = still_lacking
    return found


def _lacking(letters: frozenset[str], font_file: str) -> frozenset[str]:
    font = font_manager.get_font(font_file)
    return frozenset(letter for letter in letters if not font.get_char_index(ord(letter)))

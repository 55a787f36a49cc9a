"""Pieces of error messages and warnings."""

import sys
import warnings
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice


def listing(values: Iterable[object], most: int = 10) -> str:
    """Join values for a message, and count those past the first few.

    Examples
    --------
    >>> listing(range(5), most=3)
    '0, 1, 2 and 2 more'
    """
    values = values if isinstance(values, Collection) else list(values)
    shown = [repr(str(v)) if isinstance(v, str) else str(v) for v in islice(values, most)]
    return ", ".join(shown) + (f" and {len(values) - most:,} more" if len(values) > most else "")


def rows(labels: Collection[object]) -> str:
    """Name some rows.

    Examples
    --------
    >>> rows([7]), rows(["a", "b"])
    ('row 7', "rows 'a', 'b'")
    """
    return f"row{'' if len(labels) == 1 else 's'} {listing(labels, most=5)}"


def suggestion(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the choice most like `word`, if any is.

    Examples
    --------
    >>> suggestion("gausian", ["gaussian", "boxcar"])
    " Did you mean 'gaussian'?"
    """
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(str(word).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def warn(message: str) -> None:
    """Give a UserWarning that points at the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals["__name__"].startswith(("gwpca.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)

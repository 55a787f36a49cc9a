"""The order of time among periods, however they are written."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from .. import messages

STATE_THE_ORDER = "State the order with an ordered Categorical."

_NUMERIC_DATE = r"\d{1,2}([./-])\d{1,2}\1(?:\d\d){1,2}(?: [\d:]+)?"
_NUMERIC_FORMATS = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y")
_MONTH_FORMATS = ("%b", "%B", "%b %Y", "%B %Y", "%b %y", "%Y %b", "%Y %B")
_DAY_FORMATS = ("%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y")


def order_of_time(periods: pd.Index, name: Hashable) -> np.ndarray | None:
    """The order of the distinct `periods` in the column `name`; None if they are mere words."""
    if periods.inferred_type not in ("string", "mixed", "mixed-integer"):
        return periods.argsort()
    texts = periods.astype(str).str.strip()
    numbers = pd.to_numeric(texts, errors="coerce")
    # A fraction would not be written 2019.10, so that is the tenth part of 2019.
    if not numbers.hasnans and not texts.str.endswith(".10").any():
        return numbers.argsort()
    as_dates = _date_order(texts, name)
    return _numbered_order(texts, name) if as_dates is None else as_dates


def years_in(texts: pd.Index) -> np.ndarray:
    """Each text's year, or 0. Two digits will do where every text marks them as a year."""
    short = np.array([_short_year(text) for text in texts])
    if (short >= 0).all():
        return short + np.where(short < short.max() - 50, 2000, 1900)
    long = (re.search(r"(?<!\d)\d{4}(?!\d)", text) for text in texts)
    return np.array([int(found[0]) if found else 0 for found in long])


def _short_year(text: str) -> int:
    """The 99 of FY99, Q4 99, 99 H2 or 99/00; otherwise -1."""
    if span := re.fullmatch(r"\D*(\d\d)[/-](\d\d)", text):
        return int(span[1]) if (int(span[1]) + 1) % 100 == int(span[2]) else -1
    found = re.fullmatch(r"(?i)(?:(?:[qh]\d\W*)?fy|[qh]\d)\W*(\d\d)|(?:fy)?(\d\d)\W*[qh]\d", text)
    return int(found[1] or found[2]) if found else -1


def _date_order(texts: pd.Index, name: Hashable) -> np.ndarray | None:
    formats: tuple[str, ...] = _MONTH_FORMATS + _DAY_FORMATS
    if all(re.fullmatch(_NUMERIC_DATE, text) for text in texts):
        texts, formats = texts.str.split().str[0], _NUMERIC_FORMATS
    spaced = texts.str.replace(r"[\s,./-]+", " ", regex=True)
    readings = (pd.to_datetime(spaced, format=form, errors="coerce") for form in formats)
    orders = {tuple(dates.argsort()) for dates in readings if not dates.hasnans}
    if len(orders) > 1:
        raise ValueError(
            f"The order of the dates in {name!r}, {messages.listing(texts, 4)}, depends on whether "
            f"the day or the month comes first. Write them as 2024-01-31. {STATE_THE_ORDER}"
        )
    return np.array(orders.pop()) if orders else None


def _numbered_order(texts: pd.Index, name: Hashable) -> np.ndarray | None:
    """By year, so that Q4 2019 precedes Q1 2020; then by number, so that 9 precedes 10."""
    years, numbers = years_in(texts), [[*map(int, re.findall(r"\d+", text))] for text in texts]
    words = [re.sub(r"\d+", " ", text.casefold()) for text in texts]
    wordings = [re.sub(r"\b[a-z]\b|[\W_]", "", text) for text in words]
    if len(set(zip(years, wordings, strict=True))) > len(set(years)):
        return None

    def by(way: int) -> list[int]:
        return sorted(range(len(texts)), key=lambda i: (years[i], numbers[i][::way], words[i]))

    if not years.any() and by(1) != by(-1):
        raise ValueError(
            f"The order of the periods in {name!r}, {messages.listing(texts, 4)}, depends on which "
            f"of their numbers counts most. Give years four digits. {STATE_THE_ORDER}"
        )
    return np.array(by(1))

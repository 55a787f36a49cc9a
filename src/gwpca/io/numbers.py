"""Turn columns of text into numbers, with a decimal point or a decimal comma."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pd.StringDtype("pyarrow")

# These mean "missing" among numbers only. Among text, NA is Namibia.
_MISSING = ("", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "None", ".", "..", "-")
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NULL!")
_GROUP_MARKS = {".": ", '’\u00a0\u202f", ",": ". '’\u00a0\u202f"}
_PATTERNS = {
    mark: (
        rf"[-+−]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{groups}][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    )
    for mark, groups in _GROUP_MARKS.items()
}
_INT64_DIGITS = 18


def present(text: pd.Series) -> pd.Series:
    """Return the cells that are neither blank nor a usual sign for a missing number."""
    return text[text.notna() & ~text.isin([*_MISSING, *_SPREADSHEET_ERRORS])]


def is_number(text: pd.Series) -> pd.Series:
    """Tell which cells are a number under either decimal mark."""
    return text.str.fullmatch(f"(?:{_PATTERNS['.']}|{_PATTERNS[',']})", na=False)


def decimal_marks(cells: pd.Series) -> set[str]:
    """Return the decimal marks under which every cell is a number.

    Examples
    --------
    >>> decimal_marks(pd.Series(["1.234,5", "7"]))
    {','}
    >>> sorted(decimal_marks(pd.Series(["1,234", "7"])))
    [',', '.']
    """
    return {
        mark
        for mark, pattern in _PATTERNS.items()
        # The first cells nearly always settle a "no", which saves a pass over the rest.
        if cells.iloc[:50].str.fullmatch(pattern).all() and cells.str.fullmatch(pattern).all()
    }


def is_code(cells: pd.Series) -> bool:
    """Tell whether a number would lose something: leading zeros, or digits past 64 bits."""
    return bool(cells.str.match(rf"(?:0[0-9]|[0-9]{{{_INT64_DIGITS + 1},}}$)").any())


def has_idle_digits(cells: pd.Series) -> bool:
    """Tell whether a number would spell some cell otherwise, as it would 1.10 or 2E3."""
    return bool(cells.str.contains(r"\.[0-9]*[1-9]0+$|[eE]").any())


def to_numbers(cells: pd.Series, decimal: str, index: pd.Index) -> pd.Series:
    """Convert cells that suit `decimal`, and spread them over `index` with gaps as missing."""
    text = pa.array(cells)
    if decimal == "," or cells.str.contains("[^-0-9.eE]").any():
        text = pc.replace_substring_regex(text, f"[+{_GROUP_MARKS[decimal]}]", "")
        text = pc.replace_substring(pc.replace_substring(text, ",", "."), "−", "-")
    integer = f"^-?[0-9]{{1,{_INT64_DIGITS}}}$"
    whole = all(pc.all(pc.match_substring_regex(t, integer)).as_py() for t in (text[:50], text))
    # Arrow rounds correctly, so a number that was written in full is read back exactly.
    values = text.cast(pa.int64() if whole else pa.float64()).to_numpy(zero_copy_only=False)
    numbers = pd.Series(values, index=cells.index, copy=True)
    if whole and len(cells) < len(index):
        numbers = numbers.astype("Int64")
    return numbers.reindex(index)

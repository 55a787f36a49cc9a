"""The one gate for the variables: from the user's table to checked floats."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_numeric_dtype, is_object_dtype
from sklearn.utils import check_array

from .. import messages

_LARGEST = 1e100  # squares, and sums of them, stay well within a float


@dataclass(frozen=True, eq=False)
class Variables:
    """Finite numbers with names. `values` may be the caller's own array: never write to it."""

    values: np.ndarray  # (n, p) float64
    names: list[str]
    named: bool  # the names are the user's
    precision: np.ndarray  # (p,) the relative rounding of each column as it was stored
    lowest: np.ndarray  # (p,)
    highest: np.ndarray  # (p,)

    @property
    def constant(self) -> list[str]:
        """The names of the columns that vary by no more than rounding."""
        size = np.maximum(np.abs(self.lowest), np.abs(self.highest))
        flat = self.highest - self.lowest <= np.maximum(self.precision * size, 1 / _LARGEST)
        return [self.names[i] for i in np.flatnonzero(flat)]

    def require_variation(self) -> None:
        """Refuse a constant column, whose rounding noise would be scaled up to a variance of 1."""
        if self.constant:
            names = messages.listing(self.constant)
            raise ValueError(
                f"{names}: constant up to rounding, so there is nothing to analyse. Drop it."
            )


def read_variables(
    X: Any, fitted: list[str] | None = None, *, by_name: bool = True, estimator: str = "GWPCA"
) -> Variables:
    """Read `X`, whose geometry is never a variable.

    With the names of `fitted` variables, take just those: from a DataFrame `by_name`, and
    otherwise by position. `estimator` is the name of what was fitted, for messages.
    """
    if isinstance(X, pd.DataFrame):
        kinds = list(X.dtypes)
        names = [str(column) for column in X.columns]
        chosen = [i for i, kind in enumerate(kinds) if kind.name != "geometry"]
        if fitted is not None and by_name:
            chosen = _find(fitted, names, chosen)
        if chosen != list(range(len(names))):
            X = pd.DataFrame(X).take(chosen, axis=1)
            kinds, names = [kinds[i] for i in chosen], [names[i] for i in chosen]
        if len(set(names)) < len(names):
            twice = {name for name in names if names.count(name) > 1}
            raise ValueError(f"X has more than one column named {messages.listing(sorted(twice))}.")
        values, index = _frame_values(X, kinds), X.index
    else:
        values, index = _array(X), None
        names, kinds = (
            [f"Var_{i}" for i in range(values.shape[1])],
            [values.dtype] * values.shape[1],
        )
        if values.dtype.kind not in "fiub":
            values = _frame_values(pd.DataFrame(values, columns=names), kinds)
        values = values.astype(float, copy=False)
    if fitted is not None and len(names) != len(fitted):
        raise ValueError(
            f"X has {len(names)} features, but {estimator} is expecting {len(fitted)} features "
            "as input."
        )
    if not values.size:
        raise ValueError(f"X is empty: it has {len(values)} rows and {len(names)} variables.")
    lowest, highest = _column_extremes(values)
    if not (lowest.min() > -_LARGEST and highest.max() < _LARGEST):
        raise ValueError(
            _unusable(values, names, pd.RangeIndex(len(values)) if index is None else index)
        )
    single = np.array([getattr(kind, "numpy_dtype", kind) == np.float32 for kind in kinds])
    precision = np.where(single, 4 * np.finfo(np.float32).eps, 64 * np.finfo(float).eps)
    return Variables(values, names, index is not None, precision, lowest, highest)


def _array(X: Any) -> np.ndarray:
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind == "f":
        return X
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


def _find(fitted: list[str], names: list[str], candidates: list[int]) -> list[int]:
    if missing := [name for name in fitted if name not in names]:
        raise ValueError(
            f"X lacks {messages.listing(missing)}, which the fit had."
            f"{messages.suggestion(missing[0], set(names) - set(fitted))}"
        )
    return [i for name in fitted for i in candidates if names[i] == name]


def _frame_values(frame: pd.DataFrame, kinds: list) -> np.ndarray:
    for i, kind in enumerate(kinds):
        if is_numeric_dtype(kind) and not is_complex_dtype(kind):
            continue
        cells = frame.iloc[:, i].dropna()
        numbers = cells.map(_is_number) if is_object_dtype(kind) else np.zeros(len(cells), bool)
        if len(wrong := cells[~np.asarray(numbers, bool)]):
            # Count only the cells that stop a column of text from being read as numbers.
            words = wrong[pd.to_numeric(wrong.astype(str), errors="coerce").isna().to_numpy()]
            wrong = words if len(words) else wrong
            raise (ValueError if isinstance(wrong.iloc[0], str) else TypeError)(
                f"{frame.columns[i]!r} has {len(wrong):,} text or other non-numeric value(s), such "
                f"as {wrong.iloc[0]!r} in row {wrong.index[0]}. Each argument must be not a string "
                "but a real number: convert the column with pandas.to_numeric, or leave it out."
            )
        frame = frame.where(frame.notna(), np.nan)  # pandas.NA in such a column is no float
    return frame.to_numpy(dtype=float, na_value=np.nan)


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | np.bool_) or type(cell).__name__ == "Decimal"


def _column_extremes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n, p = values.shape
    if values.flags.c_contiguous and n > 512:
        # NumPy is slow down a narrow table, so first fold it into a wide one.
        wide = values[: n - n % 64].reshape(-1, 64 * p)
        parts = [wide.min(axis=0), wide.max(axis=0), values[n - n % 64 :]]
        values = np.vstack([part.reshape(-1, p) for part in parts])
    return values.min(axis=0), values.max(axis=0)


def _unusable(values: np.ndarray, names: list[str], index: pd.Index) -> str:
    problems = [
        f"{name!r} has {bad.sum():,} NaN, infinite or absurdly large value(s), in "
        f"{messages.rows(index[bad])}"
        for name, bad in zip(names, ~(np.abs(values.T) < _LARGEST), strict=True)
        if bad.any()
    ]
    return f"{'; '.join(problems[:10])}. Fill them in, or drop those rows."

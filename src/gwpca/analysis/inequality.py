"""The Gini coefficient."""

from typing import Any

import numpy as np
import pandas as pd

from .. import messages
from ..model.variables import read_variables


def gini(values: Any, weights: Any = None) -> float:
    """One less twice the area under the Lorenz curve: 0 for equality, towards 1 for inequality.

    Parameters
    ----------
    values : array (n,), Series or single column
        None may be negative or missing.
    weights : like `values`, optional
        How many people, say, have each value. Two Series must have the same index.

    Examples
    --------
    >>> gini([0, 0, 0, 8])
    0.75
    >>> gini([0, 8], weights=[3, 1])
    0.75
    """
    amounts = _non_negative(values, "values")
    counts = np.ones(len(amounts)) if weights is None else _non_negative(weights, "weights")
    if len(counts) != len(amounts):
        raise ValueError(
            f"There are {len(amounts):,} values and {len(counts):,} weights. Give one for each."
        )
    labelled = all(isinstance(part, pd.Series | pd.DataFrame) for part in (values, weights))
    if labelled and not values.index.equals(weights.index):
        raise ValueError(
            "values and weights have different indexes. Align them, as with "
            "weights.loc[values.index], or pass arrays to match by position."
        )
    order = np.argsort(amounts)
    counts = counts[order]
    held = amounts[order] * counts
    if not held.any():
        raise ValueError("Gini is undefined, as every value is 0 or has a weight of 0.")
    # Each trapezoid's two sides add up to twice the running total less its own step.
    sides = (2 * held.cumsum() - held) / held.sum()
    return max(float(1 - sides @ counts / counts.sum()), 0.0)


def _non_negative(column: Any, name: str) -> np.ndarray:
    if np.ndim(column) == 0 or np.shape(column)[1:] not in ((), (1,)) or not len(column):
        raise ValueError(f"{name} must be one column of numbers; its shape is {np.shape(column)}.")
    table = pd.DataFrame(column)
    if not isinstance(table.columns[0], str):
        table.columns = [name]
    numbers = read_variables(table).values[:, 0]
    if (numbers < 0).any():
        raise ValueError(
            f"Gini needs {name} of 0 or more, and {table.columns[0]!r} is negative in "
            f"{messages.rows(table.index[numbers < 0])}. Correct them, or use a scale from 0."
        )
    return numbers

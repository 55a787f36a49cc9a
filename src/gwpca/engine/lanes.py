"""Several numbers that compiled code treats as one.

The kernels work on WIDTH locations (or observations) at once, one in each *lane*. With this type
they read like scalar code, and each operation becomes a few vector instructions on any
processor. Arithmetic and comparisons work as in NumPy, and a plain number stands for every lane.

Each function below has two bodies that mean the same. The Python one runs on NumPy arrays, which
is what happens with the JIT off. The one in its decorator is in `instructions`.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import types

from . import instructions as code
from .instructions import LANES, WIDTH, compiled, on_vectors

Lanes: TypeAlias = Any  # WIDTH floats
Mask: TypeAlias = Any  # WIDTH truth values
LaneArray: TypeAlias = Any  # an array whose items are Lanes


@compiled(LANES, on_vectors(lambda builder, number: number))
def full(number: float) -> Lanes:
    return np.full(WIDTH, float(number))


@compiled(LANES, on_vectors(lambda builder, mask, a, b: builder.select(mask, a, b)))
def where(mask: Mask, a: Lanes, b: Lanes) -> Lanes:
    return np.where(mask, a, b)


@compiled(LANES, on_vectors(code.emit_pick("<")))
def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The lesser of the two; `a` where `b` is NaN."""
    return np.where(b < a, b, a)


@compiled(LANES, on_vectors(code.emit_pick(">")))
def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The greater of the two; `a` where `b` is NaN."""
    return np.where(b > a, b, a)


@compiled(LANES, on_vectors(code.intrinsic("fabs")))
def absolute(x: Lanes) -> Lanes:
    return np.abs(x)


@compiled(LANES, on_vectors(code.intrinsic("copysign")))
def copysign(x: Lanes, sign: Lanes) -> Lanes:
    return np.copysign(x, sign)


@compiled(LANES, on_vectors(code.intrinsic("sqrt")))
def sqrt(x: Lanes) -> Lanes:
    return np.sqrt(x)


@compiled(LANES, on_vectors(code.emit_log))
def log(x: Lanes) -> Lanes:
    """Only for 1e-307 < x < infinity."""
    return np.log(x)


@compiled(LANES, on_vectors(code.emit_exp))
def exp(x: Lanes) -> Lanes:
    """Only for -708 < x <= 0."""
    return np.exp(x)


@compiled(types.float64, code.across(lambda builder, a, b: builder.fadd(a, b)))
def total(x: Lanes) -> float:
    return np.sum(x)


@compiled(types.float64, code.across(code.emit_pick("<")))
def least(x: Lanes) -> float:
    return np.min(x)


@compiled(types.float64, code.across(code.emit_pick(">")))
def greatest(x: Lanes) -> float:
    return np.max(x)


@compiled(types.intp, on_vectors(code.emit_count))
def count(mask: Mask) -> int:
    """How many lanes are true."""
    return int(np.count_nonzero(mask))


class _NumpyLaneArray:
    """A LaneArray with the JIT off. Items are copied out, as they are in compiled code."""

    def __init__(self, floats: np.ndarray) -> None:
        self.floats = floats
        self.items = floats.reshape(*floats.shape[:-1], floats.shape[-1] // WIDTH, WIDTH)
        self.shape = self.items.shape[:-1]

    def __getitem__(self, index: Any) -> Any:
        part = self.items[index]
        if part.ndim == 1:
            return part.copy()
        return _NumpyLaneArray(part.reshape(*part.shape[:-2], part.shape[-2] * WIDTH))

    def __setitem__(self, index: Any, value: Lanes) -> None:
        self.items[index] = value


@compiled(LANES, code.emit_take)
def take(floats: np.ndarray, offsets: np.ndarray, start: int, shift: int) -> Lanes:
    """The items of a C-ordered array at WIDTH flat `offsets`, from `start` on, plus `shift`."""
    return floats.take(offsets[start : start + WIDTH] + shift)


@compiled(lambda shape: code.lane_array(len(shape)), code.emit_empty)
def empty(shape: tuple[int, ...]) -> LaneArray:
    return _NumpyLaneArray(np.full((*shape[:-1], shape[-1] * WIDTH), np.nan))


@compiled(
    lambda floats: code.lane_array(floats.ndim) if floats.layout == "C" else None, code.emit_view
)
def grouped(floats: np.ndarray) -> LaneArray:
    """A C-ordered array of floats, with each WIDTH along its last axis taken as one item."""
    return _NumpyLaneArray(floats)


@compiled(lambda items: types.Array(types.float64, items.ndim, "C"), code.emit_view)
def numbers(items: LaneArray) -> np.ndarray:
    """The inverse of `grouped`."""
    return items.floats


@compiled(types.none, code.emit_append)
def append(floats: np.ndarray, index: tuple[int, ...], values: Lanes, mask: Mask) -> None:
    """Write the lanes of `values` where `mask` holds side by side, from ``floats[index]`` on.

    Up to WIDTH numbers from that start may be overwritten.
    """
    floats[index[:-1]][index[-1] : index[-1] + count(mask)] = values[mask]

"""Sixteen numbers that compiled code treats as one.

The kernels work on sixteen locations (or observations) at once, one in each *lane*. With this
type they read like scalar code, and each operation becomes a few vector instructions on any
processor. Arithmetic and comparisons work as in NumPy, and a plain number stands for every lane.

Each function below has two bodies that mean the same. The Python one runs on NumPy arrays, which
is what happens with the JIT off. The one in its decorator writes the instructions.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .compiling import Function

WIDTH = 16

Lanes: TypeAlias = Any  # WIDTH floats
Mask: TypeAlias = Any  # WIDTH truth values
LaneArray: TypeAlias = Any  # an array whose items are Lanes

_DOUBLE, _INDEX = ir.DoubleType(), ir.IntType(32)
_FLOATS, _BITS = ir.VectorType(_DOUBLE, WIDTH), ir.VectorType(ir.IntType(1), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_FUSE = ("contract",)  # allows a * b + c in one instruction, and none of the rest of fast math


class _Vector(types.Type):
    """The Numba type of Lanes and of Mask."""


_LANES, _MASK = _Vector("Lanes"), _Vector("Mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS if kind == _LANES else _BITS)


def _constant(value: Any, kind: ir.Type = _FLOATS) -> ir.Constant:
    return ir.Constant(kind, [value] * WIDTH)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _math(name: str) -> Callable[..., ir.Value]:
    return lambda builder, *values: _call(builder, f"llvm.{name}.v{WIDTH}f64", _FLOATS, *values)


def _on_vectors(emit: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    """Adapt ``emit(builder, *vectors)`` to Numba, spreading plain numbers over the lanes."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        vectors = []
        for kind, value in zip(signature.args, arguments, strict=True):
            if not isinstance(kind, _Vector):
                number = context.cast(builder, value, kind, types.float64)
                first = builder.insert_element(_constant(0.0), number, _INDEX(0))
                value = builder.shuffle_vector(
                    first, first, _constant(0, ir.VectorType(_INDEX, WIDTH))
                )
            vectors.append(value)
        return emit(builder, *vectors)

    return lower


def _compiled(result: Any, lower: Callable[..., ir.Value]) -> Callable[[Function], Function]:
    """Give a function its compiled body. `result` is a type, or finds it from an argument's."""

    def register(function: Function) -> Function:
        def typer(a: Any, b: Any = None, c: Any = None, d: Any = None) -> Any:
            return result if isinstance(result, types.Type) else result(a)

        type_callable(function)(lambda context: typer)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _operator(name: str, result: _Vector, emit: Callable[..., ir.Value], arity: int = 2) -> None:
    def typer(a: Any, b: Any = None) -> Any:
        return result if isinstance(a, _Vector) or isinstance(b, _Vector) else None

    pairs = [(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)]
    for function in filter(None, [getattr(operator, f"__{i}{name}__", None) for i in ("", "i")]):
        type_callable(function)(lambda context: typer)
        for operands in pairs if arity == 2 else [(_Vector,)]:
            lower_builtin(function, *operands)(_on_vectors(emit))


_operator("add", _LANES, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_operator("sub", _LANES, lambda builder, a, b: builder.fsub(a, b, flags=_FUSE))
_operator("mul", _LANES, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_operator("truediv", _LANES, lambda builder, a, b: builder.fdiv(a, b))
_operator("pow", _LANES, _math("pow"))
_operator("neg", _LANES, lambda builder, a: builder.fneg(a), arity=1)
_operator("lt", _MASK, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_operator("le", _MASK, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_operator("gt", _MASK, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_operator("ge", _MASK, lambda builder, a, b: builder.fcmp_ordered(">=", a, b))
_operator("and", _MASK, lambda builder, a, b: builder.and_(a, b))
_operator("or", _MASK, lambda builder, a, b: builder.or_(a, b))
_operator("invert", _MASK, lambda builder, a: builder.xor(a, _constant(1, _BITS)), arity=1)


# Lane by lane


def _emit_exp(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """exp(x) = 2**k exp(x - k ln 2) for -708 < x <= 0, since LLVM's own takes a lane at a time."""

    def fused(a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)

    rounder = _constant(1.5 * 2**52)  # adding this leaves the nearest integer in the lowest bits
    rounded = fused(x, _constant(1 / math.log(2)), rounder)
    k = builder.fsub(rounded, rounder)
    for part_of_ln2 in (6.93147180369123816490e-01, 1.90821492927058770002e-10):
        x = fused(k, _constant(-part_of_ln2), x)
    series = _constant(1 / math.factorial(12))
    for term in reversed(range(12)):
        series = fused(series, x, _constant(1 / math.factorial(term)))
    exponent = builder.shl(builder.bitcast(rounded, _INTEGERS), _constant(52, _INTEGERS))
    return builder.bitcast(builder.add(builder.bitcast(series, _INTEGERS), exponent), _FLOATS)


def _emit_pick(sign: str) -> Callable[..., ir.Value]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, b, a), b, a)


@_compiled(_LANES, _on_vectors(lambda builder, number: number))
def full(number: float) -> Lanes:
    return np.full(WIDTH, float(number))


@_compiled(_LANES, _on_vectors(lambda builder, mask, a, b: builder.select(mask, a, b)))
def where(mask: Mask, a: Lanes, b: Lanes) -> Lanes:
    return np.where(mask, a, b)


@_compiled(_LANES, _on_vectors(_emit_pick("<")))
def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The lesser of the two; `a` where `b` is NaN."""
    return np.where(b < a, b, a)


@_compiled(_LANES, _on_vectors(_emit_pick(">")))
def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The greater of the two; `a` where `b` is NaN."""
    return np.where(b > a, b, a)


@_compiled(_LANES, _on_vectors(_math("fabs")))
def absolute(x: Lanes) -> Lanes:
    return np.abs(x)


@_compiled(_LANES, _on_vectors(_math("copysign")))
def copysign(x: Lanes, sign: Lanes) -> Lanes:
    return np.copysign(x, sign)


@_compiled(_LANES, _on_vectors(_math("sqrt")))
def sqrt(x: Lanes) -> Lanes:
    return np.sqrt(x)


@_compiled(_LANES, _on_vectors(_math("log")))
def log(x: Lanes) -> Lanes:
    return np.log(x)


@_compiled(_LANES, _on_vectors(_emit_exp))
def exp(x: Lanes) -> Lanes:
    """Only for -708 < x <= 0."""
    return np.exp(x)


# Across the lanes


def _across(emit: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    """Combine each lane with the one 8, 4, 2 and 1 away, so that every lane holds the result."""

    def butterfly(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        for distance in (8, 4, 2, 1):
            partners = [lane ^ distance for lane in range(WIDTH)]
            order = ir.Constant(ir.VectorType(_INDEX, WIDTH), partners)
            x = emit(builder, x, builder.shuffle_vector(x, x, order))
        return builder.extract_element(x, _INDEX(0))

    return _on_vectors(butterfly)


def _emit_count(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    return builder.zext(builder.ctpop(builder.bitcast(mask, ir.IntType(WIDTH))), cgutils.intp_t)


@_compiled(types.float64, _across(lambda builder, a, b: builder.fadd(a, b)))
def total(x: Lanes) -> float:
    return np.sum(x)


@_compiled(types.float64, _across(_emit_pick("<")))
def least(x: Lanes) -> float:
    return np.min(x)


@_compiled(types.float64, _across(_emit_pick(">")))
def greatest(x: Lanes) -> float:
    return np.max(x)


@_compiled(types.intp, _on_vectors(_emit_count))
def count(mask: Mask) -> int:
    """How many lanes are true."""
    return int(np.count_nonzero(mask))


# Arrays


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


def _lane_array(ndim: int) -> types.Array:
    return types.Array(_LANES, ndim, "C", aligned=False)


def _array(
    context: Any, builder: ir.IRBuilder, kind: Any, shape: list, memory: ir.Value, data: ir.Value
) -> ir.Value:
    item = context.get_data_type(kind.dtype)
    strides = [cgutils.intp_t(context.get_abi_sizeof(item))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(data, item.as_pointer())
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=memory
    )
    return array._getvalue()


def _emit_empty(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    lengths = zip(cgutils.unpack_tuple(builder, arguments[0]), signature.args[0], strict=True)
    shape = [context.cast(builder, length, kind, types.intp) for length, kind in lengths]
    size = cgutils.intp_t(8 * WIDTH)
    for length in shape:
        size = builder.mul(size, length)
    memory = context.nrt.meminfo_alloc_aligned(builder, size, 64)  # a cache line
    data = context.nrt.meminfo_data(builder, memory)
    return _array(context, builder, signature.return_type, shape, memory, data)


def _emit_view(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    source = context.make_array(signature.args[0])(context, builder, arguments[0])
    shape = list(cgutils.unpack_tuple(builder, source.shape))
    resize = builder.udiv if signature.return_type.dtype == _LANES else builder.mul
    shape[-1] = resize(shape[-1], cgutils.intp_t(WIDTH))
    context.nrt.incref(builder, signature.args[0], arguments[0])
    return _array(context, builder, signature.return_type, shape, source.meminfo, source.data)


def _emit_append(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    floats, index, values, mask = arguments
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, floats)
    place = cgutils.get_item_pointer(
        context, builder, kind, array, cgutils.unpack_tuple(builder, index)
    )
    _call(builder, f"llvm.masked.compressstore.v{WIDTH}f64", ir.VoidType(), values, place, mask)
    return context.get_dummy_value()


def _emit_take(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    """Sixteen plain loads, which beat the gather instructions."""
    floats, offsets = (
        context.make_array(kind)(context, builder, array).data
        for kind, array in zip(signature.args[:2], arguments[:2], strict=True)
    )
    offsets, floats = builder.gep(offsets, [arguments[2]]), builder.gep(floats, [arguments[3]])
    taken = _constant(0.0)
    for lane in map(_INDEX, range(WIDTH)):
        offset = builder.load(builder.gep(offsets, [lane]))
        taken = builder.insert_element(taken, builder.load(builder.gep(floats, [offset])), lane)
    return taken


@_compiled(_LANES, _emit_take)
def take(floats: np.ndarray, offsets: np.ndarray, start: int, shift: int) -> Lanes:
    """The items of a C-ordered array at WIDTH flat `offsets`, from `start` on, plus `shift`."""
    return floats.take(offsets[start : start + WIDTH] + shift)


@_compiled(lambda shape: _lane_array(len(shape)), _emit_empty)
def empty(shape: tuple[int, ...]) -> LaneArray:
    return _NumpyLaneArray(np.full((*shape[:-1], shape[-1] * WIDTH), np.nan))


@_compiled(lambda floats: _lane_array(floats.ndim) if floats.layout == "C" else None, _emit_view)
def grouped(floats: np.ndarray) -> LaneArray:
    """A C-ordered array of floats, with each WIDTH along its last axis taken as one item."""
    return _NumpyLaneArray(floats)


@_compiled(lambda items: types.Array(types.float64, items.ndim, "C"), _emit_view)
def numbers(items: LaneArray) -> np.ndarray:
    """The inverse of `grouped`."""
    return items.floats


@_compiled(types.none, _emit_append)
def append(floats: np.ndarray, index: tuple[int, ...], values: Lanes, mask: Mask) -> None:
    """Write the lanes of `values` where `mask` holds side by side, from ``floats[index]`` on."""
    floats[index[:-1]][index[-1] : index[-1] + count(mask)] = values[mask]

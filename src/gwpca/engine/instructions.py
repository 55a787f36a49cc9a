"""The Numba type of `lanes`, and the LLVM instructions behind each of its operations."""

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable

from .compiling import Function


@cache
def _has_wide_registers() -> bool:
    chosen = vars(config)["CPU_FEATURES"]
    return "+avx512f" in (get_host_cpu_features() if chosen is None else chosen)


# The inner loops hold six or seven Lanes in registers. Only AVX-512 has room for 16 floats in each.
WIDTH = 16 if _has_wide_registers() else 8


_DOUBLE, _INDEX = ir.DoubleType(), ir.IntType(32)
_FLOATS, _BITS = ir.VectorType(_DOUBLE, WIDTH), ir.VectorType(ir.IntType(1), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_FUSE = ("contract",)  # allows a * b + c in one instruction, and none of the rest of fast math


class _Vector(types.Type):
    """The Numba type of Lanes and of Mask."""


LANES, _MASK = _Vector("Lanes"), _Vector("Mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS if kind == LANES else _BITS)


def _constant(value: Any, kind: ir.Type = _FLOATS) -> ir.Constant:
    return ir.Constant(kind, [value] * WIDTH)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def intrinsic(name: str) -> Callable[..., ir.Value]:
    return lambda builder, *values: _call(builder, f"llvm.{name}.v{WIDTH}f64", _FLOATS, *values)


def on_vectors(emit: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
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


def compiled(result: Any, lower: Callable[..., ir.Value]) -> Callable[[Function], Function]:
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
            lower_builtin(function, *operands)(on_vectors(emit))


_operator("add", LANES, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_operator("sub", LANES, lambda builder, a, b: builder.fsub(a, b, flags=_FUSE))
_operator("mul", LANES, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_operator("truediv", LANES, lambda builder, a, b: builder.fdiv(a, b))
_operator("neg", LANES, lambda builder, a: builder.fneg(a), arity=1)
_operator("lt", _MASK, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_operator("le", _MASK, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_operator("gt", _MASK, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_operator("ge", _MASK, lambda builder, a, b: builder.fcmp_ordered(">=", a, b))
_operator("and", _MASK, lambda builder, a, b: builder.and_(a, b))
_operator("or", _MASK, lambda builder, a, b: builder.or_(a, b))
_operator("invert", _MASK, lambda builder, a: builder.xor(a, _constant(1, _BITS)), arity=1)


def _fused(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)


def _polynomial(builder: ir.IRBuilder, x: ir.Value, coefficients: list[float]) -> ir.Value:
    value = _constant(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = _fused(builder, value, x, _constant(coefficient))
    return value


def emit_exp(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """exp(x) = 2**k exp(x - k ln 2) for -708 < x <= 0, since LLVM's own takes a lane at a time."""
    rounder = _constant(1.5 * 2**52)  # adding this leaves the nearest integer in the lowest bits
    rounded = _fused(builder, x, _constant(1 / math.log(2)), rounder)
    k = builder.fsub(rounded, rounder)
    for part_of_ln2 in (6.93147180369123816490e-01, 1.90821492927058770002e-10):
        x = _fused(builder, k, _constant(-part_of_ln2), x)
    series = _polynomial(builder, x, [1 / math.factorial(term) for term in range(13)])
    exponent = builder.shl(builder.bitcast(rounded, _INTEGERS), _constant(52, _INTEGERS))
    return builder.bitcast(builder.add(builder.bitcast(series, _INTEGERS), exponent), _FLOATS)


def emit_log(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """log(2**k f) = k ln 2 + 2 artanh((f - 1) / (f + 1)), with f within a factor sqrt(2) of 1."""
    bits = builder.bitcast(x, _INTEGERS)
    lowest = _constant(int(np.float64(0.5**0.5).view(np.int64)), _INTEGERS)
    k = builder.ashr(builder.sub(bits, lowest), _constant(52, _INTEGERS))
    f = builder.bitcast(builder.sub(bits, builder.shl(k, _constant(52, _INTEGERS))), _FLOATS)
    s = builder.fdiv(builder.fsub(f, _constant(1.0)), builder.fadd(f, _constant(1.0)))
    series = _polynomial(builder, builder.fmul(s, s), [2 / odd for odd in range(1, 22, 2)])
    return _fused(
        builder, builder.sitofp(k, _FLOATS), _constant(math.log(2)), builder.fmul(s, series)
    )


def emit_pick(sign: str) -> Callable[..., ir.Value]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, b, a), b, a)


def across(emit: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    """Combine each lane with the one 1, 2, 4... away, until every lane holds the result."""

    def butterfly(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        for distance in (1 << bit for bit in range(WIDTH.bit_length() - 1)):
            partners = [lane ^ distance for lane in range(WIDTH)]
            order = ir.Constant(ir.VectorType(_INDEX, WIDTH), partners)
            x = emit(builder, x, builder.shuffle_vector(x, x, order))
        return builder.extract_element(x, _INDEX(0))

    return on_vectors(butterfly)


def emit_count(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    bits = builder.bitcast(mask, ir.IntType(mask.type.count))
    return builder.zext(builder.ctpop(bits), cgutils.intp_t)


def lane_array(ndim: int) -> types.Array:
    return types.Array(LANES, ndim, "C", aligned=False)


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


def emit_empty(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    lengths = zip(cgutils.unpack_tuple(builder, arguments[0]), signature.args[0], strict=True)
    shape = [context.cast(builder, length, kind, types.intp) for length, kind in lengths]
    size = cgutils.intp_t(8 * WIDTH)
    for length in shape:
        size = builder.mul(size, length)
    memory = context.nrt.meminfo_alloc_aligned(builder, size, 64)  # a cache line
    data = context.nrt.meminfo_data(builder, memory)
    return _array(context, builder, signature.return_type, shape, memory, data)


def emit_view(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    source = context.make_array(signature.args[0])(context, builder, arguments[0])
    shape = list(cgutils.unpack_tuple(builder, source.shape))
    resize = builder.udiv if signature.return_type.dtype == LANES else builder.mul
    shape[-1] = resize(shape[-1], cgutils.intp_t(WIDTH))
    context.nrt.incref(builder, signature.args[0], arguments[0])
    return _array(context, builder, signature.return_type, shape, source.meminfo, source.data)


def emit_append(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    floats, index, values, mask = arguments
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, floats)
    place = cgutils.get_item_pointer(
        context, builder, kind, array, cgutils.unpack_tuple(builder, index)
    )
    if _has_wide_registers():
        # Compress in a register, then store: on Zen 4 the one-step form is many times slower.
        for start in range(0, WIDTH, 8):
            some = ir.Constant(ir.VectorType(_INDEX, 8), list(range(start, start + 8)))
            part, kept = (builder.shuffle_vector(x, x, some) for x in (values, mask))
            part = _call(
                builder, "llvm.x86.avx512.mask.compress.v8f64", part.type, part, part, kept
            )
            builder.store(part, builder.bitcast(place, part.type.as_pointer()), align=8)
            place = builder.gep(place, [emit_count(builder, kept)])
    else:  # LLVM would branch on each lane. Write them all, and move on only past those kept.
        for lane in map(_INDEX, range(WIDTH)):
            builder.store(builder.extract_element(values, lane), place)
            kept = builder.zext(builder.extract_element(mask, lane), cgutils.intp_t)
            place = builder.gep(place, [kept])
    return context.get_dummy_value()


def emit_take(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    """Plain loads, which beat the gather instructions."""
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

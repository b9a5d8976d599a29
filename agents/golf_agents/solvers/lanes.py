"""Explicit vectors for the solvers, whose loops Numba cannot prove safe to vectorise.

A vector is a value in registers, loaded from a flat index of a contiguous array. It takes `+`, `&`,
`|`, `<<` and `>>`, with a vector or with one number for every lane.
The operations are plain LLVM, so they run on any processor. They check no bounds.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from golf_env._native.compiled import vector_pointer

Vector = Any  # a value of type `Lanes`, which exists only in compiled code

_WORD = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        item = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item, lanes.count))


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, count: Any) -> Any:
    """`array[index:index + count]`, for a constant `count`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = vector_pointer(context, builder, array, args[0], args[1], count.literal_value)
        return builder.load(pointer, align=1)

    return Lanes(array.dtype, count.literal_value)(array, types.intp, count), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = vector_pointer(context, builder, array, args[0], args[1], lanes.count)
        builder.store(args[2], pointer, align=1)

    return types.void(array, types.intp, lanes), generate


@intrinsic(prefer_literal=True)
def gather(typing: Any, array: Any, indices: Any, count: Any) -> Any:
    """A `load` from each of a tuple of indices, end to end. The tuple's length is a power of 2."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointers = _pointers(context, builder, array, args, count.literal_value)
        parts = [builder.load(pointer, align=1) for pointer in pointers]
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [_shuffle(builder, *pair, range(2 * parts[0].type.count)) for pair in pairs]
        return parts[0]

    return Lanes(array.dtype, count.literal_value * indices.count)(array, indices, count), generate


@intrinsic
def scatter(typing: Any, array: Any, indices: Any, lanes: Any) -> Any:
    """The reverse of `gather`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        count = lanes.count // indices.count
        for part, pointer in enumerate(_pointers(context, builder, array, args, count)):
            own = range(part * count, (part + 1) * count)
            builder.store(_shuffle(builder, args[2], args[2], own), pointer, align=1)

    return types.void(array, indices, lanes), generate


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    """For floats, or for unsigned integers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = isinstance(left.dtype, types.Float)
        compare = builder.fcmp_ordered if floats else builder.icmp_unsigned
        return builder.select(compare("<", *args), *args)

    return left(left, right), generate


@intrinsic(prefer_literal=True)
def lift(typing: Any, lanes: Any, bit: Any) -> Any:
    """`lanes[i - bit]` in each lane `i` that has this constant bit, and 0 in the rest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        step, zeros = bit.literal_value, args[0].type(None)
        order = [i - step if i & step else lanes.count + i for i in range(lanes.count)]
        return _shuffle(builder, args[0], zeros, order)

    return lanes(lanes, bit), generate


@intrinsic(prefer_literal=True)
def interleave(typing: Any, left: Any, right: Any, count: Any) -> Any:
    """A constant `count` of lanes from each in turn."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        order = np.arange(2 * left.count).reshape(2, -1, count.literal_value).swapaxes(0, 1)
        return _shuffle(builder, args[0], args[1], order.ravel().tolist())

    return Lanes(left.dtype, 2 * left.count)(left, right, count), generate


@intrinsic
def where(typing: Any, flags: Any, lanes: Any, number: Any) -> Any:
    """`lanes` where the integers `flags` are other than 0, and `number` in the rest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.icmp_unsigned("!=", args[0], args[0].type(None))
        return builder.select(chosen, args[1], _spread(context, builder, args[2], number, lanes))

    return lanes(flags, lanes, number), generate


@intrinsic
def count_bits(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.ctpop.v{lanes.count}i{lanes.dtype.bitwidth}"
        kind = ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return lanes(lanes), generate


@intrinsic
def nonzero(typing: Any, lanes: Any) -> Any:
    """An integer whose bit `i` says whether lane `i` is other than 0. For up to 64 lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.icmp_unsigned("!=", args[0], args[0].type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(lanes.count)), ir.IntType(64))

    return types.int64(lanes), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching the cache line at `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = vector_pointer(context, builder, array, args[0], args[1], 1)
        address = builder.bitcast(pointer, ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _WORD, _WORD, _WORD])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [address, _WORD(0), _WORD(3), _WORD(1)])  # read, locality, data

    return types.void(array, types.intp), generate


def _shuffle(builder: Any, left: Any, right: Any, order: Any) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_WORD, len(order))(list(order)))


def _spread(context: Any, builder: Any, number: Any, kind: Any, lanes: Lanes) -> Any:
    item = context.cast(builder, number, kind, lanes.dtype)
    first = builder.insert_element(context.get_value_type(lanes)(None), item, _WORD(0))
    return _shuffle(builder, first, first, [0] * lanes.count)


def _pointers(context: Any, builder: Any, array: Any, args: Any, count: int) -> list[Any]:
    indices = cgutils.unpack_tuple(builder, args[1])
    wide = (builder.zext(index, ir.IntType(64)) for index in indices)
    return [vector_pointer(context, builder, array, args[0], index, count) for index in wide]


def _define(operation: Any, for_integers: str, for_floats: str = "") -> None:
    """Give vectors an operator, by the names of LLVM's instructions."""

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            first, second = args
            if right != left:
                second = _spread(context, builder, second, right, left)
            name = for_floats if isinstance(left.dtype, types.Float) else for_integers
            return getattr(builder, name)(first, second)

        return left(left, right), generate

    @overload(operation, jit_options={"forceinline": True})
    def _(left, right):  # type: ignore[no-untyped-def]  # Numba wants the same signature twice
        return (lambda left, right: apply(left, right)) if isinstance(left, Lanes) else None


_define(operator.add, "add", "fadd")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")

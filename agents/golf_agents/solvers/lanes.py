"""Explicit vectors for the solvers, whose loops Numba cannot prove safe to vectorise.

A vector is a value in registers, loaded from a flat index of a contiguous array.
The operations are plain LLVM, so they run on any processor. They check no bounds.
"""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, models, register_model

from golf_env._native.compiled import vector_pointer

Vector = Any  # a value of type `Lanes`, which exists only in compiled code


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


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    """For floats, or for unsigned integers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = isinstance(left.dtype, types.Float)
        compare = builder.fcmp_ordered if floats else builder.icmp_unsigned
        return builder.select(compare("<", *args), *args)

    return left(left, right), generate


@intrinsic
def add_where(typing: Any, total: Any, term: Any, flags: Any, bit: Any) -> Any:
    """`total + term` in the lanes whose `flags` have `bit` set, and `total` in the rest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, index = args[2].type, ir.IntType(32)
        one = builder.insert_element(vector(None), args[3], index(0))
        bits = builder.shuffle_vector(one, one, ir.VectorType(index, flags.count)(None))
        chosen = builder.icmp_unsigned("!=", builder.and_(args[2], bits), vector(None))
        return builder.fadd(args[0], builder.select(chosen, args[1], args[1].type(None)))

    return total(total, term, flags, flags.dtype), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching the cache line at `array[index]` into the second-level cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = vector_pointer(context, builder, array, args[0], args[1], 1)
        address, word = builder.bitcast(pointer, ir.IntType(8).as_pointer()), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [address, word(0), word(2), word(1)])  # read, locality, data

    return types.void(array, types.intp), generate

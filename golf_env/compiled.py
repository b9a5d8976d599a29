"""How kernels are compiled, and two vector operations that Numba does not find by itself.

The operations are plain LLVM, so they run on any processor. They check no bounds.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: bool) -> Function:
    """Compile on first use, release the GIL, and cache on disk if any folder allows it."""
    jit = functools.partial(numba.njit, nogil=True, error_model="numpy", **options)
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:  # neither the install nor the home folder can be written
        return cast(Function, jit()(function))


def compiled_in_place(function: Function) -> Function:
    """For a kernel that makes no array. It skips the atomic reference count of each view."""
    return compiled(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A helper that makes no array, for kernels in the same file."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", _nrt=False)(function))


def vector_pointer(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any, lanes: int
) -> Any:
    """LLVM's address of `lanes` items of a contiguous array, from a flat index."""
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), lanes)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


@intrinsic(prefer_literal=True)
def move_bytes(typing: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    """`target[to:to + count] = source[start:start + count]`, for a constant `count`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = count.literal_value
        read = vector_pointer(context, builder, source, args[2], args[3], lanes)
        write = vector_pointer(context, builder, target, args[0], args[1], lanes)
        builder.store(builder.load(read, align=1), write, align=1)

    return types.void(target, types.intp, source, types.intp, count), generate


@intrinsic(prefer_literal=True)
def one_hot(typing: Any, target: Any, source: Any, rows: Any, width: Any) -> Any:
    """`target[width * i + j] = (source[i] == j)` for constant sizes, from a 64-byte source."""
    lanes = 64

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def at(array_type: Any, array: Any, index: int, count: int) -> Any:
            start = context.get_constant(types.intp, index)
            return vector_pointer(context, builder, array_type, array, start, count)

        def constants(item: Any, values: list[int]) -> Any:
            return ir.Constant(ir.VectorType(item, len(values)), values)

        values = builder.load(at(source, args[1], 0, lanes), align=1)
        size, cells = width.literal_value, rows.literal_value * width.literal_value
        item = context.get_data_type(target.dtype)
        # The last block overlaps its neighbour, so that every store is a whole vector.
        for first in [*range(0, cells - lanes, lanes), cells - lanes]:
            block = range(first, first + lanes)
            spread = builder.shuffle_vector(
                values, values, constants(ir.IntType(32), [cell // size for cell in block])
            )
            wanted = constants(ir.IntType(8), [cell % size for cell in block])
            hits = builder.icmp_unsigned("==", spread, wanted)
            ones = builder.select(hits, constants(item, [1] * lanes), constants(item, [0] * lanes))
            builder.store(ones, at(target, args[0], first, lanes), align=1)

    return types.void(target, source, rows, width), generate

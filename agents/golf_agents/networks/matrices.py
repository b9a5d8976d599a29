"""Products and sums of small float32 matrices, for kernels whose data is in the processor's cache.

Every row is a multiple of `LANES` wide, and nothing checks bounds. Each cell is summed in one fixed
order, so a row's result does not depend on the rows beside it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from golf_agents._support.machine import has_instructions
from golf_env._native.compiled import compiled, compiled_in_place, inlined, vector_pointer

Matrix = NDArray[np.float32]
Indices = NDArray[np.int32]

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FIRST_LANE = ir.VectorType(ir.IntType(32), LANES)(None)
# A tile's sums must fit the registers: its rows, and the vectors in each.
_TILE_ROWS, _MOST_VECTORS = (8, 3) if has_instructions("avx512f") else (4, 1)
_UNROLLED = 4  # terms that share one address for each row


@intrinsic(prefer_literal=True)
def _add_tile(
    typing: Any,
    target: Any,
    left: Any,
    right: Any,
    corner: Any,
    height: Any,
    length: Any,
    is_transposed: Any,
) -> Any:
    """`height` rows of a product, `length` vectors long. The last three arguments are constants."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        whole = context.get_value_type(types.intp)
        rows, vectors = height.literal_value, length.literal_value
        arrays = [*zip(signature.args[:3], args, strict=False)]
        shapes = [context.make_array(kind)(context, builder, array).shape for kind, array in arrays]
        top, first = cgutils.unpack_tuple(builder, args[3])
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, name)

        def at(which: int, row: Any, cell: Any, lanes: int) -> Any:
            start = builder.mul(row, builder.extract_value(shapes[which], 1))
            return vector_pointer(context, builder, *arrays[which], builder.add(start, cell), lanes)

        lines = [builder.add(top, whole(row)) for row in range(rows)]
        cells = [builder.add(first, whole(LANES * vector)) for vector in range(vectors)]
        places = [at(0, line, cell, LANES) for line in lines for cell in cells]
        sums = [cgutils.alloca_once_value(builder, builder.load(p, align=1)) for p in places]
        step = 1 if is_transposed.literal_value else _UNROLLED
        terms = whole(0), builder.extract_value(shapes[2], 0), whole(step)
        with cgutils.for_range_slice(builder, *terms) as (index, _):
            for term in (builder.add(index, whole(offset)) for offset in range(step)):
                factors = [builder.load(at(2, term, cell, LANES), align=1) for cell in cells]
                for row, line in enumerate(lines):
                    place = (term, line) if is_transposed.literal_value else (line, term)
                    scalar = builder.load(at(1, *place, 1))
                    spread = builder.shuffle_vector(scalar, scalar, _FIRST_LANE)
                    for total, factor in zip(sums[row * vectors :], factors, strict=False):
                        added = builder.call(multiply_add, [spread, factor, builder.load(total)])
                        builder.store(added, total)
        for place, total in zip(places, sums, strict=True):
            builder.store(builder.load(total), place, align=1)

    return types.void(target, left, right, corner, height, length, is_transposed), generate


@inlined
def _vectors_at_once(width: int) -> int:
    vectors = width // LANES
    return 1 if _MOST_VECTORS == 1 else 3 if vectors % 3 == 0 else 2 - vectors % 2


@compiled_in_place
def add_product(target: Matrix, left: Matrix, right: Matrix) -> None:
    """`target += left @ right`"""
    (rows, width), vectors = target.shape, _vectors_at_once(target.shape[1])
    tiled = rows - rows % _TILE_ROWS
    for first in range(0, width, vectors * LANES):
        for top in range(0, tiled, _TILE_ROWS):
            if vectors == 3:
                _add_tile(target, left, right, (top, first), _TILE_ROWS, 3, False)
            elif vectors == 2:
                _add_tile(target, left, right, (top, first), _TILE_ROWS, 2, False)
            else:
                _add_tile(target, left, right, (top, first), _TILE_ROWS, 1, False)
    for top in range(tiled, rows):
        for first in range(0, width, LANES):
            _add_tile(target, left, right, (top, first), 1, 1, False)


@compiled_in_place
def add_transposed_product(target: Matrix, left: Matrix, right: Matrix) -> None:
    """`target += left.T @ right`"""
    (rows, width), vectors = target.shape, _vectors_at_once(target.shape[1])
    for first in range(0, width, vectors * LANES):
        for top in range(0, rows, _TILE_ROWS):
            if vectors == 3:
                _add_tile(target, left, right, (top, first), _TILE_ROWS, 3, True)
            elif vectors == 2:
                _add_tile(target, left, right, (top, first), _TILE_ROWS, 2, True)
            else:
                _add_tile(target, left, right, (top, first), _TILE_ROWS, 1, True)


@intrinsic(prefer_literal=True)
def _add_vectors(typing: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    """A constant `count` of vectors, from flat indices. Numba's own loop is slow on short rows."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        writes = vector_pointer(context, builder, target, args[0], args[1], LANES)
        reads = vector_pointer(context, builder, source, args[2], args[3], LANES)
        for vector in range(count.literal_value):
            write, read = (cgutils.gep(builder, each, vector) for each in (writes, reads))
            total = builder.fadd(builder.load(write, align=1), builder.load(read, align=1))
            builder.store(total, write, align=1)

    return types.void(target, types.intp, source, types.intp, count), generate


@compiled_in_place
def add_rows(target: Matrix, targets: Indices, source: Matrix, sources: Indices) -> None:
    """`np.add.at(target, targets, source[sources])`"""
    width, vectors = target.shape[1], _vectors_at_once(target.shape[1])
    for first in range(0, width, vectors * LANES):
        for edge in range(len(targets)):
            to, start = targets[edge] * width + first, sources[edge] * width + first
            if vectors == 3:
                _add_vectors(target, to, source, start, 3)
            elif vectors == 2:
                _add_vectors(target, to, source, start, 2)
            else:
                _add_vectors(target, to, source, start, 1)


@compiled
def zeros(rows: int, width: int) -> Matrix:
    """Its rows start on cache lines, since a vector that straddles two costs double."""
    cells = np.zeros(rows * width + LANES, np.float32)
    start = -(np.int64(cells.ctypes.data) // cells.itemsize) % LANES
    return cells[start : start + rows * width].reshape(rows, width)

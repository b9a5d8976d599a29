"""How kernels are compiled, and the vector operations that Numba does not find by itself.

The operations are plain LLVM, so they run on any processor. They check no bounds.
"""

import ast
import contextlib
import functools
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import intrinsic

if numba.config.DISABLE_JIT:  # the kernels use vector instructions that Python cannot run
    raise ValueError("NUMBA_DISABLE_JIT is not supported: unset it, or step a golf_env.Game")

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE_LINE = 64


def compiled(function: Function, **options: bool) -> Function:
    """Compile on first use, release the GIL, and cache on disk if any folder allows it."""
    kernel = numba.njit(function, nogil=True, error_model="numpy", **options)
    with contextlib.suppress(RuntimeError):  # no folder can be written
        kernel._cache = _Cache(function)
    return cast(Function, kernel)


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba stamps its cache with the kernel's own file alone, and pip leaves the cache behind
        # on an upgrade. Constants and helpers from other files are compiled in, so they count too.
        stamp = _source_stamp(function.__module__)
        self._cache_file = _Files(self._cache_path, self._impl.filename_base, stamp)

    def save_overload(self, *arguments: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs only the next start's time
            super().save_overload(*arguments)


class _Files(IndexDataCacheFile):  # type: ignore[misc]
    """A file for each signature, named by all that went into it.

    Numba's own index points at numbered files, which a failed write or a second job can leave
    holding other code.
    """

    def _name_of(self, key: Any) -> str:
        made_from = repr((self._version, self._source_stamp, key)).encode()
        return self._data_name(int(hashlib.sha256(made_from).hexdigest()[:15], 16))

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name_of(key), (key, data))

    def load(self, key: Any) -> Any:
        """A file that a power cut left torn is compiled again."""
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            stored_key, data = self._load_data(self._name_of(key))
            return data if stored_key == key else None
        return None


@functools.cache
def _source_stamp(name: str) -> str:
    """A hash of a module's source, and of the sources that it imports from this project."""
    module = sys.modules[name]
    source, packages = inspect.getsource(module), ("golf_env", name.partition(".")[0])
    stamps = [
        _source_stamp(imported.__name__)
        for imported in _imported_modules(source)
        if imported.__name__.partition(".")[0] in packages
    ]
    return hashlib.sha256("".join([source, *stamps]).encode()).hexdigest()


def _imported_modules(source: str) -> list[ModuleType]:
    """The modules behind the `from ... import` lines at the top level, which have run by now."""
    modules = (
        sys.modules.get(f"{line.module}.{alias.name}") or sys.modules[line.module]
        for line in ast.parse(source).body
        if isinstance(line, ast.ImportFrom) and line.module
        for alias in line.names
    )
    return list(dict.fromkeys(modules))


def compiled_in_place(function: Function) -> Function:
    """For a kernel that makes no array. It skips the atomic reference count of each view."""
    return compiled(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A helper for kernels. It must make no array."""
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
def shift_and_add(typing: Any, row: Any, kept: Any, shifted: Any, added: Any, count: Any) -> Any:
    """`row[i] = (row[i] & kept[i] | row[i + 1] & shifted[i]) + added[i]`; `count` is a constant."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes, zero = count.literal_value, context.get_constant(types.intp, 0)
        pointers = [
            vector_pointer(context, builder, array_type, array, zero, lanes)
            for array_type, array in zip(signature.args[:-1], args, strict=False)
        ]
        old, keep, shift, add = (builder.load(pointer, align=1) for pointer in pointers)
        order = ir.VectorType(ir.IntType(32), lanes)([*range(1, lanes), 0])
        following = builder.shuffle_vector(old, old, order)
        merged = builder.or_(builder.and_(old, keep), builder.and_(following, shift))
        builder.store(builder.add(merged, add), pointers[0], align=1)

    return types.void(row, kept, shifted, added, count), generate


@intrinsic(prefer_literal=True)
def prefetch(typing: Any, array: Any, start: Any, count: Any) -> Any:
    """Begin to fetch a constant `count` of items from a flat `start`, in order to write them.

    It is only a hint to the processor, so it may reach past the array's end.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        word, address = ir.IntType(32), ir.IntType(8).as_pointer()
        item = vector_pointer(context, builder, array, args[0], args[1], 1)
        first = builder.bitcast(item, address)
        kind = ir.FunctionType(ir.VoidType(), [address, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_write, nearest_cache, data = word(1), word(3), word(1)
        last = count.literal_value * array.dtype.bitwidth // 8 - 1
        for offset in [*range(0, last, _CACHE_LINE), last]:
            line = builder.gep(first, [word(offset)])
            builder.call(function, [line, to_write, nearest_cache, data])

    return types.void(array, types.intp, count), generate


@intrinsic(prefer_literal=True)
def flags_at(typing: Any, table: Any, start: Any, source: Any, stride: Any, count: Any) -> Any:
    """An integer whose bit `i` is `table.flat[start + source[i * stride]]`, for `i < count`.

    It reads 16 flags from `start` and 32 bytes of `source`, so nothing past those can be meant.
    The last two arguments are constants.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        step, lanes = stride.literal_value, count.literal_value
        words, zero = ir.VectorType(ir.IntType(32), lanes), context.get_constant(types.intp, 0)

        def as_bits(vector: Any, width: int) -> Any:
            flags = builder.icmp_unsigned("!=", vector, vector.type(None))
            bits = builder.bitcast(flags, ir.IntType(vector.type.count))
            return builder.zext(bits, ir.IntType(width))

        row = builder.load(vector_pointer(context, builder, table, args[0], args[1], 16), align=1)
        values = builder.load(vector_pointer(context, builder, source, args[2], zero, 32), align=1)
        in_first_lane = builder.insert_element(words(None), as_bits(row, 32), zero)
        in_every_lane = builder.shuffle_vector(in_first_lane, in_first_lane, words(None))
        keys = builder.shuffle_vector(values, values, words([step * i for i in range(lanes)]))
        found = builder.lshr(in_every_lane, builder.zext(keys, words))
        return as_bits(builder.and_(found, words([1] * lanes)), 64)

    return types.int64(table, types.intp, source, stride, count), generate


@intrinsic(prefer_literal=True)
def expand(
    typing: Any,
    target: Any,
    to: Any,
    source: Any,
    start: Any,
    rows: Any,
    width: Any,
    plain: Any,
    lanes: Any,
) -> Any:
    """Spread the `rows` bytes at `source[start]` into one-hot rows of `width`, at `target[to]`.

    The next `plain` bytes follow as they are. It reads `lanes` bytes, and writes vectors of as many
    cells. The last four arguments are constants.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        count, size, step = rows.literal_value, width.literal_value, lanes.literal_value

        def constants(bits: int, values: Iterable[int]) -> Any:
            return ir.Constant(ir.VectorType(ir.IntType(bits), step), list(values))

        # For each cell: the byte that it comes from, and the value that sets it, if it is one-hot.
        cells = [divmod(cell, size) for cell in range(count * size)]
        cells += [(count + index, -1) for index in range(plain.literal_value)]
        values = builder.load(
            vector_pointer(context, builder, source, args[2], args[3], step), align=1
        )
        # The last block overlaps its neighbour, so that every store is a whole vector.
        for first in [*range(0, len(cells) - step, step), len(cells) - step]:
            origins, places = zip(*cells[first : first + step], strict=True)
            spread = builder.shuffle_vector(values, values, constants(32, origins))
            hits = builder.icmp_unsigned("==", spread, constants(8, places))
            as_it_is = constants(1, (int(place < 0) for place in places))
            result = builder.select(as_it_is, spread, builder.zext(hits, spread.type))
            if isinstance(target.dtype, types.Float):
                result = builder.uitofp(result, ir.VectorType(ir.FloatType(), step))
            index = builder.add(args[1], context.get_constant(types.intp, first))
            builder.store(
                result, vector_pointer(context, builder, target, args[0], index, step), align=1
            )

    return types.void(target, types.intp, source, types.intp, rows, width, plain, lanes), generate

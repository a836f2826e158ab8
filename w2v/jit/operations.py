"""Declaring an operation in LLVM's own instructions, and the operations on bytes and addresses that Numba lacks."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Emitter = Callable[..., Any]

int32 = ir.IntType(32)
int64 = ir.IntType(64)

MASK_BYTES = 64
"""The bytes of text that one test covers."""
_bytes = ir.VectorType(ir.IntType(8), MASK_BYTES)


def operation(result: Any, *arguments: Any) -> Callable[[Emitter], Any]:
    """Make `emit(builder, *values)` callable from kernels, with these Numba types."""

    def declare(emit: Emitter) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emit(builder, *values)
            return context.get_dummy_value() if result == types.void else value

        def typed() -> Any:
            return result(*arguments), generate

        # Numba reads the number of arguments from the function's own signature.
        definition = (
            lambda _: typed(), lambda _, a: typed(), lambda _, a, b: typed(), lambda _, a, b, c: typed(),
            lambda _, a, b, c, d: typed(), lambda _, a, b, c, d, e: typed(),
        )[len(arguments)]  # fmt: skip
        definition.__name__, definition.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(definition)

    return declare


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Emit a call of one of LLVM's built-in functions."""
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def repeated(builder: Any, number: Any, lanes: int) -> Any:
    """Emit a vector with `number` in each of its lanes."""
    first = builder.insert_element(ir.VectorType(number.type, lanes)(ir.Undefined), number, int32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(int32, lanes)(None))


@operation(types.uint64, types.intp)
def eight_bytes(builder: Any, address: Any) -> Any:
    """Return the bytes at any address as one little-endian number."""
    return builder.load(builder.inttoptr(address, int64.as_pointer()), align=1)


@operation(types.void, types.intp, types.uint64)
def store_eight_bytes(builder: Any, address: Any, value: Any) -> None:
    """Write what `eight_bytes` reads."""
    builder.store(value, builder.inttoptr(address, int64.as_pointer()), align=1)


@operation(types.void, types.intp)
def prefetch(builder: Any, address: Any) -> None:
    """Start fetching the cache line at an address, to be written. Any address will do: it cannot fault."""
    _prefetch(builder, address, for_writing=True)


@operation(types.void, types.intp)
def prefetch_shared(builder: Any, address: Any) -> None:
    """Start fetching a line of a table that all cores read. `prefetch` would take it away from the others."""
    _prefetch(builder, address, for_writing=False)


def _prefetch(builder: Any, address: Any, for_writing: bool) -> None:
    pointer, keep_close, data = builder.inttoptr(address, ir.IntType(8).as_pointer()), int32(3), int32(1)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, int32(int(for_writing)), keep_close, data)


@intrinsic  # type: ignore[untyped-decorator]
def part(context: Any, array: Any, start: Any, stop: Any) -> Any:
    """Return `array[start:stop]` for bounds known to be in order and in range, which saves twenty instructions.

    A part of None is None.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if array == types.none:
            return values[0]
        view, length = context.make_array(array)(context, builder, values[0]), builder.sub(values[2], values[1])
        view.data = builder.gep(view.data, [values[1]])
        view.nitems, view.shape = length, cgutils.pack_array(builder, [length])
        return view._getvalue()

    return array(array, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def array_at(context: Any, like: Any, address: Any, length: Any) -> Any:
    """Return the array of `length` elements at an address. Its type is that of the one-dimensional array `like`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(like)(context, builder, values[0])
        view.data = builder.inttoptr(values[1], view.data.type)
        view.nitems, view.shape = values[2], cgutils.pack_array(builder, [values[2]])
        view.strides = cgutils.pack_array(builder, [view.itemsize])  # An empty `like` has a stride of 0.
        return view._getvalue()

    return like(like, types.intp, types.intp), generate


@operation(types.int64, types.boolean, types.int64, types.int64)
def either(builder: Any, test: Any, then: Any, otherwise: Any) -> Any:
    """Return `then if test else otherwise` without a branch, for a test that the CPU could not predict."""
    chosen = builder.select(test, then, otherwise)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


@operation(types.void)
def keep_rolled(builder: Any) -> None:
    """Keep LLVM from unrolling the enclosing loop, which for a few turns only adds branches and spills registers.

    It emits no instruction: LLVM just may not put a "convergent" call under new conditions.
    """
    marker = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), []), "llvm.sideeffect")
    builder.call(marker, [], attrs=("convergent",))


@operation(types.int64, types.intp, types.uint8, types.uint8)
def bytes_between(builder: Any, address: Any, lowest: Any, highest: Any) -> Any:
    """Return a mask whose bit `n` tells whether `lowest <= byte <= highest` for the byte at `address + n`."""
    loaded = builder.load(builder.inttoptr(address, _bytes.as_pointer()), align=1)
    above_lowest = builder.sub(loaded, repeated(builder, lowest, MASK_BYTES))  # A smaller byte wraps around.
    inside = builder.icmp_unsigned("<=", above_lowest, repeated(builder, builder.sub(highest, lowest), MASK_BYTES))
    return builder.bitcast(inside, int64)


@operation(types.int64, types.int64)
def lowest_bit(builder: Any, mask: Any) -> Any:
    """Return the position of the lowest bit that is set."""
    return call(builder, "llvm.cttz.i64", int64, mask, ir.IntType(1)(0))

"""Declaring an operation in LLVM's own instructions, for what Numba cannot express."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Emitter = Callable[..., Any]

int32 = ir.IntType(32)
int64 = ir.IntType(64)


def operation(result: Any, *arguments: Any) -> Callable[[Emitter], Any]:
    """Make `emit(builder, *values)` callable from kernels, with these Numba types."""

    def declare(emit: Emitter) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emit(builder, *values)
            return context.get_dummy_value() if result == types.void else value

        def typed(*_: Any) -> Any:
            return result(*arguments), generate

        # Numba reads the number of arguments from the function's own signature.
        fixed = (lambda c: typed(), lambda c, x: typed(), lambda c, x, y: typed(), lambda c, x, y, z: typed())
        definition = fixed[len(arguments)]
        definition.__name__, definition.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(definition)

    return declare


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call one of LLVM's built-in functions."""
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


@operation(types.uint64, types.intp)
def eight_bytes(builder: Any, address: Any) -> Any:
    """The bytes at any address as one little-endian number."""
    return builder.load(builder.inttoptr(address, int64.as_pointer()), align=1)


@operation(types.void, types.intp)
def prefetch(builder: Any, address: Any) -> None:
    """Start fetching the cache line at an address, to be written."""
    pointer = builder.inttoptr(address, ir.IntType(8).as_pointer())
    for_writing, keep_close, data = int32(1), int32(3), int32(1)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, for_writing, keep_close, data)

"""Reading, writing and searching int32 by address, for kernels in which indexing an array would cost too much."""

from typing import Any

from llvmlite import ir
from numba import types

from w2v.jit.operations import int32, int64, operation, repeated
from w2v.jit.simd import floats, ints, pointer, vector

COMPARED = 32
"""The numbers that one call of `equal_int32s` covers."""


@operation(types.int32, types.intp)
def load_int32(builder: Any, address: Any) -> Any:
    """Return the number at an address."""
    return builder.load(builder.inttoptr(address, int32.as_pointer()))


@operation(types.void, types.intp, types.int32)
def store_int32(builder: Any, address: Any, value: Any) -> None:
    """Write a number to an address."""
    builder.store(value, builder.inttoptr(address, int32.as_pointer()))


@operation(types.void, types.intp, types.int32)
def add_int32(builder: Any, address: Any, amount: Any) -> None:
    """Add to the number at an address in one step, so that no other thread's addition is lost."""
    builder.atomic_rmw("add", builder.inttoptr(address, int32.as_pointer()), amount, "monotonic")


@operation(vector, types.intp, types.intp)
def load_as_floats(builder: Any, row: Any, column: Any) -> Any:
    """Return a vector of the numbers from a column of a row on."""
    return builder.sitofp(builder.load(pointer(builder, row, column, ints), align=4), floats)


@operation(types.int64, types.intp, types.int32)
def equal_int32s(builder: Any, address: Any, value: Any) -> Any:
    """Return a mask whose bit `n` tells whether number `n` from an address on equals `value`."""
    loaded = builder.load(builder.inttoptr(address, ir.VectorType(int32, COMPARED).as_pointer()), align=4)
    equal = builder.icmp_signed("==", loaded, repeated(builder, value, COMPARED))
    return builder.zext(builder.bitcast(equal, ir.IntType(COMPARED)), int64)

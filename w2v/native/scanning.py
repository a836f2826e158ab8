"""Operations for scanning text: testing many bytes at once."""

from typing import Any

from llvmlite import ir
from numba import types

from w2v.native.operations import call, int32, int64, operation

MASK_BYTES = 64

_bytes = ir.VectorType(ir.IntType(8), MASK_BYTES)


@operation(types.int64, types.intp, types.uint8, types.uint8)
def bytes_between(builder: Any, address: Any, lowest: Any, highest: Any) -> Any:
    """Bit `n` tells whether `lowest <= byte <= highest` for the byte at `address + n`."""
    loaded = builder.load(builder.inttoptr(address, _bytes.as_pointer()), align=1)
    above_lowest = builder.sub(loaded, _repeated(builder, lowest))  # A smaller byte wraps around.
    inside = builder.icmp_unsigned("<=", above_lowest, _repeated(builder, builder.sub(highest, lowest)))
    return builder.bitcast(inside, int64)


@operation(types.int64, types.int64)
def lowest_bit(builder: Any, mask: Any) -> Any:
    """The place of the lowest bit that is set."""
    return call(builder, "llvm.cttz.i64", int64, mask, ir.IntType(1)(0))


def _repeated(builder: Any, byte: Any) -> Any:
    first = builder.insert_element(_bytes(None), byte, int32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(int32, MASK_BYTES)(None))

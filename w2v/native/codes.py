"""A vector of codes, each `2 * row + bit`, taken apart all at once."""

from typing import Any

from llvmlite import ir
from numba import types

from w2v.native.operations import int64, operation
from w2v.native.simd import LANES, floats, ints, repeated, vector

_addresses = ir.VectorType(int64, LANES)


def _load(builder: Any, codes: Any) -> Any:
    return builder.load(builder.inttoptr(codes, ints.as_pointer()), align=4)


@operation(vector, types.intp)
def bit_signs(builder: Any, codes: Any) -> Any:
    """+1 for each code at an address whose bit is 0, and -1 for the others."""
    sign_bits = builder.shl(_load(builder, codes), ints(31))
    return builder.bitcast(builder.or_(sign_bits, builder.bitcast(floats(1.0), ints)), floats)


@operation(types.void, types.intp, types.intp, types.UniTuple(types.intp, 4))
def store_row_addresses(builder: Any, destination: Any, codes: Any, matrix: Any) -> None:
    """`matrix` is (split, low, high, stride). Rows before `split` count from address `low`, and others from `high`."""
    split, low, high, stride = (repeated(builder, builder.extract_value(matrix, index)) for index in range(4))
    rows = builder.zext(builder.lshr(_load(builder, codes), ints(1)), _addresses)
    offsets = builder.mul(rows, builder.and_(stride, _addresses(2**32 - 1)))  # AVX2 multiplies only 32 bits by 32.
    addresses = builder.add(builder.select(builder.icmp_signed("<", rows, split), low, high), offsets)
    builder.store(addresses, builder.inttoptr(destination, _addresses.as_pointer()), align=8)

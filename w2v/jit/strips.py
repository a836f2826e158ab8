"""Rows as a few equal strips, each short enough to stay in registers.

A strip's length is part of its type, so the code for it is straight, with no loop. How many strips a long row has is
known only at run time. So 20 compiled kernels serve all sizes: 13 for a single strip, and 7 for several.
"""

from typing import Any, NamedTuple

from numba import types
from numba.extending import intrinsic

from w2v.jit.compiler import inlined
from w2v.jit.operations import int64, keep_rolled, prefetch
from w2v.jit.rows import LINE_FLOATS
from w2v.jit.simd import LANES, Registers, floats, in_order, multiply_add, pack, pointer, unpack

_LONGEST, _SHORTEST_OF_SEVERAL = 13, 7


class Width(NamedTuple):
    """How kernels divide a row."""

    floats: int
    """The columns that kernels work on: the vectors' size, padded to whole strips."""
    strip: tuple[int, ...]
    """A tuple with an element for each vector in a strip. Its length is part of its type, and so a constant."""
    single: tuple[int, ...] = ()
    """A tuple with one element if a row is a single strip. Kernels then have no loop over strips."""


def width_of(size: int) -> Width:
    """Return the longest strips that pad a row at most 5% more than the best fit does."""
    vectors = -(-size // LANES)
    lengths = [vectors] if vectors <= _LONGEST else range(_LONGEST, _SHORTEST_OF_SEVERAL - 1, -1)
    padded = {length: -(-vectors // length) * length * LANES for length in lengths}
    best = min(padded, key=lambda length: (padded[length] > 1.05 * min(padded.values()), -length))
    return Width(padded[best], (0,) * best, (0,) * (best == vectors))


@inlined
def strip_starts(width: Width) -> range:
    """Return the first column of each strip."""
    length = len(width.strip) * LANES
    return range(0, length if len(width.single) else width.floats, length)


@intrinsic  # type: ignore[untyped-decorator]
def zero_strip(context: Any, width: Any) -> Any:
    """Return a strip of zeros."""
    length = _length(width)
    return Registers(length)(width), lambda context, builder, *_: pack(builder, [floats(0.0)] * length)


@intrinsic  # type: ignore[untyped-decorator]
def load_strip(context: Any, row: Any, start: Any, width: Any) -> Any:
    """Return the strip from column `start` of a row."""
    length = _length(width)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return pack(builder, [builder.load(each, align=4) for each in _pointers(builder, values, length)])

    return Registers(length)(types.intp, types.intp, width), generate


@intrinsic  # type: ignore[untyped-decorator]
def store_strip(context: Any, row: Any, start: Any, strip: Any) -> Any:
    """Write a strip to column `start` of a row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for value, each in zip(unpack(builder, values[2]), _pointers(builder, values, strip.count), strict=True):
            builder.store(value, each, align=4)
        return context.get_dummy_value()

    return types.void(types.intp, types.intp, strip), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_strip(context: Any, row: Any, start: Any, strip: Any) -> Any:
    """Add a strip to a row, a vector at a time. Loading the whole strip first would take twice the registers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for value, each in zip(unpack(builder, values[2]), _pointers(builder, values, strip.count), strict=True):
            builder.store(builder.fadd(builder.load(each, align=4), value), each, align=4)
        return context.get_dummy_value()

    return types.void(types.intp, types.intp, strip), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled_strip(context: Any, row: Any, start: Any, factor: Any, strip: Any) -> Any:
    """Add `factor * strip` to a row, without taking registers for that product."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for value, each in zip(unpack(builder, values[3]), _pointers(builder, values, strip.count), strict=True):
            builder.store(multiply_add(builder, values[2], value, builder.load(each, align=4)), each, align=4)
        return context.get_dummy_value()

    return types.void(types.intp, types.intp, factor, strip), generate


@intrinsic  # type: ignore[untyped-decorator]
def exchange_strip(context: Any, row: Any, start: Any, factors: Any, other: Any, total: Any) -> Any:
    """With `factors` (a, b), return `total` + a * row and add b * the `other` row to the row, which is read only once.

    The other row stays in memory, since `total` leaves no registers for it.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (taken, given), sums = unpack(builder, values[2]), []
        places, others = (_pointers(builder, (each, values[1]), total.count) for each in (values[0], values[3]))
        for place, source, partial in zip(places, others, unpack(builder, values[4]), strict=True):
            old = builder.load(place, align=4)
            sums.append(in_order(builder, multiply_add(builder, taken, old, partial)))
            builder.store(multiply_add(builder, given, builder.load(source, align=4), old), place, align=4)
        return pack(builder, sums)

    return total(types.intp, types.intp, factors, types.intp, total), generate


@inlined
def prefetch_strip(row: int, start: int, width: Width) -> None:
    """Start fetching one strip of a row."""
    for column in range(0, len(width.strip) * LANES, LINE_FLOATS):
        prefetch(row + 4 * (start + column))


@inlined
def prefetch_strips(row: int, width: Width) -> None:
    """Start fetching a whole row."""
    for start in strip_starts(width):
        keep_rolled()
        prefetch_strip(row, start, width)


def _length(width_type: Any) -> int:
    return len(width_type[Width._fields.index("strip")])


def _pointers(builder: Any, values: Any, length: int) -> list[Any]:
    row, start = values[:2]
    return [pointer(builder, row, builder.add(start, int64(index * LANES))) for index in range(length)]

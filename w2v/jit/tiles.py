"""Operations on tiles: the same column of `TILE` rows, which is how a step works on several targets at once."""

from typing import Any

from numba import types
from numba.core import cgutils

from w2v.jit.operations import int64, operation
from w2v.jit.simd import (
    FUSE,
    LANES,
    TILE,
    floats,
    in_order,
    multiply_add,
    pack,
    pointer,
    shuffle,
    splat_from,
    tile,
    unpack,
    vector,
)

_rows = types.UniTuple(types.intp, TILE)


@operation(_rows, types.intp, types.intp)
def rows_at(builder: Any, addresses: Any, first: Any) -> Any:
    """Return `TILE` addresses from the list at `addresses`, starting with entry `first`."""
    start = builder.gep(builder.inttoptr(addresses, int64.as_pointer()), [first])
    return pack(builder, [builder.load(builder.gep(start, [int64(index)])) for index in range(TILE)])


@operation(tile)
def zero_tile(builder: Any) -> Any:
    """Return a tile of zeros."""
    return pack(builder, [floats(0.0)] * TILE)


@operation(tile, _rows, types.intp)
def load_tile(builder: Any, rows: Any, column: Any) -> Any:
    """Return the vector at the same column of each of `rows`."""
    return pack(builder, [builder.load(pointer(builder, row, column), align=4) for row in unpack(builder, rows)])


@operation(tile, types.intp)
def load_splat_tile(builder: Any, numbers: Any) -> Any:
    """Return a vector for each of the `TILE` numbers at an address, with that number in every lane."""
    return pack(builder, [splat_from(builder, numbers, int64(index)) for index in range(TILE)])


@operation(types.void, _rows, types.intp, tile)
def add_tile(builder: Any, rows: Any, column: Any, changes: Any) -> None:
    """Add each vector to its row. They go in turn, so a row listed twice gets both."""
    for row, change in zip(unpack(builder, rows), unpack(builder, changes), strict=True):
        place = pointer(builder, row, column)
        builder.store(builder.fadd(builder.load(place, align=4), change, flags=FUSE), place, align=4)


@operation(tile, _rows, types.intp, vector, tile)
def add_products(builder: Any, rows: Any, column: Any, value: Any, sums: Any) -> Any:
    """Return `sums + load_tile(rows, column) * value`, in an order that keeps all six sums growing side by side."""
    members = (builder.load(pointer(builder, row, column), align=4) for row in unpack(builder, rows))
    pairs = zip(members, unpack(builder, sums), strict=True)
    return pack(
        builder, [in_order(builder, multiply_add(builder, member, value, partial)) for member, partial in pairs]
    )


@operation(types.Tuple((tile, tile)), _rows, types.intp, types.UniTuple(vector, 2), types.UniTuple(tile, 2))
def add_products_twice(builder: Any, rows: Any, column: Any, values: Any, sums: Any) -> Any:
    """Do `add_products` for two values and their sums, and read the rows only once."""
    results: list[list[Any]] = [[], []]
    for index, row in enumerate(unpack(builder, rows)):
        member = builder.load(pointer(builder, row, column), align=4)
        for result, value, partials in zip(results, unpack(builder, values), unpack(builder, sums), strict=True):
            result.append(
                in_order(builder, multiply_add(builder, member, value, builder.extract_value(partials, index)))
            )
    return pack(builder, [pack(builder, result) for result in results])


@operation(types.Tuple((vector, tile)), types.intp, vector, tile, tile)
def cross_add(builder: Any, factors: Any, value: Any, values: Any, sums: Any) -> Any:
    """Return (Σ f * values, sums + f * value), where f are the `TILE` numbers at `factors`.

    Taking one factor at a time spares five registers.
    """
    halves, results = [floats(-0.0), floats(-0.0)], []  # Two short chains of additions finish sooner than one.
    for index, (member, partial) in enumerate(zip(unpack(builder, values), unpack(builder, sums), strict=True)):
        factor = splat_from(builder, factors, int64(index))
        results.append(in_order(builder, multiply_add(builder, factor, value, partial)))
        halves[index % 2] = in_order(builder, multiply_add(builder, factor, member, halves[index % 2]))
    return cgutils.make_anonymous_struct(builder, [builder.fadd(*halves), pack(builder, results)])


@operation(vector, tile)
def totals(builder: Any, values: Any) -> Any:
    """Return the sum of each vector of a tile, in lanes 0 to `TILE` - 1. The other lanes are zero.

    Each round folds two vectors into one: where a lane's index has the round's bit clear it keeps a sum of two
    lanes of the first vector, and elsewhere of the second.
    """
    vectors, bit = unpack(builder, values), 1
    while bit < LANES:
        vectors += [floats(0.0)] * (len(vectors) % 2)
        own = [lane + LANES * bool(lane & bit) for lane in range(LANES)]
        partner = [lane ^ bit for lane in own]
        vectors = [
            builder.fadd(shuffle(builder, first, second, own), shuffle(builder, first, second, partner))
            for first, second in zip(vectors[::2], vectors[1::2], strict=True)
        ]
        bit *= 2
    return vectors[0]

"""The merge: what each replica changed in a row since the last one, as one change that all of them take.

Changes that point in different directions are different lessons, and have to be summed, or n replicas learn no more
than one. Changes that point the same way are one correction made n times, and have to be averaged, or the row
overshoots and diverges. With d the changes, sum |d|² / |sum d|² is 1 in the first case and 1/n in the second.

That ratio alone learns too slowly, since a row that is far from its goal is rightly pushed the same way by all. So a
row moves by (sum d) * min(1, boldness * ratio). Boldness stays under 2, because less than twice the needed correction
still ends nearer to the goal, and falls to 1 for a row that each replica writes often enough to reach its goal alone.

Most of a change lies along a few directions in which rows settle at once (directions.py). One ratio for the whole
row would follow those, and hold back all that is still to learn. So each of them has its own, and the rest has one.

All of it takes only sums over the replicas, of d and of squares, so MPI can add them up in one message.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.native.functions import minimum
from w2v.native.jit import inlined, kernel
from w2v.native.operations import keep_rolled, prefetch
from w2v.native.rows import address, row_of, zero_rows
from w2v.native.simd import (
    LANES,
    TILE,
    Vector,
    load,
    load_splat,
    load_tile,
    rows_at,
    splat,
    store,
    total,
    totals,
    zero_tile,
)

_MOST_BOLDNESS, _WRITES_TO_SETTLE = 1.9, 4096
_ROWS_AHEAD = 4
_SQUARES = TILE + 1
_TINY = 1e-30


class Copies(NamedTuple):
    """One matrix as it was last merged, and how many bytes from it this process's replicas of it lie."""

    merged: Floats
    offsets: Ints
    boldness: Floats
    directions: Ints
    """The addresses of its partners' directions."""


def boldness(writes: Doubles) -> Floats:
    """For rows that one replica writes so often between their merges."""
    return np.asarray(1 + (_MOST_BOLDNESS - 1) / (1 + writes / _WRITES_TO_SETTLE), np.float32)


def empty_sums(rows: int, size: int) -> Floats:
    """For each row sum d, padding, the sum of squares along each direction, and sum |d|². As wide on every CPU."""
    return zero_rows(rows, size + _SQUARES)


@kernel
def sum_changes(copies: Copies, rows: Ids, sums: Floats, lanes: Floats) -> None:
    """`lanes` is room for a vector."""
    columns = range(0, min(copies.merged.shape[1], sums.shape[1]), LANES)
    directions = rows_at(address(copies.directions), 0)
    for index in range(len(rows)):
        merged, summed = row_of(copies.merged, rows[index]), row_of(sums, index)
        upcoming = row_of(copies.merged, rows[min(index + _ROWS_AHEAD, len(rows) - 1)])
        for column in columns:
            keep_rolled()
            prefetch(upcoming + 4 * column)
            store(summed, column, splat(0))
        squares, squares_along = splat(0), splat(0)
        for offset in copies.offsets:
            keep_rolled()
            products = zero_tile()
            for column in columns:
                keep_rolled()
                prefetch(upcoming + offset + 4 * column)
                change = load(merged + offset, column) - load(merged, column)
                store(summed, column, load(summed, column) + change)
                squares, products = squares + change * change, products + load_tile(directions, column) * change
            squares_along += totals(products) * totals(products)
        store(address(lanes), 0, squares_along)
        lanes[TILE] = total(squares)
        for lane in range(_SQUARES):
            sums[index, lane - _SQUARES] = lanes[lane]


@kernel
def apply_changes(copies: Copies, rows: Ids, sums: Floats, lanes: Floats) -> None:
    """Move `rows` in every copy by the `sums` of all replicas, here and elsewhere."""
    columns = range(0, min(copies.merged.shape[1], sums.shape[1]), LANES)
    directions = rows_at(address(copies.directions), 0)
    for index in range(len(rows)):
        merged, summed, squares = row_of(copies.merged, rows[index]), row_of(sums, index), sums[index, -1]
        if squares == 0:
            continue
        store(address(lanes), 0, splat(0))
        for lane in range(_SQUARES):  # They may lie in the row's padding, which has to stay zero.
            lanes[lane], sums[index, lane - _SQUARES] = sums[index, lane - _SQUARES] * (lane < TILE), 0
        scale, extras = _scales(copies, summed, columns, squares, load(address(lanes), 0), copies.boldness[rows[index]])
        store(address(lanes), 0, extras)
        for column in columns:
            keep_rolled()
            after = load(merged, column) + scale * load(summed, column)
            for lane in range(TILE):
                after += load_splat(address(lanes), lane) * load(directions[lane], column)
            store(merged, column, after)
            for offset in copies.offsets:
                keep_rolled()
                store(merged + offset, column, after)


@inlined
def _scales(
    copies: Copies, summed: int, columns: range, squares: float, squares_along: Vector, bold: float
) -> tuple[float, Vector]:
    """The factor for the sum, and how much of each direction to add so that it gets its own factor instead."""
    directions, square, products = rows_at(address(copies.directions), 0), splat(0), zero_tile()
    for column in columns:
        keep_rolled()
        change = load(summed, column)
        square, products = square + change * change, products + load_tile(directions, column) * change
    along = totals(products)
    rest_apart, rest_together = squares - total(squares_along), total(square) - total(along * along)
    scale = min(1.0, bold * max(rest_apart, 0.0) / max(rest_together, _TINY))
    return scale, (minimum(bold * squares_along / (along * along + _TINY), splat(1)) - scale) * along

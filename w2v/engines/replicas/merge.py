"""The merge: what each replica changed in a row since the last one, as one change that all of them take.

Changes that point in different directions are different lessons, and have to be summed, or n replicas learn no more
than one. Changes that point the same way are one correction made n times, and have to be averaged, or the row
overshoots and diverges. With d the changes, sum |d|² / |sum d|² is 1 in the first case and 1/n in the second.

That ratio alone learns too slowly, since a row that is far from its goal is rightly pushed the same way by all. So a
row moves by (sum d) * min(1, boldness * ratio). Boldness stays under 2, because less than twice the needed correction
still ends nearer to the goal, and falls to 1 for a row that each replica writes often enough to reach its goal alone.

It takes two sums over the replicas, of d and of |d|², so MPI can add up both in one message.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.models.word2vec.weights import Weights
from w2v.native.jit import inlined, kernel
from w2v.native.operations import keep_rolled, prefetch
from w2v.native.rows import row_of, zero_rows
from w2v.native.simd import LANES, load, splat, store, total

_WRITES_TO_SETTLE = 1024
_ROWS_AHEAD = 4


class Copies(NamedTuple):
    """One matrix as it was last merged, and how many bytes from it this process's replicas of it lie."""

    merged: Floats
    offsets: Ints
    boldness: Floats


def copies_of(merged: Weights, replicas: Sequence[Weights], writes: Sequence[Doubles]) -> list[Copies]:
    """In the order of `Weights.matrices`. `writes` are those of one replica to each row between its merges."""
    copies = []
    for index, matrix in enumerate(merged.matrices):
        offsets = np.array([replica.matrices[index].ctypes.data - matrix.ctypes.data for replica in replicas], np.int64)
        boldness = 1 + 1 / (1 + writes[index] / _WRITES_TO_SETTLE)
        copies.append(Copies(matrix, offsets, boldness.astype(np.float32)))
    return copies


def empty_sums(rows: int, size: int) -> Floats:
    """For each row sum d, then padding, and in the last column sum |d|². Unlike a model's, as wide on every CPU."""
    return zero_rows(rows, size + 1)


@kernel
def sum_changes(copies: Copies, rows: Ids, sums: Floats) -> None:
    width = min(copies.merged.shape[1], sums.shape[1])
    for index in range(len(rows)):
        merged, squares = row_of(copies.merged, rows[index]), splat(0)
        upcoming = row_of(copies.merged, rows[min(index + _ROWS_AHEAD, len(rows) - 1)])
        for column in range(0, width, LANES):
            keep_rolled()
            prefetch(upcoming + 4 * column)
            before, summed = load(merged, column), splat(0)
            for offset in copies.offsets:
                keep_rolled()
                prefetch(upcoming + offset + 4 * column)
                change = load(merged + offset, column) - before
                summed, squares = summed + change, squares + change * change
            store(row_of(sums, index), column, summed)
        sums[index, -1] = total(squares)


@kernel
def apply_changes(copies: Copies, rows: Ids, sums: Floats) -> None:
    """Move `rows` in every copy by the `sums` of all replicas, here and elsewhere."""
    width = min(copies.merged.shape[1], sums.shape[1])
    squares_of = sums[:, -1]
    for index in range(len(rows)):
        merged, summed, squares = row_of(copies.merged, rows[index]), row_of(sums, index), squares_of[index]
        if squares == 0:
            continue
        squares_of[index] = 0  # It may lie in the row's padding, which has to stay zero.
        scale = splat(min(1.0, copies.boldness[rows[index]] * squares / _square(summed, width)))
        for column in range(0, width, LANES):
            keep_rolled()
            after = load(merged, column) + scale * load(summed, column)
            store(merged, column, after)
            for offset in copies.offsets:
                keep_rolled()
                store(merged + offset, column, after)


@inlined
def _square(row: int, width: int) -> float:
    squares = splat(0)
    for column in range(0, width, LANES):
        keep_rolled()
        squares += load(row, column) * load(row, column)
    return float(total(squares))

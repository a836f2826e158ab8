"""A worker's own copies of the rows that every worker keeps writing.

Cores that share such a row spend their time passing its cache lines around. A worker instead copies it before a
chunk, and adds its change to the shared row afterwards. By then others may have made the same correction, from the
same stale value, and the plain sum would overshoot and diverge. The mean would not, but it divides all else that the
workers learned by their number. So a worker leaves out just the part of its change by which the others have already
moved the row. That does not hold back dozens of workers on the busiest rows, so there the sum turns into the mean.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats
from w2v.models.word2vec.tables import Tables
from w2v.models.word2vec.weights import Weights
from w2v.native.jit import inlined
from w2v.native.operations import either, keep_rolled
from w2v.native.rows import address, row_of, zero_rows
from w2v.native.simd import LANES, load, splat, store, total
from w2v.settings.word2vec import Word2VecSettings

_MOST_ROWS = 1024
_WRITES_TO_PAY = 8
"""Copying a row out and in again costs about as much as finding it in another core's cache this many times."""
_AMPLE_STEPS = 5000
"""What all workers teach a row alike counts only once, so each of them must have this much to teach."""
_MOST_UNSEEN = 4
"""Corrections of a row that others may make during a chunk, before the sum starts to give way to the mean."""
_WITH_A_TREE = 3
"""How much harder a path in the tree pulls at an input than a word and its noise words do."""
_TINY = 1e-30


class Matrix(NamedTuple):
    """A matrix as one worker sees it: its own copies of the first rows, and the shared rest."""

    shared: Floats
    copies: Floats
    originals: Floats
    crowding: Floats
    """For each copy, at a rate of 1: the corrections that the others make during a chunk, over `_MOST_UNSEEN`."""
    workers: int


def most_workers(steps: float) -> int:
    """Few enough that any row which one step in fifty writes has ample steps, and so can be copied.

    Left shared among dozens of workers, such a row would get several stale updates at once. A run that this
    limits takes a fraction of a second.
    """
    return max(4, int(steps / 50 / _AMPLE_STEPS))


def worker_matrices(
    settings: Word2VecSettings, tables: Tables, weights: Weights, chunks: int, workers: int
) -> list[Matrix]:
    """`weights.matrices` as one of the workers sees them, in a run of so many chunks."""
    writes = (tables.uses.centers * (not weights.composes), tables.uses.outputs, tables.uses.nodes)
    # Noise words are mostly told apart with ease, and hardly move a row. The tree's decisions are all close ones.
    stiffness = (_WITH_A_TREE if settings.uses_tree else 1, 1 / (settings.negatives + 1), 1)
    return [
        _worker_matrix(shared, its_writes[: len(shared)], its_stiffness * tables.predictions, chunks, workers)
        for shared, its_writes, its_stiffness in zip(weights.matrices, writes, stiffness, strict=True)
    ]


def _worker_matrix(shared: Floats, writes: Doubles, stiffness: float, chunks: int, workers: int) -> Matrix:
    """`writes` says how many steps write each row in a run of `chunks` chunks. It falls from row 1 on.

    `stiffness`, times the rate, is roughly the share of a row's error that one such step corrects.
    """
    worth_it = (workers > 1) & (writes >= _WRITES_TO_PAY * chunks) & (writes >= _AMPLE_STEPS * workers)
    rows = int(np.flatnonzero(worth_it[:_MOST_ROWS]).max(initial=-1)) + 1
    crowding = writes[:rows] / chunks * stiffness * (workers - 1) / _MOST_UNSEEN
    copies, originals = (zero_rows(rows, shared.shape[1]) for _ in range(2))
    return Matrix(shared, copies, originals, crowding.astype(np.float32), workers)


@inlined
def row(matrix: Matrix, index: int) -> int:
    first: int = either(index < len(matrix.copies), address(matrix.copies), address(matrix.shared))
    return first + index * matrix.shared.strides[0]


@inlined
def check_out(matrix: Matrix) -> None:
    for column in range(0, matrix.copies.size, LANES):
        keep_rolled()
        value = load(address(matrix.shared), column)
        store(address(matrix.originals), column, value)
        store(address(matrix.copies), column, value)


@inlined
def check_in(matrix: Matrix, rate: float) -> None:
    columns = range(0, matrix.shared.shape[1], LANES)
    for index in range(len(matrix.copies)):
        shared, copy = row_of(matrix.shared, index), row_of(matrix.copies, index)
        original, overlap, square = row_of(matrix.originals, index), splat(0), splat(0)
        for column in columns:
            keep_rolled()
            ours, theirs = load(copy, column) - load(original, column), load(shared, column) - load(original, column)
            overlap, square = overlap + ours * theirs, square + theirs * theirs
        repeated = max(total(overlap), 0.0) / max(total(square), _TINY)
        trust = 1 / max(matrix.crowding[index] * rate, 1.0)
        added, removed = splat(trust + (1 - trust) / matrix.workers), splat(trust * repeated)
        for column in columns:
            keep_rolled()
            ours, theirs = load(copy, column) - load(original, column), load(shared, column) - load(original, column)
            store(shared, column, load(shared, column) + added * ours - removed * theirs)

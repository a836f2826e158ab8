"""A worker's own copies of the rows that every worker keeps writing.

Cores that share such a row spend their time passing its cache lines around. A worker instead copies it before a
chunk, and afterwards adds 1/workers of its change to the shared row. The mean and not the sum, because each copy
has by then made the whole of a correction that all of them saw the need for: summed, it overshoots and diverges.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats
from w2v.native.jit import inlined
from w2v.native.operations import either
from w2v.native.rows import add_row, address, row_of, set_row, zero_rows

_MOST_ROWS = 1024
_WRITES_TO_PAY = 8
"""Copying a row out and in again costs about as much as finding it in another core's cache this many times."""
_AMPLE_STEPS = 5000
"""Under the mean, a row learns only as much as one worker teaches it, so each worker must have this much to teach."""


class Matrix(NamedTuple):
    """A matrix as one worker sees it: its own copies of the first rows, and the shared rest."""

    shared: Floats
    copies: Floats
    originals: Floats
    weight: float


def most_workers(steps: float) -> int:
    """Few enough that any row which one step in fifty writes has ample steps, and so can be copied.

    Left shared among dozens of workers, such a row would get several stale updates at once. A run that this
    limits takes a fraction of a second.
    """
    return max(4, int(steps / 50 / _AMPLE_STEPS))


def worker_matrix(shared: Floats, writes: Doubles, chunks: int, workers: int) -> Matrix:
    """`writes` says how many steps write each row in a run of `chunks` chunks. It falls from row 1 on."""
    worth_it = (workers > 1) & (writes >= _WRITES_TO_PAY * chunks) & (writes >= _AMPLE_STEPS * workers)
    rows = int(np.flatnonzero(worth_it[:_MOST_ROWS]).max(initial=-1)) + 1
    return Matrix(shared, zero_rows(rows, shared.shape[1]), zero_rows(rows, shared.shape[1]), 1 / workers)


@inlined
def row(matrix: Matrix, index: int) -> int:
    first: int = either(index < len(matrix.copies), address(matrix.copies), address(matrix.shared))
    return first + index * matrix.shared.strides[0]


@inlined
def check_out(matrix: Matrix) -> None:
    width = matrix.shared.shape[1]
    for index in range(len(matrix.copies)):
        set_row(row_of(matrix.originals, index), 1, row_of(matrix.shared, index), width)
        set_row(row_of(matrix.copies, index), 1, row_of(matrix.originals, index), width)


@inlined
def check_in(matrix: Matrix) -> None:
    width = matrix.shared.shape[1]
    for index in range(len(matrix.copies)):
        add_row(row_of(matrix.copies, index), -1, row_of(matrix.originals, index), width)
        add_row(row_of(matrix.shared, index), matrix.weight, row_of(matrix.copies, index), width)

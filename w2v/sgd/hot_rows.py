"""A worker's own copies of the hot rows, which are those that every worker keeps writing.

Threads share the matrices without locks (Hogwild: Niu et al. 2011), and cores that all write one row spend their time
passing its cache lines around. So a worker pulls a copy of such a row before a chunk, and pushes its change afterwards.

By then others may have made the same correction from the same stale value, and the plain sum would overshoot and
diverge. The mean would not, but it divides everything else that the workers learned by their number. So if a worker's
change points partly in the direction in which the others have moved the row, it leaves out that whole component, even
where its own was the larger. That does not hold back dozens of workers on the hottest rows, so there the sum gradually
turns into the mean.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import either, keep_rolled
from w2v.jit.rows import address, row_address, zero_rows
from w2v.jit.simd import LANES, load, splat, store, total

_MAX_ROWS = 1024
_UPDATES_TO_PAY = 8
"""Pulling and pushing a row costs about as much as finding it in another core's cache this many times."""
_MIN_UPDATES = 5000
"""A row is copied only if each worker updates it this often in the run. `push` counts a correction that several
workers make only once, which would leave a rarer row undertrained."""
_MAX_UNSEEN = 4
"""Corrections of a row that others may make during a chunk, before the sum starts to give way to the mean."""
_TINY = 1e-30


class Matrix(NamedTuple):
    """A matrix as one worker sees it: its own copies of the first rows, and the shared rest."""

    shared: Floats
    copies: Floats
    originals: Floats
    """The copied rows as they were pulled."""
    contention: Floats
    """For each copy, at a rate of 1: the corrections that the others make during a chunk, over `_MAX_UNSEEN`."""
    workers: int


def max_workers(steps: float) -> int:
    """Return the limit on workers for a run of `steps` steps, which is at least four.

    Within it, any row that one step in fifty writes is updated often enough to be copied. Left shared among dozens of
    workers, such a row would get several stale updates at once. Only runs of a fraction of a second reach the limit.
    """
    return max(4, int(steps / 50 / _MIN_UPDATES))


def worker_matrix(
    shared: Floats, updates: Doubles, curvature: float, chunks: int, workers: int, min_updates: int = _MIN_UPDATES
) -> Matrix:
    """Return one worker's view of a matrix whose hot rows come first. A lone worker copies nothing.

    `updates` says how many steps write each row in a run of `chunks` chunks. `curvature`, times the rate, is roughly
    the share of a row's error that one such step corrects.
    """
    is_hot = (updates >= _UPDATES_TO_PAY * chunks) & (updates >= min_updates * workers)
    rows = int(np.flatnonzero(is_hot[:_MAX_ROWS]).max(initial=-1)) + 1 if workers > 1 else 0
    contention = updates[:rows] / chunks * curvature * (workers - 1) / _MAX_UNSEEN
    copies, originals = (zero_rows(rows, shared.shape[1]) for _ in range(2))
    return Matrix(shared, copies, originals, contention.astype(np.float32), workers)


@inlined
def worker_row(matrix: Matrix, index: int | np.int32) -> int:
    """Return the address at which this worker trains a row: that of its copy, if it has one."""
    first: int = either(index < len(matrix.copies), address(matrix.copies), address(matrix.shared))
    return int(first + index * matrix.shared.strides[0])


@kernel
def pull(matrix: Matrix) -> None:
    """Refresh the worker's copies from the shared matrix."""
    for column in range(0, matrix.copies.size, LANES):
        keep_rolled()
        value = load(address(matrix.shared), column)
        store(address(matrix.originals), column, value)
        store(address(matrix.copies), column, value)


@kernel
def push(matrix: Matrix, rate: float, convergence: float) -> None:
    """Add what the copies have learned since `pull` to the shared matrix, by the rule at the top of this module.

    Rows that a chunk brings only part of the way to their optimum are rightly pushed the same way by all workers. So
    `convergence`, from 0 to 1, says how much of a repeated component to leave out.
    """
    columns = range(0, matrix.shared.shape[1], LANES)
    for index in range(len(matrix.copies)):
        shared, copy = row_address(matrix.shared, index), row_address(matrix.copies, index)
        original, overlap, square = row_address(matrix.originals, index), splat(0), splat(0)
        for column in columns:
            keep_rolled()
            ours, theirs = load(copy, column) - load(original, column), load(shared, column) - load(original, column)
            overlap, square = overlap + ours * theirs, square + theirs * theirs
        repeated = convergence * max(total(overlap), 0.0) / max(total(square), _TINY)
        trust = 1 / max(matrix.contention[index] * rate, 1.0)
        added, removed = splat(trust + (1 - trust) / matrix.workers), splat(trust * repeated)
        for column in columns:
            keep_rolled()
            ours, theirs = load(copy, column) - load(original, column), load(shared, column) - load(original, column)
            store(shared, column, load(shared, column) + added * ours - removed * theirs)

"""The SVD's products of matrices, on all threads."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Ints
from w2v.corpus.spilling import SpillIndex, load_item
from w2v.jit.compiler import kernel, specialized
from w2v.jit.operations import array_at, part
from w2v.jit.rows import row_address, zero_rows
from w2v.jit.simd import LINE_DOUBLES, add_doubles
from w2v.models.lsa.matrices import SparseMatrix
from w2v.parallel import WorkerPool

R = TypeVar("R")

WIDTH = LINE_DOUBLES
"""The vectors that are multiplied at once. A word's numbers in them fill a cache line, so they cost little more than
one number would."""
_SUMS = 4
"""A row's product is summed in this many parts, which finish sooner than one sum."""
_MIN_SLICE = 2048


def map_slices(function: Callable[[slice], R], words: int, pool: WorkerPool) -> list[R]:
    """Cut the range of the words into a slice for each thread, and return `function` of each slice."""
    count = min(pool.size, 1 + words // _MIN_SLICE)
    bounds = (number * words // count for number in range(count + 1))
    return pool.map(lambda _, ends: function(slice(*ends)), pairwise(bounds))


class GramProduct:
    """Multiplies `WIDTH` columns by MᵀM. Each thread sums the terms of its own share of the blocks of M."""

    def __init__(self, matrix: SparseMatrix, pool: WorkerPool) -> None:
        self._matrix, self._pool, threads = matrix, pool, min(pool.size, len(matrix.lists[0]))
        self._vectors = _zero_lines(matrix.columns)
        self._shares = _zero_lines(threads * matrix.columns).reshape(threads, -1, WIDTH)
        self._arguments: list[tuple[Any, ...]] = [
            (*(each.index for each in matrix.lists), *(each.new_buffer() for each in matrix.lists), first, threads,
             self._vectors, _zero_lines(_SUMS), share)
            for first, share in enumerate(self._shares)
        ]  # fmt: skip
        self._multiply = specialized(_multiply, *self._arguments[0])

    def __call__(self, vectors: Doubles) -> Doubles:
        self._vectors[:], result = vectors, np.empty(vectors.shape)
        self._pool.map(lambda _, arguments: self._multiply(*arguments), self._arguments)
        map_slices(lambda words: self._shares[:, words].sum(axis=0, out=result[words]), len(result), self._pool)
        return result


def _zero_lines(count: int) -> Doubles:
    return zero_rows(count, 2 * WIDTH).view(np.float64)


@kernel
def _multiply(
    all_starts: SpillIndex, all_entries: SpillIndex, starts_buffer: Ints, entries_buffer: NDArray[Any], first: int,
    step: int, vectors: Doubles, sums: Doubles, result: Doubles,
) -> None:  # fmt: skip
    """Set `result` to MᵀM X for some blocks. That is Σ rᵀ (r X) over their rows r, so each is used twice in cache."""
    result.fill(0)
    for block in range(first, len(all_starts.places), step):
        starts = array_at(starts_buffer, *load_item(all_starts, block, starts_buffer))
        entries = array_at(entries_buffer, *load_item(all_entries, block, entries_buffer))
        for number in range(len(starts) - 1):
            row = part(entries, starts[number], starts[number + 1])
            sums.fill(0)
            for at, entry in enumerate(row):
                add_doubles(row_address(sums, at & (_SUMS - 1)), entry.value, row_address(vectors, entry.column))
            for other in range(1, _SUMS):
                add_doubles(row_address(sums, 0), 1.0, row_address(sums, other))
            for entry in row:
                add_doubles(row_address(result, entry.column), entry.value, row_address(sums, 0))

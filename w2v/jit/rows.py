"""Matrices laid out for SIMD, and the addresses of their rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats
from w2v.jit.compiler import inlined
from w2v.jit.operations import prefetch
from w2v.parallel import for_each
from w2v.system import machine

LINE_FLOATS = 16
"""The floats in a cache line. Rows start on one, so no two rows share a line for cores to fight over."""


def round_up(number: int, step: int) -> int:
    """Return the least multiple of `step` that is at least `number`."""
    return -(-number // step) * step


def zero_rows(rows: int, size: int) -> Floats:
    """Return zeros in rows of at least `size` columns. Kernels keep the padding at zero, so it adds to no product."""
    stride = round_up(size, LINE_FLOATS)
    return np.ndarray((rows, stride), np.float32, machine.zeroed_pages(4 * rows * stride))


def copy_rows(matrix: Floats) -> Floats:
    """Return a copy of a matrix from `zero_rows`, aligned in the same way."""
    copy = zero_rows(*matrix.shape)
    copy[:] = matrix
    return copy


def zero_buffers(*shapes: tuple[int, int]) -> list[Floats]:
    """Return small matrices that lie side by side. On pages of their own, all would start in the same cache sets."""
    strides = [round_up(size, LINE_FLOATS) for _, size in shapes]
    ends = np.cumsum([rows * stride for (rows, _), stride in zip(shapes, strides, strict=True)])
    pieces = np.split(zero_rows(1, int(ends[-1]))[0], ends[:-1])
    return [piece.reshape(-1, stride) for piece, stride in zip(pieces, strides, strict=True)]


def randomize(matrix: Floats, size: int, seed: int, span: float | None = None, workers: int = 1) -> None:
    """Fill the first `size` columns uniformly within ±`span`, which by default is 0.5 / size as in the C tool.

    Each block skips ahead in one stream, so the numbers do not depend on `workers`. A page lands in the memory that is
    nearest to the thread that first writes it, so several threads also spread the matrix over the machine's sockets.
    """
    step, divisor = 2 * (1 + 100_000 // size), np.float32(size if span is None else 0.5 / span)

    def fill(start: int) -> None:
        block, bits = matrix[start : start + step, :size], np.random.PCG64(seed)
        values = np.random.Generator(bits.advance(start * size // 2)).random(block.shape, np.float32)  # Two a draw.
        values -= np.float32(0.5)
        np.divide(values, divisor, out=block)

    for_each(fill, range(0, len(matrix), step), workers)


@inlined
def address(array: NDArray[Any]) -> int:
    """Return the address of an array's first element."""
    return np.int64(array.ctypes.data)  # type: ignore[return-value]


@inlined
def row_address(matrix: NDArray[Any], index: int | np.integer[Any]) -> int:
    """Return the address of a row, in 64 bits whatever the index's type."""
    return int(address(matrix) + index * matrix.strides[0])


@inlined
def prefetch_row(row: int, width: int) -> None:
    """Start fetching the first `width` floats of the row at an address."""
    for column in range(0, width, LINE_FLOATS):
        prefetch(row + 4 * column)

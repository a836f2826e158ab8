"""Finding the best rows for very many directions at once. It imports Numba, so small searches do without it.

A matrix product would write out every score, only for nearly all of them to be read once and thrown away. Here the
scores of six rows against a panel of directions stay in registers, and are compared there with each direction's
worst result so far. Once the first rows have passed, hardly any is better.
"""

from collections.abc import Iterator

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.jit.compiler import inlined, kernel
from w2v.jit.functions import maximum
from w2v.jit.heap import replace_worst
from w2v.jit.operations import keep_rolled
from w2v.jit.rows import address, round_up, row_address, zero_rows
from w2v.jit.simd import LANES, TILE, largest, load, load_splat, splat
from w2v.jit.strips import Width, load_strip, store_strip, zero_strip
from w2v.parallel import ordered_map
from w2v.system import machine

_VECTORS = 4 if LANES == 16 else 2
"""The vectors of directions in a panel. With `TILE` rows, their scores take three quarters of the registers."""
_PANEL = Width(_VECTORS * LANES, (0,) * _VECTORS)
_DIRECTIONS_IN_A_TASK = 512
_CACHED_FLOATS = 1 << 16
"""This many floats of the matrix stay in a core's cache while all panels of a task pass over it."""


def best_rows(matrix: Floats, scales: Floats, tasks: Iterator[Floats], count: int) -> Iterator[Ints]:
    """Yield for each matrix of directions the `count` rows with the highest scaled products, in no order.

    Of equal rows the earlier ones are kept. A row whose scale is NaN is never among them, and -1 fills what is left.
    """

    def search(directions: Floats) -> Ints:
        padded = np.zeros((round_up(len(directions), _PANEL.floats), matrix.shape[1]), np.float32)
        padded[: len(directions)] = directions
        panels = zero_rows(padded.size // _PANEL.floats, _PANEL.floats).reshape(-1, matrix.shape[1], _PANEL.floats)
        panels[:] = padded.reshape(len(panels), _PANEL.floats, -1).transpose(0, 2, 1)
        scores, rows = np.full((len(padded), count), -np.inf, np.float32), np.full((len(padded), count), -1)
        worst, tile = np.full(len(padded), -np.inf, np.float32), zero_rows(TILE, _PANEL.floats)
        step = TILE * max(1, _CACHED_FLOATS // (TILE * matrix.shape[1]))
        _search(address_of, len(matrix), step, scales, panels, _PANEL, tile, worst, scores, rows)
        return rows[: len(directions)]

    matrix = np.ascontiguousarray(matrix)
    address_of = matrix.ctypes.data
    return ordered_map(search, tasks, machine.default_threads())


def tasks_of(count: int) -> list[slice]:
    """Split the directions into slices of the size that `best_rows` works on fastest."""
    return [slice(start, start + _DIRECTIONS_IN_A_TASK) for start in range(0, count, _DIRECTIONS_IN_A_TASK)]


@kernel
def _search(
    matrix: int, length: int, step: int, scales: Floats, panels: Floats, width: Width, tile: Floats, worst: Floats,
    scores: Floats, rows: Ints,
) -> None:  # fmt: skip
    """Keep each direction's best rows in a heap of `scores` and `rows`, and the lowest of their scores in `worst`."""
    for start in range(0, length, step):
        for panel in range(len(panels)):
            for first in range(start, min(start + step, length), TILE):
                _multiply(matrix, first, length - 1, panels[panel], width, tile)
                for offset in range(min(TILE, length - first)):
                    keep_rolled()
                    scale, lead = scales[first + offset], splat(-np.inf)
                    for lane in range(0, len(width.strip) * LANES, LANES):
                        gap = scale * load(row_address(tile, offset), lane) - load(
                            address(worst), panel * width.floats + lane
                        )
                        lead = maximum(lead, gap)
                    if largest(lead) > 0:
                        for lane in range(width.floats):
                            keep_rolled()
                            at, score = panel * width.floats + lane, scale * tile[offset, lane]
                            if score > worst[at]:
                                replace_worst(scores[at], rows[at], score, first + offset)
                                worst[at] = scores[at, 0]


@inlined
def _multiply(matrix: int, first: int, last: int, panel: Floats, width: Width, tile: Floats) -> None:
    """Write the products of six rows from `first` on, or of the `last` one in place of those past it, to `tile`."""
    stride = 4 * len(panel)
    a, b, c = matrix + stride * first, matrix + stride * min(first + 1, last), matrix + stride * min(first + 2, last)
    d, e = matrix + stride * min(first + 3, last), matrix + stride * min(first + 4, last)
    f = matrix + stride * min(first + 5, last)
    sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = zero_strip(width)
    for column in range(len(panel)):
        keep_rolled()
        values = load_strip(row_address(panel, column), 0, width)
        sum_a, sum_b = sum_a + load_splat(a, column) * values, sum_b + load_splat(b, column) * values
        sum_c, sum_d = sum_c + load_splat(c, column) * values, sum_d + load_splat(d, column) * values
        sum_e, sum_f = sum_e + load_splat(e, column) * values, sum_f + load_splat(f, column) * values
    store_strip(row_address(tile, 0), 0, sum_a)
    store_strip(row_address(tile, 1), 0, sum_b)
    store_strip(row_address(tile, 2), 0, sum_c)
    store_strip(row_address(tile, 3), 0, sum_d)
    store_strip(row_address(tile, 4), 0, sum_e)
    store_strip(row_address(tile, 5), 0, sum_f)

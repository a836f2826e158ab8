"""How the changes that the replicas made to a row since its last merge become one change that all of them take.

Changes that point in different directions have to be summed, or n replicas learn no more than one. Changes that point
the same way are one correction made n times, and have to be averaged, or the row overshoots and diverges. With d the
changes, Σ |d|² / |Σ d|² is 1 in the first case and 1/n in the second.

That ratio alone learns too slowly, since a row that is far from its optimum is rightly pushed the same way by all. So
a row moves by (Σ d) min(1, ω ratio). The over-relaxation ω stays under 2, because less than twice the needed correction
still ends nearer to the optimum. It falls to 1 for a row that each replica updates often enough to converge alone.

Most of a change lies along a few directions in which rows converge at once (`Directions`). One ratio for the whole
row would follow those, and hold back all that is still to learn. So each of them has its own, and the rest has one.
Without that, 4 replicas of skip-gram lose 3 points on analogies.

All of this takes only sums over the replicas, of d and of squares, so MPI can add them up in one message.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.jit.compiler import inlined, kernel, specialized
from w2v.jit.functions import minimum
from w2v.jit.operations import keep_rolled, prefetch
from w2v.jit.rows import LINE_FLOATS, address, round_up, row_address, zero_rows
from w2v.jit.simd import LANES, TILE, Vector, load, load_splat, splat, store, total
from w2v.jit.tiles import load_tile, rows_at, totals, zero_tile
from w2v.learner import Parameter

_SAMPLE_ROWS, _ITERATIONS = 256, 3


class Directions:
    """`TILE` orthonormal `vectors` near the first singular vectors of the most updated rows. Spare ones are zero.

    A row's gradient is a sum of its partners' rows: of outputs for an input, and of inputs for an output. Along the
    directions that the partners share, a row therefore converges many times sooner than along any other.

    The directions follow from the parameters alone. No sum goes through BLAS, whose order varies with the cores.
    """

    def __init__(self, parameters: Sequence[Parameter], size: int) -> None:
        self._parameters, self._size = parameters, size
        self.vectors = zero_rows(TILE, size)
        self.addresses = np.array([vector.ctypes.data for vector in self.vectors])
        self._rows = _sample_rows([parameter.updates_per_row for parameter in parameters]) if parameters else []
        self._start = np.random.default_rng(0).normal(size=(TILE, _SAMPLE_ROWS))
        self.refresh()

    def refresh(self) -> None:
        """Find the directions of the parameters as they are now, by a few rounds of subspace iteration."""
        if not self._parameters:
            return
        pieces = [parameter.array[rows] for parameter, rows in zip(self._parameters, self._rows, strict=True)]
        sample = np.concatenate(pieces, dtype=np.float64)
        with np.errstate(all="ignore"):  # A run that has diverged is reported by its loss.
            vectors = np.einsum("vr,rc->vc", self._start, sample)
            for _ in range(_ITERATIONS):
                vectors = _orthonormal(np.einsum("vr,rc->vc", np.einsum("vc,rc->vr", vectors, sample), sample))
        self.vectors[:, : self._size] = vectors


def _sample_rows(weights: Sequence[Doubles]) -> list[Ints]:
    """Return a systematic sample of the rows of several matrices, in proportion to the rows' weights."""
    running, firsts = np.cumsum(np.concatenate(weights)), np.cumsum([0, *map(len, weights)])
    drawn = np.searchsorted(running, (np.arange(_SAMPLE_ROWS) + 0.5) / _SAMPLE_ROWS * running[-1])
    return [drawn[(drawn >= first) & (drawn < stop)] - first for first, stop in pairwise(firsts)]


def _orthonormal(vectors: Doubles) -> Doubles:
    """Make the vectors orthonormal in place, by Gram-Schmidt. One of which only rounding is left becomes zero."""
    for index, least in enumerate(1e-16 * np.einsum("vc,vc->v", vectors, vectors)):
        vector, later = vectors[index], vectors[index + 1 :]
        square = np.einsum("c,c->", vector, vector)
        vector[:] = vector / np.sqrt(square) if square > least else 0
        later -= np.einsum("vc,c->v", later, vector)[:, None] * vector
    return vectors


_MAX_OVER_RELAXATION, _UPDATES_TO_CONVERGE = 1.9, 4096
_PLAIN_SUM = 1e9
"""An over-relaxation so large that the factor is always 1."""
_ROWS_AHEAD = 4
_SQUARES = TILE + 1
_TINY = 1e-30


def _over_relaxation(parameter: Parameter, updates: Doubles) -> Floats:
    """Return ω for each row, given how often one replica updates it between its merges."""
    if parameter.is_sum:
        return np.full(len(updates), _PLAIN_SUM, np.float32)
    return np.asarray(1 + (_MAX_OVER_RELAXATION - 1) / (1 + updates / _UPDATES_TO_CONVERGE), np.float32)


class ScalarRule:
    """The rule for a parameter with one number in each row, such as biases. A row's sums are Σ d and Σ d²."""

    sum_floats = 2

    def __init__(self, parameter: Parameter, copies: Sequence[Floats], updates: Doubles) -> None:
        self._merged, self._copies = parameter.array, copies
        self._over_relaxation = _over_relaxation(parameter, updates)

    @np.errstate(all="ignore")  # A run that has diverged is reported by its loss.
    def sum_changes(self, rows: Ids, sums: Floats, lanes: Floats) -> None:
        """Write the sums of each of `rows` over this process's replicas."""
        sums[:] = 0
        for copy in self._copies:
            change = copy[rows] - self._merged[rows]
            sums[:, 0] += change
            sums[:, 1] += change * change

    @np.errstate(all="ignore")
    def apply_changes(self, rows: Ids, sums: Floats, lanes: Floats) -> None:
        """Move `rows` in every copy by the `sums` of all replicas, here and elsewhere."""
        changes, squares = sums.T
        factors = np.minimum(1, self._over_relaxation[rows] * squares / np.maximum(changes * changes, _TINY))
        after = self._merged[rows] + factors * changes
        for copy in (self._merged, *self._copies):
            copy[rows] = after


class VectorRule:
    """The rule for a parameter with a vector in each row.

    A row's sums are Σ d, padding, Σ d² along each direction, and Σ |d|². They are as wide on every CPU.
    """

    def __init__(
        self, parameter: Parameter, copies: Sequence[Floats], updates: Doubles, directions: Directions
    ) -> None:
        merged, size = parameter.array, parameter.array.shape[1]
        self.sum_floats = round_up(size + _SQUARES, LINE_FLOATS)
        self._kept_alive = (merged, copies, directions)  # The kernels get only addresses.
        offsets = np.array([copy.ctypes.data - merged.ctypes.data for copy in copies], np.int64)
        over_relaxation = _over_relaxation(parameter, updates)
        self._copies = _Copies(
            merged.ctypes.data, merged.strides[0], size, offsets, over_relaxation, directions.addresses
        )
        examples = (self._copies, np.zeros(0, np.int32), zero_rows(0, self.sum_floats), np.zeros(LANES, np.float32))
        self.sum_changes = partial(specialized(_sum_changes, *examples), self._copies)
        self.apply_changes = partial(specialized(_apply_changes, *examples), self._copies)


class _Copies(NamedTuple):
    """Where a matrix and this process's replicas of it lie in memory."""

    merged: int
    """The address of the matrix as it was last merged."""
    stride: int
    size: int
    offsets: Ints
    """How many bytes from `merged` each replica lies."""
    over_relaxation: Floats
    directions: Ints
    """The addresses of its partners' directions."""


@kernel
def _sum_changes(copies: _Copies, rows: Ids, sums: Floats, lanes: Floats) -> None:
    """For each of `rows`, write the replicas' summed changes and squared norms to `sums`. `lanes` is scratch space."""
    columns = range(0, copies.size, LANES)
    directions = rows_at(address(copies.directions), 0)
    for index in range(len(rows)):
        merged, summed = copies.merged + rows[index] * copies.stride, row_address(sums, index)
        upcoming = copies.merged + rows[min(index + _ROWS_AHEAD, len(rows) - 1)] * copies.stride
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
def _apply_changes(copies: _Copies, rows: Ids, sums: Floats, lanes: Floats) -> None:
    """Move `rows` in every copy by the `sums` of all replicas, here and elsewhere."""
    columns = range(0, copies.size, LANES)
    directions = rows_at(address(copies.directions), 0)
    for index in range(len(rows)):
        merged, summed, squares = copies.merged + rows[index] * copies.stride, row_address(sums, index), sums[index, -1]
        if squares == 0:
            continue
        store(address(lanes), 0, splat(0))
        for lane in range(_SQUARES):  # They may lie in the row's padding, which has to stay zero.
            lanes[lane], sums[index, lane - _SQUARES] = sums[index, lane - _SQUARES] * (lane < TILE), 0
        omega = copies.over_relaxation[rows[index]]
        scale, extras = _scales(copies, summed, columns, squares, load(address(lanes), 0), omega)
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
    copies: _Copies, summed: int, columns: range, squares: float, squares_along: Vector, omega: float
) -> tuple[float, Vector]:
    """Return the factor for Σ d, and how much of each direction to add so that it gets its own factor instead."""
    directions, square, products = rows_at(address(copies.directions), 0), splat(0), zero_tile()
    for column in columns:
        keep_rolled()
        change = load(summed, column)
        square, products = square + change * change, products + load_tile(directions, column) * change
    along = totals(products)
    rest_apart, rest_together = squares - total(squares_along), total(square) - total(along * along)
    scale = min(1.0, omega * max(rest_apart, 0.0) / max(rest_together, _TINY))
    return scale, (minimum(omega * squares_along / (along * along + _TINY), splat(1)) - scale) * along

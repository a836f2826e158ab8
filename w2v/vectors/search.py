"""Exact search for the rows of a matrix that have the highest cosine with a direction."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats

Rows = NDArray[np.intp]

_SCORES_AT_ONCE = 1 << 25
_ROUNDING = 1e-5
"""An upper bound on the rounding error of a float32 cosine."""
_SHORTEST, _LONGEST = 1e-30, 1e30
"""Between these lengths, a row's float32 product with a unit vector neither overflows nor loses digits."""
_PRODUCTS_TO_COMPILE = 3e10
"""A search of this many multiplications gains more from its kernel than loading Numba costs."""
_MAX_BULK_TOP = 500
_SPARE_RESULTS = 3
"""Extra places in a shortlist: for a word's own row, and for rows that rounding has ranked too low."""


class Shaped(Protocol):
    """Anything with the shape of a matrix, whether it is in memory or still in a file."""

    @property
    def shape(self) -> tuple[int, ...]: ...


def lengths(vectors: NDArray[Any]) -> NDArray[np.float64]:
    """Return each vector's length. A zero vector gets 1, so that its cosine with every other is 0."""
    squares = np.einsum("...i,...i", vectors, vectors, dtype=np.float64)
    return np.asarray(np.sqrt(np.where(squares == 0, 1, squares)))


def unit(vectors: NDArray[Any]) -> Floats:
    """Return the vectors scaled to length 1. A zero vector stays zero."""
    scaled: Floats = np.divide(vectors, lengths(vectors)[..., None], out=np.empty(vectors.shape, np.float32))
    return scaled


def blocks(matrix: Shaped, values: int = 1 << 18) -> Iterator[slice]:
    """Yield slices of rows that hold about `values` numbers each, for work that must not copy the whole matrix."""
    step = max(1, values // max(1, matrix.shape[1]))
    return (slice(start, start + step) for start in range(0, matrix.shape[0], step))


class Search:
    """Searches one matrix by matrix products. It keeps the rows' lengths, not a second matrix of unit rows."""

    def __init__(self, matrix: Floats) -> None:
        self._matrix = matrix
        self._lengths = lengths(matrix)
        self._extreme = np.flatnonzero((self._lengths < _SHORTEST) | (self._lengths > _LONGEST))
        self.not_finite = np.flatnonzero(~np.isfinite(self._lengths))
        """The rows that hold NaN or infinity. No search is right while there is one."""

    def nearest(
        self, directions: Floats, excluded: Sequence[list[int]], top: int
    ) -> Iterator[tuple[list[int], list[float]]]:
        """Yield for each unit direction the `top` best rows outside its `excluded` ones, and their cosines."""
        step = max(1, _SCORES_AT_ONCE // max(1, len(self._matrix)))
        divisors = np.clip(self._lengths, _SHORTEST, _LONGEST).astype(np.float32)
        extreme_units = unit(self._matrix[self._extreme])
        for start in range(0, len(directions), step):
            batch = slice(start, start + step)
            with np.errstate(over="ignore", invalid="ignore"):  # The extreme rows are scored again below.
                products = directions[batch] @ self._matrix.T
            products[:, self._extreme] = 0
            for direction, scores, unwanted in zip(directions[batch], products, excluded[batch], strict=True):
                scores /= divisors
                scores[self._extreme] = extreme_units @ direction
                scores[unwanted] = -np.inf
                yield self._best(direction, scores, top) if direction.any() else ([], [])

    def neighbours(self, vectors: Floats, own: Rows, never: list[int], top: int) -> Iterator[tuple[Rows, Doubles]]:
        """Yield the `top` best rows and their cosines, as two matrices, for one block of `vectors` after another.

        A vector's `own` row and those in `never` are left out. Row -1 and a cosine of NaN fill what has no result.
        """
        scales = (1 / np.clip(self._lengths, _SHORTEST, _LONGEST)).astype(np.float32)
        scales[never] = np.nan
        if len(vectors) * self._matrix.size < _PRODUCTS_TO_COMPILE or len(self._extreme) or top > _MAX_BULK_TOP:
            for block in blocks(vectors):
                excluded = [never + [row] * (row >= 0) for row in own[block].tolist()]
                rows, cosines = np.full((len(excluded), top), -1), np.full((len(excluded), top), np.nan)
                for at, (found, scores) in enumerate(self.nearest(unit(vectors[block]), excluded, top)):
                    rows[at, : len(found)], cosines[at, : len(found)] = found, scores
                yield rows, cosines
            return

        from w2v.vectors.bulk_search import best_rows, tasks_of

        tasks = tasks_of(len(vectors))
        shortlists = best_rows(self._matrix, scales, (unit(vectors[task]) for task in tasks), top + _SPARE_RESULTS)
        for task, rows in zip(tasks, shortlists, strict=True):
            directions, rows = unit(vectors[task]), np.sort(rows, axis=1)
            exact = np.einsum("qrj,qj->qr", self._matrix[rows], directions, dtype=np.float64) / self._lengths[rows]
            exact[(rows < 0) | (rows == own[task, None]) | ~directions.any(axis=1, keepdims=True)] = np.nan
            order = np.argsort(-exact.clip(-1, 1), axis=1, kind="stable")[:, :top]
            best = np.take_along_axis(exact, order, 1).clip(-1, 1)
            yield np.where(np.isnan(best), -1, np.take_along_axis(rows, order, 1)), best

    def _best(self, direction: Floats, scores: Floats, top: int) -> tuple[list[int], list[float]]:
        """Return the `top` best rows and their cosines.

        BLAS rounds differently for each batch size, so the few candidates are scored again in float64.
        """
        rows = np.flatnonzero(scores > _threshold(top, scores) - _ROUNDING)
        products = np.einsum("ij,j", self._matrix[rows], direction, dtype=np.float64)
        cosines = np.clip(products / self._lengths[rows], -1, 1)
        order = np.argsort(-cosines, kind="stable")[:top]
        return rows[order].tolist(), cosines[order].tolist()


def _threshold(count: int, scores: Floats) -> float:
    """Return a score that `count` rows or slightly more reach. It comes from the maxima of groups, with no sorting."""
    groups = min(16 * count + 256, len(scores))
    if count >= groups:
        return -np.inf
    maxima = scores[: len(scores) // groups * groups].reshape(-1, groups).max(axis=0)
    return float(np.partition(maxima, -count)[-count])

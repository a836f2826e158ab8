"""The few directions that a matrix's rows mostly point in.

A row's gradient is a sum of its partners' rows: of outputs for an input, and of inputs for an output. Along the
directions that the partners share, a row therefore settles many times sooner than along any other.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from w2v.arrays import Doubles, Floats
from w2v.native.rows import zero_rows
from w2v.native.simd import TILE

_SAMPLE_ROWS, _ITERATIONS = 256, 3


class Directions:
    """`TILE` orthonormal `vectors`, near the first singular vectors of rows drawn by their `uses`. Spare ones are zero.

    They follow from the matrices alone. No sum goes through BLAS, whose order depends on the number of cores.
    """

    def __init__(self, matrices: Sequence[Floats], uses: Sequence[Doubles], size: int) -> None:
        self._matrices, self._size = matrices, size
        self.vectors = zero_rows(TILE, matrices[0].shape[1])
        self.addresses = np.array([vector.ctypes.data for vector in self.vectors])
        running, firsts = np.cumsum(np.concatenate(uses)), np.cumsum([0, *map(len, uses)])
        drawn = np.searchsorted(running, (np.arange(_SAMPLE_ROWS) + 0.5) / _SAMPLE_ROWS * running[-1])
        self._rows = [drawn[(drawn >= first) & (drawn < stop)] - first for first, stop in pairwise(firsts)]
        self._start = np.random.default_rng(0).normal(size=(TILE, _SAMPLE_ROWS))
        self.refresh()

    def refresh(self) -> None:
        pieces = [matrix[rows, : self._size] for matrix, rows in zip(self._matrices, self._rows, strict=True)]
        sample = np.concatenate(pieces, dtype=np.float64)
        with np.errstate(all="ignore"):  # A run that has diverged is reported by its loss.
            vectors = np.einsum("vr,rc->vc", self._start, sample)
            for _ in range(_ITERATIONS):
                vectors = _orthonormal(np.einsum("vr,rc->vc", np.einsum("vc,rc->vr", vectors, sample), sample))
        self.vectors[:, : self._size] = vectors


def _orthonormal(vectors: Doubles) -> Doubles:
    """Gram and Schmidt's method, in place. Where only rounding is left of a vector, it becomes zero."""
    for index, least in enumerate(1e-16 * np.einsum("vc,vc->v", vectors, vectors)):
        vector, later = vectors[index], vectors[index + 1 :]
        square = np.einsum("c,c->", vector, vector)
        vector[:] = vector / np.sqrt(square) if square > least else 0
        later -= np.einsum("vc,c->v", later, vector)[:, None] * vector
    return vectors

"""The few directions that a matrix's rows mostly point in.

A row's gradient is a sum of its partners' rows: of outputs for an input, and of inputs for an output. Along the
directions that the partners share, a row therefore converges many times sooner than along any other.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from w2v.arrays import Doubles, Ints
from w2v.jit.rows import zero_rows
from w2v.jit.simd import TILE
from w2v.learner import Parameter

_SAMPLE_ROWS, _ITERATIONS = 256, 3


class Directions:
    """`TILE` orthonormal `vectors` near the first singular vectors of the most updated rows. Spare ones are zero.

    They follow from the parameters alone. No sum goes through BLAS, whose order depends on the number of cores.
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

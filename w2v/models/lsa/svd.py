"""The truncated SVD of a sparse matrix.

In M ≈ V Σ Uᵀ, the columns of U are the eigenvectors of MᵀM, and Σ holds the roots of its eigenvalues.
"""

from collections.abc import Callable
from contextlib import closing
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh
from threadpoolctl import threadpool_limits

from w2v import report
from w2v.arrays import Doubles
from w2v.jit.rows import round_up
from w2v.models.lsa.matrices import SparseMatrix
from w2v.models.lsa.product import WIDTH, GramProduct, map_slices
from w2v.parallel import WorkerPool
from w2v.system import machine

Product = Callable[[Doubles], Doubles]

_TOLERANCE, _SEARCH_TOLERANCE = 1e-6, 1e-2
_SPARE_VECTORS = 96
"""The basis holds twice as many vectors as are wanted, and this many more."""
_CHECKS = 6
"""How often convergence is checked while the basis grows to its full size."""
_NOISE = 1e-6
"""The matrix is stored in float32, so a singular value this far below the largest may be only its rounding."""
_DENSE_COLUMNS = 500


class _Eigen(NamedTuple):
    """Eigenvalues, and a column of `vectors` for each."""

    values: Doubles
    vectors: Doubles

    @property
    def noise(self) -> float:
        return _NOISE**2 * float(self.values.max())

    def largest(self, size: int) -> "_Eigen":
        kept = np.argsort(-self.values, kind="stable")[:size]
        return _Eigen(self.values[kept], self.vectors[:, kept])


def require_room(columns: int, size: int, threads: int, remedy: str) -> None:
    """Refuse an SVD that memory cannot hold, before the counting."""
    basis = 3 * columns if _is_dense(columns, size) else 3 * size + 2 * _SPARE_VECTORS
    machine.require_memory(
        8 * columns * (basis + min(size, columns) + WIDTH * threads),
        f"the SVD for {columns - 1:,} words and size {size:,}",
        remedy,
    )


def truncated_svd(matrix: SparseMatrix, size: int, seed: int, threads: int) -> tuple[Doubles, Doubles]:
    """Return the largest `size` singular values, or as many as are not 0, and U with a row for each column of M."""
    columns, products = matrix.columns, count(1)
    if not matrix.cells:
        return np.zeros(0), np.zeros((columns, 0))
    size = min(size, columns, matrix.rows)
    with (
        threadpool_limits(1, "blas"),  # Its threads spin while they wait for each other, for minutes on a busy machine.
        closing(WorkerPool(threads)) as pool,
        report.meter("Factorising", unit="products") as meter,
    ):
        multiply = GramProduct(matrix, pool)

        def gram(vectors: Doubles) -> Doubles:
            meter.update(next(products))
            return multiply(vectors)

        is_empty = multiply(np.ones((columns, WIDTH)))[:, 0] == 0
        if _is_dense(columns, size):
            found = _dense(gram, columns, size)
        else:
            found = _sparse(gram, _Lanczos(columns, seed, pool), size)
    values, vectors = found.largest(int(np.count_nonzero(found.values > found.noise)))
    vectors *= _signs(vectors)
    vectors[is_empty] = 0  # An empty column gets rounding noise, which a cosine would take for a direction.
    return np.sqrt(values), vectors


def _is_dense(columns: int, size: int) -> bool:
    """Return whether Lanczos would build nearly the whole space anyway."""
    return columns <= max(_DENSE_COLUMNS, 3 * size)


def _dense(gram: Product, columns: int, size: int) -> _Eigen:
    """Return the largest eigenpairs, from the whole of MᵀM."""
    whole = np.hstack([gram(np.eye(columns, WIDTH, -first)) for first in range(0, columns, WIDTH)])
    return _Eigen(*eigh(whole[:, :columns], subset_by_index=(columns - size, columns - 1)))


def _sparse(gram: Product, lanczos: "_Lanczos", size: int) -> _Eigen:
    """Return the largest eigenpairs, by the Lanczos method.

    One run may find only `WIDTH` copies of a repeated eigenvalue. So if it finds that many, the rest of the space is
    searched for eigenvalues that exceed the smallest one found by more than `_SEARCH_TOLERANCE`.
    """

    def rest(vectors: Doubles) -> Doubles:
        """Apply MᵀM without what has been found. Adding `floor` keeps the operator from being all zeros."""
        return gram(vectors) - found.vectors @ (found.values[:, None] * (found.vectors.T @ vectors)) + floor * vectors

    found = lanczos.largest(gram, size, _TOLERANCE)
    while (found.values[WIDTH - 1 :] > found.values[: 1 - WIDTH] * (1 - 1e3 * _TOLERANCE)).any():
        floor = max(found.values.min(), found.noise)
        if lanczos.largest(rest, 1, _SEARCH_TOLERANCE).values[0] < floor * (2 + _SEARCH_TOLERANCE):
            break
        more = lanczos.largest(rest, size, _TOLERANCE)
        both = _Eigen(np.append(found.values, more.values - floor), np.hstack([found.vectors, more.vectors]))
        found = both.largest(size)
    return found


class _Lanczos:
    """Block Lanczos with thick restarts, for symmetric operators on vectors of `columns` numbers."""

    def __init__(self, columns: int, seed: int, pool: WorkerPool) -> None:
        self._columns, self._generator, self._pool = columns, np.random.default_rng(seed), pool

    def largest(self, product: Product, wanted: int, tolerance: float) -> _Eigen:
        """Return an operator's largest eigenpairs, largest first.

        An orthonormal basis grows by the operator's image of its last `WIDTH` vectors. `projected` is the operator
        within that basis, and its eigenpairs approach the true ones. A full basis shrinks to the best of them.
        """
        capacity = round_up(2 * wanted + _SPARE_VECTORS, WIDTH)
        basis, projected, used, recent = np.empty((capacity, self._columns)), np.zeros((capacity, capacity)), 0, 0
        newest = self._orthonormal(self._generator.normal(size=(self._columns, WIDTH)), basis[:0])
        while True:
            basis[used : used + WIDTH], used = newest.T, used + WIDTH
            # The image is already at right angles to the older vectors, but for rounding.
            image, weights = self._without(product(newest), basis[recent:used])
            projected[used - WIDTH : used, recent:used], recent = weights.T, used - WIDTH
            newest = self._orthonormal(image, basis[:used])
            if used <= wanted or (capacity - used) % round_up(capacity // _CHECKS, WIDTH):
                continue
            values, rotation = _Eigen(*np.linalg.eigh(projected[:used, :used])).largest(used)
            residuals = np.linalg.norm(newest.T @ image @ rotation[-WIDTH:, :wanted], axis=0)
            if (residuals <= tolerance * np.maximum(values[:wanted], _NOISE * values[0])).all():
                self._rotate(basis[:used], rotation[:, :wanted])
                return _Eigen(values[:wanted], basis[:wanted].copy().T)
            if used == capacity:
                used, recent = round_up(wanted + (capacity - wanted) // 4, WIDTH), 0
                self._rotate(basis, rotation[:, :used])
                projected.fill(0)
                np.fill_diagonal(projected[:used, :used], values[:used])

    def _orthonormal(self, vectors: Doubles, basis: Doubles) -> Doubles:
        """Return orthonormal columns that span what `vectors` add to the rows of `basis`. Random ones fill any gap."""
        while True:
            before = np.vdot(vectors, vectors)
            vectors = self._without(vectors, basis)[0]
            squares, rotation = np.linalg.eigh(vectors.T @ vectors)
            vectors = vectors @ (rotation / np.sqrt(np.maximum(squares, 1e-16 * before + 1e-200)))
            if squares[0] > 1e-5 * before:  # Otherwise, rounding has been magnified too.
                return np.asarray(vectors)
            vectors += self._generator.normal(scale=1e-14 / np.sqrt(len(vectors)), size=vectors.shape)

    def _without(self, vectors: Doubles, basis: Doubles) -> tuple[Doubles, Doubles]:
        """Return `vectors` less their parts along the rows of `basis`, and the weights of those parts."""
        rest = np.empty(vectors.shape)
        weights = np.sum(self._map(lambda words: basis[:, words] @ vectors[words]), axis=0)
        self._map(lambda words: np.subtract(vectors[words], basis[:, words].T @ weights, out=rest[words]))
        return rest, weights

    def _rotate(self, basis: Doubles, rotation: Doubles) -> None:
        """Replace the first rows of `basis` with the sums of its rows that the columns of `rotation` give."""
        self._map(lambda words: np.copyto(basis[: rotation.shape[1], words], rotation.T @ basis[:, words]))

    def _map(self, function: Callable[[slice], Any]) -> list[Any]:
        return map_slices(function, self._columns, self._pool)


def _signs(vectors: Doubles) -> Doubles:
    """Return the sign of each column's first large entry. Rounding could change which entry is the very largest."""
    first = [np.argmax(np.abs(column) >= 0.7 * np.abs(column).max()) for column in vectors.T]
    signs: Doubles = np.sign(vectors[first, np.arange(len(first))])
    return signs

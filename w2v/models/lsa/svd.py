"""The truncated SVD of a sparse matrix.

In M ≈ V Σ Uᵀ, the columns of U are the eigenvectors of MᵀM, and Σ holds the roots of its eigenvalues.
"""

import inspect
from collections.abc import Callable
from contextlib import closing
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import LinearOperator, eigsh

from w2v import report
from w2v.arrays import Doubles
from w2v.models.lsa.matrices import SparseMatrix
from w2v.parallel import WorkerPool
from w2v.system import machine

Product = Callable[[Doubles], Doubles]

_TOLERANCE, _SEARCH_TOLERANCE = 1e-6, 1e-2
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


def require_room(columns: int, size: int, remedy: str) -> None:
    """Refuse an SVD that memory cannot hold, before the counting."""
    basis = 3 * columns if _is_dense(columns, size) else 2 * (2 * size + 1)
    machine.require_memory(
        8 * columns * (basis + min(size, columns)),
        f"the SVD for {columns - 1:,} words and size {size:,}",
        remedy,
    )


def truncated_svd(matrix: SparseMatrix, size: int, seed: int, threads: int) -> tuple[Doubles, Doubles]:
    """Return the largest `size` singular values, or as many as are not 0, and U with a row for each column of M."""
    columns, products, generator = matrix.columns, count(1), np.random.default_rng(seed)
    if not matrix.cells:
        return np.zeros(0), np.zeros((columns, 0))
    size = min(size, columns, matrix.rows)
    with closing(WorkerPool(threads)) as pool, report.meter("Factorising", unit="products") as meter:
        multiply = matrix.gram_product(pool)

        def gram(vector: Doubles) -> Doubles:
            meter.update(next(products))
            return multiply(vector)

        is_empty = multiply(np.ones(columns)) == 0
        found = _dense(gram, columns, size) if _is_dense(columns, size) else _sparse(gram, columns, size, generator)
    values, vectors = found.largest(int(np.count_nonzero(found.values > found.noise)))
    vectors *= _signs(vectors)
    vectors[is_empty] = 0  # They are left with rounding noise, which a cosine would take for a direction.
    return np.sqrt(values), vectors


def _is_dense(columns: int, size: int) -> bool:
    """Return whether Lanczos would build nearly the whole space anyway."""
    return columns <= max(_DENSE_COLUMNS, 3 * size)


def _dense(gram: Product, columns: int, size: int) -> _Eigen:
    """Return the largest eigenpairs, from the whole of MᵀM."""
    whole = np.array([gram(np.eye(1, columns, column)[0]) for column in range(columns)])
    return _Eigen(*eigh(whole, subset_by_index=(columns - size, columns - 1), overwrite_a=True))


def _sparse(gram: Product, columns: int, size: int, generator: np.random.Generator) -> _Eigen:
    """Return the largest eigenpairs, by the Lanczos method.

    That can miss copies of a repeated eigenvalue, so the rest of the space is searched for one that belongs.
    """

    def lanczos(product: Product, wanted: int, tolerance: float) -> _Eigen:
        operator, start = LinearOperator((columns, columns), product, dtype=np.float64), generator.normal(size=columns)
        # It draws again when it runs out of directions. Before SciPy 1.17 it has a fixed seed for that.
        seeded = {"rng": generator} if "rng" in inspect.signature(eigsh).parameters else {}
        return _Eigen(*eigsh(operator, wanted, which="LA", v0=start, tol=tolerance, **seeded))

    def rest(vector: Doubles) -> Doubles:
        """Apply MᵀM without what has been found. Adding `floor` keeps the operator from being all zeros."""
        return gram(vector) - found.vectors @ (found.values * (vector @ found.vectors)) + floor * vector

    found = lanczos(gram, size, _TOLERANCE)
    while True:
        floor = max(found.values.min(), found.noise)
        if lanczos(rest, 1, _SEARCH_TOLERANCE).values[0] - floor < floor * (1 + _SEARCH_TOLERANCE):
            return found
        more = lanczos(rest, size, _TOLERANCE)
        both = _Eigen(np.append(found.values, more.values - floor), np.hstack([found.vectors, more.vectors]))
        found = both.largest(size)


def _signs(vectors: Doubles) -> Doubles:
    """Return the sign of each column's first large entry. Its largest would not do, since rounding decides a tie."""
    first = [np.argmax(np.abs(column) >= 0.7 * np.abs(column).max()) for column in vectors.T]
    signs: Doubles = np.sign(vectors[first, np.arange(len(first))])
    return signs

"""The truncated SVD M ≈ V Σ Uᵀ. U's columns are the eigenvectors of MᵀM, and Σ holds the roots of its eigenvalues."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import LinearOperator, eigsh

from w2v import machine, report
from w2v.arrays import Doubles
from w2v.models.lsa.sparse import SparseMatrix

_TOLERANCE = 1e-4
_NOISE = 1e-6
"""The matrix is stored in float32, so a singular value this far below the largest may be only its rounding."""
_DENSE_COLUMNS = 500


def require_room(columns: int, size: int) -> None:
    """Refuse an SVD that memory cannot hold, before the counting."""
    basis = 3 * columns if _is_dense(columns, size) else 2 * (2 * size + 1)
    machine.require_memory(
        8 * columns * (basis + size),
        f"the SVD for {columns - 1:,} words and size {size:,}",
        "lower -size or -max-vocab, or raise -min-count",
    )


def truncated_svd(matrix: SparseMatrix, size: int, seed: int, threads: int) -> tuple[Doubles, Doubles]:
    """The largest `size` singular values, or as many as are not 0, and U with a row for each column of the matrix."""
    columns, products = matrix.columns, count(1)
    if not matrix.cells:
        return np.zeros(0), np.zeros((columns, 0))
    start = np.random.default_rng(seed).standard_normal(columns)
    start = matrix.gram_share(start, 0, 1)  # Compiles the kernel here, where a signal can interrupt it.
    with ThreadPoolExecutor(threads) as pool, report.meter("Factorising", unit="products") as meter:

        def gram(vector: Doubles) -> Doubles:
            meter.update(next(products))
            shares = pool.map(lambda share: matrix.gram_share(vector, share, threads), range(threads))
            return sum(shares, np.zeros(columns))

        squares, vectors = _eigenpairs(gram, start, min(size, columns))
    kept = np.argsort(-squares, kind="stable")[: np.count_nonzero(squares > _NOISE**2 * squares.max())]
    vectors = vectors[:, kept]
    vectors *= _signs(vectors)
    vectors[start == 0] = 0  # An empty column is left with rounding noise, which a cosine would take for a direction.
    return np.sqrt(squares[kept]), vectors


def _is_dense(columns: int, size: int) -> bool:
    """Whether Lanczos would build nearly the whole space anyway."""
    return columns <= max(_DENSE_COLUMNS, 3 * size)


def _eigenpairs(gram: Callable[[Doubles], Doubles], start: Doubles, size: int) -> tuple[Doubles, Doubles]:
    columns = len(start)
    pairs: tuple[Doubles, Doubles]
    if _is_dense(columns, size):
        whole = np.array([gram(np.eye(1, columns, column)[0]) for column in range(columns)])
        pairs = eigh(whole, subset_by_index=(columns - size, columns - 1), overwrite_a=True)
    else:
        operator = LinearOperator((columns, columns), gram, dtype=np.float64)
        pairs = eigsh(operator, size, which="LA", v0=start, tol=_TOLERANCE)
    return pairs


def _signs(vectors: Doubles) -> Doubles:
    """The sign of each column's first large entry. Its largest would not do, since rounding decides a tie."""
    first = [np.argmax(np.abs(column) >= 0.7 * np.abs(column).max()) for column in vectors.T]
    signs: Doubles = np.sign(vectors[first, np.arange(len(first))])
    return signs

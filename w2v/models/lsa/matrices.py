"""Latent semantic analysis: vectors from the truncated SVD of a matrix of weighted counts.

The matrix M has a row for every context and a column for every word. TF-IDF by line is the classic one (Deerwester et
al. 1990), and PPMI by context word is that of Levy and Goldberg (2014). In M ≈ V Σ Uᵀ, the columns of U are the
eigenvectors of MᵀM, and Σ holds the roots of its eigenvalues.
"""

import inspect
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, eigsh

from w2v import report
from w2v.arrays import Doubles, Ints
from w2v.corpus.cooccurrence import Partition, WindowSpec, map_partitions, partition_count, partition_rows
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import Budget, SpillList
from w2v.jit.compiler import kernel
from w2v.system import machine

_ENTRY = np.dtype([("column", np.uint32), ("value", np.float32)])


class SparseMatrix:
    """A sparse matrix M, kept in blocks of rows that need not all be in memory."""

    def __init__(self, columns: int, budget: Budget) -> None:
        self.rows, self.columns, self.cells = 0, columns, 0
        self._entries = SpillList(_ENTRY, budget.kept_bytes * 3 // 4, budget.folder)
        self._starts = SpillList(np.int64, budget.kept_bytes // 4, budget.folder)

    def append(self, block: csr_array) -> None:
        """Add some rows at the bottom."""
        block.eliminate_zeros()
        entries = np.empty(block.nnz, _ENTRY)
        entries["column"], entries["value"] = block.indices, block.data
        self._entries.append(entries)
        self._starts.append(block.indptr.astype(np.int64))
        self.rows += block.shape[0]
        self.cells += block.nnz

    def blocks(self) -> Iterator[csr_array]:
        """Yield the blocks of rows from the top."""
        for index in range(len(self._entries)):
            entries, starts = self._entries[index], self._starts[index]
            parts = (entries["value"].astype(np.float64), entries["column"].astype(np.int32), starts.copy())
            yield csr_array(parts, shape=(len(starts) - 1, self.columns))

    def gram_share(self, vector: Doubles, share: int, shares: int) -> Doubles:
        """Return one of the `shares` terms that add up to MᵀM `vector`."""
        result = np.zeros(self.columns)
        for index in range(share, len(self._entries), shares):
            _add_gram_product(self._starts[index], self._entries[index], vector, result)
        return result


@kernel
def _add_gram_product(starts: Ints, entries: NDArray[Any], vector: Doubles, result: Doubles) -> None:
    """Add MᵀM x for one block. That is the sum of (r · x) r over its rows r, so each is used twice while in cache."""
    for index in range(len(starts) - 1):
        row = entries[starts[index] : starts[index + 1]]
        product = 0.0
        for entry in row:
            product += entry.value * vector[entry.column]
        for entry in row:
            result[entry.column] += product * entry.value


_CONTEXT_POWER = 0.75
"""This flattens the distribution of contexts, since plain PMI overrates rare ones (Levy, Goldberg and Dagan 2015)."""


def ppmi_matrix(corpus: Corpus, window: int, budget: Budget) -> SparseMatrix:
    """Return max(0, ln(P(word, context) / (P(word) P(context)))), with the rows in the order of `context_words`."""
    words = len(corpus.vocabulary)
    counts, totals = SparseMatrix(words, budget), np.zeros(words)
    for block in map_partitions(lambda partition: _as_block(partition, words), corpus, WindowSpec(window), budget):
        counts.append(block)
        totals += block.sum(axis=0)
    shares = totals**_CONTEXT_POWER / (totals**_CONTEXT_POWER).sum()
    matrix = SparseMatrix(words, budget)
    for partition, block in enumerate(counts.blocks()):
        expected = totals[block.indices] * shares[partition_rows(partition, words)].repeat(np.diff(block.indptr))
        block.data = np.log(np.maximum(block.data / expected, 1))
        matrix.append(block)
    return matrix


def context_words(words: int) -> Ints:
    """Return the word of each row of the PPMI matrix."""
    return np.concatenate([partition_rows(partition, words) for partition in range(partition_count(words))])


def tfidf_matrix(corpus: Corpus, budget: Budget) -> SparseMatrix:
    """Return (1 + ln(a word's count in a line)) * ln(lines / lines that have the word)."""
    words = len(corpus.vocabulary)
    counts, lines_with = SparseMatrix(words, budget), np.zeros(words, np.int64)
    for block in _line_counts(corpus):
        counts.append(block)
        lines_with += np.bincount(block.indices, minlength=words)
    matrix = SparseMatrix(words, budget)
    for block in counts.blocks():
        block.data = (1 + np.log(block.data)) * np.log(counts.rows / lines_with[block.indices])
        matrix.append(block)
    return matrix


def _as_block(partition: Partition, words: int) -> csr_array:
    starts = np.append(np.searchsorted(partition.rows, partition_rows(partition.number, words)), len(partition.rows))
    return csr_array((partition.counts, partition.columns, starts), shape=(len(starts) - 1, words))


def _line_counts(corpus: Corpus) -> Iterator[csr_array]:
    """Yield the counts of the words in each line. A line that runs past a block of tokens goes on in the next."""
    words = len(corpus.vocabulary)
    open_words, open_counts = np.zeros(0, np.int32), np.zeros(0)
    for tokens in corpus.blocks():
        is_word = tokens != 0
        lines = np.cumsum(~is_word, dtype=np.int32)
        rows = np.concatenate([np.zeros_like(open_words), lines[is_word]])
        columns = np.concatenate([open_words, tokens[is_word]])
        amounts = np.concatenate([open_counts, np.ones(len(rows) - len(open_words))])
        block = csr_array((amounts, (rows, columns)), shape=(lines[-1] + 1, words))
        open_words, open_counts = block.indices[block.indptr[-2] :], block.data[block.indptr[-2] :]
        yield block[:-1]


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
    is_empty = matrix.gram_share(np.ones(columns), 0, 1) == 0  # This also compiles where a signal can interrupt it.
    size = min(size, columns, matrix.rows)
    with ThreadPoolExecutor(threads) as pool, report.meter("Factorising", unit="products") as meter:

        def gram(vector: Doubles) -> Doubles:
            meter.update(next(products))
            shares = pool.map(lambda share: matrix.gram_share(vector, share, threads), range(threads))
            return sum(shares, np.zeros(columns))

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

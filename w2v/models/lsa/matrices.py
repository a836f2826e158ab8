"""The two matrices that LSA factorises. Each has a row for every context, and a column for every word.

TF-IDF by line is the classic one (Deerwester et al. 1990). PPMI by context word is that of Levy and Goldberg (2014).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from w2v.arrays import Doubles, Ints
from w2v.corpus.cooccurrence import Band, WindowSpec, band_count, band_rows, map_bands
from w2v.corpus.corpus import Corpus
from w2v.corpus.spill import Budget, SpillList
from w2v.jit.compiler import kernel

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
    for block in map_bands(lambda band: _as_block(band, words), corpus, WindowSpec(window), budget):
        counts.append(block)
        totals += block.sum(axis=0)
    shares = totals**_CONTEXT_POWER / (totals**_CONTEXT_POWER).sum()
    matrix = SparseMatrix(words, budget)
    for band, block in enumerate(counts.blocks()):
        expected = totals[block.indices] * shares[band_rows(band, words)].repeat(np.diff(block.indptr))
        block.data = np.log(np.maximum(block.data / expected, 1))
        matrix.append(block)
    return matrix


def context_words(words: int) -> Ints:
    """Return the word of each row of the PPMI matrix."""
    return np.concatenate([band_rows(band, words) for band in range(band_count(words))])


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


def _as_block(band: Band, words: int) -> csr_array:
    starts = np.append(np.searchsorted(band.rows, band_rows(band.number, words)), len(band.rows))
    return csr_array((band.counts, band.columns, starts), shape=(len(starts) - 1, words))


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

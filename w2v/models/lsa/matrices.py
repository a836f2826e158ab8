"""The two matrices that LSA factorises. Each has a row for every context, and a column for every word."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from w2v.arrays import Ints
from w2v.corpus.cooccurrence.budget import Budget
from w2v.corpus.cooccurrence.counter import Band, Window, band_count, band_rows, map_bands
from w2v.corpus.corpus import Corpus
from w2v.models.lsa.sparse import SparseMatrix

_CONTEXT_POWER = 0.75
"""Flattens the distribution of contexts, since plain PMI overrates rare ones (Levy, Goldberg and Dagan, 2015)."""


def ppmi_matrix(corpus: Corpus, window: int, budget: Budget) -> SparseMatrix:
    """max(0, ln(P(word, context) / (P(word) P(context)))), with the contexts in the order of `context_words`."""
    words = len(corpus.vocabulary)
    counts, totals = SparseMatrix(words, budget), np.zeros(words)
    for block in map_bands(lambda band: _as_block(band, words), corpus, Window(window), budget):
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
    """The word of each row of the PPMI matrix."""
    return np.concatenate([band_rows(band, words) for band in range(band_count(words))])


def tfidf_matrix(corpus: Corpus, budget: Budget) -> SparseMatrix:
    """(1 + ln(a word's count in a line)) * ln(lines / lines that have the word)."""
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
    """A line that runs past the end of a block of tokens goes on in the next, as a word and count for each word."""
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

"""The matrices of weighted counts that LSA factorises.

The matrix M has a row for every context and a column for every word. TF-IDF by line is the classic one (Deerwester et
al. 1990), and PPMI by context word is that of Levy and Goldberg (2014).
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from w2v.arrays import Doubles, Ids, Ints
from w2v.corpus.cooccurrence import Partition, WindowSpec, map_partitions, partition_count, partition_rows
from w2v.corpus.corpus import Corpus
from w2v.corpus.spilling import Budget, SpillList
from w2v.parallel import ordered_map

R = TypeVar("R")
_Places = tuple[Ints, Ints]

_ENTRY = np.dtype([("column", np.uint32), ("value", np.float32)])


class SparseMatrix:
    """A sparse matrix M, kept in blocks of rows that need not all be in memory."""

    def __init__(self, columns: int, budget: Budget) -> None:
        self.columns, self._budget = columns, budget
        self._entries = SpillList(_ENTRY, budget.kept_bytes * 3 // 4, budget.folder)
        self._starts = SpillList(np.int64, budget.kept_bytes // 4, budget.folder)

    @property
    def rows(self) -> int:
        """The number of contexts."""
        return int(self._starts.lengths.sum()) - len(self._starts)

    @property
    def cells(self) -> int:
        """The number of cells that are not 0."""
        return int(self._entries.lengths.sum())

    def store(self, block: csr_array) -> _Places:
        """Keep some rows for `append`. Any number of threads may call this at once."""
        block.eliminate_zeros()
        entries = np.empty(block.nnz, _ENTRY)
        entries["column"], entries["value"] = block.indices, block.data
        return self._entries.store(entries), self._starts.store(block.indptr.astype(np.int64))

    def append(self, places: _Places) -> None:
        """Add some stored rows at the bottom."""
        self._entries.extend(places[0])
        self._starts.extend(places[1])

    def map_blocks(self, function: Callable[[int, csr_array], R]) -> Iterator[R]:
        """Yield `function` of the number and the rows of each block, from the top. It runs on all threads."""

        def apply(number: int) -> R:
            entries, starts = self._entries[number], self._starts[number]
            parts = (entries["value"].astype(np.float64), entries["column"].astype(np.int32), starts.copy())
            return function(number, csr_array(parts, shape=(len(starts) - 1, self.columns)))

        return ordered_map(apply, range(len(self._entries)), self._budget.threads)

    def weighted(self, weigh: Callable[[int, csr_array], Doubles]) -> "SparseMatrix":
        """Return the matrix whose cells are those that `weigh` gives for the number and the rows of each block."""
        matrix = SparseMatrix(self.columns, self._budget)

        def store(number: int, block: csr_array) -> _Places:
            block.data = weigh(number, block)
            return matrix.store(block)

        for places in self.map_blocks(store):
            matrix.append(places)
        return matrix

    @property
    def lists(self) -> tuple[SpillList, SpillList]:
        """For each block, where each of its rows starts, and its entries."""
        return self._starts, self._entries


_CONTEXT_POWER = 0.75
"""This flattens the distribution of contexts, since plain PMI overrates rare ones (Levy, Goldberg and Dagan 2015)."""


def ppmi_matrix(corpus: Corpus, window: int, budget: Budget) -> SparseMatrix:
    """Return max(0, ln(P(word, context) / (P(word) P(context)))), with the rows in the order of `context_words`."""
    words = len(corpus.vocabulary)
    counts, totals = SparseMatrix(words, budget), np.zeros(words)

    def store(partition: Partition) -> _Places:
        block = _as_block(partition, words)
        totals[partition_rows(partition.number, words)] = block.sum(axis=1)  # X is symmetric.
        return counts.store(block)

    for places in map_partitions(store, corpus, WindowSpec(window), budget):
        counts.append(places)
    shares = totals**_CONTEXT_POWER / (totals**_CONTEXT_POWER).sum()

    def ppmi(partition: int, block: csr_array) -> Doubles:
        expected = totals[block.indices] * shares[partition_rows(partition, words)].repeat(np.diff(block.indptr))
        return np.asarray(np.log(np.maximum(block.data / expected, 1)))

    return counts.weighted(ppmi)


def context_words(words: int) -> Ints:
    """Return the word of each row of the PPMI matrix."""
    return np.concatenate([partition_rows(partition, words) for partition in range(partition_count(words))])


def tfidf_matrix(corpus: Corpus, budget: Budget) -> SparseMatrix:
    """Return (1 + ln(a word's count in a line)) * ln(lines / lines that have the word)."""
    words = len(corpus.vocabulary)
    counts, lines_with = SparseMatrix(words, budget), np.zeros(words, np.int64)

    def store(tokens: Ids) -> tuple[_Places, Ints]:
        lines, is_word = np.cumsum(tokens == 0, dtype=np.int32), tokens != 0
        cells = np.ones(np.count_nonzero(is_word)), (lines[is_word], tokens[is_word])
        block = csr_array(cells, shape=(lines[-1], words))
        return counts.store(block), np.bincount(block.indices, minlength=words)

    for places, its_lines in ordered_map(store, _whole_lines(corpus), budget.threads):
        counts.append(places)
        lines_with += its_lines
    idf = np.log(counts.rows / np.maximum(lines_with, 1))
    return counts.weighted(lambda _, block: (1 + np.log(block.data)) * idf[block.indices])


def _as_block(partition: Partition, words: int) -> csr_array:
    starts = np.append(np.searchsorted(partition.rows, partition_rows(partition.number, words)), len(partition.rows))
    return csr_array((partition.counts, partition.columns, starts), shape=(len(starts) - 1, words))


def _whole_lines(corpus: Corpus) -> Iterator[Ids]:
    """Yield the tokens in blocks that end where a line does."""
    unfinished: list[Ids] = []
    for tokens in corpus.blocks():
        if len(ends := np.flatnonzero(tokens == 0)):
            yield np.concatenate([*unfinished, tokens[: ends[-1] + 1]])
            unfinished, tokens = [], tokens[ends[-1] + 1 :]
        unfinished.append(tokens)

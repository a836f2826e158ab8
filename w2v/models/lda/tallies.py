"""Tallying n_dk and n_wk by their values, which is all that the likelihood and the priors need of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v.arrays import Ids, Ints
from w2v.jit.atomic import fetch_add
from w2v.jit.compiler import inlined, kernel
from w2v.jit.integers import COMPARED, equal_int32s
from w2v.jit.operations import lowest_bit, part
from w2v.jit.rows import address, row_address
from w2v.models.lda.dirichlet import Tally
from w2v.models.lda.sparse import Lists
from w2v.models.lda.state import Topics
from w2v.parallel import WorkerPool

_TABLED_COUNTS = 128
_CELLS_AT_ONCE = 1 << 18


class Histogram(NamedTuple):
    """How often one thread has seen each count of each outcome.

    Small counts are tallied in the thread's own table. The few large ones go to a list that all threads share.
    """

    table: Ints
    large: Ints
    """Rows of (count, outcome)."""
    length: Ints
    """Its one number is how many of those rows are filled."""

    @classmethod
    def new(cls, outcomes: int, total: int) -> "Histogram":
        """Return an empty histogram for counts that add up to `total`."""
        large = np.empty((total // _TABLED_COUNTS, 2), np.int64)
        return cls(np.zeros((_TABLED_COUNTS, outcomes), np.int64), large, np.zeros(1, np.int64))

    def for_another_thread(self) -> "Histogram":
        """Return a histogram with a table of its own."""
        return self._replace(table=np.zeros_like(self.table))


def take_tally(histograms: Sequence[Histogram], sizes: Ints, size_times: Ints) -> Tally:
    """Return the tally of all threads' histograms, and empty them."""
    table, (_, large, length) = np.zeros_like(histograms[0].table), histograms[0]
    for each in histograms:
        table += each.table
        each.table.fill(0)
    large, length[0] = large[: length[0]], 0
    large = large[np.lexsort(large.T)]  # The sums then do not depend on which thread took which part.
    counts, outcomes = np.nonzero(table)
    times = np.append(table[counts, outcomes], np.ones(len(large), np.int64))
    return Tally(np.append(outcomes, large[:, 1]), np.append(counts, large[:, 0]), times, sizes, size_times)


def tally_words(counts: Ids | Lists, totals: Ints, pool: WorkerPool) -> Tally:
    """Return the tally of the topics' words, all of which share one prior."""
    first = Histogram.new(1, int(totals.sum()))
    histograms = [first, *(first.for_another_thread() for _ in range(1, pool.size))]
    if isinstance(counts, Lists):
        headers = np.array_split(counts.starts[:-1], 1 + len(counts.entries) // _CELLS_AT_ONCE)
        pool.map(lambda thread, some: _count_lists(counts.entries, some, histograms[thread]), headers)
    else:
        parts = np.array_split(counts, 1 + counts.size // _CELLS_AT_ONCE)
        pool.map(lambda thread, rows: _count_cells(rows.ravel(), histograms[thread]), parts)
    return take_tally(histograms, totals, np.ones_like(totals))


@kernel
def count_documents(offsets: Ints, topics: Topics, counts: Ints, histogram: Histogram) -> None:
    """Add the n_dk of the documents at `offsets`. `counts` is scratch space with a 0 for each topic + 1."""
    for document in range(len(offsets) - 1):
        own = part(topics, offsets[document], offsets[document + 1])
        for topic in own:
            counts[np.uint16(topic)] += 1
        counts[0] = 0
        for topic in own:  # Only a topic's first token finds its count. The others add 0, which spares a branch.
            _add(histogram, counts[np.uint16(topic)], max(topic - 1, 0))
            counts[np.uint16(topic)] = 0


@kernel
def _count_lists(entries: Ids, headers: Ints, histogram: Histogram) -> None:
    for header in headers:
        for count in entries[header + 1 : header + 1 + entries[header, 1], 1]:
            _add(histogram, count, 0)


@kernel
def _count_cells(cells: Ids, histogram: Histogram) -> None:
    whole = len(cells) - len(cells) % COMPARED
    for first in range(0, whole, COMPARED):
        filled = equal_int32s(row_address(cells, first), 0) ^ ((1 << COMPARED) - 1)  # Most cells are 0.
        while filled:
            _add(histogram, cells[np.uint64(first + lowest_bit(filled))], 0)
            filled &= filled - 1
    for count in cells[whole:]:
        _add(histogram, count, 0)


@inlined
def _add(histogram: Histogram, count: int, outcome: int) -> None:
    """Add one count, unless it is 0."""
    if count < _TABLED_COUNTS:
        histogram.table[np.uint64(count), np.uint64(outcome)] += count > 0
    else:
        row = fetch_add(address(histogram.length), 1)
        histogram.large[row, 0], histogram.large[row, 1] = count, outcome

"""Estimating a whole corpus in a fixed amount of memory.

The corpus is read in segments. Each position has a record, which is its word and those before it, and the records are
partitioned by the word before the position. Each partition is estimated on its own, and the results are gathered back
to their positions. What does not fit in memory waits in a scratch file. The model does not depend on how the work was
split.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.corpus.blocks import SENTENCE_START
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import Budget, SpillList
from w2v.jit.compiler import kernel
from w2v.model import Model
from w2v.models.language.ngram import kneser_ney
from w2v.models.language.ngram.table import NEVER, NgramTable
from w2v.parallel import ordered_map
from w2v.system import machine

_CACHED_RECORDS = 1 << 16
_MAX_PARTITIONS_FOR_THE_CACHE = 256
_SEGMENTS = 32
_MIN_SEGMENT = 1 << 16
_BYTES_PER_RECORD_WORD = 48


class NgramBatch(NamedTuple):
    """Some n-grams of one length. <s> is the word after the vocabulary's last."""

    words: Ids
    probabilities: Floats
    backoffs: Floats
    """Both are log10. An n-gram that is no context has the backoff NaN."""


class Estimate:
    """The Kneser-Ney model of a corpus. `sizes` are its numbers of n-grams, by length."""

    def __init__(self, corpus: Corpus, thresholds: Sequence[int], budget: Budget, with_table: bool) -> None:
        """The n-grams of each length that occur at most as often as its threshold are dropped.

        `with_table` prepares for a call of `model`, whose table then shares one pass with the writing of ARPA.
        """
        self.vocabulary, self.words = corpus.vocabulary, [*corpus.vocabulary.words, SENTENCE_START]
        self._tokens, self._threads, self._order = corpus.tokens, budget.threads, len(thresholds)
        self._start, length = len(corpus.vocabulary), len(corpus.tokens)
        counts = np.append(length - corpus.words, corpus.counts[1:])  # What follows word 0 follows <s>.
        record_bytes = _BYTES_PER_RECORD_WORD * self._order
        affordable = max(budget.kept_bytes // (record_bytes * (budget.threads + 1)), _CACHED_RECORDS)
        self._segment = min(max(length // _SEGMENTS, _MIN_SEGMENT), affordable)
        self._segments = -(-length // self._segment)
        partition = min(max(length // _MAX_PARTITIONS_FOR_THE_CACHE, _CACHED_RECORDS), affordable)
        self._partition_of = np.unique((np.cumsum(counts) - counts) // partition, return_inverse=True)[1]
        self._partitions = int(self._partition_of[-1]) + 1
        self._partition_of = self._partition_of.astype(
            np.min_scalar_type(self._partitions)
        )  # A small type is sorted in linear time.
        machine.require_memory(
            int(counts.max()) * record_bytes, "the most frequent word", "lower -order, or use less text"
        )

        self._results = SpillList(np.float32, budget.kept_bytes, budget.folder)
        records = SpillList(np.int32, budget.kept_bytes, budget.folder)
        tallies, adjusted = self._count(records) if self._order > 1 else (np.zeros((0, 1), np.int64), counts)
        discounts = _discounts([kneser_ney.tally_counts(adjusted), *tallies])
        self._unigrams = kneser_ney.unigrams(adjusted, discounts[0])
        self._word_backoffs = np.full(self._start + 1, np.nan, np.float32)
        self.sizes = np.append(self._start + 1, np.zeros(self._order - 1, np.int64))
        if self._order > 1:
            self._estimate(records, discounts, thresholds)
        self._table = NgramTable(self.sizes.tolist(), "the lookup table") if with_table else None
        self._tabled_orders = set[int]()

    def model(self) -> Model:
        """Return the model as a table that scores text."""
        assert self._table
        for order in sorted(set(range(1, self._order + 1)) - self._tabled_orders):
            deque(self.ngrams(order), maxlen=0)
        return self._table.model(self.words)

    def ngrams(self, order: int) -> Iterator[NgramBatch]:
        """Yield the n-grams of one length, in the order in which they first occur."""
        for batch in self._batches(order):
            if self._table and order not in self._tabled_orders:
                self._table.add(*batch)
            yield batch
        self._tabled_orders.add(order)

    def _batches(self, order: int) -> Iterator[NgramBatch]:
        if order == 1:
            probabilities = np.append(np.log10(self._unigrams), NEVER).astype(np.float32)
            yield NgramBatch(np.arange(self._start + 1, dtype=np.int32)[:, None], probabilities, self._word_backoffs)
            return
        # The backoff of a segment's last n-gram was worked out at the next position, which is in the next segment.
        held = None
        for found, ends_at_last, first_backoff in ordered_map(
            lambda at: self._collect(at, order), range(self._segments), self._threads
        ):
            if held:
                held[0].backoffs[len(held[0].backoffs) - held[1] :] = first_backoff
                yield held[0]
            held = found, ends_at_last
        if held:
            yield held[0]

    def _count(self, records: SpillList) -> tuple[Ints, Ints]:
        """Partition the records. Return the tallies of the orders from 2 on, and each word's adjusted count."""
        tallies, adjusted = np.zeros((self._order - 1, 1), np.int64), np.zeros(self._start, np.int64)
        with report.meter("Counting n-grams", self._segments + self._partitions, "parts") as meter:
            for done, pieces in enumerate(ordered_map(self._partitioned, range(self._segments), self._threads), 1):
                for piece in pieces:
                    records.append(piece.ravel())
                meter.update(done)
            results = ordered_map(
                lambda partition: kneser_ney.tally(self._partition(records, partition)[0], self._start),
                range(self._partitions),
                self._threads,
            )
            for done, (its_tallies, last_words) in enumerate(results, self._segments + 1):
                tallies = tallies + its_tallies
                adjusted += np.bincount(last_words, minlength=self._start)
                meter.update(done)
        return tallies, adjusted

    def _estimate(self, records: SpillList, discounts: list[Doubles], thresholds: Sequence[int]) -> None:
        """Store for each partition, each order and each segment the (probability, backoff) of every record."""

        def estimate(partition: int) -> tuple[Floats, Ints, Ints]:
            own, cuts = self._partition(records, partition)
            results = kneser_ney.estimate(own, self._start, self._unigrams, discounts, thresholds)
            is_first = ~np.isnan(results[0, :, 1])
            self._word_backoffs[own[is_first, 1]] = results[0, is_first, 1]
            return results, cuts, np.count_nonzero(~np.isnan(results[:, :, 0]), axis=1)

        with report.meter("Smoothing", self._partitions, "parts") as meter:
            for done, (results, cuts, sizes) in enumerate(
                ordered_map(estimate, range(self._partitions), self._threads), 1
            ):
                self.sizes[1:] += sizes
                for of_order in results:
                    for piece in np.split(of_order, cuts):
                        self._results.append(piece.ravel())
                meter.update(done)

    def _read(self, segment: int) -> tuple[Ids, Ints, Ints]:
        """Return a segment's tokens after a margin, its positions sorted by partition, and the cuts between those."""
        first, margin = segment * self._segment, self._order - 1
        tokens = self._tokens.read(first - margin, first + self._segment)
        tokens = np.append(np.zeros(max(margin - first, 0), np.int32), tokens)
        partitions = self._partition_of[tokens[margin - 1 : -1]]
        return (
            tokens,
            np.argsort(partitions, kind="stable"),
            np.cumsum(np.bincount(partitions, minlength=self._partitions))[:-1],
        )

    def _records(self, tokens: Ids, positions: Ints, length: int) -> Ids:
        """Return the word at each position, and the words before it back to <s>, and then -1."""
        records = np.empty((len(positions), length), np.int32)
        _list_words(tokens, positions + self._order - 1, self._start, records)
        return records

    def _partitioned(self, segment: int) -> list[Ids]:
        tokens, positions, cuts = self._read(segment)
        return np.split(self._records(tokens, positions, self._order), cuts)

    def _partition(self, records: SpillList, partition: int) -> tuple[Ids, Ints]:
        """Return a partition's records, and where those of each later segment start."""
        pieces = [records[at].reshape(-1, self._order) for at in range(partition, len(records), self._partitions)]
        return np.concatenate(pieces), np.cumsum([len(piece) for piece in pieces])[:-1]

    def _collect(self, segment: int, order: int) -> tuple[NgramBatch, bool, float]:
        """Return the n-grams that first end in a segment, whether one ends at its very end, and its first backoff."""
        tokens, positions, _ = self._read(segment)

        def gathered(length: int, column: int) -> Floats:
            values = np.full(len(positions) + 1, np.nan, np.float32)
            if length <= self._order:
                places = (
                    (partition * (self._order - 1) + length - 2) * self._segments + segment
                    for partition in range(self._partitions)
                )
                values[positions] = np.concatenate([self._results[place][column::2] for place in places])
            return values

        probabilities, backoffs = gathered(order, 0), gathered(order + 1, 1)
        ends = np.flatnonzero(~np.isnan(probabilities))
        words = np.ascontiguousarray(self._records(tokens, ends, order)[:, ::-1])
        return NgramBatch(words, probabilities[ends], backoffs[ends + 1]), not np.isnan(probabilities[-2]), backoffs[0]


@kernel
def _list_words(tokens: Ids, positions: Ints, start: int, records: Ids) -> None:
    for row, position in enumerate(positions):
        word = records[row, 0] = tokens[position]
        for back in range(1, records.shape[1]):
            word = -1 if word == start or word < 0 else tokens[position - back] if tokens[position - back] else start
            records[row, back] = word


def _discounts(tallies: Sequence[Ints]) -> list[Doubles]:
    """Return each order's discounts, with fixed ones and a warning where they cannot be estimated."""
    found = [kneser_ney.discounts(each) for each in tallies]
    if orders := [str(order) for order, each in enumerate(found, 1) if each is None]:
        report.warning(
            f"the text is too small or too regular to estimate the discounts of order {', '.join(orders)}, "
            "so they are 0.5, 1 and 1.5"
        )
    return [kneser_ney.FALLBACK if each is None else each for each in found]

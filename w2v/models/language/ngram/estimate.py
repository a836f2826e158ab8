"""Estimating a whole corpus in a fixed amount of memory.

The corpus is read in segments. Each position has a record, which is its word and those before it, and the records are
partitioned by the word before the position. Each partition is estimated on its own, and the results are gathered back
to their positions. What does not fit in memory waits in a scratch file. The model does not depend on how the work was
split.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from w2v import report
from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.corpus.blocks import SENTENCE_START
from w2v.corpus.corpus import Corpus
from w2v.corpus.spilling import Budget, SpillList
from w2v.jit.compiler import kernel
from w2v.model import Model
from w2v.models.language.ngram import kneser_ney
from w2v.models.language.ngram.table import NEVER, NgramTable
from w2v.parallel import ordered_map
from w2v.settings.general import Memory
from w2v.system import machine

R = TypeVar("R")

_MIN_RECORDS = 1 << 16
_PIECE_RECORDS = 1 << 10
"""A segment and a partition have about this many records in common, which are stored and read as one piece."""
_BYTES_PER_RECORD_WORD = 48


class NgramBatch(NamedTuple):
    """Some n-grams of one length. <s> is the word after the vocabulary's last."""

    words: Ids
    probabilities: Floats
    backoffs: Floats
    """Both are log10. An n-gram that is no context has the backoff NaN."""


class Estimate:
    """The Kneser-Ney model of a corpus. `sizes` are its numbers of n-grams, by length."""

    remembered: Mapping[str, Any] = {}
    """The tokenizer's settings, which the model keeps so that it can split text as its corpus was split."""

    def __init__(self, corpus: Corpus, thresholds: Sequence[int], memory: Memory, with_table: bool) -> None:
        """The n-grams of each length that occur at most as often as its threshold are dropped.

        `with_table` prepares for a call of `model`, whose table then shares one pass with the writing of ARPA.
        """
        self.vocabulary, self.words = corpus.vocabulary, [*corpus.vocabulary.words, SENTENCE_START]
        self._tokens, self._order = corpus.tokens, len(thresholds)
        self._start, length = len(corpus.vocabulary), len(corpus.tokens)
        counts = np.append(length - corpus.words, corpus.counts[1:])  # A word after </s> has the context <s>.
        record_bytes = _BYTES_PER_RECORD_WORD * self._order
        self._segment = max(math.isqrt(_PIECE_RECORDS * length), _MIN_RECORDS)  # A partition is about as long.
        budget = Budget.of(memory, self._segment * record_bytes)
        self._segments, self._threads = -(-length // self._segment), budget.threads
        numbers = np.unique((np.cumsum(counts) - counts) // self._segment, return_inverse=True)[1]
        self._partitions = int(numbers[-1]) + 1
        self._partition_of = numbers.astype(np.min_scalar_type(self._partitions))  # Small types sort in linear time.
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
            deque(self.map_ngrams(len, order), maxlen=0)
        model = self._table.model(self.words)
        return replace(model, settings={**model.settings, **self.remembered})

    def map_ngrams(self, function: Callable[[NgramBatch], R], order: int) -> Iterator[R]:
        """Yield `function` of the n-grams of one length, some at a time and in the order in which they first occur.

        `function` runs on all threads.
        """
        table = None if order in self._tabled_orders else self._table

        def apply(segment: int) -> tuple[NgramBatch, R]:
            batch = self._collect(segment, order) if order > 1 else self._words_as_ngrams()
            return batch, function(batch)

        for batch, result in ordered_map(apply, range(self._segments if order > 1 else 1), self._threads):
            if table:
                table.add(*batch)
            yield result
        self._tabled_orders.add(order)

    def _words_as_ngrams(self) -> NgramBatch:
        probabilities = np.append(np.log10(self._unigrams), NEVER).astype(np.float32)
        return NgramBatch(np.arange(self._start + 1, dtype=np.int32)[:, None], probabilities, self._word_backoffs)

    def _count(self, records: SpillList) -> tuple[Ints, Ints]:
        """Partition the records. Return the tallies of the orders from 2 on, and each word's adjusted count."""

        def store(segment: int) -> Ints:
            tokens, positions, cuts = self._read(segment)
            return records.store(self._records(tokens, positions, self._order).ravel(), cuts * self._order)

        def tally(partition: int) -> tuple[Ints, Ids]:
            return kneser_ney.tally(self._partition(records, partition)[0], self._start)

        tallies, adjusted = np.zeros((self._order - 1, 1), np.int64), np.zeros(self._start, np.int64)
        with report.meter("Counting n-grams", self._segments + self._partitions, "parts") as meter:
            for done, places in enumerate(ordered_map(store, range(self._segments), self._threads), 1):
                records.extend(places)
                meter.update(done)
            for done, (its_tallies, last_words) in enumerate(self._map_partitions(tally), self._segments + 1):
                tallies = tallies + its_tallies
                np.add.at(adjusted, last_words, 1)
                meter.update(done)
        return tallies, adjusted

    def _estimate(self, records: SpillList, discounts: list[Doubles], thresholds: Sequence[int]) -> None:
        """Store for each partition, each order and each segment the (probability, backoff) of every record."""

        def estimate(partition: int) -> tuple[int, Ints, Ints]:
            own, ends = self._partition(records, partition)
            results = kneser_ney.estimate(own, self._start, self._unigrams, discounts, thresholds)
            is_first = ~np.isnan(results[0, :, 1])
            self._word_backoffs[own[is_first, 1]] = results[0, is_first, 1]
            cuts = 2 * (ends + len(own) * np.arange(len(results))[:, None]).ravel()[:-1]
            sizes = np.count_nonzero(~np.isnan(results[:, :, 0]), axis=1)
            return partition, self._results.store(results.ravel(), cuts), sizes

        stored = {}
        with report.meter("Smoothing", self._partitions, "parts") as meter:
            for partition, places, sizes in self._map_partitions(estimate):
                stored[partition] = places
                self.sizes[1:] += sizes
                meter.update(len(stored))
        for partition in range(self._partitions):
            self._results.extend(stored.pop(partition))

    def _map_partitions(self, function: Callable[[int], R]) -> Iterator[R]:
        """Yield `function` of each partition. `ordered_map` runs its first item alone, so a small one goes first."""
        return ordered_map(function, [self._partitions - 1, *range(self._partitions - 1)], self._threads)

    def _read(self, segment: int) -> tuple[Ids, Ints, Ints]:
        """Return a segment's tokens after a margin, its positions sorted by partition, and the cuts between those."""
        first, margin = segment * self._segment, self._order - 1
        tokens = self._tokens.read(first - margin, first + self._segment)
        tokens = np.append(np.zeros(max(margin - first, 0), np.int32), tokens)
        partitions = self._partition_of[tokens[margin - 1 : -1]]
        cuts = np.cumsum(np.bincount(partitions, minlength=self._partitions))[:-1]
        return tokens, np.argsort(partitions, kind="stable"), cuts

    def _records(self, tokens: Ids, positions: Ints, length: int) -> Ids:
        """Return the word at each position, and the words before it back to <s>, and then -1."""
        records = np.empty((len(positions), length), np.int32)
        _list_words(tokens, positions + self._order - 1, self._start, records)
        return records

    def _partition(self, records: SpillList, partition: int) -> tuple[Ids, Ints]:
        """Return a partition's records, and where those of each segment end."""
        words, ends = records.joined(np.arange(partition, len(records), self._partitions))
        return words.reshape(-1, self._order), ends // self._order

    def _collect(self, segment: int, order: int) -> NgramBatch:
        """Return the n-grams that first end in a segment."""
        tokens, positions, _ = self._read(segment)
        probabilities, backoffs = np.full((2, len(positions) + 1), np.nan, np.float32)
        pieces = (np.arange(self._partitions) * (self._order - 1) + order - 2) * self._segments + segment
        probabilities[positions] = self._results.joined(pieces)[0][0::2]
        if order < self._order:  # An n-gram's backoff was worked out at the next position, as that of its context.
            longer = pieces + self._segments
            backoffs[positions] = self._results.joined(longer)[0][1::2]
            if segment + 1 < self._segments:
                backoffs[-1] = self._results[longer[self._partition_of[tokens[-1]]] + 1][1]
        ends = np.flatnonzero(~np.isnan(probabilities))
        words = np.ascontiguousarray(self._records(tokens, ends, order)[:, ::-1])
        return NgramBatch(words, probabilities[ends], backoffs[ends + 1])


@kernel
def _list_words(tokens: Ids, positions: Ints, start: int, records: Ids) -> None:
    """Fill a record for each position."""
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

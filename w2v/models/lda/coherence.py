"""What is measured between sweeps: the likelihood, the priors that fit the counts best, and the topics' coherence."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from w2v.arrays import Doubles, Ids, Ints
from w2v.corpus.chunks import LineChunk
from w2v.jit.compiler import kernel
from w2v.jit.operations import part
from w2v.models.lda.sampler import Topics, WordTopics
from w2v.parallel import ordered_map

_TABLED_COUNTS = 128
"""Smaller counts are tallied in a table, and the few larger ones are listed."""
_ENTRIES_AT_ONCE = 1 << 21
_FIXED_POINT_ROUNDS = 20
_PRIOR_LIMITS = 1e-5, 1e3


class Tally(NamedTuple):
    """Counts that follow a Dirichlet-multinomial: `times[i]` groups have `counts[i]` of the outcome `outcomes[i]`."""

    outcomes: Ints
    counts: Ints
    times: Ints
    sizes: Ints
    size_times: Ints
    """`size_times[i]` groups have `sizes[i]` in all."""

    def log_likelihood(self, prior: Doubles, copies: int = 1) -> float:
        """Return ln p(counts | prior). Each entry of the prior stands for `copies` outcomes."""
        each, total = prior[self.outcomes], prior.sum() * copies
        gained = self.times @ (gammaln(self.counts + each) - gammaln(prior)[self.outcomes])
        return float(gained - self.size_times @ (gammaln(self.sizes + total) - gammaln(total)))

    def fitted(self, prior: Doubles, copies: int = 1) -> Doubles:
        """Return a prior under which the counts are likelier, by the fixed-point iteration of Minka (2000)."""
        for _ in range(_FIXED_POINT_ROUNDS):
            each, total = prior[self.outcomes], prior.sum() * copies
            slopes = digamma(self.counts + each) - digamma(prior)[self.outcomes]
            gains = np.bincount(self.outcomes, self.times * slopes, len(prior))
            cost = copies * self.size_times @ (digamma(self.sizes + total) - digamma(total))
            prior = np.clip(prior * gains / cost, *_PRIOR_LIMITS)
        return prior


class DocumentCounts:
    """How many of some documents have each count of each topic. Each thread adds to one of its own."""

    def __init__(self, topics: int) -> None:
        self.table, self.large = np.zeros((_TABLED_COUNTS, topics), np.int64), list[Ints]()
        self._scratch = np.zeros(topics + 1, np.int64)

    def add(self, offsets: Ints, topics: Topics) -> None:
        """Add the documents at `offsets`."""
        large = np.empty((len(topics) // _TABLED_COUNTS, 2), np.int64)
        self.large.append(large[: _count_documents(offsets, topics, self._scratch, self.table, large)].copy())


def tally_documents(parts: Sequence[DocumentCounts], lengths: tuple[Ints, Ints]) -> Tally:
    """Return the tally of the documents' topics. `lengths` are theirs, and how many documents have each."""
    table = reduce(np.add, (each.table for each in parts))
    large = np.concatenate([rows for each in parts for rows in each.large])
    large = large[np.lexsort(large.T)]  # The sums then do not depend on which thread took which chunk.
    counts, outcomes = np.nonzero(table)
    times = np.append(table[counts, outcomes], np.ones(len(large), np.int64))
    return Tally(np.append(outcomes, large[:, 1]), np.append(counts, large[:, 0]), times, *lengths)


def tally_words(lists: WordTopics, totals: Ints, workers: int) -> Tally:
    """Return the tally of the topics' words, all of which share one prior."""

    def count(heads: Ints) -> tuple[Ints, Ids]:
        table, large = np.zeros(_TABLED_COUNTS, np.int64), np.empty(totals.sum() // _TABLED_COUNTS, np.int32)
        return table, large[: _count_words(lists.entries, heads, table, large)].copy()

    cuts = np.searchsorted(lists.starts, range(_ENTRIES_AT_ONCE, len(lists.entries), _ENTRIES_AT_ONCE))
    tables, larges = zip(*ordered_map(count, np.split(lists.starts[:-1], cuts), workers), strict=True)
    values, times = np.unique(np.concatenate(larges), return_counts=True)
    values, times = np.append(np.arange(_TABLED_COUNTS), values), np.append(sum(tables), times)
    return Tally(np.zeros_like(values), values, times, totals, np.ones_like(totals))


@kernel
def _count_documents(offsets: Ints, topics: Topics, counts: Ints, table: Ints, large: Ints) -> int:
    """Add each document's (count, topic) to `table`, or past its rows to `large`. Return the length of `large`."""
    listed = 0
    for document in range(len(offsets) - 1):
        own = part(topics, offsets[document], offsets[document + 1])
        for topic in own:
            counts[np.uint16(topic)] += 1
        counts[0] = 0
        for topic in own:  # Only a topic's first token finds its count. The others add 0, which spares a branch.
            count, counts[np.uint16(topic)] = counts[np.uint16(topic)], 0
            if count < len(table):
                table[np.uint64(count), np.uint16(max(topic - 1, 0))] += count > 0
            else:
                large[listed, 0], large[listed, 1] = count, topic - 1
                listed += 1
    return listed


@kernel
def _count_words(entries: Ids, heads: Ints, table: Ints, large: Ids) -> int:
    """Add the counts of the lists at `heads` to `table`, or past its end to `large`. Return the length of `large`."""
    listed = 0
    for head in heads:
        for count in entries[head + 1 : head + 1 + entries[head, 1], 1]:
            if count < len(table):
                table[np.uint32(count)] += 1
            else:
                large[listed] = count
                listed += 1
    return listed


def coherence(chunks: Iterable[LineChunk], top_words: Ints, words: int) -> Doubles:
    """Return for each row of `top_words` the mean NPMI of its pairs, by the documents that hold them (Bouma 2009).

    It is 1 for words that always occur together, 0 for independent ones, and -1 for those that never meet. A topic with
    fewer words has zeros at the end of its row, and one without a pair gets NaN.
    """
    topics, top = top_words.shape
    places = np.argsort(top_words, axis=None, kind="stable")
    starts = np.searchsorted(top_words.ravel()[places], np.maximum(np.arange(words + 1), 1))
    subsets, masks, documents = np.zeros((topics, 1 << top), np.int64), np.zeros(topics, np.int64), 0
    for chunk in chunks:
        _count_subsets(chunk.tokens, chunk.offsets, starts, places // top, 1 << places % top, masks, subsets)
        documents += int(np.count_nonzero(np.diff(chunk.offsets)))
    members, (first, second) = np.arange(1 << top)[:, None] >> np.arange(top) & 1, np.triu_indices(top, 1)
    alone, together = (
        subsets @ each.astype(np.float64) / documents for each in (members, members[:, first] & members[:, second])
    )
    is_pair = top_words[:, second] > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(together / alone[:, first] / alone[:, second]) / -np.log(together)
        npmi = np.where(together == 0, -1, np.where(together == 1, 1, npmi))
        return np.asarray(npmi.sum(axis=1, where=is_pair) / is_pair.sum(axis=1))


@kernel
def _count_subsets(
    tokens: Ids, offsets: Ints, starts: Ints, topics: Ints, bits: Ints, masks: Ints, subsets: Ints
) -> None:
    """Count for each topic which of its top words a document holds.

    Word w is `bits[i]` of `topics[i]`, from `starts[w]` on.
    """
    for document in range(len(offsets) - 1):
        own = part(tokens, offsets[document], offsets[document + 1])
        for word in own:
            for at in range(starts[word], starts[word + 1]):
                masks[topics[at]] |= bits[at]
        for word in own:
            for at in range(starts[word], starts[word + 1]):
                subsets[topics[at], masks[topics[at]]] += 1  # Column 0 takes the repeats, and is never read.
                masks[topics[at]] = 0

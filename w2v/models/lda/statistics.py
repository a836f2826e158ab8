"""What is measured between sweeps: the likelihood, the priors that fit the counts best, and the topics' coherence."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from w2v.arrays import Doubles, Ids, Ints
from w2v.corpus.chunks import LineChunk
from w2v.jit.compiler import kernel
from w2v.jit.operations import part
from w2v.models.lda.sampler import Topics

_TABLED_COUNTS = 128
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
        """Return ln p(counts | prior). Each entry of the prior stands for so many `copies` of an outcome."""
        each, total = prior[self.outcomes], prior.sum() * copies
        gained = self.times @ (gammaln(self.counts + each) - gammaln(each))
        return float(gained - self.size_times @ (gammaln(self.sizes + total) - gammaln(total)))

    def fitted(self, prior: Doubles, copies: int = 1) -> Doubles:
        """Return a prior under which the counts are likelier, by the fixed-point iteration of Minka (2000)."""
        for _ in range(_FIXED_POINT_ROUNDS):
            each, total = prior[self.outcomes], prior.sum() * copies
            gains = np.bincount(self.outcomes, self.times * (digamma(self.counts + each) - digamma(each)), len(prior))
            cost = copies * self.size_times @ (digamma(self.sizes + total) - digamma(total))
            prior = np.clip(prior * gains / cost, *_PRIOR_LIMITS)
        return prior


def tally_words(counts: Ids, totals: Ints) -> Tally:
    """Return the tally of the topics' words, all of which share one prior."""
    values, times = np.unique(counts[counts > 0], return_counts=True)
    return Tally(np.zeros(len(values), np.int64), values.astype(np.int64), times, totals, np.ones_like(totals))


def tally_documents(chunks: Iterable[tuple[Ints, Topics]], topics: int) -> Tally:
    """Return the tally of the documents' topics, from each chunk's offsets and its tokens' topics."""
    table, scratch = np.zeros((_TABLED_COUNTS, topics), np.int64), np.zeros(topics + 1, np.int64)
    large, sizes = [], Counter[int]()
    for offsets, assigned in chunks:
        rest, lengths = np.empty((len(assigned) // _TABLED_COUNTS, 2), np.int64), np.empty(len(offsets) - 1, np.int64)
        large.append(rest[: _tally(offsets, assigned, scratch, table, rest, lengths)])
        sizes.update(lengths.tolist())
    (counts, outcomes), (more_counts, more_outcomes) = np.nonzero(table), np.concatenate(large).T
    times = np.append(table[counts, outcomes], np.ones_like(more_counts))
    return Tally(
        np.append(outcomes, more_outcomes), np.append(counts, more_counts), times, *np.array(sorted(sizes.items())).T
    )


@kernel
def _tally(offsets: Ints, topics: Topics, counts: Ints, table: Ints, rest: Ints, lengths: Ints) -> int:
    """Count each document's (count, topic) in `table`.

    List those that it has no row for in `rest`, and return how many.
    """
    listed = 0
    for document in range(len(lengths)):
        own = part(topics, offsets[document], offsets[document + 1])
        for topic in own:
            counts[topic] += 1
        lengths[document], counts[0] = len(own) - counts[0], 0
        for topic in own:
            if counts[topic] >= len(table):
                rest[listed, 0], rest[listed, 1] = counts[topic], topic - 1
                listed += 1
            elif counts[topic]:
                table[counts[topic], topic - 1] += 1
            counts[topic] = 0
    return listed


def coherence(chunks: Iterable[LineChunk], top_words: Ints, words: int) -> Doubles:
    """Return for each row of `top_words` the mean NPMI of its pairs, by the documents that hold them (Bouma 2009).

    It is 1 for words that always occur together, 0 for independent ones, and -1 for those that never meet.
    """
    topics, top = top_words.shape
    places = np.argsort(top_words, axis=None, kind="stable")
    starts = np.searchsorted(top_words.ravel()[places], np.arange(words + 1))
    subsets, documents = np.zeros((topics, 1 << top), np.int64), 0
    for chunk in chunks:
        _count_subsets(
            chunk.tokens, chunk.offsets, starts, places // top, 1 << places % top, np.zeros(topics, np.int64), subsets
        )
        documents += int(np.count_nonzero(np.diff(chunk.offsets)))
    members, (first, second) = np.arange(1 << top)[:, None] >> np.arange(top) & 1, np.triu_indices(top, 1)
    alone, together = (
        subsets @ each.astype(np.float64) / documents for each in (members, members[:, first] & members[:, second])
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(together / alone[:, first] / alone[:, second]) / -np.log(together)
    means: Doubles = np.where(together == 0, -1, np.where(together == 1, 1, npmi)).mean(axis=1)
    return means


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

"""One sweep of collapsed Gibbs sampling (Griffiths and Steyvers 2004) over some documents.

Each token's topic is drawn anew, given all the others, with p(k) in proportion to

    (n_wk + η) c_k,    where c_k = (n_dk + α_k) / (n_k + V η)

n counts the tokens of the word w, of the document d, and of all that have topic k. As in SparseLDA (Yao, Mimno and
McCallum 2009) the sum is split: Σ n_wk c_k has a term only for the few topics in the word's list, and η Σ c_k is kept
as a running total. A token changes only two of the c_k.

Threads share the words' lists, and lock each for the moment that they use it. Each has its own n_k for a chunk.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import keep_rolled, part, prefetch, try_lock, unlock
from w2v.jit.random import next_bits
from w2v.jit.rows import row_address

Topics = NDArray[np.int16]
"""For each token, its topic + 1, or 0 before the first sweep has given it one."""

_TOKENS_AHEAD = 3
_BLOCK = 32
"""The running total is also kept for each so many topics, so that a draw from it need not pass them all."""


class WordTopics(NamedTuple):
    """n_wk. Word w has a header (lock, length) at `entries[starts[w]]`, and after it (topic, count), largest first."""

    starts: Ints
    entries: Ids


def empty_lists(counts: Ints, topics: int) -> WordTopics:
    """Return lists with room for all topics that words with these counts can have, and for one entry of zeros."""
    starts = np.append(0, np.cumsum(2 + np.minimum(counts, topics)))
    return WordTopics(starts, np.zeros((starts[-1], 2), np.int32))


class State(NamedTuple):
    """One thread's numbers for each topic."""

    alpha: Doubles
    totals: Ints
    """n_k."""
    in_document: Doubles
    """n_dk + α_k."""
    factors: Floats
    """c_k."""
    block_sums: Doubles
    eta: float
    smoothing: float
    """V η."""


def new_state(alpha: Doubles, totals: Ints, eta: float, words: int) -> State:
    """Return the state between two documents."""
    factors = (alpha / (totals + words * eta)).astype(np.float32)
    block_sums = np.add.reduceat(factors, np.arange(0, len(alpha), _BLOCK), dtype=np.float64)
    return State(alpha, totals.copy(), alpha.copy(), factors, block_sums, eta, words * eta)


@kernel
def sweep(lists: WordTopics, state: State, tokens: Ids, offsets: Ints, topics: Topics, bits: np.uint64) -> int:
    """Draw new `topics` for the tokens of the documents at `offsets`, and return the number of tokens."""
    drawn, total = 0, state.block_sums.sum()
    for document in range(len(offsets) - 1):
        own = part(topics, offsets[document], offsets[document + 1])
        for topic in own:
            if topic:
                total += _change(state, topic - 1, 1, 0)
        for at in range(offsets[document], offsets[document + 1]):
            upcoming = row_address(lists.entries, lists.starts[tokens[min(at + _TOKENS_AHEAD, len(tokens) - 1)]])
            for line in (0, 64, 128):
                prefetch(upcoming + line)
            if not tokens[at]:
                continue
            old, head, bits = topics[at] - 1, np.uint64(lists.starts[np.uint32(tokens[at])]), next_bits(bits)
            if old >= 0:
                total += _change(state, old, -1, -1)
            while not try_lock(row_address(lists.entries, np.int64(head))):
                keep_rolled()
            new = _draw(lists.entries, head, state, old, total, (bits >> np.uint64(11)) * 2.0**-53)
            unlock(row_address(lists.entries, np.int64(head)))
            total += _change(state, new, 1, 1)
            topics[at] = new + 1
            drawn += 1
        for topic in own:
            if topic:
                total += _change(state, topic - 1, -1, 0)
    return drawn


@inlined
def _change(state: State, topic: int, in_document: int, in_all: int) -> float:
    """Add to a topic's two counts, and return the change of its c_k."""
    at = np.uint64(topic)
    state.in_document[at] += in_document
    state.totals[at] += in_all
    factor = np.float32(state.in_document[at]) / np.float32(state.totals[at] + state.smoothing)
    change = np.float64(factor) - state.factors[at]
    state.factors[at] = factor
    state.block_sums[at // np.uint64(_BLOCK)] += change
    return float(change)


@inlined
def _draw(entries: Ids, head: Any, state: State, old: int, total: float, uniform: float) -> int:
    """Return a token's new topic, and move it from `old` to that in its word's list. `total` is Σ c_k."""
    one, two = np.uint64(1), np.uint64(2)
    first = head + one
    end = first + np.uint64(entries[head, 1])
    own = first
    if old >= 0:
        while entries[own, 0] != old:
            own += one
        entries[own, 1] -= 1
    even = odd = np.float32(0)
    for at in range(first, end, two):  # Two sums finish sooner than one. An entry past the end has a count of 0.
        keep_rolled()
        even += np.float32(entries[at, 1]) * state.factors[np.uint32(entries[at, 0])]
        odd += np.float32(entries[at + one, 1]) * state.factors[np.uint32(entries[at + one, 0])]
    listed = np.float64(even + odd)
    left, place = uniform * (listed + state.eta * total), first
    if left < listed:
        while place + one < end:
            left -= np.float32(entries[place, 1]) * state.factors[np.uint32(entries[place, 0])]
            if left < 0:
                break
            place += one
        new = int(np.int64(entries[place, 0]))
    else:
        new = _draw_unlisted(state, (left - listed) / state.eta)
        while place < end and entries[place, 0] != new:
            place += one
    if old >= 0 and not entries[own, 1] and place != own:  # The last entry fills the gap.
        end -= one
        entries[own, 0], entries[own, 1] = entries[end, 0], entries[end, 1]
        entries[end, 1] = 0
        place = own if place == end else min(place, end)
    entries[place, 0] = new
    entries[place, 1] += 1
    entries[head, 1] = max(end, place + one) - first
    if place > first and entries[place, 1] > entries[place - one, 1]:  # One swap at a time keeps it nearly sorted.
        for column in range(2):
            entries[place, column], entries[place - one, column] = entries[place - one, column], entries[place, column]
    return new


@inlined
def _draw_unlisted(state: State, left: float) -> int:
    """Return the topic at which the running sum of the c_k passes `left`."""
    block = 0
    while block + 1 < len(state.block_sums) and left >= state.block_sums[block]:
        left -= state.block_sums[block]
        block += 1
    topic, last = block * _BLOCK, min((block + 1) * _BLOCK, len(state.factors)) - 1
    while topic < last and left >= state.factors[topic]:
        left -= state.factors[topic]
        topic += 1
    return topic

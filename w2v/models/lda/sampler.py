"""One sweep of collapsed Gibbs sampling (Griffiths and Steyvers 2004) over some documents.

Each token's topic is drawn anew, given all the others, with p(k) in proportion to

    (n_wk + η) c_k,    where c_k = (n_dk + α_k) / (n_k + V η)

n counts the tokens of the word w, of the document d, and of all that have topic k. As in SparseLDA (Yao, Mimno and
McCallum 2009) the sum is split: Σ n_wk c_k has a term only for the few topics in the word's list, and η Σ c_k is kept
as a running total. A token changes only two of the c_k.

Threads take different documents and share the words' lists. A draw reads a list without waiting, so it may see a change
half made, which only blurs that draw. A change takes the list's lock, so the counts stay exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.jit.atomic import try_lock, unlock
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import keep_rolled, part, prefetch_shared
from w2v.jit.random import next_bits
from w2v.jit.rows import address, round_up, row_address
from w2v.jit.simd import LANES, load, splat, store, total

Topics = NDArray[np.int16]
"""For each token, its topic + 1, or 0 before the first sweep has given it one."""

_TOKENS_AHEAD = 6
_BLOCK = 32
"""The running total is also kept for each block of this many topics, so that a draw from it need not pass them all."""


class WordTopics(NamedTuple):
    """n_wk. Word w has a header (lock, length) at `entries[starts[w]]`, and after it (topic, count), largest first."""

    starts: Ints
    entries: Ids


def empty_lists(counts: Ints, topics: int) -> WordTopics:
    """Return lists with room for all topics that words with these counts can have, and for one entry of zeros."""
    starts = np.append(0, np.cumsum(2 + np.minimum(counts, topics)))
    return WordTopics(starts, np.zeros((starts[-1], 2), np.int32))


class State(NamedTuple):
    """One thread's numbers for each topic. Those in float32 are padded to whole blocks."""

    totals: Ints
    """n_k."""
    alpha: Floats
    inverses: Floats
    """1 / (n_k + V η)."""
    in_document: Floats
    """n_dk."""
    factors: Floats
    """c_k."""
    block_sums: Floats
    eta: float
    smoothing: float
    """V η."""


def new_state(alpha: Doubles, totals: Ints, eta: float, words: int) -> State:
    """Return the state for these priors and these n_k, which are copied."""
    padded, inverses, in_document, factors = np.zeros((4, round_up(len(alpha), _BLOCK)), np.float32)
    padded[: len(alpha)], inverses[: len(alpha)] = alpha, 1 / (totals + words * eta)
    block_sums = np.zeros(len(factors) // _BLOCK, np.float32)
    return State(totals.copy(), padded, inverses, in_document, factors, block_sums, eta, words * eta)


@kernel
def sweep(lists: WordTopics, state: State, tokens: Ids, offsets: Ints, topics: Topics, bits: np.uint64) -> int:
    """Draw new `topics` for the documents at `offsets`, and return how many tokens have one.

    A token whose list stays locked keeps the topic that it had, which in the first sweep is none.
    """
    assigned, last = 0, len(tokens) - 1
    for document in range(len(offsets) - 1):
        all_factors = _enter(state, part(topics, offsets[document], offsets[document + 1]))
        for at in range(offsets[document], offsets[document + 1]):
            upcoming = lists.starts[np.uint32(tokens[np.uint64(min(at + _TOKENS_AHEAD, last))])]
            prefetch_shared(row_address(lists.entries, upcoming))
            prefetch_shared(row_address(lists.entries, upcoming) + 64)
            word = np.uint32(tokens[np.uint64(at)])
            if not word:
                continue
            head, old, bits = lists.starts[word], topics[np.uint64(at)] - 1, next_bits(bits)
            uniform = np.int64(bits >> np.uint64(11)) * 2.0**-53
            if old < 0:
                new = int(uniform * len(state.totals))
            else:
                new = _draw(lists.entries, np.uint64(head), state, old, all_factors, uniform)
            if new != old and try_lock(row_address(lists.entries, head)):
                _move(lists.entries, np.uint64(head), old, new)
                unlock(row_address(lists.entries, head))
                all_factors += float(_change(state, new, 1)) + (float(_change(state, old, -1)) if old >= 0 else 0.0)
                topics[np.uint64(at)] = new + 1
            assigned += topics[np.uint64(at)] > 0
    return assigned


@inlined
def _enter(state: State, topics: Topics) -> float:
    """Set up the state for a document whose tokens have these topics, and return Σ c_k."""
    counts, whole = address(state.in_document), 0.0
    for first in range(0, len(state.factors), LANES):
        store(counts, first, splat(0))
    for topic in topics:
        if topic:
            state.in_document[np.uint32(topic - 1)] += 1
    for block in range(len(state.block_sums)):
        sums = splat(0)
        for first in range(block * _BLOCK, (block + 1) * _BLOCK, LANES):
            factors = (load(counts, first) + load(address(state.alpha), first)) * load(address(state.inverses), first)
            store(address(state.factors), first, factors)
            sums += factors
        state.block_sums[block] = total(sums)
        whole += state.block_sums[block]
    return whole


@inlined
def _change(state: State, topic: int, step: int) -> np.float32:
    """Add to a topic's two counts, and return the change of its c_k."""
    at = np.uint64(topic)
    state.in_document[at] += np.float32(step)
    state.totals[at] += step
    state.inverses[at] = np.float32(1) / (np.float32(state.totals[at]) + np.float32(state.smoothing))
    factor = (state.in_document[at] + state.alpha[at]) * state.inverses[at]
    change, state.factors[at] = factor - state.factors[at], factor
    state.block_sums[at // np.uint64(_BLOCK)] += change
    return np.float32(change)


@inlined
def _draw(entries: Ids, head: Any, state: State, old: int, all_factors: float, uniform: float) -> int:
    """Return the new topic of a token that has the topic `old` and the list at `head`. `all_factors` is Σ c_k.

    Most tokens keep their topic. So that is tried first, and the token is left out of the counts only by arithmetic.
    """
    one, at_old, factors = np.uint64(1), np.uint64(old), state.factors
    end, count = head + one + np.uint64(entries[head, 1]), np.int32(0)
    even = odd = np.float32(0)
    for at in range(head + one, end, np.uint64(2)):  # Two sums finish sooner. An entry past the end has a count of 0.
        keep_rolled()
        even += np.float32(entries[at, 1]) * factors[np.uint32(entries[at, 0])]
        odd += np.float32(entries[at + one, 1]) * factors[np.uint32(entries[at + one, 0])]
        count += entries[at, 1] * (entries[at, 0] == old) + entries[at + one, 1] * (entries[at + one, 0] == old)
    own_factor = (state.in_document[at_old] - 1 + state.alpha[at_old]) / (state.totals[at_old] - 1 + state.smoothing)
    own, listed = (count - 1 + state.eta) * own_factor, even + odd - np.float32(count) * factors[at_old]
    left = uniform * (own + listed + state.eta * (all_factors - factors[at_old])) - own
    if left < 0:
        return old
    if left >= listed:
        return _draw_unlisted(state, old, (left - listed) / state.eta)
    at = head + one
    while at + one < end:
        left -= np.float32(entries[at, 1] * (entries[at, 0] != old)) * factors[np.uint32(entries[at, 0])]
        if left < 0:
            break
        at += one
    return int(np.int64(entries[at, 0]))


@inlined
def _draw_unlisted(state: State, old: int, left: float) -> int:
    """Return the topic at which the running sum of the c_k, without that of `old`, passes `left`."""
    block = 0
    while block + 1 < len(state.block_sums):
        share = state.block_sums[block] - (state.factors[old] if block == old // _BLOCK else 0)
        if left < share:
            break
        left, block = left - share, block + 1
    topic, last = block * _BLOCK, min((block + 1) * _BLOCK, len(state.totals)) - 1
    while topic < last:
        left -= state.factors[np.uint64(topic)] if topic != old else 0
        if left < 0:
            break
        topic += 1
    return topic


@inlined
def _move(entries: Ids, head: Any, old: int, new: int) -> None:
    """Move one count of the list at `head` from the topic `old`, unless that is -1, to `new`."""
    one = np.uint64(1)
    first = place = head + one
    end = first + np.uint64(entries[head, 1])
    if old >= 0:
        while entries[place, 0] != old:
            place += one
        entries[place, 1] -= 1
        if not entries[place, 1]:  # The last entry fills the gap.
            end -= one
            entries[place, 0], entries[place, 1] = entries[end, 0], entries[end, 1]
            entries[end, 1] = 0
    place = first
    while place < end and entries[place, 0] != new:
        place += one
    entries[place, 0] = new
    entries[place, 1] += 1
    entries[head, 1] = max(end, place + one) - first
    if place > first and entries[place, 1] > entries[place - one, 1]:  # One swap at a time keeps it nearly sorted.
        for column in range(2):
            entries[place, column], entries[place - one, column] = entries[place - one, column], entries[place, column]

"""The numbers for each topic that one thread keeps while it samples, and the parts of a draw that need only those."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats, Ints
from w2v.jit.compiler import inlined, kernel
from w2v.jit.rows import address, round_up, zero_buffers
from w2v.jit.simd import LANES, load, splat, store, total

Topics = NDArray[np.int16]
"""For each token, its topic + 1, or 0 before the first sweep has given it one."""

_BLOCK = 32
"""Σ c_k is also kept for each block of this many topics, so that a draw from it need not pass them all."""


class State(NamedTuple):
    """One thread's numbers. Those in float32 are padded with zeros to whole blocks."""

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
    lane_sums: Floats
    """Scratch space for a draw from dense counts."""
    eta: np.float32 = np.float32(0)
    smoothing: np.float32 = np.float32(0)
    """V η."""

    def with_eta(self, eta: float, words: int) -> "State":
        """Return a state with the same arrays, for this prior and this many words."""
        return self._replace(eta=np.float32(eta), smoothing=np.float32(words * eta))


def new_state(topics: int) -> State:
    """Return a state that still needs its `with_eta` and its `enter_chunk`."""
    width = round_up(topics, _BLOCK)
    alpha, inverses, in_document, factors, block_sums, lane_sums = zero_buffers(*[(1, width)] * 5, (1, 3 * LANES))
    totals = np.zeros(topics, np.int64)
    return State(
        totals, alpha[0], inverses[0], in_document[0], factors[0], block_sums[0, : width // _BLOCK], lane_sums[0]
    )


@kernel
def enter_chunk(state: State, alpha: Doubles, totals: Ints) -> None:
    """Copy α and n_k into the state."""
    for topic, count in enumerate(totals):
        state.alpha[topic], state.totals[topic] = alpha[topic], count
        state.inverses[topic] = np.float32(1) / (np.float32(count) + state.smoothing)


@inlined
def enter_document(state: State, topics: Topics) -> float:
    """Set up the state for a document whose tokens have these topics, and return Σ c_k."""
    counts, all_factors = address(state.in_document), 0.0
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
        all_factors += state.block_sums[block]
    return all_factors


@inlined
def add_token(state: State, topic: int, step: int) -> float:
    """Add `step` to a topic's n_dk and n_k, and return the change of its c_k."""
    at = np.uint64(topic)
    in_document, in_corpus = state.in_document[at] + np.float32(step), state.totals[at] + step
    inverse = np.float32(1) / (np.float32(in_corpus) + state.smoothing)
    factor = (in_document + state.alpha[at]) * inverse
    change = factor - state.factors[at]
    state.in_document[at], state.totals[at] = in_document, in_corpus
    state.inverses[at], state.factors[at] = inverse, factor
    state.block_sums[at // np.uint64(_BLOCK)] += change
    return float(change)


@inlined
def draw_point(
    state: State, old: int, count: np.int32, counted: np.float32, all_factors: float, uniform: np.float32
) -> np.float32:
    """Return a random point among the weights of all topics, for a token whose topic `old` has the n_wk `count`.

    Below 0 lies the weight of `old`, without the token itself. Then comes `counted`, which is Σ n_wk c_k over the other
    topics, and then their Σ η c_k. Most tokens keep their topic, and for those no count has to be touched.
    """
    at, one = np.uint64(old), np.float32(1)
    own_factor = (state.in_document[at] - one + state.alpha[at]) / (np.float32(state.totals[at] - 1) + state.smoothing)
    own = (np.float32(count) - one + state.eta) * own_factor
    return np.float32(uniform * (own + state.eta * np.float32(all_factors - state.factors[at]) + counted) - own)


@inlined
def find_by_factors(state: State, old: int, point: np.float32) -> int:
    """Return the topic at which the running sum of the c_k, without that of `old`, passes `point`."""
    block = 0
    while block + 1 < len(state.block_sums):
        share = state.block_sums[block] - (state.factors[old] if block == old // _BLOCK else np.float32(0))
        if point < share:
            break
        point, block = point - share, block + 1
    topic, last = block * _BLOCK, min((block + 1) * _BLOCK, len(state.totals)) - 1
    while topic < last:
        point -= state.factors[np.uint64(topic)] if topic != old else np.float32(0)
        if point < 0:
            break
        topic += 1
    return topic

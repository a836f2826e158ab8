"""Which occurrences of frequent words are kept, and which words are drawn as noise."""

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Ids, Ints
from w2v.native.jit import inlined, kernel
from w2v.native.operations import either, prefetch_shared
from w2v.native.random import below, low_half, next_bits
from w2v.native.rows import row_of

_DRAWS_AHEAD = 32
_EXAMPLES_APART = 32

Thresholds = NDArray[np.uint32]
"""Probabilities as the largest 32-bit random number that passes."""


def keep_probabilities(counts: Ints, sample: float) -> Doubles:
    """The C tool's sqrt(s/f) + s/f for a word with share f, which is not the paper's formula. </s> always stays."""
    if not sample:
        return np.ones(len(counts))
    ratio = min(sample, 1.0) * float(counts.sum()) / np.maximum(counts, 1)
    keep: Doubles = np.minimum(np.sqrt(ratio) + ratio, 1.0)
    keep[0] = 1.0
    return keep


def noise_probabilities(counts: Ints, exponent: float) -> Doubles:
    """In proportion to count^exponent. </s> is never predicted, so it is never noise, nor is a word never seen."""
    weights = np.where(counts > 0, np.maximum(counts, 1).astype(np.float64) ** exponent, 0.0)
    weights[0] = 0.0
    probabilities: Doubles = weights / weights.sum()
    return probabilities


def thresholds(probabilities: Doubles) -> Thresholds:
    return np.minimum(probabilities * 2**32, 2**32 - 1).astype(np.uint32)


def alias_table(probabilities: Doubles) -> Thresholds:
    """Walker's table, for a draw in constant time: each of the equally likely slots is (threshold, other word)."""
    mass = probabilities * len(probabilities)
    others = np.arange(len(mass), dtype=np.int32)
    _pair_up(mass, np.flatnonzero(mass < 1), np.flatnonzero(mass >= 1), others)
    return np.stack([thresholds(mass), others.astype(np.uint32)], axis=1)


@kernel
def _pair_up(mass: Doubles, light: Ints, heavy: Ints, others: Ids) -> None:
    """Fill each light slot from a heavy word. One that this leaves light is filled from the next heavy word."""
    donor = 0
    for slot in light:
        if not len(heavy):  # All are equal, and rounding has made them light.
            return
        others[slot] = heavy[donor]
        mass[heavy[donor]] -= 1 - mass[slot]
        while mass[heavy[donor]] < 1 and donor + 1 < len(heavy):
            others[heavy[donor]] = heavy[donor + 1]
            mass[heavy[donor + 1]] -= 1 - mass[heavy[donor]]
            donor += 1


@inlined
def draw_many(table: Thresholds, key: np.uint64, words: Ids, uses: int) -> None:
    """Fill a row of `words` for each example. A draw serves `uses` examples, while its vector is still in the cache.

    Every place has the table's distribution, and those of one example are independent. The examples that share a
    draw are far enough apart to have other contexts: for neighbours it would act as one draw at a higher rate.
    """
    lag = _EXAMPLES_APART * words.shape[1] // uses * uses + 1  # A copy lands one place further from a fresh draw.
    bits = later_bits = key
    for _ in range(_DRAWS_AHEAD):  # A second generator runs ahead through the same numbers, to fetch their slots.
        later_bits = next_bits(later_bits)
    turn = 0
    for index in range(words.size):
        if turn and index >= lag:
            words.flat[index] = words.flat[index - lag]
        else:
            bits, later_bits = next_bits(bits), next_bits(later_bits)
            prefetch_shared(row_of(table, below(later_bits, len(table))))
            slot = np.uint64(below(bits, len(table)))
            words.flat[index] = either(low_half(bits) < table[slot, 0], slot, table[slot, 1])
        turn = turn + 1 if turn + 1 < uses else 0

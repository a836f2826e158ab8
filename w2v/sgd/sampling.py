"""Drawing the noise of negative sampling (Mikolov et al. 2013b)."""

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Ids, Ints
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import array_at, either, part, prefetch_shared
from w2v.jit.random import below, low_half, next_bits
from w2v.jit.rows import address, row_address

_DRAWS_AHEAD = 32
_EXAMPLES_APART = 32

Thresholds = NDArray[np.uint32]
"""Probabilities as the largest 32-bit random number that passes."""


def noise_probabilities(counts: Ints, exponent: float, first_output: int) -> Doubles:
    """Return probabilities in proportion to count^exponent, and 0 for unseen outputs and those before the first."""
    weights = np.where(counts > 0, np.maximum(counts, 1).astype(np.float64) ** exponent, 0.0)
    weights[:first_output] = 0.0
    probabilities: Doubles = weights / weights.sum()
    return probabilities


def thresholds(probabilities: Doubles) -> Thresholds:
    """Return the largest 32-bit random number that passes a test with each of these probabilities."""
    return np.minimum(probabilities * 2**32, 2**32 - 1).astype(np.uint32)


def alias_table(probabilities: Doubles) -> Thresholds:
    """Return the table of the alias method (Walker 1977), which draws in constant time.

    Each of its equally likely slots is (threshold, other): a random number below the threshold picks the slot's own
    output, and any other picks `other`.
    """
    mass = probabilities * len(probabilities)
    others = np.arange(len(mass), dtype=np.int32)
    _pair_up(mass, np.flatnonzero(mass < 1), np.flatnonzero(mass >= 1), others)
    return np.stack([thresholds(mass), others.astype(np.uint32)], axis=1)


@kernel
def _pair_up(mass: Doubles, light: Ints, heavy: Ints, others: Ids) -> None:
    """Fill each light slot from a heavy output. One that this leaves light is filled from the next heavy one."""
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
def draw_many(table: Thresholds, key: np.uint64, negatives: Ids, uses: int) -> None:
    """Fill a row of `negatives` for each example. A draw serves `uses` examples, while its vector is in the cache.

    Every place has the table's distribution, and those of one example are independent. The examples that share a
    draw are far enough apart to have other contexts: for neighbours it would act as one draw at a higher rate.
    """
    lag = _EXAMPLES_APART * negatives.shape[1] // uses * uses + 1  # A copy lands one place further from a fresh draw.
    bits = later_bits = key
    for _ in range(_DRAWS_AHEAD):  # A second generator runs ahead through the same numbers, to fetch their slots.
        later_bits = next_bits(later_bits)
    draws = array_at(negatives[0], address(negatives), negatives.size)  # `reshape` would make the kernel slow to load.
    for start in range(0, len(draws), lag):
        block = part(draws, start, min(start + lag, len(draws)))
        if start:
            earlier = part(draws, start - lag, start)
            for index in range(len(block)):
                block[index] = earlier[index]
        index = -start % uses
        while index < len(block):
            bits, later_bits = next_bits(bits), next_bits(later_bits)
            prefetch_shared(row_address(table, below(later_bits, len(table))))
            slot = np.uint64(below(bits, len(table)))
            block[np.uint64(index)] = either(low_half(bits) < table[slot, 0], slot, table[slot, 1])
            index += uses if start else 1

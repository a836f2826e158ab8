"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998), with the conventions of KenLM's `lmplz`.

    p(w | u) = (a(u w) - D(a(u w))) / Σ a(u ·)  +  b(u) p(w | u without its first word)

a is the adjusted count: how many different words come before an n-gram, or for the longest n-grams and those that
start with <s> how often it occurs. D is a discount for counts of 1, 2, and more. b(u) is the share that the discounts
and the pruning leave over.

All n-grams that these sums relate have the same last word of context. So a partition, which is all positions of the
corpus after some set of words, is estimated on its own. An n-gram is known by the first position at which it ends.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.jit.compiler import kernel
from w2v.jit.random import random_bits

FALLBACK = np.array([0, 0.5, 1.0, 1.5])
_TALLIED = 5
"""Discounts need to know how many n-grams have each count below this."""


class _Order(NamedTuple):
    """The distinct n-grams of one length in a partition."""

    firsts: Ids
    """The first record of each."""
    counts: Ids
    adjusted: Ints
    suffixes: Ids
    """The number of each one's last n - 1 words among the n-grams of the order below."""


def _orders(records: Ids, start: int) -> list[_Order]:
    """Return the n-grams from length 2 on. A record is a word, and those before it back to `start`, and then -1."""
    found: list[_Order] = []
    numbers = records[:, 0].copy()
    for column in range(1, records.shape[1]):
        shorter, (numbers, firsts, counts) = numbers, _number_pairs(numbers, records[:, column].copy())
        found.append(_Order(firsts, counts, counts.astype(np.int64), shorter[firsts]))
    for column, (order, longer) in enumerate(pairwise(found), 1):
        extended = records[order.firsts, column] != start
        np.copyto(order.adjusted, np.bincount(longer.suffixes, minlength=len(order.firsts)), where=extended)
    return found


def tally(records: Ids, start: int) -> tuple[Ints, Ids]:
    """Return the `tally_counts` of a partition's n-grams for each order from 2, and the last words of its bigrams."""
    orders = _orders(records, start)
    return np.array([tally_counts(order.adjusted) for order in orders]), orders[0].suffixes


def tally_counts(adjusted: Ints) -> Ints:
    """Return how many of the counts are 0, 1, 2, 3, 4 and more."""
    return np.bincount(np.minimum(adjusted, _TALLIED), minlength=_TALLIED + 1)


def discounts(tallies: Ints) -> Doubles | None:
    """Return D for counts of 0, 1, 2, and more, or None if there are too few n-grams to tell."""
    counts, few = np.arange(1, 4), tallies[1:_TALLIED].astype(np.float64)
    if not few[:3].all():
        return None
    found = counts - (counts + 1) * few[0] / (few[0] + 2 * few[1]) * few[1:] / few[:3]
    return np.append(0, found) if ((found > 0) & (found <= counts)).all() else None


def unigrams(adjusted: Ints, discount: Doubles) -> Doubles:
    """Return each word's probability, which is interpolated with an equal share for all."""
    kept = (adjusted - discount[np.minimum(adjusted, 3)]) / adjusted.sum()
    return np.asarray(kept + (1 - kept.sum()) / len(adjusted))


def estimate(
    records: Ids, start: int, shorter: Doubles, discount: Sequence[Doubles], thresholds: Sequence[int]
) -> Floats:
    """Return for each order from 2, and each record, log10 of its n-gram's p and of its context's b.

    Only the first record of an n-gram or a context has the number, and the others have NaN, as do pruned n-grams.
    `shorter` are the unigrams' probabilities.
    """
    results = np.full((records.shape[1] - 1, len(records), 2), np.nan, np.float32)
    contexts = np.zeros(len(shorter), np.int32)
    for column, order in enumerate(_orders(records, start), 1):
        contexts, first_uses, _ = _number_pairs(contexts[order.suffixes], records[order.firsts, column])
        is_kept = order.counts > thresholds[column]
        own = (order.adjusted - discount[column][np.minimum(order.adjusted, 3)]) * is_kept
        totals = np.bincount(contexts, order.adjusted)
        left_over = 1 - np.bincount(contexts, own) / totals
        shorter = own / totals[contexts] + left_over[contexts] * shorter[order.suffixes]
        results[column - 1, order.firsts[is_kept], 0] = np.log10(shorter[is_kept].astype(np.float32))
        results[column - 1, order.firsts[first_uses], 1] = np.log10(left_over.astype(np.float32))
    return results


def _number_pairs(left: Ids, right: Ids) -> tuple[Ids, Ids, Ids]:
    """Number the distinct pairs by first appearance.

    Return each pair's number, and each number's first place and count. A pair whose `right` is -1 gets -1.
    """
    numbers, firsts, counts = np.empty((3, len(left)), np.int32)
    distinct = _number(left, right, np.zeros(2 << len(left).bit_length(), np.int32), numbers, firsts, counts)
    return numbers, firsts[:distinct], counts[:distinct]


@kernel
def _number(left: Ids, right: Ids, slots: Ids, numbers: Ids, firsts: Ids, counts: Ids) -> int:
    """Do the work of `_number_pairs`, with a hash table whose slots hold a pair's first place + 1."""
    distinct, mask = 0, np.uint64(len(slots) - 1)
    for at in range(len(left)):
        if right[at] < 0:
            numbers[at] = -1
            continue
        slot = random_bits(np.uint64(left[at]) << np.uint64(32), right[at]) & mask
        while slots[slot] and (left[slots[slot] - 1] != left[at] or right[slots[slot] - 1] != right[at]):
            slot = (slot + np.uint64(1)) & mask
        if slots[slot]:
            numbers[at] = numbers[slots[slot] - 1]
            counts[numbers[at]] += 1
        else:
            slots[slot], numbers[at], firsts[distinct], counts[distinct] = at + 1, distinct, at, 1
            distinct += 1
    return distinct

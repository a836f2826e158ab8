"""An n-gram model as one hash table, and scoring text with it.

As in KenLM (Heafield 2011), a slot holds a 64-bit hash of an n-gram's words and not the words. The chance that a
lookup finds another n-gram's slot is about one in 10^18.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Bits, Doubles, Floats, Ids
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import prefetch, prefetch_shared
from w2v.jit.random import random_bits
from w2v.jit.rows import row_address
from w2v.model import Model
from w2v.system import machine

KIND = "ngram"
UNKNOWN_LOG10 = -100.0
"""What KenLM gives a word that a model without <unk> lacks."""
NEVER = -99.0
"""What ARPA files have by custom for log10 of 0, as for the probability of <s>."""
_SLOTS_PER_NGRAM = 1.4
_AHEAD = 16


class NgramTable:
    """Collects the n-grams of a model. A slot is (key, the two float32 of probability and backoff), or zeros."""

    def __init__(self, sizes: Sequence[int], name: str) -> None:
        self._order, slots = len(sizes), int(_SLOTS_PER_NGRAM * sum(sizes)) + 2
        machine.require_memory(16 * slots, f"{name}, with its {sum(sizes):,} n-grams,", "prune it, or lower its order")
        self._slots = np.ndarray((slots, 2), np.uint64, machine.zeroed_pages(16 * slots))

    def add(self, words: Ids, probabilities: Floats, backoffs: Floats) -> int:
        """Add those n-grams that the table lacks, and return the place of the first that it had already, or -1."""
        values = np.column_stack([probabilities, np.nan_to_num(backoffs)]).view(np.uint64).ravel()
        return _insert(self._slots, words, np.empty(len(words), np.uint64), values)

    def model(self, words: list[str]) -> Model:
        """Return the model whose n-grams are made of these words' numbers."""
        return Model(
            words, np.zeros(len(words), np.int64), {"model": KIND, "order": self._order}, {"slots": self._slots}
        )


def fits_together(model: Model) -> bool:
    """Return whether a loaded model has the table and the order that scoring relies on."""
    if "slots" not in model.arrays or model.settings.get("order", 0) < 1:
        return False
    slots = model.unread("slots")
    return slots.dtype == np.uint64 and slots.shape[1:] == (2,) and slots.shape[0] > 1


def log10_probabilities(model: Model, tokens: Ids, is_start: NDArray[np.bool_]) -> tuple[Doubles, Ids]:
    """Return log10 p of each token, and the length of the longest n-gram that ends in it.

    `is_start` marks the first token of each sentence, at which a context ends.
    """
    slots, count = model.arrays["slots"], len(tokens)
    scores, lengths = np.empty(count), np.empty(count, np.int32)
    scratch = np.empty(count, np.int32), np.empty(count, np.uint64), np.empty(count, np.float32)
    _score(slots, slots.view(np.float32), model.settings["order"], tokens, is_start, *scratch, scores, lengths)
    return scores, lengths


@inlined
def _extended(key: np.uint64, word: int) -> np.uint64:
    """Return the key of an n-gram with one more word before it. It is never 0."""
    return random_bits(key, word + 2) | np.uint64(1)


@inlined
def _first_slot(slots: Bits, key: np.uint64) -> np.int64:
    return np.int64((key >> np.uint64(11)) * 2.0**-53 * (len(slots) - 1))


@inlined
def _find(slots: Bits, key: np.uint64) -> np.int64:
    """Return the slot that holds `key`, or else the free one where it belongs."""
    slot = _first_slot(slots, key)
    while slots[slot, 0] and slots[slot, 0] != key:
        slot = slot + 1 if slot + 1 < len(slots) else np.int64(0)
    return slot


@kernel
def _insert(slots: Bits, words: Ids, keys: Bits, values: Bits) -> int:
    for row in range(len(keys)):
        keys[row] = 0
        for column in range(words.shape[1] - 1, -1, -1):
            keys[row] = _extended(keys[row], words[row, column])
    repeated = -1
    for row, key in enumerate(keys):
        prefetch(row_address(slots, _first_slot(slots, keys[min(row + _AHEAD, len(keys) - 1)])))
        slot = _find(slots, key)
        if not slots[slot, 0]:
            slots[slot, 0], slots[slot, 1] = key, values[row]
        elif repeated < 0:
            repeated = row
    return repeated


@kernel
def _score(
    slots: Bits, floats: Floats, order: int, tokens: Ids, is_start: NDArray[np.bool_], depths: Ids, keys: Bits,
    backoffs: Floats, scores: Doubles, lengths: Ids,
) -> None:  # fmt: skip
    """Fill `scores` and `lengths`, in a pass for each length of n-gram, so that slots can be fetched ahead.

    `depths` get each token's position in its sentence, and `keys` and `backoffs` those of the n-gram that ends in it.
    """
    for at in range(len(tokens)):
        depths[at] = depths[at - 1] + 1 if at and not is_start[at] else 0
        keys[at], scores[at], lengths[at] = 0, UNKNOWN_LOG10, 1
    for back in range(order):
        for at in range(back, len(tokens)):
            keys[at] = _extended(keys[at], tokens[at - back])
        for at in range(len(tokens) - 1, -1, -1):  # Backwards, so that the token before still has its shorter backoff.
            prefetch_shared(row_address(slots, _first_slot(slots, keys[max(at - _AHEAD, 0)])))
            backoffs[at] = 0
            if back <= depths[at]:
                slot = _find(slots, keys[at])
                if slots[slot, 0]:
                    scores[at], backoffs[at], lengths[at] = floats[slot, 2], floats[slot, 3], back + 1
                elif back:
                    scores[at] += backoffs[at - 1]

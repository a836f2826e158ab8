"""Counting ordered pairs of ids exactly, in memory that follows the distinct pairs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Ids, Ints
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import prefetch
from w2v.system import machine

_FULLEST = 0.75
_SLOT_BYTES = 16
_AHEAD = 16  # Nearly every slot is a cache miss, so this many are on their way at any time.


class Pairs(NamedTuple):
    firsts: Ids
    seconds: Ids
    counts: Ints

    def where(self, chosen: NDArray[np.bool_]) -> "Pairs":
        return Pairs(self.firsts[chosen], self.seconds[chosen], self.counts[chosen])


class PairTable:
    """Distinct pairs with their counts. A pair with id 0, the sentence end, is never held."""

    def __init__(self) -> None:
        self._size = 0
        # Open addressing. A slot is (first << 32 | second, count), and free while its key is 0.
        self._slots = np.zeros((2, 2), np.int64)

    def add(self, firsts: Ids, seconds: Ids) -> None:
        """Count each pair once."""
        self._reserve(self._size + len(firsts))
        self._size += _add(self._slots, firsts, seconds)

    def holds(self, firsts: Ids, seconds: Ids) -> NDArray[np.bool_]:
        held = np.empty(len(firsts), np.bool_)
        _look_up(self._slots, firsts, seconds, held)
        return held

    def pairs(self) -> Pairs:
        pairs = Pairs(np.empty(self._size, np.int32), np.empty(self._size, np.int32), np.empty(self._size, np.int64))
        _list(self._slots, pairs)
        return pairs

    def _reserve(self, size: int) -> None:
        if size > _FULLEST * len(self._slots):
            length = 1 << int(size / _FULLEST).bit_length()
            machine.require_memory(
                self._slots.nbytes + length * _SLOT_BYTES, "counting the pairs of words", "split the corpus into parts"
            )
            old, self._slots = self._slots, np.zeros((length, 2), np.int64)
            _move(old, self._slots)


@kernel
def _add(slots: Ints, firsts: Ids, seconds: Ids) -> int:
    """Returns how many of the pairs are new."""
    new = 0
    for at in range(len(firsts)):
        ahead = min(at + _AHEAD, len(firsts) - 1)
        prefetch(np.int64(slots.ctypes.data) + _SLOT_BYTES * _home(slots, _key(firsts[ahead], seconds[ahead])))
        if firsts[at] and seconds[at]:
            key = _key(firsts[at], seconds[at])
            slot = _find(slots, key)
            new += slots[slot, 0] == 0
            slots[slot, 0] = key
            slots[slot, 1] += 1
    return new


@kernel
def _look_up(slots: Ints, firsts: Ids, seconds: Ids, held: NDArray[np.bool_]) -> None:
    for at in range(len(held)):
        held[at] = slots[_find(slots, _key(firsts[at], seconds[at])), 0] != 0


@kernel
def _move(old: Ints, new: Ints) -> None:
    for key, count in old:
        if key:
            slot = _find(new, key)
            new[slot, 0], new[slot, 1] = key, count


@kernel
def _list(slots: Ints, pairs: Pairs) -> None:
    at = 0
    for key, count in slots:
        if key:
            pairs.firsts[at], pairs.seconds[at], pairs.counts[at] = key >> 32, key & 0xFFFFFFFF, count
            at += 1


@inlined
def _key(first: np.int32, second: np.int32) -> np.int64:
    return np.int64(first) << 32 | np.int64(second)


@inlined
def _find(slots: Ints, key: np.int64) -> np.int64:
    """The slot that holds `key`, or else the free one where it belongs."""
    slot = _home(slots, key)
    while slots[slot, 0] != key and slots[slot, 0] != 0:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inlined
def _home(slots: Ints, key: np.int64) -> np.int64:
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mixed >> np.uint64(24)) & (len(slots) - 1)

"""Numbering distinct words by first appearance, and counting them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Bits, Bytes, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.scanner import PADDING, Spans
from w2v.native.jit import inlined, kernel
from w2v.native.operations import eight_bytes

_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


class _Table(NamedTuple):
    slots: Bits
    """Open addressing. A slot is (a word's first 8 bytes, its length << 32 | its id), so that most words are
    settled within one cache line. An id of 0 marks a free slot."""
    letters: Bytes
    offsets: Ints
    """Word `id` is `letters[offsets[id] : offsets[id + 1]]`."""


class WordTable:
    """Distinct words with their counts. Id 0 is the sentence end."""

    def __init__(self, capacity: int = 1 << 15) -> None:
        self._size = 1
        self._table = _Table(np.zeros((2 * capacity, 2), np.uint64), np.zeros(0, np.uint8), np.zeros(capacity + 1, int))
        self._counts: Ints = np.zeros(capacity, np.int64)

    def __len__(self) -> int:
        return self._size

    @property
    def counts(self) -> Ints:
        return self._counts[: self._size]

    def add(self, spans: Spans) -> Ids:
        """Count each word once, and return its id."""
        ids = self._number(spans)
        _count(ids, self._counts)
        return ids

    def merge(self, other: "WordTable") -> Ids:
        """Add the words and counts of `other`, and return the id here of each of its ids."""
        ids = self._number(other._spans())
        self._counts[ids] += other.counts
        return ids

    def ids(self, words: Sequence[str]) -> Ids:
        """The id of each word. One that was never seen gets a new id, with a count of 0."""
        encoded = [b"" if word == SENTENCE_END else word.encode() for word in words]
        offsets = np.cumsum([0, *map(len, encoded)])
        text = np.frombuffer(b"".join(encoded) + bytes(PADDING), np.uint8)
        return self._number(Spans(text, offsets[:-1], offsets[1:]))

    def words(self, ids: NDArray[np.integer[Any]]) -> list[str]:
        letters, offsets = self._table.letters.data, self._table.offsets
        bounds = zip(offsets[ids].tolist(), offsets[ids + 1].tolist(), strict=True)
        return [str(letters[start:stop], "utf-8") or SENTENCE_END for start, stop in bounds]

    def _spans(self) -> Spans:
        text, offsets = self._table.letters.view(), self._table.offsets
        text.flags.writeable = False  # Like every other text, so that one compiled kernel serves.
        return Spans(text, offsets[: self._size], offsets[1 : self._size + 1])

    def _number(self, spans: Spans) -> Ids:
        needed = self._table.offsets[self._size] + len(spans.text) + PADDING
        if needed > len(self._table.letters):
            self._table = self._table._replace(letters=_enlarged(self._table.letters, 2 * needed))
        ids = np.empty(len(spans.starts), np.int32)
        done = 0
        while True:
            done, self._size = _number(self._table, self._size, spans, done, ids)
            if done == len(ids):
                return ids
            self._double()

    def _double(self) -> None:
        capacity, known = 2 * len(self._counts), self._spans()
        self._counts = _enlarged(self._counts, capacity)
        self._table = _Table(np.zeros((2 * capacity, 2), np.uint64), self._table.letters, np.zeros(capacity + 1, int))
        _number(self._table, 1, known, 0, np.empty(self._size, np.int32))


def _enlarged(array: NDArray[Any], length: int) -> NDArray[Any]:
    larger = np.zeros(length, array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _number(table: _Table, size: int, spans: Spans, first: int, ids: Ids) -> tuple[int, int]:
    """Find or insert the words from `first` on, until the table is full. Returns how far it got, and its size."""
    slots, letters, offsets = table
    text = np.int64(spans.text.ctypes.data)
    last_slot = np.uint64(len(slots) - 1)
    for word in range(first, len(ids)):
        start = spans.starts[word]
        length = spans.stops[word] - start
        if length == 0:
            ids[word] = 0
            continue
        head = _piece(text + start, length, 0)
        slot = _hash(text + start, length) & last_slot
        id_ = np.int32(slots[slot, 1])
        while id_:
            same_start = slots[slot, 0] == head and slots[slot, 1] >> np.uint64(32) == np.uint64(length)
            if same_start and (
                length <= 8 or _same(text + start, np.int64(letters.ctypes.data) + offsets[id_], length)
            ):
                break
            slot = (slot + np.uint64(1)) & last_slot
            id_ = np.int32(slots[slot, 1])
        if not id_:
            if size == len(offsets) - 1:
                return word, size
            id_ = np.int32(size)
            size += 1
            slots[slot, 0], slots[slot, 1] = head, length << 32 | id_
            for letter in range(length):
                letters[offsets[id_] + letter] = spans.text[start + letter]
            offsets[size] = offsets[id_] + length
        ids[word] = id_
    return len(ids), size


@inlined
def _piece(address: np.int64, length: int, offset: int) -> np.uint64:
    """Eight bytes of a word from `offset` on, with zeros past its end."""
    piece: np.uint64 = eight_bytes(address + offset) & _FIRST_BYTES[min(length - offset, 8)]
    return piece


@inlined
def _hash(address: np.int64, length: int) -> np.uint64:
    mixed = np.uint64(0)
    for offset in range(0, length, 8):
        mixed = (mixed ^ _piece(address, length, offset)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return (mixed * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)


@inlined
def _same(one: np.int64, other: np.int64, length: int) -> bool:
    difference = np.uint64(0)
    for offset in range(8, length, 8):
        difference |= _piece(one, length, offset) ^ _piece(other, length, offset)
    return not difference


@kernel
def _count(ids: Ids, counts: Ints) -> None:
    for id_ in ids:
        counts[id_] += 1

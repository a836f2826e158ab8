"""Numbering distinct words by first appearance, and counting them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Bits, Bytes, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.scanner import PADDING, Spans
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import eight_bytes, prefetch_shared

_UNKNOWN = -1
_KEY_BYTES = 11
_PREFETCHED_WORDS = 24
_FIRST_BYTES = np.array([divmod((1 << 8 * count) - 1, 1 << 64)[::-1] for count in range(17)], np.uint64)
"""Masks for the first 0 to 16 bytes of two numbers."""


class _Table(NamedTuple):
    """The words with ids below `size`. Later ones are added to the same arrays, but move nothing that is there."""

    size: int
    slots: Bits
    """Open addressing. A slot is a word's first 11 bytes, a byte for its length, and 4 for its id, so that most
    words are settled within one cache line. An id of 0 marks a free slot."""
    letters: Bytes
    offsets: Ints
    """Word `id` is `letters[offsets[id] : offsets[id + 1]]`."""


class LookedUp(NamedTuple):
    """The ids of a text's words, but for those that were new."""

    ids: Ids
    new_places: Ints
    new_words: Spans


class WordTable:
    """Distinct words with their counts. Id 0 is the sentence end."""

    def __init__(self, capacity: int = 1 << 15) -> None:
        self._table = _empty(capacity, np.zeros(PADDING, np.uint8))
        self._counts: Ints = np.zeros(capacity, np.int64)

    def __len__(self) -> int:
        return self._table.size

    @property
    def counts(self) -> Ints:
        return self._counts[: len(self)]

    def look_up(self, spans: Spans) -> LookedUp:
        """Most of the work of adding words. Any number of threads may do this while one other adds."""
        ids = np.empty(len(spans.starts), np.int32)
        _look_up(self._table, spans, ids)
        new = np.flatnonzero(ids == _UNKNOWN)
        return LookedUp(ids, new, Spans(spans.text, spans.starts[new], spans.stops[new]))

    def add(self, words: Spans | LookedUp) -> Ids:
        """Count each word once, and return its id. It does not matter how long ago they were looked up."""
        ids = self._number(words)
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
        size, _, letters, offsets = self._table
        text = letters[: offsets[size] + PADDING]
        text.flags.writeable = False  # Like every other text, so that one compiled kernel serves.
        return Spans(text, offsets[:size], offsets[1 : size + 1])

    def _number(self, words: Spans | LookedUp) -> Ids:
        ids, new_places, new_words = self.look_up(words) if isinstance(words, Spans) else words
        needed = self._table.offsets[len(self)] + len(new_words.text) + PADDING
        if needed > len(self._table.letters):
            self._table = self._table._replace(letters=_enlarged(self._table.letters, 2 * needed))
        new_ids, done = np.empty(len(new_places), np.int32), 0
        while done < len(new_ids):
            if len(self) == len(self._counts):
                self._double()
            done, size = _insert(self._table, new_words, done, new_ids)
            self._table = self._table._replace(size=size)
        ids[new_places] = new_ids
        return ids

    def _double(self) -> None:
        size = len(self)
        self._counts = _enlarged(self._counts, 2 * size)
        larger = _empty(2 * size, np.zeros(len(self._table.letters), np.uint8))
        _insert(larger, self._spans(), 1, np.empty(size, np.int32))
        self._table = larger._replace(size=size)  # Only now, since other threads may be looking words up.


def _empty(capacity: int, letters: Bytes) -> _Table:
    return _Table(1, np.zeros((2 * capacity, 2), np.uint64), letters, np.zeros(capacity + 1, np.int64))


def _enlarged(array: NDArray[Any], length: int) -> NDArray[Any]:
    larger = np.zeros(length, array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _look_up(table: _Table, spans: Spans, ids: Ids) -> None:
    words = np.uint64(len(ids))
    # Until a word has its id, `ids` holds the slot where its search starts, to be fetched ahead.
    for word in range(words):
        ids[word] = _home(table, *_word(spans, word))
    for word in range(words):
        ahead = min(word + np.uint64(_PREFETCHED_WORDS), words - np.uint64(1))
        _prefetch(table, np.uint64(np.uint32(ids[ahead])))
        address, length = _word(spans, word)
        home = np.uint64(np.uint32(ids[word]))
        ids[word] = _search(table, table.size, home, address, length)[0] if length else 0


@kernel
def _insert(table: _Table, spans: Spans, first: int, ids: Ids) -> tuple[int, int]:
    """Find or insert the words from `first` on, until the table is full. Returns how far it got, and its size."""
    size, slots, letters, offsets = table
    for word in range(first, len(ids)):
        if size == len(offsets) - 1:
            return word, size
        _prefetch(table, _home(table, *_word(spans, min(word + _PREFETCHED_WORDS, len(ids) - 1))))
        address, length = _word(spans, word)
        ids[word], slot = _search(table, size, _home(table, address, length), address, length)
        if ids[word] == _UNKNOWN:
            ids[word] = size
            head, tag = _key(address, length)
            slots[slot, 0], slots[slot, 1] = head, tag | np.uint64(size)
            for letter in range(length):
                letters[offsets[size] + letter] = spans.text[spans.starts[word] + letter]
            offsets[size + 1] = offsets[size] + length
            size += 1
    return len(ids), size


@inlined
def _search(table: _Table, size: int, slot: np.uint64, address: int, length: int) -> tuple[int | np.int64, np.uint64]:
    """A word's id and slot, or else `_UNKNOWN` and where the search ended."""
    _, slots, letters, offsets = table
    head, tag = _key(address, length)
    while True:
        id_ = np.int64(np.uint32(slots[slot, 1]))
        if not 0 < id_ < size:  # A later word may be half written, and to those before it, its slot was free.
            return _UNKNOWN, slot
        if slots[slot, 0] == head and slots[slot, 1] == tag | np.uint64(id_):
            if length <= _KEY_BYTES:
                return id_, slot
            start, stop = offsets[id_], offsets[id_ + 1]
            if stop - start == length and _same(address, np.int64(letters.ctypes.data) + start, length):
                return id_, slot
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)


@inlined
def _prefetch(table: _Table, slot: np.uint64) -> None:
    prefetch_shared(np.int64(table.slots.ctypes.data) + table.slots.strides[0] * np.int64(slot))


@inlined
def _word(spans: Spans, word: int | np.uint64) -> tuple[int, int]:
    """Its address and length."""
    return np.int64(spans.text.ctypes.data) + spans.starts[word], spans.stops[word] - spans.starts[word]


@inlined
def _sixteen(address: int, length: int) -> tuple[np.uint64, np.uint64]:
    """The first 16 bytes of a word, with zeros past its end. Most words need no more, and so no loop."""
    kept = np.uint64(min(length, 16))
    return eight_bytes(address) & _FIRST_BYTES[kept, 0], eight_bytes(address + 8) & _FIRST_BYTES[kept, 1]


@inlined
def _key(address: int, length: int) -> tuple[np.uint64, np.uint64]:
    """A word's slot, with 0 for its id."""
    head, rest = _sixteen(address, length)
    return head, rest << np.uint64(40) | np.uint64(min(length, 0xFF) << 32)


@inlined
def _home(table: _Table, address: int, length: int) -> np.uint64:
    """The slot where the search for a word starts."""
    mixed, half = np.uint64(0), np.uint64(32)
    while True:
        for piece in _sixteen(address, length):
            mixed = (mixed ^ mixed >> half ^ piece) * np.uint64(0x9E3779B97F4A7C15)
        if length <= 16:
            return (mixed >> half) * np.uint64(len(table.slots)) >> half
        address, length = address + 16, length - 16


@inlined
def _same(one: int, other: int, length: int) -> bool:
    while length > 0 and _sixteen(one, length) == _sixteen(other, length):
        one, other, length = one + 16, other + 16, length - 16
    return length <= 0


@kernel
def _count(ids: Ids, counts: Ints) -> None:
    for id_ in ids:
        counts[np.uint32(id_)] += 1

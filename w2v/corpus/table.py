"""A hash table that numbers distinct words by first appearance, and counts them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Bits, Bytes, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import MASK_BYTES, eight_bytes, prefetch_shared

PADDING = MASK_BYTES + 8
"""The spare bytes after every text, so that a mask can be taken at any position, and 8 bytes read after any bit."""

_UNKNOWN = -1
_KEY_BYTES = 11
_PREFETCHED_WORDS = 24
_WORDS_AT_ONCE = 1 << 13
_FIRST_BYTES = np.array([divmod((1 << 8 * count) - 1, 1 << 64)[::-1] for count in range(17)], np.uint64)
"""Row n is a pair of masks that keeps the first n of the 16 bytes in two numbers."""


class Spans(NamedTuple):
    """Words as ranges of bytes in a padded text. An empty range is a sentence end."""

    text: Bytes
    starts: Ints
    stops: Ints


class Table(NamedTuple):
    """A view of the words with ids below `size`. Later ones are added to the same arrays, but move nothing there."""

    size: int
    slots: Bits
    """A hash table with open addressing. A slot holds a word's first 11 bytes, a byte for its length, and 4 for its
    id, so that most words are found within one cache line. An id of 0 marks a free slot."""
    letters: Bytes
    offsets: Ints
    """Word `id` is `letters[offsets[id] : offsets[id + 1]]`."""


class LookedUp(NamedTuple):
    """The ids of a text's words, and apart from them the words that the table did not have yet."""

    ids: Ids
    new_positions: Ints
    """Where in `ids` the new words stand."""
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
        """How often each id has occurred."""
        return self._counts[: len(self)]

    @property
    def view(self) -> Table:
        """The table as `find` takes it."""
        return self._table

    def look_up(self, spans: Spans) -> LookedUp:
        """Find the ids of words, which is most of the work of `add`. Many threads may do this while one adds."""
        ids, new = np.empty(len(spans.starts), np.int32), np.empty((3, len(spans.starts)), np.int64)
        positions, starts, stops = new[:, : _look_up(self._table, spans, ids, new)].copy()
        return LookedUp(ids, positions, Spans(spans.text, starts, stops))

    def add(self, words: Spans | LookedUp) -> Ids:
        """Count each word once, and return the ids. It does not matter how long ago the words were looked up."""
        ids = self.assign_ids(words)
        count_ids(ids, self._counts)
        return ids

    def merge(self, other: "WordTable") -> Ids:
        """Add the words and counts of `other`, and return the id here of each of its ids."""
        ids = self.assign_ids(other._spans())
        self._counts[ids] += other.counts
        return ids

    def ids(self, words: Sequence[str]) -> Ids:
        """Return the id of each word. One that was never seen gets a new id, with a count of 0."""
        return self.ids_of_bytes(list(map(str.encode, words)))

    def ids_of_bytes(self, words: Sequence[bytes]) -> Ids:
        """Do as `ids` does, for words that need not be UTF-8."""
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        starts = np.cumsum(lengths) - lengths
        lengths[np.fromiter(map(SENTENCE_END.encode().__eq__, words), np.bool_, len(words))] = 0
        text = np.frombuffer(b"".join(words) + bytes(PADDING), np.uint8)
        return self.assign_ids(Spans(text, starts, starts + lengths))

    def words(self, ids: NDArray[np.integer[Any]]) -> list[str]:
        """Return the spelling of each id."""
        texts = (self.lines(ids[start : start + _WORDS_AT_ONCE]) for start in range(0, len(ids), _WORDS_AT_ONCE))
        return [word or SENTENCE_END for text in texts for word in str(text.data, "utf-8").split("\n")[:-1]]

    def lines(self, ids: NDArray[np.integer[Any]]) -> Bytes:
        """Return the UTF-8 of these words, each followed by LF, without making a string of any."""
        starts = self._table.offsets[ids]
        lengths = self._table.offsets[ids + 1] - starts + 1
        ends = np.cumsum(lengths)
        text: Bytes = self._table.letters[np.repeat(starts - ends + lengths, lengths) + np.arange(lengths.sum())]
        text[ends - 1] = ord("\n")
        return text

    def _spans(self) -> Spans:
        size, _, letters, offsets = self._table
        text = letters[: offsets[size] + PADDING]
        text.flags.writeable = False  # Like every other text, so that one compiled kernel serves.
        return Spans(text, offsets[:size], offsets[1 : size + 1])

    def assign_ids(self, words: Spans | LookedUp) -> Ids:
        """Return the id of each word, adding the new ones to the table without counting them."""
        ids, new_positions, new_words = self.look_up(words) if isinstance(words, Spans) else words
        needed = self._table.offsets[len(self)] + len(new_words.text) + PADDING
        if needed > len(self._table.letters):
            self._table = self._table._replace(letters=_enlarged(self._table.letters, 2 * needed))
        new_ids, done = np.empty(len(new_positions), np.int32), 0
        while done < len(new_ids):
            if len(self) == len(self._counts):
                self._double()
            done, size = _insert(self._table, new_words, done, new_ids)
            self._table = self._table._replace(size=size)
        ids[new_positions] = new_ids
        return ids

    def _double(self) -> None:
        size = len(self)
        self._counts = _enlarged(self._counts, 2 * size)
        larger = _empty(2 * size, np.zeros(len(self._table.letters), np.uint8))
        _insert(larger, self._spans(), 1, np.empty(size, np.int32))
        self._table = larger._replace(size=size)  # Only now, since other threads may be looking words up.


def _empty(capacity: int, letters: Bytes) -> Table:
    return Table(1, np.zeros((2 * capacity, 2), np.uint64), letters, np.zeros(capacity + 1, np.int64))


def _enlarged(array: NDArray[Any], length: int) -> NDArray[Any]:
    larger = np.zeros(length, array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _look_up(table: Table, spans: Spans, ids: Ids, new: Ints) -> int:
    """Write each word's id to `ids`, or `_UNKNOWN` if the table lacks it, and return the number of those.

    Each of them also gets a column of `new`, with its position, its start and its stop.
    """
    words, unknown = np.uint64(len(ids)), 0
    # Until a word has its id, `ids` holds the slot where its search starts, to be fetched ahead.
    for word in range(words):
        ids[word] = _first_slot(table, *_word(spans, word))
    for word in range(words):
        ahead = min(word + np.uint64(_PREFETCHED_WORDS), words - np.uint64(1))
        _prefetch(table, np.uint64(np.uint32(ids[ahead])))
        address, length = _word(spans, word)
        slot = np.uint64(np.uint32(ids[word]))
        ids[word] = _search(table, table.size, slot, address, length)[0] if length else 0
        if ids[word] == _UNKNOWN:
            new[0, unknown], new[1, unknown], new[2, unknown] = word, spans.starts[word], spans.stops[word]
            unknown += 1
    return unknown


@kernel
def _insert(table: Table, spans: Spans, first: int, ids: Ids) -> tuple[int, int]:
    """Find or insert the words from `first` on, until the table is full. Return the next word and the table's size."""
    size, slots, letters, offsets = table
    for word in range(first, len(ids)):
        if size == len(offsets) - 1:
            return word, size
        _prefetch(table, _first_slot(table, *_word(spans, min(word + _PREFETCHED_WORDS, len(ids) - 1))))
        address, length = _word(spans, word)
        ids[word], slot = _search(table, size, _first_slot(table, address, length), address, length)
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
def find(table: Table, address: int, length: int) -> int:
    """Return the id of the word at an address, or -1 if the table lacks it."""
    return int(_search(table, table.size, _first_slot(table, address, length), address, length)[0]) if length else 0


@inlined
def _search(table: Table, size: int, slot: np.uint64, address: int, length: int) -> tuple[int | np.int64, np.uint64]:
    """Return a word's id and slot, or else `_UNKNOWN` and the free slot where the search ended."""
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
def _prefetch(table: Table, slot: np.uint64) -> None:
    prefetch_shared(np.int64(table.slots.ctypes.data) + table.slots.strides[0] * np.int64(slot))


@inlined
def _word(spans: Spans, word: int | np.uint64) -> tuple[int, int]:
    """Return a word's address and length."""
    return np.int64(spans.text.ctypes.data) + spans.starts[word], spans.stops[word] - spans.starts[word]


@inlined
def _first_bytes(address: int, length: int) -> tuple[np.uint64, np.uint64]:
    """Return the first 16 bytes of a word, with zeros past its end. Most words need no more, and so no loop."""
    kept = np.uint64(min(length, 16))
    return eight_bytes(address) & _FIRST_BYTES[kept, 0], eight_bytes(address + 8) & _FIRST_BYTES[kept, 1]


@inlined
def _key(address: int, length: int) -> tuple[np.uint64, np.uint64]:
    """Return what a word's slot holds, with 0 in place of its id."""
    head, rest = _first_bytes(address, length)
    return head, rest << np.uint64(40) | np.uint64(min(length, 0xFF) << 32)


@inlined
def _first_slot(table: Table, address: int, length: int) -> np.uint64:
    """Return the slot where the search for a word starts."""
    mixed, half = np.uint64(0), np.uint64(32)
    while True:
        for piece in _first_bytes(address, length):
            mixed = (mixed ^ mixed >> half ^ piece) * np.uint64(0x9E3779B97F4A7C15)
        if length <= 16:
            return (mixed >> half) * np.uint64(len(table.slots)) >> half
        address, length = address + 16, length - 16


@inlined
def _same(one: int, other: int, length: int) -> bool:
    """Return whether the `length` bytes at two addresses are equal."""
    while length > 0 and _first_bytes(one, length) == _first_bytes(other, length):
        one, other, length = one + 16, other + 16, length - 16
    return length <= 0


@kernel
def count_ids(ids: Ids, counts: Ints) -> None:
    """Add 1 to the count of each of `ids`."""
    for id_ in ids:
        counts[np.uint32(id_)] += 1

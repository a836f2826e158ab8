"""The hidden vector of a line, which is the mean of its input rows.

With character n-grams a word has a dozen rows or more, and most words of a text have come before. So each thread caches
the sum of each recent word's rows. Every sum goes through the cache, so no result depends on the lines before it.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Bits, Bytes, Floats, Ids, Ints
from w2v.corpus.subwords import list_ngrams
from w2v.corpus.table import Table, find
from w2v.jit.compiler import inlined
from w2v.jit.operations import eight_bytes, part, prefetch, prefetch_shared
from w2v.jit.rows import address, round_up, row_address, zero_rows
from w2v.jit.simd import LANES, load, splat, store
from w2v.models.classifier.features import (
    UNKNOWN_LABEL,
    UNKNOWN_WORD,
    Features,
    Scratch,
    list_rows,
    new_scratch,
    starts_with,
)

ZEROS = -2
"""The row of a bucket that counts as zeros, and is not stored."""
_OPEN, _CLOSE = b"<>"
_CACHE_BYTES = 1 << 23
_KEY_BYTES = 24
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class InputRows(NamedTuple):
    """A classifier's dictionary and input rows."""

    table: Table
    entries: Ids
    """The dictionary's entry for each id of `table`."""
    prefix: Bytes
    features: Features
    has_row: Bytes
    """A bit for each of `features.row_of`, which is 0 if it is dropped. Unlike that table, it fits the L2 cache."""
    first: int
    """The address of the first row."""
    stride: int
    size: int
    """Whatever follows this many values in a row is ignored."""


class Space(NamedTuple):
    """What one thread needs for lines of up to some length."""

    tokens: Ids
    """The numbers from 0."""
    rows: Ids
    scratch: Scratch
    slots: Ids
    """Where each token of the line belongs in the cache."""


class Cache(NamedTuple):
    """A hash table in which a word takes the place of any other. The last slot serves the tokens that have no key."""

    keys: Bits
    """Three numbers that hold the word's bytes and then zeros. The fourth is the memory of `facts`."""
    facts: Ids
    """The last two of a slot's numbers are the word's number of rows, and its entry if it is a label."""
    sums: Floats


def new_space(features: Features, length: int) -> Space:
    """Allocate space for lines of up to `length` bytes."""
    tokens, rows = np.arange(length, dtype=np.int32), np.empty(features.max_rows(length), np.int32)
    return Space(tokens, rows, new_scratch(length), np.empty(length, np.int32))


def new_cache(inputs: InputRows) -> Cache:
    """Allocate an empty cache, which takes memory only as it fills."""
    slots = 2 + (_CACHE_BYTES // (4 * round_up(inputs.size, LANES)) if inputs.features.limits[1] else 0)
    keys = zero_rows(1, 8 * slots)[0, : 8 * slots].reshape(slots, 8)
    return Cache(keys.view(np.uint64), keys.view(np.int32), zero_rows(slots, inputs.size))


@inlined
def take_hidden(inputs: InputRows, text: Bytes, types: Ints, space: Space, cache: Cache, hidden: Floats) -> int:
    """Write the mean of a line's rows to `hidden`, and return their number.

    `types` has (start, stop) of each token. The entry of each label is written after them, as `list_rows` takes it.
    """
    words, limits, word_ngrams, row_of = inputs.features
    hidden[:], count = 0, 0
    if limits[1]:
        count = _add_words(inputs, text, types, space, cache, address(hidden))
    else:
        for token in range(len(types)):
            types[token, 2] = _entry(inputs, text, types[token, 0], types[token, 1])
    if word_ngrams > 1 or not limits[1]:
        others, tokens = Features(words, (0, 0, limits[2]), word_ngrams, row_of), part(space.tokens, 0, len(types))
        listed = list_rows(others, text, types, tokens, space.scratch, space.rows, 0)
        _add_rows(inputs, part(space.rows, 0, listed), address(hidden))
        count += listed
    for column in range(len(hidden)):
        hidden[column] = hidden[column] * np.float32(1 / count) if count and column < inputs.size else 0
    return count


@inlined
def _add_words(inputs: InputRows, text: Bytes, types: Ints, space: Space, cache: Cache, total: int) -> int:
    """Add the rows of each word and of its character n-grams to the address `total`, and return their number.

    The words are then marked as unknown in `types`, so that `list_rows` does not list their own rows again.
    """
    for token in range(len(types)):
        slot = space.slots[token] = _slot(cache, address(text) + types[token, 0], types[token, 1] - types[token, 0])
        prefetch(row_address(cache.keys, slot))
        prefetch(row_address(cache.sums, slot))
    count = 0
    for token in range(len(types)):
        at = np.uint32(space.slots[token])
        first, second, third = _key(address(text) + types[token, 0], types[token, 1] - types[token, 0])
        differs = (cache.keys[at, 0] ^ first) | (cache.keys[at, 1] ^ second) | (cache.keys[at, 2] ^ third)
        if differs or at == len(cache.keys) - 1:
            cache.keys[at, 0], cache.keys[at, 1], cache.keys[at, 2] = first, second, third
            _fill(inputs, text, types, token, space, cache)
        count += cache.facts[at, 6]
        types[token, 2] = cache.facts[at, 7]
        for column in range(0, inputs.size, LANES):
            store(total, column, load(total, column) + load(row_address(cache.sums, at), column))
    return count


@inlined
def _fill(inputs: InputRows, text: Bytes, types: Ints, token: int, space: Space, cache: Cache) -> None:
    """Work out the facts and the sum of a token, and write them to its slot."""
    words, limits, _, row_of = inputs.features
    start, stop, slot = types[token, 0], types[token, 1], space.slots[token]
    wrapped, rows, kept = part(space.scratch.wrapped, 0, stop - start + 2), space.rows, 0
    wrapped[0], wrapped[stop - start + 1] = _OPEN, _CLOSE
    for at in range(stop - start):
        wrapped[np.uint64(at + 1)] = text[np.uint64(start + at)]
    for row in part(rows, 0, list_ngrams(wrapped, limits, words, rows, 0) if stop > start else 0):
        rows[np.uint64(kept)] = row
        is_kept = inputs.has_row[np.uint32(row >> 3)] >> (row & 7) & 1
        prefetch_shared(row_address(row_of, row * is_kept))  # It arrives while the word is looked up.
        kept += is_kept
    entry = rows[kept] = _entry(inputs, text, start, stop)
    kept = 0 if entry >= words or entry == UNKNOWN_LABEL else kept + (entry >= 0)
    for index in range(kept):
        rows[index] = row_of[np.uint32(rows[index])]
        prefetch_shared(inputs.first + inputs.stride * rows[index])
    cache.sums[slot] = 0
    _add_rows(inputs, part(rows, 0, kept), row_address(cache.sums, slot))
    cache.facts[slot, 6], cache.facts[slot, 7] = kept, UNKNOWN_WORD if 0 <= entry < words else entry


@inlined
def _entry(inputs: InputRows, text: Bytes, start: int, stop: int) -> int:
    """Return a token's entry of the dictionary, or which kind of unknown token it is."""
    id_ = find(inputs.table, address(text) + start, stop - start)
    if id_ >= 0:
        return int(inputs.entries[id_])
    return UNKNOWN_LABEL if starts_with(text, start, stop, inputs.prefix) else UNKNOWN_WORD


@inlined
def _add_rows(inputs: InputRows, rows: Ids, total: int) -> None:
    """Add some rows to the address `total`."""
    for column in range(0, inputs.size, LANES):
        sums = splat(0)
        for row in rows:
            if row != ZEROS:
                sums += load(inputs.first + inputs.stride * row, column)
        store(total, column, load(total, column) + sums)


@inlined
def _key(word: int, length: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Return the first 24 bytes of the word at an address, with zeros after its end. No word holds a NUL."""
    return (
        eight_bytes(word) & _FIRST_BYTES[np.uint64(min(length, 8))],
        eight_bytes(word + 8) & _FIRST_BYTES[np.uint64(min(max(length - 8, 0), 8))],
        eight_bytes(word + 16) & _FIRST_BYTES[np.uint64(min(max(length - 16, 0), 8))],
    )


@inlined
def _slot(cache: Cache, word: int, length: int) -> int:
    """Return the slot of the word at an address. The end of a line has no key, and a long word has none either."""
    mixed, half, last = np.uint64(0), np.uint64(32), len(cache.keys) - 1
    for piece in _key(word, length):
        mixed = (mixed ^ mixed >> half ^ piece) * np.uint64(_GOLDEN_RATIO)
    return int(np.int64((mixed >> half) * np.uint64(last) >> half)) if 0 < length <= _KEY_BYTES else last

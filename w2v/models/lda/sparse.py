"""n_wk, how many tokens of each word have each topic, as a short list for each word that kernels reach by address.

An entry is two int32: a topic and its count. A word has a header, which is a lock and the list's length, then its
entries with the largest counts about first, and then at least one entry whose count is 0.

With many topics a word has few of them, so a draw takes time only for those, as in SparseLDA (Yao, Mimno and McCallum
2009). It reads a list without waiting, and a change that it sees half made only blurs that draw. A change takes the
list's lock, so the counts stay exact.
"""

from typing import Any, NamedTuple

import numpy as np

from w2v.arrays import Ids, Ints
from w2v.jit.atomic import try_lock, unlock
from w2v.jit.compiler import inlined
from w2v.jit.integers import COMPARED, equal_int32s, load_int32, store_int32
from w2v.jit.operations import keep_rolled, lowest_bit
from w2v.models.lda.state import State, draw_point, find_by_factors

_ENTRY_BYTES = 8
_SEARCHED = COMPARED // 2
"""A search compares this many entries at once, and so may read past the last list."""


class Lists(NamedTuple):
    """The lists of all words. The header of word w is `entries[starts[w]]`."""

    starts: Ints
    entries: Ids


def empty_lists(counts: Ints, topics: int) -> Lists:
    """Return lists with room for all topics that words with these counts can have."""
    starts = np.append(0, np.cumsum(2 + np.minimum(counts, topics)))
    return Lists(starts, np.zeros((starts[-1] + _SEARCHED, 2), np.int32)[: starts[-1]])


def as_matrix(lists: Lists, topics: int) -> Ids:
    """Return the counts with a row for each word and a column for each topic."""
    starts, entries = lists
    is_count = entries[:, 1] > 0
    is_count[starts[:-1]] = False
    counts, places = np.zeros((len(starts) - 1, topics), np.int32), np.flatnonzero(is_count)
    counts[np.searchsorted(starts, places) - 1, entries[places, 0]] = entries[places, 1]
    return counts


@inlined
def resample(header: int, state: State, old: int, all_factors: float, uniform: np.float32) -> int:
    """Draw a token's topic, and move its count in the list at `header`. `old` is -1 in the first sweep.

    A token that has a topic keeps it if the list stays locked, since the lock's holder may be waiting for a core.
    """
    new = _draw(header, state, old, all_factors, uniform) if old >= 0 else int(uniform * len(state.totals))
    if new != old:
        while not try_lock(header):
            if old >= 0:
                return old
        _move(header, old, new)
        unlock(header)
    return new


@inlined
def _draw(header: int, state: State, old: int, all_factors: float, uniform: np.float32) -> int:
    """Return a token's new topic."""
    (first, end), factors = _bounds(header), state.factors
    count, entry = _count_at(_find(first, end, old)), first
    even = odd = np.float32(0)
    while entry < end:  # Two sums finish sooner. The entry past the end has a count of 0.
        keep_rolled()
        even += np.float32(_count_at(entry)) * factors[_topic_at(entry)]
        odd += np.float32(_count_at(entry + _ENTRY_BYTES)) * factors[_topic_at(entry + _ENTRY_BYTES)]
        entry += 2 * _ENTRY_BYTES
    counted = even + odd - np.float32(count) * factors[np.uint64(old)]
    point = draw_point(state, old, count, counted, all_factors, uniform)
    if point < 0:
        return old
    if point >= counted:
        return find_by_factors(state, old, (point - counted) / state.eta)
    entry = first
    while entry + _ENTRY_BYTES < end:
        point -= np.float32(_count_at(entry) * (_topic_at(entry) != old)) * factors[_topic_at(entry)]
        if point < 0:
            break
        entry += _ENTRY_BYTES
    return int(np.int64(_topic_at(entry)))


@inlined
def _bounds(header: int) -> tuple[int, int]:
    """Return the addresses of a list's first entry and of its end."""
    return header + _ENTRY_BYTES, header + _ENTRY_BYTES * (1 + _count_at(header))


@inlined
def _topic_at(entry: int) -> Any:
    return np.uint32(load_int32(entry))


@inlined
def _count_at(entry: int) -> Any:
    return load_int32(entry + 4)


@inlined
def _find(first: int, end: int, topic: int) -> int:
    """Return the address of a topic's entry, or `end` if the list lacks it."""
    while True:
        found = equal_int32s(first, topic) & 0x55555555  # The odd numbers are counts.
        if found or first + _SEARCHED * _ENTRY_BYTES >= end:
            return int(min(first + 4 * lowest_bit(found), end))
        first += _SEARCHED * _ENTRY_BYTES


@inlined
def _move(header: int, old: int, new: int) -> None:
    first, end = _bounds(header)
    if old >= 0:
        entry = _find(first, end, old)
        store_int32(entry + 4, _count_at(entry) - 1)
        if not _count_at(entry):  # The last entry fills the gap.
            end -= _ENTRY_BYTES
            _put(entry, _topic_at(end), _count_at(end))
            store_int32(end + 4, 0)
    entry = _find(first, end, new)
    count = _count_at(entry) + 1
    store_int32(header + 4, (max(end, entry + _ENTRY_BYTES) - first) // _ENTRY_BYTES)
    # It changes places with the entry before it if that is now smaller, which keeps the list nearly sorted.
    place = entry - _ENTRY_BYTES * ((entry > first) & (count > _count_at(entry - _ENTRY_BYTES)))
    _put(entry, _topic_at(place), _count_at(place))
    _put(place, new, count)


@inlined
def _put(entry: int, topic: int, count: int) -> None:
    store_int32(entry, topic)
    store_int32(entry + 4, count)

"""Joining neighbouring words that occur together far more often than by chance (Mikolov et al. 2013b).

The scores and the joins are those of the C tool word2phrase, but all pairs are counted exactly.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Bytes, Ids, Ints
from w2v.corpus.counting import ScannedText, count_words
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.segmentation import require_segmented
from w2v.corpus.table import PADDING, Spans, WordTable
from w2v.errors import Error
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import prefetch
from w2v.parallel import ordered_map
from w2v.settings.corpus import PhraseSettings
from w2v.settings.fasttext import LABEL_PREFIX
from w2v.system import machine

_BLOCK_TOKENS = 1 << 17
_SPACE, _UNDERSCORE, _LF = b" _\n"
_MAX_LOAD = 0.75
_SLOT_BYTES = 16
_PREFETCHED_PAIRS = 16  # Nearly every slot is a cache miss, so this many are prefetched.


def with_phrases(
    blocks: Iterable[bytes], settings: PhraseSettings, joined: list[str] | None = None
) -> Iterator[memoryview]:
    """Yield the text again, with `_` inside each phrase and a space before every other word. Labels join nothing.

    At the end, `joined` gets a line for each pair that was joined, the most often joined first.
    """
    text = ScannedText(settings.temp_dir)
    with closing(text.tokens) as tokens:
        table = count_words(blocks, settings.workers, text)
        if len(table) == 1:
            raise Error("the corpus is empty: it holds no words")
        require_segmented(table, settings)
        lexicon, total = _Lexicon(table), int(table.counts[1:].sum())
        pairs = _count_pairs(tokens)
        _pool_spellings(table, lexicon, pairs)
        phrases = _best(pairs, table.counts, total, settings)
        is_label = np.array([word.startswith(LABEL_PREFIX) for word in lexicon.words])
        phrases = phrases.where(~is_label[phrases.firsts] & ~is_label[phrases.seconds])
        report.summary(
            f"Read {total:,} words with {len(pairs.counts):,} distinct pairs, "
            f"of which {len(phrases.counts):,} score above the threshold"
        )
        used = PairTable()
        marked = _marked(tokens, phrases, None if joined is None else used)
        for spelled in ordered_map(lambda block: lexicon.spell(*block), marked, settings.workers):
            yield spelled.text[:-PADDING].data
        if joined is not None:
            firsts, seconds, counts = used.pairs()
            order = np.lexsort((seconds, firsts, -counts))
            joined += [f"{lexicon.words[firsts[at]]}\t{lexicon.words[seconds[at]]}\n" for at in order]


class Pairs(NamedTuple):
    """Ordered pairs of word ids, with how often each occurs."""

    firsts: Ids
    seconds: Ids
    counts: Ints

    def where(self, chosen: NDArray[np.bool_]) -> "Pairs":
        """Return the pairs for which `chosen` is true."""
        return Pairs(self.firsts[chosen], self.seconds[chosen], self.counts[chosen])


class PairTable:
    """A hash table that counts ordered pairs of ids. A pair with id 0, the sentence end, is never held."""

    def __init__(self) -> None:
        self._size = 0
        # Open addressing. A slot is (first << 32 | second, count), and free while its key is 0.
        self._slots = np.zeros((2, 2), np.int64)

    def add(self, firsts: Ids, seconds: Ids) -> None:
        """Count each pair once."""
        self._reserve(self._size + len(firsts))
        self._size += _add(self._slots, firsts, seconds)

    def holds(self, firsts: Ids, seconds: Ids) -> NDArray[np.bool_]:
        """Return whether each pair is in the table."""
        held = np.empty(len(firsts), np.bool_)
        _look_up(self._slots, firsts, seconds, held)
        return held

    def pairs(self) -> Pairs:
        """Return all pairs with their counts, in no fixed order."""
        pairs = Pairs(np.empty(self._size, np.int32), np.empty(self._size, np.int32), np.empty(self._size, np.int64))
        _list(self._slots, pairs)
        return pairs

    def _reserve(self, size: int) -> None:
        if size > _MAX_LOAD * len(self._slots):
            length = 1 << int(size / _MAX_LOAD).bit_length()
            machine.require_memory(
                self._slots.nbytes + length * _SLOT_BYTES, "counting the pairs of words", "split the corpus into parts"
            )
            old, self._slots = self._slots, np.zeros((length, 2), np.int64)
            _rehash(old, self._slots)


class _Lexicon:
    """The words of a table, laid out for turning ids back into text."""

    def __init__(self, table: WordTable) -> None:
        self.words = ["", *table.words(np.arange(1, len(table)))]
        self._letters = np.frombuffer(" ".join([*self.words, ""]).encode(), np.uint8)
        self._stops = np.flatnonzero(self._letters == _SPACE)
        self._lengths = np.diff(self._stops, prepend=-1) - 1

    def spell(self, ids: Ids, marks: Bytes) -> Spans:
        """Return a text of the words, each after its one-byte mark. The sentence end has no letters."""
        lengths = self._lengths.take(ids)
        stops = np.cumsum(lengths + 1)
        spelled = Spans(np.zeros(stops[-1] + PADDING, np.uint8), stops - lengths, stops)
        _copy_words(self._letters, self._stops.take(ids) - lengths, marks, spelled)
        spelled.text.flags.writeable = False  # Like every other text, so that one compiled kernel serves.
        return spelled


def _bigrams(tokens: ScratchArray, stage: str) -> Iterator[tuple[Ids, Ids]]:
    """Yield blocks of (the token before, the token). A sentence end stands before the first token."""
    last = np.zeros(1, np.int32)
    with report.meter(stage, len(tokens)) as meter:
        for start in range(0, len(tokens), _BLOCK_TOKENS):
            block = np.concatenate([last, tokens.read(start, start + _BLOCK_TOKENS)])
            yield block[:-1], block[1:]
            last = block[-1:]
            meter.update(start + len(block) - 1)


def _count_pairs(tokens: ScratchArray) -> Pairs:
    table = PairTable()
    for firsts, seconds in _bigrams(tokens, "Counting pairs"):
        table.add(firsts, seconds)
    return table.pairs()


def _pool_spellings(table: WordTable, lexicon: _Lexicon, pairs: Pairs) -> None:
    """Give all words and pairs that are spelled alike the sum of their counts.

    The C tool counts by spelling, which shows in a second run: `new_york city`, `new york_city` and
    `new_york_city` are one thing. Only the pairs that may have such a twin are spelled out here.
    """
    compounds = {id_: word.partition("_") for id_, word in enumerate(lexicon.words) if "_" in word}
    if not compounds:
        return
    heads, _, tails = zip(*compounds.values(), strict=True)
    groups = list(compounds), table.ids(heads), table.ids(tails)
    is_compound, is_head, is_tail = (np.isin(np.arange(len(table)), ids) for ids in groups)
    firsts, seconds, counts = pairs
    chosen = np.flatnonzero(is_compound[firsts] | is_compound[seconds] | (is_head[firsts] & is_tail[seconds]))
    spellings = np.empty(len(chosen), np.int32)
    for start in range(0, len(chosen), _BLOCK_TOKENS):
        some = chosen[start : start + _BLOCK_TOKENS]
        ids = np.column_stack([firsts[some], seconds[some]]).ravel()
        text, starts, stops = lexicon.spell(ids, np.full(len(ids), _UNDERSCORE, np.uint8))
        spellings[start : start + len(some)] = table.add(Spans(text, starts[::2].copy(), stops[1::2].copy()))
    np.add.at(table.counts, spellings, counts[chosen] - 1)  # Adding a spelling has counted it once.
    counts[chosen] = table.counts[spellings]


def _best(pairs: Pairs, word_counts: Ints, total: int, settings: PhraseSettings) -> Pairs:
    """Return the pairs with (c(ab) - min_count) / c(a) / c(b) * total > threshold, and no word below min_count."""
    pairs = pairs.where(pairs.counts > settings.min_count)
    first, second = word_counts[pairs.firsts], word_counts[pairs.seconds]
    # In single precision and in this order, as in C, so that a score at the threshold falls on the same side.
    single = np.float32
    scores = single(pairs.counts - settings.min_count) / single(first) / single(second) * single(total)
    return pairs.where((scores > single(settings.threshold)) & (np.minimum(first, second) >= settings.min_count))


def _marked(tokens: ScratchArray, phrases: Pairs, used: PairTable | None) -> Iterator[tuple[Ids, Bytes]]:
    """Yield blocks of tokens, with the byte that goes before each token in the output. `used` counts the joins."""
    table = PairTable()
    table.add(phrases.firsts, phrases.seconds)
    mark = _LF
    for before, ids in _bigrams(tokens, "Writing"):
        marks = np.empty(len(ids), np.uint8)
        mark = _mark(ids, table.holds(before, ids), mark, marks)
        if used is not None:
            used.add(before[marks == _UNDERSCORE], ids[marks == _UNDERSCORE])
        yield ids, marks


@kernel
def _mark(ids: Ids, ends_phrase: NDArray[np.bool_], mark: int, marks: Bytes) -> int:
    """Choose the byte before each token, from left to right. A word that has just been joined starts no phrase.

    `mark` is the last mark of the block before, and this block's is returned.
    """
    for at in range(len(ids)):
        joined = ends_phrase[at] and mark != _UNDERSCORE
        mark = marks[at] = _UNDERSCORE if joined else _SPACE if ids[at] else _LF
    return mark


@kernel
def _copy_words(letters: Bytes, sources: Ints, marks: Bytes, spelled: Spans) -> None:
    """Copy each word's mark, and its letters from `letters[sources[word]]` on, to its span in `spelled`."""
    text, starts, stops = spelled
    for word in range(len(marks)):
        text[starts[word] - 1] = marks[word]
        source = np.uint64(sources[word])
        for at in range(np.uint64(starts[word]), np.uint64(stops[word])):
            text[at] = letters[source]
            source += np.uint64(1)


@kernel
def _add(slots: Ints, firsts: Ids, seconds: Ids) -> int:
    """Count each pair once, and return how many of them are new."""
    new = 0
    for at in range(len(firsts)):
        ahead = min(at + _PREFETCHED_PAIRS, len(firsts) - 1)
        prefetch(np.int64(slots.ctypes.data) + _SLOT_BYTES * _first_slot(slots, _key(firsts[ahead], seconds[ahead])))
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
def _rehash(old: Ints, new: Ints) -> None:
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
    """Return the slot that holds `key`, or else the free one where it belongs."""
    slot = _first_slot(slots, key)
    while slots[slot, 0] != key and slots[slot, 0] != 0:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inlined
def _first_slot(slots: Ints, key: np.int64) -> np.int64:
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mixed >> np.uint64(24)) & (len(slots) - 1)

"""Joining the neighbours that occur together far more often than by chance, as C word2phrase does."""

from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Bytes, Ids, Ints
from w2v.corpus.counting import count_words
from w2v.corpus.pairs import Pairs, PairTable
from w2v.corpus.scanner import PADDING, Spans
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.table import WordTable
from w2v.errors import Error
from w2v.jit.compiler import kernel
from w2v.parallel import ordered_map
from w2v.settings.corpus import PhraseSettings

_BLOCK_TOKENS = 1 << 17
_SPACE, _UNDERSCORE, _LF = b" _\n"


def with_phrases(blocks: Iterable[bytes], settings: PhraseSettings) -> Iterator[memoryview]:
    """The text again, with `_` inside each phrase and a space before every other word."""
    with closing(ScratchArray(np.int32, settings.temp_dir)) as tokens:
        table = count_words(blocks, settings.workers, tokens)
        if len(table) == 1:
            raise Error("the corpus is empty: it holds no words")
        lexicon, total = _Lexicon(table), int(table.counts[1:].sum())
        pairs = _count_pairs(tokens)
        _pool_spellings(table, lexicon, pairs)
        phrases = _best(pairs, table.counts, total, settings)
        report.summary(
            f"Read {total:,} words with {len(pairs.counts):,} distinct pairs, "
            f"of which {len(phrases.counts):,} score above the threshold"
        )
        for spelled in ordered_map(lambda block: lexicon.spell(*block), _marked(tokens, phrases), settings.workers):
            yield spelled.text[:-PADDING].data


class _Lexicon:
    """The words of a table, laid out for turning ids back into text."""

    def __init__(self, table: WordTable) -> None:
        self.words = ["", *table.words(np.arange(1, len(table)))]
        self._letters = np.frombuffer(" ".join([*self.words, ""]).encode(), np.uint8)
        self._stops = np.flatnonzero(self._letters == _SPACE)
        self._lengths = np.diff(self._stops, prepend=-1) - 1

    def spell(self, ids: Ids, marks: Bytes) -> Spans:
        """A text of the words, each after its one-byte mark. The sentence end has no letters."""
        lengths = self._lengths.take(ids)
        stops = np.cumsum(lengths + 1)
        spelled = Spans(np.zeros(stops[-1] + PADDING, np.uint8), stops - lengths, stops)
        _copy_words(self._letters, self._stops.take(ids) - lengths, marks, spelled)
        spelled.text.flags.writeable = False  # Like every other text, so that one compiled kernel serves.
        return spelled


def _neighbours(tokens: ScratchArray, stage: str) -> Iterator[tuple[Ids, Ids]]:
    """Blocks of (the token before, the token). A sentence end stands before the first."""
    last = np.zeros(1, np.int32)
    with report.meter(stage, len(tokens)) as meter:
        for start in range(0, len(tokens), _BLOCK_TOKENS):
            block = np.concatenate([last, tokens.read(start, start + _BLOCK_TOKENS)])
            yield block[:-1], block[1:]
            last = block[-1:]
            meter.update(start + len(block) - 1)


def _count_pairs(tokens: ScratchArray) -> Pairs:
    table = PairTable()
    for firsts, seconds in _neighbours(tokens, "Counting pairs"):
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
    """The pairs with (c(ab) - min_count) / c(a) / c(b) * total > threshold, and neither word below min_count."""
    pairs = pairs.where(pairs.counts > settings.min_count)
    first, second = word_counts[pairs.firsts], word_counts[pairs.seconds]
    # In single precision and in this order, as in C, so that a score at the threshold falls on the same side.
    single = np.float32
    scores = single(pairs.counts - settings.min_count) / single(first) / single(second) * single(total)
    return pairs.where((scores > single(settings.threshold)) & (np.minimum(first, second) >= settings.min_count))


def _marked(tokens: ScratchArray, phrases: Pairs) -> Iterator[tuple[Ids, Bytes]]:
    """Blocks of tokens, with the byte that goes before each."""
    table = PairTable()
    table.add(phrases.firsts, phrases.seconds)
    mark = _LF
    for before, ids in _neighbours(tokens, "Writing"):
        marks = np.empty(len(ids), np.uint8)
        mark = _mark(ids, table.holds(before, ids), mark, marks)
        yield ids, marks


@kernel
def _mark(ids: Ids, ends_phrase: NDArray[np.bool_], mark: int, marks: Bytes) -> int:
    """From left to right, a word that has just been joined starts no phrase. Takes and returns the last mark."""
    for at in range(len(ids)):
        joined = ends_phrase[at] and mark != _UNDERSCORE
        mark = marks[at] = _UNDERSCORE if joined else _SPACE if ids[at] else _LF
    return mark


@kernel
def _copy_words(letters: Bytes, sources: Ints, marks: Bytes, spelled: Spans) -> None:
    text, starts, stops = spelled
    for word in range(len(marks)):
        text[starts[word] - 1] = marks[word]
        source = np.uint64(sources[word])
        for at in range(np.uint64(starts[word]), np.uint64(stops[word])):
            text[at] = letters[source]
            source += np.uint64(1)

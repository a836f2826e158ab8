"""The one pass over the text. The calling thread reads blocks, and all threads find and look up their words. One
thread then numbers the new words in order, and another counts and stores the ids.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Bytes, Ids, Ints
from w2v.corpus.blocks import LONGEST_WORD_BYTES, SENTENCE_END
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.table import PADDING, LookedUp, Spans, WordTable, count_ids
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import MASK_BYTES, bytes_between, eight_bytes, lowest_bit
from w2v.parallel import ordered_map

_PIECE_LINES = 1 << 16
_NO_LINES = np.zeros(0, np.int64)
_IS_SEPARATOR = np.char.isspace(np.arange(0x10000, dtype=np.uint32).view("U1"))
_IS_SEPARATOR[[0, 0xFEFF]] = True
_LF = ord("\n")
_SENTENCE_END_BYTES = int.from_bytes(SENTENCE_END.encode(), "little")


class ScannedText:
    """A text as the ids of its words in scratch files, with one 0 after each sentence.

    A line end closes a sentence, and so does the word `</s>`. No sentence is empty, so an empty line has no tokens.
    """

    def __init__(self, folder: str | None, keep_lines: bool = False, workers: int = 1) -> None:
        self.workers = workers
        """The number of threads that may work on it."""
        self.tokens = ScratchArray(np.int32, folder)
        self.line_offsets = ScratchArray(np.int64, folder) if keep_lines else None
        """Line `i`, counted from 0, is `tokens[line_offsets[i] : line_offsets[i + 1]]`."""
        if self.line_offsets is not None:
            self.line_offsets.append(np.zeros(1, np.int64))

    @property
    def keeps_lines(self) -> bool:
        return self.line_offsets is not None

    def append(self, ids: Ids, line_ends: Ints) -> None:
        """Append some tokens, and the positions among them at which lines end."""
        if self.line_offsets is not None:
            self.line_offsets.append(line_ends + len(self.tokens))
        self.tokens.append(ids)

    def pieces(self, max_tokens: int) -> Iterator[tuple[Ids, Ints]]:
        """Yield the text as `append` takes it, in pieces that are small however long or empty its lines are."""
        start, line = 0, 1
        while start < len(self.tokens) or line < len(self.line_offsets or ()):
            length, line_ends = max_tokens, _NO_LINES
            if self.line_offsets is not None:
                line_ends = self.line_offsets.read(line, line + min(max_tokens, _PIECE_LINES)) - start
                length = min(length, line_ends.item(-1))
                line_ends = line_ends[line_ends <= length]
            yield self.tokens.read(start, start + length), line_ends
            start, line = start + length, line + len(line_ends)


Counter = Callable[[Iterable[bytes], int, ScannedText | None], WordTable]
"""`count_words`, or something that gets the same result with the help of other processes."""


class _ScannedBlock(NamedTuple):
    words: LookedUp
    line_ends: Ints
    """How many of the block's tokens come before each line's end."""
    skipped: int


def count_words(blocks: Iterable[bytes], workers: int, text: ScannedText | None = None) -> WordTable:
    """Count every word exactly, and append each one's id to `text`."""
    table, counts = WordTable(), np.zeros(0, np.int64)
    words = skipped = 0
    in_sentence = False

    def number(block: _ScannedBlock) -> tuple[Ids, Ints, int]:
        nonlocal in_sentence, skipped
        ids, line_ends = table.assign_ids(block.words), block.line_ends
        if len(ids) and ids[0] == 0 and not in_sentence:
            ids, line_ends = ids[1:], line_ends - 1
        in_sentence = bool(ids[-1]) if len(ids) else in_sentence
        skipped += block.skipped
        return ids, line_ends, len(table)

    def store(numbered: tuple[Ids, Ints, int]) -> int:
        nonlocal counts
        ids, line_ends, distinct = numbered
        if len(counts) < distinct:
            counts = np.pad(counts, (0, 2 * distinct - len(counts)))
        count_ids(ids, counts)
        if text is not None:
            text.append(ids, line_ends)
        return int(np.count_nonzero(ids))

    scanned = ordered_map(partial(_scan, table, text is not None and text.keeps_lines), blocks, workers)
    numbered = ordered_map(number, scanned, workers, in_turn=True)
    with report.meter("Reading") as meter:
        for stored in ordered_map(store, numbered, workers, in_turn=True):
            meter.update(words := words + stored)
    table.counts[: len(counts)] = counts[: len(table)]
    if skipped:
        report.warning(f"skipped {skipped:,} token{'s' if skipped > 1 else ''} of over {LONGEST_WORD_BYTES:,} bytes")
    return table


def _scan(table: WordTable, keep_lines: bool, block: bytes) -> _ScannedBlock:
    spans, skipped = find_words(block)
    line_ends = np.searchsorted(spans.stops, np.flatnonzero(spans.text == _LF), "right") if keep_lines else _NO_LINES
    return _ScannedBlock(table.look_up(spans), line_ends, skipped)


def find_words(block: bytes) -> tuple[Spans, int]:
    """Return the words of a block, with one end after each sentence, and how many were skipped as too long.

    A block that has a line end before its first word starts with an end, for the sentence of the block before.
    """
    text = np.frombuffer(block + b" " * PADDING, np.uint8)
    # A separator ends at most a word and a sentence. Room for one at every byte would cost each thread 16 MB.
    separators = int(np.count_nonzero(text <= ord(" ")) + np.count_nonzero(text >= 0xC2))
    starts, stops = np.empty((2, min(2 * separators, len(text))), np.int64)
    found, skipped = _find_words(Spans(text, starts, stops))
    return Spans(text, starts[:found], stops[:found]), skipped


@kernel
def _find_words(spans: Spans) -> tuple[int, int]:
    """Fill the spans' `starts` and `stops`, and return how many were found and how many words were too long."""
    text, starts, stops = spans
    address = np.int64(text.ctypes.data)
    found = skipped = start = 0
    in_sentence = True
    for offset in range(0, len(text) - PADDING + 1, MASK_BYTES):
        # A loop over bytes would be mispredicted at the end of each word, and this one only once in ten words.
        candidates = _may_separate(address + offset)
        while candidates:
            at = offset + lowest_bit(candidates)
            candidates &= candidates - 1
            separator = _separator_length(text, at)
            if not separator:
                continue
            length = at - start
            is_end_mark = (length == 4) & (np.uint32(eight_bytes(address + start)) == _SENTENCE_END_BYTES)
            if length > LONGEST_WORD_BYTES:
                skipped += 1
            elif length and not is_end_mark:
                starts[np.uint64(found)], stops[np.uint64(found)] = start, at
                found += 1
                in_sentence = True
            if in_sentence and (is_end_mark or text[np.uint64(at)] == _LF):
                starts[found] = stops[found] = at
                found += 1
                in_sentence = False
            start = at + separator
    return found, skipped


@inlined
def _may_separate(address: np.int64) -> int:
    """Return a mask with a bit for each byte that may start a separator.

    Those are the first bytes of ASCII's separators, of U+0085 and U+00A0, of U+1680 to U+3000, and of U+FEFF.
    """
    short = bytes_between(address, 0x00, 0x20) | bytes_between(address, 0xC2, 0xC2)
    return int(short | bytes_between(address, 0xE1, 0xE3) | bytes_between(address, 0xEF, 0xEF))


@inlined
def _separator_length(text: Bytes, at: int) -> int:
    """Return the length in bytes of the character at `at` if it is a separator, or else 0."""
    lead = text[np.uint64(at)]
    if lead < 0x80:
        return 1 if _IS_SEPARATOR[lead] else 0
    if lead < 0xE0:
        return 2 if _IS_SEPARATOR[(lead & 0x1F) << 6 | text[at + 1] & 0x3F] else 0
    return 3 if _IS_SEPARATOR[(lead & 0x0F) << 12 | (text[at + 1] & 0x3F) << 6 | text[at + 2] & 0x3F] else 0

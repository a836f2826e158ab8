"""Finding the words and sentence ends in a block of UTF-8."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Bytes, Ints
from w2v.corpus.blocks import LONGEST_WORD_BYTES, SENTENCE_END
from w2v.native.jit import inlined, kernel
from w2v.native.operations import eight_bytes

PADDING = 8
"""Bytes after every text, so that its words can be read eight bytes at a time."""

_SEPARATORS = [point for point in range(0x3001) if chr(point).isspace()] + [0, 0xFEFF]
_IS_SEPARATOR = np.zeros(0x10000, np.bool_)
_IS_SEPARATOR[_SEPARATORS] = True
_MAY_SEPARATE = np.zeros(256, np.bool_)
_MAY_SEPARATE[[chr(point).encode()[0] for point in _SEPARATORS]] = True
_LF = ord("\n")
_SENTENCE_END_BYTES = int.from_bytes(SENTENCE_END.encode(), "little")


class Spans(NamedTuple):
    """Words as places in a text. A span of no bytes is a sentence end."""

    text: Bytes
    starts: Ints
    stops: Ints


def find_words(block: bytes) -> tuple[Spans, int]:
    """The words of a block, with one end after each sentence, and how many were skipped as too long.

    A block that has a line end before its first word starts with an end, for the sentence of the block before.
    """
    text = np.frombuffer(block + b" " * PADDING, np.uint8)
    starts, stops = np.empty((2, len(block) + 1), np.int64)
    found, skipped = _find_words(Spans(text, starts, stops))
    return Spans(text, starts[:found], stops[:found]), skipped


@kernel
def _find_words(spans: Spans) -> tuple[int, int]:
    text, starts, stops = spans
    found = skipped = at = 0
    in_sentence = True
    while at < len(text) - PADDING:
        start = at
        while not _separator_length(text, at):
            at += 1
        length = at - start
        is_end_mark = length == 4 and np.uint32(eight_bytes(text.ctypes.data + np.uint64(start))) == _SENTENCE_END_BYTES
        if length > LONGEST_WORD_BYTES:
            skipped += 1
        elif length and not is_end_mark:
            starts[found], stops[found] = start, at
            found += 1
            in_sentence = True
        if in_sentence and (is_end_mark or text[at] == _LF):
            starts[found] = stops[found] = at
            found += 1
            in_sentence = False
        at += _separator_length(text, at)
    return found, skipped


@inlined
def _separator_length(text: Bytes, at: int) -> int:
    """The bytes of the separator that starts at `at`, or 0 if none does."""
    lead = text[np.uint64(at)]
    if not _MAY_SEPARATE[lead]:
        return 0
    if lead < 0x80:
        return 1
    if lead < 0xE0:
        return 2 if _IS_SEPARATOR[(lead & 0x1F) << 6 | text[at + 1] & 0x3F] else 0
    return 3 if _IS_SEPARATOR[(lead & 0x0F) << 12 | (text[at + 1] & 0x3F) << 6 | text[at + 2] & 0x3F] else 0

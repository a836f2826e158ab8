"""Finding the words and sentence ends in a block of UTF-8."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Bytes, Ints
from w2v.corpus.blocks import LONGEST_WORD_BYTES, SENTENCE_END
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import MASK_BYTES, bytes_between, eight_bytes, lowest_bit

PADDING = MASK_BYTES + 8
"""Bytes after every text, so that a mask can be taken at any place in it, and 8 bytes read after any bit of that."""

_SEPARATORS = [point for point in range(0x3001) if chr(point).isspace()] + [0, 0xFEFF]
_IS_SEPARATOR = np.zeros(0x10000, np.bool_)
_IS_SEPARATOR[_SEPARATORS] = True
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
    address = np.int64(text.ctypes.data)
    found = skipped = start = 0
    in_sentence = True
    for stretch in range(0, len(text) - PADDING + 1, MASK_BYTES):
        # A loop over bytes would be mispredicted at the end of each word, and this one is once in ten words.
        candidates = _may_separate(address + stretch)
        while candidates:
            at = stretch + lowest_bit(candidates)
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
    """A bit for each byte that some separator starts with: ASCII's, U+0085 and U+00A0, U+1680 to U+3000, U+FEFF."""
    short = bytes_between(address, 0x00, 0x20) | bytes_between(address, 0xC2, 0xC2)
    return int(short | bytes_between(address, 0xE1, 0xE3) | bytes_between(address, 0xEF, 0xEF))


@inlined
def _separator_length(text: Bytes, at: int) -> int:
    """The bytes of the character at `at`, which has at most three, if it is a separator; or else 0."""
    lead = text[np.uint64(at)]
    if lead < 0x80:
        return 1 if _IS_SEPARATOR[lead] else 0
    if lead < 0xE0:
        return 2 if _IS_SEPARATOR[(lead & 0x1F) << 6 | text[at + 1] & 0x3F] else 0
    return 3 if _IS_SEPARATOR[(lead & 0x0F) << 12 | (text[at + 1] & 0x3F) << 6 | text[at + 2] & 0x3F] else 0

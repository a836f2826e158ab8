"""Printing and parsing the lines of an ARPA file, of which a large model has hundreds of millions."""

import numpy as np

from w2v.arrays import Bytes, Floats, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.table import Table, find
from w2v.formats.text_kernels import ends_field, parse_number, print_value, skip_blanks
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import eight_bytes, store_eight_bytes
from w2v.jit.rows import address
from w2v.models.language.ngram.table import NEVER

MAX_NUMBER_BYTES = 12
BAD_LINE, UNLISTED_WORD, ABOVE_ONE = 1, 2, 3

_TAB, _LF, _SPACE = b"\t\n "
_END_BYTES = int.from_bytes(SENTENCE_END.encode(), "little")
_MINUS_INFINITY = int.from_bytes(b"-inf", "little")
_ROUNDING = 1e-4
"""A log probability may lie this far above 0."""


@kernel
def print_lines(letters: Bytes, offsets: Ints, words: Ids, probabilities: Floats, backoffs: Floats, text: Bytes) -> int:
    """Write a line for each n-gram to `text`, and return their length.

    Word w is `letters[offsets[w] : offsets[w + 1]]`.
    """
    at = 0
    for row in range(len(words)):
        at = _print_number(probabilities[row], text, at)
        for column in range(words.shape[1]):
            text[np.uint64(at)] = _SPACE if column else _TAB
            start, stop = offsets[np.uint32(words[row, column])], offsets[np.uint32(words[row, column] + 1)]
            for done in range(0, stop - start, 8):
                store_eight_bytes(address(text) + at + 1 + done, eight_bytes(address(letters) + start + done))
            at += 1 + stop - start
        if backoffs[row] == backoffs[row]:
            text[np.uint64(at)] = _TAB
            at = _print_number(backoffs[row], text, at + 1)
        text[np.uint64(at)] = _LF
        at += 1
    return at


@inlined
def _print_number(value: float, text: Bytes, at: int) -> int:
    """Write a logarithm, kept between `NEVER` and 0, and return where it ends."""
    return int(np.int64(print_value(np.float32(max(value, NEVER) if value < 0 else 0), text, np.uint64(at))))


@kernel
def parse_lines(
    table: Table, text: Bytes, words: Ids, probabilities: Floats, backoffs: Floats, lines: Ids
) -> tuple[int, int]:
    """Fill the arrays from as many lines as `words` has rows.

    Return the number of n-grams, and 0 or the next one's fault.
    """
    at = row = 0
    for line in range(len(words)):
        lines[row] = line
        start, at = _field(text, at)
        if start < at:
            probabilities[row] = _number(text, start, at)
            for column in range(words.shape[1]):
                start, at = _field(text, at)
                is_end = at - start == len(SENTENCE_END) and np.uint32(eight_bytes(address(text) + start)) == _END_BYTES
                words[row, column] = 0 if is_end else find(table, address(text) + start, at - start)
                if start == at or words[row, column] < 0:
                    return row, BAD_LINE if start == at else UNLISTED_WORD
            start, at = _field(text, at)
            backoffs[row] = _number(text, start, at) if start < at else 0
            start, at = _field(text, at)
            if start < at or not np.isfinite(probabilities[row] + backoffs[row]):
                return row, BAD_LINE
            if probabilities[row] > _ROUNDING:
                return row, ABOVE_ONE
            row += 1
        at += 1
    return row, 0


@inlined
def _field(text: Bytes, at: int) -> tuple[int, int]:
    """Return the bounds of the line's next field, which are equal at its end."""
    start = at = skip_blanks(text, at)
    while not ends_field(text[np.uint64(at)]):
        at += 1
    return start, at


@inlined
def _number(text: Bytes, start: int, stop: int) -> float:
    """Return the decimal number in a field, or NaN if it is none."""
    if stop - start == 4 and np.uint32(eight_bytes(address(text) + start)) | 0x20202000 == _MINUS_INFINITY:
        return NEVER
    value, end = parse_number(text, start)
    return max(value, -1e30) if end == stop else np.nan

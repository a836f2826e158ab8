"""Printing and parsing the lines of an ARPA file, of which a large model has hundreds of millions."""

import numpy as np

from w2v.arrays import Bytes, Floats, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.table import Table, find
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import eight_bytes, store_eight_bytes
from w2v.jit.rows import address

MAX_NUMBER_BYTES = 12
BAD_LINE, UNLISTED_WORD = 1, 2

_TAB, _LF, _SPACE, _MINUS, _PLUS, _POINT, _ZERO, _E = b"\t\n -+.0e"
_IS_BLANK = np.isin(np.arange(256), list(b" \t\r\v\f"))
_END_BYTES = int.from_bytes(SENTENCE_END.encode(), "little")
_MINUS_INFINITY = int.from_bytes(b"-inf", "little")
_NEVER = -99.0
_POWERS_OF_TEN = 10.0 ** np.arange(-300, 301)
_LINES_AHEAD = 4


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
    """Write a number from -99 to 0 with six decimals, and return where it ends."""
    digits, ten = np.uint32(min(max(-value, 0.0), -_NEVER) * 1e6 + 0.5), np.uint32(10)
    text[np.uint64(at)] = _MINUS
    at += 1 if digits else 0
    text[np.uint64(at)] = _ZERO + digits // np.uint32(10_000_000)
    at += 1 if digits >= 10_000_000 else 0
    for place in range(7, 1, -1):
        text[np.uint64(at + place)], digits = _ZERO + digits % ten, np.uint32(digits // ten)
    text[np.uint64(at)], text[np.uint64(at + 1)] = _ZERO + digits % ten, _POINT
    return at + 8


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
            if start < at or not probabilities[row] <= 1e-4 or not abs(backoffs[row]) < np.inf:
                return row, BAD_LINE
            row += 1
        at += 1
    return row, 0


@inlined
def _field(text: Bytes, at: int) -> tuple[int, int]:
    """Return the bounds of the line's next field, which are equal at its end."""
    while _IS_BLANK[text[np.uint64(at)]]:
        at += 1
    start = at
    while not _IS_BLANK[text[np.uint64(at)]] and text[np.uint64(at)] != _LF:
        at += 1
    return start, at


@inlined
def _number(text: Bytes, start: int, stop: int) -> float:
    """Return the decimal number in a field, or NaN if it is none."""
    if stop - start == 4 and np.uint32(eight_bytes(address(text) + start)) | 0x20202000 == _MINUS_INFINITY:
        return _NEVER
    at, value, digits, point = start + (text[start] == _MINUS or text[start] == _PLUS), 0.0, 0, -1
    while 0 <= text[at] - _ZERO <= 9 or (text[at] == _POINT and point < 0):
        if text[at] == _POINT:
            point = digits
        else:
            value, digits = 10 * value + (text[at] - _ZERO), digits + 1
        at += 1
    exponent = 0
    if text[at] | 0x20 == _E and 0 <= text[stop - 1] - _ZERO <= 9:
        sign = -1 if text[at + 1] == _MINUS else 1
        at += 1 + (text[at + 1] == _MINUS or text[at + 1] == _PLUS)
        while 0 <= text[at] - _ZERO <= 9:
            exponent, at = max(min(10 * exponent + sign * (text[at] - _ZERO), 999), -999), at + 1
    if at != stop or not digits:
        return np.nan
    value *= _POWERS_OF_TEN[max(min(exponent - (digits - point if point >= 0 else 0), 300), -300) + 300]
    return max(-value, -1e30) if text[start] == _MINUS else value

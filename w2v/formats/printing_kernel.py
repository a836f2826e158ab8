"""printf's `%.6f` for rows of float32, compiled."""

import numpy as np
from numpy.typing import NDArray

from w2v.jit.compiler import inlined, kernel

Text = NDArray[np.uint8]

LARGEST = 1e12
"""Values must be smaller than this, for their millionths to fit in 64 bits."""
WIDEST = len(" -999999999999.000000")

_TRIPLES = np.frombuffer("".join(f"{number:03}" for number in range(1000)).encode(), np.uint8)
_MINUS, _POINT, _ZERO, _NEWLINE = b"-.0\n"
# Unsigned throughout, which spares every index a test for a negative value.
_1, _2, _3, _4, _7, _10, _1000, _MILLION = map(np.uint64, (1, 2, 3, 4, 7, 10, 1000, 1_000_000))


@kernel
def print_rows(starts: Text, matrix: NDArray[np.float32], separator: int, end: Text, text: Text) -> int:
    """Fill `text` with each row: its line of `starts`, its separated values, and `end`. Returns the length."""
    at, read = np.uint64(0), 0
    for row in range(len(matrix)):
        while starts[read] != _NEWLINE:
            text[at] = starts[read]
            at, read = at + _1, read + 1
        read += 1
        for column in range(matrix.shape[1]):
            at = _print_value(matrix[row, column], text, at)
            text[at] = separator
            at += _1
        at -= _1
        for byte in end:
            text[at] = byte
            at += _1
    return int(at)


@inlined
def _print_value(value: np.float32, text: Text, at: np.uint64) -> np.uint64:
    # The sign is as likely as not, so a branch would be mispredicted. It is kept on -0.000000, as printf keeps it.
    text[at] = _MINUS
    at += np.uint64(np.signbit(value))
    # 24 bits times the 14 of 5^6 are exact in float64, so this is the only rounding, and it goes to even.
    millionths = np.uint64(np.int64(np.rint(abs(np.float64(value)) * 1e6)))
    at = _print_whole(millionths // _MILLION, text, at)
    text[at] = _POINT
    _print_triple(millionths % _MILLION // _1000, text, at + _1)
    _print_triple(millionths % _1000, text, at + _4)
    return at + _7


@inlined
def _print_whole(number: np.uint64, text: Text, at: np.uint64) -> np.uint64:
    last, rest = at, number
    while rest >= _10:
        last, rest = last + _1, rest // _10
    place = last
    while place > at:
        text[place] = np.uint64(_ZERO) + number % _10
        place, number = place - _1, number // _10
    text[at] = np.uint64(_ZERO) + number
    return last + _1


@inlined
def _print_triple(number: np.uint64, text: Text, at: np.uint64) -> None:
    text[at] = _TRIPLES[_3 * number]
    text[at + _1] = _TRIPLES[_3 * number + _1]
    text[at + _2] = _TRIPLES[_3 * number + _2]

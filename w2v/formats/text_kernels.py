"""Compiled loops that parse and print decimal numbers, and rows of them in large vector files. They load Numba."""

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Bytes
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import store_eight_bytes
from w2v.jit.rows import address

_SPACE, _TAB, _NEWLINE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _SMALL_E, _CAPITAL_E = b" \t\n+-.09eE"
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(80)])
_MAX_MANTISSA = 10**17

MAX_PRINTED_VALUE = 1e12
"""Values must be smaller than this, for their millionths to fit in 64 bits."""
MAX_PRINTED_BYTES = len(" -999999999999.000000")

_TRIPLES = np.array([int.from_bytes(b"%03d" % number, "little") for number in range(1000)], np.uint64)
"""The three digits of each number below 1000, as they lie in memory."""
# Unsigned throughout, which spares every index a test for a negative value.
_1, _7, _8, _10, _32, _1000, _MILLION = map(np.uint64, (1, 7, 8, 10, 32, 1000, 1_000_000))


@kernel
def parse_rows(text: Bytes, start: int, values: NDArray[np.float32], words: NDArray[np.int64]) -> tuple[int, int]:
    """Parse lines from `start` on, until one is not a word and a row of numbers. Python's reader takes that one.

    The numbers go to `values`, and each word's bounds to `words`. Return the number of rows and the offset reached.
    `text` ends with LF, which ends every loop here.
    """
    row = 0
    while start < len(text) and row < len(values):
        at = words[row, 0] = skip_blanks(text, start)
        if _byte(text, at) != _NEWLINE:
            while not ends_field(_byte(text, at)):
                at += 1
            words[row, 1] = at
            for column in range(values.shape[1]):
                values[row, column], at = parse_number(text, skip_blanks(text, at))
                if at < 0:
                    return row, start
            at = skip_blanks(text, at)
            if _byte(text, at) != _NEWLINE:
                return row, start
            row += 1
        start = at + 1
    return row, start


@inlined
def parse_number(text: Bytes, at: int) -> tuple[float, int]:
    """Return the decimal number at `at` and its end, which is -1 if the field is anything else."""
    sign, start = _parse_sign(text, at)
    mantissa, dropped, at = _parse_digits(text, start, 0)
    exponent, digits = dropped, at - start
    if _byte(text, at) == _POINT:
        start = at + 1
        mantissa, dropped, at = _parse_digits(text, start, mantissa)
        exponent, digits = exponent - (at - start - dropped), digits + at - start
    if _byte(text, at) == _SMALL_E or _byte(text, at) == _CAPITAL_E:
        exponent_sign, start = _parse_sign(text, at + 1)
        written, _, at = _parse_digits(text, start, 0)
        exponent, digits = exponent + exponent_sign * written, min(digits, at - start)
    if digits == 0 or not ends_field(_byte(text, at)) or abs(exponent) >= len(_POWERS_OF_TEN):
        return 0.0, -1
    # Up to 15 digits and 10^22, both operands are exact, so the result is strtod's. Beyond that it is off by far
    # less than a float32 can show.
    size = mantissa / _POWERS_OF_TEN[-exponent] if exponent < 0 else mantissa * _POWERS_OF_TEN[exponent]
    return sign * size, at


@inlined
def _parse_sign(text: Bytes, at: int) -> tuple[int, int]:
    negative = int(_byte(text, at) == _MINUS)
    return 1 - 2 * negative, at + negative + int(_byte(text, at) == _PLUS)


@inlined
def _parse_digits(text: Bytes, at: int, number: int) -> tuple[int, int, int]:
    """Return `number` with the digits at `at` appended, how many of them did not fit, and their end."""
    dropped = 0
    while _ZERO <= _byte(text, at) <= _NINE:
        if number < _MAX_MANTISSA:
            number = 10 * number + (_byte(text, at) - _ZERO)
        else:
            dropped += 1
        at += 1
    return number, dropped, at


@inlined
def skip_blanks(text: Bytes, at: int) -> int:
    while _byte(text, at) == _SPACE or _byte(text, at) == _TAB:
        at += 1
    return at


@inlined
def ends_field(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _TAB) | (byte == _NEWLINE)


@inlined
def _byte(text: Bytes, at: int) -> int:
    """Return the byte at `at`. An unsigned index spares Numba's test for a negative one."""
    return text[np.uint64(at)]  # type: ignore[no-any-return]


@kernel
def print_rows(starts: Bytes, matrix: NDArray[np.float32], separator: int, end: Bytes, text: Bytes) -> int:
    """Write each row to `text`: its line of `starts`, its separated values, and `end`. Return the length."""
    at, read = np.uint64(0), 0
    for row in range(len(matrix)):
        while starts[read] != _NEWLINE:
            text[at] = starts[read]
            at, read = at + _1, read + 1
        read += 1
        for column in range(matrix.shape[1]):
            at = print_value(matrix[row, column], text, at)
            text[at] = separator
            at += _1
        at -= _1
        for byte in end:
            text[at] = byte
            at += _1
    return int(at)


@inlined
def print_value(value: np.float32, text: Bytes, at: np.uint64) -> np.uint64:
    """Write a value at `at` as printf's `%.6f` does, and return its end. The byte there is overwritten."""
    # The sign is as likely as not, so a branch would be mispredicted. It is kept on -0.000000, as printf keeps it.
    text[at] = _MINUS
    at += np.uint64(np.signbit(value))
    # 24 bits times the 14 of 5^6 are exact in float64, so this is the only rounding, and it goes to even.
    millionths = np.uint64(np.int64(np.rint(abs(np.float64(value)) * 1e6)))
    at = _print_whole(millionths // _MILLION, text, at)
    decimals = _TRIPLES[millionths % _MILLION // _1000] << _8 | _TRIPLES[millionths % _1000] << _32
    store_eight_bytes(address(text) + np.int64(at), np.uint64(_POINT) | decimals)
    return at + _7


@inlined
def _print_whole(number: np.uint64, text: Bytes, at: np.uint64) -> np.uint64:
    if number < _10:
        text[at] = np.uint64(_ZERO) + number
        return at + _1
    last, rest = at, number
    while rest >= _10:
        last, rest = last + _1, rest // _10
    position = last
    while position > at:
        text[position] = np.uint64(_ZERO) + number % _10
        position, number = position - _1, number // _10
    text[at] = np.uint64(_ZERO) + number
    return last + _1

"""Parsing the plain rows of a text vector file, compiled. Any other line is left to the reader in Python."""

import numpy as np
from numpy.typing import NDArray

from w2v.jit.compiler import inlined, kernel

Text = NDArray[np.uint8]

_SPACE, _TAB, _NEWLINE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _SMALL_E, _CAPITAL_E = b" \t\n+-.09eE"
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(80)])
_FULL = 10**17


@kernel
def parse_rows(text: Text, start: int, values: NDArray[np.float32], words: NDArray[np.int64]) -> tuple[int, int]:
    """Fill `values`, and `words` with each word's bounds, until a line is not one word and a row of numbers.

    Returns the number of rows and where it stopped. `text` ends with LF, which ends every loop here.
    """
    row = 0
    while start < len(text) and row < len(values):
        at = words[row, 0] = _skip_blanks(text, start)
        if _byte(text, at) != _NEWLINE:
            while not _ends_field(_byte(text, at)):
                at += 1
            words[row, 1] = at
            for column in range(values.shape[1]):
                values[row, column], at = _parse_number(text, _skip_blanks(text, at))
                if at < 0:
                    return row, start
            at = _skip_blanks(text, at)
            if _byte(text, at) != _NEWLINE:
                return row, start
            row += 1
        start = at + 1
    return row, start


@inlined
def _parse_number(text: Text, at: int) -> tuple[float, int]:
    """A decimal number and its end, which is -1 if the field is anything else."""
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
    if digits == 0 or not _ends_field(_byte(text, at)) or abs(exponent) >= len(_POWERS_OF_TEN):
        return 0.0, -1
    # Up to 15 digits and 10^22, both operands are exact, so the result is strtod's. Beyond that it is off by far
    # less than a float32 can show.
    size = mantissa / _POWERS_OF_TEN[-exponent] if exponent < 0 else mantissa * _POWERS_OF_TEN[exponent]
    return sign * size, at


@inlined
def _parse_sign(text: Text, at: int) -> tuple[int, int]:
    negative = int(_byte(text, at) == _MINUS)
    return 1 - 2 * negative, at + negative + int(_byte(text, at) == _PLUS)


@inlined
def _parse_digits(text: Text, at: int, number: int) -> tuple[int, int, int]:
    """`number` with the digits appended, how many of them did not fit, and their end."""
    dropped = 0
    while _ZERO <= _byte(text, at) <= _NINE:
        if number < _FULL:
            number = 10 * number + (_byte(text, at) - _ZERO)
        else:
            dropped += 1
        at += 1
    return number, dropped, at


@inlined
def _skip_blanks(text: Text, at: int) -> int:
    while _byte(text, at) == _SPACE or _byte(text, at) == _TAB:
        at += 1
    return at


@inlined
def _ends_field(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _TAB) | (byte == _NEWLINE)


@inlined
def _byte(text: Text, at: int) -> int:
    """An unsigned index spares the test for one that counts from the end."""
    return text[np.uint64(at)]  # type: ignore[no-any-return]

"""What one line of a text vector file means. The last fields are the vector, and all before them is the word."""

import re
from contextlib import suppress

from w2v.errors import Error

BLANKS = b" \t"

_SEPARATORS = re.compile(rb"([ \t]+)")
_NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_WHOLE = re.compile(rb"[-+]?\d+")
_ONLY_A_VALUE = re.compile(rb"-?\d\.\d{3,}(e[-+]?\d+)?")
_SIX_DECIMALS = re.compile(rb"-?\d+\.\d{6}")


class BadRow(Error):
    """What is wrong with a line. The reader adds where it is."""


def parse_row(line: bytes, size: int) -> tuple[bytes, list[float]]:
    pieces = _SEPARATORS.split(line.strip(BLANKS))
    fields = pieces[::2]
    values = fields[-size:]
    fits = len(fields) == size + 1 or (len(fields) > size and _ends_word(fields[-size - 1], values))
    if fits and b"_" not in b"".join(values):  # Python alone reads 1_0 as ten.
        with suppress(ValueError):
            return b"".join(pieces[: -2 * size]), list(map(float, values))
    raise BadRow(_fault(fields, size))


def can_hold(word: str) -> bool:
    """Whether a row that starts with `word` gives that word back."""
    spelling = word.encode()
    *others, last = _SEPARATORS.split(spelling)
    return spelling.splitlines() == [spelling.strip(BLANKS)] and (not others or _ends_word(last, []))


def count_values(line: bytes) -> int:
    """How many numbers end the line, leaving one field for the word."""
    return _count_values(_fields(line))


def size_without_header(line: bytes) -> int:
    """The size of the vectors whose first row this is."""
    fields = _fields(line)
    size = _count_values(fields)
    whole_numbers, spaced = all(map(_WHOLE.fullmatch, fields[-size:])), len(fields) > size + 1
    # Any two of these are the mark of a vocabulary, a list of scored pairs, or prose that ends in years.
    if not size or whole_numbers + spaced + (size == 1) >= 2:
        raise BadRow(
            f"this is not a vector file, which starts with 'WORDS SIZE' or with a word and its values, separated by "
            f"spaces or tabs; it starts with {_shown(line.strip())}"
        )
    if _ONLY_A_VALUE.fullmatch(fields[0]):
        raise BadRow("the row holds only numbers; a vector file has the word before them")
    return size


def stops_inside_a_number(line: bytes) -> bool:
    """Whether a last line with no end has six decimals everywhere, as the C tool writes, but fewer at its end."""
    *values, last = _SEPARATORS.split(line)[2::2] or [b""]
    shorter = re.fullmatch(rb"-?\d+(\.\d{0,5})?", last)
    return bool(values and shorter) and all(map(_SIX_DECIMALS.fullmatch, values))


def _ends_word(field: bytes, values: list[bytes]) -> bool:
    """Whether the field before the values is the end of a word such as `apollo 11`, and not a value too many."""
    if not _NUMBER.fullmatch(field):
        return True
    return field.isdigit() and field != b"0" and not any(map(_WHOLE.fullmatch, values))


def _fault(fields: list[bytes], size: int) -> str:
    count = _count_values(fields)
    if count < size < len(fields):
        wrong = fields[-count - 1]
        remedy = "; write decimals with a point" if _NUMBER.fullmatch(wrong.replace(b",", b".")) else ""
        return f"{_shown(wrong)} is not a number, in what should be the {size:,} values of {_shown(fields[0])}{remedy}"
    return f"the row of {_shown(fields[0])} has {count:,} values, not {size:,}"


def _fields(line: bytes) -> list[bytes]:
    return _SEPARATORS.split(line.strip(BLANKS))[::2]


def _count_values(fields: list[bytes]) -> int:
    backwards = enumerate(reversed(fields[1:]))
    return next((count for count, field in backwards if not _NUMBER.fullmatch(field)), len(fields) - 1)


def _shown(text: bytes) -> str:
    return repr(text[:40].decode(errors="replace")) + "..." * (len(text) > 40)

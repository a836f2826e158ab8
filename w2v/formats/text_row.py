"""Parsing one line of a text vector file. The last fields are the vector, and all before them is the word."""

import re
from collections import Counter
from contextlib import suppress

from w2v.corpus.blocks import LONGEST_WORD_BYTES
from w2v.errors import Error

BLANKS = b" \t"

_SEPARATORS = re.compile(rb"([ \t]+)")
_NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_WHOLE = re.compile(rb"[-+]?\d+")
_ONLY_A_VALUE = re.compile(rb"-?\d\.\d{3,}(e[-+]?\d+)?")
_IN_NAMES = re.compile(rb"\d+|[1-9]\d*\.\d+|[a-zA-Z]+")
_SIX_DECIMALS = re.compile(rb"-?\d+\.\d{6}")


class BadRow(Error):
    """The error for a line that is no row. The reader adds the file and the line's number."""


def parse_row(line: bytes, size: int) -> tuple[bytes, list[float]]:
    """Return a row's word and its values. The word is empty if it is nothing but blanks."""
    pieces = _SEPARATORS.split(line.strip(BLANKS))
    fields = pieces[::2]
    values = fields[-size:]
    if len(fields) > size + 1:
        fits = size_after_tab(line) == size or _ends_word(fields[-size - 1], values)
    else:
        fits = len(fields) == size + 1 or (len(fields) == size and line[0] in BLANKS)
    if fits and b"_" not in b"".join(values):  # Python alone reads 1_0 as ten.
        with suppress(ValueError):
            return b"".join(pieces[: -2 * size]), list(map(float, values))
    raise BadRow(_fault(fields, size))


def size_after_tab(line: bytes) -> int:
    """Count the values after a line's only tab, which ends the word in Wikipedia2Vec's files. Else return 0."""
    word, *rest = line.strip(BLANKS).split(b"\t")
    values = rest[0].split() if word and len(rest) == 1 else []
    return len(values) if len(values) > 1 and all(map(_NUMBER.fullmatch, values)) else 0


def starts_word(line: bytes) -> bool:
    """Return whether a line may be the first part of a word that holds a line break, and not a faulty row."""
    values = _fields(line.replace(b",", b"."))[1:]
    return len(line) <= LONGEST_WORD_BYTES and not any(map(_NUMBER.fullmatch, values))


def can_hold(word: str) -> bool:
    """Return whether a row that starts with `word` gives that word back, whatever its values are."""
    spelling = word.encode()
    *others, last = _SEPARATORS.split(spelling)
    return spelling.splitlines() == [spelling.strip(BLANKS)] and (not others or _ends_word(last, []))


def count_values(line: bytes) -> int:
    """Return how many numbers end the line, leaving one field for the word."""
    return _count_values(_fields(line))


def names_columns(lines: list[bytes]) -> bool:
    """Return whether a file's first line names or numbers the columns of the others, as pandas and R write it."""
    first, size = _fields(lines[0]), _usual_size(lines[1:])
    if size < 2 or len(first) not in (size, size + 1):
        return False
    if not any(map(_NUMBER.fullmatch, first)):
        return True
    if any(all(map(_WHOLE.fullmatch, _fields(line)[-size:])) for line in lines[1:3]):
        return False
    from_zero, from_one = (first[-size:] == [b"%d" % (start + n) for n in range(size)] for start in (0, 1))
    # A short row such as `cat 1 2 3` is more likely to be a vector.
    return (from_zero and (size > 2 or b"\t" in lines[0])) or (from_one and size > 4)


def size_without_header(lines: list[bytes]) -> int:
    """Return the size of the vectors in a file that starts with these lines, none of which is blank."""
    line, fields, usual = lines[0], _fields(lines[0]), _usual_size(lines[1:])
    size = _size(line)
    if usual and usual != size and _usual_size(lines[::-1]) == usual:  # The first word may end in a number.
        with suppress(BadRow):
            parse_row(line, usual)
            size = usual
    whole_numbers, spaced = all(map(_WHOLE.fullmatch, fields[-size:])), len(fields) > size + 1
    # Any two of these are the mark of a vocabulary, a list of scored pairs, or prose that ends in years.
    if not size or whole_numbers + spaced + (size == 1) >= 2:
        raise BadRow(
            f"this is not a vector file, which starts with 'WORDS SIZE' or with a word and its values, separated by "
            f"spaces or tabs; it starts with {_shown(line.strip())}"
        )
    rows = [_fields(line) for line in lines]
    if all(_NUMBER.fullmatch(row[0]) for row in rows) and any(_starts_with_value(row) for row in rows if row[size:]):
        raise BadRow("the row holds only numbers, so the rows have no words; a vector file has each before its values")
    return size


def stops_inside_a_number(line: bytes) -> bool:
    """Return whether an unterminated last line has six decimals, as the C tool writes, in all but its last value."""
    *values, last = _SEPARATORS.split(line)[2::2] or [b""]
    shorter = re.fullmatch(rb"-?\d+(\.\d{0,5})?", last)
    return bool(values and shorter) and all(map(_SIX_DECIMALS.fullmatch, values))


def _size(line: bytes) -> int:
    return size_after_tab(line) or count_values(line)


def _usual_size(lines: list[bytes]) -> int:
    """Return the size that most lines suggest, which on a tie is the earliest's, or 0 if there are none."""
    sizes = Counter(filter(None, map(_size, lines)))
    return max(sizes, key=sizes.__getitem__, default=0)


def _starts_with_value(fields: list[bytes]) -> bool:
    """Return whether the number that starts a row is written like a value, and not like an id such as 17 or 250.1."""
    first, *values = fields
    return b"." in first and (bool(_ONLY_A_VALUE.fullmatch(first)) or not _has_fewer_decimals(first, values))


def _ends_word(field: bytes, values: list[bytes]) -> bool:
    """Return whether the field before the values ends a word, such as `apollo 11` or `web 2.0`, or is a value too many.

    A number ends the word if it is written with fewer decimals than the values are.
    """
    if not _NUMBER.fullmatch(field):
        return True
    if field.isdigit() and field != b"0" and not any(map(_WHOLE.fullmatch, values)):
        return True
    return len(values) > 1 and bool(_IN_NAMES.fullmatch(field)) and _has_fewer_decimals(field, values)


def _has_fewer_decimals(number: bytes, values: list[bytes]) -> bool:
    own, *others = (len(each.partition(b".")[2]) for each in (number, *values))
    return own < sorted(others)[(len(others) - 1) // 2]


def _fault(fields: list[bytes], size: int) -> str:
    """Return a message that says why the fields are not a word and `size` values."""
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

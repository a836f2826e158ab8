"""What every format of table gives: batches of cells, which are always text, so that `007` never becomes 7."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from w2v.errors import Error
from w2v.settings.general import Decoding

LONGEST_ROW = 16_000_000
"""The limit on characters in a row of a text format."""
NEEDS_THE_EXTRA = 'without the tables extra; in a clone of w2v, run: pip install ".[tables]"'
ONE_FOR_EACH_ROW = "a table needs an object for each row, as pandas writes with orient='records'"
_SURROGATES = re.compile("[\ud800-\udfff]")


class Batch(NamedTuple):
    """Some rows of one file. A missing cell is empty, and no cell holds NUL."""

    file: str
    rows: Sequence[int]
    """The number of each row from 1, for messages. A header counts as a row."""
    columns: list[list[str]]
    """The cells of each column that was asked for."""


class Words(str):
    """A cell that was a list. Its items are joined by spaces, and have `_` for their own white space."""


class Blank(str):
    """A blank string of JSON or Parquet, which in a condition is no NULL, as a missing cell is."""


def as_cells(file: str, rows: Sequence[int], values: list[Any], decoding: Decoding) -> list[str]:
    """Return the values of a column of JSON or Parquet as text. An escape may have spelled NUL or half a character."""

    def cell(value: Any, row: int, is_item: bool = False) -> str:
        if isinstance(value, list) and not is_item:
            return Words(" ".join(filter(None, (as_words(cell(item, row, True)) for item in value))))
        if isinstance(value, dict | list | tuple):
            if is_item:
                raise Error(f"{file}, row {row} has a list of objects or of lists; flatten it to text, or to one list")
            remedy = "name a field, as in a.b" + ("" if rows[1:] else f"; {ONE_FOR_EACH_ROW}")
            raise Error(f"{file}, row {row} has an object where text or a list is expected; {remedy}")
        if isinstance(value, str) and not value.strip():
            return Blank(value)
        text = value if isinstance(value, str) else _spelled(value)
        if not text.isascii() and _SURROGATES.search(text):
            if decoding.encoding_errors == "strict":
                raise Error(f"{file}, row {row} has half of a character; pass -encoding-errors replace")
            text = _SURROGATES.sub("\ufffd" if decoding.encoding_errors == "replace" else "", text)
        return text.replace("\0", " ")

    if set(map(type, values)) == {str} and all(map(str.strip, values)) and "\0" not in (text := "".join(values)):
        with suppress(UnicodeEncodeError):
            text.encode()
            return values
    return [cell(value, row) for row, value in zip(rows, values, strict=True)]


def _spelled(value: Any) -> str:
    """Return a value that is no string as text. pandas makes floats of integers if one is missing, and NaN of that."""
    if value is None or value != value:
        return ""
    if isinstance(value, float | Decimal) and -1e25 < value < 1e25 and value == int(value):
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_words(cell: str) -> str:
    """Return a cell as one word, with `_` for its white space. A list stays a word for each item.

    A whole number loses its `.0`, which pandas gives all ids of a column in which one is missing.
    """
    if isinstance(cell, Words):
        return cell
    word = "_".join(cell.split())
    return word[:-2] if word.endswith(".0") and word[:-2].removeprefix("-").isdecimal() else word


def matching(name: str, titles: Sequence[str]) -> list[int]:
    """Return the columns with exactly this name, or else those that differ only in case and outer spaces."""
    exact = [index for index, title in enumerate(titles) if title == name]
    return exact or [index for index, title in enumerate(titles) if title.strip().casefold() == name.casefold()]


def column_index(name: str, titles: Sequence[str], file: str, remedy: str = "") -> int:
    """Return the index of the one column that `name` stands for, or refuse it and list those that there are."""
    found = matching(name, titles)
    if not found:
        raise Error(f"{file} has no column {name!r}; its columns are {listed(titles)}{remedy}")
    if found[1:]:
        raise Error(f"{file} has {len(found)} columns named {name!r}; rename all but one")
    return found[0]


def listed(titles: Sequence[str]) -> str:
    """Return the titles of columns as a message lists them."""
    return ", ".join(repr(title[:40]) for title in titles[:50]) + (", ..." if titles[50:] else "") or "none"

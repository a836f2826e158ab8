"""What every format of table gives: batches of cells, which are always text, so that `007` never becomes 7."""

from collections.abc import Sequence
from typing import NamedTuple

from w2v.errors import Error

LONGEST_ROW = 16_000_000
"""The limit on characters in a row of a text format."""


class Batch(NamedTuple):
    """Some rows of one file. A missing cell is empty, and no cell holds NUL."""

    file: str
    rows: Sequence[int]
    """The number of each row from 1, for messages. A header counts as a row."""
    columns: list[list[str]]
    """The cells of each column that was asked for."""


class Words(str):
    """A cell that was a list. Its items are joined by spaces, and have `_` for their own white space."""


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

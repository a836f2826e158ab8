"""The lines and fields of a test set, as published or as a spreadsheet saves it."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import NamedTuple

from w2v.streams import display_name, read_lines

PADDING = ' \t,;"'
"""What a spreadsheet may put around a line."""


class Line(NamedTuple):
    """A line's text, and its file and number for messages."""

    location: str
    text: str


def filled_lines(path: str) -> Iterator[Line]:
    """Yield each line that is not empty, with its file and number for messages."""
    for number, line in enumerate(read_lines(path), 1):
        if line.strip().strip(PADDING):
            yield Line(f"{display_name(path)}, line {number}", line)


def is_comment(line: Line) -> bool:
    """Return whether a line starts with `#`, also inside a spreadsheet's quotes."""
    return line.text.strip().strip(PADDING).startswith("#")


def without_comments(lines: Iterable[Line]) -> Iterator[Line]:
    """Yield the lines that are no comments."""
    return filterfalse(is_comment, lines)


def cells(line: str, delimiter: str) -> dict[int, str]:
    """Return a line's fields by column. Between tabs a quote may stand alone, as in the sentences of SCWS."""
    if delimiter == "\t":
        return {at: re.sub(r'^"(.*)"$', r"\1", cell.strip()) for at, cell in enumerate(line.split("\t"))}
    return dict(enumerate(_fields(line.strip(), delimiter)))


def readings(line: str, count: int) -> Iterator[list[str]]:
    """Return the ways to read `line` as `count` fields, best first. The spaces of `1,000 2,000 5` beat its commas."""
    splits = (_fields(line.strip().strip(delimiter), delimiter) for delimiter in "\t;, ")
    found = [fields for fields in splits if len(fields) == count and all(fields)]
    if len(words := line.split()) == count:
        found.append(words)
    return iter(sorted(found, key=lambda fields: "\t" not in line and any(" " in field for field in fields)))


def _fields(line: str, delimiter: str) -> list[str]:
    try:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [field.strip() for field in row]

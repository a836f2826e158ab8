"""Reading a small table that people type or edit, such as a test set, whose lines need not share a delimiter."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from w2v.streams.files import display_name
from w2v.streams.tables.delimited import filled, parsed
from w2v.streams.text import read_lines

PADDING = ' \t,;"'
"""What a spreadsheet may put around a line."""


class Row(NamedTuple):
    """One line, and its cells."""

    place: str
    """The file and the line's number, for messages."""
    text: str
    delimiter: str
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.text.strip().strip(PADDING).startswith("#")

    def cell(self, column: int) -> str:
        """Return the cell in a column, which is empty beyond the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


def read_rows(path: str, width: int, scored: bool = False) -> Iterator[Row]:
    """Yield the lines that are not blank, each split by the first delimiter that gives it `width` cells or more.

    If the rows are `scored`, a delimiter other than the space comes first if it leaves a number in a cell of its own.
    """
    for line, text in enumerate(read_lines(path), 1):
        if not text.strip().strip(PADDING):
            continue
        commas_are_in_numbers = " " in text.strip() and not re.search(r"(?<!\d),|,(?!\d)", text)
        splits = [(each, _cells(text, each)) for each in ("\t; " if commas_are_in_numbers else "\t;, ")]
        splits = [split for split in splits if filled(split[1]) >= width] or [(" ", text.split())]
        with_number = (
            split for split in splits if split[0] != " " and any(number(cell) is not None for cell in split[1])
        )
        yield Row(f"{display_name(path)}, line {line}", text, *next(with_number if scored else iter(()), splits[0]))


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == "\t":  # A quote may stand alone here, as in the sentences of SCWS.
        return [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in line.split("\t")]
    return [cell.strip() for cell in next(parsed([line.strip().replace("\0", " ")], delimiter))]


def number(cell: str) -> float | None:
    """Return the finite number that a cell spells, with a decimal point or comma, or else None."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None

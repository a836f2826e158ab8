"""Records in CSV or TSV. New cells are put at the end of a row, so the old ones keep their quotes and their digits."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice, pairwise
from operator import length_hint
from typing import BinaryIO

from w2v.errors import Error, UsageError
from w2v.formats.writable import spreadsheet_text
from w2v.records.table import Column, Records, refuse_taken
from w2v.settings.corpus import Tables
from w2v.settings.suffixes import suffix_of
from w2v.streams.tables.cells import LONGEST_ROW, Batch
from w2v.streams.tables.delimited import (
    FIRST_LINES,
    NO_DELIMITER,
    data_rows,
    find_column,
    find_layout,
    parsed,
    parsed_rows,
)


class DelimitedTable:
    """The `RecordTable` of text with a delimiter between its cells."""

    def __init__(
        self, file: str, start: str, rest: Iterable[str], names: Sequence[str], fields: Mapping[str, type],
        settings: Tables,
    ) -> None:  # fmt: skip
        """`start` is the first piece of the text, and `rest` has the others. Their line ends are as in the file."""
        self.file, self._settings = file, settings
        stored = list(islice(io.StringIO(start, newline=""), FIRST_LINES))
        self._layout = layout = find_layout(file, _clean(stored), names, settings)
        self._indices = [find_column(file, name, layout, settings) for name in names]
        refuse_taken(file, [title.strip() for title in layout.titles], fields)
        if vectors := [name for name, kind in fields.items() if kind is list]:
            raise UsageError(f"{vectors[0]!r} is a vector, which no cell of {file} can hold; use JSON or Parquet")

        is_tsv = suffix_of(file) == ".tsv"
        self._delimiter = layout.delimiter.replace(NO_DELIMITER, "\t" if is_tsv else ",")
        self._end = stored[0][len(stored[0].rstrip("\r\n")) :] or "\n"
        self.formats = ("tsv" if self._delimiter == "\t" else "csv", *suffix_of(file).split(".")[1:])
        self.layout = self._delimiter, layout.titles

        lines = iter(_clean(stored))
        list(islice(parsed(lines, layout.delimiter), layout.header_rows))
        header = "".join(stored[: len(stored) - length_hint(lines)])
        self._pieces = chain([start[len(header) :]], rest)
        self._header = header and self._delimiter.join([header.rstrip("\r\n"), *map(self._cell, fields)]) + self._end

    def batches(self) -> Iterator[Records]:
        file, layout, done, rest = self.file, self._layout, self._layout.header_rows, ""
        for piece in chain(filter(None, self._pieces), [""]):
            stored = list(io.StringIO(text := rest + piece, newline=""))
            lines = _clean(stored[:-1] if piece else stored)  # The last line may go on in the next piece.
            may_go_on = bool(piece) and len(text) < LONGEST_ROW
            rows, bounds = parsed_rows(file, done, lines, layout, self._settings, may_go_on)
            spellings = ["".join(stored[start:end]).rstrip("\r\n") for start, end in pairwise(bounds)]
            first, done, rest = done + 1, done + len(rows), "".join(stored[bounds[-1] :])
            if len(rest) > LONGEST_ROW:
                raise Error(f"{file}, row {done + 1} has over {LONGEST_ROW:,} characters; mend or remove it")
            numbers, cells = data_rows(file, range(first, done + 1), rows, layout)
            if cells:
                columns = [[row[index] for row in cells] for index in self._indices]
                fitted = [self._fitted(spellings[number - first], rows[number - first]) for number in numbers]
                yield Records(Batch(file, numbers, columns), fitted)

    def _fitted(self, spelling: str, row: list[str]) -> str:
        """Return a row with as many cells as the table has titles, so that new cells stand under their own."""
        if self._layout.delimiter == NO_DELIMITER:
            return spelling if row != [spelling] else self._quoted(spelling)
        missing = len(self._layout.titles) - len(row)
        return spelling + self._delimiter * missing if missing >= 0 else spelling.rsplit(self._delimiter, -missing)[0]

    def extended(self, stored: list[str], rows: Sequence[int], columns: Mapping[str, Column]) -> bytes:
        cells = zip(
            map(stored.__getitem__, rows), *(each.spelled("", self._cell) for each in columns.values()), strict=True
        )
        return self._end.join([*map(self._delimiter.join, cells), ""]).encode()

    @contextmanager
    def writing(self, stream: BinaryIO) -> Iterator[Callable[[bytes], object]]:
        stream.write(self._header.encode())
        yield stream.write

    def _cell(self, text: str) -> str:
        """Return a label or a title as a cell that a spreadsheet keeps as text."""
        return self._quoted(spreadsheet_text(text))

    def _quoted(self, text: str) -> str:
        splits = any(each in text for each in (self._delimiter, "\r", "\n"))
        if splits and not self._settings.quoted:
            raise Error(f"{text[:60]!r} needs quotes to be one cell of {self.file}; leave out -quoted 0")
        return '"' + text.replace('"', '""') + '"' if splits or ('"' in text and self._settings.quoted) else text


def _clean(lines: Iterable[str]) -> list[str]:
    """Return lines as the parser takes them: with LF at the end, and without NUL or a byte-order mark."""
    return [line.rstrip("\r\n").replace("\ufeff", "").replace("\0", " ") + "\n" for line in lines]

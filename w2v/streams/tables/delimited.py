"""Reading CSV, TSV and other text with a delimiter between its cells. Python's `csv` module does the parsing."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, tee
from typing import NamedTuple

from w2v.errors import Error
from w2v.settings.corpus import Tables
from w2v.streams.tables.cells import BATCH_CHARACTERS, LONGEST_ROW, Batch, as_words, column_index, matching
from w2v.streams.text import whole_lines

DELIMITERS = ("\t", "::", ",", ";", "|")
_NO_DELIMITER = "\0"
"""The text of a table has no NUL, so this leaves each row whole."""
_STAND_IN = "\x1f"
_FIRST_LINES = 50
_AMBIGUOUS = "both readings fit"


class _Layout(NamedTuple):
    """How a file's cells are separated, and where its data starts."""

    delimiter: str
    titles: list[str]
    header_rows: int


def parsed(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    """Return the rows of lines in which quotes enclose cells. Unless `strict`, a stray quote is no error."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    if len(delimiter) == 1 and delimiter != _NO_DELIMITER:
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    rows = parsed((line.replace(delimiter, _STAND_IN) for line in lines), _STAND_IN, strict)  # csv takes one character.
    return ([cell.replace(_STAND_IN, delimiter) for cell in row] for row in rows)


def filled(row: Iterable[str]) -> int:
    """Return the number of cells in a row that are not blank."""
    return sum(1 for cell in row if cell.strip())


def delimited_batches(file: str, pieces: Iterable[str], names: Sequence[str], settings: Tables) -> Iterator[Batch]:
    """Yield the columns with these `names`. With no names, the one column is a list of each row's cells."""
    characters = 0

    def counted(block: str) -> io.StringIO:
        nonlocal characters
        characters += len(block)
        return io.StringIO(block)

    lines = chain.from_iterable(map(counted, whole_lines(pieces, file, LONGEST_ROW)))
    first_lines = list(islice(lines, _FIRST_LINES))
    layout = _layout(file, first_lines, names, settings)
    indices = [_index(file, name, layout, settings) for name in names]
    lines = chain(first_lines, lines)
    list(islice(parsed(lines, layout.delimiter), layout.header_rows))
    rows, done = _rows(lines, layout, settings), layout.header_rows
    while True:
        batch: list[list[str]] = []
        size, characters = -1, 0
        try:
            while size < len(batch) and characters < BATCH_CHARACTERS:
                size = len(batch)
                batch += islice(rows, 16)
        except csv.Error as error:
            raise _broken(file, done + len(batch) + 1, error) from None
        if not batch:
            return
        numbers, done = range(done + 1, done + len(batch) + 1), done + len(batch)
        if not names:
            yield Batch(file, numbers, [[" ".join(map(as_words, row)) for row in batch]])
            continue
        kept, batch = _data_rows(file, numbers, batch, layout)
        yield Batch(file, kept, [[row[index] for row in batch] for index in indices])


def _layout(file: str, lines: list[str], names: Sequence[str], settings: Tables) -> _Layout:
    """Return the layout that the flags and a file's first lines give."""
    delimiters = [settings.separator] if settings.separator else DELIMITERS
    starts = {delimiter: list(parsed(lines, delimiter)) for delimiter in delimiters}
    has_header = settings.header and bool(names or "header" in settings.given)
    headers = [
        _Layout(delimiter if row[1:] else _NO_DELIMITER, row, number)
        for delimiter, rows in starts.items()
        for number, row in _possible_headers(rows)
        if has_header and names and matching(names[0], row)
    ]
    if headers:
        return min(headers, key=lambda layout: (layout.header_rows, -len(layout.titles)))
    widths = {delimiter: [len(row) for row in rows if filled(row)] or [1] for delimiter, rows in starts.items()}
    splitting = [each for each in delimiters if widths[each][0] > 1]
    even = [each for each in delimiters if min(widths[each][has_header:] or widths[each]) == max(widths[each]) > 1]
    if even[1:] and even[0] not in ("\t", "::") and not has_header:
        raise Error(f"{file} may have {even[0]!r} or {even[1]!r} between its cells; say which with -delimiter")
    delimiter = settings.separator or [*even, *splitting, _NO_DELIMITER][0]
    rows = list(parsed(lines, delimiter))
    if has_header:
        number, titles = next((each for each in _possible_headers(rows) if each[1][1:]), (1, rows[0]))
        return _Layout(delimiter, titles, number)
    return _Layout(delimiter, [str(number + 1) for number in range(len(next(filter(filled, rows), [""])))], 0)


def _possible_headers(rows: list[list[str]]) -> Iterator[tuple[int, list[str]]]:
    """Yield each row, with its number, that has only titles, comments and blank rows above it."""
    widest = 0
    for number, row in enumerate(rows, 1):
        if filled(row) > widest:
            yield number, row
            widest = widest if row[0].startswith("# ") else filled(row)


def _index(file: str, name: str, layout: _Layout, settings: Tables) -> int:
    """Return the index of the column that a title or a number stands for."""
    if name.isdecimal() and "header" not in settings.given:
        raise Error(
            f"{file}: the column {name} is named by a number, so the first row may be data; "
            "pass -header 0 if it is, or -header 1 if it holds the titles"
        )
    if name.isdecimal() and not matching(name, layout.titles) and 0 < int(name) <= len(layout.titles):
        return int(name) - 1
    remedy = "; if it has no header, pass -header 0 and the column's number" if settings.header else ""
    if len(layout.titles) == 1:
        remedy += "; if its cells have another delimiter, name it with -delimiter"
    return column_index(name, layout.titles, file, remedy)


def _rows(lines: Iterator[str], layout: _Layout, settings: Tables) -> Iterator[list[str]]:
    """Return the rows of the lines. Only after commas and semicolons is it the rule that a quote opens a cell."""
    if "quoted" not in settings.given and layout.delimiter not in (",", ";", _NO_DELIMITER):
        return _quoted_or_not(lines, layout)
    if settings.quoted:
        return parsed(lines, layout.delimiter, strict=True)
    return (line[:-1].split(layout.delimiter) for line in lines)


def _quoted_or_not(lines: Iterator[str], layout: _Layout) -> Iterator[list[str]]:
    """Yield rows in which a quote may enclose a cell, as from a spreadsheet, or be a character, as from a script.

    Each row is judged alone, by which reading gives it the table's number of cells.
    """
    delimiter, width = layout.delimiter, len(layout.titles)
    lines = tee(lines, 1)[0]
    for line in lines:
        row = line[:-1].split(delimiter)
        if '"' in line:
            quoted, further = _quoted_row(line, tee(lines)[1], delimiter)
            fits_plainly = all(each.count(delimiter) == width - 1 for each in (line, *further))
            if len(quoted) == width and further and fits_plainly:
                raise csv.Error(_AMBIGUOUS)
            if len(quoted) == width or (quoted and not further and not fits_plainly):
                row = quoted
                list(islice(lines, len(further)))
        yield row


def _quoted_row(line: str, ahead: Iterator[str], delimiter: str) -> tuple[list[str], list[str]]:
    """Return the row that starts with `line` if quotes enclose cells, and the lines `ahead` that it takes too."""
    further: list[str] = []

    def noted(line: str) -> str:
        further.append(line)
        return line

    with suppress(csv.Error):
        return next(parsed(chain([line], map(noted, ahead)), delimiter, strict=True)), further
    return [], []


def _data_rows(
    file: str, numbers: Sequence[int], rows: list[list[str]], layout: _Layout
) -> tuple[Sequence[int], list[list[str]]]:
    """Return the rows and their numbers without blank lines and repeated headers. Refuse a row of another width."""
    titles, width = layout.titles, len(layout.titles)
    if width == 1 and max(map(len, rows)) <= 1:
        return numbers, [row or [""] for row in rows]
    if set(map(len, rows)) == {width} and not (layout.header_rows and titles in rows):
        return numbers, rows
    kept = {}
    for number, row in zip(numbers, rows, strict=True):
        if (len(row) <= 1 and not filled(row)) or (layout.header_rows and row == titles):
            continue
        if filled(row[width:]) or filled(titles[len(row) :]):
            raise Error(
                f"{file}, row {number} is broken: it has {len(row)} cells and the table {width}; mend or remove it"
            )
        kept[number] = row + [""] * (width - len(row))
    return list(kept), list(kept.values())


def _broken(file: str, row: int, error: csv.Error) -> Error:
    if str(error) == _AMBIGUOUS:
        return Error(
            f"{file}, row {row} has a quote that may open a cell of several lines or be a part of the text; "
            "pass -quoted 1 for the first, or -quoted 0 for the second"
        )
    return Error(
        f"{file}, row {row} is broken: a quote opens a cell and does not close it; "
        "mend or remove the row, or pass -quoted 0 if quotes are a part of the text"
    )

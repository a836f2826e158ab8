"""Reading CSV, TSV and other text with a delimiter between its cells. Python's `csv` module does the parsing."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from w2v.errors import Error
from w2v.settings.corpus import Tables
from w2v.streams.tables.cells import LONGEST_ROW, Batch, as_words, column_index, matching
from w2v.streams.text import whole_lines

DELIMITERS = ("\t", "::", ",", ";", "|")
NO_DELIMITER = "\0"
"""The text of a table has no NUL, so this leaves each row whole."""
_STAND_IN = "\x1f"
FIRST_LINES = 50
_UNCLOSED = (
    'is broken: a quote opens a cell and does not close it, or one inside is not written as ""; '
    "mend or remove the row, or pass -quoted 0 if quotes are a part of the text"
)
_AMBIGUOUS = (
    "has a quote that may open a cell of several lines or be a part of the text; "
    "pass -quoted 1 for the first, or -quoted 0 for the second"
)


class Layout(NamedTuple):
    """How a file's cells are separated, and where its data starts."""

    delimiter: str
    titles: list[str]
    header_rows: int


def parsed(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    """Return the rows of lines in which quotes enclose cells. Unless `strict`, a stray quote is no error."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    if len(delimiter) == 1 and delimiter != NO_DELIMITER:
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    rows = parsed((line.replace(delimiter, _STAND_IN) for line in lines), _STAND_IN, strict)  # csv takes one character.
    return ([cell.replace(_STAND_IN, delimiter) for cell in row] for row in rows)


def filled(row: Iterable[str]) -> int:
    """Return the number of cells in a row that are not blank."""
    return sum(1 for cell in row if cell.strip())


def delimited_batches(file: str, pieces: Iterable[str], names: Sequence[str], settings: Tables) -> Iterator[Batch]:
    """Yield the columns with these `names`. With no names, the one column is a list of each row's cells."""
    blocks = filter(None, whole_lines(pieces, file, LONGEST_ROW))
    start = io.StringIO(next(blocks))
    layout = find_layout(file, list(islice(start, FIRST_LINES)), names, settings)
    indices = [find_column(file, name, layout, settings) for name in names]
    start.seek(0)
    done, rest = len(list(islice(parsed(start, layout.delimiter), layout.header_rows))), ""
    for block in chain([start.read() or next(blocks, "")], blocks, [""]):
        text = rest + block
        if names and (columns := _plain_columns(text, layout, indices)):
            numbers, done = range(done + 1, done + len(columns[0]) + 1), done + len(columns[0])
            yield Batch(file, numbers, columns)
            continue
        lines = list(io.StringIO(text))
        rows, bounds = parsed_rows(file, done, lines, layout, settings, bool(block) and len(text) < LONGEST_ROW)
        rest = "".join(lines[bounds[-1] :])
        numbers, done = range(done + 1, done + len(rows) + 1), done + len(rows)
        if not names:
            yield Batch(file, numbers, [[" ".join(filter(None, map(as_words, row))) for row in rows]])
        elif rows:
            kept, rows = data_rows(file, numbers, rows, layout)
            yield Batch(file, kept, [[row[index] for row in rows] for index in indices])


def find_layout(file: str, lines: list[str], names: Sequence[str], settings: Tables) -> Layout:
    """Return the layout that the flags and a file's first lines give."""
    delimiters = [settings.separator] if settings.separator else DELIMITERS
    starts = {delimiter: list(parsed(lines, delimiter)) for delimiter in delimiters}
    has_header = settings.header and bool(names or "header" in settings.given)
    headers = [
        Layout(delimiter if row[1:] else NO_DELIMITER, row, number)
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
    delimiter = settings.separator or [*even, *splitting, NO_DELIMITER][0]
    rows = list(parsed(lines, delimiter))
    if has_header:
        number, titles = next((each for each in _possible_headers(rows) if each[1][1:] or not names), (1, rows[0]))
        return Layout(delimiter, titles, number)
    return Layout(delimiter, [str(number + 1) for number in range(len(next(filter(filled, rows), [""])))], 0)


def _possible_headers(rows: list[list[str]]) -> Iterator[tuple[int, list[str]]]:
    """Yield each row, with its number, that has only titles, comments and blank rows above it."""
    widest = 0
    for number, row in enumerate(rows, 1):
        if filled(row) > widest:
            yield number, row
            widest = widest if row[0].startswith("# ") else filled(row)


def find_column(file: str, name: str, layout: Layout, settings: Tables) -> int:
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


def _plain_columns(text: str, layout: Layout, indices: list[int]) -> list[list[str]] | None:
    """Return columns of lines that have no quote and all of their cells, which is five times as fast as parsing."""
    delimiter, step = layout.delimiter, len(layout.titles) + 1
    if '"' in text or (layout.header_rows and delimiter.join(layout.titles) in text):
        return None
    cells, lines = text.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)[:-1], text.count("\n")
    is_even = len(cells) == lines * step and cells[step - 1 :: step].count("\n") == lines
    return [cells[index::step] for index in indices] if is_even else None


def parsed_rows(
    file: str, done: int, lines: list[str], layout: Layout, settings: Tables, may_go_on: bool
) -> tuple[list[list[str]], list[int]]:
    """Return the rows that follow the `done` ones, and the bounds of their lines, which start with 0.

    If the text `may_go_on`, a last row may be left unfinished. Between commas and semicolons a quote opens a cell.
    Elsewhere it may also be a character, so without `-quoted` each row is judged alone, by which reading gives it the
    table's number of cells.
    """
    delimiter, width = layout.delimiter, len(layout.titles)
    is_quoted = settings.quoted and ("quoted" in settings.given or delimiter in (",", ";", NO_DELIMITER))
    rows, bounds = list[list[str]](), [0]
    while (at := bounds[-1]) < len(lines):
        row, end = lines[at][:-1].split(delimiter), at + 1
        if settings.quoted and '"' in lines[at]:
            quoted, stop = _quoted_row(lines, at, delimiter)
            if quoted is None and may_go_on and stop == len(lines):
                break
            if quoted is None and is_quoted:
                raise Error(f"{file}, row {done + len(rows) + 1} {_UNCLOSED}")
            if quoted is not None:
                fits_plainly = not is_quoted and all(line.count(delimiter) == width - 1 for line in lines[at:stop])
                if fits_plainly and len(quoted) == width and stop > end:
                    raise Error(f"{file}, row {done + len(rows) + 1} {_AMBIGUOUS}")
                if is_quoted or len(quoted) == width or (stop == end and not fits_plainly):
                    row, end = quoted, stop
        rows.append(row)
        bounds.append(end)
    return rows, bounds


def _quoted_row(lines: list[str], at: int, delimiter: str) -> tuple[list[str] | None, int]:
    """Return the row that starts in a line if quotes enclose cells, or None if they cannot, and where reading ended."""
    ahead, row = iter(range(at, len(lines))), None
    with suppress(csv.Error):
        row = next(parsed(map(lines.__getitem__, ahead), delimiter, strict=True))
    return row, next(ahead, len(lines))


def data_rows(
    file: str, numbers: Sequence[int], rows: list[list[str]], layout: Layout
) -> tuple[Sequence[int], list[list[str]]]:
    """Return the rows and their numbers without blank lines and repeated headers. Refuse a row of another width."""
    titles, width = layout.titles, len(layout.titles)
    if set(map(len, rows)) == {width} and not (layout.header_rows and width > 1 and titles in rows):
        return numbers, rows
    kept = {}
    for number, row in zip(numbers, rows, strict=True):
        if width > 1 and ((len(row) <= 1 and not filled(row)) or (layout.header_rows and row == titles)):
            continue
        if filled(row[width:]) or filled(titles[len(row) :]):
            raise Error(
                f"{file}, row {number} is broken: it has {len(row)} cells and the table {width}; mend or remove it"
            )
        kept[number] = row + [""] * (width - len(row))
    return list(kept), list(kept.values())

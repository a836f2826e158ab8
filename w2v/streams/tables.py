"""Reading some columns of a table as text, with DuckDB. A table is JSON Lines, CSV, TSV or Parquet, by its content.

DuckDB never sees a file's name, in which it would expand wildcards, and never guesses a type, which would turn 007
into 7. Text reaches it through a pipe from `read_text`, so tables get the compressions and encodings of any input.
"""

import csv
import io
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from w2v.errors import Error, reason
from w2v.settings.general import Decoding
from w2v.streams import signatures
from w2v.streams.files import Input
from w2v.streams.text import read_text
from w2v.system.handing import path_of_file, path_of_stream

LONGEST_ROW = 16_000_000
"""The limit on bytes in a row of a text format."""
_SAMPLE_CHARACTERS = 1 << 20
_ROWS_BEFORE_THE_HEADER = 20
_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"
_JSON = re.compile(r'[\s\[]*\{\s*["}]')


class Table(NamedTuple):
    """A table as SQL that can be run once."""

    source: str
    """What stands after FROM."""
    cells: list[str]
    """An expression for each column that was asked for. A list becomes its items, with `_` for white space in them."""
    is_list: bool = False
    """Whether the first column holds lists."""


@contextmanager
def connection(folder: str, memory_bytes: int) -> Iterator[Any]:
    """Open a database that keeps what exceeds `memory_bytes` in `folder`, and never fetches an extension."""
    try:
        import duckdb
    except ImportError:
        raise Error('-column needs the tables extra; in a clone of w2v, run: pip install ".[tables]"') from None
    try:
        scratch = tempfile.TemporaryDirectory(prefix="w2v-", dir=folder)
    except OSError as error:
        raise Error(f"cannot keep scratch files in {folder}: {reason(error)}; choose another folder") from None
    options = {"temp_directory": scratch.name, "memory_limit": f"{memory_bytes}B", "autoinstall_known_extensions": "0"}
    with scratch, duckdb.connect(config={**options}) as database:
        database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        try:
            yield database
        except duckdb.Error as error:
            raise Error(f"cannot go through the table: {str(error).splitlines()[0]}") from None


@contextmanager
def open_table(
    database: Any, source: Input, names: Sequence[str], decoding: Decoding, folder: str
) -> Iterator[Table | None]:
    """Open the columns with these `names`, or give None for an empty file. A broken row in the block is an `Error`."""
    if signatures.PARQUET.match(source.peek(signatures.HEAD_BYTES)):
        stored = source.file if source.is_seekable else None
        with path_of_file(stored, iter(source.read, b""), folder) as path, _explained(source.name, path):
            yield _parquet(database, path, source.name, names)
        return
    pieces, sample = read_text(source, decoding), ""
    while (len(sample) < _SAMPLE_CHARACTERS or "\n" not in sample) and len(sample) < LONGEST_ROW:
        if not (piece := next(pieces, "")):
            break
        sample += piece
    if not (sample := sample.lstrip("\ufeff")).strip():
        yield None
        return
    blocks = (piece.replace("\ufeff", "").encode() for piece in chain([sample], pieces))
    with path_of_stream(blocks, folder) as path, _explained(source.name, path):
        yield (_json if _JSON.match(sample) else _delimited)(path, sample, source.name, names)


def _parquet(database: Any, path: str, file: str, names: Sequence[str]) -> Table:
    source = f"read_parquet({_literal(path)}, binary_as_string = true)"
    titles, types = zip(*(row[:2] for row in database.execute(f"DESCRIBE FROM {source}").fetchall()), strict=True)
    cells = []
    for index in (_find(name, titles, file) for name in names):
        if re.search(r"^(STRUCT|MAP|UNION)|\]\[", types[index]):
            raise Error(f"{file}: the column {titles[index]!r} holds {types[index]}; name one of text or of lists")
        cell = f"#{index + 1}"
        cells.append(_joined(f"{cell}::VARCHAR[]") if types[index].endswith("]") else f"{cell}::VARCHAR")
    return Table(source, cells, types[_find(names[0], titles, file)].endswith("]"))


def _json(path: str, sample: str, file: str, names: Sequence[str]) -> Table:
    """Return the table of JSON Lines, or of one array of objects. A row that lacks a key has an empty cell."""
    is_lines = sample.lstrip()[0] == "{" and "}" in sample.lstrip().partition("\n")[0]
    keys, decoder, at = dict[str, object](), json.JSONDecoder(), 0
    while (at := sample.find("{", at)) >= 0:
        try:
            row, at = decoder.raw_decode(sample, at)
            keys |= {key: value for key, value in row.items() if value is not None or key not in keys}
        except (ValueError, RecursionError):  # The sample ends here, or DuckDB will report the row.
            at = sample.find("\n", at) if is_lines else -1
            if at < 0:
                break
    titles = list(keys)
    pointers = ["/" + titles[_find(name, titles, file)].replace("~", "~0").replace("/", "~1") for name in names]
    layout = "format = 'newline_delimited', ignore_errors = true" if is_lines else "format = 'auto'"
    rows = f"read_json_objects({_literal(path)}, {layout}, maximum_object_size = {LONGEST_ROW})"
    found = (
        f"SELECT json_extract(json, [{', '.join(map(_literal, pointers))}]) AS found, json, row_number() OVER () AS n"
    )
    cells = [
        f"""CASE WHEN json IS NULL OR NOT starts_with(json, '{{')
        THEN error('row ' || n || ' is not a whole JSON object')
        WHEN starts_with({cell}, '{{') THEN error('row ' || n || ' has an object where text or a list is expected')
        WHEN starts_with({cell}, '[') THEN {_joined(f"json_extract_string({cell}, '$[*]')")} ELSE {cell} ->> '$' END"""
        for cell in (f"found[{number}]" for number in range(1, len(names) + 1))
    ]
    is_list = isinstance(keys[titles[_find(names[0], titles, file)]], list)
    return Table(f"({found} FROM {rows})", cells, is_list)


def _delimited(path: str, sample: str, file: str, names: Sequence[str]) -> Table:
    """Return the table of CSV or TSV. Its header is the first row that has the first of `names`, by any delimiter."""
    starts = {delimiter: _first_rows(sample, delimiter) for delimiter in _DELIMITERS}
    headers = [
        (number, -len(row), delimiter, row)
        for delimiter, rows in starts.items()
        for number, row in enumerate(rows)
        if _matches(names[0], row)
    ]
    widest = max((next(filter(any, rows), []) for rows in starts.values()), key=len)
    skipped, _, delimiter, titles = min(headers, default=(0, 0, ",", widest))
    if len(titles) < len(widest):  # The name is a word of some text, or the last cell of a broken row.
        titles = widest
    cells = [f"c{_find(name, titles, file)}" for name in names]
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(titles)))
    quote = _literal('"' if delimiter != "\t" or _is_quoted(sample) else "")
    return Table(
        f"read_csv({_literal(path)}, auto_detect = false, columns = {{{columns}}}, skip = {skipped + 1}, "
        "header = false, "
        f"delim = {_literal(delimiter if titles[1:] else _NO_DELIMITER)}, quote = {quote}, escape = {quote}, "
        f"new_line = '\\n', max_line_size = {LONGEST_ROW}, buffer_size = {2 * LONGEST_ROW})",
        cells,
    )


def _first_rows(sample: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(io.StringIO(sample), delimiter=delimiter), _ROWS_BEFORE_THE_HEADER))
    return rows


def _is_quoted(sample: str) -> bool:
    """Return whether a TSV has quotes around cells, as from a spreadsheet.

    In the others a quote is just a character.
    """
    try:
        list(csv.reader(io.StringIO(sample), delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" not in str(error) and len(sample) >= _SAMPLE_CHARACTERS  # The sample ends in a cell.
    return True


def _matches(name: str, titles: Sequence[str]) -> list[int]:
    """Return the columns with exactly this name, or else those that differ only in case and outer spaces."""
    exact = [index for index, title in enumerate(titles) if title == name]
    return exact or [index for index, title in enumerate(titles) if title.strip().casefold() == name.casefold()]


def _find(name: str, titles: Sequence[str], file: str) -> int:
    found = _matches(name, titles)
    if not found:
        listed = ", ".join(repr(title[:40]) for title in titles[:50]) + (", ..." if titles[50:] else "")
        raise Error(f"{file} has no column {name!r}; its columns are {listed or 'unreadable'}")
    if found[1:]:
        raise Error(f"{file} has {len(found)} columns named {name!r}; rename all but one")
    return found[0]


def as_word(expression: str) -> str:
    """Return SQL that makes one word of some text, by putting `_` for its white space."""
    space = r"[\s\pZ\x00\x0B\x1C-\x1F\x85\x{FEFF}]+"
    return f"regexp_replace(regexp_replace({expression}, '^{space}|{space}$', '', 'g'), '{space}', '_', 'g')"


def _joined(items: str) -> str:
    return f"array_to_string(list_transform({items}, lambda item: {as_word('item')}), ' ')"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def _explained(file: str, path: str) -> Iterator[None]:
    """Reword DuckDB's errors, which run to many lines and name its own options."""
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        ours = rf"""^[\w ]+ Error: | ?(in |for )?(file )?["']{re.escape(path)}["'],?"""
        lines = re.sub(ours, "", str(error)).splitlines()
        if row := re.search(r"CSV Error on Line: (\d+)", lines[0]):
            cause = next((line for line in lines[1:] if re.match(r"Expected Number|Value with|Maximum line", line)), "")
            raise Error(f"{file}, row {row[1]} is broken: {cause.rstrip('. ').lower()}; mend or remove it") from None
        raise Error(
            f"{file}{',' if lines[0].startswith('row ') else ' cannot be read as a table:'} {lines[0]}"
        ) from None

"""Bringing edge lists, tables and Python's tuples into one form: lines of two names and perhaps a weight."""

import ast
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from w2v.corpus.blocks import line_blocks, words_of
from w2v.errors import Error
from w2v.graphs.flags import WalkSettings
from w2v.streams import list_files, open_files, read_text, signatures
from w2v.streams.tables.cells import Words
from w2v.streams.tables.reader import read_columns

NAME_THE_COLUMNS = "name the columns with -source, -target and perhaps -weight"
LIKE_A_HEADER = f"looks like a header; {NAME_THE_COLUMNS}, or put # before it. If it is an edge, pass -header 0"

_ROWS_IN_A_BLOCK = 1 << 15
_SAMPLE_ROWS = 20
_SEPARATORS = "\t;, "
"""The characters between the fields of a row. Of those that the rows have, the first in this order counts."""
_SIGNS = [bytes([each]) for each in b'"#{,\0\t\v\f\x1c\x1d\x1e\x1f ']
_WIDE_SPACE = re.compile("[\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]")
_COMMENT = re.compile(r"^\s*#.*|\s#(\s.*)?$")
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?")
_HEADING = re.compile(
    r"(?i)(source|target|src|dst|dest|destination|from|to|node[ _]?(\d|a|b)|id_?\d|.+[ _]id)[ _]?(node|id)?"
)
_OTHER_FORMAT = re.compile(r'\{|\[[\[{"]|\[$|<\?xml|%%MatrixMarket|\*Vertices|graph \[|(di)?graph\b.*\{')


class Block(NamedTuple):
    """Some rows as lines of UTF-8, with spaces between their fields. A row that holds no edge is an empty line."""

    text: bytes
    place: str
    """What a message says before the number of a row, such as `edges.txt, line`."""
    numbers: Sequence[int]
    """The number of each row."""


class _Layout(NamedTuple):
    """What the first rows of an edge list say of all its rows."""

    separator: str
    is_weighted: bool
    """Whether an empty third field is a missing weight, and not just a separator at the end of the row."""
    is_strict: bool
    """Whether a row that lacks the separator is one name. Otherwise it is split at another."""


def file_blocks(paths: Sequence[str], settings: WalkSettings) -> Iterator[Block]:
    """Yield the rows of edge lists or, if the settings name columns, of tables."""
    if settings.columns:
        for file, numbers, columns in read_columns(paths, settings.columns, settings):
            if any(Words in set(map(type, column)) for column in columns):
                raise Error(f"{file} has lists where nodes or weights are expected; give each edge a row of its own")
            yield _block(zip(*columns, strict=True), f"{file}, row", numbers)
        return
    for source in (source for path in list_files(paths) for source in open_files(path, parquet=True)):
        if signatures.PARQUET.match(source.peek(signatures.HEAD_BYTES)):
            raise Error(f"{source.name} is a Parquet file; {NAME_THE_COLUMNS}")
        blocks = line_blocks(map(str.encode, read_text(source, settings)))
        yield from _list_blocks(blocks, f"{source.name}, line", settings)


def cell_blocks(rows: Iterator[Sequence[str]], place: str) -> Iterator[Block]:
    """Yield rows that are already split into cells."""
    first = 1
    while batch := list(islice(rows, _ROWS_IN_A_BLOCK)):
        yield _block(batch, place, range(first, first := first + len(batch)))


def _list_blocks(blocks: Iterable[bytes], place: str, settings: WalkSettings) -> Iterator[Block]:
    """Yield the rows of one edge list. Only a block with something unusual in it is rewritten row by row."""
    first, layout = 1, None
    for block in blocks:
        numbers = range(first, first := first + block.count(b"\n"))
        layout = layout or _layout(zip(numbers, _rows(block), strict=True), place, settings)
        if layout and _is_plain(block, layout.separator.encode()):
            yield Block(block.replace(layout.separator.encode(), b" "), place, numbers)
        elif layout:
            yield _block((_fields(row, *layout) for row in _rows(block)), place, numbers)


def _rows(block: bytes) -> list[str]:
    """Return the lines of a block without their comments."""
    lines = block.decode().replace("\ufeff", "").split("\n")[:-1]
    return [(_COMMENT.sub("", line) if "#" in line else line).rstrip(" ") for line in lines]


def _is_plain(block: bytes, separator: bytes) -> bool:
    """Return whether a block has no empty field, no comment, no quote, and no white space in a name."""
    if any(sign in block for sign in _SIGNS if sign != separator):
        return False
    gaps = (b"\n" + separator, separator * 2, separator + b"\n")
    if separator != b" " and (block.startswith(separator) or any(gap in block for gap in gaps)):
        return False
    return block.isascii() or not _WIDE_SPACE.search(block.decode())


def _fields(row: str, separator: str, is_weighted: bool = False, is_strict: bool = False) -> list[str]:
    """Split a row as its file's `_Layout` says."""
    row, brace, attributes = row.partition(" {") if row.endswith("}") else (row, "", "")
    if separator not in row and not is_strict:
        separator = _separator_of([row])
    if '"' in row and len(separator) == 1:
        fields = next(csv.reader([row.strip(" ")], delimiter=separator, skipinitialspace=True))
    else:
        fields = [each.rstrip(",") for each in row.split()] if separator == " " else row.split(separator)
    while len(fields) > 3 * is_weighted and not fields[-1].strip():
        fields.pop()
    comment = next((at for at in range(2, len(fields)) if _is_comment(fields[at].strip())), len(fields))
    return fields[:comment] + ([_weight_among(brace + attributes)] if brace else [])


def _is_comment(field: str) -> bool:
    return field.startswith("#") and not _SPREADSHEET_ERROR.fullmatch(field)


def _separator_of(rows: Iterable[str]) -> str:
    """Return the separator that all rows have outside quotes, or else that of the first row."""
    unquoted = [re.sub(r'"[^"]*"| \{.*', "", row.strip()) for row in rows]
    in_first = [each for each in _SEPARATORS if each in unquoted[0]] or [" "]
    return next((each for each in in_first if all(each in row for row in unquoted)), in_first[0])


def _weight_among(attributes: str) -> str:
    """Return the weight in a dict such as networkx writes after an edge, or the text as it is if it is no dict."""
    try:
        return str(ast.literal_eval(attributes.strip()).get("weight", 1))
    except (ValueError, SyntaxError, TypeError, AttributeError):
        return attributes


def _block(rows: Iterable[Sequence[str]], place: str, numbers: Sequence[int]) -> Block:
    """Return rows of cells as a block, with `_` for the white space within a cell."""
    lines = []
    for number, cells in zip(numbers, rows, strict=True):
        words = [cell if cell.isalnum() else "_".join(words_of(cell)) for cell in cells]
        if "" in words and any(words):
            missing = "weight" if words.index("") == 2 else "node"
            raise Error(f"{place} {number:,}: a {missing} is missing; fill it in, or leave the row out")
        lines.append(" ".join(words) + "\n")
    return Block("".join(lines).encode(), place, numbers)


def _layout(rows: Iterable[tuple[int, str]], place: str, settings: WalkSettings) -> _Layout | None:
    """Return the layout of the first rows that have anything in them, and refuse a row that may be no edge."""
    sample = list(islice(((number, row) for number, row in rows if words_of(row.strip(_SEPARATORS))), _SAMPLE_ROWS))
    if not sample:
        return None
    number, row = sample[0]
    start, separator = f"{place} {number:,}: {row[:60]!r}", settings.separator or _separator_of(dict(sample).values())
    if _OTHER_FORMAT.match(row):
        raise Error(f"{start} starts no list of edges; write two nodes on each line, or for JSON {NAME_THE_COLUMNS}")
    fields = [_fields(each, separator) for _, each in sample]
    for at, (number, title) in enumerate(sample[:3] if settings.header else ()):  # A title may come before it.
        if _is_header(fields[at], fields[at + 1 :]):
            raise Error(f"{place} {number:,}: {title[:60]!r} {LIKE_A_HEADER}")
    words = row.split()
    if not settings.separator and len(fields[0]) == 2 and len(words) == 3 and _NUMBER.fullmatch(words[2]):
        raise Error(
            f"{start} may have a weight, or a name with a space in it; put the same character between all fields "
            "and write weights with a decimal point, or pass -delimiter"
        )
    has_spaced_names = any(words_of(name)[1:] for each in fields for name in each[:2])
    return _Layout(separator, any(each[2:] for each in fields), has_spaced_names or bool(settings.separator))


def _is_header(fields: list[str], later: list[list[str]]) -> bool:
    """Return whether a first row has words where the `later` ones have numbers, or has the usual headings."""
    numeric = [bool(_NUMBER.fullmatch(field.strip())) for field in fields]
    names = {name for row in later if row != fields for name in row[:2]}
    if any(numeric) or len(fields) < 2 or names & set(fields[:2]):
        return False
    if len(fields) > 2 and later and all(_NUMBER.fullmatch(row[-1].strip()) for row in later):
        return fields[2].strip().lower() not in ("nan", "inf")
    columns = zip(*later, strict=False) if len(later) > 2 else ()
    if any(all(_NUMBER.fullmatch(field.strip()) for field in column) for column in columns):
        return True
    return all(_HEADING.fullmatch(field.strip()) for field in fields[:2])

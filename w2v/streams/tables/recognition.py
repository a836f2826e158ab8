"""Refusing an input that decodes as text but is no running text: JSON, a table, vectors or binary data.

Only the start of a file is looked at. To refuse prose would be worse than to miss a table, so doubt means text.
"""

import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from shlex import quote

from w2v.errors import Error
from w2v.settings.corpus import Tables
from w2v.settings.general import Decoding, uncompressed_name
from w2v.streams import signatures
from w2v.streams.files import Input
from w2v.streams.tables.cells import listed
from w2v.streams.tables.delimited import DELIMITERS, filled, parsed
from w2v.streams.tables.objects import JSON_START, field_paths, json_objects
from w2v.streams.tables.parquet import Parquet
from w2v.streams.text import TEXT_BYTES, require_text

_SAMPLE_ROWS = 50
_SHORTEST_WALK = 10
_OTHER_FILES = {
    re.compile(r"\d+ \d+\s*\n\S+( -?\d\.\d+(e-?\d+)?){2}|(\S+( -?\d\.\d+(e-?\d+)?){2,} ?\n){2}"): "a file of vectors",
    re.compile(r'[\s\[]*\[\s*"[^"\n]*"\s*,\s*"'): "JSON",
    re.compile(r"\s*\[?\{'[^'\n]*': "): "printed Python dicts",
    re.compile(r"\s*\\data\\\s+ngram +1 *="): "an ARPA language model",
}
_UNSPACED = "[\u0e00-\u0eff\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef]"
_PUNCTUATION = re.compile(
    rf"""(?m)(?<=[ $€£(])\d+(,\d+)+\b|^\d+(,\d+)+(?= )|,["'”’](?= )|[,;|](?= |$)|(?<={_UNSPACED})[,;]"""
    r"|(?<=[a-z_])::(?=[a-z_])"
)
"""These separate no cells: they are in a number, before a space or a closing quote, after Chinese, or in C++."""
_TIME = re.compile(r"\d{9,10}(\d{3})?|\d+[-/.]\d+[-/.]\d+.*")
_NUMBER = re.compile(r"[-+]?[\d.]+")


def require_running_text(source: Input, decoding: Decoding) -> None:
    """Refuse an input whose start shows that its words would mean nothing, unless `-as-text 1` is given."""
    head = source.peek(TEXT_BYTES)
    if signatures.PARQUET.match(head):
        columns = ""
        with suppress(Error):
            columns = f"; its columns are {listed(Parquet(source, Tables()).titles)}"
        raise Error(f"{source.name} is a Parquet file; name the column of the text with -column{columns}")
    require_text(source, decoding.encoding)
    if not getattr(decoding, "as_text", False) and (found := _description(source.name, head, decoding)):
        override = "; -as-text 1 reads it as it is" if hasattr(decoding, "as_text") else ""
        raise Error(f"{source.name} looks like {found}{override}")


def _description(name: str, head: bytes, decoding: Decoding) -> str | None:
    """Return what a file that starts with `head` looks like and what to do about it, or None for running text."""
    if not signatures.is_wide(decoding.encoding) and signatures.looks_binary(head):
        if re.match(rb"\d+ \d+\n", head):
            return "a file of vectors, and text is expected here; check the order of the arguments"
        return "binary data, not text; leave the file out, or if it is UTF-16, pass -encoding utf-16-le"
    try:
        text = head.decode(decoding.encoding, "replace").lstrip("\ufeff").replace("\0", " ")
    except UnicodeError:  # A few codecs, such as idna, replace nothing.
        return None
    text = io.StringIO(text, newline=None).read()
    if JSON_START.match(text):
        keys = re.findall(r'"([^"\n]*)"\s*:', text)
        with suppress(Error):
            keys = list(map(".".join, field_paths(next(json_objects(name, [text]))[0])))
        return f"JSON with the fields {listed(list(dict.fromkeys(keys)))}; name that of the text with -column"
    if what := next((what for pattern, what in _OTHER_FILES.items() if pattern.match(text)), None):
        return f"{what}, and text is expected here; check the order of the arguments"
    if re.match(rf"(.*\s)?{re.escape(getattr(decoding, 'label', '__label__'))}[^\s,;]+\s", text):
        return None
    lines = list(filter(str.strip, io.StringIO(text)))[: -1 if len(head) == TEXT_BYTES else None]
    is_named_table = uncompressed_name(name).suffix.lower() in (".csv", ".tsv")
    for delimiter in (each for each in DELIMITERS if each in text and not _is_in_names(each, lines)):
        bare = lines if is_named_table else (_PUNCTUATION.sub(" ", line) for line in lines)
        every = parsed(bare, delimiter) if delimiter != "\t" else (line.split("\t") for line in lines)
        rows = list(islice(every, _SAMPLE_ROWS))
        if width := _table_width(rows, delimiter, is_named_table):
            titles = next((row for row in parsed(lines, delimiter) if len(row) >= width), [])
            return (
                f"a table whose first row is {listed(titles)}; name the column of the text with -column, "
                "or if that row is data, pass -header 0 and the column's number"
            )
        if delimiter in ",;|" and _are_lists(rows, lines, delimiter, is_named_table):
            return f"lists of items; pass -delimiter {quote(delimiter)} to make a word of each"
    if is_named_table and len(lines) > 2 and " " not in lines[0] and all(" " in line for line in lines[1:3]):
        return f"a table with the one column {listed([lines[0].strip()])}; name it with -column"
    return None


def _is_in_names(delimiter: str, lines: list[str]) -> bool:
    """Return whether the lines are a graph's walks, with names such as `Gene::7`: all equally long, and full of it."""
    rows = [line.split() for line in lines[:_SAMPLE_ROWS]]
    with_it = sum(delimiter in word for row in rows for word in row)
    return len(set(map(len, rows))) == 1 and len(rows[0]) >= _SHORTEST_WALK and 4 * with_it > sum(map(len, rows))


def _table_width(rows: list[list[str]], delimiter: str, is_named_table: bool) -> int:
    """Return the number of cells that nearly all rows have, or 0 if they are no table's."""
    if len(rows) < 2 or (len(rows) == 2 and " " in "".join(rows[0]) and not is_named_table):
        return 0  # Two lines prove little without a header.
    width, count = Counter(len(row) if filled(row) > 1 else 1 for row in rows).most_common(1)[0]
    if width == 1 or count < (0.7 if is_named_table else 0.8) * len(rows):
        return 0
    if delimiter == "\t" and not is_named_table and not any(" " in cell.strip() for row in rows for cell in row):
        # Tabs may separate words or ids. In a table, a column differs in kind from its title or from its neighbours.
        kinds = [[_kind(cell.strip()) for cell in row] for row in rows if len(row) == width]
        columns = [set(column) for column in zip(*kinds[1:], strict=True)]
        even = {kind for column in columns if len(column) == 1 for kind in column}
        return width if len(even) > 1 or (set(kinds[0]) == {"word"} and even - {"word"}) else 0
    return width


def _kind(cell: str) -> str:
    return "time" if _TIME.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else "word"


def _are_lists(rows: list[list[str]], lines: list[str], delimiter: str, is_named_table: bool) -> bool:
    """Return whether most lines are short items with a bare `delimiter` between them, as in a file of baskets."""
    is_short = all(len(cell.split()) <= 6 for row in rows for cell in row)
    has_prose = not is_named_table and any(f"{delimiter} " in line for line in lines)
    return len(rows) > 2 and is_short and not has_prose and sum(filled(row) > 1 for row in rows) > 0.6 * len(rows)

"""Warning of a corpus that decodes as text but is not running text: JSON, a table, or vectors."""

import csv
import io
import os
import re
from collections import Counter
from itertools import islice

from w2v.streams import Input, signatures
from w2v.streams.text import TEXT_BYTES

_MAX_FILES_PER_SUFFIX = 100
"""Only this many files with the same suffix are checked, which keeps a folder of a million small files fast."""
_SAMPLE_ROWS = 50

_JSON = re.compile(r'[\s\[]*\{\s*"[^"\n]*"\s*:|[\s\[]*\[\s*"[^"\n]*"\s*,\s*"')
_VECTORS = re.compile(r"\d+ \d+\s*\n\S+( -?\d\.\d+(e-?\d+)?){2}")
_COMMAS_OF_PROSE = re.compile(r"""(?m)(?<=[ $€£(])\d+(,\d+)+\b|^\d+(,\d+)+(?= )|,["'”’](?= )""")
"""These commas have no space after them, yet separate no cells: they are inside a number or before a closing quote."""


class StructureWarnings:
    """A check of the start of a corpus's files, which gives one warning for each kind of structure that it finds."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._files_by_suffix: Counter[str] = Counter()
        self._found: set[str | None] = {None}

    def look_at(self, source: Input) -> str | None:
        """Return the warning that `source` deserves, unless an earlier file got the same."""
        suffix = os.path.splitext(source.name)[1]
        self._files_by_suffix[suffix] += 1
        if self._files_by_suffix[suffix] > _MAX_FILES_PER_SUFFIX:
            return None
        if (structure := _structure(source.peek(TEXT_BYTES), self._encoding)) in self._found:
            return None
        self._found.add(structure)
        return f"{source.name} looks like {structure}"


def _structure(head: bytes, encoding: str) -> str | None:
    """Return what a file that starts with `head` looks like, with the harm and the remedy, or None for prose."""
    if not signatures.is_wide(encoding) and signatures.looks_binary(head):
        return "binary data or UTF-16, so its words may mean nothing; leave it out, or name its -encoding"
    try:
        text = head.decode(encoding, "replace").lstrip("\ufeff")
    except UnicodeError:  # A few codecs, such as idna, replace nothing.
        return None
    if _JSON.match(text):
        return "JSON or JSON Lines, so its keys and escapes count as words; name the key of the text with -column"
    if _VECTORS.match(text):
        return "a file of vectors, so its numbers count as words; to continue training them, pass it as -init"
    if any(_is_table(text, delimiter, is_whole=len(head) < TEXT_BYTES) for delimiter in ",;\t"):
        return "a CSV or TSV table, so all of its columns count as words; name the column of the text with -column"
    return None


def _is_table(text: str, delimiter: str, is_whole: bool) -> bool:
    """Return whether nearly all of the first rows have the same number of cells, and more than one."""
    if delimiter not in text:
        return False
    lines = io.StringIO(_COMMAS_OF_PROSE.sub("", text), newline="")
    try:
        rows = list(islice((row for row in csv.reader(lines, delimiter=delimiter) if any(row)), _SAMPLE_ROWS))
    except csv.Error:
        return False
    rows = rows if is_whole else rows[:-1]
    if len(rows) < 2 or (len(rows) == 2 and " " in "".join(rows[0])):  # Two lines prove little without a header.
        return False
    if delimiter == "\t" and not any(" " in cell for row in rows for cell in row):  # Tabs may separate words.
        return False
    width, count = Counter(map(_width, rows)).most_common(1)[0]
    return width > 1 and count >= 0.8 * len(rows)


def _width(row: list[str]) -> int:
    """Return the number of cells in a row. A delimiter before a space, or at either end of a line, is prose."""
    cells = row[:1] + [cell for cell in row[1:] if not cell.startswith(" ")]
    return len(cells) if sum(1 for cell in cells if cell) > 1 else 1

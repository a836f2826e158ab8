"""Reading vectors as text: word2vec's and fastText's, which have a header, and GloVe's, which has none."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from w2v.arrays import Ints
from w2v.errors import Error
from w2v.formats import text_row
from w2v.formats.reading import HeaderLine, PeekedFile, RowCollector
from w2v.formats.text_row import BLANKS, BadRow
from w2v.model import Model

COMPILED_FROM = 1 << 22
"""Python parses fewer bytes than this in less time than Numba takes to import."""
_LONGEST_LINE = 1 << 22
_LINE = re.compile(rb"^[ \t]*[^ \t\n].*", re.MULTILINE)
_SAMPLE_LINES = 20
_LINES_IN_WORD = 8


def read_text_vectors(source: PeekedFile) -> Model:
    """Read a text file of vectors, with or without a header."""
    return _Reader(source).read()


class _Reader:
    """Reads one file a block of lines at a time. The kernel parses the plain rows of a large file."""

    def __init__(self, source: PeekedFile) -> None:
        self._source = source
        self._block = b""
        self._lines_before = 0
        self._bytes_before = 0
        self._guess = ""
        """The first guess that the reader had to make, as a warning."""
        self._unfinished: Error | None = None
        """While a word with a line break is being read, the error for its first line, should no values follow."""
        self._unfinished_lines = 0
        self._first_unfinished: Error | None = None

    def read(self) -> Model:
        blocks = self._blocks()
        first = next((block for block in blocks if block.strip()), None)
        if first is None:
            raise Error(f"{self._source.name} is empty")
        header = HeaderLine.find(first)
        if header and (header.words, header.size) == (0, 1):  # pandas numbers two columns so.
            header = None
        size, at = (header.size, header.end) if header else self._size_and_start()
        rows = RowCollector(self._source, size, header.words if header else None, 2 * size + 1)
        for _ in chain([first], blocks):
            self._add_rows(at, size, rows)
            at = 0
            if rows.full:
                break
        if self._first_unfinished and (rows.incomplete or (self._unfinished and not rows.full)):
            raise self._unfinished or self._first_unfinished
        return rows.finish(self._location(len(self._block) - 1), "text" if header else "glove", self._guess)

    def _blocks(self) -> Iterator[bytes]:
        """Yield blocks of whole lines, each line ending in LF. The current one is kept, to find an error's line."""
        rest = b""
        for block in _without_byte_order_mark(self._source.blocks()):
            block = rest + block
            # A last CR may be half of a CRLF.
            cut = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
            block, rest = block[:cut], block[cut:]
            if block:
                yield self._advance(block)
            if len(rest) > _LONGEST_LINE:
                raise Error(f"{self._location(len(self._block))}: this is not a vector file; the line is far too long")
        if rest:
            if text_row.stops_inside_a_number(rest):
                raise Error(f"{self._location(len(self._block))}: the file is cut off inside a number; copy it again")
            yield self._advance(rest + b"\n")

    def _advance(self, block: bytes) -> bytes:
        self._lines_before += int(np.count_nonzero(np.frombuffer(self._block, np.uint8) == ord("\n")))
        self._bytes_before += len(self._block)
        self._block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
        return self._block

    def _location(self, offset: int) -> str:
        line = self._lines_before + self._block.count(b"\n", 0, offset) + 1
        return f"{self._source.name}, line {line}"

    def _size_and_start(self) -> tuple[int, int]:
        """Return the size of the vectors in a file with no header, and the offset of its first row."""
        found = list(islice(_LINE.finditer(self._block), _SAMPLE_LINES))
        if text_row.names_columns([line[0] for line in found]):
            self._guess = (
                f"{self._location(found.pop(0).start())}: taking this line for a header that names the columns"
            )
        try:
            return text_row.size_without_header([line[0] for line in found]), found[0].start()
        except BadRow as fault:
            raise Error(f"{self._location(found[0].start())}: {fault}") from None

    def _add_rows(self, at: int, size: int, rows: RowCollector) -> None:
        """Parse the current block from the offset `at` on, and add its rows to `rows`."""
        block = self._block
        values = np.empty((len(block) // (2 * size) + 1, size), np.float32)
        bounds = np.empty((len(values), 2), np.int64)
        count = 0
        compiled = max(self._source.stored_bytes or 0, self._bytes_before) >= COMPILED_FROM
        while at < len(block):
            if compiled and not self._unfinished:
                from w2v.formats.text_kernels import parse_rows

                parsed, at = parse_rows(np.frombuffer(block, np.uint8), at, values[count:], bounds[count:])
                count += parsed
            line = block[at : block.find(b"\n", at) + 1][:-1]
            if line.strip(BLANKS) and (row := self._parse_row(line, at, size)):
                word, vector = row
                start = at + line.index(word)
                with np.errstate(over="ignore"):  # The collector refuses the infinity.
                    values[count], bounds[count] = vector, (start, start + len(word))
                count += 1
            at += len(line) + 1
        words = [block[start:end] for start, end in bounds[:count].tolist()]
        rows.add(words, values[:count], lambda row: self._location(bounds[row, 0]), _trimmed(block, bounds[:count]))

    def _parse_row(self, line: bytes, at: int, size: int) -> tuple[bytes, list[float]] | None:
        """Return a line's word and values, or None for the start of a word with a line break, which is made empty."""
        try:
            word, vector = text_row.parse_row(line, size)
        except BadRow as fault:
            error = Error(f"{self._location(at)}: {fault}")
            if not text_row.starts_word(line) or (self._unfinished and self._unfinished_lines >= _LINES_IN_WORD):
                raise self._unfinished or error from None
            self._unfinished_lines = self._unfinished_lines + 1 if self._unfinished else 1
            self._unfinished = self._unfinished or error
            self._first_unfinished = self._first_unfinished or error
            return None
        if self._unfinished:
            word, self._unfinished = b"", None
        if not self._guess and text_row.count_values(word) and text_row.size_after_tab(line) != size:
            shown = word.decode(errors="replace")
            self._guess = f"{self._location(at)}: taking '{shown}' for a word, not its end for a value"
        return word, vector


def _trimmed(block: bytes, bounds: Ints) -> list[int]:
    """Return the rows whose word follows a blank or an empty line, or is followed by more than one blank."""
    text, (starts, ends) = np.frombuffer(block, np.uint8), bounds.T
    before, further, after = text[starts - 1], text[starts - 2], text[ends + 1]  # A block ends with LF.
    trimmed = (before != ord("\n")) | (further == ord("\n")) | (after == ord(" ")) | (after == ord("\t"))
    return [int(row) for row in np.flatnonzero(trimmed)]


def _without_byte_order_mark(blocks: Iterable[bytes]) -> Iterator[bytes]:
    for number, block in enumerate(blocks):
        yield block if number else block.removeprefix(codecs.BOM_UTF8)

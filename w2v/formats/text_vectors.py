"""Reading vectors as text: word2vec's and fastText's, which have a header, and GloVe's, which has none."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from w2v import report
from w2v.errors import Error
from w2v.formats import text_row
from w2v.formats.rows import Header, RowCollector
from w2v.formats.text_row import BLANKS, BadRow
from w2v.formats.vector_file import Source, VectorFile

COMPILED_FROM = 1 << 22
"""Python parses fewer bytes than this in less time than Numba takes to import."""
_LONGEST_LINE = 1 << 22


def read_text_vectors(source: Source) -> VectorFile:
    return _Reader(source).read()


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._block = b""
        self._lines_before = 0
        self._bytes_before = 0
        self._doubted = False

    def read(self) -> VectorFile:
        blocks = self._blocks()
        first = next((block for block in blocks if block.strip()), None)
        if first is None:
            raise Error(f"{self._source.name} is empty")
        header = Header.find(first)
        size = header.size if header else self._first_size()
        rows = RowCollector(self._source, size, header.words if header else None, 2 * size + 1)
        at = header.end if header else 0
        for _ in chain([first], blocks):
            self._add_rows(at, size, rows)
            at = 0
            if rows.full:
                break
        return VectorFile(rows.finish(self._place(len(self._block) - 1)), "text" if header else "glove")

    def _blocks(self) -> Iterator[bytes]:
        """Runs of whole lines, each line ending in LF. The current one is kept, to find the line of an error."""
        rest = b""
        for block in _without_mark(self._source.blocks()):
            block = rest + block
            # A last CR may be half of a CRLF.
            cut = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
            block, rest = block[:cut], block[cut:]
            if block:
                yield self._advance(block)
            if len(rest) > _LONGEST_LINE:
                raise Error(f"{self._place(len(self._block))}: this is not a vector file; the line is far too long")
        if rest:
            if text_row.stops_inside_a_number(rest):
                raise Error(f"{self._place(len(self._block))}: the file is cut off inside a number; copy it again")
            yield self._advance(rest + b"\n")

    def _advance(self, block: bytes) -> bytes:
        self._lines_before += int(np.count_nonzero(np.frombuffer(self._block, np.uint8) == ord("\n")))
        self._bytes_before += len(self._block)
        self._block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
        return self._block

    def _place(self, offset: int) -> str:
        line = self._lines_before + self._block.count(b"\n", 0, offset) + 1
        return f"{self._source.name}, line {line}"

    def _first_size(self) -> int:
        start = len(self._block) - len(self._block.lstrip())
        try:
            return text_row.size_without_header(self._block[start : self._block.index(b"\n", start)])
        except BadRow as fault:
            raise Error(f"{self._place(start)}: {fault}") from None

    def _add_rows(self, at: int, size: int, rows: RowCollector) -> None:
        block = self._block
        values = np.empty((len(block) // (2 * size) + 1, size), np.float32)
        bounds = np.empty((len(values), 2), np.int64)
        count = 0
        compiled = max(self._source.stored_bytes or 0, self._bytes_before) >= COMPILED_FROM
        while at < len(block):
            if compiled:
                from w2v.formats.parsing_kernel import parse_rows

                parsed, at = parse_rows(np.frombuffer(block, np.uint8), at, values[count:], bounds[count:])
                count += parsed
            line = block[at : block.find(b"\n", at) + 1][:-1]
            if line.strip(BLANKS):
                word, vector = self._parse_row(line, at, size)
                start = at + line.index(word)
                with np.errstate(over="ignore"):  # The collector refuses the infinity.
                    values[count], bounds[count] = vector, (start, start + len(word))
                count += 1
            at += len(line) + 1
        words = [block[start:end] for start, end in bounds[:count].tolist()]
        rows.add(words, values[:count], lambda row: self._place(bounds[row, 0]))

    def _parse_row(self, line: bytes, at: int, size: int) -> tuple[bytes, list[float]]:
        try:
            word, vector = text_row.parse_row(line, size)
        except BadRow as fault:
            raise Error(f"{self._place(at)}: {fault}") from None
        if not self._doubted and text_row.count_values(word):
            self._doubted = True
            report.warning(
                f"{self._place(at)}: taking '{word.decode(errors='replace')}' for a word, not its end for a value"
            )
        return word, vector


def _without_mark(blocks: Iterable[bytes]) -> Iterator[bytes]:
    for number, block in enumerate(blocks):
        yield block if number else block.removeprefix(codecs.BOM_UTF8)

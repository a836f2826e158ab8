"""Reading word2vec's binary layout: after the header, each word, a space, its float32 values, and often an LF.

gensim also writes words that have spaces in them, and the layout does not mark where those end. Taking the first space
for the end shifts the values by some bytes, which gives them odd exponents and puts stray bytes before the next word.
So a block of rows is split at the first spaces, and only a block with those signs is read again row by row.
"""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats
from w2v.corpus.blocks import LONGEST_WORD_BYTES
from w2v.errors import Error
from w2v.formats.reading import HeaderLine, PeekedFile, RowCollector
from w2v.model import Model
from w2v.vectors.search import Rows

_LONGEST_WORD = 1 << 16
_LOOKAHEAD = 2 * LONGEST_WORD_BYTES + 4
"""The bytes needed to find a word's end, besides the values of two rows: the rest of that word, and the next word."""
_SMALLEST, _LARGEST = 1e-10, 1e6
"""Trained values are zero or lie between these magnitudes. Four misaligned bytes do so only once in five times."""
_COLUMNS_CHECKED = 16
_WHOLE_LINE, _WORD, _NO_WORD = range(3)
_CONTROL = bytes([*range(0x09), *range(0x0E, 0x20)])
_ZEROS = bytes(2)
"""These bytes occur in round numbers and in a file's holes, and never in a word."""
_NOT_IN_WORDS = re.compile(rb"[\0\n]")


class _Split(NamedTuple):
    """The complete rows in some bytes."""

    words: list[bytes]
    spaces: Rows
    """The offset of the space after each word."""
    trimmed: list[int]
    """The rows whose word follows an LF, in a file that does not end its rows with one."""


def read_binary(source: PeekedFile, header: HeaderLine) -> Model:
    """Read the rows that follow `header`."""
    return _Reader(source, header).read()


class _Reader:
    """Reads one file a block at a time, and carries an unfinished row over to the next block."""

    def __init__(self, source: PeekedFile, header: HeaderLine) -> None:
        self._source, self._header, self._width = source, header, 4 * header.size
        self._data = b""
        self._offset = 0
        """Where `_data` starts in the file."""

    def read(self) -> Model:
        header, width = self._header, self._width
        rows = RowCollector(self._source, header.size, header.words, width + 1)
        at = header.end
        for block in chain(self._source.blocks(), [b""]):
            self._data += block
            last_space = len(self._data) - width - 1 - (width + _LOOKAHEAD if block else 0)
            split = self._at_first_spaces(at, last_space) if block and last_space >= at else None
            split = split or self._row_by_row(at, last_space)
            if split.words:
                self._add(rows, split)
                at = int(split.spaces[-1]) + 1 + width
            self._data, self._offset, at = self._data[at:], self._offset + at, 0
            if rows.full:
                break
            if len(self._data) > 2 * width + _LONGEST_WORD + _LOOKAHEAD:
                raise self._misaligned(0)
        if not block and rows.count >= header.words and self._data.strip():
            raise self._misaligned(0)
        return rows.finish(self._location(len(self._data)), "binary")

    def _add(self, rows: RowCollector, split: _Split) -> None:
        words, spaces, trimmed = split
        values = self._values(spaces, self._header.size)
        rows.add(words, values, lambda row: self._location(spaces[row] - len(words[row])), trimmed)

    def _at_first_spaces(self, at: int, last_space: int) -> _Split | None:
        """Split the rows from `at` on as if no word had a space in it. Return None on any sign that this is wrong."""
        # One search finds every word. Its second branch takes the unfinished row, or that is retried at each byte.
        joined = b"".join(re.compile(rb"([^ ]* ).{%d}|.+" % self._width, re.DOTALL).findall(self._data, at))
        ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == ord(" "))
        spaces = at + ends + self._width * np.arange(len(ends))
        text = (b" " + joined).replace(b" \r\n", b" ").replace(b" \n", b" ")
        ends_rows_alike = joined.count(b"\n") in (0, len(ends) - (0 if self._offset else 1))
        if not ends_rows_alike or b"\n" in text or b"  " in text or not self._is_text(text):
            return None
        if _implausible(self._values(spaces, min(self._header.size, _COLUMNS_CHECKED))).any():
            return None
        count = int(np.searchsorted(spaces, last_space, "right"))
        return _Split(text.split(b" ")[1 : count + 1], spaces[:count], [])

    def _row_by_row(self, at: int, last_space: int) -> _Split:
        """Split the rows from `at` on, as far as `last_space`. A word that is blank or has LF or NUL is made empty."""
        data = self._data
        words: list[bytes] = []
        spaces, trimmed = [], []
        while 0 <= (space := data.find(b" ", at)) <= last_space:
            start = self._after_line_end(at)
            space = self._end_of_word(space)
            word, end = data[start:space], space + 1 + self._width
            if _NOT_IN_WORDS.search(word):
                # A wrong size in the header puts values where words should be, and soon they are no text.
                if _ZEROS in word or not self._is_text(word.translate(None, _CONTROL)):
                    raise self._misaligned(start)
                word = b""
            if start > at and self._after_line_end(end) == end:
                trimmed.append(len(words))
            words.append(word if word.strip(b" ") else b"")
            spaces.append(space)
            at = end
        return _Split(words, np.array(spaces, np.intp), trimmed)

    def _end_of_word(self, first_space: int) -> int:
        """Return the space that ends a word: the first, unless only a later one has plausible values after it."""
        rest = self._data[first_space : min(first_space + LONGEST_WORD_BYTES, len(self._data) - self._width)]
        try:
            rest.decode(self._source.word_encoding)
        except UnicodeDecodeError as error:
            rest = rest[: error.start]
        rest = rest.partition(_ZEROS)[0]
        if rest.count(b" ") == 1:
            return first_space
        spaces = [first_space + space.start() for space in re.finditer(b" ", rest)]
        odd = _implausible(self._values(np.array(spaces), self._header.size)).sum(axis=1).tolist()
        misfit = [self._misfit(space + 1 + self._width) for space in spaces]
        max_odd = min(odd[0], self._header.size // 20)
        rivals = [n for n in range(1, len(spaces)) if odd[n] <= max_odd and misfit[n] <= misfit[0]]
        return spaces[min([0, *rivals], key=lambda n: (odd[n], misfit[n] == _NO_WORD))]

    def _misfit(self, end: int) -> int:
        """Return a penalty that grows as the bytes after `end` look less like a row, or like the file's end."""
        start = self._after_line_end(end)
        if start == len(self._data):
            return _WHOLE_LINE
        word, space, _ = self._data[start : start + LONGEST_WORD_BYTES].partition(b" ")
        if not space or not self._is_text(word):
            return _NO_WORD
        next_end = start + len(word) + 1 + self._width
        return _WHOLE_LINE if start > end and self._after_line_end(next_end) > next_end else _WORD

    def _after_line_end(self, at: int) -> int:
        return at + (1 if self._data.startswith(b"\n", at) else 2 if self._data.startswith(b"\r\n", at) else 0)

    def _is_text(self, spelling: bytes) -> bool:
        try:
            spelling.decode(self._source.word_encoding)
        except UnicodeError:
            return False
        return spelling.translate(None, _CONTROL) == spelling

    def _values(self, spaces: Rows, columns: int) -> Floats:
        """Return the first values after each of some spaces."""
        count = len(self._data) - 4 * columns + 1
        every_offset: NDArray[np.void] = np.ndarray(count, f"V{4 * columns}", self._data, strides=1)
        return every_offset[spaces + 1].view("<f4").reshape(-1, columns)

    def _location(self, at: int) -> str:
        return f"{self._source.name}, byte {self._offset + at:,}"

    def _misaligned(self, at: int) -> Error:
        return Error(
            f"{self._location(at)}: this is neither a row nor the end; the file is damaged, or its header "
            f"({self._header.words:,} words of size {self._header.size:,}) is wrong, or a word before has a space in it"
        )


def _implausible(values: Floats) -> NDArray[np.bool_]:
    """Return which of the values have a size that training hardly ever gives."""
    sizes = np.abs(values)
    odd: NDArray[np.bool_] = ~(sizes < _LARGEST) | ((sizes < _SMALLEST) & (sizes > 0))
    return odd

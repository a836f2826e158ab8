"""Reading word2vec's binary layout: after the header, each word, a space, its float32 values, and often an LF."""

import re

import numpy as np
from numpy.typing import NDArray

from w2v.embeddings.search import Rows
from w2v.errors import Error
from w2v.formats.rows import Header, RowCollector
from w2v.formats.vector_file import Source, VectorFile

_LONGEST_WORD = 1 << 16
_NOT_IN_WORDS = re.compile(rb"[\0\n]")


def read_binary(source: Source, header: Header) -> VectorFile:
    width = 4 * header.size
    rows = RowCollector(source, header.size, header.words, width + 2)
    data, offset, at = b"", 0, header.end

    def place(row: int) -> str:
        return f"{source.name}, byte {offset + spaces[row] - len(words[row]):,}"

    for block in source.blocks():
        data += block
        words, spaces, at = _whole_rows(data, at, width)
        # A wrong size in the header puts values where words should be, and soon one of them holds such a byte.
        if not all(words) or _NOT_IN_WORDS.search(b"".join(words)):
            raise _misaligned(place(next(row for row, word in enumerate(words) if not _is_word(word))), header)
        if words:
            every_offset: NDArray[np.void] = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=1)
            rows.add(words, every_offset[spaces + 1].view("<f4").reshape(-1, header.size), place)
        data, offset, at = data[at:], offset + at, 0
        if rows.full:
            break
        if len(data) > width + _LONGEST_WORD:
            raise _misaligned(f"{source.name}, byte {offset:,}", header)
    if rows.count == header.words and data.strip():
        raise _misaligned(f"{source.name}, byte {offset:,}", header)
    return VectorFile(rows.finish(f"{source.name}, byte {offset + len(data):,}"), "binary")


def _whole_rows(data: bytes, at: int, width: int) -> tuple[list[bytes], Rows, int]:
    """The words of the complete rows from `at` on, the offset of the space after each, and where the last ends."""
    # One search finds every word. Its second branch swallows the unfinished row, which would be retried at each byte.
    row = re.compile(rb"([^ ]* ).{%d}|.+" % width, re.DOTALL) if len(data) > width else None
    joined = b"".join(row.findall(data, at)) if row else b""
    ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == ord(" "))
    words = (b" " + joined).replace(b" \r\n", b" ").replace(b" \n", b" ").split(b" ")[1:-1]
    return words, at + ends + width * np.arange(len(ends)), at + len(joined) + width * len(ends)


def _is_word(spelling: bytes) -> bool:
    return bool(spelling) and not _NOT_IN_WORDS.search(spelling)


def _misaligned(place: str, header: Header) -> Error:
    return Error(
        f"{place}: this is neither a row nor the end; the file is damaged, or its header ({header.words:,} words "
        f"of size {header.size:,}) is wrong"
    )

"""Writing the C tool's text, binary and class files, and GloVe's text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO

import numpy as np

from w2v.embeddings.search import Floats, Rows, blocks
from w2v.errors import Error
from w2v.formats import text_row
from w2v.formats.printing import printed_rows

_ROW_ENDS = {"text": b" \n", "binary": b"\n", "glove": b"\n"}
_SEPARATORS = {"binary": " \0", "projector": "\t"}
_ROWS_AT_ONCE = 256


def write_vectors(stream: BinaryIO, words: Sequence[str], matrix: Floats, format: str) -> None:
    """Write `text`, `binary` or `glove`. The matrix may be a view of padded rows; it is never copied whole."""
    refuse_unwritable(words, matrix, format)
    if format != "glove":
        stream.write(b"%d %d\n" % matrix.shape)
    rows = _binary_rows(matrix) if format == "binary" else printed_rows(matrix)
    end = _ROW_ENDS[format]
    write_lines(stream, (word.encode() + row + end for word, row in zip(words, rows, strict=True)))


def write_classes(stream: BinaryIO, words: Sequence[str], classes: Rows) -> None:
    write_lines(stream, (f"{word} {number}\n".encode() for word, number in zip(words, classes.tolist(), strict=True)))


def write_lines(stream: BinaryIO, lines: Iterable[bytes]) -> None:
    """In batches, since a compressor is slow to call for each line."""
    remaining = iter(lines)
    while batch := b"".join(islice(remaining, _ROWS_AT_ONCE)):
        stream.write(batch)


def refuse_unwritable(words: Sequence[str], matrix: Floats, format: str) -> None:
    """Refuse, before the first byte, what would not be read back as it is."""
    for rows in blocks(matrix):
        if not (finite := np.isfinite(matrix[rows])).all():
            word = words[rows.start + int(finite.all(axis=1).argmin())]
            raise Error(f"the vector of '{word}' holds NaN or infinity, so nothing is written")
    letters = "".join(words)
    if not all(words) or any(separator in letters for separator in " \t\r\n\0"):
        for word in words:
            if not _can_hold(format, word):
                remedy = "; -format text can" if _can_hold("text", word) else ""
                raise Error(f"the {format} format cannot hold the word {word!r}{remedy}")


def _can_hold(format: str, word: str) -> bool:
    if not word or any(separator in word for separator in "\r\n" + _SEPARATORS.get(format, "")):
        return False
    return format not in ("text", "glove") or text_row.can_hold(word)


def _binary_rows(matrix: Floats) -> Iterator[bytes]:
    for rows in blocks(matrix):
        yield from (b" " + row.tobytes() for row in np.asarray(matrix[rows], "<f4"))

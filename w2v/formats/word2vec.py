"""Writing the C tool's text, binary and class files, and GloVe's text."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from w2v.arrays import Floats
from w2v.embeddings.search import Rows, blocks
from w2v.errors import Error
from w2v.formats import text_row
from w2v.formats.printing import printed_lines


def write_vectors(stream: BinaryIO, words: Sequence[str], matrix: Floats, format: str) -> None:
    """Write `text`, `binary` or `glove`. The matrix may be a view of padded rows; it is never copied whole."""
    refuse_unwritable(words, matrix, format, " \0\r\n" if format == "binary" else "\r\n")
    if format != "glove":
        stream.write(b"%d %d\n" % matrix.shape)
    end = " \n" if format == "text" else "\n"
    for piece in _binary_rows(words, matrix) if format == "binary" else printed_lines(words, matrix, end=end):
        stream.write(piece)


def write_classes(stream: BinaryIO, words: Sequence[str], classes: Rows) -> None:
    stream.write("".join(f"{word} {number}\n" for word, number in zip(words, classes.tolist(), strict=True)).encode())


def refuse_unwritable(words: Sequence[str], matrix: Floats, format: str, separators: str) -> None:
    """Refuse, before the first byte, what would not be read back as it is. No word may hold any of `separators`."""
    for rows in blocks(matrix):
        if not (finite := np.isfinite(matrix[rows])).all():
            word = words[rows.start + int(finite.all(axis=1).argmin())]
            raise Error(f"the vector of '{word}' holds NaN or infinity, so nothing is written")
    letters = "".join(words)
    if not all(words) or any(letter in letters for letter in " \t" + separators):
        for word in words:
            fits_text = text_row.can_hold(word)
            if not word or set(word) & set(separators) or (format in ("text", "glove") and not fits_text):
                remedy = "; -format text can" if fits_text else ""
                raise Error(f"the {format} format cannot hold the word {word!r}{remedy}")


def _binary_rows(words: Sequence[str], matrix: Floats) -> Iterator[bytes]:
    for rows in blocks(matrix, 1 << 16):
        values = np.ascontiguousarray(matrix[rows], "<f4").view(f"V{4 * matrix.shape[1]}").ravel().tolist()
        yield b"".join(b"%b %b\n" % (word.encode(), row) for word, row in zip(words[rows], values, strict=True))

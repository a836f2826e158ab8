"""Writing the C tool's text, binary and class files, and GloVe's text."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from w2v.arrays import Floats
from w2v.formats.printing import printed_lines
from w2v.formats.writable import refuse_infinite, runs_of_rows, spellings_for
from w2v.vectors.search import Rows, blocks


def write_vectors(stream: BinaryIO, words: Sequence[str], matrix: Floats, format: str) -> None:
    """Write `text`, `binary` or `glove`. The matrix may be a view of padded rows; it is never copied whole."""
    refuse_infinite(words, matrix)
    runs = runs_of_rows(spellings_for(format, words), matrix)
    if format != "glove":
        stream.write(b"%d %d\n" % (sum(len(rows) for _, rows in runs), matrix.shape[1]))
    end = " \n" if format == "text" else "\n"
    for run in runs:
        for piece in _binary_rows(*run) if format == "binary" else printed_lines(*run, end=end):
            stream.write(piece)


def write_classes(stream: BinaryIO, words: Sequence[str], classes: Rows) -> None:
    rows = zip(spellings_for("classes", words), classes.tolist(), strict=True)
    stream.write("".join(f"{word} {number}\n" for word, number in rows if word is not None).encode())


def _binary_rows(words: Sequence[str], matrix: Floats) -> Iterator[bytes]:
    for rows in blocks(matrix, 1 << 16):
        values = np.ascontiguousarray(matrix[rows], "<f4").view(f"V{4 * matrix.shape[1]}").ravel().tolist()
        yield b"".join(b"%b %b\n" % (word.encode(), row) for word, row in zip(words[rows], values, strict=True))

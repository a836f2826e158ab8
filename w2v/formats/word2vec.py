"""Writing the C tool's text, binary and class files, and GloVe's text."""

import sys
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from w2v.arrays import Floats
from w2v.formats.writable import refuse_infinite, spans_of_rows, spellings_for
from w2v.model import Model
from w2v.parallel import ordered_map
from w2v.system.files import write_behind
from w2v.vectors.search import Rows, blocks

COMPILED_FROM = 1 << 20
"""Python prints fewer values than this in less time than Numba takes to import. A trainer has imported it already."""
_WRITTEN_BEHIND_FROM, _PIECES_AT_ONCE = 1 << 25, 16
"""A file of this many values goes to the disk while the rest is still being printed."""


def write_vectors(stream: BinaryIO, model: Model, format: str, workers: int = 1) -> None:
    """Write `text`, `binary` or `glove`. The matrix may be a view of padded rows; it is never copied whole."""
    words, matrix = model.words, model.vectors
    refuse_infinite(words, matrix)
    spans = spans_of_rows(spellings_for(format, words), matrix)
    if format != "glove":
        stream.write(b"%d %d\n" % (sum(len(rows) for _, rows in spans), matrix.shape[1]))
    end = " \n" if format == "text" else "\n"
    for span in spans:
        pieces = _binary_rows(*span) if format == "binary" else printed_lines(*span, end=end, workers=workers)
        for number, piece in enumerate(pieces, 1):
            stream.write(piece)
            if matrix.size >= _WRITTEN_BEHIND_FROM and not number % _PIECES_AT_ONCE:
                write_behind(stream)


def write_classes(stream: BinaryIO, words: Sequence[str], classes: Rows) -> None:
    """Write a line for each word with the number of its class, as the C tool's `-classes` does."""
    rows = zip(spellings_for("classes", words), classes.tolist(), strict=True)
    stream.write("".join(f"{word} {number}\n" for word, number in rows if word is not None).encode())


def _binary_rows(words: Sequence[str], matrix: Floats) -> Iterator[bytes]:
    for rows in blocks(matrix, 1 << 16):
        values = np.ascontiguousarray(matrix[rows], "<f4").view(f"V{4 * matrix.shape[1]}").ravel().tolist()
        yield b"".join(b"%b %b\n" % (word.encode(), row) for word, row in zip(words[rows], values, strict=True))


def printed_lines(
    words: Sequence[str] | None, matrix: Floats, separator: str = " ", end: str = "\n", workers: int = 1
) -> Iterator[bytes]:
    """Yield the rows as text with six decimals, many lines at a time. Each starts with its word if there are `words`.

    The values must be finite.
    """

    def printed(rows: slice) -> bytes:
        block = np.ascontiguousarray(matrix[rows], np.float32)
        starts = [""] * len(block) if words is None else [word + separator for word in words[rows]]
        compiled = _print_compiled(starts, block, separator, end) if is_large else None
        return compiled or _print_plainly(starts, block, separator, end)

    is_large = matrix.size >= COMPILED_FROM // (16 if "numba" in sys.modules else 1)
    return ordered_map(printed, blocks(matrix, 1 << 17), workers if is_large else 1)


def _print_plainly(starts: list[str], block: Floats, separator: str, end: str) -> bytes:
    layout = "%s" + separator.join(["%.6f"] * block.shape[1]) + end
    return "".join(layout % (start, *row) for start, row in zip(starts, block.tolist(), strict=True)).encode()


def _print_compiled(starts: list[str], block: Floats, separator: str, end: str) -> bytes | None:
    """Return the block's lines as the kernel prints them, or None if a value is too large for it."""
    from w2v.formats.text_kernels import MAX_PRINTED_BYTES, MAX_PRINTED_VALUE, print_rows

    if not max(block.max(), -block.min()) < MAX_PRINTED_VALUE:
        return None
    lines = np.frombuffer("\n".join([*starts, ""]).encode(), np.uint8)
    text = np.empty(len(lines) + block.size * MAX_PRINTED_BYTES + len(block) * len(end), np.uint8)
    return text[: print_rows(lines, block, ord(separator), np.frombuffer(end.encode(), np.uint8), text)].tobytes()

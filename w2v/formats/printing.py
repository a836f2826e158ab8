"""Vectors as text, with printf's six decimals."""

from collections.abc import Iterator, Sequence

import numpy as np

from w2v.arrays import Floats
from w2v.vectors.search import blocks

COMPILED_FROM = 1 << 20
"""Python prints fewer values than this in less time than Numba takes to import."""


def printed_lines(
    words: Sequence[str] | None, matrix: Floats, separator: str = " ", end: str = "\n"
) -> Iterator[bytes]:
    """A line for each row of finite values, after its word if there are words; many lines at a time."""
    for rows in blocks(matrix, 1 << 16):
        block = np.ascontiguousarray(matrix[rows], np.float32)
        starts = [""] * len(block) if words is None else [word + separator for word in words[rows]]
        compiled = _print_compiled(starts, block, separator, end) if matrix.size >= COMPILED_FROM else None
        yield compiled or _print_plainly(starts, block, separator, end)


def _print_plainly(starts: list[str], block: Floats, separator: str, end: str) -> bytes:
    layout = "%s" + separator.join(["%.6f"] * block.shape[1]) + end
    return "".join(layout % (start, *row) for start, row in zip(starts, block.tolist(), strict=True)).encode()


def _print_compiled(starts: list[str], block: Floats, separator: str, end: str) -> bytes | None:
    from w2v.formats.printing_kernel import LARGEST, WIDEST, print_rows

    if not max(block.max(), -block.min()) < LARGEST:
        return None
    lines = np.frombuffer("\n".join([*starts, ""]).encode(), np.uint8)
    text = np.empty(len(lines) + block.size * WIDEST + len(block) * len(end), np.uint8)
    return text[: print_rows(lines, block, ord(separator), np.frombuffer(end.encode(), np.uint8), text)].tobytes()

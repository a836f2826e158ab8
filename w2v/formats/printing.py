"""Vectors as text, with printf's six decimals."""

from collections.abc import Iterator, Sequence

import numpy as np

from w2v.embeddings.search import Floats, blocks

COMPILED_FROM = 1 << 20
"""Python prints fewer values than this in less time than Numba takes to import."""


def printed_rows(matrix: Floats, separator: bytes = b" ") -> Iterator[bytes]:
    """The text of each row of finite values, with a separator before every value."""
    for rows in blocks(matrix):
        block = np.ascontiguousarray(matrix[rows], np.float32)
        compiled = _print_compiled(block, separator) if matrix.size >= COMPILED_FROM else None
        layout = (separator + b"%.6f") * block.shape[1]
        yield from compiled or (layout % tuple(row) for row in block.tolist())


def _print_compiled(block: Floats, separator: bytes) -> Sequence[bytes] | None:
    from w2v.formats.printing_kernel import LARGEST, WIDEST, print_rows

    if not max(block.max(), -block.min()) < LARGEST:
        return None
    text, ends = np.empty(block.size * WIDEST, np.uint8), np.empty(len(block), np.int64)
    print_rows(block, ord(separator), text, ends)
    printed, bounds = text[: ends[-1]].tobytes(), ends.tolist()
    return [printed[start:end] for start, end in zip([0, *bounds], bounds, strict=False)]

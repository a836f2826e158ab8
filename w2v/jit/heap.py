"""Keeping the best few of many scored rows, in a heap whose first entry is the worst of them."""

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.jit.compiler import inlined
from w2v.jit.operations import part


@inlined
def replace_worst(scores: Floats, rows: Ints, score: np.float32, row: int) -> None:
    """Put a result in place of a heap's first, and sink it."""
    at = 0
    while 2 * at + 1 < len(scores):
        child = 2 * at + 1
        if child + 1 < len(scores) and _is_worse(scores[child + 1], rows[child + 1], scores[child], rows[child]):
            child += 1
        if not _is_worse(scores[child], rows[child], score, row):
            break
        scores[at], rows[at], at = scores[child], rows[child], child
    scores[at], rows[at] = score, row


@inlined
def sort_heap(scores: Floats, rows: Ints) -> None:
    """Turn a heap into a list with the best first."""
    for last in range(len(scores) - 1, 0, -1):
        worst, its_row = scores[0], rows[0]
        replace_worst(part(scores, 0, last), part(rows, 0, last), scores[last], rows[last])
        scores[last], rows[last] = worst, its_row


@inlined
def _is_worse(score: np.float32, row: int, other_score: np.float32, other_row: int) -> bool:
    """Return whether one result ranks below another. Of two equal scores, that of the later row does."""
    return bool(score < other_score or (score == other_score and row > other_row))

"""Counting in a stretch of the corpus that fits in memory.

An index lists where each word occurs. One word's row is then summed in a dense array, which stays in cache, so
there is no hash table and no list of single pairs.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Ids, Ints
from w2v.corpus.corpus import Corpus
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import prefetch
from w2v.jit.rows import address

_LOOK_AHEAD = 8


class Reach(NamedTuple):
    weights: Ints
    """What a pair adds, by its distance minus one."""
    left: bool
    """Whether earlier words are contexts too."""
    lower: bool
    """Whether cells above the diagonal are left out."""


class Segment(NamedTuple):
    tokens: Ids
    """With a margin on either side, whose words are contexts only."""
    starts: Ints
    positions: Ids
    """Word w stands at `positions[starts[w] : starts[w + 1]]`."""


class _Row(NamedTuple):
    sums: Ints
    touched: Ids
    """The columns whose sums are not 0."""


def read_segment(corpus: Corpus, start: int, stop: int, margin: int) -> Segment:
    offset = max(start - margin, 0)
    starts, positions = np.zeros(len(corpus.vocabulary) + 1, np.int64), np.empty(stop - start, np.int32)
    segment = Segment(corpus.tokens.read(offset, stop + margin), starts, positions)
    _index(segment, start - offset, stop - offset)
    return segment


def count_rows(segment: Segment, rows: Ints, reach: Reach) -> Ints:
    """A line (row * words + column, sum) for each cell of `rows` that is not 0, in no fixed order."""
    words = len(segment.starts) - 1
    pairs = (segment.starts[rows + 1] - segment.starts[rows]) * 2 * len(reach.weights)
    cells = np.empty((np.minimum(pairs, words).sum() + 1, 2), np.int64)
    row = _Row(np.zeros(words, np.int64), np.empty(words + 1, np.int32))
    return cells[: _count_rows(segment, rows, reach, row, cells)]


@kernel
def _index(segment: Segment, first: int, last: int) -> None:
    """A counting sort. `starts` holds each word's end at first, and falls to its start as the list fills."""
    tokens, starts, positions = segment
    for position in range(first, last):
        starts[tokens[position]] += 1
    for word in range(1, len(starts)):
        starts[word] += starts[word - 1]
    for position in range(last - 1, first - 1, -1):
        starts[tokens[position]] -= 1
        positions[starts[tokens[position]]] = position


@kernel
def _count_rows(segment: Segment, rows: Ints, reach: Reach, row: _Row, cells: Ints) -> int:
    tokens, starts, positions = segment
    filled = 0
    for word in rows:
        touched = 0
        for index in range(starts[word], starts[word + 1]):
            coming = address(tokens) + 4 * positions[min(index + _LOOK_AHEAD, len(positions) - 1)]
            prefetch(coming - 32)
            prefetch(coming + 32)
            touched = _add_side(tokens, positions[index], 1, reach.weights, row, touched)
            if reach.left:
                touched = _add_side(tokens, positions[index], -1, reach.weights, row, touched)
        for column in row.touched[:touched]:
            cells[filled, 0], cells[filled, 1] = word * len(row.sums) + column, row.sums[column]
            filled += (column <= word) | (not reach.lower)
            row.sums[column] = 0
    return filled


@inlined
def _add_side(tokens: Ids, position: int, direction: int, weights: Ints, row: _Row, touched: int) -> int:
    """Add the words on one side of a position, as far as its sentence goes."""
    for weight in weights:
        position += direction
        if not 0 <= position < len(tokens) or tokens[position] == 0:
            break
        column = np.uint32(tokens[position])
        row.touched[touched] = column
        touched += row.sums[column] == 0
        row.sums[column] += weight
    return touched

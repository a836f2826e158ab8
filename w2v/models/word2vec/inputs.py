"""Where the input vector of each position lives while the window passes over it.

A plain word's is its row of the matrix. A word made of several rows (subwords: Bojanowski et al. 2017), or of rows that
must not change (`-freeze`), is composed into a scratch row as it enters the window, and its change is added back as it
leaves. The step sees only addresses, and cannot tell the difference.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.corpus.subwords import SubwordRows
from w2v.jit.compiler import inlined
from w2v.jit.operations import keep_rolled, prefetch, prefetch_shared
from w2v.jit.rows import address, row_address, zero_rows
from w2v.jit.strips import Width, prefetch_strips, width_of
from w2v.models.word2vec.weights import Weights
from w2v.sgd.mean import Rows, mean_floats, spread_change, take_mean, take_snapshot
from w2v.sgd.private import Matrix, worker_row

_ROWS_AHEAD = 3
_REFRESH_PAIRS = 2000
"""A word that keeps recurring never leaves a wide window, so after about so many pairs all are composed anew."""


class Inputs(NamedTuple):
    """The input matrix as one worker sees it, and the scratch rows of the composed words."""

    matrix: Matrix
    addresses: Ints
    """The address of the input vector at each position of the chunk."""
    reach: int
    composes: bool
    parts: SubwordRows
    trainable_parts: SubwordRows
    means: Floats
    """A scratch row for each distinct word in the window."""
    slots: Ids
    """For each word of the vocabulary: its row of `means`, and how often it is in the window."""
    free_slots: Ids
    """A stack: its height, then the rows of `means` that are not in use."""


def new_inputs(matrix: Matrix, weights: Weights, reach: int, positions: int) -> Inputs:
    """Allocate what one worker needs for chunks of up to so many `positions`."""
    span, words = (2 * reach + 1, len(weights.parts.offsets) - 1) if weights.composes else (0, 0)
    return Inputs(
        matrix=matrix,
        addresses=np.zeros(positions + reach + _ROWS_AHEAD, np.int64),
        reach=reach,
        composes=weights.composes,
        parts=weights.parts,
        trainable_parts=weights.trainable_parts,
        means=zero_rows(span, mean_floats(width_of(weights.size))),
        slots=np.zeros((words, 2), np.int32),
        free_slots=np.array([span, *range(span)], np.int32),
    )


class ActiveRange(NamedTuple):
    """The positions whose composed words have a scratch row."""

    start: int
    stop: int
    refreshed: int
    """The center at which it was last empty."""


@inlined
def locate(inputs: Inputs, words: Ids) -> None:
    """Store each position's row address. For composed words, `slide` does this instead."""
    for position in range(0 if inputs.composes else len(words)):
        inputs.addresses[position] = worker_row(inputs.matrix, words[position])


@inlined
def slide(inputs: Inputs, words: Ids, active: ActiveRange, center: int, width: Width) -> ActiveRange:
    """Move the range on to every position within reach of `center`, composing the words that enter it."""
    if not inputs.composes:
        prefetch_strips(inputs.addresses[np.uint64(center + inputs.reach + _ROWS_AHEAD)], width)
        return active
    start, stop = max(center - inputs.reach, 0), min(center + inputs.reach + 1, len(words))
    anew = start >= active.stop or (center - active.refreshed) * inputs.reach >= _REFRESH_PAIRS
    release(inputs, words[active.start : active.stop if anew else start], width)
    for position in range(start if anew else active.stop, stop):
        keep_rolled()
        _enter(inputs, words, position, width)
    return ActiveRange(start, stop, center if anew else active.refreshed)


@inlined
def _enter(inputs: Inputs, words: Ids, position: int, width: Width) -> None:
    """Give a position the address of its composed word, and start fetching what the next positions will need."""
    word = words[np.uint64(position)]
    if not inputs.slots[word, 1]:
        inputs.slots[word, 0] = inputs.free_slots[inputs.free_slots[0]]
        inputs.free_slots[0] -= 1
        mean = row_address(inputs.means, inputs.slots[word, 0])
        take_mean(_rows_of(inputs, inputs.parts, word), False, mean, width)
        take_snapshot(mean, width)
    inputs.slots[word, 1] += 1
    inputs.addresses[position] = row_address(inputs.means, inputs.slots[word, 0])
    _prefetch_parts(inputs, words, position, width)


@inlined
def release(inputs: Inputs, leaving: Ids, width: Width) -> None:
    """Let these positions' words leave. With the last position of a word, add back what its vector has learned."""
    for word in leaving:
        inputs.slots[word, 1] -= 1
        if not inputs.slots[word, 1]:
            slot = inputs.slots[word, 0]
            spread_change(_rows_of(inputs, inputs.trainable_parts, word), row_address(inputs.means, slot), width)
            inputs.free_slots[0] += 1
            inputs.free_slots[inputs.free_slots[0]] = slot


@inlined
def word_at(words: Ids, position: int) -> int:
    """Return the word at `position`, or the last word if that is past the end."""
    return int(words[np.uint64(min(position, len(words) - 1))])


@inlined
def _prefetch_parts(inputs: Inputs, words: Ids, position: int, width: Width) -> None:
    """Start fetching the rows of the next words. Each lookup needs the one before, which so starts a word earlier."""
    offsets, matrix = inputs.parts.offsets, inputs.matrix.shared
    prefetch_shared(row_address(offsets, word_at(words, position + 3)))
    prefetch(row_address(inputs.slots, word_at(words, position + 3)))
    prefetch_shared(row_address(inputs.parts.rows, offsets[word_at(words, position + 2)]))
    prefetch_shared(row_address(inputs.parts.rows, offsets[word_at(words, position + 2) + 1]))
    for part in _rows_of(inputs, inputs.parts, word_at(words, position + 1)).indices:
        keep_rolled()
        prefetch_strips(row_address(matrix, part), width)


@inlined
def _rows_of(inputs: Inputs, parts: SubwordRows, word: int) -> Rows:
    """Return the rows of the shared matrix that `parts` lists for a word."""
    matrix = inputs.matrix.shared
    return Rows(parts.rows[parts.offsets[word] : parts.offsets[word + 1]], address(matrix), matrix.strides[0])

"""Where the input vector of each position lives while the window passes over it.

A plain word's is its row of the matrix. A word made of several rows (subwords), or of rows that must not change
(`-freeze`), is composed into a scratch row as it enters the window, and its change is added back as it leaves.
The step sees only addresses, and cannot tell the difference.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.corpus.subwords import Parts
from w2v.models.word2vec.mean import Rows, mean_floats, remember, spread_change, take_mean
from w2v.models.word2vec.private import Matrix, row
from w2v.models.word2vec.weights import Weights
from w2v.native.jit import inlined
from w2v.native.operations import keep_rolled, prefetch, prefetch_shared
from w2v.native.rows import address, row_of, zero_rows
from w2v.native.strips import Width, prefetch_strips, width_of

_ROWS_AHEAD = 3
_REFRESH_PAIRS = 2000
"""A word that keeps recurring never leaves a wide window, so after about so many pairs all are composed anew."""


class Inputs(NamedTuple):
    matrix: Matrix
    addresses: Ints
    """Of the input vector at each position of the chunk."""
    reach: int
    composes: bool
    parts: Parts
    trainable_parts: Parts
    means: Floats
    """A scratch row for each distinct word in the window."""
    slots: Ids
    """For each word of the vocabulary: its row of `means`, and how often it is in the window."""
    free_slots: Ids
    """A stack: its height, then the rows of `means` that are not in use."""


def new_inputs(matrix: Matrix, weights: Weights, reach: int, positions: int) -> Inputs:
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


class Window(NamedTuple):
    """The positions that have an address."""

    start: int
    stop: int
    refreshed: int
    """The center at which it was last empty."""


@inlined
def locate(inputs: Inputs, words: Ids) -> None:
    """Plain words have their addresses from the start."""
    for position in range(0 if inputs.composes else len(words)):
        inputs.addresses[position] = row(inputs.matrix, words[position])


@inlined
def slide(inputs: Inputs, words: Ids, window: Window, center: int, width: Width) -> Window:
    """Move on, to hold every position within reach of `center`."""
    if not inputs.composes:
        prefetch_strips(inputs.addresses[np.uint64(center + inputs.reach + _ROWS_AHEAD)], width)
        return window
    start, stop = max(center - inputs.reach, 0), min(center + inputs.reach + 1, len(words))
    anew = start >= window.stop or (center - window.refreshed) * inputs.reach >= _REFRESH_PAIRS
    release(inputs, words[window.start : window.stop if anew else start], width)
    for position in range(start if anew else window.stop, stop):
        keep_rolled()
        _enter(inputs, words, position, width)
    return Window(start, stop, center if anew else window.refreshed)


@inlined
def _enter(inputs: Inputs, words: Ids, position: int, width: Width) -> None:
    """Give a position its address, and start fetching what the next ones will need."""
    word = words[np.uint64(position)]
    if not inputs.slots[word, 1]:
        inputs.slots[word, 0] = inputs.free_slots[inputs.free_slots[0]]
        inputs.free_slots[0] -= 1
        mean = row_of(inputs.means, inputs.slots[word, 0])
        take_mean(_rows_of(inputs, inputs.parts, word), False, mean, width)
        remember(mean, width)
    inputs.slots[word, 1] += 1
    inputs.addresses[position] = row_of(inputs.means, inputs.slots[word, 0])
    _prefetch_parts(inputs, words, position, width)


@inlined
def release(inputs: Inputs, leaving: Ids, width: Width) -> None:
    """With the last of a word's positions, add back what its composed vector has learned."""
    for word in leaving:
        inputs.slots[word, 1] -= 1
        if not inputs.slots[word, 1]:
            slot = inputs.slots[word, 0]
            spread_change(_rows_of(inputs, inputs.trainable_parts, word), row_of(inputs.means, slot), width)
            inputs.free_slots[0] += 1
            inputs.free_slots[inputs.free_slots[0]] = slot


@inlined
def word_at(words: Ids, position: int) -> int:
    """For looking ahead, perhaps past the end."""
    return int(words[np.uint64(min(position, len(words) - 1))])


@inlined
def _prefetch_parts(inputs: Inputs, words: Ids, position: int, width: Width) -> None:
    """Each lookup needs the one before it, so each is started that much earlier."""
    offsets, matrix = inputs.parts.offsets, inputs.matrix.shared
    prefetch_shared(row_of(offsets, word_at(words, position + 3)))
    prefetch(row_of(inputs.slots, word_at(words, position + 3)))
    prefetch_shared(row_of(inputs.parts.rows, offsets[word_at(words, position + 2)]))
    prefetch_shared(row_of(inputs.parts.rows, offsets[word_at(words, position + 2) + 1]))
    for part in _rows_of(inputs, inputs.parts, word_at(words, position + 1)).indices:
        keep_rolled()
        prefetch_strips(row_of(matrix, part), width)


@inlined
def _rows_of(inputs: Inputs, parts: Parts, word: int) -> Rows:
    matrix = inputs.matrix.shared
    return Rows(parts.rows[parts.offsets[word] : parts.offsets[word + 1]], address(matrix), matrix.strides[0])

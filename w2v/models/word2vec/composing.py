"""Training a word that is made of several rows, as if it were one.

A word with subwords (Bojanowski et al. 2017), or with rows that must not change (`-freeze`), is composed into a scratch
row as it enters the window, and its change is added back as it leaves. The step sees only addresses, and cannot tell.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids
from w2v.corpus.subwords import SubwordRows
from w2v.jit.compiler import inlined
from w2v.jit.operations import keep_rolled, prefetch, prefetch_shared
from w2v.jit.rows import address, row_address, zero_rows
from w2v.jit.strips import Width, prefetch_strips, width_of
from w2v.models.word2vec.inputs import Inputs
from w2v.models.word2vec.weights import Weights
from w2v.models.word2vec.windows import word_at
from w2v.sgd.mean import Rows, spread_change, take_mean, take_snapshot

_REFRESH_PAIRS = 2000
"""A word that keeps recurring never leaves a wide window, so all are composed anew after this many pairs."""


class ComposedWords(NamedTuple):
    """One worker's scratch rows for the composed words."""

    matrix: Floats
    parts: SubwordRows
    trainable_parts: SubwordRows
    reach: int
    means: Floats
    """A scratch row for each distinct word in the window."""
    slots: Ids
    """For each word of the vocabulary: its row of `means`, and how often it is in the window."""
    free_slots: Ids
    """A stack: its height, then the rows of `means` that are not in use."""
    width: Width


def new_composed_words(weights: Weights, reach: int) -> ComposedWords:
    """Allocate what one worker needs for a window of `reach` words on either side."""
    span, width = 2 * reach + 1, width_of(weights.size)
    means, slots = zero_rows(span, 2 * width.floats), np.zeros((len(weights.parts.offsets) - 1, 2), np.int32)
    free_slots = np.array([span, *range(span)], np.int32)
    return ComposedWords(weights.inputs, weights.parts, weights.trainable_parts, reach, means, slots, free_slots, width)


class ActiveRange(NamedTuple):
    """The positions whose composed words have a scratch row."""

    start: int
    stop: int
    refreshed: int
    """The center at which it was last empty."""


@inlined
def slide(composed: ComposedWords, inputs: Inputs, words: Ids, active: ActiveRange, center: int) -> ActiveRange:
    """Move the range on to every position within reach of `center`, and list the words that enter it in `inputs`."""
    assert inputs.weights is not None
    start, stop = max(center - composed.reach, 0), min(center + composed.reach + 1, len(words))
    anew = start >= active.stop or (center - active.refreshed) * composed.reach >= _REFRESH_PAIRS
    release(composed, words[active.start : active.stop if anew else start])
    for position in range(start if anew else active.stop, stop):
        keep_rolled()
        word = words[np.uint64(position)]
        inputs.rows[position] = _enter(composed, word)
        # CBOW then takes the mean of all the words' rows, which is why a longer word weighs more in fastText.
        inputs.weights[position] = composed.parts.offsets[word + 1] - composed.parts.offsets[word]
        _prefetch_parts(composed, words, position)
    return ActiveRange(start, stop, center if anew else active.refreshed)


@inlined
def _enter(composed: ComposedWords, word: int) -> int:
    """Let a word enter the window, and return the address of its scratch row."""
    slots, free = composed.slots, composed.free_slots
    if not slots[word, 1]:
        slots[word, 0] = free[free[0]]
        free[0] -= 1
        mean = row_address(composed.means, slots[word, 0])
        take_mean(_rows_of(composed.matrix, composed.parts, word), None, mean, composed.width)
        take_snapshot(mean, composed.width)
    slots[word, 1] += 1
    return row_address(composed.means, slots[word, 0])


@inlined
def release(composed: ComposedWords, leaving: Ids) -> None:
    """Let these positions' words leave. With the last position of a word, add back what its vector has learned."""
    slots, free = composed.slots, composed.free_slots
    for word in leaving:
        slots[word, 1] -= 1
        if not slots[word, 1]:
            rows = _rows_of(composed.matrix, composed.trainable_parts, word)
            spread_change(rows, row_address(composed.means, slots[word, 0]), composed.width)
            free[0] += 1
            free[free[0]] = slots[word, 0]


@inlined
def _prefetch_parts(composed: ComposedWords, words: Ids, position: int) -> None:
    """Start fetching the rows of the next words. Each lookup needs the one before, which so starts a word earlier."""
    offsets = composed.parts.offsets
    prefetch_shared(row_address(offsets, word_at(words, position + 3)))
    prefetch(row_address(composed.slots, word_at(words, position + 3)))
    prefetch_shared(row_address(composed.parts.rows, offsets[word_at(words, position + 2)]))
    prefetch_shared(row_address(composed.parts.rows, offsets[word_at(words, position + 2) + 1]))
    for part in _rows_of(composed.matrix, composed.parts, word_at(words, position + 1)).indices:
        keep_rolled()
        prefetch_strips(row_address(composed.matrix, part), composed.width)


@inlined
def _rows_of(matrix: Floats, parts: SubwordRows, word: int | np.int32) -> Rows:
    """Return the rows of the matrix that `parts` lists for a word."""
    return Rows(parts.rows[parts.offsets[word] : parts.offsets[word + 1]], address(matrix), matrix.strides[0])

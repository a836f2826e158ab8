"""Where the input vector of each position lives while it is trained.

A plain word's is its row of the matrix. A word made of several rows (subwords), or of rows that must not change
(`-freeze`), is composed into a scratch row for a short stretch of text, and its change is added back after it.
The step sees only addresses, and cannot tell the difference.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.corpus.subwords import Parts
from w2v.models.word2vec.mean import Rows, spread_change, take_mean
from w2v.models.word2vec.private import Matrix, row
from w2v.native.jit import inlined
from w2v.native.operations import keep_rolled
from w2v.native.rows import address, row_of
from w2v.native.strips import Width, prefetch_strips

STRETCH = 32
"""Positions trained between composing and adding back. Longer repeats less work, but outgrows the L2 cache."""


class Inputs(NamedTuple):
    matrix: Matrix
    addresses: Ints
    """Of the input vector at each position of the chunk."""
    composes: bool
    parts: Parts
    trainable_parts: Parts
    means: Floats
    """A scratch row for each distinct word of the stretch."""
    slots: Ids
    """For each word of the vocabulary, its row of `means`, or -1."""


@inlined
def locate(inputs: Inputs, words: Ids, start: int, stop: int, width: Width) -> None:
    """Give positions `start` to `stop` their addresses."""
    used = 0
    for position in range(start, stop):
        word = words[np.uint64(position)]
        if not inputs.composes:
            inputs.addresses[np.uint64(position)] = row(inputs.matrix, word)
            continue
        if inputs.slots[word] < 0:
            inputs.slots[word], used = used, used + 1
            rows = _rows_of(inputs, inputs.parts, word)
            for part in rows.indices:
                keep_rolled()
                prefetch_strips(rows.first + rows.stride * part, width)
            take_mean(rows, False, row_of(inputs.means, inputs.slots[word]), width)
        inputs.addresses[position] = row_of(inputs.means, inputs.slots[word])


@inlined
def release(inputs: Inputs, words: Ids, width: Width) -> None:
    """Add back what the composed vectors of `words` have learned."""
    for word in words:
        if inputs.composes and inputs.slots[word] >= 0:
            spread_change(
                _rows_of(inputs, inputs.trainable_parts, word), row_of(inputs.means, inputs.slots[word]), width
            )
            inputs.slots[word] = -1


@inlined
def _rows_of(inputs: Inputs, parts: Parts, word: int) -> Rows:
    matrix = inputs.matrix.shared
    return Rows(parts.rows[parts.offsets[word] : parts.offsets[word + 1]], address(matrix), matrix.strides[0])

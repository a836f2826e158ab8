"""Where the input vector of each position lives while it is trained.

A plain word's is its row of the matrix. A word made of several rows (subwords), or of rows that must not change
(`-freeze`), is composed into a scratch row for a short stretch of text, trained there, and its change is then
added to each of its rows. The step sees only addresses, and cannot tell the difference.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats, Ids, Ints
from w2v.corpus.subwords import Parts
from w2v.models.word2vec.private import Matrix, row
from w2v.native.jit import inlined
from w2v.native.rows import add_row, prefetch_row, row_of, set_row

STRETCH = 32
"""Positions trained between composing and adding back. Longer repeats less work, but outgrows the L2 cache."""
_PARTS_AHEAD = 4


class Inputs(NamedTuple):
    matrix: Matrix
    addresses: Ints
    """Of the input vector at each position of the chunk."""
    composes: bool
    parts: Parts
    frozen: NDArray[np.bool_]
    scratch: Floats
    """For each word in the stretch, its vector and then that vector as it was composed."""
    slots: Ids
    """For each word of the vocabulary, its row of `scratch`, or -1."""


@inlined
def locate(inputs: Inputs, words: Ids, start: int, stop: int, width: int) -> None:
    """Give positions `start` to `stop` their addresses."""
    used = 0
    for position in range(start, stop):
        word = words[position]
        if not inputs.composes:
            inputs.addresses[position] = row(inputs.matrix, word)
            continue
        if inputs.slots[word] < 0:
            inputs.slots[word] = used
            _compose(inputs, word, row_of(inputs.scratch, used), width)
            set_row(row_of(inputs.scratch, used + 1), 1, row_of(inputs.scratch, used), width)
            used += 2
        inputs.addresses[position] = row_of(inputs.scratch, inputs.slots[word])


@inlined
def release(inputs: Inputs, words: Ids, start: int, stop: int, width: int) -> None:
    """As in fastText, every row of a word gets the whole change, so that their mean moves by just that."""
    for position in range(start, stop if inputs.composes else start):
        word = words[position]
        if inputs.slots[word] < 0:
            continue
        change = row_of(inputs.scratch, inputs.slots[word])
        add_row(change, -1, row_of(inputs.scratch, inputs.slots[word] + 1), width)
        for part in inputs.parts.rows[inputs.parts.offsets[word] : inputs.parts.offsets[word + 1]]:
            if not (len(inputs.frozen) and inputs.frozen[part]):
                add_row(row_of(inputs.matrix.shared, part), 1, change, width)
        inputs.slots[word] = -1


@inlined
def _compose(inputs: Inputs, word: int, mean: int, width: int) -> None:
    parts = inputs.parts.rows[inputs.parts.offsets[word] : inputs.parts.offsets[word + 1]]
    for part in parts:
        prefetch_row(row_of(inputs.matrix.shared, part), width)
    set_row(mean, 1 / len(parts), row_of(inputs.matrix.shared, parts[0]), width)
    for part in parts[1:]:
        add_row(mean, 1 / len(parts), row_of(inputs.matrix.shared, part), width)

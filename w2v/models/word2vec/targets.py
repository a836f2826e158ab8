"""The output vectors that a prediction is scored against: the objective's whole part in a step."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.models.word2vec.private import Matrix, row
from w2v.native.codes import bit_signs, store_row_addresses
from w2v.native.jit import inlined
from w2v.native.operations import keep_rolled
from w2v.native.rows import address, row_of
from w2v.native.simd import LANES, TILE, splat, store


class Objective(NamedTuple):
    outputs: Matrix
    """A row for each word, for negative sampling and the softmax."""
    nodes: Matrix
    """A row for each inner node of the tree."""
    paths: Ids
    """As in `Tables`."""
    softmax: bool
    filler: int
    """The address of a row of zeros, to fill the last tile with."""


@inlined
def list_targets(objective: Objective, word: int, negatives: Ids, targets: Ints, signs: Floats) -> int:
    """Write the addresses and signs for predicting `word`, and return how many there are.

    The rarest rows come last.
    """
    count = _list_path(objective.nodes, objective.paths[np.uint64(word)], targets, signs) if len(objective.paths) else 0
    if len(negatives):
        count = _put(targets, signs, count, row(objective.outputs, word), 1)
        for negative in negatives:
            keep_rolled()
            # As in the C tool, a draw of the word itself is skipped and not drawn again.
            count = _put(targets, signs, count, row(objective.outputs, negative), -int(negative != word))
    if objective.softmax:
        for other in range(1, len(objective.outputs.shared)):
            keep_rolled()
            count = _put(targets, signs, count, row(objective.outputs, other), 1 if other == word else -1)
    for spare in range(TILE - 1):
        targets[np.uint64(count + spare)] = objective.filler
    store(address(signs), count, splat(0))
    return count


@inlined
def _list_path(nodes: Matrix, path: Ids, targets: Ints, signs: Floats) -> int:
    """A vector of decisions at a time, and so a few more than the path has."""
    layout = (len(nodes.copies), address(nodes.copies), address(nodes.shared), nodes.shared.strides[0])
    for first in range(0, path[0], LANES):
        keep_rolled()
        store_row_addresses(row_of(targets, first), row_of(path, 1 + first), layout)
        store(address(signs), first, bit_signs(row_of(path, 1 + first)))
    return int(np.int64(path[0]))


@inlined
def _put(targets: Ints, signs: Floats, index: int, target: int, sign: int) -> int:
    targets[np.uint64(index)], signs[np.uint64(index)] = target, sign
    return index + 1

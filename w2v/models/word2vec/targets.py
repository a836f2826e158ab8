"""The output vectors that a prediction is scored against: the objective's whole part in a step."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.models.word2vec.private import Matrix, row
from w2v.native.jit import inlined
from w2v.native.operations import keep_rolled
from w2v.native.rows import row_of
from w2v.native.simd import TILE


class Objective(NamedTuple):
    outputs: Matrix
    """A row for each word, for negative sampling and the softmax."""
    nodes: Matrix
    """A row for each inner node of the tree."""
    paths: Ids
    """`Tree.paths`, or no rows without hierarchical softmax."""
    softmax: bool
    fillers: Floats
    """Rows of zeros to fill the last tile with."""


@inlined
def list_targets(objective: Objective, word: int, negatives: Ids, targets: Ints, signs: Floats) -> int:
    """Write the addresses and signs for predicting `word`, and return how many tiles they take.

    The rarest rows come first, because a step prefetches only as many tiles as it has itself.
    """
    count = 0
    if len(negatives):
        targets[0], signs[0] = row(objective.outputs, word), 1
        count = 1
        for negative in negatives:
            keep_rolled()
            # As in the C tool, a draw of the word itself is skipped and not drawn again.
            count = _put(targets, signs, count, row(objective.outputs, negative), -int(negative != word))
    if len(objective.paths):
        path = objective.paths[word]
        for depth in range(path[0], 0, -1):
            keep_rolled()
            decision = path[np.uint64(depth)]
            count = _put(targets, signs, count, row(objective.nodes, decision >> 1), 1 - 2 * (decision & 1))
    if objective.softmax:
        for other in range(1, len(objective.outputs.shared)):
            keep_rolled()
            count = _put(targets, signs, count, row(objective.outputs, other), 1 if other == word else -1)
    for spare in range(TILE - 1):
        _put(targets, signs, count + spare, row_of(objective.fillers, spare), 0)
    return (count + TILE - 1) // TILE


@inlined
def _put(targets: Ints, signs: Floats, index: int, target: int, sign: int) -> int:
    targets[np.uint64(index)], signs[np.uint64(index)] = target, sign
    return index + 1

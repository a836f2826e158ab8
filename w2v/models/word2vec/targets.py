"""The output vectors that a prediction is scored against: the objective's whole part in a step."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.models.word2vec.private import Matrix, row
from w2v.native.jit import inlined
from w2v.native.rows import address
from w2v.native.simd import TILE


class Objective(NamedTuple):
    outputs: Matrix
    """A row for each word, for negative sampling and the softmax."""
    nodes: Matrix
    """A row for each inner node of the tree."""
    paths: Ids
    """`Tree.paths`, or no rows without hierarchical softmax."""
    softmax: bool
    filler: Floats
    """A row of zeros to fill the last tile with."""


@inlined
def list_targets(objective: Objective, word: int, negatives: Ids, targets: Ints, signs: Floats) -> int:
    """Write the addresses and signs for predicting `word`, and return how many there are."""
    count = 0
    if len(objective.paths):
        path = objective.paths[word]
        for count in range(1, path[0] + 1):
            decision = path[np.uint64(count)]
            targets[np.uint64(count - 1)] = row(objective.nodes, decision >> 1)
            signs[np.uint64(count - 1)] = 1 - 2 * (decision & 1)
    if len(negatives):
        targets[count], signs[count] = row(objective.outputs, word), 1
        count += 1
        for negative in negatives:
            # As in the C tool, a draw of the word itself is skipped and not drawn again.
            targets[np.uint64(count)], signs[np.uint64(count)] = (
                row(objective.outputs, negative),
                -int(negative != word),
            )
            count += 1
    if objective.softmax:
        for count in range(1, len(objective.outputs.shared)):
            targets[count - 1], signs[count - 1] = row(objective.outputs, count), 1 if count == word else -1
    while count % TILE:
        targets[count], signs[count] = address(objective.filler), 0
        count += 1
    return count

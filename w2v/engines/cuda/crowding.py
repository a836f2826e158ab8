"""How many warps may train at once, and how their fight over the busiest rows is settled.

A warp works out a change from a row as it read it, while other warps do the same. If many are at one row, each makes
the whole of a correction that all of them saw the need for, and the sum overshoots. What counts is the number of
changes on their way to a row, times the rate. Where that would pass `_MOST_PENDING`, the row takes only a random
share of its changes, which also shortens the queue of atomic operations at it.
"""

import numpy as np

from w2v.arrays import Doubles, Floats
from w2v.models.word2vec.learner import Word2Vec

_MOST_PENDING = 0.5
"""With 50 words and every change a whole round of the warps late, 1 still learns and 2 diverges."""
_AMPLE_STEPS = 10_000
"""A crowded row learns only as fast as a few warps would teach it, so each warp must have this much to teach."""


def most_warps(learner: Word2Vec) -> int:
    """Few enough that each has ample steps, and that the words which make up half of the text are not crowded."""
    shares = np.sort(_word_shares(learner))
    typical = shares[np.searchsorted(np.cumsum(shares), shares.sum() / 2)]
    pending = learner.settings.rate * typical * _sharing(learner) * max(learner.tables.mean_targets, 1)
    return max(1, int(min(learner.tables.steps / _AMPLE_STEPS, _MOST_PENDING / max(pending, 1e-12))))


def crowding(learner: Word2Vec, warps: int) -> Floats:
    """For each input, output and node row: the changes that other warps have pending, over `_MOST_PENDING`."""
    weights, tables, shares = learner.weights, learner.tables, _word_shares(learner)
    # A composed word's changes are held back for as long as it is in the window.
    held = tables.window * tables.predictions if weights.composes else _sharing(learner)
    inputs = weights.parts.totals(shares, len(weights.inputs)) * held
    outputs = tables.uses.outputs[: len(weights.outputs)] / tables.steps * _sharing(learner)
    nodes = tables.uses.nodes / tables.steps * _sharing(learner)
    return np.asarray(np.concatenate([inputs, outputs, nodes]) * (warps - 1) / _MOST_PENDING, np.float32)


def _word_shares(learner: Word2Vec) -> Doubles:
    """Of the positions that subsampling keeps."""
    return learner.tables.uses.centers / learner.tables.steps


def _sharing(learner: Word2Vec) -> float:
    """The predictions that have the same targets."""
    return min(learner.tables.predictions, learner.tables.sampler.batch)

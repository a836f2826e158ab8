"""How many warps may train at once, and which share of their changes the busiest rows take.

A warp works out a change from a row as it read it, while other warps do the same. If many are at one row, each makes
the whole of a correction that all of them saw the need for, and the sum overshoots. What counts is the number of
changes on their way to a row, times its rate. Where that would pass `_MAX_PENDING`, the row takes only a random
share of its changes, which also shortens the queue of atomic operations at it. Such rows are the top
nodes of the tree and the commonest words and n-grams, which have changes to spare. The share grows as the rate falls.

A small job also gets fewer warps. With negative sampling, 17M words of English fill an H100, a vocabulary of 50 words
gets some dozens of warps, and a tiny corpus gets one.
"""

import numpy as np

from w2v.arrays import Floats
from w2v.models.word2vec.learner import Word2Vec

_MAX_PENDING = 0.5
"""With 50 words and every change a whole round of the warps late, 1 still learns and 2 diverges."""
_MIN_STEPS = 10_000
"""Each warp must have this many steps to take, since a contended row learns only as fast as a few warps teach it."""


def paces(learner: Word2Vec) -> tuple[Floats, Floats, Floats]:
    """Return the factor on the rate for each input row, output row and node.

    An n-gram's row takes the changes of its words, so it has the mean of their factors.
    """
    tables, weights = learner.tables, learner.weights
    inputs, outputs, nodes = (np.ones(len(matrix), np.float32) for matrix in weights.matrices[:3])
    if tables.input_rates is None or tables.output_rates is None or tables.depth_rates is None:
        return inputs, outputs, nodes
    words = np.arange(len(learner.vocabulary))
    own, uses = tables.input_rates.take(words, mode="clip"), tables.uses.centers + 1
    inputs[:] = weights.parts.totals(own * uses, len(inputs)) / weights.parts.totals(uses, len(inputs))
    inputs[words], outputs[:] = own, tables.output_rates.take(words[: len(outputs)], mode="clip")
    for depth in range(1, tables.paths.shape[1]):
        nodes[tables.paths[tables.paths[:, 0] >= depth, depth] >> 1] = tables.depth_rates[depth - 1]
    return inputs, outputs, nodes


def max_warps(learner: Word2Vec) -> int:
    """Return the most warps that have enough steps each, and do not contend for the words of half of the text."""
    tables = learner.tables
    inputs, outputs, _ = paces(learner)
    shares = tables.uses.centers / tables.steps
    paced = shares * np.maximum(inputs[: len(shares)], outputs if len(outputs) else 0)
    order = np.argsort(paced)
    typical = paced[order[np.searchsorted(np.cumsum(shares[order]), shares.sum() / 2)]]
    pending = learner.settings.rate * typical * _sharing(learner) * max(tables.mean_targets, 1)
    return max(1, int(min(tables.steps / _MIN_STEPS, _MAX_PENDING / max(pending, 1e-12))))


def contention(learner: Word2Vec, warps: int) -> Floats:
    """Return for each row of each parameter the changes that other warps have pending, over `_MAX_PENDING`."""
    tables = learner.tables
    # An input's changes are held back for as long as its word is in the window, and a target's for one position.
    held = {"inputs": tables.window * tables.predictions, "outputs": _sharing(learner), "nodes": _sharing(learner)}
    pending = [parameter.updates_per_row / tables.steps * held[parameter.name] for parameter in learner.parameters[:3]]
    return np.asarray(np.concatenate(pending) * np.concatenate(paces(learner)) * (warps - 1) / _MAX_PENDING, np.float32)


def _sharing(learner: Word2Vec) -> float:
    """Return how many predictions have the same targets."""
    return min(learner.tables.predictions, learner.tables.sampler.batch)

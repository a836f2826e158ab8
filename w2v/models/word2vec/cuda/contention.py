"""How many warps may train at once, and which share of their changes the busiest rows take.

A warp works out a change from a row as it read it, while other warps do the same. If many are at one row, each makes
the whole of a correction that all of them saw the need for, and the sum overshoots. What counts is the number of
changes on their way to a row, times the rate. Where that would pass `_MAX_PENDING`, the row takes only a random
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


def max_warps(learner: Word2Vec) -> int:
    """Return the most warps that have enough steps each, and do not contend for the words of half of the text."""
    tables = learner.tables
    shares = np.sort(tables.uses.centers / tables.steps)
    typical = shares[np.searchsorted(np.cumsum(shares), shares.sum() / 2)]
    pending = learner.settings.rate * typical * _sharing(learner) * max(tables.mean_targets, 1)
    return max(1, int(min(tables.steps / _MIN_STEPS, _MAX_PENDING / max(pending, 1e-12))))


def contention(learner: Word2Vec, warps: int) -> Floats:
    """Return for each row of each parameter the changes that other warps have pending, over `_MAX_PENDING`."""
    tables = learner.tables
    # An input's changes are held back for as long as its word is in the window, and a target's for one position.
    held = {"inputs": tables.window * tables.predictions, "outputs": _sharing(learner), "nodes": _sharing(learner)}
    pending = [parameter.updates_per_row / tables.steps * held[parameter.name] for parameter in learner.parameters[:3]]
    return np.asarray(np.concatenate(pending) * (warps - 1) / _MAX_PENDING, np.float32)


def _sharing(learner: Word2Vec) -> float:
    """Return how many predictions have the same targets."""
    return min(learner.tables.predictions, learner.tables.sampler.batch)

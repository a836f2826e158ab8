"""The order and the learning rates of the epochs, which are the same for both learners."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Ints
from w2v.corpus.chunks import shuffle
from w2v.models.classifier.flags import Supervised
from w2v.parallel import once_per_epoch


class Epoch(NamedTuple):
    """One epoch as kernels take it."""

    key: np.uint64
    """The key of its random numbers."""
    order: Ints
    rate: float
    """The learning rate at its start."""
    decay: float
    """How much the rate falls during one chunk."""


class Schedule:
    """Epochs of `chunks` chunks, in which the rate falls linearly to 0. Each takes `items` things in a new order."""

    def __init__(self, settings: Supervised, chunks: int, items: int) -> None:
        self.settings, self.epochs, self.chunks = settings, settings.iter, chunks
        decay = settings.alpha / (settings.iter * chunks)
        self.epoch = once_per_epoch(
            lambda epoch: Epoch(*shuffle(settings.seed, items, epoch), self.rate(epoch, 0), decay)
        )

    def rate(self, epoch: int, index: int) -> float:
        """Return the learning rate at the start of a chunk."""
        return self.settings.alpha * (1 - (epoch + index / self.chunks) / self.epochs)

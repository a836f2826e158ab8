"""GloVe's epochs: the chunks of records, in a new order each time.

Of symmetric counts only one triangle is stored, and an epoch takes each chunk twice: as it is, and mirrored.
"""

import functools

import numpy as np

from w2v.arrays import Ints
from w2v.errors import Error
from w2v.models.glove.records import Records
from w2v.models.glove.step import Rule, train
from w2v.models.glove.weights import Weights
from w2v.models.learner import Tally, Worker
from w2v.settings.counts import GloveSettings

_DIVERGED = 10
"""A loss this many times that of the untrained model is no passing noise."""


class Glove:
    """A `Learner`. Each chunk is credited with its share of the corpus's `words`, so speeds compare with word2vec's."""

    unit = "words"

    def __init__(self, settings: GloveSettings, records: Records, weights: Weights, words: int) -> None:
        self._settings, self._records, self._weights = settings, records, weights
        self._rule = Rule(np.float32(settings.eta), np.float32(settings.eta * settings.grad_clip))
        self._order = functools.lru_cache(2)(self._shuffled_chunks)
        self.words, self.chunks = words, len(records.chunks) * (2 if settings.symmetric else 1)

    def rate(self, epoch: int, place: int) -> float:
        return self._settings.eta

    def check(self, tally: Tally) -> None:
        """By the sum, since a few heavy records can put the mean of part of an epoch far above that of the whole."""
        if not tally.loss <= _DIVERGED * self._records.untrained_loss:
            raise Error(
                f"training diverged: the loss is {tally.mean_loss:.3g}; pass an -eta below {self._settings.eta:g}"
            )

    def worker(self, workers: int) -> Worker:
        train(self._weights, self._records.chunks[0][:0], self._rule, True)
        return self._train

    def _train(self, epoch: int, place: int) -> Tally:
        mirrored, chunk = divmod(self._order(epoch)[place], len(self._records.chunks))
        weights = self._weights.mirrored() if mirrored else self._weights
        words = (place + 1) * self.words // self.chunks - place * self.words // self.chunks
        return Tally(words, *train(weights, self._records.chunks[chunk], self._rule, not mirrored))

    def _shuffled_chunks(self, epoch: int) -> Ints:
        return np.random.default_rng((self._settings.seed, 1, epoch)).permutation(self.chunks)

"""GloVe as a `Learner`: an epoch takes the chunks of records in a new order.

Of symmetric counts only one triangle is stored, and an epoch takes each chunk twice: as it is, and mirrored.
"""

import functools

import numpy as np

from w2v import report
from w2v.arrays import Ints
from w2v.corpus.corpus import Corpus
from w2v.errors import Error
from w2v.learner import Parameter, TrainStats, Worker
from w2v.models.glove.records import Records, make_records
from w2v.models.glove.step import Rule, Weights, new_weights, require_room, train
from w2v.settings.counts import GloveSettings

_DIVERGED = 10
"""A loss this many times that of the untrained model is no passing noise."""


class Glove:
    """A `Learner`. Each chunk is credited with its share of the corpus's `words`, so speeds compare with word2vec's."""

    def __init__(self, settings: GloveSettings, records: Records, weights: Weights, words: int) -> None:
        self._settings, self._records, self._weights = settings, records, weights
        self._rule = Rule(np.float32(settings.eta), np.float32(settings.eta * settings.grad_clip))
        self._order = functools.lru_cache(2)(self._shuffled_chunks)
        self.epochs, self.words = settings.iter, words
        self.chunks = self.max_workers = len(records.chunks) * (2 if settings.symmetric else 1)

    @property
    def parameters(self) -> list[Parameter]:
        """The vectors, the biases and the AdaGrad sums of both sides."""
        sides = (self._records.row_cells, self._records.column_cells)
        return self._weights.parameters(*(np.asarray(cells * self.epochs, np.float64) for cells in sides))

    def replica(self) -> "Glove":
        """Return the same learner with its own copy of the weights."""
        return Glove(self._settings, self._records, self._weights.replica(), self.words)

    def rate(self, epoch: int, index: int) -> float:
        """Return η, which is constant. It is AdaGrad that shrinks the steps."""
        return self._settings.eta

    def check(self, stats: TrainStats) -> None:
        """Raise an `Error` if the total loss is far above that of a whole epoch of an untrained model.

        The mean would not do, since a few heavy records can put that of part of an epoch far above that of the whole.
        """
        if not stats.loss <= _DIVERGED * self._records.untrained_loss:
            raise Error(
                f"training diverged: the loss is {stats.mean_loss:.3g}; pass an -eta below {self._settings.eta:g}"
            )

    def worker(self, workers: int) -> Worker:
        """Return a worker. It needs no buffers, so all threads get the same one."""
        train(self._weights, self._records.chunks[0][:0], self._rule, True)  # Compiles the kernel.
        return self._train

    def _train(self, epoch: int, index: int) -> TrainStats:
        mirrored, chunk = divmod(self._order(epoch)[index], len(self._records.chunks))
        weights = self._weights.mirrored() if mirrored else self._weights
        words = (index + 1) * self.words // self.chunks - index * self.words // self.chunks
        return TrainStats(words, *train(weights, self._records.chunks[chunk], self._rule, not mirrored))

    def _shuffled_chunks(self, epoch: int) -> Ints:
        return np.random.default_rng((self._settings.seed, 1, epoch)).permutation(self.chunks)


def new_glove(settings: GloveSettings, corpus: Corpus) -> Glove:
    """Count the corpus's pairs, and return a learner with random vectors."""
    words = len(corpus.vocabulary)
    size = settings.vector_size(words - 1)
    require_room(words, size)
    records = make_records(corpus, settings)
    report.summary(f"Counted {records.cells:,} distinct pairs")
    return Glove(settings, records, new_weights(words, size, settings.seed), corpus.words)

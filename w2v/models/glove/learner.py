"""GloVe as a `Learner`.

Each epoch takes the chunks of records in a new order. With symmetric counts it takes each twice: as it is, and
mirrored.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Ints
from w2v.corpus.corpus import Corpus
from w2v.corpus.spilling import SpillIndex, load_item
from w2v.errors import Error
from w2v.jit.compiler import kernel, specialized
from w2v.jit.operations import array_at
from w2v.learner import ChunkQueue, Parameter, TrainStats, Worker, add_stats, take_chunk
from w2v.models.glove.flags import GloveSettings
from w2v.models.glove.records import CellRecords, make_records
from w2v.models.glove.step import Rule, Weights, new_weights, require_room, train
from w2v.parallel import once_per_epoch

_DIVERGED = 10
"""A loss this many times that of the untrained model means that the run has diverged."""


class Glove:
    """A `Learner`. Each chunk is credited with its share of the corpus's `words`, so speeds compare with word2vec's."""

    def __init__(self, settings: GloveSettings, records: CellRecords, weights: Weights, words: int) -> None:
        self._settings, self._records, self._weights = settings, records, weights
        self._rule = Rule(np.float32(settings.eta), np.float32(settings.eta * settings.grad_clip))
        self._order = once_per_epoch(self._shuffled_chunks)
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
            remedy = f"pass an {self._settings.spelled('eta')} below {self._settings.eta:g}"
            raise Error(f"training diverged: the loss is {stats.mean_loss:.3g}; {remedy}")

    def worker(self, workers: int) -> Worker:
        """Return a worker that calls `_train`, with a buffer of its own for the chunks that are not in memory."""
        chunks = self._records.chunks
        arguments = chunks.index, chunks.new_buffer(), self._weights, self._weights.mirrored(), self._rule, self.words
        compiled = specialized(_train, ChunkQueue.of(0, []), self._order(0), *arguments)
        return lambda queue: compiled(queue, self._order(queue.epoch), *arguments)

    def _shuffled_chunks(self, epoch: int) -> Ints:
        return np.random.default_rng((self._settings.seed, 1, epoch)).permutation(self.chunks)


@kernel
def _train(
    queue: ChunkQueue, order: Ints, chunks: SpillIndex, buffer: NDArray[Any], weights: Weights, mirrored: Weights,
    rule: Rule, words: int,
) -> None:  # fmt: skip
    """Train chunks from the queue. A number in `order` beyond the stored chunks stands for a mirror image."""
    share, rest = divmod(words, len(order))  # A chunk's index times the words could overflow.
    while True:
        index = take_chunk(queue)
        if index < 0:
            return
        is_mirrored, number = divmod(order[index], len(chunks.places))
        records = array_at(buffer, *load_item(chunks, number, buffer))
        steps, loss = train(mirrored if is_mirrored else weights, records, rule, not is_mirrored)
        add_stats(queue, share + (index + 1) * rest // len(order) - index * rest // len(order), steps, loss)


def new_glove(settings: GloveSettings, corpus: Corpus) -> Glove:
    """Count the corpus's pairs, and return a learner with random vectors."""
    words = len(corpus.vocabulary)
    size = settings.vector_size(words - 1)
    require_room(words, size, settings.remedy(["size", "max_vocab"], ["min_count"]))
    records = make_records(corpus, settings)
    report.summary(f"Counted {records.cells:,} distinct pairs")
    return Glove(settings, records, new_weights(words, size, settings.seed, settings.workers), corpus.words)

"""GloVe as a `Learner`, with the records that it trains on: one for each cell of the co-occurrence matrix.

Rows and columns are split into the same number of partitions. The cells that a partition of rows shares with one of
columns are a tile, whose vectors fit in the cache. Records are shuffled within their tile once, and cut into chunks
that each epoch takes in a new order. Of symmetric counts only one triangle is stored, and an epoch takes each chunk
twice: as it is, and mirrored.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Ids, Ints
from w2v.corpus.cooccurrence import Partition, WindowSpec, map_partitions, partition_count
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import Budget, SpillList
from w2v.errors import Error
from w2v.jit.compiler import kernel
from w2v.jit.random import below, random_bits, stream_key
from w2v.learner import Parameter, TrainStats, Worker, python_worker
from w2v.models.glove.flags import GloveSettings
from w2v.models.glove.step import Rule, Weights, new_weights, require_room, train

RECORD = np.dtype([("word", np.int32), ("context", np.int32), ("log_count", np.float32), ("weight", np.float32)])
_CHUNK_RECORDS = 1 << 14


class Records(NamedTuple):
    """The co-occurrence matrix as chunks of records."""

    chunks: SpillList
    """With symmetric counts, a record off the diagonal stands for its mirror image too."""
    row_cells: Ints
    column_cells: Ints
    """For each word, the cells above 0 in its row and in its column of the whole matrix."""
    untrained_loss: float
    """About the sum of an epoch's losses for a model that learns nothing. Each δ² has 1 added, since ln X may be 0."""

    @property
    def cells(self) -> int:
        """The number of cells above 0, which is that of the steps in an epoch."""
        return int(self.row_cells.sum())


def make_records(corpus: Corpus, settings: GloveSettings) -> Records:
    """Count the corpus's co-occurrences, and turn each cell into a record."""
    budget, partitions = Budget.of(settings), partition_count(len(corpus.vocabulary))
    window = WindowSpec(settings.window, settings.symmetric, settings.distance_weighting, lower=settings.symmetric)
    chunks = SpillList(RECORD, budget.kept_bytes, budget.folder)
    row_cells, column_cells, diagonal = np.zeros((3, len(corpus.vocabulary)), np.int64)
    loss = 0.0
    for records in map_partitions(lambda partition: _records(partition, partitions, settings), corpus, window, budget):
        for start in range(0, len(records), _CHUNK_RECORDS):
            chunks.append(records[start : start + _CHUNK_RECORDS])
        _count_cells(records, row_cells, column_cells, diagonal)
        loss += float((records["weight"] * (records["log_count"] ** 2 + 1)).sum()) / 2
    if settings.symmetric:
        row_cells = column_cells = row_cells + column_cells - diagonal
        loss *= 2
    return Records(chunks, row_cells, column_cells, loss)


@kernel
def _count_cells(records: NDArray[Any], rows: Ints, columns: Ints, diagonal: Ints) -> None:
    """Count each record in its row, in its column, and on the diagonal if it lies there."""
    for record in records:
        rows[record.word] += 1
        columns[record.context] += 1
        diagonal[record.word] += record.word == record.context


def _records(partition: Partition, partitions: int, settings: GloveSettings) -> NDArray[Any]:
    """Return the records of one partition, grouped by tile and shuffled within each."""
    tiles = partition.columns % partitions
    sizes = np.bincount(tiles, minlength=partitions)
    order = np.empty(len(tiles), np.int64)
    _shuffle_tiles(
        tiles, sizes.cumsum() - sizes, np.zeros_like(sizes), stream_key(settings.seed, 0, partition.number), order
    )
    counts = partition.counts[order]
    records = np.empty(len(order), RECORD)
    records["word"], records["context"] = partition.rows[order], partition.columns[order]
    records["log_count"] = np.log(counts)
    records["weight"] = (np.minimum(counts, settings.x_max) / settings.x_max) ** settings.alpha
    return records


@kernel
def _shuffle_tiles(tiles: Ids, starts: Ints, filled: Ints, key: np.uint64, order: Ints) -> None:
    """Write to `order` the indices grouped by tile. Each takes a random position in its group (Fisher-Yates)."""
    for index, tile in enumerate(tiles):
        position = starts[tile] + below(random_bits(key, index), filled[tile] + 1)
        order[starts[tile] + filled[tile]] = order[position]
        order[position] = index
        filled[tile] += 1


_DIVERGED = 10
"""A loss this many times that of the untrained model means that the run has diverged."""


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
            remedy = f"pass an {self._settings.spelled('eta')} below {self._settings.eta:g}"
            raise Error(f"training diverged: the loss is {stats.mean_loss:.3g}; {remedy}")

    def worker(self, workers: int) -> Worker:
        """Return a worker. It needs no buffers, so all threads get the same one."""
        train(self._weights, self._records.chunks[0][:0], self._rule, True)  # Compiles the kernel.
        return python_worker(self._train)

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
    require_room(words, size, settings.remedy(["size", "max_vocab"], ["min_count"]))
    records = make_records(corpus, settings)
    report.summary(f"Counted {records.cells:,} distinct pairs")
    return Glove(settings, records, new_weights(words, size, settings.seed), corpus.words)

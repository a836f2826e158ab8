"""The records that GloVe trains on: one for each cell of the co-occurrence matrix.

Rows and columns are split into the same number of partitions. The cells that a partition of rows shares with one of
columns are a tile, whose vectors fit in the cache. Records are shuffled within their tile once, and cut into chunks.
Of symmetric counts only one triangle is stored.
"""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Ids, Ints
from w2v.corpus.cooccurrence import Partition, WindowSpec, map_partitions, partition_count
from w2v.corpus.corpus import Corpus
from w2v.corpus.spilling import Budget, SpillList
from w2v.jit.compiler import kernel
from w2v.jit.random import below, random_bits, stream_key
from w2v.models.glove.flags import GloveSettings

RECORD = np.dtype([("word", np.int32), ("context", np.int32), ("log_count", np.float32), ("weight", np.float32)])
_CHUNK_RECORDS = 1 << 14


class CellRecords(NamedTuple):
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


def make_records(corpus: Corpus, settings: GloveSettings) -> CellRecords:
    """Count the corpus's co-occurrences, and turn each cell into a record."""
    budget, partitions = Budget.of(settings), partition_count(len(corpus.vocabulary))
    window = WindowSpec(settings.window, settings.symmetric, settings.distance_weighting, lower=settings.symmetric)
    chunks = SpillList(RECORD, budget.kept_bytes, budget.folder)
    row_cells, column_cells, diagonal = np.zeros((3, len(corpus.vocabulary)), np.int64)
    loss, lock = 0.0, threading.Lock()

    def store(partition: Partition) -> tuple[Ints, float]:
        records, columns = _records(partition, partitions, settings), np.zeros_like(column_cells)
        its_loss = _count_cells(records, row_cells, columns, diagonal)  # No other partition has these rows.
        with lock:
            column_cells[:] += columns
        places = chunks.store(records, range(_CHUNK_RECORDS, len(records), _CHUNK_RECORDS))
        return places if len(records) else places[:0], its_loss

    for places, its_loss in map_partitions(store, corpus, window, budget):
        chunks.extend(places)
        loss += its_loss
    if settings.symmetric:
        row_cells = column_cells = row_cells + column_cells - diagonal
        loss *= 2
    return CellRecords(chunks, row_cells, column_cells, loss)


@kernel
def _count_cells(records: NDArray[Any], rows: Ints, columns: Ints, diagonal: Ints) -> float:
    """Count each record in its row, in its column, and on the diagonal if it lies there. Return the untrained loss."""
    loss = 0.0
    for record in records:
        rows[record.word] += 1
        columns[record.context] += 1
        diagonal[record.word] += record.word == record.context
        loss += record.weight * (record.log_count**2 + 1) / 2
    return loss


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

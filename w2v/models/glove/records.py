"""What GloVe trains on: a record for each cell of the co-occurrence matrix, in an order that suits the cache.

Rows and columns are dealt into the same number of bands, and where two bands cross is a tile, whose vectors fit
in cache. Records are shuffled within their tile once, and cut into chunks that each epoch takes in a new order.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Ids, Ints
from w2v.corpus.cooccurrence import Band, WindowSpec, band_count, map_bands
from w2v.corpus.corpus import Corpus
from w2v.corpus.spill import Budget, SpillList
from w2v.jit.compiler import kernel
from w2v.jit.random import below, random_bits, stream_key
from w2v.settings.counts import GloveSettings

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
    budget, bands = Budget.of(settings), band_count(len(corpus.vocabulary))
    window = WindowSpec(settings.window, settings.symmetric, settings.distance_weighting, lower=settings.symmetric)
    chunks = SpillList(RECORD, budget.kept_bytes, budget.folder)
    row_cells, column_cells, diagonal = np.zeros((3, len(corpus.vocabulary)), np.int64)
    loss = 0.0
    for records in map_bands(lambda band: _records(band, bands, settings), corpus, window, budget):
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


def _records(band: Band, bands: int, settings: GloveSettings) -> NDArray[Any]:
    """Return the records of one band, grouped by tile and shuffled within each."""
    tiles = band.columns % bands
    sizes = np.bincount(tiles, minlength=bands)
    order = np.empty(len(tiles), np.int64)
    _shuffle_tiles(
        tiles, sizes.cumsum() - sizes, np.zeros_like(sizes), stream_key(settings.seed, 0, band.number), order
    )
    counts = band.counts[order]
    records = np.empty(len(order), RECORD)
    records["word"], records["context"] = band.rows[order], band.columns[order]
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

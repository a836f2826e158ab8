"""What GloVe trains on: a record for each cell of the co-occurrence matrix, in an order that suits the cache.

Rows and columns are dealt into the same number of bands, and where two bands cross is a tile, whose vectors fit
in cache. Records are shuffled within their tile once, and cut into chunks that each epoch takes in a new order.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Ids, Ints
from w2v.corpus.cooccurrence.budget import Budget
from w2v.corpus.cooccurrence.counter import Band, Window, band_count, map_bands
from w2v.corpus.cooccurrence.shelf import Shelf
from w2v.corpus.corpus import Corpus
from w2v.native.jit import kernel
from w2v.native.random import below, random_bits, stream_key
from w2v.settings.counts import GloveSettings

RECORD = np.dtype([("word", np.int32), ("context", np.int32), ("log_count", np.float32), ("weight", np.float32)])
_CHUNK_RECORDS = 1 << 14


class Records(NamedTuple):
    chunks: Shelf
    """With symmetric counts, a record off the diagonal stands for its mirror image too."""
    cells: int
    untrained_loss: float
    """About the sum of an epoch's losses for a model that learns nothing. Each δ² has 1 added, since ln X may be 0."""


def make_records(corpus: Corpus, settings: GloveSettings) -> Records:
    budget, bands = Budget.of(settings), band_count(len(corpus.vocabulary))
    window = Window(settings.window, settings.symmetric, settings.distance_weighting, lower=settings.symmetric)
    chunks = Shelf(RECORD, budget.shelf, budget.folder)
    stored = diagonal = 0
    loss = 0.0
    for records in map_bands(lambda band: _records(band, bands, settings), corpus, window, budget):
        for start in range(0, len(records), _CHUNK_RECORDS):
            chunks.append(records[start : start + _CHUNK_RECORDS])
        stored += len(records)
        diagonal += int(np.count_nonzero(records["word"] == records["context"]))
        loss += float((records["weight"] * (records["log_count"] ** 2 + 1)).sum()) / 2
    return Records(chunks, 2 * stored - diagonal, 2 * loss) if settings.symmetric else Records(chunks, stored, loss)


def _records(band: Band, bands: int, settings: GloveSettings) -> NDArray[Any]:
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
    """Group the indices by tile. Each takes a random place in its group, and sends the one there to the end."""
    for index, tile in enumerate(tiles):
        place = starts[tile] + below(random_bits(key, index), filled[tile] + 1)
        order[starts[tile] + filled[tile]] = order[place]
        order[place] = index
        filled[tile] += 1

"""Reading many chunks at once, at the speed of the card.

`Chunks.read` gives the same, but takes longer over a chunk than the card does. This works out all the bounds
together, and reads straight into the memory that the card copies from.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Ids
from w2v.models.word2vec.chunks import Chunks

CHUNK = np.dtype([("offset", np.int64), ("start", np.int32), ("stop", np.int32), ("length", np.int32)], align=True)
"""The struct `Chunk` of examples.cuh."""


def read_chunks(chunking: Chunks, epoch: int, places: range, tokens: Ids, chunks: NDArray[Any]) -> np.uint64:
    """Fill a row of `tokens` and one of `chunks` for each place. Returns the epoch's random key."""
    plan, corpus = chunking.plan(epoch), chunking.tokens
    starts, stops = plan.starts[places.start : places.stop], plan.stops[places.start : places.stop]
    offsets = np.maximum(starts - chunking.margin, 0)
    lengths = np.minimum(stops + chunking.margin, len(corpus)) - offsets
    for name, values in zip(CHUNK.names or (), (offsets, starts - offsets, stops - offsets, lengths), strict=True):
        chunks[name][: len(places)] = values

    rows = (row[:length] for row, length in zip(tokens, lengths.tolist(), strict=False))
    corpus.read_into(zip(offsets.tolist(), rows, strict=True))
    return plan.key

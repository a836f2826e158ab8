"""Reading many chunks at once, at the speed of the card.

`Chunks.read` gives the same, but takes longer over a chunk than the card does. So this goes behind it, to the order
and to the file, and reads straight into the memory that the card copies from.
"""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Ids
from w2v.models.word2vec.chunks import Chunks

CHUNK = np.dtype([("offset", np.int64), ("start", np.int32), ("stop", np.int32), ("length", np.int32)], align=True)
"""The struct `Chunk` of examples.cuh."""


def read_chunks(chunking: Chunks, epoch: int, places: range, tokens: Ids, chunks: NDArray[Any]) -> np.uint64:
    """Fill a row of `tokens` and one of `chunks` for each place. Returns the epoch's random key."""
    (key, order), corpus = chunking._plan(epoch), chunking._tokens
    numbers = order[places.start : places.stop]
    # number * len(corpus) // count, whose product could overflow.
    whole, part = divmod(len(corpus), chunking.count)
    starts, stops = (number * whole + number * part // chunking.count for number in (numbers, numbers + 1))
    offsets = np.maximum(starts - chunking.margin, 0)
    lengths = np.minimum(stops + chunking.margin, len(corpus)) - offsets
    for name, values in zip(CHUNK.names or (), (offsets, starts - offsets, stops - offsets, lengths), strict=True):
        chunks[name][: len(places)] = values

    file = corpus._file.fileno()
    with corpus._explained():
        for row, offset, length in zip(tokens, offsets.tolist(), lengths.tolist(), strict=False):
            if os.preadv(file, [row[:length]], tokens.itemsize * offset) < tokens.itemsize * length:
                row[:length] = corpus.read(offset, offset + length)
    return key

"""A batch of chunks on its way through the GPU: read, sent, subsampled and trained."""

import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Ids
from w2v.corpus.chunks import Chunks
from w2v.learner import TrainStats
from w2v.models.word2vec.cuda.device import Device
from w2v.models.word2vec.cuda.model import GpuModel
from w2v.models.word2vec.cuda.program import pointer, struct
from w2v.models.word2vec.learner import Word2Vec

CHUNK = np.dtype([("offset", np.int64), ("start", np.int32), ("stop", np.int32), ("length", np.int32)], align=True)
"""The struct `Chunk` of examples.cuh."""
_STATS = np.dtype([("words", "u8"), ("predictions", "u8"), ("loss", "f8"), ("spans", "u4")], align=True)
"""The struct `TrainStats` of train.cu."""
_SPAN = 128
"""The tokens that a warp takes at a time."""
_SPANS_FOR_A_WARP = 16
"""With fewer, warps idle more at the end of each batch. With more, a signal waits longer for the two in flight."""
_MAX_TOKENS = 1 << 24


class Shape(NamedTuple):
    """The size of a batch."""

    chunks: int
    capacity: int
    """The tokens of the longest chunk with its margins."""

    @property
    def bytes(self) -> int:
        """What a batch takes on the GPU."""
        return self.chunks * (4 * self.capacity + CHUNK.itemsize) + _STATS.itemsize


def batch_shape(chunking: Chunks, warps: int) -> Shape:
    """Choose the size of a batch. Chunks are short where words are costly, so a warp gets at most one chunk's worth."""
    wanted = -(-warps * _SPANS_FOR_A_WARP * _SPAN // chunking.length)
    return Shape(min(wanted, warps, chunking.count, max(_MAX_TOKENS // chunking.capacity, 1)), chunking.capacity)


class Kernels(NamedTuple):
    """The compiled kernels of train.cu."""

    subsample: Any
    train: Any


class GpuBatch:
    """Buffers and a stream that are used over and over: `stage`, `train`, `collect`."""

    def __init__(self, device: Device, learner: Word2Vec, model: GpuModel, kernels: Kernels, shape: Shape) -> None:
        self._learner, self._model, self._kernels = learner, model, kernels
        self._stream = device.stream()
        weakref.finalize(self, self._stream.drain)  # A run that ends early leaves work that uses the memory below.
        self._tokens = device.pinned_array(shape, np.int32)
        self._chunks = device.pinned_array((shape.chunks,), CHUNK)
        self._stats = device.pinned_array((1,), _STATS)
        self._arguments: tuple[object, ...] = ()
        self._staged: tuple[int, int] | None = None
        self.indices = range(0)
        """The chunks that it holds."""

    def stage(self, epoch: int, first: int) -> None:
        """Send the chunks from `first` on to the GPU and have them subsampled, unless that is already done."""
        if self._staged == (epoch, first):
            return
        learner, stream, shape = self._learner, self._stream, Shape(*self._tokens.host.shape)
        stream.wait()  # Chunks that were staged and never trained may still be on their way.
        indices = range(first, min(first + shape.chunks, learner.chunks))
        key = read_chunks(learner.chunking, epoch, indices, self._tokens.host, self._chunks.host)
        self._stats.host[:] = 0
        batch = struct(
            tokens=pointer(self._tokens.memory),
            chunks=pointer(self._chunks.memory),
            key=key,
            count=np.int32(len(indices)),
            capacity=np.int32(shape.capacity),
            spans=np.int32(-(-learner.chunking.length // _SPAN)),
            first_rate=np.float32(learner.rate(epoch, indices.start)),
            last_rate=np.float32(learner.rate(epoch, indices.stop)),
        )
        self._arguments = (self._model.argument, batch, pointer(self._stats.memory))
        for array in (self._tokens, self._chunks, self._stats):
            stream.upload(array, len(indices))
        stream.launch(self._kernels.subsample, len(indices), self._arguments)
        self._staged, self.indices = (epoch, first), indices

    def train(self, warps: int, after: "GpuBatch") -> None:
        """Queue training to start once `after` ends, so that at most `warps` warps run."""
        self._staged = None
        self._stream.follow(after._stream)
        self._stream.launch(self._kernels.train, warps, self._arguments)
        self._stream.download(self._stats)

    def collect(self) -> TrainStats:
        """Wait until the batch is trained, and return its totals."""
        self._stream.wait()
        words, predictions, loss, _ = self._stats.host[0].item()
        return TrainStats(words, predictions, loss)


def read_chunks(chunking: Chunks, epoch: int, indices: range, tokens: Ids, chunks: NDArray[Any]) -> np.uint64:
    """Fill a row of `tokens` and one of `chunks` for each index, and return the epoch's random key.

    Each row is what `read_chunk` gives. This works out all the bounds together, and reads straight into the memory
    that the GPU copies from.
    """
    order, corpus = chunking.order(epoch), chunking.tokens
    starts, stops = order.starts[indices.start : indices.stop], order.stops[indices.start : indices.stop]
    offsets = np.maximum(starts - chunking.margin, 0)
    lengths = np.minimum(stops + chunking.margin, len(corpus)) - offsets
    for name, values in zip(CHUNK.names or (), (offsets, starts - offsets, stops - offsets, lengths), strict=True):
        chunks[name][: len(indices)] = values

    rows = (row[:length] for row, length in zip(tokens, lengths.tolist(), strict=False))
    corpus.read_into(zip(offsets.tolist(), rows, strict=True))
    return order.key

"""A run of chunks on its way through the card."""

import weakref
from typing import Any, NamedTuple

import numpy as np

from w2v.engines.cuda.card import Card
from w2v.engines.cuda.feed import CHUNK, read_chunks
from w2v.engines.cuda.network import Network
from w2v.engines.cuda.program import pointer, struct
from w2v.models.learner import Tally
from w2v.models.word2vec.chunks import Chunks
from w2v.models.word2vec.learner import Word2Vec

_STRETCH = 128
"""Tokens that a warp takes at a time."""
_STRETCHES_FOR_A_WARP = 16
"""Warps idle for half a stretch at the end of a slab, and a signal waits for two slabs."""
_MOST_TOKENS = 1 << 24
_TALLY = np.dtype([("words", "u8"), ("predictions", "u8"), ("loss", "f8"), ("stretches", "u4")], align=True)


class Shape(NamedTuple):
    chunks: int
    room: int
    """Tokens of a chunk with its margins."""

    @property
    def bytes(self) -> int:
        return self.chunks * (4 * self.room + CHUNK.itemsize) + _TALLY.itemsize


def slab_shape(chunking: Chunks, warps: int) -> Shape:
    """Chunks are short where words are costly, so a warp never gets more than one chunk's worth."""
    room = chunking.length + 2 * chunking.margin
    wanted = -(-warps * _STRETCHES_FOR_A_WARP * _STRETCH // chunking.length)
    return Shape(min(wanted, warps, chunking.count, max(_MOST_TOKENS // room, 1)), room)


class Kernels(NamedTuple):
    subsample: Any
    train: Any


class Slab:
    """Used over and over: `stage`, `train`, `collect`."""

    def __init__(self, card: Card, learner: Word2Vec, network: Network, kernels: Kernels, shape: Shape) -> None:
        self._learner, self._network, self._kernels = learner, network, kernels
        self._queue = card.queue()
        weakref.finalize(self, self._queue.drain)  # A run that ends early leaves work that uses the memory below.
        self._tokens = card.mirror(shape, np.int32)
        self._chunks = card.mirror((shape.chunks,), CHUNK)
        self._tally = card.mirror((1,), _TALLY)
        self._arguments: tuple[object, ...] = ()
        self._staged: tuple[int, int] | None = None
        self.places = range(0)

    def stage(self, epoch: int, place: int) -> None:
        """Send the chunks from `place` on, and have them subsampled, unless that is done."""
        if self._staged == (epoch, place):
            return
        learner, queue, (most, room) = self._learner, self._queue, self._tokens.host.shape
        queue.wait()  # Chunks that were staged and never trained may still be on their way.
        places = range(place, min(place + most, learner.chunks))
        key = read_chunks(learner.chunking, epoch, places, self._tokens.host, self._chunks.host)
        self._tally.host[:] = 0
        slab = struct(
            tokens=pointer(self._tokens.memory),
            chunks=pointer(self._chunks.memory),
            key=key,
            count=np.int32(len(places)),
            room=np.int32(room),
            stretches=np.int32(-(-learner.chunking.length // _STRETCH)),
            first_rate=np.float32(learner.rate(epoch, places.start)),
            last_rate=np.float32(learner.rate(epoch, places.stop)),
        )
        self._arguments = (self._network.argument, slab, pointer(self._tally.memory))
        for mirror in (self._tokens, self._chunks, self._tally):
            queue.upload(mirror, len(places))
        queue.launch(self._kernels.subsample, len(places), self._arguments)
        self._staged, self.places = (epoch, place), places

    def train(self, warps: int, after: "Slab") -> None:
        """Two slabs that trained at once would be twice the warps."""
        self._staged = None
        self._queue.follow(after._queue)
        self._queue.launch(self._kernels.train, warps, self._arguments)
        self._queue.download(self._tally)

    def collect(self) -> Tally:
        self._queue.wait()
        words, predictions, loss, _ = self._tally.host[0].item()
        return Tally(words, predictions, loss)

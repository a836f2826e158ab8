"""The engine of `-device cuda`. The weights stay on the card, and two slabs of chunks take turns at training them."""

from collections.abc import Callable
from functools import partial

from w2v import report
from w2v.engines.cuda import program
from w2v.engines.cuda.card import Card
from w2v.engines.cuda.crowding import most_warps
from w2v.engines.cuda.network import Network
from w2v.engines.cuda.slab import Kernels, Slab, slab_shape
from w2v.engines.engine import Engine, Progress
from w2v.errors import UsageError
from w2v.models.word2vec.learner import Word2Vec
from w2v.settings.word2vec import Word2VecSettings

_WARPS_IN_A_MULTIPROCESSOR = 16


def prepare(settings: Word2VecSettings) -> Callable[[Word2Vec], Engine]:
    """What starts the engine, once it is clear that there is a card and that it can do this run."""
    if settings.softmax:
        raise UsageError("-device cuda has no -softmax; pass -softmax 0, or use -device cpu")
    if isinstance(settings.size, int) and settings.size > program.LARGEST_SIZE:
        raise UsageError(
            f"-device cuda takes a -size of up to {program.LARGEST_SIZE:,}, not {settings.size:,}; "
            "lower it, or use -device cpu"
        )
    return partial(Cuda, Card())


class Cuda:
    def __init__(self, card: Card, learner: Word2Vec) -> None:
        self._card, self._chunks, self._epochs = card, learner.chunks, learner.settings.iter
        options = program.options(learner.weights.size, learner.weights.composes)
        with card.explained():
            kernels = Kernels(*card.kernels(program.source(), options, *Kernels._fields))
            room = min(card.resident_warps(kernels.train), card.multiprocessors * _WARPS_IN_A_MULTIPROCESSOR)
            self.warps = min(room, most_warps(learner))
            shape = slab_shape(learner.chunking, self.warps)
            self._network = Network(card, learner, self.warps, reserved=2 * shape.bytes)
            self._next, self._last = (Slab(card, learner, self._network, kernels, shape) for _ in range(2))
        report.progress(f"The card runs {self.warps:,} of the {room:,} warps that it has room for")

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        """While one slab trains, the next is read, sent and queued behind it, so the card never waits for the host."""
        if progress.place == self._chunks:
            return
        with self._card.explained():
            self._launch(progress.epoch, progress.place)
            while (place := self._last.places.stop) < self._chunks and keep_going():
                self._launch(progress.epoch, place)
                self._collect(self._next, progress)
            if place == self._chunks and progress.epoch + 1 < self._epochs:
                self._next.stage(progress.epoch + 1, 0)
            self._collect(self._last, progress)

    def settle(self) -> None:
        with self._card.explained():
            self._network.download()

    def _launch(self, epoch: int, place: int) -> None:
        self._next.stage(epoch, place)
        self._next.train(self.warps, after=self._last)
        self._next, self._last = self._last, self._next

    def _collect(self, slab: Slab, progress: Progress) -> None:
        progress.tally, progress.place = progress.tally.plus(slab.collect()), slab.places.stop

"""The engine of `-device cuda`. The weights stay on the GPU, and two batches of chunks take turns at training them."""

from collections.abc import Callable
from functools import partial

from w2v import report
from w2v.errors import UsageError
from w2v.learner import Engine, Progress
from w2v.models.word2vec.cuda import program
from w2v.models.word2vec.cuda.batch import GpuBatch, Kernels, batch_shape
from w2v.models.word2vec.cuda.contention import max_warps
from w2v.models.word2vec.cuda.device import Device
from w2v.models.word2vec.cuda.model import GpuModel
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.models.word2vec.learner import Word2Vec

_WARPS_IN_A_MULTIPROCESSOR = 16


def prepare(settings: Word2VecSettings) -> Callable[[Word2Vec], Engine]:
    """Return what starts the engine, or raise an `Error` if there is no GPU or it cannot do this run."""
    if settings.softmax:
        raise UsageError("-device cuda has no -softmax; pass -softmax 0, or use -device cpu")
    if isinstance(settings.size, int) and settings.size > program.MAX_SIZE:
        raise UsageError(
            f"-device cuda takes a -size of up to {program.MAX_SIZE:,}, not {settings.size:,}; "
            "lower it, or use -device cpu"
        )
    return partial(Cuda, Device())


class Cuda:
    """An `Engine` for word2vec on one GPU."""

    def __init__(self, device: Device, learner: Word2Vec) -> None:
        self._device, self._chunks, self._epochs = device, learner.chunks, learner.epochs
        weights, tables = learner.weights, learner.tables
        options = program.options(weights.size, tables.window, weights.composes, tables.input_rates is not None)
        with device.explained():
            kernels = Kernels(*device.kernels(program.source(), options, *Kernels._fields))
            capacity = min(device.resident_warps(kernels.train), device.multiprocessors * _WARPS_IN_A_MULTIPROCESSOR)
            self.warps = min(capacity, max_warps(learner))
            shape = batch_shape(learner.chunking, self.warps)
            self._model = GpuModel(device, learner, self.warps, reserved=2 * shape.bytes)
            self._next, self._last = (GpuBatch(device, learner, self._model, kernels, shape) for _ in range(2))
        report.progress(f"The GPU runs {self.warps:,} of the {capacity:,} warps that it has room for")

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        """Train batch after batch. The next is read, sent and queued while one trains, so the GPU never waits."""
        if progress.chunk_index == self._chunks:
            return
        with self._device.explained():
            self._launch(progress.epoch, progress.chunk_index)
            while (index := self._last.indices.stop) < self._chunks and keep_going():
                self._launch(progress.epoch, index)
                self._collect(self._next, progress)
            if index == self._chunks and progress.epoch + 1 < self._epochs:
                self._next.stage(progress.epoch + 1, 0)
            self._collect(self._last, progress)

    def synchronize(self) -> None:
        """Copy the weights back from the GPU."""
        with self._device.explained():
            self._model.download()

    def close(self) -> None:
        """Do nothing, since the GPU's memory is freed with this object."""

    def _launch(self, epoch: int, index: int) -> None:
        self._next.stage(epoch, index)
        self._next.train(self.warps, after=self._last)
        self._next, self._last = self._last, self._next

    def _collect(self, batch: GpuBatch, progress: Progress) -> None:
        progress.stats, progress.chunk_index = progress.stats.plus(batch.collect()), batch.indices.stop

"""fastText's own training (Joulin et al. 2017): CBOW, with a line as the context and a label as the target."""

import functools
import math

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.corpus.chunks import shuffle
from w2v.errors import Error
from w2v.jit.rows import randomize, zero_rows
from w2v.jit.strips import width_of
from w2v.learner import Parameter, TrainStats, Worker, named_arrays, python_worker
from w2v.model import Model
from w2v.models.classifier.bags import BagReader
from w2v.models.classifier.features import DROPPED
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.lines import ExampleBuffers, hot_rows
from w2v.models.classifier.losses import Loss
from w2v.models.classifier.text import TrainingSet
from w2v.sgd.examples import ExampleTrainer
from w2v.sgd.private import worker_matrix
from w2v.system import machine

_PRODUCTS_IN_A_CHUNK = 1 << 24
_MIN_CHUNKS, _MIN_LINES = 64, 16
_DIVERGED = 20
"""A loss, in units of the untrained model's."""
_SHORT_LINE, _BOOST_EXPONENT = 16, 0.25
"""With `Supervised.scaled`, each of a line's n rows gets (n / 16)^0.25 times its share of the gradient, if more."""


class Network:
    """A `Learner` that takes the lines in a new random order in each epoch. Only the buckets in use get a row.

    While it trains, the hot input rows stand before all others. `model` puts them back in their places.
    """

    def __init__(self, settings: Supervised, data: TrainingSet) -> None:
        """Start from random input vectors, or from the pretrained ones."""
        self._settings, self._data, self._loss = settings, data, Loss(settings, data.dictionary.label_counts)
        words, labels, lines = data.dictionary.words, data.dictionary.labels, data.text.lines
        reader = BagReader(settings, data)
        uses = reader.count_uses(repeats=True) if settings.buckets else data.dictionary.counts[:words]
        self._buckets = (
            np.flatnonzero(uses[words:]).astype(np.int32) if data.kept_buckets is None else data.kept_buckets
        )
        stored: Ints = np.append(np.arange(words), words + self._buckets)
        uses = uses[stored]
        self._hot = hot_rows(uses)
        row_of = np.full(words + settings.buckets, DROPPED, np.int32)
        row_of[stored] = len(self._hot) + np.arange(len(stored))
        row_of[stored[self._hot]] = np.arange(len(self._hot))
        self._types, self._features = reader.types, reader.features._replace(row_of=row_of)

        floats = width_of(settings.size).floats
        machine.require_memory(
            4 * floats * (len(stored) + labels), f"a model of {len(stored):,} words and n-grams", settings.to_shrink()
        )
        self._inputs, self._outputs = zero_rows(len(self._hot) + len(stored), floats), zero_rows(labels, floats)
        # The words' random vectors are enough to get learning started, so the many buckets are left at zero.
        randomize(self._inputs[: len(self._hot) + words], settings.size, settings.seed, 1 / settings.size)
        if data.pretrained:
            self.fill(data.pretrained_rows(), data.pretrained.vectors)
        self._input_updates = np.append(uses[self._hot], uses).astype(np.float64) * settings.iter
        self._output_updates = self._loss.updates_per_line() * lines * settings.iter

        products = (2 * uses.sum() / lines + 3 * self._loss.targets) * floats
        self._chunk_lines = int(max(min(_PRODUCTS_IN_A_CHUNK / products, lines / _MIN_CHUNKS), _MIN_LINES))
        self.epochs, self.chunks, self.words = settings.iter, -(-lines // self._chunk_lines), data.text.tokens
        self.max_workers = max(1, self.chunks // 4)
        self._lines = data.text.mapped()
        self._order = functools.lru_cache(2)(functools.partial(shuffle, settings.seed, lines))

    @property
    def parameters(self) -> list[Parameter]:
        """The hot input rows, all input rows, and the output rows or the tree's nodes."""
        hot, size = len(self._hot), self._settings.size
        return [
            Parameter("busy_inputs", self._inputs[:hot, :size]),
            Parameter("inputs", self._inputs[hot:, :size]),
            Parameter("nodes" if self._loss.name == "hs" else "outputs", self._outputs[:, :size]),
        ]

    def fill(self, rows: Ints, inputs: Floats, outputs: Floats | None = None) -> None:
        """Start from these vectors for some `rows` of the model's inputs, and perhaps from its `outputs`."""
        self._put_back()
        self._inputs[len(self._hot) + rows, : self._settings.size] = inputs
        self._inputs[: len(self._hot)] = self._inputs[len(self._hot) + self._hot]
        if outputs is not None:
            self._outputs[:, : self._settings.size] = self._loss.converted(outputs)

    def model(self, to_resume: bool = False) -> Model:
        """Return the model as it stands. A checkpoint needs it with the parameters `to_resume` from."""
        self._put_back()
        live, outputs = named_arrays(self.parameters), self._loss.converted(self._outputs[:, : self._settings.size])
        arrays = {"inputs": live["inputs"], "buckets": self._buckets, "outputs": outputs}
        return self._data.model(self._settings, live | arrays if to_resume else arrays)

    def rate(self, epoch: int, index: int) -> float:
        """Return the rate at the start of a chunk. It falls linearly to 0."""
        return self._settings.alpha * (1 - (epoch + index / self.chunks) / self.epochs)

    def check(self, stats: TrainStats) -> None:
        """Raise an `Error` for a loss far above an untrained model's."""
        targets = self._loss.targets
        untrained = math.log(targets) if self._loss.name == "softmax" else math.log(2) * (targets + 1)
        if not stats.mean_loss <= _DIVERGED * untrained:
            remedy = f"pass an {self._settings.spelled('alpha')} below {self._settings.alpha:g}"
            raise Error(f"training diverged: the loss is {stats.mean_loss:.3g}; {remedy}")

    def worker(self, workers: int) -> Worker:
        """Return a worker with its own buffers and its own copies of the hot rows."""
        settings, chunks, one_vs_all = self._settings, self.chunks * self.epochs, self._loss.name == "one-vs-all"
        inputs = worker_matrix(self._inputs, self._input_updates[: len(self._hot)], 0, chunks, workers, 0)
        outputs = worker_matrix(self._outputs, self._output_updates, 0, chunks, workers, 0)
        trainer = ExampleTrainer(inputs, self._loss.objective(outputs), settings.size, one_vs_all)
        buffers = ExampleBuffers(self._data.text.table.view.letters, self._types, self._features, one_vs_all)

        def worker(epoch: int, index: int) -> TrainStats:
            key, order = self._order(epoch)
            numbers, starts = order[index * self._chunk_lines : (index + 1) * self._chunk_lines], self._lines.starts
            examples = buffers.examples(self._lines, numbers, int(key))
            lengths = np.maximum(np.diff(examples.input_offsets), 1)
            boosts = np.maximum(lengths / _SHORT_LINE, 1) ** _BOOST_EXPONENT if settings.scaled else 1
            examples.shares[:] = boosts / lengths
            negatives = self._loss.draw_negatives(examples.output_offsets, examples.output_ids, [int(key), index])
            rates = self.rate(epoch, index), self.rate(epoch, index + 1)
            totals = trainer.train(examples._replace(negatives=negatives), rates)
            return TrainStats(int((starts[numbers + 1, 0] - starts[numbers, 0]).sum()), *totals)

        return python_worker(worker)

    def _put_back(self) -> None:
        self._inputs[len(self._hot) + self._hot] = self._inputs[: len(self._hot)]

"""The default training: a linear SVM on weighted bags of words and n-grams.

`hinge` has its formula and its kernel, and `folding` makes a model of it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.errors import Error
from w2v.jit.compiler import specialized
from w2v.jit.rows import round_up, zero_buffers, zero_rows
from w2v.jit.simd import LANES
from w2v.learner import ChunkQueue, Parameter, TrainStats, Worker, named_arrays
from w2v.model import Model
from w2v.models.classifier.bags import BagCorpus
from w2v.models.classifier.calibration import Calibration, Sample
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.folding import Folded
from w2v.models.classifier.hinge import Chunks, State, train
from w2v.models.classifier.lines import HOT_ROWS
from w2v.models.classifier.losses import Loss
from w2v.models.classifier.schedule import Schedule
from w2v.sgd.hot_rows import worker_matrix
from w2v.sgd.targets import empty_targets, target_capacity
from w2v.system import machine

_PRETRAINED_LENGTH = 1 / 8
"""Of a rare word's row. Its first scores are random, so a longer one would drown what a few lines teach."""


class Svm(Schedule):
    """A `Learner`. Each epoch takes the chunks, and the lines of each, in a new random order."""

    def __init__(self, settings: Supervised, corpus: BagCorpus, held_out: range = range(0)) -> None:
        """Prepare to train on all lines but those with the lots `held_out`, which the corpus has to be `without`."""
        self._corpus, self._held_out, data = corpus, (held_out.start, held_out.stop), corpus.data
        self._loss, labels = Loss(settings, data.dictionary.label_counts), data.dictionary.labels
        self._learns_outputs = bool(settings.size < labels or not self._loss.scores_all or data.pretrained)
        # Learned outputs with sigmoids leave a column for the offsets of the calibration.
        self._size = max(settings.size - self._loss.has_sigmoids, 1) if self._learns_outputs else labels
        self._weights, rows = corpus.weights(), len(corpus.counts)
        needed = 4 * rows * (round_up(self._size, 16) + settings.size)
        machine.require_memory(needed, f"a model of {rows - 1:,} words and n-grams", settings.to_shrink())
        self._inputs, self._outputs = zero_rows(rows, self._size), zero_rows(labels, self._size)
        self._outputs[:, : self._size] = self._first_outputs(labels, settings.seed)
        if data.pretrained:
            self._start_from(data.pretrained_rows(), data.pretrained.vectors)
        self.calibration = Calibration()
        """What turns the scores of the finished model into probabilities."""

        self._spans = np.column_stack([corpus.bounds[:-1], corpus.bounds[1:]])
        super().__init__(settings, len(self._spans), len(self._spans))
        self.words, self.max_workers = data.text.tokens, max(2, self.chunks // 4)

    def _first_outputs(self, labels: int, seed: int) -> Floats:
        """Return rows of length 1 that are as near to right angles with each other as their size allows."""
        if self._size >= labels and not self._corpus.data.pretrained:
            return np.eye(labels, self._size, dtype=np.float32)
        rows = np.random.default_rng(seed).standard_normal((labels, self._size), np.float32)
        rows = np.linalg.qr(rows.T)[0].T if self._size >= labels else rows
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.float32)

    def _start_from(self, words: Ints, vectors: Floats) -> None:
        """Set the rows of some words so that the model holds these vectors for them.

        Training does not feel a common factor of the weights, so one is chosen at which the rows have a fitting length.
        """
        rows, length = self._corpus.rows[words], np.linalg.norm(vectors, axis=1).mean() if len(words) else 0
        self._weights *= (length or 1) / (_PRETRAINED_LENGTH * self._weights.max())
        weights = self._weights[rows, None]
        self._inputs[rows, : self._size] = vectors[:, : self._size] / np.where(weights > 0, weights, 1)

    @property
    def parameters(self) -> list[Parameter]:
        return [
            Parameter("unweighted_inputs", self._inputs[:, : self._size]),
            Parameter("unscaled_outputs", self._outputs[:, : self._size]),
        ]

    def model(self, to_resume: bool = False) -> Model:
        """Return the model as it stands. A checkpoint needs it with the parameters `to_resume` from."""
        settings = self.settings
        arrays = self._folded().arrays(self.calibration, settings.workers)
        model = self._corpus.data.model(settings, named_arrays(self.parameters) | arrays if to_resume else arrays)
        return replace(model, settings={**model.settings, "calibration": list(self.calibration)})

    def samples(self, places: Sequence[tuple[int, int]]) -> list[Sample]:
        """Return what the model makes of some lines, each given by its chunk and its place in that."""
        return self._folded().samples(places, self.settings.workers)

    def _folded(self) -> Folded:
        outputs = self._outputs[:, : self._size] if self._learns_outputs else None
        return Folded(self._corpus, self._loss, self._weights, self._inputs, outputs, self.settings.size)

    def check(self, stats: TrainStats) -> None:
        """Raise an `Error` for a loss that is no number. Steps are bounded, so only pretrained vectors can cause it."""
        if not np.isfinite(stats.loss):
            raise Error("training diverged; scale the pretrained vectors to a length of about 1")

    def worker(self, workers: int) -> Worker:
        """Return a worker with its own buffers and its own copies of the hot rows."""
        corpus, loss, longest = self._corpus, self._loss, int(np.diff(self._spans).max())
        uses = corpus.counts[:HOT_ROWS, 0].astype(np.float64)
        output_uses = loss.updates_per_line() * corpus.lines * self._learns_outputs
        inputs = worker_matrix(self._inputs, uses, 0, len(corpus), workers, 0)
        objective = loss.objective(worker_matrix(self._outputs, output_uses, 0, len(corpus), workers, 0))
        state = State(
            inputs, self._weights, objective, loss.noise, self._learns_outputs, loss.bias,
            float(self.settings.dropout), round_up(self._size, LANES),
            empty_targets(objective, target_capacity(objective)), np.empty(loss.negatives, np.int32),
            np.empty(longest, np.int64), np.empty(longest, np.float32),
            *zero_buffers((1, self._size), (1, self._size)),
        )  # fmt: skip
        chunks = Chunks(corpus.file, self._spans, self._held_out, self.words, *np.empty((2, longest), np.int32))
        # The kernel is compiled now, while a signal can still interrupt that.
        compiled = specialized(train, ChunkQueue.of(0, []), self.epoch(0), chunks, state)
        return lambda queue: compiled(queue, self.epoch(queue.epoch), chunks, state)

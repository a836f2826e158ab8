"""The default training: a linear SVM on weighted bags of words and n-grams. `hinge` has its formula and its kernel.

In the end each row is multiplied by its weight, so that fastText's plain mean of the rows ranks the labels as the SVM
does.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats, Ints
from w2v.errors import Error
from w2v.jit.compiler import kernel, specialized
from w2v.jit.rows import round_up, row_address, zero_buffers, zero_rows
from w2v.jit.simd import LANES
from w2v.learner import ChunkQueue, Parameter, TrainStats, Worker, named_arrays
from w2v.model import Model
from w2v.models.classifier.bags import BagCorpus, Bags, labels_and_entries
from w2v.models.classifier.calibration import Calibration, Sample
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.hinge import Chunks, State, add_scaled, train
from w2v.models.classifier.lines import HOT_ROWS
from w2v.models.classifier.losses import Loss
from w2v.models.classifier.schedule import Schedule
from w2v.parallel import for_each, ordered_map
from w2v.sgd.hot_rows import worker_matrix
from w2v.sgd.targets import empty_targets, target_capacity
from w2v.system import machine

_ROWS_AT_ONCE = 1 << 14


class Svm(Schedule):
    """A `Learner`. Each epoch takes the chunks, and the lines of each, in a new random order."""

    def __init__(self, settings: Supervised, corpus: BagCorpus, held_out: Sequence[int] = ()) -> None:
        """Prepare to train on all chunks but those `held_out`."""
        self._settings, self._corpus, self._held_out, data = settings, corpus, held_out, corpus.data
        self._loss, labels = Loss(settings, data.dictionary.label_counts), data.dictionary.labels
        self._learns_outputs = bool(settings.size < labels or not self._loss.scores_all or data.pretrained)
        self._size = settings.size if self._learns_outputs else labels
        self._weights, rows = corpus.weights(held_out), len(corpus.counts)
        needed = 4 * rows * (round_up(self._size, 16) + settings.size)
        machine.require_memory(needed, f"a model of {rows - 1:,} words and n-grams", settings.to_shrink())
        self._inputs, self._outputs = zero_rows(rows, self._size), zero_rows(labels, self._size)
        self._outputs[:, : self._size] = self._first_outputs(labels)
        if data.pretrained:
            self._start_from(data.pretrained_rows(), data.pretrained.vectors)
        self.calibration = Calibration(1.0)
        """What turns the scores of the finished model into probabilities."""

        self._spans = np.delete(np.column_stack([corpus.bounds[:-1], corpus.bounds[1:]]), list(held_out), axis=0)
        super().__init__(settings, len(self._spans), len(self._spans))
        self.words, self.max_workers = data.text.tokens, max(2, self.chunks // 4)

    def _first_outputs(self, labels: int) -> Floats:
        """Return rows of length 1 that are as near to right angles with each other as their size allows."""
        if self._size >= labels and not self._corpus.data.pretrained:
            return np.eye(labels, self._size, dtype=np.float32)
        rows = np.random.default_rng(self._settings.seed).standard_normal((labels, self._size), np.float32)
        rows = np.linalg.qr(rows.T)[0].T if self._size >= labels else rows
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.float32)

    def _start_from(self, words: Ints, vectors: Floats) -> None:
        """Set the rows of some words so that the model holds these vectors for them.

        Training does not feel a common factor of the weights, so one is chosen at which the rows have a fitting length.
        """
        rows, length = self._corpus.rows[words], np.linalg.norm(vectors, axis=1).mean() if len(words) else 0
        self._weights *= 2 * (length or 1) / self._weights.max()
        self._inputs[rows, : self._size] = vectors / self._factors()[rows, None]

    def _factors(self) -> Floats:
        """Return what each row is multiplied by for the model. One that does not train stays as it is."""
        return np.where(self._weights > 0, self._weights, np.float32(1))

    @property
    def parameters(self) -> list[Parameter]:
        return [
            Parameter("unweighted_inputs", self._inputs[:, : self._size]),
            Parameter("unscaled_outputs", self._outputs[:, : self._size]),
        ]

    def model(self, to_resume: bool = False) -> Model:
        """Return the model as it stands. A checkpoint needs it with the parameters `to_resume` from."""
        settings, corpus, factors = self._settings, self._corpus, self._factors()
        scale, shift, common = self.calibration
        inputs = np.zeros((len(corpus.rows), settings.size), np.float32)

        def fill(start: int) -> None:
            rows = corpus.rows[start : start + _ROWS_AT_ONCE]
            block = inputs[start : start + len(rows), : self._size]
            np.multiply(self._inputs[rows, : self._size], factors[rows, None], out=block)
            if common and not self._learns_outputs:  # Not to the outputs, whose diagonal marks a linear model.
                block += common / scale * block.mean(axis=1, keepdims=True)

        for_each(fill, range(0, len(inputs), _ROWS_AT_ONCE), settings.workers)
        if shift:
            inputs[: corpus.data.dictionary.words, : self._size] += shift / scale
        outputs = np.zeros((len(self._outputs), settings.size), np.float32)
        outputs[:, : self._size] = scale * self._loss.converted(self._outputs[:, : self._size])
        if self._learns_outputs:
            outputs += common / scale * outputs.mean(axis=0)
        arrays = {"inputs": inputs, "buckets": corpus.buckets, "outputs": outputs}
        model = corpus.data.model(settings, named_arrays(self.parameters) | arrays if to_resume else arrays)
        return replace(model, settings={**model.settings, "calibration": list(self.calibration)})

    def held_out_samples(self) -> list[Sample]:
        """Return what the model makes of the chunks that it has not seen."""
        factors, is_word = self._factors(), self._corpus.is_word
        outputs = self._outputs[:, : self._size].T

        def sample(chunk: int) -> Sample:
            bags = self._corpus[chunk]
            sums, sizes = zero_rows(bags.item(0), self._size), np.zeros((bags[0], 3))
            is_label = np.zeros((bags[0], len(self._outputs)), np.bool_)
            _add_up(bags, self._inputs, factors, self._weights, is_word, sums, sizes, is_label)
            rows, words, lengths = np.maximum(sizes.T, [[1.0], [0.0], [1e-6]])
            means = sums[:, : self._size] / rows[:, None].astype(np.float32)
            scores = means @ outputs if self._learns_outputs else means
            word_shares = np.zeros_like(words) if self._learns_outputs else words / rows
            return Sample.of(self._loss, scores, is_label, word_shares, rows / lengths)

        return list(ordered_map(sample, self._held_out, self._settings.workers))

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
        # A softmax ignores what all scores share, so no dimension need be spent on most labels being wrong.
        bias = 2 / len(self._outputs) - 1 if loss.name == "softmax" else 0.0
        state = State(
            inputs, self._weights, objective, loss.noise, self._learns_outputs, bias,
            float(self._settings.dropout), round_up(self._size, LANES),
            empty_targets(objective, target_capacity(objective)), np.empty(loss.negatives, np.int32),
            np.empty(longest, np.int64), np.empty(longest, np.float32),
            *zero_buffers((1, self._size), (1, self._size)),
        )  # fmt: skip
        chunks = Chunks(corpus.file, self._spans, self.words, np.empty(longest, np.int32), np.empty(longest, np.int32))
        # The kernel is compiled now, while a signal can still interrupt that.
        compiled = specialized(train, ChunkQueue.of(0, []), self.epoch(0), chunks, state)
        return lambda queue: compiled(queue, self.epoch(queue.epoch), chunks, state)


@kernel
def _add_up(
    bags: Bags, inputs: Floats, factors: Floats, weights: Floats, is_word: NDArray[np.bool_], sums: Floats,
    sizes: Doubles, is_label: NDArray[np.bool_],
) -> None:  # fmt: skip
    """Write the sum of each line's rows as a finished model has them, three `sizes` of the line, and its labels.

    The sizes are the number of its rows, the number of its words, and the length of its x before scaling. A word
    that the training did not see is left out, as one is that a model's dictionary lacks.
    """
    for line in range(len(sums)):
        labels, entries = labels_and_entries(bags, line)
        for label in labels:
            is_label[line, label] = True
        for entry in range(0, len(entries), 2):
            row, repeats = entries[entry], entries[entry + 1]
            if weights[row] or not is_word[row]:
                add_scaled(row_address(sums, line), repeats * factors[row], row_address(inputs, row), sums.shape[1])
                sizes[line, 0] += repeats
                sizes[line, 1] += repeats * is_word[row]
                sizes[line, 2] += (repeats * weights[row]) ** 2
        sizes[line, 2] = np.sqrt(sizes[line, 2])

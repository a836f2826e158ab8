"""fastText's own training (Joulin et al. 2017): CBOW, with a line as the context and a label as the target."""

import math
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.errors import Error
from w2v.jit.compiler import inlined, kernel, specialized
from w2v.jit.operations import part, prefetch_shared
from w2v.jit.random import below, random_bits
from w2v.jit.rows import address, randomize, row_address, zero_rows
from w2v.jit.simd import LANES, load, splat, total
from w2v.jit.strips import width_of
from w2v.learner import ChunkQueue, Parameter, TrainStats, Worker, add_stats, named_arrays, take_chunk
from w2v.model import Model
from w2v.models.classifier.features import DROPPED
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.lines import LineEncoder, ModelRows, list_inputs, list_labels
from w2v.models.classifier.losses import Loss, draw_negatives
from w2v.models.classifier.schedule import Epoch, Schedule
from w2v.models.classifier.text import Lines, TrainingSet
from w2v.sgd.examples import Examples, Trainer, new_trainer, train_examples
from w2v.sgd.hot_rows import pull, push, worker_matrix
from w2v.system import machine

_PRODUCTS_IN_A_CHUNK = 1 << 24
_MIN_CHUNKS, _MIN_LINES = 64, 16
_BATCH_ROWS, _BATCH_LINES = 1 << 13, 1 << 9
"""A worker lists lines until it has this many rows, labels or lines, and then trains on them."""
_LINES_AHEAD = 4
_DIVERGED = 20
"""A loss, in units of the untrained model's."""
_CONVERGENCE_FACTOR = 0.05
"""How far an example brings an output row to its optimum, for a rate of 1 and a mean of length 1."""
_SHORT_LINE, _BOOST_EXPONENT = 16, 0.25
"""With `Supervised.scaled`, each of a line's n rows gets (n / 16)^0.25 times its share of the gradient, if more."""


class _Reader(NamedTuple):
    """What one worker needs to turn lines into examples."""

    lines: Lines
    word_ngrams: Ids
    chunk_lines: int
    encoder: LineEncoder
    all_labels: bool
    """Whether a line predicts all its labels, and not one that is drawn at random."""
    scaled: bool
    noise: Doubles
    batch: Examples


class Network(Schedule):
    """A `Learner` that takes the lines in a new random order in each epoch. Only the buckets in use get a row.

    While it trains, the hot input rows stand before all others. `model` puts them back in their places.
    """

    def __init__(self, settings: Supervised, data: TrainingSet) -> None:
        """Start from random input vectors, or from the pretrained ones."""
        self._data, self._loss = data, Loss(settings, data.dictionary.label_counts)
        self._rows = ModelRows(settings, data, min_uses=1)
        words, labels, lines = data.dictionary.words, data.dictionary.labels, data.text.lines
        uses, self._hot = self._rows.uses, self._rows.hot
        places = np.arange(len(self._hot), len(self._hot) + len(uses), dtype=np.int32)
        places[self._hot] = np.arange(len(self._hot))
        self._rows.place(places)

        floats = width_of(settings.size).floats
        machine.require_memory(
            4 * floats * (len(uses) + labels), f"a model of {len(uses):,} words and n-grams", settings.to_shrink()
        )
        self._inputs, self._outputs = zero_rows(len(self._hot) + len(uses), floats), zero_rows(labels, floats)
        # The words' random vectors are enough to get learning started, so the many buckets are left at zero.
        randomize(
            self._inputs[: len(self._hot) + words], settings.size, settings.seed, 1 / settings.size, settings.workers
        )

        products = (2 * uses.sum() / lines + 3 * self._loss.targets) * floats
        self._chunk_lines = int(max(min(_PRODUCTS_IN_A_CHUNK / products, lines / _MIN_CHUNKS), _MIN_LINES))
        super().__init__(settings, -(-lines // self._chunk_lines), lines)
        if data.pretrained:
            self.fill(data.pretrained_rows(), data.pretrained.vectors)
        self.words, self.max_workers = data.text.tokens, max(1, self.chunks // 4)
        self._lines, self._word_ngrams = data.text.mapped(), self._rows.stored_word_ngrams()

    @property
    def parameters(self) -> list[Parameter]:
        """The hot input rows, all input rows, and the output rows or the tree's nodes."""
        hot, size = len(self._hot), self.settings.size
        return [
            Parameter("busy_inputs", self._inputs[:hot, :size]),
            Parameter("inputs", self._inputs[hot:, :size]),
            Parameter("nodes" if self._loss.name == "hs" else "outputs", self._outputs[:, :size]),
        ]

    def fill(self, rows: Ints, inputs: Floats, outputs: Floats | None = None) -> None:
        """Start from these vectors for some `rows` of the model's inputs, and perhaps from its `outputs`."""
        self._put_back()
        self._inputs[len(self._hot) + rows, : self.settings.size] = inputs
        self._inputs[: len(self._hot)] = self._inputs[len(self._hot) + self._hot]
        if outputs is not None:
            self._outputs[:, : self.settings.size] = self._loss.converted(outputs)

    def model(self, to_resume: bool = False) -> Model:
        """Return the model as it stands. A checkpoint needs it with the parameters `to_resume` from."""
        self._put_back()
        live, outputs = named_arrays(self.parameters), self._loss.converted(self._outputs[:, : self.settings.size])
        arrays = {"inputs": live["inputs"], "buckets": self._rows.buckets, "outputs": outputs}
        return self._data.model(self.settings, live | arrays if to_resume else arrays)

    def check(self, stats: TrainStats) -> None:
        """Raise an `Error` for a loss far above an untrained model's."""
        targets = self._loss.targets
        untrained = math.log(targets) if self._loss.name == "softmax" else math.log(2) * (targets + 1)
        if not stats.mean_loss <= _DIVERGED * untrained:
            remedy = f"pass an {self.settings.spelled('alpha')} below {self.settings.alpha:g}"
            raise Error(f"training diverged: the loss is {stats.mean_loss:.3g}; {remedy}")

    def worker(self, workers: int) -> Worker:
        """Return a worker with its own buffers and its own copies of the hot rows."""
        settings, text, one_vs_all = self.settings, self._data.text, self._loss.name == "one-vs-all"
        uses = self._rows.uses[self._hot].astype(np.float64), self._loss.updates_per_line() * text.lines
        inputs = worker_matrix(self._inputs, uses[0], 0, self.chunks, workers, 0)
        objective = self._loss.objective(worker_matrix(self._outputs, uses[1], 0, self.chunks, workers, 0))
        max_rows, max_labels = _BATCH_ROWS + self._rows.max_in_line, _BATCH_ROWS + text.longest_line
        trainer = new_trainer(inputs, objective, settings.size, max_rows, one_vs_all)
        batch = Examples(
            np.zeros(_BATCH_LINES + 1, np.int64), np.empty(max_rows, np.int32), np.empty(_BATCH_LINES, np.float32),
            np.zeros(_BATCH_LINES + 1, np.int64), np.empty(max_labels, np.int32),
            np.empty((_BATCH_LINES, self._loss.negatives), np.int32),
        )  # fmt: skip
        encoder = self._rows.encoder()
        reader = _Reader(
            self._lines, self._word_ngrams, self._chunk_lines, encoder, one_vs_all, settings.scaled, self._loss.noise,
            batch,
        )  # fmt: skip
        # The kernel is compiled now, while a signal can still interrupt that.
        train = specialized(_train, ChunkQueue.of(0, []), self.epoch(0), reader, trainer)
        return lambda queue: train(queue, self.epoch(queue.epoch), reader, trainer)

    def _put_back(self) -> None:
        self._inputs[len(self._hot) + self._hot] = self._inputs[: len(self._hot)]


@kernel
def _train(queue: ChunkQueue, epoch: Epoch, reader: _Reader, trainer: Trainer) -> None:
    """Take chunk after chunk from the queue, and learn from its lines."""
    while True:
        index = take_chunk(queue)
        if index < 0:
            return
        numbers = epoch.order[index * reader.chunk_lines : (index + 1) * reader.chunk_lines]
        rate, decay = epoch.rate - index * epoch.decay, epoch.decay / len(numbers)
        done, words, predictions, loss, squares, shares = 0, 0, 0, 0.0, 0.0, 0.0
        for matrix in (trainer.inputs, trainer.objective.outputs):
            pull(matrix)
        while done < len(numbers):
            examples, tokens = _list_batch(reader, epoch.key, numbers[done:])
            totals = train_examples(trainer, examples, rate - done * decay, decay)
            predictions, loss, squares = predictions + totals[0], loss + totals[1], squares + totals[2]
            done, words = done + len(examples.shares), words + tokens
            for share in examples.shares:
                shares += share
        # A step moves a line's scores through the outputs by |mean|², and through the inputs by |output|² / n.
        curvature = squares + shares * _mean_square(trainer.objective.outputs.copies)
        for matrix in (trainer.inputs, trainer.objective.outputs):
            push(matrix, rate, min(rate * curvature * _CONVERGENCE_FACTOR, 1.0))
        add_stats(queue, words, predictions, loss)


@inlined
def _mean_square(rows: Floats) -> float:
    """Return the mean squared length of some rows, or 0 if there are none."""
    squares = splat(0)
    for column in range(0, rows.size, LANES):
        squares += load(address(rows), column) * load(address(rows), column)
    return float(total(squares)) / max(len(rows), 1)


@inlined
def _list_batch(reader: _Reader, key: np.uint64, numbers: Ints) -> tuple[Examples, int]:
    """Return the examples of as many of the lines with these `numbers` as fill a batch, and their number of tokens."""
    (tokens, starts), (input_offsets, rows, shares, label_offsets, labels, negatives) = reader.lines, reader.batch
    word_ngrams, places = reader.word_ngrams, len(reader.word_ngrams) // len(tokens)
    count = words = 0
    while count < min(len(numbers), _BATCH_LINES) and max(input_offsets[count], label_offsets[count]) < _BATCH_ROWS:
        number, later = numbers[count], numbers[min(count + _LINES_AHEAD, len(numbers) - 1)]
        prefetch_shared(row_address(tokens, starts[later, 0]))
        prefetch_shared(row_address(word_ngrams, starts[later, 0] * places))
        line, bits = part(tokens, starts[number, 0], starts[number + 1, 0]), random_bits(key, number)
        found = list_inputs(reader.encoder, line, rows, input_offsets[count])
        for row in part(word_ngrams, starts[number, 0] * places, starts[number + 1, 0] * places):
            rows[np.uint64(found)] = row
            found += row != DROPPED
        input_offsets[count + 1], length = found, max(found - input_offsets[count], 1)
        shares[count] = (max(length / _SHORT_LINE, 1) ** _BOOST_EXPONENT if reader.scaled else 1) / length

        first = label_offsets[count]
        last = list_labels(reader.encoder, line, labels, first)
        if last > first and not reader.all_labels:
            labels[first], last = labels[first + below(bits, last - first)], first + 1
            draw_negatives(reader.noise, bits, part(labels, first, last), negatives[count])
        label_offsets[count + 1] = last
        count, words = count + 1, words + len(line)
    return Examples(input_offsets, rows, shares[:count], label_offsets, labels, negatives), words

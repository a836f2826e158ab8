"""The default training: a linear SVM on weighted bags of words and n-grams, one label against the rest.

    x = (1 + ln count) * weight, scaled to length 1     for each feature of a line
    s = O Σ x_f row_f                                   a score for each label
    loss = Σ max(0, 1 - y s)²                           with y = 1 for the line's labels, and -1 for the others

Stochastic gradient descent minimises it, and dropping features at random keeps it from overfitting (Wager, Wang and
Liang 2013). A row usually has a number for each label, and O is the identity. Otherwise O is learned too. In the end
each row is multiplied by its weight, so that fastText's plain mean of the rows ranks the labels as s does.
"""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.corpus.chunks import shuffle
from w2v.errors import Error
from w2v.jit.compiler import inlined, kernel, specialized
from w2v.jit.functions import maximum
from w2v.jit.operations import keep_rolled, part
from w2v.jit.random import below, next_bits, random_bits
from w2v.jit.rows import address, prefetch_row, round_up, row_address, zero_buffers, zero_rows
from w2v.jit.simd import LANES, load, splat, store, total
from w2v.learner import Parameter, TrainStats, Worker, named_arrays, python_worker
from w2v.model import Model
from w2v.models.classifier.bags import BagCorpus, Bags
from w2v.models.classifier.calibration import Calibration, Sample
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.losses import Loss
from w2v.parallel import ordered_map
from w2v.sgd.private import Matrix, pull, push, worker_matrix, worker_row
from w2v.sgd.targets import Objective, Targets, empty_targets, list_targets, target_capacity
from w2v.system import machine

_TERM_FREQUENCIES = (1 + np.log(np.maximum(np.arange(1024), 1))).astype(np.float32)
_OUTPUT_RATE = 0.1
"""The output rows' rate, as a share of the input rows'."""
_PREFETCHED_FLOATS = 64
_ROWS_AT_ONCE = 1 << 14


class _State(NamedTuple):
    """One worker's view of the model, and its buffers."""

    inputs: Matrix
    weights: Floats
    objective: Objective
    learns_outputs: bool
    dropout: float
    floats: int
    """The columns of a row that are in use, in whole vectors."""
    targets: Targets
    hidden: Floats
    change: Floats


class Svm:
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
        self.calibration = Calibration(1.0, 0.0)
        """What turns the scores of the finished model into probabilities."""

        self._chunks = np.delete(np.arange(len(corpus)), list(held_out))
        self.epochs, self.chunks, self.words = settings.iter, len(self._chunks), data.text.tokens
        self.max_workers = max(2, self.chunks // 4)
        self._order = functools.lru_cache(2)(functools.partial(shuffle, settings.seed, self.chunks))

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
        settings, corpus, factors, (scale, shift) = self._settings, self._corpus, self._factors(), self.calibration
        inputs = np.zeros((len(corpus.rows), settings.size), np.float32)

        def fill(start: int) -> None:
            rows = corpus.rows[start : start + _ROWS_AT_ONCE]
            block = inputs[start : start + len(rows), : self._size]
            np.multiply(self._inputs[rows, : self._size], factors[rows, None], out=block)

        list(ordered_map(fill, range(0, len(inputs), _ROWS_AT_ONCE), settings.workers))
        if shift:
            inputs[: corpus.data.dictionary.words, : self._size] += shift / scale
        outputs = np.zeros((len(self._outputs), settings.size), np.float32)
        outputs[:, : self._size] = scale * self._loss.converted(self._outputs[:, : self._size])
        arrays = {"inputs": inputs, "buckets": corpus.buckets, "outputs": outputs}
        model = corpus.data.model(settings, named_arrays(self.parameters) | arrays if to_resume else arrays)
        return replace(model, settings={**model.settings, "calibration": list(self.calibration)})

    def held_out_samples(self) -> list[Sample]:
        """Return what the model makes of the chunks that it has not seen."""
        factors, is_word = self._factors(), self._corpus.is_word
        outputs = self._outputs[:, : self._size].T

        def sample(chunk: int) -> Sample:
            bags = self._corpus[chunk]
            sums, sizes = zero_rows(bags.lines, self._size), np.zeros((bags.lines, 3))
            _add_up(bags, self._inputs, factors, self._weights, is_word, sums, sizes)
            rows, words, lengths = np.maximum(sizes.T, [[1], [0], [1e-6]])
            means = sums[:, : self._size] / rows[:, None].astype(np.float32)
            scores = means @ outputs if self._learns_outputs else means
            word_shares = np.zeros_like(words) if self._learns_outputs else words / rows
            return Sample.of(self._loss, scores, bags, word_shares, rows / lengths)

        return list(ordered_map(sample, self._held_out, self._settings.workers))

    def rate(self, epoch: int, index: int) -> float:
        """Return the rate at the start of a chunk. It falls linearly to 0."""
        return self._settings.alpha * (1 - (epoch + index / self.chunks) / self.epochs)

    def check(self, stats: TrainStats) -> None:
        """Raise an `Error` for a loss that is no number. Steps are bounded, so only pretrained vectors can cause it."""
        if not np.isfinite(stats.loss):
            raise Error("training diverged; scale the pretrained vectors to a length of about 1")

    def worker(self, workers: int) -> Worker:
        """Return a worker with its own buffers and its own copies of the hot rows."""
        corpus, loss, chunks = self._corpus, self._loss, len(self._corpus)
        uses, output_uses = corpus.counts[:, 0], loss.updates_per_line() * corpus.lines * self._learns_outputs
        inputs = worker_matrix(self._inputs, uses.astype(np.float64), 0, chunks, workers, 0)
        objective = loss.objective(worker_matrix(self._outputs, output_uses, 0, chunks, workers, 0))
        hidden, change = zero_buffers((1, self._size), (1, self._size))
        state = _State(
            inputs, self._weights, objective, self._learns_outputs, float(self._settings.dropout),
            round_up(self._size, LANES), empty_targets(objective, target_capacity(objective)), hidden, change,
        )  # fmt: skip
        copied = [matrix for matrix in (inputs, objective.outputs) if len(matrix.copies)]

        def arguments(bags: Bags, key: np.uint64, rates: tuple[float, float]) -> tuple[Any, ...]:
            negatives = loss.draw_negatives(bags.label_offsets, bags.labels, [int(key)])
            lists = np.empty(len(bags.entries), np.int64), np.empty(len(bags.entries), np.float32)
            return state, bags, negatives, key, rates, np.arange(bags.lines), *lists

        train = specialized(_train, *arguments(corpus[0], np.uint64(0), (0.0, 0.0)))
        pull_copies, push_copies = specialized(pull, inputs), specialized(push, inputs, 0.0, 0.0)

        def worker(epoch: int, index: int) -> TrainStats:
            key, order = self._order(epoch)
            bags, rates = corpus[self._chunks[order[index]]], (self.rate(epoch, index), self.rate(epoch, index + 1))
            for matrix in copied:
                pull_copies(matrix)
            total_loss = train(*arguments(bags, key ^ np.uint64(index), rates))
            for matrix in copied:
                push_copies(matrix, rates[0], 1.0)
            words = self.words * (index + 1) // self.chunks - self.words * index // self.chunks
            return TrainStats(words, bags.lines, total_loss)

        return python_worker(worker)


@kernel
def _train(
    state: _State, bags: Bags, negatives: Ids, key: np.uint64, rates: tuple[float, float], order: Ints, rows: Ints,
    values: Floats,
) -> float:  # fmt: skip
    """Take a step for each line, in an `order` that is shuffled on the way, and return the total loss."""
    objective, signs, hidden, change = (
        state.objective,
        state.targets.signs,
        address(state.hidden),
        address(state.change),
    )
    loss, targets = 0.0, 0
    for step in range(len(order)):
        bits = random_bits(key, step)
        drawn = step + below(bits, len(order) - step)
        line, order[drawn] = order[drawn], order[step]
        count = _list_features(state, bags, line, bits, rows, values)
        for column in range(0, state.floats, LANES):
            sums = splat(0)
            for index in range(count):
                sums += values[index] * load(rows[index], column)
            store(hidden, column, sums)

        labels = part(bags.labels, bags.label_offsets[line], bags.label_offsets[line + 1])
        if not (objective.softmax and targets):  # A list of all labels is made once, and then only its signs change.
            label = labels[below(random_bits(bits, 0), len(labels)) if len(objective.paths) else 0]
            targets = list_targets(objective, label, negatives[line], state.targets, 0)
            for other in labels:  # Another of the line's labels is no negative.
                for index in range(negatives.shape[1]):
                    signs[1 + index] *= negatives[line, index] != other
        answers = part(labels, 0, len(labels) if objective.softmax else 0)
        for label in answers:
            signs[label] = 1
        rate = np.float32(rates[0] + (rates[1] - rates[0]) * step / len(order))
        error = _update_outputs(state, targets, rate) if state.learns_outputs else _compare_scores(state, rate)
        for label in answers:
            signs[label] = -1

        loss += error
        for index in range(count if error else 0):
            _add_scaled(rows[index], values[index], change, state.floats)
    return loss


@inlined
def _list_features(state: _State, bags: Bags, line: int, bits: np.uint64, rows: Ints, values: Floats) -> int:
    """Write the address and the x of each feature that dropout leaves of a line, and return their number."""
    count, squares, limit = 0, np.float32(0), np.uint64(state.dropout * 2**32)
    for entry in range(bags.offsets[line], bags.offsets[line + 1]):
        row, repeats = bags.entries[np.uint64(entry), 0], bags.entries[np.uint64(entry), 1]
        value = state.weights[np.uint32(row)] * _TERM_FREQUENCIES[np.uint32(min(repeats, len(_TERM_FREQUENCIES) - 1))]
        squares += value * value
        bits = next_bits(bits)
        rows[np.uint64(count)], values[np.uint64(count)] = row, value
        count += (bits >> np.uint64(32) >= limit) & (value > 0)
    factor = np.float32(1 / (np.sqrt(squares) * (1 - state.dropout)))
    for index in range(count):
        rows[index] = worker_row(state.inputs, rows[index])
        values[index] *= factor
        prefetch_row(rows[index], min(state.floats, _PREFETCHED_FLOATS))
    return count


@inlined
def _compare_scores(state: _State, rate: np.float32) -> float:
    """Write the step for a hidden vector that is the scores themselves to `state.change`, and return the loss."""
    loss = splat(0)
    for column in range(0, state.floats, LANES):
        signs = load(address(state.targets.signs), column)
        errors = signs * maximum(1 - signs * load(address(state.hidden), column), splat(0))
        store(address(state.change), column, rate * errors)
        loss += errors * errors
    return float(total(loss))


@inlined
def _update_outputs(state: _State, targets: int, rate: np.float32) -> float:
    """Update the first `targets` output rows, write the hidden vector's step to `state.change`, and return the loss.

    Long vectors would multiply the effect of a step on the scores, so both steps are shortened to make up for that.
    """
    hidden, change, floats, loss = address(state.hidden), address(state.change), state.floats, 0.0
    output_rate = _OUTPUT_RATE * rate / max(_dot(hidden, hidden, floats), 1)
    state.change[:] = 0
    for target in range(targets):
        row, sign = state.targets.rows[target], state.targets.signs[target]
        error = sign * (1 - sign * _dot(row, hidden, floats))
        if sign * error > 0:
            loss += error * error
            _add_scaled(change, error, row, floats)
            _add_scaled(row, output_rate * error, hidden, floats)
    step = splat(rate * loss / max(_dot(change, change, floats), loss, 1e-30))
    for column in range(0, floats, LANES):
        store(change, column, step * load(change, column))
    return loss


@inlined
def _dot(one: int, other: int, floats: int) -> float:
    products = splat(0)
    for column in range(0, floats, LANES):
        keep_rolled()
        products += load(one, column) * load(other, column)
    return float(total(products))


@inlined
def _add_scaled(row: int, factor: float, other: int, floats: int) -> None:
    for column in range(0, floats, LANES):
        keep_rolled()
        store(row, column, load(row, column) + factor * load(other, column))


@kernel
def _add_up(
    bags: Bags, inputs: Floats, factors: Floats, weights: Floats, is_word: NDArray[np.bool_], sums: Floats,
    sizes: Doubles,
) -> None:  # fmt: skip
    """Write the sum of each line's rows as a finished model has them, and three `sizes` of the line.

    Those are the number of its rows, the number of its words, and the length of its x before scaling. A word that the
    training did not see is left out, as one is that a model's dictionary lacks.
    """
    for line in range(len(sums)):
        for entry in range(bags.offsets[line], bags.offsets[line + 1]):
            row, repeats = bags.entries[entry, 0], bags.entries[entry, 1]
            if weights[row] or not is_word[row]:
                _add_scaled(row_address(sums, line), repeats * factors[row], row_address(inputs, row), sums.shape[1])
                sizes[line, 0] += repeats
                sizes[line, 1] += repeats * is_word[row]
                sizes[line, 2] += (repeats * weights[row]) ** 2
        sizes[line, 2] = np.sqrt(sizes[line, 2])

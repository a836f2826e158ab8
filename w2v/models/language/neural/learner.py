"""The neural language model as a `Learner`. Each thread takes minibatches of its own, and updates without locks."""

import math
from itertools import count

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.corpus.corpus import Corpus
from w2v.errors import Error
from w2v.jit.compiler import kernel
from w2v.jit.random import stream_key
from w2v.learner import Parameter, TrainStats, Worker, python_worker
from w2v.models.language.flags import NeuralSettings
from w2v.models.language.neural.network import Minibatch, Weights, contexts_at, gradients
from w2v.system import machine

_BATCH, _BATCHES_IN_A_CHUNK, _MIN_BATCHES = 256, 16, 64
_FREQUENT, _DRAWN = 256, 256
"""The softmax's sum always has the `_FREQUENT` most frequent words, and `_DRAWN` draws from the others."""
_NOISE_EXPONENT = 0.75
_SQUARES_DECAY = 0.99
_WEIGHT_DECAY = 0.05
_MAX_WORKERS = 16
"""Every minibatch changes the whole hidden layer, so each further thread makes all gradients staler."""
_DIVERGED, _MIN_GUESSED_WORDS = 3, 10_000
"""A run has diverged once its loss is this many times that of guessing among its words. Among only a few, the first
noisy steps of a sound run would pass that limit."""
INITIAL_DEVIATION = 0.1
"""The standard deviation of the numbers in a new vector."""


class NeuralLearner:
    """A `Learner` for threads, which steps by RMSProp with decoupled weight decay and a rate that falls to 0."""

    def __init__(self, settings: NeuralSettings, corpus: Corpus) -> None:
        self._settings, self._tokens = settings, corpus.tokens.mapped()
        counts = np.maximum(corpus.counts, 1)
        words, size, inputs = len(counts), settings.size, settings.size * (settings.order - 1)
        needed = 12 * (words * size + settings.hidden * (inputs + size))
        remedy = settings.remedy(["size", "hidden"], ["min_count"])
        machine.require_memory(needed, f"a model of {words:,} words and size {size:,}", remedy)
        random = np.random.default_rng(settings.seed)

        def normal(rows: int, columns: int, deviation: float) -> Floats:
            return random.standard_normal((rows, columns), np.float32) * np.float32(deviation)

        self.network = Weights(
            normal(words, size, INITIAL_DEVIATION), np.log(counts / counts.sum()).astype(np.float32),
            normal(inputs, settings.hidden, inputs**-0.5), np.zeros(settings.hidden, np.float32),
            normal(settings.hidden, size, settings.hidden**-0.5),
        )  # fmt: skip
        self._squares = Weights(*map(np.zeros_like, self.network))
        self.best = Weights(*map(np.copy, self.network)) if settings.valid else None
        """The network after the epoch with the lowest perplexity on `-valid`."""

        self._frequent = words if words <= _FREQUENT + _DRAWN else _FREQUENT
        noise = counts[self._frequent :] ** _NOISE_EXPONENT
        self._noise, self._log_weights = np.cumsum(noise) / noise.sum(), -np.log(_DRAWN * noise / noise.sum())
        self._batch = int(np.clip(len(self._tokens) // _MIN_BATCHES, 1, _BATCH))
        self.epochs, self.words = settings.iter, len(self._tokens)
        self.chunks = -(-self.words // (self._batch * _BATCHES_IN_A_CHUNK))
        self.max_workers = min(_MAX_WORKERS, max(1, self.chunks // 8))

    @property
    def parameters(self) -> list[Parameter]:
        """The network, the running means of its squared gradients, and any best network so far."""
        networks = {"": self.network, "squares_of_": self._squares, **({"best_": self.best} if self.best else {})}
        return [
            Parameter(prefix + name, array)
            for prefix, each in networks.items()
            for name, array in each._asdict().items()
        ]

    def rate(self, epoch: int, index: int) -> float:
        """Return the rate at the start of a chunk."""
        return self._settings.alpha * (1 - (epoch + index / self.chunks) / self.epochs)

    def check(self, stats: TrainStats) -> None:
        """Raise an `Error` for a loss far above an untrained model's."""
        if not stats.mean_loss <= _DIVERGED * math.log(max(len(self.network.vectors), _MIN_GUESSED_WORDS)):
            rate = f"{self._settings.spelled('alpha')} below {self._settings.alpha:g}"
            raise Error(f"training diverged: the loss is {stats.mean_loss:.3g}; pass {rate}")

    def worker(self, workers: int) -> Worker:
        """Return a worker that trains a chunk's minibatches."""
        places = np.full(max(map(len, self.network)), -1, np.int32)
        nothing = np.zeros((0, 1), np.float32)
        _step(nothing, nothing, places[:0], nothing, places, 0.0, 0.0)  # Compile it while a signal can interrupt.

        def worker(epoch: int, index: int) -> TrainStats:
            random = np.random.default_rng([self._settings.seed, epoch, index])
            positions, rate, stats = self._positions(epoch, index), self.rate(epoch, index), TrainStats()
            with np.errstate(all="ignore"):  # A run that has diverged is reported by its loss.
                for start in range(0, len(positions), self._batch):
                    batch = self._minibatch(positions[start : start + self._batch], random)
                    loss, words, grads = gradients(self.network, batch)
                    self._update(words, grads, places, rate)
                    stats = stats.plus(TrainStats(len(batch.targets), len(batch.targets), loss))
            return stats

        return python_worker(worker)

    def _update(self, words: Ids, grads: Weights, places: Ids, rate: float) -> None:
        """Take a step with the gradients of a minibatch."""
        for name, *arrays in zip(Weights._fields, self.network, self._squares, grads, strict=True):
            matrix, squares, grad = (array.reshape(len(array), -1) for array in arrays)
            rows = words[: len(grad)] if name in ("vectors", "biases") else np.arange(len(grad), dtype=np.int32)
            _step(matrix, squares, rows, grad, places, rate, 0.0 if name.endswith("biases") else _WEIGHT_DECAY)

    def _positions(self, epoch: int, index: int) -> Ints:
        """Return a chunk's positions. A long stride visits each once an epoch, and spreads a batch over the corpus."""
        key, length, size = int(stream_key(self._settings.seed, epoch)), self.words, self._batch * _BATCHES_IN_A_CHUNK
        stride = next(each for each in count(length // 3 + key % (length // 3 + 1)) if math.gcd(each, length) == 1)
        first = (key + index * size * stride) % length
        return (first + stride * np.arange(min(size, length - index * size))) % length

    def _minibatch(self, positions: Ints, random: np.random.Generator) -> Minibatch:
        settings = self._settings
        drawn = np.searchsorted(self._noise[:-1], random.random(_DRAWN if len(self._noise) else 0))
        sample = np.append(np.arange(self._frequent), self._frequent + drawn).astype(np.int32)
        log_weights = np.append(np.zeros(self._frequent), self._log_weights[drawn]).astype(np.float32)

        def mask(columns: int) -> Floats:
            if not (lost := round(256 * settings.dropout)):
                return np.ones(1, np.float32)
            draws = random.bit_generator.random_raw(-(-len(positions) * columns // 8)).view(np.uint8)
            return (draws[: len(positions) * columns].reshape(-1, columns) >= lost) * np.float32(256 / (256 - lost))

        contexts = contexts_at(self._tokens, positions, settings.order - 1)
        return Minibatch(contexts, self._tokens[positions], sample, log_weights, *map(mask, self.network.hidden.shape))


@kernel
def _step(matrix: Floats, squares: Floats, rows: Ids, grads: Floats, places: Ids, rate: float, decay: float) -> None:
    """Take a step of RMSProp on `rows` of a matrix. A row that is listed several times takes the sum of its `grads`.

    `places` is scratch space with a -1 for each row of the matrix, and is left so.
    """
    for at, row in enumerate(rows):
        if places[row] < 0:
            places[row] = at
        else:
            total, own = grads[places[row]], grads[at]
            for column in range(len(own)):
                total[column] += own[column]
    step, shrunk, old = np.float32(rate), np.float32(1 - rate * decay), np.float32(_SQUARES_DECAY)
    for at, row in enumerate(rows):
        if places[row] == at:
            values, means, own, places[row] = matrix[row], squares[row], grads[at], -1
            for column in range(len(own)):
                square = own[column] * own[column]
                mean = old * means[column] + (np.float32(1) - old) * square
                means[column] = mean
                values[column] = shrunk * values[column] - step * own[column] / (np.sqrt(mean) + np.float32(1e-6))

"""word2vec as a `Learner`: its parameters, its falling rate, the checks of its loss, and its workers."""

import copy
import math
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import numpy as np

from w2v.arrays import Floats
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.chunks import Chunks
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.vocabulary import Vocabulary
from w2v.errors import Error
from w2v.jit.cache import compiling_ahead
from w2v.jit.rows import round_up
from w2v.jit.simd import TILE
from w2v.learner import Parameter, TrainStats, Worker
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.models.word2vec.kernel import Epoch, train
from w2v.models.word2vec.tables import make_tables
from w2v.models.word2vec.weights import Weights, new_weights
from w2v.models.word2vec.worker import new_worker
from w2v.parallel import once_per_epoch
from w2v.sgd.hot_rows import Matrix, max_workers, worker_matrix

_RATE_FLOOR = 1e-4
_CURVATURE_WITH_A_TREE = 3
"""How many times more sharply the loss curves in an input vector with a tree than with negative sampling."""
_DIVERGED_AT_THE_END, _DIVERGED, _DIVERGED_FROM_INIT = 1.25, 5, 20
"""Losses, in units of the untrained model's. An old model can be confidently wrong about new text, at first."""


class Word2Vec:
    """A `Learner`. With `learns` off it only measures the loss, on the same examples in every epoch."""

    def __init__(
        self,
        settings: Word2VecSettings,
        corpus: Corpus,
        weights: Weights,
        learns: bool = True,
        rate_factors: Floats | None = None,
    ) -> None:
        """`rate_factors` are further factors on each word's learning rate."""
        self.settings, self.weights = settings, weights
        self.vocabulary = corpus.vocabulary
        tables = self.tables = make_tables(settings, corpus, rate_factors)
        self.max_workers = max_workers(tables.steps)
        guesses = math.log(2) * max(tables.mean_targets, 1)
        self._untrained_loss = math.log(len(corpus.vocabulary)) if settings.softmax else guesses
        self._input_updates = weights.trainable_parts.totals(tables.uses.centers, len(weights.inputs))

        inputs, targets = 2 * tables.window, round_up(tables.max_targets, TILE)
        rows = inputs + targets if settings.cbow else inputs * targets
        self.chunking = Chunks(corpus, tables.window, rows * max(weights.size, 64), settings.seed)
        self.epochs, self.chunks, self.words = settings.iter, self.chunking.count, corpus.words
        self.epoch = once_per_epoch(partial(_epoch, settings, self.chunking, learns))

    @property
    def parameters(self) -> list[Parameter]:
        """The input and output vectors, the tree's nodes and attention's keys.

        An n-gram is updated with each of its words.
        """
        weights, uses = self.weights, self.tables.uses
        inputs, outputs, nodes = (matrix[:, : weights.size] for matrix in weights.matrices[:3])
        keys = weights.keys[:, : 2 * weights.window]
        key_updates = np.append(self.tables.steps, uses.centers[1:])[: len(keys)]
        return [
            Parameter("inputs", inputs, self._input_updates, ("outputs", "nodes")),
            Parameter("outputs", outputs, uses.outputs[: len(outputs)], ("inputs",)),
            Parameter("nodes", nodes, uses.nodes, ("inputs",)),
            Parameter("attention", keys, key_updates),
        ]

    def replica(self) -> "Word2Vec":
        """Return the same learner with its own copy of the weights."""
        replica = copy.copy(self)
        replica.weights = self.weights.replica()
        return replica

    def rate(self, epoch: int, index: int) -> float:
        """Return the rate at the start of a chunk."""
        return float(self.epoch(epoch).rates[index])

    def check(self, stats: TrainStats) -> None:
        """Raise an `Error` for a loss far above an untrained model's."""
        self._require_loss_within(stats.mean_loss, _DIVERGED_FROM_INIT if self.settings.init else _DIVERGED)

    def require_learning(self, losses: list[float | None]) -> None:
        """Raise an `Error` if the epochs' losses show that the finished run is no better than an untrained model."""
        if not (measured := [loss for loss in losses if loss is not None]):
            raise Error(
                "subsampling left no pair of words, so nothing was learned; "
                f"pass {self.settings.spelled('sample')} 0, or use more text"
            )
        self._require_loss_within(measured[-1], _DIVERGED_AT_THE_END)

    def _require_loss_within(self, loss: float, times_untrained: float) -> None:
        if not loss <= times_untrained * self._untrained_loss:
            raise Error(
                f"training diverged: the loss is {loss:.3g}; "
                f"pass an {self.settings.spelled('alpha')} below {self.settings.rate:g}"
            )

    def worker(self, workers: int) -> Worker:
        """Return a worker with its own buffers and its own copies of the hot rows."""
        matrices = self.worker_matrices(workers)
        return new_worker(self.settings, self.tables, self.chunking, self.weights, matrices, self.epoch)

    def worker_matrices(self, workers: int) -> list[Matrix]:
        """Return the matrices as one thread of `workers` sees them."""
        updates = {parameter.name: parameter.updates_per_row for parameter in self.parameters}
        if self.weights.composes:  # Composed words are trained in scratch rows, which are private already.
            updates["inputs"] = updates["inputs"][:0]
        curvature = {
            "inputs": _CURVATURE_WITH_A_TREE if self.settings.uses_tree else 1,
            "outputs": 1 / (self.settings.negatives + 1),  # Most noise words are easy, and move a row little.
            "nodes": 1,
            "attention": 1 / (2 * self.settings.window),
        }
        predictions, chunks = self.tables.predictions, self.chunks * self.epochs
        return [
            worker_matrix(matrix, updates[name], curvature[name] * predictions, chunks, workers)
            for name, matrix in zip(updates, self.weights.matrices, strict=True)
        ]


def _epoch(settings: Word2VecSettings, chunks: Chunks, learns: bool, number: int) -> Epoch:
    """Return an epoch's chunks and rates. The rate falls linearly over the run, as in the C tool."""
    done = (number + np.arange(chunks.count + 1) / chunks.count) / settings.iter
    rates = settings.rate * np.maximum(1 - done, _RATE_FLOOR)
    return Epoch(chunks.order(number), rates) if learns else Epoch(chunks.order(0), 0 * rates)


def new_word2vec(
    settings: Word2VecSettings, corpus: Corpus, frozen_words: int = 0, rate_factors: Floats | None = None
) -> Word2Vec:
    """Return a learner with random vectors. It will change no row that the first `frozen_words` words are made of."""
    weights = new_weights(settings, corpus.vocabulary)
    if frozen_words:
        weights.freeze(weights.rows_of_first(frozen_words))
    return Word2Vec(settings, corpus, weights, rate_factors=rate_factors)


def compiling_word2vec(settings: Word2VecSettings) -> AbstractContextManager[None]:
    """Return a context in which, on a first run, the main kernel is compiled by another process."""
    return (
        compiling_ahead(train, partial(_rehearse, settings))
        if settings.device == "cpu" and settings.workers > 1
        else nullcontext()
    )


def _rehearse(settings: Word2VecSettings) -> None:
    """Compile the main kernel for a corpus of one sentence, which gives it the same types as any other."""
    tokens, counts = ScratchArray(np.int32, settings.temp_dir), np.ones(3, np.int64)
    tokens.append(np.array([1, 2, 0]))
    corpus = Corpus(Vocabulary([SENTENCE_END, "first", "second"], counts), tokens, counts, 2, None, "drop", 0)
    new_word2vec(settings, corpus, frozen_words=int(settings.freeze)).worker(1)

"""word2vec's epochs: the falling rate, the watch on the loss, and the workers."""

import math

from w2v import report
from w2v.corpus.corpus import Corpus
from w2v.errors import Error
from w2v.models.learner import Tally, Worker
from w2v.models.word2vec.chunks import Chunk, Chunks
from w2v.models.word2vec.private import most_workers
from w2v.models.word2vec.tables import make_tables
from w2v.models.word2vec.weights import Weights
from w2v.models.word2vec.worker import ChunkTrainer
from w2v.native.rows import round_up
from w2v.native.simd import TILE
from w2v.settings.word2vec import Word2VecSettings

_RATE_FLOOR = 1e-4
_UNSTABLE, _DIVERGED, _DIVERGED_FROM_INIT = 1.25, 5, 20
"""Losses, in units of the untrained model's. An old model can be confidently wrong about new text, at first."""


class Word2Vec:
    """A `Learner`. With `learns` off it only measures the loss, on the same examples in every epoch."""

    unit = "words"

    def __init__(self, settings: Word2VecSettings, corpus: Corpus, weights: Weights, learns: bool = True) -> None:
        self.settings, self.weights, self._learns = settings, weights, learns
        self.vocabulary = corpus.vocabulary
        tables = self.tables = make_tables(settings, corpus)
        self.most_workers = most_workers(tables.steps)
        guesses = math.log(2) * max(tables.mean_targets, 1)
        self._untrained_loss = math.log(len(corpus.vocabulary)) if settings.softmax else guesses
        self._warned = False

        inputs, targets = 2 * tables.window, round_up(tables.most_targets, TILE)
        rows = inputs + targets if settings.cbow else inputs * targets
        self.chunking = Chunks(corpus, tables.window, rows * max(weights.size, 64), settings.seed)
        self.chunks, self.words = self.chunking.count, corpus.words

    def rate(self, epoch: int, place: int) -> float:
        done = (epoch + place / self.chunks) / self.settings.iter
        return self.settings.rate * max(1 - done, _RATE_FLOOR) * self._learns

    def check(self, tally: Tally) -> None:
        excess, remedy = tally.mean_loss / self._untrained_loss, f"pass an -alpha below {self.settings.rate:g}"
        if not excess <= (_DIVERGED_FROM_INIT if self.settings.init else _DIVERGED):
            raise Error(f"training diverged: the loss is {tally.mean_loss:.3g}; {remedy}")
        if excess > _UNSTABLE and tally.words == self.words and not self._warned:
            self._warned = True
            report.warning(f"an epoch's loss of {tally.mean_loss:.3g} is worse than an untrained model's; {remedy}")

    def chunk(self, epoch: int, place: int) -> Chunk:
        return self.chunking.read(epoch if self._learns else 0, place)

    def worker(self, workers: int, replica: Weights | None = None) -> Worker:
        trainer = ChunkTrainer(self.settings, self.tables, self.chunking, replica or self.weights, workers)

        def worker(epoch: int, place: int) -> Tally:
            return trainer.train(self.chunk(epoch, place), (self.rate(epoch, place), self.rate(epoch, place + 1)))

        return worker

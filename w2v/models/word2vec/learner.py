"""word2vec's epochs: the tables that a run needs, the falling rate, and the workers."""

import math

import numpy as np

from w2v import report
from w2v.arrays import Doubles, Floats
from w2v.corpus.corpus import Corpus
from w2v.errors import Error
from w2v.models.learner import Tally, Worker
from w2v.models.word2vec import sampling
from w2v.models.word2vec.chunks import Chunk, Chunks
from w2v.models.word2vec.examples import Examples, Sampler, make_examples
from w2v.models.word2vec.huffman import Tree, huffman_tree
from w2v.models.word2vec.inputs import new_inputs
from w2v.models.word2vec.kernel import Network, new_workspace, train
from w2v.models.word2vec.private import Matrix, check_in, check_out, most_workers, worker_matrix
from w2v.models.word2vec.targets import Objective
from w2v.models.word2vec.weights import Weights
from w2v.native.rows import round_up, zero_rows
from w2v.native.simd import TILE
from w2v.native.strips import width_of
from w2v.settings.word2vec import Word2VecSettings

_RATE_FLOOR = 1e-4
_SHARED_BATCH = 16
"""Skip-gram's inputs all push a target from where it stood. Many more at once would overshoot."""
_UNSTABLE, _DIVERGED, _DIVERGED_FROM_INIT = 1.25, 5, 20
"""Losses, in units of the untrained model's. An old model can be confidently wrong about new text, at first."""


class Word2Vec:
    """A `Learner`. With `learns` off it only measures the loss, on the same examples in every epoch."""

    unit = "words"

    def __init__(self, settings: Word2VecSettings, corpus: Corpus, weights: Weights, learns: bool = True) -> None:
        self._settings, self._weights, self._learns = settings, weights, learns
        counts = corpus.vocabulary.counts
        keep = sampling.keep_probabilities(counts, settings.sample)
        self._noise = sampling.noise_probabilities(counts, settings.ns_exponent)
        self._tree = huffman_tree(counts) if settings.uses_tree else Tree(np.zeros((0, 1), np.int32), counts[:0])
        self._window = min(settings.reach, corpus.longest_sentence)
        self.sampler = self._sampler(keep)

        self._as_center = np.append(0, (corpus.counts * keep)[1:] * settings.iter)
        """How often each word is predicted in the run."""
        self._steps = max(float(self._as_center.sum()), 1)
        self.most_workers = most_workers(self._steps)

        sampled, depths = settings.negatives + bool(settings.negatives), self._tree.paths[:, 0]
        mean_targets = sampled + self._as_center[: len(depths)] @ depths / self._steps
        self._untrained_loss = math.log(len(counts)) if settings.softmax else math.log(2) * max(mean_targets, 1)
        self._warned = False

        inputs, targets = 2 * self._window, len(counts) if settings.softmax else sampled + int(depths.max(initial=0))
        self._most_targets = round_up(targets, TILE)
        rows = inputs + self._most_targets if settings.cbow else inputs * self._most_targets
        self._chunks = Chunks(corpus, self._window, rows * max(weights.size, 64), settings.seed)
        self.chunks, self.words = self._chunks.count, corpus.words

    def rate(self, epoch: int, place: int) -> float:
        done = (epoch + place / self.chunks) / self._settings.iter
        return self._settings.rate * max(1 - done, _RATE_FLOOR) * self._learns

    def check(self, tally: Tally) -> None:
        excess, remedy = tally.mean_loss / self._untrained_loss, f"pass an -alpha below {self._settings.rate:g}"
        if not excess <= (_DIVERGED_FROM_INIT if self._settings.init else _DIVERGED):
            raise Error(f"training diverged: the loss is {tally.mean_loss:.3g}; {remedy}")
        if excess > _UNSTABLE and tally.words == self.words and not self._warned:
            self._warned = True
            report.warning(f"an epoch's loss of {tally.mean_loss:.3g} is worse than an untrained model's; {remedy}")

    def chunk(self, epoch: int, place: int) -> Chunk:
        return self._chunks.read(epoch if self._learns else 0, place)

    def empty_examples(self) -> Examples:
        length = self._chunks.length
        most = length * -(-2 * self._window // self.sampler.batch)
        words = np.zeros(length + 2 * self._chunks.margin, np.int32)
        return Examples(words, np.zeros((most, 3), np.int32), np.zeros((most, self._settings.negatives), np.int32))

    def worker(self, workers: int) -> Worker:
        room = self.empty_examples()
        network = self._network(workers, len(room.words))
        space = new_workspace(1 if network.cbow else self.sampler.batch, self._most_targets, network.width)
        matrices = (network.inputs.matrix, network.objective.outputs, network.objective.nodes)
        copied = [matrix for matrix in matrices if len(matrix.copies)]

        def run(chunk: Chunk, rates: tuple[float, float]) -> Tally:
            count, words = make_examples(self.sampler, chunk, room)
            for matrix in copied:
                check_out(matrix)
            predictions, loss = train(network, room._replace(windows=room.windows[:count]), rates, space)
            for matrix in copied:
                check_in(matrix)
            return Tally(words, predictions, loss)

        def worker(epoch: int, place: int) -> Tally:
            return run(self.chunk(epoch, place), (self.rate(epoch, place), self.rate(epoch, place + 1)))

        run(Chunk(room.words[:0], 0, 0, 0, np.uint64(0)), (0.0, 0.0))  # Compiles, while signals are still heard.
        return worker

    def _sampler(self, keep: Doubles) -> Sampler:
        settings = self._settings
        repeats = max(1.0, settings.negatives * self._noise.max())  # Of one noise word among a step's targets.
        shared = max(1, int(_SHARED_BATCH / repeats**2)) if settings.share_negatives else 1
        return Sampler(
            keep=sampling.thresholds(keep),
            noise=sampling.alias_table(self._noise),
            window=settings.reach,
            shrinks=settings.context != "line",
            left=settings.context != "right",
            right=settings.context != "left",
            batch=2 * self._window if settings.cbow else shared,
        )

    def _network(self, workers: int, positions: int) -> Network:
        settings, weights, width = self._settings, self._weights, width_of(self._weights.size)

        def own_view(shared: Floats, writes: Doubles) -> Matrix:
            return worker_matrix(shared, writes[: len(shared)], self.chunks * settings.iter, workers)

        as_noise = self._steps * (np.ones_like(self._noise) if settings.softmax else settings.negatives * self._noise)
        objective = Objective(
            outputs=own_view(weights.outputs, self._as_center + as_noise),
            nodes=own_view(weights.nodes, self._steps * self._tree.weights / self._tree.weights.max(initial=1)),
            paths=self._tree.paths,
            softmax=settings.softmax,
            fillers=zero_rows(TILE, width.floats),
        )
        input_view = own_view(weights.inputs, self._as_center * (not weights.composes))
        return Network(new_inputs(input_view, weights, self._window, positions), objective, settings.cbow, width)

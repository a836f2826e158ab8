"""word2vec's epochs: the tables that a run needs, how the corpus is cut into chunks, and the falling rate."""

import functools
import math

import numpy as np

from w2v import report
from w2v.arrays import Doubles, Floats
from w2v.corpus.corpus import Corpus
from w2v.errors import Error
from w2v.models.learner import Tally, Worker
from w2v.models.word2vec import sampling
from w2v.models.word2vec.examples import Chunk, Examples, Sampler, make_examples
from w2v.models.word2vec.huffman import Tree, huffman_tree
from w2v.models.word2vec.inputs import Inputs
from w2v.models.word2vec.kernel import QUEUE, Network, Workspace, train
from w2v.models.word2vec.mean import mean_floats
from w2v.models.word2vec.private import Matrix, check_in, check_out, most_workers, worker_matrix
from w2v.models.word2vec.targets import Objective
from w2v.models.word2vec.weights import Weights
from w2v.native.random import stream_key
from w2v.native.rows import round_up, zero_rows
from w2v.native.simd import LANES, TILE
from w2v.native.strips import width_of
from w2v.settings.word2vec import Word2VecSettings

_RATE_FLOOR = 1e-4
_SHARED_BATCH = 16
"""Skip-gram's inputs all push a target from where it stood. Many more at once would overshoot."""
_LONGEST_CHUNK, _SHORTEST_CHUNK, _FEWEST_CHUNKS = 1 << 13, 1 << 8, 64
"""Longer chunks shuffle the text less, which costs about a point on analogies."""
_CHUNK_PRODUCTS = 1 << 29
"""The most multiplications in a chunk's scores: some tenths of a second."""
_MARGIN_WINDOWS = 64
"""A chunk's margin in windows: enough to fill a window unless subsampling drops 63 words in 64."""
_UNSTABLE, _DIVERGED, _DIVERGED_FROM_INIT = 1.25, 5, 20
"""Losses, in units of the untrained model's. An old model can be confidently wrong about new text, at first."""


class Word2Vec:
    """A `Learner`. With `learns` off it only measures the loss, on the same examples in every epoch."""

    unit = "words"

    def __init__(self, settings: Word2VecSettings, corpus: Corpus, weights: Weights, learns: bool = True) -> None:
        self._settings, self._corpus, self._weights, self._learns = settings, corpus, weights, learns
        counts = corpus.vocabulary.counts
        self._keep = sampling.keep_probabilities(counts, settings.sample)
        self._noise = sampling.noise_probabilities(counts, settings.ns_exponent)
        self._tree = huffman_tree(counts) if settings.uses_tree else Tree(np.zeros((0, 1), np.int32), counts[:0])
        self._window = min(settings.reach, corpus.longest_sentence)
        repeats = max(1.0, settings.negatives * self._noise.max())  # Of one noise word in one draw of them all.
        shared = max(1, int(_SHARED_BATCH / repeats**2)) if settings.share_negatives else 1
        self.sampler = Sampler(
            keep=sampling.thresholds(self._keep),
            noise=sampling.alias_table(self._noise),
            window=settings.reach,
            shrinks=settings.context != "line",
            left=settings.context != "right",
            right=settings.context != "left",
            batch=2 * self._window if settings.cbow else shared,
        )
        sampled = settings.negatives + bool(settings.negatives)
        self._most_targets = round_up(
            len(counts) if settings.softmax else self._tree.paths.shape[1] - 1 + sampled, TILE
        )
        kept = corpus.counts[1:] * self._keep[1:]
        depth = kept @ self._tree.paths[1:, 0] / max(kept.sum(), 1) if settings.uses_tree else 0
        self._untrained_loss = math.log(len(counts) if settings.softmax else 2) * max(depth + sampled, 1)
        self._warned = False
        self.words = corpus.words
        self.chunks = max(1, -(-len(corpus.tokens) // self._chunk_length()))
        self._steps = float(kept.sum()) * settings.iter
        self.most_workers = most_workers(self._steps)
        self._epoch_plan = functools.lru_cache(2)(self._plan_epoch)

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
        key, order = self._epoch_plan(epoch if self._learns else 0)
        tokens = self._corpus.tokens
        start, stop = ((order[place] + edge) * len(tokens) // self.chunks for edge in (0, 1))
        offset = max(start - self._margin, 0)
        return Chunk(tokens.read(offset, stop + self._margin), offset, start - offset, stop - offset, key)

    def empty_examples(self) -> Examples:
        length = self._chunk_length()
        most = length * -(-2 * self._window // self.sampler.batch)
        words = np.zeros(length + 2 * self._margin, np.int32)
        return Examples(words, np.zeros((most, 3), np.int32), np.zeros((most, self._settings.negatives), np.int32))

    def worker(self, workers: int) -> Worker:
        room = self.empty_examples()
        network, space = self._network(workers, len(room.words)), self._workspace()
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

        run(Chunk(room.words[:0], 0, 0, 0, np.uint64(0)), (0.0, 0.0))
        return lambda epoch, place: run(
            self.chunk(epoch, place), (self.rate(epoch, place), self.rate(epoch, place + 1))
        )

    @property
    def _margin(self) -> int:
        return min(_MARGIN_WINDOWS * self._window, self._corpus.longest_sentence)

    def _plan_epoch(self, epoch: int) -> tuple[np.uint64, list[int]]:
        key = stream_key(self._settings.seed, epoch)
        return key, np.random.default_rng(int(key)).permutation(self.chunks).tolist()

    def _chunk_length(self) -> int:
        """Independent of the threads, so that a checkpoint resumes with any number."""
        inputs = 2 * self._window
        rows = inputs + self._most_targets if self._settings.cbow else inputs * self._most_targets
        affordable = _CHUNK_PRODUCTS // (rows * max(self._weights.size, 64))
        shuffled = max(len(self._corpus.tokens) // _FEWEST_CHUNKS, _SHORTEST_CHUNK)
        return max(1, min(_LONGEST_CHUNK, affordable, shuffled))

    def _network(self, workers: int, positions: int) -> Network:
        settings, weights, counts = self._settings, self._weights, self._corpus.counts
        composes, width, span = weights.composes, width_of(weights.size), 2 * self._window + 1

        def own_view(shared: Floats, shares: Doubles) -> Matrix:
            return worker_matrix(shared, shares[: len(shared)] * self._steps, self.chunks * settings.iter, workers)

        as_center = counts * self._keep * settings.iter / max(self._steps, 1)
        as_center[0] = 0
        as_output = np.ones(len(counts)) if settings.softmax else as_center + settings.negatives * self._noise
        inputs = Inputs(
            matrix=own_view(weights.inputs, as_center * (not composes)),
            addresses=np.zeros(positions, np.int64),
            reach=self._window,
            composes=composes,
            parts=weights.parts,
            trainable_parts=weights.trainable_parts,
            means=zero_rows(span * composes, mean_floats(width)),
            slots=np.zeros((len(counts) * composes, 2), np.int32),
            free_slots=np.array([span, *range(span)], np.int32),
        )
        objective = Objective(
            outputs=own_view(weights.outputs, as_output),
            nodes=own_view(weights.nodes, self._tree.weights / self._tree.weights.max(initial=1)),
            paths=self._tree.paths,
            softmax=settings.softmax,
            fillers=zero_rows(TILE, width.floats),
        )
        return Network(inputs, objective, settings.cbow, width)

    def _workspace(self) -> Workspace:
        """Every buffer has pages of its own, so that no two workers write to one cache line."""
        inputs = 1 if self._settings.cbow else self.sampler.batch
        room = self._most_targets + LANES
        space = Workspace(
            targets=zero_rows(QUEUE, 2 * room).view(np.int64),
            signs=zero_rows(QUEUE, room),
            tiles=zero_rows(1, 2 * QUEUE).view(np.int64)[0],
            mean=zero_rows(1, mean_floats(width_of(self._weights.size))),
            scores=zero_rows(self._most_targets // TILE * inputs, LANES),
            mean_address=np.zeros(1, np.int64),
        )
        space.mean_address[0] = space.mean.ctypes.data
        return space

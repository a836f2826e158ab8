"""word2vec's epochs: the tables that a run needs, how the corpus is cut into chunks, and the falling rate."""

import functools
import math

import numpy as np

from w2v.corpus.corpus import Corpus
from w2v.errors import Error
from w2v.models.learner import Tally, Worker
from w2v.models.word2vec import sampling
from w2v.models.word2vec.examples import Chunk, Examples, Sampler, make_examples
from w2v.models.word2vec.huffman import Tree, huffman_tree
from w2v.models.word2vec.inputs import STRETCH, Inputs
from w2v.models.word2vec.kernel import QUEUE, Network, Workspace, train
from w2v.models.word2vec.private import most_workers, worker_matrix
from w2v.models.word2vec.targets import Objective
from w2v.models.word2vec.weights import Weights
from w2v.native.random import stream_key
from w2v.native.rows import round_up, zero_rows
from w2v.native.simd import LANES, TILE
from w2v.settings.word2vec import Word2VecSettings

_RATE_FLOOR = 1e-4
_SHARED_BATCH = 16
"""Skip-gram's inputs all push a target from where it stood. Many more at once would overshoot."""
_LONGEST_CHUNK, _SHORTEST_CHUNK, _FEWEST_CHUNKS = 1 << 15, 1 << 8, 64
_CHUNK_PRODUCTS = 1 << 29
"""The most multiplications in a chunk's scores: some tenths of a second."""
_MARGIN_WINDOWS = 64
"""A chunk's margin in windows: enough to fill a window unless subsampling drops 63 words in 64."""
_DIVERGED = 5
"""A loss this many times that of the untrained model is no passing noise."""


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
        batch = 2 * self._window if settings.cbow else _SHARED_BATCH if settings.share_negatives else 1
        self.sampler = Sampler(
            keep=sampling.thresholds(self._keep),
            noise=sampling.alias_table(self._noise),
            window=settings.reach,
            shrinks=settings.context != "line",
            left=settings.context != "right",
            right=settings.context != "left",
            batch=batch,
        )
        sampled = settings.negatives + bool(settings.negatives)
        self._most_targets = round_up(
            len(counts) if settings.softmax else self._tree.paths.shape[1] - 1 + sampled, TILE
        )
        self._untrained_loss = math.log(len(counts)) if settings.softmax else math.log(2) * self._most_targets
        self.words = corpus.words
        self.chunks = max(1, -(-len(corpus.tokens) // self._chunk_length()))
        self._steps = float((corpus.counts * self._keep)[1:].sum()) * settings.iter
        self.most_workers = most_workers(self._steps)
        self._epoch_plan = functools.lru_cache(2)(self._plan_epoch)

    def rate(self, epoch: int, place: int) -> float:
        done = (epoch + place / self.chunks) / self._settings.iter
        return self._settings.rate * max(1 - done, _RATE_FLOOR) * self._learns

    def check(self, tally: Tally) -> None:
        if not tally.mean_loss <= _DIVERGED * self._untrained_loss:
            raise Error(
                f"training diverged: the loss is {tally.mean_loss:.3g}; pass an -alpha below {self._settings.rate:g}"
            )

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

        def run(chunk: Chunk, rates: tuple[float, float]) -> Tally:
            count, words = make_examples(self.sampler, chunk, room)
            return Tally(words, *train(network, room._replace(windows=room.windows[:count]), rates, space))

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
        kept = counts * self._keep
        steps = self._steps
        as_center = kept / max(kept[1:].sum(), 1)
        as_center[0] = 0
        as_output = np.ones(len(counts)) if settings.softmax else as_center + settings.negatives * self._noise
        composes = weights.composes
        inputs = Inputs(
            matrix=worker_matrix(weights.inputs, as_center * (not composes), steps, workers),
            addresses=np.zeros(positions, np.int64),
            composes=composes,
            parts=weights.parts,
            frozen=weights.frozen,
            scratch=zero_rows(2 * (STRETCH + 2 * self._window) * composes, weights.size),
            slots=np.full(len(counts) * composes, -1, np.int32),
        )
        objective = Objective(
            outputs=worker_matrix(weights.outputs, as_output[: len(weights.outputs)], steps, workers),
            nodes=worker_matrix(weights.nodes, self._tree.weights / self._tree.weights.max(initial=1), steps, workers),
            paths=self._tree.paths,
            softmax=settings.softmax,
            filler=zero_rows(1, weights.size),
        )
        return Network(inputs, objective, settings.cbow, self._window, round_up(weights.size, LANES))

    def _workspace(self) -> Workspace:
        mean = zero_rows(2, self._weights.size)
        inputs = 1 if self._settings.cbow else self.sampler.batch
        return Workspace(
            targets=np.zeros((QUEUE, self._most_targets + LANES), np.int64),
            signs=zero_rows(QUEUE, self._most_targets + LANES),
            counts=np.zeros(QUEUE + 16, np.int64),
            context=np.zeros(self.sampler.batch + 17, np.int64),
            mean=mean,
            mean_address=np.array([mean.ctypes.data] * 16),
            scores=zero_rows(self._most_targets // TILE * inputs, LANES),
        )

"""One thread's buffers and private rows, and the kernels that it calls on a chunk."""

import numpy as np

from w2v.models.learner import Tally
from w2v.models.word2vec.chunks import Chunk, Chunks
from w2v.models.word2vec.examples import Examples, make_examples
from w2v.models.word2vec.inputs import new_inputs
from w2v.models.word2vec.kernel import Network, train
from w2v.models.word2vec.lookahead import SLOTS, Queue
from w2v.models.word2vec.mean import mean_floats
from w2v.models.word2vec.private import worker_matrices
from w2v.models.word2vec.tables import Tables
from w2v.models.word2vec.targets import Objective
from w2v.models.word2vec.weights import Weights
from w2v.native.jit import specialized
from w2v.native.rows import zero_buffers
from w2v.native.simd import LANES
from w2v.native.strips import width_of
from w2v.settings.word2vec import Word2VecSettings


class ChunkTrainer:
    """One of `workers` that write to `weights` at the same time."""

    def __init__(
        self, settings: Word2VecSettings, tables: Tables, chunks: Chunks, weights: Weights, workers: int
    ) -> None:
        self._sampler, self._room = tables.sampler, empty_examples(settings, tables, chunks)
        width, room = width_of(weights.size), tables.most_targets + 2 * LANES
        most_inputs = 1 if settings.cbow else tables.sampler.batch
        targets, signs, counts, mean, filler, scores, spare = zero_buffers(
            (1, 2 * SLOTS * room), (1, SLOTS * room), (1, 2 * SLOTS), (1, mean_floats(width)), (1, width.floats),
            (most_inputs, room), (most_inputs, len(width.strip) * LANES),
        )  # fmt: skip

        inputs, outputs, nodes = worker_matrices(settings, tables, weights, chunks.count * settings.iter, workers)
        self._network = Network(
            inputs=new_inputs(inputs, weights, tables.window, len(self._room.words)),
            objective=Objective(outputs, nodes, tables.paths, settings.softmax, filler.ctypes.data),
            cbow=settings.cbow,
            width=width,
            queue=Queue(targets[0].view(np.int64), signs[0], counts[0].view(np.int64), room),
            mean=np.array([mean.ctypes.data]),
            scores=scores,
            spare=spare,
        )
        nothing = Chunk(self._room.words[:0], 0, 0, 0, np.uint64(0))
        # Compiles, while signals are still heard.
        self._make_examples = specialized(make_examples, self._sampler, nothing, self._room)
        self._train = specialized(train, self._network, self._room, (0.0, 0.0))

    def train(self, chunk: Chunk, rates: tuple[float, float]) -> Tally:
        """Train on one chunk, while the rate falls from the first of `rates` to the second."""
        # The last windows slide past the chunk's words. What an earlier chunk left there would change the rounding.
        self._room.words.fill(0)
        count, words = self._make_examples(self._sampler, chunk, self._room)
        examples = Examples(self._room.words, self._room.windows[:count], self._room.negatives)
        predictions, loss = self._train(self._network, examples, rates)
        return Tally(words, predictions, loss)


def empty_examples(settings: Word2VecSettings, tables: Tables, chunks: Chunks) -> Examples:
    """Room for the examples of any chunk."""
    most = chunks.length * -(-2 * tables.window // tables.sampler.batch)
    words = np.zeros(chunks.length + 2 * chunks.margin, np.int32)
    return Examples(words, np.zeros((most, 3), np.int32), np.zeros((most, settings.negatives), np.int32))

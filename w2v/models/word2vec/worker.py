"""One thread's buffers and private rows, and the kernels that it calls on a chunk."""

import numpy as np

from w2v.arrays import Doubles, Floats
from w2v.models.learner import Tally
from w2v.models.word2vec.chunks import Chunk, Chunks
from w2v.models.word2vec.examples import Examples, make_examples
from w2v.models.word2vec.inputs import new_inputs
from w2v.models.word2vec.kernel import Network, new_workspace, train
from w2v.models.word2vec.private import Matrix, check_in, check_out, worker_matrix
from w2v.models.word2vec.tables import Tables
from w2v.models.word2vec.targets import Objective
from w2v.models.word2vec.weights import Weights
from w2v.native.rows import round_up, zero_rows
from w2v.native.simd import TILE
from w2v.native.strips import width_of
from w2v.settings.word2vec import Word2VecSettings


class ChunkTrainer:
    """One of `workers` that write to `weights` at the same time."""

    def __init__(
        self, settings: Word2VecSettings, tables: Tables, chunks: Chunks, weights: Weights, workers: int
    ) -> None:
        self._sampler, self._room = tables.sampler, empty_examples(settings, tables, chunks)
        width = width_of(weights.size)

        def own_view(shared: Floats, writes: Doubles) -> Matrix:
            return worker_matrix(shared, writes[: len(shared)], chunks.count * settings.iter, workers)

        inputs = own_view(weights.inputs, tables.uses.centers * (not weights.composes))
        outputs, nodes = own_view(weights.outputs, tables.uses.outputs), own_view(weights.nodes, tables.uses.nodes)
        self._copied = [matrix for matrix in (inputs, outputs, nodes) if len(matrix.copies)]
        self._network = Network(
            new_inputs(inputs, weights, tables.window, len(self._room.words)),
            Objective(outputs, nodes, tables.tree.paths, settings.softmax, zero_rows(TILE, width.floats)),
            settings.cbow,
            width,
        )
        most_inputs = 1 if settings.cbow else tables.sampler.batch
        self._space = new_workspace(most_inputs, round_up(tables.most_targets, TILE), width)
        nothing = Chunk(self._room.words[:0], 0, 0, 0, np.uint64(0))
        self.train(nothing, (0.0, 0.0))  # Compiles, while signals are still heard.

    def train(self, chunk: Chunk, rates: tuple[float, float]) -> Tally:
        """The rate falls from the first to the second."""
        count, words = make_examples(self._sampler, chunk, self._room)
        examples = self._room._replace(windows=self._room.windows[:count])
        for matrix in self._copied:
            check_out(matrix)
        predictions, loss = train(self._network, examples, rates, self._space)
        for matrix in self._copied:
            check_in(matrix)
        return Tally(words, predictions, loss)


def empty_examples(settings: Word2VecSettings, tables: Tables, chunks: Chunks) -> Examples:
    """Room for the examples of any chunk."""
    most = chunks.length * -(-2 * tables.window // tables.sampler.batch)
    words = np.zeros(chunks.length + 2 * chunks.margin, np.int32)
    return Examples(words, np.zeros((most, 3), np.int32), np.zeros((most, settings.negatives), np.int32))

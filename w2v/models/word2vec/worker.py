"""One thread's buffers for word2vec, and the kernels that it calls on a chunk."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from w2v.corpus.chunks import Chunk, Chunks
from w2v.jit.compiler import specialized
from w2v.jit.rows import zero_buffers, zero_rows
from w2v.jit.simd import LANES
from w2v.jit.strips import width_of
from w2v.learner import TrainStats
from w2v.models.word2vec.attention import new_attention
from w2v.models.word2vec.composing import new_composed_words
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.models.word2vec.inputs import Inputs, empty_inputs, list_positions
from w2v.models.word2vec.kernel import Minibatch, train
from w2v.models.word2vec.lookahead import GROUP, new_plan
from w2v.models.word2vec.tables import FIRST_OUTPUT, Tables
from w2v.models.word2vec.weights import Weights
from w2v.models.word2vec.windows import Windows, make_windows
from w2v.sgd.private import Matrix, pull, push
from w2v.sgd.targets import Objective, target_capacity

_TARGETS_IN_A_STEP = 32
"""The limit on targets in one step. They all push an input from where it stood, so hundreds would overshoot."""
_BATCH_BYTES = (24 if LANES == 16 else 12) << 10
"""The limit on the targets of a batch, which have to stay in the core's first cache from one stage to the next.

CPUs with AVX-512 tend to have a larger one.
"""
_WORDS_FOR_AN_EXAMPLE = 100
"""With a smaller vocabulary, the examples of a batch would all make the same correction to the same rows."""


class ChunkTrainer:
    """Trains chunks, one at a time."""

    def __init__(
        self, settings: Word2VecSettings, tables: Tables, chunks: Chunks, weights: Weights, matrices: Sequence[Matrix]
    ) -> None:
        """`matrices` are those of `weights` as this worker sees them."""
        self._copied = [matrix for matrix in matrices if len(matrix.copies)]
        self._tables, self._input_matrix, self._windows = tables, matrices[0], empty_windows(settings, tables, chunks)
        self._inputs = _empty_inputs(len(self._windows.words) + tables.window + 2 * GROUP, settings, tables, weights)
        self._buffers = _buffers(settings, tables, weights, matrices)
        # The kernels are compiled now, while a signal can still interrupt that. `train` may be under way elsewhere.
        no_chunk = Chunk(self._windows.words[:0], 0, 0, 0, np.uint64(0))
        self._make_windows = specialized(make_windows, tables.sampler, no_chunk, self._windows)
        self._list_positions = specialized(
            list_positions, matrices[0], tables.input_rates, no_chunk.tokens, self._inputs
        )
        self._pull, self._push = specialized(pull, matrices[0]), specialized(push, matrices[0], 0.0, 0.0)
        self._train = specialized(train, self._windows, (0.0, 0.0), self._inputs, *self._buffers)

    def train(self, chunk: Chunk, rates: tuple[float, float]) -> TrainStats:
        """Train on one chunk, while the rate falls from the first of `rates` to the second."""
        # The last windows slide past the chunk's words. What an earlier chunk left there would change the rounding.
        words = self._windows.words
        words.fill(0)
        count, seen = self._make_windows(self._tables.sampler, chunk, self._windows)
        self._list_positions(self._input_matrix, self._tables.input_rates, words, self._inputs)
        for matrix in self._copied:
            self._pull(matrix)
        totals = self._train(
            Windows(words, self._windows.bounds[:count], self._windows.negatives), rates, self._inputs, *self._buffers
        )
        for matrix in self._copied:
            self._push(matrix, rates[0], 1.0)
        return TrainStats(seen, *totals)


def compile_train(
    settings: Word2VecSettings, tables: Tables, chunks: Chunks, weights: Weights, matrices: Sequence[Matrix]
) -> None:
    """Compile only the main kernel, in the form that a `ChunkTrainer` with these arguments calls."""
    buffers = _buffers(settings, tables, weights, matrices)
    specialized(
        train,
        empty_windows(settings, tables, chunks),
        (0.0, 0.0),
        _empty_inputs(0, settings, tables, weights),
        *buffers,
    )


def _buffers(
    settings: Word2VecSettings, tables: Tables, weights: Weights, matrices: Sequence[Matrix]
) -> tuple[Any, ...]:
    """Allocate the arguments of `train` from `objective` on."""
    _, outputs, nodes, keys = matrices
    width, size = width_of(weights.size), batch_size(settings, tables, weights)
    filler, rates = zero_rows(1, width.floats), tables.output_rates
    objective = Objective(
        outputs, nodes, tables.paths, settings.negatives, settings.softmax, FIRST_OUTPUT, filler, rates
    )
    max_inputs, targets = 1 if settings.cbow else tables.sampler.batch, target_capacity(objective)
    # `means` is known to the kernel only by address. It lives as long as `scores`, with which it shares its memory.
    means, scores, spare = zero_buffers(
        (size, width.floats), (size * max_inputs, targets), (max_inputs, len(width.strip) * LANES)
    )
    capacity, max_targets = tables.sampler.batch + 2 * LANES, targets if settings.softmax else _TARGETS_IN_A_STEP
    batch = Minibatch(
        size,
        _empty_inputs(size * capacity, settings, tables, weights),
        capacity,
        np.zeros(size, np.int64),
        scores.reshape(size, max_inputs, -1),
        settings.softmax,
        width,
    )
    return (
        objective,
        new_plan(objective, size, tables.window, tables.mean_targets, max_targets),
        batch,
        np.array([mean.ctypes.data for mean in means]) if settings.cbow else None,
        None if settings.cbow else spare,
        new_composed_words(weights, tables.window) if weights.composes else None,
        new_attention(keys, settings.window, width) if settings.attention else None,
    )


def _empty_inputs(length: int, settings: Word2VecSettings, tables: Tables, weights: Weights) -> Inputs:
    """Allocate a list of inputs, with only the factors that this run uses."""
    return empty_inputs(length, tables.input_rates is not None, weights.composes or settings.attention)


def batch_size(settings: Word2VecSettings, tables: Tables, weights: Weights) -> int:
    """Return how many examples are scored before any of them is updated. It is a power of two, up to `GROUP`.

    One CBOW example has too little independent work to keep a core busy. The other modes have enough.
    """
    if not settings.cbow or settings.softmax or weights.composes or tables.max_targets > _TARGETS_IN_A_STEP:
        return 1
    fitting = _BATCH_BYTES / (4 * weights.size * max(tables.mean_targets, 1))
    return 1 << int(np.log2(np.clip(min(fitting, len(weights.inputs) / _WORDS_FOR_AN_EXAMPLE), 1, GROUP)))


def empty_windows(settings: Word2VecSettings, tables: Tables, chunks: Chunks) -> Windows:
    """Allocate space for the examples of any chunk."""
    capacity = chunks.length * -(-2 * tables.window // tables.sampler.batch)
    words = np.zeros(chunks.length + 2 * chunks.margin, np.int32)
    return Windows(words, np.zeros((capacity, 3), np.int32), np.zeros((capacity, settings.negatives), np.int32))

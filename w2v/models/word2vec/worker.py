"""One thread's buffers for word2vec, as the kernel takes them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from w2v.corpus.chunks import Chunks
from w2v.jit.rows import zero_buffers, zero_rows
from w2v.jit.simd import LANES
from w2v.jit.strips import width_of
from w2v.learner import ChunkQueue, Worker
from w2v.models.word2vec.attention import new_attention
from w2v.models.word2vec.composing import new_composed_words
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.models.word2vec.inputs import Inputs, empty_inputs
from w2v.models.word2vec.kernel import Epoch, Minibatch, Workspace, train
from w2v.models.word2vec.lookahead import GROUP, new_plan
from w2v.models.word2vec.tables import FIRST_OUTPUT, RunTables
from w2v.models.word2vec.weights import Weights
from w2v.models.word2vec.windows import Windows
from w2v.sgd.hot_rows import Matrix
from w2v.sgd.targets import Objective, target_capacity

_TARGETS_IN_A_STEP = 32
"""The limit on targets in one step. They all push an input from where it stood, so hundreds would overshoot."""
_BATCH_BYTES = (24 if LANES == 16 else 12) << 10
"""The limit on the targets of a batch, which have to stay in the core's first cache from one stage to the next.

CPUs with AVX-512 tend to have a larger one.
"""
_WORDS_FOR_AN_EXAMPLE = 100
"""With a smaller vocabulary, the examples of a batch would all make the same correction to the same rows."""


def new_worker(
    settings: Word2VecSettings,
    tables: RunTables,
    chunks: Chunks,
    weights: Weights,
    matrices: Sequence[Matrix],
    epoch: Callable[[int], Epoch],
) -> Worker:
    """Return a worker that calls `train` with buffers of its own. `matrices` are those of `weights` as it sees them."""
    windows, tokens = empty_windows(settings, tables, chunks), np.zeros(chunks.capacity, np.int32)
    buffers: tuple[Any, ...] = (
        Workspace(tables.sampler, tokens, windows, tables.input_rates, tuple(matrices)),
        _empty_inputs(chunks.capacity + tables.window + 2 * GROUP, settings, tables, weights),
        *_buffers(settings, tables, weights, matrices),
    )

    def worker(queue: ChunkQueue) -> None:
        train(queue, epoch(queue.epoch), *buffers)

    worker(ChunkQueue.of(0, []))  # The kernel is compiled now, while a signal can still interrupt that.
    return worker


def _buffers(
    settings: Word2VecSettings, tables: RunTables, weights: Weights, matrices: Sequence[Matrix]
) -> tuple[Any, ...]:
    """Allocate the arguments of `train` from `objective` on."""
    _, outputs, nodes, keys = matrices
    width, size = width_of(weights.size), batch_size(settings, tables, weights)
    filler, rates = zero_rows(1, width.floats), (tables.output_rates, tables.depth_rates)
    objective = Objective(
        outputs, nodes, tables.paths, settings.negatives, settings.softmax, FIRST_OUTPUT, filler, *rates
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


def _empty_inputs(length: int, settings: Word2VecSettings, tables: RunTables, weights: Weights) -> Inputs:
    """Allocate a list of inputs, with only the factors that this run uses."""
    return empty_inputs(length, tables.input_rates is not None, weights.composes or settings.attention)


def batch_size(settings: Word2VecSettings, tables: RunTables, weights: Weights) -> int:
    """Return how many examples are scored before any of them is updated. It is a power of two, up to `GROUP`.

    One CBOW example has too little independent work to keep a core busy. The other modes have enough.
    """
    if not settings.cbow or settings.softmax or weights.composes or tables.max_targets > _TARGETS_IN_A_STEP:
        return 1
    fitting = _BATCH_BYTES / (4 * weights.size * max(tables.mean_targets, 1))
    return 1 << int(np.log2(np.clip(min(fitting, len(weights.inputs) / _WORDS_FOR_AN_EXAMPLE), 1, GROUP)))


def empty_windows(settings: Word2VecSettings, tables: RunTables, chunks: Chunks) -> Windows:
    """Allocate space for the examples of any chunk."""
    capacity = chunks.length * -(-2 * tables.window // tables.sampler.batch)
    words = np.zeros(chunks.capacity, np.int32)
    return Windows(words, np.zeros((capacity, 3), np.int32), np.zeros((capacity, settings.negatives), np.int32))

"""Training on a chunk: CBOW and skip-gram (Mikolov et al. 2013a) as two ways to feed the step of `w2v.sgd`.

In CBOW the mean of the context predicts the center word. In skip-gram each context word does, as in the C tool. Start
reading at `ChunkTrainer.train`, which lists the chunk's windows (windows.py) and hands them to `train`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.corpus.chunks import Chunk, Chunks
from w2v.jit.compiler import inlined, kernel, specialized
from w2v.jit.operations import keep_rolled, part
from w2v.jit.rows import zero_buffers, zero_rows
from w2v.jit.simd import LANES, Vector, splat, total
from w2v.jit.strips import Width, width_of
from w2v.learner import TrainStats
from w2v.models.word2vec.inputs import ActiveRange, Inputs, locate, new_inputs, release, slide
from w2v.models.word2vec.lookahead import GROUP, SLOTS, Queue, plan_group, queued, upcoming
from w2v.models.word2vec.tables import FIRST_OUTPUT, Tables
from w2v.models.word2vec.weights import Weights
from w2v.models.word2vec.windows import Windows, make_windows
from w2v.settings.word2vec import Word2VecSettings
from w2v.sgd.mean import Rows, mean_floats, take_mean
from w2v.sgd.private import Matrix, pull, push
from w2v.sgd.step import Step, learn
from w2v.sgd.targets import Objective, target_capacity

_TARGETS_IN_A_STEP = 32
"""The limit on targets in one step. They all push an input from where it stood, so hundreds would overshoot.

It is a multiple of the lanes, so that no step reads the signs of the next.
"""


class Network(NamedTuple):
    """The model as one worker sees it, and that worker's buffers."""

    inputs: Inputs
    objective: Objective
    cbow: bool
    width: Width
    queue: Queue
    mean: Ints
    """A list of one address: that of the scratch row for a lone input."""
    scores: Floats
    spare: Floats


@kernel
def train(network: Network, windows: Windows, rates: tuple[float, float]) -> tuple[int, float]:
    """Learn from each example in turn as the rate falls. Return the number of predictions and their total loss."""
    examples, words, inputs, objective = len(windows.bounds), windows.words, network.inputs, network.objective
    matrices = (inputs.matrix, objective.outputs, objective.nodes)
    for matrix in matrices:
        pull(matrix)
    locate(inputs, words)
    rate, slope = rates[0], (rates[1] - rates[0]) / max(examples, 1)
    predictions, losses, active = 0, splat(0), ActiveRange(0, 0, 0)
    for first in range(-GROUP, examples, GROUP):
        plan_group(network.queue, inputs, objective, windows, first + GROUP)
        for example in range(max(first, 0), min(first + GROUP, examples)):
            keep_rolled()
            bounds = windows.bounds[np.uint64(example)]
            active = slide(inputs, words, active, int(np.int64(bounds[0])), network.width)
            made, loss = _learn_example(network, bounds, example, np.float32(rate + slope * example))
            predictions, losses = predictions + made, losses + loss
    release(inputs, words[active.start : active.stop], network.width)
    for matrix in matrices:
        push(matrix, rates[0])
    return predictions, total(losses)


@inlined
def _learn_example(network: Network, bounds: Ids, example: int, rate: np.float32) -> tuple[int, Vector]:
    """Let one window's context predict its center. Return the number of predictions and the loss."""
    center, first, stop = bounds[0], bounds[1], bounds[2]
    # With the window's last word standing in for the center, the context is one run of addresses.
    addresses = network.inputs.addresses
    displaced = addresses[np.uint64(center)]
    addresses[np.uint64(center)] = addresses[np.uint64(stop - 1)]
    context = part(addresses, first, stop - ((first <= center) & (center < stop)))
    loss = _predict(network, context, example, rate)
    addresses[np.uint64(center)] = displaced
    return 1 if network.cbow else len(context), loss


@inlined
def _predict(network: Network, context: Ints, example: int, rate: np.float32) -> Vector:
    """Take the steps from a context to the example's queued targets, and return the loss.

    Skip-gram's inputs are the context words. CBOW has a lone input, their mean, and so has a context of one word.
    """
    queue, width, softmax = network.queue, network.width, network.objective.softmax
    is_lone = network.cbow or len(context) == 1
    inputs = network.mean if is_lone else context
    (first, end), later, loss = queued(queue, example), upcoming(queue, example), splat(0)
    while first < end:
        keep_rolled()
        if is_lone:
            take_mean(Rows(context, 0, 1), network.inputs.composes, network.mean[0], width)
        last = end if softmax else min(first + _TARGETS_IN_A_STEP, end)
        targets, signs = part(queue.targets, first, last), part(queue.signs, first, last)
        to_fetch = part(queue.targets, first + later, last + later)
        step = Step(inputs, context, targets, signs, to_fetch, network.scores, network.spare, width)
        first, loss = last, loss + learn(step, rate, softmax)
    return loss


class ChunkTrainer:
    """One thread's buffers, and the two kernels that it calls on a chunk."""

    def __init__(
        self, settings: Word2VecSettings, tables: Tables, chunks: Chunks, weights: Weights, matrices: Sequence[Matrix]
    ) -> None:
        """`matrices` are the inputs, outputs and nodes of `weights` as this worker sees them."""
        self._sampler, self._windows = tables.sampler, empty_windows(settings, tables, chunks)
        inputs, outputs, nodes = matrices
        width = width_of(weights.size)
        filler = zero_rows(1, width.floats)
        objective = Objective(outputs, nodes, tables.paths, settings.negatives, settings.softmax, FIRST_OUTPUT, filler)
        capacity, max_inputs = target_capacity(objective), 1 if settings.cbow else tables.sampler.batch
        targets, signs, counts, mean, scores, spare = zero_buffers(
            (1, 2 * SLOTS * capacity), (1, SLOTS * capacity), (1, 2 * SLOTS), (1, mean_floats(width)),
            (max_inputs, capacity), (max_inputs, len(width.strip) * LANES),
        )  # fmt: skip
        self._network = Network(
            inputs=new_inputs(inputs, weights, tables.window, len(self._windows.words)),
            objective=objective,
            cbow=settings.cbow,
            width=width,
            queue=Queue(targets[0].view(np.int64), signs[0], counts[0].view(np.int64), capacity),
            mean=np.array([mean.ctypes.data]),
            scores=scores,
            spare=spare,
        )
        # Both kernels are compiled now, while a signal can still interrupt that.
        no_chunk = Chunk(self._windows.words[:0], 0, 0, 0, np.uint64(0))
        self._make_windows = specialized(make_windows, self._sampler, no_chunk, self._windows)
        self._train = specialized(train, self._network, self._windows, (0.0, 0.0))

    def train(self, chunk: Chunk, rates: tuple[float, float]) -> TrainStats:
        """Train on one chunk, while the rate falls from the first of `rates` to the second."""
        # The last windows slide past the chunk's words. What an earlier chunk left there would change the rounding.
        self._windows.words.fill(0)
        count, words = self._make_windows(self._sampler, chunk, self._windows)
        windows = Windows(self._windows.words, self._windows.bounds[:count], self._windows.negatives)
        return TrainStats(words, *self._train(self._network, windows, rates))


def empty_windows(settings: Word2VecSettings, tables: Tables, chunks: Chunks) -> Windows:
    """Allocate space for the examples of any chunk."""
    capacity = chunks.length * -(-2 * tables.window // tables.sampler.batch)
    words = np.zeros(chunks.length + 2 * chunks.margin, np.int32)
    return Windows(words, np.zeros((capacity, 3), np.int32), np.zeros((capacity, settings.negatives), np.int32))

"""Training on chunks: CBOW and skip-gram (Mikolov et al. 2013a) as two ways to feed the step of `w2v.sgd`.

In CBOW the mean of the context predicts the center word. In skip-gram each context word does, as in the C tool.
worker.py allocates the arguments of `train`. They are None for whatever a run does not use, and Numba then leaves that
code out.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.corpus.chunks import EpochOrder, read_chunk
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import keep_rolled, part
from w2v.jit.simd import splat, total
from w2v.jit.strips import Width
from w2v.learner import ChunkQueue, add_stats, take_chunk
from w2v.models.word2vec.attention import Attention, attend, update_attended
from w2v.models.word2vec.composing import ActiveRange, ComposedWords, release, slide
from w2v.models.word2vec.inputs import Inputs, context_length, list_context, list_positions, some_inputs
from w2v.models.word2vec.lookahead import GROUP, Plan, fetch_input, plan_steps, touch_group
from w2v.models.word2vec.windows import Sampler, Window, Windows, make_windows, window_of
from w2v.sgd.factors import Factors
from w2v.sgd.hot_rows import Matrix, pull, push
from w2v.sgd.mean import Rows, take_mean
from w2v.sgd.step import Step, gradients, score, update, update_lone
from w2v.sgd.targets import Objective, some_targets


class Minibatch(NamedTuple):
    """Scratch space for the examples that go through the stages of the step together. Each has a slot."""

    size: int
    contexts: Inputs
    capacity: int
    """The entries of `contexts` for each slot."""
    lengths: Ints
    scores: Floats
    softmax: bool
    width: Width


class Epoch(NamedTuple):
    """An epoch's chunks, and the learning rate at the start of each and at the end of the last."""

    order: EpochOrder
    rates: Doubles


class Workspace(NamedTuple):
    """What one thread needs to turn a chunk into examples and their input vectors."""

    sampler: Sampler
    tokens: Ids
    windows: Windows
    input_rates: Factors
    matrices: tuple[Matrix, ...]
    """The inputs come first."""


@kernel
def train(
    queue: ChunkQueue,
    epoch: Epoch,
    workspace: Workspace,
    inputs: Inputs,
    objective: Objective,
    plan: Plan,
    batch: Minibatch,
    means: Ints | None,
    spare: Floats | None,
    composed: ComposedWords | None,
    attention: Attention | None,
) -> None:
    """Take chunk after chunk from the queue, and learn from its examples in turn as the rate falls.

    CBOW has `means`, the address of a scratch row for each slot. Skip-gram has the `spare` that its update needs.
    """
    while True:
        index = take_chunk(queue)
        if index < 0:
            return
        windows, words_read = _start_chunk(epoch.order, index, workspace, inputs)
        count, words, first_rate = len(windows.bounds), windows.words, epoch.rates[index]
        slope = (epoch.rates[index + 1] - first_rate) / max(count, 1)
        loss, active = splat(0), ActiveRange(0, 0, 0)
        for stretch in range(0, count, plan.length):
            steps = plan_steps(plan, objective, windows, stretch)
            for first in range(0, steps, batch.size):
                slots = range(1 if means is None else min(batch.size, steps - first))
                rate = np.float32(first_rate + slope * plan.examples[np.uint64(first)])
                if not first % GROUP:
                    touch_group(plan, inputs.rows, first, _window(windows, plan, first).center)
                for slot in slots:
                    keep_rolled()
                    window = _window(windows, plan, first + slot)
                    if composed is None:
                        fetch_input(plan, inputs.rows, window.center, batch.width)
                    else:
                        active = slide(composed, inputs, words, active, window.center)
                    batch.lengths[slot] = list_context(inputs, window, batch.contexts, slot * batch.capacity)
                    context = _context(batch, slot)
                    if attention is not None:
                        attend(attention, words, window, context)
                    if means is not None:
                        take_mean(Rows(context.rows, 0, 1), context.weights, means[slot], batch.width)
                for slot in slots:
                    keep_rolled()
                    step = _step(batch, means, slot, plan, first + slot)
                    score(step.inputs, step.targets.rows, step.scores, step.width)
                for slot in slots:
                    keep_rolled()
                    loss += gradients(_step(batch, means, slot, plan, first + slot), rate, batch.softmax)
                for slot in slots:
                    keep_rolled()
                    step = _step(batch, means, slot, plan, first + slot)
                    if spare is not None:
                        update(step, spare)
                    elif attention is None:
                        update_lone(step)
                    else:
                        window = _window(windows, plan, first + slot)
                        update_attended(attention, words, window, _context(batch, slot), step)
        if composed is not None:
            release(composed, words[active.start : active.stop])
        for matrix in workspace.matrices:
            push(matrix, first_rate, 1.0)
        predictions = _pairs(windows) if means is None else count
        add_stats(queue, words_read, predictions, total(loss))


@inlined
def _start_chunk(order: EpochOrder, index: int, workspace: Workspace, inputs: Inputs) -> tuple[Windows, int]:
    """Read a chunk, list its inputs and refresh the hot rows. Return its examples, and how many words it had."""
    words, bounds, negatives = workspace.windows
    # The last windows slide past the chunk's words. What an earlier chunk left there would change the rounding.
    for position in range(len(words)):
        words[position] = 0
    count, words_read = make_windows(workspace.sampler, read_chunk(order, index, workspace.tokens), workspace.windows)
    list_positions(workspace.matrices[0], workspace.input_rates, words, inputs)
    for matrix in workspace.matrices:
        pull(matrix)
    return Windows(words, bounds[:count], negatives), words_read


@inlined
def _pairs(windows: Windows) -> int:
    """Return the number of context words in all windows. In skip-gram each makes a prediction."""
    pairs = 0
    for example in range(len(windows.bounds)):
        pairs += context_length(window_of(windows, example))
    return pairs


@inlined
def _window(windows: Windows, plan: Plan, step: int) -> Window:
    """Return the window of a step's example."""
    return window_of(windows, plan.examples[np.uint64(step)])


@inlined
def _context(batch: Minibatch, slot: int) -> Inputs:
    """Return the context of the example in a slot."""
    return some_inputs(batch.contexts, slot * batch.capacity, slot * batch.capacity + batch.lengths[slot])


@inlined
def _step(batch: Minibatch, means: Ints | None, slot: int, plan: Plan, step: int) -> Step:
    """Return a step of the plan, whose example is in a slot."""
    context, start, stop = _context(batch, slot), plan.starts[np.uint64(step)], plan.starts[np.uint64(step + 1)]
    inputs = context.rows if means is None else part(means, slot, slot + 1)
    targets, later = some_targets(plan.targets, start, stop), plan.targets_ahead
    upcoming = part(plan.targets.rows, start + later, stop + later)
    return Step(inputs, context.rows, context.rates, targets, upcoming, batch.scores[np.uint64(slot)], batch.width)

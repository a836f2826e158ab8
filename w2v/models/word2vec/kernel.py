"""Training on a chunk: CBOW and skip-gram (Mikolov et al. 2013a) as two ways to feed the step of `w2v.sgd`.

In CBOW the mean of the context predicts the center word. In skip-gram each context word does, as in the C tool.
worker.py lists a chunk's windows and hands them to `train`. Its arguments are None for whatever a run does not use,
and Numba then leaves that code out.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import keep_rolled, part
from w2v.jit.simd import splat, total
from w2v.jit.strips import Width
from w2v.models.word2vec.attention import Attention, attend, update_attended
from w2v.models.word2vec.composer import ActiveRange, Composer, release, slide
from w2v.models.word2vec.inputs import Inputs, list_context, some_inputs
from w2v.models.word2vec.lookahead import GROUP, Queue, fetch_input, plan_group, queued, upcoming
from w2v.models.word2vec.windows import Windows
from w2v.sgd.mean import Rows, take_mean
from w2v.sgd.step import Step, gradients, score, update, update_lone
from w2v.sgd.targets import Objective, some_targets


class Batch(NamedTuple):
    """Scratch space for the examples that go through the stages of the step together. Each has a slot."""

    size: int
    contexts: Inputs
    capacity: int
    """The entries of `contexts` for each slot."""
    lengths: Ints
    scores: Floats
    max_targets: int
    """An example with more targets takes several steps."""
    softmax: bool
    width: Width


@kernel
def train(
    windows: Windows,
    rates: tuple[float, float],
    inputs: Inputs,
    objective: Objective,
    queue: Queue,
    batch: Batch,
    means: Ints | None,
    spare: Floats | None,
    composer: Composer | None,
    attention: Attention | None,
) -> tuple[int, float]:
    """Learn from the examples in turn as the rate falls. Return the number of predictions and their total loss.

    CBOW has `means`, the address of a scratch row for each slot. Skip-gram has the `spare` that its update needs.
    """
    count, words = len(windows.bounds), windows.words
    slope = (rates[1] - rates[0]) / max(count, 1)
    predictions, loss, active = 0, splat(0), ActiveRange(0, 0, 0)
    for first in range(-GROUP, count, batch.size):
        if not first % GROUP:
            plan_group(queue, inputs.rows, objective, windows, first + GROUP)
        if first < 0:
            continue
        size, rate = min(batch.size, count - first), np.float32(rates[0] + slope * first)
        for slot in range(size):
            keep_rolled()
            bounds = windows.bounds[np.uint64(first + slot)]
            if composer is None:
                fetch_input(queue, inputs.rows, bounds[0], batch.width)
            else:
                active = slide(composer, inputs, words, active, int(np.int64(bounds[0])))
            batch.lengths[slot] = list_context(inputs, bounds, batch.contexts, slot * batch.capacity)
            predictions += batch.lengths[slot] if means is None else 1

        start, stop = queued(queue, first)
        for done in range(0, stop - start, batch.max_targets):  # Only a batch of one example can take several steps.
            for slot in range(size):
                keep_rolled()
                context = _context(batch, slot)
                if attention is not None:
                    attend(attention, words, windows.bounds[np.uint64(first + slot)], context.weights)
                if means is not None:
                    take_mean(Rows(context.rows, 0, 1), context.weights, means[slot], batch.width)
            for slot in range(size):
                keep_rolled()
                step = _step(batch, means, slot, queue, first + slot, done)
                score(step.inputs, step.targets.rows, step.scores, step.width)
            for slot in range(size):
                keep_rolled()
                loss += gradients(_step(batch, means, slot, queue, first + slot, done), rate, batch.softmax)
            for slot in range(size):
                keep_rolled()
                step = _step(batch, means, slot, queue, first + slot, done)
                if spare is not None:
                    update(step, spare)
                elif attention is None:
                    update_lone(step)
                else:
                    bounds = windows.bounds[np.uint64(first + slot)]
                    update_attended(attention, words, bounds, _context(batch, slot), step)
    if composer is not None:
        release(composer, words[active.start : active.stop])
    return predictions, total(loss)


@inlined
def _context(batch: Batch, slot: int) -> Inputs:
    """Return the context of the example in a slot."""
    return some_inputs(batch.contexts, slot * batch.capacity, slot * batch.capacity + batch.lengths[slot])


@inlined
def _step(batch: Batch, means: Ints | None, slot: int, queue: Queue, example: int, done: int) -> Step:
    """Return the step from the example in a slot to its next targets, of which so many are `done`."""
    context, (start, stop), later = _context(batch, slot), queued(queue, example), upcoming(queue, example)
    start, stop = start + done, min(start + done + batch.max_targets, stop)
    inputs = context.rows if means is None else part(means, slot, slot + 1)
    targets, to_fetch = some_targets(queue.targets, start, stop), part(queue.targets.rows, start + later, stop + later)
    return Step(inputs, context.rows, context.rates, targets, to_fetch, batch.scores[np.uint64(slot)], batch.width)

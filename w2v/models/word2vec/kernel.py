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
from w2v.models.word2vec.composing import ActiveRange, ComposedWords, release, slide
from w2v.models.word2vec.inputs import Inputs, context_length, list_context, some_inputs
from w2v.models.word2vec.lookahead import GROUP, Plan, fetch_input, plan_steps, touch_group
from w2v.models.word2vec.windows import Window, Windows, window_of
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


@kernel
def train(
    windows: Windows,
    rates: tuple[float, float],
    inputs: Inputs,
    objective: Objective,
    plan: Plan,
    batch: Minibatch,
    means: Ints | None,
    spare: Floats | None,
    composed: ComposedWords | None,
    attention: Attention | None,
) -> tuple[int, float]:
    """Learn from the examples in turn as the rate falls. Return the number of predictions and their total loss.

    CBOW has `means`, the address of a scratch row for each slot. Skip-gram has the `spare` that its update needs.
    """
    count, words = len(windows.bounds), windows.words
    slope = (rates[1] - rates[0]) / max(count, 1)
    loss, active = splat(0), ActiveRange(0, 0, 0)
    for stretch in range(0, count, plan.length):
        steps = plan_steps(plan, objective, windows, stretch)
        for first in range(0, steps, batch.size):
            slots = range(1 if means is None else min(batch.size, steps - first))
            rate = np.float32(rates[0] + slope * plan.examples[np.uint64(first)])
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
                    update_attended(attention, words, _window(windows, plan, first + slot), _context(batch, slot), step)
    if composed is not None:
        release(composed, words[active.start : active.stop])
    return _pairs(windows) if means is None else count, total(loss)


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

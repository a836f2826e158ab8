"""Training on a chunk's examples: CBOW and skip-gram as two ways to feed the same step."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.models.word2vec.examples import Examples
from w2v.models.word2vec.inputs import Inputs, Window, locate, release, slide
from w2v.models.word2vec.lookahead import GROUP, Queue, plan_group, queued, upcoming
from w2v.models.word2vec.mean import Rows, take_mean
from w2v.models.word2vec.private import check_in, check_out
from w2v.models.word2vec.step import learn
from w2v.models.word2vec.targets import Objective
from w2v.models.word2vec.update import Step
from w2v.native.jit import inlined, kernel
from w2v.native.operations import keep_rolled, part
from w2v.native.simd import Vector, splat, total
from w2v.native.strips import Width

_TARGETS_IN_A_STEP = 32
"""A step's targets all push an input from where it stood, and hundreds at once would overshoot.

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
def train(network: Network, examples: Examples, rates: tuple[float, float]) -> tuple[int, float]:
    """Learn from each example in turn, as the rate falls from the first to the second. Returns predictions and loss."""
    windows, words, inputs, objective = examples.windows, examples.words, network.inputs, network.objective
    matrices = (inputs.matrix, objective.outputs, objective.nodes)
    for matrix in matrices:
        check_out(matrix)
    locate(inputs, words)
    rate, slope = rates[0], (rates[1] - rates[0]) / max(len(windows), 1)
    predictions, losses, window = 0, splat(0), Window(0, 0, 0)
    for first in range(-GROUP, len(windows), GROUP):
        plan_group(network.queue, inputs, objective, examples, first + GROUP)
        for example in range(max(first, 0), min(first + GROUP, len(windows))):
            keep_rolled()
            bounds = windows[np.uint64(example)]
            window = slide(inputs, words, window, int(np.int64(bounds[0])), network.width)
            made, loss = _learn_example(network, bounds, example, np.float32(rate + slope * example))
            predictions, losses = predictions + made, losses + loss
    release(inputs, words[window.start : window.stop], network.width)
    for matrix in matrices:
        check_in(matrix, rates[0])
    return predictions, total(losses)


@inlined
def _learn_example(network: Network, bounds: Ids, example: int, rate: np.float32) -> tuple[int, Vector]:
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
    """Skip-gram's inputs are the context words. CBOW's lone input is their mean, as is that of a single word."""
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

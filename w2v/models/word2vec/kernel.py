"""Training on a chunk's examples: CBOW and skip-gram as two ways to feed the same step."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.models.word2vec.examples import Examples
from w2v.models.word2vec.inputs import STRETCH, Inputs, locate, release
from w2v.models.word2vec.private import check_in, check_out
from w2v.models.word2vec.step import Step, learn
from w2v.models.word2vec.targets import Objective, list_targets
from w2v.native.jit import inlined, kernel
from w2v.native.rows import add_row, prefetch_row, row_of, set_row
from w2v.native.simd import Vector, total

AHEAD = 2
"""Targets are listed and prefetched this many examples before their turn."""
QUEUE = 4


class Workspace(NamedTuple):
    """One worker's buffers."""

    targets: Ints
    signs: Floats
    counts: Ints
    """A queue: row `example % QUEUE` of these three belongs to that example."""
    context: Ints
    """The addresses of an example's context words."""
    mean: Floats
    """CBOW's hidden vector, and the same before the step."""
    mean_address: Ints
    scores: Floats


class Network(NamedTuple):
    inputs: Inputs
    objective: Objective
    cbow: bool
    window: int
    width: int
    """The vectors' size in whole SIMD registers."""


@kernel
def train(network: Network, examples: Examples, rates: tuple[float, float], space: Workspace) -> tuple[int, float]:
    """Learn from each example in turn, as the rate falls from the first to the second. Returns predictions and loss."""
    matrices = (network.inputs.matrix, network.objective.outputs, network.objective.nodes)
    for matrix in matrices:
        check_out(matrix)
    windows, words = examples.windows, examples.words
    rate, slope = rates[0], (rates[1] - rates[0]) / max(len(windows), 1)
    predictions, loss = 0, 0.0
    example = listed = 0
    while example < len(windows):
        last_center = windows[example, 0] + (STRETCH if network.inputs.composes else len(words))
        start, stop = _extent(windows[example:], last_center)
        locate(network.inputs, words, start, stop, network.width)
        while example < len(windows) and windows[example, 0] < last_center:
            while listed < min(example + AHEAD + 1, len(windows)):
                _look_ahead(network, examples, listed, space)
                listed += 1
            made, losses = _learn_example(network, windows[example], example % QUEUE, rate + slope * example, space)
            predictions, loss = predictions + made, loss + total(losses)
            example += 1
        release(network.inputs, words, start, stop, network.width)
    for matrix in matrices:
        check_in(matrix)
    return predictions, loss


@inlined
def _extent(windows: Ids, last_center: int) -> tuple[int, int]:
    """The positions that the examples before `last_center` have as context."""
    start, stop = windows[0, 1], windows[0, 2]
    for example in range(len(windows)):
        if windows[example, 0] >= last_center:
            break
        start, stop = min(start, windows[example, 1]), max(stop, windows[example, 2])
    return start, stop


@inlined
def _look_ahead(network: Network, examples: Examples, example: int, space: Workspace) -> None:
    center, slot = examples.windows[example, 0], example % QUEUE
    count = space.counts[slot] = list_targets(
        network.objective, examples.words[center], examples.negatives[example], space.targets[slot], space.signs[slot]
    )
    for target in space.targets[slot, :count]:
        prefetch_row(target, network.width)
    entering = examples.words[min(center + network.window, len(examples.words) - 1)]
    prefetch_row(row_of(network.inputs.matrix.shared, entering), network.width)


@inlined
def _learn_example(network: Network, window: Ids, slot: int, rate: float, space: Workspace) -> tuple[int, Vector]:
    """Skip-gram scores each context word. CBOW scores their mean, and then moves each by the mean's whole change."""
    center, first, stop, width = window[0], window[1], window[2], network.width
    count = 0
    for position in range(first, stop):
        space.context[np.uint64(count)] = network.inputs.addresses[np.uint64(position)]
        count += position != center
    context, mean, before = space.context[:count], row_of(space.mean, 0), row_of(space.mean, 1)
    if network.cbow:
        set_row(mean, 1 / count, context[0], width)
        for vector in context[1:]:
            add_row(mean, 1 / count, vector, width)
        set_row(before, 1, mean, width)
    inputs = space.mean_address[:1] if network.cbow else context
    step = Step(inputs, space.targets[slot, : space.counts[slot]], space.signs[slot], space.scores, width)
    loss = learn(step, np.float32(rate), network.objective.softmax)
    if network.cbow:
        add_row(mean, -1, before, width)
        for vector in context:
            add_row(vector, 1, mean, width)
    return len(inputs), loss

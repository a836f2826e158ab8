"""Training on a chunk's examples: CBOW and skip-gram as two ways to feed the same step."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.models.word2vec.examples import Examples
from w2v.models.word2vec.inputs import Inputs, Window, release, slide, word_at
from w2v.models.word2vec.mean import Rows, mean_floats, spread_change, take_mean
from w2v.models.word2vec.step import Step, learn
from w2v.models.word2vec.targets import Objective, list_targets
from w2v.native.jit import inlined, kernel
from w2v.native.operations import keep_rolled, prefetch
from w2v.native.rows import address, row_of, zero_rows
from w2v.native.simd import LANES, TILE, Vector, splat, total
from w2v.native.strips import Width

QUEUE = 4
AHEAD = QUEUE - 1
"""Targets are listed, and fetched from memory, this many examples before their turn."""
_FAR_AHEAD = 32
_TILES_IN_A_STEP = 5
"""A step's targets all push an input from where it stood. Hundreds at once would overshoot."""


class Workspace(NamedTuple):
    """One worker's buffers."""

    targets: Ints
    signs: Floats
    tiles: Ints
    """These three are a queue, in which an example has row `example % QUEUE`."""
    mean: Floats
    mean_address: Ints
    """CBOW's hidden vector, and the list of inputs that has only that."""
    scores: Floats


def new_workspace(inputs: int, targets: int, width: Width) -> Workspace:
    """Room for the largest step. What is written has pages of its own, so no two workers share a cache line."""
    mean = zero_rows(1, mean_floats(width))
    return Workspace(
        targets=zero_rows(QUEUE, 2 * (targets + LANES)).view(np.int64),
        signs=zero_rows(QUEUE, targets + LANES),
        tiles=zero_rows(1, 2 * QUEUE).view(np.int64)[0],
        mean=mean,
        mean_address=np.array([mean.ctypes.data]),
        scores=zero_rows(targets // TILE * inputs, LANES),
    )


class Network(NamedTuple):
    inputs: Inputs
    objective: Objective
    cbow: bool
    width: Width


@kernel
def train(network: Network, examples: Examples, rates: tuple[float, float], space: Workspace) -> tuple[int, float]:
    """Learn from each example in turn, as the rate falls from the first to the second. Returns predictions and loss."""
    windows, words, inputs = examples.windows, examples.words, network.inputs
    rate, slope = rates[0], (rates[1] - rates[0]) / max(len(windows), 1)
    predictions, losses = 0, splat(0)
    listed, window = 0, Window(0, 0, 0)
    for example in range(len(windows)):
        bounds = windows[np.uint64(example)]
        window = slide(inputs, words, window, int(np.int64(bounds[0])), network.width)
        while listed < min(example + AHEAD + 1, len(windows)):
            keep_rolled()
            _look_ahead(network, examples, listed, space)
            listed += 1
        made, loss = _learn_example(network, bounds, example, rate + slope * example, space)
        predictions, losses = predictions + made, losses + loss
    release(inputs, words[window.start : window.stop], network.width)
    return predictions, total(losses)


@inlined
def _look_ahead(network: Network, examples: Examples, example: int, space: Workspace) -> None:
    center, slot = examples.windows[np.uint64(example), 0], example % QUEUE
    word, negatives = examples.words[np.uint64(center)], examples.negatives[np.uint64(example)]
    space.tiles[slot] = list_targets(network.objective, word, negatives, space.targets[slot], space.signs[slot])
    prefetch(row_of(network.objective.paths, word_at(examples.words, center + AHEAD)))
    prefetch(row_of(network.objective.paths, word_at(examples.words, center + AHEAD) + 1) - 1)
    # The hardware would fetch these lists ahead by itself, if the rows left it any room to.
    prefetch(row_of(examples.windows, example + _FAR_AHEAD))
    prefetch(row_of(examples.negatives, example + _FAR_AHEAD))
    prefetch(row_of(examples.words, center + _FAR_AHEAD))
    prefetch(row_of(network.inputs.addresses, center + _FAR_AHEAD))


@inlined
def _learn_example(network: Network, bounds: Ids, example: int, rate: float, space: Workspace) -> tuple[int, Vector]:
    """Skip-gram's inputs are the context words. CBOW's one input is their mean."""
    center, first, stop = bounds[0], bounds[1], bounds[2]
    # With the window's last word standing in for the center, the context is one run of addresses.
    addresses = network.inputs.addresses
    displaced = addresses[np.uint64(center)]
    addresses[np.uint64(center)] = addresses[np.uint64(stop - 1)]
    context = addresses[np.uint64(first) : np.uint64(stop - ((first <= center) & (center < stop)))]

    inputs = space.mean_address if network.cbow else context
    if network.cbow:
        take_mean(Rows(context, 0, 1), network.inputs.composes, address(space.mean), network.width)
    loss = _learn_targets(network, inputs, example, np.float32(rate), space)
    if network.cbow:
        spread_change(Rows(context, 0, 1), address(space.mean), network.width)

    addresses[np.uint64(center)] = displaced
    return len(inputs), loss


@inlined
def _learn_targets(network: Network, inputs: Ints, example: int, rate: np.float32, space: Workspace) -> Vector:
    slot, upcoming = example % QUEUE, space.targets[(example + AHEAD) % QUEUE]
    first, end, loss = 0, space.tiles[slot], splat(0)
    while first < end:
        keep_rolled()
        last = end if network.objective.softmax else min(first + _TILES_IN_A_STEP, end)
        step = Step(
            inputs, space.targets[slot], space.signs[slot], range(first, last), upcoming, space.scores, network.width
        )
        first, loss = last, loss + learn(step, rate, network.objective.softmax)
    return loss

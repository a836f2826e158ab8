"""The one gradient step behind every model here: some input (hidden) vectors against some output vectors, the targets.

    scores     s = h · u              for every input h and target u
    gradients  g = -rate * dLoss/ds   by the logistic loss or the softmax
    update     h += Σ g u,  u += Σ g h

The model chooses the inputs and the objective chooses the targets. With one input this is the step of Mikolov et al.
(2013a, 2013b). With several that share their targets it becomes three small matrix products (Ji et al. 2016).
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.jit.compiler import inlined
from w2v.jit.functions import absolute, exp_minus, if_positive, log1p, maximum
from w2v.jit.operations import keep_rolled
from w2v.jit.rows import address, row_address
from w2v.jit.simd import (
    LANES,
    TILE,
    Vector,
    add_tile,
    cross_add,
    largest,
    load,
    load_splat,
    load_tile,
    rows_at,
    splat,
    store,
    total,
    totals,
    zero_tile,
)
from w2v.jit.strips import (
    Width,
    add_scaled_strip,
    add_strip,
    load_strip,
    prefetch_strip,
    prefetch_strips,
    store_strip,
    strip_starts,
    zero_strip,
)

_INPUTS_FOR_A_TILE = 2 if LANES == 16 else 4
"""With fewer inputs, loading and storing the tile costs more than it saves."""


class Step(NamedTuple):
    """The rows of one step, as addresses, and its scratch space."""

    inputs: Ints
    """The address of each input vector."""
    context_rows: Ints
    """A lone input is a mean, which stays as it is. Its change is added to the rows at these addresses."""
    targets: Ints
    """The address of each output vector. More addresses follow them in memory, to fill the last tile."""
    signs: Floats
    """For each target, +1 if it is the right answer and -1 if it is a wrong one. Zeros fill the last vector."""
    upcoming: Ints
    """A later step's targets. They are fetched a few at a time during this one; all at once would stall the core."""
    scores: Floats
    """Space for a row of scores, and then of gradients, for each input."""
    spare: Floats
    """Space for a strip of each input."""
    width: Width


@inlined
def learn(step: Step, rate: np.float32, softmax: bool) -> Vector:
    """Take the step, and return a vector whose lanes add up to the loss before it."""
    _score(step)
    loss = _softmax_gradients(step, rate) if softmax else _logistic_gradients(step, rate)
    _update(step)
    return loss


@inlined
def _score(step: Step) -> None:
    """Write every input's product with every target to `scores`, a tile of targets at a time.

    A tile's spare lanes land on the next tile's scores, which then overwrite them.
    """
    for first in range(0, len(step.targets), TILE):
        keep_rolled()
        targets = rows_at(address(step.targets), first)
        for index in range(len(step.inputs)):
            keep_rolled()
            hidden, products = step.inputs[index], zero_tile()
            for start in strip_starts(step.width):
                keep_rolled()
                for vector in range(len(step.width.strip)):
                    products += load_tile(targets, start + vector * LANES) * load(hidden, start + vector * LANES)
            store(row_address(step.scores, index), first, totals(products))


@inlined
def _logistic_gradients(step: Step, rate: np.float32) -> Vector:
    """Replace the scores by the gradients of the logistic loss, and return the loss.

    With z = sign * s, the loss is -ln σ(z) and -dLoss/ds is sign * σ(-z). Both are made from e^-|z|, which cannot
    overflow.
    """
    loss = splat(0)
    for first in range(0, len(step.targets), LANES):
        keep_rolled()
        signs = load(address(step.signs), first)
        for index in range(len(step.inputs)):
            keep_rolled()
            margin = signs * load(row_address(step.scores, index), first)
            decay = exp_minus(absolute(margin))
            error = if_positive(margin, decay, splat(1)) / (1 + decay)
            store(row_address(step.scores, index), first, rate * signs * error)
            loss += absolute(signs) * (maximum(0 - margin, splat(0)) + log1p(decay))
    return loss


@inlined
def _softmax_gradients(step: Step, rate: np.float32) -> Vector:
    """Replace the scores by the gradients of the softmax loss, and return the loss.

    With p = e^s / Σ e^s over all targets, the loss is -ln p of the right one and -dLoss/ds is label - p.
    """
    loss = splat(0)
    firsts = range(0, len(step.targets), LANES)
    for index in range(len(step.inputs)):
        keep_rolled()
        scores, highest, weights = row_address(step.scores, index), splat(-np.inf), splat(0)
        for first in firsts:
            keep_rolled()
            signs = load(address(step.signs), first)
            highest = maximum(if_positive(absolute(signs), load(scores, first), highest), highest)
        highest = splat(largest(highest))
        for first in firsts:
            keep_rolled()
            signs, shortfall = load(address(step.signs), first), highest - load(scores, first)
            weight = if_positive(absolute(signs), exp_minus(shortfall), splat(0))
            store(scores, first, weight)
            weights += weight
            loss += maximum(signs, splat(0)) * shortfall
        normalizer = total(weights)
        loss += np.log(normalizer) / LANES
        for first in firsts:
            keep_rolled()
            labels = maximum(load(address(step.signs), first), splat(0))
            store(scores, first, rate * (labels - load(scores, first) / normalizer))
    return loss


@inlined
def _update(step: Step) -> None:
    """Move the inputs and the targets by the gradients.

    The three routines do the same sums. They differ in what stays in registers, which decides how often rows are read.
    """
    if len(step.inputs) == 1:
        _update_lone_input(step)
    elif len(step.targets) == TILE and len(step.inputs) >= _INPUTS_FOR_A_TILE:
        _update_tile(step)
    else:
        _update_rows(step)


@inlined
def _update_rows(step: Step) -> None:
    """Update a step of any shape. A strip of one row stays in registers while the rows of the other side pass by."""
    for start in strip_starts(step.width):
        keep_rolled()
        for index in range(len(step.inputs)):
            keep_rolled()
            hidden = load_strip(step.inputs[index], start, step.width)
            store_strip(row_address(step.spare, index), 0, hidden)
            store_strip(step.inputs[index], start, _add_targets(hidden, step, index, start))
        for target in range(len(step.targets)):
            keep_rolled()
            output = load_strip(step.targets[target], start, step.width)
            for index in range(len(step.inputs)):
                keep_rolled()
                output += _gradient(step, index, target) * load_strip(row_address(step.spare, index), 0, step.width)
            store_strip(step.targets[target], start, output)
            prefetch_strip(step.upcoming[target], start, step.width)


@inlined
def _update_lone_input(step: Step) -> None:
    """Update a step with one input, as in CBOW. A strip of its change, and then of itself, stays in registers."""
    for start in strip_starts(step.width):
        keep_rolled()
        change = _add_targets(zero_strip(step.width), step, 0, start)
        for row in step.context_rows:
            keep_rolled()
            add_strip(row, start, change)
        hidden = load_strip(step.inputs[0], start, step.width)
        for target in range(len(step.targets)):
            keep_rolled()
            add_scaled_strip(step.targets[target], start, _gradient(step, 0, target), hidden)
            prefetch_strip(step.upcoming[target], start, step.width)


@inlined
def _update_tile(step: Step) -> None:
    """Update a step with exactly one tile of targets, as in skip-gram with five negatives.

    A column of all the targets, and of their changes, stays in registers.
    """
    targets = rows_at(address(step.targets), 0)
    _prefetch(step, range(TILE // 2))
    for column in range(0, step.width.floats, LANES):
        keep_rolled()
        outputs, changes = load_tile(targets, column), zero_tile()
        for index in range(len(step.inputs)):
            keep_rolled()
            moved, changes = cross_add(
                row_address(step.scores, index), load(step.inputs[index], column), outputs, changes
            )
            store(step.inputs[index], column, moved)
        add_tile(targets, column, changes)
    _prefetch(step, range(TILE // 2, TILE))


@inlined
def _add_targets(strip: Vector, step: Step, index: int, start: int) -> Vector:
    """Return `strip` plus Σ g u for the input at `index`."""
    for target in range(len(step.targets)):
        keep_rolled()
        strip += _gradient(step, index, target) * load_strip(step.targets[target], start, step.width)
    return strip


@inlined
def _gradient(step: Step, index: int, target: int) -> Vector:
    """Return g for one input and one target, in every lane."""
    return load_splat(row_address(step.scores, index), target)


@inlined
def _prefetch(step: Step, targets: range) -> None:
    """Start fetching these of a later step's targets."""
    for target in targets:
        prefetch_strips(step.upcoming[target], step.width)

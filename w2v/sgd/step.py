"""The gradient step of word2vec and the classifier: some input (hidden) vectors against some outputs, the targets.

    scores     s = h · u              for every input h and target u
    gradients  g = -rate * dLoss/ds   by the logistic loss or the softmax
    update     h += r Σ g u,  u += r Σ g h      where r is that row's own factor on the rate, by default 1

The model chooses the inputs and the objective chooses the targets. With one input this is the step of Mikolov et al.
(2013a, 2013b). With several that share their targets it becomes three small matrix products (Ji et al. 2016).

A step is `score`, then `gradients`, then `update`. Each waits for the one before, so a caller with small steps keeps
the core busier by taking several through each stage together.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.jit.compiler import inlined
from w2v.jit.functions import absolute, exp_minus, if_positive, log1p, maximum
from w2v.jit.operations import keep_rolled, prefetch
from w2v.jit.rows import address, row_address
from w2v.jit.simd import LANES, TILE, Vector, first_lanes, largest, load, load_splat, splat, store, total
from w2v.jit.strips import (
    Width,
    add_scaled_strip,
    exchange_strip,
    load_strip,
    prefetch_strip,
    store_strip,
    strip_starts,
    zero_strip,
)
from w2v.jit.tiles import add_products, add_products_twice, add_tile, cross_add, load_tile, rows_at, totals, zero_tile
from w2v.sgd.factors import Factors, factor, scaled_tile
from w2v.sgd.targets import Targets

_INPUTS_FOR_A_TILE = 2 if LANES == 16 else 4
"""With fewer inputs, loading and storing the tile costs more than it saves."""


class Step(NamedTuple):
    """The rows of one step, as addresses, and its scratch space."""

    inputs: Ints
    """The address of each input vector."""
    context: Ints
    """The rows that take the inputs' change.

    They are the inputs themselves, or the rows of which a lone one is the mean.
    """
    context_rates: Factors
    targets: Targets
    upcoming: Ints
    """A later step's targets. They are fetched a few at a time during this one; all at once would stall the core."""
    scores: Floats
    """Space for a row of scores, and then of gradients, for each input."""
    width: Width


@inlined
def score(inputs: Ints, targets: Ints, scores: Floats, width: Width) -> None:
    """Write every input's product with every target to `scores`, a tile of targets at a time.

    More addresses have to follow `targets` in memory, to fill the last tile. A tile's spare lanes land on the next
    tile's scores, which then overwrite them. Inputs go two at a time, which nearly halves the reading.
    """
    for first in range(0, len(targets), TILE):
        keep_rolled()
        tile = rows_at(address(targets), first)
        for index in range(0, len(inputs) - 1, 2):
            keep_rolled()
            one, other = _products_of_two(inputs[np.uint64(index)], inputs[np.uint64(index + 1)], tile, width)
            store(row_address(scores, index), first, totals(one))
            store(row_address(scores, index + 1), first, totals(other))
        if len(inputs) % 2:
            last = len(inputs) - 1
            store(row_address(scores, last), first, totals(_products(inputs[np.uint64(last)], tile, width)))


@inlined
def _products(hidden: int, tile: tuple[int, ...], width: Width) -> Vector:
    """Return a tile whose vectors add up to an input's products with a tile of targets."""
    sums = zero_tile()
    for start in strip_starts(width):
        keep_rolled()
        for vector in range(len(width.strip)):
            column = start + vector * LANES
            sums = add_products(tile, column, load(hidden, column), sums)
    return sums


@inlined
def _products_of_two(one: int, other: int, tile: tuple[int, ...], width: Width) -> tuple[Vector, Vector]:
    """Return what `_products` gives for each of two inputs."""
    sums = zero_tile(), zero_tile()
    for column in range(0, width.floats, LANES):
        keep_rolled()
        sums = add_products_twice(tile, column, (load(one, column), load(other, column)), sums)
    return sums


@inlined
def gradients(step: Step, rate: np.float32, softmax: bool) -> Vector:
    """Replace the scores by their gradients, and return a vector whose lanes add up to the loss."""
    return _softmax_gradients(step, rate) if softmax else _logistic_gradients(step, rate)


@inlined
def _signs(targets: Targets, first: int) -> Vector:
    """Return a vector of signs, with zeros after the last target's."""
    return first_lanes(load(address(targets.signs), first), len(targets.signs) - first)


@inlined
def _logistic_gradients(step: Step, rate: np.float32) -> Vector:
    """Replace the scores by the gradients of the logistic loss, and return the loss.

    With z = sign * s, the loss is -ln σ(z) and -dLoss/ds is sign * σ(-z). Both are made from e^-|z|, which cannot
    overflow.
    """
    loss = splat(0)
    for first in range(0, len(step.targets.rows), LANES):
        keep_rolled()
        signs = _signs(step.targets, first)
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
    firsts = range(0, len(step.targets.rows), LANES)
    for index in range(len(step.inputs)):
        keep_rolled()
        scores, highest, weights = row_address(step.scores, index), splat(-np.inf), splat(0)
        for first in firsts:
            keep_rolled()
            signs = _signs(step.targets, first)
            highest = maximum(if_positive(absolute(signs), load(scores, first), highest), highest)
        highest = splat(largest(highest))
        for first in firsts:
            keep_rolled()
            signs, shortfall = _signs(step.targets, first), highest - load(scores, first)
            weight = if_positive(absolute(signs), exp_minus(shortfall), splat(0))
            store(scores, first, weight)
            weights += weight
            loss += maximum(signs, splat(0)) * shortfall
        normalizer = total(weights)
        loss += np.log(normalizer) / LANES
        for first in firsts:
            keep_rolled()
            labels = maximum(_signs(step.targets, first), splat(0))
            store(scores, first, rate * (labels - load(scores, first) / normalizer))
    return loss


@inlined
def update_lone(step: Step) -> None:
    """Update a step with one input, as in CBOW. A strip of its change stays in registers."""
    targets = step.targets
    for start in strip_starts(step.width):
        keep_rolled()
        hidden, change = step.inputs[0], zero_strip(step.width)
        for target in range(len(targets.rows)):
            keep_rolled()
            gradient = load_splat(address(step.scores), target)
            factors = gradient, gradient * factor(targets.rates, target)
            change = exchange_strip(targets.rows[target], start, factors, hidden, change)
            prefetch_strip(step.upcoming[target], start, step.width)
        for index in range(len(step.context)):
            keep_rolled()
            add_scaled_strip(step.context[index], start, factor(step.context_rates, index), change)


@inlined
def update(step: Step, spare: Floats) -> None:
    """Update a step with any number of inputs. `spare` has space for a strip of each.

    The three routines do the same sums. They differ in what stays in registers, which decides how often rows are read.
    """
    if len(step.inputs) == 1:
        update_lone(step)
    elif len(step.targets.rows) == TILE and len(step.inputs) >= _INPUTS_FOR_A_TILE:
        _update_tile(step)
    else:
        _update_rows(step, spare)


@inlined
def _update_rows(step: Step, spare: Floats) -> None:
    """Update a step of any shape. The change of one row stays in registers while the rows of the other side pass by."""
    inputs, targets, width = step.inputs, step.targets.rows, step.width
    for start in strip_starts(width):
        keep_rolled()
        for index in range(len(inputs)):
            keep_rolled()
            store_strip(row_address(spare, index), 0, load_strip(inputs[index], start, width))
            change = zero_strip(width)
            for target in range(len(targets)):
                keep_rolled()
                change += load_splat(row_address(step.scores, index), target) * load_strip(
                    targets[target], start, width
                )
            add_scaled_strip(inputs[index], start, factor(step.context_rates, index), change)
        for target in range(len(targets)):
            keep_rolled()
            change = zero_strip(width)
            for index in range(len(inputs)):
                keep_rolled()
                gradient = load_splat(row_address(step.scores, index), target)
                change += gradient * load_strip(row_address(spare, index), 0, width)
            add_scaled_strip(targets[target], start, factor(step.targets.rates, target), change)
            prefetch_strip(step.upcoming[target], start, width)


@inlined
def _update_tile(step: Step) -> None:
    """Update a step with exactly one tile of targets, as in skip-gram with five negatives.

    A column of all the targets, and of their changes, stays in registers.
    """
    tile, upcoming = rows_at(address(step.targets.rows), 0), rows_at(address(step.upcoming), 0)
    for column in range(0, step.width.floats, LANES):
        keep_rolled()
        outputs, changes = load_tile(tile, column), zero_tile()
        for row in upcoming:
            prefetch(row + 4 * column)
        for index in range(len(step.inputs)):
            keep_rolled()
            row = step.inputs[np.uint64(index)]
            hidden = load(row, column)
            change, changes = cross_add(row_address(step.scores, index), hidden, outputs, changes)
            store(row, column, hidden + factor(step.context_rates, index) * change)
        add_tile(tile, column, scaled_tile(step.targets.rates, changes))

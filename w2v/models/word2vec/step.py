"""The one gradient step behind every variant: some input vectors against some output vectors.

    scores     s = h · u              for every input h and target u
    gradients  g = -rate * dLoss/ds   by the logistic loss or the softmax
    update     h += Σ g u,  u += Σ g h

The architecture chooses the inputs and the objective chooses the targets. Targets are taken a tile at a time.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.native.functions import absolute, exp_minus, if_positive, log1p, maximum
from w2v.native.jit import inlined
from w2v.native.operations import keep_rolled
from w2v.native.rows import address
from w2v.native.simd import (
    LANES,
    TILE,
    Vector,
    add_all,
    add_tile,
    cross_add,
    largest,
    load,
    load_tile,
    rows_at,
    splat,
    splat_tile,
    store,
    total,
    totals,
    zero_tile,
)
from w2v.native.strips import Width, prefetch_strips, strip_starts

_IN_TILE = (np.arange(LANES) < TILE).astype(np.float32)


class Step(NamedTuple):
    inputs: Ints
    """The address of each input vector."""
    targets: Ints
    """The address of each output vector, in whole tiles."""
    signs: Floats
    """For each target, +1 if it is the right answer, -1 if it is a wrong one, and 0 if it only fills a tile."""
    tiles: range
    """The tiles of `targets` that this step takes."""
    upcoming: Ints
    """A later step's targets. They are fetched a few at a time during this one; all at once would stall the core."""
    scores: Floats
    """Room for a vector of scores, and then of gradients, for each tile and input."""
    width: Width


@inlined
def learn(step: Step, rate: np.float32, softmax: bool) -> Vector:
    """Take the step. The lanes of the result add up to the loss before it."""
    _score(step)
    loss = _softmax_gradients(step, rate) if softmax else _logistic_gradients(step, rate)
    _update(step)
    return loss


@inlined
def _score(step: Step) -> None:
    for tile in step.tiles:
        keep_rolled()
        targets = rows_at(address(step.targets), tile * TILE)
        for index in range(len(step.inputs)):
            keep_rolled()
            hidden, products = step.inputs[index], zero_tile()
            for start in strip_starts(step.width):
                keep_rolled()
                for vector in range(len(step.width.strip)):
                    products += load_tile(targets, start + vector * LANES) * load(hidden, start + vector * LANES)
            store(address(step.scores), _cell(step, tile, index), totals(products))
        _prefetch_half_tile(step, tile * TILE)


@inlined
def _logistic_gradients(step: Step, rate: np.float32) -> Vector:
    """With z = sign * s, the loss is -ln σ(z) and -dLoss/ds is sign * σ(-z).

    Both are made from e^-|z|, which cannot overflow.
    """
    loss = splat(0)
    for tile in step.tiles:
        keep_rolled()
        signs = _signs(step, tile)
        for index in range(len(step.inputs)):
            keep_rolled()
            margin = signs * load(address(step.scores), _cell(step, tile, index))
            decay = exp_minus(absolute(margin))
            error = if_positive(margin, decay, splat(1)) / (1 + decay)
            store(address(step.scores), _cell(step, tile, index), rate * signs * error)
            loss += absolute(signs) * (maximum(0 - margin, splat(0)) + log1p(decay))
    return loss


@inlined
def _softmax_gradients(step: Step, rate: np.float32) -> Vector:
    """With p = e^s / Σ e^s over all targets, the loss is -ln p of the right one and -dLoss/ds is label - p."""
    loss = splat(0)
    scores = address(step.scores)
    for index in range(len(step.inputs)):
        keep_rolled()
        highest, weights = splat(-np.inf), splat(0)
        for tile in step.tiles:
            keep_rolled()
            score = load(scores, _cell(step, tile, index))
            highest = maximum(if_positive(absolute(_signs(step, tile)), score, highest), highest)
        highest = splat(largest(highest))
        for tile in step.tiles:
            keep_rolled()
            signs, shortfall = _signs(step, tile), highest - load(scores, _cell(step, tile, index))
            weight = if_positive(absolute(signs), exp_minus(shortfall), splat(0))
            store(scores, _cell(step, tile, index), weight)
            weights += weight
            loss += maximum(signs, splat(0)) * shortfall
        normalizer = total(weights)
        loss += np.log(normalizer) / LANES
        for tile in step.tiles:
            keep_rolled()
            labels, weight = maximum(_signs(step, tile), splat(0)), load(scores, _cell(step, tile, index))
            store(scores, _cell(step, tile, index), rate * (labels - weight / normalizer))
    return loss


@inlined
def _update(step: Step) -> None:
    for tile in step.tiles:
        keep_rolled()
        if len(step.inputs) == 1:
            _update_with_one(step, tile)
        else:
            _update_with_many(step, tile)
        _prefetch_half_tile(step, tile * TILE + TILE // 2)


@inlined
def _update_with_one(step: Step, tile: int) -> None:
    """The gradients stay in registers while the columns pass by."""
    targets, gradients = rows_at(address(step.targets), tile * TILE), splat_tile(address(step.scores), tile * LANES)
    only = step.inputs[0]
    for column in range(0, step.width.floats, LANES):
        keep_rolled()
        hidden = load(only, column)
        store(only, column, add_all(hidden, gradients * load_tile(targets, column)))
        add_tile(targets, column, gradients * hidden)


@inlined
def _update_with_many(step: Step, tile: int) -> None:
    """A column of the targets and of their changes stays in registers while the inputs pass by."""
    targets = rows_at(address(step.targets), tile * TILE)
    for column in range(0, step.width.floats, LANES):
        keep_rolled()
        outputs, changes = load_tile(targets, column), zero_tile()
        for index in range(len(step.inputs)):
            keep_rolled()
            gradients = address(step.scores) + 4 * _cell(step, tile, index)
            moved, changes = cross_add(gradients, load(step.inputs[index], column), outputs, changes)
            store(step.inputs[index], column, moved)
        add_tile(targets, column, changes)


@inlined
def _prefetch_half_tile(step: Step, first: int) -> None:
    for offset in range(TILE // 2):
        prefetch_strips(step.upcoming[np.uint64(first + offset)], step.width)


@inlined
def _cell(step: Step, tile: int, index: int) -> int:
    return (tile * len(step.inputs) + index) * LANES


@inlined
def _signs(step: Step, tile: int) -> Vector:
    return load(address(step.signs), tile * TILE) * load(address(_IN_TILE), 0)

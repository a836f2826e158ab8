"""The one gradient step behind every variant: some input vectors against some output vectors.

    scores     s = h · u              for every input h and target u
    gradients  g = -rate * dLoss/ds   by the logistic loss or the softmax
    update     h += Σ g u,  u += Σ g h

The architecture chooses the inputs and the objective chooses the targets.
"""

import numpy as np

from w2v.models.word2vec.update import Step, update
from w2v.native.functions import absolute, exp_minus, if_positive, log1p, maximum
from w2v.native.jit import inlined
from w2v.native.operations import keep_rolled
from w2v.native.rows import address, row_of
from w2v.native.simd import (
    LANES,
    TILE,
    Vector,
    largest,
    load,
    load_tile,
    rows_at,
    splat,
    store,
    total,
    totals,
    zero_tile,
)
from w2v.native.strips import strip_starts


@inlined
def learn(step: Step, rate: np.float32, softmax: bool) -> Vector:
    """Take the step. The lanes of the result add up to the loss before it."""
    _score(step)
    loss = _softmax_gradients(step, rate) if softmax else _logistic_gradients(step, rate)
    update(step)
    return loss


@inlined
def _score(step: Step) -> None:
    """A tile of targets at a time. Its spare lanes land on the next tile's scores, which then overwrite them."""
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
            store(row_of(step.scores, index), first, totals(products))


@inlined
def _logistic_gradients(step: Step, rate: np.float32) -> Vector:
    """With z = sign * s, the loss is -ln σ(z) and -dLoss/ds is sign * σ(-z).

    Both are made from e^-|z|, which cannot overflow.
    """
    loss = splat(0)
    for first in range(0, len(step.targets), LANES):
        keep_rolled()
        signs = load(address(step.signs), first)
        for index in range(len(step.inputs)):
            keep_rolled()
            margin = signs * load(row_of(step.scores, index), first)
            decay = exp_minus(absolute(margin))
            error = if_positive(margin, decay, splat(1)) / (1 + decay)
            store(row_of(step.scores, index), first, rate * signs * error)
            loss += absolute(signs) * (maximum(0 - margin, splat(0)) + log1p(decay))
    return loss


@inlined
def _softmax_gradients(step: Step, rate: np.float32) -> Vector:
    """With p = e^s / Σ e^s over all targets, the loss is -ln p of the right one and -dLoss/ds is label - p."""
    loss = splat(0)
    firsts = range(0, len(step.targets), LANES)
    for index in range(len(step.inputs)):
        keep_rolled()
        scores, highest, weights = row_of(step.scores, index), splat(-np.inf), splat(0)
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

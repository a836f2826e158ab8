"""CBOW with attention (Ling et al. 2015): the context's mean is weighted by what each word is, and where it stands.

    weights   a = softmax(k[word, offset] + s[offset])    over the window
    mean      h = Σ a v
    update    v += n a δ,   k and s += a (v - h) · δ      where δ is the step's change to h, and n the window's size

With the factor n, even weights give every word the whole change, as in plain CBOW. The keys k are a matrix with a
column for each offset, from left to right. s is its row 0, since </s> is never in a context.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.jit.compiler import inlined
from w2v.jit.functions import exp_minus
from w2v.jit.operations import keep_rolled, prefetch
from w2v.jit.rows import address, zero_buffers
from w2v.jit.simd import LANES, TILE, add_number, load, load_number, store
from w2v.jit.strips import Width, add_scaled_strip, load_strip, store_strip, strip_starts, zero_strip
from w2v.models.word2vec.inputs import Inputs
from w2v.models.word2vec.lookahead import GROUP
from w2v.models.word2vec.windows import Window, word_at
from w2v.sgd.factors import factor
from w2v.sgd.hot_rows import Matrix, worker_row
from w2v.sgd.step import Step, score, update_lone


class Attention(NamedTuple):
    """The keys as one worker sees them, and its scratch space."""

    keys: Matrix
    window: int
    change: Ints
    """A list of one address: that of the row which receives δ."""
    products: Floats


def new_attention(keys: Matrix, window: int, width: Width) -> Attention:
    """Allocate what one worker needs."""
    change, products = zero_buffers((1, width.floats), (1, 2 * window + 2 * LANES))
    return Attention(keys, window, np.array([change.ctypes.data]), products)


@inlined
def attend(attention: Attention, words: Ids, window: Window, context: Inputs) -> None:
    """Write the weights of a window's context, up to a common factor."""
    weights = context.weights
    assert weights is not None
    shared, highest = worker_row(attention.keys, np.int32(0)), np.float32(-np.inf)
    for index in range(len(weights)):
        keep_rolled()
        row, column = _key(attention, words, window, index)
        weights[index] = load_number(row, column) + load_number(shared, column)
        highest = max(highest, weights[index])
    for first in range(0, len(weights), LANES):
        keep_rolled()
        store(address(weights), first, exp_minus(highest - load(address(weights), first)))
    prefetch(worker_row(attention.keys, word_at(words, window.stop + 2 * GROUP)))


@inlined
def update_attended(attention: Attention, words: Ids, window: Window, context: Inputs, step: Step) -> None:
    """Update a step whose input is the weighted mean of `context`, and the keys that gave the weights."""
    weights = context.weights
    assert weights is not None
    change, products, width = attention.change, attention.products, step.width
    update_lone(Step(step.inputs, change, None, step.targets, step.upcoming, step.scores, width))
    for spare in range(TILE - 1):
        context.rows[np.uint64(len(context.rows) + spare)] = change[0]
    score(change, context.rows, products, width)
    total = mean_product = np.float32(0)
    for index, weight in enumerate(weights):
        keep_rolled()
        total, mean_product = total + weight, mean_product + weight * products[0, index]
    inverse, shared = np.float32(1) / total, worker_row(attention.keys, np.int32(0))
    for index, weight in enumerate(weights):
        keep_rolled()
        row, column = _key(attention, words, window, index)
        gradient = weight * inverse * (products[0, index] - mean_product * inverse)
        add_number(row, column, gradient)
        add_number(shared, column, gradient)
    for start in strip_starts(width):
        keep_rolled()
        strip = load_strip(change[0], start, width) * (np.float32(len(context.rows)) * inverse)
        store_strip(change[0], start, zero_strip(width))
        for index, row in enumerate(context.rows):
            keep_rolled()
            add_scaled_strip(row, start, factor(context.rates, index) * weights[index], strip)


@inlined
def _key(attention: Attention, words: Ids, window: Window, index: int) -> tuple[int, int]:
    """Return the row's address and the column of the key for the context's word number `index`."""
    center, place = window.center, window.first + index
    return worker_row(attention.keys, words[np.uint64(place + (place >= center))]), place - center + attention.window

"""The input vectors of a chunk's positions, and of one example's context, as lists of addresses."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Ids, Ints
from w2v.jit.compiler import inlined
from w2v.jit.operations import keep_rolled, part
from w2v.jit.rows import LINE_FLOATS, row_address, zero_buffers
from w2v.jit.simd import LANES, load, store
from w2v.models.word2vec.windows import Window
from w2v.sgd.factors import Factors, copy_factors, look_up
from w2v.sgd.hot_rows import Matrix, worker_row


class Inputs(NamedTuple):
    """A list of input vectors."""

    rows: Ints
    """The address of each."""
    rates: Factors
    """The factor on each one's learning rate."""
    weights: Factors
    """Each one's weight in CBOW's mean."""


def empty_inputs(length: int, has_rates: bool, has_weights: bool) -> Inputs:
    """Allocate a list of `length` inputs, with room for the whole vectors that `list_context` reads and writes."""
    length += 2 * LINE_FLOATS
    rows, rates, weights = zero_buffers((1, 2 * length), (1, length), (1, length))
    weights[:] = 1
    return Inputs(rows[0].view(np.int64), rates[0] if has_rates else None, weights[0] if has_weights else None)


@inlined
def some_inputs(inputs: Inputs, start: int, stop: int) -> Inputs:
    """Return a part of the list."""
    return Inputs(part(inputs.rows, start, stop), part(inputs.rates, start, stop), part(inputs.weights, start, stop))


@inlined
def list_positions(matrix: Matrix, rates: Factors, words: Ids, inputs: Inputs) -> None:
    """List the input of each position. That of a composed word is listed anew as it enters the window."""
    for position in range(len(words)):
        inputs.rows[position] = worker_row(matrix, words[position])
        look_up(rates, words[position], inputs.rates, position)


@inlined
def context_length(window: Window) -> int:
    """Return the number of a window's words, without its center."""
    return int(window.stop - window.first - ((window.first <= window.center) & (window.center < window.stop)))


@inlined
def list_context(inputs: Inputs, window: Window, contexts: Inputs, at: int) -> int:
    """Copy a window's inputs, without its center, to `contexts` from entry `at` on. Return their number."""
    center, first, stop = window
    before, after = max(min(center, stop) - first, 0), max(center + 1, first)
    _copy(inputs, first, first + before, contexts, at)
    _copy(inputs, after, stop, contexts, at + before)
    return int(before + max(stop - after, 0))


@inlined
def _copy(source: Inputs, start: int, stop: int, target: Inputs, at: int) -> None:
    """Copy some entries in whole vectors. That takes a few too many, and spares a branch that no CPU could predict."""
    for done in range(0, max(stop - start, 1), LANES):
        keep_rolled()
        for half in (0, LANES):  # An address takes the space of two floats.
            store(row_address(target.rows, at + done), half, load(row_address(source.rows, start + done), half))
        copy_factors(source.rates, start + done, target.rates, at + done)
        copy_factors(source.weights, start + done, target.weights, at + done)

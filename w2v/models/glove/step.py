"""Stanford's update, for a word's vector w and bias b, a context's vector c and bias d, and their count X:

    error    δ = w · c + b + d - ln X
    loss     F δ² / 2                    where F = min(1, (X / x_max)^α)
    vectors  q = η clip(F δ c),  w -= q / √G,  then G += q²      and likewise for c
    biases   q = F δ,            b -= q / √G,  then G += q²      and likewise for d

Unlike textbook AdaGrad, G includes η and lags a step behind, and the biases have no η at all.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats
from w2v.models.glove.weights import BIAS, BIAS_SQUARES, Weights
from w2v.native.functions import inverse_sqrt, maximum, minimum
from w2v.native.jit import inlined, kernel
from w2v.native.rows import prefetch_row, row_of
from w2v.native.simd import LANES, Vector, load, splat, store, total


class Rule(NamedTuple):
    eta: np.float32
    longest_step: np.float32
    """η times the clip."""
    mirrors: bool
    """Whether the record of (i, j) is also that of (j, i)."""


@kernel
def train(weights: Weights, records: NDArray[Any], rule: Rule) -> tuple[int, float]:
    """Returns the number of steps, and the sum of the losses before each."""
    steps, loss = 0, 0.0
    for index, record in enumerate(records):
        coming = records[min(index + 1, len(records) - 1)]
        _prefetch(weights, coming.word, coming.context)
        loss += _step(weights, record.word, record.context, record, rule)
        steps += 1
        if rule.mirrors and record.word != record.context:
            _prefetch(weights, coming.context, coming.word)
            loss += _step(weights, record.context, record.word, record, rule)
            steps += 1
    return steps, loss


@inlined
def _step(weights: Weights, word: int, context: int, record: Any, rule: Rule) -> np.float32:
    inputs, outputs, _, width = weights
    word_row, context_row = row_of(inputs, word), row_of(outputs, context)
    products = splat(0)
    for column in range(0, width, LANES):
        products += load(word_row, column) * load(context_row, column)
    error = total(products) + (inputs[word, BIAS] + outputs[context, BIAS] - record.log_count)
    slope = record.weight * error
    scale, limit = splat(rule.eta * slope), splat(rule.longest_step)
    for column in range(0, width, LANES):
        word_part, context_part = load(word_row, column), load(context_row, column)
        _move_vector(word_row, column, width, _clip(scale * context_part, limit))
        _move_vector(context_row, column, width, _clip(scale * word_part, limit))
    _move_bias(inputs, word, slope)
    _move_bias(outputs, context, slope)
    loss: np.float32 = np.float32(0.5) * slope * error
    return loss


@inlined
def _clip(step: Vector, limit: Vector) -> Vector:
    return minimum(maximum(step, 0 - limit), limit)


@inlined
def _move_vector(row: int, column: int, width: int, step: Vector) -> None:
    squares = load(row, width + column)
    store(row, column, load(row, column) - step * inverse_sqrt(squares))
    store(row, width + column, squares + step * step)


@inlined
def _move_bias(matrix: Floats, word: int, step: np.float32) -> None:
    matrix[word, BIAS] -= step / np.sqrt(matrix[word, BIAS_SQUARES])
    matrix[word, BIAS_SQUARES] += step * step


@inlined
def _prefetch(weights: Weights, word: int, context: int) -> None:
    prefetch_row(row_of(weights.inputs, word), weights.inputs.shape[1])
    prefetch_row(row_of(weights.outputs, context), weights.outputs.shape[1])

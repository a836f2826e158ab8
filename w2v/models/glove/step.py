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

_LOOK_AHEAD = 2


class Rule(NamedTuple):
    eta: np.float32
    longest_step: np.float32
    """η times the clip."""


@kernel
def train(weights: Weights, records: NDArray[Any], rule: Rule, diagonal: bool) -> tuple[int, float]:
    """Returns the number of steps and the sum of the losses before each. `diagonal` admits a word with itself."""
    steps, loss = 0, 0.0
    for index, record in enumerate(records):
        if diagonal or record.word != record.context:
            loss += _step(weights, record, records[min(index + _LOOK_AHEAD, len(records) - 1)], rule)
            steps += 1
    return steps, loss


@inlined
def _step(weights: Weights, record: Any, coming: Any, rule: Rule) -> float:
    inputs, outputs, _, width = weights
    word, context = row_of(inputs, record.word), row_of(outputs, record.context)
    coming_rows = row_of(inputs, coming.word), row_of(outputs, coming.context)
    products = splat(0)
    for column in range(0, width, LANES):
        products += load(word, column) * load(context, column)
    error = total(products) + (inputs[record.word, BIAS] + outputs[record.context, BIAS] - record.log_count)
    slope = record.weight * error
    scale, limit = splat(rule.eta * slope), splat(rule.longest_step)
    for column in range(0, width, LANES):
        word_part, context_part = load(word, column), load(context, column)
        _move_vector(word, column, width, _clip(scale * context_part, limit))
        _move_vector(context, column, width, _clip(scale * word_part, limit))
        _prefetch_part(coming_rows, 2 * column)
    _prefetch_part(coming_rows, 2 * width)
    _move_bias(inputs, record.word, slope)
    _move_bias(outputs, record.context, slope)
    loss: float = np.float32(0.5) * slope * error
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
def _prefetch_part(rows: tuple[int, int], column: int) -> None:
    """Whole rows at once would fill the queue of misses, and stall the arithmetic."""
    prefetch_row(rows[0] + 4 * column, 2 * LANES)
    prefetch_row(rows[1] + 4 * column, 2 * LANES)

"""GloVe's weights and its step (Pennington, Socher and Manning 2014), as Stanford's program takes it.

For a word's vector w and bias b, a context's vector c and bias d, and their count X:

    error    δ = w · c + b + d - ln X
    loss     F δ² / 2                    where F = min(1, (X / x_max)^α)
    vectors  q = η clip(F δ c),  w -= q / √G,  then G += q²      and likewise for c
    biases   q = F δ,            b -= q / √G,  then G += q²      and likewise for d

Unlike in textbook AdaGrad (Duchi, Hazan and Singer 2011), G includes η and lags a step behind, and the biases have no
η at all.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats
from w2v.jit.compiler import inlined, kernel
from w2v.jit.functions import inverse_sqrt, maximum, minimum
from w2v.jit.rows import LINE_FLOATS, copy_rows, prefetch_row, randomize, round_up, row_address, zero_rows
from w2v.jit.simd import LANES, Vector, load, splat, store, total
from w2v.learner import Parameter
from w2v.system import machine

BIAS, BIAS_SQUARES = -2, -1
_LOOK_AHEAD = 2


class Weights(NamedTuple):
    """The matrices of words and of contexts. All that a step needs of a word lies together in its row:

    vector | the vector's AdaGrad sums | padding | bias | the bias's AdaGrad sum
    """

    inputs: Floats
    outputs: Floats
    size: int
    width: int
    """The size in whole SIMD vectors, and the column where the sums begin."""

    def mirrored(self) -> "Weights":
        """Swap the two sides. The step treats both alike, so the record of (i, j) then trains (j, i)."""
        return self._replace(inputs=self.outputs, outputs=self.inputs)

    def replica(self) -> "Weights":
        """Return the same weights with matrices of their own."""
        return self._replace(inputs=copy_rows(self.inputs), outputs=copy_rows(self.outputs))

    def parameters(self, input_updates: Doubles, output_updates: Doubles) -> list[Parameter]:
        """Return views of every part of the rows, under their names in a model file."""
        sides = [("input", "outputs", self.inputs, input_updates), ("output", "inputs", self.outputs, output_updates)]
        return [
            parameter
            for side, other_side, matrix, updates in sides
            for parameter in (
                Parameter(f"{side}s", matrix[:, : self.size], updates, (other_side,)),
                Parameter(f"{side}_squares", matrix[:, self.width : self.width + self.size], updates, is_sum=True),
                Parameter(f"{side}_biases", matrix[:, BIAS], updates),
                Parameter(f"{side}_bias_squares", matrix[:, BIAS_SQUARES], updates, is_sum=True),
            )
        ]


def require_room(words: int, size: int, remedy: str) -> None:
    """Refuse a model that memory cannot hold, before the counting."""
    machine.require_memory(
        4 * words * (2 * _row_length(size) + size),
        f"a GloVe model of {words - 1:,} words and size {size:,}",
        remedy,
    )


def new_weights(words: int, size: int, seed: int, workers: int = 1) -> Weights:
    """Return random vectors, zero biases, and AdaGrad sums of 1."""
    both, width = zero_rows(2 * words, _row_length(size)), round_up(size, LANES)
    randomize(both, size, seed, workers=workers)
    both[:, width : 2 * width] = both[:, BIAS_SQUARES] = 1
    return Weights(both[:words], both[words:], size, width)


def _row_length(size: int) -> int:
    return round_up(2 * round_up(size, LANES) + 2, LINE_FLOATS)


class Rule(NamedTuple):
    """The settings of the step."""

    eta: np.float32
    max_step: np.float32
    """η times the clip."""


@kernel
def train(weights: Weights, records: NDArray[Any], rule: Rule, diagonal: bool) -> tuple[int, float]:
    """Take a step for each record, and return the number of steps and the sum of the losses before each.

    Without `diagonal`, the records of a word with itself are skipped.
    """
    steps, loss = 0, 0.0
    for index, record in enumerate(records):
        if diagonal or record.word != record.context:
            loss += _step(weights, record, records[min(index + _LOOK_AHEAD, len(records) - 1)], rule)
            steps += 1
    return steps, loss


@inlined
def _step(weights: Weights, record: Any, coming: Any, rule: Rule) -> float:
    """Take the step for one record and return its loss, while fetching the rows of a `coming` one."""
    inputs, outputs, _, width = weights
    word, context = row_address(inputs, record.word), row_address(outputs, record.context)
    coming_rows = row_address(inputs, coming.word), row_address(outputs, coming.context)
    products = splat(0)
    for column in range(0, width, LANES):
        products += load(word, column) * load(context, column)
    error = total(products) + (inputs[record.word, BIAS] + outputs[record.context, BIAS] - record.log_count)
    slope = record.weight * error
    scale, limit = splat(rule.eta * slope), splat(rule.max_step)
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
    """Move some columns of a vector by AdaGrad."""
    squares = load(row, width + column)
    store(row, column, load(row, column) - step * inverse_sqrt(squares))
    store(row, width + column, squares + step * step)


@inlined
def _move_bias(matrix: Floats, word: int, step: np.float32) -> None:
    """Move a bias by AdaGrad."""
    matrix[word, BIAS] -= step / np.sqrt(matrix[word, BIAS_SQUARES])
    matrix[word, BIAS_SQUARES] += step * step


@inlined
def _prefetch_part(rows: tuple[int, int], column: int) -> None:
    """Start fetching a part of two rows. Whole rows at once would fill the queue of misses and stall the core."""
    prefetch_row(rows[0] + 4 * column, 2 * LANES)
    prefetch_row(rows[1] + 4 * column, 2 * LANES)

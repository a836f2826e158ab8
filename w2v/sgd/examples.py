"""Training on examples that are listed one by one: the mean of some input rows predicts one output.

This is all that a model such as fastText's classifier needs: it lists rows, and the objective and the step do the
rest. word2vec feeds the same step from a sliding window, which is faster where neighbouring examples share rows.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import keep_rolled, part
from w2v.jit.rows import address, row_address, zero_buffers
from w2v.jit.simd import LANES, Vector, splat, total
from w2v.jit.strips import Width, add_scaled_strip, load_strip, store_strip, strip_starts, width_of, zero_strip
from w2v.learner import TrainStats
from w2v.sgd.mean import Rows, mean_floats, take_mean
from w2v.sgd.private import pull, push
from w2v.sgd.step import Step, learn
from w2v.sgd.targets import Objective, list_targets, target_capacity


class Examples(NamedTuple):
    """In example `i`, the mean of `input_rows[offsets[i] : offsets[i + 1]]` predicts `output_ids[i]`."""

    offsets: Ints
    input_rows: Ids
    output_ids: Ids
    negatives: Ids
    """A row of noise outputs for each example, as from `sampling.draw_many`. Other objectives have no columns."""


class _Buffers(NamedTuple):
    width: Width
    targets: Ints
    signs: Floats
    hidden: Ints
    """A list of one address: that of the mean."""
    gradient: Ints
    """A list of one address: that of the row which collects the mean's change."""
    scores: Floats
    spare: Floats


class ExampleTrainer:
    """One thread's buffers for training on `Examples`."""

    def __init__(self, inputs: Floats, objective: Objective, size: int, divides_gradient: bool) -> None:
        """`inputs` has padded rows, as from `zero_rows`.

        With `divides_gradient` each of an example's n rows gets 1/n of the mean's change, which is the true gradient.
        Without it each gets all of it, as in word2vec.
        """
        self._inputs, self._objective, self._divides_gradient = inputs, objective, divides_gradient
        width, capacity = width_of(size), target_capacity(objective)
        targets, signs, hidden, gradient, scores, spare = zero_buffers(
            (1, 2 * capacity), (1, capacity), (1, mean_floats(width)), (1, width.floats), (1, capacity),
            (1, len(width.strip) * LANES),
        )  # fmt: skip
        addresses = np.array([hidden.ctypes.data]), np.array([gradient.ctypes.data])
        self._buffers = _Buffers(width, targets[0].view(np.int64), signs[0], *addresses, scores, spare)

    def train(self, examples: Examples, rates: tuple[float, float]) -> TrainStats:
        """Learn from each example in turn, while the rate falls from the first of `rates` to the second.

        An example without input rows is skipped. The result counts input rows as words.
        """
        totals = _train(self._inputs, self._objective, self._buffers, examples, rates, self._divides_gradient)
        return TrainStats(len(examples.input_rows), *totals)


@kernel
def _train(
    inputs: Floats,
    objective: Objective,
    buffers: _Buffers,
    examples: Examples,
    rates: tuple[float, float],
    divides_gradient: bool,
) -> tuple[int, float]:
    """Return the number of predictions and the sum of their losses."""
    pull(objective.outputs)
    pull(objective.nodes)
    predictions, loss, slope = 0, 0.0, (rates[1] - rates[0]) / max(len(examples.output_ids), 1)
    for example, output in enumerate(examples.output_ids):
        rows = examples.input_rows[examples.offsets[example] : examples.offsets[example + 1]]
        if not len(rows):
            continue
        count = list_targets(objective, output, examples.negatives[example], buffers.targets, buffers.signs)
        take_mean(Rows(rows, address(inputs), inputs.strides[0]), False, buffers.hidden[0], buffers.width)
        loss += total(_predict(buffers, count, np.float32(rates[0] + slope * example), objective.softmax))
        _add_gradient(inputs, rows, 1 / len(rows) if divides_gradient else 1.0, buffers)
        predictions += 1
    push(objective.outputs, rates[0])
    push(objective.nodes, rates[0])
    return predictions, loss


@inlined
def _predict(buffers: _Buffers, count: int, rate: np.float32, softmax: bool) -> Vector:
    """Take the step from the mean to the first `count` targets. The mean's change goes to the gradient row."""
    targets, signs = part(buffers.targets, 0, count), part(buffers.signs, 0, count)
    step = Step(buffers.hidden, buffers.gradient, targets, signs, targets, buffers.scores, buffers.spare, buffers.width)
    return learn(step, rate, softmax)


@inlined
def _add_gradient(inputs: Floats, rows: Ids, share: float, buffers: _Buffers) -> None:
    """Add `share` times the gradient row to each of `rows`, and clear it for the next example."""
    for start in strip_starts(buffers.width):
        keep_rolled()
        gradient = load_strip(buffers.gradient[0], start, buffers.width)
        store_strip(buffers.gradient[0], start, zero_strip(buffers.width))
        for row in rows:
            keep_rolled()
            add_scaled_strip(row_address(inputs, row), start, splat(share), gradient)

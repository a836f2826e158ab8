"""Training on examples that are listed one by one: the mean of some input rows predicts some outputs.

This is all that a model such as fastText's classifier needs: it lists rows, and the objective and the step do the
rest. word2vec feeds the same step from a sliding window, which is faster where neighbouring examples share rows.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.jit.compiler import kernel, specialized
from w2v.jit.operations import keep_rolled, part
from w2v.jit.rows import zero_buffers
from w2v.jit.simd import LANES, load, splat, total
from w2v.jit.strips import Width, prefetch_strips, width_of
from w2v.sgd.mean import Rows, take_mean
from w2v.sgd.private import Matrix, pull, push, worker_row
from w2v.sgd.step import Step, gradients, score, update_lone
from w2v.sgd.targets import Objective, Targets, empty_targets, list_targets, some_targets, target_capacity

_CACHED_ROWS = 1024
"""The first input rows are the busiest, and need no fetching."""
_SETTLING = 0.05
"""How far an example brings an output row to its optimum, for a rate of 1 and a mean of length 1."""


class Examples(NamedTuple):
    """In example `i`, the mean of `input_rows[input_offsets[i] : input_offsets[i + 1]]` predicts its outputs."""

    input_offsets: Ints
    input_rows: Ids
    shares: Floats
    """How much of the mean's change each of an example's n rows gets.

    1/n is the true gradient, and word2vec gives 1.
    """
    output_offsets: Ints
    output_ids: Ids
    """The right answers. Only one-vs-all takes more than an example's first."""
    negatives: Ids
    """A row of noise outputs for each example. Other objectives have no columns."""


class _Buffers(NamedTuple):
    width: Width
    targets: Targets
    hidden: Ints
    """A list of one address: that of the mean."""
    scores: Floats


class ExampleTrainer:
    """One thread's buffers for training on `Examples`."""

    def __init__(self, inputs: Matrix, objective: Objective, size: int, one_vs_all: bool = False) -> None:
        """With `one_vs_all`, the objective lists every output as for the softmax, but each has a logistic loss."""
        self._copied = [
            matrix for matrix in {id(each): each for each in (inputs, *objective[:2])}.values() if len(matrix.copies)
        ]
        width, capacity = width_of(size), target_capacity(objective)
        hidden, scores = zero_buffers((1, width.floats), (1, capacity))
        buffers = _Buffers(width, empty_targets(objective, capacity), np.array([hidden.ctypes.data]), scores)
        self._network = inputs, objective, buffers, objective.softmax and not one_vs_all
        # The kernels are compiled now, while a signal can still interrupt that.
        ints, ids, floats = np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32)
        nothing = Examples(ints, ids, floats, ints, ids, ids.reshape(0, 0))
        self._train = specialized(_train, *self._network, nothing, (0.0, 0.0), ints, floats)
        self._pull, self._push = specialized(pull, inputs), specialized(push, inputs, 0.0, 0.0)

    def train(self, examples: Examples, rates: tuple[float, float]) -> tuple[int, float]:
        """Learn from each example in turn, while the rate falls from the first of `rates` to the second.

        Return the number of predictions and their total loss. An example without input rows or outputs is skipped.
        """
        longest = int(np.diff(examples.input_offsets).max(initial=0))
        for matrix in self._copied:
            self._pull(matrix)
        lists = np.empty(longest, np.int64), np.empty(longest, np.float32)
        predictions, loss, stiffness = self._train(*self._network, examples, rates, *lists)
        for matrix in self._copied:
            self._push(matrix, rates[0], min(rates[0] * stiffness * _SETTLING, 1.0))
        return predictions, loss


@kernel
def _train(
    inputs: Matrix,
    objective: Objective,
    buffers: _Buffers,
    softmax: bool,
    examples: Examples,
    rates: tuple[float, float],
    addresses: Ints,
    shares: Floats,
) -> tuple[int, float, float]:
    """Return the number of predictions, the sum of their losses, and the sum of the means' squared lengths."""
    targets, width, hidden = buffers.targets, buffers.width, buffers.hidden
    predictions, loss, squares, count = 0, 0.0, splat(0), 0
    slope = (rates[1] - rates[0]) / max(len(examples.shares), 1)
    for example, share in enumerate(examples.shares):
        rows = part(examples.input_rows, examples.input_offsets[example], examples.input_offsets[example + 1])
        outputs = part(examples.output_ids, examples.output_offsets[example], examples.output_offsets[example + 1])
        if not len(rows) or not len(outputs):
            continue
        for index, row in enumerate(rows):
            addresses[index], shares[index] = worker_row(inputs, row), share
            if row >= _CACHED_ROWS:
                prefetch_strips(addresses[index], width)
        context = part(addresses, 0, len(rows))
        take_mean(Rows(context, 0, 1), None, hidden[0], width)
        for column in range(0, width.floats, LANES):
            keep_rolled()
            squares += load(hidden[0], column) * load(hidden[0], column)

        # A list of every output is the same each time but for its signs, so it is made only once.
        if not objective.softmax or not count:
            count = list_targets(objective, outputs[0], examples.negatives[example], targets, 0)
        answers = part(outputs, 0, 0 if not objective.softmax else 1 if softmax else len(outputs))
        for output in answers:
            targets.signs[output] = 1
        listed = some_targets(targets, 0, count)
        step = Step(hidden, context, shares, listed, listed.rows, buffers.scores, width)
        score(hidden, listed.rows, buffers.scores, width)
        loss += total(gradients(step, np.float32(rates[0] + slope * example), softmax))
        update_lone(step)
        for output in answers:
            targets.signs[output] = -1
        predictions += 1
    return predictions, loss, total(squares)

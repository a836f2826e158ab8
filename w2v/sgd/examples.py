"""Training on examples that are listed one by one: the mean of some input rows predicts some outputs.

This is all that a model such as fastText's classifier needs: it lists rows, and the objective and the step do the
rest. word2vec feeds the same step from a sliding window, which is faster where neighbouring examples share rows.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.jit.compiler import inlined
from w2v.jit.operations import keep_rolled, part, prefetch_shared
from w2v.jit.rows import LINE_FLOATS, zero_buffers
from w2v.jit.simd import LANES, load, splat, total
from w2v.jit.strips import Width, load_strip, store_strip, strip_starts, width_of, zero_strip
from w2v.sgd.hot_rows import Matrix, worker_row
from w2v.sgd.step import Step, gradients, score, update_lone
from w2v.sgd.targets import Objective, Targets, empty_targets, list_targets, some_targets, target_capacity

_ROWS_AHEAD = 16
_SMALL_LOSS = 0.01
"""Examples with a smaller loss share their updates: one of them makes a step of this size for all.

The expected step is the same, and most of a late epoch then only reads its rows.
"""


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


class Trainer(NamedTuple):
    """One thread's view of the parameters, and its buffers."""

    inputs: Matrix
    objective: Objective
    softmax: bool
    width: Width
    targets: Targets
    hidden: Ints
    """A list of one address: that of the mean."""
    scores: Floats
    addresses: Ints
    shares: Floats


def new_trainer(inputs: Matrix, objective: Objective, size: int, max_rows: int, one_vs_all: bool = False) -> Trainer:
    """Allocate what `train_examples` needs for examples with up to `max_rows` input rows in all.

    With `one_vs_all`, the objective lists every output as for the softmax, but each has a logistic loss.
    """
    width, capacity = width_of(size), target_capacity(objective)
    hidden, scores = zero_buffers((1, width.floats), (1, capacity))
    return Trainer(
        inputs, objective, objective.softmax and not one_vs_all, width, empty_targets(objective, capacity),
        np.array([hidden.ctypes.data]), scores, np.empty(max_rows + _ROWS_AHEAD, np.int64),
        np.empty(max_rows, np.float32),
    )  # fmt: skip


@inlined
def train_examples(trainer: Trainer, examples: Examples, rate: float, decay: float) -> tuple[int, float, float]:
    """Learn from each example in turn, while the rate falls by `decay` for each. One with an empty list is skipped.

    Return the number of predictions, the sum of their losses, and the sum of the means' squared lengths.
    """
    objective, targets, width, hidden = trainer.objective, trainer.targets, trainer.width, trainer.hidden
    for index in range(examples.input_offsets[len(examples.shares)]):
        trainer.addresses[np.uint64(index)] = worker_row(trainer.inputs, examples.input_rows[np.uint64(index)])
    predictions, losses, squares, count, owed = 0, 0.0, splat(0), 0, _SMALL_LOSS / 2
    for example, share in enumerate(examples.shares):
        first, last = examples.input_offsets[example], examples.input_offsets[example + 1]
        outputs = part(examples.output_ids, examples.output_offsets[example], examples.output_offsets[example + 1])
        if first == last or not len(outputs):
            continue
        _take_mean(trainer.addresses, first, last, hidden[0], width)
        for column in range(0, width.floats, LANES):
            keep_rolled()
            squares += load(hidden[0], column) * load(hidden[0], column)

        # A list of every output is the same each time but for its signs, so it is made only once.
        if not objective.softmax or not count:
            count = list_targets(objective, outputs[0], examples.negatives[example], targets, 0)
        answers = part(outputs, 0, 0 if not objective.softmax else 1 if trainer.softmax else len(outputs))
        for output in answers:
            targets.signs[output] = 1
        listed, context = some_targets(targets, 0, count), part(trainer.addresses, first, last)
        step = Step(hidden, context, trainer.shares, listed, listed.rows, trainer.scores, width)
        score(hidden, listed.rows, trainer.scores, width)
        loss = total(gradients(step, np.float32(rate - decay * example), trainer.softmax))
        owed += min(loss, _SMALL_LOSS)
        if owed >= _SMALL_LOSS:
            owed -= _SMALL_LOSS
            for target in range(count if loss < _SMALL_LOSS else 0):
                trainer.scores[0, target] *= _SMALL_LOSS / loss
            for index in range(last - first):
                trainer.shares[np.uint64(index)] = share
            update_lone(step)
        for output in answers:
            targets.signs[output] = -1
        predictions, losses = predictions + 1, losses + loss
    return predictions, losses, total(squares)


@inlined
def _take_mean(addresses: Ints, first: int, last: int, mean: int, width: Width) -> None:
    """Write the mean of the rows at `addresses[first:last]`. Few are in a cache, so later ones are fetched ahead."""
    for start in strip_starts(width):
        keep_rolled()
        strip = zero_strip(width)
        for index in range(first, last):
            keep_rolled()
            for column in range(0, len(width.strip) * LANES, LINE_FLOATS):
                prefetch_shared(addresses[np.uint64(index + _ROWS_AHEAD)] + 4 * (start + column))
            strip += load_strip(addresses[np.uint64(index)], start, width)
        store_strip(mean, start, strip * (1 / splat(last - first)))

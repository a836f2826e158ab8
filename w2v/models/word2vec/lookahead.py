"""Listing the targets of many examples before their turn, so that their rows are in the cache when it comes.

Most rows are on a page that the core has to look up first, and it does nothing else while a prefetch waits for
that. Lookups overlap only if they are issued back to back. So one line of each row of a whole group of steps is
fetched at once, and the rest of a row follows during an earlier step.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Ints
from w2v.jit.compiler import inlined
from w2v.jit.operations import keep_rolled, prefetch, prefetch_shared
from w2v.jit.rows import row_address
from w2v.jit.strips import Width, prefetch_strips
from w2v.models.word2vec.windows import Windows, word_at
from w2v.sgd.targets import Objective, Targets, empty_targets, list_targets, target_capacity

GROUP = 8
_STEPS_AHEAD = 3
_MAX_TARGETS_AHEAD = 96
_PLANNED_TARGETS = 1 << 13
"""A plan is short enough to stay in the core's second cache."""


class Plan(NamedTuple):
    """The steps for a stretch of examples. Their targets follow each other in one list."""

    targets: Targets
    starts: Ints
    """Where each step's targets start. The list's end is repeated for two more groups."""
    examples: Ints
    """The example that each step is for."""
    length: int
    """The number of examples in a stretch."""
    max_targets: int
    """An example with more targets takes several steps."""
    targets_ahead: int
    """How many entries before its turn a target is fetched."""
    inputs_ahead: int
    """How many positions after the center an input is fetched."""


def new_plan(objective: Objective, batch: int, reach: int, mean_targets: float, max_targets: int) -> Plan:
    """Allocate the plan for examples that are trained `batch` at a time, with windows of `reach` words a side."""
    capacity, ahead = target_capacity(objective), max(batch, _STEPS_AHEAD)
    length = max(_PLANNED_TARGETS // capacity // batch, 1) * batch
    starts, examples = np.zeros((2, length * -(-capacity // max_targets) + 2 * GROUP + 1), np.int64)
    targets = empty_targets(objective, length * capacity + _MAX_TARGETS_AHEAD)
    targets_ahead = min(round(ahead * mean_targets), _MAX_TARGETS_AHEAD)
    return Plan(targets, starts, examples, length, max_targets, targets_ahead, reach + ahead)


@inlined
def plan_steps(plan: Plan, objective: Objective, windows: Windows, first: int) -> int:
    """Plan the stretch of examples from `first` on, and return the number of its steps."""
    steps = end = 0
    for example in range(first, min(first + plan.length, len(windows.bounds))):
        keep_rolled()
        center, negatives = windows.bounds[np.uint64(example), 0], windows.negatives[np.uint64(example)]
        if len(objective.paths):
            later = word_at(windows.words, center + 2 * GROUP)
            prefetch_shared(row_address(objective.paths, later))
            prefetch_shared(row_address(objective.paths, later + 1) - 1)
        start, end = end, list_targets(objective, windows.words[np.uint64(center)], negatives, plan.targets, end)
        while start < end:
            keep_rolled()
            plan.starts[np.uint64(steps)], plan.examples[np.uint64(steps)] = start, example
            steps, start = steps + 1, start + plan.max_targets
    for step in range(steps, steps + 2 * GROUP + 1):
        plan.starts[np.uint64(step)] = end
    return steps


@inlined
def touch_group(plan: Plan, inputs: Ints, step: int, center: int) -> None:
    """Touch one line of each target of the next group of steps, and of the inputs that enter the window next."""
    start, stop = plan.starts[np.uint64(step + GROUP)], plan.starts[np.uint64(step + 2 * GROUP)]
    for target in range(start, stop):
        prefetch(plan.targets.rows[np.uint64(target)])
    for position in range(GROUP):
        prefetch(inputs[np.uint64(center + plan.inputs_ahead + position)])
    prefetch(row_address(inputs, center + 4 * GROUP))


@inlined
def fetch_input(plan: Plan, inputs: Ints, center: int, width: Width) -> None:
    """Start fetching the input vector that is about to enter the window."""
    prefetch_strips(inputs[np.uint64(center + plan.inputs_ahead)], width)

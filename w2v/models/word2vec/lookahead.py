"""Listing the targets of examples before their turn, so that their rows are in the cache when it comes.

Most rows are on a page that the core has to look up first, and it does nothing else while a prefetch waits for
that. Lookups overlap only if they are issued back to back. So one line of each rare row of a whole group of examples
is fetched at once, and the rest of a row follows during an earlier step.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Ints
from w2v.jit.compiler import inlined
from w2v.jit.operations import keep_rolled, part, prefetch, prefetch_shared
from w2v.jit.rows import row_address
from w2v.jit.strips import Width, prefetch_strips
from w2v.models.word2vec.windows import Windows, word_at
from w2v.sgd.targets import Objective, Targets, empty_targets, list_targets, some_targets, target_capacity

GROUP = 8
_SLOTS = 2 * GROUP
_STEPS_AHEAD = 3
_RARE_NODES = 4
"""The nodes at the end of a path. Those nearer the root are in the cache anyway."""


class Queue(NamedTuple):
    """The targets of two groups of examples. Each example has a slot of `capacity` entries."""

    targets: Targets
    counts: Ints
    capacity: int
    ahead: int
    """How many examples before its turn an example's rows are fetched."""
    reach: int


def new_queue(objective: Objective, batch: int, reach: int) -> Queue:
    """Allocate the queue for examples that are trained `batch` at a time, and whose windows reach so far."""
    capacity = target_capacity(objective)
    return Queue(
        empty_targets(_SLOTS * capacity), np.zeros(_SLOTS, np.int64), capacity, max(batch, _STEPS_AHEAD), reach
    )


@inlined
def queued(queue: Queue, example: int) -> tuple[int, int]:
    """Return where an example's targets start and stop in the queue."""
    slot = example & (_SLOTS - 1)
    return slot * queue.capacity, slot * queue.capacity + queue.counts[slot]


@inlined
def upcoming(queue: Queue, example: int) -> int:
    """Return the offset from an example's targets to those that it should fetch: the rarest of a later example."""
    (first, stop), (later_first, later_stop) = queued(queue, example), queued(queue, example + queue.ahead)
    return max(later_first - first, later_stop - stop)


@inlined
def fetch_input(queue: Queue, inputs: Ints, center: int, width: Width) -> None:
    """Start fetching the input vector that is about to enter the window."""
    prefetch_strips(inputs[np.uint64(center + queue.reach + queue.ahead)], width)


@inlined
def plan_group(queue: Queue, inputs: Ints, objective: Objective, windows: Windows, first: int) -> None:
    """List the targets of the group of examples from `first` on, and touch one line of each rare row."""
    group = range(first, min(first + GROUP, len(windows.bounds)))
    center = 0
    for example in group:
        keep_rolled()
        center, slot = int(np.int64(windows.bounds[np.uint64(example), 0])), example & (_SLOTS - 1)
        word, negatives = windows.words[np.uint64(center)], windows.negatives[np.uint64(example)]
        targets = some_targets(queue.targets, slot * queue.capacity, (slot + 1) * queue.capacity)
        queue.counts[slot] = list_targets(objective, word, negatives, targets)
    rare = windows.negatives.shape[1] + (_RARE_NODES if len(objective.paths) else 1)
    for example in group:
        keep_rolled()
        start, stop = queued(queue, example)
        for target in part(queue.targets.rows, max(start, stop - rare), stop):
            keep_rolled()
            prefetch(target)
    for position in range(center - GROUP + 1, center + 1):
        keep_rolled()
        prefetch(inputs[np.uint64(max(position, 0) + queue.reach)])
        if len(objective.paths):
            word = word_at(windows.words, position + GROUP)
            prefetch_shared(row_address(objective.paths, word))
            prefetch_shared(row_address(objective.paths, word + 1) - 1)
    _touch_lists(inputs, windows, first + 2 * GROUP, center + 4 * GROUP)


@inlined
def _touch_lists(inputs: Ints, windows: Windows, example: int, position: int) -> None:
    """Touch the next part of the examples' own arrays. The rows leave the hardware no room to fetch them ahead."""
    for table in (windows.bounds, windows.negatives):
        for line in range(row_address(table, example), row_address(table, example + GROUP), 64):
            keep_rolled()
            prefetch(line)
    prefetch(row_address(windows.words, position))
    prefetch(row_address(inputs, position))

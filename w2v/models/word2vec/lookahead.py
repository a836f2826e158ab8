"""Listing the targets of examples before their turn, so that their rows are in the cache when it comes.

Most rows are on a page that the core has to look up first, and it does nothing else while a prefetch waits for
that. Lookups overlap only if they are issued back to back. So one line of each rare row of a whole group of examples
is fetched at once, and the rest of a row follows during an earlier step.
"""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.models.word2vec.examples import Examples
from w2v.models.word2vec.inputs import Inputs, word_at
from w2v.models.word2vec.targets import Objective, list_targets
from w2v.native.jit import inlined
from w2v.native.operations import keep_rolled, part, prefetch, prefetch_shared
from w2v.native.rows import row_of

GROUP = 8
SLOTS = 2 * GROUP
_STEPS_AHEAD = 3
_RARE_NODES = 4
"""The nodes at the end of a path. Those nearer the root are in the cache anyway."""


class Queue(NamedTuple):
    """The targets of two groups of examples. Each example has a slot of `room` places."""

    targets: Ints
    signs: Floats
    counts: Ints
    room: int


@inlined
def queued(queue: Queue, example: int) -> tuple[int, int]:
    """Where an example's targets start and stop."""
    slot = example & (SLOTS - 1)
    return slot * queue.room, slot * queue.room + queue.counts[slot]


@inlined
def upcoming(queue: Queue, example: int) -> int:
    """How far from an example's targets are those that it should fetch: the last, and rarest, of a later one."""
    (first, stop), (later_first, later_stop) = queued(queue, example), queued(queue, example + _STEPS_AHEAD)
    return max(later_first - first, later_stop - stop)


@inlined
def plan_group(queue: Queue, inputs: Inputs, objective: Objective, examples: Examples, first: int) -> None:
    group = range(first, min(first + GROUP, len(examples.windows)))
    center = 0
    for example in group:
        keep_rolled()
        center, slot = examples.windows[np.uint64(example), 0], example & (SLOTS - 1)
        word, negatives = examples.words[np.uint64(center)], examples.negatives[np.uint64(example)]
        start, stop = slot * queue.room, (slot + 1) * queue.room
        targets, signs = part(queue.targets, start, stop), part(queue.signs, start, stop)
        queue.counts[slot] = list_targets(objective, word, negatives, targets, signs)
    rare = examples.negatives.shape[1] + (_RARE_NODES if len(objective.paths) else 1)
    for example in group:
        keep_rolled()
        start, stop = queued(queue, example)
        for target in part(queue.targets, max(start, stop - rare), stop):
            keep_rolled()
            prefetch(target)
    _touch_words(inputs, objective, examples, center)
    _touch_lists(inputs, examples, first + 2 * GROUP, center + 4 * GROUP)


@inlined
def _touch_words(inputs: Inputs, objective: Objective, examples: Examples, center: int) -> None:
    """The input rows that enter the window up to `center`, and the paths of the words after it."""
    for position in range(center - GROUP + 1, center + 1):
        keep_rolled()
        if not inputs.composes:
            prefetch(inputs.addresses[np.uint64(max(position, 0) + inputs.reach)])
        if len(objective.paths):
            word = word_at(examples.words, position + GROUP)
            prefetch_shared(row_of(objective.paths, word))
            prefetch_shared(row_of(objective.paths, word + 1) - 1)


@inlined
def _touch_lists(inputs: Inputs, examples: Examples, example: int, position: int) -> None:
    """The hardware would fetch these ahead by itself, if the rows left it any room to."""
    for table in (examples.windows, examples.negatives):
        for line in range(row_of(table, example), row_of(table, example + GROUP), 64):
            keep_rolled()
            prefetch(line)
    prefetch(row_of(examples.words, position))
    prefetch(row_of(inputs.addresses, position))

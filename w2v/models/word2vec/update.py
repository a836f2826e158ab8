"""The last part of a step: h += Σ g u for every input h, and u += Σ g h for every target u.

The three routines do the same sums. They differ in what stays in registers, which decides how often rows are read.
"""

from typing import NamedTuple

from w2v.arrays import Floats, Ints
from w2v.native.jit import inlined
from w2v.native.operations import keep_rolled
from w2v.native.rows import address, row_of
from w2v.native.simd import (
    LANES,
    TILE,
    Vector,
    add_tile,
    cross_add,
    load,
    load_splat,
    load_tile,
    rows_at,
    store,
    zero_tile,
)
from w2v.native.strips import (
    Width,
    add_scaled_strip,
    add_strip,
    load_strip,
    prefetch_strip,
    prefetch_strips,
    store_strip,
    strip_starts,
    zero_strip,
)

_INPUTS_FOR_A_TILE = 2 if LANES == 16 else 4
"""With fewer, loading and storing the tile costs more than it saves."""


class Step(NamedTuple):
    inputs: Ints
    """The address of each input vector."""
    learners: Ints
    """A lone input is a mean, and these are the rows that take its change."""
    targets: Ints
    """The address of each output vector. More addresses follow them in memory, to fill the last tile."""
    signs: Floats
    """For each target, +1 if it is the right answer and -1 if it is a wrong one. Zeros fill the last vector."""
    upcoming: Ints
    """A later step's targets. They are fetched a few at a time during this one; all at once would stall the core."""
    scores: Floats
    """Room for a row of scores, and then of gradients, for each input."""
    spare: Floats
    """Room for a strip of each input."""
    width: Width


@inlined
def update(step: Step) -> None:
    if len(step.inputs) == 1:
        _update_lone_input(step)
    elif len(step.targets) == TILE and len(step.inputs) >= _INPUTS_FOR_A_TILE:
        _update_tile(step)
    else:
        _update_rows(step)


@inlined
def _update_rows(step: Step) -> None:
    """Any shape. A strip of one row stays in registers while the rows of the other side pass by."""
    for start in strip_starts(step.width):
        keep_rolled()
        for index in range(len(step.inputs)):
            keep_rolled()
            hidden = load_strip(step.inputs[index], start, step.width)
            store_strip(row_of(step.spare, index), 0, hidden)
            store_strip(step.inputs[index], start, _add_targets(hidden, step, index, start))
        for target in range(len(step.targets)):
            keep_rolled()
            output = load_strip(step.targets[target], start, step.width)
            for index in range(len(step.inputs)):
                keep_rolled()
                output += _gradient(step, index, target) * load_strip(row_of(step.spare, index), 0, step.width)
            store_strip(step.targets[target], start, output)
            prefetch_strip(step.upcoming[target], start, step.width)


@inlined
def _update_lone_input(step: Step) -> None:
    """CBOW. A strip of the input's change, and then of the input, stays in registers."""
    for start in strip_starts(step.width):
        keep_rolled()
        change = _add_targets(zero_strip(step.width), step, 0, start)
        for learner in step.learners:
            keep_rolled()
            add_strip(learner, start, change)
        hidden = load_strip(step.inputs[0], start, step.width)
        for target in range(len(step.targets)):
            keep_rolled()
            add_scaled_strip(step.targets[target], start, _gradient(step, 0, target), hidden)
            prefetch_strip(step.upcoming[target], start, step.width)


@inlined
def _update_tile(step: Step) -> None:
    """Skip-gram with five negatives. A column of all the targets, and of their changes, stays in registers."""
    targets = rows_at(address(step.targets), 0)
    _prefetch(step, range(TILE // 2))
    for column in range(0, step.width.floats, LANES):
        keep_rolled()
        outputs, changes = load_tile(targets, column), zero_tile()
        for index in range(len(step.inputs)):
            keep_rolled()
            moved, changes = cross_add(row_of(step.scores, index), load(step.inputs[index], column), outputs, changes)
            store(step.inputs[index], column, moved)
        add_tile(targets, column, changes)
    _prefetch(step, range(TILE // 2, TILE))


@inlined
def _add_targets(strip: Vector, step: Step, index: int, start: int) -> Vector:
    for target in range(len(step.targets)):
        keep_rolled()
        strip += _gradient(step, index, target) * load_strip(step.targets[target], start, step.width)
    return strip


@inlined
def _gradient(step: Step, index: int, target: int) -> Vector:
    return load_splat(row_of(step.scores, index), target)


@inlined
def _prefetch(step: Step, targets: range) -> None:
    for target in targets:
        prefetch_strips(step.upcoming[target], step.width)

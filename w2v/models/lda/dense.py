"""n_wk, how many tokens of each word have each topic, as a matrix with a row for each word.

With few topics, SIMD sums a whole row sooner than a loop sums the counts that are not 0. Threads change a count
by an atomic addition.
"""

import numpy as np

from w2v.arrays import Ids
from w2v.jit.compiler import inlined
from w2v.jit.integers import add_int32, load_as_floats, load_int32
from w2v.jit.operations import keep_rolled, prefetch, prefetch_shared
from w2v.jit.rows import LINE_FLOATS, address, round_up, zero_rows
from w2v.jit.simd import LANES, Vector, lanes_up_to, load, load_splat, running_sums, splat, store, total
from w2v.models.lda.state import State, draw_point, find_by_factors

MAX_TOPICS = 192
"""With more topics than this, sparse lists are faster."""
_STEP = 2 * LANES
"""A row is summed in two vectors, so lane i of this many has the topics i, i + `_STEP`, i + 2 `_STEP` and so on."""


def empty_matrix(words: int, topics: int) -> Ids:
    """Return zeros in rows that are padded to whole steps."""
    return zero_rows(words, round_up(topics, _STEP)).view(np.int32)


Move = tuple[int, int, int]
"""The address of a word's row, a token's old topic, and its new one."""
NO_MOVE = 0, 0, 0


@inlined
def resample(
    row: int, upcoming: int, pending: Move, state: State, old: int, all_factors: float, uniform: np.float32
) -> tuple[int, Move]:
    """Draw a token's topic, and return it with the move that is now pending. `old` is -1 in the first sweep.

    An atomic addition stalls until the other cores have given up the count's cache line. So a move only asks for its
    lines, and is applied when the next one comes, or when its word does.
    """
    if row == pending[0]:
        apply(pending)
        pending = NO_MOVE
    new = _draw(row, upcoming, state, old, all_factors, uniform) if old >= 0 else int(uniform * len(state.totals))
    if new == old:
        return old, pending
    apply(pending)
    prefetch(row + 4 * old)
    prefetch(row + 4 * new)
    return new, (row, old, new)


@inlined
def apply(move: Move) -> None:
    """Change the counts of a move."""
    row, old, new = move
    if row:
        add_int32(row + 4 * new, 1)
        if old >= 0:
            add_int32(row + 4 * old, -1)


@inlined
def _draw(row: int, upcoming: int, state: State, old: int, all_factors: float, uniform: np.float32) -> int:
    """Return a token's new topic, while fetching the row at `upcoming`."""
    low = high = splat(0)
    first, factors = 0, address(state.factors)
    while first < len(state.totals):
        keep_rolled()
        for line in range(0, _STEP, LINE_FLOATS):
            prefetch_shared(upcoming + 4 * (first + line))
        low += load_as_floats(row, first) * load(factors, first)
        high += load_as_floats(row, first + LANES) * load(factors, first + LANES)
        first += _STEP
    count = load_int32(row + 4 * old)
    skipped = np.float32(count) * state.factors[np.uint64(old)]
    counted = total(low + high) - skipped
    point = draw_point(state, old, count, counted, all_factors, uniform)
    if point < 0:
        return old
    if point >= counted:
        return find_by_factors(state, old, (point - counted) / state.eta)
    lane, point = _find_lane(state, low, high, old & (_STEP - 1), skipped, point)
    topic = new = lane
    while first > _STEP:  # Each row takes the same number of turns, which the CPU can predict.
        keep_rolled()
        point -= np.float32(np.int32(load_int32(row + 4 * topic) * (topic != old))) * state.factors[np.uint64(topic)]
        topic, new, first = topic + _STEP, new + _STEP * (point >= 0), first - _STEP
    return new if new < len(state.totals) else old  # Rounding may lead into the padding.


@inlined
def _find_lane(
    state: State, low: Vector, high: Vector, old_lane: int, skipped: np.float32, point: np.float32
) -> tuple[int, np.float32]:
    """Return the lane in which `point` lies once `old_lane` has lost `skipped`, and how far into that lane it lies."""
    starts = state.lane_sums
    low = running_sums(low)
    store(address(starts), 1, low)
    high = running_sums(high) + load_splat(address(starts), LANES)
    store(address(starts), 1 + LANES, high)
    point += skipped * np.float32(point >= starts[np.uint64(old_lane)])
    lane = min(lanes_up_to(low, point) + lanes_up_to(high, point), _STEP - 1)
    return lane, point - starts[np.uint64(lane)] - skipped * np.float32(lane == old_lane)

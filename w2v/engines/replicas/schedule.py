"""Which rows are merged when. It follows from the counts, so every rank knows it and no row's number is ever sent.

Replicas train in rounds of a few chunks. A row is merged every 1, 2, 4, ... rounds, whichever gives it about the same
number of updates in between. With such periods, the rows that are due together are one of a few fixed lists.
The more replicas there are, the more each misses between merges, so the periods shrink. The constants come from
measurements of word2vec's analogy scores.
"""

import math
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Ids
from w2v.learner import Learner

_MIN_ROUNDS = 600
_ROUNDS_FOR_TWO_REPLICAS = 300
_MAX_CHUNKS_FOR_A_THREAD = 16
"""The most chunks that a thread trains in one round. It then loses little by waiting for the slowest thread."""
_UPDATES_FOR_TWO_REPLICAS, _MIN_UPDATES = 256, 4
"""How often one replica should update a row between its merges: with two replicas, and with many."""
_FULL_MERGES_FOR_A_REPLICA, _ENOUGH_FULL_MERGES = 5, 20
"""Merges of all rows that a run needs, however large the model is."""
_ROWS_FOR_A_CHUNK = 256
"""Merging this many rows takes a replica a few hundredths of the time that it takes to train a chunk."""


class Round(NamedTuple):
    """The chunks that the replicas train between two merges."""

    chunks: range
    rows: list[Ids]
    """For each parameter, the rows to merge afterwards."""
    merges_all: bool


def max_replicas(learner: Learner) -> int:
    """Return the limit on replicas: one for each 600 chunks of the run, and at least two. More lower the accuracy."""
    return max(2, learner.chunks * learner.epochs // _MIN_ROUNDS)


class MergeSchedule:
    """The rounds of an epoch for two or more `replicas`, which have `threads` threads in all."""

    def __init__(self, learner: Learner, replicas: int, threads: int) -> None:
        self._chunks, run_chunks = learner.chunks, learner.chunks * learner.epochs
        wanted_rounds = _ROUNDS_FOR_TWO_REPLICAS * replicas**2 // 4
        self._round_chunks = threads * min(max(run_chunks // (wanted_rounds * threads), 1), _MAX_CHUNKS_FOR_A_THREAD)
        rounds = run_chunks / self._round_chunks

        in_round = [parameter.updates_per_row / (rounds * replicas) for parameter in learner.parameters]
        vectors = sum(len(parameter.array) for parameter in learner.parameters if parameter.array.ndim == 2)
        affordable = vectors / _ROWS_FOR_A_CHUNK / (self._round_chunks / replicas)
        needed = rounds / min(_FULL_MERGES_FOR_A_REPLICA * replicas, _ENOUGH_FULL_MERGES)
        deepest = round(math.log2(max(1, min(affordable, needed))))
        wanted = max(_UPDATES_FOR_TWO_REPLICAS * (2 / replicas) ** 3, _MIN_UPDATES)
        # A row's period is 2 to the power of its level.
        levels = [np.log2(wanted / np.maximum(updates, 1e-9)).round().clip(0, deepest) for updates in in_round]

        self._due = [[_rows_up_to(level, each) for each in levels] for level in range(deepest + 1)]
        self.all_rows = self._due[-1]
        self.updates_between_merges = [updates * 2**level for updates, level in zip(in_round, levels, strict=True)]
        """For each row of each parameter, how often one replica updates it in one period."""

    def round_at(self, index: int) -> Round:
        """Return the round from this chunk on. A run with other replicas may have stopped in the middle of one."""
        number = index // self._round_chunks + 1
        stop = min(number * self._round_chunks, self._chunks)
        level = (number & -number).bit_length() - 1  # How often 2 divides the number.
        # The epoch ends with a full merge, which serves the rows that are due less than half a period before it.
        level = min(level, ((self._chunks - stop) // self._round_chunks).bit_length())
        merges_all = stop == self._chunks or level >= len(self._due) - 1
        return Round(range(index, stop), self.all_rows if merges_all else self._due[level], merges_all)

    def rows_in_epoch(self) -> list[int]:
        """Return for each parameter how many rows an epoch's merges have in all."""
        rounds = map(self.round_at, range(0, self._chunks, self._round_chunks))
        return [sum(map(len, lists)) for lists in zip(*(round_.rows for round_ in rounds), strict=True)]


def _rows_up_to(level: int, levels: Doubles) -> Ids:
    return np.flatnonzero(levels <= level).astype(np.int32)

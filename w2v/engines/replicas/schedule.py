"""Which rows are merged when. It follows from the counts, so every rank knows it and no row's number is ever sent.

Replicas train in rounds of a few chunks. A row is merged every 1, 2, 4, ... rounds, whichever gives it about the same
number of writes in between. With such periods, the rows that are due together are one of a few fixed lists.
The more replicas there are, the more each misses between merges, so the periods shrink. The numbers are measured ones.
"""

import math
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Ids
from w2v.models.word2vec.learner import Word2Vec

_FEWEST_ROUNDS = 600
_ROUNDS_OF_TWO = 300
_MOST_CHUNKS_IN_A_TURN = 16
"""Enough that threads lose little by waiting for the slowest."""
_WRITES_OF_TWO, _FEWEST_WRITES = 256, 4
"""Of one replica to a row between its merges, when there are two replicas and when there are many."""
_FULL_MERGES_FOR_A_REPLICA, _AMPLE_FULL_MERGES = 5, 20
"""In a run, however large the model is."""
_ROWS_FOR_A_CHUNK = 256
"""A replica merges so many rows in a few hundredths of the time that it takes to train a chunk."""


class Round(NamedTuple):
    places: range
    rows: list[Ids]
    """To merge after it, for each of `Weights.matrices`."""
    merges_all: bool


def most_replicas(learner: Word2Vec) -> int:
    """More would cost quality, and a run that this limits takes seconds."""
    return max(2, learner.chunks * learner.settings.iter // _FEWEST_ROUNDS)


class Schedule:
    """For two or more `replicas`, which have so many `threads` in all."""

    def __init__(self, learner: Word2Vec, replicas: int, threads: int) -> None:
        self._chunks, run_chunks = learner.chunks, learner.chunks * learner.settings.iter
        wanted_rounds = _ROUNDS_OF_TWO * replicas**2 // 4
        turn = min(max(run_chunks // (wanted_rounds * threads), 1), _MOST_CHUNKS_IN_A_TURN)
        self._round_chunks = threads * turn
        rounds = run_chunks / self._round_chunks

        self.uses = _writes_in_run(learner)
        writes = [each / (rounds * replicas) for each in self.uses]  # Of one replica in one round.
        affordable = sum(map(len, writes)) / _ROWS_FOR_A_CHUNK / (self._round_chunks / replicas)
        needed = rounds / min(_FULL_MERGES_FOR_A_REPLICA * replicas, _AMPLE_FULL_MERGES)
        deepest = round(math.log2(max(1, min(affordable, needed))))
        wanted = max(_WRITES_OF_TWO * (2 / replicas) ** 3, _FEWEST_WRITES)
        # A row's period is 2 to the power of its level.
        levels = [np.log2(wanted / np.maximum(each, 1e-9)).round().clip(0, deepest) for each in writes]

        self._due = [[_up_to(level, each) for each in levels] for level in range(deepest + 1)]
        self.all_rows = self._due[-1]
        self.writes = [each * 2**level for each, level in zip(writes, levels, strict=True)]
        """Of one replica to each row between its merges."""

    def round_at(self, place: int) -> Round:
        """From `place`, which a run with other replicas may have left in the middle of a round, to its end."""
        number = place // self._round_chunks + 1
        stop = min(number * self._round_chunks, self._chunks)
        level = (number & -number).bit_length() - 1  # How often 2 divides it.
        # The epoch ends with a full merge, which serves the rows that are due less than half a period before it.
        level = min(level, ((self._chunks - stop) // self._round_chunks).bit_length())
        merges_all = stop == self._chunks or level >= len(self._due) - 1
        return Round(range(place, stop), self.all_rows if merges_all else self._due[level], merges_all)

    def rows_in_epoch(self) -> int:
        """How many its merges have in all."""
        rounds = map(self.round_at, range(0, self._chunks, self._round_chunks))
        return sum(len(rows) for round_ in rounds for rows in round_.rows)


def _up_to(level: int, levels: Doubles) -> Ids:
    return np.flatnonzero(levels <= level).astype(np.int32)


def _writes_in_run(learner: Word2Vec) -> list[Doubles]:
    """How many steps of the run write each row of each matrix. An n-gram has those of all its words."""
    uses, weights = learner.tables.uses, learner.weights
    inputs = weights.trainable_parts.totals(uses.centers, len(weights.inputs))
    return [inputs, uses.outputs[: len(weights.outputs)], uses.nodes]

"""Merging the replicas' changes by the rule in rule.py: in pieces for threads, and in messages for MPI's ranks."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from w2v.arrays import Doubles, Floats, Ids
from w2v.engines.replicas.rule import Directions, ScalarRule, VectorRule
from w2v.jit.rows import LINE_FLOATS, round_up, zero_rows
from w2v.jit.simd import LANES
from w2v.learner import Learner
from w2v.parallel import WorkerPool

_PIECE_FLOATS = 1 << 15
"""A piece's rows stay in a core's cache between the summing and the applying."""
_PIECES_IN_A_MESSAGE = 16
_MERGES_ON_THE_SAME_DIRECTIONS = 4


class _Piece(NamedTuple):
    """Some rows of one parameter."""

    rule: VectorRule | ScalarRule
    rows: Ids

    @property
    def floats(self) -> int:
        """The space that its sums take, in whole cache lines."""
        return round_up(len(self.rows) * self.rule.sum_floats, LINE_FLOATS)

    def sums_in(self, buffer: Floats) -> Floats:
        """Return the start of a flat buffer as a row of sums for each of `rows`."""
        return buffer[: len(self.rows) * self.rule.sum_floats].reshape(-1, self.rule.sum_floats)


def parameter_bytes(learner: Learner) -> int:
    """Return about the memory that one more replica takes."""
    arrays = [parameter.array for parameter in learner.parameters]
    return sum(4 * len(array) * (round_up(array.shape[1], LINE_FLOATS) if array.ndim == 2 else 1) for array in arrays)


class Merger:
    """Merges this process's `replicas` into the parameters of `learner` and into each other.

    `updates` is `Schedule.updates_between_merges`. `allreduce` sums an array over the processes that hold the other
    replicas. No result depends on the size of the pool.
    """

    def __init__(
        self,
        learner: Learner,
        replicas: Sequence[Learner],
        updates: Sequence[Doubles],
        pool: WorkerPool,
        allreduce: Callable[[Floats], None] | None = None,
    ) -> None:
        self._parameters, self._pool, self._allreduce = learner.parameters, pool, allreduce
        self._directions: dict[tuple[str, ...], Directions] = {}
        self._merges_since_refresh = 0
        self._rules = [
            self._rule(number, [replica.parameters[number].array for replica in replicas], its_updates)
            for number, its_updates in enumerate(updates)
        ]
        largest = max(round_up(_piece_rows(rule) * rule.sum_floats, LINE_FLOATS) for rule in self._rules)
        self._buffers = zero_rows(_PIECES_IN_A_MESSAGE if allreduce else pool.size, largest)
        self._lanes = zero_rows(pool.size, LANES)

    def message_bytes(self, rows: Sequence[int]) -> int:
        """Return the bytes that a rank sends for a merge, given the number of rows of each parameter."""
        return sum(4 * rule.sum_floats * count for rule, count in zip(self._rules, rows, strict=True))

    def merge(self, rows: Sequence[Ids]) -> None:
        """Merge these rows of each parameter."""
        pieces = list(self._pieces(rows))
        if self._allreduce:
            for first in range(0, len(pieces), _PIECES_IN_A_MESSAGE):
                self._merge_message(pieces[first : first + _PIECES_IN_A_MESSAGE], self._allreduce)
        else:
            self._pool.map(self._merge_piece, pieces)
        # After a full merge, everything must be as in a run that resumes from there.
        is_full = all(len(listed) == len(each.array) for each, listed in zip(self._parameters, rows, strict=True))
        self._merges_since_refresh += 1
        if is_full or self._merges_since_refresh == _MERGES_ON_THE_SAME_DIRECTIONS:
            self._merges_since_refresh = 0
            for directions in self._directions.values():
                directions.refresh()

    def _rule(self, number: int, copies: list[Floats], updates: Doubles) -> VectorRule | ScalarRule:
        parameter = self._parameters[number]
        if parameter.array.ndim == 1:
            return ScalarRule(parameter, copies, updates)
        if parameter.partners not in self._directions:
            partners = [other for other in self._parameters if other.name in parameter.partners]
            self._directions[parameter.partners] = Directions(partners, parameter.array.shape[1])
        return VectorRule(parameter, copies, updates, self._directions[parameter.partners])

    def _pieces(self, rows: Sequence[Ids]) -> Iterator[_Piece]:
        for rule, listed in zip(self._rules, rows, strict=True):
            for start in range(0, len(listed), _piece_rows(rule)):
                yield _Piece(rule, listed[start : start + _piece_rows(rule)])

    def _merge_piece(self, thread: int, piece: _Piece) -> None:
        task = piece, piece.sums_in(self._buffers[thread])
        self._sum(thread, task)
        self._apply(thread, task)

    def _merge_message(self, pieces: list[_Piece], allreduce: Callable[[Floats], None]) -> None:
        message, tasks, length = self._buffers.reshape(-1), [], 0
        for piece in pieces:
            tasks.append((piece, piece.sums_in(message[length:])))
            length += piece.floats
        message[:length] = 0  # What lies between the pieces is summed too, and would grow without bound.
        self._pool.map(self._sum, tasks)
        allreduce(message[:length])
        self._pool.map(self._apply, tasks)

    def _sum(self, thread: int, task: tuple[_Piece, Floats]) -> None:
        (rule, rows), sums = task
        rule.sum_changes(rows, sums, self._lanes[thread])

    def _apply(self, thread: int, task: tuple[_Piece, Floats]) -> None:
        (rule, rows), sums = task
        rule.apply_changes(rows, sums, self._lanes[thread])


def _piece_rows(rule: VectorRule | ScalarRule) -> int:
    return -(-_PIECE_FLOATS // rule.sum_floats)

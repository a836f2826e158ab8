"""A merge as pieces for threads, and as messages for ranks."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids
from w2v.engines.replicas.crew import Crew
from w2v.engines.replicas.merge import Copies, apply_changes, copies_of, empty_sums, sum_changes
from w2v.models.word2vec.weights import Weights

_PIECE_FLOATS = 1 << 15
"""A piece's rows stay in a core's cache between the summing and the applying."""
_PIECES_IN_A_MESSAGE = 16


class _Piece(NamedTuple):
    copies: Copies
    rows: Ids


class Merger:
    """Merges this process's `own` replicas into `merged` and each other.

    `add_up` sums an array over the processes that hold the other replicas. No result depends on the size of the crew.
    """

    def __init__(
        self,
        merged: Weights,
        own: Sequence[Weights],
        writes: Sequence[Doubles],
        crew: Crew,
        add_up: Callable[[Floats], None] | None = None,
    ) -> None:
        self._own = own  # The kernels have only addresses, which keep nothing alive.
        self._copies = copies_of(merged, own, writes)
        self._crew, self._add_up = crew, add_up
        self._piece_rows = -(-_PIECE_FLOATS // merged.size)
        pieces = _PIECES_IN_A_MESSAGE if add_up else crew.size
        self._sums = empty_sums(pieces * self._piece_rows, merged.size)
        self.row_bytes: int = self._sums.strides[0]
        """What a row takes in a message."""
        self._merge_piece(0, _Piece(self._copies[0], np.zeros(0, np.int32)))  # Compiles, while signals are still heard.

    def merge(self, rows: Sequence[Ids]) -> None:
        """These rows of each of `Weights.matrices`."""
        pieces = list(self._pieces(rows))
        if not self._add_up:
            self._crew.map(self._merge_piece, pieces)
            return
        for first in range(0, len(pieces), _PIECES_IN_A_MESSAGE):
            message, length = [], 0
            for piece in pieces[first : first + _PIECES_IN_A_MESSAGE]:
                message.append((piece, self._sums[length : length + len(piece.rows)]))
                length += len(piece.rows)
            self._crew.map(self._sum, message)
            self._add_up(self._sums[:length])
            self._crew.map(self._apply, message)

    def _pieces(self, rows: Sequence[Ids]) -> Iterator[_Piece]:
        for copies, listed in zip(self._copies, rows, strict=True):
            for start in range(0, len(listed), self._piece_rows):
                yield _Piece(copies, listed[start : start + self._piece_rows])

    def _merge_piece(self, member: int, piece: _Piece) -> None:
        task = piece, self._sums[member * self._piece_rows :]
        self._sum(member, task)
        self._apply(member, task)

    def _sum(self, member: int, task: tuple[_Piece, Floats]) -> None:
        sum_changes(*task[0], task[1])

    def _apply(self, member: int, task: tuple[_Piece, Floats]) -> None:
        apply_changes(*task[0], task[1])

"""A merge as pieces for threads, and as messages for ranks."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Floats, Ids
from w2v.engines.replicas.crew import Crew
from w2v.engines.replicas.directions import Directions
from w2v.engines.replicas.merge import Copies, apply_changes, boldness, empty_sums, sum_changes
from w2v.models.word2vec.weights import Weights
from w2v.native.rows import zero_rows
from w2v.native.simd import LANES

_PIECE_FLOATS = 1 << 15
"""A piece's rows stay in a core's cache between the summing and the applying."""
_PIECES_IN_A_MESSAGE = 16
_MERGES_ON_THE_SAME_DIRECTIONS = 4


class _Piece(NamedTuple):
    copies: Copies
    rows: Ids


class Merger:
    """Merges this process's `own` replicas into `merged` and each other.

    Each row has its `uses` in the run, and the `writes` of one replica between its merges.
    `add_up` sums an array over the processes that hold the other replicas. No result depends on the size of the crew.
    """

    def __init__(
        self,
        merged: Weights,
        own: Sequence[Weights],
        uses: Sequence[Doubles],
        writes: Sequence[Doubles],
        crew: Crew,
        add_up: Callable[[Floats], None] | None = None,
    ) -> None:
        self._own = own  # The kernels have only addresses, which keep nothing alive.
        of_inputs = Directions(merged.matrices[:1], uses[:1], merged.size)
        of_targets = Directions(merged.matrices[1:], uses[1:], merged.size)
        self._directions, self._merges_since_refresh = (of_inputs, of_targets), 0
        self._copies = []
        for index, matrix in enumerate(merged.matrices):
            partners = of_targets if matrix is merged.inputs else of_inputs
            offsets = np.array([replica.matrices[index].ctypes.data - matrix.ctypes.data for replica in own], np.int64)
            self._copies.append(Copies(matrix, offsets, boldness(writes[index]), partners.addresses))
        self._lanes = zero_rows(crew.size, LANES)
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
        if self._add_up:
            self._merge_messages(pieces, self._add_up)
        else:
            self._crew.map(self._merge_piece, pieces)
        # After a full merge, all is as in a run that resumes from there.
        is_full = all(len(listed) == len(copies.merged) for copies, listed in zip(self._copies, rows, strict=True))
        self._merges_since_refresh += 1
        if is_full or self._merges_since_refresh == _MERGES_ON_THE_SAME_DIRECTIONS:
            self._merges_since_refresh = 0
            for directions in self._directions:
                directions.refresh()

    def _merge_messages(self, pieces: list[_Piece], add_up: Callable[[Floats], None]) -> None:
        for first in range(0, len(pieces), _PIECES_IN_A_MESSAGE):
            message, length = [], 0
            for piece in pieces[first : first + _PIECES_IN_A_MESSAGE]:
                message.append((piece, self._sums[length : length + len(piece.rows)]))
                length += len(piece.rows)
            self._crew.map(self._sum, message)
            add_up(self._sums[:length])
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
        sum_changes(*task[0], task[1], self._lanes[member])

    def _apply(self, member: int, task: tuple[_Piece, Floats]) -> None:
        apply_changes(*task[0], task[1], self._lanes[member])

"""Keeping co-occurrence counts within `-memory`: how it is divided, and a list that spills the rest to disk."""

from typing import Any, NamedTuple

from numpy.typing import DTypeLike, NDArray

from w2v.corpus.scratch import ScratchArray
from w2v.settings.counts import CountSettings
from w2v.system import machine

_BYTES_PER_TOKEN = 8
_BYTES_PER_THREAD = 40_000_000
"""A band of half a million pairs takes this much while it is counted, merged and weighted."""
_SHORTEST_SEGMENT, _LONGEST_SEGMENT = 1 << 12, 1 << 30


class Budget(NamedTuple):
    """How `-memory` is divided."""

    segment: int
    """The number of tokens that are counted at once."""
    kept_bytes: int
    """How many bytes of finished results stay in memory."""
    threads: int
    folder: str | None
    """The folder for the scratch files that take the rest."""

    @classmethod
    def of(cls, settings: CountSettings) -> "Budget":
        """Return a budget with a third each for the text being counted, the threads' bands, and the results."""
        third = int(min(settings.memory * 1e9, machine.memory_bytes() / 2)) // 3
        segment = min(max(third // _BYTES_PER_TOKEN, _SHORTEST_SEGMENT), _LONGEST_SEGMENT)
        return cls(segment, third, min(max(third // _BYTES_PER_THREAD, 1), settings.workers), settings.temp_dir)


class SpillList:
    """A list of arrays that keeps `capacity` bytes in memory, and the rest in one scratch file.

    Any number of threads may read it at once.
    """

    def __init__(self, dtype: DTypeLike, capacity: int, folder: str | None) -> None:
        self._capacity = capacity
        self._overflow = ScratchArray(dtype, folder)
        self._items: list[NDArray[Any] | slice] = []

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> NDArray[Any]:
        item = self._items[index]
        return self._overflow.read(item.start, item.stop) if isinstance(item, slice) else item

    def append(self, values: NDArray[Any]) -> None:
        if values.nbytes <= self._capacity:
            self._capacity -= values.nbytes
            self._items.append(values.copy())  # A view would keep all of its base alive.
        else:
            self._items.append(slice(len(self._overflow), len(self._overflow) + len(values)))
            self._overflow.append(values)

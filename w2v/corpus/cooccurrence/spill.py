"""A list of arrays that overflows from memory into one scratch file."""

from typing import Any

from numpy.typing import DTypeLike, NDArray

from w2v.corpus.scratch import ScratchArray


class SpillList:
    """Arrays stay in memory until they take `room` bytes. Any number of threads may read at once."""

    def __init__(self, dtype: DTypeLike, room: int, folder: str | None) -> None:
        self._room = room
        self._overflow = ScratchArray(dtype, folder)
        self._items: list[NDArray[Any] | slice] = []

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> NDArray[Any]:
        item = self._items[index]
        return self._overflow.read(item.start, item.stop) if isinstance(item, slice) else item

    def append(self, values: NDArray[Any]) -> None:
        if values.nbytes <= self._room:
            self._room -= values.nbytes
            self._items.append(values.copy())  # A view would keep all of its base alive.
        else:
            self._items.append(slice(len(self._overflow), len(self._overflow) + len(values)))
            self._overflow.append(values)

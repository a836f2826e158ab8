"""Keeping counts within `-memory`: how it is divided, and lists of arrays whose overflow goes to a scratch file."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from w2v import report
from w2v.arrays import Ints
from w2v.corpus.scratch import ScratchArray
from w2v.jit.compiler import inlined, kernel
from w2v.jit.files import OpenFile, read_at
from w2v.jit.operations import array_at, part
from w2v.jit.rows import address
from w2v.settings.general import Memory
from w2v.system import machine

_BYTES_PER_TOKEN = 8
_BYTES_PER_THREAD = 40_000_000
"""A partition of half a million pairs takes this much while it is counted, merged and weighted."""
_SHORTEST_SEGMENT, _LONGEST_SEGMENT = 1 << 12, 1 << 30
_IN_FILE = -1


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
    def of(cls, settings: Memory, bytes_per_thread: int = _BYTES_PER_THREAD) -> "Budget":
        """Return a budget with a third each for the text being counted, the threads' partitions, and the results.

        Unless `-memory` is given, the threads' share grows with their number, up to a quarter of the machine's memory.
        """
        third = int(min(settings.memory * 1e9, machine.memory_bytes() / 2)) // 3
        segment = min(max(third // _BYTES_PER_TOKEN, _SHORTEST_SEGMENT), _LONGEST_SEGMENT)
        for_threads = third if "memory" in settings.given else machine.memory_bytes() // 4
        threads = min(max(for_threads // bytes_per_thread, 1), settings.workers)
        if threads < settings.workers:
            report.summary(
                f"Counting on {threads} of {settings.workers} threads, "
                f"since all would need {3e-9 * bytes_per_thread * settings.workers:.1f} GB of memory"
            )
        return cls(segment, third, threads, settings.temp_dir)


class SpillIndex(NamedTuple):
    """A `SpillList` as kernels read it."""

    places: Ints
    """For each item: its block in memory or `_IN_FILE`, its start in that, and its length."""
    addresses: Ints
    """Where each block is."""
    file: OpenFile


class SpillList:
    """A list of arrays that keeps `capacity` bytes in memory, and the rest in one scratch file.

    Any number of threads may `store` at once, or read at once.
    """

    def __init__(self, dtype: DTypeLike, capacity: int, folder: str | None) -> None:
        self._dtype, self._capacity, self._lock = np.dtype(dtype), capacity, threading.Lock()
        self._blocks, self._overflow = list[NDArray[Any]](), ScratchArray(dtype, folder)
        self._places, self._length = [np.zeros((0, 3), np.int64)], 0
        self._index: SpillIndex | None = None

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, number: int) -> NDArray[Any]:
        block, start, length = self.index.places[number].tolist()
        if block == _IN_FILE:
            return self._overflow.read(start, start + length)
        return np.asarray(self._blocks[block][start : start + length])

    @property
    def index(self) -> SpillIndex:
        """The present items, for `load_item`. It holds only while this list is alive."""
        with self._lock:
            if self._index is None:
                self._places = [np.concatenate(self._places)]
                addresses = np.array([block.ctypes.data for block in self._blocks], np.int64)
                self._index = SpillIndex(self._places[0], addresses, self._overflow.opened)
            return self._index

    @property
    def lengths(self) -> Ints:
        """The length of each item."""
        return self.index.places[:, 2]

    def store(self, block: NDArray[Any], cuts: Sequence[int] | Ints = ()) -> Ints:
        """Take over a contiguous array, and return the places of its parts between `cuts`, for `extend`."""
        assert block.dtype == self._dtype and block.ndim == 1 and block.flags.c_contiguous
        with self._lock:
            if block.nbytes <= self._capacity:
                self._capacity -= block.nbytes
                number, start = len(self._blocks), 0
                self._blocks.append(block)
            else:
                number, start = _IN_FILE, len(self._overflow)
                self._overflow.append(block)
        bounds = np.concatenate([[0], np.asarray(cuts, np.int64), [len(block)]])
        return np.column_stack([np.full(len(bounds) - 1, number), start + bounds[:-1], np.diff(bounds)])

    def extend(self, places: Ints) -> None:
        """Add some stored parts to the end of the list."""
        self._places.append(places)
        self._index, self._length = None, self._length + len(places)

    def append(self, values: NDArray[Any]) -> None:
        """Add a copy of an array to the end of the list. A view would keep all of its base alive."""
        self.extend(self.store(np.array(values, self._dtype)))

    def new_buffer(self) -> NDArray[Any]:
        """Return an array for `load_item` to read any item into."""
        return np.empty(self.lengths.max(initial=0, where=self.index.places[:, 0] == _IN_FILE), self._dtype)

    def joined(self, numbers: Ints) -> tuple[NDArray[Any], Ints]:
        """Return some items as one array, and where each ends in it."""
        index = self.index
        ends = np.cumsum(index.places[numbers, 2])
        _join(index, numbers, whole := np.empty(ends[-1], self._dtype))
        return whole, ends


@inlined
def load_item(index: SpillIndex, number: int, buffer: NDArray[Any]) -> tuple[int, int]:
    """Return an item's address and length for `array_at`, after reading it into `buffer` if it is not in memory."""
    block, start, length = index.places[number, 0], index.places[number, 1], index.places[number, 2]
    if block != _IN_FILE:
        return index.addresses[block] + start * buffer.itemsize, length
    read_at(index.file, start, part(buffer, 0, length))
    return address(buffer), length


@kernel
def _join(index: SpillIndex, numbers: Ints, whole: NDArray[Any]) -> None:
    filled = 0
    for number in numbers:
        rest = part(whole, filled, len(whole))
        item = array_at(rest, *load_item(index, number, rest))
        for at in range(len(item)):
            rest[at] = item[at]
        filled += len(item)

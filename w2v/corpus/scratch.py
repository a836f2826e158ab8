"""Arrays too long for memory, in files that have no name and so vanish however the process ends."""

import errno
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from w2v.errors import Error, reason
from w2v.jit.files import OpenFile
from w2v.system import files

_owner: ContextVar[ExitStack | None] = ContextVar("owner", default=None)


@contextmanager
def closing_scratch_files() -> Iterator[None]:
    """Close the scratch files that this thread opens in the block when it ends, whatever still refers to them."""
    with ExitStack() as owner:
        owner.callback(_owner.reset, _owner.set(owner))
        yield


class ScratchArray:
    """A growing array on disk. Any number of threads may read it at once."""

    def __init__(self, dtype: DTypeLike, folder: str | None) -> None:
        self._dtype = np.dtype(dtype)
        self.folder = folder or files.scratch_folder()
        self._length = 0
        with self._explained():
            self._file = tempfile.TemporaryFile(dir=self.folder, buffering=0)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        if owner := _owner.get():
            owner.callback(self.close)

    def __len__(self) -> int:
        return self._length

    @property
    def opened(self) -> OpenFile:
        """The array at its present length, as kernels read and write it."""
        return OpenFile(self._file.fileno(), self._length, *files.c_functions())

    def read(self, start: int, stop: int) -> NDArray[Any]:
        """Return a copy of the elements in a range, clipped to the array. Unlike a memory map, it pins no memory."""
        start = max(start, 0)
        values = np.empty(max(min(stop, self._length) - start, 0), self._dtype)
        self.read_into([(start, values)])
        return values

    def read_into(self, pieces: Iterable[tuple[int, NDArray[Any]]]) -> None:
        """Fill each contiguous array with the elements from its start on."""
        with self._explained():
            for start, values in pieces:
                if not files.read_at(self._file.fileno(), values.view(np.uint8).data, start * self._dtype.itemsize):
                    raise OSError(errno.EIO, "it was cut short")

    def mapped(self, writable: bool = False) -> NDArray[Any]:
        """Return the whole array for use in any order.

        The system keeps as much of it in memory as there is room for.
        """
        with self._explained():
            return np.asarray(np.memmap(self._file, self._dtype, "r+" if writable else "r", shape=self._length))

    def write(self, start: int, values: NDArray[Any]) -> None:
        data = np.ascontiguousarray(values, self._dtype).view(np.uint8).data
        with self._explained():
            files.write_at(self._file.fileno(), data, start * self._dtype.itemsize)
        self._length = max(self._length, start + len(values))

    def append(self, values: NDArray[Any]) -> None:
        self.write(self._length, values)

    def truncate(self, length: int) -> None:
        with self._explained():
            self._file.truncate(length * self._dtype.itemsize)
        self._length = length

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            limit = " or raise the limit (ulimit -f)" if error.errno == errno.EFBIG else ""
            raise Error(
                f"cannot keep a scratch file in {self.folder}: {reason(error)}; "
                f"choose another folder with -temp-dir{limit}"
            ) from None

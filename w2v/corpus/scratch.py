"""Arrays too long for memory, in a file that has no name and so vanishes however the process ends."""

import errno
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from w2v import report
from w2v.errors import Error, reason

_USUAL_FOLDERS = ("/tmp", "/var/tmp")
_MOUNTS = Path("/proc/self/mounts")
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
        self.folder = folder or os.environ.get("TMPDIR") or _folder_on_disk()
        self._length = 0
        with self._explained():
            self._file = tempfile.TemporaryFile(dir=self.folder, buffering=0)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        if owner := _owner.get():
            owner.callback(self.close)

    def __len__(self) -> int:
        return self._length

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
                rest, offset = values.view(np.uint8).data, start * self._dtype.itemsize
                while rest:
                    if not (done := os.preadv(self._file.fileno(), [rest], offset)):
                        raise OSError(errno.EIO, "it was cut short")
                    rest, offset = rest[done:], offset + done

    def write(self, start: int, values: NDArray[Any]) -> None:
        rest, offset = np.ascontiguousarray(values, self._dtype).view(np.uint8).data, start * self._dtype.itemsize
        with self._explained():
            while rest:
                done = os.pwrite(self._file.fileno(), rest, offset)
                rest, offset = rest[done:], offset + done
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


@cache
def _folder_on_disk() -> str:
    """The first usual folder for temporary files that is on a disk. Many systems keep /tmp in memory."""
    writable = [folder for folder in _USUAL_FOLDERS if os.access(folder, os.W_OK)]
    for folder in writable:
        if _file_system(folder) not in ("tmpfs", "ramfs"):
            return folder
    if not writable:
        return _USUAL_FOLDERS[0]
    report.warning(f"scratch files will take up memory, as {writable[0]} is not on a disk; name one with -temp-dir")
    return writable[0]


def _file_system(folder: str) -> str:
    """The type of the file system that holds `folder`, or nothing where the system does not list its mounts."""
    try:
        mounts = [os.fsdecode(line).split(" ") for line in _MOUNTS.read_bytes().splitlines()]
    except OSError:
        return ""
    types = {Path(point): type_ for _, point, type_, *_ in mounts}  # A later mount covers an earlier one.
    path = Path(folder).resolve()
    return next((types[point] for point in (path, *path.parents) if point in types), "")

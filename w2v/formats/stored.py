"""The arrays of a model file, which stay on disk until they are needed.

They are mapped only if the caller asks. A mapped file that is overwritten in place, as by `cp`, changes the vectors
under a running process or kills it with a bus error.
"""

import math
import os
import weakref
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from w2v.arrays import Bytes
from w2v.errors import Error, reason
from w2v.formats.reading import PeekedFile
from w2v.system import files, machine
from w2v.vectors.search import Rows

HELD_UP_TO = 1 << 24
"""A file of up to this many bytes is read at once. That is quick, and its time stamp may be too coarse to rely on."""
_BLOCK_BYTES = 1 << 19
_FEW_ROWS = 256
_SAMPLES, _SAMPLE_BYTES = 256, 4096


class Content:
    """The bytes of a model, held in memory."""

    def __init__(self, name: str, data: bytes | bytearray | Bytes) -> None:
        self.name, self.size = name, len(data)
        self._data = np.frombuffer(data, np.uint8)

    def read(self, start: int, length: int) -> Bytes:
        """Return `length` bytes from `start` on, or fewer at the end."""
        return self._data[start : start + length]

    def damaged(self, how: str) -> Error:
        return Error(f"{self.name} is cut off or damaged: {how}; copy, download or train it again")


class FileContent(Content):
    """The bytes of a model in a plain file. Every read gives the bytes that the file had when opened, or an error."""

    def __init__(self, name: str, descriptor: int) -> None:
        self._descriptor = os.dup(descriptor)
        weakref.finalize(self, os.close, self._descriptor)
        self._opened_as = self._version()
        self.name, self.size = name, self._opened_as[0]

    def read(self, start: int, length: int) -> Bytes:
        return self.read_each([start], max(0, min(length, self.size - start)))[0, :]

    def read_each(self, starts: Sequence[int], length: int) -> Bytes:
        """Return a row of `length` bytes from each offset in `starts`."""
        data = np.empty((len(starts), length), np.uint8)
        try:
            rows = zip(data, starts, strict=True)
            whole = all(files.read_at(self._descriptor, row.data, start) for row, start in rows)
            unchanged = whole and self._version() == self._opened_as
        except OSError as error:
            raise Error(f"cannot read {self.name}: {reason(error)}") from None
        if not unchanged:
            raise Error(f"{self.name} has changed since it was opened; open it again, and replace a model with mv")
        return data

    def _version(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns


class MappedContent(Content):
    """The bytes of a model in a mapped file, of which all processes share one copy. They cannot be written to."""

    def __init__(self, source: PeekedFile) -> None:
        try:
            super().__init__(source.name, np.asarray(np.memmap(source.input.file, np.uint8, "r")))
        except OSError as error:
            raise Error(f"cannot map {source.name}: {reason(error)}; leave mmap out") from None

    def fingerprint(self) -> list[int]:
        """Return the size and a checksum of samples, which tell two models apart without reading either whole."""
        starts = np.linspace(0, max(self.size - _SAMPLE_BYTES, 0), _SAMPLES, dtype=np.int64)
        return [self.size, zlib.crc32(b"".join(self.read(start, _SAMPLE_BYTES).data for start in starts))]


def content_of(source: PeekedFile) -> Content:
    """Return a file's content. A large plain file stays on disk, and anything else is read to its end.

    Where a file that is kept open could not be replaced by a newer model, it is read too.
    """
    if source.mmap:
        return MappedContent(source)
    if (source.stored_bytes or 0) > HELD_UP_TO and files.CAN_REPLACE_OPEN_FILES:
        return FileContent(source.name, source.input.file.fileno())
    data = bytearray()
    for block in source.blocks():
        data += block
    return Content(source.name, data)


class StoredArray:
    """The `LazyArray` of a model file. It refuses rows that are not finite or that fail the checksum."""

    def __init__(
        self,
        content: Content,
        name: str,
        start: int,
        dtype: DTypeLike,
        shape: tuple[int, ...],
        checksum: int | None = None,
    ) -> None:
        self.content, self.dtype, self.shape = content, np.dtype(dtype), shape
        self._name, self._start, self._unverified_checksum = name, start, checksum
        self._row_bytes = math.prod(shape[1:]) * self.dtype.itemsize
        self._rows_at_once = 1 + _BLOCK_BYTES // max(1, self._row_bytes)
        self._stored_rows = shape[0]
        self._kept: Rows | None = None
        self._whole: NDArray[Any] | None = None

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def nbytes(self) -> int:
        return len(self) * self._row_bytes

    def leave_out(self, rows: list[int]) -> None:
        """Act from now on as if the file did not have these rows."""
        self._kept = np.delete(np.arange(len(self)), rows)
        self.shape = (len(self._kept), *self.shape[1:])

    def __getitem__(self, rows: slice | Rows) -> NDArray[Any]:
        if self._whole is not None:
            return self._whole[rows]
        if self._unverified_checksum is not None:
            self._verify(map(self._read, self._blocks()))
        return self._finite(self.unchecked(rows))

    @property
    def whole(self) -> NDArray[Any]:
        """All rows, which are read once and then kept."""
        if self._whole is None:
            if not isinstance(self.content, MappedContent):
                machine.require_memory(self.nbytes, self.content.name, "use a smaller model, or a machine with more")
            array = self.unchecked()
            self._verify(array[rows] for rows in self._blocks())
            self._whole = self._finite(array)
        return self._whole

    def is_mapped(self, spare_bytes: int = 0) -> bool:
        """Return whether `whole` is a view of a mapped file that goes on for `spare_bytes` after the last row."""
        fits = self._start + self.nbytes + spare_bytes <= self.content.size
        return isinstance(self.content, MappedContent) and self._kept is None and fits

    def unchecked(self, rows: slice | Rows = slice(None)) -> NDArray[Any]:
        """Return rows as the file has them, for a caller that checks what it makes of them."""
        rows = rows if self._kept is None else self._kept[rows]
        return self._read(slice(*rows.indices(len(self)))) if isinstance(rows, slice) else self._gather(rows)

    def check(self) -> None:
        """Refuse the array if any of it is damaged, without holding it in memory."""
        for rows in self._blocks():
            self[rows]

    def _blocks(self) -> Iterator[slice]:
        """Return slices that cover the rows, each small enough for the CPU's cache."""
        step = self._rows_at_once
        return (slice(start, min(start + step, len(self))) for start in range(0, len(self), step))

    def _verify(self, blocks: Iterator[NDArray[Any]]) -> None:
        """Compare the array's blocks with its checksum, unless it has none or that has been done."""
        if self._unverified_checksum is None:
            return
        checksum = 0
        for block in blocks:
            checksum = zlib.crc32(block.data, checksum)
        if checksum != self._unverified_checksum:
            raise self.content.damaged(f"its {self._name} fail their checksum")
        self._unverified_checksum = None

    def _finite(self, found: NDArray[Any]) -> NDArray[Any]:
        for start in range(0, len(found), self._rows_at_once):
            if not np.isfinite(found[start : start + self._rows_at_once]).all():
                raise self.content.damaged(f"its {self._name} hold NaN or infinity")
        return found

    def _read(self, rows: slice) -> NDArray[Any]:
        count = max(0, rows.stop - rows.start)
        data = self.content.read(self._start + rows.start * self._row_bytes, count * self._row_bytes)
        return data.view(self.dtype).reshape(count, *self.shape[1:])

    def _gather(self, rows: Rows) -> NDArray[Any]:
        """Collect scattered rows, with one read for all that lie in the same block unless they are few."""
        if not isinstance(self.content, FileContent):
            return self._read(slice(0, self._stored_rows))[rows]
        if len(rows) <= _FEW_ROWS:
            starts = [self._start + row * self._row_bytes for row in rows.tolist()]
            return self.content.read_each(starts, self._row_bytes).view(self.dtype).reshape(len(rows), *self.shape[1:])
        found = np.empty((len(rows), *self.shape[1:]), self.dtype)
        order = np.argsort(rows, kind="stable")
        for group in np.split(order, 1 + np.flatnonzero(np.diff(rows[order] // self._rows_at_once))):
            near = rows[group]
            found[group] = self._read(slice(int(near[0]), int(near[-1]) + 1))[near - near[0]]
        return found

"""Listing files and reading their bytes, with every failure turned into an `Error` that names the file."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from w2v.errors import Error, reason
from w2v.system.files import can_seek, has_data, wait_for_data

BLOCK_BYTES = 1 << 20
LOOKAHEAD_BYTES = 1 << 24
"""How far an input is read ahead, where that may give an earlier or a better error."""


class Member(NamedTuple):
    """One file of an archive, with the function that opens it."""

    name: str
    open: Callable[[], IO[bytes]]


def display_name(path: str) -> str:
    """Return the name by which messages call `path`."""
    return "stdin" if path == "-" else path


def is_hidden(name: str) -> bool:
    """Return whether an entry of a folder or an archive is left out: it is hidden, or macOS added it while zipping."""
    return name.startswith(".") or name == "__MACOSX"


def list_files(paths: Sequence[str]) -> list[str]:
    """Return `paths` with each folder replaced by its files: recursively, in byte order, and without hidden ones."""
    return [file for path in paths for file in _files_under(path, ())]


def _files_under(path: str, ancestors: tuple[str, ...]) -> Iterator[str]:
    try:
        if path == "-":
            yield path
        elif not os.path.isdir(path):
            os.stat(path)
            yield path
        elif (real := os.path.realpath(path)) not in ancestors:  # A link may lead back up the tree.
            for entry in sorted(os.scandir(path), key=lambda entry: os.fsencode(entry.name)):
                if is_hidden(entry.name):
                    continue
                if entry.is_file(follow_symlinks=False):  # The listing knows this, which saves two system calls.
                    yield entry.path
                else:
                    yield from _files_under(entry.path, (*ancestors, real))
    except OSError as error:
        raise Error(f"cannot read {path}: {reason(error)}") from None


class _WaitingReader(io.RawIOBase):
    """A reader that waits for data even if its descriptor is non-blocking.

    The descriptor's mode is shared with the parent process, so it must not be changed.
    """

    def __init__(self, descriptor: int) -> None:
        self._file = open(descriptor, "rb", buffering=0, closefd=False)  # noqa: SIM115

    def readinto(self, buffer: Any) -> int:
        while (count := self._file.readinto(buffer)) is None:
            wait_for_data(self._file.fileno())
        return count

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()


def waiting_reader(descriptor: int) -> io.BufferedReader:
    """Return a reader of a descriptor, such as stdin's, that never takes a pause in the data for its end."""
    return io.BufferedReader(_WaitingReader(descriptor))


class Input:
    """A stream of one file's bytes, in which one can look ahead.

    The `read` argument returns some bytes at each call, and none at the end. `container` is the input that this one
    is unpacked from, if any.
    """

    def __init__(
        self, name: str, file: io.BufferedReader, read: Callable[[int], bytes], container: "Input | None" = None
    ) -> None:
        self.name = name
        self.file = file
        """The file as it is stored, which can be mapped if it is regular and not `compressed`."""
        self.container = container
        self.compressed = container is not None
        """Whether the bytes differ from those of `file`, as they also do in an archive."""
        self.layers: int = container.layers + 1 if container else 0
        self.is_live = False
        """Whether `read` and `peek` give only what has arrived, since the sender may be waiting for an answer."""
        self._read = read
        self._ahead = bytearray()
        self._ended = False

    @property
    def is_seekable(self) -> bool:
        """Whether these bytes can be read in any order, straight from `file`."""
        return not self.compressed and can_seek(self.file)

    @property
    def has_paused(self) -> bool:
        """Whether the input is live, and all that has arrived has been read."""
        return self.is_live and not self._ahead and not has_data(self.file.fileno())

    def read(self, size: int = BLOCK_BYTES) -> bytes:
        """Return the next `size` bytes, or fewer at the end."""
        if not self._ahead:
            if len(data := self._read_some(size)) == size:
                return data
            self._ahead += data
        data = self.peek(size)
        del self._ahead[:size]
        return data

    def readinto(self, buffer: Any) -> int:
        """Fill `buffer` as a binary file does, and return the number of bytes read."""
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def peek(self, size: int) -> bytes:
        """Return what `read(size)` will return next, however few bytes each write to a pipe brings."""
        while len(self._ahead) < size and not self._ended:
            if self.is_live and self._ahead and not has_data(self.file.fileno()):
                break
            self._ahead += self._read_some(size - len(self._ahead))
        return bytes(memoryview(self._ahead)[:size])

    def seek(self, offset: int) -> None:
        """Go to an offset in a regular file that is not `compressed`."""
        self.file.seek(offset)
        self._ahead.clear()
        self._ended = False

    def look_for_damage(self) -> None:
        """Read on for a while, and raise if the compressed data is damaged.

        Damage often shows as bad text before a checksum tells the true cause.
        """
        if self.container:
            self.read(LOOKAHEAD_BYTES)
            self.container.look_for_damage()

    def _read_some(self, size: int) -> bytes:
        try:
            data = b"" if self._ended else self._read(size)
        except Error:
            raise
        except Exception as error:  # Each decompressor has exceptions of its own.
            if self.compressed:
                raise _damaged(self.name, error) from None
            raise Error(f"cannot read {self.name}: {reason(error)}") from None
        self._ended = not data
        return data


@contextmanager
def open_stored(path: str) -> Iterator[Input]:
    """Open a file, a FIFO or `-` for its bytes as they are stored."""
    try:
        file = open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-")  # noqa: SIM115
    except OSError as error:
        raise Error(f"cannot read {display_name(path)}: {reason(error)}") from None
    with file:
        reader = file if can_seek(file) else waiting_reader(file.fileno())
        yield Input(display_name(path), reader, reader.read1)


def _damaged(name: str, error: Exception) -> Error:
    """Return the error for compressed data or an archive that its library cannot read."""
    return Error(f"{name} is cut off or damaged ({reason(error)}); copy or compress it again")


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Report whatever a library raises in the block as damage, since each has many exceptions of its own."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        raise _damaged(name, error) from None

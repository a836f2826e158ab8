"""The calls on files that differ between operating systems: locks, positional access, limits and scratch folders."""

import ctypes
import errno
import glob
import os
import select
import stat
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, BinaryIO

from w2v import report

if sys.platform == "win32":
    from w2v.system import windows
    from w2v.system.windows import preadv, pwrite
else:
    import resource
    from os import preadv, pwrite

WINDOWS = sys.platform == "win32"
CAN_REPLACE_OPEN_FILES = not WINDOWS
"""Whether a file can be renamed, replaced and removed while it is open."""
_BYTES_AT_ONCE = 1 << 30
"""macOS refuses to read or write 2 GiB in one call."""
_TEMPORARY_FOLDERS = (tempfile.gettempdir(),) if WINDOWS else ("/tmp", "/var/tmp")
_MOUNTS = Path("/proc/self/mounts")
_OWN_DESCRIPTORS = "/proc/self/fd"
_BYTES_BEHIND = 1 << 26


def lock(descriptor: int) -> bool:
    """Lock an open file until it is closed, or raise `BlockingIOError` at once if another process has it locked.

    Return False where the file system has no locks, which is no reason to refuse a run.
    """
    from filelock import lock_descriptor  # Most runs take no lock, and need not wait for this import.

    try:
        is_ours = lock_descriptor(descriptor, blocking=False)
    except OSError as error:
        if not isinstance(error, PermissionError):  # That is how CIFS reports a lock that is taken.
            return False
        is_ours = False
    if not is_ours:
        raise BlockingIOError
    return True


def read_at(descriptor: int, buffer: memoryview, offset: int) -> bool:
    """Fill a buffer of bytes from `offset` on, and return whether the file had enough.

    Threads and forked processes can share the descriptor.
    """
    while buffer:
        if not (count := preadv(descriptor, [buffer[:_BYTES_AT_ONCE]], offset)):
            return False
        buffer, offset = buffer[count:], offset + count
    return True


def write_at(descriptor: int, data: memoryview, offset: int) -> None:
    """Write all the bytes of `data` from `offset` on. Threads can share the descriptor."""
    while data:
        count = pwrite(descriptor, data[:_BYTES_AT_ONCE], offset)
        data, offset = data[count:], offset + count


@cache
def c_functions() -> tuple[int, int]:
    """Return the addresses of `pread` and `pwrite`, for kernels to call."""
    if sys.platform == "win32":
        functions = windows.c_pread, windows.c_pwrite
    else:
        functions = ctypes.CDLL(None).pread, ctypes.CDLL(None).pwrite
    pread, pwrite = (ctypes.c_void_p.from_buffer(function).value or 0 for function in functions)
    return pread, pwrite


def can_seek(file: IO[bytes]) -> bool:
    """Return whether a file can be read in any order. Windows lets a pipe claim that too."""
    return file.seekable() and not stat.S_ISFIFO(os.fstat(file.fileno()).st_mode) and not file.isatty()


def is_closed_pipe(error: OSError) -> bool:
    """Return whether writing to a stream failed because its reader has gone."""
    return isinstance(error, BrokenPipeError) or (WINDOWS and error.errno == errno.EINVAL)


def is_held_open(path: str) -> bool:
    """Return whether another program keeps all others from writing a file, as Excel does on Windows."""
    try:
        if WINDOWS:
            os.close(os.open(path, os.O_WRONLY))
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def expand_wildcards(word: str) -> list[str]:
    """Return the files that a word with `*` or `?` stands for, on Windows, whose shells leave that to the program."""
    found = glob.glob(word.replace("[", "[[]")) if WINDOWS and set(word) & set("*?") else []
    return sorted(found) or [word]


def wait_for_data(descriptor: int) -> None:
    """Wait until a non-blocking descriptor has data to read, or has reached its end."""
    select.select([descriptor], [], [])


def open_nameless(folder: str, mode: int) -> int | None:
    """Return the descriptor of a new file in `folder` that has no name, or None if no such file can be made."""
    if not hasattr(os, "O_TMPFILE") or not os.path.isdir(_OWN_DESCRIPTORS):
        return None
    try:
        return os.open(folder, os.O_TMPFILE | os.O_RDWR, mode)
    except OSError:  # NFS and others lack it. Any other cause comes up again when a named file is made.
        return None


def give_name(descriptor: int, path: str) -> None:
    """Give a file from `open_nameless` the name `path`."""
    # Passing a descriptor, which an absolute path ignores, makes Python call linkat and follow the link.
    os.link(f"{_OWN_DESCRIPTORS}/{descriptor}", path, src_dir_fd=descriptor)


def is_own(path: Path) -> bool:
    """Return whether the file belongs to the user who runs this process."""
    return sys.platform == "win32" or path.stat().st_uid == os.getuid()


def max_file_bytes() -> int | None:
    """Return the limit on the size of a file (`ulimit -f`), or None if there is none."""
    if sys.platform != "win32":
        limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
        return None if limit == resource.RLIM_INFINITY else limit
    return None


def scratch_folder() -> str:
    """Return the default folder for scratch files: `$TMPDIR`, or else one that is on a disk."""
    return os.environ.get("TMPDIR") or _folder_on_disk()


@cache
def _folder_on_disk() -> str:
    """Return the first usual folder for temporary files that is on a disk. Many systems keep /tmp in memory."""
    writable = [folder for folder in _TEMPORARY_FOLDERS if os.access(folder, os.W_OK)]
    for folder in writable:
        if _file_system(folder) not in ("tmpfs", "ramfs"):
            return folder
    if not writable:
        return _TEMPORARY_FOLDERS[0]
    report.warning(f"scratch files will take up memory, as {writable[0]} is not on a disk; name one with -temp-dir")
    return writable[0]


def _file_system(folder: str) -> str:
    """Return the type of the file system that holds `folder`, or "" where the system does not list its mounts."""
    try:
        mounts = [os.fsdecode(line).split(" ") for line in _MOUNTS.read_bytes().splitlines()]
    except OSError:
        return ""
    types = {Path(point): type_ for _, point, type_, *_ in mounts}  # A later mount covers an earlier one.
    path = Path(folder).resolve()
    return next((types[point] for point in (path, *path.parents) if point in types), "")


def has_data(descriptor: int) -> bool:
    """Return whether reading a pipe would return at once."""
    if sys.platform == "win32":
        return windows.has_data(descriptor)
    return bool(select.select([descriptor], [], [], 0)[0])


def write_behind(stream: BinaryIO) -> None:
    """Have what was last written to a large file sent to the disk now, and then dropped from the system's cache.

    Gigabytes that nobody reads soon would otherwise each claim fresh memory, which can take longer than the writing.
    """
    if sys.platform == "linux":
        with suppress(OSError):
            end = os.lseek(stream.fileno(), 0, os.SEEK_CUR)
            start = max(end - _BYTES_BEHIND, 0)
            os.posix_fadvise(stream.fileno(), start, end - start, os.POSIX_FADV_DONTNEED)

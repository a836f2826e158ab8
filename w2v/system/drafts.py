"""Replacing a file with a finished one, and locking a file that a run keeps writing, on any file system."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from w2v.system import files

_WRITE_FAILURES = (errno.EIO, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""With these `fsync` reports lost data. With any other it only declines the call, as some network mounts do."""
_GONE_WHEN_CLOSED: int = getattr(os, "O_TEMPORARY", 0)
"""This is Windows's way to remove a file that is open."""


class Draft:
    """A new file that is to replace `target`.

    It lies beside the target unless a `folder` is given. Where the system can, it has no name until it is committed,
    so that even SIGKILL leaves nothing behind.
    """

    def __init__(self, target: str, folder: str | None = None) -> None:
        self._target = target
        parent = folder or os.path.dirname(target)
        self._path = os.path.join(parent, f".w2v-{secrets.token_hex(8)}.part")
        self.kept_as: str | None = None
        """Where the content is after a commit that failed."""
        mode = 0o600 if folder else 0o666  # Other users may look into the temporary folder.
        descriptor = files.open_nameless(parent, mode)
        self._nameless = descriptor is not None
        if descriptor is None:
            descriptor = os.open(self._path, os.O_CREAT | os.O_EXCL | os.O_RDWR, mode)
        self.descriptor, self._is_open = descriptor, True

    @staticmethod
    def anywhere(target: str) -> "Draft":
        """Make a draft beside the target, or in the temporary folder if the target's folder takes no new file."""
        try:
            return Draft(target)
        except OSError:
            return Draft(target, tempfile.gettempdir())

    def sync(self) -> None:
        """Wait until the content is on the disk, if the file system can tell."""
        try:
            os.fsync(self.descriptor)
        except OSError as error:
            if error.errno in _WRITE_FAILURES:
                raise

    def commit(self) -> None:
        """Rename the draft to its target, or copy it into the target where that is refused.

        A file that is bind-mounted, or is another user's in a sticky folder, can be written but not replaced. If the
        copy fails too, the draft stays on the disk as `kept_as`.
        """
        if not self._rename():
            try:
                self._copy_to(self._target)
            except OSError:
                self._keep()
                raise

    def discard(self) -> None:
        """Close the draft and remove it, unless a failed commit has kept it."""
        self._close()
        if self._path != self.kept_as:
            _remove(self._path)

    def _close(self) -> None:
        if self._is_open:
            self._is_open = False
            os.close(self.descriptor)

    def _rename(self) -> bool:
        """Rename the draft to its target, with the old file's mode, and return whether that worked."""
        try:
            if self._nameless:
                files.give_name(self.descriptor, self._path)
            if not files.CAN_REPLACE_OPEN_FILES:
                self._close()
            with suppress(OSError):  # There may be no old file, and some mounts have one mode for all files.
                shutil.copymode(self._target, self._path)
            os.replace(self._path, self._target)
        except OSError:
            return False
        return True

    def _copy_to(self, path: str, mode: int = 0o666) -> None:
        """Empty `path` and then fill it, so that a kill leaves a short file and never a mix of old and new."""
        # In a sticky folder Linux refuses O_CREAT on another user's file, even one that may be written.
        flags = os.O_WRONLY | (os.O_TRUNC if os.path.exists(path) else os.O_CREAT)
        content = os.dup(self.descriptor) if self._is_open else self._path
        with open(content, "rb") as source, open(os.open(path, flags, mode), "wb") as copy:
            source.seek(0)
            shutil.copyfileobj(source, copy)

    def _keep(self) -> None:
        """Make sure that the content has a name, by a copy in the temporary folder if it has none yet."""
        if not os.path.exists(self._path):
            self._path = os.path.join(tempfile.gettempdir(), os.path.basename(self._path))
            self._copy_to(self._path, 0o600)
        self.kept_as = self._path


@contextmanager
def locked(target: str) -> Iterator[None]:
    """Keep other runs from `target` for the length of the block. Raises `BlockingIOError` if one has it already.

    The lock is on a hidden file beside the target, since a checkpoint is replaced at every save, and a locked file
    cannot be read on a Windows share. Where the folder takes no such file, the lock is on the target itself.
    """
    folder, name = os.path.split(target)
    beside = os.path.join(folder, f".{name}.lock")
    with ExitStack() as held:
        if _lock(held, beside, os.O_CREAT | _GONE_WHEN_CLOSED):
            held.callback(_remove, beside)
        elif files.CAN_REPLACE_OPEN_FILES:
            _lock(held, target, 0)
        yield


def _lock(held: ExitStack, path: str, flags: int) -> bool:
    """Open and lock `path` until `held` closes, and return whether it could be opened."""
    while True:
        try:
            descriptor = os.open(path, os.O_WRONLY | flags, 0o666)
        except OSError:
            return False
        held.callback(os.close, descriptor)
        if not files.lock(descriptor):
            return True
        with suppress(FileNotFoundError):  # The run that had the lock may have removed the file since it was opened.
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return True


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)

"""Writing files so that a reader sees the old one or the whole new one, and a failure leaves nothing behind."""

import errno
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType
from typing import BinaryIO

from xopen import xopen

from w2v.errors import Error, UsageError, reason
from w2v.report import TerminalWriter
from w2v.settings.results import COMPRESSIONS
from w2v.signals import deferred_signals
from w2v.streams import list_files


class Outputs:
    """A command's output files, which all take their places when the `with` block ends without an error.

    with Outputs(corpus) as outputs:
        vectors = outputs.add("v.vec")      # checked now
        ...
        with vectors.open() as stream:      # written now, but not yet visible
            stream.write(...)
    """

    def __init__(self, inputs: Sequence[str] = ()) -> None:
        self._inputs = inputs
        self._outputs: list[Output] = []
        self.after_commit: list[Callable[[], None]] = []

    def add(self, path: str, *, live: bool = False, may_replace: str | None = None) -> "Output":
        """Check that `path` can be written. A `live` file, such as a log, is written in place instead."""
        output = Output(path, live)
        if output.target and any(output.target == other.target for other in self._outputs):
            raise UsageError(f"two outputs are both {output.name}; give each a name of its own")
        inputs = list(self._inputs)
        if may_replace:
            inputs.remove(may_replace)
        output.check(inputs)
        self._outputs.append(output)
        return output

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        with ExitStack() as cleanup:
            for output in self._outputs:
                cleanup.callback(output.discard)
            if kind is None:
                with deferred_signals():
                    for output in self._outputs:
                        output.commit()
                    for action in self.after_commit:
                        action()


class Output:
    """One output: a regular file, which is replaced whole, or stdout, a FIFO or a device, written through."""

    def __init__(self, path: str, live: bool = False) -> None:
        self.path = "-" if path in ("/dev/stdout", "/dev/fd/1") else path
        self.name = "stdout" if self.path == "-" else path
        self._through = _is_stream(self.path)
        self._live = live
        self._draft: _Draft | None = None
        self.target = "-" if self.path == "-" else None if self._through else os.path.realpath(path)
        """What no other output may be as well."""

    def check(self, inputs: Sequence[str]) -> None:
        if self.path == "-":
            return
        with self._explained():
            if os.path.isdir(self.path) or self.path.endswith("/"):
                raise OSError(errno.EISDIR, "it is a folder; name a file")
            if os.path.exists(self.path) and not os.access(self.path, os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
            if self.target:
                _refuse_input(self.path, inputs)
                _Draft(self.target).discard()

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """A stream for the whole content, compressed if the name says so."""
        suffix = self.path.rpartition(".")[2] if "." in self.path else ""
        with self._explained(), ExitStack() as stack:
            # The stream has a descriptor and no name, which keeps the name out of a gzip header.
            stream: BinaryIO = stack.enter_context(open(self._descriptor(stack), "wb", closefd=False))
            if stream.isatty():
                stream = stack.enter_context(TerminalWriter(stream))  # type: ignore[assignment]
            if suffix in COMPRESSIONS:
                stream = stack.enter_context(xopen(stream, "wb", threads=0, format=suffix))
            yield stream
            stack.close()
            if self._draft:
                os.fsync(self._draft.descriptor)

    def _descriptor(self, stack: ExitStack) -> int:
        if self.path == "-":
            return sys.stdout.fileno()
        if self._through or self._live:
            return stack.enter_context(open(self.path, "ab" if self._through else "wb")).fileno()
        self.discard()
        self._draft = _Draft(os.path.realpath(self.path))
        return self._draft.descriptor

    def commit(self) -> None:
        """Put what was written in its place."""
        with self._explained():
            if self._draft:
                self._draft.commit()
        self.discard()

    def discard(self) -> None:
        if self._draft:
            self._draft.discard()
            self._draft = None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            remedy = _REMEDIES.get(error.errno or 0, "")
            raise Error(f"cannot write {self.name}: {reason(error)}{remedy}") from None


_REMEDIES = {
    errno.ENOENT: "; create its folder first",
    errno.ENOSPC: "; free some space or write elsewhere",
    errno.EDQUOT: "; free some space or write elsewhere",
    errno.EFBIG: "; raise the limit on file size (ulimit -f)",
}


class _Draft:
    """A file beside its target. Where the system can, it has no name, so that even SIGKILL leaves no debris."""

    def __init__(self, target: str) -> None:
        self._target = target
        self._path = os.path.join(os.path.dirname(target), f".w2v-{secrets.token_hex(8)}.part")
        self._nameless = hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd")
        if self._nameless:
            try:
                self.descriptor = os.open(os.path.dirname(target), os.O_TMPFILE | os.O_WRONLY, 0o666)
            except OSError:  # NFS and others lack it; any other cause comes up again below.
                self._nameless = False
        if not self._nameless:
            self.descriptor = os.open(self._path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666)

    def commit(self) -> None:
        if self._nameless:
            # Passing a descriptor, which an absolute path ignores, makes Python call linkat and follow the link.
            os.link(f"/proc/self/fd/{self.descriptor}", self._path, src_dir_fd=self.descriptor)
        with suppress(FileNotFoundError):
            shutil.copymode(self._target, self._path)
        os.replace(self._path, self._target)

    def discard(self) -> None:
        os.close(self.descriptor)
        with suppress(FileNotFoundError):
            os.unlink(self._path)


def _is_stream(path: str) -> bool:
    if path in ("-", "/dev/stderr") or path.startswith(("/dev/fd/", "/proc/self/fd/")):
        return True
    try:
        return not stat.S_ISREG(os.stat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return False
    except OSError as error:
        raise Error(f"cannot write {path}: {reason(error)}") from None


def _refuse_input(path: str, inputs: Sequence[str]) -> None:
    target = Path(path).resolve()
    for folder in inputs:
        if folder != "-" and os.path.isdir(folder) and target.is_relative_to(Path(folder).resolve()):
            raise UsageError(
                f"{path} lies in the input folder {folder}, so the next run would read it; write it elsewhere"
            )
    for source in list_files(inputs) if target.exists() else []:  # A folder may hold a link to the target.
        if os.path.samestat(os.stat(0 if source == "-" else source), target.stat()):
            raise UsageError(f"{path} is an input and would be overwritten; choose another output")

"""Writing files so that a reader sees the old one or the whole new one, and a failure leaves nothing behind."""

import errno
import io
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType
from typing import BinaryIO

from w2v.errors import Error, UsageError, reason
from w2v.report import TerminalWriter
from w2v.settings.general import compression_of
from w2v.settings.suffixes import format_for
from w2v.streams import list_files
from w2v.system.drafts import Draft, locked
from w2v.system.files import is_closed_pipe, is_held_open, max_file_bytes
from w2v.system.signals import deferred_signals

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Outputs:
    """A command's output files, which all appear when the `with` block ends without an error.

    It is used like this:

        with Outputs(corpus) as outputs:
            vectors = outputs.add("v.vec")      # checked now
            ...
            with vectors.open() as stream:      # written now, but not yet visible
                stream.write(...)
    """

    def __init__(self, inputs: Sequence[str] = ()) -> None:
        self._inputs = inputs
        self._outputs: list[Output] = []
        self._held = ExitStack()
        self.after_commit: list[Callable[[], None]] = []

    def add(
        self,
        path: str,
        format: str | None = None,
        *,
        any_suffix: bool = False,
        live: bool = False,
        may_replace: str | None = None,
    ) -> "Output":
        """Check that `path` can be written, that its suffix fits `format`, and that no model is lost by it.

        `any_suffix` is for a format that a flag has chosen. A `live` file, such as a log, is written in place.
        `may_replace` is an input that the output may be too. It is then locked, so read it only after this call.
        """
        output = Output(path, live)
        if any(output.collides_with(other) for other in self._outputs):
            raise UsageError(f"two outputs are both {output.name}; give each a name of its own")
        inputs = list(self._inputs)
        if may_replace and output.file:
            inputs.remove(may_replace)
        output.check(inputs)
        if format and not any_suffix:
            format_for(path, format)
        if output.file and os.path.exists(output.file):
            from w2v.formats.replacing import refuse_loss  # It loads NumPy, which some commands do without.

            refuse_loss(path, format or "lines")
        if may_replace and output.file == os.path.realpath(may_replace):
            self.lock(output)
        self._outputs.append(output)
        return output

    def make_folder(self, path: str) -> None:
        """Make a folder for some outputs, unless it exists. If the command fails, it is removed again."""
        if path == "-":
            raise UsageError("a folder cannot go to stdout; name one")
        if not os.path.isdir(path):
            try:
                os.mkdir(path)
            except OSError as error:
                raise Error(f"cannot make the folder {path}: {reason(error)}") from None
            self._held.callback(_remove_if_empty, path)

    def lock(self, output: "Output") -> None:
        """Keep other runs from a file that this one updates or writes again and again, until the block ends."""
        try:
            if output.file:
                self._held.enter_context(locked(output.file))
        except BlockingIOError:
            raise Error(f"another run is writing {output.name}; wait for it to end, or name another file") from None

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        with self._held, ExitStack() as cleanup:
            for output in self._outputs:
                cleanup.callback(output.discard)
            if kind is None:
                with deferred_signals():
                    self._commit()

    def _commit(self) -> None:
        """Put every output in its place. One that fails does not stop the others, since their work is done too."""
        failures = []
        for output in self._outputs:
            try:
                output.commit()
            except Error as error:
                failures.append(str(error))
        if failures:
            others = ". The other outputs are written" if len(failures) < len(self._outputs) else ""
            raise Error(". ".join(failures) + others)
        for action in self.after_commit:
            action()


class Output:
    """One output: a regular file, which is replaced whole, or a stream such as stdout, a FIFO or a device."""

    def __init__(self, path: str, live: bool = False) -> None:
        self.path = "-" if path in ("/dev/stdout", "/dev/fd/1") else path
        self.name = "stdout" if self.path == "-" else path
        self._is_stream = _is_stream(self.path)
        self._live = live
        self._draft: Draft | None = None
        self._streams = ExitStack()
        self.file = None if self._is_stream else os.path.realpath(path)
        """The real path of a regular file."""
        self.target = "-" if self.path == "-" else self.file and os.path.normcase(self.file)
        """The real path, or `-` for stdout. No two outputs may have the same."""

    def collides_with(self, other: "Output") -> bool:
        """Return whether both would write to one place, as they also do if stdout is redirected to the other."""
        if self.target and self.target == other.target:
            return True
        return self._is_stream != other._is_stream and _same_file(self._status(), other._status())

    def check(self, inputs: Sequence[str]) -> None:
        """Refuse an output that cannot be written, or that would harm one of `inputs`."""
        with self._explained():
            if self.path != "-":
                if os.path.isdir(self.path) or self.path.endswith(("/", os.sep)):
                    raise OSError(errno.EISDIR, "it is a folder; name a file")
                if os.path.exists(self.path) and not os.access(self.path, os.W_OK):
                    raise OSError(errno.EACCES, os.strerror(errno.EACCES))
            self._refuse_input(inputs)
            if self.file and is_held_open(self.file):
                raise OSError(errno.EBUSY, _HELD_OPEN)
            if self.file:
                (Draft.anywhere if os.path.exists(self.file) else Draft)(self.file).discard()

    def _refuse_input(self, inputs: Sequence[str]) -> None:
        for folder in filter(os.path.isdir, inputs):
            if self.file and folder != "-" and Path(self.file).is_relative_to(Path(folder).resolve()):
                raise UsageError(
                    f"{self.name} lies in the input folder {folder}, so the next run would read it; write it elsewhere"
                )
        status = self._status()
        present = [path for path in inputs if path == "-" or os.path.exists(path)]  # Python may pass objects instead.
        for source in list_files(present) if status else []:  # A folder may hold a link to the output.
            if _same_file(status, os.stat(0 if source == "-" else source)):
                if self.file:
                    raise UsageError(f"{self.name} is an input and would be overwritten; choose another output")
                name = "the file on stdin" if source == "-" else source
                raise UsageError(f"{self.name} goes to {name}, which is an input; send it elsewhere")

    def _status(self) -> os.stat_result | None:
        """Return the status of the regular file that is now behind this output, if there is one."""
        with suppress(OSError):
            status = os.stat(sys.stdout.fileno() if self.path == "-" else self.path)
            if stat.S_ISREG(status.st_mode):
                return status
        return None

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Open a stream for the whole content, which is compressed if the name says so."""
        with self._explained(), self._streams as stack:
            # The stream has a descriptor and no name, which keeps the name out of a gzip header.
            stream: BinaryIO = stack.enter_context(open(self._descriptor(stack), "wb", closefd=False))  # noqa: SIM115
            if stream.isatty():
                stream = stack.enter_context(TerminalWriter(stream))  # type: ignore[assignment]
            if compression := compression_of(self.path):
                stream = stack.enter_context(_compressing(stream, compression))
            yield stream
            stack.close()
            if self._draft:
                self._draft.sync()

    def _descriptor(self, stack: ExitStack) -> int:
        if self.path == "-":
            return sys.stdout.fileno()
        if self._is_stream or self._live:
            return stack.enter_context(open(self.path, "ab" if self._is_stream else "wb")).fileno()
        self.discard()
        self._draft = Draft.anywhere(os.path.realpath(self.path))
        return self._draft.descriptor

    def commit(self) -> None:
        """Put what was written in its place. If that is refused, the error says where the content is kept."""
        if draft := self._draft:
            try:
                draft.commit()
            except OSError as error:
                kept = f"; the finished file is kept as {draft.kept_as}" if draft.kept_as else ""
                cause = _HELD_OPEN if is_held_open(self.path) else reason(error)
                raise Error(f"cannot write {self.name}: {cause}{kept}") from None
        self.discard()

    def discard(self) -> None:
        """Drop whatever was written and not committed."""
        if self._draft:
            with suppress(OSError):  # A signal may have cut short the block that was to close them.
                self._streams.close()
            self._draft.discard()
            self._draft = None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if self._is_stream and is_closed_pipe(error):
                raise BrokenPipeError from None
            remedy = _REMEDIES.get(error.errno or 0, "")
            raise Error(f"cannot write {self.name}: {reason(error)}{remedy}") from None


_HELD_OPEN = "another program has it open; close it there"
_REMEDIES = {
    errno.ENOENT: "; create its folder first",
    errno.ENOSPC: "; free some space or write elsewhere",
    errno.EDQUOT: "; free some space or write elsewhere",
    errno.EFBIG: "; raise the limit on file size (ulimit -f)",
}


def require_disk_space(sizes: Mapping[Output, int], remedy: str) -> None:
    """Refuse outputs whose least `sizes`, in bytes, exceed the free space of their disks or the limit on file size.

    Streams and compressed files pass, since the free space or their size is not known beforehand.
    """
    limit = max_file_bytes()
    claimed: dict[int, int] = {}
    for output, size in sizes.items():
        if not output.file or compression_of(output.path):
            continue
        cause = f"cannot write {output.name}: it takes at least {size / 1e6:,.2f} MB"
        if limit is not None and size > limit:
            raise Error(f"{cause}; {remedy}, or raise the limit on file size (ulimit -f)")
        path = output.file if os.path.exists(output.file) else os.path.dirname(output.file)
        with suppress(OSError):
            device, disk = os.stat(path).st_dev, shutil.disk_usage(path)
            free = disk.free - claimed.get(device, 0)
            if disk.total and size > free:  # Some mounts of buckets report no size at all.
                raise Error(f"{cause}, and its disk has {free / 1e6:,.2f} MB left; {remedy}, or write elsewhere")
            claimed[device] = claimed.get(device, 0) + size


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def _compressing(stream: BinaryIO, format: str) -> BinaryIO:
    """Wrap `stream` in a compressor that adds a checksum. Only zstd has to be asked for one, and xopen does not ask."""
    if format == "zst":
        return io.BufferedWriter(zstd.ZstdFile(stream, "wb", options={zstd.CompressionParameter.checksum_flag: 1}))
    from xopen import xopen  # Most outputs are plain, and need not wait for this import.

    return xopen(stream, "wb", threads=0, format=format)


def _same_file(first: os.stat_result | None, second: os.stat_result | None) -> bool:
    return bool(first and second and first.st_ino and os.path.samestat(first, second))


def _is_stream(path: str) -> bool:
    if path in ("-", "/dev/stderr") or path.startswith(("/dev/fd/", "/proc/self/fd/")):
        return True
    try:
        return not stat.S_ISREG(os.stat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return False
    except OSError as error:
        raise Error(f"cannot write {path}: {reason(error)}") from None

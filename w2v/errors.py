"""The failures that a user can act on. Each message gives the cause and, where there is one, the remedy."""

import signal
import sys
from contextlib import suppress
from typing import Any, NamedTuple

_SIGNALLED = 128


class Error(Exception):
    """Bad input or a failed run."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the message and the attributes, so that an error can leave a worker process.

        Python's own way would pass the message to `__init__`, to which a subclass may have given other parameters.
        """
        return _restored, (type(self), self.args), self.__dict__


def _restored(kind: type[Error], args: tuple[object, ...]) -> Error:
    return kind.__new__(kind, *args)


class UsageError(Error):
    """A wrong flag or argument, found before anything is read."""


class Signalled(KeyboardInterrupt):
    """A signal to stop, raised in the main thread so that outputs are discarded and checkpoints saved."""


def reason(error: BaseException) -> str:
    """What a library's exception says, without the error number and file name of an `OSError`."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


class Failure(NamedTuple):
    """An exception as the command line reports it, and as one MPI rank tells it to the others."""

    status: int
    message: str = ""
    """A signal or a closed pipe ends a run quietly."""
    expected: bool = True

    @staticmethod
    def of(error: BaseException) -> "Failure":
        if isinstance(error, KeyboardInterrupt):
            return Failure(_SIGNALLED + (error.args[0] if isinstance(error, Signalled) else signal.SIGINT))
        if isinstance(error, BrokenPipeError):
            return Failure(_SIGNALLED + signal.SIGPIPE)
        if isinstance(error, Error):
            return Failure(2 if isinstance(error, UsageError) else 1, str(error))
        if isinstance(error, MemoryError):
            return Failure(1, "out of memory; lower -size or -max-vocab, or raise the limit (ulimit -v)")
        return Failure(1, f"unexpected {type(error).__name__}: {reason(error)}; W2V_TRACEBACK=1 shows where", False)

    def exception(self) -> BaseException:
        if self.status > _SIGNALLED:
            return Signalled(self.status - _SIGNALLED)
        return (UsageError if self.status == 2 else Error)(self.message)

    def show(self) -> None:
        if self.message:
            with suppress(OSError):
                print(f"w2v: error: {self.message}", file=sys.stderr, flush=True)

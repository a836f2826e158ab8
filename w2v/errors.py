"""The failures that a user can act on. Each message gives the cause and, where there is one, the remedy."""

import errno
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from w2v.report import printable

_SIGNALLED = 128
"""A shell adds this to the number of a signal to give an exit status."""
_SIGPIPE = 13
_LOADER_OUT_OF_MEMORY = ("failed to map segment", "cannot map zero-fill pages", "Cannot allocate memory")


class Error(Exception):
    """A failure caused by bad input or by the circumstances of a run."""

    def __str__(self) -> str:
        return printable(Exception.__str__(self))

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
    """Return what a library's exception says, without the error number and file name of an `OSError`."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


class Failure(NamedTuple):
    """An exception as the command line reports it, and as one MPI rank tells it to the others."""

    status: int
    message: str = ""
    """It is empty after a signal or a closed pipe, which end a run quietly."""
    expected: bool = True
    """It is False for an exception that points to a fault in w2v."""

    @staticmethod
    def of(error: BaseException) -> "Failure":
        """Return the exit status and the message for any exception."""
        if isinstance(error, KeyboardInterrupt):
            return Failure(_SIGNALLED + (error.args[0] if isinstance(error, Signalled) else signal.SIGINT))
        if isinstance(error, BrokenPipeError):
            return Failure(_SIGNALLED + _SIGPIPE)
        if isinstance(error, Error):
            return Failure(2 if isinstance(error, UsageError) else 1, str(error))
        if message := shortage(error):
            return Failure(1, message)
        return Failure(1, f"unexpected {type(error).__name__}: {reason(error)}; W2V_TRACEBACK=1 shows where", False)

    def exception(self) -> BaseException:
        """Return an exception that leads to the same status and message."""
        if self.status > _SIGNALLED:
            return Signalled(self.status - _SIGNALLED)
        return (UsageError if self.status == 2 else Error)(self.message)

    def show(self) -> None:
        """Print the message on stderr, if there is one."""
        if self.message:
            with suppress(OSError):
                print(f"w2v: error: {printable(self.message)}", file=sys.stderr, flush=True)


def shortage(error: BaseException, lower: Callable[[list[str]], str] = lambda names: "") -> str | None:
    """Return the message for a library's failure to get memory or a thread, or None if `error` is something else.

    `lower` returns the advice to lower those of the named flags that the running command has.
    """
    if isinstance(error, Error):
        return None
    if _is_out_of_memory(error):
        cause, flags, limits = "out of memory", ["size", "max_vocab", "memory"], "memory (ulimit -v)"
    elif isinstance(error, RuntimeError) and "can't start new thread" in str(error):
        cause, flags, limits = "cannot start a thread", ["threads"], "memory (ulimit -v) or on processes (ulimit -u)"
    else:
        return None
    return f"{cause}; " + ", or ".join(filter(None, [lower(flags), f"raise the limit on {limits}"]))


def _is_out_of_memory(error: BaseException | None) -> bool:
    """Return whether `error`, or one that led to it, is a refusal of memory to an array, a mapping or a library."""
    if error is None:
        return False
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    if isinstance(error, ImportError | OSError) and any(sign in str(error) for sign in _LOADER_OUT_OF_MEMORY):
        return True
    return _is_out_of_memory(error.__context__)

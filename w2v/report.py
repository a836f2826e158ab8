"""Warnings, summaries and progress. Warnings always reach stderr or the caller's log; the rest only if asked for."""

import codecs
import io
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, BinaryIO, NamedTuple, TypeVar

T = TypeVar("T")

_PROGRESS = 15
_LEVEL_OF_DEBUG = (logging.WARNING, logging.INFO, _PROGRESS)
_SECONDS_BETWEEN_LINES = 30.0
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
"""The characters that a terminal may obey, or that a program may take for the end of a field or a line."""

_logger = logging.getLogger("w2v")
"""It has no handler of its own, so where the program has set up no logging, Python prints its warnings on stderr."""
_withheld: ContextVar[list[str] | None] = ContextVar("withheld", default=None)


def printable(text: str, keep: str = "") -> str:
    """Return `text` with each control character that is not in `keep` spelled out as Python escapes it.

    Words and file names come from other people's files, and must not be able to command a terminal.
    """
    return CONTROL_CHARACTERS.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


class TerminalWriter(io.RawIOBase):
    """A stream that writes to a terminal at once, and escapes all control characters but tab and line feed."""

    def __init__(self, terminal: BinaryIO) -> None:
        self._terminal = terminal
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def isatty(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._terminal.write(printable(self._decoder.decode(bytes(data)), keep="\t\n").encode())
        self._terminal.flush()
        return memoryview(data).nbytes


def warning(message: str) -> None:
    """Tell of something unusual in a run whose result is still good. It is shown at every `-debug` level."""
    if (withheld := _withheld.get()) is None:
        _log(logging.WARNING, f"w2v: warning: {message}")
    else:
        withheld.append(message)


@contextmanager
def withheld_warnings() -> Iterator[list[str]]:
    """Collect the warnings that this thread gives in the block, in place of showing them."""
    warnings: list[str] = []
    with _set(_withheld, warnings):
        yield warnings


def summary(message: str) -> None:
    """Report the outcome of a stage. It is shown from `-debug 1` up."""
    _log(logging.INFO, message)


def progress(message: str) -> None:
    """Report how far a stage has come. It is shown at `-debug 2`."""
    _log(_PROGRESS, message)


def _log(level: int, message: str) -> None:
    """Send a message to the current display and to the `w2v` logger. With a display, its level decides for both."""
    message = printable(message)
    if (display := _display()) is None:
        _logger.log(level, "%s", message)
    elif level >= display.level:
        record = _logger.makeRecord(_logger.name, level, __file__, 0, "%s", (message,), None)
        with suppress(OSError):  # A terminal that has hung up must not fail the run.
            display.handler.handle(record)
        if _logger.hasHandlers():
            _logger.handle(record)


class Meter:
    """A report of how far a long stage has come, as plain lines: one at the start, then two a minute."""

    def __init__(self, stage: str, total: int | None, unit: str) -> None:
        self._stage, self._total, self._unit = stage, total, unit
        self._last_line = time.monotonic()
        progress(stage)

    def update(self, done: int, detail: str = "") -> None:
        """Note that `done` units are finished in all. `detail` is shown beside the amount."""
        if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            amount = f"{done / self._total:.0%}" if self._total else f"{done:,} {self._unit}"
            progress(f"{self._stage}: {amount}  {detail}".rstrip())

    def close(self) -> None:
        """End the report. Lines need nothing done, but a subclass clears its bar away."""


MeterFactory = Callable[[str, int | None, str], Meter]


class _Display(NamedTuple):
    """Which messages are shown, and how."""

    level: int
    handler: logging.Handler
    meters: MeterFactory = Meter


_process_display: _Display | None = None
_thread_display: ContextVar[_Display | None] = ContextVar("display", default=None)


def _display() -> _Display | None:
    return _thread_display.get() or _process_display


@contextmanager
def meter(stage: str, total: int | None = None, unit: str = "words") -> Iterator[Meter]:
    """Show the progress of `stage` for the length of the block."""
    display = _display()
    shown = (display.meters if display else Meter)(stage, total, unit)
    try:
        yield shown
    finally:
        shown.close()


@contextmanager
def showing(debug: int, handler: logging.Handler | None = None, meters: MeterFactory = Meter) -> Iterator[None]:
    """Print on stderr what `-debug` asks for, from every thread, for the length of the block."""
    global _process_display
    previous = _process_display
    _process_display = _Display(_LEVEL_OF_DEBUG[min(debug, 2)], handler or logging.StreamHandler(sys.stderr), meters)
    try:
        yield
    finally:
        _process_display = previous


def showing_in_thread(debug: int) -> AbstractContextManager[None]:
    """Do as `showing` does for this thread alone, since others may be training with another `debug`."""
    return _set(_thread_display, _Display(_LEVEL_OF_DEBUG[min(debug, 2)], logging.StreamHandler(sys.stderr)))


def muted() -> AbstractContextManager[None]:
    """Show nothing from this thread for the length of the block, whoever has asked to."""
    return _set(_thread_display, _Display(logging.CRITICAL, logging.NullHandler()))


@contextmanager
def _set(variable: ContextVar[T], value: T) -> Iterator[None]:
    """Give `variable` a value for the length of the block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)

"""Warnings, summaries and progress. Nothing is shown until the command line or a caller asks."""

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
"""What a terminal may obey, or a program may take for the end of a field or a line."""

_logger = logging.getLogger("w2v")
_logger.addHandler(logging.NullHandler())
_withheld: ContextVar[list[str] | None] = ContextVar("withheld", default=None)


def printable(text: str, keep: str = "") -> str:
    """Return `text` with each control character that is not in `keep` spelled out as Python escapes it.

    Words and file names come from other people's files, and must not be able to command a terminal.
    """
    return CONTROL_CHARACTERS.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


class TerminalWriter(io.RawIOBase):
    """Passes results on to a terminal as they come, with all controls but the tab and the line feed spelled out."""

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
    _log(logging.INFO, message)


def progress(message: str) -> None:
    _log(_PROGRESS, message)


def _log(level: int, message: str) -> None:
    """Pass a message on. A display's level counts in place of the logger's, which is the caller's to set."""
    message = printable(message)
    if (display := _display()) is None:
        _logger.log(level, "%s", message)
    elif level >= display.level:
        record = _logger.makeRecord(_logger.name, level, __file__, 0, "%s", (message,), None)
        with suppress(OSError):  # A terminal that has hung up must not fail the run.
            display.handler.handle(record)
        _logger.handle(record)


class Meter:
    """How far a long stage has come, as plain lines: one at the start, then two a minute."""

    def __init__(self, stage: str, total: int | None, unit: str) -> None:
        self._stage, self._total, self._unit = stage, total, unit
        self._last_line = time.monotonic()
        progress(stage)

    def update(self, done: int, detail: str = "") -> None:
        if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            amount = f"{done / self._total:.0%}" if self._total else f"{done:,} {self._unit}"
            progress(f"{self._stage}: {amount}  {detail}".rstrip())

    def close(self) -> None:
        """Lines need no clearing away; a bar does."""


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
    _process_display = _Display(_LEVEL_OF_DEBUG[debug], handler or logging.StreamHandler(sys.stderr), meters)
    try:
        yield
    finally:
        _process_display = previous


def showing_in_thread(debug: int) -> AbstractContextManager[None]:
    """Do as `showing` does for this thread alone, since others may be training with another `debug`."""
    return _set(_thread_display, _Display(_LEVEL_OF_DEBUG[debug], logging.StreamHandler(sys.stderr)))


def muted() -> AbstractContextManager[None]:
    """Show nothing from this thread for the length of the block, whoever has asked to."""
    return _set(_thread_display, _Display(logging.CRITICAL, logging.NullHandler()))


@contextmanager
def _set(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)

"""Warnings, summaries and progress. Nothing is shown until the command line or a caller asks."""

import codecs
import io
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

_PROGRESS = 15
_LEVEL_OF_DEBUG = (logging.WARNING, logging.INFO, _PROGRESS)
_SECONDS_BETWEEN_LINES = 30.0
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
"""What a terminal may obey, or a program may take for the end of a field or a line."""

_logger = logging.getLogger("w2v")
_logger.addHandler(logging.NullHandler())
_withheld: list[str] | None = None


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
    if _withheld is None:
        _logger.warning("w2v: warning: %s", printable(message))
    else:
        _withheld.append(message)


@contextmanager
def withheld_warnings() -> Iterator[list[str]]:
    """Collect the block's warnings in a list, in place of showing them."""
    global _withheld
    previous, _withheld = _withheld, []
    try:
        yield _withheld
    finally:
        _withheld = previous


def summary(message: str) -> None:
    _logger.info("%s", printable(message))


def progress(message: str) -> None:
    _logger.log(_PROGRESS, "%s", printable(message))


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
_new_meter: MeterFactory = Meter


@contextmanager
def meter(stage: str, total: int | None = None, unit: str = "words") -> Iterator[Meter]:
    """Show the progress of `stage` for the length of the block."""
    shown = _new_meter(stage, total, unit)
    try:
        yield shown
    finally:
        shown.close()


@contextmanager
def showing(debug: int, handler: logging.Handler | None = None, meters: MeterFactory = Meter) -> Iterator[None]:
    """Print what `-debug` asks for on stderr, for the length of the block."""
    global _new_meter
    handler = handler or logging.StreamHandler(sys.stderr)
    level, previous_meters = _logger.level, _new_meter
    _logger.setLevel(_LEVEL_OF_DEBUG[debug])
    _logger.addHandler(handler)
    _new_meter = meters
    try:
        yield
    finally:
        _logger.removeHandler(handler)
        _logger.setLevel(level)
        _new_meter = previous_meters


@contextmanager
def muted() -> Iterator[None]:
    """Show nothing for the length of the block, whoever has asked to."""
    was_disabled, _logger.disabled = _logger.disabled, True
    try:
        with showing(0):
            yield
    finally:
        _logger.disabled = was_disabled

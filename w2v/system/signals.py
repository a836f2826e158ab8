"""Holding back the signals to stop while something must not be left half done, or giving way to them at once."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STOP_SIGNALS = tuple(signal.Signals[name] for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name))
"""The signals that end a run in good order: Ctrl-C, a scheduler's request, and the loss of the terminal."""


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collect the signals in a list, and deliver the first to its own handler when the block ends."""
    received: list[int] = []
    handlers = {}
    if threading.current_thread() is threading.main_thread():
        for number in STOP_SIGNALS:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                handlers[number] = signal.signal(number, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])


@contextmanager
def fatal_signals() -> Iterator[None]:
    """Let the signals end the process on the spot, for a block that leaves nothing to clean up."""
    heard = [number for number in STOP_SIGNALS if callable(signal.getsignal(number))]
    handlers = {number: signal.signal(number, signal.SIG_DFL) for number in heard}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)

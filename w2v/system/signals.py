"""What a signal to stop does: it raises an exception, waits until a block has ended, or ends the process at once."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType
from typing import Any, NoReturn

from w2v.errors import Signalled

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
STOP_SIGNALS = tuple(signal.Signals[name] for name in _NAMES if hasattr(signal, name))
"""The signals that end a run in good order: Ctrl-C, a scheduler's request, the loss of the terminal, and Ctrl-Break."""


def raise_on_stop_signals() -> None:
    """From now on, make each signal to stop raise `Signalled`, unless the parent process has it ignored."""
    sys.unraisablehook = _on_unraisable
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _on_signal)


def _on_signal(number: int, frame: FrameType | None) -> NoReturn:
    raise Signalled(number)


def _on_unraisable(failure: Any) -> None:
    """Send a signal again if Python dropped its exception, as it does in a finalizer or in a callback from LLVM."""
    if isinstance(failure.exc_value, Signalled):
        # On Windows `os.kill` would end the process. Elsewhere only it interrupts a call that the main thread waits in.
        send = signal.raise_signal if sys.platform == "win32" else partial(os.kill, os.getpid())
        threading.Timer(0.01, send, [failure.exc_value.args[0]]).start()
    else:
        sys.__unraisablehook__(failure)


def kill_self() -> None:
    """End this process at once, so that its parent sees it killed and not exited."""
    if sys.platform != "win32":
        signal.raise_signal(signal.SIGKILL)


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
    """Let the signals end the process at once, for the length of a block that leaves nothing to clean up."""
    handled = [number for number in STOP_SIGNALS if callable(signal.getsignal(number))]
    handlers = {number: signal.signal(number, signal.SIG_DFL) for number in handled}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)

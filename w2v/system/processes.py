"""Sharing work among forked processes, each of which has its own GIL and shares the memory filled before."""

import ctypes
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from w2v.errors import Error, Failure, Signalled
from w2v.system.signals import STOP_SIGNALS

T = TypeVar("T")
R = TypeVar("R")

CAN_FORK = sys.platform == "linux"
"""Windows has no fork, and macOS's libraries may crash after one."""
_PR_SET_PDEATHSIG, _SIGKILL = 1, 9
_NEXT, _RESULT, _END = range(3)
_SECONDS_TO_CLEAN_UP = 5


def share_out(work: Callable[[Iterator[T]], Iterable[R]], items: Sequence[T], count: int) -> Iterator[R]:
    """Call `work` in each of `count` processes, and yield what they yield as it comes.

    The iterator that `work` is given takes the next of `items` that no process has taken.
    A failure in one process ends them all, and so does the end of this one, even by SIGKILL.
    """
    context: Any = multiprocessing.get_context("fork")
    waiting, workers = iter(range(len(items))), {}
    try:
        for _ in range(count):
            own, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(work, items, theirs, os.getpid()))
            with theirs, warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # The only threads are OpenBLAS's, which copes.
                process.start()
            workers[own] = process
        busy = list(workers)
        while busy:
            connection: Any = wait(busy)[0]
            try:
                tag, value = connection.recv()
                if tag == _NEXT:
                    connection.send(next(waiting, None))
            except (EOFError, OSError):
                raise Error("a worker process was killed, perhaps for want of memory; lower -threads") from None
            busy.remove(connection)
            if tag != _END:
                busy.append(connection)  # At the back, it leaves the others their turn.
            if tag == _RESULT:
                yield value
            elif tag == _END and value:
                raise value.exception()
    finally:
        for process in workers.values():
            process.terminate()
        for process in workers.values():
            process.join(_SECONDS_TO_CLEAN_UP)
            process.kill()
            process.join()


def _serve(work: Callable[[Iterator[T]], Iterable[R]], items: Sequence[T], connection: Connection, parent: int) -> None:
    is_ending = False

    def take() -> Any:
        connection.send((_NEXT, None))
        return connection.recv()

    def stop(number: int, frame: object) -> None:
        """Stop once. Ctrl-C comes from the terminal and again as the parent's SIGTERM, in the midst of cleanup."""
        nonlocal is_ending
        if not is_ending:
            is_ending = True
            raise Signalled(number)

    try:
        for number in STOP_SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, stop)
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, _SIGKILL)
        if os.getppid() == parent:
            for result in work(items[index] for index in iter(take, None)):
                connection.send((_RESULT, result))
            is_ending = True
            connection.send((_END, None))
    except BaseException as error:
        is_ending = True
        if os.environ.get("W2V_TRACEBACK") and not Failure.of(error).expected:
            raise
        with suppress(BaseException):
            connection.send((_END, Failure.of(error)))

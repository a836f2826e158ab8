"""Threads that share out short lists of tasks, hundreds of times a second."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Crew:
    """The calling thread is member 0, so a crew of one never waits for another to wake."""

    def __init__(self, size: int) -> None:
        self.size = max(size, 1)
        self._pool = ThreadPoolExecutor(self.size)

    def map(self, function: Callable[[int, T], R], tasks: Iterable[T]) -> list[R]:
        """`function(member, task)` for each task, by whichever member is free. The results are in the tasks' order."""
        waiting = deque(enumerate(tasks))
        results: list[Any] = [None] * len(waiting)

        def work(member: int) -> None:
            while (numbered := _take(waiting)) is not None:
                results[numbered[0]] = function(member, numbered[1])

        others = [self._pool.submit(work, member) for member in range(1, min(self.size, len(waiting)))]
        try:
            work(0)
        finally:
            waiting.clear()
            wait(others)
        for other in others:
            other.result()
        return results

    def close(self) -> None:
        """End the threads."""
        self._pool.shutdown()


def _take(waiting: deque[T]) -> T | None:
    with suppress(IndexError):  # Another member may take the last task between a look and the taking.
        return waiting.popleft()
    return None

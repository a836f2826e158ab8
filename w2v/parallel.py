"""Running functions that release the GIL on several threads."""

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def ordered_map(function: Callable[[T], R], items: Iterable[T], workers: int, in_turn: bool = False) -> Iterator[R]:
    """Yield `function` of each item in order, as `map` does, while holding only a few items at a time.

    With `in_turn`, one thread makes all the calls in order, as a stage of a pipeline beside the caller's other work.
    The first item is done on the calling thread, where a signal can interrupt the compiling of its kernels.
    """
    pending: deque[Future[R]] = deque()
    threads, held = (1, 2) if in_turn else (workers, workers)
    with ThreadPoolExecutor(threads) as pool:
        for number, item in enumerate(items):
            if number == 0 or workers == 1:
                yield function(item)
                continue
            pending.append(pool.submit(function, item))
            if len(pending) > held:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def for_each(function: Callable[[T], object], items: Iterable[T], workers: int) -> None:
    """Call `function` on each item as `ordered_map` does, for its effects."""
    deque(ordered_map(function, items, workers), maxlen=0)


def once_per_epoch(compute: Callable[[int], R]) -> Callable[[int], R]:
    """Return `compute` with its last result kept, so that of the threads that start an epoch only one computes it."""
    lock, cached = threading.Lock(), functools.lru_cache(1)(compute)

    def shared(epoch: int) -> R:
        with lock:
            return cached(epoch)

    return shared


class WorkerPool:
    """Threads that share out short lists of tasks, hundreds of times a second.

    The calling thread is number 0, so a pool of one never waits for another thread to wake.
    """

    def __init__(self, size: int) -> None:
        self.size = max(size, 1)
        self._pool = ThreadPoolExecutor(self.size)

    def map(self, function: Callable[[int, T], R], tasks: Iterable[T]) -> list[R]:
        """Call `function(thread, task)` for each task on whichever thread is free, and return the results in order."""
        waiting = deque(enumerate(tasks))
        results: list[Any] = [None] * len(waiting)

        def work(thread: int) -> None:
            while (numbered := _take(waiting)) is not None:
                results[numbered[0]] = function(thread, numbered[1])

        others = [self._pool.submit(work, thread) for thread in range(1, min(self.size, len(waiting)))]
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
    with suppress(IndexError):  # Another thread may take the last task between a look and the taking.
        return waiting.popleft()
    return None

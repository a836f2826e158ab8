"""The default engine: threads take the next chunk in turn, and write to the shared parameters without locks."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from w2v.learner import Learner, Progress, Worker

_SECONDS_BETWEEN_CHECKS = 0.1


class Threads:
    """An `Engine` of `threads` threads. The calling thread only watches them, and so stays free to hear signals."""

    def __init__(self, learner: Learner, threads: int) -> None:
        self._chunks = learner.chunks
        threads = min(threads, learner.chunks)
        self._workers = [learner.worker(threads) for _ in range(threads)]
        self._lock = threading.Lock()
        self._pause = threading.Event()

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        """Train until the epoch ends or `keep_going` says no. Every thread finishes the chunk that it has begun."""
        self._pause.clear()
        with ThreadPoolExecutor(len(self._workers)) as pool:
            try:
                jobs = [pool.submit(self._work, worker, progress) for worker in self._workers]
                while not wait(jobs, _SECONDS_BETWEEN_CHECKS, FIRST_EXCEPTION).done and keep_going():
                    pass
            finally:
                self._pause.set()
        for job in jobs:
            job.result()

    def synchronize(self) -> None:
        """Do nothing, since the threads train the learner's own parameters."""

    def close(self) -> None:
        """Do nothing, since the threads end with each call of `run`."""

    def _work(self, worker: Worker, progress: Progress) -> None:
        while True:
            with self._lock:
                index = progress.chunk_index
                if index == self._chunks:
                    return
                progress.chunk_index += 1
            stats = worker(progress.epoch, index)
            with self._lock:
                progress.stats = progress.stats.plus(stats)
            if self._pause.is_set():
                return

"""The default engine: threads take the next chunk in turn, and write to the shared parameters without locks."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np

from w2v.learner import ChunkQueue, Learner, Progress

_SECONDS_BETWEEN_CHECKS = 0.1


class Threads:
    """An `Engine` of `threads` threads. The calling thread only watches them, and so stays free to hear signals."""

    def __init__(self, learner: Learner, threads: int) -> None:
        self._chunks = learner.chunks
        threads = min(threads, learner.chunks)
        self._workers = [learner.worker(threads) for _ in range(threads)]
        self._pool = ThreadPoolExecutor(threads)

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        """Train until the epoch ends or `keep_going` says no. Every thread finishes the chunk that it has begun."""
        first = progress.chunk_index
        queue = ChunkQueue.of(progress.epoch, np.arange(first, self._chunks), progress.stats)
        jobs = []
        try:
            for worker in self._workers:
                jobs.append(self._pool.submit(worker, queue))
            while not wait(jobs, _SECONDS_BETWEEN_CHECKS, FIRST_EXCEPTION).done:
                progress.chunk_index, progress.stats = first + queue.taken, queue.stats
                if queue.taken and not keep_going():
                    break
        finally:
            queue.close()
            wait(jobs)
            progress.chunk_index, progress.stats = first + queue.taken, queue.stats
        for job in jobs:
            job.result()

    def synchronize(self) -> None:
        """Do nothing, since the threads train the learner's own parameters."""

    def close(self) -> None:
        """End the threads."""
        self._pool.shutdown()

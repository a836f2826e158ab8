"""Hogwild on the CPU: threads take the next chunk in turn, and write to the shared weights without locks."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from w2v.engines.engine import Progress
from w2v.models.learner import Learner, Worker

_SECONDS_BETWEEN_LOOKS = 0.1


class Threads:
    def __init__(self, learner: Learner, threads: int) -> None:
        self._chunks = learner.chunks
        threads = min(threads, learner.chunks)
        self._workers = [learner.worker(threads) for _ in range(threads)]
        self._lock = threading.Lock()
        self._pause = threading.Event()

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        self._pause.clear()
        with ThreadPoolExecutor(len(self._workers)) as pool:
            try:
                jobs = [pool.submit(self._work, worker, progress) for worker in self._workers]
                while not wait(jobs, _SECONDS_BETWEEN_LOOKS, FIRST_EXCEPTION).done and keep_going():
                    pass
            finally:
                self._pause.set()
        for job in jobs:
            job.result()

    def settle(self) -> None:
        """The threads train the learner's own weights."""

    def _work(self, worker: Worker, progress: Progress) -> None:
        while True:
            with self._lock:
                place = progress.place
                if place == self._chunks:
                    return
                progress.place += 1
            tally = worker(progress.epoch, place)
            with self._lock:
                progress.tally = progress.tally.plus(tally)
            if self._pause.is_set():
                return

"""The engine of `-deterministic 1`: a replica for each thread, so that no thread sees another's timing."""

import functools
from collections.abc import Callable

from w2v.engines.replicas.merge import Merger, parameter_bytes
from w2v.engines.replicas.schedule import MergeSchedule
from w2v.learner import Progress, Replicable, TrainStats, train_chunks
from w2v.parallel import WorkerPool
from w2v.system import machine


class Deterministic:
    """An `Engine` whose result depends on the number of `replicas`, and not on the `threads` that train them.

    A merge out of turn would change the result. So a `resumable` run pauses only after a merge of all rows.
    """

    def __init__(self, learner: Replicable, replicas: int, threads: int, resumable: bool) -> None:
        machine.require_memory(
            (replicas + 1) * parameter_bytes(learner),
            f"-deterministic 1, with the model and {replicas} copies of it,",
            "lower -threads",
        )
        self._chunks, self._resumable = learner.chunks, resumable
        self._pool, self._schedule = WorkerPool(threads), MergeSchedule(learner, replicas, replicas)
        copies = [learner.replica() for _ in range(replicas)]
        self._workers = [copy.worker(1) for copy in copies]
        self._merger = Merger(learner, copies, self._schedule.updates_between_merges, self._pool)

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        """Train round after round, and merge the rows that are due after each."""
        while progress.chunk_index < self._chunks:
            round_ = self._schedule.round_at(progress.chunk_index)
            train = functools.partial(self._train, progress.epoch, round_.chunks)
            stats = self._pool.map(train, range(len(self._workers)))
            self._merger.merge(round_.rows)
            progress.chunk_index = round_.chunks.stop
            progress.stats = functools.reduce(TrainStats.plus, stats, progress.stats)
            if not keep_going() and (round_.merges_all or not self._resumable):
                return

    def synchronize(self) -> None:
        """Do nothing, since wherever the parameters are saved or used, all rows have just been merged."""

    def close(self) -> None:
        """End the threads."""
        self._pool.close()

    def _train(self, epoch: int, chunks: range, thread: int, replica: int) -> TrainStats:
        return train_chunks(self._workers[replica], epoch, chunks[replica :: len(self._workers)])

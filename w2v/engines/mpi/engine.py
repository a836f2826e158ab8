"""The engine of `-mpi 1`: a replica on each rank, which its threads train without locks."""

import signal
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from w2v import report
from w2v.engines.mpi.ranks import Ranks
from w2v.engines.replicas.merge import Merger, parameter_bytes
from w2v.engines.replicas.schedule import MergeSchedule, max_replicas
from w2v.learner import ChunkQueue, Progress, Replicable, TrainStats
from w2v.parallel import WorkerPool
from w2v.system import machine
from w2v.system.signals import STOP_SIGNALS, deferred_signals

_SYNCHRONIZE = -1
"""Rank 0 orders a round by its epoch and first chunk, and a merge of all rows by this number for the epoch."""


def own_threads(ranks: Ranks, workers: int) -> int:
    """Return how many threads this rank should use. Ranks that may run on the same cores divide them."""
    cpus = machine.own_cpus()
    sharing = sum(host == ranks.host and bool(theirs & cpus) for host, theirs in ranks.allgather((ranks.host, cpus)))
    return max(1, min(workers, machine.hardware_cores() // sharing))


class Distributed:
    """An `Engine` that is made on every rank at once. Rank 0 runs it and orders each round, and the others `follow`."""

    def __init__(self, learner: Replicable, ranks: Ranks, workers: int) -> None:
        self._ranks, self._chunks = ranks, learner.chunks
        ranks.barrier()  # Making a learner can take much longer on one rank than on another.
        neighbours = ranks.allgather(ranks.host).count(ranks.host)
        machine.require_memory(
            2 * neighbours * parameter_bytes(learner),
            f"-mpi 1, with two copies of the model for each of {neighbours} ranks on this machine,",
            "start fewer ranks on a machine, or lower -size or -max-vocab",
        )
        for parameter in learner.parameters:
            ranks.broadcast_array(parameter.array)

        replicas = min(ranks.size, max_replicas(learner))
        threads = min(own_threads(ranks, workers), max(1, learner.max_workers // replicas))
        if ranks.rank >= replicas:
            threads = 0
        self._rank_of_thread = np.repeat(np.arange(ranks.size), ranks.allgather(threads))
        """The threads of the whole job take a round's chunks in turn."""

        own = [learner.replica()] if threads else []
        self._pool, self._schedule = WorkerPool(threads), MergeSchedule(learner, replicas, len(self._rank_of_thread))
        self._workers = [own[0].worker(threads) for _ in range(threads)]
        self._merger = Merger(learner, own, self._schedule.updates_between_merges, self._pool, ranks.allreduce)
        self._synchronized = True
        traffic = self._merger.message_bytes(self._schedule.rows_in_epoch()) * replicas / learner.words
        report.summary(
            f"Training on {replicas} of {ranks.size} ranks, with {len(self._rank_of_thread)} threads in all; "
            f"a rank merges {traffic:,.0f} bytes for each word that it trains"
        )
        ranks.barrier()

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        """Order round after round, and train this rank's part of each."""
        while progress.chunk_index < self._chunks:
            self._ranks.broadcast_array(np.array([progress.epoch, progress.chunk_index]))
            progress.chunk_index, stats = self._do_round(progress.epoch, progress.chunk_index)
            progress.stats = progress.stats.plus(stats)
            if not keep_going():
                return

    def synchronize(self) -> None:
        """Order a merge of all rows, unless the last round ended with one."""
        if not self._synchronized:
            self._ranks.broadcast_array(np.array([_SYNCHRONIZE, 0]))
            self._merge_all()

    def close(self) -> None:
        """End the threads."""
        self._pool.close()

    def follow(self) -> NoReturn:
        """Do as rank 0 orders, until the run is over. A signal is passed on to it, since it has the checkpoint."""
        order = np.zeros(2, np.int64)
        with deferred_signals() as signals:
            while True:
                self._ranks.broadcast_array(order)
                epoch, index = order.tolist()
                if epoch == _SYNCHRONIZE:
                    self._merge_all()
                else:
                    self._do_round(epoch, index, signals)

    def _do_round(self, epoch: int, index: int, signals: Sequence[int] = ()) -> tuple[int, TrainStats]:
        """Train and merge one round, and return the index of the next chunk and the totals of all ranks."""
        round_ = self._schedule.round_at(index)
        owners = self._rank_of_thread
        own = [each for each in round_.chunks if owners[each % len(owners)] == self._ranks.rank]
        queue = ChunkQueue.of(epoch, own)
        self._pool.map(lambda _, worker: worker(queue), self._workers)
        totals = np.array([*queue.stats, *(each in signals for each in STOP_SIGNALS)])
        self._ranks.allreduce(totals)
        self._merger.merge(round_.rows)
        self._synchronized = round_.merges_all
        words, predictions, loss, *signalled = totals.tolist()
        for number, heard in zip(STOP_SIGNALS, signalled, strict=True):
            if heard and not self._ranks.rank:
                signal.raise_signal(number)
        return round_.chunks.stop, TrainStats(int(words), int(predictions), loss)

    def _merge_all(self) -> None:
        self._merger.merge(self._schedule.all_rows)
        self._synchronized = True

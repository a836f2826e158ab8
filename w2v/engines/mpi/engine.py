"""The engine of `-mpi 1`: a replica on each rank, which its threads train without locks."""

import functools
import signal
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from w2v import machine, report
from w2v.engines.engine import Progress
from w2v.engines.mpi.ranks import Ranks
from w2v.engines.replicas.crew import Crew
from w2v.engines.replicas.merger import Merger
from w2v.engines.replicas.schedule import Schedule, most_replicas
from w2v.models.learner import Tally
from w2v.models.word2vec.learner import Word2Vec
from w2v.signals import STOP_SIGNALS, deferred_signals

_SETTLE = -1
"""In an order, in place of the epoch."""


def own_threads(ranks: Ranks, workers: int) -> int:
    """Ranks that may run on the same cores divide them."""
    cpus = machine.own_cpus()
    sharing = sum(host == ranks.host and bool(theirs & cpus) for host, theirs in ranks.collect((ranks.host, cpus)))
    return max(1, min(workers, machine.hardware_cores() // sharing))


class Distributed:
    """Made on every rank at once. On rank 0 it is an `Engine` that orders each round, and the others `follow`."""

    def __init__(self, learner: Word2Vec, ranks: Ranks) -> None:
        self._ranks, self._chunks, weights = ranks, learner.chunks, learner.weights
        neighbours = ranks.collect(ranks.host).count(ranks.host)
        machine.require_memory(
            2 * neighbours * sum(matrix.nbytes for matrix in weights.matrices),
            f"-mpi 1, with two copies of the model for each of {neighbours} ranks on this machine,",
            "start fewer ranks on a machine, or lower -size or -max-vocab",
        )
        for matrix in weights.matrices:
            ranks.copy(matrix[:, : weights.size])

        replicas = min(ranks.size, most_replicas(learner))
        threads = min(own_threads(ranks, learner.settings.workers), max(1, learner.most_workers // replicas))
        threads *= ranks.rank < replicas
        self._takers = np.repeat(np.arange(ranks.size), ranks.collect(threads))
        """A rank for each thread of the job. They take a round's chunks in turn."""

        own = [weights.replica()] if threads else []
        self._crew, self._schedule = Crew(threads), Schedule(learner, replicas, len(self._takers))
        self._workers = [learner.worker(threads, own[0]) for _ in range(threads)]
        self._merger = Merger(weights, own, self._schedule.uses, self._schedule.writes, self._crew, ranks.add_up)
        self._settled = True
        traffic = self._schedule.rows_in_epoch() * self._merger.row_bytes * replicas / learner.words
        report.summary(
            f"Training on {replicas} of {ranks.size} ranks, with {len(self._takers)} threads in all; "
            f"a rank merges {traffic:,.0f} bytes for each word that it trains"
        )
        ranks.wait_for_all()

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        while progress.place < self._chunks:
            self._ranks.copy(np.array([progress.epoch, progress.place]))
            progress.place, tally = self._do_round(progress.epoch, progress.place)
            progress.tally = progress.tally.plus(tally)
            if not keep_going():
                return

    def settle(self) -> None:
        if not self._settled:
            self._ranks.copy(np.array([_SETTLE, 0]))
            self._merge_all()

    def close(self) -> None:
        self._crew.close()

    def follow(self) -> NoReturn:
        """Do as rank 0 orders, until the run is over. A signal is passed on to it, since it has the checkpoint."""
        order = np.zeros(2, np.int64)
        with deferred_signals() as signals:
            while True:
                self._ranks.copy(order)
                epoch, place = order.tolist()
                if epoch == _SETTLE:
                    self._merge_all()
                else:
                    self._do_round(epoch, place, signals)

    def _do_round(self, epoch: int, place: int, signals: Sequence[int] = ()) -> tuple[int, Tally]:
        """Returns the next place, and the tally of all ranks."""
        round_ = self._schedule.round_at(place)
        own = [each for each in round_.places if self._takers[each % len(self._takers)] == self._ranks.rank]
        tallies = self._crew.map(lambda member, each: self._workers[member](epoch, each), own)
        news = np.array([*functools.reduce(Tally.plus, tallies, Tally()), *(each in signals for each in STOP_SIGNALS)])
        self._ranks.add_up(news)
        self._merger.merge(round_.rows)
        self._settled = round_.merges_all
        words, predictions, loss, *signalled = news.tolist()
        for number, heard in zip(STOP_SIGNALS, signalled, strict=True):
            if heard and not self._ranks.rank:
                signal.raise_signal(number)
        return round_.places.stop, Tally(int(words), int(predictions), loss)

    def _merge_all(self) -> None:
        self._merger.merge(self._schedule.all_rows)
        self._settled = True

"""The engine of `-deterministic 1`: a replica for each thread, so that no thread sees another's timing."""

import functools
from collections.abc import Callable

from w2v import machine, report
from w2v.engines.engine import Engine, Progress
from w2v.engines.replicas.crew import Crew
from w2v.engines.replicas.merger import Merger
from w2v.engines.replicas.schedule import Schedule, most_replicas
from w2v.engines.threads import Threads
from w2v.models.learner import Tally
from w2v.models.word2vec.learner import Word2Vec


def start_deterministic(learner: Word2Vec) -> Engine:
    """The replicas follow from `-threads` and the corpus. This machine's cores decide only who trains them."""
    settings = learner.settings
    replicas = min(settings.asked_threads, most_replicas(learner))
    if not settings.threads:
        report.summary(f"These bytes depend on the number of threads; -threads {settings.asked_threads} repeats them")
    if replicas == 1:
        return Threads(learner, 1)
    machine.require_memory(
        (replicas + 1) * sum(matrix.nbytes for matrix in learner.weights.matrices),
        f"-deterministic 1, with the model and {replicas} copies of it,",
        "lower -threads",
    )
    return Deterministic(learner, replicas, min(replicas, settings.workers))


class Deterministic:
    def __init__(self, learner: Word2Vec, replicas: int, threads: int) -> None:
        self._chunks, self._resumable = learner.chunks, bool(learner.settings.checkpoint)
        self._crew, self._schedule = Crew(threads), Schedule(learner, replicas, replicas)
        copies = [learner.weights.replica() for _ in range(replicas)]
        self._workers = [learner.worker(1, copy) for copy in copies]
        self._merger = Merger(learner.weights, copies, self._schedule.uses, self._schedule.writes, self._crew)

    def run(self, progress: Progress, keep_going: Callable[[], bool]) -> None:
        while progress.place < self._chunks:
            round_ = self._schedule.round_at(progress.place)
            train = functools.partial(self._train, progress.epoch, round_.places)
            tallies = self._crew.map(train, range(len(self._workers)))
            self._merger.merge(round_.rows)
            progress.place, progress.tally = round_.places.stop, functools.reduce(Tally.plus, tallies, progress.tally)
            if not keep_going() and (round_.merges_all or not self._resumable):
                return

    def settle(self) -> None:
        """A merge out of turn would change the bytes, so a run that may be saved stops only where all is merged."""

    def close(self) -> None:
        self._crew.close()

    def _train(self, epoch: int, places: range, member: int, replica: int) -> Tally:
        own = places[replica :: len(self._workers)]
        return functools.reduce(Tally.plus, (self._workers[replica](epoch, place) for place in own), Tally())

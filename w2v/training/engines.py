"""Choosing who reads and who trains for a run. The rarer engines are imported only when a run asks for them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from w2v import report
from w2v.corpus.counting import Counter, count_words
from w2v.engines.mpi.ranks import world
from w2v.engines.threads import Threads
from w2v.learner import Engine, Learner
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.settings.corpus import Counting
from w2v.settings.training import Engines
from w2v.system import machine


def uses_ranks(settings: Engines) -> bool:
    """Return whether other processes take part in this run."""
    return settings.mpi and world().size > 1


def choose_engine(settings: Engines) -> Callable[[Any], Engine]:
    """Return what starts the engine for a learner. An engine that cannot do this run is refused here, at once."""
    if (
        "mpi" in settings.flags()
        and "mpi" not in settings.given
        and machine.launch().among_others
        and machine.launch().first_here
    ):
        report.warning("each process of this job trains on its own; pass -mpi 1 to train one model, or -mpi 0")
    if isinstance(settings, Word2VecSettings) and settings.device == "cuda":
        from w2v.models.word2vec.cuda.engine import prepare

        return prepare(settings)
    if uses_ranks(settings):
        from w2v.engines.mpi.engine import Distributed

        return lambda learner: Distributed(learner, world(), settings.workers)
    if settings.deterministic:
        return partial(_start_deterministic, settings)
    return lambda learner: Threads(learner, min(settings.workers, learner.max_workers))


def _start_deterministic(settings: Engines, learner: Learner) -> Engine:
    """Start as many replicas as `-threads` asks for. This machine's cores decide only who trains them."""
    from w2v.engines.replicas.deterministic import Deterministic
    from w2v.engines.replicas.schedule import max_replicas

    replicas = min(settings.asked_threads, max_replicas(learner))
    if not settings.threads:
        report.summary(f"These bytes depend on the number of threads; -threads {settings.asked_threads} repeats them")
    if replicas == 1:
        return Threads(learner, 1)
    return Deterministic(learner, replicas, min(replicas, settings.workers), bool(settings.checkpoint))


def choose_counter(settings: Counting, paths: Sequence[str]) -> Counter:
    """Return what counts the corpus's words: this process, or under `-mpi 1` all ranks together."""
    if not (isinstance(settings, Engines) and settings.mpi):
        return count_words
    from w2v.training.cluster import count_in_shares

    return partial(count_in_shares, paths, settings)

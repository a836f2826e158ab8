"""Choosing who reads and who trains for a run. The rarer engines are imported only when a run asks for them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from w2v import report
from w2v.corpus.corpus import Corpus
from w2v.corpus.counting import Counter, count_words
from w2v.engines.mpi.ranks import world
from w2v.engines.threads import Threads
from w2v.errors import UsageError
from w2v.learner import Engine, Learner, Replicable
from w2v.settings.corpus import Counting
from w2v.settings.general import Resources
from w2v.settings.training import Replicas
from w2v.system import machine

R = TypeVar("R", bound=Replicable)

_NOTICEABLE_WORDS = 5_000_000
"""A run that sees fewer words is over too soon for its number of threads to matter."""


def start_threads(settings: Resources, learner: Learner) -> Engine:
    """Start the default engine, with as many threads as the settings ask for and the learner can use."""
    threads = min(settings.workers, learner.max_workers)
    if threads < settings.workers and learner.words * learner.epochs >= _NOTICEABLE_WORDS:
        report.summary(f"Training on {threads} of {settings.workers} threads; more would harm a run of this size")
    return Threads(learner, threads)


def make_learner(settings: Replicas, make: Callable[[Corpus], R], corpus: Corpus) -> R:
    """Return `make(corpus)`. Under `-mpi 1` every rank makes one at the same time, so `make` has to pickle."""
    if _uses_ranks(settings):
        from w2v.training.cluster import order_learner

        order_learner(make, corpus)
    return make(corpus)


def _uses_ranks(settings: Replicas) -> bool:
    """Return whether other processes take part in this run."""
    return settings.mpi and world().size > 1


def choose_engine(settings: Replicas) -> Callable[[Any], Engine]:
    """Return what starts the engine for a `Replicable` learner."""
    if "mpi" not in settings.given and machine.launch().among_others:
        raise UsageError(
            "this is one of several processes of an MPI launcher, and each would train on its own; "
            "pass -mpi 1 to train one model, or -mpi 0 if they are separate runs"
        )
    if _uses_ranks(settings):
        from w2v.engines.mpi.engine import Distributed

        return lambda learner: Distributed(learner, world(), settings.workers)
    if settings.deterministic:
        return partial(_start_deterministic, settings)
    return partial(start_threads, settings)


def _start_deterministic(settings: Replicas, learner: Replicable) -> Engine:
    """Start as many replicas as `-threads` asks for. This machine's cores decide only who trains them."""
    from w2v.engines.replicas.deterministic import Deterministic
    from w2v.engines.replicas.schedule import max_replicas

    replicas = min(settings.asked_threads, max_replicas(learner))
    if not settings.threads:
        repeating = f"{settings.spelled('threads')} {settings.asked_threads}"
        report.summary(f"These bytes depend on the number of threads; {repeating} repeats them")
    if replicas == 1:
        return Threads(learner, 1)
    return Deterministic(learner, replicas, min(replicas, settings.workers), bool(settings.checkpoint))


def choose_counter(settings: Counting, paths: Sequence[str]) -> Counter:
    """Return what counts the corpus's words: this process, or under `-mpi 1` all ranks together."""
    if not (isinstance(settings, Replicas) and settings.mpi):
        return count_words
    from w2v.training.cluster import count_in_shares

    return partial(count_in_shares, paths, settings)

"""Who reads and who trains for a run."""

from collections.abc import Callable, Sequence
from functools import partial

from w2v import machine, report
from w2v.corpus.counting import Counter, count_words
from w2v.engines.engine import Engine
from w2v.engines.mpi.ranks import world
from w2v.engines.threads import Threads
from w2v.models.word2vec.learner import Word2Vec
from w2v.settings.corpus import Counting
from w2v.settings.word2vec import Word2VecSettings


def choose_engine(settings: Word2VecSettings) -> Callable[[Word2Vec], Engine]:
    """What starts the engine. Called before the corpus is read, to refuse at once one that cannot do this run."""
    if "mpi" not in settings.given and machine.launch().among_others and machine.launch().first_here:
        report.warning("each process of this job trains on its own; pass -mpi 1 to train one model, or -mpi 0")
    if settings.device == "cuda":
        from w2v.engines.cuda.engine import prepare

        return prepare(settings)
    if settings.mpi and world().size > 1:
        from w2v.training.cluster import start_ranks

        return start_ranks
    if settings.deterministic:
        from w2v.engines.replicas.deterministic import start_deterministic

        return start_deterministic
    return lambda learner: Threads(learner, min(settings.workers, learner.most_workers))


def choose_counter(settings: Counting, paths: Sequence[str]) -> Counter:
    if not getattr(settings, "mpi", False):
        return count_words
    from w2v.training.cluster import count_in_shares

    return partial(count_in_shares, paths, settings)

"""Which engine a word2vec run gets."""

from collections.abc import Callable

from w2v.engines.engine import Engine
from w2v.engines.threads import Threads
from w2v.models.word2vec.learner import Word2Vec
from w2v.settings.word2vec import Word2VecSettings


def choose_engine(settings: Word2VecSettings) -> Callable[[Word2Vec], Engine]:
    """What starts the engine. Called before the corpus is read, to refuse at once one that cannot do this run."""
    if settings.device == "cuda":
        from w2v.engines.cuda.engine import prepare

        return prepare(settings)
    return lambda learner: Threads(learner, min(settings.workers, learner.most_workers))

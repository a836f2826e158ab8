"""The engine of `-device cuda`."""

from collections.abc import Callable

from w2v.engines.engine import Engine
from w2v.errors import Error
from w2v.models.word2vec.learner import Word2Vec
from w2v.settings.word2vec import Word2VecSettings


def prepare(settings: Word2VecSettings) -> Callable[[Word2Vec], Engine]:
    raise Error("this version has no kernel for -device cuda; leave the flag out")

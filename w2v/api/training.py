"""Training from Python, through the same code as `w2v train`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from typing import Any

from w2v import report
from w2v.api.embeddings import Embeddings, embeddings_of
from w2v.corpus.blocks import has_fields
from w2v.corpus.scratch import closing_scratch_files
from w2v.engines.mpi.ranks import world
from w2v.errors import UsageError
from w2v.model import Model
from w2v.settings.word2vec import Word2VecSettings
from w2v.training.cluster import follow
from w2v.training.job import VectorJob
from w2v.training.word2vec import train_word2vec

Path = str | os.PathLike[str]


def train(corpus: Path | Iterable[Path] | Iterable[Iterable[object]], **flags: object) -> Embeddings:
    """Train on files and folders, or on an iterable of token lists, which is read once.

    Flags are those of `w2v train`, as keywords: `min_count=5`. No file is written unless a flag names one, and
    nothing is printed unless `debug` is given. With `mpi=1` every rank calls this and gets the vectors, and only
    rank 0's corpus and flags count.
    """
    settings = Word2VecSettings.parse(flags)
    if settings.train:
        raise UsageError("pass the corpus as the first argument, not as train=")
    messages = report.showing_in_thread(settings.debug) if "debug" in settings.given else nullcontext()

    def run() -> Model:
        paths, sentences = _paths_or_sentences(corpus)
        with VectorJob(settings, paths, settings.output, sentences) as job:
            return train_word2vec(settings, job)

    with messages, closing_scratch_files():
        return embeddings_of(world().run(run, follow) if settings.mpi else run())


def _paths_or_sentences(corpus: Any) -> tuple[list[str], Iterable[Iterable[object]]]:
    """Return the corpus as paths or as sentences, which its first item decides, and refuse what is neither."""
    expected = f"the corpus is a {type(corpus).__name__}; pass a path, several paths, or an iterable of token lists"
    if has_fields(corpus):
        raise UsageError(f'{expected}, such as (text.split() for text in corpus["text"])')
    try:
        items: Iterator[Any] = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    except TypeError:
        raise UsageError(expected) from None
    first = next(items, ())
    if not isinstance(first, str | os.PathLike):
        return [], chain([first], items)
    if isinstance(first, str) and first is not corpus and len(first.split()) > 1 and not os.path.exists(first):
        raise UsageError(f"{first[:60]!r} is no file; pass each sentence as a list of tokens, such as line.split()")
    paths = [first, *items]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UsageError(f"the corpus starts with the path {first!r}, but not all of it is paths; pass only one kind")
    return [os.fspath(path) for path in paths], ()

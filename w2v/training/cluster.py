"""A run with `-mpi 1`. Rank 0 goes the way of a single process, and calls on the others to read and to train."""

from collections.abc import Iterable, Sequence
from typing import NoReturn

import numpy as np

from w2v import report
from w2v.corpus.corpus import encode
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.shares import plan_shares, share_blocks
from w2v.corpus.table import WordTable
from w2v.engines.engine import Engine
from w2v.engines.mpi.engine import Distributed, own_threads
from w2v.engines.mpi.ranks import world
from w2v.engines.mpi.reading import count_together
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights
from w2v.settings.corpus import Counting


def count_in_shares(
    paths: Sequence[str], settings: Counting, blocks: Iterable[bytes], workers: int, tokens: ScratchArray | None
) -> WordTable:
    """With the first two, a `Counter`. `blocks` is the whole text, which rank 0 reads if it cannot be shared out."""
    ranks = world()
    shares = plan_shares(paths, settings.encoding, ranks.size)
    ranks.share((settings, shares or [[]] * ranks.size, tokens is not None))
    own = share_blocks(shares[0], settings) if shares else blocks
    return count_together(ranks, own, own_threads(ranks, workers), tokens)


def start_ranks(learner: Word2Vec) -> Engine:
    weights = learner.weights
    unfrozen = None if weights.trainable_parts is weights.parts else weights.trainable_parts
    world().share((learner.settings, learner.vocabulary, unfrozen))
    return Distributed(learner, world())


def follow() -> NoReturn:
    """The other side of the two functions above. It ends when rank 0 does, at whatever point that is."""
    ranks = world()
    with report.muted():
        settings, shares, keeps_tokens = ranks.share()
        tokens = ScratchArray(np.int32, settings.temp_dir) if keeps_tokens else None
        threads = own_threads(ranks, settings.workers)
        table = count_together(ranks, share_blocks(shares[ranks.rank], settings), threads, tokens)

        settings, vocabulary, unfrozen = ranks.share()
        assert tokens is not None
        corpus = encode(table, tokens, vocabulary)
        del table
        weights = new_weights(settings, vocabulary)
        weights.trainable_parts = unfrozen or weights.parts
        Distributed(Word2Vec(settings, corpus, weights), ranks).follow()

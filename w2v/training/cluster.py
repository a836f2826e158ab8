"""A run with `-mpi 1`. Rank 0 goes the way of a single process, and calls on the others to read and to train."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import NoReturn

import numpy as np

from w2v import report
from w2v.corpus.corpus import Corpus, encode
from w2v.corpus.counting import count_words
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.shares import plan_shares, share_blocks
from w2v.corpus.table import WordTable
from w2v.engines.mpi.engine import Distributed, own_threads
from w2v.engines.mpi.ranks import Ranks, world
from w2v.learner import Learner
from w2v.settings.corpus import Counting

_BLOCK_TOKENS = 1 << 20


def count_in_shares(
    paths: Sequence[str], settings: Counting, blocks: Iterable[bytes], workers: int, tokens: ScratchArray | None
) -> WordTable:
    """Count the corpus on all ranks, as rank 0. With the first two arguments bound, this is a `Counter`.

    `blocks` is the whole text, which rank 0 reads alone if it cannot be shared out.
    """
    ranks = world()
    shares = plan_shares(paths, settings.encoding, ranks.size)
    ranks.broadcast((settings, shares or [[]] * ranks.size, tokens is not None))
    own = share_blocks(shares[0], settings) if shares else blocks
    return _count_together(ranks, own, own_threads(ranks, workers), tokens)


def order_learner(make: Callable[[Corpus], Learner], corpus: Corpus) -> None:
    """Tell the other ranks to make the same learner as rank 0. Its engine then gives them rank 0's parameters."""
    world().broadcast((make, corpus.vocabulary))


def follow() -> NoReturn:
    """Do the other ranks' side of the two functions above, and then train. It ends whenever rank 0 does."""
    ranks = world()
    with report.muted():
        settings, shares, keeps_tokens = ranks.broadcast()
        tokens = ScratchArray(np.int32, settings.temp_dir) if keeps_tokens else None
        threads = own_threads(ranks, settings.workers)
        table = _count_together(ranks, share_blocks(shares[ranks.rank], settings), threads, tokens)

        make, vocabulary = ranks.broadcast()
        assert tokens is not None
        corpus = encode(table, tokens, vocabulary)
        del table
        with closing(Distributed(make(corpus), ranks, settings.workers)) as engine:
            engine.follow()


def _count_together(ranks: Ranks, share: Iterable[bytes], workers: int, tokens: ScratchArray | None) -> WordTable:
    """Return on every rank the very table and ids that one process would make of all the shares in their order.

    With all the ids, any rank can train any chunk. So uneven shares do not make for uneven work, and a checkpoint's
    position means the same to any number of ranks. An id is 4 bytes, once; merging a word's changes takes far more.
    """
    own_tokens = None if tokens is None else ScratchArray(np.int32, tokens.folder)
    with report.withheld_warnings() as warnings:
        own_table = count_words(share, workers, own_tokens)
    ranks.barrier()
    _warn_once(ranks.allgather(warnings))

    table = WordTable()
    with report.meter("Exchanging words") as meter:
        for rank, length in enumerate(ranks.allgather(len(own_tokens or ()))):
            ids = table.merge(ranks.broadcast(own_table, rank))
            for start in range(0, length, _BLOCK_TOKENS):
                assert tokens is not None and own_tokens is not None
                block = ids.take(own_tokens.read(start, start + _BLOCK_TOKENS)) if rank == ranks.rank else None
                tokens.append(ranks.broadcast(block, rank))
                meter.update(len(tokens))
    return table


def _warn_once(warnings: list[list[str]]) -> None:
    """Give each warning once, however many ranks had it."""
    for message in dict.fromkeys(message for own in warnings for message in own):
        shares = sum(message in own for own in warnings)
        report.warning(f"in {shares} of the {len(warnings)} ranks' shares: {message}")

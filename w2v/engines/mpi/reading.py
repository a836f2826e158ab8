"""Reading a corpus in shares, into the very table and ids that one process would make of it."""

from collections.abc import Iterable

import numpy as np

from w2v import report
from w2v.corpus.counting import count_words
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.table import WordTable
from w2v.engines.mpi.ranks import Ranks

_BLOCK_TOKENS = 1 << 20


def count_together(ranks: Ranks, share: Iterable[bytes], workers: int, tokens: ScratchArray | None) -> WordTable:
    """`count_words` of all the ranks' shares in their order, for every rank.

    With all the ids, any rank can train any chunk. So uneven shares do not make for uneven work, and a checkpoint's
    place means the same to any number of ranks. An id is 4 bytes, once; merging a word's changes takes far more.
    """
    own_tokens = None if tokens is None else ScratchArray(np.int32, tokens.folder)
    with report.withheld_warnings() as warnings:
        own_table = count_words(share, workers, own_tokens)
    ranks.wait_for_all()
    _warn_once(ranks.collect(warnings))

    table = WordTable()
    with report.meter("Exchanging words") as meter:
        for rank, length in enumerate(ranks.collect(len(own_tokens or ()))):
            ids = table.merge(ranks.share(own_table, rank))
            for start in range(0, length, _BLOCK_TOKENS):
                assert tokens is not None and own_tokens is not None
                block = ids.take(own_tokens.read(start, start + _BLOCK_TOKENS)) if rank == ranks.rank else None
                tokens.append(ranks.share(block, rank))
                meter.update(len(tokens))
    return table


def _warn_once(warnings: list[list[str]]) -> None:
    for message in dict.fromkeys(message for own in warnings for message in own):
        shares = sum(message in own for own in warnings)
        report.warning(f"in {shares} of the {len(warnings)} ranks' shares: {message}")

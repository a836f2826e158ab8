"""A run with `-mpi 1`. Rank 0 goes the way of a single process, and calls on the others to read and to train."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import NoReturn

from w2v import report
from w2v.corpus.corpus import Corpus, encode
from w2v.corpus.counting import ScannedText, count_words
from w2v.corpus.shares import plan_shares, share_blocks
from w2v.corpus.table import WordTable
from w2v.engines.mpi.engine import Distributed, own_threads
from w2v.engines.mpi.ranks import Ranks, world
from w2v.learner import Replicable
from w2v.settings.corpus import Counting

_BLOCK_TOKENS = 1 << 20


def count_in_shares(
    paths: Sequence[str], settings: Counting, blocks: Iterable[bytes], workers: int, text: ScannedText | None
) -> WordTable:
    """Count the corpus on all ranks, as rank 0. With the first two arguments bound, this is a `Counter`.

    `blocks` is the whole text, which rank 0 reads alone if it cannot be shared out.
    """
    ranks = world()
    shares = None if settings.is_table else plan_shares(paths, settings.encoding, ranks.size)
    ranks.broadcast(follow)
    ranks.broadcast((settings, shares or [[]] * ranks.size, text is not None, text is not None and text.keeps_lines))
    own = share_blocks(shares[0], settings) if shares else blocks
    return _count_together(ranks, own, own_threads(ranks, workers), text)


def order_learner(make: Callable[[Corpus], Replicable], corpus: Corpus) -> None:
    """Tell the other ranks to make the same learner as rank 0. Its engine then gives them rank 0's parameters."""
    world().broadcast((make, corpus.vocabulary, corpus.unknown))


def follow() -> NoReturn:
    """Do the other ranks' side of the two functions above, and then train. It ends whenever rank 0 does."""
    ranks = world()
    with report.muted():
        settings, shares, keeps_text, keeps_lines = ranks.broadcast()
        text = ScannedText(settings.temp_dir, keeps_lines) if keeps_text else None
        threads = own_threads(ranks, settings.workers)
        table = _count_together(ranks, share_blocks(shares[ranks.rank], settings), threads, text)

        make, vocabulary, unknown = ranks.broadcast()
        assert text is not None
        corpus = encode(table, text, vocabulary, unknown)
        del table
        with closing(Distributed(make(corpus), ranks, settings.workers)) as engine:
            engine.follow()


def _count_together(ranks: Ranks, share: Iterable[bytes], workers: int, text: ScannedText | None) -> WordTable:
    """Return on every rank the very table and ids that one process would make of all the shares in their order.

    With all the ids, any rank can train any chunk. So uneven shares do not make for uneven work, and a checkpoint's
    position means the same to any number of ranks. An id is 4 bytes, once; merging a word's changes takes far more.
    """
    own_text = None if text is None else ScannedText(text.tokens.folder, text.keeps_lines)
    with report.withheld_warnings() as warnings:
        own_table = count_words(share, workers, own_text)
    ranks.barrier()
    _warn_once(ranks.allgather(warnings))

    table = WordTable()
    with report.meter("Exchanging words") as meter:
        for rank in range(ranks.size):
            ids = table.merge(ranks.broadcast(own_table, rank))
            if text is None or own_text is None:
                continue
            pieces = ((ids.take(block), line_ends) for block, line_ends in own_text.pieces(_BLOCK_TOKENS))
            while piece := ranks.broadcast(next(pieces, None) if rank == ranks.rank else None, rank):
                text.append(*piece)
                meter.update(len(text.tokens))
    return table


def _warn_once(warnings: list[list[str]]) -> None:
    """Give each warning once, however many ranks had it."""
    for message in dict.fromkeys(message for own in warnings for message in own):
        shares = sum(message in own for own in warnings)
        report.warning(f"in {shares} of the {len(warnings)} ranks' shares: {message}")

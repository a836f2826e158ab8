"""The co-occurrence matrix X of a corpus, delivered a band of rows at a time.

Band b of B has the rows b + 1, b + 1 + B, b + 1 + 2B..., so each has its share of frequent and of rare words.
A corpus too long for memory is counted in segments, and all but the last wait in a scratch file. Sums are whole
numbers of a small unit, so they do not depend on how the work was split.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from w2v import report
from w2v.arrays import Doubles, Ids, Ints
from w2v.corpus.cooccurrence.budget import Budget
from w2v.corpus.cooccurrence.segment import Reach, count_rows, read_segment
from w2v.corpus.cooccurrence.spill import SpillList
from w2v.corpus.corpus import Corpus
from w2v.jit.compiler import kernel
from w2v.parallel import ordered_map

R = TypeVar("R")
T = TypeVar("T")

_BAND_ROWS = 1024
_UNIT = math.lcm(*range(1, 23))
"""What a count of 1 is stored as. 1/d is exact up to 22 words apart, and good to five digits up to 1,000."""


class WindowSpec(NamedTuple):
    size: int
    symmetric: bool = True
    """Whether a pair adds to X[later, earlier] as well as to X[earlier, later]."""
    weighted: bool = True
    """Whether a pair at distance d adds 1/d, and not 1."""
    lower: bool = False
    """Whether to leave out the cells above the diagonal, which a symmetric matrix only repeats."""


class Band(NamedTuple):
    """The cells that are not 0, by row and then by column."""

    number: int
    rows: Ids
    columns: Ids
    counts: Doubles


def band_count(words: int) -> int:
    """A small vocabulary has denser rows, so its bands have fewer. An odd stride spreads them over the cache's sets."""
    return math.ceil((words - 1) / min(_BAND_ROWS, 4 * math.sqrt(words))) | 1


def band_rows(band: int, words: int) -> Ints:
    return np.arange(band + 1, words, band_count(words))


def map_bands(function: Callable[[Band], R], corpus: Corpus, window: WindowSpec, budget: Budget) -> Iterator[R]:
    """`function` of each band in turn. It runs on the threads that count."""
    words, tokens = len(corpus.vocabulary), len(corpus.tokens)
    bands, segments = band_count(words), -(-tokens // budget.segment)
    unit = min(_UNIT, 2**58 // tokens) if window.weighted else 1  # A token adds under 2^4 to a cell.
    divisors = np.arange(1, window.size + 1) ** window.weighted
    reach = Reach(np.rint(unit / divisors).astype(np.int64), window.symmetric, window.lower)
    spilled = SpillList(np.int64, 0, budget.folder)

    def counted(number: int, then: Callable[[int, Ints], T]) -> Iterator[T]:
        segment = read_segment(corpus, number * tokens // segments, (number + 1) * tokens // segments, window.size)
        count = partial(count_rows, segment, reach=reach)
        results = ordered_map(lambda band: then(band, count(band_rows(band, words))), range(bands), budget.threads)
        for band, result in enumerate(results):
            meter.update((number * bands + band + 1) * corpus.words // (segments * bands))
            yield result

    def finish(band: int, last: Ints) -> R:
        earlier = (spilled[index].reshape(-1, 2) for index in range(band, len(spilled), bands))
        keys, sums = _summed(chain([last], earlier)).T
        rows, columns = (part.astype(np.int32) for part in np.divmod(keys, words))
        return function(Band(band, rows, columns, sums / unit))

    with report.meter("Counting pairs", corpus.words) as meter:
        for number in range(segments - 1):
            for cells in counted(number, lambda _, cells: cells):
                spilled.append(cells.ravel())
        yield from counted(segments - 1, finish)


def _summed(pieces: Iterable[Ints]) -> Ints:
    """Pieces are merged when they outgrow the sum so far, which bounds both the memory and the repeated work."""
    held: list[Ints] = []
    length = 0
    for piece in pieces:
        if held and length > 2 * len(held[0]):
            held = [_merged(held)]
            length = len(held[0])
        held.append(piece)
        length += len(piece)
    return _merged(held)


def _merged(pieces: list[Ints]) -> Ints:
    """Lines of (key, sum) in order of key, with each key once."""
    cells = np.concatenate(pieces)
    cells = cells.take(np.argsort(cells[:, 0]), axis=0)
    return cells[: _add_equal_keys(cells)]


@kernel
def _add_equal_keys(cells: Ints) -> int:
    kept = 0
    for index in range(len(cells)):
        if kept and cells[index, 0] == cells[kept - 1, 0]:
            cells[kept - 1, 1] += cells[index, 1]
        else:
            cells[kept, 0], cells[kept, 1] = cells[index, 0], cells[index, 1]
            kept += 1
    return kept

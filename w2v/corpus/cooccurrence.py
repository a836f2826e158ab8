"""The co-occurrence matrix X of a corpus, counted exactly in a fixed amount of memory, some rows at a time.

Partition p of P has the rows p + 1, p + 1 + P, p + 1 + 2P..., so each has its share of frequent and of rare words.
A corpus too long for memory is counted in segments, and the counts of all but the last wait in a scratch file. Sums
are whole numbers of a small unit, so they do not depend on how the work was split.

Within a segment, an index lists where each word occurs. One word's row is then summed in a dense array, which stays
in cache, so there is no hash table and no list of single pairs.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from w2v import report
from w2v.arrays import Doubles, Ids, Ints
from w2v.corpus.corpus import Corpus
from w2v.corpus.spilling import Budget, SpillList
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import prefetch
from w2v.jit.rows import address
from w2v.parallel import WorkerPool, ordered_map

R = TypeVar("R")
T = TypeVar("T")

_PARTITION_ROWS = 1024
_UNIT = math.lcm(*range(1, 23))
"""A count of 1 is stored as this integer, so 1/d is exact up to d = 22, and good to five digits up to 1,000."""
_PREFETCHED_POSITIONS = 8
_TOKENS_PER_COUNTER = 8
"""A thread that indexes has a counter for each word, so it has to get many more tokens than that."""


class WindowSpec(NamedTuple):
    """Which pairs of words count, and how much. The weight 1/d is GloVe's (Pennington et al. 2014)."""

    size: int
    symmetric: bool = True
    """Whether a pair adds to X[later, earlier] as well as to X[earlier, later]."""
    weighted: bool = True
    """Whether a pair at distance d adds 1/d, and not 1."""
    lower: bool = False
    """Whether to leave out the cells above the diagonal, which a symmetric matrix only repeats."""


class Partition(NamedTuple):
    """The cells of one partition that are not 0, by row and then by column."""

    number: int
    rows: Ids
    columns: Ids
    counts: Doubles


def partition_count(words: int) -> int:
    """Return the number of partitions for a vocabulary of this size.

    A small vocabulary has denser rows, so its partitions have fewer. An odd stride spreads them over the cache's sets.
    """
    return math.ceil((words - 1) / min(_PARTITION_ROWS, 4 * math.sqrt(words))) | 1


def partition_rows(partition: int, words: int) -> Ints:
    """Return the rows of X that make up a partition."""
    return np.arange(partition + 1, words, partition_count(words))


def map_partitions(
    function: Callable[[Partition], R], corpus: Corpus, window: WindowSpec, budget: Budget
) -> Iterator[R]:
    """Count the corpus, and yield `function` of each partition in turn. `function` runs on the threads that count."""
    words, tokens = len(corpus.vocabulary), len(corpus.tokens)
    partitions, segments = partition_count(words), -(-tokens // budget.segment)
    unit = min(_UNIT, 2**58 // tokens) if window.weighted else 1  # A token adds under 2^4 to a cell.
    divisors = np.arange(1, window.size + 1) if window.weighted else np.ones(window.size, np.int64)
    weighting = _Weighting(np.rint(unit / divisors).astype(np.int64), window.symmetric, window.lower)
    spilled = SpillList(np.int64, 0, budget.folder)

    def counted(number: int, then: Callable[[int, Ints], T]) -> Iterator[T]:
        bounds = number * tokens // segments, (number + 1) * tokens // segments
        segment = _read_segment(corpus, *bounds, window.size, budget.threads)

        def count(partition: int) -> T:
            return then(partition, _segment_cells(segment, partition_rows(partition, words), weighting))

        # `ordered_map` runs its first item alone, so the last partition goes first: it has the least work.
        results = ordered_map(count, [partitions - 1, *range(partitions - 1)], budget.threads)
        last = next(results)
        for partition, result in enumerate(chain(results, [last])):
            meter.update((number * partitions + partition + 1) * corpus.words // (segments * partitions))
            yield result

    def finish(partition: int, last: Ints) -> R:
        earlier = (spilled[index].reshape(-1, 2) for index in range(partition, len(spilled), partitions))
        keys, sums = _summed(chain([last], earlier)).T
        rows, columns = (part.astype(np.int32) for part in np.divmod(keys, words))
        return function(Partition(partition, rows, columns, sums / unit))

    with report.meter("Counting pairs", corpus.words) as meter:
        for number in range(segments - 1):
            for places in counted(number, lambda _, cells: spilled.store(cells.ravel())):
                spilled.extend(places)
        yield from counted(segments - 1, finish)


def _summed(pieces: Iterable[Ints]) -> Ints:
    """Return the sum of several arrays of cells.

    Pieces are merged whenever they outgrow the sum so far, which bounds both the memory and the repeated work.
    """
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
    """Return the cells of all pieces as rows of (key, sum), in order of key and with each key once."""
    cells = np.concatenate(pieces)
    cells = cells.take(np.argsort(cells[:, 0]), axis=0)
    return cells[: _add_equal_keys(cells)]


@kernel
def _add_equal_keys(cells: Ints) -> int:
    """Merge neighbouring cells that have the same key, in place, and return how many are left."""
    kept = 0
    for index in range(len(cells)):
        if kept and cells[index, 0] == cells[kept - 1, 0]:
            cells[kept - 1, 1] += cells[index, 1]
        else:
            cells[kept, 0], cells[kept, 1] = cells[index, 0], cells[index, 1]
            kept += 1
    return kept


class _Weighting(NamedTuple):
    """A `WindowSpec` in the form that the kernels take."""

    weights: Ints
    """A pair at distance d adds `weights[d - 1]`."""
    left: bool
    """Whether earlier words are contexts too."""
    lower: bool
    """Whether cells above the diagonal are left out."""


class _Segment(NamedTuple):
    """A part of the corpus that fits in memory, with an index of where each word occurs."""

    tokens: Ids
    """The segment with a margin on each side, whose words serve only as contexts."""
    starts: Ints
    positions: Ids
    """Word w stands at `positions[starts[w] : starts[w + 1]]`."""


class _Row(NamedTuple):
    """Scratch space for summing one row of X."""

    sums: Ints
    touched: Ids
    """The columns whose sums are not 0."""


def _read_segment(corpus: Corpus, start: int, stop: int, margin: int, threads: int) -> _Segment:
    """Read the tokens from `start` to `stop`, and index them by a counting sort in which each thread takes a part."""
    offset, words = max(start - margin, 0), len(corpus.vocabulary)
    tokens = np.empty(min(stop + margin, len(corpus.tokens)) - offset, np.int32)
    parts = min(threads, 1 + len(tokens) // (_TOKENS_PER_COUNTER * words))
    counters, positions = np.zeros((parts, words), np.int32), np.empty(stop - start, np.int32)
    bounds = np.arange(parts + 1) * len(tokens) // parts
    own = list(pairwise(np.clip(bounds, start - offset, stop - offset).tolist()))
    _count_words(tokens, 0, 0, counters[0])  # Compile both while a signal can interrupt that.
    _list_positions(tokens, 0, 0, counters[0], positions)

    def count(_: int, part: int) -> None:
        corpus.tokens.read_into([(offset + bounds.item(part), tokens[bounds[part] : bounds[part + 1]])])
        _count_words(tokens, *own[part], counters[part])

    with closing(WorkerPool(parts)) as pool:
        pool.map(count, range(parts))
        starts = np.append(0, counters.sum(axis=0).cumsum())
        counters[:] = starts[:-1] + counters.cumsum(axis=0, dtype=np.int32) - counters
        pool.map(lambda _, part: _list_positions(tokens, *own[part], counters[part], positions), range(parts))
    return _Segment(tokens, starts, positions)


def _segment_cells(segment: _Segment, rows: Ints, weighting: _Weighting) -> Ints:
    """Return (row * words + column, sum) for each cell of `rows` that is not 0, in no fixed order."""
    words = len(segment.starts) - 1
    pairs = (segment.starts[rows + 1] - segment.starts[rows]) * 2 * len(weighting.weights)
    cells = np.empty((np.minimum(pairs, words).sum() + 1, 2), np.int64)
    row = _Row(np.zeros(words, np.int64), np.empty(words + 1, np.int32))
    return cells[: _count_rows(segment, rows, weighting, row, cells)]


@kernel
def _count_words(tokens: Ids, first: int, stop: int, counts: Ids) -> None:
    for word in tokens[first:stop]:
        counts[np.uint32(word)] += 1


@kernel
def _list_positions(tokens: Ids, first: int, stop: int, next_places: Ids, positions: Ids) -> None:
    """Write each position from `first` to `stop` to the next place in its word's list."""
    for position in range(first, stop):
        word = np.uint32(tokens[position])
        positions[np.uint32(next_places[word])] = position
        next_places[word] += 1


@kernel
def _count_rows(segment: _Segment, rows: Ints, weighting: _Weighting, row: _Row, cells: Ints) -> int:
    """Write the cells of `rows` to `cells`, and return their number."""
    tokens, starts, positions = segment
    filled = 0
    for word in rows:
        touched = 0
        for index in range(starts[word], starts[word + 1]):
            coming = address(tokens) + 4 * positions[min(index + _PREFETCHED_POSITIONS, len(positions) - 1)]
            prefetch(coming - 32)
            prefetch(coming + 32)
            touched = _add_side(tokens, positions[index], 1, weighting.weights, row, touched)
            if weighting.left:
                touched = _add_side(tokens, positions[index], -1, weighting.weights, row, touched)
        for column in row.touched[:touched]:
            cells[filled, 0], cells[filled, 1] = word * len(row.sums) + column, row.sums[column]
            filled += (column <= word) | (not weighting.lower)
            row.sums[column] = 0
    return filled


@inlined
def _add_side(tokens: Ids, position: int, direction: int, weights: Ints, row: _Row, touched: int) -> int:
    """Add the words on one side of a position, as far as its sentence goes. Return the number of touched columns."""
    for weight in weights:
        position += direction
        if not 0 <= position < len(tokens) or tokens[position] == 0:
            break
        column = np.uint32(tokens[position])
        row.touched[touched] = column
        touched += row.sums[column] == 0
        row.sums[column] += weight
    return touched

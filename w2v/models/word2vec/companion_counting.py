"""Counting the companions of every item exactly, and keeping the strongest.

An item counts once in a line, however often it stands there. An index on disk lists where each item occurs. One item's
companions are then summed in dense arrays, so memory grows neither with the corpus nor with its distinct pairs.
"""

from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import ScratchArray
from w2v.jit.compiler import inlined, kernel
from w2v.models.word2vec.companions import Companions
from w2v.parallel import ordered_map

KEPT = 100
"""An item keeps this many companions by their shares, and as many by their cosines. The two lists overlap."""
KEPT_OF_AN_UPDATE = 20
"""It also keeps the strongest of the newest text alone. Otherwise no new pair could catch up with the old ones."""
_ITEMS_AT_ONCE = 512
_NONE = Companions(np.zeros(0, np.int64), np.zeros(1, np.int64), np.zeros(0, np.int32), *np.zeros((2, 0), np.float32))


class _Index(NamedTuple):
    """Item `i` stands in the lines that start at `tokens[lines[k]]`, for `k` from `starts[i]` to `stops[i]`."""

    tokens: Ids
    starts: Ints
    stops: Ints
    lines: Ints
    sizes: Ids
    """The number of distinct items in each of those lines."""


class _Sums(NamedTuple):
    """Scratch space for one item's companions. All but `touched` are indexed by the companion."""

    lines: Doubles
    shares: Doubles
    last_line: Ints
    is_kept: NDArray[np.bool_]
    touched: Ids
    """The companions so far."""


class _Best(NamedTuple):
    """Scratch space for the companions with the highest scores, best first, and how many of them are kept."""

    items: Ids
    scores: Doubles
    kept: int
    kept_of_an_update: int


def count_companions(corpus: Corpus, old: Companions | None, workers: int) -> Companions:
    """Return the companions in the corpus, added to the `old` ones of a model whose words come first."""
    items, old, folder = len(corpus.vocabulary), old or _NONE, corpus.tokens.folder
    with (
        closing(ScratchArray(np.int64, folder)) as lines,
        closing(ScratchArray(np.int32, folder)) as sizes,
        report.meter("Counting companions", items) as meter,
    ):
        for block in corpus.blocks():  # Writing claims the disk now. A full disk under a memory map is a crash.
            lines.append(block)
            sizes.append(block)
        starts = np.cumsum(np.append([0, 0], corpus.counts[1:-1]))
        index = _Index(corpus.tokens.mapped(), starts, starts.copy(), lines.mapped(True), sizes.mapped(True))
        _index_lines(index, np.full(items, -1), np.empty(items, np.int32))
        item_lines = index.stops - index.starts
        item_lines[: len(old.item_lines)] += old.item_lines
        pieces = []
        for piece in ordered_map(partial(_rows, index, old, item_lines), range(0, items, _ITEMS_AT_ONCE), workers):
            pieces.append(piece)
            meter.update(min(len(pieces) * _ITEMS_AT_ONCE, items))
    lengths, *entries = map(np.concatenate, zip(*pieces, strict=True))
    return Companions(item_lines, np.append(0, np.cumsum(lengths)), *entries)


def _rows(index: _Index, old: Companions, item_lines: Ints, first: int) -> tuple[Ints, Ids, Floats, Floats]:
    """Return for some items from `first` on how many companions each keeps, and then the entries of all those."""
    items = len(item_lines)
    count = min(_ITEMS_AT_ONCE, items - first)
    room = count * (2 * KEPT + KEPT_OF_AN_UPDATE)
    rows = Companions(
        item_lines, np.zeros(count + 1, np.int64), np.empty(room, np.int32), *np.empty((2, room), np.float32)
    )
    sums = _Sums(np.zeros(items), np.zeros(items), np.full(items, -1), np.zeros(items, bool), np.empty(items, np.int32))
    best = _Best(np.empty(KEPT + 1, np.int32), np.empty(KEPT + 1), KEPT, KEPT_OF_AN_UPDATE)
    _count_rows(index, old, first, rows, sums, best)
    used = rows.companion_starts[-1]
    return (
        np.diff(rows.companion_starts),
        rows.companions[:used].copy(),
        rows.companion_lines[:used].copy(),
        rows.companion_shares[:used].copy(),
    )


@kernel
def _index_lines(index: _Index, last_line: Ints, distinct: Ids) -> None:
    """List each line that has two distinct items under each of its items."""
    start = size = 0
    for position, item in enumerate(index.tokens):
        if item == 0:
            for member in distinct[: size if size > 1 else 0]:
                index.lines[index.stops[member]], index.sizes[index.stops[member]] = start, size
                index.stops[member] += 1
            start, size = position + 1, 0
        elif last_line[item] != start:
            last_line[item], distinct[size] = start, item
            size += 1


@kernel
def _count_rows(index: _Index, old: Companions, first: int, rows: Companions, sums: _Sums, best: _Best) -> None:
    """Fill `rows`, whose first is that of the item `first`."""
    filled = 0
    for row in range(len(rows.companion_starts) - 1):
        item, touched = first + row, 0
        for entry in range(index.starts[item], index.stops[item]):
            share = 1 / (index.sizes[entry] - 1)
            for other in index.tokens[index.lines[entry] :]:
                if other == 0:
                    break
                if other != item and sums.last_line[other] != entry:
                    sums.last_line[other] = entry
                    touched = _add(sums, touched, other, 1.0, share)
        if item < len(old.item_lines):
            _keep_best(sums, touched, rows.item_lines, False, best.kept_of_an_update, best)
            for entry in range(old.companion_starts[item], old.companion_starts[item + 1]):
                lines, share = old.companion_lines[entry], old.companion_shares[entry]
                touched = _add(sums, touched, old.companions[entry], lines, share)
        for by_cosine in (False, True):
            _keep_best(sums, touched, rows.item_lines, by_cosine, best.kept, best)
        for other in sums.touched[:touched]:
            if sums.is_kept[other]:
                rows.companions[filled] = other
                rows.companion_lines[filled], rows.companion_shares[filled] = sums.lines[other], sums.shares[other]
                filled += 1
            sums.lines[other], sums.shares[other], sums.is_kept[other] = 0, 0, False
        rows.companion_starts[row + 1] = filled


@inlined
def _add(sums: _Sums, touched: int, companion: int, lines: float, share: float) -> int:
    """Add to a companion's sums, and return the new number of companions."""
    if sums.lines[companion] == 0:
        sums.touched[touched] = companion
        touched += 1
    sums.lines[companion] += lines
    sums.shares[companion] += share
    return touched


@inlined
def _keep_best(sums: _Sums, touched: int, item_lines: Ints, by_cosine: bool, count: int, best: _Best) -> None:
    """Mark as kept the `count` companions with the highest shares or cosines. It is an insertion sort that stops."""
    found = 0
    for other in sums.touched[:touched]:
        score = sums.lines[other] ** 2 / item_lines[other] if by_cosine else sums.shares[other]
        place = found
        while place and touched > count and best.scores[place - 1] < score:
            best.items[place], best.scores[place] = best.items[place - 1], best.scores[place - 1]
            place -= 1
        best.items[place], best.scores[place] = other, score
        found = min(found + 1, count)
    for other in best.items[:found]:
        sums.is_kept[other] = True

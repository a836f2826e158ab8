"""Numbering the nodes of rows of edges, and checking their weights. Words are found as they are in a corpus."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from w2v import report
from w2v.arrays import Doubles, Ints
from w2v.corpus.blocks import LONGEST_WORD_BYTES, SENTENCE_END
from w2v.corpus.counting import find_words
from w2v.corpus.table import LookedUp, Spans, WordTable
from w2v.errors import Error
from w2v.graphs.graph import UNWEIGHTED, Edges
from w2v.graphs.rows import LIKE_A_HEADER, NAME_THE_COLUMNS, Block
from w2v.parallel import ordered_map

_MAX_WEIGHT = 1e100
"""Sums of such weights cannot overflow, whatever -p and -q are."""
_EDGES_FOR_A_LONE_ONE = 100
"""Where edges that touch no other are rarer than this, the first row is hardly one of them by chance."""


def numbered_edges(blocks: Iterable[Block], names: WordTable, workers: int) -> Iterator[Edges]:
    """Yield the edges of each block, and add their nodes to `names`. An edge of weight 0 is left out."""
    done = 0
    with report.meter("Reading", unit="edges") as meter:
        for nodes, weights in ordered_map(partial(_scan, names), blocks, workers):
            pairs = names.add(nodes).reshape(-1, 2)
            if len(weights):
                pairs, weights = pairs[weights > 0], weights[weights > 0]
            yield Edges(pairs[:, 0].copy(), pairs[:, 1].copy(), weights)
            meter.update(done := done + len(pairs))


def refuse_header(parts: list[Edges], names: WordTable) -> None:
    """Refuse a first row such as `person,friend`, which only the whole graph shows to be no edge."""
    is_once, titles = names.counts == 1, names.words(np.arange(len(names))[1:3])
    if len(parts[0].weights) or not is_once[1:3].all() or any(title[0].isdigit() for title in titles):
        return
    lone = sum(np.count_nonzero(is_once[part.sources] & is_once[part.targets]) for part in parts)
    if 0 < lone * _EDGES_FOR_A_LONE_ONE <= sum(len(part.sources) for part in parts):
        raise Error(f"the first row, {' '.join(titles)[:60]!r}, shares no node with any other and {LIKE_A_HEADER}")


def _scan(names: WordTable, block: Block) -> tuple[LookedUp, Doubles]:
    """Return the two nodes of each row of a block, one after the other, and the weights if any row has one."""
    (text, starts, stops), too_long = find_words(block.text)
    if too_long or (b"<" in block.text and SENTENCE_END.encode() in block.text):
        _refuse_unusable_names(block)
    ends = np.flatnonzero(starts == stops)
    lengths = np.diff(ends, prepend=-1) - 1
    firsts, lengths = (ends - lengths)[lengths > 0], lengths[lengths > 0]
    for wrong in np.flatnonzero((lengths < 2) | (lengths > 3))[:1]:
        cause = "has one node, and an edge needs two"
        if lengths[wrong] > 3:
            cause = f"has more than two nodes and a weight; for a table, {NAME_THE_COLUMNS}"
        raise _bad_row(block, starts[firsts[wrong]], cause)
    weights = UNWEIGHTED
    if len(thirds := firsts[lengths == 3] + 2):
        weights = np.ones(len(firsts))
        weights[lengths == 3] = _weights(block, starts[thirds], stops[thirds])
    nodes = (firsts[:, None] + (0, 1)).ravel()
    return names.look_up(Spans(text, starts[nodes], stops[nodes])), weights


def _weights(block: Block, starts: Ints, stops: Ints) -> Doubles:
    """Return the numbers in some ranges of a block, and refuse any that is no weight."""
    fields = [block.text[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
    weights: list[float] = []
    with suppress(ValueError):
        weights.extend(map(float, fields))
    if len(weights) < len(fields):
        cause = "has a weight that is no number; write it as in 1200.5, or put tabs around a name with a space"
        raise _bad_row(block, starts[len(weights)], cause)
    found = np.array(weights)
    for wrong in np.flatnonzero(~((found >= 0) & (found <= _MAX_WEIGHT)))[:1]:
        kind = "a negative weight" if found[wrong] < 0 else f"a weight that is not from 0 to {_MAX_WEIGHT:g}"
        raise _bad_row(block, starts[wrong], f"has {kind}; a weight is an edge's relative chance of being taken")
    return found


def _refuse_unusable_names(block: Block) -> None:
    """Refuse a name that training would not take as a word."""
    at = 0
    for name in block.text.replace(b"\n", b" ").split(b" "):
        if len(name) > LONGEST_WORD_BYTES:
            raise _bad_row(block, at, f"has a name of over {LONGEST_WORD_BYTES:,} bytes; shorten it")
        if name == SENTENCE_END.encode():
            raise _bad_row(block, at, f"has the name {SENTENCE_END}, which ends a line in training; rename it")
        at += len(name) + 1


def _bad_row(block: Block, offset: int, cause: str) -> Error:
    """Return the error for the row that holds the byte at `offset`."""
    before = block.text.count(b"\n", 0, offset)
    row = block.text.split(b"\n")[before].decode().strip()
    return Error(f"{block.place} {block.numbers[before]:,}: {row[:60]!r} {cause}")

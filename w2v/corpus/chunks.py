"""Cutting the corpus into chunks, and their order in each epoch. Neither depends on the number of threads."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from w2v.arrays import Ids, Ints
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import ScratchArray
from w2v.jit.compiler import inlined
from w2v.jit.files import OpenFile, read_at
from w2v.jit.operations import part
from w2v.jit.random import stream_key
from w2v.parallel import once_per_epoch

_MAX_LENGTH = 1 << 13
"""Chunks four times as long shuffle the text less, which costs about a point on analogies."""
_MIN_LENGTH, _MIN_CHUNKS = 1 << 8, 64
_MAX_PRODUCTS = 1 << 29
"""The limit on multiplications in a chunk's scores. They take some tenths of a second, for which a signal waits."""
_MARGIN_WINDOWS = 64
"""A chunk's margin is this many windows long. That still fills one window, unless subsampling drops 63 words in 64."""
_BLOCK_LINES = 1 << 18


class Chunk(NamedTuple):
    """A piece of the corpus that one worker trains at a time."""

    tokens: Ids
    """The chunk with a margin on each side, so that windows reach across its edges."""
    offset: int
    """The position of `tokens[0]` in the corpus."""
    start: int
    stop: int
    """`tokens[start:stop]` are this chunk's own."""
    key: np.uint64
    """The epoch's random stream."""


class EpochOrder(NamedTuple):
    """An epoch's random stream, and the bounds in the corpus of the chunk at each index."""

    key: np.uint64
    starts: Ints
    stops: Ints
    tokens: OpenFile
    margin: int


@inlined
def read_chunk(order: EpochOrder, index: int, buffer: Ids) -> Chunk:
    """Read the chunk at an index of an epoch's order into a buffer of `Chunks.capacity` tokens."""
    start, stop = order.starts[index], order.stops[index]
    offset = max(start - order.margin, 0)
    tokens = part(buffer, 0, min(stop + order.margin, order.tokens.length) - offset)
    read_at(order.tokens, offset, tokens)
    return Chunk(tokens, offset, start - offset, stop - offset, order.key)


class Chunks:
    """The corpus as chunks of about equal `length`, which each epoch takes in a new random order."""

    def __init__(self, corpus: Corpus, window: int, products_per_word: int, seed: int) -> None:
        self.tokens, self._seed = corpus.tokens, seed
        self.length = _chunk_length(len(corpus.tokens), products_per_word)
        self.count = max(1, -(-len(corpus.tokens) // self.length))
        self.margin = min(_MARGIN_WINDOWS * window, corpus.longest_sentence)
        self.capacity = self.length + 2 * self.margin
        self.order = once_per_epoch(self._order_of_epoch)

    def _order_of_epoch(self, epoch: int) -> EpochOrder:
        """Shuffle the chunks for an epoch."""
        key, order = shuffle(self._seed, self.count, epoch)
        whole, rest = divmod(len(self.tokens), self.count)  # A chunk's number times the length could overflow.
        starts, stops = (number * whole + number * rest // self.count for number in (order, order + 1))
        return EpochOrder(key, starts, stops, self.tokens.opened, self.margin)


class LineChunk(NamedTuple):
    """Some whole lines of the corpus. Line `first + i` of the text is `tokens[offsets[i] : offsets[i + 1]]`."""

    tokens: Ids
    offsets: Ints
    first: int
    """The number of the first line, counted from 0 through all files."""
    offset: int
    """The position of `tokens[0]` in the corpus."""


class LineOrder(NamedTuple):
    """An epoch's random stream, the number of the chunk at each index, and where the chunks' lines are."""

    key: np.uint64
    numbers: Ints
    first_lines: Ints
    tokens: OpenFile
    line_offsets: OpenFile


@inlined
def read_lines(order: LineOrder, index: int, tokens: Ids, offsets: Ints) -> LineChunk:
    """Read the chunk at an index of an epoch's order into the arrays of `LineChunks.new_buffers`."""
    first, stop = order.first_lines[order.numbers[index]], order.first_lines[order.numbers[index] + 1]
    own = part(offsets, 0, stop + 1 - first)
    read_at(order.line_offsets, first, own)
    offset = own[0]
    for line in range(len(own)):
        own[line] -= offset
    read_at(order.tokens, offset, part(tokens, 0, own[-1]))
    return LineChunk(part(tokens, 0, own[-1]), own, first, offset)


class LineChunks:
    """A corpus that has kept its lines, as chunks of whole lines, which each epoch takes in a new random order.

    Chunks are about as long as those of `Chunks`, but one that ends in a long line holds all of that line.
    """

    def __init__(self, corpus: Corpus, products_per_word: int, seed: int, max_length: int | None = None) -> None:
        assert corpus.line_offsets is not None, "the corpus must be read with keep_lines"
        self._tokens, self._offsets, self._seed = corpus.tokens, corpus.line_offsets, seed
        self.lines = len(self._offsets) - 1
        length = _chunk_length(len(self._tokens) + self.lines, products_per_word, max_length)
        self._first_lines, starts = _line_bounds(self._offsets, length)
        self.count, self.capacity = len(starts), int(np.diff(starts, append=len(self._tokens)).max(initial=0))
        self.order = once_per_epoch(self._order_of_epoch)

    def new_buffers(self) -> tuple[Ids, Ints]:
        """Return arrays that can hold the tokens and the offsets of any chunk."""
        return np.zeros(self.capacity, np.int32), np.zeros(np.diff(self._first_lines).max(initial=0) + 1, np.int64)

    def in_order(self) -> Iterator[LineChunk]:
        """Yield the chunks in the order of the text. Kernels read an epoch's with `read_lines`."""
        for first, stop in pairwise(self._first_lines.tolist()):
            offsets = self._offsets.read(first, stop + 1)
            tokens = self._tokens.read(offsets.item(0), offsets.item(-1))
            yield LineChunk(tokens, offsets - offsets[0], first, offsets.item(0))

    def _order_of_epoch(self, epoch: int) -> LineOrder:
        key, numbers = shuffle(self._seed, self.count, epoch)
        return LineOrder(key, numbers, self._first_lines, self._tokens.opened, self._offsets.opened)


def _chunk_length(tokens: int, products_per_word: int, max_length: int | None = None) -> int:
    """Return a length at which a chunk is quick to train, and a short corpus still has enough chunks to shuffle."""
    return max(
        1, min(max_length or _MAX_LENGTH, _MAX_PRODUCTS // products_per_word, max(tokens // _MIN_CHUNKS, _MIN_LENGTH))
    )


def shuffle(seed: int, count: int, epoch: int) -> tuple[np.uint64, Ints]:
    """Return an epoch's random stream, and the order in which it takes `count` chunks."""
    key = stream_key(seed, epoch)
    return key, np.random.default_rng(int(key)).permutation(count)


def _line_bounds(offsets: ScratchArray, length: int) -> tuple[Ints, Ints]:
    """Return the first line of each chunk followed by the number of lines, and the first token of each chunk.

    Lines that start within the same `length` tokens form a chunk. Each line counts as one token more, so that a long
    run of empty lines is cut too.
    """
    lines, previous = len(offsets) - 1, -1
    bounds = [np.zeros((2, 0), np.int64)]
    for first in range(0, lines, _BLOCK_LINES):
        numbers = np.arange(first, min(first + _BLOCK_LINES, lines))
        starts = offsets.read(first, first + len(numbers))
        chunks = (starts + numbers) // length
        is_first, previous = np.diff(chunks, prepend=previous) > 0, chunks[-1]
        bounds.append(np.array([numbers[is_first], starts[is_first]]))
    first_lines, starts = np.hstack(bounds)
    return np.append(first_lines, lines), starts

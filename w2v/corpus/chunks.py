"""Cutting the corpus into chunks, and their order in each epoch. Neither depends on the number of threads."""

import functools
from typing import NamedTuple

import numpy as np

from w2v.arrays import Ids, Ints
from w2v.corpus.corpus import Corpus
from w2v.jit.random import stream_key

_MAX_LENGTH = 1 << 13
"""Chunks four times as long shuffle the text less, which costs about a point on analogies."""
_MIN_LENGTH, _MIN_CHUNKS = 1 << 8, 64
_MAX_PRODUCTS = 1 << 29
"""The limit on multiplications in a chunk's scores. They take some tenths of a second, for which a signal waits."""
_MARGIN_WINDOWS = 64
"""A margin of so many windows is enough to fill one, unless subsampling drops 63 words in 64."""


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


class Plan(NamedTuple):
    """An epoch's random stream, and the bounds in the corpus of the chunk at each index."""

    key: np.uint64
    starts: Ints
    stops: Ints


class Chunks:
    """The corpus as chunks of about equal `length`, which each epoch takes in a new random order."""

    def __init__(self, corpus: Corpus, window: int, products_per_word: int, seed: int) -> None:
        self.tokens, self._seed = corpus.tokens, seed
        affordable, shuffled = _MAX_PRODUCTS // products_per_word, max(len(corpus.tokens) // _MIN_CHUNKS, _MIN_LENGTH)
        self.length = max(1, min(_MAX_LENGTH, affordable, shuffled))
        self.count = max(1, -(-len(corpus.tokens) // self.length))
        self.margin = min(_MARGIN_WINDOWS * window, corpus.longest_sentence)
        self.plan = functools.lru_cache(2)(self._plan_epoch)

    def read(self, epoch: int, index: int) -> Chunk:
        """Read the chunk at this index of an epoch's order."""
        key, starts, stops = self.plan(epoch)
        start, stop = starts.item(index), stops.item(index)
        offset = max(start - self.margin, 0)
        return Chunk(self.tokens.read(offset, stop + self.margin), offset, start - offset, stop - offset, key)

    def _plan_epoch(self, epoch: int) -> Plan:
        """Shuffle the chunks for an epoch."""
        key = stream_key(self._seed, epoch)
        order = np.random.default_rng(int(key)).permutation(self.count)
        whole, part = divmod(len(self.tokens), self.count)  # A chunk's number times the length could overflow.
        return Plan(key, *(number * whole + number * part // self.count for number in (order, order + 1)))

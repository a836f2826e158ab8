"""A chunk of the corpus as a list of examples, one for each window. All of a run's randomness is spent here."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Ids
from w2v.corpus.chunks import Chunk
from w2v.jit.compiler import inlined
from w2v.jit.random import below, low_half, next_bits, random_bits
from w2v.sgd.sampling import Thresholds, draw_many


class Sampler(NamedTuple):
    """The tables and settings that decide which examples a chunk gives."""

    keep: Thresholds
    noise: Thresholds
    window: int
    shrinks: bool
    """Whether each position draws its own reach."""
    left: bool
    right: bool
    batch: int
    """The most context words that one example has. A wider window makes several examples."""
    first_always_kept: int
    """Subsampling keeps this word and all after it, so their part of `keep` need never enter the cache."""
    uses_of_a_draw: int


class Windows(NamedTuple):
    """The examples of one chunk."""

    words: Ids
    """The tokens that subsampling kept."""
    bounds: Ids
    """For each example (center, first, stop): `words[first:stop]`, without the center, predict `words[center]`."""
    negatives: Ids
    """The noise words of each example."""


class Window(NamedTuple):
    """One row of `Windows.bounds`."""

    center: int
    first: int
    stop: int


@inlined
def make_windows(sampler: Sampler, chunk: Chunk, windows: Windows) -> tuple[int, int]:
    """Fill `windows` from a chunk. Return the number of examples, and of the chunk's words before subsampling."""
    start = _subsample(sampler, chunk, 0, chunk.start, windows.words, 0)
    stop = _subsample(sampler, chunk, chunk.start, chunk.stop, windows.words, start)
    end = _subsample(sampler, chunk, chunk.stop, len(chunk.tokens), windows.words, stop)
    key = random_bits(~chunk.key, chunk.offset + chunk.start)
    count = _cut_windows(sampler, windows.words[:end], start, stop, key, windows.bounds)
    draw_many(sampler.noise, random_bits(key, 0), windows.negatives[:count], sampler.uses_of_a_draw)
    words = 0
    for position in range(chunk.start, chunk.stop):
        words += chunk.tokens[np.uint64(position)] > 0
    return count, words


@inlined
def _subsample(sampler: Sampler, chunk: Chunk, start: int, stop: int, words: Ids, kept: int) -> int:
    """Append what subsampling keeps of `chunk.tokens[start:stop]` to `words[:kept]`, and return the new length.

    A token's fate depends on its position in the corpus, so two chunks agree about the margin that they share.
    """
    for position in range(start, stop):
        word = words[np.uint64(kept)] = chunk.tokens[np.uint64(position)]
        threshold = sampler.keep[np.uint32(min(word, sampler.first_always_kept))]
        kept += low_half(random_bits(chunk.key, chunk.offset + position)) <= threshold
    return kept


@inlined
def _cut_windows(sampler: Sampler, words: Ids, start: int, stop: int, key: np.uint64, bounds: Ids) -> int:
    """Draw a reach for each center in `words[start:stop]`, write its examples to `bounds`, and return their number."""
    count = 0
    sentence_start = sentence_stop = start
    while sentence_start > 0 and words[sentence_start - 1]:
        sentence_start -= 1
    for center in range(start, stop):
        if not words[center]:
            sentence_start = sentence_stop = center + 1
            continue
        while sentence_stop < len(words) and words[sentence_stop]:
            sentence_stop += 1
        key = next_bits(key)
        reach = 1 + int(below(key, sampler.window)) if sampler.shrinks else sampler.window
        first = max(center - reach * sampler.left, sentence_start)
        last = min(center + reach * sampler.right + 1, sentence_stop)
        unused = last - first - 1
        while unused:
            taken = min(unused, sampler.batch)
            batch_stop = first + taken + (first <= center < first + taken)
            bounds[count, 0], bounds[count, 1], bounds[count, 2] = center, first, batch_stop
            count += 1
            first, unused = batch_stop, unused - taken
    return count


@inlined
def word_at(words: Ids, position: int) -> np.int32:
    """Return the word at `position`, or the last word if that is past the end."""
    return np.int32(words[np.uint64(min(position, len(words) - 1))])


@inlined
def window_of(windows: Windows, example: int) -> Window:
    """Return an example's window."""
    bounds = windows.bounds[np.uint64(example)]
    return Window(int(np.int64(bounds[0])), int(np.int64(bounds[1])), int(np.int64(bounds[2])))

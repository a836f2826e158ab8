"""A chunk of the corpus as a list of predictions to make. All of a run's randomness is spent here."""

from typing import NamedTuple

import numpy as np

from w2v.arrays import Ids
from w2v.models.word2vec.chunks import Chunk
from w2v.models.word2vec.sampling import Thresholds, draw_many
from w2v.native.jit import inlined, kernel
from w2v.native.random import below, low_half, next_bits, random_bits


class Sampler(NamedTuple):
    keep: Thresholds
    noise: Thresholds
    window: int
    shrinks: bool
    """Whether each position draws its own reach."""
    left: bool
    right: bool
    batch: int
    """The most context words that one example has. A wider window makes several examples."""
    first_unthinned: int
    """Subsampling keeps this word and all after it, so their part of `keep` need never enter the cache."""
    uses_of_a_draw: int


class Examples(NamedTuple):
    words: Ids
    """The tokens that subsampling kept."""
    windows: Ids
    """For each example (center, first, stop): `words[first:stop]`, without the center, predict `words[center]`."""
    negatives: Ids
    """The noise words of each example."""


@kernel
def make_examples(sampler: Sampler, chunk: Chunk, examples: Examples) -> tuple[int, int]:
    """Returns the number of examples, and of the chunk's words before subsampling."""
    start = _subsample(sampler, chunk, 0, chunk.start, examples.words, 0)
    stop = _subsample(sampler, chunk, chunk.start, chunk.stop, examples.words, start)
    end = _subsample(sampler, chunk, chunk.stop, len(chunk.tokens), examples.words, stop)
    key = random_bits(~chunk.key, chunk.offset + chunk.start)
    count = _cut_windows(sampler, examples.words[:end], start, stop, key, examples.windows)
    draw_many(sampler.noise, random_bits(key, 0), examples.negatives[:count], sampler.uses_of_a_draw)
    words = 0
    for position in range(chunk.start, chunk.stop):
        words += chunk.tokens[np.uint64(position)] > 0
    return count, words


@inlined
def _subsample(sampler: Sampler, chunk: Chunk, start: int, stop: int, words: Ids, kept: int) -> int:
    """A token's fate depends on its place in the corpus, so two chunks agree about the margin that they share."""
    for position in range(start, stop):
        word = words[np.uint64(kept)] = chunk.tokens[np.uint64(position)]
        threshold = sampler.keep[np.uint32(min(word, sampler.first_unthinned))]
        kept += low_half(random_bits(chunk.key, chunk.offset + position)) <= threshold
    return kept


@inlined
def _cut_windows(sampler: Sampler, words: Ids, start: int, stop: int, key: np.uint64, windows: Ids) -> int:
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
            windows[count, 0], windows[count, 1], windows[count, 2] = center, first, batch_stop
            count += 1
            first, unused = batch_stop, unused - taken
    return count

"""What training leaves out: some occurrences of frequent words (Mikolov et al. 2013b), and some pairs of long lines."""

from dataclasses import replace

import numpy as np

from w2v.arrays import Doubles, Ints
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import ScratchArray

LINE_WINDOW = 50
"""The window of `-context line`. All pairs of a longer line would cost the square of its length, and teach no more."""


def keep_probabilities(counts: Ints, sample: float) -> Doubles:
    """Return the probability that subsampling keeps an occurrence of each word. </s> always stays.

    For a word with share f it is the C tool's √(sample / f) + sample / f, which is not the formula of its paper.
    """
    if not sample:
        return np.ones(len(counts))
    ratio = min(sample, 1.0) * float(counts.sum()) / np.maximum(counts, 1)
    keep: Doubles = np.minimum(np.sqrt(ratio) + ratio, 1.0)
    keep[0] = 1.0
    return keep


def sample_for_small_vocabulary(counts: Ints) -> float:
    """Return the lowest `-sample`, to two digits, that keeps every occurrence of the rarer half of the words.

    Subsampling is meant for the few most frequent words, but in a small vocabulary every word is frequent.
    """
    return float(f"{0.4 * np.median(counts[1:]) / counts.sum():.2g}")


def with_long_lines_shuffled(corpus: Corpus, seed: int) -> Corpus:
    """Return a corpus in which a window of `LINE_WINDOW` holds either the whole line or a random sample of it."""
    if corpus.longest_sentence <= LINE_WINDOW + 1:
        return corpus
    random, tokens = np.random.default_rng(seed), ScratchArray(np.int32, corpus.tokens.folder)
    for block in corpus.blocks():
        ends = np.concatenate([[-1], np.flatnonzero(block == 0), [len(block)]])
        for line in np.flatnonzero(np.diff(ends) - 1 > LINE_WINDOW + 1):
            random.shuffle(block[ends[line] + 1 : ends[line + 1]])
        tokens.append(block)
    return replace(corpus, tokens=tokens)

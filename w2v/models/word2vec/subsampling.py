"""What training leaves out: some occurrences of frequent words (Mikolov et al. 2013b), and some pairs of long lines."""

from dataclasses import replace

import numpy as np

from w2v.arrays import Doubles, Ints
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import ScratchArray
from w2v.settings.general import LONGEST_WINDOW

_SAMPLING_WINDOW = 50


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


def line_window(corpus: Corpus) -> int:
    """Return the window of `-context line`, which holds every line unless one is longer than any window may be.

    All pairs of such lines would cost the square of their length, so a short window then takes a sample of them.
    """
    return LONGEST_WINDOW if corpus.longest_sentence <= LONGEST_WINDOW else _SAMPLING_WINDOW


def with_long_lines_shuffled(corpus: Corpus, seed: int) -> Corpus:
    """Return a corpus in which `line_window` holds either the whole line or a random sample of it."""
    window = line_window(corpus)
    if corpus.longest_sentence <= window:
        return corpus
    random, tokens = np.random.default_rng(seed), ScratchArray(np.int32, corpus.tokens.folder)
    for block in corpus.blocks():
        ends = np.concatenate([[-1], np.flatnonzero(block == 0), [len(block)]])
        for line in np.flatnonzero(np.diff(ends) - 1 > window + 1):
            random.shuffle(block[ends[line] + 1 : ends[line + 1]])
        tokens.append(block)
    return replace(corpus, tokens=tokens)

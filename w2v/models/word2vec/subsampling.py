"""How much of each word subsampling keeps (Mikolov et al. 2013b)."""

import numpy as np

from w2v.arrays import Doubles, Ints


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

"""Vectors of sentences, made from the vectors of their words."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.corpus.blocks import SENTENCE_END
from w2v.vectors.search import unit
from w2v.vectors.word_vectors import WordVectors, shortened, vector_of


class SentenceAverager:
    """Averages the word vectors of one sentence after another, and counts the words that have none."""

    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors
        self.unknown: Counter[str] = Counter()

    def mean(self, words: Iterable[str]) -> Floats:
        """Return the mean of the words' unit vectors, as fastText does, or zeros if there are none.

        Unknown words, zero vectors and `</s>` are left out.
        """
        found, weights = [], []
        for word, count in Counter(word for word in words if word != SENTENCE_END).items():
            if (vector := vector_of(self._vectors, word)) is None:
                self.unknown[word] += count
            elif vector.any():
                found.append(vector)
                weights.append(count)
        if not found:
            return np.zeros(self._vectors.matrix.shape[1], np.float32)
        return np.asarray(np.dot(weights, unit(np.array(found))) / sum(weights), np.float32)

    def warn_of_unknown_words(self) -> None:
        """Give one warning about all the unknown words so far, if there were any."""
        if self.unknown:
            total, examples = self.unknown.total(), (shortened(word) for word, _ in self.unknown.most_common(5))
            report.warning(
                f"unknown words were left out of the means ({total:,} in all), such as {', '.join(examples)}"
            )

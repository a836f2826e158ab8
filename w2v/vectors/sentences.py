"""Vectors of sentences, as weighted means of the vectors of their words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import UsageError
from w2v.vectors.search import blocks, unit
from w2v.vectors.terms import Word, as_word
from w2v.vectors.word_vectors import WordVectors, known_rows, shortened, vector_of

_SMOOTHING = 1e-3
_ZIPF_OFFSET = 2.7
_LEAST_VARIANCE = 1e-6
"""Directions with less than this share of the largest variance are rounding, which whitening must not blow up."""


class Whitening(NamedTuple):
    """What `sif` pooling knows of a vocabulary.

    A word's unit vector is centred and whitened, with each word counting by its share p of the corpus (Yokoi et al.
    2024), and made a unit vector again. Its weight is then 0.001 / (0.001 + p) (Arora, Liang and Ma 2017).
    """

    shares: Doubles
    mean: Doubles
    transform: Doubles

    @classmethod
    def of(cls, vectors: WordVectors, counts: Ints | None) -> "Whitening":
        """Measure a vocabulary. Without `counts` it takes the words to be sorted by count, and applies Zipf's law."""
        matrix = vectors.matrix
        zipf = 1 / (np.arange(1, len(matrix) + 1) + _ZIPF_OFFSET)
        shares = counts.astype(np.float64) if counts is not None and counts.any() else zipf
        shares[known_rows(vectors, [SENTENCE_END])] = 0
        shares /= shares.sum() or 1
        mean, moments = np.zeros(matrix.shape[1]), np.zeros((matrix.shape[1], matrix.shape[1]))
        for rows in blocks(matrix):
            units = unit(matrix[rows]).astype(np.float64)
            mean += shares[rows] @ units
            moments += (shares[rows, None] * units).T @ units
        variances, axes = np.linalg.eigh(moments - np.outer(mean, mean))
        real = variances > max(_LEAST_VARIANCE * variances.max(), 1e-12)
        return cls(shares, mean, axes[:, real] / np.sqrt(variances[real]) @ axes[:, real].T)


class Pooler:
    """Makes the vectors of batches of sentences, and counts the words that have none.

    Without a `whitening`, a sentence's vector is the mean of its words' unit vectors, as in fastText.
    """

    def __init__(self, vectors: WordVectors, whitening: Whitening | None = None) -> None:
        self._vectors, self._whitening = vectors, whitening
        self.unknown: Counter[str] = Counter()

    @classmethod
    def of(cls, vectors: WordVectors, counts: Ints | None, pooling: str) -> "Pooler":
        """Return the pooler for a value of `-pooling`."""
        return cls(vectors, Whitening.of(vectors, counts) if pooling == "sif" else None)

    def embed(self, sentences: Sequence[Sequence[Word]]) -> Floats:
        """Return a row for each sentence.

        Unknown words, zero vectors and `</s>` are left out, and no word gives zeros.
        """
        offsets = np.cumsum([0, *map(len, sentences)])
        numbers: dict[Word, int] = defaultdict(count().__next__)
        try:
            tokens = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sentences)), np.int32, offsets[-1])
        except TypeError:
            raise UsageError("a sentence holds a list or an array; pass each as one flat list of tokens") from None
        table, counted = self._table(numbers, np.bincount(tokens))
        left_out = np.flatnonzero(~counted[tokens])
        lengths = np.diff(offsets - np.searchsorted(left_out, offsets))
        sums = _sums(table, tokens, offsets)
        sums /= np.maximum(lengths, 1).astype(np.float32)[:, None]
        return sums

    def _table(self, tokens: Iterable[Word], uses: Ints) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the weighted vector of each distinct token, and whether it counts towards a mean."""
        vectors, words = self._vectors, list(map(as_word, tokens))
        index = vectors._rows.get
        rows = np.array([index(word, -1) for word in words], np.intp)
        table = vectors.matrix[rows]
        table[(rows < 0) | np.isin(rows, known_rows(vectors, [SENTENCE_END]))] = 0
        for at in np.flatnonzero(rows < 0).tolist():
            if words[at] == SENTENCE_END:
                continue
            if (composed := vector_of(vectors, words[at])) is None:
                self.unknown[words[at]] += int(uses[at])
            else:
                table[at] = composed
        counted, table = table.any(axis=1), unit(table)
        if self._whitening:
            shares, mean, transform = self._whitening
            weights = counted * _SMOOTHING / (_SMOOTHING + np.where(rows < 0, 0, shares[rows]))
            table = unit((table - mean) @ transform) * weights.astype(np.float32)[:, None]
        return table, np.asarray(counted)

    def warn_of_unknown_words(self) -> None:
        """Give one warning about all the unknown words so far, if there were any."""
        if self.unknown:
            total, examples = self.unknown.total(), (shortened(word) for word, _ in self.unknown.most_common(5))
            report.warning(
                f"unknown words were left out of the means ({total:,} in all), such as {', '.join(examples)}"
            )


def _sums(table: Floats, tokens: Ids, offsets: Ints) -> Floats:
    """Return for each range of `tokens` the sum of their rows, added in order."""
    from scipy.sparse import csr_array

    uses = csr_array((np.ones(len(tokens), np.float32), tokens, offsets), (len(offsets) - 1, len(table)))
    sums: Floats = uses @ table
    return sums

"""The matrices that word2vec trains."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from w2v import machine
from w2v.arrays import Floats, Ids
from w2v.corpus.subwords import Parts, bucket_rows, ngram_buckets, whole_words
from w2v.corpus.vocabulary import Vocabulary
from w2v.native.rows import LINE_FLOATS, randomize, round_up, zero_rows
from w2v.settings.word2vec import Word2VecSettings


@dataclass
class Weights:
    """Matrices have padded rows, and no rows where the objective has no use for them."""

    size: int
    inputs: Floats
    """A row for each word, then one for each of `buckets`."""
    outputs: Floats
    nodes: Floats
    buckets: Ids
    """The n-gram buckets in use, in rising order."""
    parts: Parts
    frozen: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, np.bool_))
    """For each row of `inputs`, whether it must stay as it is. Empty if none must."""

    @property
    def composes(self) -> bool:
        return bool(len(self.buckets) or len(self.frozen))


def new_weights(settings: Word2VecSettings, vocabulary: Vocabulary) -> Weights:
    """Random input vectors and zero output vectors, as in the C tool."""
    words = len(vocabulary)
    size = settings.vector_size(words - 1)
    buckets, parts = np.zeros(0, np.int32), whole_words(words)
    if settings.maxn:
        ngrams = ngram_buckets(vocabulary.words, settings.minn, settings.maxn, settings.bucket)
        buckets = np.unique(ngrams.rows)
        parts = bucket_rows(ngrams, buckets)
    rows = (words + len(buckets), words * settings.has_output_vectors, (words - 1) * settings.uses_tree)
    machine.require_memory(
        4 * sum(rows) * round_up(size, LINE_FLOATS),
        f"a model of {words - 1:,} words and size {size:,}",
        "lower -size" + (", -bucket" if settings.maxn else "") + " or -max-vocab, or raise -min-count",
    )
    inputs, outputs, nodes = (zero_rows(count, size) for count in rows)
    randomize(inputs, size, settings.seed)
    return Weights(size, inputs, outputs, nodes, buckets, parts)

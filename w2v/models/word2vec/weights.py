"""The matrices that word2vec trains."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from w2v import machine
from w2v.arrays import Floats, Ids
from w2v.corpus.subwords import Parts, bucket_rows, ngram_buckets, whole_words
from w2v.corpus.vocabulary import Vocabulary
from w2v.native.rows import randomize, zero_rows
from w2v.native.strips import width_of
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
    trainable_parts: Parts
    """The same without the rows that must stay as they are."""

    @property
    def composes(self) -> bool:
        return len(self.buckets) > 0 or self.trainable_parts is not self.parts

    @property
    def matrices(self) -> tuple[Floats, Floats, Floats]:
        return self.inputs, self.outputs, self.nodes

    def replica(self) -> "Weights":
        """The same with matrices of its own."""
        inputs, outputs, nodes = copies = [zero_rows(*matrix.shape) for matrix in self.matrices]
        for copy, matrix in zip(copies, self.matrices, strict=True):
            copy[:] = matrix
        return replace(self, inputs=inputs, outputs=outputs, nodes=nodes)

    def freeze(self, frozen: NDArray[np.bool_]) -> None:
        """Hold these rows of `inputs` fixed."""
        trainable = ~frozen[self.parts.rows]
        offsets = np.concatenate([[0], np.cumsum(trainable)])[self.parts.offsets]
        self.trainable_parts = Parts(offsets, self.parts.rows[trainable])


def new_weights(settings: Word2VecSettings, vocabulary: Vocabulary) -> Weights:
    """Random input vectors and zero output vectors, as in the C tool."""
    words = len(vocabulary)
    size = settings.vector_size(words - 1)
    buckets: Ids = np.zeros(0, np.int32)
    parts = whole_words(words)
    if settings.maxn:
        ngrams = ngram_buckets(vocabulary.words, settings.minn, settings.maxn, settings.bucket)
        buckets = np.unique(ngrams.rows)
        parts = bucket_rows(ngrams, buckets)
    rows = (words + len(buckets), words * settings.has_output_vectors, (words - 1) * settings.uses_tree)
    machine.require_memory(
        4 * sum(rows) * width_of(size).floats,
        f"a model of {words - 1:,} words and size {size:,}",
        "lower -size" + (", -bucket" if settings.maxn else "") + " or -max-vocab, or raise -min-count",
    )
    machine.return_freed_memory()
    inputs, outputs, nodes = (zero_rows(count, width_of(size).floats) for count in rows)
    randomize(inputs, size, settings.seed)
    return Weights(size, inputs, outputs, nodes, buckets, parts, parts)

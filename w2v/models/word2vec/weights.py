"""The matrices that word2vec trains."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats, Ids
from w2v.corpus.subwords import SubwordRows, ngram_buckets, stored_rows, whole_words
from w2v.corpus.vocabulary import Vocabulary
from w2v.jit.rows import copy_rows, randomize, zero_rows
from w2v.jit.strips import width_of
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.system import machine


@dataclass
class Weights:
    """The matrices. They have padded rows, and no rows where the run has no use for them."""

    size: int
    inputs: Floats
    """A row for each word, then one for each of `buckets`."""
    outputs: Floats
    nodes: Floats
    keys: Floats
    """Attention's score for each word at each offset."""
    window: int
    buckets: Ids
    """The n-gram buckets in use, in rising order."""
    parts: SubwordRows
    """For each word, the rows of `inputs` whose mean is its vector."""
    trainable_parts: SubwordRows
    """The same without the rows that must stay as they are."""

    @property
    def composes(self) -> bool:
        """Whether a word's vector is trained in a scratch row, and not in the matrix itself."""
        return len(self.buckets) > 0 or self.trainable_parts is not self.parts

    @property
    def matrices(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The inputs, the outputs, the nodes and the keys."""
        return self.inputs, self.outputs, self.nodes, self.keys

    def replica(self) -> "Weights":
        """Return the same weights with matrices of their own."""
        inputs, outputs, nodes, keys = map(copy_rows, self.matrices)
        return replace(self, inputs=inputs, outputs=outputs, nodes=nodes, keys=keys)

    def rows_of_first(self, words: int) -> NDArray[np.bool_]:
        """Return for each row of `inputs` whether it is a part of one of the first `words` words."""
        is_part = np.zeros(len(self.inputs), np.bool_)
        is_part[self.parts.rows[: self.parts.offsets[words]]] = True
        return is_part

    def freeze(self, frozen: NDArray[np.bool_]) -> None:
        """Hold these rows of `inputs` fixed."""
        trainable = ~frozen[self.parts.rows]
        offsets = np.concatenate([[0], np.cumsum(trainable)])[self.parts.offsets]
        self.trainable_parts = SubwordRows(offsets, self.parts.rows[trainable])


def new_weights(settings: Word2VecSettings, vocabulary: Vocabulary) -> Weights:
    """Return random input vectors and zero output vectors, as in the C tool, or refuse a model too large."""
    words = len(vocabulary)
    size = settings.vector_size(words - 1)
    buckets: Ids = np.zeros(0, np.int32)
    parts = whole_words(words)
    if settings.maxn:
        ngrams = ngram_buckets(vocabulary.words, settings.minn, settings.maxn, settings.bucket)
        buckets, parts = stored_rows(ngrams)
    rows = (words + len(buckets), words if settings.has_output_vectors else 0, words - 1 if settings.uses_tree else 0)
    machine.require_memory(
        4 * sum(rows) * width_of(size).floats,
        f"a model of {words - 1:,} words and size {size:,}",
        settings.remedy(["size", "bucket", "max_vocab"] if settings.maxn else ["size", "max_vocab"], ["min_count"]),
    )
    machine.return_freed_memory()
    inputs, outputs, nodes = (zero_rows(count, width_of(size).floats) for count in rows)
    keys = zero_rows(words if settings.attention else 0, 2 * settings.window)
    span = settings.recipe.start / size**0.5 if settings.recipe.start else None
    randomize(inputs, size, settings.seed, span, settings.workers)
    return Weights(size, inputs, outputs, nodes, keys, settings.window, buckets, parts, parts)

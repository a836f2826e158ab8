"""A whole trained model, as the native format and fastText's hold it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats, Ids, Ints
from w2v.corpus.blocks import LONGEST_WORD_BYTES
from w2v.corpus.ngrams import ngram_hash, ngrams
from w2v.formats.stored import Array, StoredArray, StoredArrays
from w2v.vectors.embeddings import Embeddings


@dataclass(frozen=True)
class Model:
    words: list[str]
    counts: Ints
    settings: Mapping[str, Any]
    """The training flags, and under `model` the kind: `word2vec`, `glove` or `lsa`."""
    arrays: Mapping[str, NDArray[Any]]
    """`vectors`, a finished row for each word, and whatever else the kind has. See docs/formats.md."""
    run: Mapping[str, Any] | None = None
    """In a checkpoint, the position in the run."""

    @property
    def vectors(self) -> Floats:
        return self.arrays["vectors"]

    @property
    def has_subwords(self) -> bool:
        return bool(self.settings.get("maxn"))

    def unread(self, name: str) -> Array:
        """Return an array for reading some rows at a time. A loaded model then reads only those from its file."""
        return self.arrays.unread[name] if isinstance(self.arrays, StoredArrays) else self.arrays[name]

    def check(self) -> None:
        """Refuse a loaded model that is damaged anywhere. Otherwise an array is checked only when it is used."""
        for array in map(self.unread, self.arrays):
            if isinstance(array, StoredArray):
                array.check()

    def finished(self, input_vectors: Floats) -> "Model":
        """This model with the `vectors` that its `-vectors` setting asks for."""
        choice, vectors = self.settings["vectors"], input_vectors
        if choice != "input":
            vectors = self.arrays["outputs"] if choice == "output" else input_vectors + self.arrays["outputs"]
        return replace(self, arrays={"vectors": vectors, **self.arrays})

    def embeddings(self) -> Embeddings:
        return Embeddings(self.words, self.vectors, self)

    def ngram_vectors(self, word: str) -> list[tuple[str, Floats | None]]:
        """List each n-gram of a word with its row, or with None if training never touched that."""
        if not self.has_subwords or is_overlong(word):
            return []
        found = ngrams(word, self.settings["minn"], self.settings["maxn"])
        buckets = np.array([ngram_hash(ngram) % self.settings["bucket"] for ngram in found], np.int32)
        return list(zip(found, self._bucket_vectors(buckets), strict=True))

    def __call__(self, word: str) -> Floats | None:
        """The vector of an unknown word: the mean of its trained n-grams."""
        if self.settings.get("vectors") == "output":  # N-grams have input vectors only, which lie in another space.
            return None
        known = [vector for _, vector in self.ngram_vectors(word) if vector is not None]
        return np.array(np.mean(known, axis=0, dtype=np.float64), np.float32) if known else None

    def _bucket_vectors(self, buckets: Ids) -> list[Floats | None]:
        places, present = buckets.astype(np.intp), np.ones(len(buckets), np.bool_)
        if "buckets" in self.arrays:  # Without the list, there is a row for every bucket.
            stored = self.arrays["buckets"]
            places = np.searchsorted(stored, buckets)
            present = np.searchsorted(stored, buckets, "right") > places
        vectors = np.zeros((len(buckets), self.vectors.shape[1]), np.float32)
        vectors[present] = self.unread("inputs")[len(self.words) + places[present]]
        return [vectors[row] if trained else None for row, trained in enumerate(np.ravel(vectors.any(axis=1)))]


def model_of(embeddings: Embeddings) -> Model:
    """The model behind some vectors, or one of the vectors alone if there is none. Its counts are then 0."""
    if isinstance(embeddings._compose, Model):
        return embeddings._compose
    return Model(embeddings.words, np.zeros(len(embeddings), np.int64), {}, {"vectors": embeddings.matrix})


def is_overlong(word: str) -> bool:
    """Tell whether training would skip this token for its length. Such a token has no n-grams in a query either."""
    return len(word.encode(errors="replace")) > LONGEST_WORD_BYTES

"""A classifier as a `Model`, in the terms of fastText (Joulin et al. 2017), whose files it has to fill.

| Array | Holds |
|---|---|
| `dictionary` | The bytes of each word and then of each label, with LF after each. They need not be UTF-8 |
| `label_counts` | How often training saw each label |
| `inputs` | A row for each word, and then one for each of `buckets`, or without that array for every bucket |
| `outputs` | A row for each label, or with `-loss hs` for each inner node of the tree and one to spare |

A bucket without a row counts towards a line's mean as zeros, unless the setting `pruned` says that it is dropped.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from w2v.arrays import Bytes, Floats, Ints
from w2v.errors import Error
from w2v.model import Array, Derived, LazyArrays, Model
from w2v.vectors.search import Rows

KIND = "supervised"
CENTROIDS = 256


@dataclass(frozen=True)
class Quantized:
    """The `LazyArray` of a matrix after product quantization (Jégou, Douze and Schmid 2011).

    A row is cut into parts of `part_size` columns, and each part is stored as the number of its nearest centroid.
    """

    codes: Bytes
    centroids: Floats
    """For each code, its centroids of all parts side by side."""
    part_size: int
    norms: "Quantized | None" = None
    """Each row's length, as a matrix of one column, if the rows were scaled to length 1 first."""

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.codes), self.centroids.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.centroids.dtype

    @property
    def nbytes(self) -> int:
        return 4 * self.shape[0] * self.shape[1]

    @cached_property
    def whole(self) -> Floats:
        return self[:]

    def __getitem__(self, rows: slice | Rows) -> Floats:
        columns = np.arange(self.shape[1])
        matrix: Floats = self.centroids[self.codes[rows][:, columns // self.part_size], columns]
        return matrix * self.norms[rows] if self.norms else matrix

    def check(self) -> None:
        """Do nothing, since the centroids were checked as they were read."""

    def reordered(self, rows: Rows) -> "Quantized":
        """Return these rows, still quantized."""
        return replace(self, codes=self.codes[rows], norms=self.norms.reordered(rows) if self.norms else None)


def new_model(
    spellings: list[bytes], counts: Ints, labels: int, settings: Mapping[str, Any], arrays: Mapping[str, Array]
) -> Model:
    """Return the model with this dictionary, whose last entries are so many `labels`.

    Word vectors are made on demand.
    """
    words = len(spellings) - labels
    text = b"".join(spelling + b"\n" for spelling in spellings)
    arrays = {"dictionary": np.frombuffer(text, np.uint8), "label_counts": counts[words:], **arrays}
    bare = Model(
        text.decode(errors="backslashreplace").split("\n")[:words], counts[:words], settings, LazyArrays(arrays)
    )
    vectors = Derived((words, arrays["inputs"].shape[1]), lambda: _word_vectors(bare))
    return replace(bare, arrays=LazyArrays({"vectors": vectors, **arrays}))


def with_arrays(model: Model, **arrays: Array) -> Model:
    """Return a model of any kind with a dictionary of bytes, and with these arrays in place of its own."""
    kept = {name: model.unread(name) for name in ("inputs", "outputs", "buckets") if name in model.arrays}
    counts = np.concatenate([model.counts, model.arrays.get("label_counts", model.counts[:0])])
    made = new_model(spellings_of(model), counts, len(counts) - len(model.words), model.settings, kept | arrays)
    return replace(made, name=model.name)


def spellings_of(model: Model) -> list[bytes]:
    """Return the bytes of the words, followed by those of any labels."""
    if "dictionary" not in model.arrays:
        return [word.encode() for word in model.words]
    return model.arrays["dictionary"].tobytes().split(b"\n")[:-1]


def labels_of(model: Model) -> list[bytes]:
    """Return the labels, and refuse a model that is no classifier."""
    if model.kind != KIND:
        raise Error(f"{model.name} holds word vectors and is no classifier; train one with w2v supervised")
    return spellings_of(model)[len(model.words) :]


def is_quantized(model: Model) -> bool:
    """Return whether the model is written as a .ftz."""
    return "inputs" in model.arrays and isinstance(model.unread("inputs"), Quantized)


def _word_vectors(model: Model) -> Floats:
    """Return the mean of each word's own row and those of its character n-grams."""
    words, inputs = len(model.words), model.unread("inputs")
    if not model.has_subwords:
        return inputs[:words]

    from w2v.corpus.subwords import SubwordRows, compose, ngram_buckets  # Other models do without Numba.

    spellings = [word.decode(errors="surrogateescape") for word in spellings_of(model)[:words]]
    offsets, buckets = ngram_buckets(spellings, *model.ngram_lengths(), model.settings["bucket"])
    rows = np.insert(model.bucket_rows(buckets), offsets[:-1], np.arange(words))
    offsets = offsets + np.arange(words + 1)
    present = np.append(0, np.cumsum(rows >= 0))[offsets]
    is_used = np.zeros(inputs.shape[0], np.bool_)
    is_used[rows[rows >= 0]] = True
    parts = SubwordRows(present, (np.cumsum(is_used, dtype=np.int32) - np.int32(1))[rows[rows >= 0]])
    vectors = compose(inputs[np.flatnonzero(is_used)], parts)
    if not model.settings.get("pruned"):
        vectors *= (np.diff(present) / np.diff(offsets))[:, None]
    return vectors

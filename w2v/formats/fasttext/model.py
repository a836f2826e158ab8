"""The arrays of a classifier or a quantized model, which are those of fastText's files (Joulin et al. 2017).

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
from functools import cached_property, partial
from typing import Any

import numpy as np

from w2v.arrays import Bytes, Floats, Ints
from w2v.errors import Error
from w2v.model import CLASSIFIER, Array, Derived, LazyArrays, Model
from w2v.vectors.search import Rows

KIND = CLASSIFIER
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
    """Return the model with this dictionary, whose last `labels` entries are labels. Its vectors are made lazily."""
    words = len(spellings) - labels
    text = b"".join(spelling + b"\n" for spelling in spellings)
    arrays = {"dictionary": np.frombuffer(text, np.uint8), "label_counts": counts[words:], **arrays}
    bare = Model(
        text.decode(errors="backslashreplace").split("\n")[:words], counts[:words], settings, LazyArrays(arrays)
    )
    vectors = Derived((words, arrays["inputs"].shape[1]), partial(_word_vectors, bare))
    return replace(bare, arrays=LazyArrays({"vectors": vectors, **arrays}))


def with_arrays(model: Model, **arrays: Array) -> Model:
    """Return a model of any kind with a dictionary of bytes, and with these arrays in place of its own."""
    kept = {name: model.unread(name) for name in ("inputs", "outputs", "buckets") if name in model.arrays}
    counts = np.concatenate([model.counts, model.arrays.get("label_counts", model.counts[:0])])
    made = new_model(spellings_of(model), counts, len(counts) - len(model.words), model.settings, kept | arrays)
    return replace(made, name=model.name)


def spellings_of(model: Model) -> list[bytes]:
    """Return the bytes of the words, followed by those of any labels."""
    if not model.has_dictionary:
        return [word.encode() for word in model.words]
    return model.arrays["dictionary"].tobytes().split(b"\n")[:-1]


def labels_of(model: Model) -> list[bytes]:
    """Return the labels, and refuse a model that is no classifier."""
    if not model.is_classifier:
        held = "word vectors" if model.has_vectors else f"a model of the kind '{model.kind}'"
        raise Error(f"{model.name} holds {held} and is no classifier; train one with w2v supervised")
    return spellings_of(model)[len(model.words) :]


def is_quantized(model: Model) -> bool:
    """Return whether the model is written as a .ftz."""
    return "inputs" in model.arrays and isinstance(model.unread("inputs"), Quantized)


def _word_vectors(model: Model) -> Floats:
    words = len(model.words)
    if model.has_subwords:
        return model.compose_all(as_hashed(spellings_of(model)[:words]))
    return model.unread("inputs")[:words]


def as_hashed(spellings: list[bytes]) -> list[str]:
    """Return the words as strings that keep any invalid UTF-8, since their n-grams were hashed from those bytes."""
    return [word.decode(errors="surrogateescape") for word in spellings]

"""The record beside a file of documents' vectors, which says how they were embedded.

It is a file of its own, since gensim and the C tools would trip over anything added to the vectors.
"""

import json
import zlib
from typing import BinaryIO, NamedTuple

import numpy as np

from w2v.arrays import Floats
from w2v.errors import Error
from w2v.model import Model
from w2v.vectors.search import blocks

_TEXT_ROUNDING = 2e-6
_AGAIN = "embed the documents again, with w2v vectors MODEL -sentences 1 -output"


class EmbeddingRecord(NamedTuple):
    """The pooling that embedded some documents, and fingerprints of their model and of their vectors."""

    model: str
    pooling: str
    model_checksum: int
    documents: int
    mean: list[float]
    """The mean of the documents' vectors. Unlike a checksum, it outlasts the rounding of a text format."""

    @classmethod
    def of(cls, model: Model, pooling: str, documents: Floats) -> "EmbeddingRecord":
        """Return the record of `documents` that `model` has embedded with this `pooling`."""
        mean = documents.mean(axis=0, dtype=np.float64).round(8).tolist()
        return cls(model.name, pooling, _checksum(model, pooling), len(documents), mean)

    def write(self, stream: BinaryIO) -> None:
        """Write the record as one line of JSON."""
        stream.write(json.dumps(self._asdict()).encode() + b"\n")


def record_path(path: str) -> str:
    """Return the name of the record for the documents at `path`."""
    return f"{path}.json"


def recorded_pooling(path: str, documents: Floats, model: Model) -> str:
    """Return the pooling of the `documents` from `path`, and refuse unless it is on record that `model` made them."""
    try:
        with open(record_path(path), "rb") as file:
            record = EmbeddingRecord(**json.load(file))
        now = EmbeddingRecord.of(model, record.pooling, documents)
        is_same_shape = (now.documents, len(now.mean)) == (record.documents, len(record.mean))
        is_theirs = is_same_shape and np.allclose(now.mean, record.mean, rtol=0, atol=_TEXT_ROUNDING)
    except (OSError, ValueError, TypeError):
        raise Error(
            f"nothing says how {path} was embedded, since {record_path(path)} is missing or damaged; "
            f"keep that file beside the documents, or {_AGAIN}"
        ) from None
    if not is_theirs:
        raise Error(f"{record_path(path)} is the record of other vectors than {path} has now; {_AGAIN}")
    if now.model_checksum != record.model_checksum:
        cause = "has changed since" if record.model == model.name else f"differs from {record.model}, with which"
        raise Error(f"{model.name} {cause} {path} was embedded; give -model the same model, or {_AGAIN}")
    return record.pooling


def _checksum(model: Model, pooling: str) -> int:
    """Return a checksum of all in a model that a text's vector depends on. Converting the model does not change it."""
    checksum = zlib.crc32(json.dumps([model.words, model.has_subwords, model.settings.get("tokenize")]).encode())
    for rows in blocks(model.vectors):
        checksum = zlib.crc32(np.ascontiguousarray(model.vectors[rows], "<f4").data, checksum)
    return zlib.crc32(model.counts.astype("<i8").data, checksum) if pooling == "sif" else checksum

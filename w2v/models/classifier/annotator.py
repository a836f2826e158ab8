"""The fields that a classifier adds to a record."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from w2v.corpus.blocks import line_blocks
from w2v.corpus.columns import as_line
from w2v.errors import UsageError
from w2v.model import Model
from w2v.models.classifier.predictor import Predictor
from w2v.streams.tables.cells import listed


class Annotator:
    """Gives each text's likeliest label and its probability, or else the probability of one label."""

    def __init__(self, model: Model) -> None:
        self.fields: dict[str, type] = {"": str, "_score": float}
        self._predictor, self._name = Predictor(model), model.name
        self._prefix = self._predictor.prefix.decode(errors="backslashreplace")
        self._labels = [
            each.decode(errors="backslashreplace").removeprefix(self._prefix) for each in self._predictor.labels
        ]
        self._scored: int | None = None

    def score(self, label: str) -> None:
        """From now on, give the probability of `label`, which may have its prefix."""
        if (bare := label.removeprefix(self._prefix)) not in self._labels:
            raise UsageError(f"{self._name} has no label {label!r}; its labels are {listed(self._labels)}")
        self.fields, self._scored = {"": float}, self._labels.index(bare)

    def __call__(self, texts: Sequence[str]) -> list[list[Any]]:
        k, labels, chances = 1 if self._scored is None else -1, list[int](), list[float]()
        lines = b"\n".join([*(as_line(text).encode() for text in texts), b""])
        for block in line_blocks([lines], self._predictor.block_bytes(k)):
            found = self._predictor.predict(block, k, 0)
            is_asked = found.labels >= 0 if self._scored is None else found.labels == self._scored
            labels += found.labels[:, 0].tolist()
            chances += np.where(is_asked, found.probabilities, 0).sum(axis=1).tolist()
        scores = [None if label < 0 else float(f"{chance:g}") for label, chance in zip(labels, chances, strict=True)]
        if self._scored is not None:
            return [scores]
        return [[None if label < 0 else self._labels[label] for label in labels], scores]

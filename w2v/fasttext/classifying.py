"""The methods of fastText's model that predict and test."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.api.embeddings import Path, file_name
from w2v.arrays import Doubles
from w2v.corpus.blocks import SENTENCE_END, file_texts, line_blocks
from w2v.errors import Error
from w2v.formats.fasttext import model as classifier
from w2v.model import Model
from w2v.parallel import ordered_map
from w2v.settings.general import Decoding
from w2v.system import machine

if TYPE_CHECKING:
    from w2v.models.classifier.predictor import Predictor
    from w2v.models.classifier.scores import Scores

_TOKEN = re.compile(r"\n|[^ \t\r\v\f\0\n]+")


class Invalid(Error, ValueError):
    """A `w2v.Error` that programs written for fastText catch too."""


@contextmanager
def as_value_errors() -> Iterator[None]:
    """Raise an `Error` of the block as an `Invalid`."""
    try:
        yield
    except Error as error:
        raise Invalid(*error.args) from None


def tokenize(text: str) -> list[str]:
    """Return the tokens of a text, with `</s>` for each line end."""
    return [SENTENCE_END if token == "\n" else token for token in _TOKEN.findall(text)]


def as_line(text: str) -> bytes:
    """Return a text as one whole line, and refuse one of several."""
    if not isinstance(text, str):
        raise Invalid(f"a text is a string, not a {type(text).__name__}")
    if "\n" in text:
        raise Invalid("predict processes one line at a time (remove '\\n')")
    return text.encode(errors="surrogatepass") + b"\n"


class Meter:
    """The curves of a test. `label` is that of one label, or None for all together."""

    def __init__(self, scores: "Scores", model: "Classifying") -> None:
        self._scores, self._model = scores, model

    def score_vs_true(self, label: str) -> tuple[Doubles, Doubles]:
        return self._scores.score_vs_true(self._number(label))

    def precision_recall_curve(self, label: str | None = None) -> tuple[Doubles, Doubles]:
        return self._scores.precision_recall_curve(self._number(label))

    def precision_at_recall(self, recall: float, label: str | None = None) -> float:
        return self._scores.precision_at_recall(recall, self._number(label))

    def recall_at_precision(self, precision: float, label: str | None = None) -> float:
        return self._scores.recall_at_precision(precision, self._number(label))

    def _number(self, label: str | None) -> int | None:
        if label is not None and self._model.get_label_id(label) < 0:
            raise Invalid(f"the model has no label {label!r}")
        return None if label is None else self._model.get_label_id(label)


class Classifying:
    """The part of `FastText` that only a classifier can do."""

    _model: Model

    def get_label_id(self, label: str) -> int:
        """Return the label's row of the output matrix, or -1."""
        return self._label_rows.get(label, -1)

    def predict(
        self, text: str | list[str], k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> Any:
        """Return a tuple of labels and an array of their probabilities, or for a list of texts a list of each."""
        if isinstance(text, str):
            try:
                labels, probabilities = self._predictor.predict_line(as_line(text), k, threshold)
            except Error as error:
                raise Invalid(*error.args) from None
            return tuple(map(self._labels.__getitem__, labels)), np.array(probabilities, np.float64)
        if not isinstance(text, Iterable) or isinstance(text, bytes):
            raise Invalid(f"predict takes a string or a list of them, not a {type(text).__name__}")
        named, chances = list[list[str]](), list[Any]()
        with as_value_errors():
            predictor, names = self._predictor, np.array(self._labels, object)
            blocks = line_blocks([b"".join(map(as_line, text))], predictor.block_bytes(k) // 4 + 1)
            for found in ordered_map(
                lambda block: predictor.predict(block, k, threshold), blocks, machine.default_threads()
            ):
                lists, rows = names[found.labels].tolist(), list(found.probabilities)
                for line in np.flatnonzero(found.labels[:, -1] < 0).tolist():
                    count = np.count_nonzero(found.labels[line] >= 0)
                    lists[line], rows[line] = lists[line][:count], rows[line][:count]
                named += lists
                chances += rows
        return named, chances

    def test(self, path: Path, k: int = 1, threshold: float = 0.0) -> tuple[int, float, float]:
        """Return the number of labelled lines in a file, and the precision and recall on them."""
        scores = self._scores(path, k, threshold)
        return scores.lines, scores.precision(), scores.recall()

    def test_label(self, path: Path, k: int = 1, threshold: float = 0.0) -> dict[str, dict[str, float]]:
        """Return the precision, recall and F1 score of each label."""
        scores = self._scores(path, k, threshold)
        return {
            label: {"precision": scores.precision(row), "recall": scores.recall(row), "f1score": scores.f1(row)}
            for row, label in enumerate(self._labels)
        }

    def get_meter(self, path: Path, k: int = -1) -> Meter:
        """Return the curves of precision and recall on a file."""
        return Meter(self._scores(path, k, 0, curves=True), self)

    def _predict_pairs(self, text: str, k: int, threshold: float, on_unicode_error: str) -> list[tuple[float, str]]:
        labels, probabilities = self.predict(text.partition("\n")[0], k, threshold)
        return list(zip(probabilities.tolist(), labels, strict=True))

    def _scores(self, path: Path, k: int, threshold: float, curves: bool = False) -> "Scores":
        from w2v.models.classifier.scores import Scores

        with as_value_errors():
            pieces = map(str.encode, file_texts([file_name(path)], Decoding()))
            blocks = line_blocks(pieces, self._predictor.block_bytes(k))
            return Scores(self._predictor, blocks, k, threshold, machine.default_threads(), curves)

    @cached_property
    def _predictor(self) -> "Predictor":
        from w2v.models.classifier.predictor import Predictor  # Word vectors do without Numba.

        return Predictor(self._model)

    @cached_property
    def _labels(self) -> list[str]:
        return [label.decode(errors="backslashreplace") for label in classifier.labels_of(self._model)]

    @cached_property
    def _label_rows(self) -> dict[str, int]:
        return {label: row for row, label in enumerate(self._labels)} if self._model.kind == classifier.KIND else {}

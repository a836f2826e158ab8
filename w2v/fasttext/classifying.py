"""The methods of fastText's model that predict and test."""

from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.api.embeddings import Path
from w2v.arrays import Doubles
from w2v.corpus.blocks import line_blocks
from w2v.errors import UsageError
from w2v.fasttext.arguments import Invalid, as_float, as_int, as_line, as_path, as_str, as_value_errors
from w2v.fasttext.loaded import LoadedModel
from w2v.parallel import ordered_map
from w2v.settings.fasttext import Labelled
from w2v.system import machine

if TYPE_CHECKING:
    from w2v.models.classifier.scores import Scores


class _Meter:
    """The curves of a test. A method's `label` chooses one label, and None stands for all together."""

    def __init__(self, scores: "Scores", model: "ClassifierMethods") -> None:
        self._scores, self._model = scores, model

    def score_vs_true(self, label: str) -> tuple[Doubles, Doubles]:
        return self._scores.score_vs_true(self._number(label))

    def precision_recall_curve(self, label: str | None = None) -> tuple[Doubles, Doubles]:
        return self._scores.precision_recall_curve(self._number(label))

    def precision_at_recall(self, recall: float, label: str | None = None) -> float:
        return self._scores.precision_at_recall(as_float("recall", recall), self._number(label))

    def recall_at_precision(self, precision: float, label: str | None = None) -> float:
        return self._scores.recall_at_precision(as_float("precision", precision), self._number(label))

    def _number(self, label: str | None) -> int | None:
        if label is not None and self._model.get_label_id(label) < 0:
            raise Invalid(f"the model has no label {label!r}")
        return None if label is None else self._model.get_label_id(label)


class ClassifierMethods:
    """The part of `_FastText` that only a classifier can do."""

    _loaded: LoadedModel

    def get_label_id(self, label: str) -> int:
        """Return the label's row of the output matrix, or -1."""
        return self._loaded.label_rows.get(as_str("label", label), -1)

    def predict(
        self, text: str | list[str], k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> Any:
        """Return a tuple of labels and an array of their probabilities, or for a list of texts a list of each."""
        loaded, k, threshold = self._loaded, as_int("k", k), as_float("threshold", threshold)
        if not isinstance(text, list):
            try:
                labels, probabilities = loaded.predictor.predict_line(as_line(text), k, threshold)
            except UsageError as error:  # A `with` block would slow a short text down.
                raise Invalid(*error.args) from None
            return tuple(map(loaded.labels.__getitem__, labels)), np.array(probabilities, np.float64)
        named, chances = list[list[str]](), list[Any]()
        with as_value_errors():
            predictor, names = loaded.predictor, np.array(loaded.labels, object)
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

    def test(self, path: Path, k: int = 1, threshold: float = 0.0, **flags: Any) -> tuple[int, float, float]:
        """Return the number of labelled lines in a file, and the precision and recall on them.

        Here and below, `flags` say how the file is read, as in `column="text", label_column="topic"`.
        """
        scores = self._scores(path, k, threshold, flags)
        return scores.lines, scores.precision(), scores.recall()

    def test_label(self, path: Path, k: int = 1, threshold: float = 0.0, **flags: Any) -> dict[str, dict[str, float]]:
        """Return the precision, recall and F1 score of each label."""
        scores = self._scores(path, k, threshold, flags)
        return {
            label: {"precision": scores.precision(row), "recall": scores.recall(row), "f1score": scores.f1(row)}
            for row, label in enumerate(self._loaded.labels)
        }

    def get_meter(self, path: Path, k: int = -1, **flags: Any) -> _Meter:
        """Return the curves of precision and recall on a file."""
        return _Meter(self._scores(path, k, 0, flags, curves=True), self)

    def _scores(self, path: Path, k: int, threshold: float, flags: dict[str, Any], curves: bool = False) -> "Scores":
        from w2v.models.classifier.scores import Scores

        predictor, k, threshold = self._loaded.predictor, as_int("k", k), as_float("threshold", threshold)
        with as_value_errors():
            path, reading = as_path("path", path), Labelled.parse(flags)
            reading.refuse_idle(True, "here, where the model says what a label is", "label")
            return Scores.of_file(predictor, path, reading, k, threshold, machine.default_threads(), curves=curves)

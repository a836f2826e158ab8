"""Precision and recall of a classifier's predictions, as fastText counts them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from w2v import report
from w2v.arrays import Doubles
from w2v.corpus.blocks import file_texts, line_blocks
from w2v.errors import Error
from w2v.models.classifier.confusion import Confusion
from w2v.models.classifier.predictor import Predictions, Predictor
from w2v.models.classifier.text import with_labels_apart
from w2v.parallel import ordered_map
from w2v.settings.fasttext import Labelled


class Scores:
    """The results on labelled lines. A `label` below is the number of one label, or None for all of them together."""

    def __init__(
        self,
        predictor: Predictor,
        blocks: Iterable[bytes],
        k: int,
        threshold: float,
        workers: int,
        curves: bool = False,
        confusion: Confusion | None = None,
    ) -> None:
        """Predict the lines that have a label, and add them to `confusion`. Only `curves` keep each prediction."""
        count = len(predictor.labels) + 1  # The last stands for all labels that the model lacks.
        self.lines = total = 0
        self._predicted, self._true, self._hits = np.zeros((3, count), np.int64)
        singles = []

        def predicted(block: bytes) -> tuple[bytes, Predictions]:
            block = with_labels_apart(block, predictor.prefix)
            return block, predictor.predict(block, k, threshold)

        with report.meter("Testing", unit="lines") as meter:
            for block, found in ordered_map(predicted, blocks, workers):
                if confusion:
                    confusion.add(block, found)
                labels, probabilities, offsets, answers = found
                answers, lengths = answers[: offsets[-1]], np.diff(offsets)
                lines, places = np.nonzero((labels >= 0) & (lengths > 0)[:, None])
                guesses, true_pairs = (
                    labels[lines, places],
                    np.repeat(np.arange(len(labels)), lengths) * count + answers,
                )
                is_hit = np.isin(lines * count + guesses, true_pairs)
                for totals, listed in (
                    (self._predicted, guesses),
                    (self._true, answers),
                    (self._hits, guesses[is_hit]),
                ):
                    totals += np.bincount(listed, minlength=count)
                if curves:
                    singles.append((guesses.astype(np.int32), probabilities[lines, places], is_hit))
                self.lines += int(np.count_nonzero(lengths))
                meter.update(total := total + len(labels))
        if not self._true[:-1].any():
            example = predictor.labels[0].decode(errors="backslashreplace")
            remedy = "" if self.lines else "; for a table, name the column of the labels with -label-column"
            if not predictor.labels[0].startswith(predictor.prefix):
                remedy = "; name the prefix of its labels with -label"
            raise Error(f"none of the {total:,} lines has a label that the model knows, such as {example}{remedy}")
        self._singles = [np.concatenate(column) for column in zip(*singles, strict=True)]

    @classmethod
    def of_file(
        cls, predictor: Predictor, path: str, reading: Labelled, k: int, threshold: float, workers: int, **more: Any
    ) -> "Scores":
        """Return the scores on a file of labelled lines or a table. `more` are the constructor's last arguments."""
        reading = replace(reading, label=predictor.prefix.decode(errors="surrogateescape"))
        blocks = line_blocks(map(str.encode, file_texts([path], reading)), predictor.block_bytes(k))
        scores = cls(predictor, blocks, k, threshold, workers, **more)
        if new := scores._true[-1]:
            report.warning(f"{new:,} of the {scores._true.sum():,} labels are new to the model, and count as misses")
        return scores

    def precision(self, label: int | None = None) -> float:
        """Return the share of predictions that were right, or NaN if there were none."""
        return _ratio(self._hits[label].sum(), self._predicted[label].sum())

    def recall(self, label: int | None = None) -> float:
        """Return the share of true labels that were predicted, or NaN if there were none."""
        return _ratio(self._hits[label].sum(), self._true[label].sum())

    def f1(self, label: int | None = None) -> float:
        """Return the harmonic mean of precision and recall."""
        return _ratio(2 * self._hits[label].sum(), self._predicted[label].sum() + self._true[label].sum())

    def score_vs_true(self, label: int | None = None) -> tuple[Doubles, Doubles]:
        """Return each prediction's probability, rising, and whether it was right. A true label not predicted has -1."""
        labels, probabilities, is_hit = self._singles
        chosen = slice(None) if label is None else labels == label
        missed = np.ones(self._true[label].sum() - self._hits[label].sum())
        scores, truths = np.append(-missed, probabilities[chosen]), np.append(missed, is_hit[chosen])
        order = np.lexsort((truths, scores))
        return scores[order], truths[order]

    def precision_recall_curve(self, label: int | None = None) -> tuple[Doubles, Doubles]:
        """Return precision and recall as the threshold falls until all is recalled, and last the point (1, 0)."""
        scores, truths = (column[::-1] for column in self.score_vs_true(label))
        ends = np.flatnonzero((scores >= 0) & (scores != np.append(scores[1:], -1)))
        hits, true = np.cumsum(truths)[ends], self._true[label].sum()
        kept = slice(np.searchsorted(hits, true) + 1)
        return np.append((hits / (ends + 1))[kept], 1), np.append(hits[kept] / max(true, 1), 0)

    def precision_at_recall(self, recall: float, label: int | None = None) -> float:
        """Return the best precision of any threshold that gives at least this recall."""
        precisions, recalls = self.precision_recall_curve(label)
        return float(precisions[recalls >= recall].max(initial=0))

    def recall_at_precision(self, precision: float, label: int | None = None) -> float:
        """Return the best recall of any threshold that gives at least this precision."""
        precisions, recalls = self.precision_recall_curve(label)
        return float(recalls[precisions >= precision].max(initial=0))


def _ratio(part: int, whole: int) -> float:
    return float(part / whole) if whole else np.nan

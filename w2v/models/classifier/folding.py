"""Folding a trained SVM into fastText's form, in which a line's scores come from the plain mean of its rows.

Each row is multiplied by its weight, so that the mean ranks the labels as the SVM does. What else the scores need has
to be added to the rows too:

- Naive Bayes. The hinge gives all wrong labels much the same score. Bayes tells the near from the far ones, which a
  softmax needs, and the sum of the two is also right more often (Wang and Manning 2012).
- A share of the bias. If </s> kept the part that tells labels apart, a model of long lines would be sure of an empty
  one.
- The offsets of the calibration.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats, Ids, Ints
from w2v.jit.compiler import kernel
from w2v.jit.rows import row_address, zero_rows
from w2v.models.classifier.bags import BagCorpus, Bags, labels_and_entries
from w2v.models.classifier.calibration import TRAITS, Calibration, Sample
from w2v.models.classifier.hinge import add_scaled
from w2v.models.classifier.losses import Loss
from w2v.parallel import for_each, ordered_map

_FLOATS_AT_ONCE, _LINES_AT_ONCE = 1 << 18, 256
_LABELS_FOR_TRAITS = 1024
"""Scoring every row against more learned outputs than this could take longer than the training."""
_USUAL_LOGIT = 2.0
"""About the logit for a margin of 1. It decides where there are too few lines to calibrate on."""
_FEWEST_MADE_UP_LINES, _MADE_UP_LINES_OF_A_LABEL = 2, 0.3
"""What smooths the counts of naive Bayes."""
_ROWS_OF_A_SHORT_LINE = 25
"""Up to this length, a line needs the bias in </s>, where it counts the more the less is said. At twice it, none."""


class _Parts(NamedTuple):
    """What the rows are made of."""

    inputs: Floats
    weights: Floats
    bias: Floats
    """The share of each row, before its weight."""
    counts: Ids
    made_up_lines: Floats
    """Those with each label. There are none if naive Bayes has no part."""
    bayes_factor: float
    sentence_end: int


class _UsualLine(NamedTuple):
    """The means over all lines."""

    rows: float
    weight: float
    """The sum of its rows' weights."""
    length: float
    """The length of its x before that is scaled to 1."""

    @classmethod
    def of(cls, corpus: BagCorpus, weights: Floats) -> "_UsualLine":
        uses, squares = corpus.uses / corpus.uses[corpus.sentence_end], corpus.counts[:, 0] @ weights**2 / corpus.lines
        return cls(float(uses.sum()), float(uses @ weights) or 1, float(squares) ** 0.5 or 1)


class Folded:
    """An SVM as it stands, as a model with `size` columns. It has no `outputs` if its `inputs` hold the scores."""

    def __init__(
        self, corpus: BagCorpus, loss: Loss, weights: Floats, inputs: Floats, outputs: Floats | None, size: int
    ) -> None:
        self._corpus, self._loss, self._size, self._is_linear = corpus, loss, size, outputs is None
        labels, end, line = corpus.data.dictionary.labels, corpus.sentence_end, _UsualLine.of(corpus, weights)
        self._usual_scale = np.float32(_USUAL_LOGIT * line.rows / line.length)

        self._outputs, self._end_row = np.zeros((labels, size), np.float32), np.zeros(size, np.float32)
        self._common: slice
        """The columns that add to all scores alike: each label's own, a spare one that every output reads, or none."""
        if outputs is None:
            self._common, label_shares = slice(0, labels), corpus.label_shares()
            np.fill_diagonal(self._outputs[:, :labels], 1)
            self._end_row[:labels] = inputs[end, :labels] * weights[end]
            bias = self._end_row[:labels] - self._end_row[:labels].mean()
        else:
            trained = outputs.shape[1]
            self._common, label_shares = slice(trained, min(trained + loss.has_sigmoids, size)), np.zeros(0)
            self._outputs[:, :trained], self._outputs[:, self._common] = outputs, 1
            bias = inputs[end, :trained] * weights[end]
            self._end_row[:trained], self._end_row[self._common] = bias, loss.bias * line.length

        shared = bias * np.float32(np.clip(line.rows / _ROWS_OF_A_SHORT_LINE - 1, 0, 1))
        self._end_row[: len(shared)] -= shared
        made_up = label_shares * max(_FEWEST_MADE_UP_LINES, _MADE_UP_LINES_OF_A_LABEL * labels)
        self._parts = _Parts(
            inputs, weights, shared / np.float32(line.weight), corpus.counts, made_up.astype(np.float32),
            line.length / line.weight, end,
        )  # fmt: skip

    def arrays(self, calibration: Calibration, workers: int) -> dict[str, NDArray[np.generic]]:
        """Return the arrays of the model."""
        corpus, scale, factors = self._corpus, calibration.scale * self._usual_scale, calibration[1:]

        def add_offsets(rows: Ids, block: Floats) -> None:
            if any(factors):
                block[:, self._common] += (self._traits(rows, block) @ factors / scale)[:, None]

        inputs = self._filled(np.zeros((len(corpus.rows), self._size), np.float32), corpus.rows, add_offsets, workers)
        return {"inputs": inputs, "buckets": corpus.buckets, "outputs": scale * self._loss.converted(self._outputs)}

    def samples(self, places: Sequence[tuple[int, int]], workers: int) -> list[Sample]:
        """Return what the model makes of some lines. As in a real prediction, words that it has not seen are left out.

        Behind each row stand its traits and a 1, so that one sum gives all that a line's means need.
        """
        corpus, size, ones = self._corpus, self._size, self._size + TRAITS

        def add_columns(rows: Ids, block: Floats) -> None:
            if self._common.stop > self._common.start and self._loss.has_sigmoids:
                block[:, size:ones] = self._traits(rows, block[:, :size])
            block[:, ones] = 1
            block[corpus.is_word[rows] & (self._parts.weights[rows] == 0)] = 0

        all_rows = np.arange(len(corpus.counts), dtype=np.int32)
        table = self._filled(zero_rows(len(all_rows), ones + 1), all_rows, add_columns, workers)

        def sample(start: int) -> Sample:
            chunks, lines = np.array(places[start : start + _LINES_AT_ONCE]).T.copy()
            sums, is_label = zero_rows(len(lines), ones + 1), np.zeros((len(lines), len(self._outputs)), np.bool_)
            for chunk in np.unique(chunks).tolist():
                _add_up(corpus[chunk], np.where(chunks == chunk, lines, -1), table, sums, is_label)
            means: Floats = sums[:, :ones] / sums[:, ones, None].clip(1)
            return Sample.of(self._loss, self._scores(means[:, :size]), is_label, means[:, size:])

        return list(ordered_map(sample, range(0, len(places), _LINES_AT_ONCE), workers))

    def _filled(self, matrix: Floats, rows: Ids, finish: Callable[[Ids, Floats], None], workers: int) -> Floats:
        """Return a matrix of zeros with some rows written to it. `finish` gets each block of them as it is made."""
        step = _FLOATS_AT_ONCE // self._size + 1

        def fill(start: int) -> None:
            some, block = rows[start : start + step], matrix[start : start + step]
            _fold(self._parts, some, block)
            block[some == self._corpus.sentence_end, : self._size] += self._end_row
            finish(some, block)

        for_each(fill, range(0, len(rows), step), workers)
        return matrix

    def _traits(self, rows: Ids, block: Floats) -> Floats:
        """Return the traits that a `Calibration` names."""
        is_word = self._corpus.is_word[rows] & (rows != self._corpus.sentence_end)
        scores = self._scores(block, None if self._is_linear else _LABELS_FOR_TRAITS)
        return np.column_stack([is_word, scores.mean(axis=1), scores.max(axis=1)])

    def _scores(self, hidden: Floats, labels: int | None = None) -> Floats:
        """Return the first labels' scores for some rows or their means. A usual line's are about its logits."""
        outputs = self._outputs[:labels]
        return self._usual_scale * (hidden[:, : len(outputs)] if self._is_linear else hidden @ outputs.T)


@kernel
def _fold(parts: _Parts, rows: Ids, block: Floats) -> None:
    """Write some rows to a block of zeros. One without a weight, as a pretrained one may be, stays as it is."""
    for place, row in enumerate(rows):
        weight, folded, logs = parts.weights[row], block[place], np.float32(0)
        if weight > 0 and row != parts.sentence_end:
            for label, made_up in enumerate(parts.made_up_lines):
                if parts.counts[row, 1 + label]:
                    folded[label] = parts.bayes_factor * np.log(1 + np.float32(parts.counts[row, 1 + label]) / made_up)
                    logs += folded[label]
        mean = logs / np.float32(len(parts.bias))
        for column, bias in enumerate(parts.bias):
            own = parts.inputs[row, column] * (row != parts.sentence_end)
            folded[column] = weight * (own + bias + folded[column] - mean) if weight > 0 else own


@kernel
def _add_up(bags: Bags, lines: Ints, table: Floats, sums: Floats, is_label: NDArray[np.bool_]) -> None:
    """Write the labels of each of some lines, and the sum of its rows. A line of -1 is skipped."""
    for place, line in enumerate(lines):
        if line >= 0:
            labels, entries = labels_and_entries(bags, line)
            for label in labels:
                is_label[place, label] = True
            for at in range(0, len(entries), 2):
                add_scaled(row_address(sums, place), entries[at + 1], row_address(table, entries[at]), sums.shape[1])

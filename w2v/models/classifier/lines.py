"""Listing lines of labelled text as the examples of `w2v.sgd`."""

import numpy as np

from w2v.arrays import Bytes, Ids, Ints
from w2v.jit.compiler import kernel, specialized
from w2v.jit.operations import part, prefetch_shared
from w2v.jit.random import below, random_bits
from w2v.jit.rows import row_address
from w2v.models.classifier.features import Features, Scratch, list_rows, new_scratch
from w2v.models.classifier.text import LabelledText
from w2v.sgd.examples import Examples

_LINES_AHEAD = 4


class Lister:
    """One thread's buffers for listing lines. Each result is valid until the next."""

    def __init__(self, text: LabelledText, types: Ints, features: Features, all_labels: bool) -> None:
        """A line predicts one of its labels, drawn at random, unless it is to predict `all_labels`."""
        self._text, self._features = text, features
        self._rows = self._labels = np.zeros(0, np.int32)
        scratch = new_scratch(int(text.line_bytes.max()))
        self._fixed = features, text.table.view.letters, types, text.tokens, text.offsets, scratch, all_labels
        self._list = specialized(_list, *self._fixed, text.offsets, np.uint64(0), self._empty(0))

    def examples(self, lines: Ints, key: np.uint64) -> Examples:
        """Return the rows and labels of these lines. The shares are 1, and there are no negatives."""
        length = int(self._text.line_bytes[lines].sum())
        if len(self._labels) < length:
            self._rows, self._labels = (
                np.empty(self._features.max_rows(2 * length), np.int32),
                np.empty(2 * length, np.int32),
            )
        examples = self._empty(len(lines))
        self._list(*self._fixed, lines, key, examples)
        rows, labels = self._rows[: examples.input_offsets[-1]], self._labels[: examples.output_offsets[-1]]
        return examples._replace(input_rows=rows, output_ids=labels)

    def _empty(self, count: int) -> Examples:
        inputs, outputs = np.zeros((2, count + 1), np.int64)
        return Examples(
            inputs, self._rows, np.ones(count, np.float32), outputs, self._labels, np.zeros((count, 0), np.int32)
        )


@kernel
def _list(
    features: Features, letters: Bytes, types: Ints, tokens: Ids, offsets: Ints, scratch: Scratch, all_labels: bool,
    lines: Ints, key: np.uint64, examples: Examples,
) -> None:  # fmt: skip
    """Fill in the rows and the outputs of `examples`, one for each of `lines`."""
    outputs = examples.output_ids
    for number, line in enumerate(lines):
        prefetch_shared(row_address(tokens, offsets[lines[min(number + _LINES_AHEAD, len(lines) - 1)]]))
        own, first = part(tokens, offsets[line], offsets[line + 1]), examples.input_offsets[number]
        examples.input_offsets[number + 1] = list_rows(
            features, letters, types, own, scratch, examples.input_rows, first
        )
        first = last = examples.output_offsets[number]
        for token in own:
            outputs[np.uint64(last)] = types[np.uint32(token), 2] - features.words
            last += types[np.uint32(token), 2] >= features.words
        if last > first + 1 and not all_labels:
            outputs[first], last = outputs[first + below(random_bits(key, line), last - first)], first + 1
        examples.output_offsets[number + 1] = last

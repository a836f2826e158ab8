"""Turning lines of labelled text into the examples of `w2v.sgd`, and numbering the rows that they use."""

import numpy as np

from w2v.arrays import Bytes, Ints
from w2v.jit.compiler import kernel, specialized
from w2v.jit.operations import part, prefetch_shared
from w2v.jit.random import below, random_bits
from w2v.jit.rows import row_address
from w2v.models.classifier.features import Features, Scratch, list_rows, new_scratch
from w2v.models.classifier.text import Lines
from w2v.sgd.examples import Examples

_LINES_AHEAD = 4
_HOT_ROWS = 1024


def hot_rows(uses: Ints) -> Ints:
    """Return the rows that are used most, by falling use. A learner puts them first, where threads copy them."""
    count = min(_HOT_ROWS, len(uses))
    hot = np.flatnonzero(uses >= np.partition(uses, -count)[-count])
    return hot[np.argsort(-uses[hot], kind="stable")][:count]


class ExampleBuffers:
    """One thread's space for examples. Each result is valid until the next."""

    def __init__(self, letters: Bytes, types: Ints, features: Features, all_labels: bool) -> None:
        """A line predicts one of its labels, drawn at random, unless it is to predict `all_labels`."""
        self._features, self._fixed = features, (features, letters, types, all_labels)
        self._allocate(0)
        nothing = Lines(np.frombuffer(b"", np.int32), np.frombuffer(b"", np.int64).reshape(0, 2))
        self._list = specialized(
            _list, *self._fixed, self._scratch, nothing, np.zeros(0, np.int64), np.uint64(0), self._empty(0)
        )

    def examples(self, lines: Lines, numbers: Ints, key: int = 0) -> Examples:
        """Return the rows and labels of the lines with these `numbers`. Shares are 1, and there are no negatives."""
        length = int((lines.starts[numbers + 1, 1] - lines.starts[numbers, 1]).sum())
        if len(self._labels) < length:
            self._allocate(2 * length)
        examples = self._empty(len(numbers))
        self._list(*self._fixed, self._scratch, lines, numbers, np.uint64(key), examples)
        rows, labels = self._rows[: examples.input_offsets[-1]], self._labels[: examples.output_offsets[-1]]
        return examples._replace(input_rows=rows, output_ids=labels)

    def _allocate(self, length: int) -> None:
        self._rows, self._labels = np.empty(self._features.max_rows(length), np.int32), np.empty(length, np.int32)
        self._scratch = new_scratch(length)

    def _empty(self, count: int) -> Examples:
        inputs, outputs = np.zeros((2, count + 1), np.int64)
        return Examples(
            inputs, self._rows, np.ones(count, np.float32), outputs, self._labels, np.zeros((count, 0), np.int32)
        )


@kernel
def _list(
    features: Features, letters: Bytes, types: Ints, all_labels: bool, scratch: Scratch, lines: Lines, numbers: Ints,
    key: np.uint64, examples: Examples,
) -> None:  # fmt: skip
    """Fill in the rows and the outputs of `examples`, one for each of the lines with these `numbers`."""
    (tokens, starts), outputs = lines, examples.output_ids
    for example, line in enumerate(numbers):
        prefetch_shared(row_address(tokens, starts[numbers[min(example + _LINES_AHEAD, len(numbers) - 1)], 0]))
        own, first = part(tokens, starts[line, 0], starts[line + 1, 0]), examples.input_offsets[example]
        examples.input_offsets[example + 1] = list_rows(
            features, letters, types, own, scratch, examples.input_rows, first
        )
        first = last = examples.output_offsets[example]
        for token in own:
            outputs[np.uint64(last)] = types[np.uint32(token), 2] - features.words
            last += types[np.uint32(token), 2] >= features.words
        if last > first + 1 and not all_labels:
            outputs[first], last = outputs[first + below(random_bits(key, line), last - first)], first + 1
        examples.output_offsets[example + 1] = last

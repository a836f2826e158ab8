"""Predicting the labels of lines. One kernel goes from bytes to labels, so that a single line costs a single call."""

import threading
from typing import NamedTuple

import numpy as np

from w2v.arrays import Bytes, Floats, Ids, Ints
from w2v.corpus.table import PADDING, WordTable
from w2v.errors import UsageError
from w2v.formats.fasttext.model import labels_of, spellings_of
from w2v.formats.stored import StoredArray
from w2v.jit.compiler import inlined, kernel, specialized
from w2v.jit.functions import exp_minus
from w2v.jit.heap import replace_worst, sort_heap
from w2v.jit.rows import address, round_up, zero_rows
from w2v.jit.simd import LANES, TILE, load, splat, store, total
from w2v.jit.strips import Width
from w2v.model import Model
from w2v.models.classifier.features import (
    DROPPED,
    UNKNOWN_LABEL,
    UNKNOWN_WORD,
    Features,
    split_line,
)
from w2v.models.classifier.hidden import ZEROS, Cache, InputRows, Space, new_cache, new_space, take_hidden
from w2v.settings.fasttext import LABEL_PREFIX
from w2v.sgd.step import score
from w2v.sgd.targets import huffman_paths
from w2v.system import machine
from w2v.vectors.search import blocks

_SOFTMAX, _LOGISTIC, _TREE = range(3)
_EPSILON = np.float32(1e-5)
"""fastText adds this to a probability before it takes the logarithm, and reports the sum."""
_RESULTS_AT_ONCE = 1 << 22
_PADDING = bytes(PADDING)


class Predictions(NamedTuple):
    """The results for some lines."""

    labels: Ints
    """A row for each line: its labels, best first, and then -1."""
    probabilities: Floats
    answer_offsets: Ints
    answers: Ids
    """Line `i` holds the labels `answers[answer_offsets[i] : answer_offsets[i + 1]]`, if it has any rows.

    A label that the model lacks is given as the number of its labels.
    """


class _Classifier(NamedTuple):
    inputs: InputRows
    outputs: Ints
    """The address of each output row."""
    children: Ids
    """For each inner node of a tree, its left and right child. The labels are the first nodes."""
    loss: int
    width: Width


class _Buffers(NamedTuple):
    types: Ints
    space: Space
    cache: Cache
    hidden: Floats
    hidden_address: Ints
    scores: Floats
    stack: Ids


class Predictor:
    """A classifier that is ready to predict, for any number of threads. Rows of zeros take no memory."""

    def __init__(self, model: Model) -> None:
        self.labels, self._tokenizer = labels_of(model), model.tokenizer
        self.prefix: bytes = model.settings.get("label", LABEL_PREFIX).encode(errors="surrogateescape")
        settings, words, self.size = model.settings, len(model.words), model.unread("inputs").shape[1]
        stored = model.unread("inputs")
        is_mapped = isinstance(stored, StoredArray) and stored.is_mapped(spare_bytes=4 * LANES)
        self._inputs: Floats
        self._inputs, places = (
            (model.arrays["inputs"], np.arange(stored.shape[0], dtype=np.int32)) if is_mapped else _compact(model)
        )
        row_of = _row_of(model, places, ZEROS if is_mapped else 0)
        self._outputs = zero_rows(len(self.labels) + TILE, self.size)
        self._outputs[: len(self.labels), : self.size] = model.unread("outputs")[:]
        table = WordTable(1 << 10)  # It grows to fit, and a small one stays in the CPU's cache.
        ids = table.ids_of_bytes(spellings_of(model))
        entries = np.full(len(table), UNKNOWN_WORD, np.int32)
        entries[ids] = np.arange(len(ids))
        loss = {"softmax": _SOFTMAX, "hs": _TREE}.get(settings["loss"], _LOGISTIC)
        inputs = InputRows(
            table.view, entries, np.frombuffer(self.prefix, np.uint8), Features.of(settings, words, row_of),
            np.packbits(row_of != DROPPED, bitorder="little"), self._inputs.ctypes.data, self._inputs.strides[0],
            self.size,
        )  # fmt: skip
        self._classifier = _Classifier(
            inputs,
            (self._outputs.ctypes.data + self._outputs.strides[0] * np.arange(len(self._outputs)))[: len(self.labels)],
            _children(model.arrays["label_counts"]) if loss == _TREE else np.zeros((0, 2), np.int32), loss,
            Width(round_up(self.size, LANES), (0,)),  # Strips of one vector let one kernel serve every size.
        )  # fmt: skip
        self._own = threading.local()
        self._predict = specialized(_predict, self._classifier, self._buffers(1), _padded(b""), 0.0, _empty(0, 1, 0))

    def checked(self, k: int) -> int:
        """Return how many labels `k` asks for."""
        if k < 1 and k != -1:
            raise UsageError(f"k is the number of labels to predict, from 1 up or -1 for all, not {k}")
        return len(self.labels) if k < 0 else min(k, len(self.labels))

    def block_bytes(self, k: int) -> int:
        """Return how much text to predict at once, so that the results stay small even for empty lines."""
        return min(1 << 17, max(1, _RESULTS_AT_ONCE // self.checked(k)))

    def predict(self, block: bytes, k: int, threshold: float) -> Predictions:
        """Return the `k` best labels of at least the probability `threshold`, for each of some whole lines."""
        block = self._tokenizer.block(block) if self._tokenizer else block
        found = _empty(block.count(b"\n"), self.checked(k), len(block))
        self._predict(self._classifier, self._buffers(len(block)), _padded(block), float(threshold), found)
        return found

    def predict_line(self, line: bytes, k: int, threshold: float) -> tuple[list[int], Floats]:
        """Do as `predict` does for one line, whose probabilities are valid until this thread's next call."""
        line = self._tokenizer.block(line) if self._tokenizer else line
        buffers, k = self._buffers(len(line)), self.checked(k)
        if getattr(self._own, "shape", None) != (k, len(buffers.types)):  # Allocating would take a fifth of the time.
            self._own.shape, self._own.found = (k, len(buffers.types)), _empty(1, k, len(buffers.types))
        found = self._own.found
        self._predict(self._classifier, buffers, _padded(line), float(threshold), found)
        labels = found.labels.tolist()[0]
        count = labels.index(-1) if labels[-1] < 0 else k
        return labels[:count], found.probabilities[0, :count]

    def hidden(self, line: bytes) -> Floats:
        """Return the mean of a line's rows."""
        self.predict(line, 1, 0)
        vector: Floats = self._own.buffers.hidden[0, : self.size].copy()
        return vector

    def _buffers(self, length: int) -> _Buffers:
        """Return this thread's space for lines of up to `length` bytes. Only what a line touches takes memory."""
        buffers: _Buffers | None = getattr(self._own, "buffers", None)
        if buffers is None or len(buffers.types) < length:
            length, hidden, inputs = max(2 * length, 1 << 12), zero_rows(1, self.size), self._classifier.inputs
            buffers = self._own.buffers = _Buffers(
                np.empty((length, 3), np.int64), new_space(inputs.features, length),
                buffers.cache if buffers else new_cache(inputs), hidden,
                np.array([hidden.ctypes.data]), zero_rows(1, len(self.labels) + 2 * LANES),
                np.empty(len(self.labels) + 1, np.int32),
            )  # fmt: skip
        return buffers


def _padded(block: bytes) -> Bytes:
    return np.frombuffer(block + _PADDING, np.uint8)


def _empty(lines: int, k: int, length: int) -> Predictions:
    return Predictions(
        np.empty((lines, k), np.int64),
        np.empty((lines, k), np.float32),
        np.zeros(lines + 1, np.int64),
        np.empty(length, np.int32),
    )


def _compact(model: Model) -> tuple[Floats, Ids]:
    """Return the input rows that are not all zeros, after one that is, and the place of each stored row among them."""
    stored = model.unread("inputs")
    matrix, kept = zero_rows(stored.shape[0] + 1, stored.shape[1]), 1
    places = np.zeros(stored.shape[0], np.int32)
    for rows in blocks(stored):
        block = stored[rows]
        used = np.flatnonzero(block.any(axis=1))
        machine.require_memory((kept + len(used)) * matrix.strides[0], model.name, "quantize it with a -cutoff")
        matrix[kept : kept + len(used), : stored.shape[1]] = block if len(used) == len(block) else block[used]
        places[rows.start + used] = kept + np.arange(len(used))
        kept += len(used)
    return matrix, places


def _row_of(model: Model, places: Ids, zeros: int) -> Ids:
    """Return the row of each word and bucket, given the `places` of the stored rows and of a row of `zeros`."""
    if "buckets" not in model.arrays:
        return places
    words = len(model.words)
    row_of = np.full(words + model.settings["bucket"], DROPPED if model.is_pruned else zeros, np.int32)
    row_of[:words], row_of[words + model.arrays["buckets"]] = places[:words], places[words:]
    return row_of


def _children(counts: Ints) -> Ids:
    """Return the tree of hierarchical softmax in fastText's numbering, in which the root is last."""
    labels, paths = len(counts), huffman_paths(counts)
    children = np.zeros((labels - 1, 2), np.int32)
    for depth in range(1, paths.shape[1]):
        deep = np.flatnonzero(paths[:, 0] >= depth)
        below = 2 * labels - 2 - (paths[deep, min(depth + 1, paths.shape[1] - 1)] >> 1)
        children[labels - 2 - (paths[deep, depth] >> 1), paths[deep, depth] & 1] = np.where(
            paths[deep, 0] == depth, deep, below
        )
    return children


@kernel
def _predict(classifier: _Classifier, buffers: _Buffers, text: Bytes, threshold: float, found: Predictions) -> None:
    """Fill in `found` for the lines of a padded text."""
    types, words = buffers.types, classifier.inputs.features.words
    at = 0
    for line in range(len(found.labels)):
        at, count = split_line(text, at, types, 0)
        rows = take_hidden(classifier.inputs, text, types[:count], buffers.space, buffers.cache, buffers.hidden[0])
        answers = found.answer_offsets[line]
        for token in range(count):
            is_unknown = types[token, 2] == UNKNOWN_LABEL
            found.answers[np.uint64(answers)] = len(classifier.outputs) if is_unknown else types[token, 2] - words
            answers += is_unknown | (types[token, 2] >= words)
        found.answer_offsets[line + 1] = answers if rows else found.answer_offsets[line]
        labels, best = found.labels[line], found.probabilities[line]
        labels[:], best[:] = -1, -np.inf
        if not rows:
            continue
        if classifier.loss == _TREE:
            _search_tree(classifier, buffers, np.float32(threshold), best, labels)
        else:
            _score_all(classifier, buffers, np.float32(threshold), best, labels)


@inlined
def _score_all(classifier: _Classifier, buffers: _Buffers, threshold: np.float32, best: Floats, labels: Ints) -> None:
    """Write the labels with the highest scores, and their probabilities by the softmax or the logistic function."""
    count, scores = len(classifier.outputs), address(buffers.scores)
    score(buffers.hidden_address, classifier.outputs, buffers.scores, classifier.width)
    for label in range(count):
        if buffers.scores[0, label] > best[0]:
            replace_worst(best, labels, buffers.scores[0, label], label)
    sort_heap(best, labels)
    highest, weights = best[0], splat(0)
    store(scores, count, splat(-np.inf))
    for first in range(0, count, LANES):
        weights += exp_minus(highest - load(scores, first))
    for place, value in enumerate(best):
        probability = (
            np.exp(value - highest) / total(weights) if classifier.loss == _SOFTMAX else 1 / (1 + np.exp(-value))
        )
        best[place] = min(probability + _EPSILON, 1)
        if probability < threshold:
            labels[place] = -1


@inlined
def _search_tree(classifier: _Classifier, buffers: _Buffers, threshold: np.float32, best: Floats, labels: Ints) -> None:
    """Write the likeliest leaves, found depth first. A branch is cut once it is less likely than the worst so far."""
    leaves, nodes, chances, one = len(classifier.outputs), buffers.stack, buffers.scores[0], np.float32(1)
    nodes[0], chances[0], height = 2 * leaves - 2, 1, 1
    while height:
        height -= 1
        node, chance = nodes[height], chances[height]
        if chance < threshold + _EPSILON or chance < best[0]:
            continue
        if node < leaves:
            replace_worst(best, labels, chance, node)
            continue
        products = splat(0)
        for column in range(0, classifier.width.floats, LANES):
            products += load(classifier.outputs[node - leaves], column) * load(buffers.hidden_address[0], column)
        right = one / (one + np.exp(-total(products)))
        for turn in (int(right < 0.5), int(right >= 0.5)):  # The likelier child goes first, so that more is cut.
            nodes[height] = classifier.children[node - leaves, turn]
            chances[height] = chance * ((right if turn else one - right) + _EPSILON)
            height += 1
    sort_heap(best, labels)
    for place, chance in enumerate(best):
        best[place] = min(chance, one)

"""Lines as bags of words and n-grams, and the weight of each of those features.

The bags are made once and kept in a scratch file, in chunks. Each chunk holds short runs of lines from all over the
text. So a file that is sorted by label trains like any other, and no table grows with the number of lines.
"""

import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.spilling import SpillList
from w2v.jit.compiler import kernel
from w2v.jit.operations import part
from w2v.models.classifier.features import DROPPED, Features
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.lines import ExampleBuffers, hot_rows
from w2v.models.classifier.text import TrainingSet
from w2v.parallel import ordered_map
from w2v.sgd.examples import Examples
from w2v.system import machine

_PRODUCTS_IN_A_CHUNK, _MIN_CHUNKS, _RUNS_IN_A_CHUNK = 1 << 21, 10, 32
_MIN_WIDTH, _MAX_WIDTH = 32, 256
"""A chunk's size goes by the size of a row, within these limits."""
_BYTES_IN_MEMORY = 1 << 25
_MIN_LINES_OF_NGRAM = 2
_IDF_EXPONENT, _BAYES_EXPONENT, _NGRAM_WEIGHT = 1.25, 0.25, 0.6
_MAX_BAYES_LABELS = 64
"""With more labels, nearly every feature is typical of one, and the naive Bayes ratio tells little."""
_ROWS_AT_ONCE = 1 << 16


class Bags(NamedTuple):
    """Some lines. Line `i` has `entries[offsets[i] : offsets[i + 1]]`, and its labels in the same way."""

    offsets: Ids
    entries: Ids
    """A row for each distinct feature of a line: its row in the model, and how often the line holds it."""
    label_offsets: Ids
    labels: Ids

    @property
    def lines(self) -> int:
        return len(self.offsets) - 1

    def packed(self) -> Ids:
        """Return the bags as one array."""
        sizes = np.array([len(self.offsets), self.entries.size], np.int32)
        return np.concatenate([sizes, self.offsets, self.label_offsets, self.entries.ravel(), self.labels])

    @classmethod
    def unpacked(cls, values: Ids) -> "Bags":
        """Return the bags that `packed` gave this array for."""
        middle = 2 + values.item(0)
        start = middle + values.item(0)
        stop = start + values.item(1)
        return cls(values[2:middle], values[start:stop].reshape(-1, 2), values[middle:start], values[stop:])


class BagReader:
    """Passes over a text, in which many threads turn its chunks into bags."""

    def __init__(self, settings: Supervised, data: TrainingSet) -> None:
        machine.require_memory(20 * settings.buckets, f"-bucket {settings.buckets:,}", "lower it")
        self._text, self._workers, words = data.text, settings.workers, data.dictionary.words
        self.types = data.text.types(data.dictionary.spellings)
        self.features = Features.of(settings.stored(), words, np.arange(words + settings.buckets, dtype=np.int32))
        """The features with a row for every word and every bucket."""
        uses = data.text.tokens + settings.ngrams_in(data.text.tokens, data.text.bytes)
        products = uses * min(max(settings.size, _MIN_WIDTH), _MAX_WIDTH)
        self.chunks = min(max(products // _PRODUCTS_IN_A_CHUNK, _MIN_CHUNKS), data.text.lines)
        self._run_lines = max(data.text.lines // (self.chunks * _RUNS_IN_A_CHUNK), 1)

    def read(self, row_of: Ids, all_lines: bool = False) -> Iterator[Bags]:
        """Yield the chunks, with each word and bucket as its `row_of`. Lines need a label unless `all_lines` is set."""
        text, own, rows = self._text, threading.local(), int(row_of.max()) + 1

        def read_chunk(chunk: int) -> Bags:
            if not hasattr(own, "buffers"):
                features = self.features._replace(row_of=row_of)
                own.buffers = ExampleBuffers(text.table.view.letters, self.types, features, True)
                own.places = np.zeros(rows, np.int32)
            firsts = range(chunk * self._run_lines, text.lines, self.chunks * self._run_lines)
            lines = text.read(firsts, self._run_lines)
            examples = own.buffers.examples(lines, np.arange(len(lines.starts) - 1))
            offsets, label_offsets = np.zeros((2, len(lines.starts)), np.int32)
            entries = np.empty((len(examples.input_rows), 2), np.int32)
            bags = Bags(offsets, entries, label_offsets, np.empty_like(examples.output_ids))
            kept = _merge_repeats(examples, all_lines, own.places, bags)
            labels = bags.labels[: label_offsets[kept]]
            return Bags(offsets[: kept + 1], entries[: offsets[kept]], label_offsets[: kept + 1], labels)

        with report.meter("Counting features", self.chunks, "chunks") as meter:
            for done, bags in enumerate(ordered_map(read_chunk, range(self.chunks), self._workers), 1):
                yield bags
                meter.update(done)

    def count_uses(self, repeats: bool) -> Ints:
        """Return how many labelled lines hold each word and bucket, or with `repeats` how often the text does."""
        uses = np.zeros(len(self.features.row_of), np.int64)
        for bags in self.read(self.features.row_of, all_lines=repeats):
            _count_uses(bags.entries, repeats, uses)
        return uses


class BagCorpus:
    """The labelled lines of a text as chunks of `Bags`.

    The hot rows come first. The last row stands for all n-grams that are too rare to get their own, and has no weight.
    """

    def __init__(self, settings: Supervised, data: TrainingSet) -> None:
        self.data, self._workers, words, labels = data, settings.workers, data.dictionary.words, data.dictionary.labels
        reader, kept = BagReader(settings, data), data.kept_buckets
        uses = reader.count_uses(repeats=False)
        self.buckets = np.flatnonzero(uses[words:] >= _MIN_LINES_OF_NGRAM).astype(np.int32) if kept is None else kept
        stored = np.append(np.arange(words), words + self.buckets)
        hot = hot_rows(uses[stored])
        order = np.append(hot, np.delete(np.arange(len(stored)), hot))
        self.rows = np.empty(len(stored), np.int64)
        """The row here of each of the model's rows, which are the words and then `buckets`."""
        self.rows[order] = np.arange(len(order))
        self.is_word = np.append(order < words, False)
        row_of = np.full(len(uses), len(stored) if kept is None else DROPPED, np.int32)
        row_of[stored] = self.rows

        self._chunks = SpillList(np.int32, _BYTES_IN_MEMORY, settings.temp_dir)
        self.counts = np.zeros((len(stored) + 1, 1 + (labels if labels <= _MAX_BAYES_LABELS else 0)), np.int32)
        """For each row, the number of lines that hold it, and then perhaps the number of those with each label."""
        self.lines = 0
        for bags in reader.read(row_of):
            if bags.lines:
                self._chunks.append(bags.packed())
                _count_lines(bags, 1, self.counts)
                self.lines += bags.lines

    def __len__(self) -> int:
        return len(self._chunks)

    def __getitem__(self, chunk: int) -> Bags:
        return Bags.unpacked(self._chunks[chunk])

    def weights(self, held_out: Sequence[int] = ()) -> Floats:
        """Return the weight of each row, as if the text lacked the chunks `held_out`. A row that is not to train has 0.

        It grows with the inverse document frequency, and with the largest ratio by which naive Bayes takes the feature
        for or against a label (Wang and Manning 2012). N-grams weigh less, since they repeat what the words say.
        """
        lines = self.lines - sum(self._count(chunk, -1) for chunk in held_out)
        totals = np.einsum("ij->j", self.counts[:-1], dtype=np.int64)
        shares, odds = (totals[1:] + 1) / (totals[0] + 2), np.empty(len(self.counts))
        blocks = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(odds), _ROWS_AT_ONCE))

        def weigh(rows: slice) -> Doubles:
            uses, is_word = self.counts[rows, 0], self.is_word[rows]
            weights: Doubles = (1 + np.log((1 + lines) / (1 + uses))) ** _IDF_EXPONENT
            if len(shares):
                _largest_odds(self.counts[rows], shares, odds[rows])
                weights *= np.maximum(np.log(odds[rows]), 1e-4) ** _BAYES_EXPONENT
            return weights * np.where(is_word, uses > 0, _NGRAM_WEIGHT * (uses >= _MIN_LINES_OF_NGRAM))

        weights = np.concatenate(list(ordered_map(weigh, blocks, self._workers)), dtype=np.float32)
        weights[-1] = 0
        if weights.any():  # Every line holds </s>, so it serves as the bias, which has to move as fast as any weight.
            weights[self.rows[self.data.dictionary.spellings.index(SENTENCE_END.encode())]] = weights[
                weights > 0
            ].mean()
        for chunk in held_out:
            self._count(chunk, 1)
        return weights

    def _count(self, chunk: int, step: int) -> int:
        """Add the lines of a chunk to `counts`, or take them away, and return their number."""
        _count_lines(bags := self[chunk], step, self.counts)
        return bags.lines


@kernel
def _merge_repeats(examples: Examples, all_lines: bool, places: Ids, bags: Bags) -> int:
    """Fill `bags` with the examples that have a label, or with all, and return their number.

    `places` remembers each row's last entry. It is never cleared, since an entry shows whether it is that row's.
    """
    entries, kept, found = bags.entries, 0, 0
    for line in range(len(examples.shares)):
        labels = part(examples.output_ids, examples.output_offsets[line], examples.output_offsets[line + 1])
        if not (len(labels) or all_lines):
            continue
        first = found
        for row in part(examples.input_rows, examples.input_offsets[line], examples.input_offsets[line + 1]):
            place = np.uint32(places[np.uint32(row)])
            if first <= place < found and entries[place, 0] == row:
                entries[place, 1] += 1
            else:
                places[np.uint32(row)], entries[np.uint64(found), 0], entries[np.uint64(found), 1] = found, row, 1
                found += 1
        first = last = bags.label_offsets[kept]
        for label in labels:
            bags.labels[last] = label
            is_new = True
            for earlier in part(bags.labels, first, last):
                is_new &= earlier != label
            last += is_new
        kept += 1
        bags.offsets[kept], bags.label_offsets[kept] = found, last
    return kept


@kernel
def _count_uses(entries: Ids, repeats: bool, uses: Ints) -> None:
    for entry in range(len(entries)):
        uses[np.uint32(entries[entry, 0])] += entries[entry, 1] if repeats else 1


@kernel
def _count_lines(bags: Bags, step: int, counts: Ids) -> None:
    """Add `step` for each line to the first column of its rows, and to those of its labels if `counts` has any."""
    for line in range(len(bags.offsets) - 1):
        labels = part(bags.labels, bags.label_offsets[line], bags.label_offsets[line + 1])
        for entry in range(bags.offsets[line], bags.offsets[line + 1]):
            row = np.uint32(bags.entries[np.uint64(entry), 0])
            counts[row, 0] += step
            if counts.shape[1] > 1:
                for label in labels:
                    counts[row, np.uint32(1 + label)] += step


@kernel
def _largest_odds(counts: Ids, shares: Doubles, odds: Doubles) -> None:
    """Write how many times likelier each row is with some label than without, or the reverse, at most.

    `shares` are the labels' shares of all uses. Two made-up lines, divided in that way, smooth the counts.
    """
    for row in range(len(counts)):
        largest = 1.0
        for label, share in enumerate(shares):
            inside = (counts[row, 1 + label] + 2 * share) * (1 - share)
            outside = (counts[row, 0] - counts[row, 1 + label] + 2 * (1 - share)) * share
            largest = max(largest, max(inside, outside) / min(inside, outside))
        odds[row] = largest

"""Lines as bags of words and n-grams, and the weight of each of those features.

The bags are made once and kept in a scratch file, in chunks. Each chunk holds short runs of lines from all over the
text. So a file that is sorted by label trains like any other, and no table grows with the number of lines.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from w2v import report
from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.scratch import ScratchArray
from w2v.jit.compiler import inlined, kernel
from w2v.jit.files import OpenFile, read_at
from w2v.jit.operations import part
from w2v.jit.random import below, random_bits
from w2v.models.classifier.features import DROPPED
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.lines import LineEncoder, ModelRows, holds, line_end, list_inputs, list_labels
from w2v.models.classifier.text import TrainingSet
from w2v.parallel import ordered_map

_PRODUCTS_IN_A_CHUNK, _MIN_CHUNKS, _RUNS_IN_A_CHUNK = 1 << 22, 10, 64
_MIN_WIDTH, _MAX_WIDTH = 32, 256
"""A chunk's size goes by the size of a row, within these limits."""
_MIN_LINES_OF_NGRAM = 2
_TOKENS_OF_A_SHORT_LINE = 5
"""Equal lines of up to this length, with their </s>, recur in new text too. So each gets a lot of its own."""
_IDF_EXPONENT, _BAYES_EXPONENT, _NGRAM_WEIGHT = 1.25, 0.25, 0.6
_MAX_BAYES_LABELS = 64
"""With more labels, nearly every feature is typical of one, and the naive Bayes ratio tells little."""
_ROWS_AT_ONCE = 1 << 16
LOTS = 2**31 - 1

Bags = Ids
"""A chunk of lines in one array: their number, and for each where its labels and its entries start and end.

An entry is two numbers: the row of one of the line's features, and how often the line holds it.

Before the first line stand all lines' lots, backwards. A lot is a hash of the entries, below `LOTS`. A trial run holds
out a range of lots, and so takes lines from all over the text, each with all its copies unless it is short.
"""


@inlined
def labels_and_entries(bags: Bags, line: int) -> tuple[Ids, Ids]:
    """Return the two parts of a line."""
    start, middle, stop = bags[2 * line + 1], bags[2 * line + 2], bags[2 * line + 3]
    return part(bags, np.int64(start), np.int64(middle)), part(bags, np.int64(middle), np.int64(stop))


@inlined
def is_held_out(bags: Bags, line: int, lots: tuple[int, int]) -> bool:
    """Return whether a line's lot is in a range."""
    return bool(lots[0] <= bags[bags[1] - 1 - line] < lots[1])


class BagCorpus:
    """The labelled lines of a text as chunks of `Bags`.

    The hot rows come first. The last row stands for all n-grams that are too rare to get their own, and has no weight.
    """

    def __init__(self, settings: Supervised, data: TrainingSet) -> None:
        self.data, self._workers, labels = data, settings.workers, data.dictionary.labels
        rows = ModelRows(settings, data, _MIN_LINES_OF_NGRAM)
        self.buckets, count = rows.buckets, len(rows.uses)
        order = np.append(rows.hot, np.delete(np.arange(count), rows.hot))
        self.rows = np.empty(count, np.int32)
        """The row here of each of the model's rows, which are the words and then `buckets`."""
        self.rows[order] = np.arange(count)
        self.is_word = np.append(order < data.dictionary.words, False)
        self.uses = np.append(rows.uses[order], 0)
        """How often the text uses each row."""
        self.sentence_end = self.rows.item(data.dictionary.spellings.index(SENTENCE_END.encode()))
        rows.place(self.rows, count if data.kept_buckets is None else DROPPED)

        self.counts = np.zeros((count + 1, 1 + (labels if labels <= _MAX_BAYES_LABELS else 0)), np.int32)
        """For each row, the number of lines that hold it, and then perhaps the number of those with each label."""
        self._chunks, self.lines, bounds = ScratchArray(np.int32, settings.temp_dir), 0, [0]
        for bags in self._made(settings, rows):
            if bags[0]:
                self._chunks.append(bags)
                self._count(bags, np.arange(bags[0]), 1)
                bounds.append(len(self._chunks))
        self.bounds: Ints = np.array(bounds)
        """Where each chunk starts in `file`, and where the last ends."""
        self.file = self._chunks.opened

    def _made(self, settings: Supervised, rows: ModelRows) -> Iterator[Bags]:
        """Yield the chunks, which all threads make."""
        text, own = self.data.text, threading.local()
        products = rows.uses.sum() * min(max(settings.size, _MIN_WIDTH), _MAX_WIDTH)
        chunks = int(min(max(products // _PRODUCTS_IN_A_CHUNK, _MIN_CHUNKS), text.lines))
        run_lines = max(text.lines // (chunks * _RUNS_IN_A_CHUNK), 1)
        starts = text.run_starts(run_lines)
        runs = np.column_stack([starts[:-1, 0], np.diff(starts, axis=0)])

        def make(chunk: int) -> Bags:
            if not hasattr(own, "encoder"):
                own.encoder, own.rows = rows.encoder(), np.empty(rows.max_in_line, np.int32)
                own.places = np.zeros(len(self.counts), np.int32)
            own_runs = runs[chunk::chunks].copy()
            _, tokens, length = own_runs.sum(axis=0).tolist()
            header = 3 * run_lines * len(own_runs) + 2
            bags = np.empty(header + tokens + 2 * own.encoder.features.max_rows(length), np.int32)
            ids = np.empty(tokens, np.int32)
            return bags[: _fill(text.token_ids.opened, own_runs, ids, own.encoder, own.rows, own.places, header, bags)]

        with report.meter("Counting features", chunks, "chunks") as meter:
            for done, bags in enumerate(ordered_map(make, range(chunks), self._workers), 1):
                yield bags
                meter.update(done)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, chunk: int) -> Bags:
        return self._chunks.read(*self.bounds[chunk : chunk + 2].tolist())

    @contextmanager
    def without(self, lots: range) -> Iterator[list[tuple[int, int]]]:
        """Leave some lines out of `counts` and `lines` for a while, so that a trial run knows nothing of them.

        Yield the chunk and the place in it of each of those lines, but not of its copies.
        """
        held_out, places = dict[int, Ints](), dict[int, tuple[int, int]]()
        for chunk in range(len(self)):
            bags = self[chunk]
            own = bags[bags[1] - bags[0] : bags[1]][::-1]
            if len(lines := np.flatnonzero((lots.start <= own) & (own < lots.stop))):
                held_out[chunk] = lines
                self._count(bags, lines, -1)
                for lot, line in zip(own[lines].tolist(), lines.tolist(), strict=True):
                    places.setdefault(lot, (chunk, line))
        yield list(places.values())
        for chunk, lines in held_out.items():
            self._count(self[chunk], lines, 1)

    def _count(self, bags: Bags, lines: Ints, step: int) -> None:
        _count_lines(bags, lines, step, self.counts)
        self.lines += step * len(lines)

    def label_shares(self) -> Doubles:
        """Return each label's share of all that `counts` holds. There are none if the labels are too many to count."""
        totals: Doubles = np.einsum("ij->j", self.counts[:-1], dtype=np.int64)
        return (totals[1:] + 1.0) / float(totals[0] + 2)

    def weights(self) -> Floats:
        """Return the weight of each row. One that is not to train has 0.

        It grows with the inverse document frequency, and with the largest ratio by which naive Bayes takes the feature
        for or against a label (Wang and Manning 2012). N-grams weigh less, since they repeat what the words say.
        """
        shares, odds = self.label_shares(), np.empty(len(self.counts))
        blocks = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(odds), _ROWS_AT_ONCE))

        def weigh(rows: slice) -> Doubles:
            uses, is_word = self.counts[rows, 0], self.is_word[rows]
            weights: Doubles = (1 + np.log((1 + self.lines) / (1 + uses))) ** _IDF_EXPONENT
            if len(shares):
                _largest_odds(self.counts[rows], shares, odds[rows])
                weights *= np.maximum(np.log(odds[rows]), 1e-4) ** _BAYES_EXPONENT
            return weights * np.where(is_word, uses > 0, _NGRAM_WEIGHT * (uses >= _MIN_LINES_OF_NGRAM))

        weights = np.concatenate(list(ordered_map(weigh, blocks, self._workers)), dtype=np.float32)
        weights[-1] = 0
        if weights.any():  # Every line holds </s>, so it serves as the bias, which has to move as fast as any weight.
            weights[self.sentence_end] = weights[weights > 0].mean()
        return weights


@kernel
def _fill(
    file: OpenFile, runs: Ints, tokens: Ids, encoder: LineEncoder, rows: Ids, places: Ids, header: int, bags: Bags
) -> int:
    """Write the labelled lines of some `runs`, each (first token, tokens), to `bags`, and return where they end.

    `places` remembers each row's last entry. It is never cleared, since an entry shows whether it is that row's.
    """
    lines, end, bags[1] = 0, header, header
    for run in runs:
        read_at(file, run[0], part(tokens, 0, run[1]))
        stop = 0
        while stop < run[1]:
            start, stop = stop, line_end(tokens, stop)
            line, first = part(tokens, start, stop), end
            for label in part(bags, first, list_labels(encoder, line, bags, first)):
                if not holds(part(bags, first, end), label):
                    bags[end] = label
                    end += 1
            if end == first:
                continue
            first, labels = end, end - first
            for row in part(rows, 0, list_inputs(encoder, line, rows, 0)):
                place = np.int64(places[np.uint32(row)])
                if first <= place < end and (place - first) % 2 == 0 and bags[np.uint64(place)] == row:
                    bags[np.uint64(place + 1)] += 1
                else:
                    places[np.uint32(row)], bags[np.uint64(end)], bags[np.uint64(end + 1)] = end, row, 1
                    end += 2
            is_short = len(line) - labels <= _TOKENS_OF_A_SHORT_LINE
            bags[header - 1 - lines] = _lot(part(bags, first, end), (run[0] + start) * is_short)
            bags[2 * lines + 2], bags[2 * lines + 3] = first, end
            lines += 1
    bags[0] = lines
    return end


@inlined
def _lot(entries: Ids, salt: int) -> np.int64:
    bits = random_bits(np.uint64(0), salt)
    for entry in range(0, len(entries), 2):
        bits += random_bits(np.uint64(entries[np.uint64(entry)]), entries[np.uint64(entry + 1)])
    return below(bits, LOTS)


@kernel
def _count_lines(bags: Bags, lines: Ints, step: int, counts: Ids) -> None:
    """Add `step` for each of some lines to its rows' first column, and to those of its labels if `counts` has any."""
    for line in lines:
        labels, entries = labels_and_entries(bags, line)
        for entry in range(0, len(entries), 2):
            row = np.uint32(entries[np.uint64(entry)])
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

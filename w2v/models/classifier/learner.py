"""The classifier as a `Learner`. Each epoch takes the lines in a new random order."""

import functools
import math
from dataclasses import replace

import numpy as np

from w2v.arrays import Floats, Ids, Ints
from w2v.corpus.chunks import shuffle
from w2v.corpus.table import count_ids
from w2v.errors import Error
from w2v.formats.fasttext.model import new_model
from w2v.jit.rows import randomize, zero_rows
from w2v.jit.strips import width_of
from w2v.learner import Parameter, TrainStats, Worker, named_arrays
from w2v.model import Model
from w2v.models.classifier.features import DROPPED, Features
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.lines import Lister
from w2v.models.classifier.text import Dictionary, LabelledText
from w2v.sgd.examples import ExampleTrainer
from w2v.sgd.private import worker_matrix
from w2v.sgd.sampling import noise_probabilities
from w2v.sgd.targets import Objective, huffman_paths
from w2v.system import machine

_BUSY_ROWS = 1024
_PRODUCTS_IN_A_CHUNK = 1 << 24
_MIN_CHUNKS, _MIN_LINES = 64, 16
_BYTES_AT_ONCE = 1 << 18
_REDRAWS = 20
_DIVERGED = 20
"""A loss, in units of the untrained model's."""
_SHORT_LINE, _BOOST_EXPONENT = 16, 0.25
"""Each of a line's n rows gets 1/n of the mean's change, so long lines learn slowly. When w2v chooses how to train,
that is raised by (n / 16)^0.25. Shorter lines are left alone, since with larger steps their loss does not settle.
"""
_CHOSEN_RATES = {"one-vs-all": 0.25}
"""Other losses get 1. Here all labels push a line at once, which at that rate diverges if they are many."""
_CHOSEN_EXAMPLES, _CHOSEN_EPOCHS = 300_000, (5, 50)


def chosen(settings: Supervised, lines: int) -> Supervised:
    """Return the settings with the epochs and the rate for a text of so many lines, where the user gave neither."""
    epochs = int(np.clip(math.ceil(_CHOSEN_EXAMPLES / lines), *_CHOSEN_EPOCHS))
    return replace(settings, iter=epochs, alpha=_CHOSEN_RATES.get(settings.loss, 1.0))


class Classifier:
    """A `Learner`. Only the buckets that the text uses get a row.

    Threads keep private copies of a matrix's first rows, so while training, the busiest input rows stand before all
    others. `model` puts them back in their places.
    """

    def __init__(
        self,
        settings: Supervised,
        text: LabelledText,
        dictionary: Dictionary,
        buckets: Ids | None = None,
        max_bytes: int | None = None,
    ) -> None:
        """Start from random input vectors. If `buckets` are given, all others are dropped."""
        self.settings, self._text, self._dictionary, self._pruned = settings, text, dictionary, buckets is not None
        words, labels, lines = len(dictionary.spellings) - dictionary.labels, dictionary.labels, len(text.line_bytes)
        machine.require_memory(20 * settings.buckets, f"-bucket {settings.buckets:,}", "lower it")
        self._types = text.types(dictionary.spellings)
        every_row = Features.of(settings.stored(), words, np.arange(words + settings.buckets, dtype=np.int32))
        uses = self._count_uses(every_row) if settings.buckets else dictionary.counts[:words]
        self.buckets = np.flatnonzero(uses[words:]).astype(np.int32) if buckets is None else buckets
        stored: Ints = np.append(np.arange(words), words + self.buckets)
        uses = uses[stored]
        busy = np.flatnonzero(uses >= np.partition(uses, -min(_BUSY_ROWS, len(uses)))[-min(_BUSY_ROWS, len(uses))])
        self._busy = busy[np.argsort(-uses[busy], kind="stable")][:_BUSY_ROWS]
        row_of = np.full(words + settings.buckets, DROPPED, np.int32)
        row_of[stored] = len(self._busy) + np.arange(len(stored))
        row_of[stored[self._busy]] = np.arange(len(self._busy))
        self._features = every_row._replace(row_of=row_of)

        floats = width_of(settings.size).floats
        needed = 4 * floats * (len(stored) + labels)
        if max_bytes and needed > max_bytes:
            raise Error(f"the model needs {needed / 1e9:,.1f} GB, which is more than its share of the memory")
        machine.require_memory(
            needed, f"a model of {len(stored):,} words and n-grams", "lower -dim or -bucket, or raise -minCount"
        )
        self._inputs, self._outputs = zero_rows(len(self._busy) + len(stored), floats), zero_rows(labels, floats)
        # The words' random vectors are enough to get learning started, so the many buckets are left at zero.
        randomize(self._inputs[: len(self._busy) + words], settings.size, settings.seed, 1 / settings.size)
        self._input_updates = np.append(uses[self._busy], uses).astype(np.float64) * settings.iter

        label_counts = dictionary.counts[words:]
        self._paths = huffman_paths(label_counts) if settings.loss == "hs" else np.zeros((0, 1), np.int32)
        self._noise = np.cumsum(noise_probabilities(label_counts, 0.5, 0))
        targets = {"hs": math.log2(labels), "ns": settings.negative + 1}.get(settings.loss, labels)
        self._untrained_loss = math.log(labels) if settings.loss == "softmax" else math.log(2) * (targets + 1)
        reached = label_counts / label_counts.sum() * targets if targets < labels else np.ones(labels)
        self._output_updates = reached * lines * settings.iter

        products = (2 * uses.sum() / lines + 3 * targets) * floats
        self._lines = int(max(min(_PRODUCTS_IN_A_CHUNK / products, lines / _MIN_CHUNKS), _MIN_LINES))
        self.epochs, self.chunks, self.words = settings.iter, -(-lines // self._lines), len(text.tokens)
        self.max_workers = max(1, self.chunks // 4)
        self._order = functools.lru_cache(2)(functools.partial(shuffle, settings.seed, lines))

    @property
    def parameters(self) -> list[Parameter]:
        """The busiest input rows, all input rows, and the output rows or the tree's nodes."""
        busy, size = len(self._busy), self.settings.size
        name = "nodes" if len(self._paths) else "outputs"
        return [
            Parameter("busy_inputs", self._inputs[:busy, :size], self._input_updates[:busy], (name,)),
            Parameter("inputs", self._inputs[busy:, :size], self._input_updates[busy:], (name,)),
            Parameter(name, self._outputs[:, :size], self._output_updates, ("busy_inputs",)),
        ]

    def fill(self, rows: Ints, inputs: Floats, outputs: Floats | None = None) -> None:
        """Start from these vectors for some `rows` of the model's inputs, and perhaps from its `outputs`."""
        self._put_back()
        self._inputs[len(self._busy) + rows, : self.settings.size] = inputs
        self._inputs[: len(self._busy)] = self._inputs[len(self._busy) + self._busy]
        if outputs is not None:
            self._outputs[:, : self.settings.size] = self._converted(outputs)

    def model(self, to_resume: bool = False) -> Model:
        """Return the model as it stands. A checkpoint needs it with the parameters `to_resume` from."""
        self._put_back()
        live = named_arrays(self.parameters)
        arrays = {
            "inputs": live["inputs"],
            "buckets": self.buckets,
            "outputs": self._converted(self._outputs[:, : self.settings.size]),
        }
        settings = {**self.settings.stored(), "tokens": self.words, **({"pruned": True} if self._pruned else {})}
        return new_model(*self._dictionary, settings, {**(live if to_resume else {}), **arrays})

    def rate(self, epoch: int, index: int) -> float:
        """Return the rate at the start of a chunk. It falls linearly to 0."""
        return self.settings.alpha * (1 - (epoch + index / self.chunks) / self.epochs)

    def check(self, stats: TrainStats) -> None:
        """Raise an `Error` for a loss far above an untrained model's."""
        if not stats.mean_loss <= _DIVERGED * self._untrained_loss:
            raise Error(
                f"training diverged: the loss is {stats.mean_loss:.3g}; pass an -lr below {self.settings.alpha:g}"
            )

    def worker(self, workers: int) -> Worker:
        """Return a worker with its own buffers and its own copies of the busiest rows."""
        settings, chunks, one_vs_all = self.settings, self.chunks * self.epochs, self.settings.loss == "one-vs-all"
        inputs = worker_matrix(self._inputs, self._input_updates[: len(self._busy)], 0, chunks, workers, 0)
        outputs = worker_matrix(self._outputs, self._output_updates, 0, chunks, workers, 0)
        negatives, every = settings.negative if settings.loss == "ns" else 0, one_vs_all or settings.loss == "softmax"
        filler = zero_rows(1, self._outputs.shape[1])
        objective = Objective(outputs, outputs, self._paths, negatives, every, 0, filler, None)
        trainer = ExampleTrainer(inputs, objective, settings.size, one_vs_all)
        lister = Lister(self._text, self._types, self._features, one_vs_all)

        def worker(epoch: int, index: int) -> TrainStats:
            key, order = self._order(epoch)
            lines = order[index * self._lines : (index + 1) * self._lines]
            examples = lister.examples(lines, key)
            lengths = np.maximum(np.diff(examples.input_offsets), 1)
            boosts = np.maximum(lengths / _SHORT_LINE, 1) ** _BOOST_EXPONENT if settings.scaled else 1
            examples.shares[:] = boosts / lengths
            if negatives:
                answers = np.append(examples.output_ids, 0)[examples.output_offsets[:-1]]
                examples = examples._replace(negatives=self._draw(answers, np.random.default_rng([int(key), index])))
            totals = trainer.train(examples, (self.rate(epoch, index), self.rate(epoch, index + 1)))
            return TrainStats(int((self._text.offsets[lines + 1] - self._text.offsets[lines]).sum()), *totals)

        return worker

    def _draw(self, answers: Ids, random: np.random.Generator) -> Ids:
        """Return a row of wrong labels for each answer. One that still is the answer after some draws is skipped."""
        negatives = np.repeat(answers.astype(np.int32)[:, None], self.settings.negative, axis=1)
        for _ in range(_REDRAWS):
            if not (again := negatives == answers[:, None]).any():
                break
            negatives[again] = np.searchsorted(self._noise[:-1], random.random(np.count_nonzero(again)))
        return negatives

    def _count_uses(self, features: Features) -> Ints:
        """Return how often the text uses each word and each bucket."""
        lister, uses = Lister(self._text, self._types, features, False), np.zeros(len(features.row_of), np.int64)
        blocks = np.cumsum(self._text.line_bytes) // _BYTES_AT_ONCE
        for lines in np.split(np.arange(len(blocks)), 1 + np.flatnonzero(np.diff(blocks))):
            count_ids(lister.examples(lines, np.uint64(0)).input_rows, uses)
        return uses

    def _put_back(self) -> None:
        self._inputs[len(self._busy) + self._busy] = self._inputs[: len(self._busy)]

    def _converted(self, outputs: Floats) -> Floats:
        """Turn our output rows into fastText's, or back. It numbers a tree from the other end, and swaps the turns."""
        return np.vstack([-outputs[-2::-1], outputs[-1:]]) if len(self._paths) else outputs

"""Listing the rows and the labels of a text's lines inside kernels, and numbering those rows for training."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Bytes, Ids, Ints
from w2v.corpus.scratch import ScratchArray
from w2v.jit.atomic import fetch_add
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import part, prefetch
from w2v.jit.rows import row_address
from w2v.models.classifier.features import DROPPED, Features, Scratch, list_rows, new_scratch
from w2v.models.classifier.flags import Supervised
from w2v.models.classifier.text import TrainingSet
from w2v.parallel import ordered_map
from w2v.system import machine

HOT_ROWS = 1024
"""The rows that are used most. A learner puts them first, where each thread keeps copies of them."""
_TOKENS_AT_ONCE = 1 << 16


class LineEncoder(NamedTuple):
    """What one thread needs to list the rows of any line of a text."""

    features: Features
    letters: Bytes
    types: Ints
    scratch: Scratch


class ModelRows:
    """The input rows of a model: one for each word, and then one for each bucket that the text uses often enough."""

    def __init__(self, settings: Supervised, data: TrainingSet, min_uses: int) -> None:
        machine.require_memory(20 * settings.buckets, f"-bucket {settings.buckets:,}", "lower it")
        self._settings, self._text, words = settings, data.text, data.dictionary.words
        self._types = data.text.types(data.dictionary.spellings)
        self._features = Features.of(settings.stored(), words, np.zeros(0, np.int32))
        self.max_in_line = self._features.max_rows(data.text.longest_line)
        """A bound on the number of rows that one line has."""
        uses = self._count_buckets() if settings.buckets else np.zeros(0, np.int64)
        self.buckets = np.flatnonzero(uses >= min_uses).astype(np.int32)
        if data.kept_buckets is not None:
            self.buckets = data.kept_buckets
        self.uses: Ints = np.append(data.dictionary.counts[:words], uses[self.buckets])
        """How often the text uses each row."""
        count = min(HOT_ROWS, len(self.uses))
        hot = np.flatnonzero(self.uses >= np.partition(self.uses, -count)[-count])
        self.hot: Ints = hot[np.argsort(-self.uses[hot], kind="stable")][:count]

    def place(self, places: Ids, others: int = DROPPED) -> None:
        """Make `encoder` give each row as its entry of `places`, and an n-gram without a row as `others`."""
        words = self._features.words
        row_of = np.full(words + self._features.limits[2], others, np.int32)
        row_of[:words], row_of[words:][self.buckets] = places[:words], places[words:]
        self._features = self._features._replace(row_of=row_of)

    def encoder(self) -> LineEncoder:
        """Return an encoder with scratch space of its own."""
        return LineEncoder(
            self._features, self._text.table.view.letters, self._types, new_scratch(self._text.longest_line)
        )

    def stored_word_ngrams(self) -> Ids:
        """Return the rows of the text's word n-grams, mapped from a scratch file. Listers then leave them out.

        Finding an n-gram's row takes a third of the time of training on it, so that is done once for all epochs.
        There are `word_ngrams` - 1 places for each token, and a line's unused ones are `DROPPED`.
        """
        (words, limits, length, row_of), text = self._features, self._text
        self._features = Features(words, limits, 1, row_of)
        if length == 1:
            return np.frombuffer(b"", np.int32)
        stored, only_buckets = ScratchArray(np.int32, self._settings.temp_dir), row_of.copy()
        only_buckets[:words] = DROPPED
        stored.truncate(text.tokens * (length - 1))

        def store(encoder: LineEncoder, first: int, tokens: Ids, rows: Ids) -> None:
            places = np.full((len(tokens), length - 1), DROPPED, np.int32)
            features = Features(words, (0, 0, limits[2]), length, only_buckets)
            _place_rows(encoder._replace(features=features), tokens, rows, places)
            stored.write(first * (length - 1), places.ravel())

        self._for_all_lines("Numbering n-grams", store)
        return stored.mapped()

    def _count_buckets(self) -> Ints:
        """Return how often the text uses each bucket."""
        uses = np.zeros(self._settings.buckets, np.int64)
        self._for_all_lines(
            "Counting n-grams", lambda encoder, _, tokens, rows: _count_buckets(encoder, tokens, rows, uses)
        )
        return uses

    def _for_all_lines(self, stage: str, function: Callable[[LineEncoder, int, Ids, Ids], None]) -> None:
        """Call `function(encoder, first token, tokens, space for a line's rows)` on all threads, for runs of lines."""
        text = self._text
        bounds = text.run_starts(max(_TOKENS_AT_ONCE * text.lines // text.tokens, 1))[:, 0].tolist()

        def call(run: tuple[int, int]) -> int:
            function(self.encoder(), run[0], text.token_ids.read(*run), np.empty(self.max_in_line, np.int32))
            return run[1]

        with report.meter(stage, text.tokens) as meter:
            for done in ordered_map(call, pairwise(bounds), self._settings.workers):
                meter.update(done)


@inlined
def holds(labels: Ids, label: int | np.integer[Any]) -> bool:
    """Return `label in labels`, for which Numba's own code would need its memory manager."""
    for each in labels:  # noqa: SIM110
        if each == label:
            return True
    return False


@inlined
def line_end(tokens: Ids, start: int) -> int:
    """Return where the line that starts at `start` ends, which is after its token 0."""
    while tokens[np.uint64(start)]:
        start += 1
    return start + 1


@inlined
def list_inputs(encoder: LineEncoder, line: Ids, rows: Ids, first: int) -> int:
    """Write the input rows of a line to `rows[first:]`, and return where they end."""
    return list_rows(encoder.features, encoder.letters, encoder.types, line, encoder.scratch, rows, first)


@inlined
def list_labels(encoder: LineEncoder, line: Ids, labels: Ids, first: int) -> int:
    """Write the numbers of a line's labels to `labels[first:]`, and return where they end."""
    for token in line:
        label = encoder.types[np.uint32(token), 2] - encoder.features.words
        if label >= 0:
            labels[np.uint64(first)] = label
            first += 1
    return first


@kernel
def _count_buckets(encoder: LineEncoder, tokens: Ids, rows: Ids, uses: Ints) -> None:
    """Add the n-grams of some lines to the `uses` of each bucket, which all threads share."""
    start, words = 0, encoder.features.words
    while start < len(tokens):
        stop = line_end(tokens, start)
        listed = part(rows, 0, list_inputs(encoder, part(tokens, start, stop), rows, 0))
        for row in listed:
            prefetch(row_address(uses, max(row - words, 0)))
        for row in listed:
            if row >= words:
                fetch_add(row_address(uses, row - words), 1)
        start = stop


@kernel
def _place_rows(encoder: LineEncoder, tokens: Ids, rows: Ids, places: Ids) -> None:
    """Write the rows of each of some lines to `places`, from the row of its first token on."""
    start, flat = 0, places.reshape(places.size)
    while start < len(tokens):
        stop = line_end(tokens, start)
        for index in range(list_inputs(encoder, part(tokens, start, stop), rows, 0)):
            flat[start * places.shape[1] + index] = rows[index]
        start = stop

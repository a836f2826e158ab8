"""LDA as a `Learner`, whose epoch is one sweep. The tokens' topics live in a scratch file."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from w2v.arrays import Ids, Ints
from w2v.corpus.chunks import LineChunks
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import ScratchArray
from w2v.jit.compiler import specialized
from w2v.jit.random import stream_key
from w2v.jit.rows import round_up
from w2v.learner import Parameter, TrainStats, Worker
from w2v.models.lda.flags import LdaSettings
from w2v.models.lda.sampler import Topics, empty_lists, new_state, sweep
from w2v.models.lda.statistics import Tally, tally_documents, tally_words
from w2v.system import machine

_CHUNK_TOKENS = 1 << 15
_ROW_TOKENS = 1 << 10
"""A checkpoint holds the tokens' topics in rows of so many, so that it can be written a block at a time."""
_FIRST_ALPHA_SUM, _FIRST_ETA = 5.0, 0.01
_BYTES_FOR_A_COUNT = 16
"""A word's list, its row of the saved counts, and its vector."""


class Lda:
    """A `Learner` for threads. Its counts cannot be merged as gradients are, so it has no replicas."""

    def __init__(self, settings: LdaSettings, corpus: Corpus) -> None:
        self._settings, self._vocabulary = settings, len(corpus.vocabulary) - 1
        model = f"a model of {self._vocabulary:,} words and {settings.topics:,} topics"
        needed = _BYTES_FOR_A_COUNT * self._vocabulary * settings.topics
        machine.require_memory(needed, model, "lower -topics or -max-vocab, or raise -min-count")
        self.chunking = LineChunks(corpus, settings.topics, settings.seed, _CHUNK_TOKENS)
        self.epochs, self.chunks, self.words = settings.iter, self.chunking.count, corpus.words
        self.max_workers = max(1, self.chunks // 4)
        self.alpha = np.full(settings.topics, settings.alpha or _FIRST_ALPHA_SUM / settings.topics)
        self.eta = np.array([settings.eta or _FIRST_ETA])
        self._lists, self._totals = empty_lists(corpus.counts, settings.topics), np.zeros(settings.topics, np.int64)
        self._topics = ScratchArray(np.int16, settings.temp_dir)
        self._turns, self._busy_groups = threading.Condition(), set[int]()
        for start in range(0, length := round_up(len(corpus.tokens), _ROW_TOKENS), _ROW_TOKENS**2):
            self._topics.append(np.zeros(min(_ROW_TOKENS**2, length - start), np.int16))

    @property
    def parameters(self) -> list[Parameter]:
        """The priors, the tokens' topics, and their counts."""
        topics = self._topics.mapped(writable=True).reshape(-1, _ROW_TOKENS)
        arrays = {
            "alpha": self.alpha,
            "eta": self.eta,
            "topics": topics,
            "lists": self._lists.entries,
            "totals": self._totals,
        }
        return [Parameter(name, array) for name, array in arrays.items()]

    def rate(self, epoch: int, index: int) -> float:
        """Return 0, since sampling has no rate."""
        return 0.0

    def check(self, stats: TrainStats) -> None:
        """Do nothing, since sampling cannot diverge."""

    def worker(self, workers: int) -> Worker:
        """Return a worker that sweeps a chunk's documents once for each group of words, in whichever order they are
        free.
        """
        ints = np.zeros(1, np.int64)
        nothing = np.zeros(0, np.int32), ints, np.zeros(0, np.int16), (0, 1), np.uint64(0), np.zeros((1, 2), np.int64)
        compiled = specialized(sweep, self._lists, new_state(self.alpha, self._totals, 1.0, 1), *nothing)

        def worker(epoch: int, index: int) -> TrainStats:
            chunk = self.chunking.read(epoch, index)
            topics = self._topics.read(chunk.offset, chunk.offset + len(chunk.tokens))
            with self._turns:
                before = self._totals.copy()
            state = new_state(self.alpha, before, self.eta.item(), self._vocabulary)
            places, left, drawn = np.empty((len(topics) + 1, 2), np.int64), set(range(workers)), 0
            while left:
                with self._free_group(left) as group:
                    bits = stream_key(int(chunk.key), index, group)
                    drawn += compiled(
                        self._lists, state, chunk.tokens, chunk.offsets, topics, (group, workers), bits, places
                    )
            self._topics.write(chunk.offset, topics)
            with self._turns:
                self._totals += state.totals - before
            return TrainStats(drawn, drawn)

        return worker

    def tallies(self) -> tuple[Tally, Tally]:
        """Return the tallies of the documents' topics and of the topics' words."""
        counts = np.delete(self._lists.entries[:, 1], self._lists.starts[:-1])
        return tally_documents(self._assignments(), self._settings.topics), tally_words(counts, self._totals)

    def log_likelihood(self, documents: Tally, words: Tally) -> float:
        """Return ln p(words, topics) over the number of tokens."""
        return (documents.log_likelihood(self.alpha) + words.log_likelihood(self.eta, self._vocabulary)) / self.words

    def fit_priors(self, documents: Tally, words: Tally) -> None:
        """Learn those priors that the user did not give."""
        if not self._settings.alpha:
            self.alpha[:] = documents.fitted(self.alpha)
        if not self._settings.eta:
            self.eta[:] = words.fitted(self.eta, self._vocabulary)

    def word_topics(self) -> Ids:
        """Return how many tokens of each word have each topic."""
        starts, entries = self._lists
        is_count = entries[:, 1] > 0
        is_count[starts[:-1]] = False
        counts, places = np.zeros((len(starts) - 1, self._settings.topics), np.int32), np.flatnonzero(is_count)
        counts[np.searchsorted(starts, places) - 1, entries[places, 0]] = entries[places, 1]
        return counts

    @contextmanager
    def _free_group(self, left: set[int]) -> Iterator[int]:
        """Take a group of words out of `left`, as soon as there is one that no other thread is at."""
        with self._turns:
            group = min(self._turns.wait_for(lambda: left - self._busy_groups))
            self._busy_groups.add(group)
        left.remove(group)
        try:
            yield group
        finally:
            with self._turns:
                self._busy_groups.remove(group)
                self._turns.notify_all()

    def _assignments(self) -> Iterator[tuple[Ints, Topics]]:
        for chunk in self.chunking.in_order():
            yield chunk.offsets, self._topics.read(chunk.offset, chunk.offset + len(chunk.tokens))

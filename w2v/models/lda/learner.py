"""LDA as a `Learner`, whose epoch is one sweep. The tokens' topics live in a scratch file."""

import threading
import time
from collections import Counter, defaultdict

import numpy as np

from w2v.arrays import Ids, Ints
from w2v.corpus.chunks import LineChunks
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import ScratchArray
from w2v.jit.compiler import specialized
from w2v.jit.random import stream_key
from w2v.jit.rows import round_up
from w2v.learner import Parameter, TrainStats, Worker, python_worker
from w2v.models.lda.flags import LdaSettings
from w2v.models.lda.sampler import empty_lists, new_state, sweep
from w2v.models.lda.statistics import DocumentCounts, Tally, tally_documents, tally_words
from w2v.system import machine

_CHUNK_TOKENS = 1 << 15
_ROW_TOKENS = 1 << 10
"""A checkpoint holds the tokens' topics in rows of this length, so that it can be written a block at a time."""
_FIRST_ALPHA_SUM, _FIRST_ETA = 5.0, 0.01
_BYTES_PER_COUNT = 16
"""A word's list, its row of the saved counts, and its vector."""
SWEEPS_BETWEEN_FITS = 10


class Lda:
    """A `Learner` for threads. Its counts cannot be merged as gradients are, so it has no replicas."""

    def __init__(self, settings: LdaSettings, corpus: Corpus, watched: bool = False) -> None:
        """The likelihood of a run that is `watched` is measured after every sweep."""
        self._settings, self._vocabulary = settings, len(corpus.vocabulary) - 1
        model = f"a model of {self._vocabulary:,} words and {settings.topics:,} topics"
        needed = _BYTES_PER_COUNT * self._vocabulary * settings.topics
        machine.require_memory(needed, model, settings.remedy(["topics", "max_vocab"], ["min_count"]))
        self.chunking = LineChunks(corpus, settings.topics, settings.seed, _CHUNK_TOKENS)
        self.epochs, self.chunks, self.words = settings.iter, self.chunking.count, corpus.words
        self.max_workers = max(1, self.chunks // 4)
        self.alpha = np.full(settings.topics, settings.alpha or _FIRST_ALPHA_SUM / settings.topics)
        self.eta = np.array([settings.eta or _FIRST_ETA])
        self._lists, self._totals = empty_lists(corpus.counts, settings.topics), np.zeros(settings.topics, np.int64)
        self._topics = ScratchArray(np.int16, settings.temp_dir)
        self._watched, self._lock, self._lengths = watched, threading.Lock(), _document_lengths(self.chunking)
        self._counted: defaultdict[int, DocumentCounts] = defaultdict(lambda: DocumentCounts(settings.topics))
        """What each worker has counted of this sweep's documents."""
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

    def is_measured(self, sweeps: int) -> bool:
        """Return whether `tallies` are to be taken after this number of sweeps."""
        return self._watched or not sweeps % SWEEPS_BETWEEN_FITS or sweeps == self.epochs

    def worker(self, workers: int) -> Worker:
        """Return a worker that sweeps a chunk's documents. It adds its changes of n_k to the others' only then."""
        nothing = np.zeros(0, np.int32), np.zeros(1, np.int64), np.zeros(0, np.int16)
        compiled = specialized(sweep, self._lists, new_state(self.alpha, self._totals, 1.0, 1), *nothing, np.uint64(0))
        DocumentCounts(1).add(*nothing[1:])  # Compile it while a signal can interrupt.

        def worker(epoch: int, index: int) -> TrainStats:
            chunk = self.chunking.read(epoch, index)
            topics = self._topics.read(chunk.offset, chunk.offset + len(chunk.tokens))
            with self._lock:
                before = self._totals.copy()
            state = new_state(self.alpha, before, self.eta.item(), self._vocabulary)
            bits, words = stream_key(int(chunk.key), index, 0), int(np.count_nonzero(chunk.tokens))
            while compiled(self._lists, state, chunk.tokens, chunk.offsets, topics, bits) < words:
                time.sleep(0.001)  # A thread that holds a lock is waiting for a core.
            self._topics.write(chunk.offset, topics)
            with self._lock:
                self._totals += state.totals - before
            if self.is_measured(epoch + 1):
                self._counted[id(worker)].add(chunk.offsets, topics)
            return TrainStats(words, words)

        return python_worker(worker)

    def tallies(self) -> tuple[Tally, Tally]:
        """Return the tallies of the documents' topics and of the topics' words, at the end of a sweep."""
        parts = list(self._counted.values())
        self._counted.clear()
        if sum(len(each.large) for each in parts) != self.chunks:  # The run was resumed within this sweep.
            parts = [DocumentCounts(self._settings.topics)]
            for chunk in self.chunking.in_order():
                parts[0].add(chunk.offsets, self._topics.read(chunk.offset, chunk.offset + len(chunk.tokens)))
        return tally_documents(parts, self._lengths), tally_words(self._lists, self._totals, self._settings.workers)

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


def _document_lengths(chunks: LineChunks) -> tuple[Ints, Ints]:
    """Return the numbers of words that documents have, and how many documents have each."""
    lengths = Counter[int]()
    for chunk in chunks.in_order():
        lengths.update(np.diff(np.append(0, np.cumsum(chunk.tokens > 0))[chunk.offsets]).tolist())
    values, times = np.array(sorted(lengths.items())).T
    return values, times

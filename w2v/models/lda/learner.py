"""LDA as a `Learner`. The tokens' topics live in a scratch file.

A sweep of a small corpus takes milliseconds on many threads, and they would spend much of that waiting for each other
at its end. So an epoch is up to ten sweeps that overlap, unless a log, a callback or a checkpoint needs single ones.
"""

import math
from collections import Counter

import numpy as np

from w2v.arrays import Ids, Ints
from w2v.corpus.chunks import LineChunks
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import ScratchArray
from w2v.jit.compiler import specialized
from w2v.jit.rows import round_up
from w2v.learner import ChunkQueue, Parameter, TrainStats, Worker
from w2v.models.lda import dense, sparse
from w2v.models.lda.dirichlet import Tally
from w2v.models.lda.flags import LdaSettings
from w2v.models.lda.kernel import Buffers, Epoch, Shared, train
from w2v.models.lda.sparse import Lists
from w2v.models.lda.state import new_state
from w2v.models.lda.tallies import Histogram, count_documents, take_tally, tally_words
from w2v.parallel import WorkerPool, once_per_epoch
from w2v.system import machine

_CHUNK_TOKENS = 1 << 15
_ROW_TOKENS = 1 << 10
"""A checkpoint holds the tokens' topics in rows of this length, so that it can be written a block at a time."""
_FIRST_ALPHA_SUM, _FIRST_ETA = 5.0, 0.01
_BYTES_PER_COUNT = 16
"""What the sampler, the saved counts and the vectors take for one word and one topic, at most."""
SWEEPS_BETWEEN_FITS = 10


class Lda:
    """A `Learner` for threads. Its counts cannot be merged as gradients are, so it has no replicas."""

    def __init__(self, settings: LdaSettings, corpus: Corpus, watched: bool = False) -> None:
        """The likelihood of a run that is `watched` is measured after every sweep."""
        self._settings, self._vocabulary, topics = settings, len(corpus.vocabulary) - 1, settings.topics
        model = f"a model of {self._vocabulary:,} words and {topics:,} topics"
        needed = _BYTES_PER_COUNT * self._vocabulary * topics
        machine.require_memory(needed, model, settings.remedy(["topics", "max_vocab"], ["min_count"]))
        self.chunking = LineChunks(corpus, topics, settings.seed, _CHUNK_TOKENS)
        self.sweeps_in_epoch = 1 if watched or settings.checkpoint else math.gcd(settings.iter, SWEEPS_BETWEEN_FITS)
        self.epochs, self.max_workers = settings.iter // self.sweeps_in_epoch, self.chunking.count
        self.chunks, self.words = self.chunking.count * self.sweeps_in_epoch, corpus.words * self.sweeps_in_epoch
        self._tokens, self._epoch = corpus.words, once_per_epoch(self._new_epoch)
        self.alpha = np.full(topics, settings.alpha or _FIRST_ALPHA_SUM / topics)
        self.eta, self._totals = np.array([settings.eta or _FIRST_ETA]), np.zeros(topics, np.int64)
        self._counts: Ids | Lists = (
            dense.empty_matrix(len(corpus.counts), topics)
            if topics <= dense.MAX_TOPICS
            else sparse.empty_lists(corpus.counts, topics)
        )
        self._topics = ScratchArray(np.int16, settings.temp_dir)
        for start in range(0, length := round_up(len(corpus.tokens), _ROW_TOKENS), _ROW_TOKENS**2):
            self._topics.append(np.zeros(min(_ROW_TOKENS**2, length - start), np.int16))
        self._watched, self._lengths = watched, _document_lengths(self.chunking)
        self._documents, self._pool = [Histogram.new(topics, self._tokens)], WorkerPool(settings.workers)
        self._shared = Shared(self.alpha, self._totals, self._topics.opened, *np.zeros((2, self.max_workers), np.int64))

    @property
    def parameters(self) -> list[Parameter]:
        """The priors, the tokens' topics, and their counts."""
        topics = self._topics.mapped(writable=True).reshape(-1, _ROW_TOKENS)
        arrays = {"alpha": self.alpha, "eta": self.eta, "topics": topics, "totals": self._totals}
        if isinstance(self._counts, Lists):
            arrays["lists"] = self._counts.entries
        else:
            arrays["word_topics"] = self._counts[:, : self._settings.topics]
        return [Parameter(name, array) for name, array in arrays.items()]

    def rate(self, epoch: int, index: int) -> float:
        """Return 0, since sampling has no rate."""
        return 0.0

    def check(self, stats: TrainStats) -> None:
        """Do nothing, since sampling cannot diverge."""

    def close(self) -> None:
        """End the threads that tally."""
        self._pool.close()

    def is_measured(self, sweeps: int) -> bool:
        """Return whether `tallies` are to be taken after this number of sweeps."""
        return self._watched or not sweeps % SWEEPS_BETWEEN_FITS or sweeps == self._settings.iter

    def worker(self, workers: int) -> Worker:
        """Return a worker that calls `train` with a state and buffers of its own."""
        topics = self._settings.topics
        matrix, lists = (None, self._counts) if isinstance(self._counts, Lists) else (self._counts, None)
        self._documents.append(self._documents[0].for_another_thread())
        state, buffers = new_state(topics), Buffers(
            *self.chunking.new_buffers(), np.zeros(self.chunking.capacity, np.int16), np.zeros(topics, np.int64),
            np.zeros(topics + 1, np.int64), self._documents[-1],
        )  # fmt: skip
        compiled = specialized(train, ChunkQueue.of(0, []), self._epoch(0), matrix, lists, self._shared, state, buffers)

        def worker(queue: ChunkQueue) -> None:
            current = state.with_eta(self.eta.item(), self._vocabulary)
            compiled(queue, self._epoch(queue.epoch), matrix, lists, self._shared, current, buffers)

        return worker

    def _new_epoch(self, epoch: int) -> Epoch:
        sweeps = range(epoch * self.sweeps_in_epoch, (epoch + 1) * self.sweeps_in_epoch)
        orders = [self.chunking.order(each) for each in sweeps]
        order = orders[0]._replace(numbers=np.concatenate([each.numbers for each in orders]))
        return Epoch(order, np.array([each.key for each in orders]), self.is_measured(sweeps.stop))

    def tallies(self) -> tuple[Tally, Tally]:
        """Return the tallies of the documents' topics and of the topics' words, at the end of a sweep."""
        documents = take_tally(self._documents, *self._lengths)
        if documents.counts @ documents.times != self._tokens:  # The run was resumed within this sweep.
            for chunk in self.chunking.in_order():
                topics = self._topics.read(chunk.offset, chunk.offset + len(chunk.tokens))
                count_documents(chunk.offsets, topics, np.zeros(len(self.alpha) + 1, np.int64), self._documents[0])
            documents = take_tally(self._documents, *self._lengths)
        return documents, tally_words(self._counts, self._totals, self._pool)

    def log_likelihood(self, documents: Tally, words: Tally) -> float:
        """Return ln p(words, topics) over the number of tokens."""
        whole = documents.log_likelihood(self.alpha) + words.log_likelihood(self.eta, self._vocabulary)
        return whole / self._tokens

    def fit_priors(self, documents: Tally, words: Tally) -> None:
        """Learn those priors that the user did not give."""
        if not self._settings.alpha:
            self.alpha[:] = documents.fitted(self.alpha)
        if not self._settings.eta:
            self.eta[:] = words.fitted(self.eta, self._vocabulary)

    def word_topics(self) -> Ids:
        """Return how many tokens of each word have each topic."""
        if isinstance(self._counts, Lists):
            return sparse.as_matrix(self._counts, self._settings.topics)
        return self._counts[:, : self._settings.topics].copy()


def _document_lengths(chunks: LineChunks) -> tuple[Ints, Ints]:
    """Return the numbers of words that documents have, and how many documents have each."""
    lengths = Counter[int]()
    for chunk in chunks.in_order():
        lengths.update(np.diff(np.append(0, np.cumsum(chunk.tokens > 0))[chunk.offsets]).tolist())
    values, times = np.array(list(zip(*sorted(lengths.items()), strict=True)))
    return values, times

import threading
from contextlib import closing

import numba
import numpy as np
import pytest

from tests.corpora import settings_and_corpus
from w2v.engines.threads import Threads
from w2v.errors import Error
from w2v.jit.atomic import fetch_add
from w2v.jit.rows import row_address
from w2v.learner import Progress, TrainStats, add_stats, python_worker, take_chunk
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights


@pytest.mark.parametrize("threads", [1, 2, 3, 40])
@pytest.mark.parametrize("line", [7, 7000])
def test_every_token_is_trained_exactly_once_an_epoch(threads, line):
    """Each word is the center of one example, so its output vector shows how often that example was trained."""
    text = "".join(f"{word}{' ' if (word + 1) % line else chr(10)}" for word in range(7000))
    settings, corpus = settings_and_corpus(text, sample=0, size=4, hs=0, negative=1, alpha=1e-6, iter=1000)
    learner = Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary))
    learner.weights.inputs[:, :4] = 1
    learner.tables.sampler.noise[:] = 0  # Every noise word is </s>, which is no center.
    with closing(Threads(learner, threads)) as engine:
        for epoch in range(2):
            progress = Progress(epoch)
            engine.run(progress, lambda: True)
            assert progress.stats.words == progress.stats.predictions == 7000
            np.testing.assert_allclose(learner.weights.outputs[1:, 0], (epoch + 1) * 1e-6 / 2, rtol=0.01)


@numba.njit(nogil=True, _nrt=False)
def _count_chunks(queue, times, delay):
    while True:
        index = take_chunk(queue)
        if index < 0:
            return
        for _ in range(delay):
            fetch_add(row_address(times, index), 0)
        fetch_add(row_address(times, index), 1)
        add_stats(queue, 1, 2, 0.5)


class Endless:
    chunks = 10**6

    def __init__(self, compiled=False, failing_index=None):
        self.times, self._compiled, self._failing_index = np.zeros(self.chunks, np.int64), compiled, failing_index

    def worker(self, workers):
        def work(epoch, index):
            if index == self._failing_index:
                raise ZeroDivisionError
            self.times[index] += 1
            return TrainStats(1, 2, 0.5)

        return (lambda queue: _count_chunks(queue, self.times, 10_000)) if self._compiled else python_worker(work)


@pytest.mark.parametrize("compiled", [False, True])
def test_a_pause_leaves_every_chunk_before_the_index_done_once(compiled):
    learner, progress = Endless(compiled), Progress()
    with closing(Threads(learner, 3)) as engine:
        for _ in range(2):
            before = progress.chunk_index
            engine.run(progress, lambda: False)
            done = progress.chunk_index
            assert before < done < learner.chunks
            np.testing.assert_array_equal(learner.times, np.arange(learner.chunks) < done)
            assert progress.stats == (done, 2 * done, done / 2)


def test_an_error_in_one_worker_stops_all_and_reaches_the_caller():
    before, learner = threading.active_count(), Endless(failing_index=50)
    with pytest.raises(ZeroDivisionError), closing(Threads(learner, 3)) as engine:
        engine.run(Progress(), lambda: True)
    assert threading.active_count() == before
    assert not learner.times[-1]


def test_a_scratch_file_that_cannot_be_read_ends_the_run():
    settings, corpus = settings_and_corpus("a b c\n" * 1000, size=4)
    learner = Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary))
    with closing(Threads(learner, 2)) as engine, pytest.raises(Error, match="scratch file"):
        corpus.tokens.truncate(10)
        engine.run(Progress(), lambda: True)

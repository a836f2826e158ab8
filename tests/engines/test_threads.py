import threading
from collections import Counter

import pytest

from tests.corpora import settings_and_corpus
from w2v.engines.threads import Threads
from w2v.learner import Progress, TrainStats
from w2v.models.word2vec import worker
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights


@pytest.mark.parametrize("threads", [1, 2, 3, 40])
@pytest.mark.parametrize("line", [7, 7000])
def test_every_token_is_trained_exactly_once_an_epoch(monkeypatch, threads, line):
    centers = []

    def recording(kernel, *_):
        def call(*arguments):
            if kernel is worker.train:
                examples = arguments[0]
                centers.extend(examples.words[examples.bounds[:, 0]].tolist())
            return kernel(*arguments)

        return call

    monkeypatch.setattr(worker, "specialized", recording)
    text = "".join(f"{word}{' ' if (word + 1) % line else chr(10)}" for word in range(7000))
    settings, corpus = settings_and_corpus(text, sample=0, size=4)
    engine = Threads(Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary)), threads)
    for epoch in range(2):
        progress = Progress(epoch)
        engine.run(progress, lambda: True)
        assert progress.stats.words == progress.stats.predictions == 7000
        assert Counter(centers) == dict.fromkeys(range(1, 7001), epoch + 1)


class Endless:
    chunks = 10**12

    def __init__(self, failing_place=None):
        self.done, self._failing_place = [], failing_place

    def worker(self, workers):
        def work(epoch, index):
            if index == self._failing_place:
                raise ZeroDivisionError
            self.done.append(index)
            return TrainStats(words=1)

        return work


def test_a_pause_leaves_every_chunk_before_the_place_done():
    learner, progress = Endless(), Progress()
    engine = Threads(learner, 3)
    for _ in range(2):
        engine.run(progress, lambda: False)
        assert sorted(learner.done) == list(range(progress.chunk_index))
        assert progress.stats.words == progress.chunk_index > 0


def test_an_error_in_one_worker_stops_all_and_reaches_the_caller():
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        Threads(Endless(failing_place=50), 3).run(Progress(), lambda: True)
    assert threading.active_count() == before

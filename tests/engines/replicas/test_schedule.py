import numpy as np
import pytest

from tests.corpora import settings_and_corpus
from w2v.engines.replicas.schedule import MergeSchedule, max_replicas
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights


def learner_of(text, **flags):
    settings, corpus = settings_and_corpus(text, size=8, **flags)
    return Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary))


@pytest.fixture(scope="module")
def learner():
    words = np.random.default_rng(0).zipf(1.3, 100_000)
    return learner_of(" ".join(f"w{word}" for word in words), maxn=3, iter=20, hs=1, sample=0)


def rounds_from(index, schedule, learner):
    while index < learner.chunks:
        yield (round_ := schedule.round_at(index))
        index = round_.chunks.stop


@pytest.mark.parametrize(("replicas", "threads", "start"), [(2, 2, 0), (3, 7, 0), (3, 3, 13)])
def test_rounds_cover_the_epoch_from_any_place_and_the_last_merges_all(learner, replicas, threads, start):
    rounds = list(rounds_from(start, MergeSchedule(learner, replicas, threads), learner))
    assert [index for each in rounds for index in each.chunks] == list(range(start, learner.chunks))
    assert rounds[-1].merges_all
    for each in rounds:
        assert each.merges_all == (list(map(len, each.rows)) == list(map(len, learner.weights.matrices)))


def test_a_row_is_merged_the_more_often_the_more_it_is_written_and_an_ngram_counts_all_its_words(learner):
    rounds = list(rounds_from(0, MergeSchedule(learner, 2, 2), learner))
    merges = np.bincount(np.concatenate([each.rows[0] for each in rounds]))
    words = merges[1 : len(learner.vocabulary)]
    assert (np.diff(words) <= 0).all()
    assert words[0] == len(rounds) >= 8 * words[-1]
    offsets, rows = learner.weights.parts
    assert (merges[rows] >= np.repeat(merges[: len(learner.vocabulary)], np.diff(offsets))).all()
    assert (merges[rows[offsets[-2] :]] > words[-1]).any()


def test_a_short_run_gets_few_replicas():
    assert [max_replicas(learner_of("a b c\n" * 5000, iter=epochs)) for epochs in (1, 155)] == [2, 16]

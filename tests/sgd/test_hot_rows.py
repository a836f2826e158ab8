"""Many workers, simulated: each trains on rows that lack what the others are learning meanwhile."""

import numpy as np
import pytest

from scripts.bench.staleness import train_stale
from tests.corpora import MODES, as_text, planted_groups, settings_and_corpus, share_in_own_group
from w2v.jit.rows import zero_rows
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights
from w2v.sgd import hot_rows

SENTENCES, GROUP_OF = planted_groups(lines=100_000)
TEXT = as_text(SENTENCES)
# A word is one of its group's 10. With negatives, so are 0.9 of the 5 on average, and nothing tells those from it.
BEST_LOSS = {"skipgram-hs": np.log(10), "cbow-neg": np.log(1.9) + 0.9 * np.log(1.9 / 0.9)}


def last_loss_and_quality(workers, **flags):
    settings, corpus = settings_and_corpus(TEXT, size=16, sample=0, iter=20, window=2, **flags)
    weights = new_weights(settings, corpus.vocabulary)
    learner = Word2Vec(settings, corpus, weights)
    assert learner.max_workers >= workers
    views = learner.worker_matrices(workers)
    assert all(len(view.copies) == len(view.shared) for view in views)
    stats = train_stale(learner, workers)
    assert np.isfinite(weights.inputs).all()
    return stats.mean_loss, share_in_own_group(corpus.vocabulary.words, weights.inputs, GROUP_OF)


def merged_change(theirs, ours, contention, rate=1.0, workers=2):
    rows = [zero_rows(1, 2) for _ in range(3)]
    for row, change in zip(rows, (theirs, ours, [0, 0]), strict=True):
        row[0, :2] = np.add([5, 7], change)
    hot_rows.push(hot_rows.Matrix(*rows, np.array([contention], np.float32), workers), rate, 1.0)
    return (rows[0][0, :2] - [5, 7]).tolist()


@pytest.mark.parametrize(
    ("theirs", "ours", "together"),
    [
        pytest.param([0, 0], [2, 3], [2, 3], id="alone"),
        pytest.param([2, 0], [0, 3], [2, 3], id="another lesson"),
        pytest.param([2, 0], [1, 3], [2, 3], id="less of the same correction"),
        pytest.param([2, 0], [5, 3], [2, 3], id="more of it"),
        pytest.param([2, 0], [-1, 3], [1, 3], id="a contrary one"),
    ],
)
def test_a_change_counts_in_full_except_where_it_repeats_that_of_the_others(theirs, ours, together):
    assert merged_change(theirs, ours, contention=0) == together


@pytest.mark.parametrize(("contention", "change"), [(2, 8), (4, 4.5), (1e9, 1)])
def test_on_a_contended_row_the_sum_gives_way_to_the_mean(contention, change):
    assert merged_change([0, 0], [8, 0], contention, rate=0.5, workers=8) == [change, 0]


@pytest.mark.parametrize("mode", BEST_LOSS)
def test_64_workers_on_50_words_learn_as_one_does(mode):
    loss, quality = last_loss_and_quality(64, **MODES[mode])
    assert quality == 1
    assert loss < 1.02 * BEST_LOSS[mode]


def test_a_small_job_is_not_spread_over_many_workers():
    settings, corpus = settings_and_corpus(as_text(SENTENCES[:2000]))
    assert Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary)).max_workers == 4

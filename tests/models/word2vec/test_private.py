"""Many workers, simulated: each round, all of them start from the same weights and see nothing of each other."""

import numpy as np
import pytest

from tests.corpora import MODES, as_text, planted_groups, settings_and_corpus, share_in_own_group
from w2v.models.learner import Tally
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights

SENTENCES, GROUP_OF = planted_groups(lines=100_000)
TEXT = as_text(SENTENCES)
# A word is one of its group's 10. With negatives, so are 0.9 of the 5 on average, and nothing tells those from it.
BEST_LOSS = {"skipgram-hs": np.log(10), "cbow-neg": np.log(1.9) + 0.9 * np.log(1.9 / 0.9)}


def last_loss_and_quality(workers, **flags):
    settings, corpus = settings_and_corpus(TEXT, size=16, sample=0, iter=20, window=2, **flags)
    weights = new_weights(settings, corpus.vocabulary)
    learner = Word2Vec(settings, corpus, weights)
    assert learner.most_workers >= workers
    worker, matrices = learner.worker(workers), (weights.inputs, weights.outputs, weights.nodes)
    for epoch in range(settings.iter):
        tally = Tally()
        for first in range(0, learner.chunks, workers):
            starts = [matrix.copy() for matrix in matrices]
            merged = [matrix.copy() for matrix in matrices]
            for place in range(first, min(first + workers, learner.chunks)):
                tally = tally.plus(worker(epoch, place))
                for matrix, start, result in zip(matrices, starts, merged, strict=True):
                    result += matrix - start
                    matrix[:] = start
            for matrix, result in zip(matrices, merged, strict=True):
                matrix[:] = result
    assert np.isfinite(weights.inputs).all()
    return tally.mean_loss, share_in_own_group(corpus.vocabulary.words, weights.inputs, GROUP_OF)


@pytest.mark.parametrize("mode", BEST_LOSS)
def test_64_workers_on_50_words_learn_as_one_does(mode):
    loss, quality = last_loss_and_quality(64, **MODES[mode])
    assert quality == 1
    assert loss < 1.02 * BEST_LOSS[mode]


def test_a_small_job_is_not_spread_over_many_workers():
    settings, corpus = settings_and_corpus(as_text(SENTENCES[:2000]))
    assert Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary)).most_workers == 4

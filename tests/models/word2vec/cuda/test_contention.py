"""Many warps at once, all in the middle of a step."""

import dataclasses

import numpy as np
import pytest

from tests.corpora import MODES, as_text, planted_groups, settings_and_corpus, share_in_own_group
from w2v.corpus.subwords import compose
from w2v.learner import Progress
from w2v.models.word2vec.cuda import contention
from w2v.models.word2vec.cuda import engine as engine_module
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights

SENTENCES, GROUP_OF = planted_groups(lines=2000)


def learner_of(text, **flags):
    settings, corpus = settings_and_corpus(text, **{"size": 16, "sample": 0, **flags})
    return Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary)), corpus


def loss_and_quality(learner, corpus):
    engine = engine_module.prepare(learner.settings)(learner)
    for epoch in range(learner.settings.iter):
        engine.run(progress := Progress(epoch), lambda: True)
        learner.check(progress.stats)
    engine.synchronize()
    vectors = compose(learner.weights.inputs, learner.weights.parts)
    return engine.warps, progress.stats.mean_loss, share_in_own_group(corpus.vocabulary.words, vectors, GROUP_OF)


def test_all_the_warps_that_50_words_can_get_learn_them(gpu, monkeypatch):
    """The corpus is far too short for so many. At first, the root of the tree takes about one change in four."""
    monkeypatch.setattr(contention, "_MIN_STEPS", 1)
    warps, loss, quality = loss_and_quality(*learner_of(as_text(SENTENCES), iter=1, hs=1))
    assert warps > 30
    assert quality == 1
    assert loss < 4.5, "untrained, it is 8.1"


@pytest.mark.parametrize("cbow", [0, 1])
def test_the_warps_of_a_preset_learn_them_too(gpu, monkeypatch, cbow):
    monkeypatch.setattr(contention, "_MIN_STEPS", 1)
    warps, _, quality = loss_and_quality(*learner_of(as_text(SENTENCES), iter=1, preset="fast", cbow=cbow))
    assert warps > 5
    assert quality == 1


@pytest.mark.parametrize("maxn", [0, 4])
@pytest.mark.parametrize("mode", [mode for mode in MODES if "softmax" not in mode])
def test_a_long_run_on_50_words_learns_them_in_every_mode(real, mode, maxn):
    warps, _, quality = loss_and_quality(*learner_of(as_text(SENTENCES * 50), maxn=maxn, **MODES[mode]))
    assert warps > 10
    # One thread of the CPU gets 0.98 to 1 from so long a run, and racing warps can miss a neighbour. Chance is 0.18.
    assert quality > 0.95


def test_a_contended_row_takes_its_share_of_the_changes(gpu, monkeypatch):
    """With one word, an input of 1 and a tiny rate, each change moves the root by half the rate."""
    learner, _ = learner_of("a a a a a a a\n" * 300, size=1, hs=1, negative=0, window=1, alpha=1e-6, iter=10**6)
    learner.weights.inputs[:, 0] = 1
    monkeypatch.setattr(engine_module, "max_warps", lambda learner: 5)
    monkeypatch.setattr(contention, "_MAX_PENDING", 1e-6)  # The four other warps have four times that pending.
    engine = engine_module.prepare(learner.settings)(learner)
    engine.run(Progress(), lambda: True)
    engine.synchronize()
    assert abs(learner.weights.nodes[0, 0]) == pytest.approx(2100 / 4 * 1e-6 / 2, rel=0.15)


def warps_for(counts, **flags):
    """For a corpus with these counts, which need not exist."""
    learner, corpus = learner_of(" ".join(map(str, range(len(counts)))), **flags)
    counts = np.append(1, counts).astype(np.int64)
    vocabulary = dataclasses.replace(corpus.vocabulary, counts=counts)
    corpus = dataclasses.replace(corpus, vocabulary=vocabulary, counts=counts)
    return contention.max_warps(Word2Vec(learner.settings, corpus, learner.weights))


@pytest.mark.parametrize("cbow", [0, 1])
def test_the_warps_follow_the_corpus_and_the_vocabulary(cbow):
    zipf = 1_500_000 // np.arange(1, 70_000)
    assert warps_for(zipf, cbow=cbow, sample=1e-3) > 132 * 16, "17M words of natural text fill an H100"
    assert warps_for(zipf, cbow=cbow, preset="best", sample=4e-5) > 132 * 16
    assert 10 < warps_for([10**7] * 50, cbow=cbow) < 100
    assert warps_for([1] * 3000, cbow=cbow) == 1


def test_the_root_is_the_most_contended_row_and_one_warp_contends_for_none():
    learner, _ = learner_of(as_text(SENTENCES[:200]), hs=1, maxn=3)
    rows = contention.contention(learner, warps=101) * contention._MAX_PENDING
    root = len(learner.weights.inputs) + len(learner.weights.outputs)
    assert len(rows) == root + len(learner.weights.nodes)
    assert (rows.argmax(), rows.max()) == (root, pytest.approx(100))
    assert not contention.contention(learner, warps=1).any()

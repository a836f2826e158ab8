import itertools
import json
from collections import Counter

import numpy as np
import pytest
from scipy.special import gammaln

import w2v
from tests.corpora import as_text, planted_groups, share_in_own_group
from w2v.corpus.blocks import whole_word_blocks
from w2v.corpus.corpus import read_corpus
from w2v.models.lda.flags import LdaSettings
from w2v.models.lda.learner import Lda
from w2v.models.lda.sampler import empty_lists, new_state, sweep
from w2v.models.lda.statistics import Tally, coherence

SENTENCES, GROUP_OF = planted_groups(lines=400, length=20)


def log_joint(documents, topics, alpha, eta, words):
    """ln p(words, topics), straight from the formula."""
    by_document, by_word = np.zeros((len(documents), len(alpha))), np.zeros((len(alpha), words))
    tokens = [(number, word) for number, document in enumerate(documents) for word in document]
    for (number, word), topic in zip(tokens, topics, strict=True):
        by_document[number, topic] += 1
        by_word[topic, word - 1] += 1
    return sum(
        (gammaln(counts + prior) - gammaln(prior)).sum()
        - (gammaln(counts.sum(1) + prior.sum()) - gammaln(prior.sum())).sum()
        for counts, prior in ((by_document, alpha), (by_word, np.full(words, eta)))
    )


def test_the_sampler_visits_each_state_as_often_as_the_exact_posterior_says():
    documents, alpha, eta = [[1, 1, 2], [1, 2]], np.array([0.2, 0.5, 0.9]), 0.3
    tokens, offsets, topics = np.array([1, 1, 2, 0, 1, 2, 0], np.int32), np.array([0, 4, 7]), np.zeros(7, np.int16)
    lists, state, visits = (
        empty_lists(np.bincount(tokens), 3),
        new_state(alpha, np.zeros(3, np.int64), eta, 2),
        Counter(),
    )
    places = np.zeros((8, 2), np.int64)
    for bits in np.random.default_rng(0).integers(2**63, size=(100_000, 2), dtype=np.uint64):
        for group in range(2):
            sweep(lists, state, tokens, offsets, topics, (group, 2), bits[group], places)
        visits[tuple(topics[tokens > 0] - 1)] += 1
    states = list(itertools.product(range(3), repeat=5))
    exact = np.exp([log_joint(documents, each, alpha, eta, 2) for each in states])
    assert np.abs(exact / exact.sum() - np.array([visits[each] for each in states]) / 100_000).sum() / 2 < 0.025


def test_the_counts_and_the_likelihood_are_those_of_the_tokens_topics():
    settings = LdaSettings.parse({"topics": 70, "min_count": 1})
    lines = [*SENTENCES[:30], [], ["long"] * 900]
    corpus = read_corpus(whole_word_blocks([as_text(lines)]), settings, keep_lines=True)
    learner = Lda(settings, corpus)
    worker = learner.worker(1)
    for epoch, index in itertools.product(range(20), range(learner.chunks)):
        worker(epoch, index)
    tokens = corpus.tokens.read(0, len(corpus.tokens))
    topics = {each.name: each.array for each in learner.parameters}["topics"].ravel()[: len(tokens)][tokens > 0] - 1
    expected = np.zeros((len(corpus.vocabulary), 70))
    np.add.at(expected, (tokens[tokens > 0], topics), 1)
    np.testing.assert_array_equal(learner.word_topics(), expected)
    documents = [[corpus.vocabulary.words.index(word) for word in line] for line in lines]
    joint = log_joint(documents, topics, learner.alpha, 0.01, len(expected) - 1)
    assert learner.log_likelihood(*learner.tallies()) == pytest.approx(joint / corpus.words)


def test_a_prior_is_recovered_from_counts_that_it_made():
    random, prior = np.random.default_rng(0), np.array([0.05, 0.3, 1.0])
    counts = random.multinomial(30, random.dirichlet(prior, 4000))
    _, outcomes = np.nonzero(counts)
    tally, found = (
        Tally(outcomes, counts[counts > 0], np.ones_like(outcomes), np.array([30]), np.array([4000])),
        np.ones(3),
    )
    for _ in range(10):
        found = tally.fitted(found)
    np.testing.assert_allclose(found, prior, rtol=0.1)


def test_coherence_is_the_mean_npmi_over_documents():
    settings = LdaSettings.parse({"min_count": 1})
    corpus = read_corpus(whole_word_blocks(["a b a\na b\n\na c\nd\n"]), settings, keep_lines=True)
    found = coherence(Lda(settings, corpus).chunking.in_order(), np.array([[1, 2], [1, 4]]), 5)
    assert found == pytest.approx([np.log(0.5 / 0.75 / 0.5) / np.log(2), -1])


def test_planted_topics_are_found_with_their_mixes_and_vectors():
    """There are topics to spare, so a group may be split between two. None may blend two groups."""
    model = w2v.train(SENTENCES, model="lda", topics=8, iter=200, threads=1)
    topics = [topic for topic in model.topics(3) if topic["share"] > 0.03]
    groups = [{GROUP_OF[word] for word in topic["words"]} for topic in topics]
    assert set(map(frozenset, groups)) == {frozenset([group]) for group in range(5)}
    assert min(topic["coherence"] for topic in topics) > 0.7
    first, second = ([word for word in GROUP_OF if GROUP_OF[word] == group] for group in (0, 1))
    mixes = model.mixes([first * 3 + second, []])
    np.testing.assert_allclose(mixes.sum(axis=1), 1)
    group_of_topic = {topic["topic"]: GROUP_OF[topic["words"][0]] for topic in model.topics(1) if topic["words"]}
    shares = np.bincount(list(group_of_topic.values()), mixes[0, list(group_of_topic)])
    assert shares[:2] == pytest.approx([0.75, 0.25], abs=0.06)
    assert share_in_own_group(model.words, model.matrix, GROUP_OF) > 0.95


def test_a_stopped_run_resumes_to_the_same_bytes(tmp_path):
    flags = {"model": "lda", "topics": 6, "iter": 45, "threads": 1}
    w2v.train(SENTENCES, save_model=tmp_path / "whole", **flags)

    def stop(record, _):
        if record["epoch"] == 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        w2v.train(SENTENCES, checkpoint=tmp_path / "run", on_epoch=stop, **flags)
    epochs = []
    w2v.train(
        SENTENCES,
        checkpoint=tmp_path / "run",
        save_model=tmp_path / "resumed",
        on_epoch=lambda record, _: epochs.append(record["epoch"]),
        **flags,
    )
    assert epochs[0] == 26
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


def test_the_commands_train_list_mix_and_draw(cli, tmp_path):
    (tmp_path / "c.txt").write_text(as_text(["the", "the", "Of", *line] for line in SENTENCES))
    (tmp_path / "stop").write_text("of\n")
    assert (
        "NPMI"
        in cli("lda", "c.txt", "-topics", 5, "-iter", 30, "-skip-top", 1, "-stop-words", "stop", "-log", "log").stderr
    )
    log = [json.loads(line)["log_likelihood"] for line in (tmp_path / "log").read_text().splitlines()]
    assert len(log) == 30
    assert log[0] < log[-1] < 0
    listed = [line.split("\t") for line in cli("topics", "c.lda.w2v", "-top", 99).stdout.splitlines()]
    assert {word for _, _, words in listed for word in words.split()} == set(GROUP_OF)
    assert sum(float(share) for _, share, _ in listed) == pytest.approx(1, abs=1e-5)
    mixes = cli("topics", "c.lda.w2v", "-", stdin=f"{SENTENCES[0][0]}\n\nunknown").stdout.splitlines()
    assert [round(sum(map(float, line.split())), 5) for line in mixes] == [1, 1, 1]
    cli("plot", "c.lda.w2v", "-output", "t.svg")
    assert listed[0][2].split()[0] in (tmp_path / "t.svg").read_text()


def test_one_line_and_too_large_a_model_are_refused(monkeypatch):
    with pytest.raises(w2v.Error, match="a line is a document"):
        w2v.train([list(itertools.chain(*SENTENCES))], model="lda")
    monkeypatch.setattr("w2v.system.machine.memory_bytes", lambda: 10**6)
    with pytest.raises(w2v.Error, match="lower -topics"):
        w2v.train(SENTENCES, model="lda", topics=9000)

import itertools
import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.special import digamma, gammaln

import w2v
from tests.corpora import as_text, planted_groups, share_in_own_group
from w2v.api.embeddings import model_of
from w2v.corpus.blocks import whole_word_blocks
from w2v.corpus.corpus import read_corpus
from w2v.learner import ChunkQueue, train_chunks
from w2v.models.lda import dense
from w2v.models.lda.coherence import coherence
from w2v.models.lda.dirichlet import Tally
from w2v.models.lda.flags import LdaSettings
from w2v.models.lda.learner import Lda
from w2v.models.lda.sampler import sweep
from w2v.models.lda.sparse import empty_lists
from w2v.models.lda.state import enter_chunk, new_state
from w2v.models.lda.topics import TopicModel

SENTENCES, GROUP_OF = planted_groups(lines=400, length=20)


@pytest.fixture(params=["dense", "sparse"])
def layout(request, monkeypatch):
    """Have n_wk kept in each way, whatever the number of topics."""
    monkeypatch.setattr(dense, "MAX_TOPICS", 10_000 if request.param == "dense" else 0)
    return request.param


def empty_counts(layout, tokens, topics):
    counts = np.bincount(tokens)
    return (dense.empty_matrix(len(counts), topics), None) if layout == "dense" else (None, empty_lists(counts, topics))


def empty_state(alpha, eta, words):
    state = new_state(len(alpha)).with_eta(eta, words)
    enter_chunk(state, alpha, np.zeros(len(alpha), np.int64))
    return state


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


def test_the_sampler_visits_each_state_as_often_as_the_exact_posterior_says(layout):
    documents, alpha, eta = [[1, 1, 2], [1, 2]], np.array([0.2, 0.5, 0.9]), 0.3
    tokens, offsets, topics = np.array([1, 1, 2, 0, 1, 2, 0], np.int32), np.array([0, 4, 7]), np.zeros(7, np.int16)
    counts, state, visits = empty_counts(layout, tokens, 3), empty_state(alpha, eta, 2), Counter()
    for bits in np.random.default_rng(0).integers(2**63, size=100_000, dtype=np.uint64):
        sweep(*counts, state, tokens, offsets, topics, bits)
        visits[tuple(topics[tokens > 0] - 1)] += 1
    states = list(itertools.product(range(3), repeat=5))
    exact = np.exp([log_joint(documents, each, alpha, eta, 2) for each in states])
    assert np.abs(exact / exact.sum() - np.array([visits[each] for each in states]) / 100_000).sum() / 2 < 0.025


def test_a_draw_among_many_topics_follows_the_formula(layout):
    """One token is drawn again and again while all others stay, so its topics are draws from one distribution."""
    random, tokens = np.random.default_rng(0), np.append(1, np.tile([1, 1, 2], 30)).astype(np.int32)
    alpha, eta, topics, visits = random.uniform(0.1, 1, 70), 0.4, np.zeros(91, np.int16), np.zeros(70)
    counts, state = empty_counts(layout, tokens, 70), empty_state(alpha, eta, 2)
    sweep(*counts, state, tokens, np.array([0, 1, 91]), topics, np.uint64(1))
    for bits in random.integers(2**63, size=60_000, dtype=np.uint64):
        sweep(*counts, state, tokens, np.array([0, 1]), topics, bits)
        visits[topics[0] - 1] += 1
    of_word, of_all = (np.bincount(each - 1, minlength=70) for each in (topics[1:][tokens[1:] == 1], topics[1:]))
    expected = (of_word + eta) * alpha / (of_all + 2 * eta)
    expected *= 60_000 / expected.sum()
    assert (np.abs(visits - expected) < 4.5 * np.sqrt(expected)).all()


@pytest.mark.parametrize(("threads", "watched"), [(1, False), (1, True), (8, False), (8, True)])
def test_the_counts_and_the_likelihood_are_those_of_the_tokens_topics_under_any_race(threads, watched, layout):
    """With so few words and such long chunks, the threads meet in the same counts all the time."""
    settings = LdaSettings.parse({"topics": 70, "min_count": 1})
    lines = [*SENTENCES, [], ["long"] * 30_000, *[["a", "b", "c"] * 1000] * 40]
    corpus = read_corpus(whole_word_blocks([as_text(lines)]), settings, keep_lines=True)
    learner = Lda(settings, corpus, watched)
    workers = [learner.worker(threads) for _ in range(threads)]

    with ThreadPoolExecutor(threads) as pool:
        for epoch in range(9):
            queue = ChunkQueue.of(epoch, range(learner.chunks))
            list(pool.map(lambda worker, queue=queue: worker(queue), workers))
            assert queue.stats.words == corpus.words * (1 if watched else 10)
            tallies = learner.tallies()
    tokens, arrays = corpus.tokens.read(0, len(corpus.tokens)), {each.name: each.array for each in learner.parameters}
    topics = arrays["topics"].ravel()[: len(tokens)][tokens > 0] - 1
    np.testing.assert_array_equal(arrays["totals"], np.bincount(topics, minlength=70))
    expected = np.zeros((len(corpus.vocabulary), 70))
    np.add.at(expected, (tokens[tokens > 0], topics), 1)
    np.testing.assert_array_equal(learner.word_topics(), expected)
    documents = [[corpus.vocabulary.words.index(word) for word in line] for line in lines]
    joint = log_joint(documents, topics, learner.alpha, 0.01, len(expected) - 1)
    assert learner.log_likelihood(*tallies) == pytest.approx(joint / corpus.words)


def test_overlapping_sweeps_can_be_paused_anywhere(layout):
    settings = LdaSettings.parse({"topics": 5, "iter": 10})
    corpus = read_corpus(whole_word_blocks([as_text(SENTENCES)]), settings, keep_lines=True)
    whole, paused = (Lda(settings, corpus) for _ in range(2))
    train_chunks(whole.worker(1), 0, range(whole.chunks))
    for some in np.array_split(range(paused.chunks), 7):
        train_chunks(paused.worker(1), 0, some)
    np.testing.assert_array_equal(paused.word_topics(), whole.word_topics())
    assert paused.log_likelihood(*paused.tallies()) == whole.log_likelihood(*whole.tallies())


def test_a_token_whose_list_stays_locked_keeps_its_topic():
    tokens, offsets, topics = np.array([1, 2, 0], np.int32), np.array([0, 3]), np.zeros(3, np.int16)
    lists, state, visited = empty_lists(np.bincount(tokens), 3), empty_state(np.ones(3), 1.0, 2), set()
    for bits in np.random.default_rng(0).integers(2**63, size=50, dtype=np.uint64):
        sweep(None, lists, state, tokens, offsets, topics, bits)
        lists.entries[lists.starts[1], 0] = 1
        visited.update(enumerate(topics[:2].tolist()))
    assert Counter(token for token, _ in visited) == {0: 1, 1: 3}


def test_a_sweep_that_is_resumed_midway_has_the_same_likelihood(layout):
    settings = LdaSettings.parse({"topics": 5})
    corpus = read_corpus(whole_word_blocks([as_text(SENTENCES)]), settings, keep_lines=True)
    whole, resumed = (Lda(settings, corpus, watched=True) for _ in range(2))
    train_chunks(whole.worker(1), 0, range(7))
    for saved, empty in zip(whole.parameters, resumed.parameters, strict=True):
        empty.array[:] = saved.array
    for learner in whole, resumed:
        train_chunks(learner.worker(1), 0, range(7, learner.chunks))
    assert resumed.log_likelihood(*resumed.tallies()) == whole.log_likelihood(*whole.tallies())


def test_a_prior_is_fitted_by_minkas_formula():
    counts, prior = np.array([[1, 0, 7], [9, 300, 2], [0, 100_000, 8]]), np.array([0.001, 0.4, 20])
    tally = Tally(np.tile(np.arange(3), 3), counts.ravel(), np.ones(9, np.int64), counts.sum(1), np.ones(3, np.int64))
    found = tally.fitted(prior)
    for _ in range(20):
        cost = (digamma(counts.sum(1) + prior.sum()) - digamma(prior.sum())).sum()
        prior = prior * (digamma(counts + prior) - digamma(prior)).sum(0) / cost
    np.testing.assert_allclose(found, prior, rtol=1e-6)


def test_a_prior_is_recovered_from_counts_that_it_made():
    random, prior = np.random.default_rng(0), np.array([0.05, 0.3, 1.0])
    counts = random.multinomial(30, random.dirichlet(prior, 4000))
    outcomes = np.nonzero(counts)[1].copy()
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
    found = coherence(Lda(settings, corpus).chunking.in_order(), np.array([[1, 2, 0], [1, 4, 0], [1, 0, 0]]), 5)
    assert found == pytest.approx([np.log(0.5 / 0.75 / 0.5) / np.log(2), -1, np.nan], nan_ok=True)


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


def test_empty_topics_and_words_that_a_topic_lacks_stay_out_of_the_coherence(caplog):
    lines = [list("abcd") * 5, list("wxyz") * 5] * 30
    topics = w2v.train(lines, model="lda", topics=2, iter=100, threads=1).topics()
    assert sorted((sorted(each["words"]), each["coherence"]) for each in topics) == [
        (list("abcd"), pytest.approx(1)), (list("wxyz"), pytest.approx(1)),
    ]  # fmt: skip
    caplog.set_level("INFO", "w2v")
    topics = w2v.train(lines, model="lda", topics=400, iter=200, threads=1).topics()
    scored = [each["coherence"] for each in topics if len(each["words"]) > 1]
    assert sum(each["coherence"] is None for each in topics) == 400 - len(scored) > 0
    assert f"is {np.mean(scored):.4f}, without the {400 - len(scored)} that" in caplog.text


@pytest.mark.parametrize("groups", [2, 5, 20])
def test_words_that_tell_no_documents_apart_are_left_out_unless_skip_top_is_given(groups, caplog):
    lines, group_of = planted_groups(groups, lines=600)
    fillers = np.random.default_rng(0).choice(["the", "of", "a", "was"], (600, 15), p=[0.5, 0.3, 0.18, 0.02]).tolist()
    lines = [line + more for line, more in zip(lines, fillers, strict=True)]
    caplog.set_level("INFO", "w2v")
    assert set(w2v.train(lines, model="lda", iter=1).words) == {"</s>", *group_of}
    assert "Left out 4 words found in too many documents to tell them apart: the, of, a" in caplog.text
    assert set(w2v.train(lines, model="lda", iter=1, skip_top=0).words) > {"the", "of", "a", "was"}


def test_no_output_holds_a_word_under_min_count_or_depends_on_its_spelling(tmp_path):
    for word in ("hunter2", "swordfish"):
        w2v.train([*SENTENCES, [word]], model="lda", iter=2, threads=1, save_model=tmp_path / word)
    assert (tmp_path / "hunter2").read_bytes() == (tmp_path / "swordfish").read_bytes()


def test_words_that_all_documents_consist_of_are_kept():
    assert len(w2v.train([list("abc")] * 6, model="lda", iter=1)) == 4


def test_mixes_are_those_of_the_formula_whatever_texts_come_with_them():
    model = model_of(w2v.train(SENTENCES, model="lda", topics=19, iter=30, threads=1))
    counts, alpha, eta = (model.arrays[name] for name in ("word_topics", "alpha", "eta"))
    probabilities = (counts + eta) / (counts.sum(axis=0) + (len(counts) - 1) * eta)
    texts = [" ".join(SENTENCES[0]) + "\nnew " + " ".join(SENTENCES[1]), "", SENTENCES[2][0], "new </s>"]
    found, known = TopicModel(model).mix_texts(texts)
    assert known.tolist() == [40, 0, 1, 0]
    for text, its_mix in zip(texts, found, strict=True):
        words = probabilities[[model.words.index(word) for word in text.split() if word in GROUP_OF]]
        mix, before = np.full(19, 1 / 19), 0
        while np.abs(mix - before).max() >= 1e-4:
            shares = words * mix / (words @ mix)[:, None]
            mix, before = (alpha + shares.sum(axis=0)) / (len(words) + alpha.sum()), mix
        np.testing.assert_allclose(its_mix, mix, atol=1e-5)


def test_a_stopped_run_resumes_to_the_same_bytes(tmp_path, layout):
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


def test_a_released_checkpoint_gives_either_layout_its_whole_state(tmp_path, layout):
    """It was saved as its first sweep ended, so the resumed run reports that sweep before it draws anything."""
    release, reports = Path(__file__).parents[2] / "released/0.1.0+f17db9f", []
    checkpoint = shutil.copy(release / "lda.checkpoint", tmp_path / "run.w2v")
    saved = model_of(w2v.load(release / "lda.checkpoint"))

    def keep_first(record, model):
        if not reports:
            reports.append((record, {name: np.array(array) for name, array in model_of(model).arrays.items()}))

    flags = {"model": "lda", "topics": 3, "checkpoint": checkpoint, "on_epoch": keep_first}
    model = model_of(w2v.train(release / "corpus.txt", **flags))
    ((record, arrays),) = reports
    for name in "topics", "word_topics", "totals", "alpha", "eta":
        np.testing.assert_array_equal(arrays[name], saved.arrays[name])
    lines = (release / "corpus.txt").read_text("utf-8").splitlines()
    documents = [[saved.words.index(word) for word in line.split() if word in saved.words] for line in lines]
    topics = saved.arrays["topics"][saved.arrays["topics"] > 0] - 1
    joint = log_joint(documents, topics, saved.arrays["alpha"], 0.01, len(saved.words) - 1)
    assert (record["epoch"], record["log_likelihood"]) == (1, pytest.approx(joint / len(topics)))
    assert model.arrays["word_topics"].min() == 0
    np.testing.assert_array_equal(model.arrays["word_topics"].sum(axis=1)[1:], model.counts[1:])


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
    assert "have no word of" in cli("topics", "c.lda.w2v", "-", stdin="unknown\n", status=1).stderr
    cli("plot", "c.lda.w2v", "-output", "t.svg")
    assert listed[0][2].split()[0] in (tmp_path / "t.svg").read_text()


def test_one_line_and_too_large_a_model_are_refused(monkeypatch):
    with pytest.raises(w2v.Error, match="a line is a document"):
        w2v.train([list(itertools.chain(*SENTENCES))], model="lda")
    with pytest.raises(w2v.Error, match=r"topics of; lower -skip-top, or use more text"):
        w2v.train(SENTENCES, model="lda", min_count=1, skip_top=49)
    monkeypatch.setattr("w2v.system.machine.memory_bytes", lambda: 10**6)
    with pytest.raises(w2v.Error, match="lower -topics"):
        w2v.train(SENTENCES, model="lda", topics=9000)

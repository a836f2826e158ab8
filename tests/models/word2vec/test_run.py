import json
import math
import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors

import w2v
from tests.corpora import MODES, as_text, planted_groups, settings_and_corpus, share_in_own_group
from w2v.api.embeddings import model_of
from w2v.corpus.ngrams import ngrams
from w2v.learner import train_chunks
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights

SENTENCES, GROUP_OF = planted_groups()


def logged(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("maxn", [0, 5])
@pytest.mark.parametrize("mode", MODES)
def test_planted_groups_are_recovered(mode, maxn):
    trained = w2v.train(SENTENCES, size=16, iter=5, sample=0, maxn=maxn, **MODES[mode])
    assert share_in_own_group(trained.words, trained.matrix, GROUP_OF) == 1


@pytest.mark.parametrize("preset", ["fast", "best"])
@pytest.mark.parametrize("negative", [0, 5])
@pytest.mark.parametrize("cbow", [0, 1])
def test_the_presets_work_with_a_tree(cbow, negative, preset):
    trained = w2v.train(SENTENCES, size=16, iter=5, cbow=cbow, hs=1, negative=negative, preset=preset)
    assert share_in_own_group(trained.words, trained.matrix, GROUP_OF) == 1
    assert model_of(trained).settings["vectors"] == ("sum" if negative else "input")


@pytest.mark.parametrize(
    "flags", [{"window": 1000}, {"context": "line"}, {"context": "line", "maxn": 5}, {"negative": 1000}], ids=str
)
@pytest.mark.parametrize("cbow", [0, 1])
def test_the_widest_settings_stay_stable_on_a_small_vocabulary(cbow, flags):
    sentences, group_of = planted_groups(lines=100, length=60)
    trained = w2v.train(sentences, size=16, iter=5, sample=0, cbow=cbow, **flags)
    assert share_in_own_group(trained.words, trained.matrix, group_of) > 0.95


def test_a_line_of_any_length_is_a_context_whatever_its_order():
    """A word stands 25 times in a window and moves as often, hence the low rate."""
    lines = [[f"{group}{part}" for part in "abcd" for _ in range(300)] for group in range(5)] * 4
    trained = w2v.train(lines, context="line", size=16, iter=2, sample=0, alpha=0.005, threads=1)
    for group in range(5):
        assert trained.similarity(f"{group}a", f"{group}d") > 0.95
        assert {word for word, _ in trained.recommend(f"{group}a", 3)} == {f"{group}{part}" for part in "bcd"}


def test_one_thread_and_one_seed_give_the_same_bytes():
    first, again, other = (w2v.train(SENTENCES, size=8, threads=1, seed=seed).matrix for seed in (1, 1, 2))
    assert first.tobytes() == again.tobytes() != other.tobytes()


@pytest.mark.parametrize("binary", [0, 1])
def test_gensim_loads_the_output(tmp_path, binary):
    trained = w2v.train(SENTENCES, size=8, binary=binary, output=tmp_path / "v")
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "v", binary=binary)
    assert loaded.index_to_key == trained.words
    np.testing.assert_allclose(loaded.vectors, trained.matrix, atol=0 if binary else 6e-7)


def test_vectors_chooses_the_matrix():
    found = {name: w2v.train(SENTENCES, size=8, threads=1, vectors=name).matrix for name in ("input", "output", "sum")}
    np.testing.assert_array_equal(found["sum"], found["input"] + found["output"])
    assert found["input"][0].any()
    assert not found["output"][0].any(), "</s> is never trained"


@pytest.mark.parametrize(("words", "size"), [(2, 2), (16, 2), (17, 3), (81, 3), (82, 4)])
def test_size_auto_is_the_fourth_root_rounded_up(words, size):
    assert w2v.train([range(words)], size="auto", min_count=1).matrix.shape == (words + 1, size)


def test_the_log_has_each_epochs_words_loss_and_last_rate(tmp_path):
    (tmp_path / "valid").write_text(as_text(planted_groups(lines=300, seed=1)[0]) + "unseen words\n")
    w2v.train(
        [*SENTENCES, ["rare"]], size=16, iter=4, softmax=1, sample=0.01, log=tmp_path / "log", valid=tmp_path / "valid"
    )
    log = logged(tmp_path / "log")
    assert [list(record) for record in log] == [["epoch", "words", "loss", "alpha", "seconds", "valid_loss"]] * 4
    assert [(record["epoch"], record["words"]) for record in log] == [(epoch, 20_000) for epoch in (1, 2, 3, 4)]
    assert [record["alpha"] for record in log] == pytest.approx([0.0375, 0.025, 0.0125, 0.05 * 1e-4])
    assert log[0]["loss"] > log[-1]["loss"] == pytest.approx(math.log(10), abs=0.05), "one word of the group's ten"
    assert log[-1]["valid_loss"] == pytest.approx(math.log(10), abs=0.05)


@pytest.mark.parametrize("maxn", [0, 4])
def test_validating_changes_nothing(tmp_path, maxn):
    (tmp_path / "valid").write_text(as_text(SENTENCES[:50]))
    plain, validated = (
        w2v.train(SENTENCES, size=8, threads=1, maxn=maxn, valid=valid) for valid in (None, tmp_path / "valid")
    )
    np.testing.assert_array_equal(plain.matrix, validated.matrix)


def test_unknown_words_get_the_mean_of_their_ngrams():
    trained = w2v.train([["hello", "world", "!"], ["i", "am", "huay", "."]], min_count=1, minn=2, maxn=4, size=8)
    model, all_ngrams = model_of(trained), [ngram for word in trained.words for ngram in ngrams(word, 2, 4)]
    assert (len(trained) - 1, len(all_ngrams), len(set(all_ngrams)), len(model.arrays["buckets"])) == (7, 57, 56, 56)
    rows = dict(zip(ngrams("am", 2, 4), model.ngram_vectors(ngrams("am", 2, 4)), strict=True))
    for word in ("a", "aa", "aaa"):
        np.testing.assert_allclose(trained[word], rows["<a"] / len(ngrams(word, 2, 4)), atol=1e-7)
    np.testing.assert_allclose(
        trained["aam"],
        np.sum([rows[each] for each in ("<a", "am", "am>", "m>")], 0) / len(ngrams("aam", 2, 4)),
        atol=1e-7,
    )
    with pytest.raises(KeyError, match="unknown word 'z'"):
        trained["z"]


@pytest.mark.parametrize("alpha", [3, 1000])
@pytest.mark.parametrize("mode", MODES)
def test_a_diverging_rate_stops_the_run_and_is_named(tmp_path, mode, alpha):
    with pytest.raises(w2v.Error, match=f"diverged.*-alpha below {alpha}"):
        w2v.train(SENTENCES, size=16, sample=0, alpha=alpha, output=tmp_path / "v", **MODES[mode])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("sentences", "flags", "message"),
    [
        ([["a", "b"]], {}, "reaches -min-count 5; the most frequent has a count of 1"),
        ([["a"], ["b"]] * 5, {}, "no pair to train on"),
        (SENTENCES[:100], {"sample": 1e-12}, "nothing was learned; pass -sample 0"),
        (SENTENCES[:100], {"minn": 9, "maxn": 9}, "no word is long enough"),
        ([range(10_000)], {"min_count": 1, "size": 10_000, "hs": 1}, "needs 1.2 GB of memory, and there is 1.0 GB"),
    ],
)
def test_unusable_input_is_refused(monkeypatch, sentences, flags, message):
    monkeypatch.setattr("w2v.system.machine.memory_bytes", lambda: 10**9)
    with pytest.raises(w2v.Error, match=message):
        w2v.train(sentences, **flags)


@pytest.mark.parametrize("flags", [{}, {"context": "line"}], ids=str)
def test_six_short_lines_are_learned(flags):
    losses = []
    w2v.train([["a", "b", "c"]] * 6, on_epoch=lambda record, _: losses.append(record["loss"]), **flags)
    assert np.mean(losses[-10:]) < 0.5 * losses[0]


def test_skip_gram_learns_of_six_short_lines_all_that_it_can():
    """Each of a word's two neighbours is the answer 1/2 times in a prediction, and noise 5/6 times."""
    losses = []
    w2v.train([["a", "b", "c"]] * 6, cbow=0, on_epoch=lambda record, _: losses.append(record["loss"]))
    assert np.mean(losses[-10:]) == pytest.approx(-2 * (math.log(3 / 8) / 2 + math.log(5 / 8) * 5 / 6), abs=0.1)


@pytest.mark.parametrize(
    ("flags", "epochs"), [({}, 50), ({"preset": "fast"}, 12), ({"model": "glove"}, 50), ({"iter": 5}, 5)], ids=str
)
def test_a_small_corpus_gets_more_epochs_unless_they_are_given(capsys, flags, epochs):
    trained = w2v.train(SENTENCES * 10, size=8, debug=1, **flags)
    assert model_of(trained).settings["iter"] == epochs
    assert (f"Chose {epochs} epochs" in capsys.readouterr().err) == ("iter" not in flags)


def test_a_large_corpus_and_an_update_keep_the_c_tools_recipe():
    large = w2v.train([range(2000)] * 1000, size=8, window=1)
    updated = w2v.train([range(9)], init=large)
    for model in (large, updated):
        assert {"iter": 5, "sample": 1e-3}.items() <= model_of(model).settings.items()


@pytest.mark.parametrize("flags", [{}, {"vectors": "sum"}, {"model": "glove"}, {"model": "lsa"}], ids=str)
def test_a_listed_word_that_the_corpus_lacks_keeps_its_row_with_zeros(tmp_path, caplog, flags):
    (tmp_path / "listed").write_text("".join(f"{word} 400\n" for word in ["absent", *GROUP_OF]))
    trained = w2v.train(SENTENCES[:100], size=8, read_vocab=tmp_path / "listed", **flags)
    assert [word for word in trained if not trained[word].any()] == ["absent"]
    assert "lacks 1 of the words" in caplog.text


@pytest.mark.parametrize("flags", [{}, {"maxn": 5, "bucket": 99_999}, {"context": "line"}], ids=str)
def test_no_result_depends_on_the_spelling_of_a_rare_word_unless_it_is_asked_for(flags):
    def pickled(secret, **more):
        return pickle.dumps(
            w2v.train([*SENTENCES[:99], [*SENTENCES[99], secret]], size=8, iter=1, threads=1, **flags, **more)
        )

    assert pickled("hunter2") == pickled("swordfish")
    assert b"hunter2" in pickled("hunter2", keep_rare=1)


@pytest.mark.parametrize("maxn", [0, 3])
def test_shared_negatives_stay_stable_when_they_outnumber_the_words(maxn, caplog):
    sentences, group_of = planted_groups(groups=2, members=3, lines=300, length=30)
    trained = w2v.train(sentences, size=16, iter=5, sample=0, cbow=0, context="line", negative=25, maxn=maxn)
    assert share_in_own_group(trained.words, trained.matrix, group_of) == 1
    assert "-alpha" not in caplog.text


def test_a_run_that_ends_worse_than_no_training_is_an_error():
    settings, corpus = settings_and_corpus("a b c d\n" * 9, hs=1, negative=2)
    learner = Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary))
    untrained = math.log(2) * (3 + 2.5)
    learner.require_learning([2 * untrained, 1.1 * untrained])
    with pytest.raises(w2v.Error, match=r"pass an -alpha below 0\.05"):
        learner.require_learning([1.1 * untrained, 2 * untrained])


@pytest.mark.parametrize("cbow", [0, 1])
def test_a_chunk_trains_the_same_whatever_its_worker_did_before(cbow):
    text = as_text(planted_groups(groups=1, members=30, lines=1, length=30)[0])
    settings, corpus = settings_and_corpus(text, size=16, minn=1, maxn=3, iter=100, cbow=cbow)
    kept, fresh = (Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary)) for _ in range(2))
    worker = kept.worker(1)
    for epoch in range(settings.iter):
        train_chunks(worker, epoch, [0])
        train_chunks(fresh.worker(1), epoch, [0])
    assert kept.weights.inputs.tobytes() == fresh.weights.inputs.tobytes()


def test_cbow_uses_each_draw_once_if_negatives_are_not_shared():
    settings, corpus = settings_and_corpus("a b c d\n", cbow=1, share_negatives=0)
    assert Word2Vec(settings, corpus, new_weights(settings, corpus.vocabulary)).tables.sampler.uses_of_a_draw == 1

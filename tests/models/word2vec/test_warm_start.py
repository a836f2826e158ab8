import numpy as np
import pytest

import w2v
from tests.corpora import planted_groups, share_in_own_group
from w2v.api.embeddings import model_of

SENTENCES, GROUP_OF = planted_groups()
NEW = [word for word, group in GROUP_OF.items() if group == 0][:3]
YESTERDAY = [[word for word in sentence if word not in NEW] for sentence in SENTENCES]
TODAY = [sentence for sentence in SENTENCES if GROUP_OF[sentence[0]] < 3]
ABSENT = [word for word, group in GROUP_OF.items() if group >= 3]
KINDS = [{}, {"maxn": 5}, {"cbow": 0, "hs": 1, "negative": 0}]


@pytest.fixture
def model(tmp_path):
    return tmp_path / "m.w2v"


@pytest.mark.parametrize("flags", KINDS, ids=str)
def test_an_update_in_place_keeps_absent_words_and_learns_new_ones(model, flags):
    old = w2v.train(YESTERDAY, size=16, iter=5, sample=0, save_model=model, **flags)
    w2v.train([*TODAY, [ABSENT[0]], ["rare"]], init=model, save_model=model)
    new = w2v.load(model)
    assert new.words[: len(old)] == old.words
    assert sorted(new.words[len(old) :]) == sorted(NEW)
    for word in ABSENT[1:]:
        np.testing.assert_array_equal(new[word], old[word])
    assert share_in_own_group(new.words, new.matrix, GROUP_OF) == 1
    assert model_of(new).settings | {"alpha": None} == model_of(old).settings | {"alpha": None}
    row = old.words.index(ABSENT[0])
    assert model_of(new).counts[row] == model_of(old).counts[row] + 1


def test_with_subwords_an_absent_words_rows_still_compose_to_its_old_vector(model, tmp_path):
    old = w2v.train(YESTERDAY, size=16, sample=0, minn=1, maxn=3, bucket=5000, save_model=model)
    w2v.train(TODAY, init=model, output=tmp_path / "m.bin", format="fasttext")
    for word in ABSENT:
        np.testing.assert_allclose(w2v.load(tmp_path / "m.bin")[word], old[word], atol=1e-5)


@pytest.mark.parametrize("flags", KINDS, ids=str)
def test_freeze_holds_every_old_vector_and_still_places_the_new(model, flags):
    old = w2v.train(YESTERDAY, size=16, sample=0, save_model=model, **flags)
    new = w2v.train(TODAY, init=model, freeze=1)
    np.testing.assert_array_equal(new.matrix[: len(old)], old.matrix)
    assert all(GROUP_OF[new.nearest(word, 5)[-1][0]] == 0 for word in NEW)


@pytest.mark.parametrize("flags", KINDS, ids=str)
@pytest.mark.parametrize("today", [[], [["rare", "words"]], [[ABSENT[0]]] * 9], ids=["empty", "rare", "no-pair"])
def test_a_day_without_usable_text_leaves_the_model_as_it_was(model, caplog, flags, today):
    w2v.train(YESTERDAY[:100], size=8, save_model=model, **flags)
    before = model.read_bytes()
    w2v.train(today, init=model, save_model=model)
    assert model.read_bytes() == before
    assert "stays as it is" in caplog.text


@pytest.mark.parametrize("flags", [{}, {"maxn": 4}, {"hs": 1, "ns_exponent": -1}], ids=str)
@pytest.mark.parametrize("words", [["new york", "b", "c"], ["new york", "b", "</s>", "c"]])
def test_any_vector_file_is_a_start(tmp_path, flags, words):
    old = w2v.Embeddings(words, np.arange(8 * len(words)).reshape(-1, 8) / 64)
    old.save(tmp_path / "v.vec", "glove")
    new = w2v.train([["b", "d"]] * 50, init=tmp_path / "v.vec", output=tmp_path / "v.vec", sample=0, **flags)
    assert w2v.load(tmp_path / "v.vec").words == ["</s>", "new york", "b", "c", "d"]
    np.testing.assert_array_equal([new["c"], new["new york"]], [old["c"], old["new york"]])
    assert 0.9 < new["b"] @ old["b"] / np.linalg.norm(new["b"]) / np.linalg.norm(old["b"]) < 1


def test_flags_that_are_given_win_over_the_models(model):
    w2v.train(YESTERDAY[:100], size=8, cbow=0, window=2, hs=1, negative=0, save_model=model)
    settings = model_of(w2v.train(TODAY[:50], init=model, window=3, negative=2)).settings
    assert {"cbow": False, "window": 3, "hs": False, "negative": 2}.items() <= settings.items()


@pytest.mark.parametrize(("flags", "message"), [({"size": 9}, "has -size 8"), ({"maxn": 0}, "has -maxn 4")])
def test_the_models_shape_cannot_change(model, flags, message):
    w2v.train(YESTERDAY[:100], size=8, maxn=4, save_model=model)
    with pytest.raises(w2v.Error, match=message):
        w2v.train(TODAY, init=model, **flags)


def test_inherited_vectors_are_checked_and_a_quiet_day_writes_the_ones_asked_for(model):
    old = model_of(w2v.train(YESTERDAY[:100], size=8, vectors="sum", save_model=model))
    with pytest.raises(w2v.Error, match="pass -vectors input"):
        w2v.train(TODAY, init=model, freeze=1)
    for name in ("input", "output"):
        np.testing.assert_array_equal(w2v.train([], init=model, vectors=name).matrix, old.arrays[f"{name}s"])


def test_an_update_cannot_drop_old_words(model):
    w2v.train(YESTERDAY[:100], size=8, save_model=model)
    with pytest.raises(w2v.Error, match="pass -max-vocab 47 or more"):
        w2v.train(TODAY[:50], init=model, max_vocab=10)


@pytest.mark.parametrize("today", [TODAY[:50], []], ids=["text", "no text"])
def test_an_update_writes_the_old_rare_words_only_if_it_is_asked_to(model, caplog, today):
    old = w2v.train([*YESTERDAY[:100], ["hunter2"]], size=8, keep_rare=1)
    w2v.train(today, init=old, save_model=model, keep_rare=1)
    assert b"hunter2" in model.read_bytes()
    w2v.train(today, init=model, save_model=model)
    assert b"hunter2" not in model.read_bytes()
    assert "pass -keep-rare 1" in caplog.text


def test_a_small_update_with_a_tree_moves_old_words_little():
    old = w2v.train(SENTENCES, size=16, iter=5, hs=1, negative=0)
    paced, unpaced = (w2v.train(TODAY[:20], init=old, **flags).matrix for flags in ({}, {"alpha": 0.05}))
    assert np.linalg.norm(paced - old.matrix) < np.linalg.norm(unpaced - old.matrix) / 10


def test_a_word_that_the_output_cannot_hold_is_respelled_with_a_warning(tmp_path, caplog):
    w2v.Embeddings(["new york", "b"], np.ones((2, 8))).save(tmp_path / "v.vec")
    w2v.train([["b", "c"]] * 5, init=tmp_path / "v.vec", binary=1, output=tmp_path / "v.bin")
    assert w2v.load(tmp_path / "v.bin").words == ["</s>", "new_york", "b", "c"]
    assert caplog.text.count("'new york' is written as 'new_york'") == 1

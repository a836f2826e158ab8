import numpy as np
import pytest

import w2v
from tests.corpora import as_text, planted_groups

SENTENCES, _ = planted_groups(lines=200)


def test_token_lists_paths_and_the_command_give_the_same_vectors(tmp_path, cli):
    (tmp_path / "c.txt").write_text(as_text(SENTENCES))
    cli("train", "c.txt", "-size", 8, "-threads", 1, "-binary", 1)
    expected = w2v.load(tmp_path / "c.bin")
    for corpus in (iter(SENTENCES), tmp_path / "c.txt", [str(tmp_path / "c.txt")]):
        trained = w2v.train(corpus, size=8, threads=1)
        assert trained.words == expected.words
        np.testing.assert_array_equal(trained.matrix, expected.matrix)


def test_it_is_silent_and_writes_nothing_unless_asked(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    w2v.train(SENTENCES, size=8)
    assert (tuple(capfd.readouterr()), list(tmp_path.iterdir())) == (("", ""), [])
    w2v.train(SENTENCES, size=8, debug=1, output="v.vec")
    assert "Epoch 5/5" in capfd.readouterr().err
    assert len(w2v.load("v.vec")) == 51


def test_item_ids_may_be_numbers():
    assert w2v.train([[7, 8, "007"]] * 5, size=8, sample=0).words == ["</s>", "7", "8", "007"]


@pytest.mark.parametrize(
    "sentence", [("7", "8"), {"7", "8"}, {"7": 0, "8": 0}.keys(), [b"7", b"8"], np.array([7, 8]), np.array(["7", "8"])]
)
def test_a_sentence_may_be_any_flat_collection(sentence):
    assert sorted(w2v.train([sentence] * 5, size=8, sample=0).words) == ["7", "8", "</s>"]


class DataFrame:
    columns = ("title", "text")

    def __iter__(self):
        return iter(self.columns)


@pytest.mark.parametrize(
    ("corpus", "flags", "message"),
    [
        (SENTENCES, {"mincount": 1}, "did you mean -min-count"),
        (SENTENCES, {"size": 2.5}, "-size takes a whole number"),
        (["the cat sat", "the dog ran"], {}, "list of tokens"),
        ([["a", "b"], "c d"], {}, "sentence 2 is a str"),
        ([["new york", "b"]], {}, "'new york'"),
        ([["a", "\ud800"]], {}, "surrogate"),
        ([], {}, "empty"),
        ([{"title": "a", "text": "b c"}] * 9, {}, "sentence 1 is a dict, whose keys"),
        ({"text": [["a", "b"]]}, {}, "the corpus is a dict"),
        (DataFrame(), {}, "the corpus is a DataFrame"),
        ([DataFrame()], {}, "sentence 1 is a DataFrame"),
        (None, {}, "the corpus is a NoneType"),
        ([__file__, ["a", "b"]], {}, "not all of it is paths"),
        ([[["a"], ["b"]]], {}, "has a list as a token"),
        (np.ones((9, 2, 1)), {}, "has a ndarray as a token"),
        ([["a", None]], {}, "missing value None"),
        (np.array([[1, np.nan]], np.float32), {}, "missing value nan"),
        ([[b"caf\xe9"]], {}, "not UTF-8"),
    ],
)
def test_mistakes_raise_error(corpus, flags, message):
    with pytest.raises(w2v.Error, match=message):
        w2v.train(corpus, **flags)

import copy
import gzip
import pickle

import numpy as np
import pytest

import w2v
from tests.corpora import planted_groups

LINES, _ = planted_groups(lines=200)
TEXT = " ".join(LINES[0])
SMALL = {"lm": {}, "nnlm": {"size": 8, "hidden": 8, "iter": 2}, "lda": {"topics": 3, "iter": 2}}
ARPA = (
    "\\data\\\nngram 1=6\nngram 2=3\n\n\\1-grams:\n-1.5\t<unk>\n-99\t<s>\t-0.3\n-0.7\t</s>\n-0.5\ttea\t-0.2\n"
    "-2\t10\xa0000\t-0.1\n-0.6\thot\t-0.1\n\n\\2-grams:\n-0.2\t<s> hot\n-0.1\thot tea\n-0.3\ttea </s>\n\n\\end\\\n"
)


@pytest.fixture
def arpa(tmp_path):
    (tmp_path / "a.arpa.gz").write_bytes(gzip.compress(ARPA.encode()))
    return tmp_path / "a.arpa.gz"


def test_an_arpa_file_answers_as_in_kenlm(arpa):
    model = w2v.load(arpa)
    assert (type(model), model.order) == (w2v.LanguageModel, 2)
    assert [word in model for word in ("tea", "</s>", "<unk>", "new")] == [True, True, False, False]
    assert [model.score(text) for text in ("hot tea", b"hot tea\n", "10\xa0000", "")] == pytest.approx(
        [-0.6, -0.6, -3.1, -1]
    )
    assert model.score("hot tea", bos=False, eos=False) == pytest.approx(-0.7)
    assert model.score("", bos=False, eos=False) == 0
    assert model.perplexity("hot tea") == pytest.approx(10**0.2)
    expected = [(-0.2, 2, False), (-1.6, 1, True), (-0.5, 1, False), (-0.3, 2, False)]
    np.testing.assert_allclose(list(model.full_scores("hot new tea")), expected, atol=1e-6)
    with pytest.raises(w2v.Error, match="a sentence is a string"):
        model.score(["hot", "tea"])


def test_each_text_s_perplexity_is_that_of_its_lines_with_words(arpa):
    model = w2v.LanguageModel(arpa)
    found = model.perplexities(iter(["hot tea", " \n", "hot tea\r\n\n10\xa0000\n"] * 9000))
    np.testing.assert_allclose(found, [10**0.2, np.nan, 10 ** (3.7 / 5)] * 9000, rtol=1e-6)
    assert model.perplexities([]).shape == (0,)


@pytest.mark.parametrize("kind", ["lm", "nnlm"])
def test_a_trained_model_is_normalised_and_survives_saving_and_pickling(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = w2v.train(LINES, model=kind, order=3, **SMALL[kind])
    assert (isinstance(model, w2v.LanguageModel), model.order, list(tmp_path.iterdir())) == (True, 3, [])
    following = [list(model.full_scores(f"{TEXT} {word}", eos=False))[-1] for word in {*np.ravel(LINES), "</s>", "?"}]
    assert sum(10**score for score, _, _ in following) == pytest.approx(1, abs=1e-5)
    assert model.perplexities([TEXT]) == pytest.approx([model.perplexity(TEXT)])
    names = ["m.w2v", "m.arpa", "m.arpa.gz"] if kind == "lm" else ["m.w2v"]
    for name in names:
        model.save(name)
    for twin in (*map(w2v.load, names), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert type(twin) is type(model)
        assert twin.score(TEXT) == pytest.approx(model.score(TEXT), abs=1e-4)
    if kind == "nnlm":
        assert isinstance(w2v.load("m.w2v"), w2v.Embeddings)
        np.testing.assert_array_equal(w2v.load("m.w2v")[LINES[0][0]], model[LINES[0][0]])


def test_arpa_is_saved_only_while_its_n_grams_are_to_be_had(arpa, tmp_path):
    model = w2v.load(arpa)
    model.save(tmp_path / "b.arpa")
    assert (tmp_path / "b.arpa").read_bytes() == ARPA.encode()
    arpa.unlink()
    model.save(tmp_path / "b.w2v")
    assert w2v.load(tmp_path / "b.w2v").score("10\xa0000") == pytest.approx(-3.1)
    mapped = pickle.dumps(w2v.load(tmp_path / "b.w2v", mmap=True))
    assert (b"tea" in mapped, pickle.loads(mapped).score("hot tea")) == (False, pytest.approx(-0.6))
    for each in (model, w2v.load(tmp_path / "b.w2v")):
        with pytest.raises(w2v.Error, match=r"only be saved as \.w2v"):
            each.save(tmp_path / "c.arpa")
    assert not (tmp_path / "c.arpa").exists()


@pytest.mark.parametrize("kind", SMALL)
def test_no_output_holds_a_word_under_min_count(kind, tmp_path):
    """The secret's spelling changes no byte, so nothing holds a hash of it either."""

    def outputs(secret):
        files = {name: tmp_path / name for name in ("output", "save_model", "save_vocab")}
        model = w2v.train([*LINES, [*LINES[0], secret]], model=kind, min_count=2, threads=1, **SMALL[kind], **files)
        return [pickle.dumps(model), *(path.read_bytes() for path in files.values())]

    assert outputs("hunter2") == outputs("swordfish")

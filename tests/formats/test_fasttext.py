"""fastText's .bin, against fastText itself and gensim."""

import struct

import numpy as np
import pytest
from gensim.models import FastText
from gensim.models.fasttext import load_facebook_model, save_facebook_model

import w2v
from tests.corpora import as_text

SENTENCES = [["where", "were", "the", "cats"], ["где", "были", "кошки"], ["猫", "在", "哪里", "猫咪"]] * 40
WORDS = ["where", "кошки", "哪里", "猫", "wherever", "кошка", "猫儿"]


def ours(path, **flags):
    flags = {"minn": 1, "maxn": 4, "bucket": 5000, **flags} if flags.get("maxn", 1) else flags
    return w2v.train(SENTENCES, size=8, sample=0, output=path, format="fasttext", **flags)


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.fixture
def fasttext():
    return pytest.importorskip("fasttext")


@pytest.mark.parametrize("flags", [{}, {"cbow": 0, "hs": 1, "negative": 0}, {"softmax": 1}], ids=str)
def test_ours_opens_in_fasttext_with_the_same_directions(tmp_path, fasttext, flags):
    trained = ours(tmp_path / "m.bin", **flags)
    peer, loaded = fasttext.load_model(str(tmp_path / "m.bin")), w2v.load(tmp_path / "m.bin")
    assert peer.words == loaded.words == trained.words
    for word in WORDS:
        assert cosine(peer[word], trained[word]) == pytest.approx(1)
        np.testing.assert_array_equal(loaded[word], trained[word])


@pytest.mark.parametrize("flags", [{}, {"hs": 1, "negative": 0}, {"maxn": 0}], ids=str)
def test_ours_opens_in_gensim(tmp_path, flags):
    trained = ours(tmp_path / "m.bin", **flags)
    peer = load_facebook_model(tmp_path / "m.bin").wv
    for word in WORDS[:4]:
        np.testing.assert_allclose(peer[word], trained[word], atol=1e-6)


def test_fasttexts_opens_with_the_same_directions_and_converts_back(tmp_path, fasttext):
    (tmp_path / "c").write_text(as_text(SENTENCES) + "__label__x where\n", "utf-8")
    # With fewer than 10 threads, fastText leaves part of its matrix uninitialised.
    peer = fasttext.train_unsupervised(str(tmp_path / "c"), dim=8, minn=1, maxn=4, bucket=500, thread=11, verbose=0)
    peer.save_model(str(tmp_path / "m.bin"))
    loaded = w2v.load(tmp_path / "m.bin")
    loaded.save(tmp_path / "again.bin", "fasttext")
    again = fasttext.load_model(str(tmp_path / "again.bin"))
    assert loaded.words == peer.words
    for word in WORDS:
        assert cosine(peer[word], loaded[word]) == pytest.approx(1)
        np.testing.assert_array_equal(again[word], peer[word])


def test_gensims_opens_and_trains_on(tmp_path):
    peer = FastText(SENTENCES, vector_size=8, min_n=1, max_n=4, bucket=500, workers=1)
    save_facebook_model(peer, str(tmp_path / "m.bin"))
    loaded = w2v.load(tmp_path / "m.bin")
    for word in WORDS:
        np.testing.assert_allclose(loaded[word], peer.wv[word], atol=1e-6)
    updated = w2v.train([["new", "cats"]] * 9, init=tmp_path / "m.bin", sample=0)
    assert updated.words == ["</s>", *loaded.words, "new"]
    np.testing.assert_array_equal(updated["кошки"], loaded["кошки"])


def test_a_native_model_and_plain_vectors_convert(tmp_path):
    trained = ours(tmp_path / "m.bin", save_model=tmp_path / "m.w2v")
    w2v.load(tmp_path / "m.w2v").save(tmp_path / "converted", "fasttext")
    assert (tmp_path / "converted").read_bytes() == (tmp_path / "m.bin").read_bytes()
    w2v.Embeddings(trained.words, trained.matrix).save(tmp_path / "plain.bin", "fasttext")
    np.testing.assert_array_equal(load_facebook_model(tmp_path / "plain.bin").wv.vectors, trained.matrix)


@pytest.mark.parametrize(
    ("offset", "layout", "value", "message"),
    [
        (4, "<i", 13, "version 13"),
        (36, "<i", 3, "supervised"),
        (84, "<q", 0, "quantised"),
        (8, "<i", 2**31 - 1, "damaged"),
        (40, "<i", 2**31 - 1, "damaged"),
        (64, "<i", 2**31 - 1, "damaged"),
        (68, "<i", -1, "damaged"),
    ],
)
def test_a_model_of_another_kind_or_with_a_lying_header_is_refused(tmp_path, offset, layout, value, message):
    ours(tmp_path / "m.bin", bucket=50)
    content = bytearray((tmp_path / "m.bin").read_bytes())
    struct.pack_into(layout, content, offset, value)
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(w2v.Error, match=message):
        w2v.load(tmp_path / "other")


def test_a_model_cut_off_anywhere_is_refused(tmp_path):
    ours(tmp_path / "m.bin", bucket=50)
    content = (tmp_path / "m.bin").read_bytes()
    for length in range(4, len(content), 13):
        (tmp_path / "cut").write_bytes(content[:length])
        with pytest.raises(w2v.Error, match="cut-off or damaged"):
            w2v.load(tmp_path / "cut")

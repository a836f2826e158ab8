"""fastText's .bin, against fastText itself and gensim."""

import struct

import numpy as np
import pytest
from gensim.models import FastText
from gensim.models.fasttext import load_facebook_model, save_facebook_model
from gensim.test.utils import datapath

import w2v
from tests.corpora import as_text
from w2v.api.embeddings import model_of
from w2v.formats import stored

SENTENCES = [["where", "were", "the", "cats"], ["где", "были", "кошки"], ["猫", "在", "哪里", "猫咪"]] * 40
WORDS = ["where", "кошки", "哪里", "猫", "wherever", "кошка", "猫儿"]


def ours(path, **flags):
    flags = {"minn": 1, "maxn": 4, "bucket": 5000, **flags} if flags.get("maxn", 1) else flags
    return w2v.train(SENTENCES, size=8, sample=0, output=path, format="fasttext", **flags)


@pytest.fixture
def fasttext():
    return pytest.importorskip("fasttext")


@pytest.mark.parametrize("flags", [{}, {"cbow": 0, "hs": 1, "negative": 0}, {"softmax": 1}], ids=str)
def test_ours_opens_in_fasttext_with_the_same_vectors(tmp_path, fasttext, flags):
    trained = ours(tmp_path / "m.bin", **flags)
    peer, loaded = fasttext.load_model(str(tmp_path / "m.bin")), w2v.load(tmp_path / "m.bin")
    assert peer.words == loaded.words == trained.words
    for word in WORDS:
        np.testing.assert_allclose(trained[word], peer[word], atol=1e-6)
        np.testing.assert_array_equal(loaded[word], trained[word])


@pytest.mark.parametrize("flags", [{}, {"hs": 1, "negative": 0}, {"maxn": 0}], ids=str)
def test_ours_opens_in_gensim(tmp_path, flags):
    trained = ours(tmp_path / "m.bin", **flags)
    peer = load_facebook_model(tmp_path / "m.bin").wv
    for word in WORDS[:4]:
        np.testing.assert_allclose(peer[word], trained[word], atol=1e-6)


def test_fasttexts_opens_with_the_same_vectors_and_converts_back(tmp_path, fasttext):
    (tmp_path / "c").write_text(as_text(SENTENCES) + "__label__x where\n", "utf-8")
    # With fewer than 10 threads, fastText leaves part of its matrix uninitialised.
    peer = fasttext.train_unsupervised(str(tmp_path / "c"), dim=8, minn=1, maxn=4, bucket=500, thread=11, verbose=0)
    peer.save_model(str(tmp_path / "m.bin"))
    loaded = w2v.load(tmp_path / "m.bin")
    loaded.save(tmp_path / "again.bin", "fasttext")
    again = fasttext.load_model(str(tmp_path / "again.bin"))
    assert loaded.words == peer.words
    for word in WORDS:
        np.testing.assert_allclose(loaded[word], peer[word], atol=1e-6)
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
        (36, "<i", 3, "without labels"),
        (84, "<q", 0, "damaged"),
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


@pytest.fixture(params=["in memory", "on disk"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(stored, "HELD_UP_TO", 0 if request.param == "on disk" else 1 << 60)


def test_a_model_of_2016_with_no_signature_opens(either_way):
    loaded, printed = w2v.load(datapath("lee_fasttext.bin")), w2v.load(datapath("lee_fasttext.vec"))
    assert loaded.words == printed.words
    rows = np.array(loaded.words) != "</s>"  # fastText gave that one n-grams in 2016, and gives it none now.
    np.testing.assert_allclose(loaded.matrix[rows], printed.matrix[rows], atol=1e-4)
    peer = load_facebook_model(datapath("lee_fasttext.bin")).wv
    np.testing.assert_allclose(loaded["unseenword"], peer["unseenword"], atol=1e-6)


@pytest.mark.parametrize("flags", [{}, {"maxn": 0}, {"hs": 1, "negative": 0}], ids=str)
def test_words_that_become_equal_keep_the_first_with_a_warning(tmp_path, caplog, either_way, flags):
    trained = ours(tmp_path / "m.bin", **flags)
    content = (tmp_path / "m.bin").read_bytes().replace(b"were\0", b"caf\xc3\0").replace(b"cats\0", b"caf\xc4\0")
    (tmp_path / "m.bin").write_bytes(content)
    loaded = w2v.load(tmp_path / "m.bin", encoding_errors="replace")
    assert loaded.words == [word.replace("were", "caf\ufffd") for word in trained.words if word != "cats"]
    assert "repeats 'caf\ufffd'" in caplog.text
    loaded.save(tmp_path / "m.w2v")
    for word in WORDS[:4] if "maxn" in flags else WORDS:
        np.testing.assert_array_equal(loaded[word], trained[word])
        np.testing.assert_array_equal(w2v.load(tmp_path / "m.w2v")[word], trained[word])


def test_nan_in_a_bucket_of_unknown_words_is_an_error_for_those_alone(tmp_path, either_way):
    trained = ours(tmp_path / "m.bin")
    empty_row = bytes(32)
    content = (tmp_path / "m.bin").read_bytes()
    start = len(content) - 17 - 32 * (len(trained) + 5000)
    rows = [content[at : at + 32] for at in range(start, start + 32 * 5000, 32)]
    buckets = b"".join(struct.pack("<8f", *[np.nan] * 8) if row == empty_row else row for row in rows)
    (tmp_path / "m.bin").write_bytes(content[:start] + buckets + content[start + len(buckets) :])
    loaded = w2v.load(tmp_path / "m.bin")
    assert loaded.nearest("where") == trained.nearest("where")
    for use in (lambda: loaded.nearest("wherever"), model_of(loaded).check):
        with pytest.raises(w2v.Error, match="NaN"):
            use()


def test_a_model_cut_off_anywhere_is_refused(tmp_path):
    ours(tmp_path / "m.bin", bucket=50)
    content = (tmp_path / "m.bin").read_bytes()
    for length in range(4, len(content), 13):
        (tmp_path / "cut").write_bytes(content[:length])
        with pytest.raises(w2v.Error, match="cut-off or damaged"):
            w2v.load(tmp_path / "cut")

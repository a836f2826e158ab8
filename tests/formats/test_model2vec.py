import json
import os
import sys

import numpy as np
import pytest

import w2v
from w2v.commands.main import _run
from w2v.corpus.blocks import words_of

tokenizers = pytest.importorskip("tokenizers")
safetensors = pytest.importorskip("safetensors.numpy")

WORDS = ["</s>", "a", "b", "ab", "Café", "中", "[UNK]", "▁a", "007", "zero"]
TEXTS = [
    "a b ab",
    "abc ba aa a",
    "café Café 中 中中",
    "[UNK] ▁a ▁b 007 7",
    "zero a </s>",
    "none",
    "",
    "a " * 700 + "b" * 9,
]


@pytest.fixture
def vectors():
    matrix = np.random.default_rng(1).normal(size=(len(WORDS), 4))
    matrix[-1] = 0
    return w2v.Embeddings(WORDS, matrix)


def tokenizer_in(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


@pytest.mark.parametrize("pooling", ["mean", "sif"])
def test_the_mean_of_a_texts_tokens_is_its_sentence_vector(vectors, tmp_path, pooling):
    vectors.save(tmp_path / "v.w2v")
    folder = tmp_path / "static"
    assert _run(["convert", str(tmp_path / "v.w2v"), str(folder), "-format", "model2vec", "-pooling", pooling]) == 0
    rows = safetensors.load_file(folder / "model.safetensors")["embeddings"]
    for text, expected in zip(TEXTS, vectors.embed(map(str.split, TEXTS), pooling), strict=True):
        ids = list(tokenizer_in(folder).encode(text).ids)
        np.testing.assert_allclose(rows[ids].sum(axis=0) / max(len(ids), 1), expected, atol=1e-5)
    assert json.loads((folder / "config.json").read_text())["max_length"] is None
    assert "StaticEmbedding" in json.loads((folder / "modules.json").read_text())[0]["type"]


def test_the_tokenizer_splits_where_a_corpus_is_split(vectors, tmp_path):
    vectors.save(tmp_path, "model2vec")
    tokenizer = tokenizer_in(tmp_path)
    for text in (f"a{chr(code)}b" for code in [*range(0x3001), 0xFEFF]):
        assert len(tokenizer.encode(text).ids) == sum(word in vectors for word in words_of(text)), ascii(text)


def test_a_word_with_a_space_is_skipped_with_a_warning(tmp_path, caplog):
    w2v.Embeddings(["new york", "york"], np.eye(2)).save(tmp_path, "model2vec")
    assert "'new york'" in caplog.text
    assert safetensors.load_file(tmp_path / "model.safetensors")["embeddings"].tolist() == [[0, 1]]


def test_an_earlier_export_is_replaced_and_any_other_folder_is_refused(vectors, tmp_path):
    vectors.save(tmp_path, "model2vec")
    vectors.save(tmp_path, "model2vec", pooling="sif")
    os.remove(tmp_path / "modules.json")
    with pytest.raises(w2v.Error, match="holds other files"):
        vectors.save(tmp_path, "model2vec")


def test_a_failed_export_leaves_no_folder(tmp_path):
    assert _run(["convert", os.devnull, str(tmp_path / "static"), "-format", "model2vec"]) == 1
    assert not os.listdir(tmp_path)


def test_the_extra_is_named_if_it_is_missing(vectors, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(w2v.Error, match=r"\[model2vec\]"):
        vectors.save(tmp_path / "static", "model2vec")


def test_pooling_is_refused_for_other_formats(vectors, tmp_path):
    with pytest.raises(w2v.Error, match="without -format model2vec"):
        vectors.save(tmp_path / "v.vec", pooling="sif")

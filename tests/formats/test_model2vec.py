import json
import os
import sys
import unicodedata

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


PROSE = [
    "Don’t PANIC, it's 3.14 (or 1,000.5) a.m.; new_york_ 'quoted' x,y 5,a",
    "ΟΔΟΣ, ΣΟΦΟΣ'Σ Σ İstanbul Cafe\u0301 \u0301a col·legi ＡＢｃ１．５ ½ Ⅳ",
    "soft\xadhyphen zero\u200bwidth ☺\ufe0f می\u200cخواهم क्\u200dष हिन्दी 北京。上海 d\ufffdmaged a</s>b",
]


@pytest.mark.parametrize("lowercase", [True, False])
def test_a_model_with_a_tokenizer_gives_a_folder_that_takes_raw_text(tmp_path, caplog, lowercase):
    (tmp_path / "raw.txt").write_text("\n".join(PROSE), "utf-8")
    model = w2v.train(tmp_path / "raw.txt", tokenize=True, lowercase=lowercase, min_count=1, size=4, iter=1)
    model.save(tmp_path / "m.w2v")
    folder = tmp_path / "static"
    assert _run(["convert", str(tmp_path / "m.w2v"), str(folder), "-format", "model2vec", "-max-vocab", "99"]) == 0
    assert "no tokenizer" not in caplog.text
    tokenizer = tokenizer_in(folder)
    between = (f"x{chr(code)}y 5{chr(code)}5" for code in range(0x2100) if unicodedata.category(chr(code)) != "Cn")
    for text in [*PROSE, "__label__x y", *between]:
        expected = [f" {word}" for word in model.tokenizer(text) if word in model]
        assert tokenizer.encode(text).tokens == expected, ascii(text)


def test_a_tokenizer_with_phrases_is_left_out_with_a_warning(tmp_path, caplog):
    (tmp_path / "pairs").write_text("new york\n")
    (tmp_path / "raw.txt").write_text("In New York\n")
    model = w2v.train(tmp_path / "raw.txt", tokenize=True, phrases=[tmp_path / "pairs"], min_count=1, size=2, iter=1)
    model.save(tmp_path / "static", "model2vec")
    assert "gets no tokenizer" in caplog.text
    assert tokenizer_in(tmp_path / "static").encode("In new_york").tokens == [" new_york"]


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

"""Properties of all formats together: odd words cost no other row, and no damage gives a traceback."""

import re

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st

import w2v
from w2v.api.embeddings import model_of
from w2v.formats import reading, stored, text_vectors
from w2v.formats.saving import FORMATS

ODD_WORDS = (
    st.lists(st.sampled_from([*" \t\n\r\0\xa0\ufeff\f\x85\u2028\x1b_.é中c", "dog", "vitamin"]), max_size=4).map("".join)
    | st.sampled_from(["web 2.0", "apollo 11", "channel 0", "aleph Infinity", "0.125", "nan", "a\t1", "<unk>"])
    | st.text(st.characters(codec="utf-8"), max_size=5)
)


@st.composite
def vocabularies(draw, first=("cat",)):
    """Some odd words among plain ones, with values as training gives them."""
    odd = draw(st.lists(ODD_WORDS.filter(lambda word: "\0\0" not in word), min_size=1, max_size=3))
    words = list(dict.fromkeys([*first, *draw(st.permutations([*odd, "dog", "bird", "a_c", "fish"]))]))
    shape = (len(words), draw(st.sampled_from([3, 8, 50])))
    return words, np.random.default_rng(draw(st.integers(0, 1000))).normal(0, 0.3, shape).astype(np.float32)


def assert_rows_survive(words, matrix, found_words, found_matrix, warned):
    """Every row found is one of the old ones, under its own word or a respelling. Any loss was warned of."""
    assert len(found_words) == len(found_matrix)
    rows = [int(np.abs(matrix - vector).max(axis=1).argmin()) for vector in found_matrix]
    np.testing.assert_allclose(found_matrix, matrix[rows], atol=1e-6)
    for row, word in zip(rows, found_words, strict=True):
        trimmed = words[row].strip(" \t\r\n"), re.sub("^\r?\n", "", words[row])
        assert word in (words[row], *trimmed) or (warned and word not in words)
    assert warned or len(rows) == len(words)
    assert {word for word in words if word.isalpha()} <= set(found_words)


def read_back(path, format):
    if format not in ("npy", "projector"):
        loaded = w2v.load(path)
        return loaded.words, loaded.matrix
    if format == "npy":
        return path.with_suffix(".words.txt").read_bytes().decode().split("\n")[:-1], np.load(path)
    lines = path.with_suffix(".metadata.tsv").read_bytes().decode().split("\n")
    assert "\t" not in lines[0]
    return [line for line in lines if re.search(r"[^\s\ufeff]", line)], np.loadtxt(path)


@pytest.mark.parametrize("format", [name for name in FORMATS if name not in ("classes", "model2vec")])
@given(vocabularies(first=()))
def test_any_word_survives_our_writers_or_is_warned_of(tmp_path, caplog, format, vocabulary):
    """Classes hold no vectors, and w2v does not open a model2vec folder, which has tests of its own."""
    caplog.clear()
    w2v.Embeddings(*vocabulary).save(tmp_path / "v", format)
    found = read_back(tmp_path / "v", format)
    assert_rows_survive(*vocabulary, *found, warned=bool(caplog.records))
    assert format != "native" or found[0] == vocabulary[0]


@pytest.mark.parametrize("layout", ["text", "compiled text", "no header", "binary", "binary with newlines"])
@given(vocabularies())
def test_any_word_that_gensim_writes_loads_or_is_warned_of(tmp_path, caplog, monkeypatch, layout, vocabulary):
    monkeypatch.setattr(text_vectors, "COMPILED_FROM", 0 if layout == "compiled text" else 1 << 60)
    words, matrix = vocabulary
    peer = KeyedVectors(matrix.shape[1])
    peer.add_vectors(words, matrix)
    peer.save_word2vec_format(str(tmp_path / "v"), binary=layout == "binary", write_header=layout != "no header")
    if layout == "binary with newlines":
        rows = (b"%b %b\n" % (word.encode(), row.tobytes()) for word, row in zip(words, matrix, strict=True))
        (tmp_path / "v").write_bytes(b"%d %d\n" % matrix.shape + b"".join(rows))
    caplog.clear()
    found = read_back(tmp_path / "v", layout)
    assert len(caplog.records) <= 1
    assert_rows_survive(words, matrix, *found, warned=bool(caplog.records))


@pytest.mark.parametrize("end", [b"", b"\n"])
@pytest.mark.parametrize("size", [10, 100])
def test_a_long_binary_file_keeps_its_words_with_spaces(tmp_path, monkeypatch, size, end):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 20_000)
    tails = [" c", " york", " DNA", " of the rings", " 11", " é", " ", "  b"]
    words = [f"w{row}" + (tails[row % 8] if row % 7 == 0 and row % 1000 < 300 else "") for row in range(3000)]
    matrix = np.random.default_rng(1).normal(0, 0.2, (3000, size)).astype(np.float32)
    rows = (word.encode() + b" " + row.tobytes() + end for word, row in zip(words, matrix, strict=True))
    (tmp_path / "v").write_bytes(b"%d %d\n" % matrix.shape + b"".join(rows))
    loaded = w2v.load(tmp_path / "v")
    assert loaded.words == words
    np.testing.assert_array_equal(loaded.matrix, matrix)


def test_short_binary_rows_whose_values_read_as_text_stay_apart(tmp_path):
    (tmp_path / "v").write_bytes(b"3 1\ncat \0\0\0?dog ab<>bird cd<>")
    assert w2v.load(tmp_path / "v").words == ["cat", "dog", "bird"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "v"
    trained = w2v.train([["hello", "wörld"]] * 5, size=3, maxn=4, bucket=5, sample=0, threads=1)
    contents = {}
    for format in ("text", "binary", "glove", "fasttext", "native"):
        trained.save(path, format)
        contents[format] = path.read_bytes()
    return contents


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["text", "binary", "glove", "fasttext", "native"])
@settings(max_examples=150)
@given(st.data(), st.binary(max_size=4) | st.sampled_from([b" ", b"\n", b"\t", b"\xff" * 4, b"\x7f" * 4, bytes(40)]))
def test_a_cut_or_altered_file_gives_finite_answers_or_an_error(tmp_path, monkeypatch, files, format, data, patch):
    monkeypatch.setattr(stored, "HELD_UP_TO", data.draw(st.sampled_from([0, 1 << 24])))
    content = files[format]
    at, removed = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([len(patch), 0, 1, len(content)]))
    (tmp_path / "v").write_bytes(content[:at] + patch + content[at + removed :])
    try:
        loaded = w2v.load(tmp_path / "v")
        assert np.isfinite(loaded.matrix).all()
        model_of(loaded).check()
        for word in (loaded.words[0], "hell"):
            assert all(-1 <= cosine <= 1 for _, cosine in loaded.nearest(word))
    except w2v.Error as error:
        assert str(tmp_path / "v") in str(error) or "unknown word" in str(error)

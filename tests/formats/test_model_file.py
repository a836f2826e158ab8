import copy
import gzip
import json
import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2v
from tests.released.changes import unknown_word
from w2v.api.embeddings import model_of

VERSION_1 = Path(__file__).with_name("version-1.w2v")
"""`hello world !` and `i am huay .` with -min-count 1 -minn 2 -maxn 4 -size 4 -hs 1. Never to be written again."""
HELLO = [0.016930, 0.007859, 0.026214, -0.006700]
HELP = unknown_word([0.079568, 0.013349, -0.002390, -0.025347], trained=6, ngrams=12)


def load_whole(path):
    model = model_of(w2v.load(path))
    return model, dict(model.arrays)


def test_a_file_of_version_1_opens_whole_and_trains_on():
    model, arrays = load_whole(VERSION_1)
    assert model.words == ["</s>", "hello", "world", "!", "i", "am", "huay", "."]
    assert model.counts.tolist() == [2, 1, 1, 1, 1, 1, 1, 1]
    assert {"model": "word2vec", "minn": 2, "maxn": 4, "bucket": 2_000_000}.items() <= model.settings.items()
    shapes = {"vectors": (8, 4), "inputs": (8 + 56, 4), "outputs": (8, 4), "nodes": (7, 4), "buckets": (56,)}
    assert {name: array.shape for name, array in arrays.items()} == shapes
    np.testing.assert_allclose(w2v.load(VERSION_1)["hello"], HELLO, atol=1e-6)
    np.testing.assert_allclose(w2v.load(VERSION_1)["help"], HELP, atol=1e-6)
    assert w2v.train([["hello", "again"]], init=VERSION_1, min_count=1).words == [*model.words, "again"]


@pytest.mark.parametrize("flags", [{}, {"maxn": 4}, {"vectors": "sum", "hs": 1}], ids=str)
@pytest.mark.parametrize("name", ["m.w2v", "m.w2v.gz"])
def test_a_saved_model_is_the_trained_one(tmp_path, flags, name):
    sentences = [["naïve", "007", "中文", '"quoted"', "a\x01b"]] * 5
    trained = model_of(w2v.train(sentences, size=5, sample=0, save_model=tmp_path / name, **flags))
    loaded, arrays = load_whole(tmp_path / name)
    assert (loaded.words, loaded.settings) == (trained.words, trained.settings)
    np.testing.assert_equal((arrays, loaded.counts), (dict(trained.arrays), trained.counts))


def test_a_newer_version_is_refused_with_advice_to_upgrade(tmp_path):
    content = VERSION_1.read_bytes()
    (tmp_path / "m").write_bytes(content[:8] + struct.pack("<I", 2) + content[12:])
    with pytest.raises(w2v.Error, match=r"format version 2.*upgrade w2v"):
        w2v.load(tmp_path / "m")


@given(length=st.integers(8, VERSION_1.stat().st_size - 1), pack=st.sampled_from([bytes, gzip.compress]))
def test_a_cut_off_model_is_refused(tmp_path, length, pack):
    (tmp_path / "m").write_bytes(pack(VERSION_1.read_bytes()[:length]))
    with pytest.raises(w2v.Error, match="cut off or damaged"):
        w2v.load(tmp_path / "m")


def test_a_model_that_is_zeros_from_any_byte_on_is_refused(tmp_path):
    content = VERSION_1.read_bytes()
    for start in (*range(8, 24), *range(24, len(content) - 4, 97)):
        (tmp_path / "m").write_bytes(content[:start].ljust(len(content), b"\0"))
        with pytest.raises(w2v.Error, match="cut off or damaged"):
            load_whole(tmp_path / "m")


@given(st.data(), st.sampled_from([None, -1, 0, 3, 10**30, 0.5, "x", "O", "int32", [], [3], [2, 2, 2], {}]))
def test_a_wrong_header_with_a_right_checksum_is_refused_or_works(tmp_path, data, value):
    content = VERSION_1.read_bytes()
    end = 20 + struct.unpack_from("<I", content, 12)[0]
    header = json.loads(content[20:end])
    part = data.draw(st.sampled_from([header, header["settings"], header["arrays"], *header["arrays"].values()]))
    part[data.draw(st.sampled_from(sorted(part)))] = value
    text = json.dumps(header).encode()
    (tmp_path / "m").write_bytes(content[:12] + struct.pack("<II", len(text), zlib.crc32(text)) + text + content[end:])
    try:
        loaded = w2v.load(tmp_path / "m")
        model_of(loaded).check()
        assert len(loaded.nearest(["hello", "help"])) == 6
    except w2v.Error as error:
        assert "damaged" in str(error) or "unknown word" in str(error)


@pytest.fixture(params=["native", "fasttext", "trained", "plain"])
def embeddings(request, tmp_path):
    if request.param == "plain":
        return w2v.Embeddings(["hello", "a\nb", ""], np.eye(3))
    trained = w2v.train([["hello", "world"]] * 5, size=4, maxn=4, bucket=100, sample=0)
    if request.param == "trained":
        return trained
    trained.save(tmp_path / "m", request.param)
    return w2v.load(tmp_path / "m")


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_embeddings_are_pickled_and_copied_whole(embeddings, duplicate):
    answers = embeddings.nearest("hello")
    embeddings.note = "mine"
    twin = duplicate(embeddings)
    assert (twin.words, twin.note, twin.nearest("hello")) == (embeddings.words, "mine", answers)
    assert np.shares_memory(twin.matrix, embeddings.matrix) == (duplicate is copy.copy)
    old, new = model_of(embeddings), model_of(twin)
    np.testing.assert_equal((dict(new.arrays), new.counts, new.settings), (dict(old.arrays), old.counts, old.settings))


def test_a_pickle_holds_the_native_file_and_only_public_names():
    pickled = pickle.dumps(w2v.load(VERSION_1))
    assert VERSION_1.read_bytes() in pickled
    assert len(pickled) < VERSION_1.stat().st_size + 100
    assert b"w2v." not in pickled


def test_a_token_too_long_for_training_is_unknown_and_has_no_ngrams(cli):
    loaded = w2v.load(VERSION_1)
    assert loaded["hello" * 200].any()
    with pytest.raises(KeyError, match=r"unknown word 'hello.{55}\.\.\. \(500,000 characters\)'"):
        loaded["hello" * 100_000]
    done = cli("ngrams", "é" * 501, "a", status=3)
    assert done.stdout == "<a>\n"
    assert "over 1,000 bytes" in done.stderr


def test_a_changed_bit_anywhere_is_refused_or_lies_in_the_padding(tmp_path):
    model, arrays = load_whole(VERSION_1)
    refused = 0
    for place in range(0, VERSION_1.stat().st_size, 7):
        content = bytearray(VERSION_1.read_bytes())
        content[place] ^= 1
        (tmp_path / str(place)).write_bytes(content)
        try:
            other, other_arrays = load_whole(tmp_path / str(place))
        except w2v.Error:
            refused += 1
        else:
            assert (other.words, other.settings) == (model.words, model.settings)
            np.testing.assert_equal(other_arrays, arrays)
    assert refused > 300

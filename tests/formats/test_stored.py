"""Models that stay on disk while they are in use."""

import os
import shutil
import tracemalloc

import numpy as np
import pytest

import w2v
from w2v.api.embeddings import model_of
from w2v.formats import stored


@pytest.fixture(params=["native", "fasttext"])
def trained(request, tmp_path, monkeypatch):
    """Two models of the same length in the files `live` and `new`. Returns the first."""
    monkeypatch.setattr(stored, "HELD_UP_TO", 0)
    monkeypatch.setattr(stored, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(stored, "_FEW_ROWS", 20)
    sentences = [["hello", "world", "helping", "words"]] * 5
    for seed, name in enumerate(["new", "live"]):
        model = w2v.train(sentences, size=8, maxn=4, bucket=50_000, sample=0, seed=seed)
        model.save(tmp_path / name, request.param)
    os.utime(tmp_path / "live", (1, 1))
    return model


@pytest.mark.parametrize("asked_before", [False, True])
@pytest.mark.parametrize("length", [None, 100], ids=["copied", "half copied"])
def test_a_model_overwritten_in_place_gives_the_old_answers_or_an_error(tmp_path, trained, length, asked_before):
    loaded = w2v.load(tmp_path / "live")
    if asked_before:
        assert loaded.nearest("help") == trained.nearest("help")
    (tmp_path / "live").write_bytes((tmp_path / "new").read_bytes()[:length])
    assert loaded.nearest("hello") == trained.nearest("hello")
    with pytest.raises(w2v.Error, match="has changed since it was opened"):
        loaded.nearest("help")


def test_a_small_model_outlives_being_overwritten(tmp_path, trained, monkeypatch):
    monkeypatch.setattr(stored, "HELD_UP_TO", 1 << 24)
    loaded = w2v.load(tmp_path / "live")
    shutil.copy(tmp_path / "new", tmp_path / "live")
    assert loaded.nearest("help") == trained.nearest("help")


def test_a_model_replaced_by_a_rename_gives_the_old_answers(tmp_path, trained):
    loaded = w2v.load(tmp_path / "live")
    os.replace(tmp_path / "new", tmp_path / "live")
    assert loaded.nearest("help") == trained.nearest("help")


def test_a_model_on_disk_trains_on_as_one_in_memory_does(tmp_path, trained, monkeypatch):
    flags = {"init": tmp_path / "live", "sample": 0, "threads": 1}
    from_disk = w2v.train([["hello", "help"]] * 5, **flags)
    monkeypatch.setattr(stored, "HELD_UP_TO", 1 << 24)
    np.testing.assert_array_equal(from_disk.matrix, w2v.train([["hello", "help"]] * 5, **flags).matrix)


@pytest.mark.parametrize("trained", ["fasttext"], indirect=True)
def test_queries_and_checks_do_not_hold_the_buckets_in_memory(tmp_path, trained):
    loaded = w2v.load(tmp_path / "live")
    tracemalloc.start()
    loaded.nearest("help")
    model_of(loaded).check()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (tmp_path / "live").stat().st_size / 10

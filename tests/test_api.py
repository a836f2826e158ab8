import gc
import json
import logging
import multiprocessing
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import w2v
from tests.corpora import as_text, planted_groups
from w2v.commands.main import _run
from w2v.errors import UsageError
from w2v.streams import Undecodable
from w2v.vectors.word_vectors import UnknownWord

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
    w2v.train(SENTENCES, size=8, iter=5, debug=1, output="v.vec")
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


@pytest.mark.parametrize("error", [UsageError("a"), UnknownWord("b"), Undecodable("c.txt, line 1", "utf-8")], ids=repr)
def test_an_error_pickles_with_its_kind_message_and_attributes(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


def test_an_error_comes_back_from_a_process_pool(tmp_path):
    (tmp_path / "bad.txt").write_bytes(b"a \xff\n")
    with multiprocessing.get_context("spawn").Pool(1) as pool, pytest.raises(w2v.Error, match=r"bad\.txt, line 1"):
        pool.map_async(w2v.train, [tmp_path / "bad.txt"]).get(timeout=150)


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
@pytest.mark.parametrize(
    "flags",
    [{}, {"valid": "c.txt", "log": "log", "checkpoint": "state"}, {"deterministic": 1, "threads": 2, "iter": 200}],
    ids=str,
)
def test_no_file_or_thread_outlives_a_call_even_if_its_error_does(tmp_path, monkeypatch, request, flags):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.txt").write_text(as_text(SENTENCES))
    gc.collect()
    gc.disable()
    request.addfinalizer(gc.enable)
    before, errors = (os.listdir("/proc/self/fd"), threading.active_count()), []
    w2v.train("c.txt", size=16, sample=0, **flags)
    for fault in ({"alpha": 1000}, {"min_count": 9999}, {"temp_dir": "missing"}):
        with pytest.raises(w2v.Error) as raised:
            w2v.train("c.txt", size=16, sample=0, **flags, **fault)
        errors.append(raised)
    monkeypatch.setattr("w2v.corpus.scratch.ScratchArray.append", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError) as raised:
        w2v.train(["c.txt"] * 200, size=16, **flags)
    assert (os.listdir("/proc/self/fd"), threading.active_count()) == before


def test_threads_that_train_at_once_each_keep_their_own_debug(capfd):
    all_reading, logger = threading.Barrier(3), logging.getLogger("w2v")
    before = logger.level, list(logger.handlers)

    def sentences():
        all_reading.wait(100)
        yield from SENTENCES

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda debug: w2v.train(sentences(), size=16, iter=5, debug=debug), [0, 1, None]))
    assert capfd.readouterr().err.count("Epoch 5/5") == 1
    assert (logger.level, logger.handlers) == before


def test_integer_ids_work_in_every_query():
    items = w2v.train([[7, 8, np.int64(9)]] * 50, size=4, sample=0)
    assert 7 in items
    assert items.index(np.int32(8)) == items.words.index("8")
    np.testing.assert_array_equal(items[np.array([7, 9])], [items["7"], items[9]])
    assert items.nearest([7, 8]) == items.nearest(["7", "8"])
    assert items.recommend(7) == items.recommend(["7"])
    assert items.matrix.flags.c_contiguous


def test_on_epoch_gets_vectors_to_keep_and_ends_the_run_with_false():
    seen = []

    def watch(record, vectors):
        seen.append((record, vectors))
        return False if record["epoch"] == 2 else None

    lines = [["a", "b", "c"]] * 50
    last = w2v.train(lines, size=16, sample=0, valid=iter(lines), on_epoch=watch)
    assert [("valid_loss" in record, record["epoch"]) for record, _ in seen] == [(True, 1), (True, 2)]
    assert [np.array_equal(vectors.matrix, last.matrix) for _, vectors in seen] == [False, True]


def test_a_word_seen_once_a_day_gets_in_and_a_small_update_moves_little():
    model = first = w2v.train([["a", "b", "c", "d"]] * 500, size=4, sample=0, iter=5, keep_rare=1)
    for day in range(1, 6):
        model = w2v.train([["a", "rare", "b"]], init=model, keep_rare=1)
        assert ("rare" in model) == (day == 5)
    assert model.counts[model.index("rare")] == 5
    fast = w2v.train([["a", "b"]] * 5, init=first, alpha=0.05)
    assert np.abs(model["a"] - first["a"]).max() < np.abs(fast["a"] - first["a"]).max() / 10


def test_only_the_most_frequent_rare_words_are_remembered(monkeypatch):
    monkeypatch.setattr("w2v.corpus.vocabulary.MAX_RARE_WORDS", 1)
    model = w2v.train([["a", "b"]] * 9 + [["once", "é", "é"]], size=4, min_count=3, keep_rare=1)
    assert w2v.train([["once", "once", "é", "a"]], init=model, min_count=3, keep_rare=1).words[3:] == ["é"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: w2v.train([["a"]], vector_size=3), "here it is size"),
        (lambda _: w2v.train([["a"]], model="bert"), "model takes word2vec"),
        (lambda _: w2v.train([["a"]], init=3), "init takes"),
        (lambda _: w2v.train([["a"]], model="lsa", on_epoch=print), "no epochs"),
        (lambda _: w2v.train([["a"]], size=[1] * 999), "not a list"),
        (lambda _: w2v.load(None), "a path is expected"),
        (lambda e: e.nearest(None), "missing value"),
        (lambda e: e.nearest([1.0, 2.0, 3.0]), "needs 2 numbers"),
        (lambda e: e.embed(["a b"]), "list of tokens"),
        (lambda e: e.embed([[["a"]]]), "flat list"),
        (lambda e: e.embed([["a"]], "max"), "mean or sif"),
        (lambda e: e.correlation([("a", "b")]), "two words and a score"),
        (lambda e: e.aligned(e.matrix), "a path is expected"),
        (lambda e: e.neighbours(top="many"), "whole number"),
    ],
)
def test_a_wrong_keyword_or_type_gets_a_short_error(call, message):
    with pytest.raises(w2v.Error, match=message) as raised:
        call(w2v.Embeddings(["a", "b"], np.eye(2)))
    assert len(str(raised.value)) < 150


def test_aligned_undoes_a_rotation_and_leaves_the_original_alone(tmp_path):
    draw = np.random.default_rng(1)
    target = w2v.Embeddings(list("abcdef"), draw.normal(size=(6, 3)))
    turned = w2v.Embeddings(target.words[::-1], target.matrix[::-1] @ np.linalg.qr(draw.normal(size=(3, 3)))[0])
    before = turned.matrix.copy()
    target.save(tmp_path / "target.bin")
    for to in (target, tmp_path / "target.bin"):
        np.testing.assert_allclose(turned.aligned(to)[target.words], target.matrix, atol=1e-5)
    np.testing.assert_array_equal(turned.matrix, before)


def test_hits_gives_the_json_of_the_command_for_a_file_or_for_lists(tmp_path, capfd):
    model = w2v.train(SENTENCES[:150], size=8, iter=5, context="line", save_model=tmp_path / "m.w2v")
    (tmp_path / "t.txt").write_text(as_text(SENTENCES[150:]) + "\n")
    assert _run(["hits", str(tmp_path / "m.w2v"), str(tmp_path / "t.txt"), "-top", "3", "-json", "1"]) == 0
    printed = json.loads(capfd.readouterr().out)
    assert printed["total"] == 50
    assert model.hits(tmp_path / "t.txt", top=3) == model.hits(iter([*SENTENCES[150:], []]), top=3) == printed


def test_objects_for_init_and_valid_go_with_an_output_that_exists(tmp_path):
    first = w2v.train(SENTENCES, size=8, iter=1, save_model=tmp_path / "m.w2v")
    w2v.train(SENTENCES, iter=1, init=first, valid=SENTENCES[:9], save_model=tmp_path / "m.w2v")
    assert (w2v.load(tmp_path / "m.w2v").counts == 2 * first.counts).all()

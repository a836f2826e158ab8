"""The names, arguments and errors that programs written for fastText rely on."""

import importlib
import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

import w2v
import w2v.fasttext as fasttext
from w2v.fasttext.FastText import _FastText, loss_name, model_name
from w2v.models.classifier import predictor

WORKERS = """
import importlib.metadata, importlib.util, multiprocessing, sys

def label(path):
    assert importlib.util.find_spec("fasttext") and importlib.metadata.version("fasttext-numpy2-wheel")
    from fasttext.FastText import _FastText
    import fasttext.util
    return fasttext.__name__, _FastText(path).labels[0]

if __name__ == "__main__":
    import w2v.fasttext
    w2v.fasttext.register()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(*label(sys.argv[1]), *pool.apply(label, [sys.argv[1]]))
"""


def test_the_package_has_fasttext_s_layout(classifier, tmp_path, lines):
    module = importlib.import_module("w2v.fasttext.FastText")
    for name in module.__all__:
        assert getattr(fasttext.FastText, name) is getattr(module, name)
    classifier.save_model(tmp_path / "m.bin")
    empty = _FastText()
    empty.f.loadModel(str(tmp_path / "m.bin"))
    for model in (empty, _FastText(model_path=tmp_path / "m.bin"), pickle.loads(pickle.dumps(classifier))):
        assert isinstance(model, fasttext.FastText._FastText)
        assert model.predict(lines)[0] == classifier.predict(lines)[0]


def test_register_holds_in_workers_that_never_call_it(classifier, tmp_path):
    classifier.save_model(tmp_path / "m.bin")
    (tmp_path / "job.py").write_text(WORKERS)
    environment = {**os.environ, "PYTHONPATH": os.path.dirname(w2v.__path__[0])}
    command = [sys.executable, tmp_path / "job.py", tmp_path / "m.bin"]
    printed = subprocess.check_output(command, env=environment, text=True)
    assert printed.split() == ["w2v.fasttext", classifier.labels[0]] * 2


def test_trainers_take_settings_by_position_and_all_of_fasttext_s_keywords(text):
    model = fasttext.train_supervised(text, 0.5, 10, 5, 2, thread=0, verbose=0, loss="ova")
    assert (model.lr, model.dim, model.epoch, model.verbose, model.input) == (0.5, 10, 2, 0, str(text))
    assert (model.f.getArgs().loss.name, str(model.loss), model.loss) == ("ova", "loss_name.ova", loss_name.ova)
    model = fasttext.train_unsupervised(
        text, "cbow", 0.05, 7, epoch=2, t=0, wordNgrams=1, label="__label__", minCountLabel=0, bucket=99, verbose=0
    )
    assert (model.dim, model.f.getArgs().model) == (7, model_name.cbow)


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.predict({"text": ["a"]}),
        lambda model: model.predict(np.array(["a"])),
        lambda model: model.predict([None]),
        lambda model: model.predict(b"a"),
        lambda model: model.predict("a", 1.5),
        lambda model: model.predict("a", 1, "0.5"),
        lambda model: model.get_input_vector(1.5),
        lambda model: model.get_word_vector(5),
        lambda model: model.get_word_id(None),
        lambda model: model.get_subwords(["a"]),
        lambda model: model.get_line(("a",)),
        lambda model: model.get_nearest_neighbors(["a", "b"]),
        lambda model: model.save_model(3),
        lambda model: fasttext.tokenize(["a"]),
        lambda model: fasttext.train_supervised(model.input, epochs=1),
        lambda model: fasttext.train_supervised(model.input, epoch=1.5),
        lambda model: fasttext.train_supervised(model.input, 0.5, lr=0.5),
    ],
)
def test_an_argument_of_the_wrong_type_is_a_type_error_and_one_of_w2v(classifier, call):
    with pytest.raises(TypeError) as raised:
        call(classifier)
    assert isinstance(raised.value, w2v.Error)


def test_numbers_of_numpy_and_words_as_bytes_are_taken(classifier, lines):
    word = classifier.words[3]
    assert len(classifier.predict(lines[0], np.int64(2), np.float32(0))[0]) == 2
    np.testing.assert_array_equal(classifier[word.encode()], classifier[word])
    assert (classifier.predict([]), 5 in classifier) == (([], []), False)


def test_the_inner_object_answers_as_fasttext_s_does(classifier, lines, tmp_path):
    classifier.save_model(path := str(tmp_path / "m.bin"))
    ours, theirs = classifier.f, pytest.importorskip("fasttext").load_model(path).f
    ended, word = [f"{line}\n" for line in lines], classifier.words[3]
    found, expected = (each.multilinePredict(ended, 1, 0.0, "strict") for each in (ours, theirs))
    assert found[0] == expected[0]
    for name, arguments in {
        "getLine": (ended[0], "strict"), "multilineGetLine": (ended, "strict"), "getVocab": ("strict",),
        "getLabels": ("strict",), "getSubwords": (word, "strict"), "getWordId": (word,), "getSubwordId": ("ab",),
        "isQuant": (), "tokenize": ("a b\n",),
    }.items():  # fmt: skip
        assert getattr(ours, name)(*arguments) == getattr(theirs, name)(*arguments)
    assert {name for name in dir(theirs.getArgs()) if name[0] != "_"} - {"setManual"} == set(vars(ours.getArgs()))
    assert [(each.loss.name, int(each.loss)) for each in (ours.getArgs(), theirs.getArgs())] == [("softmax", 3)] * 2


def test_quantize_wins_over_a_first_predict_in_another_thread(classifier, lines, monkeypatch):
    built, quantized = threading.Event(), threading.Event()

    class Slow(predictor.Predictor):
        def __init__(self, model):
            super().__init__(model)
            built.set()
            quantized.wait()

    monkeypatch.setattr(predictor, "Predictor", Slow)
    (first := threading.Thread(target=classifier.predict, args=[lines[0]])).start()
    built.wait()
    try:
        classifier.quantize(cutoff=300)
    finally:
        quantized.set()
    first.join()
    expected = pickle.loads(pickle.dumps(classifier)).get_sentence_vector(lines[0])
    np.testing.assert_array_equal(classifier.get_sentence_vector(lines[0]), expected)


def test_sorting_the_labels_changes_no_answer(classifier, lines):
    before = classifier.predict(lines)[0]
    classifier.labels.reverse()
    assert classifier.predict(lines)[0] == before


@pytest.mark.parametrize("kind", ["vectors", "classifier"])
def test_every_query_composes_an_unknown_word_alike(request, tmp_path, kind):
    model = request.getfixturevalue(kind)
    model.save_model(tmp_path / "m.bin")
    word = model.words[3] + "ish"
    rows = model.get_input_matrix()[model.get_subwords(word)[1]]
    assert rows.any() and not rows.any(axis=1).all()
    for found in (model[word], w2v.load(tmp_path / "m.bin")[word]):
        np.testing.assert_allclose(found, rows.mean(axis=0), atol=1e-7)


def test_the_helpers_score_search_and_download_nothing(tmp_path, monkeypatch):
    assert fasttext.util.test([["a", "b"], ["a", "c"]], [["a"], ["b", "c", "d", "e"]], k=2) == (0.5, 0.4)
    assert fasttext.util.find_nearest_neighbor(np.array([1.0, 0]), np.array([[1.0, 0], [3, 0], [2, 9]]), {1}) == 2
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="downloads nothing"):
        fasttext.util.download_model("en", if_exists="ignore")
    (tmp_path / "cc.en.300.bin").touch()
    assert fasttext.util.download_model("en", if_exists="ignore") == "cc.en.300.bin"

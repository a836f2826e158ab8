"""The classifier, from the command line and from Python, and against fastText itself where that is installed."""

import json
import os
import pickle
import select
import subprocess
import sys

import numpy as np
import pytest

import w2v
import w2v.fasttext as ours
from tests.corpora import planted_groups

LOSSES = ["softmax", "hs", "ns", "ova"]
SMALL = {"dim": 12, "bucket": 3000, "verbose": 0}
ODD_LINES = ["", "nothing known", "naïve\xa0中文 __label__x", "\ttab\vand\rreturn", "cut </s> here"]


def labelled(lines, seed):
    sentences, group_of = planted_groups(groups=7, members=40, lines=lines, length=6, seed=seed)
    return sorted(f"__label__{group_of[words[0]]} {' '.join(words)}\n" for words in sentences)


@pytest.fixture
def files(tmp_path):
    """A training file that is sorted by label, and a test file."""
    for name, lines in (("train", labelled(2000, 0)), ("test", labelled(200, 1))):
        (tmp_path / name).write_text("".join(lines))
    return str(tmp_path / "train"), str(tmp_path / "test")


@pytest.fixture
def theirs():
    return pytest.importorskip("fasttext")


def assert_same_predictions(model, path, theirs, tolerance=1e-4):
    peer = theirs.load_model(str(path))
    for line in [each.strip() for each in labelled(20, 2)] + ODD_LINES:
        expected = {label: min(p, 1) for p, label in peer.f.predict(line + "\n", -1, 0, "strict")}
        found = dict(zip(*model.predict(line, -1), strict=True))
        assert all(abs(found.get(label, 0) - p) < tolerance for label, p in expected.items())
        assert list(found.values()) == sorted(found.values(), reverse=True)
        if "</s>" not in line:
            np.testing.assert_allclose(model.get_sentence_vector(line), peer.get_sentence_vector(line), atol=1e-5)
    for word in (model.words[-1], "unseen", "é"):
        np.testing.assert_allclose(model[word], peer[word], atol=1e-6)
        rows = [[each.get_input_vector(row) for row in each.get_subwords(word)[1]] for each in (model, peer)]
        np.testing.assert_allclose(*rows, atol=1e-6)
    assert (model.words, model.labels) == (peer.words, peer.labels)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_file_sorted_by_label_trains_without_tuning(files, loss):
    lines, precision, recall = ours.train_supervised(files[0], loss=loss, **SMALL).test(files[1])
    assert lines == 200
    assert precision == recall > 0.97


@pytest.mark.parametrize("loss", LOSSES)
def test_our_models_predict_the_same_in_fasttext(files, tmp_path, theirs, loss):
    model = ours.train_supervised(files[0], loss=loss, wordNgrams=3, minn=1, maxn=3, lr=0.5, **SMALL)
    model.save_model(tmp_path / "m.bin")
    assert_same_predictions(model, tmp_path / "m.bin", theirs, 0.01 if loss in ("ns", "ova") else 1e-4)


@pytest.mark.parametrize("flags", [{}, {"cutoff": 400, "qnorm": True, "dsub": 5, "retrain": True}], ids=str)
def test_quantized_models_open_both_ways(files, tmp_path, theirs, flags):
    for module, extra in ((ours, {}), (theirs, {"thread": 11})):  # With fewer threads it leaves rows uninitialised.
        model = module.train_supervised(files[0], wordNgrams=2, minn=3, maxn=3, lr=0.5, **SMALL, **extra)
        model.quantize(files[0], **flags)
        model.save_model(path := str(tmp_path / f"{module.__name__}.ftz"))
        loaded = ours.load_model(path)
        assert_same_predictions(loaded, path, theirs)
        assert loaded.test(files[1]) == pytest.approx(theirs.load_model(path).test(files[1]))
        assert loaded.test(files[1])[1] > 0.9


@pytest.mark.parametrize("quantized", [False, True])
def test_a_model_pickles_and_no_cut_of_its_file_hangs_or_crashes(files, tmp_path, quantized):
    model = ours.train_supervised(files[0], wordNgrams=2, label="__label__", lr=0.3, **SMALL)
    if quantized:
        model.quantize(qout=True, qnorm=True, cutoff=100)
    twin = pickle.loads(pickle.dumps(model))
    assert (twin.lr, twin.is_quantized(), twin.test(files[1], 2)) == (0.3, quantized, model.test(files[1], 2))
    model.save_model(tmp_path / "m")
    content = (tmp_path / "m").read_bytes()
    for length in np.linspace(4, len(content) - 1, 60, dtype=int):
        (tmp_path / "cut").write_bytes(content[:length])
        with pytest.raises(ValueError, match="cut-off or damaged"):
            ours.load_model(tmp_path / "cut")


def test_a_list_gets_what_each_text_gets(files):
    model, texts = ours.train_supervised(files[0], **SMALL), [line.strip() for line in labelled(3000, 3)] + ODD_LINES
    labels, probabilities = model.predict(texts, k=3, threshold=0.01)
    for at in [0, 2999, *range(3000, len(texts))]:
        expected = model.predict(texts[at], 3, 0.01)
        assert (tuple(labels[at]), probabilities[at].tolist()) == (expected[0], expected[1].tolist())
    assert max(map(max, probabilities)) <= 1
    with pytest.raises(ValueError, match="one line at a time"):
        model.predict("a\nb")


def test_the_curves_are_fasttext_s(files, tmp_path, theirs):
    model = ours.train_supervised(files[0], epoch=1, lr=0.2, **SMALL)
    model.save_model(tmp_path / "m")
    meter, label = model.get_meter(files[1]), model.labels[2]
    scores, truths = meter.score_vs_true(label)
    precisions, recalls = meter.precision_recall_curve(label)
    assert (precisions[0], recalls[-2], precisions[-1], recalls[-1]) == (truths[-1], 1, 1, 0)
    assert precisions[-2] == pytest.approx(truths[scores >= scores[truths == 1].min()].mean())
    assert meter.precision_at_recall(1, label) == precisions[-2]
    expected = theirs.load_model(str(tmp_path / "m")).test_label(files[1], 2)[label]["precision"]
    assert model.test_label(files[1], 2)[label]["precision"] == pytest.approx(expected)


def test_the_commands_print_fasttext_s_shapes(cli, files, tmp_path):
    flags = [
        "-output",
        "m",
        "-dim",
        12,
        "-maxn",
        3,
        "-minn",
        3,
        "-bucket",
        50,
        "-saveOutput",
        "-json",
        1,
        "-log",
        "log",
    ]
    trained = cli("supervised", "-input", "-", *flags, stdin=(tmp_path / "train").read_text())
    assert "Chose" in trained.stderr
    assert json.loads(trained.stdout)["epoch"] == len((tmp_path / "log").read_text().splitlines())
    assert (tmp_path / "m.output").read_text().startswith("7 12\n__label__")
    cli("quantize", "-output", "m", "-qnorm")
    assert cli("test", "m.ftz", "test", 7).stdout == "N\t200\nP@7\t0.143\nR@7\t1\n"
    assert cli("test-label", "m.bin", "test").stdout.startswith("F1-Score : 1.000000  Precision : 1.000000  Recall : 1")
    printed = cli(
        "predict-prob",
        "m.bin",
        "-",
        -1,
        0.9,
        "-encoding-errors",
        "replace",
        stdin=b"\xff \n\n" + labelled(1, 4)[0].strip().encode(),
    ).stdout
    _, empty, known = printed.splitlines()  # The n-grams of the first line's stray byte may fall on any label.
    assert (empty, len(known.split())) == ("", 2)
    word = w2v.load(tmp_path / "m.bin").words[5]
    vectors, (a, b, c) = w2v.load(tmp_path / "m.vec"), w2v.load(tmp_path / "m.bin").words[5:8]
    answer = cli("nn", "m.bin", 2, stdin=word).stdout
    assert answer.startswith("Query word? ") and answer.endswith("Query word? ")
    assert answer.replace("Query word? ", "").split()[::2] == [each for each, _ in vectors.nearest(word, 2)]
    answer = cli("analogies", "m.vec", 3, stdin=f"{a} {b}\n{c}").stdout.splitlines()[1:4]
    assert [line.split()[-2] for line in answer] == [each for each, _ in vectors.analogy(b, a, c, 3)]
    model, packed = (ours.load_model(tmp_path / name) for name in ("m.bin", "m.ftz"))
    rows = [line.split() for line in cli("print-word-vectors", "m.bin", stdin=f"{word} b").stdout.splitlines()]
    assert [row[0] for row in rows] == [word, "b"]
    np.testing.assert_allclose(np.array([row[1:] for row in rows], float), [model[word], model["b"]], rtol=1e-4)
    rows = [line.split() for line in cli("print-sentence-vectors", "m.ftz", stdin=f"{word} b\n\n").stdout.splitlines()]
    expected = [packed.get_sentence_vector(line) for line in (f"{word} b", "")]
    np.testing.assert_allclose(np.array(rows, float), expected, rtol=1e-4)
    assert [line.split()[0] for line in cli("print-ngrams", "m.bin", "ab").stdout.splitlines()] == ["<ab", "ab>"]
    assert cli("dump", "m.bin", "args").stdout.splitlines()[6:9] == ["loss softmax", "model sup", "bucket 50"]
    assert cli("dump", "m.bin", "dict").stdout.startswith("288\n</s> 2000 word\n")
    assert len(cli("dump", "m.bin", "input").stdout.splitlines()) == 1 + 281 + 50


def test_predict_answers_each_line_of_a_pipe_as_it_arrives(files, tmp_path):
    ours.train_supervised(files[0], **SMALL).save_model(tmp_path / "m")
    command = [sys.executable, "-m", "w2v", "predict", tmp_path / "m", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in labelled(3, 5):
            os.write(process.stdin.fileno(), line.encode())
            assert select.select([process.stdout], [], [], 100)[0]
            assert process.stdout.readline().decode() == line.split()[0] + "\n"
        assert process.communicate(b"no end")[0].count(b"\n") == 1


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("a b\n", {}, "no line has a label"),
        ("__label__a b\n", {"loss": "ns"}, "at least two labels"),
        ("__label__a\n__label__b\n", {}, "no word"),
        ("", {}, "empty"),
        ("".join(labelled(500, 0)), {"lr": 1000}, "pass an -lr below"),
    ],
    ids=range(5),
)
def test_what_cannot_train_gets_one_error_and_no_file(tmp_path, text, flags, message):
    (tmp_path / "text").write_text(text)
    with pytest.raises(ValueError, match=message):
        ours.train_supervised(tmp_path / "text", output=tmp_path / "m", **flags, **SMALL)
    assert os.listdir(tmp_path) == ["text"]


def test_a_test_file_without_a_known_label_is_refused(files, tmp_path):
    (tmp_path / "other").write_text("__label__new words\n")
    with pytest.raises(w2v.Error, match="none of the 1 lines"):
        ours.train_supervised(files[0], epoch=1, **SMALL).test(tmp_path / "other")


def test_pretrained_vectors_join_the_dictionary_and_start_their_rows(files, tmp_path):
    w2v.Embeddings(["other"], np.ones((1, 5))).save(tmp_path / "v.vec")
    model = ours.train_supervised(files[0], pretrainedVectors=tmp_path / "v.vec", verbose=0)
    assert model["other"].tolist() == [1] * 5


def test_a_stopped_run_resumes_to_the_same_bytes(cli, files, tmp_path, monkeypatch):
    flags = {"wordNgrams": 2, "loss": "hs", "thread": 1, **SMALL}
    ours.train_supervised(files[0], output=tmp_path / "whole", **flags)

    def stop(self, record):
        if record["epoch"] == 2:
            raise KeyboardInterrupt
        return record

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("w2v.training.loop.Monitor.measure", stop)
        ours.train_supervised(files[0], checkpoint=tmp_path / "run", **flags)
    assert ours.load_model(tmp_path / "run").test(files[1])[0] == 200
    ours.train_supervised(files[0], checkpoint=tmp_path / "run", output=tmp_path / "resumed", **flags)
    assert (tmp_path / "resumed.bin").read_bytes() == (tmp_path / "whole.bin").read_bytes()


def test_autotune_keeps_given_flags_and_fits_the_size(files, tmp_path):
    tuning = {"autotuneValidationFile": files[1], "autotuneDuration": 1, "autotuneModelSize": "16K"}
    metric = "precisionAtRecall:50:__label__1"
    model = ours.train_supervised(
        files[0], output=tmp_path / "m", wordNgrams=2, autotuneMetric=metric, **tuning, **SMALL
    )
    assert (model.dim, model.wordNgrams, model.is_quantized()) == (12, 2, True)
    assert 15_000 < (tmp_path / "m.ftz").stat().st_size <= 16_000
    assert model.test(files[1])[1] > 0.7


def test_word_vectors_train_quantize_and_reduce(files, tmp_path, theirs):
    model = ours.train_unsupervised(files[1], "cbow", minCount=1, t=0, epoch=5, **SMALL)
    before = model["unseen"]
    model.save_model(tmp_path / "m.bin")
    np.testing.assert_allclose(theirs.load_model(str(tmp_path / "m.bin"))["unseen"], before, atol=1e-6)
    assert ours.util.reduce_model(ours.load_model(tmp_path / "m.bin"), 5)["unseen"].shape == (5,)
    with pytest.raises(ValueError, match="no classifier"):
        model.predict("text")
    model.quantize()
    model.save_model(tmp_path / "m.ftz")
    for module in (ours, theirs):
        np.testing.assert_allclose(module.load_model(str(tmp_path / "m.ftz"))["unseen"], before, atol=0.01)


def test_the_rate_of_fasttext_s_tutorial_trains(files):
    assert ours.train_unsupervised(files[0], lr=0.5, epoch=1, **SMALL).lr == 0.5


@pytest.mark.parametrize("space", ["\xa0", "\u3000", "\u2009"])
def test_any_white_space_ends_a_label(tmp_path, space):
    (tmp_path / "text").write_text(f"__label__pos{space}good\nbad{space}__label__neg\n" * 5, "utf-8")
    model = ours.train_supervised(tmp_path / "text", verbose=0)
    assert (model.labels, model.words) == (["__label__pos", "__label__neg"], ["</s>", "good", "bad"])
    assert model.test(tmp_path / "text") == (10, 1, 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("supervised -input train -output ./", "pass ./model"),
        ("quantize -output ./", "pass ./model"),
        ("supervised -input train -output m -autotune-validation test -autotune-metric f2", "takes f1"),
        ("supervised -input train -output m -autotune-validation test -autotune-modelsize big", "takes bytes"),
    ],
)
def test_a_wrong_flag_is_refused_before_the_text_is_read(cli, files, tmp_path, line, message):
    refusal = cli(*line.split(), status=2).stderr
    assert message in refusal
    assert "Read" not in refusal
    assert sorted(os.listdir(tmp_path)) == ["test", "train"]


def test_quantize_takes_the_flags_of_training(cli, files, tmp_path):
    ours.train_supervised(files[0], output=tmp_path / "m", **SMALL)
    cli("quantize", "-output", "m", "-input", "train", "-wordNgrams", 2, "-dim", 4, "-loss", "hs", "-verbose", 3)
    assert ours.load_model(tmp_path / "m.ftz").get_dimension() == 12


@pytest.mark.parametrize("workers", [1, 3])
def test_the_network_trains_the_rows_that_prediction_uses(tmp_path, workers):
    """Only the order of two words tells the labels apart. The longest line fills more than a batch."""
    lines = ["__label__up a b", "c __label__down b a", "unlabelled a b", ""] * 300 + ["__label__up " + "a c " * 6000]
    (tmp_path / "text").write_text("".join(f"{line}\n" for line in lines).replace("c __", "__"))
    model = ours.train_supervised(tmp_path / "text", lr=0.5, wordNgrams=3, minn=3, maxn=3, thread=workers, **SMALL)
    labels, probabilities = model.predict(["a b", "b a"])
    assert labels == [["__label__up"], ["__label__down"]]
    assert np.min(probabilities) > 0.9

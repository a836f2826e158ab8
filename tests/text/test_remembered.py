"""`-tokenize 1`: a model that is given raw text equals one that is given the output of `w2v tokenize`."""

import copy
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import w2v
from tests.corpora import planted_groups
from w2v.commands.main import _run
from w2v.formats.loading import read_model
from w2v.settings.general import Decoding

SENTENCES, GROUP_OF = planted_groups(groups=4, members=10, lines=400, length=6, seed=0)
RAW = [f"The {a.upper()}, “{b}” {c}/{d}; New York ({e}) {f}!" for a, b, c, d, e, f in SENTENCES]
LISTS = "-stop-words stop -phrases pairs"
TRAINERS = {
    "train": "-size 8 -iter 2 -output {}.w2v", "glove": "-size 8 -iter 2 -output {}.w2v",
    "lsa": "-size 4 -output {}.w2v", "lda": "-topics 4 -iter 20 -skip-top 0 -output {}.w2v",
    "lm": "-order 2 -output {}.w2v", "nnlm": "-size 8 -iter 1 -output {}.w2v",
    "skipgram": "-dim 8 -epoch 2 -bucket 100 -output {}",
    "supervised": "-output {}",
}  # fmt: skip


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch, capfd):
    """Run a command in this process, in a folder that has the text as `raw` and tokenized as `words`."""

    def run(line, stdin="", status=0):
        Path("stdin").write_text(stdin, "utf-8")
        with open("stdin") as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            ended = _run(line.split())
        printed = capfd.readouterr()
        assert ended == status, printed.err
        return printed

    monkeypatch.chdir(tmp_path)
    Path("stop").write_text("the\n")
    Path("pairs").write_text("new york\n")
    labels = [f"__label__Group-{GROUP_OF[words[0]]} " for words in SENTENCES]
    for name, starts in (("", [""] * len(RAW)), ("labelled_", labels)):
        Path(f"{name}raw").write_text("".join(f"{a}{b}\n" for a, b in zip(starts, RAW, strict=True)), "utf-8")
        run(f"tokenize {name}raw {LISTS} -output {name}words")
    return run


def train_both(run, command, more=""):
    """Train `a` on the raw text and `b` on the tokenized, remove the lists, and return the two files."""
    start = "labelled_" if command == "supervised" else ""
    run(f"{command} {start}raw -tokenize 1 {LISTS} -threads 1 {TRAINERS[command].format('a')} {more}")
    run(f"{command} {start}words -threads 1 {TRAINERS[command].format('b')} {more}")
    Path("stop").unlink()
    Path("pairs").unlink()
    return [f"{name}.{'w2v' if '.w2v' in TRAINERS[command] else 'bin'}" for name in "ab"]


def lines(name):
    return Path(name).read_text("utf-8").splitlines()


@pytest.mark.parametrize("command", TRAINERS)
def test_every_trainer_learns_what_it_would_from_tokenized_text(run, command):
    first, second = (read_model(path, Decoding()) for path in train_both(run, command))
    assert "new_york" in first.words
    assert first.words == second.words
    for name in second.arrays:
        np.testing.assert_array_equal(first.arrays[name], second.arrays[name])
    assert (first.tokenized(RAW), second.tokenized(RAW)) == (lines("words"), RAW)


@pytest.mark.parametrize(
    ("trainer", "more", "uses"),
    [
        ("train", "-cbow 1 -attention 1", ["vectors {} -sentences 1", "attention {}", "hits {} -"]),
        ("lda", "", ["topics {} -"]),
        ("lm", "", ["perplexity {} -", "perplexity {} - -lines 1"]),
        ("nnlm", "", ["perplexity {} -"]),
        ("skipgram", "", ["print-sentence-vectors {}"]),
        ("supervised", "", ["predict-prob {} - 2", "print-sentence-vectors {}", "vectors {} -sentences 1 -json 1"]),
    ],
)
def test_every_command_splits_text_as_training_did(run, trainer, more, uses):
    first, second = train_both(run, trainer, more)
    raw, words = ("\n".join(lines(name)[:20]) for name in ("raw", "words"))
    for use in uses:
        assert run(use.format(first), raw).out == run(use.format(second), words).out != ""


def test_documents_queries_and_rated_sentences_are_tokenized(run):
    answers = []
    for model, text in zip(train_both(run, "train"), ("raw", "words"), strict=True):
        texts = lines(text)
        Path("rated").write_text("".join(f"{texts[at]}\t{texts[at + 1]}\t{at % 5}\n" for at in range(20)), "utf-8")
        run(f"vectors {model} -sentences 1 -input {text} -output docs.bin")
        uses = f"distance docs.bin -model {model} {texts[3]}", f"similarity {model} rated -sentences 1"
        answers.append([run(use).out for use in (*uses, f"vectors {model} -sentences 1 {texts[3]}")])
    assert answers[0] == answers[1]


def test_python_takes_raw_texts_or_their_tokens(run):
    first, second = map(w2v.load, train_both(run, "lda"))
    words = [line.split() for line in lines("words")]
    assert (first.tokenizer(RAW[0]), second.tokenizer) == (words[0], None)
    for model in (first, pickle.loads(pickle.dumps(first)), copy.deepcopy(first), w2v.load("a.w2v", mmap=True)):
        for given in (RAW, map(str.split, RAW), words):
            np.testing.assert_array_equal(model.embed(given), second.embed(words))
        np.testing.assert_array_equal(model.mixes(RAW), second.mixes(words))
    with pytest.raises(w2v.Error, match="list of tokens"):
        second.embed(RAW)


def test_token_lists_and_the_model_of_each_epoch_are_tokenized():
    seen = []
    model = w2v.train(
        map(str.split, RAW), tokenize=True, size=4, iter=1, on_epoch=lambda _, live: seen.append(live.tokenizer("A, b"))
    )
    assert seen == [["a", "b"]]
    assert "york" in model


@pytest.mark.parametrize("stop_words", [1, 20_000])
def test_an_arpa_file_remembers_in_a_comment(run, stop_words):
    Path("stop").write_text("the\n" + "".join(f"stop{number}\n" for number in range(stop_words)))
    run(f"lm raw -order 2 -tokenize 1 {LISTS} -output a.arpa")
    run("lm words -order 2 -output b.arpa")
    comment, *rest = lines("a.arpa")
    assert comment.startswith("# ")
    assert rest == lines("b.arpa")
    first, second = w2v.load("a.arpa"), w2v.load("b.arpa")
    first.save("a.w2v")
    assert first.score(RAW[0]) == w2v.load("a.w2v").score(RAW[0]) == second.score(lines("words")[0])
    np.testing.assert_array_equal(first.perplexities(RAW), second.perplexities(lines("words")))


def test_models_that_tokenize_differently_are_not_mixed(run):
    run("lm raw -order 2 -tokenize 1 -output a.arpa")
    Path("stop").write_text("absent\n")
    run("lm raw -order 2 -tokenize 1 -stop-words stop -output b.arpa")
    assert "tokenize differently" in run("perplexity a.arpa raw -mix b.arpa", status=1).err


def test_chinese_is_scored_by_the_sentences_that_training_saw(run):
    pytest.importorskip("rjieba")
    Path("zh").write_text("我们喜欢北京。他们喜欢上海！\n我们在上海工作。\n" * 20 + "北京" * 9000 + "\n", "utf-8")
    run("tokenize zh -language zh -output split")
    run("lm zh -order 2 -tokenize 1 -language zh -output a.arpa")
    run("lm split -order 2 -output b.arpa")
    assert lines("a.arpa")[1:] == lines("b.arpa")
    assert run("perplexity a.arpa zh").out == run("perplexity b.arpa split").out
    assert len(run("perplexity a.arpa zh -lines 1").out.splitlines()) == 41
    assert "in 41 sentences" in run("lda zh -tokenize 1 -language zh -topics 2 -iter 2 -skip-top 0").err


def test_an_update_tokenizes_as_its_model_does(run):
    first, _ = train_both(run, "train")
    for flags in ("", "-tokenize 1 -lowercase 1"):
        assert "0 words are new" in run(f"train raw -init {first} -output new.w2v {flags}").err
        assert w2v.load("new.w2v").tokenizer("The New York") == ["new_york"]
    for flags, name in (("-tokenize 0", "-tokenize"), ("-tokenize 1 -lowercase 0", "-lowercase")):
        assert f"leave {name} out" in run(f"train raw -init {first} -output new.w2v {flags}", status=2).err
    run(f"nnlm raw -init {first} -iter 1 -output neural.w2v")
    run(f"supervised labelled_raw -pretrainedVectors {first} -output labels")
    assert (
        w2v.load("neural.w2v").tokenizer(RAW[0])
        == w2v.load("labels.bin").tokenizer(RAW[0])
        == lines("words")[0].split()
    )


def test_a_checkpoint_remembers_and_resumes_only_with_the_same_words():
    def stop(record, model):
        if record["epoch"] == 2:
            raise ZeroDivisionError

    flags = {"tokenize": True, "size": 4, "iter": 3, "checkpoint": "run", "checkpoint_seconds": 1e-9, "threads": 1}
    with pytest.raises(ZeroDivisionError):
        w2v.train("raw", on_epoch=stop, **flags)
    assert w2v.load("run").tokenizer("A, b") == ["a", "b"]
    with pytest.raises(w2v.Error, match="another corpus"):
        w2v.train("raw", lowercase=False, **flags)
    assert w2v.train("raw", **flags).tokenizer


def test_a_classifier_remembers_in_every_file_and_pickle(run):
    first, second = train_both(run, "supervised", "-lr 0.5 -dim 8 -wordNgrams 2 -bucket 500")
    assert Path(first).read_bytes().startswith(Path(second).read_bytes())
    for name, text in (("a", "labelled_raw"), ("b", "labelled_words")):
        run(f"quantize -output {name} -input {text} -cutoff 300 -retrain -thread 1")
    assert Path("a.ftz").read_bytes().startswith(Path("b.ftz").read_bytes())
    run("convert a.bin a.w2v")
    run("convert a.w2v again.bin")
    for path, plain in (("a.w2v", second), ("again.bin", second), ("a.ftz", "b.ftz")):
        model, other = pickle.loads(pickle.dumps(w2v.fasttext.load_model(path))), w2v.fasttext.load_model(plain)
        np.testing.assert_allclose(model.predict(RAW)[1], other.predict(lines("words"))[1], atol=1e-6)
        assert model.predict(RAW[0])[1] == pytest.approx(other.predict(lines("words")[0])[1])
        assert model.get_line(RAW[0]) == other.get_line(lines("words")[0])
        assert model.test("labelled_raw") == other.test("labelled_words")
    assert "trained without -tokenize" in run("quantize -output b -tokenize 1", status=2).err


def test_fasttext_opens_a_file_that_remembers(run):
    theirs, (first, _) = pytest.importorskip("fasttext"), train_both(run, "supervised")
    assert theirs.load_model(first).test("labelled_words") == w2v.fasttext.load_model(first).test("labelled_raw")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-5], lambda data: data[:-5] + b"12345", lambda data: data + b"x"]
)
def test_damage_to_what_is_remembered_is_refused(run, damage):
    path = Path(train_both(run, "supervised")[0])
    path.write_bytes(damage(path.read_bytes()))
    assert "damaged" in run(f"predict {path} raw", status=1).err


def test_plain_vectors_cannot_remember_so_the_model_is_written_too(run):
    Path("stop").write_text("".join(f"stop{number}\n" for number in range(20_000)))
    for _ in range(2):  # The second run has to recognize the first one's model by its long header.
        assert "Wrote raw.vec, raw.w2v" in run("train raw -tokenize 1 -stop-words stop -size 4 -iter 1").err
    assert "-tokenize\t1\n-lowercase\t1\n-stop-words\t(a list of 20,000)\n" in run("info raw.w2v").out
    assert "do not remember" in run("train raw -tokenize 1 -size 4 -iter 1 -output v.vec").err
    for use in ("convert raw.w2v v.bin", "convert raw.w2v v.w2v -normalize 1"):
        assert "gets no tokenizer" in run(use).err


def test_only_the_vocabulary_and_the_text_of_valid_are_tokenized_too(run):
    run(f"train raw -tokenize 1 {LISTS} -save-vocab vocabulary")
    assert lines("vocabulary") == run("vocab words").out.splitlines()
    losses = []
    for valid in ("raw", "words"):
        flags = {"tokenize": True, "stop_words": "stop", "phrases": "pairs", "size": 4, "iter": 1, "threads": 1}
        w2v.train("raw", valid=valid, on_epoch=lambda record, _: losses.append(record["valid_loss"]), **flags)
    assert losses[0] == losses[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train raw -lowercase 0", "without -tokenize 1"),
        ("train raw -tokenize 1 -dictionary stop", "without -language zh"),
        ("train raw -tokenize 1 -column a -group-by b", "each cell is one word"),
        ("train raw -tokenize 1 -phrases pairs -output pairs", "pairs"),
        ("supervised raw -output m -tokenize 1 -language zh -split-sentences 1", "whole lines"),
    ],
)
def test_flags_that_make_no_sense_are_refused(run, line, message):
    assert message in run(line, status=2).err

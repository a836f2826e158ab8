import os
import shutil
from pathlib import Path

import pytest

import w2v
from tests.corpora import as_text, planted_groups
from w2v.commands.main import _run
from w2v.formats.loading import read_model
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.settings.general import Decoding
from w2v.training.job import VectorJob

SUBWORDS = "-maxn 4 -bucket 100"


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c.txt").write_text(as_text(planted_groups(lines=100)[0]))


def train(flags):
    return _run(["train", "c.txt", "-size", "16", "-iter", "1", *flags.split()])


def with_free_bytes(monkeypatch, free):
    usage = shutil.disk_usage(".")._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"{SUBWORDS} -format fasttext", "-init c.bin -binary 1"),
        (f"{SUBWORDS} -format fasttext", "-binary 1"),
        (f"{SUBWORDS} -format fasttext", "-format fasttext"),
        (f"{SUBWORDS} -format fasttext", "-init c.bin -output c.bin"),
        ("-format fasttext", "-binary 1"),
        ("-save-model c.bin", "-init c.bin -binary 1"),
        ("-save-model c.bin", "-output c.bin -format fasttext"),
        ("-save-model c.bin", "-output c.bin -classes 2"),
    ],
)
def test_a_run_never_replaces_a_model_by_less(capfd, old, new):
    assert train(old) == 0
    before = Path("c.bin").read_bytes()
    capfd.readouterr()
    assert train(new) == 2
    messages = capfd.readouterr().err
    assert "c.bin" in messages
    assert "Epoch" not in messages
    assert Path("c.bin").read_bytes() == before


def test_a_model_that_does_not_open_is_not_replaced_either():
    assert train("-format fasttext") == 0
    os.truncate("c.bin", 100)
    assert train("-binary 1") == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("-binary 1", "-init c.bin -binary 1"),
        ("-binary 1", "-format fasttext"),
        (f"{SUBWORDS} -format fasttext", "-init c.bin -format fasttext"),
        (f"{SUBWORDS} -format fasttext", f"{SUBWORDS} -format fasttext -seed 2"),
    ],
)
def test_a_default_name_replaces_a_file_that_holds_no_more(old, new):
    assert train(old) == 0
    before = Path("c.bin").read_bytes()
    assert train(new) == 0
    assert Path("c.bin").read_bytes() != before


def test_the_default_name_drops_a_compressions_suffix_in_either_case():
    os.rename("c.txt", "C.TXT.GZ")
    assert _run(["train", "C.TXT.GZ", "-size", "16"]) == 0
    assert len(w2v.load("C.vec")) == 51


@pytest.mark.parametrize("command", ["train", "glove", "lsa", "lda -topics 2", "nnlm -hidden 4"])
@pytest.mark.parametrize(("name", "format"), [("x.BIN.gz", "binary"), ("x.w2v", "w2v"), ("x.txt", "text")])
def test_the_suffix_decides_the_format_of_every_trainer(command, name, format):
    epochs = [] if command == "lsa" else ["-iter", "1"]
    size = [] if "lda" in command else ["-size", "16"]
    assert _run([*command.split(), "c.txt", *epochs, *size, "-output", name]) == 0
    assert read_model(name, Decoding()).format == format
    assert format != "w2v" or sorted(os.listdir()) == ["c.txt", name]


@pytest.mark.parametrize(("flags", "format"), [("-binary 0", "text"), ("-format glove", "glove")])
def test_a_flag_overrides_the_suffix(capfd, flags, format):
    assert train(f"-output x.bin {flags} -debug 0") == 0
    assert read_model("x.bin", Decoding()).format == format
    assert not capfd.readouterr().err


def test_a_trainer_writes_the_same_files_as_convert():
    assert train("-output x.npy -save-model m.w2v") == _run(["convert", "m.w2v", "y.npy"]) == 0
    for suffix in ("npy", "words.txt"):
        assert Path(f"x.{suffix}").read_bytes() == Path(f"y.{suffix}").read_bytes()


@pytest.mark.parametrize("flags", ["-output x.parquet", "-output x.ftz", "-save-model x.npy", "-save-vocab x.w2v"])
def test_a_suffix_that_cannot_be_written_is_refused_before_the_work(capfd, flags):
    assert train(flags) == 2
    (message,) = capfd.readouterr().err.splitlines()
    assert "stands for" in message
    assert os.listdir() == ["c.txt"]


def test_an_update_onto_its_own_model_keeps_it_a_model():
    assert train("-output m.w2v") == 0
    before = w2v.load("m.w2v").counts
    assert train("-init m.w2v -output m.w2v") == 0
    assert (w2v.load("m.w2v").counts == 2 * before).all()


def test_a_run_with_subwords_that_names_no_output_writes_the_model_too(capfd):
    assert train(SUBWORDS) == train(SUBWORDS) == 0
    assert "warning" not in capfd.readouterr().err
    assert sorted(os.listdir()) == ["c.txt", "c.vec", "c.w2v"]
    assert w2v.load("c.w2v")[w2v.load("c.vec").words[1] + "s"].any()


def test_that_model_does_not_replace_one_of_another_kind(capfd):
    assert train("-output c.w2v") == 0
    assert train(SUBWORDS) == 2
    assert "name the result with -output" in capfd.readouterr().err


@pytest.mark.parametrize("flag", ["output", "save_model"])
def test_a_second_update_of_one_model_is_refused_from_before_the_first_reads_it(capfd, flag):
    assert train("-output m.w2v") == 0
    os.symlink("m.w2v", "link.w2v")
    with VectorJob(settings := Word2VecSettings.parse({"init": "m.w2v", flag: "m.w2v"}), ["c.txt"], settings.output):
        assert train("-init link.w2v -save-model link.w2v") == 1
        assert "another run is writing link.w2v" in capfd.readouterr().err
        assert train("-init m.w2v -output other.w2v") == 0
    assert train("-init m.w2v -save-model m.w2v") == 0


def test_buckets_that_cannot_fit_are_refused_before_the_text_is_read(monkeypatch, capfd):
    with_free_bytes(monkeypatch, 10**9)
    assert _run(["skipgram", "-input", "c.txt", "-output", "m", "-bucket", "2000000000"]) == 1
    assert capfd.readouterr().err == (
        "w2v: error: cannot write m.bin: it takes at least 800,000.00 MB, and its disk has 1,000.00 MB left; "
        "lower -bucket or -dim, or write elsewhere\n"
    )


def test_a_native_model_takes_any_number_of_buckets_and_its_conversion_is_refused(monkeypatch, capfd):
    with_free_bytes(monkeypatch, 10**9)
    assert train("-maxn 4 -bucket 2000000000 -save-model m.w2v") == 0
    assert _run(["convert", "m.w2v", "m.bin", "-format", "fasttext"]) == 1
    assert "cannot write m.bin: it takes at least" in capfd.readouterr().err


@pytest.mark.parametrize("command", ["train", "glove", "lsa"])
def test_results_that_do_not_fit_together_are_refused_before_training(monkeypatch, capfd, command):
    with_free_bytes(monkeypatch, 50 * 16 * 9 + 100)
    assert _run([command, "c.txt", "-size", "16", "-save-model", "m.w2v"]) == 1
    messages = capfd.readouterr().err
    assert "cannot write m.w2v: it takes at least" in messages
    assert "Epoch" not in messages


def test_fasttexts_commands_name_the_line_that_does_not_decode(capfd):
    Path("bad.txt").write_bytes(b"a \xff\n")
    assert _run(["skipgram", "-input", "bad.txt", "-output", "m", "-bucket", "9"]) == 1
    assert "bad.txt, line 1: the text is not valid utf-8" in capfd.readouterr().err

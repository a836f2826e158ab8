import os
import shutil
from pathlib import Path

import pytest

import w2v
from tests.corpora import as_text, planted_groups
from w2v.commands.main import _run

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
        ("-format fasttext", "-binary 1"),
        ("-save-model c.bin", "-init c.bin -binary 1"),
    ],
)
def test_a_default_name_never_replaces_a_model_by_less(capfd, old, new):
    assert train(old) == 0
    before = Path("c.bin").read_bytes()
    assert train(new) == 2
    assert "name the result with -output" in capfd.readouterr().err
    assert Path("c.bin").read_bytes() == before
    assert train(f"{new} -output c.bin") == 0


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


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("-output x.bin", "-binary 1"),
        ("-output X.BIN.GZ", "-binary 1"),
        ("-output x.w2v -binary 1", "-save-model"),
        ("-output x.npy", "w2v convert"),
        ("-save-model x.bin", "only w2v opens"),
        ("-output x.bin -binary 1", None),
        ("-output x.bin -binary 0", None),
        ("-output x.vec -save-model x.w2v", None),
    ],
)
def test_a_suffix_of_another_format_gets_a_warning(capfd, flags, advice):
    assert train(f"{flags} -debug 0") == 0
    messages = capfd.readouterr().err
    assert advice in messages if advice else not messages


def test_a_suffix_changes_no_byte():
    assert train("-output x.bin -threads 1") == train("-output x.vec -threads 1") == 0
    assert Path("x.bin").read_bytes() == Path("x.vec").read_bytes()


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

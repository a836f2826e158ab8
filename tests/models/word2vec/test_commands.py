import gzip
import os
import pty
import re
import resource
import subprocess
import sys

import pytest

import w2v
from tests.corpora import as_text, planted_groups, share_in_own_group
from w2v.commands.main import _run

SENTENCES, GROUP_OF = planted_groups(lines=500)
TEXT = as_text(SENTENCES) + "café 中文\n" * 5
SMALL = ["-size", "16", "-threads", "1", "-sample", "0"]


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.txt").write_text(TEXT, "utf-8")
    w2v.train(SENTENCES[:50], size=16, output=os.devnull)  # Compiled now, so that no process under a limit has to.


def limited(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


def test_the_c_tools_command_writes_the_c_tools_layout(tmp_path, cli):
    done = cli("train", "-cbow", 1, "-hs", 0, "-negative", 5, "corpus.txt")
    header, *rows, end = (tmp_path / "corpus.vec").read_text("utf-8").split("\n")
    assert (header, end, done.stdout) == ("53 100", "", "")
    assert rows[0].startswith("</s> ")
    assert all(re.fullmatch(r"\S+ (-?\d+\.\d{6} ){100}", row) for row in rows)
    assert "\r" not in done.stderr
    assert "Chose 100 epochs" in done.stderr
    assert re.findall(r"Epoch (\d+)/100", done.stderr) == [str(epoch) for epoch in (1, *range(10, 101, 10))]


def test_compressed_stdin_in_a_c_locale_gives_the_same_bytes_on_stdout(tmp_path, cli):
    assert _run(["train", "corpus.txt", *SMALL]) == 0
    c_locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = cli("train", "-", *SMALL, "-debug", 0, stdin=gzip.compress(TEXT.encode()), text=False, env=c_locale)
    assert (done.stdout, done.stderr) == ((tmp_path / "corpus.vec").read_bytes(), "")


def test_a_folder_of_many_files_needs_few_descriptors(tmp_path, cli):
    (tmp_path / "my téxts").mkdir()
    for number, line in enumerate(TEXT.splitlines()):
        (tmp_path / "my téxts" / f"{number:04}").write_text(line, "utf-8")
    cli("train", "my téxts/", *SMALL, **limited(resource.RLIMIT_NOFILE, 64))
    assert _run(["train", "corpus.txt", *SMALL]) == 0
    assert (tmp_path / "my téxts.vec").read_bytes() == (tmp_path / "corpus.vec").read_bytes()


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("", "news.2020.vec"),
        ("-binary 1", "news.2020.bin"),
        ("-format fasttext", "news.2020.bin"),
        ("-classes 5 -binary 1", "news.2020.classes"),
    ],
)
def test_the_first_corpus_names_the_output(tmp_path, flags, name):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/news.2020.txt.gz").write_bytes(gzip.compress(TEXT.encode()))
    assert _run(["train", "data/news.2020.txt.gz", "corpus.txt", *SMALL, *flags.split()]) == 0
    assert set(os.listdir()) == {"data", "corpus.txt", name}
    if "classes" in flags:
        assert re.fullmatch(r"</s> [0-4]\n(\S+ [0-4]\n){52}", (tmp_path / name).read_text("utf-8"))


def test_save_vocab_alone_stops_there_equals_vocab_and_reads_back(tmp_path, capfd):
    assert _run(["train", "-train", "corpus.txt", "-save-vocab", "words"]) == 0
    assert "trained nothing" in capfd.readouterr().err
    assert _run(["vocab", "corpus.txt"]) == 0
    assert capfd.readouterr().out == (tmp_path / "words").read_text("utf-8")
    assert (tmp_path / "words").read_text("utf-8").startswith("</s> 505\n")
    assert set(os.listdir()) == {"corpus.txt", "words"}
    assert _run(["train", "corpus.txt", *SMALL, "-read-vocab", "words", "-output", "read"]) == 0
    assert _run(["train", "corpus.txt", *SMALL, "-save-vocab", "again", "-output", "counted"]) == 0
    assert (tmp_path / "read").read_bytes() == (tmp_path / "counted").read_bytes()
    assert (tmp_path / "again").read_bytes() == (tmp_path / "words").read_bytes()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("corpus.txt missing.txt", 1, "cannot read missing.txt: No such file"),
        ("empty", 1, "the corpus is empty"),
        ("corpus.txt -min-count 9999", 1, "lower -min-count"),
        ("corpus.txt -alpha 100", 1, "-alpha"),
        ("corpus.txt -save-model no/m", 1, "cannot write no/m"),
        ("corpus.txt -save-vocab corpus.txt", 2, "is an input"),
        ("corpus.txt -valid old.log", 2, "old.log is an input"),
        ("corpus.txt -read-vocab old.vec", 2, "old.vec is an input"),
        ("- -valid -", 2, "the corpus and -valid cannot both come from stdin"),
        ("corpus.txt -valid empty", 1, "-valid empty"),
        (
            "corpus.txt -temp-dir no",
            1,
            "scratch file in no: No such file or directory; choose another folder with -temp-dir",
        ),
        ("corpus.txt -init corpus.txt", 1, "corpus.txt"),
    ],
)
def test_bad_input_is_one_message_and_harms_no_file(tmp_path, capfd, line, status, message):
    before = {"corpus.txt": TEXT, "empty": " \n\n", "old.vec": "old", "old.log": "old"}
    for name, text in before.items():
        (tmp_path / name).write_text(text, "utf-8")
    assert _run(["train", *line.split(), *SMALL, "-output", "old.vec", "-log", "old.log", "-debug", "0"]) == status
    (error,) = capfd.readouterr().err.splitlines()
    assert message in error
    assert {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("most", "message"), [(10_000, "choose another folder with -temp-dir"), (30_000, "cannot write corpus.vec")]
)
def test_a_file_size_limit_is_reported_and_leaves_the_old_output(tmp_path, cli, most, message):
    (tmp_path / "corpus.vec").write_text("old")
    done = cli("train", "corpus.txt", "-debug", 0, status=1, **limited(resource.RLIMIT_FSIZE, most))
    assert message in done.stderr
    assert "ulimit -f" in done.stderr
    assert ((tmp_path / "corpus.vec").read_text(), len(os.listdir())) == ("old", 2)


def test_a_closed_pipe_ends_quietly_with_141():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "w2v", "train", "corpus.txt", *SMALL, "-debug", "0", "-output", "/dev/stdout"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_error_in_a_worker_is_one_message(monkeypatch, capfd):
    monkeypatch.setattr("w2v.models.word2vec.learner.Word2Vec.worker", lambda *_: lambda _: 1 / 0)
    monkeypatch.delenv("W2V_TRACEBACK", raising=False)
    assert _run(["train", "corpus.txt", "-size", "16", "-debug", "0"]) == 1
    assert (
        capfd.readouterr().err
        == "w2v: error: unexpected ZeroDivisionError: division by zero; W2V_TRACEBACK=1 shows where\n"
    )
    assert os.listdir() == ["corpus.txt"]


def test_a_terminal_gets_a_bar():
    terminal, far_end = pty.openpty()
    environment = {**os.environ, "TQDM_MININTERVAL": "0"}
    subprocess.run(["stty", "cols", "120", "rows", "24"], stdin=far_end, check=True)
    subprocess.run(
        [sys.executable, "-m", "w2v", "train", "corpus.txt", *SMALL, "-iter", "2"],
        stderr=far_end,
        env=environment,
        check=True,
    )
    shown = os.read(terminal, 100_000).decode(errors="replace")
    assert re.search(r"Training +50%\|.*words/s, alpha 0.02500, loss \d\.\d+, .* left", shown)


def test_a_fasttext_command_line_leaves_fasttexts_files(tmp_path, capfd):
    line = "skipgram -input corpus.txt -output model -dim 16 -epoch 10 -t 1 -bucket 9000 -saveOutput -thread 12"
    assert _run(line.split()) == 0
    binary, text, output = (w2v.load(f"model.{suffix}") for suffix in ("bin", "vec", "output"))
    assert binary.words == text.words == output.words
    assert abs(binary.matrix - text.matrix).max() < 1e-6
    assert share_in_own_group(text.words, text.matrix, GROUP_OF) == 1

    assert (
        _run(
            [
                "cbow",
                "-input",
                "corpus.txt",
                "-output",
                "again",
                "-bucket",
                "9",
                "-pretrainedVectors",
                "model.vec",
                "-lr",
                "1e-9",
            ]
        )
        == 0
    )
    assert abs(w2v.load("again.vec").matrix - text.matrix).max() < 1e-5
    assert _run(["cbow", "-input", "corpus.txt", "-output", "no", "-minCount", "9999"]) == 1
    assert "lower -minCount" in capfd.readouterr().err


def test_skipgram_trains_at_fasttexts_highest_rate_and_names_one_that_diverges(capfd):
    line = "skipgram -input corpus.txt -output model -dim 16 -epoch 5 -t 1 -bucket 9000 -lr"
    assert _run([*line.split(), "0.25"]) == 0
    trained = w2v.load("model.vec")
    assert share_in_own_group(trained.words, trained.matrix, GROUP_OF) == 1
    assert _run([*line.split(), "5"]) == 1
    assert "-lr below 5" in capfd.readouterr().err


@pytest.mark.parametrize("saved", ["m.w2v", "m.bin"])
def test_every_query_command_takes_a_model_and_its_unknown_words(tmp_path, capfd, saved):
    w2v.train("corpus.txt", size=16, maxn=4, sample=0, save_model="m.w2v", output="m.bin", format="fasttext")
    a, b, c = list(GROUP_OF)[:3]
    (tmp_path / "pairs").write_text(f"{a}s {b} 9\n{a} café 1\n{b} 中文 2\n", "utf-8")
    (tmp_path / "questions").write_text(f": x\n{a} {b} {c} café\n{a} {b} {b} {c}\n", "utf-8")
    for line, expected in [
        (f"distance {saved} {a}s -top 1", f"{a}s\t{a}\t"),
        (f"analogy {saved} {b} {b}s {a}s -top 1", f"{b} {b}s {a}s\t"),
        (f"vectors {saved} {a}s", f"{a}s "),
        (f"similarity {saved} pairs -json 1", '"seen": 3'),
        (f"accuracy {saved} 51 -questions questions -json 1", '"seen": 1'),
        (f"info {saved}", "-maxn\t4"),
        (f"ngrams -from {saved} é", "<é>" + " 0.000000" * 16 + "\n"),
    ]:
        assert _run(line.split()) == 0
        assert expected in capfd.readouterr().out
    assert _run(["distance", saved, "ж"]) == 3


def test_ngrams_lists_fasttexts(capfd):
    assert _run(["ngrams", "hello", "-minn", "2", "-maxn", "4"]) == 0
    assert capfd.readouterr().out.replace("\n", " ") == "<h <he <hel he hel hell el ell ello ll llo llo> lo lo> o> "


def test_closed_standard_streams_do_not_stop_a_run_that_needs_none(tmp_path, cli):
    cli("train", "corpus.txt", *SMALL, preexec_fn=lambda: os.closerange(0, 3))
    assert len(w2v.load("corpus.vec")) == 53


@pytest.mark.parametrize("flag", ["-read-vocab", "-init"])
def test_a_file_that_encoding_does_not_apply_to_is_asked_for_in_utf8(tmp_path, capfd, flag):
    (tmp_path / "latin").write_bytes(("café 5\n" if "vocab" in flag else "café 0.5 0.5\n").encode("latin-1"))
    assert _run(["train", "corpus.txt", flag, "latin", "-encoding", "latin-1"]) == 1
    assert "latin, line 1: this file must be UTF-8" in capfd.readouterr().err

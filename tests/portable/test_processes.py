"""Signals, locks, pipes and wildcards, in which the systems differ most."""

import os
import subprocess
import sys

import pytest

from tests.corpora import as_text, planted_groups
from w2v.errors import Error
from w2v.formats.output import Outputs

WINDOWS = sys.platform == "win32"
on_windows = pytest.mark.skipif(not WINDOWS, reason="only Windows has this")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
# A console sends Ctrl-C to all its processes, the tests' own too. So a thread raises it, once stdin is closed.
INTERRUPTIBLE = """
import os, signal, threading
from w2v.__main__ import main
signal.signal(signal.SIGINT, signal.default_int_handler)
request = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
threading.Thread(target=lambda: (os.read(request, 1), signal.raise_signal(signal.SIGINT)), daemon=True).start()
main()
"""


def started(folder, *arguments):
    return subprocess.Popen([sys.executable, *map(str, arguments)], cwd=folder, **PIPES)


def read_until(process, sign):
    assert any(sign in line for line in process.stderr)


def test_ctrl_c_saves_a_checkpoint_that_no_second_run_can_touch_meanwhile(cli, tmp_path):
    (tmp_path / "c.txt").write_text(as_text(planted_groups()[0]))
    command = ["train", "c.txt", "-size", 16, "-iter", 1_000_000, "-checkpoint", "run"]
    for sign in (b"Training", b"Resuming"):
        with started(tmp_path, "-c", INTERRUPTIBLE, *command, "-alpha", 0.001) as process:
            try:
                read_until(process, sign)
                read_until(process, b"Epoch")
                if sign == b"Training":
                    assert "another run is writing" in cli(*command, status=1).stderr
                process.communicate(timeout=100)
            finally:
                process.kill()
        assert process.returncode == 130
        assert sorted(os.listdir(tmp_path)) == ["c.txt", "run"]


def test_a_reader_that_leaves_ends_the_command_quietly(tmp_path):
    (tmp_path / "prose").write_text("Some words.\n" * 500_000)
    with started(tmp_path, "-m", "w2v", "tokenize", "prose", "-debug", 0) as process:
        assert process.stdout.readline() == b"some words\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_each_line_of_a_pipe_is_answered_before_the_next_is_sent(cli, tmp_path):
    cli("lm", "-", "-order", 3, "-output", "m.arpa", stdin="a b c\n")
    with started(tmp_path, "-m", "w2v", "perplexity", "m.arpa", "-", "-lines", 1) as process:
        answers = []
        for line in (b"a b c\n", b"c b a\r\n", b"a b c\r\n"):
            process.stdin.write(line)
            process.stdin.flush()
            answers.append(process.stdout.readline())
    assert answers[0] == answers[2] != answers[1]


def test_the_null_device_is_an_output(cli):
    assert cli("tokenize", "-output", os.devnull, stdin="A word.").stdout == ""


@on_windows
def test_wildcards_stand_for_files_but_not_among_words(cli, tmp_path):
    for name in ("a[1].txt", "a[2].txt", "b"):
        (tmp_path / name).write_text(f"{name}\n")
    assert cli("vocab", "a*.txt", "-min-count", 1).stdout.split()[2::2] == ["a[1].txt", "a[2].txt"]
    assert "a[2]" not in cli("vocab", "a[1]*", "-min-count", 1).stdout
    assert "?" in cli("ngrams", "?").stdout
    assert "cannot read" in cli("vocab", "c*.txt", status=1).stderr


@on_windows
def test_an_output_that_another_program_holds_is_refused_at_once_or_kept(tmp_path):
    import _winapi

    def hold():
        return _winapi.CreateFile(str(path), _winapi.GENERIC_READ, 1, 0, _winapi.OPEN_EXISTING, 0, 0)

    (path := tmp_path / "v.tsv").write_text("old")
    with pytest.raises(Error, match=r"another program has it open.*kept as"), Outputs() as outputs:
        with outputs.add(str(path)).open() as stream:
            stream.write(b"new")
        held = hold()
    with pytest.raises(Error, match="another program has it open"):
        Outputs().add(str(path))
    _winapi.CloseHandle(held)
    assert sorted(each.read_text() for each in tmp_path.iterdir()) == ["new", "old"]


@on_windows
def test_mpi_is_refused(cli):
    assert "does not run on Windows" in cli("train", "c.txt", "-mpi", 1, status=1).stderr

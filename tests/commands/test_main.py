import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import click
import pytest

from w2v.commands import main

PROGRAM = """
import signal, time
from w2v.commands import main

class Finalized:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

main.cli.invoke = lambda context: (Finalized() and None, time.sleep(30))[1]
main.main()
"""


def test_a_signal_that_lands_where_python_drops_exceptions_still_stops_the_run():
    done = subprocess.run([sys.executable, "-c", PROGRAM, "train"], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (143, b"")


INTERRUPTED_IMPORT = """
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, args: event == "import" and args[0] == "click" and signal.raise_signal(signal.SIGINT))
runpy.run_module("w2v", run_name="__main__")
"""


def test_an_interrupt_during_the_first_imports_ends_the_run_quietly():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT, "train"], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")


def test_queries_on_a_non_blocking_stdin_are_waited_for(tmp_path):
    (tmp_path / "v.vec").write_text("2 2\ncat 1 2\ndog 3 4\n")
    near, far = os.pipe()
    os.set_blocking(near, False)
    command = [sys.executable, "-m", "w2v", "vectors", tmp_path / "v.vec"]
    with subprocess.Popen(command, stdin=near, stdout=subprocess.PIPE) as process, open(far, "wb", 0) as queries:
        for word in (b"cat", b"dog"):
            queries.write(word + b"\n")
            assert process.stdout.readline().startswith(word)
            time.sleep(0.1)  # The command meanwhile finds the pipe empty.
    os.close(near)


def command_called(name):
    return main.cli.get_command(click.Context(main.cli), name)


def test_help_finds_every_command_with_its_summary_without_importing_it():
    listings = [listing for group in main.command_groups().values() for listing in group]
    sources = Path(main.__file__).parents[1].rglob("*.py")
    assert len(listings) == sum(path.read_text("utf-8").count("\n@command(") for path in sources)
    for listing in listings:
        assert listing.summary == command_called(listing.name).help.splitlines()[0]
        assert sys.modules[listing.module].__doc__.splitlines()[0] == f"{listing.heading}."


@pytest.mark.parametrize(
    ("line", "error", "message"),
    [
        ("train c", MemoryError(), "out of memory; lower -size or -max-vocab, or raise the limit"),
        ("skipgram c", MemoryError(), "out of memory; lower -dim, or raise the limit"),
        ("info m", MemoryError(), "out of memory; raise the limit"),
        ("skipgram c", RuntimeError("can't start new thread"), "cannot start a thread; lower -thread, or raise"),
    ],
)
def test_the_remedy_for_a_shortage_names_only_flags_that_the_command_has(monkeypatch, capsys, line, error, message):
    monkeypatch.setattr(command_called(line.split()[0]), "function", Mock(side_effect=error))
    assert main._run(line.split()) == 1
    assert message in capsys.readouterr().err

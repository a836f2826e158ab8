"""The compile cache, on a copy of the package with one small kernel added."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import w2v

CALLEE = "from w2v.native.jit import inlined\n@inlined\ndef answer():\n    return {}\n"
PROGRAM = """
import numba
from w2v import report
from w2v.caller import ask
with report.showing(2):
    print(ask(), repr(numba.config.CACHE_DIR))
"""


@pytest.fixture
def start(tmp_path):
    package = shutil.copytree(Path(w2v.__file__).parent, tmp_path / "w2v")
    (package / "callee.py").write_text(CALLEE.format(1))
    (package / "caller.py").write_text(
        "from w2v.callee import answer\nfrom w2v.native.jit import kernel\n@kernel\ndef ask():\n    return answer()\n"
    )

    def start(cache=tmp_path / "cache"):
        environment = {**os.environ, "W2V_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment, **pipes)

    return start


def outcome(process):
    """The answer, and whether it took compiling. Numba's own cache setting has to be untouched."""
    output, messages = process.communicate(timeout=120)
    assert process.returncode == 0, messages
    answer, numba_cache = output.split()
    assert numba_cache == "''"
    return int(answer), "Compiling" in messages


def test_processes_that_start_together_compile_once(start):
    assert sorted(map(outcome, [start() for _ in range(8)])) == [(1, False)] * 7 + [(1, True)]


def test_a_cut_off_file_and_an_upgraded_callee_are_compiled_again(start, tmp_path):
    assert outcome(start()) == (1, True)
    (cached,) = (tmp_path / "cache").glob("*/w2v.caller*[!k]")
    cached.write_bytes(cached.read_bytes()[:-100])
    assert outcome(start()) == (1, True)
    assert outcome(start()) == (1, False)
    (tmp_path / "w2v/callee.py").write_text(CALLEE.format(22))
    assert outcome(start()) == (22, True)


def test_with_nowhere_to_write_it_runs_uncached_and_leaves_the_install_alone(start, tmp_path):
    before = set(tmp_path.rglob("*"))
    output, messages = start(cache="/dev/null/cache").communicate(timeout=120)
    assert output.startswith("1 ")
    assert "W2V_CACHE_DIR" in messages
    assert set(tmp_path.rglob("*")) == before

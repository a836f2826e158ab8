"""The compile cache, on a copy of the package with one small kernel added."""

import fcntl
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import w2v

CALLEE = "from w2v.jit.compiler import inlined\n@inlined\ndef answer():\n    return {}\n"
PROGRAM = """
import numba
from w2v import report
with report.showing(2):
    {}
    from w2v.caller import ask
    print(ask(), repr(numba.config.CACHE_DIR))
"""


@pytest.fixture
def start(tmp_path):
    package = shutil.copytree(Path(w2v.__file__).parent, tmp_path / "w2v")
    (package / "callee.py").write_text(CALLEE.format(1))
    (package / "caller.py").write_text(
        "from w2v.callee import answer\nfrom w2v.jit.compiler import kernel\n@kernel\ndef ask():\n    return answer()\n"
    )

    def start(cache=tmp_path / "cache", first="pass"):
        environment = {**os.environ, "W2V_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-c", PROGRAM.format(first)], cwd=tmp_path, env=environment, **pipes)

    return start


def outcome(process):
    """The answer, and whether it took compiling. Numba's own cache setting has to be untouched."""
    output, messages = process.communicate(timeout=120)
    assert process.returncode == 0, messages
    answer, numba_cache = output.split()
    assert numba_cache == "''"
    return int(answer), "Compiling" in messages


def test_processes_that_start_together_compile_once(start):
    patient = "from w2v.jit import cache; cache._MAX_SECONDS_TO_WAIT = 100"
    assert sorted(map(outcome, [start(first=patient) for _ in range(8)])) == [(1, False)] * 7 + [(1, True)]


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


def test_a_held_lock_stops_no_reader_and_a_wait_for_it_is_said_and_ends(start, tmp_path):
    assert outcome(start()) == (1, True)
    (lock,) = (tmp_path / "cache").glob("*/*.lock")
    hasty = "from w2v.jit import cache; cache._MAX_SECONDS_TO_WAIT = cache._SILENT_SECONDS = 0.1"
    with open(lock) as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert start().communicate(timeout=120) == ("1 ''\n", "")
        lock.with_suffix("").unlink()
        output, messages = start(first=hasty).communicate(timeout=120)
    assert output.startswith("1 ")
    assert [line.split()[0] for line in messages.splitlines()] == ["Waiting", "That", "Compiling"]


@pytest.mark.parametrize(
    "change",
    [
        "del numba.core.compiler.CompileResult._rebuild",
        "numba.core.compiler.CompileResult._rebuild = lambda: 0",
        "import shutil; shutil.rmtree('cache'); del numba.core.compiler.CompileResult._reduce",
        "numba.core.dispatcher.Dispatcher._cache = property(lambda _: numba.core.caching.NullCache(), "
        "lambda _, cache: cache.__class__.load_overload is numba.core.caching.NullCache.load_overload or cache.gone)",
    ],
    ids=["loading vanished", "loading changed", "saving vanished", "attaching fails"],
)
def test_it_runs_uncached_with_one_warning_if_a_private_call_of_numba_changes(start, change):
    assert outcome(start()) == (1, True)
    output, messages = start(first=change).communicate(timeout=120)
    assert output.startswith("1 "), messages
    assert messages.count("the compile cache does not work with Numba") == 1


def test_only_our_own_folders_that_no_version_has_used_for_a_month_are_removed(start, tmp_path):
    entry, long_ago = f"w2v.a.b-{'0' * 16}", (time.time() - 40 * 24 * 3600,) * 2
    unused, by_folder, foreign, link = (f"cache/{digit * 16}" for digit in "1234")
    folders = {unused, by_folder, foreign, "cache/named", "elsewhere"}
    for folder in folders:
        (tmp_path / folder).mkdir(parents=True)
        paths = [tmp_path / folder / name for name in (entry, "notes" if folder == foreign else f"{entry}.lock")]
        for path in (*paths, tmp_path / folder):
            path.touch()
            os.utime(path, long_ago)
    (tmp_path / link).symlink_to(tmp_path / "elsewhere")
    os.utime(tmp_path / by_folder)
    assert outcome(start()) == (1, True)
    assert not (tmp_path / unused).exists()
    assert all(len(os.listdir(tmp_path / folder)) == 2 for folder in folders - {unused})

    (own,) = {path.parent for path in tmp_path.glob("cache/*/w2v.caller*")}
    assert own.stat().st_mode & 0o777 == 0o700
    os.utime(own, long_ago)
    assert outcome(start()) == (1, False)
    assert own.stat().st_mtime > long_ago[0] + 1


def test_a_disabled_jit_is_named_with_its_remedy(cli):
    done = cli("train", "-", stdin="a b\n" * 9, status=1, env={"NUMBA_DISABLE_JIT": "1"})
    assert "NUMBA_DISABLE_JIT is set" in done.stderr

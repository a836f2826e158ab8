"""Fixtures for every test: seeded Hypothesis, and the command line as a real process."""

import os
import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

PORTABLE = [
    "portable/*", "jit/test_simd.py", "jit/test_functions.py", "jit/test_codes.py", "sgd/test_examples.py",
    "models/word2vec/test_kernel.py", "models/glove/test_step.py",
]  # fmt: skip
"""Every command, and the kernels beside their twins. Many other tests call on POSIX."""


def pytest_addoption(parser):
    only = "run only the tests for other systems, as is the default on Windows"
    parser.addoption("--portable", action="store_true", default=sys.platform == "win32", help=only)


def pytest_ignore_collect(collection_path, config):
    is_left_out = collection_path.is_file() and not any(map(collection_path.match, PORTABLE))
    return (config.getoption("portable") and is_left_out) or None


@pytest.fixture
def cli(tmp_path):
    """Run `w2v ARGS...` in the test's folder and check its status. Output is text unless `text=False`."""

    def run(*args, stdin=b"", status=0, text=True, env=None, **options):
        done = subprocess.run(
            [sys.executable, "-m", "w2v", *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            timeout=900,
            **options,
        )
        done.stderr = done.stderr.decode()
        done.stdout = done.stdout.decode() if text else done.stdout
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A shell starts a background job with SIGINT ignored, and nohup with SIGHUP; the tests send both."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

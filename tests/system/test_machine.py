import errno
import os
import resource

import pytest

from w2v.errors import Failure
from w2v.settings.general import Resources
from w2v.system import machine


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def lay_out(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)

    return lay_out


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 16),
        ({"own": "0::/\n", "cpu.max": "max 100000\n"}, 16),
        ({"own": "0::/a/b\n", "a/cpu.max": "250000 100000\n", "a/b/cpu.max": "max 100000\n"}, 3),
        (
            {
                "own": "3:cpu,cpuacct:/x\n",
                "cpu,cpuacct/cpu.cfs_quota_us": "50000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            1,
        ),
        *(
            ({"own": "3:cpuacct,cpu:/\n", f"{mount}/cpu.cfs_quota_us": "200", f"{mount}/cpu.cfs_period_us": "100"}, 2)
            for mount in ("cpuacct,cpu", "cpu,cpuacct", "cpu")
        ),
        ({"own": "3:cpu:/\n", "cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_threads_default_to_what_affinity_and_quota_leave(cgroups, files, cores):
    cgroups(files)
    assert Resources.parse({}).workers == Resources.parse({"threads": 40}).workers == cores


def test_omp_num_threads_lowers_the_default_but_not_an_explicit_flag(cgroups, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert (Resources.parse({}).workers, Resources.parse({"threads": 8}).workers) == (3, 8)


@pytest.mark.parametrize(
    "files",
    [
        {"own": "0::/job\n", "job/memory.max": "1000000\n", "job/memory.high": "max\n"},
        {"own": "0::/job/step\n", "job/memory.max": "2000000\n", "job/memory.high": "1000000\n"},
        {"own": "4:memory,hugetlb:/job\n", "memory/job/memory.limit_in_bytes": "1000000\n"},
    ],
)
def test_the_lowest_memory_limit_counts(cgroups, files):
    cgroups(files)
    assert machine.memory_bytes() == 1_000_000


@pytest.mark.parametrize(
    ("kind", "megabytes"), [(resource.RLIMIT_AS, 100), (resource.RLIMIT_AS, 740), (resource.RLIMIT_DATA, 60)]
)
def test_a_ulimit_too_low_for_the_libraries_is_named(cli, kind, megabytes):
    done = cli(
        "train", "-", stdin="a b\n" * 9, status=1, preexec_fn=lambda: resource.setrlimit(kind, (megabytes << 20,) * 2)
    )
    assert f"limit of {megabytes} MB is too low to load w2v's libraries; raise it (ulimit" in done.stderr


def test_the_lowest_ulimit_that_is_accepted_is_enough_to_compile_and_train(cli, tmp_path):
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (machine._LOWEST_LIMIT,) * 2)}
    flags = ("-size", 4, "-sample", 0, "-iter", 50)
    done = cli("train", "-", *flags, stdin="a b\n" * 9, env={"W2V_CACHE_DIR": str(tmp_path)}, **limit)
    assert done.stdout.startswith("3 4\n")


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.ENOMEM, "no room"),
        ImportError("libfreetype.so: failed to map segment from shared object"),
        RuntimeError("can't start new thread"),
    ],
)
def test_what_a_ulimit_makes_libraries_raise_is_explained(error):
    assert Failure.of(error).expected
    assert "ulimit -v" in Failure.of(error).message

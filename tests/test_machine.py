import os

import pytest

from w2v import machine
from w2v.settings.general import Resources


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
        ({"own": "3:cpu:/\n", "cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_threads_default_to_what_affinity_and_quota_leave(cgroups, files, cores):
    cgroups(files)
    assert Resources.parse({}).workers == Resources.parse({"threads": 40}).workers == cores


def test_omp_num_threads_lowers_the_default_but_not_an_explicit_flag(cgroups, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert (Resources.parse({}).workers, Resources.parse({"threads": 8}).workers) == (3, 8)


def test_a_memory_limit_counts(cgroups):
    cgroups({"own": "0::/job\n", "job/memory.max": "1000000\n"})
    assert machine.memory_bytes() == 1_000_000

"""How many cores and how much memory this process may really use, and what was started along with it."""

import ctypes
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from w2v.errors import Error

_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
_LAUNCHERS = {
    "OMPI_COMM_WORLD_SIZE": "OMPI_COMM_WORLD_LOCAL_RANK",
    "PMI_SIZE": "MPI_LOCALRANKID",
    "SLURM_STEP_NUM_TASKS": "SLURM_LOCALID",
}
"""What Open MPI, MPICH and srun tell a process: how many they started, and which it is on its machine."""


class Launch(NamedTuple):
    among_others: bool = False
    first_here: bool = True


def launch() -> Launch:
    """What can be known of an MPI job without joining it."""
    for processes, place in _LAUNCHERS.items():
        if processes in os.environ:
            return Launch(os.environ[processes] != "1", os.environ.get(place, "0") == "0")
    return Launch()


def hardware_cores() -> int:
    """The cores left by the process's affinity and its cgroup's quota."""
    cores = len(own_cpus())
    for folder in _cgroup_folders("cpu"):
        quota = _numbers(folder, "cpu.max") or _numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if quota:
            cores = min(cores, math.ceil(quota[0] / quota[1]))
    return cores


def own_cpus() -> set[int]:
    """Those that the process's affinity allows."""
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def default_threads() -> int:
    """The cores, or fewer where a batch system says so through `OMP_NUM_THREADS`."""
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(hardware_cores(), int(asked)) if asked.isdecimal() and int(asked) else hardware_cores()


def memory_bytes() -> int:
    """The machine's memory, or the cgroup's limit if that is lower."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for folder in _cgroup_folders("memory"):
        limits += _numbers(folder, "memory.max") or _numbers(folder, "memory.limit_in_bytes")
    return min(limits)


def require_memory(needed: int, what: str, remedy: str) -> None:
    """Refuse at once what the system would grant on paper and then kill the process for."""
    if needed > (available := memory_bytes()):
        raise Error(f"{what} needs {needed / 1e9:,.1f} GB of memory, and there is {available / 1e9:,.1f} GB; {remedy}")


def return_freed_memory() -> None:
    """glibc keeps what was freed for later use, but matrices are mapped and would come on top of it."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """This process's cgroup and its ancestors, any of which may set a limit, in versions 1 and 2."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (_CGROUPS / controllers / folder for folder in (own, *own.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """The numbers in a cgroup's files; none if a file is missing or says "no limit" (`max` or -1)."""
    try:
        fields = [field for name in names for field in (folder / name).read_text().split()]
    except OSError:
        return []
    return [int(field) for field in fields] if all(field.isdecimal() for field in fields) else []

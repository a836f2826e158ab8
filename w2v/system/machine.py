"""The cores and memory that this process may use, and the MPI job that it may be part of."""

import ctypes
import functools
import importlib
import math
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from w2v.errors import Error

if sys.platform == "win32":
    import psutil

    _PRIVATE: dict[str, Any] = {}
else:
    import resource

    _PRIVATE = {"flags": mmap.MAP_PRIVATE}

_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
_LAUNCHERS = {
    "OMPI_COMM_WORLD_SIZE": "OMPI_COMM_WORLD_LOCAL_RANK",
    "PMI_SIZE": "MPI_LOCALRANKID",
    "SLURM_STEP_NUM_TASKS": "SLURM_LOCALID",
}
"""The variables in which Open MPI, MPICH and srun give the number of processes, and this one's rank on its machine."""
_MB = 1 << 20
_LOWEST_LIMIT = 750 * _MB
"""NumPy, SciPy and Numba take most of this address space to load and to compile."""
_LIMIT_PER_THREAD = 600 * _MB
"""A thread of each BLAS and a malloc arena reserve about 150 MB together, so they get a quarter of a limit."""
_M_ARENA_MAX = -8
"""The parameter of glibc's `mallopt` that limits the number of arenas."""


class Launch(NamedTuple):
    """What an MPI launcher has told this process."""

    among_others: bool = False
    """Whether other processes were started with it."""
    first_here: bool = True
    """Whether it is the first of them on its machine."""


def launch() -> Launch:
    """Return what the environment says of an MPI job, without joining it."""
    for processes, local_rank in _LAUNCHERS.items():
        if processes in os.environ:
            return Launch(os.environ[processes] != "1", os.environ.get(local_rank, "0") == "0")
    return Launch()


def hardware_cores() -> int:
    """Return the number of cores that the process's affinity and its cgroup's quota allow."""
    cores = len(own_cpus())
    for folder in _cgroup_folders("cpu"):
        quota = _numbers(folder, "cpu.max") or _numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if quota:
            cores = min(cores, math.ceil(quota[0] / quota[1]))
    return cores


def own_cpus() -> set[int]:
    """Return the numbers of the CPUs that the process's affinity allows."""
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def default_threads() -> int:
    """Return the number of cores, or fewer where a batch system says so through `OMP_NUM_THREADS`."""
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(hardware_cores(), int(asked)) if asked.isdecimal() and int(asked) else hardware_cores()


def can_start_helper() -> bool:
    """Return whether a second Python process would have a core, and no limit on memory or launcher to upset."""
    is_python = Path(sys.executable or "").name.startswith("python") and not getattr(sys, "frozen", False)
    return is_python and default_threads() > 1 and not _mapping_limit() and not launch().among_others


def yield_core() -> None:
    """Let another thread or process run on this core, if one is waiting."""
    if sys.platform != "win32":
        os.sched_yield()


def let_idle_blas_sleep() -> None:
    """Keep OpenBLAS's idle threads from spinning on the cores that ours need. It reads this only as NumPy loads."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def zeroed_pages(size: int) -> mmap.mmap:
    """Return at least `size` bytes of zeros that start on a page, and take up memory only once they are written.

    They are huge pages where the system has those, since random access to small ones would overrun the TLB.
    """
    try:
        memory = mmap.mmap(-1, max(size, 1), **_PRIVATE)
    except OSError:
        raise MemoryError from None
    if sys.platform == "linux":
        with suppress(AttributeError, OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
    return memory


def memory_bytes() -> int:
    """Return the machine's memory, or a cgroup's limit if that is lower. Above `memory.high`, a process stalls."""
    if sys.platform == "win32":
        return int(psutil.virtual_memory().total)
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for folder in _cgroup_folders("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _numbers(folder, name)
    return min(limits)


def require_memory(needed: int, what: str, remedy: str) -> None:
    """Refuse `what` if it needs more bytes than there are. The system would grant them, and kill the process later."""
    if needed > (available := memory_bytes()):
        raise Error(f"{what} needs {needed / 1e9:,.1f} GB of memory, and there is {available / 1e9:,.1f} GB; {remedy}")


@functools.cache
def load_libraries_within_limit() -> None:
    """Under `ulimit -v` or `-d`, refuse too low a limit, and load OpenBLAS so that it fits. Call it before NumPy.

    Where OpenBLAS is refused memory it exits, raises SIGINT or tries for ever, and no exception says so. It reserves
    space for each thread as it loads, and takes its buffer at first use, by when the data may have filled the space.
    """
    if not (limit := _mapping_limit()):
        return
    if limit < _LOWEST_LIMIT:
        raise Error(
            f"the memory limit of {limit // _MB:,} MB is too low to load w2v's libraries; "
            "raise it (ulimit -v or -d) to 1 GB more than the vectors take"
        )
    if (threads := limit // _LIMIT_PER_THREAD) < len(own_cpus()):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(min(threads, default_threads())))
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_ARENA_MAX, threads)
    for library in ("numpy.linalg", "scipy.linalg"):
        importlib.import_module(library).cholesky([[2.0, 1.0], [1.0, 2.0]])


def _mapping_limit() -> int | None:
    """Return the lower of `ulimit -v` and `ulimit -d` in bytes, if either is set."""
    if sys.platform != "win32":
        limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
        return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)
    return None


def return_freed_memory() -> None:
    """Give freed memory back to the system. glibc keeps it for reuse, but matrices are mapped and cannot use it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """Yield this process's cgroup and its ancestors, any of which may set a limit, in versions 1 and 2.

    Version 1 may list `cpuacct,cpu` for what is mounted as `cpu,cpuacct`, or as `cpu` alone.
    """
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            mounts = {controllers, ",".join(sorted(controllers.split(","))), controller} if controllers else {""}
            yield from (_CGROUPS / mount / folder for mount in mounts for folder in (own, *own.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """Return the numbers in a cgroup's files, or none if a file is missing or says "no limit" (`max` or -1)."""
    try:
        fields = [field for name in names for field in (folder / name).read_text().split()]
    except OSError:
        return []
    return [int(field) for field in fields] if all(field.isdecimal() for field in fields) else []

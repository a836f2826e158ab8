"""An estimate of what a command would gain from more cores than this machine has. It needs Linux.

    python -m scripts.bench.parallelism [-threads N] [-stages] COMMAND FLAGS...

The command runs twice: on one thread, and told that there are N cores. Every few milliseconds the second run's threads
are looked at. The CPU time since the last look, over the number of threads that could run, is what that stretch would
take with a core for each. So the estimate shows serial stages, waits for locks and the GIL, and work that grows with
the threads. It cannot show shared cache lines or memory bandwidth. `-stages` gives the figures up to each message.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scripts.bench.measure import print_header, print_row

WITH_CORES = """
import os, sys
cores = int(sys.argv.pop(1))
os.sched_getaffinity = lambda _: set(range(cores))
from w2v.__main__ import main
main()
"""
SECONDS_BETWEEN_LOOKS = 0.004


class Seconds(NamedTuple):
    cpu: float = 0.0
    alone: float = 0.0
    """The CPU time during which no other thread could run."""
    projected: float = 0.0


def threads_of(pid: int) -> Iterator[tuple[str, bool, float]]:
    """Yield each thread's id, whether it could run now, and its CPU seconds so far."""
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):  # The thread has ended.
            state = (thread / "stat").read_text().rsplit(")", 1)[1].split()[0]
            yield thread.name, state == "R", int((thread / "schedstat").read_text().split()[0]) / 1e9


def stages(command: list[str], cores: int) -> list[tuple[str, Seconds]]:
    """Run w2v, and return each of its messages with the totals so far. The last entry is for the whole run."""
    words = [sys.executable, "-c", WITH_CORES, str(cores), *command]
    totals, before, found = Seconds(), {}, []
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        os.set_blocking(process.stderr.fileno(), False)
        while process.poll() is None:
            threads = list(threads_of(process.pid))
            spent = sum(cpu - before.get(name, 0) for name, _, cpu in threads)
            before |= {name: cpu for name, _, cpu in threads}
            runnable = min(max(sum(can_run for _, can_run, _ in threads), 1), cores)
            totals = Seconds(
                totals.cpu + spent, totals.alone + spent * (runnable == 1), totals.projected + spent / runnable
            )
            found += [(line, totals) for line in (process.stderr.read() or b"").decode(errors="replace").splitlines()]
            time.sleep(SECONDS_BETWEEN_LOOKS)
    if process.returncode:
        sys.exit(f"w2v failed: {found[-1][0] if found else process.returncode}")
    return [*found, ("The whole run", totals)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-threads", type=int, default=16)
    parser.add_argument("-stages", action="store_true")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    many = stages(options.command, options.threads)
    if options.stages:
        print_header("Up to", "CPU seconds", "Of those, alone", "Projected seconds")
        for message, totals in many:
            print_row(message[:40], *(f"{each:.2f}" for each in totals))
        return
    one, (cpu, alone, projected) = stages(options.command, 1)[-1][1].cpu, many[-1][1]
    print_header("CPU seconds, 1 thread", f"{options.threads} threads", "Of those, alone", "Projected gain")
    print_row(f"{one:.1f}", f"{cpu:.1f}", f"{alone:.2f}", f"{one / projected:.1f}x")


if __name__ == "__main__":
    main()

"""The figures of docs/scaling-out.md: time, analogies and traffic of `-deterministic 1` and `-mpi 1`.

    python -m scripts.bench.replicas CORPUS [-modes MODE...] [-ranks N...] [-repeats N]

A row is the median time and the mean score of its repeats, each with another seed. The runs of a repeat are back to
back.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from scripts.bench.measure import W2V, print_header, print_row, test_set
from scripts.bench.training import WORD2VEC, plain_copy

MODES = {name: f"train {flags}" for name, flags in WORD2VEC.items()}
MODES |= {"subwords": "train -cbow 1 -maxn 6 -sample 1e-4 -ns-exponent 0.5", "glove": "glove"}


def commands(mode: str, ranks: list[int]) -> dict[str, list[object]]:
    train, mpiexec = [*W2V, *MODES[mode].split()], Path(sys.executable).with_name("mpiexec")
    return {
        "1 thread": [*train, "-threads", 1],
        "2 threads": [*train, "-threads", 2],
        "2 threads, deterministic": [*train, "-threads", 2, "-deterministic", 1],
        **{f"{count} ranks": [mpiexec, "-n", count, *train, "-threads", 1, "-mpi", 1] for count in ranks},
    }


def measure(command: list[object], vectors: Path) -> tuple[float, float, float, str]:
    """Seconds in all and in training, percent of analogies right, and the bytes merged for each word."""
    log, started = vectors.with_name("log"), time.perf_counter()
    messages = _run(*command, "-binary", 1, "-output", vectors, "-log", log).stderr
    seconds = time.perf_counter() - started
    training = sum(json.loads(line)["seconds"] for line in log.read_text().splitlines())
    report = _run(*W2V, "accuracy", vectors, 30_000, "-questions", test_set("questions-words.txt"), "-json", 1)
    traffic = re.search(r"merges (\S+) bytes", messages)
    return seconds, training, 100 * json.loads(report.stdout)["accuracy"], traffic[1] if traffic else ""


def _run(*words: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True)


def compare(options: argparse.Namespace, folder: Path) -> None:
    corpus, sample = plain_copy(options.corpus, folder)
    print_header("Mode", "Run", "Seconds", "In training", "Analogy", "Bytes a word")
    for mode in options.modes:
        results = defaultdict(list)
        _run(
            *W2V, *MODES[mode].split(), sample, "-threads", 2, "-deterministic", 1, "-output", "/dev/null"
        )  # Compiles.
        for seed in range(1, options.repeats + 1):
            for name, command in commands(mode, options.ranks).items():
                results[name].append(measure([*command, corpus, "-seed", seed], folder / "vectors"))
        for name, each in results.items():
            *times, analogy, traffic = zip(*each, strict=True)
            medians = (f"{statistics.median(seconds):.1f}" for seconds in times)
            print_row(mode, name, *medians, f"{statistics.mean(analogy):.1f}", traffic[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-modes", nargs="+", choices=list(MODES), default=list(MODES)[:2])
    parser.add_argument("-ranks", nargs="*", type=int, default=[2, 4, 16])
    parser.add_argument("-repeats", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(options, Path(folder))


if __name__ == "__main__":
    main()

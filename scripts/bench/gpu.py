"""`-device cuda` against its targets, and against the CPU engine on the same machine.

    python -m scripts.bench.gpu CORPUS [-modes MODE...] [-threads N...] [-repeats N]

Speed is the corpus's words times the epochs, over the training time that `-log` records. A row has the median times
and the mean score of its repeats, each with another seed. The CPU is timed once with each of `-threads`, and repeated
with all cores. The exit status is 1 if a target is missed. The targets are for an H100 or H200 and 17M words.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from scripts.bench.measure import W2V, print_header, print_row, run, scores
from scripts.bench.training import WORD2VEC, plain_copy
from w2v.machine import hardware_cores

MODES = {name: WORD2VEC[name] for name in ("cbow-neg", "skipgram-neg", "cbow-hs", "skipgram-hs")}
MODES |= {f"{name}-subwords": f"{flags} -maxn 6" for name, flags in MODES.items()}
WORDS_A_SECOND = {"cbow-neg": 400e6, "skipgram-neg": 350e6}
TIMES_THE_CPU, POINTS_LOST, PROCESS_SECONDS = 10, 1, 4


class Result(NamedTuple):
    speed: float
    seconds: float
    analogy: float


class Verdict(NamedTuple):
    target: str
    measured: str
    met: bool


def train(corpus: Path, flags: str, seed: int) -> Result:
    vectors, log = corpus.with_name("vectors.vec"), corpus.with_name("log")
    cost = run([*W2V, "train", corpus, "-output", vectors, "-log", log, "-seed", seed, *flags.split()])
    epochs = [json.loads(line) for line in log.read_text().splitlines()]
    words, seconds = (sum(epoch[name] for epoch in epochs) for name in ("words", "seconds"))
    return Result(words / seconds, cost.seconds, scores(vectors)[0])


def measure(mode: str, engine: str, repeats: int, corpus: Path, sample: Path) -> Result:
    flags = f"{MODES[mode]} {engine}"
    run([*W2V, "train", sample, "-output", sample.with_name("vectors.vec"), *flags.split()])  # Warms the caches.
    speeds, seconds, analogies = zip(*(train(corpus, flags, 1 + seed) for seed in range(repeats)), strict=True)
    result = Result(statistics.median(speeds), statistics.median(seconds), statistics.mean(analogies))
    print_row(mode, f"`{engine}`", f"{result.speed / 1e6:.1f}", f"{result.seconds:.1f}", f"{result.analogy:.1f}")
    return result


def verdicts(mode: str, card: Result, cpu: Result) -> list[Verdict]:
    ratio, gain = card.speed / cpu.speed, card.analogy - cpu.analogy
    found = [
        Verdict(f"{TIMES_THE_CPU}x the CPU on all cores", f"{ratio:.1f}x", ratio >= TIMES_THE_CPU),
        Verdict(f"Analogy at most {POINTS_LOST} point below the CPU's", f"{gain:+.1f}", gain >= -POINTS_LOST),
    ]
    if speed := WORDS_A_SECOND.get(mode):
        found += [
            Verdict(f"{speed / 1e6:.0f}M words/s", f"{card.speed / 1e6:.0f}M", card.speed >= speed),
            Verdict(
                f"Whole process under {PROCESS_SECONDS} s", f"{card.seconds:.1f} s", card.seconds < PROCESS_SECONDS
            ),
        ]
    return found


def card_name() -> str:
    """Asked in a process of its own, so that this one holds nothing on the card."""
    ask = "import cupy; print(cupy.cuda.runtime.getDeviceProperties(0)['name'].decode(), 'with CuPy', cupy.__version__)"
    done = subprocess.run([sys.executable, "-c", ask], capture_output=True, text=True, check=False)
    return done.stdout.strip() or sys.exit(f"no card, or no gpu extra: {done.stderr.splitlines()[-1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("-threads", nargs="*", type=int, default=[1, 4, 16])
    parser.add_argument("-repeats", type=int, default=3)
    options, cores, found = parser.parse_args(), hardware_cores(), {}
    print(f"{card_name()}, {cores} cores\n")
    with tempfile.TemporaryDirectory() as folder:
        texts = plain_copy(options.corpus, Path(folder))
        print_header("Mode", "Engine", "M words/s", "Whole process, s", "Analogy")
        for mode in options.modes:
            card = measure(mode, "-device cuda", options.repeats, *texts)
            for threads in options.threads:
                if threads < cores:
                    measure(mode, f"-threads {threads}", 1, *texts)
            found[mode] = verdicts(mode, card, measure(mode, f"-threads {cores}", options.repeats, *texts))
    print()
    print_header("Mode", "Target", "Measured", "Met")
    for mode, each in found.items():
        for verdict in each:
            print_row(mode, verdict.target, verdict.measured, "yes" if verdict.met else "NO")
    sys.exit(not all(verdict.met for each in found.values() for verdict in each))


if __name__ == "__main__":
    main()

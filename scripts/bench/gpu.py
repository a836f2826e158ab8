"""`-device cuda` against its targets, and against the CPU engine on the same machine.

    python -m scripts.bench.gpu CORPUS QUESTIONS [-modes MODE...] [-threads N...] [-repeats N]

Speed is the corpus's words times the epochs, over the training time that `-log` records. A row has the median times
and the mean score of its repeats, each with another seed. The CPU is repeated with all cores, and timed for one epoch
with each of `-threads`. The exit status is 1 if a target is missed. The targets are for an H100 or H200 and 17M words.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from scripts.bench.measure import W2V, print_header, print_row, run
from scripts.bench.training import WORD2VEC, plain_copy
from w2v.formats.loading import read_vectors
from w2v.formats.questions import read_questions
from w2v.settings.general import Decoding
from w2v.system.machine import hardware_cores
from w2v.vectors.evaluation import AnalogyScore, score_analogies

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


class Bench(NamedTuple):
    corpus: Path
    sample: Path
    questions: str

    @property
    def vectors(self) -> Path:
        return self.sample.with_name("vectors.vec")

    def train(self, text: Path, flags: str) -> tuple[float, float]:
        """Words a second in training, and the seconds of the whole process."""
        log = self.sample.with_name("log")
        cost = run([*W2V, "train", text, "-output", self.vectors, "-log", log, *flags.split()])
        epochs = [json.loads(line) for line in log.read_text().splitlines()]
        words, seconds = (sum(epoch[name] for epoch in epochs) for name in ("words", "seconds"))
        return words / max(seconds, 1e-3), cost.seconds

    def analogy(self) -> float:
        embeddings = read_vectors(str(self.vectors), Decoding(), 30_000)
        return 100 * AnalogyScore.sum(score_analogies(embeddings, read_questions(self.questions))).accuracy

    def measure(self, mode: str, engine: str, repeats: int) -> Result:
        flags = f"{MODES[mode]} {engine}"
        self.train(self.sample, f"{flags} -iter 1")  # Warms the caches.
        runs = [(*self.train(self.corpus, f"{flags} -seed {1 + seed}"), self.analogy()) for seed in range(repeats)]
        speeds, seconds, analogies = zip(*runs, strict=True)
        result = Result(statistics.median(speeds), statistics.median(seconds), statistics.mean(analogies))
        print_row(mode, f"`{engine}`", f"{result.speed / 1e6:.1f}", f"{result.seconds:.1f}", f"{result.analogy:.1f}")
        return result

    def time_one_epoch(self, mode: str, engine: str) -> None:
        speed, _ = self.train(self.corpus, f"{MODES[mode]} {engine} -iter 1")
        print_row(mode, f"`{engine}`", f"{speed / 1e6:.1f}", "", "")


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
    parser.add_argument("questions", help="analogy questions, such as questions-words.txt")
    parser.add_argument("-modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("-threads", nargs="*", type=int, default=[1, 4, 16])
    parser.add_argument("-repeats", type=int, default=3)
    options, cores, found = parser.parse_args(), hardware_cores(), {}
    print(f"{card_name()}, {cores} cores\n")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(*plain_copy(options.corpus, Path(folder)), options.questions)
        print_header("Mode", "Engine", "M words/s", "Whole process, s", "Analogy")
        for mode in options.modes:
            card, cpu = (bench.measure(mode, each, options.repeats) for each in ("-device cuda", f"-threads {cores}"))
            found[mode] = verdicts(mode, card, cpu)
            for threads in options.threads:
                if threads < cores:
                    bench.time_one_epoch(mode, f"-threads {threads}")
    print()
    print_header("Mode", "Target", "Measured", "Met")
    for mode, each in found.items():
        for verdict in each:
            print_row(mode, verdict.target, verdict.measured, "yes" if verdict.met else "NO")
    sys.exit(not all(verdict.met for each in found.values() for verdict in each))


if __name__ == "__main__":
    main()

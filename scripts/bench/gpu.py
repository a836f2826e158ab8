"""`-device cuda` against its targets, and against the CPU engine on the same machine.

    python -m scripts.bench.gpu CORPUS QUESTIONS [-modes MODE...] [-repeats N]

Speed is the corpus's words times the epochs, over the training time that `-log` records. A row has the median times
and the mean score of its repeats, each with another seed. The CPU engine uses all cores. The exit status is 1 if a
target is missed. The targets are for an H100 or H200 and 17M words.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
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
MODES |= {
    f"{architecture}-{name}": f"{MODES[f'{architecture}-neg']} {flags}"
    for name, flags in (("subwords", "-maxn 6"), ("300", "-size 300"), ("fast", "-preset fast"))
    for architecture in ("cbow", "skipgram")
}
WORDS_A_SECOND = {"cbow-neg": 600e6, "skipgram-neg": 600e6}
POINTS_LOST = 1


class Result(NamedTuple):
    speed: float
    seconds: float
    analogy: float


class Bench(NamedTuple):
    corpus: Path
    sample: Path
    questions: str

    @property
    def vectors(self) -> Path:
        return self.sample.with_name("vectors.vec")

    def train(self, text: Path, flags: str) -> tuple[float, float]:
        """Return the words a second in training, and the seconds of the whole process."""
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
        score = f"{result.analogy:.1f} ({min(analogies):.1f} to {max(analogies):.1f})"
        print_row(mode, f"`{engine}`", f"{result.speed / 1e6:.1f}", f"{result.seconds:.1f}", score)
        return result


def misses(mode: str, gpu: Result, cpu: Result) -> Iterator[str]:
    """Yield a sentence for each target that a mode falls short of."""
    if gpu.analogy < cpu.analogy - POINTS_LOST:
        yield f"{mode} scores {cpu.analogy - gpu.analogy:.1f} points below the CPU; the limit is {POINTS_LOST}"
    if gpu.speed < WORDS_A_SECOND.get(mode, 0):
        yield f"{mode} trains {gpu.speed / 1e6:.0f}M words/s; the target is {WORDS_A_SECOND[mode] / 1e6:.0f}M"


def gpu_name() -> str:
    """Return the GPU's name, as asked in another process so that this one holds nothing on it."""
    ask = "import cupy; print(cupy.cuda.runtime.getDeviceProperties(0)['name'].decode(), 'with CuPy', cupy.__version__)"
    done = subprocess.run([sys.executable, "-c", ask], capture_output=True, text=True, check=False)
    return done.stdout.strip() or sys.exit(f"no GPU, or no gpu extra: {done.stderr.splitlines()[-1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("questions", help="analogy questions, such as questions-words.txt")
    parser.add_argument("-modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("-repeats", type=int, default=3)
    options, cores, missed = parser.parse_args(), hardware_cores(), []
    print(f"{gpu_name()}, {cores} cores\n")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(*plain_copy(options.corpus, Path(folder)), options.questions)
        print_header("Mode", "Engine", "M words/s", "Whole process, s", "Analogy")
        for mode in options.modes:
            gpu, cpu = (bench.measure(mode, each, options.repeats) for each in ("-device cuda", f"-threads {cores}"))
            missed += misses(mode, gpu, cpu)
    print("", *(missed or ["Every target is met."]), sep="\n")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()

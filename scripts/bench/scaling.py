"""How the CPU engine's speed grows with its threads, and what holds it back.

    python -m scripts.bench.scaling CORPUS [-modes MODE...] [-threads N...]

Speed is that of training alone, as the median of some short turns in which the rivals alternate. Each count of threads
also runs with a model of its own for every thread. Those share no cache line, so their speed-up is what the cores and
the memory allow. Busy cores are CPU seconds over seconds: fewer than the threads means that they wait for the GIL.
"""

import argparse
import statistics
import time

from scripts.bench.kernel import race
from scripts.bench.measure import print_header, print_row
from scripts.bench.training import WORD2VEC, word2vec_settings
from w2v.corpus.blocks import file_blocks
from w2v.corpus.corpus import read_corpus
from w2v.engines.threads import Threads
from w2v.learner import Progress, Worker
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.models.word2vec.learner import Word2Vec, new_word2vec

TURNS, CHUNKS_FOR_A_THREAD = 5, 130


class Unshared:
    """A learner each of whose workers trains a replica of its own."""

    def __init__(self, learner: Word2Vec) -> None:
        self._learner, self.chunks = learner, learner.chunks

    def worker(self, workers: int) -> Worker:
        return self._learner.replica().worker(1)


class Rival:
    """Trains the end of an epoch in each turn, and returns its words a second."""

    def __init__(self, learner: Word2Vec | Unshared, threads: int) -> None:
        self._engine, self._first = Threads(learner, threads), max(learner.chunks - CHUNKS_FOR_A_THREAD * threads, 0)
        self.busy_cores: list[float] = []

    def __call__(self, turn: int) -> float:
        progress, started, cpu_started = Progress(turn % 5, self._first), time.perf_counter(), time.process_time()
        self._engine.run(progress, lambda: True)
        seconds = time.perf_counter() - started
        self.busy_cores.append((time.process_time() - cpu_started) / seconds)
        return progress.stats.words / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("-modes", nargs="+", choices=WORD2VEC, default=list(WORD2VEC)[:4])
    parser.add_argument("-threads", nargs="+", type=int, default=[4, 8, 16])
    options, reading = parser.parse_args(), Word2VecSettings()
    corpus = read_corpus(file_blocks([options.corpus], reading), reading)
    print_header("Mode", "Threads", "M words/s", "Over one thread", "Busy cores", "With nothing shared")
    for mode in options.modes:
        learner = new_word2vec(word2vec_settings(WORD2VEC[mode]), corpus)
        shared = [Rival(learner, threads) for threads in (1, *options.threads)]
        unshared = [Rival(Unshared(learner), threads) for threads in options.threads]
        speeds = [statistics.median(turns) for turns in race(*shared, *unshared, turns=TURNS)]
        limits = [speeds[0], *speeds[len(shared) :]]
        for threads, rival, speed, limit in zip((1, *options.threads), shared, speeds, limits, strict=False):
            gain, busy = f"{speed / speeds[0]:.1f}x", f"{statistics.median(rival.busy_cores):.1f}"
            print_row(mode, threads, f"{speed / 1e6:.1f}", gain, busy, f"{limit / speeds[0]:.1f}x")


if __name__ == "__main__":
    main()

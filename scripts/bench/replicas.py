"""The figures of docs/scaling-out.md: time, analogies and traffic of `-deterministic 1` and `-mpi 1`.

    python -m scripts.bench.replicas CORPUS [-modes MODE...] [-ranks N...] [-repeats N]
    python -m scripts.bench.replicas -estimate

A row is the median time and the mean score of its repeats, each with another seed. The runs of a repeat are back to
back. `-estimate` trains nothing: it applies the real schedule to a large corpus that follows Zipf's law.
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
from types import SimpleNamespace

import numpy as np

from scripts.bench.measure import W2V, print_header, print_row, test_set
from scripts.bench.training import WORD2VEC, plain_copy
from w2v.corpus.corpus import Corpus
from w2v.corpus.subwords import whole_words
from w2v.corpus.vocabulary import Vocabulary
from w2v.engines.replicas.merge import empty_sums
from w2v.engines.replicas.schedule import Schedule
from w2v.models.word2vec.learner import Word2Vec
from w2v.settings.word2vec import Word2VecSettings

MODES = {**WORD2VEC, "subwords": "-cbow 1 -maxn 6 -sample 1e-4 -ns-exponent 0.5"}
CORPUS_WORDS, NODE_THREADS, NODE_WORDS_PER_SECOND = 10**10, 16, 15e6


def commands(ranks: list[int]) -> dict[str, list[object]]:
    train, mpiexec = [*W2V, "train"], Path(sys.executable).with_name("mpiexec")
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
        flags, results = MODES[mode].split(), defaultdict(list)
        _run(*W2V, "train", sample, *flags, "-threads", 2, "-deterministic", 1, "-output", "/dev/null")  # Compiles.
        for seed in range(1, options.repeats + 1):
            for name, command in commands(options.ranks).items():
                results[name].append(measure([*command, corpus, *flags, "-seed", seed], folder / "vectors"))
        for name, each in results.items():
            *times, analogy, traffic = zip(*each, strict=True)
            medians = (f"{statistics.median(seconds):.1f}" for seconds in times)
            print_row(mode, name, *medians, f"{statistics.mean(analogy):.1f}", traffic[0])


def zipf_learner(words: int) -> Word2Vec:
    """CBOW with the defaults. Only the lengths of the text and the matrices are real."""
    shares = np.append(0, 1 / np.arange(1, words + 1))
    counts = (CORPUS_WORDS * shares / shares.sum()).astype(np.int64)
    corpus = Corpus(Vocabulary([""] * len(counts), counts), range(CORPUS_WORDS), counts, 1000)
    rows = range(len(counts))
    weights = SimpleNamespace(size=100, inputs=rows, outputs=rows, nodes=(), trainable_parts=whole_words(len(rows)))
    return Word2Vec(Word2VecSettings(), corpus, weights)


def estimate() -> None:
    """An allreduce sends 2(n - 1)/n of its length from each node, and every node first gets 4 bytes of each word."""
    print_header("Vocabulary", "Nodes", "Bytes a word", "Speed-up at 10 Gbit/s", "At 100 Gbit/s")
    for words in (100_000, 3_000_000):
        learner = zipf_learner(words)
        for nodes in (2, 4, 16, 64):
            rows = Schedule(learner, nodes, nodes * NODE_THREADS).rows_in_epoch()
            traffic = rows * empty_sums(1, learner.weights.size).nbytes * nodes / learner.words
            sent = traffic * 2 * (nodes - 1) / nodes + 4 * nodes / learner.settings.iter
            gains = [nodes / (1 + NODE_WORDS_PER_SECOND * 8 * sent / bits) for bits in (10e9, 100e9)]
            print_row(f"{words:,}", nodes, f"{traffic:,.0f}", *(f"{gain:.1f}" for gain in gains))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("corpus", type=Path, nargs="?")
    what.add_argument("-estimate", action="store_true")
    parser.add_argument("-modes", nargs="+", choices=list(MODES), default=list(MODES)[:2])
    parser.add_argument("-ranks", nargs="*", type=int, default=[2, 4, 16])
    parser.add_argument("-repeats", type=int, default=1)
    options = parser.parse_args()
    if options.estimate:
        estimate()
    else:
        with tempfile.TemporaryDirectory() as folder:
            compare(options, Path(folder))


if __name__ == "__main__":
    main()

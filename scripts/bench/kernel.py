"""How near training comes to the hardware's limit: `python -m scripts.bench.kernel CORPUS [-threads N]`.

Rivals take turns on short stretches of an epoch, so that a drift in the machine's speed touches all of them. Each
figure is the median of the turns.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from scripts.bench.measure import print_header, print_row
from scripts.bench.training import WORD2VEC, word2vec_settings
from w2v.arrays import Floats
from w2v.corpus.blocks import file_blocks, sentence_blocks
from w2v.corpus.corpus import Corpus, read_corpus
from w2v.engines.threads import Threads
from w2v.jit.compiler import kernel
from w2v.jit.rows import address
from w2v.jit.simd import LANES, TILE, load, store
from w2v.jit.tiles import load_tile, rows_at, totals
from w2v.learner import Progress
from w2v.models.word2vec.flags import Word2VecSettings
from w2v.models.word2vec.learner import Word2Vec, new_word2vec
from w2v.system.machine import default_threads

TURNS, CHUNKS_A_TURN = 41, 100
Rival = Callable[[int], float]
"""Takes a turn, and returns its speed."""


@kernel
def _multiply_and_add(numbers: Floats, rows: np.ndarray, times: int) -> None:
    factor, first = load(address(numbers), 0), load_tile(rows_at(address(rows), 0), 0)
    second = load_tile(rows_at(address(rows), 0), LANES)
    for _ in range(times):
        first, second = first * factor + factor, second * factor + factor
    store(address(numbers), 0, totals(first + second))


def peak(threads: int) -> Rival:
    """Operations a second, when the threads do nothing but fused multiply-adds in registers."""
    times = 50_000_000

    def spin(_: int) -> None:
        numbers = np.full(2 * LANES, 0.5, np.float32)
        _multiply_and_add(numbers, np.full(TILE, numbers.ctypes.data), times)

    def turn(_: int) -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(spin, range(threads)))
        return threads * times * 2 * TILE * LANES * 2 / (time.perf_counter() - started)

    return turn


def trainer(learner: Word2Vec, threads: int) -> Rival:
    """Predictions a second."""
    engine = Threads(learner, threads)

    def turn(number: int) -> float:
        progress, started = Progress(number, max(learner.chunks - CHUNKS_A_TURN * threads, 0)), time.perf_counter()
        engine.run(progress, lambda: True)
        return progress.stats.predictions / (time.perf_counter() - started)

    return turn


def race(*rivals: Rival, turns: int = TURNS) -> list[np.ndarray]:
    """Each rival's speed in every turn but the first, which warms the caches."""
    return list(np.array([[rival(number) for rival in rivals] for number in range(turns + 1)])[1:].T)


def learner_for(corpus: Corpus, flags: str) -> Word2Vec:
    return new_word2vec(word2vec_settings(f"{flags} -iter {TURNS + 1}"), corpus)


def operations(learner: Word2Vec) -> float:
    """For one prediction: three multiply-adds for each number of each target, and CBOW's mean there and back."""
    settings = learner.settings
    return learner.weights.size * (6 * learner.tables.mean_targets + 2 * (settings.window + 1) * settings.cbow)


def lines_of(corpus: Corpus, length: int) -> Iterable[list[str]]:
    for block in corpus.blocks():
        words = [corpus.vocabulary.words[row] for row in block[block > 0].tolist()]
        yield from (words[start : start + length] for start in range(0, len(words), length))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("-threads", type=int, default=default_threads())
    options, reading = parser.parse_args(), Word2VecSettings()
    corpus, threads = read_corpus(file_blocks([options.corpus], reading), reading), options.threads

    print_header("Mode", f"{threads} threads over one", "GFLOP/s", "The cores' limit", "Share")
    for mode in list(WORD2VEC)[:4]:
        learner = learner_for(corpus, WORD2VEC[mode])
        one, many, limit = race(trainer(learner, 1), trainer(learner, threads), peak(threads))
        flops = many * operations(learner)
        gain, reached, most, share = map(statistics.median, (many / one, flops / 1e9, limit / 1e9, flops / limit))
        print_row(mode, f"{gain:.2f}x", f"{reached:.0f}", f"{most:.0f}", f"{share:.0%}")

    print()
    print_header("Skip-gram, time for a pair in lines of 4 words", "Over that in long lines")
    short = read_corpus(sentence_blocks(lines_of(corpus, 4)), reading)
    for flags in ("-window 5", "-window 1", "-window 5 -share-negatives 0"):
        both = (learner_for(each, f"-cbow 0 -sample 0 {flags}") for each in (short, corpus))
        in_short, in_long = race(*(trainer(learner, threads) for learner in both))
        print_row(f"`{flags}`", f"{statistics.median(in_long / in_short):.2f}x")


if __name__ == "__main__":
    main()

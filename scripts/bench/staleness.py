"""Quality with more threads than there are cores, simulated on one.

    python -m scripts.bench.staleness CORPUS [-modes MODE...] [-workers N...]

Each chunk trains on the frequent rows as they stood N chunks earlier, as it does among N threads, and is checked in
by the threads' own code. The other rows are up to date, which among real threads they nearly are.
"""

import argparse
import tempfile
from collections import deque
from pathlib import Path

from scripts.bench.measure import print_header, print_row, scores
from scripts.bench.training import WORD2VEC, word2vec_settings
from w2v.corpus.blocks import file_blocks
from w2v.corpus.corpus import read_corpus
from w2v.formats.word2vec import write_vectors
from w2v.learner import TrainStats, train_chunks
from w2v.model import Model
from w2v.models.word2vec.learner import Word2Vec
from w2v.models.word2vec.weights import new_weights
from w2v.sgd.hot_rows import push


def train_stale(learner: Word2Vec, workers: int) -> TrainStats:
    """The whole run. Returns the stats of the last epoch."""
    settings, worker, stats = learner.settings, learner.worker(1), TrainStats()
    views = learner.worker_matrices(workers)
    frequent = [view.shared[: len(view.copies)] for view in views]
    history = deque([[rows.copy() for rows in frequent]], maxlen=workers)
    for epoch in range(settings.iter):
        stats = TrainStats()
        for index in range(learner.chunks):
            for rows, stale in zip(frequent, history[0], strict=True):
                rows[:] = stale
            stats = stats.plus(train_chunks(worker, epoch, [index]))
            newest = [rows.copy() for rows in history[-1]]
            for view, shared, rows, stale in zip(views, newest, frequent, history[0], strict=True):
                push(view._replace(shared=shared, copies=rows, originals=stale), learner.rate(epoch, index), 1.0)
            history.append(newest)
    for rows, final in zip(frequent, history[-1], strict=True):
        rows[:] = final
    return stats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("-modes", nargs="+", choices=WORD2VEC, default=list(WORD2VEC)[:4])
    parser.add_argument("-workers", nargs="+", type=int, default=[1, 16, 64])
    options = parser.parse_args()
    print_header("Mode", *(f"Analogy with {workers}" for workers in options.workers))
    with tempfile.TemporaryDirectory() as folder:
        vectors = Path(folder) / "vectors.vec"
        for mode in options.modes:
            settings, marks = word2vec_settings(WORD2VEC[mode]), []
            corpus = read_corpus(file_blocks([options.corpus], settings), settings)
            for workers in options.workers:
                weights = new_weights(settings, corpus.vocabulary)
                train_stale(Word2Vec(settings, corpus, weights), workers)
                matrix = weights.inputs + weights.outputs if settings.vectors == "sum" else weights.inputs
                with vectors.open("wb") as stream:
                    write_vectors(stream, Model.of_vectors(corpus.vocabulary.words, matrix[:, : weights.size]), "text")
                marks.append(f"{scores(vectors)[0]:.1f}")
            print_row(mode, *marks)


if __name__ == "__main__":
    main()

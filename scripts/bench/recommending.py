"""The recommender beside its baselines: `python -m scripts.bench.recommending TRAIN TEST [-top N] [-- FLAG...]`.

Both files have a basket on each line. The last known item of each test basket is hidden, and is predicted from all the
others, and from the one before it. The baselines are worked out with SciPy from all pairs, and not from the model.
"Expected" is the hit rate that w2v's probabilities promise. They are those of a new item, so a repeat promises nothing.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, diags_array

import w2v
from scripts.bench.measure import W2V, print_header, print_row, run
from w2v.api.embeddings import model_of
from w2v.arrays import Doubles
from w2v.models.word2vec.recommending import Recommender

Baskets = list[list[int]]

_QUERIES_AT_ONCE = 500


def read_baskets(path: Path, model: w2v.Embeddings) -> Baskets:
    """Return the rows of the known items in each line that has two."""
    with path.open(encoding="utf-8") as lines:
        baskets = ([model.index(item) for item in line.split() if item in model] for line in lines)
        return [basket for basket in baskets if len(basket) > 1]


def as_matrix(baskets: Baskets, items: int) -> csr_array:
    """Return a matrix with a 1 for each item of each basket."""
    columns, starts = np.concatenate(baskets), np.cumsum([0, *map(len, baskets)])
    matrix = csr_array((np.ones(len(columns)), columns, starts), shape=(len(baskets), items))
    matrix.sum_duplicates()
    return matrix.sign()


def baselines(train: csr_array) -> dict[str, Callable[[csr_array], Doubles]]:
    """Return by name the functions that score every item for each row of a matrix of queries."""
    counts, sizes = train.sum(axis=0), train.sum(axis=1)
    unit = train @ diags_array(np.maximum(counts, 1) ** -0.5)
    cosines = (unit.T @ unit).tocsr()
    shares = (diags_array(1 / (counts + 20)) @ train.T @ diags_array(1 / np.maximum(sizes - 1, 1)) @ train).tocsr()
    return {
        "Best sellers": lambda queries: np.tile(counts, (queries.shape[0], 1)),
        "Item-kNN": lambda queries: (queries @ cosines).toarray(),
        "Counted probability": lambda queries: (queries @ shares).toarray(),
    }


def hit_rate(score: Callable[[csr_array], Doubles], baskets: Baskets, items: int, top: int) -> float:
    """Return how often a basket's last item is among the `top` for its others. A tie goes to the more frequent."""
    hits = 0
    for start in range(0, len(baskets), _QUERIES_AT_ONCE):
        batch = baskets[start : start + _QUERIES_AT_ONCE]
        for (*given, hidden), scores in zip(batch, score(as_matrix([each[:-1] for each in batch], items)), strict=True):
            scores[[0, *given]] = -np.inf
            ahead = np.count_nonzero(scores[:hidden] >= scores[hidden]) + np.count_nonzero(
                scores[hidden:] > scores[hidden]
            )
            hits += int(ahead < top and hidden not in given)
    return hits / len(baskets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("-top", type=int, default=20)
    parser.add_argument("flags", nargs="*", help="further flags for w2v train, after --")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "items.w2v")
        cost = run([*W2V, "train", options.train, "-context", "line", "-output", path, *options.flags])
        print(f"Training took {cost.seconds:.1f} s, and the model has {path.stat().st_size / 1e6:.0f} MB.\n")
        model = w2v.load(path)
        recommender = Recommender(model_of(model), model)
    rivals = baselines(as_matrix(read_baskets(options.train, model), len(model)))
    baskets = read_baskets(options.test, model)
    print_header("From", "w2v", "Expected", *rivals)
    for name, asked in (("A basket", baskets), ("One item", [basket[-2:] for basket in baskets])):
        lines = [[model.words[row] for row in basket] for basket in asked]
        lists = recommender.recommend([line[:-1] for line in lines], options.top)
        is_new = [line[-1] not in line[:-1] for line in lines]
        expected = np.mean(np.array([sum(probability for _, probability in each) for each in lists]) * is_new)
        rates = [hit_rate(score, asked, len(model), options.top) for score in rivals.values()]
        print_row(name, *(f"{rate:.3f}" for rate in (recommender.hits(lines, options.top).hit_rate, expected, *rates)))


if __name__ == "__main__":
    main()

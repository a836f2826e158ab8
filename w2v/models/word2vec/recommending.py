"""Predicting the items that go with some others, and scoring such predictions.

Neighbours by cosine are items that could replace each other. Those that occur together have a high product of one's
input vector h with the other's output vector u. Negative sampling learns that product as a log ratio to the noise
(Levy and Goldberg 2014), so P(item | query) is in proportion to exp(h · u) * count^ns_exponent.

Vectors generalise to pairs that were never seen, but blur the pairs that were. So a model of `-context line` also has
counts, and its log probability is a weighted sum of the `Terms`, with the weights that calibration.py fits.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Doubles, Floats, Ids
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import Error
from w2v.model import Model
from w2v.models.word2vec.companions import Companions
from w2v.models.word2vec.subsampling import keep_probabilities
from w2v.vectors.search import Rows
from w2v.vectors.word_vectors import Results, WordVectors, known_rows, unknown_words, vector_of

_SCORES_AT_ONCE = 1 << 23
_PRIOR_ITEMS = 2
"""The vectors of a query are averaged with this many zero vectors. CBOW is trained on means, which are short."""
_PRIOR_REPEATS = 5
"""An item is taken to stand once in this many more lines, so that a rare one's repeats prove little."""
_ROUNDING = 1e-4


class Terms(NamedTuple):
    """What is known of every item as an answer to one query. `table` gives the terms of the log probability."""

    query_rows: list[int]
    hidden: Floats
    """The mean of the query's input vectors."""
    products: Floats
    """The product of that with every output vector."""
    companions: Ids
    """The companions of the query's items, in rising order."""
    counted: Doubles
    """For each of `companions`, a row of terms from the counts. They are 0 for all other items."""


class Hits(NamedTuple):
    """How often a hidden item was among the recommendations, in the `seen` lines out of `total`."""

    hit_rate: float
    mrr: float
    """The mean of 1 / rank, which is 0 for a miss."""
    seen: int
    total: int
    popular: float
    """The hit rate of recommending the most frequent items."""
    neighbours: float | None
    """The hit rate of item-kNN by cosine, if the model has the counts of all its text."""


class Recommender:
    """The predictions of one model. `vectors` are its word vectors."""

    def __init__(self, model: Model, vectors: WordVectors) -> None:
        self._companions = companions = Companions.among(model.arrays)
        if model.kind != "word2vec" or not (companions or "outputs" in model.arrays) or not model.counts.any():
            raise Error(
                f"{model.name} lacks word2vec's output vectors or counts to recommend by; "
                "make a whole model with w2v train -context line -save-model FILE"
            )
        self._vectors, self._counts = vectors, model.counts
        self._inputs = vectors if model.settings.get("vectors", "input") == "input" else model.input_vectors()
        self._outputs = model.arrays["outputs"] if "outputs" in model.arrays else np.zeros_like(vectors.matrix)
        # An item that was never seen has never been noise either, so nothing has lowered its score.
        self._never = np.append(np.flatnonzero(model.counts == 0), known_rows(vectors, [SENTENCE_END])).astype(np.intp)
        self._batch_size = max(1, _SCORES_AT_ONCE // len(vectors))

        counts = np.maximum(model.counts, 1)
        biases = (0 if model.settings.get("softmax") else model.settings["ns_exponent"]) * np.log(counts)
        popularity = counts / counts.mean()
        if companions:
            biases -= np.log(keep_probabilities(counts, model.settings["sample"]))
            popularity += companions.item_lines
        self._biases, self._popularity = biases.astype(np.float32), popularity / popularity[1:].sum()
        self._counted_all = bool(companions) and "uncounted_words" not in model.arrays
        lines = companions.item_lines if companions and self._counted_all else counts
        repeats = (counts + _PRIOR_REPEATS) / (lines + _PRIOR_REPEATS)
        self._item_terms = np.log([self._popularity, repeats]).astype(np.float32)
        """The terms that no query changes: the logs of an item's share of the lines, and of its count in one."""
        self._weights = model.arrays["term_weights"] if companions else np.array([[1.0, 0.0, 0.0]] * 2)

    def recommend(
        self, queries: Sequence[Sequence[str]], top: int, among: Iterable[str] | None = None
    ) -> Iterator[Results]:
        """Yield the `top` likeliest items for each query, without its own. `among` changes no item's probability."""
        words = self._vectors.words
        allowed = np.arange(len(words)) if among is None else np.array(known_rows(self._vectors, among), np.intp)
        for terms in self.terms(map(self._known, queries)):
            scores, normalizer = self.scores(terms)
            scores = scores[allowed]
            least = np.partition(scores, -top)[-top] if top < len(scores) else -np.inf
            rows = allowed[scores > least - _ROUNDING]
            exact = (self.table(terms, rows) * self._weights_for(terms)).sum(axis=1)
            best = np.argsort(-exact, kind="stable")[:top]
            probabilities = np.minimum(np.exp(exact[best] - normalizer), 1).tolist()
            yield [(words[row], probability) for row, probability in zip(rows[best], probabilities, strict=True)]

    def hits(self, lines: Iterable[Sequence[str]], top: int) -> Hits:
        """Hide the last known item of each line, and look for it among the `top` predicted from the others."""
        ranks, total, lines = [], 0, iter(lines)
        popularity = self._counts.astype(np.float64)
        popularity[self._never] = -np.inf
        with report.meter("Scoring", unit="lines") as meter:
            while batch := list(islice(lines, self._batch_size)):
                known = [[word for word in line if word in self._vectors and word != SENTENCE_END] for line in batch]
                known = [line for line in known if len(line) > 1]
                for line, terms in zip(known, self.terms(line[:-1] for line in known), strict=True):
                    rivals = (self.scores(terms)[0], popularity, self._neighbour_scores(terms))
                    ranks.append([_rank(each, self._vectors.index(line[-1]), terms.query_rows) for each in rivals])
                meter.update(total := total + len(batch))
        if not ranks:
            raise Error(f"none of the {total:,} lines has two known words; give lines like those of the model's corpus")
        found = np.array(ranks)
        hit_rate, popular, neighbours = (found <= top).mean(axis=0).tolist()
        mrr = float(np.mean((found[:, 0] <= top) / found[:, 0]))
        return Hits(hit_rate, mrr, len(ranks), total, popular, neighbours if self._counted_all else None)

    def terms(self, queries: Iterable[Sequence[str]]) -> Iterator[Terms]:
        """Yield the terms for each query, all of whose words have to have vectors."""
        queries = (list(dict.fromkeys(query)) if self._companions else query for query in queries)
        prior_items = _PRIOR_ITEMS if self._companions else 0
        while batch := list(islice(queries, self._batch_size)):
            hidden = np.array([self._inputs[query].sum(axis=0) / (len(query) + prior_items) for query in batch])
            for query, mean, products in zip(batch, hidden, hidden @ self._outputs.T, strict=True):
                rows = known_rows(self._vectors, query)
                yield Terms(rows, mean, products, *self._counted(rows))

    def scores(self, terms: Terms) -> tuple[Floats, float]:
        """Return every item's log probability plus a constant, and that constant. The query's own items get -∞."""
        weights = self._weights_for(terms).astype(np.float32)
        scores = (terms.products + self._biases) * weights[0] + weights[1:3] @ self._item_terms
        scores[terms.companions] += terms.counted @ weights[3:]
        scores[self._never] = -np.inf
        if self._companions:  # Without them, the probability is that of word2vec, in which a word may recur.
            scores[terms.query_rows] = -np.inf
        highest = max(scores.max(), np.finfo(np.float32).min)
        normalizer = highest + np.log(max(np.exp(scores - highest).sum(dtype=np.float64), 1))
        scores[terms.query_rows] = -np.inf
        return scores, float(normalizer)

    def table(self, terms: Terms, rows: Rows) -> Doubles:
        """Return a row of terms for each of some items: the vectors' score, the item's own two, and `Terms.counted`.

        BLAS rounds differently for each size of batch, so the products are worked out again in float64.
        """
        table = np.zeros((len(rows), self._weights.shape[1]))
        table[:, 0] = np.einsum("ij,j", self._outputs[rows], terms.hidden, dtype=np.float64) + self._biases[rows]
        table[:, 1:3] = self._item_terms[:, rows].T
        _, counted, entries = np.intersect1d(rows, terms.companions, assume_unique=True, return_indices=True)
        table[counted, 3:] = terms.counted[entries]
        return table

    def _counted(self, rows: list[int]) -> tuple[Ids, Doubles]:
        """Return the companions of some items, and their terms.

        Two terms grow with the lift, which is how many times likelier than usual the counts make a companion. One
        bends at a low lift and one at a high lift, so their weights can shape the curve.
        The third grows with item-kNN's score, and the fourth with the counted probability itself.
        """
        if not self._companions:
            return np.zeros(0, np.int32), np.zeros((0, 0))
        found, probabilities, cosines = self._companions.of(rows)
        lift = probabilities / self._popularity[found]
        scaled = [3 * lift, lift / 3, 3 * cosines / cosines.max(initial=0), 100 * probabilities]
        return found, np.log1p(np.column_stack(scaled))

    def _weights_for(self, terms: Terms) -> Doubles:
        weights: Doubles = blend(len(terms.query_rows)) @ self._weights
        return weights

    def _neighbour_scores(self, terms: Terms) -> Doubles:
        scores = np.full(len(self._vectors), -np.inf)
        if self._companions:
            scores[terms.companions] = self._companions.of(terms.query_rows)[2]
        return scores

    def _known(self, query: Sequence[str]) -> list[str]:
        """Return the words of a query that have vectors, and warn of the others. A query with none is refused."""
        known = [word for word in query if vector_of(self._vectors, word) is not None]
        if not known:
            self._vectors.index(query[0])
        if len(known) < len(query):
            unknown_words(self._vectors, query)
        return known


def blend(items: int) -> Doubles:
    """Return how much the weights for one item, and those for very many, count in a query of this many items."""
    first = max(items, 1) ** -0.5
    return np.array([first, 1 - first])


def attention_weights(
    model: Model, vectors: WordVectors, words: Sequence[str]
) -> list[tuple[int, list[int], list[float]]]:
    """Return for each known word its position, those of its context, and their weights in its prediction.

    As in training, unknown words are left out before the windows are cut.
    """
    if "attention" not in model.arrays:
        raise Error(f"{model.name} has no attention; train with -attention 1 and -save-model")
    keys, side = model.arrays["attention"], model.settings["context"]
    places = [at for at, word in enumerate(words) if word in vectors and word != SENTENCE_END]
    rows, window, found = np.array(known_rows(vectors, (words[at] for at in places))), keys.shape[1] // 2, []
    for center, place in enumerate(places):
        first, stop = center - window * (side != "right"), center + window * (side != "left") + 1
        context = np.array([at for at in range(max(first, 0), min(stop, len(places))) if at != center], np.intp)
        if len(context):
            columns = context - center + window - (context > center)
            scores = (keys[rows[context], columns] + keys[0, columns]).astype(np.float64)
            weights = np.exp(scores - scores.max())
            found.append((place, [places[at] for at in context], (weights / weights.sum()).tolist()))
    return found


def _rank(scores: NDArray[Any], row: int, given: list[int]) -> float:
    """Return the place from 1 at which `recommend` lists a row, or infinity if it never does."""
    if row in given or not np.isfinite(scores[row]):
        return np.inf
    ahead = scores > scores[row]
    ahead[:row] |= scores[:row] == scores[row]
    ahead[given] = False
    return 1 + int(np.count_nonzero(ahead))

"""Predicting the words beside some others, which is what word2vec is trained to do, and scoring such predictions.

Neighbours by cosine are words that could replace each other. Those that occur together have a high product of one's
input vector h with the other's output vector u. Negative sampling learns that product as a log ratio to the noise
(Levy and Goldberg 2014), so P(word | context) is in proportion to exp(h · u) * count^ns_exponent.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Floats
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import Error
from w2v.model import Model
from w2v.vectors.word_vectors import Results, WordVectors, known_rows

_SCORES_AT_ONCE = 1 << 23


class Hits(NamedTuple):
    """How often a hidden word was among the recommendations, in the `seen` lines out of `total`."""

    hit_rate: float
    mrr: float
    """The mean of 1 / rank, which is 0 for a miss."""
    seen: int
    total: int
    popular: float
    """The hit rate of recommending the most frequent words."""


class Recommender:
    """The predictions of one model. `vectors` are its word vectors."""

    def __init__(self, model: Model, vectors: WordVectors) -> None:
        if model.kind != "word2vec" or "outputs" not in model.arrays or not model.counts.any():
            raise Error(
                f"{model.name} lacks word2vec's output vectors or counts to recommend by; "
                "train with negative sampling, "
                "and keep the whole model with -save-model"
            )
        self._vectors, self._outputs, self._counts = vectors, model.arrays["outputs"], model.counts
        self._inputs = vectors if model.settings.get("vectors", "input") == "input" else model.input_vectors()
        exponent = 0 if model.settings.get("softmax") else model.settings["ns_exponent"]
        self._biases = (exponent * np.log(np.maximum(model.counts, 1))).astype(np.float32)
        # A word that was never seen has never been noise either, so nothing has lowered its score.
        self._biases[model.counts == 0] = self._biases[known_rows(vectors, [SENTENCE_END])] = -np.inf
        self._step = max(1, _SCORES_AT_ONCE // len(vectors))

    def recommend(
        self, queries: Sequence[Sequence[str]], top: int, among: Iterable[str] | None = None
    ) -> Iterator[Results]:
        """Yield the `top` likeliest words for each query, without its own. `among` changes no word's probability."""
        allowed = (
            np.arange(len(self._vectors)) if among is None else np.array(known_rows(self._vectors, among), np.intp)
        )
        for start in range(0, len(queries), self._step):
            batch = queries[start : start + self._step]
            for words, hidden, scores in zip(batch, *self._scores(batch), strict=True):
                highest = scores.max()
                normalizer = highest + np.log(np.exp(scores - highest).sum(dtype=np.float64))
                scores[known_rows(self._vectors, words)] = -np.inf
                scores = scores[allowed]
                least = np.partition(scores, -top)[-top] if top < len(scores) else -np.inf
                rows = allowed[scores > least - 1e-4]
                # BLAS rounds differently for each batch size, so the few candidates are scored again in float64.
                exact = np.einsum("ij,j", self._outputs[rows], hidden, dtype=np.float64) + self._biases[rows]
                best = np.argsort(-exact, kind="stable")[:top]
                probabilities = np.minimum(np.exp(exact[best] - normalizer), 1).tolist()
                yield [(self._vectors.words[row], p) for row, p in zip(rows[best], probabilities, strict=True)]

    def hits(self, lines: Iterable[Sequence[str]], top: int) -> Hits:
        """Hide the last known word of each line, and look for it among the `top` predicted from the others."""
        ranks, popular_ranks, total, lines = [], [], 0, iter(lines)
        popularity = np.where(np.isfinite(self._biases), self._counts, -np.inf)
        with report.meter("Scoring", unit="lines") as meter:
            while batch := list(islice(lines, self._step)):
                known = [[word for word in line if word in self._vectors and word != SENTENCE_END] for line in batch]
                known = [line for line in known if len(line) > 1]
                for line, scores in zip(known, self._scores([line[:-1] for line in known])[1], strict=True):
                    *given, hidden = known_rows(self._vectors, line)
                    ranks.append(_rank(scores, hidden, given))
                    popular_ranks.append(_rank(popularity, hidden, given))
                meter.update(total := total + len(batch))
        if not ranks:
            raise Error(f"none of the {total:,} lines has two known words; give lines like those of the model's corpus")
        found = np.array(ranks)
        hit_rate, mrr, popular = np.mean([found <= top, (found <= top) / found, np.array(popular_ranks) <= top], axis=1)
        return Hits(float(hit_rate), float(mrr), len(ranks), total, float(popular))

    def _scores(self, queries: Sequence[Sequence[str]]) -> tuple[Floats, Floats]:
        """Return the mean input vector of each query, and every word's log probability up to a constant."""
        hidden = np.array([self._inputs[words].mean(axis=0) for words in queries], np.float32)
        hidden = hidden.reshape(len(queries), self._outputs.shape[1])
        scores = hidden @ self._outputs.T
        scores += self._biases
        return hidden, scores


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

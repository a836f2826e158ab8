"""Fitting the recommender's weights to items that training did not see.

How far the vectors and the counts can be trusted differs from shop to shop, and the training text cannot tell: both
have learned it by heart. So a few items are hidden from their lines before training. The weights are those that make
the hidden items likeliest given the rest, which also makes the probabilities mean what they say.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Doubles, Ids, Ints
from w2v.corpus.corpus import Corpus
from w2v.corpus.scratch import ScratchArray
from w2v.model import Model
from w2v.models.word2vec.companion_counting import count_companions
from w2v.models.word2vec.companions import Companions
from w2v.models.word2vec.recommending import Recommender, blend

_MAX_HIDDEN, _MAX_HIDDEN_SHARE = 2000, 0.02
_MAX_HIDDEN_OCCURRENCES = 0.05
"""An item is hidden with all its repeats in the line, and together they take at most this share of the text."""
_MIN_HIDDEN_TO_REFIT = 500
"""An update that is too short to spare this many items keeps the weights that the model has."""
_PRIOR = np.array([[0.3, 0.6, 0.5, 0.3, 0.5, 0.0, 0.5], [0.6, 0.2, 0.0, 1.0, 0.4, 0.4, 0.5]])
"""The weights before anything is fitted: a row for one item and a row for very many, as `blend` mixes them."""
_PRIOR_PRECISION = 10.0
_SAMPLED_ITEMS = 200
_MAX_STEPS, _TOLERANCE = 50, 1e-2


class Hidden(NamedTuple):
    """An item that was taken out of a line."""

    item: int
    repeats: int
    """How often it stood there."""
    rest: Ids
    """The distinct items that are left in the line."""


class HeldOut(NamedTuple):
    """A corpus without some of its items."""

    corpus: Corpus
    hidden: list[Hidden]


def items_to_hide(corpus: Corpus, old: Model | None) -> int:
    """Return how many items a run of `-context line` hides. `old` is the model that it updates."""
    count = min(int(_MAX_HIDDEN_SHARE * corpus.words), _MAX_HIDDEN)
    return 0 if old and "term_weights" in old.arrays and count < _MIN_HIDDEN_TO_REFIT else count


def hold_out(corpus: Corpus, count: int, seed: int) -> HeldOut:
    """Return a copy of the corpus without about `count` items of random lines. Sentence ends take their places.

    An item that would not be in the vocabulary without its line stays. New text has fewer of those than this one.
    """
    if not count:
        return HeldOut(corpus, [])
    random, tokens = np.random.default_rng(seed), ScratchArray(np.int32, corpus.tokens.folder)
    counts, hidden = corpus.counts.copy(), []
    spare = corpus.vocabulary.counts - corpus.vocabulary.counts[1:].min()
    for block in corpus.blocks():
        ends = np.flatnonzero(block == 0)
        lines = np.flatnonzero(np.diff(ends) > 2)
        quota = count * (len(tokens) + len(block)) // len(corpus.tokens) - count * len(tokens) // len(corpus.tokens)
        chosen, allowance = [], _MAX_HIDDEN_OCCURRENCES * len(block)
        for number in random.choice(lines, quota if len(lines) else 0):
            line = block[ends[number] + 1 : ends[number + 1]]
            items, repeats = np.unique(line[line > 0], return_counts=True)
            if len(items) > 1 and len(places := np.flatnonzero(repeats <= spare[items])):
                place = random.choice(places.repeat(repeats[places]))
                if (allowance := allowance - repeats[place]) < 0:
                    break
                item = int(items[place])
                counts[item] -= repeats[place]
                spare[item] -= repeats[place]
                line[:] = np.append(line[line != item], np.zeros(repeats[place]))
                chosen.append((item, int(repeats[place]), line))
        hidden += [Hidden(item, times, np.unique(line[line > 0])) for item, times, line in chosen]
        tokens.append(block)
    return HeldOut(replace(corpus, tokens=tokens, counts=counts), hidden)


def with_recommender(model: Model, corpus: Corpus, old: Model | None, seed: int, workers: int) -> Model:
    """Return a model that was trained on what `hold_out` left of `corpus`, with the companions and the weights."""
    earlier = Companions.among(old.arrays) if old else None
    weights = old.arrays["term_weights"] if old and earlier else _PRIOR
    uncounted = _uncounted_words(old) if old else 0
    marks = {"uncounted_words": np.array([uncounted])} if uncounted else {}
    if uncounted and not earlier:
        report.summary("The old model has no companions, so only new text adds them; a run on all text does better")

    def with_counts(text: Corpus) -> Model:
        counted = count_companions(text, earlier, workers)._asdict()
        counts = model.counts - corpus.counts + text.counts
        return replace(model, counts=counts, arrays={**model.arrays, **counted, **marks, "term_weights": weights})

    held_out = hold_out(corpus, items_to_hide(corpus, old), seed)
    if held_out.hidden:
        weights = _likeliest_weights(_examples(with_counts(held_out.corpus), held_out, seed), weights)
        report.summary(f"Calibrated the recommender on {len(held_out.hidden):,} items that training did not see")
    return with_counts(corpus)


def _uncounted_words(model: Model) -> int:
    """Return how many words a model saw before it counted companions. Later counts alone are no fair baseline."""
    if "companions" not in model.arrays:
        return int(model.counts[1:].sum())
    return int(model.arrays["uncounted_words"][0]) if "uncounted_words" in model.arrays else 0


class _Examples(NamedTuple):
    """Queries with their hidden items, and for each a sample of all the items that stands in for the vocabulary."""

    terms: Doubles
    """A row for each sampled item, less the row of its query's hidden item, and spread over both rows of weights."""
    log_items: Doubles
    """The log of the number of items that each sampled one stands for."""
    starts: Ints
    """Where each query's rows start."""


def _examples(model: Model, held_out: HeldOut, seed: int) -> _Examples:
    """Ask for each hidden item with one item of its line, and with all of them.

    Beside one item, another is as likely as it is frequent in the line. To a whole line, an item is new only once.
    """
    random, recommender = np.random.default_rng(seed), Recommender(model, model.word_vectors())
    asked = [
        (item, [model.words[row] for row in random.permutation(rest)[:size]])
        for item, repeats, rest in held_out.hidden
        for size in sorted({1, len(rest) if random.random() < 1 / repeats else 1})
    ]
    tables, log_items = [], []
    with report.meter("Calibrating", len(asked), "queries") as meter:
        for (item, _), terms in zip(asked, recommender.terms(query for _, query in asked), strict=True):
            scores, normalizer = recommender.scores(terms)
            chances = np.minimum(_SAMPLED_ITEMS * np.exp(scores - normalizer), 1)
            chances[item] = 1
            rows = np.flatnonzero(random.random(len(chances), np.float32) < chances)
            table = recommender.table(terms, rows)
            table -= table[rows == item]
            tables.append(np.hstack([share * table for share in blend(len(terms.query_rows))]))
            log_items.append(-np.log(chances[rows]))
            meter.update(len(tables))
    return _Examples(np.concatenate(tables), np.concatenate(log_items), np.cumsum([0, *map(len, tables[:-1])]))


def _likeliest_weights(examples: _Examples, start: NDArray[Any]) -> Doubles:
    """Return the weights of a softmax regression with a Gaussian prior, by Newton's method."""
    terms, log_items, starts = examples
    lengths, weights = np.diff(starts, append=len(terms)), start.ravel()

    def loss_and_probabilities(weights: Doubles) -> tuple[float, Doubles]:
        scores = terms @ weights + log_items
        highest = np.maximum.reduceat(scores, starts)
        odds = np.exp(scores - highest.repeat(lengths))
        totals = np.add.reduceat(odds, starts)
        penalty = _PRIOR_PRECISION / 2 * np.sum((weights - _PRIOR.ravel()) ** 2)
        return np.sum(highest + np.log(totals)) + penalty, odds / totals.repeat(lengths)

    loss, probabilities = loss_and_probabilities(weights)
    for _ in range(_MAX_STEPS):
        weighted = terms * probabilities[:, None]
        means = np.add.reduceat(weighted, starts)
        gradient = means.sum(axis=0) + _PRIOR_PRECISION * (weights - _PRIOR.ravel())
        step = np.linalg.solve(weighted.T @ terms - means.T @ means + _PRIOR_PRECISION * np.eye(len(weights)), gradient)
        if step @ gradient < _TOLERANCE:
            break
        while (tried := loss_and_probabilities(weights - step))[0] > loss:
            step /= 2
        weights, (loss, probabilities) = weights - step, tried
    return weights.reshape(_PRIOR.shape)

"""Turning an SVM's scores into probabilities, by factors that are fitted on held-out lines (Platt 1999).

They minimise the log loss of the event that users filter on: that a predicted label is right.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.models.classifier.losses import Loss

_WANTED_LINES, _ENOUGH_LINES = 2000, 1500
_LARGEST_SHARE, _FEW_LINES_OF_A_LABEL = 0.2, 100
"""With few lines for each label, a model is much worse for lacking this share, and so a trial holds out half of it."""
_GROUPS = 24
"""The scores below the best `_RANKS` are kept in about this many groups, each as its mean."""
TOLERATED_ERROR = 0.04
_RANKS, _WEIGHTS_OF_LOWER_RANKS = 30, (0.3, 0.15, 0.07, 0.03, 0.01)
"""Where each label has its own probability: how many of a line's count, and how much all others do beside the best.

No sigmoid of a mean suits both the likely labels and the unlikely ones. Every use reads the best one, so the others'
weight falls until its `Fit.error` is tolerable.
"""
_ROUNDS, _NEWTON_STEPS, _LONGEST_STEP = 9, 20, 1.0
_SCALE, _WORD, _MEAN, _PEAK = range(4)
_PRECISIONS = np.array([4.0, 1.0, 30.0, 30.0])
"""How firmly each factor is held to its prior. Offsets that a few lines could set freely would drown the scores."""
_LEAST_SCALE = 0.1
"""Where the labels are noise, a free scale could turn their order around."""
_LEAST_PROBABILITY = 1e-4
"""The limit on what one wrongly labelled line can cost."""
_BINS = 10


class Calibration(NamedTuple):
    """A logit is `scale` times the label's score, plus an offset that is the same for all labels of the line.

    fastText's model has no offset, but it takes the mean of the line's rows, to each of which one can be added. So the
    other fields are the factors of a row's traits. Only labels with their own probabilities feel an offset.
    """

    scale: float = 1.0
    word: float = 0.0
    """For being a word's row, which serves as a constant."""
    mean: float = 0.0
    """For the mean of the row's scores, which shows how far a line's length has stretched them all."""
    peak: float = 0.0
    """For its highest score, which stands in for the line's. So a strong label holds the others down."""


TRAITS = len(Calibration._fields) - 1


class Sample(NamedTuple):
    """Predictions for held-out lines, with a row for each."""

    scores: Floats
    """Those that the probability depends on: the turns on the best path of a tree, or else the labels', best first."""
    is_right: NDArray[np.bool_]
    """Whether the best label is right, and then perhaps the next ones."""
    traits: Floats
    """The means over the line's rows, in the order of a `Calibration`."""

    @classmethod
    def of(cls, loss: Loss, scores: Floats, is_label: NDArray[np.bool_], traits: Floats) -> "Sample":
        """Return the sample of some lines, given their `scores` for every output row."""
        lines = np.arange(len(scores))[:, None]
        if loss.name == "hs":
            depths = range(1, loss.paths.shape[1])
            best = sum(np.logaddexp(0, -_turn(loss.paths, depth, scores, lines)) for depth in depths).argmin(axis=1)  # type: ignore[union-attr]
            path = np.column_stack([_turn(loss.paths[best], depth, scores, lines[:, 0]) for depth in depths])
            return cls(path, is_label[lines, best[:, None]], traits)
        best, bounds = np.argsort(-scores, axis=1), _group_bounds(scores.shape[1])
        means = np.add.reduceat(scores[lines, best], bounds[:-1], axis=1) / np.diff(bounds)
        return cls(means.astype(np.float32), is_label[lines, best[:, :_RANKS]], traits)


class Fit(NamedTuple):
    """A calibration, and what it makes of the best label of each held-out line."""

    calibration: Calibration
    chances: Doubles
    is_right: NDArray[np.bool_]

    @property
    def error(self) -> float:
        """The calibration error, without the part that chance alone would give on so few lines."""
        bins = _bins(self.chances)
        noise = np.sqrt(np.bincount(bins, (self.is_right - self.chances) ** 2)).sum() / max(len(bins), 1)
        return math.sqrt(max(calibration_error(self.chances, self.is_right) ** 2 - noise**2, 0))


def calibration_error(chances: Doubles, is_right: NDArray[np.bool_]) -> float:
    """Return the mean gap between probabilities and how often they come true, in bins of equal width."""
    return float(np.abs(np.bincount(_bins(chances), is_right - chances)).sum() / max(len(chances), 1))


def _bins(chances: Doubles) -> Ints:
    return np.minimum(_BINS * chances, _BINS - 1).astype(np.int64)


def _group_bounds(labels: int) -> Ints:
    """Return the first rank of each group of scores, and the number of labels. The best ranks stand alone."""
    alone = min(labels, _RANKS)
    return np.unique(np.append(np.arange(alone), np.geomspace(alone, labels, _GROUPS).round().astype(np.int64)))


def _turn(paths: Ids, depth: int, scores: Floats, lines: Ints) -> Floats:
    """Return the score for taking each path's turn at a depth. Past a path's end it is infinite."""
    codes = paths[:, depth]
    return np.where(depth <= paths[:, 0], scores[lines, codes >> 1] * (1 - 2 * (codes & 1)), np.inf)


def folds(lots: int, lines: int, labels: int) -> Iterator[range]:
    """Yield the lots to hold out for each trial run. A small text needs several runs to give enough lines."""
    share = min(_WANTED_LINES / lines, _LARGEST_SHARE / (2 if lines < _FEW_LINES_OF_A_LABEL * labels else 1))
    for fold in range(min(math.ceil(_ENOUGH_LINES / (lines * share)), round(1 / share))):
        yield range(int(lots * share * fold), int(lots * share * (fold + 1)))


def fitted(loss: str, labels: int, samples: Sequence[Sample]) -> Fit:
    """Return the calibration that fits the samples best."""
    if not samples:
        return Fit(Calibration(), np.zeros(0), np.zeros(0, np.bool_))
    sample = Sample(*map(np.concatenate, zip(*samples, strict=True)))
    if loss in ("softmax", "hs"):
        return _fit_scale(loss, labels, sample)
    fits = []
    for weight in _WEIGHTS_OF_LOWER_RANKS:
        fits.append(_fit_sigmoids(sample, weight))
        if fits[-1].error <= TOLERATED_ERROR:
            break
    return min(fits, key=lambda fit: fit.error)


def _fit_scale(loss: str, labels: int, sample: Sample) -> Fit:
    """Fit the scale of a softmax or a tree, by a search on an ever finer grid."""
    sizes, is_right = np.diff(_group_bounds(labels)), sample.is_right[:, 0]
    scores = sample.scores if loss == "hs" else sample.scores - sample.scores[:, :1]

    def chances(log_scale: float) -> Doubles:
        logits = math.exp(log_scale) * scores
        found: Doubles = _sigmoid(logits).prod(axis=1) if loss == "hs" else 1 / (np.exp(logits.clip(-30)) @ sizes)
        return found

    def cost(log_scale: float) -> float:
        found = chances(log_scale)
        return float(log_scale**2 - np.log(np.maximum(np.where(is_right, found, 1 - found), _LEAST_PROBABILITY)).sum())

    best = 0.0
    for step in 0.6 ** np.arange(_ROUNDS):
        best = min([best + step * move for move in (0, -1, -0.5, 0.5, 1)], key=cost)
    return Fit(Calibration(math.exp(best)), chances(best), is_right)


def _fit_sigmoids(sample: Sample, lower_weight: float) -> Fit:
    """Fit all factors for labels with their own probabilities."""
    lines, ranks = sample.is_right.shape
    # The share of words becomes about 1, so that its factor is a plain intercept.
    units = np.array(Calibration(1, 1 / (sample.traits[:, 0].mean() or 1), 1, 1))
    terms = np.column_stack([sample.scores[:, :ranks].ravel(), sample.traits.repeat(ranks, axis=0)]) * units
    weights, is_right = np.tile([1] + [lower_weight / (ranks - 1)] * (ranks - 1), lines), sample.is_right
    factors = _regression(terms, is_right.ravel(), weights, np.array(Calibration()), ())
    if factors[_SCALE] < _LEAST_SCALE:
        factors = _regression(terms, is_right.ravel(), weights, np.array(Calibration(_LEAST_SCALE)), (_SCALE,))
    # The lower ranks have pulled the best labels' probabilities down, so the intercept is fitted again to those alone.
    factors = _regression(terms[::ranks], is_right[:, 0], 1, factors, (_SCALE, _MEAN, _PEAK))
    return Fit(Calibration(*(units * factors).tolist()), _sigmoid(terms[::ranks] @ factors), is_right[:, 0])


def _regression(
    terms: Doubles, is_right: NDArray[np.bool_], weights: Doubles | int, prior: Doubles, fixed: tuple[int, ...]
) -> Doubles:
    """Return the factors of a logistic regression, by Newton's method. The `fixed` ones stay as in the `prior`."""
    factors, precisions = prior.copy(), _PRECISIONS.copy()
    precisions[list(fixed)] = 1e12
    for _ in range(_NEWTON_STEPS):
        chances = _sigmoid(terms @ factors)
        gradient = weights * (chances - is_right) @ terms + (factors - prior) * precisions
        step = np.linalg.solve(weights * chances * (1 - chances) * terms.T @ terms + np.diag(precisions), gradient)
        factors -= step / max(np.abs(step).max() / _LONGEST_STEP, 1)
    return factors


def _sigmoid(logits: Floats | Doubles) -> Doubles:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float64)

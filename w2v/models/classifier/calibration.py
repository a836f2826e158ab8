"""Turning an SVM's scores into probabilities, by a scale that is fitted on held-out lines (Platt 1999).

The scale minimises the log loss of the event that users filter on: that a predicted label is right.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats, Ids, Ints
from w2v.models.classifier.losses import Loss

_WANTED_LINES, _ENOUGH_LINES, _LARGEST_SHARE = 2000, 1200, 0.2
_GROUPS = 32
"""A softmax over more labels takes the lower scores in groups, each as its mean."""
_RANK_WEIGHTS = np.array([1, 0.3, 0.3])
"""How much a line's best labels count where each has its own probability. Every use reads the first, and some more."""
_USUAL_SCALE = 2.0
"""About the logit for a margin of 1. It decides where there are only a few lines to fit on."""
_ROUNDS, _NEWTON_STEPS = 9, 12
_LEAST_SCALE = 0.1
"""The lowest share of the usual scale. Where the labels are noise, a free one could turn their order around."""
_LEAST_PROBABILITY = 1e-4
"""The limit on what one wrongly labelled line can cost."""


class Calibration(NamedTuple):
    """A logit is `scale` times the label's score, plus an offset that is the same for all labels of the line.

    The offset is `shift` times the share of words among the line's rows, plus `common` times the mean of its scores.
    fastText's model has no bias, but a constant in every word's row comes close to one. The mean shows how far the
    line's length has stretched all its scores.
    """

    scale: float
    shift: float = 0.0
    common: float = 0.0


class Sample(NamedTuple):
    """Predictions for held-out lines, with a row for each."""

    scores: Floats
    """Those that the probability depends on: the best of a softmax, the turns on a tree's path, or the best labels'."""
    is_right: NDArray[np.bool_]
    """Whether the best label is right, or each of the best if they have their own probabilities."""
    word_shares: Doubles
    """The factor of `Calibration.shift`, or 0 if the model cannot have one."""
    mean_scores: Floats
    margin_scales: Doubles
    """The factor that turns the line's scores into the margins of training."""

    @classmethod
    def of(
        cls, loss: Loss, scores: Floats, is_label: NDArray[np.bool_], word_shares: Doubles, margin_scales: Doubles
    ) -> "Sample":
        """Return the sample of some lines, given their `scores` for every output row."""
        lines, of_lines = np.arange(len(scores)), (word_shares, scores.mean(axis=1), margin_scales)
        if loss.name == "hs":
            depths = range(1, loss.paths.shape[1])
            turns = (_turn(loss.paths, depth, scores, lines[:, None], margin_scales[:, None]) for depth in depths)
            best = sum(np.logaddexp(0, -_USUAL_SCALE * turn) for turn in turns).argmin(axis=1)  # type: ignore[union-attr]
            path = np.column_stack([_turn(loss.paths[best], depth, scores, lines, 1) for depth in depths])
            return cls(path, is_label[lines, best], *of_lines)
        if loss.name == "softmax":
            falling, bounds = -np.sort(-scores, axis=1), _group_bounds(scores.shape[1])
            means = np.add.reduceat(falling - falling[:, :1], bounds[:-1], axis=1) / np.diff(bounds)
            return cls(means.astype(np.float32), is_label[lines, scores.argmax(axis=1)], *of_lines)
        best = np.argsort(-scores, axis=1)[:, : len(_RANK_WEIGHTS)]
        return cls(scores[lines[:, None], best], is_label[lines[:, None], best], *of_lines)


def _group_bounds(labels: int) -> Ints:
    """Return the first rank of each group of scores, and the number of labels. The best ranks stand alone."""
    return np.unique(np.append(np.arange(min(labels, 8)), np.geomspace(1, labels, _GROUPS).round().astype(np.int64)))


def _turn(paths: Ids, depth: int, scores: Floats, lines: Ints, factor: Doubles | int) -> Floats:
    """Return the score for taking each path's turn at a depth. Past a path's end it is infinite."""
    codes = paths[:, depth]
    return np.where(depth <= paths[:, 0], factor * scores[lines, codes >> 1] * (1 - 2 * (codes & 1)), np.inf)


def folds(chunks: int, lines: int) -> Iterator[range]:
    """Yield the chunks to hold out for each trial run. A small text needs several runs to give enough lines."""
    size = max(1, round(chunks * min(_WANTED_LINES / lines, _LARGEST_SHARE)))
    step = chunks // size
    for first in range(min(math.ceil(_ENOUGH_LINES / (lines * size / chunks)), step) if chunks > 1 else 0):
        yield range(first, size * step, step)


def calibrated(loss: str, labels: int, samples: Sequence[Sample]) -> Calibration:
    """Return the calibration that fits the samples best."""
    if not samples:
        return Calibration(1.0)
    sample = Sample(*map(np.concatenate, zip(*samples, strict=True)))
    usual = _USUAL_SCALE * float(np.median(sample.margin_scales))
    if loss in ("softmax", "hs"):
        return Calibration(_best_scale(loss, labels, sample, usual))
    return _for_sigmoids(sample, usual)


def _best_scale(loss: str, labels: int, sample: Sample, usual: float) -> float:
    """Return the scale for a softmax or a tree, by a search on an ever finer grid."""
    sizes = np.diff(_group_bounds(labels))

    def cost(log_factor: float) -> float:
        logits = usual * math.exp(log_factor) * sample.scores
        if loss == "softmax":
            chances = 1 / (np.exp(np.maximum(logits, -30)) * sizes).sum(axis=1)
        else:
            chances = _sigmoid(logits).prod(axis=1)
        likelihoods = np.maximum(np.where(sample.is_right, chances, 1 - chances), _LEAST_PROBABILITY)
        return float(log_factor**2 - np.log(likelihoods).sum())

    best = 0.0
    for step in 0.6 ** np.arange(_ROUNDS):
        best = min([best + step * move for move in (0, -1, -0.5, 0.5, 1)], key=cost)
    return usual * math.exp(best)


def _for_sigmoids(sample: Sample, usual: float) -> Calibration:
    """Return the calibration for labels with their own probabilities: a logistic regression, by Newton's method."""
    units = np.array([usual, 1 / (sample.word_shares.mean() or 1), usual])
    columns = np.broadcast_arrays(sample.scores, sample.word_shares[:, None], sample.mean_scores[:, None])
    terms = np.stack(columns, axis=-1).reshape(-1, 3) * units
    weights = np.tile(_RANK_WEIGHTS[: sample.scores.shape[1]], len(sample.scores))

    def regression(prior: list[float], precisions: list[float]) -> Doubles:
        factors = np.zeros(3)
        for _ in range(_NEWTON_STEPS):
            chances = _sigmoid(terms @ factors)
            gradient = weights * (chances - sample.is_right.ravel()) @ terms + (factors - prior) * precisions
            hessian = weights * chances * (1 - chances) * terms.T @ terms + np.diag(precisions)
            factors -= np.linalg.solve(hessian, gradient)
        return factors

    if (factors := regression([1, 0, 0], [1, 0.5, 1]))[0] < _LEAST_SCALE:
        factors = regression([_LEAST_SCALE, 0, 0], [1e9, 0.5, 1])
    return Calibration(*(factors * units).tolist())


def _sigmoid(logits: Floats | Doubles) -> Doubles:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float64)

"""Turning an SVM's scores into probabilities, by a scale that is fitted on held-out lines (Platt 1999).

The scale minimises the log loss of the event that users filter on: that a predicted label is right.
"""

import itertools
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
_PREDICTIONS = 3
"""The number of a line's labels that count where each has its own probability."""
_USUAL_SCALE = 2.0
"""About the logit for a margin of 1. It decides where there are only a few lines to fit on."""
_ROUNDS = 9
_LEAST_PROBABILITY = 1e-4
"""The limit on what one wrongly labelled line can cost."""


class Calibration(NamedTuple):
    """A logit is `scale` times the score, plus `shift` times the share of words among the line's rows.

    fastText's model has no bias. But adding a constant to every word's row comes close to one.
    """

    scale: float
    shift: float


class Sample(NamedTuple):
    """Predictions for held-out lines, with a row for each."""

    scores: Floats
    """Those that the probability depends on: the best of a softmax, the turns on a tree's path, or the label's own."""
    is_right: NDArray[np.bool_]
    word_shares: Doubles
    """The factor of `Calibration.shift`, or 0 if the model cannot have one."""
    margin_scales: Doubles
    """The factor that turns the line's scores into the margins of training."""

    @classmethod
    def of(
        cls, loss: Loss, scores: Floats, is_label: NDArray[np.bool_], word_shares: Doubles, margin_scales: Doubles
    ) -> "Sample":
        """Return the sample of some lines, given their `scores` for every output row."""
        lines = np.arange(len(scores))
        if loss.name == "hs":
            depths = range(1, loss.paths.shape[1])
            turns = (_turn(loss.paths, depth, scores, lines[:, None], margin_scales[:, None]) for depth in depths)
            best = sum(np.logaddexp(0, -_USUAL_SCALE * turn) for turn in turns).argmin(axis=1)  # type: ignore[union-attr]
            path = np.column_stack([_turn(loss.paths[best], depth, scores, lines, 1) for depth in depths])
            return cls(path, is_label[lines, best], 0 * word_shares, margin_scales)
        if loss.name == "softmax":
            falling, bounds = -np.sort(-scores, axis=1), _group_bounds(scores.shape[1])
            means = np.add.reduceat(falling - falling[:, :1], bounds[:-1], axis=1) / np.diff(bounds)
            return cls(means.astype(np.float32), is_label[lines, scores.argmax(axis=1)], 0 * word_shares, margin_scales)
        best = np.argsort(-scores, axis=1)[:, :_PREDICTIONS]
        scores, is_right = scores[lines[:, None], best], is_label[lines[:, None], best]
        repeated = (np.repeat(each, best.shape[1]) for each in (word_shares, margin_scales))
        return cls(scores.reshape(-1, 1), is_right.ravel(), *repeated)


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
    """Return the calibration that fits the samples best, by a search on an ever finer grid."""
    if not samples:
        return Calibration(1.0, 0.0)
    scores, is_right, word_shares, margin_scales = map(np.concatenate, zip(*samples, strict=True))
    usual, sizes = _USUAL_SCALE * float(np.median(margin_scales)), np.diff(_group_bounds(labels))

    def cost(point: tuple[float, float]) -> float:
        logits = usual * math.exp(point[0]) * scores
        if loss == "softmax":
            chances = 1 / (np.exp(np.maximum(logits, -30)) * sizes).sum(axis=1)
        else:
            chances = (0.5 + 0.5 * np.tanh((logits + point[1] * word_shares[:, None]) / 2)).prod(axis=1)
        likelihoods = np.maximum(np.where(is_right, chances, 1 - chances), _LEAST_PROBABILITY)
        return float(point[0] ** 2 + point[1] ** 2 / 4 - np.log(likelihoods).sum())

    best, shifts = (0.0, 0.0), (0, -2, -1, 1, 2) if word_shares.any() else (0,)
    for step in 0.6 ** np.arange(_ROUNDS):
        moves = itertools.product((0, -1, -0.5, 0.5, 1), shifts)
        best = min([(best[0] + step * one, best[1] + step * other) for one, other in moves], key=cost)
    return Calibration(usual * math.exp(best[0]), float(best[1]))

"""Where the words of a map go, and where their labels fit."""

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats
from w2v.vectors.search import unit

Points = NDArray[np.float64]

_ROUNDS = 300
_DOT_RADIUS = 4.0
_DIRECTIONS = 16


def project(vectors: Floats) -> Points:
    """Points in the unit square whose distances are near to those between the unit vectors.

    The two principal axes alone pile each group of neighbours on one spot. They are only the start here, for
    multidimensional scaling by stress majorisation, which opens the groups up.
    """
    centred = unit(vectors).astype(np.float64)
    centred -= centred.mean(axis=0)
    wanted = _distances(centred)
    left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    points = np.zeros((len(vectors), 2))
    points[:, : len(sizes)] = (left * sizes)[:, :2]
    for _ in range(_ROUNDS):
        actual = _distances(points)
        ratios = np.divide(wanted, actual, out=np.zeros_like(actual), where=actual > 1e-6)
        points = (ratios.sum(axis=1)[:, None] * points - ratios @ points) / len(points)
    spans = np.ptp(points, axis=0)
    middles = points.min(axis=0) + spans / 2
    scaled: Points = 0.5 + (points - middles) / max(spans.max(), 1e-6)
    return scaled


def _distances(points: Points) -> Points:
    squares = (points**2).sum(axis=1)
    distances: Points = np.sqrt(np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0))
    return distances


def place_labels(dots: Points, sizes: Points) -> Points:
    """The centre of each label, as near its dot as it can be without covering a dot or an earlier label.

    Dots, and the labels' widths and heights, are in typographic points. The search goes outwards until there is
    room, so labels never overlap, however many there are.
    """
    angles = np.array(
        sorted(np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS, key=lambda angle: abs(np.sin(2 * angle)))
    )
    outwards = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    to_edge = outwards / np.abs(outwards).max(axis=1, keepdims=True)
    centres, halves = dots, np.full_like(dots, _DOT_RADIUS)
    for dot, half in zip(dots, sizes / 2, strict=True):
        gap = _DOT_RADIUS + 0.5
        while True:
            places = dot + to_edge * (half + gap)
            free = (np.abs(places[:, None] - centres) >= half + halves).any(axis=2).all(axis=1)
            if free.any():
                break
            gap *= 1.25
        centres, halves = np.vstack([centres, places[free.argmax()]]), np.vstack([halves, half])
    return centres[len(dots) :]

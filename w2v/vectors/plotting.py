"""Drawing a map of words, or loss curves."""

import warnings
from collections.abc import Mapping, Sequence
from typing import BinaryIO

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from w2v.arrays import Floats
from w2v.errors import Error
from w2v.vectors.fonts import drawable, fonts_for, refuse_missing_letters
from w2v.vectors.search import unit
from w2v.vectors.word_vectors import Query, WordVectors, answer, unknown_words

Points = NDArray[np.float64]

_ROUNDS = 300
_DOT_RADIUS = 4.0
_DIRECTIONS = 16
COLOURS = ("#1f5fa8", "#c2480a", "#1d7a3a", "#8a3fa0", "#b0263f", "#0b7a85", "#7a5a12", "#555555")
_POINTS_PER_INCH = 72
_LABEL_MARGIN = 3
_FAR_FROM_DOT = 9
_CURVE_TITLES = {"loss": "training", "valid_loss": "validation"}


def words_to_draw(vectors: WordVectors, words: Sequence[str]) -> list[str]:
    """Return each of `words` that has a vector, once, and warn of the others."""
    unknown = unknown_words(vectors, words)
    known = [word for word in dict.fromkeys(words) if word not in unknown]
    if not known:
        raise Error("none of the words has a vector, so there is nothing to draw")
    return known


def word_map(vectors: WordVectors, words: Sequence[str], top: int, font: str | None = None) -> Figure:
    """Return a map that shows `words` in bold, each in one colour with its `top` neighbours."""
    groups = _groups(vectors, words, top)
    side = _POINTS_PER_INCH * max(5.0, 0.95 * len(groups) ** 0.5)
    # One unit of the axes is one typographic point, so labels can be measured and placed in the same units.
    figure = Figure(figsize=(side / _POINTS_PER_INCH,) * 2, dpi=_POINTS_PER_INCH)
    renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, side), ylim=(0, side))
    axes.set_axis_off()
    dots = side * project(np.array([vectors[word] for word in groups]))
    colours = [COLOURS[group % len(COLOURS)] for group in groups.values()]
    areas = [40 if word in words else 14 for word in groups]
    axes.scatter(dots[:, 0], dots[:, 1], areas, colours, linewidths=0, clip_on=False)
    texts = [drawable(word) for word in groups]
    fonts = fonts_for("".join(texts), font)
    labels = [
        axes.text(
            0, 0, text, color=colour, ha="center", va="center", family=fonts, parse_math=False, usetex=False,
            size=12 if word in words else 10, weight="bold" if word in words else "normal",
        )
        for word, text, colour in zip(groups, texts, colours, strict=True)
    ]  # fmt: skip
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        sizes = np.array([label.get_window_extent(renderer).size for label in labels]) + _LABEL_MARGIN
    for label, dot, centre, size in zip(labels, dots, place_labels(dots, sizes), sizes, strict=True):
        label.set_position(centre)
        edge = np.clip(dot, centre - size / 2, centre + size / 2)
        if np.linalg.norm(edge - dot) > _FAR_FROM_DOT:
            axes.plot(*np.transpose([dot, edge]), color=label.get_color(), linewidth=0.5, alpha=0.5, clip_on=False)
    return figure


def loss_curve(runs: Mapping[str, Mapping[str, Mapping[float, float]]], font: str | None = None) -> Figure:
    """Return a chart of the named `runs`, each of which has curves that give a loss by epoch."""
    figure = Figure(figsize=(6.4, 4))
    axes = figure.add_subplot(xlabel="epoch", ylabel="loss")
    titles = []
    for run, (name, curves) in enumerate(runs.items()):
        for number, (key, losses) in enumerate(curves.items()):
            colour, style = (run, "o--" if number else "o-") if len(runs) > 1 else (number, "o-")
            axes.plot(list(losses), list(losses.values()), style, markersize=3, color=COLOURS[colour % len(COLOURS)])
            titles.append(f"{drawable(name)}, {_CURVE_TITLES[key]}" if len(runs) > 1 else _CURVE_TITLES[key])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    legend = axes.legend(axes.lines, titles, frameon=False, prop={"family": fonts_for("".join(titles), font)})
    for label in legend.get_texts():
        label.set_parse_math(False)
    return figure


def write_picture(stream: BinaryIO, figure: Figure, format: str) -> None:
    """Write a figure as `png` or `svg`. An SVG keeps its words as text, and one figure always gives the same bytes."""
    if format == "png":
        refuse_missing_letters(figure)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "w2v"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(stream, format=format, dpi=144, bbox_inches="tight", pad_inches=0.2, metadata={"Date": None})


def _groups(vectors: WordVectors, words: Sequence[str], top: int) -> dict[str, int]:
    """Map each word to show to the index of the first of `words` that it is, or is a neighbour of."""
    groups = {word: number for number, word in enumerate(words)}
    for number, results in enumerate(answer(vectors, [Query.sum([word]) for word in words], top) if top else []):
        for word, _ in results:
            groups.setdefault(word, number)
    return groups


def project(vectors: Floats) -> Points:
    """Return points in the unit square whose distances approximate those between the unit vectors.

    The two principal axes alone pile each group of neighbours on one spot. They are only the start here, for
    multidimensional scaling by stress majorisation (de Leeuw 1977), which spreads the groups out.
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
    """Return the centre of each label, as near its dot as it can be without covering a dot or an earlier label.

    Dots, and the labels' widths and heights, are in typographic points. The search goes outwards until it finds a
    free spot, so labels never overlap, however many there are.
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
            candidates = dot + to_edge * (half + gap)
            free = (np.abs(candidates[:, None] - centres) >= half + halves).any(axis=2).all(axis=1)
            if free.any():
                break
            gap *= 1.25
        centres, halves = np.vstack([centres, candidates[free.argmax()]]), np.vstack([halves, half])
    return centres[len(dots) :]

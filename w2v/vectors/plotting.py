"""Drawing a map of words, or a loss curve. No other module imports Matplotlib."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import BinaryIO

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Floats
from w2v.errors import Error
from w2v.vectors.search import unit
from w2v.vectors.word_vectors import Query, WordVectors, answer, unknown_words

Points = NDArray[np.float64]

_ROUNDS = 300
_DOT_RADIUS = 4.0
_DIRECTIONS = 16
_COLOURS = ("#1f5fa8", "#c2480a", "#1d7a3a", "#8a3fa0", "#b0263f", "#0b7a85", "#7a5a12", "#555555")
_FONT = "DejaVu Sans"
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


def word_map(vectors: WordVectors, words: Sequence[str], top: int) -> Figure:
    """Return a map that shows `words` in bold, each in one colour with its `top` neighbours."""
    groups = _groups(vectors, words, top)
    side = _POINTS_PER_INCH * max(5.0, 0.95 * len(groups) ** 0.5)
    # One unit of the axes is one typographic point, so labels can be measured and placed in the same units.
    figure = Figure(figsize=(side / _POINTS_PER_INCH,) * 2, dpi=_POINTS_PER_INCH)
    renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, side), ylim=(0, side))
    axes.set_axis_off()
    dots = side * project(np.array([vectors[word] for word in groups]))
    colours = [_COLOURS[group % len(_COLOURS)] for group in groups.values()]
    areas = [40 if word in words else 14 for word in groups]
    axes.scatter(dots[:, 0], dots[:, 1], areas, colours, linewidths=0, clip_on=False)
    texts = [_printable(word) for word in groups]
    fonts = _fonts_for("".join(texts))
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


def loss_curve(curves: Mapping[str, Mapping[float, float]]) -> Figure:
    """Return a chart with a line for each of `curves`, which give the loss by epoch."""
    figure = Figure(figsize=(6.4, 4))
    axes = figure.add_subplot(xlabel="epoch", ylabel="loss")
    for (key, losses), colour in zip(curves.items(), _COLOURS, strict=False):
        axes.plot(list(losses), list(losses.values()), "o-", markersize=3, color=colour, label=_CURVE_TITLES[key])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def write_picture(stream: BinaryIO, figure: Figure, format: str) -> None:
    """Write a figure as `png` or `svg`. An SVG keeps its words as text, and one figure always gives the same bytes."""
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


def _printable(word: str) -> str:
    """Spell out the characters that no picture can show, or that XML cannot hold."""
    return report.printable(word).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def _fonts_for(text: str) -> list[str]:
    """Return the name of Matplotlib's own font, and then those of installed ones for the letters that it lacks."""
    fonts, missing = [], set(map(ord, text))
    for font in _installed_fonts():
        with suppress(OSError, RuntimeError):  # Some, such as colour emoji, cannot be opened.
            covered = missing.intersection(font_manager.get_font(font.fname).get_charmap())
            if covered and not font.name.startswith("Last Resort"):  # That one has a box for every letter.
                fonts.append(font.name)
                missing -= covered
        if not missing:
            return fonts
    letters = "".join(map(chr, sorted(missing)[:10]))
    report.warning(f"no installed font has {letters}, so a PNG shows boxes; install one, such as Noto, or write an SVG")
    return fonts or [_FONT]


def _installed_fonts() -> Iterator[font_manager.FontEntry]:
    """Yield the fonts that Matplotlib has listed, and then those installed since, as it never renews its list."""
    manager = font_manager.fontManager
    listed = list(manager.ttflist)
    yield from _plainest_first(listed)
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in listed}):
        with suppress(OSError, RuntimeError, ValueError):  # The file is no font that Matplotlib can use.
            manager.addfont(path)
    yield from _plainest_first(manager.ttflist[len(listed) :])


def _plainest_first(fonts: Sequence[font_manager.FontEntry]) -> list[font_manager.FontEntry]:
    """Return the upright fonts of regular or medium weight. Some fonts for Chinese come only in medium."""
    plain = [font for font in fonts if font.weight in (400, 500) and font.style == "normal"]
    return sorted(plain, key=lambda font: (font.name != _FONT, font.weight, font.name, font.fname))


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

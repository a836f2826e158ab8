"""The confusion matrix of a test, which has a row for each true label and a column for each predicted one."""

import csv
import io
from collections import Counter
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Ints
from w2v.formats.writable import spreadsheet_text
from w2v.models.classifier.predictor import Predictions, Predictor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NONE, _OTHERS = "(no label)", "(all others)"
"""These headings hold a space, which no label does."""
_MAX_DRAWN = 30
_MAX_DRAWN_LETTERS = 30
_INCHES_PER_CELL = 0.42


class ConfusionMatrix(NamedTuple):
    """The counts, with the headings of their rows and columns. A label's row and column have the same number."""

    true: list[str]
    predicted: list[str]
    counts: Ints


class Confusion:
    """How often each true label got each prediction.

    A true label counts on the diagonal if it is among its line's predictions, and otherwise in the column of the
    likeliest one. So the diagonal's share of a row is that label's recall, also for lines with several labels.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._prefix = predictor.prefix
        self._numbers = {label: number for number, label in enumerate(predictor.labels)}
        """The model's labels, followed by those that only the test has."""
        self._known = len(predictor.labels)
        self._counts = Counter[tuple[int, int]]()

    def add(self, block: bytes, found: Predictions) -> None:
        """Count the predictions for some lines."""
        lines = np.repeat(np.arange(len(found.labels)), np.diff(found.answer_offsets))
        true, likeliest = found.answers[: len(lines)], found.labels[lines, 0]
        predicted = np.where((found.labels[lines] == true[:, None]).any(axis=1), true, likeliest)
        is_known = true < self._known
        self._counts.update(zip(true[is_known].tolist(), predicted[is_known].tolist(), strict=True))
        texts = [] if is_known.all() else block.split(b"\n")
        for line in np.unique(lines[~is_known]).tolist():  # The predictor does not say which label it lacks.
            for label in (token for token in texts[line].split() if token.startswith(self._prefix)):
                if (number := self._numbers.setdefault(label, len(self._numbers))) >= self._known:
                    self._counts[number, found.labels.item(line, 0)] += 1

    def matrix(self, most: int | None = None) -> ConfusionMatrix:
        """Return the matrix of the labels that occur, by name. All but the `most` frequent share a row and a column."""
        true, predicted, counts = np.array([(*pair, count) for pair, count in self._counts.items()]).T
        names = [label.removeprefix(self._prefix).decode(errors="backslashreplace") for label in self._numbers]
        seen = np.union1d(true, predicted[predicted >= 0])
        kept = seen[np.argsort(-np.bincount(true, counts, len(names))[seen], kind="stable")][:most].tolist()
        kept.sort(key=lambda number: _in_natural_order(names[number]))
        rows = [names[number] for number in kept] + [_OTHERS] * (len(kept) < len(seen))
        columns = rows + [_NONE] * bool((predicted < 0).any())
        places = np.append(np.full(len(names), len(kept)), len(rows))  # The last entry serves the prediction -1.
        places[kept] = np.arange(len(kept))
        table = np.zeros((len(rows), len(columns)), np.int64)
        np.add.at(table, (places[true], places[predicted]), counts)
        return ConfusionMatrix(rows, columns, table)

    def write(self, stream: BinaryIO, format: str, font: str | None) -> None:
        """Write the matrix as `png`, `svg` or `tsv`."""
        if format == "tsv":
            _write_table(stream, self.matrix())
            return
        from w2v.vectors.plotting import write_picture

        if _OTHERS in (matrix := self.matrix(_MAX_DRAWN)).true:
            report.summary(f"The picture shows the {_MAX_DRAWN} most frequent labels; a .tsv has all")
        write_picture(stream, _picture(matrix, font), format)


def _in_natural_order(name: str) -> tuple[int, str]:
    """Return a key that sorts whole numbers by their value, and after them other names by their letters."""
    return (len(name) if name.isdecimal() else 1 << 30), name.casefold()


def _write_table(stream: BinaryIO, matrix: ConfusionMatrix) -> None:
    writer = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerow(["true \\ predicted", *map(spreadsheet_text, matrix.predicted)])
    for name, counts in zip(matrix.true, matrix.counts, strict=True):
        writer.writerow([spreadsheet_text(name), *counts.tolist()])
    stream.write(text.getvalue().encode())


def _picture(matrix: ConfusionMatrix, font: str | None) -> "Figure":
    """Return a grid of the counts. A cell's shade is its share of its row: blue if it is right, and red if not."""
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    from w2v.vectors.fonts import drawable, fonts_for

    (rows, columns), digits = matrix.counts.shape, len(str(matrix.counts.max()))
    side = max(_INCHES_PER_CELL, 0.1 * digits, 2.5 / columns)
    figure = Figure(figsize=(side * columns, side * rows))
    axes = figure.add_axes((0, 0, 1, 1), xlabel="predicted label", ylabel="true label")
    shades = np.sqrt(matrix.counts / np.maximum(matrix.counts.sum(axis=1, keepdims=True), 1))  # Rare mistakes show.
    colours = colormaps["Reds"](shades)
    for at, name in enumerate(matrix.true):
        colours[at, at] = colormaps["Greys" if name == _OTHERS else "Blues"](shades[at, at])
    colours[matrix.counts == 0] = 1
    axes.pcolormesh(colours, edgecolors="#dddddd", linewidth=0.5)
    for row, column in np.argwhere(matrix.counts).tolist():
        colour = "white" if shades[row, column] > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, matrix.counts[row, column], ha="center", va="center", size=9, color=colour)
    names = [drawable(name) for name in matrix.predicted]
    names = [name if len(name) <= _MAX_DRAWN_LETTERS else f"{name[: _MAX_DRAWN_LETTERS - 1]}…" for name in names]
    style: dict[str, Any] = {"family": fonts_for("".join(names), font), "parse_math": False, "usetex": False}
    axes.set_xticks(np.arange(columns) + 0.5, names, rotation=45, ha="right", rotation_mode="anchor", **style)
    axes.set_yticks(np.arange(rows) + 0.5, names[:rows], **style)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure

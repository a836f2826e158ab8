"""The checks before a writer's first byte: that the values are finite, and that the format can hold the words."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple, cast

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.errors import Error
from w2v.formats import text_row
from w2v.vectors.search import blocks

_SEPARATORS = {
    "text": " \t\r\n",
    "glove": " \t\r\n",
    "binary": " \0\r\n",
    "fasttext": "\0",
    "npy": "\r\n",
    "classes": "\r\n",
}
"""The characters that can end a word in each format. Text holds most words with a space or a tab all the same."""
_FORMULA = re.compile(r"\s*(?![-+]?\d+(\.\d+)?\Z)[-+=@]")
_BLANK_LABEL = re.compile(r"[\s\ufeff]*")


class Span(NamedTuple):
    """Consecutive rows with their words."""

    words: Sequence[str]
    matrix: Floats


def refuse_infinite(words: Sequence[str], matrix: Floats) -> None:
    """Raise an error that names the first word whose vector holds NaN or infinity."""
    for rows in blocks(matrix):
        if not (finite := np.isfinite(matrix[rows])).all():
            word = words[rows.start + int(finite.all(axis=1).argmin())]
            raise Error(f"the vector of '{word}' holds NaN or infinity, so nothing is written")


def encoded(words: Sequence[str]) -> list[bytes]:
    """Return the words in UTF-8, and refuse one with a lone surrogate, which only a Python caller can pass."""
    try:
        return [word.encode() for word in words]
    except UnicodeEncodeError as error:
        raise Error(f"the word {error.object!r} is not valid Unicode, so nothing is written") from None


def spellings_for(format: str, words: Sequence[str]) -> Sequence[str | None]:
    """Return each word as `format` can hold it, or None if its row has to be left out. A change gets a warning.

    A word that would not be read back gets `_` for its separators. It is left out if it is blank, or if that spelling
    belongs to another word, whose vector must not change.
    """
    separators = _SEPARATORS[format]
    pattern, letters = re.compile(f"[{separators}]"), _letters(words)
    rows = []
    if not all(words) or any(separator in letters for separator in separators):
        rows = [row for row, word in enumerate(words) if not word or pattern.search(word)]
    if format in ("text", "glove"):
        rows = [row for row in rows if not text_row.can_hold(words[row])]
    if format == "glove":  # Any row up to the first that is sure to be written may come to start the file.
        unwritable = set(rows)
        leading = takewhile(lambda row: row in unwritable or _needs_header(words[row]), range(len(words)))
        rows = sorted(unwritable.union(leading))
    if not rows:
        return words
    spellings: list[str | None] = list(words)
    taken = set(words)
    for row in rows:
        spelling = pattern.sub("_", words[row]).replace("\ufeff", "_")
        spellings[row] = spelling if words[row].strip(separators) and spelling not in taken else None
        taken.add(spelling)
    _warn_of_changes(format, [(words[row], spellings[row]) for row in rows])
    return spellings


def projector_labels(words: Sequence[str]) -> list[str]:
    """Return a label for each word that the Embedding Projector keeps in its place.

    It drops a line that is only white space, which shifts all later labels, and takes a first line with a tab for a
    header. Labels need not differ, so no row is left out.
    """
    letters, labels = _letters(words), list(words)
    if any(separator in letters for separator in "\t\r\n"):
        labels = [re.sub("[\t\r\n]", "_", word) for word in words]
    for row, word in enumerate(words):
        if _BLANK_LABEL.fullmatch(word):
            labels[row] = " ".join(f"U+{ord(letter):04X}" for letter in word) or "(empty)"
    if changes := [(word, label) for word, label in zip(words, labels, strict=True) if word != label]:
        _warn_of_changes("projector", changes)
    return labels


def spreadsheet_text(text: str) -> str:
    """Return text for a cell of CSV or TSV, after an apostrophe if a spreadsheet would run it as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def spans_of_rows(spellings: Sequence[str | None], matrix: Floats) -> list[Span]:
    """Split the rows around those that have no spelling, so that the matrix need not be copied."""
    gaps = [-1, *(row for row, word in enumerate(spellings) if word is None), len(spellings)]
    words = cast(Sequence[str], spellings)
    return [Span(words[gap + 1 : end], matrix[gap + 1 : end]) for gap, end in pairwise(gaps)]


def _letters(words: Sequence[str]) -> str:
    """Join the words, so that one search covers them all, and refuse those that no file can hold."""
    letters = "".join(words)
    try:
        letters.encode()
    except UnicodeEncodeError:
        encoded(words)
    return letters


def _needs_header(word: str) -> bool:
    """Return whether a word is misread when it starts a file, as a byte-order mark or as a word and a value."""
    return word.startswith("\ufeff") or text_row.count_values(word.encode()) > 0


def _warn_of_changes(format: str, changes: Sequence[tuple[str, str | None]]) -> None:
    respelled = [f"{word!r} is written as {spelling!r}" for word, spelling in changes if spelling is not None]
    skipped = [f"{word!r} is skipped" for word, spelling in changes if spelling is None]
    told = [kind[0] + (f", and {len(kind) - 1:,} more" if kind[1:] else "") for kind in (respelled, skipped) if kind]
    report.warning(f"the {format} format cannot hold every word as it is: {'; '.join(told)}")

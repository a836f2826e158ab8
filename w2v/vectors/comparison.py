"""Measuring how each word's vector differs between two models (Hamilton, Leskovec and Jurafsky 2016).

Training alone moves a word, and a rare word more than a frequent one (Dubossarsky, Weinshall and Grossman 2017). So a
second run on the first corpus can serve as a baseline, which shows how much change to expect at each frequency.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from w2v.arrays import Doubles, Ints
from w2v.errors import Error
from w2v.vectors.alignment import rotation_onto, shared_rows
from w2v.vectors.search import Rows, blocks, unit
from w2v.vectors.word_vectors import WordVectors

_SMOOTHING = 0.02
"""A change is divided by the expected one plus this, so that a slight change in a very stable word does not lead."""
_SAME = 1 - 1e-6
"""Two runs never give a mean cosine above this, unless they are the same run."""


class Run(NamedTuple):
    """The vectors of one training run."""

    name: str
    vectors: WordVectors
    counts: Ints | None


class Change(NamedTuple):
    """How one word differs between two runs. Each pair has its value in the first run, and then in the second."""

    word: str
    cosine: float
    overlap: float
    """The share of its nearest neighbours that are the same."""
    expected: float | None
    """The cosine that the baseline has for words of its frequency."""
    counts: tuple[int | None, int | None]
    neighbours: tuple[list[str], list[str]]


def changes(first: Run, second: Run, top: int, baseline: Run | None = None) -> Iterator[Change]:
    """Yield the change of each shared word, the greatest first. Its `top` neighbours are shared words too."""
    rows, other_rows, cosines = _aligned_cosines(first, second)
    expected = _expected_cosines(first, rows, second, other_rows, baseline) if baseline else None
    change = 1 - cosines if expected is None else (1 - cosines) / (1 - expected + _SMOOTHING)
    words = [first.vectors.words[row] for row in rows]
    near, other_near = (
        WordVectors(words, run.vectors.matrix[kept]).neighbours(top=top)[0]
        for run, kept in ((first, rows), (second, other_rows))
    )
    for at in np.argsort(-change, kind="stable").tolist():
        before, after = ([words[row] for row in each[at].tolist()] for each in (near, other_near))
        yield Change(
            words[at],
            float(cosines[at]),
            len(set(before) & set(after)) / len(before),
            None if expected is None else float(expected[at]),
            (_count(first, rows[at]), _count(second, other_rows[at])),
            (before, after),
        )


def _aligned_cosines(first: Run, second: Run) -> tuple[Rows, Rows, Doubles]:
    """Return the rows of the shared words in each run, and their cosines once the second is rotated onto the first."""
    try:
        rotation = rotation_onto(second.vectors, first.vectors)
    except Error as error:
        raise Error(f"cannot compare {first.name} with {second.name}: {error}") from None
    rows, other_rows = shared_rows(first.vectors, second.vectors)
    cosines = np.empty(len(rows))
    for part in blocks(first.vectors.matrix[: len(rows)]):
        before, after = unit(first.vectors.matrix[rows[part]]), unit(second.vectors.matrix[other_rows[part]]) @ rotation
        cosines[part] = np.einsum("ij,ij->i", before, after, dtype=np.float64).clip(-1, 1)
    return rows, other_rows, cosines


def _expected_cosines(first: Run, rows: Rows, second: Run, other_rows: Rows, baseline: Run) -> Doubles:
    """Return for each shared word the cosine that another seed gives words of its frequency.

    That is the median in bins of similar frequency. Each run adds its own noise, so the result is the mean of what is
    expected at the word's frequency in the one and in the other. Without counts, a word's row stands for its frequency.
    """
    seed_rows, _, cosines = _aligned_cosines(first, baseline)
    if cosines.mean() > _SAME:
        raise Error(f"{baseline.name} has the same vectors as {first.name}; train the baseline with another -seed")
    has_counts = first.counts is not None and second.counts is not None

    def rarity(run: Run, rows: Rows) -> Doubles:
        return np.asarray(-np.log1p(run.counts[rows]) if has_counts and run.counts is not None else np.log1p(rows))

    rarities = rarity(first, seed_rows)
    bins = np.array_split(np.argsort(rarities, kind="stable"), max(1, int(len(rarities) ** 0.5 / 2)))
    levels, level_of_bin = np.unique([np.median(rarities[members]) for members in bins], return_inverse=True)
    medians = np.bincount(level_of_bin, [np.median(cosines[members]) for members in bins]) / np.bincount(level_of_bin)
    medians = np.minimum.accumulate(medians)  # A word that is too rare to have moved is no more reliable for that.
    before, after = (np.interp(rarity(*each), levels, medians) for each in ((first, rows), (second, other_rows)))
    return np.asarray((before + after) / 2)


def _count(run: Run, row: int) -> int | None:
    return None if run.counts is None else int(run.counts[row])

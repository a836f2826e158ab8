"""Words with their vectors: looking a word up, and finding neighbours and analogies."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import Error, UsageError
from w2v.settings.queries import Neighbours
from w2v.vectors.search import Search, unit

Composer = Callable[[str], Floats | None]
"""A function that returns a vector for a word without a row, or None if it cannot."""
Results = list[tuple[str, float]]

CACHES = ("_rows", "_search", "_speller")
"""The attributes of `WordVectors` that the first query fills."""
_MAX_EDITED_LENGTH = 40


class UnknownWord(Error, KeyError):
    """The error for a word that has no vector."""

    __str__ = Error.__str__  # KeyError would put the message in quotes.


class Query(NamedTuple):
    """A direction to search in: the sum of the unit vectors of `words`, each multiplied by its sign."""

    words: Sequence[str]
    signs: Sequence[int]
    min_cosine: float = -np.inf
    """Results need a cosine above this."""

    @classmethod
    def sum(cls, words: Sequence[str]) -> "Query":
        """Return the query for the neighbours of one word, or of the sum of several."""
        if not words:
            raise UsageError("a query needs a word")
        return cls(words, [1] * len(words))

    @classmethod
    def analogy(cls, words: Sequence[str]) -> "Query":
        """Return the query for 'a is to b as c is to what?', which is b - a + c (Mikolov, Yih and Zweig 2013)."""
        if len(words) != 3:
            raise UsageError(f"an analogy needs three words, as in 'man king woman', not {' '.join(words)!r}")
        return cls(words, (-1, 1, 1), min_cosine=0)


class Speller:
    """Suggests known words for an unknown one.

    It looks up every spelling that is one edit away, which costs the same for any size of vocabulary.
    """

    def __init__(self, rows: Mapping[str, int]) -> None:
        self._rows = rows
        self._alphabet = [letter for letter, _ in Counter("".join(islice(rows, 5000))).most_common(80)]

    def near(self, word: str, count: int = 3) -> list[str]:
        """Return up to `count` known words that `word` may be a misspelling of.

        Other casings and Unicode forms come first, then edits that keep the first letter. Ties go to the more frequent.
        """
        lower = word.lower()
        forms = {lower, word.upper(), word.title(), *(unicodedata.normalize(form, word) for form in ("NFKC", "NFD"))}
        edits = {*self._edits(word), *self._edits(lower)} if len(word) <= _MAX_EDITED_LENGTH else set()
        known = [each for each in forms | edits if each in self._rows]
        return sorted(known, key=lambda each: (each not in forms, each[:1] != lower[:1], self._rows[each]))[:count]

    def _edits(self, word: str) -> Iterator[str]:
        """Yield the word with one letter deleted, swapped with the next, inserted or replaced."""
        for cut in range(len(word) + 1):
            left, right = word[:cut], word[cut:]
            yield left + right[1:]
            yield left + right[1:2] + right[:1] + right[2:]
            for letter in self._alphabet:
                yield left + letter + right
                yield left + letter + right[1:]


class WordVectors:
    """A list of `words`, and a float32 `matrix` with a row for each. Queries assume that neither is changed."""

    def __init__(self, words: list[str], matrix: Floats, compose: Composer | None = None) -> None:
        self.words = words
        self.matrix = np.asarray(matrix, np.float32)
        self._compose = compose
        if self.matrix.ndim != 2 or len(self.matrix) != len(words):
            raise Error(f"{len(words):,} words need a matrix with as many rows, not one of shape {self.matrix.shape}")

    def __getitem__(self, word: str) -> Floats:
        """Return the word's vector. An unknown word raises a `w2v.Error` that is also a `KeyError`."""
        vector = vector_of(self, word)
        if vector is None:
            near = self._speller.near(word) if isinstance(word, str) else []
            raise UnknownWord(
                f"unknown word '{shortened(str(word))}'" + (f"; did you mean {', '.join(near)}?" if near else "")
            )
        return vector

    def __contains__(self, word: object) -> bool:
        """Return whether the word has a row of its own."""
        return word in self._rows

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def nearest(self, words: str | Sequence[str], top: int = Neighbours.top) -> Results:
        """Return the `top` (word, cosine) pairs nearest to a word or to a sum of words, best first."""
        return self._ask(Query.sum([words] if isinstance(words, str) else words), top)

    def analogy(self, a: str, b: str, c: str, top: int = Neighbours.top) -> Results:
        """Return the `top` (word, cosine) pairs that are to `c` as `b` is to `a`, best first."""
        return self._ask(Query.analogy([a, b, c]), top)

    def similarity(self, a: str, b: str) -> float:
        """Return the cosine of two words' vectors."""
        return float(np.clip(np.dot(unit(self[a]), unit(self[b])), -1, 1))

    def _ask(self, query: Query, top: int) -> Results:
        return next(answer(self, [query], Neighbours.parse({"top": top}).top))

    @cached_property
    def _rows(self) -> dict[str, int]:
        rows = dict(zip(self.words, range(len(self.words)), strict=True))
        if len(rows) < len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if rows[word] != row)
            raise Error(f"the word '{repeated}' has two rows; keep one")
        return rows

    @cached_property
    def _search(self) -> Search:
        search = Search(self.matrix)
        if len(search.not_finite):
            raise Error(f"the vector of '{self.words[search.not_finite[0]]}' holds NaN or infinity; leave it out")
        return search

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._rows)


# These are not methods, since the public `WordVectors` inherits every method of `WordVectors`.


def shortened(word: str) -> str:
    """Return a word for a message, with a very long one cut short."""
    return word if len(word) <= 100 else f"{word[:60]}... ({len(word):,} characters)"


def word_index(vectors: WordVectors, word: str) -> int | None:
    """Return the number of the word's row, or None if it has none."""
    return vectors._rows.get(word)


def vector_of(vectors: WordVectors, word: str) -> Floats | None:
    """Return a word's own vector, else a composed one, else None. Every query gets its vectors here."""
    if (row := word_index(vectors, word)) is not None:
        vector: Floats = vectors.matrix[row]
        return vector
    return vectors._compose(word) if vectors._compose and isinstance(word, str) else None


def answer(vectors: WordVectors, queries: Sequence[Query], top: int) -> Iterator[Results]:
    """Yield the results of many queries, which are searched together. They omit a query's own words and `</s>`."""
    search = vectors._search
    sums = [np.dot(query.signs, unit(np.array([vectors[word] for word in query.words]))) for query in queries]
    directions = unit(np.array(sums).reshape(len(queries), vectors.matrix.shape[1]))
    excluded = [
        [row for word in (*query.words, SENTENCE_END) if (row := word_index(vectors, word)) is not None]
        for query in queries
    ]
    for query, found in zip(queries, search.nearest(directions, excluded, top), strict=True):
        yield [(vectors.words[row], cosine) for row, cosine in zip(*found, strict=True) if cosine > query.min_cosine]


def unknown_words(vectors: WordVectors, words: Iterable[str]) -> list[str]:
    """Return those of `words` that have no vector, and warn of each with its near spellings."""
    unknown = []
    for word in dict.fromkeys(words):
        try:
            vectors[word]
        except UnknownWord as error:
            report.warning(str(error))
            unknown.append(word)
    return unknown

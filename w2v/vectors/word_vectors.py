"""Words with their vectors: looking a word up, and finding neighbours and analogies."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Doubles, Floats
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import Error, UsageError
from w2v.settings.queries import Neighbours
from w2v.vectors.search import Rows, Search, unit
from w2v.vectors.terms import Terms, Word, as_word, as_words, checked_top, is_collection, words_and_vectors

Composer = Callable[[str], Floats | None]
"""A function that returns a vector for a word without a row, or None if it cannot."""
Results = list[tuple[str, float]]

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
    offsets: Sequence[Floats] = ()
    """Further vectors of the sum, which belong to no word."""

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
    """A list of `words`, and a float32 `matrix` with a row for each. Queries assume that neither is changed.

    A word in a query is a string, or any other token that training takes, such as an integer id.
    """

    def __init__(self, words: list[str], matrix: Floats, compose: Composer | None = None) -> None:
        self.words = words
        self.matrix = np.asarray(matrix, np.float32)
        self._compose = compose
        if self.matrix.ndim != 2 or len(self.matrix) != len(words):
            raise Error(f"{len(words):,} words need a matrix with as many rows, not one of shape {self.matrix.shape}")

    def __getitem__(self, word: Word | Sequence[Word] | NDArray[Any]) -> Floats:
        """Return a word's vector, or a matrix for a list of words.

        An unknown word's `w2v.Error` is a `KeyError` too.
        """
        if is_collection(word):
            return np.array([self[each] for each in as_words(word)], np.float32).reshape(-1, self.matrix.shape[1])
        vector = vector_of(self, as_word(word))
        if vector is None:
            raise self._unknown(as_word(word))
        return vector

    def __contains__(self, word: object) -> bool:
        """Return whether the word has a row of its own."""
        try:
            return as_word(word) in self._rows
        except Error:
            return False

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def index(self, word: Word) -> int:
        """Return the number of the word's row."""
        if (row := word_index(self, as_word(word))) is None:
            raise self._unknown(as_word(word))
        return row

    def nearest(
        self, words: Terms, top: int = Neighbours.top, *, minus: Terms = (), among: Iterable[Word] | None = None
    ) -> Results:
        """Return the `top` (word, cosine) pairs nearest to a word, a vector, or the sum of several, best first.

        `minus` are subtracted from that sum, and `among` limits the results to those words.
        """
        (added, plus), (taken, less) = (words_and_vectors(terms, self.matrix.shape[1]) for terms in (words, minus))
        if not (added or plus or taken or less):
            raise UsageError("a query needs a word")
        signs = [1] * len(added) + [-1] * len(taken)
        return self._ask(Query(added + taken, signs, offsets=plus + [-vector for vector in less]), top, among)

    def analogy(
        self, a: Word, b: Word, c: Word, top: int = Neighbours.top, *, among: Iterable[Word] | None = None
    ) -> Results:
        """Return the `top` (word, cosine) pairs that are to `c` as `b` is to `a`, best first."""
        return self._ask(Query.analogy(as_words([a, b, c])), top, among)

    def similarity(self, a: Word, b: Word) -> float:
        """Return the cosine of two words' vectors."""
        return float(np.clip(np.dot(unit(self[as_word(a)]), unit(self[as_word(b)])), -1, 1))

    def neighbours(self, words: Iterable[Word] | None = None, top: int = 20) -> tuple[Rows, Floats]:
        """Return the rows and the cosines of the `top` neighbours of these words, or of all, as two matrices.

        A word with fewer neighbours, such as one whose vector is zero, has row -1 and a cosine of NaN for the rest.
        """
        asked = None if words is None else as_words(words)
        top = min(checked_top(top), max(len(self) - 1 - (SENTENCE_END in self), 0))
        shape = (len(self) if asked is None else len(asked), top)
        rows, cosines, done = np.empty(shape, np.intp), np.empty(shape, np.float32), 0
        for found, scores in all_neighbours(self, asked, top) if top else ():
            rows[done : done + len(found)], cosines[done : done + len(found)] = found, scores
            done += len(found)
        return rows, cosines

    def _ask(self, query: Query, top: int, among: Iterable[Word] | None) -> Results:
        candidates = None if among is None else subset(self, as_words(among))
        return next(answer(self, [query], checked_top(top), candidates))

    def _unknown(self, word: str) -> UnknownWord:
        near = self._speller.near(word)
        return UnknownWord(f"unknown word '{shortened(word)}'" + (f"; did you mean {', '.join(near)}?" if near else ""))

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


# These are not methods, since the public `Embeddings` inherits every method of `WordVectors`.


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
    return vectors._compose(word) if vectors._compose else None


def subset(vectors: WordVectors, words: Iterable[str], item: str = "item of among") -> WordVectors:
    """Return the vectors of those of `words` that have a row, in their old order, and warn of the others.

    If none has a row, that is an error, which calls each of `words` an `item`.
    """
    rows = {word: word_index(vectors, word) for word in words}
    known = sorted(row for row in rows.values() if row is not None)
    if unknown := [word for word, row in rows.items() if row is None]:
        if not known:
            raise Error(f"no {item} is a known word, such as '{shortened(unknown[0])}'; each has to be one word")
        report.warning(f"{len(unknown):,} of the words to choose among are unknown, such as '{shortened(unknown[0])}'")
    return WordVectors([vectors.words[row] for row in known], vectors.matrix[known])


def answer(
    vectors: WordVectors, queries: Sequence[Query], top: int, among: WordVectors | None = None
) -> Iterator[Results]:
    """Yield the results of many queries, which are searched together. They omit a query's own words and `</s>`."""
    among = vectors if among is None else among
    search = among._search
    sums = [
        np.dot(
            [*query.signs, *[1] * len(query.offsets)],
            unit(np.array([*map(vectors.__getitem__, query.words), *query.offsets])),
        )
        for query in queries
    ]
    directions = unit(np.array(sums).reshape(len(queries), vectors.matrix.shape[1]))
    excluded = [known_rows(among, (*query.words, SENTENCE_END)) for query in queries]
    for query, found in zip(queries, search.nearest(directions, excluded, top), strict=True):
        yield [(among.words[row], cosine) for row, cosine in zip(*found, strict=True) if cosine > query.min_cosine]


def all_neighbours(
    vectors: WordVectors, words: Sequence[str] | None, top: int, among: WordVectors | None = None
) -> Iterator[tuple[Rows, Doubles]]:
    """Yield the neighbours of `words`, or of all words, in blocks as `Search.neighbours` does.

    They are rows of `among`.
    """
    among = vectors if among is None else among
    asked = vectors.matrix if words is None else vectors[words]
    own = np.array([among._rows.get(word, -1) for word in (vectors.words if words is None else words)], np.intp)
    done = 0
    with report.meter("Searching", len(own)) as meter:
        for rows, cosines in among._search.neighbours(asked, own, known_rows(among, [SENTENCE_END]), top):
            yield rows, cosines
            meter.update(done := done + len(rows))


def known_rows(vectors: WordVectors, words: Iterable[str]) -> list[int]:
    """Return the rows of those of `words` that have one."""
    return [row for word in words if (row := word_index(vectors, word)) is not None]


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

"""Words with their vectors: what training returns, loading gives, and every query asks."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from w2v.arrays import Floats
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import Error, UsageError
from w2v.settings.queries import Neighbours, Saving
from w2v.vectors.search import Search, unit
from w2v.vectors.spelling import Speller

Composer = Callable[[str], Floats | None]
"""Makes up the vector of a word that has no row, if it can."""
Results = list[tuple[str, float]]

_CACHES = ("_rows", "_search", "_speller")


class UnknownWord(Error, KeyError):
    __str__ = Error.__str__  # KeyError would put the message in quotes.


class Query(NamedTuple):
    """The direction of the unit vectors of `words`, each added with its sign."""

    words: Sequence[str]
    signs: Sequence[int]
    above: float = -np.inf
    """Results need a cosine above this."""

    @classmethod
    def sum(cls, words: Sequence[str]) -> "Query":
        if not words:
            raise UsageError("a query needs a word")
        return cls(words, [1] * len(words))

    @classmethod
    def analogy(cls, words: Sequence[str]) -> "Query":
        if len(words) != 3:
            raise UsageError(f"an analogy needs three words, as in 'man king woman', not {' '.join(words)!r}")
        return cls(words, (-1, 1, 1), above=0)


class Embeddings:
    """`words`, and a float32 `matrix` with a row for each. Queries assume that neither is changed."""

    __module__ = "w2v"  # A pickle then has the public name, which stays when modules move.

    def __init__(self, words: list[str], matrix: Floats, compose: Composer | None = None) -> None:
        self.words = words
        self.matrix = np.asarray(matrix, np.float32)
        self._compose = compose
        if self.matrix.ndim != 2 or len(self.matrix) != len(words):
            raise Error(f"{len(words):,} words need a matrix with as many rows, not one of shape {self.matrix.shape}")

    def __getitem__(self, word: str) -> Floats:
        """The word's vector. An unknown word raises a `w2v.Error` that is also a `KeyError`."""
        vector = vector_of(self, word)
        if vector is None:
            near = self._speller.near(word) if isinstance(word, str) else []
            raise UnknownWord(
                f"unknown word '{shortened(str(word))}'" + (f"; did you mean {', '.join(near)}?" if near else "")
            )
        return vector

    def __contains__(self, word: object) -> bool:
        """Whether the word has a row of its own."""
        return word in self._rows

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __repr__(self) -> str:
        return f"<Embeddings of {len(self):,} words, size {self.matrix.shape[1]}>"

    def __getstate__(self) -> dict[str, Any]:
        """Give a pickle the model as the bytes of a native file, which every later version opens."""
        from w2v.formats.model import Model
        from w2v.formats.model_file import to_bytes

        state = {name: value for name, value in vars(self).items() if name not in _CACHES}
        if isinstance(model := self._compose, Model):
            in_model = {"words": model.words, "matrix": model.vectors, "_compose": model}
            state = {
                name: value for name, value in state.items() if name not in in_model or value is not in_model[name]
            }
            state["native_model"] = to_bytes(model)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        from w2v.formats.model_file import from_bytes

        if "native_model" in state:
            vars(self).update(vars(from_bytes(state["native_model"]).embeddings()))
        vars(self).update({name: value for name, value in state.items() if name not in (*_CACHES, "native_model")})

    def __copy__(self) -> "Embeddings":
        """Share the words, the matrix and the model. Without this, a shallow copy would be made as a pickle is."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def nearest(self, words: str | Sequence[str], top: int = Neighbours.top) -> Results:
        """The `top` (word, cosine) pairs nearest to a word or to a sum of words, best first."""
        return self._ask(Query.sum([words] if isinstance(words, str) else words), top)

    def analogy(self, a: str, b: str, c: str, top: int = Neighbours.top) -> Results:
        """`a` is to `b` as `c` is to these (word, cosine) pairs, best first."""
        return self._ask(Query.analogy([a, b, c]), top)

    def similarity(self, a: str, b: str) -> float:
        """The cosine of two words."""
        return float(np.clip(np.dot(unit(self[a]), unit(self[b])), -1, 1))

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the vectors as `w2v convert` does: in `format`, or in the one that the suffix stands for."""
        from w2v.formats.output import Outputs
        from w2v.formats.saving import VectorOutput

        with Outputs() as outputs:
            VectorOutput(outputs, os.fspath(path), Saving.parse({"format": format}).format).write(self)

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


# These serve the commands. They are not methods, so that the class shows the public API and no more.


def shortened(word: str) -> str:
    """Cut a very long token to what a message has room for."""
    return word if len(word) <= 100 else f"{word[:60]}... ({len(word):,} characters)"


def word_index(embeddings: Embeddings, word: str) -> int | None:
    return embeddings._rows.get(word)


def vector_of(embeddings: Embeddings, word: str) -> Floats | None:
    """A word's own vector, else a composed one, else none. Every query gets its vectors here."""
    if (row := word_index(embeddings, word)) is not None:
        vector: Floats = embeddings.matrix[row]
        return vector
    return embeddings._compose(word) if embeddings._compose and isinstance(word, str) else None


def answer(embeddings: Embeddings, queries: Sequence[Query], top: int) -> Iterator[Results]:
    """The results of many queries, found together. A query's own words and `</s>` are never among them."""
    search = embeddings._search
    sums = [np.dot(query.signs, unit(np.array([embeddings[word] for word in query.words]))) for query in queries]
    directions = unit(np.array(sums).reshape(len(queries), embeddings.matrix.shape[1]))
    excluded = [
        [row for word in (*query.words, SENTENCE_END) if (row := word_index(embeddings, word)) is not None]
        for query in queries
    ]
    for query, found in zip(queries, search.nearest(directions, excluded, top), strict=True):
        yield [(embeddings.words[row], cosine) for row, cosine in zip(*found, strict=True) if cosine > query.above]

"""What a Python caller may pass as the words of a query, and the errors for everything else."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats
from w2v.corpus.blocks import spelled
from w2v.errors import UsageError
from w2v.settings.queries import Neighbours

Word = Hashable
"""A string, or any other token that training takes, such as an integer id."""
Terms = Word | NDArray[Any] | Iterable[Word | NDArray[Any]]
"""A word, a vector, or several of either."""


def as_word(token: object) -> str:
    """Return the word that training makes of a token."""
    return token if isinstance(token, str) else spelled(token, "the query")


def is_collection(value: object) -> bool:
    """Return whether `value` holds several tokens, and is not one itself."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0


def as_words(tokens: Any) -> list[str]:
    """Return the words of one token, or of several."""
    return [as_word(token) for token in (tokens if is_collection(tokens) else [tokens])]


def words_and_vectors(terms: Any, size: int) -> tuple[list[str], list[Floats]]:
    """Sort terms into words and vectors. Only floats make a vector, so a list of integers is a list of ids."""
    items = list(terms) if is_collection(terms) else [terms]
    if items and all(isinstance(item, float | np.floating) for item in items):
        items = [items]
    vectors = [_as_vector(item, size) for item in items if is_collection(item)]
    return [as_word(item) for item in items if not is_collection(item)], vectors


def _as_vector(values: Any, size: int) -> Floats:
    try:
        vector = np.asarray(values, np.float32)
    except (TypeError, ValueError):
        raise UsageError("a query is a word, a vector, or a flat list of them, not a list of lists of words") from None
    if vector.shape != (size,):
        raise UsageError(f"a vector in a query needs {size} numbers, and this one has the shape {vector.shape}")
    if not np.isfinite(vector).all():
        raise UsageError("a vector in the query holds NaN or infinity")
    return vector


def checked_top(top: object) -> int:
    """Return the number of results that a caller asks for."""
    return Neighbours.parse({"top": top}).top

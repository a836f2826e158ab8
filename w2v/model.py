"""A trained model of any kind. Training and every reader return one, and every writer takes one."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Floats, Ids, Ints
from w2v.corpus.blocks import LONGEST_WORD_BYTES
from w2v.corpus.ngrams import ngram_hash, ngrams
from w2v.errors import Error
from w2v.settings.fasttext import LABEL_PREFIX
from w2v.text.tokenizer import Pipeline, Rules
from w2v.vectors.search import Rows, blocks
from w2v.vectors.word_vectors import WordVectors, shortened

CLASSIFIER = "supervised"
"""The `kind` of a classifier. It is named here because fastText's file format holds classifiers too."""


class LazyArray(Protocol):
    """An array that stays in its file until it is used. Indexing reads only the rows asked for."""

    @property
    def dtype(self) -> np.dtype[Any]: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def nbytes(self) -> int: ...

    @property
    def whole(self) -> NDArray[Any]:
        """All rows, which are read once and then kept."""

    def __getitem__(self, rows: slice | Rows) -> NDArray[Any]: ...

    def check(self) -> None:
        """Refuse the array if any of it is damaged, without holding it in memory."""


Array = NDArray[Any] | LazyArray


class Derived:
    """The `LazyArray` of a float32 matrix that is computed when it is first used."""

    dtype: np.dtype[Any] = np.dtype(np.float32)

    def __init__(self, shape: tuple[int, ...], compute: Callable[[], Floats]) -> None:
        self.shape, self._compute = shape, compute

    @property
    def nbytes(self) -> int:
        return 4 * math.prod(self.shape)

    @cached_property
    def whole(self) -> Floats:
        return self._compute()

    def __getitem__(self, rows: slice | Rows) -> Floats:
        return self.whole[rows]

    def check(self) -> None:
        """Do nothing, since what it is made from is checked."""


class LazyArrays(Mapping[str, NDArray[Any]]):
    """A loaded model's arrays by name. Each is read whole when it is first looked up."""

    def __init__(self, unread: Mapping[str, Array]) -> None:
        self.unread = unread

    def __getitem__(self, name: str) -> NDArray[Any]:
        array = self.unread[name]
        return array if isinstance(array, np.ndarray) else array.whole

    def __contains__(self, name: object) -> bool:
        return name in self.unread

    def __iter__(self) -> Iterator[str]:
        return iter(self.unread)

    def __len__(self) -> int:
        return len(self.unread)


@dataclass(frozen=True)
class Model:
    """A vocabulary, the settings of the run, and named arrays. docs/formats.md lists the arrays of each kind."""

    words: list[str]
    counts: Ints
    settings: Mapping[str, Any]
    """The training flags, with the kind under `model`. Plain vectors have none."""
    arrays: Mapping[str, NDArray[Any]]
    """What was learned. A kind that gives word vectors has them under `vectors`, with a row for each word."""
    run: Mapping[str, Any] | None = None
    """In a checkpoint, the position in the run."""
    name: str = "the model"
    """What messages call the model. A loaded one has the name of its file."""
    format: str | None = None
    """The format of the file that the model was loaded from."""
    mapped: Mapping[str, Any] | None = None
    """If the model's file is mapped, what another process needs to map it too. A pickle holds this and no array."""

    @staticmethod
    def of_vectors(words: list[str], matrix: Floats) -> "Model":
        """Return the model of plain vectors, which has no settings, and 0 for every count."""
        return Model(words, np.zeros(len(words), np.int64), {}, {"vectors": matrix})

    @property
    def kind(self) -> str:
        """What trained the model, such as `word2vec`, `glove` or `lsa`, or `vectors` if that is not recorded."""
        return str(self.settings.get("model", "vectors"))

    @property
    def is_classifier(self) -> bool:
        return self.kind == CLASSIFIER

    @property
    def has_dictionary(self) -> bool:
        """Whether the model keeps fastText's dictionary of bytes, as classifiers and quantized models do."""
        return "dictionary" in self.arrays

    @property
    def is_pruned(self) -> bool:
        """Whether a `-cutoff` has dropped n-grams, which then do not count towards any mean."""
        return bool(self.settings.get("pruned"))

    @property
    def has_vectors(self) -> bool:
        return "vectors" in self.arrays

    @property
    def has_subwords(self) -> bool:
        return bool(self.settings.get("maxn"))

    @property
    def vectors(self) -> Floats:
        """The word vectors. Asking a model that has none raises an `Error` that says so."""
        if not self.has_vectors:
            raise Error(f"{self.name} has no word vectors, since it is a model of the kind '{self.kind}'")
        return self.arrays["vectors"]

    @cached_property
    def tokenizer(self) -> Pipeline | None:
        """What a model that was trained with `-tokenize 1` does to every text that it is given."""
        if not (stored := self.settings.get("tokenize")):
            return None
        if stored.keys() != set(Rules._fields) or stored["language"] not in (None, "zh"):
            raise Error(f"{self.name} splits text by rules that this w2v does not know; upgrade w2v")
        return Pipeline(Rules(**stored), self.settings.get("label", LABEL_PREFIX))

    def tokenized(self, texts: Iterable[str]) -> list[str]:
        """Return each text as a line of words if the model has a `tokenizer`, and otherwise as it is."""
        return self.tokenizer.lines(texts) if self.tokenizer else list(texts)

    def word_vectors(self) -> WordVectors:
        """Return the vectors ready for queries, in which an unknown word gets the vector of its n-grams."""
        return WordVectors(self.words, self.vectors, self.compose)

    def input_vectors(self) -> WordVectors:
        """Return each word's input vector, whichever matrix `-vectors` chose."""
        if self.settings.get("vectors", "input") == "input" or "inputs" not in self.arrays:
            return self.word_vectors()
        matrix = self.compose_all(self.words) if self.has_subwords else self.arrays["inputs"]
        return WordVectors(self.words, matrix, replace(self, settings={**self.settings, "vectors": "input"}).compose)

    def unread(self, name: str) -> Array:
        """Return an array without reading it. Indexing it then reads only those rows from the model's file."""
        return self.arrays.unread[name] if isinstance(self.arrays, LazyArrays) else self.arrays[name]

    def check(self) -> None:
        """Refuse a loaded model that is damaged anywhere. Otherwise an array is checked only when it is used."""
        for array in map(self.unread, self.arrays):
            if not isinstance(array, np.ndarray):
                array.check()

    def describe(self) -> dict[str, object]:
        """Check the whole model, and return its file's format, its number of words and the size of any vectors."""
        self.check()
        size = {"size": self.vectors.shape[1]} if self.has_vectors else {}
        return {"format": self.format, "words": len(self.words), **size}

    def finished(self, input_vectors: Floats) -> "Model":
        """Return this model with the `vectors` that its `-vectors` setting asks for: input, output or their sum."""
        choice, vectors = self.settings["vectors"], input_vectors
        if choice != "input":
            vectors = self.arrays["outputs"] if choice == "output" else input_vectors + self.arrays["outputs"]
        return replace(self, arrays={"vectors": vectors, **self.arrays})

    def compose(self, word: str) -> Floats | None:
        """Return the vector of an unknown word, or None if training has touched none of its n-grams."""
        return vector if not is_overlong(word) and (vector := self.ngram_mean(word)).any() else None

    def ngram_mean(self, word: str, own_row: int | None = None) -> Floats:
        """Return the mean of a word's n-grams and of its `own_row`, if it has one (Bojanowski et al. 2017).

        As in fastText, an n-gram that training never touched counts as zeros, and a word with no n-gram gets zeros.
        """
        # N-grams have input vectors only, which lie in another space than the output vectors.
        if not self.has_subwords or self.settings.get("vectors") == "output":
            return np.zeros(self.unread("vectors").shape[1], np.float32)
        buckets = self.buckets_of(ngrams(word, *self.ngram_lengths()))
        rows = self.bucket_vectors(buckets[self.bucket_rows(buckets) >= 0] if self.is_pruned else buckets)
        if own_row is not None:
            rows = np.vstack([self.unread("inputs")[own_row : own_row + 1], rows])
        return np.asarray(rows.sum(axis=0, dtype=np.float64) / max(len(rows), 1), np.float32)

    def compose_all(self, spellings: Sequence[str]) -> Floats:
        """Return `ngram_mean` for all words at once. `spellings` are the words as they were hashed."""
        from w2v.corpus.subwords import SubwordRows, compose, ngram_buckets  # Other models do without Numba.

        inputs, words = self.unread("inputs"), np.arange(len(spellings), dtype=np.int32)
        offsets, rows = ngram_buckets(spellings, *self.ngram_lengths(), self.settings["bucket"])
        rows, offsets = np.insert(self.bucket_rows(rows), offsets[:-1], words), offsets + np.arange(len(offsets))
        ngram_counts = np.diff(offsets)
        if len(missing := np.flatnonzero(rows < 0)):
            rows, offsets = np.delete(rows, missing), offsets - np.searchsorted(missing, offsets)
        if isinstance(inputs, np.ndarray):
            vectors = compose(inputs, SubwordRows(offsets, rows))
        else:
            # Only the rows in use are read. Each mean replaces its word's own row, and the other rows are then freed.
            is_used = np.zeros(inputs.shape[0], np.bool_)
            is_used[rows] = True
            vectors = np.require(inputs[np.flatnonzero(is_used)], requirements=["OWNDATA", "C_CONTIGUOUS"])
            places = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
            for block in blocks(vectors[: len(words)]):
                bounds = offsets[block.start : block.stop + 1]
                parts = SubwordRows(bounds - bounds[0], places[rows[bounds[0] : bounds[-1]]])
                vectors[: len(words)][block] = compose(vectors, parts)
            vectors.resize((len(words), inputs.shape[1]), refcheck=False)
        if len(missing) and not self.is_pruned:
            vectors *= (np.diff(offsets) / ngram_counts)[:, None]
        return vectors

    def buckets_of(self, spellings: list[str]) -> Ids:
        """Return the bucket that each n-gram is hashed to."""
        return np.array([ngram_hash(each) % self.settings["bucket"] for each in spellings], np.int32)

    def ngram_vectors(self, spellings: list[str]) -> Floats:
        """Return a row for each n-gram, which is zeros if training never touched it."""
        return self.bucket_vectors(self.buckets_of(spellings))

    def bucket_vectors(self, buckets: Ids) -> Floats:
        """Return the row of each bucket, which is zeros if the model has none for it."""
        rows, inputs = self.bucket_rows(buckets), self.unread("inputs")
        vectors = np.zeros((len(buckets), inputs.shape[1]), np.float32)
        if (rows >= 0).any():
            vectors[rows >= 0] = inputs[rows[rows >= 0].astype(np.intp)]
        return vectors

    def bucket_rows(self, buckets: Ids) -> Ids:
        """Return the row of `inputs` that each bucket has, or -1."""
        if "buckets" not in self.arrays:  # Without the list, there is a row for every bucket.
            return buckets + np.int32(len(self.words))
        indices = np.searchsorted(stored := self.arrays["buckets"], buckets)
        is_stored = np.searchsorted(stored, buckets, "right") > indices
        return np.where(is_stored, len(self.words) + indices, -1).astype(np.int32)

    def ngram_lengths(self) -> tuple[int, int]:
        """Return the shortest and the longest n-gram's length, and refuse a model without subwords."""
        if not self.has_subwords:
            raise Error(f"{self.name} has no subwords; train with -maxn above 0 and -save-model")
        return self.settings["minn"], self.settings["maxn"]


def list_ngrams(word: str, minn: int, maxn: int) -> list[str]:
    """Return the n-grams that a query would use for a word. An overlong word has none, and gets a warning."""
    if is_overlong(word):
        report.warning(f"'{shortened(word)}' has no n-grams, since it is over {LONGEST_WORD_BYTES:,} bytes")
        return []
    return ngrams(word, minn, maxn)


def is_overlong(word: str) -> bool:
    """Return whether training would skip this token for its length. Such a token has no n-grams in a query either."""
    return len(word.encode(errors="replace")) > LONGEST_WORD_BYTES

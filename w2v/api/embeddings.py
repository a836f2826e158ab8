"""`w2v.Embeddings` and `w2v.load`: word vectors that can be queried, saved and pickled."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from w2v.api.tokenizer import Tokenizer, tokenizer_of
from w2v.arrays import Doubles, Floats, Ints
from w2v.corpus.blocks import file_lines, has_fields, require_collection, words_of
from w2v.errors import Error, UsageError
from w2v.formats import migrations, model_file
from w2v.formats.loading import map_again, read_vectors
from w2v.formats.output import Outputs
from w2v.formats.pairs import read_pairs
from w2v.formats.questions import read_questions
from w2v.formats.saving import Options, VectorOutput
from w2v.model import LazyArrays, Model
from w2v.models.lda.topics import TopicModel
from w2v.models.word2vec.recommending import Recommender, attention_weights
from w2v.settings.files import Saving
from w2v.settings.general import Decoding
from w2v.settings.queries import Pooling
from w2v.vectors.alignment import rotation_onto
from w2v.vectors.evaluation import (
    Pair,
    Section,
    accuracy_record,
    score_analogies,
    score_pairs,
    score_sentence_pairs,
    with_sentences,
)
from w2v.vectors.sentences import Pooler, Whitening
from w2v.vectors.terms import Word, as_word, as_words, checked_top, is_collection
from w2v.vectors.word_vectors import Composer, Query, Results, WordVectors, subset

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

Path = str | os.PathLike[str]

_SENTENCES_AT_ONCE = 1 << 16


class Embeddings(WordVectors):
    """A list of `words`, and a float32 `matrix` with a row for each. Queries assume that neither is changed.

    `compose`, if it is given, returns the vector of a word that has no row, or None.
    """

    __module__ = "w2v"  # A pickle then has the public name, which stays when modules move.

    _model: Model | None = None
    """The model that the vectors were trained or loaded with, unless they are all there is to it."""

    def __init__(self, words: list[str], matrix: Floats, compose: Composer | None = None) -> None:
        spellings = words if isinstance(words, list) and all(type(word) is str for word in words) else as_words(words)
        super().__init__(spellings, matrix, compose)
        self.matrix = np.ascontiguousarray(self.matrix)

    def __repr__(self) -> str:
        return f"<Embeddings of {len(self):,} words, size {self.matrix.shape[1]}>"

    @property
    def counts(self) -> Ints | None:
        """How often training saw each word, or None where the file does not say."""
        counts = model_of(self).counts
        return counts if counts.any() else None

    @property
    def outputs(self) -> Floats | None:
        """The output (context) vector of each word, or None where the file has none."""
        model = model_of(self)
        return model.arrays.get("outputs") if not model.is_classifier else None

    @property
    def tokenizer(self) -> Tokenizer | None:
        """How a model trained with `tokenize=True` splits texts. It then takes a string for a list of tokens."""
        return tokenizer_of(self._model) if self._model else None

    def recommend(self, words: Word | Iterable[Word], top: int = 20, *, among: Iterable[Word] | None = None) -> Results:
        """Return the `top` (word, probability) pairs that the model predicts beside these words, best first."""
        query, allowed = Query.sum(as_words(words)), None if among is None else subset(self, as_words(among))
        return next(self._recommender.recommend([query.words], checked_top(top), allowed))

    def hits(self, lines: Path | Iterable[Iterable[Word]], top: int = 20) -> dict[str, Any]:
        """Return the JSON of `w2v hits` for a file, or for lists of tokens, that the model has not seen."""
        if isinstance(lines, str | os.PathLike):
            lines = map(words_of, file_lines([file_name(lines)], Decoding()))
        token_lists = map(as_words, self._tokenized(lines))
        return self._recommender.hits(filter(None, token_lists), checked_top(top))._asdict()

    def aligned(self, to: "Embeddings | Path") -> "Embeddings":
        """Return a copy that is rotated to match `to`, as by `w2v convert -align`. It has only words and vectors."""
        target = to if isinstance(to, WordVectors) else read_vectors(file_name(to), Decoding())
        return Embeddings(list(self.words), self.matrix @ rotation_onto(self, target))

    def embed(self, token_lists: Iterable[Iterable[Word]], pooling: Literal["mean", "sif"] = "mean") -> Floats:
        """Return a matrix with a vector for each list of tokens, as `w2v vectors -sentences 1` does."""
        pooler = Pooler(self, self._whitening_for(pooling))
        sentences = self._tokenized(token_lists)
        parts = [pooler.embed(batch) for batch in iter(lambda: list(islice(sentences, _SENTENCES_AT_ONCE)), [])]
        pooler.warn_of_unknown_words()
        return parts[0] if len(parts) == 1 else np.concatenate([self.matrix[:0], *parts])

    def accuracy(self, questions: Path | Iterable[Sequence[Word]], threshold: int | None = None) -> dict[str, Any]:
        """Return the JSON of `w2v accuracy` for a file of questions, or for lists of four words."""
        if isinstance(questions, str | os.PathLike):
            sections = read_questions(os.fspath(questions))
        else:
            sections = [Section("questions", [as_words(row) for row in _rows_of(questions, 4, "four words")])]
        first = WordVectors(self.words[: checked_top(threshold)], self.matrix[:threshold]) if threshold else self
        return accuracy_record(sections, score_analogies(first, sections))

    def correlation(
        self,
        pairs: Path | Iterable[tuple[Word, Word, float]],
        *,
        column: str | int | None = None,
        sentences: bool = False,
        pooling: Literal["mean", "sif"] = "mean",
    ) -> dict[str, Any]:
        """Return the JSON of `w2v similarity` for a file of pairs, or for (word, word, score) tuples."""
        name = os.fspath(pairs) if isinstance(pairs, str | os.PathLike) else None
        if name:
            rated = read_pairs(name, None if column is None else str(column), sentences)
        else:
            rows = _rows_of(pairs, 3, "two words and a score")
            if not all(isinstance(row[2], Real) and math.isfinite(row[2]) for row in rows):
                raise UsageError("the score of each pair has to be a number")
            rated = [Pair(as_word(first), as_word(second), float(score)) for first, second, score in rows]
        if sentences and self._model:
            rated = with_sentences(self._model.tokenized, rated)
        found = (
            score_sentence_pairs(self, self._whitening_for(pooling), rated) if sentences else score_pairs(self, rated)
        )
        return {**found._asdict(), "name": name}

    def topics(self, top: int = 10) -> list[dict[str, Any]]:
        """Return a topic model's topics as the JSON of `w2v topics` has them, largest first."""
        return self._topic_model.topics(checked_top(top))

    def mixes(self, token_lists: Iterable[Iterable[Word]]) -> Doubles:
        """Return a matrix with each list's shares of a topic model's topics, by topic number."""
        return self._topic_model.mixes(map(as_words, _token_lists(token_lists, bool(self.tokenizer))))

    def attention(self, tokens: Iterable[Word]) -> Floats:
        """Return a square matrix whose row i has the weight of each token in the prediction of token i."""
        words = as_words(next(self._tokenized([tokens])))
        matrix = np.zeros((len(words), len(words)), np.float32)
        for center, context, weights in attention_weights(model_of(self), self, words):
            matrix[center, context] = weights
        return matrix

    def to_gensim(self) -> "KeyedVectors":
        """Return a copy as gensim's `KeyedVectors`, with the counts. It has no vectors for unknown words."""
        try:
            from gensim.models import KeyedVectors
        except ImportError:
            raise Error("to_gensim needs gensim; run: pip install gensim") from None
        vectors = KeyedVectors(self.matrix.shape[1])
        vectors.add_vectors(self.words, self.matrix)
        if self.counts is not None:
            vectors.expandos["count"] = self.counts.copy()
        return vectors

    def _tokenized(self, sentences: Any) -> Iterator[Sequence[Word]]:
        """Return a caller's sentences as lists of tokens, which are those of the model's tokenizer if it has one."""
        if not (self._model and self._model.tokenizer):
            return _token_lists(sentences)
        return self._model.tokenizer.words(" ".join(as_words(tokens)) for tokens in _token_lists(sentences, True))

    @cached_property
    def _recommender(self) -> Recommender:
        return Recommender(model_of(self), self)

    @cached_property
    def _topic_model(self) -> TopicModel:
        return TopicModel(model_of(self))

    @cached_property
    def _whitening(self) -> Whitening:
        return Whitening.of(self, self.counts)

    def _whitening_for(self, pooling: str) -> Whitening | None:
        return self._whitening if Pooling.parse({"pooling": pooling}).pooling == "sif" else None

    def save(self, path: Path, format: str | None = None, *, pooling: Literal["mean", "sif"] | None = None) -> None:
        """Write the vectors as `w2v convert` does: in `format`, or in the one that the suffix stands for."""
        settings = Saving.parse({"format": format, "pooling": pooling})
        with Outputs() as outputs:
            output = VectorOutput(outputs, file_name(path), settings.format)
            output.write(model := model_of(self), Options(pooling=settings.pooling, tokenizer=model.tokenizer))
            output.warn_of_losses(model, model)

    def __getstate__(self) -> dict[str, Any]:
        """Give a pickle the model as the bytes of a native file, which every later version opens."""
        caches = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        state = {name: value for name, value in vars(self).items() if name not in caches}
        if self._model is None:
            return state
        in_model = _attributes_from(self._model)
        state = {name: value for name, value in state.items() if name not in in_model or value is not in_model[name]}
        del state["_compose"]
        if self._model.mapped:
            return state | {"mapped": self._model.mapped}
        return state | {"native_model": model_file.to_bytes(self._model)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state, model = migrations.pickled_state(state)
        if "mapped" in state:
            model = map_again(state.pop("mapped"))
        elif "native_model" in state:
            model = model_file.from_bytes(state.pop("native_model"))
        vars(self).update(_attributes_from(model) if model else {})
        vars(self).update(state)

    def __copy__(self) -> "Embeddings":
        """Share the words, the matrix and the model. Without this, a shallow copy would be made as a pickle is."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin


def embeddings_of(model: Model) -> Embeddings:
    """Return a model's word vectors. They keep the model, so that saving or pickling them loses nothing."""
    if not (vectors := model.vectors).flags.c_contiguous:  # Training pads its rows, which faiss and PyTorch refuse.
        packed, arrays = np.ascontiguousarray(vectors), {name: model.unread(name) for name in model.arrays}
        model = replace(
            model, arrays=LazyArrays({name: packed if each is vectors else each for name, each in arrays.items()})
        )
    embeddings = Embeddings(model.words, model.vectors)
    if model.settings or model.mapped or model.counts.any():
        vars(embeddings).update(_attributes_from(model))
    return embeddings


def model_of(embeddings: Embeddings) -> Model:
    """Return the model behind some vectors, or the plain vectors if there is none or the user has replaced them."""
    model = embeddings._model
    if model and embeddings.words is model.words and embeddings.matrix is model.vectors:
        return model
    return Model.of_vectors(embeddings.words, embeddings.matrix)


def file_name(path: object) -> str:
    """Return a caller's path as a string, and refuse what is none."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise UsageError(f"a path is expected, not a {type(path).__name__}")
    return os.fsdecode(path)


def _token_lists(sentences: Any, may_be_texts: bool = False) -> Iterator[Sequence[Word]]:
    if not is_collection(sentences) or has_fields(sentences):
        raise UsageError(
            f"the sentences are a {type(sentences).__name__}; pass lists of tokens, such as [line.split()]"
        )
    for number, sentence in enumerate(sentences, 1):
        if may_be_texts and isinstance(sentence, str):
            sentence = sentence.split()
        elif type(sentence) is not list:
            require_collection(sentence, number)
            sentence = list(sentence)
        yield sentence


def _rows_of(rows: Any, length: int, what: str) -> list[list[Any]]:
    listed = [list(row) if is_collection(row) else [] for row in rows] if is_collection(rows) else [[]]
    if any(len(row) != length for row in listed):
        raise UsageError(f"pass the name of a file, or a list in which each item is {what}")
    return listed


def _attributes_from(model: Model) -> dict[str, Any]:
    return vars(model.word_vectors()) | {"matrix": model.vectors, "_model": model}

"""A model with the methods of fastText's. Those that classify are in classifying.py."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from io import BytesIO
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.api.embeddings import Path, file_name
from w2v.arrays import Floats, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.ngrams import ngram_hash, ngrams
from w2v.corpus.scratch import closing_scratch_files
from w2v.fasttext.classifying import Classifying, Invalid, as_line, as_value_errors, tokenize
from w2v.formats import model_file
from w2v.formats.fasttext import model as classifier
from w2v.formats.fasttext.file import arguments_of, fasttext_model, output_matrix, write_fasttext
from w2v.formats.output import Outputs
from w2v.formats.stored import Content
from w2v.model import LazyArrays, Model
from w2v.models.classifier.flags import Quantize
from w2v.settings.fasttext import LABEL_PREFIX
from w2v.vectors.search import unit
from w2v.vectors.word_vectors import WordVectors

__all__ = ["FastText", "Invalid", "as_value_errors", "running", "tokenize"]


@contextmanager
def running(verbose: int) -> Iterator[None]:
    """Show the messages of a run in the block, and free its scratch files afterwards."""
    with as_value_errors(), report.showing_in_thread(verbose), closing_scratch_files():
        yield


class FastText(Classifying):
    """A classifier or word vectors. It pickles, and any number of threads may use it at once."""

    __module__ = "w2v.fasttext"  # A pickle then has the public name, which stays when modules move.

    def __init__(self, model: Model) -> None:
        self._model = model

    def __getstate__(self) -> dict[str, Any]:
        """Give a pickle the bytes of a file: a `.ftz` if the model is quantized, and otherwise a native model."""
        if not self.is_quantized():
            return {"file": model_file.to_bytes(self._model), "settings": {}}
        write_fasttext(stream := BytesIO(), self._model)
        return {"file": stream.getvalue(), "settings": dict(self._model.settings)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        is_native = state["file"].startswith(model_file.SIGNATURE)
        model = (
            model_file.from_bytes(state["file"]) if is_native else fasttext_model(Content("the pickle", state["file"]))
        )
        self._model = replace(model, settings={**model.settings, **state["settings"]})

    def __getattr__(self, name: str) -> Any:
        """Give the settings, such as `dim` and `lr`, as attributes."""
        if name.startswith("_") or name not in (arguments := self.arguments()):
            raise AttributeError(f"a model has no attribute {name!r}")
        return arguments[name]

    def __getitem__(self, word: str) -> Floats:
        return self.get_word_vector(word)

    def __contains__(self, word: str) -> bool:
        return self.get_word_id(word) >= 0

    @property
    def f(self) -> Any:
        """The two calls that programs make of fastText's inner object."""
        return SimpleNamespace(getArgs=lambda: SimpleNamespace(**self.arguments()), predict=self._predict_pairs)

    def arguments(self) -> dict[str, Any]:
        """Return the settings by fastText's names."""
        return arguments_of(self._model)

    def get_dimension(self) -> int:
        return self._model.unread("vectors").shape[1]

    def is_quantized(self) -> bool:
        return classifier.is_quantized(self._model)

    @cached_property
    def words(self) -> list[str]:
        return list(self._model.words)

    @cached_property
    def labels(self) -> list[str]:
        """The labels, or as in fastText the words of a model that has none."""
        return self._labels if self._model.kind == classifier.KIND else self.words

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        """Return the words, or with `include_freq` the words and an array of their counts."""
        return (list(self.words), self._model.counts.copy()) if include_freq else list(self.words)

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        """Return the labels, or with `include_freq` the labels and an array of their counts."""
        if self._model.kind != classifier.KIND:
            return self.get_words(include_freq)
        return (list(self.labels), self._model.arrays["label_counts"].copy()) if include_freq else list(self.labels)

    def get_word_id(self, word: str) -> int:
        """Return the word's row, or -1."""
        return self._rows.get(word, -1)

    def get_subword_id(self, subword: str) -> int:
        """Return the row that an n-gram has before any cutoff."""
        if not (buckets := self._model.settings.get("bucket")):
            raise Invalid("the model has no n-grams; train it with maxn above 0")
        return int(len(self.words) + ngram_hash(subword) % buckets)

    def get_subwords(self, word: str, on_unicode_error: str = "strict") -> tuple[list[str], Ints]:
        """Return the word if it is known and then its n-grams, and the row of each. A cutoff has dropped some."""
        model, own = self._model, [word] if word in self else []
        spellings = ngrams(word, *model.ngram_lengths()) if model.has_subwords else []
        rows = np.array([self.get_subword_id(each) for each in spellings], np.int64)
        if model.settings.get("pruned"):
            rows = model.bucket_rows((rows - len(self.words)).astype(np.int32))
            spellings, rows = [each for each, row in zip(spellings, rows, strict=True) if row >= 0], rows[rows >= 0]
        return own + spellings, np.append(np.array([self._rows[each] for each in own], np.int64), rows)

    def get_input_vector(self, ind: int) -> Floats:
        """Return one row of the input matrix."""
        vector: Floats = self.input_rows(np.array([ind]))[0]
        return vector

    def input_rows(self, rows: Ints) -> Floats:
        """Return these rows of the input matrix as a file has it, with zeros for the buckets that are not in use."""
        model, words = self._model, len(self.words)
        if len(rows) and not 0 <= rows.min() <= rows.max() < self.input_shape()[0]:
            raise Invalid(f"the input matrix has rows 0 to {self.input_shape()[0] - 1:,}")
        inputs = model.unread("inputs" if self.input_shape()[0] > words or "dictionary" in model.arrays else "vectors")
        found = np.empty((len(rows), self.get_dimension()), np.float32)
        is_stored = (rows < words) | bool(model.settings.get("pruned"))
        with as_value_errors():
            found[is_stored] = inputs[rows[is_stored]]
            if not is_stored.all():
                found[~is_stored] = model.bucket_vectors((rows[~is_stored] - words).astype(np.int32))
        return found

    def input_shape(self) -> tuple[int, int]:
        """Return the shape of the input matrix as a file has it."""
        model = self._model
        has_buckets = model.has_subwords or model.kind == classifier.KIND
        buckets = (
            len(model.arrays["buckets"])
            if model.settings.get("pruned")
            else model.settings["bucket"]
            if has_buckets
            else 0
        )
        return len(model.words) + buckets, self.get_dimension()

    def get_word_vector(self, word: str) -> Floats:
        """Return the mean of the rows of `get_subwords`, or zeros if there are none."""
        if word in self:
            return np.array(self._model.vectors[self._rows[word]])
        rows = self.input_rows(self.get_subwords(word)[1])
        return np.asarray(rows.sum(axis=0) / np.float32(max(len(rows), 1)))

    def get_sentence_vector(self, text: str) -> Floats:
        """Return a classifier's mean of the line's rows, or otherwise the mean of its words' unit vectors."""
        line = as_line(text)
        if self._model.kind == classifier.KIND:
            return self._predictor.hidden(line)
        vectors = np.array([self[word] for word in tokenize(text)], np.float32).reshape(-1, self.get_dimension())
        return np.asarray(unit(vectors).sum(axis=0) / np.float32(max(int(vectors.any(axis=1).sum()), 1)))

    def get_line(self, text: str | list[str], on_unicode_error: str = "strict") -> tuple[list[Any], list[Any]]:
        """Return a line's words, with `</s>`, and its known labels. For a list, return a list of each."""
        if isinstance(text, list):
            lines = [self.get_line(each) for each in text]
            return [words for words, _ in lines], [labels for _, labels in lines]
        as_line(text)
        tokens = tokenize(text + "\n")
        tokens, prefix = tokens[: tokens.index(SENTENCE_END) + 1], self._model.settings.get("label", LABEL_PREFIX)
        words = [
            token
            for token in tokens
            if token in self or not (token.startswith(prefix) or self.get_label_id(token) >= 0)
        ]
        return words, [token for token in tokens if self.get_label_id(token) >= 0]

    def get_nearest_neighbors(
        self, word: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """Return the `k` nearest (cosine, word) pairs."""
        return self._nearest([word], [], k)

    def get_analogies(
        self, wordA: str, wordB: str, wordC: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """Return the `k` (cosine, word) pairs nearest to A - B + C."""
        return self._nearest([wordA, wordC], [wordB], k)

    def get_input_matrix(self) -> Floats:
        """Return a copy of the input matrix, with a row for every bucket."""
        self._refuse_quantized()
        return self.input_rows(np.arange(self.input_shape()[0]))

    def get_output_matrix(self) -> Floats:
        """Return a copy of the output matrix."""
        self._refuse_quantized()
        return np.array(output_matrix(self._model))

    def set_matrices(self, input_matrix: NDArray[Any], output_matrix: NDArray[Any]) -> None:
        """Replace both matrices. Their number of columns may differ from the old one."""
        inputs, outputs = (np.array(matrix, np.float32, ndmin=2) for matrix in (input_matrix, output_matrix))
        rows = self.input_shape()[0], len(self.get_output_matrix())
        if (
            (len(inputs), len(outputs)) != rows
            or inputs.shape[1:] != outputs.shape[1:]
            or not np.isfinite([inputs.sum(), outputs.sum()]).all()
        ):
            raise Invalid(f"the matrices need {rows[0]:,} and {rows[1]:,} rows of finite numbers, and the same columns")
        model = self._model
        arrays = LazyArrays({name: model.unread(name) for name in model.arrays if name != "buckets"})
        model = replace(model, arrays=arrays, settings={**model.settings, "size": inputs.shape[1]})
        self._replace(classifier.with_arrays(model, inputs=inputs, outputs=outputs))

    def save_model(self, path: Path) -> None:
        """Write the model as fastText does."""
        with as_value_errors(), Outputs() as outputs, outputs.add(file_name(path)).open() as stream:
            write_fasttext(stream, self._model)

    def quantize(
        self, input: Path | None = None, qout: bool = False, cutoff: int = 0, retrain: bool = False,
        epoch: int | None = None, lr: float | None = None, thread: int | None = None, verbose: int | None = None,
        dsub: int = 2, qnorm: bool = False,
    ) -> None:  # fmt: skip
        """Make the model smaller, in place, as `w2v quantize` does."""
        from w2v.models.classifier.run import run_quantize

        flags = {
            "input": input or None,
            "qout": qout,
            "cutoff": cutoff or None,
            "retrain": retrain or None,
            "epoch": epoch,
        }
        with as_value_errors():
            settings = Quantize.parse(
                flags | {"lr": lr, "thread": thread, "verbose": verbose, "dsub": dsub, "qnorm": qnorm}
            )
        with running(0 if verbose is None else settings.debug):
            self._replace(run_quantize(settings, self._model))

    def _replace(self, model: Model) -> None:
        vars(self).clear()
        self._model = model

    def _nearest(self, plus: list[str], minus: list[str], k: int) -> list[tuple[float, str]]:
        with as_value_errors():
            return [(cosine, word) for word, cosine in self._vectors.nearest(plus, k, minus=minus)]

    def _refuse_quantized(self) -> None:
        if self.is_quantized():
            raise Invalid("a quantized model has no whole matrices; use the .bin that it was made from")

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self._model.words)}

    @cached_property
    def _vectors(self) -> WordVectors:
        return self._model.word_vectors()

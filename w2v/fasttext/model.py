"""A model with the methods of fastText's. Those that classify are in classifying.py."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.api.embeddings import Path
from w2v.arrays import Floats, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.ngrams import ngrams
from w2v.corpus.scratch import closing_scratch_files
from w2v.fasttext.arguments import Invalid, as_int, as_line, as_path, as_str, as_value_errors
from w2v.fasttext.binding import Binding, args_of
from w2v.fasttext.classifying import ClassifierMethods
from w2v.fasttext.loaded import LoadedModel, tokenize
from w2v.formats import model_file
from w2v.formats.fasttext.file import fasttext_model, output_matrix, write_fasttext
from w2v.formats.fasttext.model import is_quantized, with_arrays
from w2v.formats.loading import map_again, read_model
from w2v.formats.output import Outputs
from w2v.formats.stored import Content
from w2v.model import LazyArrays, Model
from w2v.models.classifier.flags import Quantize
from w2v.settings.fasttext import LABEL_PREFIX
from w2v.settings.general import Decoding
from w2v.settings.suffixes import suffix_of
from w2v.vectors.search import unit

_PUBLIC_MODULE = "w2v.fasttext.FastText"


@contextmanager
def running(verbose: int) -> Iterator[None]:
    """Show the messages of a run in the block, and free its scratch files afterwards."""
    with as_value_errors(), report.showing_in_thread(verbose), closing_scratch_files():
        yield


class _WithModuleNames(type):
    """Gives the class the names of its module, whose place it takes as the package's attribute `FastText`."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(sys.modules[_PUBLIC_MODULE], name)


class _FastText(ClassifierMethods, metaclass=_WithModuleNames):
    """A classifier or word vectors. It pickles, and any number of threads may use it at once."""

    __module__ = _PUBLIC_MODULE  # A pickle then has the public name, which stays when modules move.

    _keywords: Mapping[str, Any] = {}
    """The arguments of the call that trained the model."""

    def __init__(self, model_path: Path | None = None, args: object = None, *, mmap: bool = False) -> None:
        if model_path is not None:
            self._load(model_path, mmap)
        self.set_args(args)

    @classmethod
    def _trained(cls, model: Model, keywords: Mapping[str, Any]) -> "_FastText":
        trained = cls()
        trained._loaded, trained._keywords = LoadedModel(model), keywords
        return trained

    def _load(self, path: Path, mmap: bool = False) -> None:
        with as_value_errors():
            self._loaded = LoadedModel(
                read_model(as_path("path", path), Decoding(encoding_errors="replace"), mmap=mmap)
            )

    def __getstate__(self) -> dict[str, Any]:
        """Give a pickle the path of a mapped model, or else the bytes of a `.ftz` or of a native model."""
        if (model := self._loaded.model).mapped:
            return {"mapped": model.mapped}
        if not is_quantized(model):
            return {"file": model_file.to_bytes(model), "settings": {}}
        write_fasttext(stream := BytesIO(), model)
        return {"file": stream.getvalue(), "settings": dict(model.settings)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with as_value_errors():
            if "mapped" in state:
                model = map_again(state["mapped"])
            elif state["file"].startswith(model_file.SIGNATURE):
                model = model_file.from_bytes(state["file"])
            else:
                model = fasttext_model(Content("the pickle", state["file"]))
        self._loaded = LoadedModel(replace(model, settings={**model.settings, **state.get("settings", {})}))

    def __getattr__(self, name: str) -> Any:
        """Give the settings, such as `dim` and `lr`, as attributes."""
        if name == "_loaded":
            raise Invalid("this model is empty; get one from load_model, train_supervised or train_unsupervised")
        if name.startswith("_") or "_loaded" not in vars(self) or name not in (args := self._args()):
            raise AttributeError(f"a model has no attribute {name!r}")
        return args[name]

    def _args(self) -> dict[str, Any]:
        with as_value_errors():
            return args_of(self._loaded.model, self._keywords)

    def set_args(self, args: object = None) -> None:
        """Copy settings, such as those of `f.getArgs()`, to attributes. That does not change what the model answers."""
        vars(self).update(vars(args) if args else {})

    def __getitem__(self, word: str) -> Floats:
        return self.get_word_vector(word)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and word in self._loaded.word_rows

    @property
    def f(self) -> Binding:
        """The methods of fastText's C++ object."""
        return Binding(self)

    def get_dimension(self) -> int:
        return self._loaded.input_shape[1]

    def is_quantized(self) -> bool:
        return is_quantized(self._loaded.model)

    @property
    def words(self) -> list[str]:
        return self._loaded.copies[0]

    @property
    def labels(self) -> list[str]:
        """The labels, or as in fastText the words of a model that has none."""
        return self._loaded.copies[1] or self.words

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        """Return the words, or with `include_freq` the words and an array of their counts."""
        model = self._loaded.model
        return (list(model.words), model.counts.copy()) if include_freq else list(model.words)

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        """Return the labels, or with `include_freq` the labels and an array of their counts."""
        if not (model := self._loaded.model).is_classifier:
            return self.get_words(include_freq)
        labels = list(self._loaded.labels)
        return (labels, model.arrays["label_counts"].copy()) if include_freq else labels

    def get_word_id(self, word: str) -> int:
        """Return the word's row, or -1."""
        return self._loaded.word_rows.get(as_str("word", word), -1)

    def get_subword_id(self, subword: str) -> int:
        """Return the row that an n-gram has before any cutoff."""
        if not (model := self._loaded.model).settings.get("bucket"):
            raise Invalid("the model has no n-grams; train it with maxn above 0")
        return len(model.words) + int(model.buckets_of([as_str("subword", subword)])[0])

    def get_subwords(self, word: str, on_unicode_error: str = "strict") -> tuple[list[str], Ints]:
        """Return the word if it is known and then its n-grams, and the row of each. A cutoff has dropped some."""
        loaded, word = self._loaded, as_str("word", word)
        model, rows = loaded.model, [loaded.word_rows.get(word, -1)]
        spellings = ngrams(word, *model.ngram_lengths()) if model.has_subwords else []
        buckets = model.buckets_of(spellings)
        rows += (model.bucket_rows(buckets) if model.is_pruned else len(model.words) + buckets).tolist()
        kept = [each for each, row in zip([word, *spellings], rows, strict=True) if row >= 0]
        return kept, np.array([row for row in rows if row >= 0], np.int64)

    def get_input_vector(self, ind: int) -> Floats:
        """Return one row of the input matrix."""
        vector: Floats = self._loaded.input_rows(np.array([as_int("ind", ind)]))[0]
        return vector

    def get_word_vector(self, word: str) -> Floats:
        """Return the mean of the rows of `get_subwords`, or zeros if there are none."""
        return self._loaded.word_vector(as_str("word", word))

    def get_sentence_vector(self, text: str) -> Floats:
        """Return a classifier's mean of the line's rows, or otherwise the mean of its words' unit vectors."""
        loaded, line = self._loaded, as_line(text)
        if loaded.model.is_classifier:
            return loaded.predictor.hidden(line)
        vectors = np.array(
            list(map(loaded.word_vector, tokenize(*loaded.model.tokenized([text])))), np.float32
        ).reshape(-1, loaded.input_shape[1])
        return np.asarray(unit(vectors).sum(axis=0) / np.float32(max(int(vectors.any(axis=1).sum()), 1)))

    def get_line(self, text: str | list[str], on_unicode_error: str = "strict") -> tuple[list[Any], list[Any]]:
        """Return a line's words, with `</s>`, and its known labels. For a list, return a list of each."""
        if not isinstance(text, list):
            return self._split_line(text)
        lines = list(map(self._split_line, text))
        return [words for words, _ in lines], [labels for _, labels in lines]

    def _split_line(self, text: str) -> tuple[list[str], list[str]]:
        as_line(text)
        tokens, labels = tokenize(self._loaded.model.tokenized([text])[0] + "\n"), self._loaded.label_rows
        tokens = tokens[: tokens.index(SENTENCE_END) + 1]
        prefix = self._loaded.model.settings.get("label", LABEL_PREFIX)
        words = [token for token in tokens if token in self or not (token.startswith(prefix) or token in labels)]
        return words, [token for token in tokens if token in labels]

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

    def _nearest(self, plus: list[str], minus: list[str], k: int) -> list[tuple[float, str]]:
        plus, minus = ([as_str("word", word) for word in words] for words in (plus, minus))
        with as_value_errors():
            found = self._loaded.word_vectors.nearest(plus, as_int("k", k), minus=minus)
        return [(cosine, word) for word, cosine in found]

    def get_input_matrix(self) -> Floats:
        """Return a copy of the input matrix, with a row for every bucket."""
        loaded = self._unquantized()
        return loaded.input_rows(np.arange(loaded.input_shape[0]))

    def get_output_matrix(self) -> Floats:
        """Return a copy of the output matrix."""
        with as_value_errors():
            return np.array(output_matrix(self._unquantized().model))

    def set_matrices(self, input_matrix: NDArray[Any], output_matrix: NDArray[Any]) -> None:
        """Replace both matrices. Their number of columns may differ from the old one."""
        inputs, outputs = (np.array(matrix, np.float32, ndmin=2) for matrix in (input_matrix, output_matrix))
        model, rows = self._loaded.model, (self._loaded.input_shape[0], len(self.get_output_matrix()))
        fits = (len(inputs), len(outputs)) == rows and inputs.shape[1:] == outputs.shape[1:]
        if not fits or not np.isfinite([inputs.sum(), outputs.sum()]).all():
            raise Invalid(f"the matrices need {rows[0]:,} and {rows[1]:,} rows of finite numbers, and the same columns")
        arrays = LazyArrays({name: model.unread(name) for name in model.arrays if name != "buckets"})
        model = replace(model, arrays=arrays, settings={**model.settings, "size": inputs.shape[1]})
        self._loaded = LoadedModel(with_arrays(model, inputs=inputs, outputs=outputs))

    def _unquantized(self) -> LoadedModel:
        if is_quantized((loaded := self._loaded).model):
            raise Invalid("a quantized model has no whole matrices; use the .bin that it was made from")
        return loaded

    def save_model(self, path: Path) -> None:
        """Write the model as fastText does, or under a name that ends in `.w2v` as a native model."""
        is_native = suffix_of(path := as_path("path", path)) == ".w2v"
        format, write = ("native", model_file.write_model) if is_native else ("fasttext", write_fasttext)
        with as_value_errors(), Outputs() as outputs, outputs.add(path, format, any_suffix=True).open() as stream:
            write(stream, self._loaded.model)

    def quantize(
        self, input: Path | None = None, qout: bool = False, cutoff: int = 0, retrain: bool = False,
        epoch: int | None = None, lr: float | None = None, thread: int | None = None, verbose: int | None = None,
        dsub: int = 2, qnorm: bool = False, **reading: Any,
    ) -> None:  # fmt: skip
        """Make the model smaller, in place, as `w2v quantize` does. Further flags say how `input` is read."""
        from w2v.models.classifier.run import run_quantize

        flags = {
            "input": input, "qout": qout, "cutoff": as_int("cutoff", cutoff), "retrain": retrain, "epoch": epoch,
            "lr": lr, "thread": thread, "qnorm": qnorm,
        }  # fmt: skip
        given = {name: value for name, value in flags.items() if value}  # To fastText, 0 stands for the default too.
        with as_value_errors():
            settings = Quantize.parse(given | reading | {"dsub": as_int("dsub", dsub), "verbose": verbose or 0})
        with running(settings.debug):
            self._loaded = LoadedModel(replace(run_quantize(settings, self._loaded.model), mapped=None))

"""`w2v.LanguageModel`, which scores sentences with the calls of KenLM's Python module."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, BinaryIO

import numpy as np

from w2v.api.embeddings import Embeddings, Path, embeddings_of, file_name
from w2v.api.tokenizer import Tokenizer, tokenizer_of
from w2v.arrays import Doubles, Ids
from w2v.corpus.blocks import has_fields, words_of
from w2v.errors import UsageError
from w2v.formats import model_file
from w2v.formats.loading import map_again
from w2v.formats.output import Outputs
from w2v.model import Model
from w2v.models.language.ngram.arpa import write_arpa
from w2v.models.language.ngram.estimate import Estimate
from w2v.models.language.perplexity import Scorer, read_language_model
from w2v.settings.suffixes import format_for
from w2v.streams import open_input
from w2v.system import machine


class LanguageModel:
    """The model in an ARPA file, or in a file of `w2v lm` or `w2v nnlm`. All scores are log10 of a probability."""

    __module__ = "w2v"

    _write_arpa: Callable[[BinaryIO], None] | None = None
    """The table that scores holds only hashes of the n-grams, so an ARPA file has to come from where that did."""

    def __init__(self, path: Path) -> None:
        name = os.path.abspath(file_name(path))
        self._model: Any = read_language_model(file_name(path), machine.default_threads())
        if self._model.format is None and os.path.isfile(name):
            self._write_arpa = partial(_copy, name, os.stat(name).st_mtime_ns)

    def __repr__(self) -> str:
        return f"<LanguageModel of order {self.order}, with {len(self._model.words):,} words>"

    def __contains__(self, word: str) -> bool:
        return word in self._known_rows

    @property
    def order(self) -> int:
        """The number of words in the longest n-gram."""
        return int(self._model.settings["order"])

    @property
    def tokenizer(self) -> Tokenizer | None:
        """How a model that was trained with `tokenize=True` splits every text that it is given."""
        return tokenizer_of(self._model)

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        """Return the score of a sentence, which with `bos` follows <s>, and with `eos` includes </s>."""
        return float(self._scores(sentence, bos, eos)[0].sum())

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """Yield for each word its score, the length of the n-gram that gave it, and whether the word is unknown."""
        scores, lengths, tokens = self._scores(sentence, bos, eos)
        is_unknown = tokens == self._scorer.models[0].unknown_row
        yield from zip(scores.tolist(), lengths.tolist(), is_unknown.tolist(), strict=True)

    def perplexity(self, sentence: str | bytes) -> float:
        """Return the perplexity of a sentence, whose end counts as a word."""
        scores = self._scores(sentence, True, True)[0]
        return float(10 ** -(scores.sum() / len(scores)))

    def perplexities(self, texts: Iterable[str | bytes]) -> Doubles:
        """Return what `w2v perplexity` gives for each text, or NaN for one without a word. It uses all cores."""
        if isinstance(texts, str | bytes) or has_fields(texts) or not isinstance(texts, Iterable):
            raise UsageError(f"the texts are a {type(texts).__name__}; pass a list of strings")
        return self._scorer.score_texts(map(_as_text, texts), machine.default_threads()).perplexities

    def save(self, path: Path) -> None:
        """Write the model: for the suffix `.w2v` in the form that opens at once, and otherwise as ARPA."""
        format = format_for(file_name(path), "arpa", "native")
        write = partial(model_file.write_model, model=self._model) if format == "native" else self._write_arpa
        if not write:
            raise UsageError("this model came from a .w2v file, a pickle or a pipe, and can only be saved as .w2v")
        with Outputs() as outputs, outputs.add(file_name(path), format).open() as stream:
            write(stream)

    def __getstate__(self) -> dict[str, Any]:
        if self._model.mapped:
            return {"mapped": self._model.mapped}
        return {"native_model": model_file.to_bytes(self._model)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._model = map_again(state["mapped"]) if "mapped" in state else model_file.from_bytes(state["native_model"])

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._model)

    @cached_property
    def _known_rows(self) -> dict[str, int]:
        rows = {word: row for row, word in enumerate(self._model.words)}
        return {word: row for word, row in rows.items() if row != self._scorer.models[0].unknown_row}

    def _scores(self, sentence: str | bytes, bos: bool, eos: bool) -> tuple[Doubles, Ids, Ids]:
        """Return the score, the n-gram's length and the row of each word."""
        model, text, first = self._scorer.models[0], _as_text(sentence), int(bool(bos))
        text = self._model.tokenized([text])[0]
        if model.is_neural and not bos:
            raise UsageError("a neural model always reads from the start of a sentence; leave out bos=False")
        words = map(bytes.decode, text.encode(errors="replace").split()) if model.is_foreign else words_of(text)
        rows = [self._known_rows.get(word, model.unknown_row) for word in words]
        tokens = np.array([model.start_row] * first + rows + [0] * bool(eos), np.int32)
        scores, lengths = model.log10(tokens, np.arange(len(tokens)) == 0)
        return scores[first:], lengths[first:], tokens[first:]


class NeuralLanguageModel(Embeddings, LanguageModel):
    """A model of `w2v nnlm`, which scores sentences and has word vectors too. It is saved as `Embeddings` are."""

    __module__ = "w2v"


def neural_model(model: Model) -> NeuralLanguageModel:
    """Return the Python object for a model of `w2v nnlm`."""
    result = object.__new__(NeuralLanguageModel)
    vars(result).update(vars(embeddings_of(model)))
    return result


def ngram_model(source: Model | Estimate) -> LanguageModel:
    """Return the Python object for an n-gram model. It keeps an estimate, with its scratch files, to write ARPA."""
    result = object.__new__(LanguageModel)
    if isinstance(source, Estimate):
        result._write_arpa = partial(write_arpa, estimate=source)
    result._model = source.model() if isinstance(source, Estimate) else source
    return result


def _as_text(text: object) -> str:
    if not isinstance(text, str | bytes):
        raise UsageError(f'a sentence is a string, not a {type(text).__name__}; join its words, as with " ".join()')
    return text if isinstance(text, str) else text.decode(errors="backslashreplace")


def _copy(path: str, changed_at: int, stream: BinaryIO) -> None:
    """Write the ARPA file that a model was read from."""
    if not os.path.exists(path) or os.stat(path).st_mtime_ns != changed_at:
        raise UsageError(f"{path} has changed since the model was read from it, so that can only be saved as .w2v")
    with open_input(path) as source:
        shutil.copyfileobj(source, stream)

"""What fastText's C++ binding shows to programs: the object `model.f`, its settings, and their enumerations."""

from collections.abc import Mapping
from enum import Enum, IntEnum
from types import SimpleNamespace
from typing import Any

from w2v.fasttext.arguments import WrongType, as_str
from w2v.fasttext.loaded import tokenize
from w2v.formats.fasttext.file import arguments_of, header_of
from w2v.model import Model

_NOT_STORED = {
    "input": "", "output": "", "thread": 0, "verbose": 2, "pretrainedVectors": "", "saveOutput": False, "qout": False,
    "retrain": False, "qnorm": False, "cutoff": 0, "dsub": 2, "autotuneValidationFile": "", "autotuneMetric": "f1",
    "autotunePredictions": 1, "autotuneDuration": 300, "autotuneModelSize": "",
}  # fmt: skip
"""The settings that no model file records, with their defaults."""

_METHODS = {
    "getInputMatrix": "get_input_matrix", "getOutputMatrix": "get_output_matrix", "setMatrices": "set_matrices",
    "getWordId": "get_word_id", "getLabelId": "get_label_id", "getSubwordId": "get_subword_id",
    "getNN": "get_nearest_neighbors", "isQuant": "is_quantized", "saveModel": "save_model", "loadModel": "_load",
    "test": "test", "testLabel": "test_label", "quantize": "quantize",
}  # fmt: skip
"""The binding's methods that take and return the same as one of the model's."""


class loss_name(IntEnum):
    """The losses, by their numbers in a file's header."""

    hs, ns, softmax, ova = range(1, 5)
    __str__ = Enum.__str__


class model_name(IntEnum):
    """The architectures, by their numbers in a file's header."""

    cbow, skipgram, supervised = range(1, 4)
    __str__ = Enum.__str__


def args_of(model: Model, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return all of fastText's settings. Those that a model does not store come from the `keywords` of its training."""
    header = header_of(model)
    given = {name: keywords.get(name, default) for name, default in _NOT_STORED.items()}
    return given | arguments_of(model) | {"loss": loss_name(header.loss), "model": model_name(header.model)}


class Binding:
    """`model.f`, whose methods programs call to get past fastText's wrapper. Its texts end in a line feed."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def __getattr__(self, name: str) -> Any:
        if name not in _METHODS:
            raise AttributeError(f"model.f has no attribute {name!r}")
        return getattr(self._model, _METHODS[name])

    tokenize = staticmethod(tokenize)

    def getArgs(self) -> SimpleNamespace:
        return SimpleNamespace(**self._model._args())

    def predict(self, text: str, k: int, threshold: float, on_unicode_error: str) -> list[tuple[float, str]]:
        labels, probabilities = self._model.predict(_first_line(text), k, threshold)
        return list(zip(probabilities.tolist(), labels, strict=True))

    def multilinePredict(self, lines: list[str], k: int, threshold: float, on_unicode_error: str) -> Any:
        return self._model.predict(_first_lines(lines), k, threshold)

    def getLine(self, text: str, on_unicode_error: str) -> Any:
        return self._model.get_line(_first_line(text))

    def multilineGetLine(self, lines: list[str], on_unicode_error: str) -> Any:
        return self._model.get_line(_first_lines(lines))

    def getVocab(self, on_unicode_error: str) -> tuple[list[str], list[int]]:
        return _as_lists(*self._model.get_words(True))

    def getLabels(self, on_unicode_error: str) -> tuple[list[str], list[int]]:
        return _as_lists(*self._model.get_labels(True)) if self._model.model is model_name.supervised else ([], [])

    def getSubwords(self, word: str, on_unicode_error: str) -> tuple[list[str], list[int]]:
        return _as_lists(*self._model.get_subwords(word))

    def getAnalogies(self, wordA: str, wordB: str, wordC: str, k: int, on_unicode_error: str) -> Any:
        return self._model.get_analogies(wordA, wordB, wordC, k)


def _first_line(text: object) -> str:
    return as_str("text", text).partition("\n")[0]


def _first_lines(lines: object) -> list[str]:
    if not isinstance(lines, list | tuple):
        raise WrongType.of("lines", "a list of strings", lines)
    return [_first_line(text) for text in lines]


def _as_lists(tokens: list[str], numbers: Any) -> tuple[list[str], list[int]]:
    return tokens, numbers.tolist()

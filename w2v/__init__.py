"""A fast trainer of word vectors."""

import importlib
from typing import TYPE_CHECKING

from w2v.errors import Error

__version__ = "0.2.0"
__all__ = ["Embeddings", "Error", "LanguageModel", "NeuralLanguageModel", "Tokenizer", "load", "train", "walks"]

# The command line imports this package for `w2v -help` too, which must not wait for NumPy and Numba.
_MODULES = {
    "Embeddings": "w2v.api.embeddings",
    "LanguageModel": "w2v.api.language",
    "NeuralLanguageModel": "w2v.api.language",
    "Tokenizer": "w2v.api.tokenizer",
    "load": "w2v.api.loading",
    "train": "w2v.api.training",
    "walks": "w2v.api.graphs",
}

if TYPE_CHECKING:
    from w2v.api.embeddings import Embeddings
    from w2v.api.graphs import walks
    from w2v.api.language import LanguageModel, NeuralLanguageModel
    from w2v.api.loading import load
    from w2v.api.tokenizer import Tokenizer
    from w2v.api.training import train
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'w2v' has no attribute {name!r}")
        return getattr(importlib.import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

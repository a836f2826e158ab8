"""A fast trainer of word vectors."""

import importlib
from typing import TYPE_CHECKING

from w2v.errors import Error

__version__ = "0.1.0"
__all__ = ["Embeddings", "Error", "load", "train"]

# The command line imports this package for `w2v -help` too, which must not wait for NumPy and Numba.
_HOMES = {"Embeddings": "w2v.vectors.embeddings", "load": "w2v.formats.loading", "train": "w2v.api"}

if TYPE_CHECKING:
    from w2v.api import train
    from w2v.formats.loading import load
    from w2v.vectors.embeddings import Embeddings
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'w2v' has no attribute {name!r}")
        importlib.import_module("w2v.system.machine").load_within_limit("numpy")
        return getattr(importlib.import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

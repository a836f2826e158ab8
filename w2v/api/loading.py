"""`w2v.load`, and the Python object that each kind of model becomes."""

import os
from typing import Any

from w2v.api.embeddings import Embeddings, Path, embeddings_of, file_name
from w2v.errors import UsageError
from w2v.formats.loading import read_model
from w2v.model import Model
from w2v.models.language import LANGUAGE_MODELS
from w2v.models.language.ngram.dialects import arpa_start
from w2v.settings.general import Decoding
from w2v.streams import open_input


def load(
    path: Path, *, encoding: str = "utf-8", encoding_errors: str = "strict", mmap: bool = False
) -> Embeddings | Any:
    """Open vectors or a model in any format that `w2v` reads, plain or compressed.

    A language model gives a `LanguageModel`, and any other file `Embeddings`. With `mmap`, processes share one copy of
    the file, and the result pickles as its path.
    """
    name, decoding = file_name(path), Decoding.parse({"encoding": encoding, "encoding_errors": encoding_errors})
    if _is_arpa(name):
        if mmap:
            raise UsageError(f"{name} is an ARPA file, which cannot be mapped; load it and save it as a .w2v first")
        from w2v.api.language import LanguageModel  # Word vectors do without Numba.

        return LanguageModel(name)
    return python_object(read_model(name, decoding, mmap=mmap))


def python_object(model: Model) -> Embeddings | Any:
    """Return what a Python caller gets for a model."""
    if model.kind not in LANGUAGE_MODELS:
        return embeddings_of(model)
    from w2v.api.language import neural_model, ngram_model

    return neural_model(model) if model.has_vectors else ngram_model(model)


def _is_arpa(path: str) -> bool:
    if not os.path.isfile(path):  # A pipe cannot be opened twice.
        return False
    with open_input(path) as source:
        return bool(arpa_start(source))

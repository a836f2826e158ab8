"""`w2v.Embeddings` and `w2v.load`: word vectors that can be queried, saved and pickled."""

import os
from typing import Any

from w2v.formats import model_file
from w2v.formats.loading import read_model
from w2v.formats.output import Outputs
from w2v.formats.saving import VectorOutput
from w2v.model import Model
from w2v.settings.general import Decoding
from w2v.settings.queries import Saving
from w2v.vectors.word_vectors import CACHES, WordVectors


class Embeddings(WordVectors):
    """A list of `words`, and a float32 `matrix` with a row for each. Queries assume that neither is changed.

    `compose`, if it is given, returns the vector of a word that has no row, or None.
    """

    __module__ = "w2v"  # A pickle then has the public name, which stays when modules move.

    _model: Model | None = None
    """The model that the vectors were trained or loaded with, unless they are all there is to it."""

    def __repr__(self) -> str:
        return f"<Embeddings of {len(self):,} words, size {self.matrix.shape[1]}>"

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the vectors as `w2v convert` does: in `format`, or in the one that the suffix stands for."""
        with Outputs() as outputs:
            VectorOutput(outputs, os.fspath(path), Saving.parse({"format": format}).format).write(model_of(self))

    def __getstate__(self) -> dict[str, Any]:
        """Give a pickle the model as the bytes of a native file, which every later version opens."""
        state = _without_caches(vars(self))
        if self._model is None:
            return state
        in_model = _attributes_from(self._model)
        state = {name: value for name, value in state.items() if name not in in_model or value is not in_model[name]}
        del state["_compose"]
        return state | {"native_model": model_file.to_bytes(self._model)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore a pickle of any version. Those of 0.1.0 hold the caches too, and the model under `_compose`."""
        state = _without_caches(state)
        if "native_model" in state:
            vars(self).update(_attributes_from(model_file.from_bytes(state.pop("native_model"))))
        elif isinstance(state.get("_compose"), Model):
            vars(self).update(_attributes_from(state.pop("_compose")))
        vars(self).update(state)

    def __copy__(self) -> "Embeddings":
        """Share the words, the matrix and the model. Without this, a shallow copy would be made as a pickle is."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin


def load(path: str | os.PathLike[str], *, encoding: str = "utf-8", encoding_errors: str = "strict") -> Embeddings:
    """Open a file of vectors in any format that `w2v` reads, plain or compressed."""
    decoding = Decoding.parse({"encoding": encoding, "encoding_errors": encoding_errors})
    return embeddings_of(read_model(os.fspath(path), decoding))


def embeddings_of(model: Model) -> Embeddings:
    """Return a model's word vectors. They keep the model, so that saving or pickling them loses nothing."""
    embeddings = Embeddings(model.words, model.vectors)
    if model.settings:
        vars(embeddings).update(_attributes_from(model))
    return embeddings


def model_of(embeddings: Embeddings) -> Model:
    """Return the model behind some vectors, or the plain vectors if there is none or the user has replaced them."""
    model = embeddings._model
    if model and embeddings.words is model.words and embeddings.matrix is model.vectors:
        return model
    return Model.of_vectors(embeddings.words, embeddings.matrix)


def _attributes_from(model: Model) -> dict[str, Any]:
    return vars(model.word_vectors()) | {"matrix": model.vectors, "_model": model}


def _without_caches(state: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in state.items() if name not in CACHES}

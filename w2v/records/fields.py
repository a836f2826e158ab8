"""The new fields of a record, and the models that they come from."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from w2v.cli.answering import split_words
from w2v.corpus.columns import as_line
from w2v.errors import Error, UsageError
from w2v.formats.loading import read_model
from w2v.model import Model
from w2v.models import KINDS
from w2v.records.flags import AnnotateSettings
from w2v.records.table import Column
from w2v.settings.general import Decoding
from w2v.streams import list_files, utf8_only
from w2v.vectors.sentences import Pooler, Whitening


class Annotator(Protocol):
    """What a model says of texts. A model that `annotates` has such a class, which is made from the `Model`.

    One that has labels also has a method `score(label)`, after which its one field is that label's probability.
    """

    @property
    def fields(self) -> Mapping[str, type]:
        """The kind of each field, by what follows NAME in its name."""

    def __call__(self, texts: Sequence[str]) -> Sequence[Sequence[Any]]:
        """Return each field's values, with None where the model has nothing to go by. Many threads may call this."""


class VectorAnnotator:
    """The `Annotator` of every model that has word vectors and none of its own. It gives each text's vector."""

    def __init__(self, model: Model, pooling: str) -> None:
        self.fields, self._model, self._vectors = {"": list}, model, model.word_vectors()
        self._whitening = Whitening.of(self._vectors, model.counts) if pooling == "sif" else None

    def __call__(self, texts: Sequence[str]) -> list[list[Any]]:
        pooler = Pooler(self._vectors, self._whitening)  # One that was kept would count unknown words without end.
        lines = self._model.tokenized(map(as_line, texts))
        means = pooler.embed([split_words(line, self._vectors) for line in lines])
        return [[mean if mean.any() else None for mean in means]]


class Fields:
    """All the models that the flags name, loaded and compiled."""

    def __init__(self, settings: AnnotateSettings) -> None:
        self.kinds: dict[str, type] = {}
        """The kind of each new field, in their order."""
        self._annotators: list[Annotator] = []
        for name, path in settings.models.items():
            annotator = _annotator(_read(path, settings.workers), settings.pooling)
            if name in settings.labels:
                if not hasattr(annotator, "score"):
                    raise UsageError(f"-score needs a classifier, and {path} is none; leave it out for {name!r}")
                annotator.score(settings.labels[name])
            for suffix, kind in annotator.fields.items():
                if name + suffix in self.kinds:
                    raise UsageError(f"two models would add the field {name + suffix!r}; give one another name")
                self.kinds[name + suffix] = kind
            self._annotators.append(annotator)
        settings.refuse_idle(list not in self.kinds.values(), "without a model of word vectors", "pooling")
        self(["word"])  # This loads the kernels once, and not in each worker process.

    def __call__(self, texts: Sequence[str]) -> dict[str, Column]:
        """Return the new fields of some texts. A blank text gets nulls."""
        filled = [text for text in texts if text and not text.isspace()]
        columns = [values for annotator in self._annotators for values in annotator(filled or ["word"])]
        if len(filled) < len(texts):
            is_filled = [bool(text.strip()) for text in texts]
            columns = [[next(values) if each else None for each in is_filled] for values in map(iter, columns)]
        return {name: Column(kind, values) for (name, kind), values in zip(self.kinds.items(), columns, strict=True)}


def require_model_files(settings: AnnotateSettings) -> None:
    """Refuse a model that is missing or is no regular file, before any is loaded."""
    for path in settings.models.values():
        if not os.path.isfile(path):
            list_files([path])
            raise Error(f"the model {path} is a folder or a pipe; name a file")


def _read(path: str, workers: int) -> Model:
    readers = (kind.load(kind.reader) for kind in KINDS.values() if kind.reader)
    with utf8_only("convert it first, with w2v convert -encoding"):
        return next(filter(None, (read(path, workers) for read in readers)), None) or read_model(path, Decoding())


def _annotator(model: Model, pooling: str) -> Annotator:
    for kind in KINDS.values():
        if kind.annotates and model.kind == (kind.stored_as or kind.name):
            own: Annotator = kind.load("annotator:Annotator")(model)
            return own
    return VectorAnnotator(model, pooling)

"""The fields that a topic model adds to a record."""

from collections.abc import Sequence
from typing import Any

from w2v.model import Model
from w2v.models.lda.topics import TopicModel


class Annotator:
    """Gives each text's largest topic and its share. A text without a known word has neither."""

    def __init__(self, model: Model) -> None:
        self.fields, self._model = {"": int, "_score": float}, TopicModel(model)

    def __call__(self, texts: Sequence[str]) -> list[list[Any]]:
        mixes, known_words = self._model.mix_texts(texts)
        columns = mixes.argmax(axis=1).tolist(), [float(f"{share:.7g}") for share in mixes.max(axis=1).tolist()]
        return [[value if known else None for value, known in zip(each, known_words, strict=True)] for each in columns]

"""One state of a fastText model, with the look-up tables that its methods build on first use."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import Error
from w2v.fasttext.arguments import Invalid, as_str, as_value_errors
from w2v.formats.fasttext.model import labels_of
from w2v.model import Derived, Model
from w2v.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from w2v.models.classifier.predictor import Predictor

_TOKEN = re.compile(r"\n|[^ \t\r\v\f\0\n]+")


def tokenize(text: str) -> list[str]:
    """Return the tokens of a text, with `</s>` for each line end."""
    return [SENTENCE_END if token == "\n" else token for token in _TOKEN.findall(as_str("text", text))]


class LoadedModel:
    """A `Model` and all that is built from it.

    `quantize` and `set_matrices` replace the whole object. So a table that another thread is still building from the
    old model ends up on the old object, and never answers for the new one.
    """

    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def predictor(self) -> "Predictor":
        from w2v.models.classifier.predictor import Predictor  # Word vectors do without Numba.

        with as_value_errors():
            return Predictor(self.model)

    @cached_property
    def copies(self) -> tuple[list[str], list[str]]:
        """The words and the labels, in lists that a caller may change without changing any answer."""
        return list(self.model.words), list(self.labels)

    @cached_property
    def labels(self) -> list[str]:
        labels = labels_of(self.model) if self.model.is_classifier else []
        return [label.decode(errors="backslashreplace") for label in labels]

    @cached_property
    def word_rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.model.words)}

    @cached_property
    def label_rows(self) -> dict[str, int]:
        return {label: row for row, label in enumerate(self.labels)}

    @cached_property
    def word_vectors(self) -> WordVectors:
        return self.model.word_vectors()

    @cached_property
    def input_shape(self) -> tuple[int, int]:
        """The shape of the input matrix as a fastText file has it."""
        model = self.model
        buckets = model.settings["bucket"] if model.has_subwords or model.is_classifier else 0
        rows = len(model.words) + (len(model.arrays["buckets"]) if model.is_pruned else buckets)
        return rows, model.unread("vectors").shape[1]

    def input_rows(self, rows: Ints) -> Floats:
        """Return these rows of the input matrix as a fastText file has it, with zeros for the unused buckets."""
        model, words, (count, size) = self.model, len(self.model.words), self.input_shape
        if len(rows) and not 0 <= rows.min() <= rows.max() < count:
            raise Invalid(f"the input matrix has rows 0 to {count - 1:,}")
        inputs = model.unread("inputs" if count > words or model.has_dictionary else "vectors")
        found, is_stored = np.empty((len(rows), size), np.float32), (rows < words) | model.is_pruned
        with as_value_errors():
            found[is_stored] = inputs[rows[is_stored]]
            if not is_stored.all():
                found[~is_stored] = model.bucket_vectors((rows[~is_stored] - words).astype(np.int32))
        return found

    def word_vector(self, word: str) -> Floats:
        """Return a copy of a word's vector, or zeros if the model knows nothing of it."""
        model, row = self.model, self.word_rows.get(word)
        # Composing all words for the sake of one would give every process a matrix of its own.
        is_composed_alone = model.mapped and model.has_subwords and isinstance(model.unread("vectors"), Derived)
        try:
            return model.ngram_mean(word, row) if row is None or is_composed_alone else np.array(model.vectors[row])
        except Error as error:  # A `with` block would take most of this call's time.
            raise Invalid(*error.args) from None

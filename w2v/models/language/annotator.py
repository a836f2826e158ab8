"""The field that a language model adds to a record."""

import math
from collections.abc import Sequence
from typing import Any

from w2v.model import Model
from w2v.models.language.ngram.arpa import read_arpa
from w2v.models.language.ngram.dialects import arpa_start
from w2v.models.language.perplexity import Scorer
from w2v.streams import open_input


def read_if_arpa(path: str, workers: int) -> Model | None:
    """Return the model in an ARPA file, or None for any other file."""
    with open_input(path) as source:
        return read_arpa(source, start, workers) if (start := arpa_start(source)) else None


class Annotator:
    """Gives each text's perplexity, with each of its lines as a sentence."""

    def __init__(self, model: Model) -> None:
        self.fields, self._scorer = {"": float}, Scorer(model)

    def __call__(self, texts: Sequence[str]) -> list[list[Any]]:
        lines = (text.replace("\r", "\n") for text in texts)
        perplexities = self._scorer.score_texts(lines).perplexities.tolist()
        return [[None if math.isnan(each) else float(f"{each:.8g}") for each in perplexities]]

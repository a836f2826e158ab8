"""Scoring lines of text by a language model of either kind, or by a mix of two."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Doubles, Ints
from w2v.corpus.blocks import SENTENCE_START
from w2v.corpus.counting import find_words
from w2v.corpus.table import Spans, WordTable
from w2v.corpus.vocabulary import UNKNOWN_WORD
from w2v.errors import Error
from w2v.formats import model_file
from w2v.formats.reading import Source
from w2v.model import Model
from w2v.models.language.neural.network import Weights, log_probabilities
from w2v.models.language.ngram import table
from w2v.models.language.ngram.arpa import is_arpa, read_arpa
from w2v.settings.general import Decoding
from w2v.streams import open_input

_UNKNOWN, _LF = -1, ord("\n")


def read_language_model(path: str, workers: int) -> Model:
    """Read an ARPA file, or a native model of `lm` or `nnlm`, plain or compressed."""
    with open_input(path) as input:
        if input.peek(len(model_file.SIGNATURE)) == model_file.SIGNATURE:
            with Source(input, Decoding(), None) as source:
                model = replace(model_file.read_native(source), name=input.name)
            if model.kind == table.KIND and not table.fits_together(model):
                raise Error(f"{model.name} is damaged: its arrays do not fit its settings; copy or train it again")
            if model.kind in (table.KIND, "nnlm"):
                return model
        elif is_arpa(input):
            return read_arpa(input, workers)
        raise Error(f"{input.name} is no language model; give an ARPA file, or a model of w2v lm or w2v nnlm")


class LineScores(NamedTuple):
    """The results for each of some lines."""

    log10: Doubles
    words: Ints
    """With one for the line's end."""
    unknown: Ints


class _Scorer:
    """One model, with the table that finds its words."""

    def __init__(self, model: Model) -> None:
        self.model, self._table = model, WordTable()
        ids, start = self._table.ids(model.words), self._table.ids([SENTENCE_START])[0]
        self._rows = np.full(len(self._table) + 1, _UNKNOWN, np.int32)  # The last entry serves the id -1.
        self._rows[ids] = np.arange(len(ids))
        self._start_id, self._is_neural = start, model.kind == "nnlm"
        spellings = [word for word in (UNKNOWN_WORD, "<UNK>") if word in model.words]
        self.unknown_row = model.words.index(spellings[0]) if spellings else _UNKNOWN
        self._network = Weights.of(model.arrays) if self._is_neural else None
        model.arrays.get("slots")  # It is read now, and not by several threads at once.

    def log10(self, spans: Spans, line_ends: Ints) -> tuple[Doubles, Ints, NDArray[np.bool_]]:
        """Return log10 p of each word and line end, the line of each, and whether it is unknown."""
        ids = self._table.look_up(spans).ids
        is_word = (ids != 0) & (ids != self._start_id)  # A text may mark its sentences itself.
        lines = np.searchsorted(line_ends, spans.starts[is_word])
        starts = 2 * np.arange(len(line_ends)) + np.searchsorted(lines, np.arange(len(line_ends)))
        tokens, is_start = (
            np.zeros(len(lines) + 2 * len(line_ends), np.int32),
            np.zeros(len(lines) + 2 * len(line_ends), np.bool_),
        )
        tokens[np.arange(len(lines)) + 2 * lines + 1], is_start[starts] = self._rows[ids[is_word]], True
        is_unknown = tokens == _UNKNOWN
        tokens[is_unknown] = self.unknown_row
        if self._network:
            scores = log_probabilities(self._network, tokens, np.flatnonzero(~is_start)) / math.log(10)
        else:
            tokens[starts] = self._rows[self._start_id]
            scores = table.log10_probabilities(self.model, tokens, is_start)[~is_start]
        return scores, np.cumsum(is_start)[~is_start] - 1, is_unknown[~is_start]


class LanguageModel:
    """A model that scores lines, on any number of threads. `other` gets `weight` in each word's probability."""

    def __init__(self, model: Model, other: Model | None = None, weight: float = 0.5) -> None:
        self._scorers = [_Scorer(each) for each in (model, other) if each]
        self._weight = weight
        self.block_bytes = 1 << 13 if any(each.model.kind == "nnlm" for each in self._scorers) else 1 << 17
        """How much text takes a moment to score."""
        if other and (differing := (set(model.words) ^ set(other.words)) - {SENTENCE_START}):
            report.warning(
                f"{len(differing):,} words are in only one of the two models, so their mix does not "
                "add up to 1 and its perplexity is too low; train both with the same -min-count"
            )

    def score(self, block: bytes) -> LineScores:
        """Score some whole lines."""
        spans, _ = find_words(block)
        line_ends = np.flatnonzero(spans.text == _LF)
        (scores, lines, unknown), *others = (scorer.log10(spans, line_ends) for scorer in self._scorers)
        for other, _, unknown_to_other in others:
            with np.errstate(divide="ignore"):
                own, theirs = np.log([1 - self._weight, self._weight])
            scores = np.logaddexp(own + scores * math.log(10), theirs + other * math.log(10)) / math.log(10)
            unknown = unknown & unknown_to_other
        return LineScores(
            np.bincount(lines, scores).astype(np.float64),
            np.bincount(lines),
            np.bincount(lines[unknown], minlength=len(line_ends)),
        )

    def warn_of_unknown_words(self, count: int) -> None:
        """Warn if so many words were unknown to a model that has no probability for them."""
        if count and all(scorer.unknown_row == _UNKNOWN for scorer in self._scorers):
            report.warning(f"the model has no <unk>, so each of {count:,} unknown words got 10^{table.UNKNOWN_LOG10:g}")

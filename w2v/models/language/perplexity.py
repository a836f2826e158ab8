"""Scoring lines of text by a language model of either kind, or by a mix of two."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from w2v.arrays import Doubles, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END, SENTENCE_START, is_word, line_blocks
from w2v.corpus.counting import find_words
from w2v.corpus.table import PADDING, Spans, WordTable
from w2v.corpus.vocabulary import UNKNOWN_WORD
from w2v.errors import Error
from w2v.formats import model_file
from w2v.formats.reading import PeekedFile
from w2v.model import Model
from w2v.models.language import LANGUAGE_MODELS
from w2v.models.language.neural.network import Weights, log_probabilities
from w2v.models.language.ngram import table
from w2v.models.language.ngram.arpa import read_arpa
from w2v.models.language.ngram.dialects import arpa_start
from w2v.parallel import ordered_map
from w2v.settings.general import Decoding
from w2v.streams import open_input

NO_ROW = -1
_LF, _BYTE_ORDER_MARK = ord("\n"), "\ufeff".encode()
_UNKNOWN_SPELLINGS = UNKNOWN_WORD, "<UNK>"
_BLOCK_BYTES, _NEURAL_BLOCK_BYTES = 1 << 17, 1 << 13


def read_language_model(path: str, workers: int) -> Model:
    """Read an ARPA file, or a native model of `lm` or `nnlm`, plain or compressed."""
    remedy = "give an ARPA file, or a model of w2v lm or w2v nnlm"
    with open_input(path) as input:
        if input.peek(len(model_file.SIGNATURE)) != model_file.SIGNATURE:
            if start := arpa_start(input):
                return read_arpa(input, start, workers)
            raise Error(f"{input.name} is {'no language model' if input.peek(1) else 'empty'}; {remedy}")
        with PeekedFile(input, Decoding(), None) as source:
            model = replace(model_file.read_native(source), name=input.name)
    if model.kind not in LANGUAGE_MODELS:
        raise Error(f"{model.name} is a model of the kind {model.kind}, and no language model; {remedy}")
    return model


class TokenScorer:
    """One model, which scores tokens that are given as the rows of their words."""

    def __init__(self, model: Model) -> None:
        self.model, self.is_neural = model, model.kind == "nnlm"
        if not self.is_neural and not table.fits_together(model):
            raise Error(f"{model.name} is damaged: its arrays do not fit its settings; copy or train it again")
        self._weights = Weights.of(model.arrays) if self.is_neural else None
        model.arrays.get("slots")  # It is read now, and not by several threads at once.
        self._table = WordTable()
        ids, self._start_id = self._table.ids(model.words), self._table.ids([SENTENCE_START])[0]
        self._rows = np.full(len(self._table) + 1, NO_ROW, np.int32)  # The last entry serves the id -1.
        self._rows[ids] = np.arange(len(ids))
        self.start_row = 0 if self.is_neural else int(self._rows[self._start_id])
        self.unknown_row = next((model.words.index(each) for each in _UNKNOWN_SPELLINGS if each in model.words), NO_ROW)

    @cached_property
    def is_foreign(self) -> bool:
        """Whether another tool made the model. Only `w2v lm` lists <s> last, and its words hold no white space."""
        words = self.model.words
        return not (self.is_neural or (words[-1] == SENTENCE_START and is_word("".join(words))))

    def log10(self, tokens: Ids, is_start: NDArray[np.bool_]) -> tuple[Doubles, Ids]:
        """Return log10 p of each token, and the length of the n-gram that gave it. `is_start` marks each sentence."""
        if not self._weights:
            return table.log10_probabilities(self.model, tokens, is_start)
        scores, positions = np.zeros(len(tokens)), np.arange(len(tokens), dtype=np.int32)
        scores[~is_start] = log_probabilities(self._weights, tokens, np.flatnonzero(~is_start)) / math.log(10)
        lengths = 1 + positions - np.maximum.accumulate(positions * is_start)
        return scores, np.minimum(lengths, self.model.settings["order"])

    def score_words(self, spans: Spans, line_ends: Ints) -> tuple[Doubles, Ints, NDArray[np.bool_]]:
        """Return log10 p of each word and line end, the line of each, and whether it is unknown."""
        ids = self._table.look_up(spans).ids
        is_kept = (ids != 0) & (ids != self._start_id)  # A text may mark its sentences itself.
        lines, numbers = np.searchsorted(line_ends, spans.starts[is_kept]), np.arange(len(line_ends))
        tokens = np.zeros(len(lines) + 2 * len(line_ends), np.int32)
        tokens[np.arange(len(lines)) + 2 * lines + 1] = self._rows[ids[is_kept]]
        is_start, is_unknown = np.zeros(len(tokens), np.bool_), tokens == NO_ROW
        is_start[2 * numbers + np.searchsorted(lines, numbers)] = True
        tokens[is_start], tokens[is_unknown] = self.start_row, self.unknown_row
        return self.log10(tokens, is_start)[0][~is_start], np.cumsum(is_start)[~is_start] - 1, is_unknown[~is_start]


class TextScores(NamedTuple):
    """The results for each of some lines or texts."""

    log10: Doubles
    words: Ints
    """With one for each line's end."""
    unknown: Ints
    unknown_log10: Doubles
    """The part of `log10` that the unknown words have."""

    @property
    def perplexities(self) -> Doubles:
        """The perplexity of each, which is NaN for a text without a word."""
        with np.errstate(invalid="ignore"):
            return np.asarray(10 ** np.minimum(-self.log10 / self.words, 300))


class Scorer:
    """Scores text on any number of threads, mostly without the GIL. `other` gets `weight` in each probability."""

    def __init__(self, model: Model, other: Model | None = None, weight: float = 0.5) -> None:
        if other:
            _require_same_words(model, other)
        self.models, self._weight = [TokenScorer(each) for each in (model, other) if each], weight
        self._tokenizer = model.tokenizer or (other.tokenizer if other else None)
        if other and other.tokenizer and model.tokenizer and other.tokenizer.rules != model.tokenizer.rules:
            raise Error(f"{model.name} and {other.name} tokenize differently; train both with the same flags")
        self._splits_as_kenlm = all(each.is_foreign for each in self.models)
        self.has_unknown_word = any(each.unknown_row != NO_ROW for each in self.models)

    def score_lines(self, pieces: Iterable[bytes], workers: int) -> Iterator[TextScores]:
        """Yield the scores of a text's lines, some at a time. The text is UTF-8 in pieces that may end anywhere."""
        if any(each.is_neural for each in self.models):
            with threadpool_limits(1, "blas"):  # Each of our threads has matrices of its own to multiply.
                yield from ordered_map(self._score_block, line_blocks(pieces, _NEURAL_BLOCK_BYTES), workers)
        else:
            yield from ordered_map(self._score_block, line_blocks(pieces, _BLOCK_BYTES), workers)

    def score_texts(self, texts: Iterable[str], workers: int = 1) -> TextScores:
        """Return the scores of some texts, in which each line that has a word is a sentence."""
        line_counts: list[int] = []

        def pieces() -> Iterator[bytes]:
            yield b"\n"  # This line belongs to no text. It gives the arrays a start even if there is none.
            for text in texts:
                line_counts.append(text.count("\n") + 1)
                yield text.encode(errors="replace") + b"\n"

        lines = TextScores(
            *(np.concatenate(each)[1:] for each in zip(*self.score_lines(pieces(), workers), strict=True))
        )
        firsts = np.cumsum([0, *line_counts])[:-1]
        return TextScores(*(np.add.reduceat(each * (lines.words > 1), firsts) for each in lines))

    def _score_block(self, block: bytes) -> TextScores:
        """Return the scores of some lines, each of which the model's tokenizer may split into several sentences."""
        if not self._tokenizer:
            return self._score_sentences(block)
        lines = self._tokenizer.sentences(block.decode(errors="replace").split("\n")[:-1])
        scores = self._score_sentences("".join([f"{each}\n" for line in lines for each in line]).encode())
        firsts = np.cumsum([0, *map(len, lines)])[:-1]
        return TextScores(*(np.add.reduceat(each, firsts) for each in scores))

    def _score_sentences(self, block: bytes) -> TextScores:
        spans = _kenlm_words(block) if self._splits_as_kenlm else find_words(block)[0]
        line_ends = np.flatnonzero(spans.text == _LF)
        (scores, lines, unknown), *others = (each.score_words(spans, line_ends) for each in self.models)
        for other, _, _ in others:
            with np.errstate(divide="ignore"):
                own, theirs = np.log([1 - self._weight, self._weight])
            scores = np.logaddexp(own + scores * math.log(10), theirs + other * math.log(10)) / math.log(10)
        return TextScores(
            np.bincount(lines, scores).astype(np.float64),
            np.bincount(lines),
            np.bincount(lines[unknown], minlength=len(line_ends)),
            np.bincount(lines[unknown], scores[unknown], len(line_ends)).astype(np.float64),
        )


def _kenlm_words(block: bytes) -> Spans:
    """Return the words of some lines as KenLM splits them, which is at ASCII's white space only."""
    block = block.removeprefix(_BYTE_ORDER_MARK).replace(b"\n" + _BYTE_ORDER_MARK, b"\n")
    text = np.frombuffer(block + b" " * PADDING, np.uint8)
    is_space = (text == ord(" ")) | ((text >= ord("\t")) & (text <= ord("\r")))
    starts, stops = np.flatnonzero(np.diff(is_space, prepend=True)).reshape(-1, 2).T
    is_end = stops - starts == len(SENTENCE_END)
    for at, byte in enumerate(SENTENCE_END.encode()):
        is_end &= text[starts + at] == byte
    return Spans(text, starts[~is_end], stops[~is_end])


def _require_same_words(model: Model, other: Model) -> None:
    """Refuse a mix in which one model would count a word as <unk> and the other as itself."""
    own, theirs = ({*each.words, SENTENCE_START, *_UNKNOWN_SPELLINGS} for each in (model, other))
    if differing := own ^ theirs:
        raise Error(
            f"only one of {model.name} and {other.name} has {len(differing):,} of their words, such as "
            f"{min(differing)[:60]!r}, so their mix would not add up to 1; train one with -save-vocab FILE and the "
            "other with -read-vocab FILE"
        )

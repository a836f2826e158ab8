"""Turning raw prose into training text: the words of each line, with one space between them.

The text passes through stages as a stream of pieces: spacing.py finds the words, chinese.py splits runs of Han, and
then stop words are dropped and phrases joined. labels.py takes labels past all of them.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.corpus.blocks import file_texts
from w2v.errors import Error
from w2v.settings.corpus import TokenizeSettings
from w2v.settings.fasttext import LABEL_PREFIX
from w2v.text.chinese import SENTENCE_ENDS, Segmenter
from w2v.text.labels import STAND_IN, Labels
from w2v.text.spacing import Alphabet, normalized, spaced_words
from w2v.text.word_lists import read_dictionary, read_phrases, read_stop_words


class Lists(NamedTuple):
    """The content of the files that a tokenizer's flags name."""

    dictionary: dict[str, int]
    stop_words: list[str]
    phrases: list[list[tuple[str, str]]]


def read_lists(settings: TokenizeSettings) -> Lists:
    """Read the files of `-dictionary`, `-stop-words` and `-phrases`."""
    return Lists(
        read_dictionary(settings.dictionary) if settings.dictionary else {},
        read_stop_words(settings.stop_words) if settings.stop_words else [],
        [read_phrases(path) for path in settings.phrases],
    )


def tokenized_files(paths: Sequence[str], settings: TokenizeSettings) -> Iterator[bytes]:
    """Yield the tokenized text of files and folders as UTF-8, and report how many words it has."""
    texts = Pipeline(settings, read_lists(settings)).run(file_texts(paths, settings))
    words = lines = 0
    last = b"\n"
    with report.meter("Tokenizing") as meter:
        for block in filter(None, map(str.encode, texts)):
            yield block
            is_gap = np.frombuffer(last + block, np.uint8) <= ord(" ")
            words += int(np.count_nonzero(is_gap[:-1] & ~is_gap[1:]))
            lines += block.count(b"\n")
            last = block[-1:]
            meter.update(words)
    if words:
        report.summary(f"Wrote {words:,} words in {lines:,} lines")
    else:
        report.warning("the text holds no words")


class Pipeline:
    """The stages that some settings ask for. It holds nothing of any text, so it serves many texts and threads."""

    def __init__(self, settings: TokenizeSettings, lists: Lists, label_prefix: str = LABEL_PREFIX) -> None:
        self._label_prefix = label_prefix
        self._lowercase, self._keep_lines = settings.lowercase, not settings.split_sentences or not settings.language
        self._chinese = Segmenter(lists.dictionary, settings.lowercase) if settings.language == "zh" else None
        self._alphabet = Alphabet(
            "\n" if self._keep_lines else "\n" + SENTENCE_ENDS,
            STAND_IN + (self._chinese.letters if self._chinese else ""),
            "\n" if settings.split_sentences else " ",
        )
        self._stop_words = set(map(self._as_in_text, lists.stop_words))
        self._phrases = [{(self._as_in_text(a), self._as_in_text(b)) for a, b in pairs} for pairs in lists.phrases]

    def run(self, pieces: Iterable[str]) -> Iterator[str]:
        """Yield the tokenized form of a text that ends in a line end. How it is cut into pieces makes no difference."""
        labels = Labels(self._label_prefix)
        for text in labels.restored(self._tokenized(labels.hidden(pieces))):
            if labels.seen and not self._keep_lines:
                raise Error(
                    "the text has labels, which only a line's first sentence would keep; pass -split-sentences 0"
                )
            yield text

    def _tokenized(self, pieces: Iterable[str]) -> Iterator[str]:
        if self._chinese:
            pieces = self._chinese.protected(pieces)
        texts: Iterable[str] = (normalized(text, self._lowercase) for text in spaced_words(pieces, self._alphabet))
        if self._chinese:
            texts = self._chinese.segmented(texts, self._keep_lines)
        if self._stop_words or self._phrases:
            words: Iterable[list[str]] = (
                [word for word in batch if word not in self._stop_words] for batch in _words(texts)
            )
            for pairs in self._phrases:
                words = _with_phrases(words, pairs)
            texts = ("".join(word if word == "\n" else word + " " for word in batch) for batch in words)
        return _without_closing_spaces(texts)

    def _as_in_text(self, word: str) -> str:
        """Return a word of a list as it would be spelled in the output, so that `Don’t` drops `don't`."""
        return normalized(self._alphabet.folded(word), self._lowercase)


def _words(texts: Iterable[str]) -> Iterator[list[str]]:
    """Yield spaced text as batches of whole words, among which a line end is a word of its own."""
    unfinished = ""
    for text in texts:
        *words, unfinished = (unfinished + text).replace("\n", " \n ").split(" ")
        yield list(filter(None, words))


def _with_phrases(batches: Iterable[list[str]], pairs: Container[tuple[str, str]]) -> Iterator[list[str]]:
    """Join the pairs from left to right, as `w2v phrase` does: a word that has just been joined starts no phrase."""
    waiting = ""
    for batch in batches:
        done = []
        for word in batch:
            if (waiting, word) in pairs:
                done.append(f"{waiting}_{word}")
                waiting = ""
            else:
                done.append(waiting)
                waiting = word
        if waiting == "\n":
            done, waiting = [*done, waiting], ""
        yield list(filter(None, done))


def _without_closing_spaces(texts: Iterable[str]) -> Iterator[str]:
    """Yield the texts without the space before each line end."""
    space = ""
    for text in texts:
        text = (space + text).replace(" \n", "\n")
        space = " " if text.endswith(" ") else ""
        yield text.removesuffix(space)

"""Turning raw prose into training text: the words of each line, with one space between them.

The text passes through stages as a stream of pieces: spacing.py finds the words, chinese.py splits runs of Han, and
then stop words are dropped and phrases joined. labels.py takes labels past all of them.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.corpus.blocks import SENTENCE_END, file_texts
from w2v.errors import Error
from w2v.settings.corpus import TokenizeSettings, Tokenizing
from w2v.settings.fasttext import LABEL_PREFIX
from w2v.text.chinese import SENTENCE_ENDS, Segmenter
from w2v.text.labels import STAND_IN, Labels
from w2v.text.spacing import Alphabet, normalized, spaced_ascii, spaced_words
from w2v.text.word_lists import read_dictionary, read_phrases, read_stop_words

_TEXTS_AT_ONCE = 1024
_SHORT_TEXT = 2000


class Rules(NamedTuple):
    """A tokenizer's flags, with the content of each file in place of its name. A model stores them as JSON."""

    lowercase: bool
    language: str | None
    split_sentences: bool
    dictionary: dict[str, int]
    stop_words: list[str]
    phrases: list[list[list[str]]]

    @classmethod
    def read(cls, settings: Tokenizing) -> "Rules":
        """Return the rules that the flags give, for which the files that they name are read."""
        is_split = "split_sentences" in settings.given or not settings.lines_are_documents
        return cls(
            settings.lowercase, settings.language, settings.split_sentences and is_split,
            read_dictionary(settings.dictionary) if settings.dictionary else {},
            read_stop_words(settings.stop_words) if settings.stop_words else [],
            [list(map(list, read_phrases(path))) for path in settings.phrases],
        )  # fmt: skip

    def described(self) -> dict[str, object]:
        """Return the value of each flag that has one, where that of a list is its length."""
        values: dict[str, object] = {
            "lowercase": int(self.lowercase), "language": self.language,
            "split_sentences": int(self.split_sentences) if self.language else None,
        }  # fmt: skip
        lists = {"dictionary": self.dictionary, "stop_words": self.stop_words, "phrases": [*chain(*self.phrases)]}
        lengths = {name: f"(a list of {len(items):,})" for name, items in lists.items() if items}
        return {name: value for name, value in values.items() if value is not None} | lengths


def tokenized_files(paths: Sequence[str], settings: TokenizeSettings) -> Iterator[bytes]:
    """Yield the tokenized text of files and folders as UTF-8, and report how many words it has."""
    texts = Pipeline(Rules.read(settings)).run(file_texts(paths, settings))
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
    """The stages that some rules ask for. It holds nothing of any text, so it serves many texts and threads."""

    def __init__(self, rules: Rules, label_prefix: str = LABEL_PREFIX) -> None:
        self.rules, self._label_prefix = rules, label_prefix
        self._chinese = Segmenter(rules.dictionary, rules.lowercase) if rules.language == "zh" else None
        letters = STAND_IN + (self._chinese.letters if self._chinese else "")
        self._alphabet = Alphabet("\n", letters, " ")
        self._splitting_alphabet = Alphabet("\n" + SENTENCE_ENDS * bool(self._chinese), letters, "\n")
        self._stop_words = set(map(self._as_in_text, rules.stop_words))
        self._phrases = [{(self._as_in_text(a), self._as_in_text(b)) for a, b in pairs} for pairs in rules.phrases]

    def __reduce__(self) -> tuple[type, tuple[Rules, str]]:
        return Pipeline, (self.rules, self._label_prefix)

    def run(self, pieces: Iterable[str], keep_lines: bool = False) -> Iterator[str]:
        """Yield the tokenized form of a text that ends in a line end. How it is cut into pieces makes no difference.

        With `keep_lines`, no line is split into sentences, so that each line of the result belongs to one of the text.
        """
        labels, splits = Labels(self._label_prefix), self.rules.split_sentences and not keep_lines
        for text in labels.restored(self._tokenized(labels.hidden(pieces), splits)):
            if labels.seen and splits and self._chinese:
                raise Error(
                    "the text has labels, which only a line's first sentence would keep; pass -split-sentences 0"
                )
            yield text

    def block(self, lines: bytes) -> bytes:
        """Return some whole lines of UTF-8 tokenized, each still one line."""
        return self._line_by_line(lines.decode(errors="replace")).encode()

    def lines(self, texts: Iterable[str]) -> list[str]:
        """Return each text as one line of words. Many texts in one call are much quicker than a call for each."""
        return self._line_by_line("".join([text.replace("\n", " ") + "\n" for text in texts])).split("\n")[:-1]

    def words(self, texts: Iterable[str]) -> Iterator[list[str]]:
        """Yield the words of each of any number of texts."""
        remaining = iter(texts)
        while lines := self.lines(islice(remaining, _TEXTS_AT_ONCE)):
            yield from map(str.split, lines)

    def sentences(self, lines: Iterable[str]) -> list[list[str]]:
        """Return the sentences that training would make of each line. A line without a word gives one empty one."""
        if self._chinese and self.rules.split_sentences:
            return ["".join(self.run([line + "\n"])).split("\n")[:-1] or [""] for line in lines]
        return [[line] for line in self.lines(lines)]

    def _line_by_line(self, text: str) -> str:
        """Return whole lines tokenized. A server's one short text would spend most of its time on setting up arrays."""
        is_plain = text.isascii() and not self._chinese and self._label_prefix not in text and SENTENCE_END not in text
        if not text or (is_plain and len(text) < _SHORT_TEXT):
            return "".join(self._with_lists([spaced_ascii(text.lower() if self.rules.lowercase else text)]))
        return "".join(self.run([text], keep_lines=True))

    def _tokenized(self, pieces: Iterable[str], splits: bool) -> Iterator[str]:
        if self._chinese:
            pieces = self._chinese.protected(pieces)
        spaced = spaced_words(pieces, self._splitting_alphabet if splits else self._alphabet)
        texts: Iterable[str] = (normalized(text, self.rules.lowercase) for text in spaced)
        if self._chinese:
            texts = self._chinese.segmented(texts, not splits)
        return self._with_lists(texts)

    def _with_lists(self, texts: Iterable[str]) -> Iterator[str]:
        """Return spaced text without its stop words, with its phrases joined, and with no space before a line end."""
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
        return normalized(self._alphabet.folded(word), self.rules.lowercase)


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

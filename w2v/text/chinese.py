"""Splitting Chinese, which is written without spaces, with jieba's dictionary and the user's own."""

import re
from collections.abc import Iterable, Iterator, Mapping

from w2v.errors import Error
from w2v.text.spacing import WORD_JOINERS, normalized

SENTENCE_ENDS = "。！？｡"

_HAN = "[〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_HAN_RUN = re.compile(f"{_HAN}+")
_JOINER_BY_HAN = re.compile(f"[{WORD_JOINERS.replace('_', '')}](?:(?={_HAN})|(?<={_HAN}.))")
_SPARE_SPACE = re.compile(r"(?<=\n) +|(?<= ) +")
_EMPTY_LINES = re.compile(r"(?<=\n)\n+")
_CONTEXT_CHARACTERS, _CONTEXT_WORDS = 1000, 50

_PRIVATE_USE = range(0xF0000, 0x10FFFE)
_FULL_WIDTH = {point + 0xFEE0: point for point in range(0x21, 0x7F) if chr(point) not in "!?,"}
_MIN_FREQUENCY = 1000
"""A user's word counts as at least this frequent, so that it also wins against the words that overlap it."""


class Segmenter:
    """Splits runs of Han characters into words.

    jieba sees only Han, since it would take café and don't apart. So a user's word with other characters, such as t恤
    or c++, is replaced with a character of private use before the punctuation goes, and put back at the end.
    """

    def __init__(self, dictionary: Mapping[str, int], lowercase: bool) -> None:
        try:
            import rjieba
        except ImportError:
            raise Error('-language zh needs the zh extra; in a clone of w2v, run: pip install ".[zh]"') from None
        self._lowercase = lowercase
        self._jieba = rjieba.Jieba() if dictionary else rjieba
        mixed = {}
        for entry, frequency in dictionary.items():
            if _HAN_RUN.fullmatch(word := self._folded(entry)):
                self._jieba.add_word(word, max(frequency, self._jieba.suggest_freq(word), _MIN_FREQUENCY), None)
            else:
                mixed[word] = "_".join(word.split())
        if len(mixed) > len(_PRIVATE_USE):
            raise Error(f"-dictionary takes at most {len(_PRIVATE_USE):,} words that are not all Han; shorten it")
        self._stand_ins = dict(zip(mixed, map(chr, _PRIVATE_USE), strict=False))
        self._spellings = dict(zip(_PRIVATE_USE, mixed.values(), strict=False))
        self._lengths = sorted(set(map(len, mixed)), reverse=True)
        firsts = "".join(re.escape(letter) for letter in {word[0] for word in mixed})
        self._starts = re.compile(f"[{firsts}\U000f0000-\U0010ffff]")
        self.letters = "".join(self._stand_ins.values())
        """The characters that stand in for words."""

    def protected(self, pieces: Iterable[str]) -> Iterator[str]:
        """Yield raw text with stand-ins for the user's words. The last piece must end a line."""
        if not self._stand_ins:
            yield from pieces
            return
        before, rest = " ", ""
        for piece in pieces:
            text = before + rest + self._folded(piece)
            certain, done, parts = len(text) - (0 if text[-1] == "\n" else self._lengths[0] + 1), 1, []
            for start in (found.start() for found in self._starts.finditer(text, 1, max(certain, 0))):
                if start >= done and (word := self._word_at(text, start)):
                    parts += [text[done:start], f" {self._stand_ins.get(word, '')} "]
                    done = start + len(word)
            cut = max(certain, done)
            yield "".join([*parts, text[done:cut]])
            before, rest = text[cut - 1], text[cut:]

    def segmented(self, pieces: Iterable[str], keep_lines: bool) -> Iterator[str]:
        """Yield spaced text with its runs of Han split too. The last piece must end a line."""
        unfinished, last = "", "\n"
        for piece in pieces:
            text = _JOINER_BY_HAN.sub(" ", unfinished + piece)  # There, ’ closes a quote and · parts two names.
            # In a long stretch without punctuation, the last words are cut again once it is known what follows them.
            context = "" if text[-1:].isspace() else text[-_CONTEXT_CHARACTERS:]
            unfinished = "".join(self._jieba.cut(context)[-_CONTEXT_WORDS:])
            text = _HAN_RUN.sub(lambda run: f" {' '.join(self._jieba.cut(run[0]))} ", text.removesuffix(unfinished))
            text = _SPARE_SPACE.sub("", last + text.replace(" _", "_").replace("_ ", "_"))
            text = text if keep_lines else _EMPTY_LINES.sub("", text)
            yield text[1:].translate(self._spellings) if self._spellings else text[1:]
            last = text[-1]

    def _word_at(self, text: str, start: int) -> str | None:
        """Return the longest of the user's words that starts here and cuts no Latin word or number in two.

        A character of private use in the text itself is returned too, so that it is not taken for a stand-in.
        """
        for word in (text[start : start + length] for length in self._lengths):
            stop = start + len(word)
            if word in self._stand_ins and not any(_is_latin(text[at - 1 : at + 1]) for at in (start, stop)):
                return word
        return text[start] if ord(text[start]) >= _PRIVATE_USE.start else None

    def _folded(self, text: str) -> str:
        return normalized(text.translate(_FULL_WIDTH), self._lowercase)


def _is_latin(text: str) -> bool:
    return text.isascii() and text.isalnum()

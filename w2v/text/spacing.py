"""Finding the words of raw prose.

Each character has a kind, by its Unicode category, and the kinds decide where words end.
"""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Bytes, Ints
from w2v.corpus.blocks import SENTENCE_END

Points = NDArray[np.uint32]

# The kinds of character. The last two make words.
_UNSEEN, _BREAK, _LINE_END, _INVISIBLE, _MARK, _INSIDE_WORD, _INSIDE_NUMBER, _LETTER, _DIGIT = range(9)

WORD_JOINERS = "'_·׳״\N{ZERO WIDTH NON-JOINER}"
"""These are part of a word when they stand inside it, as in don't, new_york, col·legi, or Hebrew acronyms."""
NUMBER_JOINERS = ".,\N{ARABIC DECIMAL SEPARATOR}\N{ARABIC THOUSANDS SEPARATOR}"

_FULL_WIDTH = {chr(point + 0xFEE0): chr(point) for point in range(0x21, 0x7F) if chr(point).isalnum()}
FOLDED = _FULL_WIDTH | {"．": ".", "＿": "_", "＇": "'", "’": "'"}
_KIND_OF_CATEGORY = {"Nd": _DIGIT, "Nl": _LETTER, "No": _LETTER, "Cf": _INVISIBLE}
_KIND_OF_CLASS = {"L": _LETTER, "M": _MARK}
_VARIATION_SELECTORS = map(chr, [*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)])
_EXCEPTIONS = {
    **dict.fromkeys(WORD_JOINERS, _INSIDE_WORD),
    **dict.fromkeys(NUMBER_JOINERS, _INSIDE_NUMBER),
    **dict.fromkeys(_VARIATION_SELECTORS, _INVISIBLE),
    "\N{ZERO WIDTH JOINER}": _MARK,  # It selects a letter's form in Indic scripts, even at the end of a word.
    "\N{ZERO WIDTH SPACE}": _BREAK,  # The space of Thai and Khmer.
    "\N{ZERO WIDTH NO-BREAK SPACE}": _BREAK,
    "\N{REPLACEMENT CHARACTER}": _LETTER,  # A damaged word must not fall into two that look sound.
}

_ASCII_WORD_OR_LINE_END = re.compile(r"[a-zA-Z0-9]+(?:(?:['_]|(?<=\d)[.,](?=\d))[a-zA-Z0-9]+)*|\n")

STEP_CHARACTERS = 1 << 15
"""The characters that are tokenized at once. They are few enough for their arrays to stay in the CPU's cache."""

_UNDECIDED = len(SENTENCE_END)
"""This many characters at the end of a step wait for the next, since their meaning can depend on what follows."""
_MAX_MARKS = 1000
"""Further marks on one letter are dropped, since normalizing a run of them takes quadratic time."""


class Alphabet:
    """The kind and the folded form of each code point.

    The tables are filled as characters turn up, since a text uses few of the million.
    """

    def __init__(self, line_ends: str, letters: str = "", end_mark: str = "\n") -> None:
        """`letters` are further characters that make words, and `end_mark` is what a literal `</s>` becomes."""
        self.end_mark = end_mark
        self._exceptions = _EXCEPTIONS | dict.fromkeys(line_ends, _LINE_END) | dict.fromkeys(letters, _LETTER)
        self._kinds = np.full(sys.maxunicode + 1, _UNSEEN, np.uint8)
        self._folded = np.zeros(sys.maxunicode + 1, np.uint32)

    def read(self, text: str) -> tuple[Points, Bytes]:
        """Return the visible characters of `text`, each in its folded form, and their kinds."""
        points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.intp)
        kinds = self._kinds.take(points)
        if (unseen := kinds == _UNSEEN).any():
            for point in set(points[unseen].tolist()):
                self._learn(point)
            kinds = self._kinds.take(points)
        if not (visible := kinds != _INVISIBLE).all():
            points, kinds = points[visible], kinds[visible]
        return self._folded.take(points), kinds

    def folded(self, text: str) -> str:
        """Return the visible characters of `text`, each in its folded form."""
        return _as_text(self.read(text)[0])

    def _learn(self, point: int) -> None:
        character = FOLDED.get(chr(point), chr(point))
        category = unicodedata.category(character)
        usual = _KIND_OF_CATEGORY.get(category) or _KIND_OF_CLASS.get(category[0], _BREAK)
        kind = self._kinds[point] = self._exceptions.get(character, usual)
        self._folded[point] = ord("\n" if kind == _LINE_END else character)


def _as_text(points: Points) -> str:
    return str(points.data, "utf-32-le")


def spaced_words(pieces: Iterable[str], alphabet: Alphabet) -> Iterator[str]:
    """Yield only the words and the line ends, with a space or a line end after each word."""
    rest = ""
    for piece in pieces:
        for start in range(0, len(piece), STEP_CHARACTERS):
            done, rest = _step(rest + piece[start : start + STEP_CHARACTERS], alphabet, final=False)
            yield done
    yield _step(rest, alphabet, final=True)[0]


def spaced_ascii(lines: str) -> str:
    """Return what `spaced_words` gives for whole lines of ASCII without `</s>`. On one line it is far quicker."""
    return " ".join(_ASCII_WORD_OR_LINE_END.findall(lines)).replace("\n ", "\n")


def _step(text: str, alphabet: Alphabet, final: bool) -> tuple[str, str]:
    """Return the spaced words of `text` as far as they are certain, and the rest, which must wait for more text."""
    points, kinds = alphabet.read(" " + text.replace(SENTENCE_END, alphabet.end_mark))
    if bytes([_MARK]) * _MAX_MARKS in kinds.tobytes():
        is_kept = np.arange(len(kinds)) - _bases(kinds) <= _MAX_MARKS
        points, kinds = points[is_kept], kinds[is_kept]
    in_word = _in_word(kinds)
    cut = len(points) if final else _safe_cut(kinds[:-_UNDECIDED], in_word[:-_UNDECIDED])
    rest = _as_text(points[cut:])
    kept = in_word[:cut] | (kinds[:cut] == _LINE_END)
    spaced = np.where(kept, points[:cut], np.uint32(ord(" ")))
    kept[1:] |= in_word[:cut][:-1]
    return _as_text(spaced[kept]), rest


def _in_word(kinds: Bytes) -> NDArray[np.bool_]:
    """Return which characters are part of a word. The first character must be a break."""
    in_word = kinds >= _LETTER
    if (kinds == _MARK).any():
        in_word = in_word[_bases(kinds)]
    is_digit = kinds == _DIGIT
    inside_word = (kinds[1:-1] == _INSIDE_WORD) & in_word[:-2] & in_word[2:]
    inside_number = (kinds[1:-1] == _INSIDE_NUMBER) & is_digit[:-2] & is_digit[2:]
    in_word[1:-1] |= inside_word | inside_number
    return in_word


def _bases(kinds: Bytes) -> Ints:
    """Return for each combining mark the position of its base character, and for any other character its own."""
    return np.maximum.accumulate(np.where(kinds == _MARK, 0, np.arange(len(kinds))))


def _safe_cut(kinds: Bytes, in_word: NDArray[np.bool_]) -> int:
    """Return the position after the last break. A word longer than a step is cut before a letter instead."""
    cut = in_word.tobytes().rfind(False) + 1
    if len(kinds) - cut > STEP_CHARACTERS:
        return (kinds >= _LETTER).tobytes().rfind(True)
    return cut


def normalized(text: str, lowercase: bool) -> str:
    """Return `text` in NFC, and in lower case if asked.

    This comes after the words are separated, so that a final sigma is recognized whatever punctuation followed it.
    """
    if lowercase:
        text = text.lower().replace("i\N{COMBINING DOT ABOVE}", "i")  # What Unicode makes of the Turkish İ.
    return unicodedata.normalize("NFC", text)

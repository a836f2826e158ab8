"""What each Unicode character means to the tokenizer."""

import sys
import unicodedata

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Bytes

Points = NDArray[np.uint32]

# The kinds of character. Those from LETTER up make words.
_UNSEEN, BREAK, LINE_END, INVISIBLE, MARK, INSIDE_WORD, INSIDE_NUMBER, LETTER, DIGIT = range(9)

WORD_JOINTS = "'_·׳״\N{ZERO WIDTH NON-JOINER}"
"""Part of a word when they stand inside it: don't, new_york, Catalan col·legi, Hebrew acronyms, Persian prefixes."""

_FULL_WIDTH = {chr(point + 0xFEE0): chr(point) for point in range(0x21, 0x7F) if chr(point).isalnum()}
_FOLDED = _FULL_WIDTH | {"．": ".", "＿": "_", "＇": "'", "’": "'"}
_KIND_OF_CATEGORY = {"Nd": DIGIT, "Nl": LETTER, "No": LETTER, "Cf": INVISIBLE}
_KIND_OF_CLASS = {"L": LETTER, "M": MARK}
_VARIATION_SELECTORS = map(chr, [*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)])
_EXCEPTIONS = {
    **dict.fromkeys(WORD_JOINTS, INSIDE_WORD),
    **dict.fromkeys(".,\N{ARABIC DECIMAL SEPARATOR}\N{ARABIC THOUSANDS SEPARATOR}", INSIDE_NUMBER),
    **dict.fromkeys(_VARIATION_SELECTORS, INVISIBLE),
    "\N{ZERO WIDTH JOINER}": MARK,  # It selects a letter's form in Indic scripts, even at the end of a word.
    "\N{ZERO WIDTH SPACE}": BREAK,  # The space of Thai and Khmer.
    "\N{ZERO WIDTH NO-BREAK SPACE}": BREAK,
    "\N{REPLACEMENT CHARACTER}": LETTER,  # A damaged word must not fall into two that look sound.
}


class Alphabet:
    """Tables by code point. They are filled as characters turn up, since a text uses few of the million."""

    def __init__(self, line_ends: str) -> None:
        self._exceptions = _EXCEPTIONS | dict.fromkeys(line_ends, LINE_END)
        self._kinds = np.full(sys.maxunicode + 1, _UNSEEN, np.uint8)
        self._folded = np.zeros(sys.maxunicode + 1, np.uint32)

    def read(self, text: str) -> tuple[Points, Bytes]:
        """The visible characters of `text`, each in its one spelling, and their kinds."""
        points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.intp)
        kinds = self._kinds.take(points)
        if (unseen := kinds == _UNSEEN).any():
            for point in set(points[unseen].tolist()):
                self._learn(point)
            kinds = self._kinds.take(points)
        if not (visible := kinds != INVISIBLE).all():
            points, kinds = points[visible], kinds[visible]
        return self._folded.take(points), kinds

    def _learn(self, point: int) -> None:
        character = _FOLDED.get(chr(point), chr(point))
        category = unicodedata.category(character)
        usual = _KIND_OF_CATEGORY.get(category) or _KIND_OF_CLASS.get(category[0], BREAK)
        kind = self._kinds[point] = self._exceptions.get(character, usual)
        self._folded[point] = ord("\n" if kind == LINE_END else character)


def as_text(points: Points) -> str:
    return str(points.data, "utf-32-le")

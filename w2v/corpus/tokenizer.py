"""Raw prose to training text: the words of each line, with one space between them."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Bytes, Ints
from w2v.corpus import chinese
from w2v.corpus.blocks import SENTENCE_END, file_texts
from w2v.corpus.characters import DIGIT, INSIDE_NUMBER, INSIDE_WORD, LETTER, LINE_END, MARK, Alphabet, as_text
from w2v.settings.corpus import TokenizeSettings

STEP_CHARACTERS = 1 << 15
"""Few enough for the arrays of one step to stay in the CPU's cache."""

_UNDECIDED = len(SENTENCE_END)
"""What the last so many characters are can depend on the text that follows."""
_MOST_MARKS = 1000
"""Further marks on one letter are dropped, since normalizing a run of them takes quadratic time."""


def tokenized_files(paths: Sequence[str], settings: TokenizeSettings) -> Iterator[bytes]:
    """The words of files and folders, as UTF-8."""
    texts = tokenized(file_texts(paths, settings), settings)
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


def tokenized(pieces: Iterable[str], settings: TokenizeSettings) -> Iterator[str]:
    """The words of a text that ends in a line end. How the text is cut into pieces makes no difference."""
    is_chinese = settings.language == "zh"
    alphabet = Alphabet("\n" + chinese.SENTENCE_ENDS * is_chinese)
    texts: Iterable[str] = (_normalized(text, settings.lowercase) for text in _spaced(pieces, alphabet))
    if is_chinese:
        texts = chinese.segmented(texts, chinese.load_dictionary())
    return _without_closing_spaces(texts)


def _spaced(pieces: Iterable[str], alphabet: Alphabet) -> Iterator[str]:
    """Only the words, each followed by a space or a line end, and the line ends."""
    rest = ""
    for piece in pieces:
        for start in range(0, len(piece), STEP_CHARACTERS):
            done, rest = _step(rest + piece[start : start + STEP_CHARACTERS], alphabet, final=False)
            yield done
    yield _step(rest, alphabet, final=True)[0]


def _step(text: str, alphabet: Alphabet, final: bool) -> tuple[str, str]:
    """The spaced words of `text` as far as they are certain, and the text that must wait."""
    points, kinds = alphabet.read(" " + text.replace(SENTENCE_END, "\n"))
    if bytes([MARK]) * _MOST_MARKS in kinds.tobytes():
        is_kept = np.arange(len(kinds)) - _bases(kinds) <= _MOST_MARKS
        points, kinds = points[is_kept], kinds[is_kept]
    in_word = _in_word(kinds)
    cut = len(points) if final else _safe_cut(kinds[:-_UNDECIDED], in_word[:-_UNDECIDED])
    rest = as_text(points[cut:])
    kept = in_word[:cut] | (kinds[:cut] == LINE_END)
    spaced = np.where(kept, points[:cut], np.uint32(ord(" ")))
    kept[1:] |= in_word[:cut][:-1]
    return as_text(spaced[kept]), rest


def _in_word(kinds: Bytes) -> NDArray[np.bool_]:
    """Which characters are part of a word. The first must be a break."""
    in_word = kinds >= LETTER
    if (kinds == MARK).any():
        in_word = in_word[_bases(kinds)]
    is_digit = kinds == DIGIT
    inside_word = (kinds[1:-1] == INSIDE_WORD) & in_word[:-2] & in_word[2:]
    inside_number = (kinds[1:-1] == INSIDE_NUMBER) & is_digit[:-2] & is_digit[2:]
    in_word[1:-1] |= inside_word | inside_number
    return in_word


def _bases(kinds: Bytes) -> Ints:
    """For each combining mark the place of the character that bears it, and for any other character its own."""
    return np.maximum.accumulate(np.where(kinds == MARK, 0, np.arange(len(kinds))))


def _safe_cut(kinds: Bytes, in_word: NDArray[np.bool_]) -> int:
    """The place after the last break. A word longer than a step is passed on in parts, each before a letter."""
    cut = in_word.tobytes().rfind(False) + 1
    if len(kinds) - cut > STEP_CHARACTERS:
        return (kinds >= LETTER).tobytes().rfind(True)
    return cut


def _normalized(text: str, lowercase: bool) -> str:
    """Words are apart by now, so a final sigma is known for one whatever punctuation followed it."""
    if lowercase:
        text = text.lower().replace("i\N{COMBINING DOT ABOVE}", "i")  # What Unicode makes of the Turkish İ.
    return unicodedata.normalize("NFC", text)


def _without_closing_spaces(texts: Iterable[str]) -> Iterator[str]:
    space = ""
    for text in texts:
        text = (space + text).replace(" \n", "\n")
        space = " " * text.endswith(" ")
        yield text.removesuffix(space)

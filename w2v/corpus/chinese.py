"""Splitting Chinese, which is written without spaces, into words."""

import re
from collections.abc import Callable, Iterable, Iterator

from w2v.corpus.characters import WORD_JOINTS
from w2v.errors import Error

SENTENCE_ENDS = "。！？｡"

_HAN = "[〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_HAN_RUN = re.compile(f"{_HAN}+")
_JOINT_BY_HAN = re.compile(f"[{WORD_JOINTS}](?:(?={_HAN})|(?<={_HAN}.))")
_SPARE_SPACE = re.compile(r"(?<=\n)\s+|(?<= ) +")
_CONTEXT_CHARACTERS, _CONTEXT_WORDS = 1000, 50

Cut = Callable[[str], list[str]]


def load_dictionary() -> Cut:
    try:
        import rjieba
    except ImportError:
        raise Error('-language zh needs the zh extra; in a clone of w2v, run: pip install ".[zh]"') from None
    cut: Cut = rjieba.cut
    return cut


def segmented(pieces: Iterable[str], cut: Cut) -> Iterator[str]:
    """Spaced text with its runs of Han spaced too, and without empty lines. The last piece must end a line."""
    unfinished, last = "", "\n"
    for piece in pieces:
        text = _JOINT_BY_HAN.sub(" ", unfinished + piece)  # There, ’ closes a quote and · parts two names.
        # In a long stretch without punctuation, the last words are cut again once it is known what follows them.
        unfinished = "" if text[-1:].isspace() else "".join(cut(text[-_CONTEXT_CHARACTERS:])[-_CONTEXT_WORDS:])
        # Only Han goes to the dictionary, which would take café and don't apart.
        text = _HAN_RUN.sub(lambda run: f" {' '.join(cut(run[0]))} ", text.removesuffix(unfinished))
        text = _SPARE_SPACE.sub("", last + text)
        yield text[1:]
        last = text[-1]

"""Taking a classifier's labels past the tokenizer, which would make `label pos` of `__label__pos`."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from w2v.corpus.blocks import LONGEST_WORD_BYTES

STAND_IN = "\ufdd0"
"""The letter that takes a label's place. Unicode reserves it for a program's own use, so it is no part of a word."""

_LAST_TOKEN = re.compile(r"[^\s\ufeff]*")


class Labels:
    """The labels of one text, on their way from `hidden` to `restored`."""

    def __init__(self, prefix: str) -> None:
        literal = re.escape(prefix)
        self._pattern = re.compile(rf"{literal}(?<![^\s\ufeff]{literal})[^\s\ufeff]*")
        self._waiting: deque[str] = deque()
        self.seen = False

    def hidden(self, pieces: Iterable[str]) -> Iterator[str]:
        """Yield the text with a stand-in for each token that starts with the prefix. The last piece must end a line."""
        before, unfinished = " ", ""
        for piece in pieces:
            text = before + unfinished + piece.replace(STAND_IN, " ")
            last = _LAST_TOKEN.match(text[: -LONGEST_WORD_BYTES - 2 : -1])
            held = last.end() if last and last.end() < min(len(text), LONGEST_WORD_BYTES + 1) else 0
            text, unfinished = text[: len(text) - held], text[len(text) - held :]
            if text[1:]:
                yield self._pattern.sub(self._hide, text)[1:]
                before = text[-1] if text[-1].isspace() or text[-1] == "\ufeff" else "\0"

    def restored(self, texts: Iterable[str]) -> Iterator[str]:
        """Yield the tokenized text with its labels again."""
        for text in texts:
            first, *others = text.split(STAND_IN)
            yield first + "".join([self._waiting.popleft() + other for other in others])

    def _hide(self, label: re.Match[str]) -> str:
        self._waiting.append(label[0])
        self.seen = True
        return STAND_IN

"""A corpus as blocks of UTF-8 that can be scanned apart: no word is split between two."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import AnyStr

from w2v.errors import Error
from w2v.settings.general import Decoding
from w2v.streams import list_files, read_text

SENTENCE_END = "</s>"
LONGEST_WORD_BYTES = 1000
BLOCK_LENGTH = 1 << 19
_BATCH_CHARACTERS = 1 << 14

_WORD = re.compile(r"[^\s\0\ufeff]*")


def is_word(text: str) -> bool:
    """Whether `text` is one word: not empty, and free of Unicode white space, NUL and U+FEFF."""
    return bool(text and _WORD.fullmatch(text))


def file_blocks(paths: Sequence[str], decoding: Decoding) -> Iterator[bytes]:
    """The text of files and folders. A missing one is refused now, before any is read."""
    return whole_word_blocks(_pieces(paths, decoding))


def file_texts(paths: Sequence[str], decoding: Decoding) -> Iterator[str]:
    """The same as large pieces that may end anywhere. Each file ends with a line end."""
    return _joined(_pieces(paths, decoding), "", BLOCK_LENGTH)


def sentence_blocks(sentences: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """The text of lists of tokens, as Python callers pass them."""
    return whole_word_blocks(_line(sentence, number) for number, sentence in enumerate(sentences, 1))


def whole_word_blocks(pieces: Iterable[str]) -> Iterator[bytes]:
    """Join and cut pieces of text so that every block ends between words."""
    # Only bytes are joined into large blocks: a long `str` outgrows the cache, at up to 4 bytes a character.
    return _joined(_whole_words(_joined(pieces, "", _BATCH_CHARACTERS)), b"", BLOCK_LENGTH)


def _whole_words(batches: Iterable[str]) -> Iterator[bytes]:
    unfinished, overlong = "", False
    for batch in batches:
        text = unfinished + batch
        if overlong:  # The start of this word was enough to have it skipped, and its rest may be gigabytes.
            text = text[_word_length(text) :]
            if not text:
                continue
        last_word = _word_length(text[: -LONGEST_WORD_BYTES - 2 : -1])
        overlong = last_word > LONGEST_WORD_BYTES
        cut = len(text) if overlong else len(text) - last_word
        unfinished = text[cut:]
        yield _utf8(text[:cut])
    yield _utf8(unfinished + "\n")


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise Error(f"the text holds a lone surrogate, {text[error.start]!a}, which is no character") from None


def _word_length(text: str) -> int:
    match = _WORD.match(text)
    return match.end() if match else 0


def _joined(pieces: Iterable[AnyStr], empty: AnyStr, least: int) -> Iterator[AnyStr]:
    batch: list[AnyStr] = []
    length = 0
    for piece in pieces:
        batch.append(piece)
        length += len(piece)
        if length >= least:
            yield empty.join(batch)
            batch, length = [], 0
    yield empty.join(batch)


def _pieces(paths: Sequence[str], decoding: Decoding) -> Iterator[str]:
    return line_ended(read_text(file, decoding) for file in list_files(paths))


def line_ended(texts: Iterable[Iterable[str]]) -> Iterator[str]:
    """The pieces of one text after another, with a line end after each text that lacks one."""
    for text in texts:
        piece = "\n"
        for piece in text:
            yield piece
        if not piece.endswith("\n"):
            yield "\n"


def _line(sentence: Iterable[object], number: int) -> str:
    if isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
        raise Error(f"sentence {number} is a {type(sentence).__name__}; pass each sentence as a list of tokens")
    tokens = [token.decode() if isinstance(token, bytes) else str(token) for token in sentence]
    if tokens and not (all(tokens) and is_word("".join(tokens))):
        wrong = next(token for token in tokens if not is_word(token))
        raise Error(f"sentence {number} has the token {wrong!r}, which is empty or holds white space; join it with _")
    return " ".join(tokens) + "\n"

"""Reading a corpus as blocks of UTF-8. No word is split between two blocks, so each can be scanned on its own."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import AnyStr

import numpy as np

from w2v.errors import Error
from w2v.settings.corpus import Columns
from w2v.settings.general import Decoding
from w2v.streams import list_files, open_files, read_text
from w2v.streams.files import Input
from w2v.streams.tables.recognition import require_running_text
from w2v.streams.text import joined, read_utf8, split_lines, whole_lines

SENTENCE_START, SENTENCE_END = "<s>", "</s>"
LONGEST_WORD_BYTES = 1000
BLOCK_LENGTH = 1 << 19
_BATCH_CHARACTERS = 1 << 14
_CHECKED_FILES = 100
"""Only this many files with one suffix are checked for tables, which keeps a folder of a million small files fast."""

_WORD = re.compile(r"[^\s\0\ufeff]*")
_PLAIN_TOKENS = {str, int, np.str_, np.int32, np.int64}  # The usual types, which need no check.
_MISSING_VALUES = ("NoneType", "NAType", "NaTType")  # The last two are pandas', which is no dependency.


def words_of(text: str) -> list[str]:
    """Return the words that `text` would be read as in a corpus."""
    return list(filter(None, _WORD.findall(text)))


def is_word(text: str) -> bool:
    """Return whether `text` is one word: not empty, and free of Unicode white space, NUL and U+FEFF."""
    return bool(text and _WORD.fullmatch(text))


def file_blocks(paths: Sequence[str], decoding: Decoding) -> Iterator[bytes]:
    """Return the text of files and folders as blocks. A missing file is refused now, before any is read."""
    return _whole_words(file_utf8(paths, decoding))


def file_texts(paths: Sequence[str], decoding: Decoding) -> Iterator[str]:
    """Return the text of files and folders as large strings that may end anywhere. Each file ends with a line end."""
    return joined(_pieces(paths, decoding), "", BLOCK_LENGTH)


def file_utf8(paths: Sequence[str], decoding: Decoding) -> Iterator[bytes]:
    """Return the text of `file_texts` as pieces of UTF-8."""
    if isinstance(decoding, Columns) and decoding.is_table:
        return _encoded(_pieces(paths, decoding))
    return _file_pieces([(file, None) for file in list_files(paths)], decoding, read_utf8, b"\n")


def line_blocks(pieces: Iterable[bytes], length: int = BLOCK_LENGTH) -> Iterator[bytes]:
    """Join and cut pieces of text into blocks of whole lines, of about `length` bytes.

    An unfinished last line is ended.
    """
    held: list[bytes] = []
    size = 0
    for lines in whole_lines(pieces):
        start = 0
        while cut := lines.find(b"\n", start + max(length - size - 1, 0)) + 1:
            yield b"".join([*held, lines[start:cut]])
            held, size, start = [], 0, cut
        held.append(lines[start:])
        size += len(lines) - start
    if size:
        yield b"".join(held)


def file_lines(paths: Sequence[str], decoding: Decoding) -> Iterator[str]:
    """Return the lines of files and folders, without their ends."""
    return split_lines(whole_lines(_pieces(paths, decoding)))


def sentence_blocks(sentences: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """Return lists of tokens, as Python callers pass them, as blocks of text with a line for each list."""
    return whole_word_blocks(_line(sentence, number) for number, sentence in enumerate(sentences, 1))


def whole_word_blocks(pieces: Iterable[str]) -> Iterator[bytes]:
    """Join and cut pieces of text so that every block ends between words, and the last ends a line."""
    return _whole_words(_encoded(pieces))


def _encoded(pieces: Iterable[str]) -> Iterator[bytes]:
    """Return text as UTF-8 in short batches, since a long `str` outgrows the cache at up to 4 bytes a character."""
    return map(_utf8, joined(pieces, "", _BATCH_CHARACTERS))


def _whole_words(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Join pieces of whole characters into blocks, moving a word that is unfinished at the end of one to the next."""
    unfinished, overlong, last = b"", False, b"\n"
    for batch in joined(pieces, b"", BLOCK_LENGTH):
        last = batch[-1:] or last
        if overlong:  # The start of this word was enough to have it skipped, and its rest may be gigabytes.
            batch = batch[_word_bytes(batch.decode()) :]
            if not batch:
                continue
        block = unfinished + batch
        last_word = _word_bytes(block[-LONGEST_WORD_BYTES - 4 :].decode(errors="ignore")[::-1])
        overlong = last_word > LONGEST_WORD_BYTES
        cut = len(block) if overlong else len(block) - last_word
        unfinished = block[cut:]
        yield block[:cut]
    if last != b"\n":
        yield unfinished + b"\n"


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise Error(f"the text holds a lone surrogate, {text[error.start]!a}, which is no character") from None


def _word_bytes(text: str) -> int:
    """Return the length in bytes of the word that `text` starts with."""
    match = _WORD.match(text)
    return len(match[0].encode()) if match else 0


def _pieces(paths: Sequence[str], decoding: Decoding) -> Iterator[str]:
    if isinstance(decoding, Columns) and decoding.is_table:
        from w2v.corpus.columns import column_lines

        return column_lines(list_files(paths), decoding)
    return _file_pieces([(file, None) for file in list_files(paths)], decoding, read_text, "\n")


def span_blocks(files: Iterable[tuple[str, range | None]], decoding: Decoding) -> Iterator[bytes]:
    """Return the running text of files as blocks. Each file is read whole, or a span of its bytes."""
    return _whole_words(_file_pieces(files, decoding, read_utf8, b"\n"))


def _file_pieces(
    files: Iterable[tuple[str, range | None]],
    decoding: Decoding,
    read: Callable[[Input, Decoding, range | None], Iterator[AnyStr]],
    line_end: AnyStr,
) -> Iterator[AnyStr]:
    """Yield the text of one file after another, each ending in a line end."""
    suffixes: Counter[str] = Counter()
    for path, span in files:
        for source in open_files(path, parquet=True):
            suffixes[suffix := os.path.splitext(source.name)[1]] += 1
            if suffixes[suffix] <= _CHECKED_FILES and not (span and span.start):
                require_running_text(source, decoding)
            piece = line_end
            for piece in read(source, decoding, span):
                yield piece
            if not piece.endswith(line_end):
                yield line_end


def has_fields(value: object) -> bool:
    """Return whether `value` is a dict or a data frame, which yields the names of its fields when it is iterated."""
    return isinstance(value, Mapping) or hasattr(value, "columns")


def _line(sentence: Iterable[object], number: int) -> str:
    """Return one sentence of a Python caller as a line of text."""
    if not isinstance(sentence, list):
        require_collection(sentence, number)
    tokens = [
        str(token) if type(token) in _PLAIN_TOKENS else spelled(token, f"sentence {number}") for token in sentence
    ]
    if tokens and not (all(tokens) and is_word("".join(tokens))):
        wrong = next(token for token in tokens if not is_word(token))
        raise Error(f"sentence {number} has the token {wrong!r}, which is empty or holds white space; join it with _")
    return " ".join(tokens) + "\n"


def require_collection(sentence: object, number: int) -> None:
    """Refuse a sentence that is not a collection of tokens."""
    if has_fields(sentence):
        raise Error(
            f"sentence {number} is a {type(sentence).__name__}, whose keys would be taken for its words; "
            'pass each sentence as a list of tokens, such as row["text"].split()'
        )
    if isinstance(sentence, str | bytes | bytearray) or not isinstance(sentence, Iterable):
        raise Error(f"sentence {number} is a {type(sentence).__name__}; pass each sentence as a list of tokens")


def spelled(token: object, place: str) -> str:
    """Return the word for a Python caller's token, such as an integer id. `place` says where it stands, for messages.

    A collection or a missing value would print as if it were a word, so it is refused.
    """
    if isinstance(token, bytes | bytearray):
        try:
            return token.decode()
        except UnicodeDecodeError:
            raise Error(f"{place} has the token {token[:60]!r}, which is not UTF-8; decode it first") from None
    if isinstance(token, list | tuple | Set | Mapping) or getattr(token, "ndim", 0) > 0:
        raise Error(f"{place} has a {type(token).__name__} as a token; pass the tokens as one flat list")
    if type(token).__name__ in _MISSING_VALUES or (isinstance(token, float | np.floating) and np.isnan(token)):
        raise Error(f"{place} has the missing value {token} as a token; leave it out")
    return str(token)

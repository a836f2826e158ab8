"""Decoding an input as text and joining it into lines, with errors that name the line and the remedy."""

import codecs
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import AnyStr

from w2v.errors import Error
from w2v.settings.general import Decoding
from w2v.streams import signatures
from w2v.streams.files import Input
from w2v.streams.unpacking import open_input

TEXT_BYTES = 1 << 16
"""Text is decoded in pieces of this size. They stay in the CPU's cache, and a wide character widens only its own."""
UTF8_BYTES = 1 << 20
"""Pieces that stay UTF-8 are larger, since every read gives up the GIL."""
LONGEST_LINE = 1_000_000
"""The limit on characters in a line of a file that `read_lines` reads. A corpus has no such limit."""


class Undecodable(Error):
    """The error for bytes that are not text in the chosen encoding. `place` names the file and the line."""

    def __init__(
        self,
        place: str,
        encoding: str,
        remedy: str = "name its encoding with -encoding, or pass -encoding-errors replace",
    ) -> None:
        self.place = place
        super().__init__(f"{place}: the text is not valid {encoding}; {remedy}")


@contextmanager
def utf8_only(remedy: str = "convert it, as with iconv -t utf-8") -> Iterator[None]:
    """Reword an `Undecodable` that is raised in the block, for a file that `-encoding` does not apply to."""
    try:
        yield
    except Undecodable as error:
        raise Error(f"{error.place}: this file must be UTF-8; {remedy}") from None


def read_text(source: Input, decoding: Decoding, span: range | None = None, keep_ends: bool = False) -> Iterator[str]:
    """Yield a file's text in pieces of any length, with CRLF and CR turned into LF. Byte-order marks are kept.

    `span` holds byte offsets, and limits the reading to some whole lines of a plain file. With `keep_ends`, the
    line ends stay as they are, and no piece ends inside a CRLF.
    """
    return (piece for piece, _ in _decoded(source, decoding, span, TEXT_BYTES, keep_ends))


def read_utf8(source: Input, decoding: Decoding, span: range | None = None) -> Iterator[bytes]:
    """Yield the text of `read_text` in UTF-8."""
    return (stored or piece.encode() for piece, stored in _decoded(source, decoding, span, UTF8_BYTES))


def _decoded(
    source: Input, decoding: Decoding, span: range | None, size: int, keep_ends: bool = False
) -> Iterator[tuple[str, bytes]]:
    """Yield each piece of the text, and its bytes as well if they are its UTF-8, which saves encoding it again."""
    require_text(source, decoding.encoding)
    is_verbatim = codecs.lookup(decoding.encoding).name == "utf-8" and decoding.encoding_errors == "strict"
    decoder = codecs.getincrementaldecoder(decoding.encoding)(decoding.encoding_errors)
    newlines = io.IncrementalNewlineDecoder(None, translate=not keep_ends)
    line, left = 1, len(span) if span else sys.maxsize
    uncounted = span.start if span else 0  # The lines in this many bytes are counted only if an error needs them.
    can_reread = source.is_seekable
    if span:
        source.seek(span.start)
    while True:
        data, state = source.read(min(size, left)), decoder.getstate()
        left -= len(data)
        is_verbatim = is_verbatim and b"\r" not in data
        try:
            piece = decoder.decode(data, final=not data)
        except UnicodeError as error:
            decoder.setstate(state)
            line += newlines.decode(_text_before(error, data, decoder), final=True).count("\n")
            if uncounted:
                source.seek(0)
                line += sum(earlier.count("\n") for earlier in read_text(source, decoding, range(uncounted)))
            source.look_for_damage()
            raise _undecodable(f"{source.name}, line {line}", data, decoding.encoding) from None
        if is_verbatim:
            stored = (state[0] + data)[: -len(decoder.getstate()[0]) or None]
        else:
            piece, stored = newlines.decode(piece, final=not data), b""
        if is_verbatim and can_reread:
            uncounted += len(stored)
        else:
            line += piece.count("\n")
        if piece:
            yield piece, stored
        if not data:
            return


def require_text(source: Input, encoding: str) -> None:
    """Refuse a file whose first bytes show that it is not text in `encoding`, even if its errors would be replaced."""
    head = source.peek(signatures.HEAD_BYTES)
    if what := signatures.foreign_format(head):
        raise Error(f"{source.name} is {what}")
    if signatures.is_wide(encoding):
        return
    if what := signatures.model_format(head):
        raise Error(f"{source.name} is {what}, and text is expected here; check the order of the arguments")
    if marked := signatures.marked_encoding(head):
        raise Undecodable(f"{source.name}, line 1", encoding, f"it is {marked.upper()}, so pass -encoding {marked}")


def _undecodable(place: str, data: bytes, encoding: str) -> Error:
    if not signatures.is_wide(encoding) and signatures.looks_binary(data):
        return Error(
            f"{place}: this is binary data, not text; leave the file out, or if it is UTF-16, save it as UTF-8"
        )
    return Undecodable(place, encoding)


def _text_before(error: UnicodeError, data: bytes, decoder: codecs.IncrementalDecoder) -> str:
    """Return the text that `data` holds before the bytes that did not decode."""
    undecoded = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else len(data)
    return decoder.decode(data[: max(0, len(data) - undecoded)])


def joined(pieces: Iterable[AnyStr], empty: AnyStr, min_length: int) -> Iterator[AnyStr]:
    """Yield the pieces joined into batches of at least `min_length`, and then whatever is left."""
    batch: list[AnyStr] = []
    length = 0
    for piece in pieces:
        batch.append(piece)
        length += len(piece)
        if length >= min_length:
            yield empty.join(batch)
            batch, length = [], 0
    yield empty.join(batch)


def whole_lines(pieces: Iterable[AnyStr], name: str = "", longest: int = sys.maxsize) -> Iterator[AnyStr]:
    """Yield for each piece of a text the lines that it completes, which may be none. The last line is given its end.

    A line of over `longest` characters is refused, as one of the file with this `name`.
    """
    held: list[AnyStr] = []
    length, number = 0, 1
    for piece in pieces:
        end: AnyStr = "\n" if isinstance(piece, str) else b"\n"
        cut = piece.rfind(end) + 1
        length += piece.find(end) if cut else len(piece)
        if length > longest:
            raise Error(f"{name}, line {number} has over {longest:,} characters; check that it is the right file")
        held.append(piece[:cut] if cut else piece)
        if not cut:
            yield piece[:0]
            continue
        yield piece[:0].join(held)
        held, length = [piece[cut:]], len(piece) - cut
        number += piece.count(end) if name else 0
    if length:
        yield end[:0].join(held) + end


def split_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Return the lines of blocks of whole lines, without their ends."""
    return (line for block in blocks for line in block.split("\n")[:-1])


def read_lines(path: str, keep_marks: bool = False) -> Iterator[str]:
    """Yield the lines of a UTF-8 file of short lines, without their ends.

    Byte-order marks are removed, unless `keep_marks` is set.
    """
    with utf8_only(), open_input(path) as source:
        pieces = (piece if keep_marks else piece.replace("\ufeff", "") for piece in read_text(source, Decoding()))
        yield from split_lines(whole_lines(pieces, source.name, LONGEST_LINE))

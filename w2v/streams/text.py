"""Decoding an input as text, with errors that name the line and the remedy."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from w2v.errors import Error
from w2v.settings.general import Decoding
from w2v.streams import signatures
from w2v.streams.files import Input
from w2v.streams.unpacking import open_input

TEXT_BYTES = 1 << 16
"""Text is decoded in pieces of this size. They stay in the CPU's cache, and a wide character widens only its own."""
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


def read_text(source: Input, decoding: Decoding, span: range | None = None) -> Iterator[str]:
    """Yield a file's text in pieces of any length, with CRLF and CR turned into LF. Byte-order marks are kept.

    `span` holds byte offsets, and limits the reading to some whole lines of a plain file.
    """
    require_text(source, decoding.encoding)
    decoder = codecs.getincrementaldecoder(decoding.encoding)(decoding.encoding_errors)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line, left = 1, len(span) if span else sys.maxsize
    if span:
        source.seek(span.start)
    while True:
        data, state = source.read(min(TEXT_BYTES, left)), decoder.getstate()
        left -= len(data)
        try:
            piece = newlines.decode(decoder.decode(data, final=not data), final=not data)
        except UnicodeError as error:
            decoder.setstate(state)
            line += newlines.decode(_text_before(error, data, decoder), final=True).count("\n")
            if span and span.start:
                source.seek(0)
                line += sum(earlier.count("\n") for earlier in read_text(source, decoding, range(span.start)))
            source.look_for_damage()
            raise _undecodable(f"{source.name}, line {line}", data, decoding.encoding) from None
        line += piece.count("\n")
        if piece:
            yield piece
        if not data:
            return


def require_text(source: Input, encoding: str) -> None:
    """Refuse a file whose first bytes show that it is not text in `encoding`, even if its errors would be replaced."""
    head = source.peek(signatures.HEAD_BYTES)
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


def read_lines(path: str, keep_marks: bool = False) -> Iterator[str]:
    """Yield the lines of a UTF-8 file of short lines, without their ends.

    Byte-order marks are removed, unless `keep_marks` is set.
    """
    rest, number = "", 1
    with utf8_only(), open_input(path) as source:
        for piece in read_text(source, Decoding()):
            lines = (rest + (piece if keep_marks else piece.replace("\ufeff", ""))).split("\n")
            if len(lines[0]) > LONGEST_LINE:
                raise Error(
                    f"{source.name}, line {number} has over {LONGEST_LINE:,} characters, and short lines are expected "
                    "here; check that it is the right file"
                )
            rest = lines.pop()
            number += len(lines)
            yield from lines
    if rest:
        yield rest

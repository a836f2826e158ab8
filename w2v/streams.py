"""Opening any input, plain or compressed, and decoding it as text."""

import bz2
import codecs
import io
import lzma
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from xopen import xopen

from w2v.errors import Error, reason
from w2v.settings.general import Decoding

BLOCK_BYTES = 1 << 20
TEXT_BYTES = 1 << 16
"""Text is decoded in pieces that stay in the CPU's cache, and where one wide character widens only its own."""
_PZSTD_SIGNATURE = b"\x50\x2a\x4d\x18"  # A skippable zstd frame, which xopen does not know by its content.


class Undecodable(Error):
    def __init__(self, place: str, encoding: str) -> None:
        self.place = place
        super().__init__(
            f"{place}: the text is not valid {encoding}; name its encoding with -encoding, "
            "or pass -encoding-errors replace"
        )


@contextmanager
def utf8_only(remedy: str = "convert it, as with iconv -t utf-8") -> Iterator[None]:
    """Around reading a file that `-encoding` does not apply to."""
    try:
        yield
    except Undecodable as error:
        raise Error(f"{error.place}: this file must be UTF-8; {remedy}") from None


def display_name(path: str) -> str:
    return "stdin" if path == "-" else path


def list_files(paths: Sequence[str]) -> list[str]:
    """`paths` with each folder replaced by its files: recursively, in byte order, without hidden ones."""
    return [file for path in paths for file in _files_under(path, ())]


def _files_under(path: str, ancestors: tuple[str, ...]) -> Iterator[str]:
    try:
        if path == "-":
            yield path
        elif not os.path.isdir(path):
            os.stat(path)
            yield path
        elif (real := os.path.realpath(path)) not in ancestors:  # A link may lead back up the tree.
            for name in sorted(os.listdir(path), key=os.fsencode):
                if not name.startswith("."):
                    yield from _files_under(os.path.join(path, name), (*ancestors, real))
    except OSError as error:
        raise Error(f"cannot read {path}: {reason(error)}") from None


class Input:
    """The decompressed bytes of one file, with every failure turned into an `Error` that names it."""

    def __init__(self, name: str, file: io.BufferedReader, stream: BinaryIO) -> None:
        self.name = name
        self.file = file
        """The file as it is stored, which can be sought in and mapped if it is regular and not compressed."""
        self.compressed = stream is not file
        self._stream = stream

    def read(self, size: int = BLOCK_BYTES) -> bytes:
        """The next `size` bytes, or fewer at the end."""
        try:
            return self._stream.read(size)
        except Exception as error:  # Each decompressor has exceptions of its own.
            if self.compressed:
                raise Error(f"{self.name} is cut off or damaged ({reason(error)}); copy or compress it again") from None
            raise Error(f"cannot read {self.name}: {reason(error)}") from None


@contextmanager
def open_input(path: str) -> Iterator[Input]:
    """Open a file, a FIFO or `-`."""
    with ExitStack() as stack:
        try:
            # xopen believes a suffix before the content, so it gets a descriptor, which has no name.
            named = sys.stdin if path == "-" else stack.enter_context(open(path, "rb", buffering=0))
            file = stack.enter_context(open(named.fileno(), "rb", closefd=False))
            format = "zst" if file.peek(4).startswith(_PZSTD_SIGNATURE) else None
            stream = stack.enter_context(xopen(file, "rb", threads=0, format=format))
        except OSError as error:
            raise Error(f"cannot read {display_name(path)}: {reason(error)}") from None
        if isinstance(stream, bz2.BZ2File | lzma.LZMAFile):
            # These take a later stream that is damaged, or of another kind, for trailing junk and end in silence.
            stream._buffer.raw._trailing_error = ()  # type: ignore[union-attr]
        yield Input(display_name(path), file, stream)


def read_text(path: str, decoding: Decoding, span: range | None = None) -> Iterator[str]:
    """A file's text in pieces of any length, with CRLF and CR turned into LF. Byte-order marks are kept.

    `span` limits it to some whole lines of a plain file, as offsets of bytes.
    """
    decoder = codecs.getincrementaldecoder(decoding.encoding)(decoding.encoding_errors)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line, left = 1, len(span) if span else sys.maxsize
    with open_input(path) as source:
        if span:
            source.file.seek(span.start)
        while True:
            data, state = source.read(min(TEXT_BYTES, left)), decoder.getstate()
            left -= len(data)
            try:
                piece = newlines.decode(decoder.decode(data, final=not data), final=not data)
            except UnicodeError as error:
                decoder.setstate(state)
                line += newlines.decode(_text_before(error, data, decoder), final=True).count("\n")
                if span and span.start:
                    line += sum(earlier.count("\n") for earlier in read_text(path, decoding, range(span.start)))
                raise Undecodable(f"{source.name}, line {line}", decoding.encoding) from None
            line += piece.count("\n")
            if piece:
                yield piece
            if not data:
                return


def _text_before(error: UnicodeError, data: bytes, decoder: codecs.IncrementalDecoder) -> str:
    """What `data` holds up to the bytes that did not decode."""
    undecoded = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else len(data)
    return decoder.decode(data[: max(0, len(data) - undecoded)])


def read_lines(path: str) -> Iterator[str]:
    """The lines of a UTF-8 file of short lines, without their ends and without byte-order marks."""
    rest = ""
    with utf8_only():
        for piece in read_text(path, Decoding()):
            *lines, rest = (rest + piece.replace("\ufeff", "")).split("\n")
            yield from lines
    if rest:
        yield rest

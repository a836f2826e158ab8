"""What every reader of vectors is given, and what it returns."""

import codecs
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import NamedTuple

from w2v import report
from w2v.settings.general import Decoding
from w2v.streams import BLOCK_BYTES, Input, Undecodable
from w2v.vectors.embeddings import Embeddings

_ASCII = b"0123456789.- e\t\n"
_SHOWN_FROM = 1 << 27


class VectorFile(NamedTuple):
    embeddings: Embeddings
    format: str
    settings: Mapping[str, object] = {}
    """The training flags, where the format stores them."""


class Source(ExitStack):
    """An open file whose first bytes have been read, since a pipe cannot be wound back for its reader."""

    def __init__(self, input: Input, decoding: Decoding, limit: int | None) -> None:
        super().__init__()
        self.input, self.name, self.encoding_errors = input, input.name, decoding.encoding_errors
        self.limit = limit
        """How many of the first words are wanted, if not all."""
        status = os.fstat(input.file.fileno())
        self.stored_bytes = status.st_size if stat.S_ISREG(status.st_mode) and not input.compressed else None
        """The length of the content, where it is known without reading it."""
        self.word_encoding = decoding.encoding
        self._rest: Iterator[bytes] = iter(lambda: input.read(BLOCK_BYTES), b"")
        # Rows are split as bytes and only their words decoded, which UTF-16 and its like do not allow.
        if _ASCII.decode(decoding.encoding, "replace") != _ASCII.decode():
            self.word_encoding, self._rest = "utf-8", self._as_utf8(self._rest, decoding)
        self.head = next(self._rest, b"")

    def blocks(self) -> Iterator[bytes]:
        """The whole content, `head` included. A file of many blocks shows its progress."""
        yield self.head
        done = len(self.head)
        meter = None
        for block in self._rest:
            done += len(block)
            if done >= _SHOWN_FROM:
                meter = meter or self.enter_context(report.meter(f"Reading {self.name}", self.stored_bytes, "bytes"))
                meter.update(done)
            yield block

    def _as_utf8(self, blocks: Iterator[bytes], decoding: Decoding) -> Iterator[bytes]:
        try:
            for text in codecs.iterdecode(blocks, decoding.encoding, decoding.encoding_errors):
                yield text.encode()
        except UnicodeError:
            raise Undecodable(self.name, decoding.encoding) from None

"""What the readers of vectors share: the open file, its header line, and collecting and checking its rows."""

import codecs
import os
import re
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.errors import Error
from w2v.model import Model
from w2v.settings.general import Decoding
from w2v.streams import BLOCK_BYTES, Input, Undecodable
from w2v.system import machine

_ASCII = b"0123456789.- e\t\n"
_PROGRESS_FROM_BYTES = 1 << 27
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r\n?|\n|\Z)")
_UNCOUNTED = b"<unk>"
"""GloVe ends a file with this word, and leaves it out of the header's count."""


class PeekedFile(ExitStack):
    """An open file whose first bytes have been read into `head`, since a pipe cannot be rewound for its reader."""

    def __init__(self, input: Input, decoding: Decoding, limit: int | None, mmap: bool = False) -> None:
        super().__init__()
        self.input, self.name, self.encoding_errors = input, input.name, decoding.encoding_errors
        self.limit = limit
        """How many of the first words are wanted, if not all."""
        self.mmap = mmap
        """Whether the caller wants the file mapped into memory."""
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
        """Yield the whole content, `head` included. A large file shows its progress."""
        yield self.head
        done = len(self.head)
        meter = None
        for block in self._rest:
            done += len(block)
            if done >= _PROGRESS_FROM_BYTES:
                meter = meter or self.enter_context(report.meter(f"Reading {self.name}", self.stored_bytes, "bytes"))
                meter.update(done)
            yield block

    def _as_utf8(self, blocks: Iterator[bytes], decoding: Decoding) -> Iterator[bytes]:
        try:
            for text in codecs.iterdecode(blocks, decoding.encoding, decoding.encoding_errors):
                yield text.encode()
        except UnicodeError:
            raise Undecodable(self.name, decoding.encoding) from None


class HeaderLine(NamedTuple):
    """The first line of a word2vec file, which gives the number of words and the size of a vector."""

    words: int
    size: int
    end: int
    """The offset of the first row."""

    @classmethod
    def find(cls, head: bytes) -> "HeaderLine | None":
        """Return the header that `head` starts with, or None."""
        found = _HEADER.match(head)
        return cls(int(found[1]), int(found[2]), found.end()) if found else None


def warn_of_skipped_rows(first: str, count: int) -> None:
    """Give a file's one warning about the rows that were left out. `first` says where the first is, and why."""
    report.warning(f"{first}; that row is skipped" + (f", and {count - 1:,} more" if count > 1 else ""))


class RowCollector:
    """Collects a file's rows in one matrix, and checks them against the number that the header promises.

    The matrix is allocated in advance only if the file is long enough for that number. Otherwise it grows in place.
    """

    def __init__(self, source: PeekedFile, size: int, promised: int | None, min_row_bytes: int) -> None:
        self._source, self._promised = source, promised
        self._words: list[str] = []
        self._seen: set[str] = set()
        self._trimmed: dict[str, int] = {}
        self._skipped = 0
        self._first_skipped = ""
        self._matrix = np.empty((self._checked_capacity(size, min_row_bytes), size), np.float32)

    def _checked_capacity(self, size: int, min_row_bytes: int) -> int:
        source, promised = self._source, self._promised
        if promised is None:
            return 0
        promise = f"its header promises {promised:,} words of size {size:,}"
        if not promised or not size:
            raise Error(f"{source.name} holds no vectors: {promise}")
        if source.stored_bytes is not None and promised * min_row_bytes > source.stored_bytes:
            raise Error(
                f"{source.name} is cut off, or its header is wrong: {promise}, but it ends at byte "
                f"{source.stored_bytes:,}; copy it again"
            )
        wanted = min(promised, source.limit or promised)
        self._require_memory(wanted * size, f"{source.name} ({promise})")
        return 0 if source.stored_bytes is None else wanted

    @staticmethod
    def _require_memory(values: int, what: str) -> None:
        machine.require_memory(4 * values, what, "w2v convert -max-vocab N keeps the first N words")

    @property
    def count(self) -> int:
        """The rows read so far, skipped ones included."""
        return len(self._words) + self._skipped

    @property
    def incomplete(self) -> bool:
        """Whether the header promises more rows than have come, and they are wanted."""
        return not self.full and self._promised is not None and self.count < self._promised

    @property
    def full(self) -> bool:
        """Whether all the words that the caller asked for have come."""
        return len(self._words) == self._source.limit

    def add(
        self, spellings: list[bytes], values: Floats, location: Callable[[int], str], trimmed: Collection[int] = ()
    ) -> None:
        """Take the next rows, except for those whose word is empty or has come before.

        `location` names the file and the line or offset of one of them. The `trimmed` ones had white space around their
        words, which may have belonged to them. So they give way to a row that has the same word without any.
        """
        if self._promised == self.count + len(spellings) - 1 and spellings[-1:] == [_UNCOUNTED]:
            self._promised += 1
        if self._promised is not None and self.count + len(spellings) > self._promised:
            raise Error(
                f"{location(self._promised - self.count)}: more rows follow the {self._promised:,} that the header "
                "promises; correct the header"
            )
        words = self._decode(spellings, location)
        if not (finite := np.isfinite(values)).all():
            row = int(finite.all(axis=1).argmin())
            raise Error(
                f"{location(row)}: the vector of '{words[row]}' holds NaN, infinity or a number beyond float32; "
                "if its training diverged, train again with a lower learning rate"
            )
        distinct = set(words)
        if trimmed or len(distinct) < len(words) or "" in distinct or not self._seen.isdisjoint(distinct):
            words, values = self._wanted(words, values, location, set(trimmed))
        self._seen |= distinct
        start = len(self._words)
        self._words += words[: self._source.limit and self._source.limit - start]
        if len(self._words) > len(self._matrix):
            self._require_memory(len(self._words) * values.shape[1], self._source.name)
            self._resize()
        self._matrix[start : len(self._words)] = values[: len(self._words) - start]

    def finish(self, end: str, format: str, guess: str = "") -> Model:
        """Return the rows as a model. `end` names the file and where it ended, and `guess` joins the one warning."""
        if self.incomplete:
            raise Error(
                f"{end}: the file is cut off after {self.count:,} of the {self._promised:,} words that its header "
                "promises; copy it again, or correct the header"
            )
        if not self._words:
            raise Error(f"{self._source.name} holds no vectors: none of its rows has a word")
        if self._skipped:
            warn_of_skipped_rows("; ".join(filter(None, (guess, self._first_skipped))), self._skipped)
        elif guess:
            report.warning(guess)
        self._resize()
        return replace(Model.of_vectors(self._words, self._matrix), format=format)

    def _resize(self) -> None:
        """Fit the matrix to the words. `realloc` moves a large block's pages, so there are never two copies."""
        self._matrix.resize((len(self._words), self._matrix.shape[1]), refcheck=False)

    def _decode(self, spellings: list[bytes], location: Callable[[int], str]) -> list[str]:
        encoding, errors = self._source.word_encoding, self._source.encoding_errors
        with suppress(UnicodeError):  # All at once is far faster; one by one finds the bad word, or mends it.
            return b"\n".join([*spellings, b""]).decode(encoding).split("\n")[:-1]
        words: list[str] = []
        try:
            for spelling in spellings:
                words.append(spelling.decode(encoding, errors))
        except UnicodeError:
            raise Undecodable(location(len(words)), encoding) from None
        return words

    def _wanted(
        self, words: list[str], values: Floats, location: Callable[[int], str], trimmed: set[int]
    ) -> tuple[list[str], Floats]:
        """Return the rows of new words, and count the others as skipped."""
        rows: dict[str, int] = {}
        for row, word in enumerate(words):
            if word and word not in self._seen and word not in rows:
                if row in trimmed:
                    self._trimmed[word] = len(self._words) + len(rows)
                rows[word] = row
                continue
            fault = f" repeats '{word}'" if word else ": the word is blank, or holds a line break or NUL"
            if word in self._trimmed and row not in trimmed:
                earlier = self._trimmed.pop(word)
                fault = f" has '{word}', which an earlier row has with white space around it"
                if word in rows:
                    rows[word] = row
                else:
                    self._matrix[earlier] = values[row]
            self._skipped += 1
            self._first_skipped = self._first_skipped or location(row) + fault
        return list(rows), values[list(rows.values())]

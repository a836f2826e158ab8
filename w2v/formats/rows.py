"""Collecting the rows of a text or binary vector file, and checking them against its header."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from w2v import machine, report
from w2v.arrays import Floats
from w2v.embeddings.embeddings import Embeddings
from w2v.errors import Error
from w2v.formats.vector_file import Source
from w2v.streams import Undecodable

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r\n?|\n|\Z)")


class Header(NamedTuple):
    words: int
    size: int
    end: int
    """The offset of the first row."""

    @classmethod
    def find(cls, head: bytes) -> "Header | None":
        found = _HEADER.match(head)
        return cls(int(found[1]), int(found[2]), found.end()) if found else None


class RowCollector:
    """Grows one matrix in place. The header sizes it in advance only if the file is long enough to bear that out."""

    def __init__(self, source: Source, size: int, promised: int | None, least_row_bytes: int) -> None:
        self._source, self._promised = source, promised
        self._words: list[str] = []
        self._seen: set[str] = set()
        self._repeats = 0
        self._first_repeat = ""
        self._matrix = np.empty((self._checked_capacity(size, least_row_bytes), size), np.float32)

    def _checked_capacity(self, size: int, least_row_bytes: int) -> int:
        source, promised = self._source, self._promised
        if promised is None:
            return 0
        promise = f"its header promises {promised:,} words of size {size:,}"
        if not promised or not size:
            raise Error(f"{source.name} holds no vectors: {promise}")
        if source.stored_bytes is not None and promised * least_row_bytes > source.stored_bytes:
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
        """The rows read so far, repeats included."""
        return len(self._words) + self._repeats

    @property
    def full(self) -> bool:
        return len(self._words) == self._source.limit

    def add(self, spellings: list[bytes], values: Floats, place: Callable[[int], str]) -> None:
        """Take the next rows. `place` names the file and the line or offset of one of them."""
        if self._promised is not None and self.count + len(spellings) > self._promised:
            raise Error(
                f"{place(self._promised - self.count)}: more rows follow the {self._promised:,} that the header "
                "promises; correct the header"
            )
        words = self._decode(spellings, place)
        if not (finite := np.isfinite(values)).all():
            row = int(finite.all(axis=1).argmin())
            raise Error(
                f"{place(row)}: the vector of '{words[row]}' holds NaN, infinity or a number beyond float32; "
                "if its training diverged, train again with a lower learning rate"
            )
        distinct = set(words)
        if len(distinct) < len(words) or not self._seen.isdisjoint(distinct):
            words, values = self._without_repeats(words, values, place)
        self._seen |= distinct
        start = len(self._words)
        self._words += words[: self._source.limit and self._source.limit - start]
        if len(self._words) > len(self._matrix):
            self._require_memory(len(self._words) * values.shape[1], self._source.name)
            self._resize()
        self._matrix[start : len(self._words)] = values[: len(self._words) - start]

    def finish(self, end: str) -> Embeddings:
        """The rows as embeddings. `end` names the file and where it ended."""
        if not self.full and self._promised is not None and self.count < self._promised:
            raise Error(
                f"{end}: the file is cut off after {self.count:,} of the {self._promised:,} words that its header "
                "promises; copy it again, or correct the header"
            )
        if self._repeats:
            more = f", as do {self._repeats - 1:,} later rows" if self._repeats > 1 else ""
            report.warning(f"{self._first_repeat}{more}; the first vector of a duplicate word is kept")
        self._resize()
        return Embeddings(self._words, self._matrix)

    def _resize(self) -> None:
        """`realloc` moves a large block's pages and copies nothing, so there are never two matrices."""
        self._matrix.resize((len(self._words), self._matrix.shape[1]), refcheck=False)

    def _decode(self, spellings: list[bytes], place: Callable[[int], str]) -> list[str]:
        encoding, errors = self._source.word_encoding, self._source.encoding_errors
        with suppress(UnicodeError):  # All at once is far faster; one by one finds the bad word, or mends it.
            return b"\n".join([*spellings, b""]).decode(encoding).split("\n")[:-1]
        words: list[str] = []
        try:
            for spelling in spellings:
                words.append(spelling.decode(encoding, errors))
        except UnicodeError:
            raise Undecodable(place(len(words)), encoding) from None
        return words

    def _without_repeats(
        self, words: list[str], values: Floats, place: Callable[[int], str]
    ) -> tuple[list[str], Floats]:
        first_rows: dict[str, int] = {}
        for row, word in enumerate(words):
            if word in self._seen or first_rows.setdefault(word, row) != row:
                self._repeats += 1
                self._first_repeat = self._first_repeat or f"{place(row)} repeats '{word}'"
        return list(first_rows), values[list(first_rows.values())]

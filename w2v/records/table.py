"""What annotating needs of a format: its records as they are stored, and a way to write them with more fields."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, BinaryIO, NamedTuple, Protocol

import numpy as np

from w2v.errors import Error
from w2v.formats.word2vec import printed_lines
from w2v.streams.tables.cells import Batch

BATCH_BYTES = 1 << 19


class Column(NamedTuple):
    """The values of one new field for some records."""

    kind: type
    """It is `str`, `int` or `float`, or `list` for rows of float32."""
    values: Sequence[Any]
    """A null is None."""

    def spelled(self, null: str = "", quoted: Callable[[str], str] = str) -> list[str]:
        """Return the values as text, with each string `quoted`."""
        if self.kind is str:
            spellings = {value: null if value is None else quoted(value) for value in set(self.values)}
            return list(map(spellings.__getitem__, self.values))
        if self.kind is list and (rows := [row for row in self.values if row is not None]):
            lines = iter(b"".join(printed_lines(None, np.array(rows), ",")).decode().split("\n"))
            return [null if row is None else f"[{next(lines)}]" for row in self.values]
        return [null if value is None else repr(value) for value in self.values]


class Records(NamedTuple):
    """Some records of one file."""

    cells: Batch
    """The columns that were asked for, as text."""
    stored: Any
    """The whole records, untouched, in a form that only their table knows."""


class RecordTable(Protocol):
    """An open file of records. It is given the names of the columns to read, and the kind of each field to add."""

    file: str

    @property
    def formats(self) -> tuple[str, ...]:
        """The formats that the suffix of an output may stand for."""

    @property
    def layout(self) -> object:
        """What other files must have in common with this one to go to the same output."""

    def batches(self) -> Iterator[Records]:
        """Yield the records in order."""

    def extended(self, stored: Any, rows: Sequence[int], columns: Mapping[str, Column]) -> Any:
        """Return some `rows` of the records with new fields, ready to be written. Many threads may call this."""

    def writing(self, stream: BinaryIO) -> AbstractContextManager[Callable[[Any], object]]:
        """Begin a file like this one, give the function that writes what `extended` returns, and end the file."""


def refuse_taken(place: str, titles: Container[str], fields: Iterable[str]) -> None:
    """Refuse a new field that has the name of an old one."""
    for name in fields:
        if name in titles:
            raise Error(f"{place} already has a field {name!r}; give its -model another name")

"""Records in JSON. New fields are put before an object's closing brace, so the rest keeps its very spelling."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import BinaryIO

from w2v.records.table import Column, Records, refuse_taken
from w2v.settings.corpus import Tables
from w2v.streams.tables.objects import json_records

_quoted = partial(json.dumps, ensure_ascii=False)


class JsonTable:
    """The `RecordTable` of JSON Lines, or of an array of objects."""

    formats = ("json",)

    def __init__(
        self, file: str, start: str, rest: Iterable[str], names: Sequence[str], fields: Iterable[str], settings: Tables
    ) -> None:
        """`start` is the first piece of the text, and `rest` has the others."""
        self.file, self._pieces = file, chain([start], rest)
        self._names, self._fields, self._settings = names, set(fields), settings
        self.layout = self._is_array = start.lstrip("\ufeff \t\r\n").startswith("[")

    def batches(self) -> Iterator[Records]:
        for cells, (objects, spellings) in json_records(self.file, self._pieces, self._names, self._settings):
            if not self._fields.isdisjoint(chain.from_iterable(objects)):
                for row, each in zip(cells.rows, objects, strict=True):
                    refuse_taken(f"{self.file}, row {row}", each, sorted(self._fields))
            yield Records(cells, spellings)

    def extended(self, stored: list[str], rows: Sequence[int], columns: Mapping[str, Column]) -> bytes:
        comma, colon = (", ", ": ") if '": ' in stored[0][:100] else (",", ":")
        added = comma.join(_quoted(name).replace("%", "%%") + colon + "%s" for name in columns)
        layout = f",\n%s%s{added}}}" if self._is_array else f"%s%s{added}}}\n"
        heads = [stored[row][:-1].rstrip() for row in rows]
        commas = ("" if head == "{" else comma for head in heads)
        values = (column.spelled("null", _quoted) for column in columns.values())
        return b"".join([(layout % each).encode() for each in zip(heads, commas, *values, strict=True)])

    @contextmanager
    def writing(self, stream: BinaryIO) -> Iterator[Callable[[bytes], object]]:
        if not self._is_array:
            yield stream.write
            return
        commas_to_drop = iter([1])  # Each object comes with a comma before it, which the first must not have.
        stream.write(b"[")
        yield lambda part: stream.write(part[next(commas_to_drop, 0) :])
        stream.write(b"\n]\n")

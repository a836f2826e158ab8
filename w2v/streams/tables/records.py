"""Reading JSON and Parquet, whose cells have types and may be nested. `a.b` names the field `b` of the object `a`."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from w2v.errors import Error
from w2v.settings.corpus import Tables
from w2v.streams.files import Input
from w2v.streams.tables.cells import LONGEST_ROW, Batch, Words, as_words, column_index
from w2v.streams.tables.database import Database, literal, open_database, scratch_errors
from w2v.system.files import WINDOWS

JSON_START = re.compile(r'[\s\[]*\{\s*("[^"\n]*"\s*:|\}\s*([,\]{]|$))')
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff]*")
_WHOLE_NUMBER = re.compile(r"(?<=\d)\.0+$")
_SURROGATES = re.compile("[\ud800-\udfff]")
_ONE_FOR_EACH_ROW = "a table needs an object for each row, as pandas writes with orient='records'"
_READ_AS_JSON = ("struct", "map", "list", "array", "float", "double", "decimal")
"""The types of Parquet columns that go through JSON, so that both formats give them the same text."""


class _Real(str):
    """A number of JSON that has a fraction or an exponent, as it is spelled."""


_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=_Real, parse_constant=lambda name: None if name == "NaN" else name
)


def json_batches(file: str, pieces: Iterable[str], names: Sequence[str], settings: Tables) -> Iterator[Batch]:
    """Yield fields of JSON objects, which may stand on lines or in an array. The first batch must have each name."""
    done, paths = 0, list[tuple[str, ...]]()
    for objects, _ in json_objects(file, pieces):
        if not done:
            fields = field_paths(objects)
            remedy = f", in its first {len(objects):,} rows" if objects[1:] else f"; {_ONE_FOR_EACH_ROW}"
            paths = [fields[column_index(name, list(map(".".join, fields)), file, remedy)] for name in names]
        rows, done = range(done + 1, done + len(objects) + 1), done + len(objects)
        yield Batch(file, rows, [as_cells(file, rows, field_values(objects, path), settings) for path in paths])


def json_objects(file: str, pieces: Iterable[str]) -> Iterator[tuple[list[dict[str, Any]], list[str]]]:
    """Yield the objects of a text and their spellings in batches, and refuse a text that is broken or cut off."""
    rest, done, depth = "", 0, 0
    for piece in pieces:
        text, at, objects, spellings = rest + piece, 0, [], []
        while gap := _BETWEEN_OBJECTS.match(text, at):
            if gap[0] != "\n":
                depth += gap[0].count("[") - gap[0].count("]")
            try:
                value, at = _DECODER.raw_decode(text, gap.end())
            except (ValueError, RecursionError):  # The object is broken, or its end has not been read yet.
                value = None
            if not isinstance(value, dict):
                rest = text[gap.end() :]
                break
            objects.append(value)
            spellings.append(text[gap.end() : at])
        if objects:
            yield objects, spellings
        done += len(objects)
        if len(rest) > LONGEST_ROW:
            break
    if depth > 0 and "}" not in rest:
        raise Error(f"{file} is cut off after row {done}, since its array is not closed; copy or write it again")
    if rest or depth:
        raise Error(f"{file}, row {done + 1} is not a whole JSON object of up to 16 MB; mend or remove it")


def field_paths(objects: Iterable[Mapping[str, Any]]) -> list[tuple[str, ...]]:
    """Return the keys that lead to each field that any of the objects has, at any depth."""
    inner: dict[str, list[Mapping[str, Any]]] = {}
    for each in objects:
        for key, value in each.items():
            inner.setdefault(key, []).extend([value] if isinstance(value, dict) else ())
    return [(key, *path) for key, values in inner.items() for path in [(), *field_paths(values)]]


def field_values(values: list[Any], path: tuple[str, ...]) -> list[Any]:
    """Return the field at the end of `path` in each object, or None where it is missing."""
    for key in path:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return values


def as_cells(file: str, rows: Sequence[int], values: Sequence[Any], settings: Tables) -> list[str]:
    """Return the values of one column as text. An escape of JSON may have spelled NUL, or half of a character."""

    def cell(value: Any, row: int, is_item: bool = False) -> str:
        if isinstance(value, list) and not is_item:
            return Words(" ".join(filter(None, (as_words(cell(item, row, True)) for item in value))))
        if isinstance(value, dict | list):
            remedy = "name a field, as in a.b" + ("" if rows[1:] else f"; {_ONE_FOR_EACH_ROW}")
            raise Error(f"{file}, row {row} has an object where text or a list is expected; {remedy}")
        if isinstance(value, _Real):  # pandas makes floats of a column of integers if one of them is missing.
            return _WHOLE_NUMBER.sub("", value)
        if not isinstance(value, str):
            return "" if value is None else json.dumps(value)
        if not value.isascii() and _SURROGATES.search(value):
            if settings.encoding_errors == "strict":
                raise Error(f"{file}, row {row} has an escape for half of a character; pass -encoding-errors replace")
            value = _SURROGATES.sub("\ufffd" if settings.encoding_errors == "replace" else "", value)
        return str(value.replace("\0", " "))

    if set(map(type, values)) == {str} and "\0" not in (text := "".join(values)):
        with suppress(UnicodeEncodeError):
            text.encode()
            return list(values)
    return [cell(value, row) for row, value in zip(rows, values, strict=True)]


def parquet_batches(source: Input, names: Sequence[str], settings: Tables) -> Iterator[Batch]:
    """Yield columns of a Parquet file, of which DuckDB reads no others."""
    with _parquet(source, settings) as (database, table):
        fields = dict(_parquet_fields(database.types(table)))
        paths = [list(fields)[column_index(name, list(map(".".join, fields)), source.name)] for name in names]
        selected = []
        for path in paths:
            cell = '"' + path[0].replace('"', '""') + '"' + "".join(f"[{literal(key)}]" for key in path[1:])
            cell += "::VARCHAR::DOUBLE" if fields[path] == "float" else ""  # This keeps 0.1 from growing digits.
            selected.append(f"to_json({cell})" if fields[path] in _READ_AS_JSON else f"{cell}::VARCHAR")
        done = 0
        for records in database.batches(f"SELECT {', '.join(selected)} FROM {table}"):
            rows, done = range(done + 1, done + len(records) + 1), done + len(records)
            columns = [
                [_DECODER.decode(value or "null") for value in values] if fields[path] in _READ_AS_JSON else values
                for path, values in zip(paths, zip(*records, strict=True), strict=True)
            ]
            yield Batch(source.name, rows, [as_cells(source.name, rows, values, settings) for values in columns])


def parquet_titles(source: Input, settings: Tables) -> list[str]:
    """Return the names of the columns of a Parquet file."""
    with _parquet(source, settings) as (database, table):
        return [".".join(path) for path, _ in _parquet_fields(database.types(table))]


def _parquet_fields(types: Iterable[tuple[str, Any]]) -> Iterator[tuple[tuple[str, ...], str]]:
    for name, type_ in types:
        yield (name,), type_.id
        for path, kind in _parquet_fields(type_.children if type_.id == "struct" else ()):
            yield (name, *path), kind


@contextmanager
def _parquet(source: Input, settings: Tables) -> Iterator[tuple[Database, str]]:
    """Open a Parquet file as SQL. DuckDB is never given its name, in which it would expand wildcards."""
    with open_database(settings, f"{source.name} cannot be read as a Parquet table") as database:
        path = f"/dev/fd/{source.file.fileno()}"
        if WINDOWS or not source.is_seekable:  # Its index is at its end.
            with scratch_errors(database.folder), open(path := os.path.join(database.folder, "copy"), "wb") as copy:
                copy.writelines(iter(source.read, b""))
        yield database, f"read_parquet({literal(path)}, binary_as_string = true, hive_partitioning = false)"

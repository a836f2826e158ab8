"""Reading JSON objects, which stand on lines or in an array. `a.b` names the field `b` of the object `a`."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain, pairwise
from typing import Any

from w2v.errors import Error
from w2v.settings.corpus import Tables
from w2v.streams.tables.cells import LONGEST_ROW, ONE_FOR_EACH_ROW, Batch, as_cells, column_index, matching

JSON_START = re.compile(r'[\s\[]*\{\s*("[^"\n]*"\s*:|\}\s*([,\]{]|$))')
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff]*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=Decimal)  # No number loses a digit.
_PATIENCE = 250_000_000
"""The first name is taken for a misspelling if this many characters pass without it, since the rest may take hours."""

Objects = tuple[list[dict[str, Any]], list[str]]
"""Some objects, and the spelling of each."""


def json_records(
    file: str, pieces: Iterable[str], names: Sequence[str], settings: Tables
) -> Iterator[tuple[Batch, Objects]]:
    """Yield the fields with these `names` in batches, each with its whole objects.

    Spark and others leave out a field that is null, so a name is refused only if no row turns out to have it.
    """
    done = searched = 0
    paths: dict[str, tuple[str, ...]] = {}
    for (objects, spellings), (following, _) in pairwise(chain(json_objects(file, pieces), [([], [])])):
        rows, done = range(done + 1, done + len(objects) + 1), done + len(objects)
        if missing := [name for name in names if name not in paths]:
            fields = {".".join(path): path for path in field_paths(objects)}
            searched += sum(map(len, spellings))
            gives_up = not following or (names[0] in missing and searched > _PATIENCE)
            remedy = f", in its first {done:,} rows" if following else f"; {ONE_FOR_EACH_ROW}" * (done == 1)
            titles = list(fields)
            for name in (name for name in missing if gives_up or matching(name, titles)):
                paths[name] = fields[titles[column_index(name, titles, file, remedy)]]
        values = (_field_values(objects, paths[name]) if name in paths else [None] * len(rows) for name in names)
        yield Batch(file, rows, [as_cells(file, rows, each, settings) for each in values]), (objects, spellings)


def json_objects(file: str, pieces: Iterable[str]) -> Iterator[Objects]:
    """Yield the objects of a text and their spellings in batches, and refuse a text that is broken or cut off."""
    rest, done, depth = "", 0, 0
    for piece in pieces:
        text, at, objects, spellings = rest + piece, 0, [], []
        while gap := _BETWEEN_OBJECTS.match(text, at):
            if gap[0] != "\n":
                depth += gap[0].count("[") - gap[0].count("]")
            try:
                value, at = _DECODER.raw_decode(text, gap.end())
            except (
                ValueError,
                ArithmeticError,
                RecursionError,
            ):  # It is broken, or its end is not read yet.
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


def _field_values(values: list[Any], path: tuple[str, ...]) -> list[Any]:
    """Return the field at the end of `path` in each object, or None where it is missing."""
    for key in path:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return values

"""Reading named columns of tables. A file's content says what its format is, and its name never does."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from urllib.parse import unquote

from w2v.errors import Error
from w2v.settings.corpus import Tables
from w2v.streams import signatures
from w2v.streams.files import Input, list_files
from w2v.streams.tables.cells import Batch
from w2v.streams.tables.condition import Condition
from w2v.streams.tables.database import open_database, remove_abandoned_folders
from w2v.streams.tables.delimited import delimited_batches
from w2v.streams.tables.objects import JSON_START, json_records
from w2v.streams.tables.parquet import Parquet
from w2v.streams.text import joined, read_text
from w2v.streams.unpacking import open_files

_BATCH_CHARACTERS = 1 << 18
BOOKKEEPING = re.compile(r"[/\\]_(SUCCESS|(common_)?metadata|(started|committed)_\w+|temporary[/\\].*)$")
"""Spark and Dask write these files beside the parts of a table."""
_PARTITION = re.compile(r"([^/\\=]+)=([^/\\]*)(?=[/\\])")
"""They also move the cells of a column into the names of folders, such as `year=2024`."""
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_columns(paths: Sequence[str], names: Sequence[str], settings: Tables) -> Iterator[Batch]:
    """Yield the columns with these `names` of the tables in files, folders, archives or `-`, in batches of rows.

    Only the rows that `-where` holds for are given, and no batch is empty. A name is a title, a nested field such as
    `a.b`, or with `-header` a number from 1. With no names, each row of delimited text is one cell, which has a word
    for each of its own.
    """
    remove_abandoned_folders(settings)
    if not settings.where:
        yield from _batches(paths, names, settings)
        return
    rows = kept = 0
    with open_database(settings, "-where cannot be applied") as database:
        condition = Condition(database, settings.where)
        for batch in _batches(paths, [*names, *condition.names], settings):
            rows, batch = rows + len(batch.rows), condition.filtered(batch)
            kept += len(batch.rows)
            if batch.rows:
                yield batch
    if rows and not kept:
        raise Error(f"-where holds for none of the {rows:,} rows; compare it with the cells of {condition.names[0]!r}")


def _batches(paths: Sequence[str], names: Sequence[str], settings: Tables) -> Iterator[Batch]:
    for source in (source for path in list_files(paths) for source in open_files(path, parquet=True)):
        if BOOKKEEPING.search(source.name):
            continue
        in_path = {key: cell for key, cell in cells_in_path(source.name).items() if key in names}
        in_path = in_path if set(names) - set(in_path) else {}
        for batch in _file_batches(source, [name for name in names if name not in in_path], settings):
            for index, name in enumerate(names):
                if name in in_path:
                    batch.columns.insert(index, [in_path[name]] * len(batch.rows))
            if batch.rows:
                yield batch


def cells_in_path(file: str) -> dict[str, str]:
    """Return the columns that the folders of a file stand for, each with the cell that all of its rows have."""
    return {key: unquote(value).replace(_NO_PARTITION, "") for key, value in _PARTITION.findall(file)}


def _file_batches(source: Input, names: Sequence[str], settings: Tables) -> Iterator[Batch]:
    if signatures.PARQUET.match(source.peek(signatures.HEAD_BYTES)) and names:
        return (batch for batch, _ in Parquet(source, settings).records(names))
    cleaned = (piece.replace("\ufeff", "").replace("\0", " ") for piece in read_text(source, settings))
    pieces = joined(cleaned, "", _BATCH_CHARACTERS)
    start = next(pieces)
    if len(start) < _BATCH_CHARACTERS and start.strip() in ("", "[]"):
        return iter(())
    if JSON_START.match(start) and not settings.delimiter:
        return (batch for batch, _ in json_records(source.name, chain([start], pieces), names, settings))
    return delimited_batches(source.name, chain([start], pieces), names, settings)

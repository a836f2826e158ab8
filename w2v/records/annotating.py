"""Taking records from some files to one output: one thread reads, all threads score, and one writes."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from w2v.errors import Error, UsageError
from w2v.formats.output import Output
from w2v.parallel import ordered_map
from w2v.records.delimited_table import DelimitedTable
from w2v.records.fields import Fields
from w2v.records.flags import AnnotateSettings
from w2v.records.json_table import JsonTable
from w2v.records.table import BATCH_BYTES, Column, Records, RecordTable, refuse_taken
from w2v.settings.suffixes import format_for, suffix_of
from w2v.streams import Input, read_text, signatures
from w2v.streams.tables.cells import NEEDS_THE_EXTRA, Batch
from w2v.streams.tables.condition import Condition
from w2v.streams.tables.database import open_database, remove_abandoned_folders
from w2v.streams.tables.objects import JSON_START
from w2v.streams.tables.reader import cells_in_path
from w2v.streams.text import joined


class Counts(NamedTuple):
    """How many records were read, and how many of them kept."""

    read: int = 0
    kept: int = 0

    def plus(self, other: "Counts") -> "Counts":
        return Counts(self.read + other.read, self.kept + other.kept)

    def summary(self) -> str:
        return f"Read {self.read:,} record{'' if self.read == 1 else 's'} and kept {self.kept:,}"


class Conditions(NamedTuple):
    """The conditions that are applied before the models and after them."""

    where: Condition | None
    keep: Condition | None


@contextmanager
def open_conditions(settings: AnnotateSettings) -> Iterator[Conditions]:
    """Parse `-where` and `-keep`. Without them, DuckDB is not needed."""
    texts = {"-where": settings.where, "-keep": settings.keep}
    if not any(texts.values()):
        yield Conditions(None, None)
        return
    remove_abandoned_folders(settings)
    with open_database(settings, f"{'-keep' if settings.keep else '-where'} cannot be applied") as database:
        yield Conditions(*(Condition(database, text, flag) if text else None for flag, text in texts.items()))


class FileAnnotator:
    """Annotates files by the settings of one run."""

    def __init__(self, settings: AnnotateSettings, fields: Fields, conditions: Conditions) -> None:
        self._settings, self._fields = settings, fields
        self._where, self._keep = conditions
        kept_by = [name for name in self._keep.names if name not in fields.kinds] if self._keep else []
        self._old_names = list(dict.fromkeys([*(self._where.names if self._where else ()), *kept_by]))

    def run(
        self, sources: Iterable[Input], outputs: Sequence[Output], workers: int, any_suffix: bool = False
    ) -> Generator[Counts, None, None]:
        """Write the kept records to the first output and the others to any second one. Yield each batch's counts."""
        with ExitStack() as stack:
            streams = [stack.enter_context(output.open()) for output in outputs]
            tables = filter(None, map(self._open, sources))
            if not (first := next(tables, None)):
                if named := [output.name for output in outputs if suffix_of(output.path) == ".parquet"]:
                    raise Error(f"the input is empty, so {named[0]} would have no schema; copy or write it again")
                return
            for output in () if any_suffix else outputs:
                format_for(output.path, *first.formats)
            if "parquet" in first.formats and any(stream.isatty() for stream in streams):
                raise UsageError("Parquet cannot be shown on a terminal; name a file with -output")
            writers = [stack.enter_context(first.writing(stream)) for stream in streams]
            results = ordered_map(self._annotate, self._batches(first, tables), workers)
            threads = workers if all(output.file for output in outputs) else 1  # No signal frees a thread from a pipe.
            yield from ordered_map(partial(_write, writers), results, threads, in_turn=True)

    def _open(self, source: Input) -> RecordTable | None:
        """Return a file's table, or None if it is empty. The content says what its format is."""
        settings, kinds = self._settings, self._fields.kinds
        refuse_taken(f"the path of {source.name}", in_path := cells_in_path(source.name), kinds)
        names = [settings.column, *(name for name in self._old_names if name not in in_path)]
        if signatures.PARQUET.match(source.peek(signatures.HEAD_BYTES)):
            try:
                from w2v.records.parquet_table import ParquetTable
            except ImportError:
                raise Error(f"{source.name} cannot be annotated {NEEDS_THE_EXTRA}") from None
            return ParquetTable(source, names, kinds, settings)
        pieces = joined(read_text(source, settings, keep_ends=True), "", BATCH_BYTES)
        bare = (start := next(pieces)).removeprefix("\ufeff")
        if len(start) < BATCH_BYTES and not bare.strip():
            return None
        is_json = (JSON_START.match(bare) or "".join(bare[:100].split()) == "[]") and not settings.delimiter
        return (JsonTable if is_json else DelimitedTable)(source.name, start, pieces, names, kinds, settings)

    def _batches(self, first: RecordTable, others: Iterable[RecordTable]) -> Iterator[tuple[RecordTable, Records]]:
        """Yield the records of all tables, each time with the first table, in whose manner they are written."""
        for table in chain([first], others):
            if type(table) is not type(first) or table.layout != first.layout:
                raise Error(
                    f"{table.file} and {first.file} differ in their format or columns, so they cannot go to one file; "
                    "name a folder with -output, as in -output scored/"
                )
            yield from ((first, records) for records in table.batches())

    def _annotate(self, batch: tuple[RecordTable, Records]) -> tuple[Counts, list[Any]]:
        """Return a batch's counts, and for each output what is written to it, or None."""
        table, ((file, _, (texts, *columns)), stored) = batch
        in_path, in_file = cells_in_path(file), iter(columns)
        cells = {name: [in_path[name]] * len(texts) if name in in_path else next(in_file) for name in self._old_names}
        rows = _holding(self._where, file, range(len(texts)), cells)
        new = self._fields(_picked(texts, rows))
        cells = {name: _picked(values, rows) for name, values in cells.items()}
        cells |= {name: new[name].spelled() for name in (self._keep.names if self._keep else ()) if name in new}
        kept = _holding(self._keep, file, range(len(rows)), cells)

        def part(chosen: Sequence[int]) -> Any:
            added = {name: Column(kind, _picked(values, chosen)) for name, (kind, values) in new.items()}
            return table.extended(stored, _picked(rows, chosen), added) if chosen else None

        rejected = [part(sorted(set(range(len(rows))).difference(kept)))] if self._settings.rejected else []
        return Counts(len(texts), len(kept)), [part(kept), *rejected]


def _holding(condition: Condition | None, file: str, rows: range, cells: dict[str, list[str]]) -> Sequence[int]:
    """Return the rows for which a condition holds, or all of them if there is none."""
    if not condition or not rows:
        return rows
    return condition.filtered(Batch(file, rows, [cells[name] for name in condition.names])).rows


def _picked(values: Sequence[Any], rows: Sequence[int]) -> list[Any]:
    return list(values if len(rows) == len(values) else map(values.__getitem__, rows))


def _write(writers: Sequence[Callable[[Any], object]], result: tuple[Counts, list[Any]]) -> Counts:
    counts, parts = result
    for write, part in zip(writers, parts, strict=True):
        if part is not None:
            write(part)
    return counts

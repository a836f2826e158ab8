"""Reading Parquet files. Arrow does the parsing."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from w2v.errors import Error, reason
from w2v.settings.corpus import Tables
from w2v.streams import BLOCK_BYTES, Input
from w2v.streams.tables.cells import NEEDS_THE_EXTRA, Batch, as_cells, column_index
from w2v.streams.tables.database import scratch_errors, scratch_parent

_BATCH_BYTES = 1 << 19
_MAX_BATCH_ROWS = 4096


class Parquet:
    """An open Parquet file. `file` is Arrow's reader, and `fields` has the path of each column at any depth."""

    def __init__(self, source: Input, settings: Tables) -> None:
        try:
            import pyarrow.parquet as pq
        except ImportError:
            raise Error(f"{source.name} cannot be read as a Parquet table {NEEDS_THE_EXTRA}") from None
        self._name, self._settings = source.name, settings
        stream: Any = source.file
        if not source.is_seekable:  # The index is at the end.
            with scratch_errors(folder := scratch_parent(settings)):
                stream = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
                weakref.finalize(self, stream.close)
                stream.writelines(iter(source.read, b""))
                stream.flush()
        with self._reading():
            metadata = pq.read_metadata(stream)
            # Spark's times are in microseconds, and as nanoseconds its usual 9999-12-31 would overflow unnoticed.
            unit = "us" if "parquet-mr" in (metadata.created_by or "") else "ns"
            self.file = pq.ParquetFile(
                stream, metadata=metadata, buffer_size=BLOCK_BYTES, pre_buffer=False, coerce_int96_timestamp_unit=unit
            )
            self.fields = list(_paths(self.file.schema_arrow))
        self.titles = list(map(".".join, self.fields))

    def records(self, names: Sequence[str], whole: bool = False) -> Iterator[tuple[Batch, Any]]:
        """Return the columns with these `names` in batches, each with Arrow's. Only a `whole` one has the others."""
        paths = [self.fields[column_index(name, self.titles, self._name)] for name in names]
        return self._records(paths, None if whole else sorted(set(map(".".join, paths))))

    def _records(self, paths: list[tuple[str, ...]], read: list[str] | None) -> Iterator[tuple[Batch, Any]]:
        done, metadata = 0, self.file.metadata
        with self._reading():
            for group in range(metadata.num_row_groups):
                sizes = metadata.row_group(group)
                count = min(1 + _BATCH_BYTES * sizes.num_rows // (1 + sizes.total_byte_size), _MAX_BATCH_ROWS)
                for stored in self.file.iter_batches(count, [group], read, use_threads=False):
                    rows, done = range(done + 1, done + len(stored) + 1), done + len(stored)
                    columns = [as_cells(self._name, rows, _values(stored, path), self._settings) for path in paths]
                    yield Batch(self._name, rows, columns), stored

    @contextmanager
    def _reading(self) -> Iterator[None]:
        from pyarrow import ArrowException

        try:
            yield
        except (ArrowException, OSError, ValueError) as error:
            raise Error(f"{self._name} cannot be read as a Parquet table: {reason(error).splitlines()[0]}") from None


def _paths(fields: Iterable[Any]) -> Iterator[tuple[str, ...]]:
    """Yield the names that lead to each field, at any depth of structs."""
    from pyarrow import types

    for field in fields:
        yield (field.name,)
        yield from ((field.name, *path) for path in _paths(field.type if types.is_struct(field.type) else ()))


def _values(stored: Any, path: tuple[str, ...]) -> Any:
    """Return a field of Arrow's batch as a list. Arrow spells integers and times, much sooner than Python would."""
    import pyarrow as pa
    import pyarrow.compute as pc

    column = stored[path[0]]
    for key in path[1:]:
        column = column.flatten()[column.type.get_field_index(key)]
    if pa.types.is_timestamp(column.type):
        in_utc = column.view(pa.timestamp(column.type.unit)).cast("string")
        column = pc.replace_substring_regex(in_utc, r"\.0+$|(\.\d*[1-9])0+$", r"\1")
    elif pa.types.is_float32(column.type):  # This keeps 0.1 from growing digits.
        column = column.cast("string").cast("double")
    elif pa.types.is_integer(column.type) or pa.types.is_temporal(column.type) or pa.types.is_dictionary(column.type):
        column = column.cast("large_string")
    return column.to_pylist()

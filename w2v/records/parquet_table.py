"""Records in Parquet. They go through Arrow, which keeps a schema whole, where DuckDB would put in its own types."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from w2v.errors import Error, reason
from w2v.records.flags import AnnotateSettings
from w2v.records.table import BATCH_BYTES, Column, Records, refuse_taken
from w2v.streams import BLOCK_BYTES, Input
from w2v.streams.tables.cells import Batch, column_index
from w2v.streams.tables.database import scratch_errors
from w2v.streams.tables.records import as_cells
from w2v.system.files import scratch_folder

_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), list: pa.list_(pa.float32())}
_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}
"""Arrow's writer has other names for these than its reader."""
_OLD_SCHEMAS = (b"org.apache.spark.sql.parquet.row.metadata", b"parquet.avro.schema")
"""Spark and Avro would believe these copies of the schema, and hide the new columns."""
_MAX_BATCH_ROWS = 4096
_ROW_GROUP_BYTES = 1 << 25


class ParquetTable:
    """The `Table` of a Parquet file."""

    formats = ("parquet",)

    def __init__(
        self, source: Input, names: Sequence[str], fields: Mapping[str, type], settings: AnnotateSettings
    ) -> None:
        self.file, self._settings = source.name, settings
        file = source.file if source.is_seekable else _copy(source, settings.temp_dir or scratch_folder())
        with self._reading():
            metadata = pq.read_metadata(file)
            # Spark's times are in microseconds, and as nanoseconds its usual 9999-12-31 would overflow unnoticed.
            unit = "us" if "parquet-mr" in (metadata.created_by or "") else "ns"
            self._parquet = pq.ParquetFile(
                file, metadata=metadata, buffer_size=BLOCK_BYTES, pre_buffer=False, coerce_int96_timestamp_unit=unit
            )
            self.layout = old = self._parquet.schema_arrow
        refuse_taken(source.name, old.names, fields)
        paths = list(_paths(old))
        self._paths = [paths[column_index(name, list(map(".".join, paths)), source.name)] for name in names]
        kept = {key: value for key, value in (old.metadata or {}).items() if key not in _OLD_SCHEMAS}
        self._schema = pa.schema([*old, *((name, _TYPES[kind]) for name, kind in fields.items())], kept or None)

    def batches(self) -> Iterator[Records]:
        done, metadata = 0, self._parquet.metadata
        with self._reading():
            for group in range(metadata.num_row_groups):
                sizes = metadata.row_group(group)
                count = min(1 + BATCH_BYTES * sizes.num_rows // (1 + sizes.total_byte_size), _MAX_BATCH_ROWS)
                for batch in self._parquet.iter_batches(count, [group], use_threads=False):
                    rows, done = range(done + 1, done + len(batch) + 1), done + len(batch)
                    columns = [self._cells(batch, rows, path) for path in self._paths]
                    yield Records(Batch(self.file, rows, columns), batch)

    def _cells(self, batch: Any, rows: Sequence[int], path: tuple[str, ...]) -> list[str]:
        column = batch[path[0]]
        for key in path[1:]:
            column = column.flatten()[column.type.get_field_index(key)]
        if pa.types.is_nested(column.type):  # Through JSON its items become the same text as that format's.
            values = json.loads(json.dumps(column.to_pylist(), default=str), parse_constant=lambda _: None)
        elif pa.types.is_floating(column.type):
            values = [None if value == "nan" else value for value in column.cast(pa.string()).to_pylist()]
        else:
            values = (column if column.type == pa.string() else column.cast(pa.large_string())).to_pylist()
        return as_cells(self.file, rows, values, self._settings)

    def extended(self, stored: Any, rows: Sequence[int], columns: Mapping[str, Column]) -> Any:
        old = stored if len(rows) == len(stored) else stored.take(rows)
        new = [pa.array(column.values, _TYPES[column.kind]) for column in columns.values()]
        return pa.record_batch([*old.columns, *new], schema=self._schema)

    @contextmanager
    def writing(self, stream: BinaryIO) -> Iterator[Callable[[Any], object]]:
        metadata, held, size = self._parquet.metadata, list[Any](), 0
        codec = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "SNAPPY"
        stored_as = {(column.physical_type, column.converted_type) for column in self._parquet.schema}

        def write(batch: Any) -> None:
            nonlocal size
            held.append(batch)
            if (size := size + batch.get_total_buffer_size()) >= _ROW_GROUP_BYTES:
                flush()

        def flush() -> None:
            nonlocal held, size
            if held:
                writer.write_table(pa.Table.from_batches(held, self._schema))
            held, size = [], 0

        with pq.ParquetWriter(
            stream, self._schema, compression=_CODECS.get(codec, codec),
            use_deprecated_int96_timestamps=("INT96", "NONE") in stored_as,
            store_decimal_as_integer=bool(stored_as & {("INT32", "DECIMAL"), ("INT64", "DECIMAL")}),
        ) as writer:  # fmt: skip
            yield write
            flush()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise Error(f"{self.file} cannot be read as a Parquet table: {reason(error).splitlines()[0]}") from None


def _paths(fields: Iterable[Any]) -> Iterator[tuple[str, ...]]:
    """Yield the names that lead to each field, at any depth of structs."""
    for field in fields:
        yield (field.name,)
        yield from ((field.name, *path) for path in _paths(field.type if pa.types.is_struct(field.type) else ()))


def _copy(source: Input, folder: str) -> IO[bytes]:
    """Return a piped or compressed file as one to seek in, since its index is at its end."""
    with scratch_errors(folder):
        copy = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        copy.writelines(iter(source.read, b""))
        copy.flush()
    return copy

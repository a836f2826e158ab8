"""Records in Parquet. They go through Arrow, which keeps a schema whole, where DuckDB would put in its own types."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import starmap
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from w2v.records.flags import AnnotateSettings
from w2v.records.table import Column, Records, refuse_taken
from w2v.streams import Input
from w2v.streams.tables.parquet import Parquet

_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), list: pa.list_(pa.float32())}
_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}
"""Arrow's writer has other names for these than its reader."""
_OLD_SCHEMAS = (b"org.apache.spark.sql.parquet.row.metadata", b"parquet.avro.schema")
"""Spark and Avro would believe these copies of the schema, and hide the new columns."""
_ROW_GROUP_BYTES = 1 << 25


class ParquetTable:
    """The `RecordTable` of a Parquet file."""

    formats = ("parquet",)

    def __init__(
        self, source: Input, names: Sequence[str], fields: Mapping[str, type], settings: AnnotateSettings
    ) -> None:
        parquet = Parquet(source, settings)
        self.file, self._parquet = source.name, parquet.file
        self.layout = old = self._parquet.schema_arrow
        refuse_taken(source.name, old.names, fields)
        self._records = parquet.records(names, whole=True)
        kept = {key: value for key, value in (old.metadata or {}).items() if key not in _OLD_SCHEMAS}
        self._schema = pa.schema([*old, *((name, _TYPES[kind]) for name, kind in fields.items())], kept or None)

    def batches(self) -> Iterator[Records]:
        return starmap(Records, self._records)

    def extended(self, stored: Any, rows: Sequence[int], columns: Mapping[str, Column]) -> Any:
        old = stored if len(rows) == len(stored) else _taken(stored, rows)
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


def _taken(batch: Any, rows: Sequence[int]) -> Any:
    try:
        return batch.take(rows)
    except pa.ArrowNotImplementedError:  # It lacks some types, such as string_view. Slices serve all, but slowly.
        return pa.concat_batches([batch.slice(row, 1) for row in rows])

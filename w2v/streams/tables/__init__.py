"""The one reader of tables, which gives the cells of JSON, CSV, TSV and Parquet files as text.

`reader` is what others call. `delimited`, `objects` and `parquet` read the formats, and `recognition` tells a table
from text. `database` runs DuckDB, which only the `condition` of `-where` and the sorting of events need.
"""

"""A column of tables as the lines of a corpus: one for each row, or for an event log one for each group of rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from w2v import report
from w2v.errors import Error
from w2v.settings.corpus import Columns
from w2v.streams import open_files
from w2v.streams.tables import Table, as_word, connection, open_table
from w2v.system import files, machine

_ROWS_AT_ONCE = 2048
_MAX_MEMORY = 2 << 30
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_READINGS = {
    "whole numbers": "CASE WHEN regexp_full_match(place, '[-+]?\\d+') THEN TRY_CAST(place AS HUGEINT) END",
    "numbers": "TRY_CAST(place AS DOUBLE)",
    "ISO dates": "CASE WHEN regexp_matches(place, '^\\d{4}') THEN TRY_CAST(place AS TIMESTAMPTZ) END",
    "times": "CASE WHEN regexp_full_match(place, '\\d+:[\\d:.]+') THEN TRY_CAST(place AS TIME) END",
    "day first": f"try_strptime(place, {[date + time for date in ('%d.%m.%Y', '%d/%m/%Y') for time in _TIMES]})",
    "month first": f"try_strptime(place, {['%m/%d/%Y' + time for time in _TIMES]})",
}
"""The ways to sort `-order-by`. The first that fits every cell is taken."""


def column_lines(paths: Sequence[str], settings: Columns) -> Iterator[str]:
    """Yield the text of `-column` in these files, in pieces, and warn of empty cells."""
    folder = getattr(settings, "temp_dir", None) or files.scratch_folder()
    names = [name for name in (settings.column, settings.group_by, settings.order_by) if name]
    rows = empty = 0
    with connection(folder, min(machine.memory_bytes() // 4, _MAX_MEMORY)) as database:
        database.execute("CREATE TEMPORARY TABLE events (word VARCHAR, owner VARCHAR, place VARCHAR)")
        for source in (source for path in paths for source in open_files(path, parquet=True)):
            with open_table(database, source, names, settings, folder) as table:
                if table and settings.group_by:
                    _store_events(database, table)
                elif table:
                    for lines in _lines(database, table):
                        rows, empty = rows + len(lines), empty + lines.count("")
                        yield "\n".join([*lines, ""])
        if settings.group_by:
            count = "SELECT count(*), count(*) FILTER (word IS NULL OR owner IS NULL) FROM events"
            rows, empty = database.execute(count).fetchone()
            yield from _groups(
                database, _sort_key(database, settings.order_by) if settings.order_by else "events.rowid"
            )
    if empty:
        columns = " or ".join(map(repr, names[:2]))
        report.warning(f"{empty:,} of the {rows:,} rows have an empty cell in the column {columns}, and give no words")


def _lines(database: Any, table: Table) -> Iterator[list[str]]:
    """Yield the cells of the table's first column, in batches, with each made into one line."""
    database.execute(f"SELECT {table.cells[0]} FROM {table.source}")
    while rows := database.fetchmany(_ROWS_AT_ONCE):
        yield [(cell or "").replace("\n", " ").replace("\r", " ").strip() for (cell,) in rows]


def _store_events(database: Any, table: Table) -> None:
    """Add a table's rows to `events`, with NULL for each empty cell."""
    word, owner, place = [*table.cells, "NULL::VARCHAR"][:3]
    cells = (word if table.is_list else as_word(word), f"trim({owner})", f"trim({place})")
    selected = ", ".join(f"nullif({cell}, '')" for cell in cells)
    database.execute(f"INSERT INTO events SELECT {selected} FROM {table.source}")


def _sort_key(database: Any, column: str) -> str:
    """Return the SQL that sorts the events by their `place`. As text, 10 would come before 9."""

    def misfit(expression: str) -> tuple[str] | None:
        query = f"SELECT place FROM events WHERE place IS NOT NULL AND ({expression}) IS NULL LIMIT 1"
        found: tuple[str] | None = database.execute(query).fetchone()
        return found

    remedy = "write them all as numbers, or as ISO dates such as 2024-02-01 13:30"
    for name, expression in _READINGS.items():
        if misfit(expression):
            continue
        if name == "day first" and not misfit(_READINGS["month first"]):
            raise Error(f"the dates in the column {column!r} may have the day or the month first; {remedy}")
        return expression
    if numeric := misfit("CASE WHEN NOT regexp_full_match(place, '[-+]?\\d[\\d.,/:T APM-]*') THEN 1 END"):
        fitting = [expression for expression in _READINGS.values() if misfit(expression) != numeric]
        (cell,) = (misfit(fitting[0]) if fitting else None) or numeric
        raise Error(f"the column {column!r} cannot be sorted, because of cells such as {cell[:40]!r}; {remedy}")
    report.warning(f"the column {column!r} holds neither numbers nor dates, so it is sorted as text")
    return "place"


def _groups(database: Any, key: str) -> Iterator[str]:
    """Yield a line for each group, in the order of their first rows. Rows with the same key keep their order."""
    database.execute(
        f"""SELECT first, word FROM events
        JOIN (SELECT owner, min(rowid) AS first FROM events GROUP BY owner) USING (owner)
        WHERE word IS NOT NULL ORDER BY first, {key} NULLS LAST, events.rowid"""
    )
    last = None
    while rows := database.fetchmany(_ROWS_AT_ONCE):
        for group, events in groupby(rows, itemgetter(0)):
            yield ("" if last is None else " " if group == last else "\n") + " ".join(map(itemgetter(1), events))
            last = group
    if last is not None:
        yield "\n"

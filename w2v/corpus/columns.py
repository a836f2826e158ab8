"""A column of tables as the lines of a corpus: one for each row, or for an event log one for each group of rows."""

import os
from collections.abc import Generator, Iterator, Sequence

from w2v import report
from w2v.settings.corpus import Columns
from w2v.streams import BLOCK_BYTES
from w2v.streams.tables.cells import Batch, as_words
from w2v.streams.tables.database import Database, literal, open_database
from w2v.streams.tables.reader import read_columns
from w2v.streams.tables.times import sort_key


def column_lines(paths: Sequence[str], settings: Columns) -> Iterator[str]:
    """Yield the text that the table flags make of these files, in pieces, and warn of empty cells."""
    names = [name for name in (settings.column, settings.group_by, settings.order_by) if name]
    batches = read_columns(paths, names, settings)
    rows, empty = yield from _group_lines(batches, settings) if settings.group_by else _row_lines(batches)
    if empty and names:
        columns = " or ".join(map(repr, names[:2]))
        report.warning(f"{empty:,} of the {rows:,} rows have an empty cell in the column {columns}, and give no words")


def as_line(cell: str) -> str:
    """Return a cell as one line, without the line breaks and the marks `</s>` that would end it."""
    return cell.replace("\n", " ").replace("\r", " ").replace("</s>", " ").strip()


def _row_lines(batches: Iterator[Batch]) -> Generator[str, None, tuple[int, int]]:
    """Yield a line for each row, and return the numbers of all rows and of the empty ones."""
    rows = empty = 0
    for batch in batches:
        lines = list(map(str.strip, as_line("\0".join(batch.columns[0])).split("\0")))
        rows, empty = rows + len(lines), empty + lines.count("")
        yield "\n".join([*lines, ""])
    return rows, empty


def _group_lines(batches: Iterator[Batch], settings: Columns) -> Generator[str, None, tuple[int, int]]:
    """Yield a line for each group, in the order of their first rows, and return what `_row_lines` does."""
    with open_database(settings, "the rows cannot be grouped") as database:
        titles = ("word", "owner", "time") if settings.order_by else ("word", "owner")
        database.load("events", titles, ([_words(batch.columns[0]), *batch.columns[1:]] for batch in batches))
        yield from _joined_groups(database, sort_key(database, settings) if settings.order_by else "NULL")
        rows, empty = database.run("SELECT count(*), count(*) FILTER (word IS NULL OR owner IS NULL) FROM events")[0]
    return rows, empty


def _words(cells: list[str]) -> list[str]:
    """Return each cell as one word. Most ids are that already, which is checked for all of them at once."""
    text = "".join(cells)
    return (
        cells
        if text.split() == [text] and "</s>" not in text
        else [as_words(type(cell)(as_line(cell))) for cell in cells]
    )


def _joined_groups(database: Database, key: str) -> Iterator[str]:
    """Yield the words of each group as a line. Rows with the same `key` keep their order.

    DuckDB writes the words to a file, one on each line, with a tab on a line after each group.
    """
    path = os.path.join(database.folder, "groups")
    database.run(
        f"""COPY (
            WITH groups AS (SELECT owner, min(rowid) AS first FROM events GROUP BY owner HAVING count(word) > 0)
            SELECT word FROM (
                SELECT first, {key} AS key, events.rowid AS row, word FROM events JOIN groups USING (owner)
                WHERE word IS NOT NULL
                UNION ALL SELECT first, NULL, NULL, chr(9) FROM groups WHERE owner IS NOT NULL
            ) ORDER BY first, key NULLS LAST, row NULLS LAST
        ) TO {literal(path)} (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')"""
    )
    with open(path, encoding="utf-8") as file:
        while words := file.read(BLOCK_BYTES) + file.readline():
            yield "\n".join(group.replace("\n", " ") for group in words.replace("\n\t", "\t").split("\t\n"))

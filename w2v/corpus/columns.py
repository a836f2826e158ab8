"""A column of tables as the lines of a corpus: one for each row, or for an event log one for each group of rows."""

from collections.abc import Generator, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from w2v import report
from w2v.settings.corpus import Columns
from w2v.streams.tables.cells import Batch, as_words
from w2v.streams.tables.database import Database, open_database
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
        lines = list(map(as_line, batch.columns[0]))
        rows, empty = rows + len(lines), empty + lines.count("")
        yield "\n".join([*lines, ""])
    return rows, empty


def _group_lines(batches: Iterator[Batch], settings: Columns) -> Generator[str, None, tuple[int, int]]:
    """Yield a line for each group, in the order of their first rows, and return what `_row_lines` does."""
    with open_database(settings, "the rows cannot be grouped") as database:
        database.run("CREATE TABLE events (word VARCHAR, owner VARCHAR, time VARCHAR)")
        for batch in batches:
            words, *keys = batch.columns
            if not "".join(words).isalnum():
                words = [as_line(as_words(cell)) for cell in words]
            time = "trim(c2)" if settings.order_by else "NULL"
            database.run_on(
                [words, *keys], f"INSERT INTO events SELECT c0, nullif(trim(c1), ''), nullif({time}, '') FROM cells"
            )
        yield from _joined_groups(database, sort_key(database, settings))
        rows, empty = database.run("SELECT count(*), count(*) FILTER (word IS NULL OR owner IS NULL) FROM events")[0]
    return rows, empty


def _joined_groups(database: Database, key: str) -> Iterator[str]:
    """Yield the words of each group as a line. Rows with the same `key` keep their order."""
    query = f"""SELECT first, word FROM events
        JOIN (SELECT owner, min(rowid) AS first FROM events GROUP BY owner) USING (owner)
        WHERE word IS NOT NULL ORDER BY first, {key} NULLS LAST, events.rowid"""
    last = None
    for rows in database.batches(query):
        for group, events in groupby(rows, itemgetter(0)):
            yield ("" if last is None else " " if group == last else "\n") + " ".join(map(itemgetter(1), events))
            last = group
    if last is not None:
        yield "\n"

"""Running DuckDB so that a signal stops it at once, and so that a killed run leaves no scratch files for long."""

import glob
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from w2v.errors import Error, reason
from w2v.settings.flags import Settings
from w2v.streams.tables.cells import NEEDS_THE_EXTRA
from w2v.system import files, machine

_MAX_MEMORY = 2 << 30
_ROWS_AT_ONCE = 4096
_SCRATCH_PREFIX = "w2v-table-"


class Database:
    """A connection to DuckDB. Queries run on a thread of their own, since DuckDB would swallow a signal's exception."""

    def __init__(self, connection: Any, thread: ThreadPoolExecutor, folder: str) -> None:
        self._connection, self._thread = connection, thread
        self.folder = folder
        """The scratch folder, which is removed with the database."""

    def run(self, query: str, *parameters: object) -> list[Any]:
        """Run a query, and return all of its rows."""
        return list(self._call(lambda: self._connection.execute(query, parameters).fetchall()))

    def load(self, table: str, titles: Sequence[str], batches: Iterable[Sequence[Sequence[str]]]) -> None:
        """Make a table of text from batches of two or more columns. Outer spaces go, and an empty cell is NULL.

        The cells go through a file, which DuckDB reads several times as fast as it takes Python's strings.
        """
        path = os.path.join(self.folder, "cells")
        with scratch_errors(self.folder), open(path, "wb") as file:
            for columns in batches:
                rows = zip(*map(_without_separators, columns), strict=True)
                file.write("\n".join([*map("\t".join, rows), ""]).encode())
        types = ", ".join(f"{title}: 'VARCHAR'" for title in titles)
        self.run(
            f"CREATE TABLE {table} AS FROM read_csv({literal(path)}, auto_detect = false, columns = {{{types}}}, "
            "delim = '\t', quote = '', escape = '', new_line = '\\n', header = false)"
        )
        os.remove(path)

    def batches(self, query: str) -> Iterator[list[Any]]:
        """Yield the rows of a query in batches. Other queries may run between them."""
        with self._connection.cursor() as cursor:
            self._call(lambda: cursor.execute(f"SET TimeZone = 'UTC'; {query}"), cursor)
            while rows := self._call(lambda: cursor.fetchmany(_ROWS_AT_ONCE), cursor):
                yield rows

    def _call(self, function: Callable[[], Any], cursor: Any = None) -> Any:
        try:
            return self._thread.submit(function).result()
        except KeyboardInterrupt:
            (cursor or self._connection).interrupt()
            raise


def _without_separators(cells: Sequence[str]) -> Iterable[str]:
    text = "".join(cells)
    return (
        (" ".join(cell.split()) for cell in cells) if any(each in text for each in "\t\n\r") else map(str.strip, cells)
    )


@contextmanager
def open_database(settings: Settings, failure: str) -> Iterator[Database]:
    """Open a database that keeps what exceeds its memory in `-temp-dir`. `failure` begins the message for an error."""
    try:
        import duckdb
    except ImportError:
        raise Error(f"{failure} {NEEDS_THE_EXTRA}") from None
    with _scratch_folder(scratch_parent(settings)) as folder:
        memory = f"{min(machine.memory_bytes() // 4, _MAX_MEMORY)}B"
        options = {"temp_directory": folder, "memory_limit": memory, "autoinstall_known_extensions": "0"}
        with duckdb.connect(config={**options}) as connection, ThreadPoolExecutor(1) as thread:
            database = Database(connection, thread, folder)
            database.run("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            try:
                yield database
            except duckdb.Error as error:
                raise Error(f"{failure}: {cause(error)}") from None


def cause(error: Exception) -> str:
    """Return the gist of an error of DuckDB's, which runs to many lines."""
    return (
        re.sub(r"""^[\w ]+ Error: | ?(in |for |of )?[fF]ile ["'][^"']*["'],?""", "", str(error)).splitlines()[0].strip()
    )


def literal(text: str) -> str:
    """Return text as a string of SQL."""
    return "'" + text.replace("'", "''") + "'"


def remove_abandoned_folders(settings: Settings) -> None:
    """Remove the scratch folders of runs that were killed. A run that is alive holds the lock beside its folder."""
    for lock in glob.glob(os.path.join(glob.escape(scratch_parent(settings)), f"{_SCRATCH_PREFIX}*.lock")):
        with suppress(OSError), _locked(lock.removesuffix(".lock"), timeout=0):
            pass


def scratch_parent(settings: Settings) -> str:
    """Return the folder in which scratch files are made."""
    return getattr(settings, "temp_dir", None) or files.scratch_folder()


@contextmanager
def scratch_errors(folder: str) -> Iterator[None]:
    """Report an `OSError` in the block, such as that of a full disk, as one of the scratch folder."""
    try:
        yield
    except OSError as error:
        raise Error(f"cannot keep scratch files in {folder}: {reason(error)}; choose another folder") from None


@contextmanager
def _scratch_folder(parent: str) -> Iterator[str]:
    folder = os.path.join(parent, _SCRATCH_PREFIX + os.urandom(8).hex())
    with ExitStack() as stack:
        with scratch_errors(parent):
            os.stat(parent)  # The lock would make a missing folder.
            stack.enter_context(_locked(folder, timeout=-1))
            os.mkdir(folder, 0o700)
        yield folder


@contextmanager
def _locked(folder: str, timeout: float) -> Iterator[None]:
    """Hold the lock of a scratch folder, and then remove both."""
    from filelock import FileLock

    with FileLock(f"{folder}.lock", timeout, mode=0o600, thread_local=False):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # On Windows it is filelock that removes it.
                os.remove(f"{folder}.lock")

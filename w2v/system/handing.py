"""Paths at which a library that only opens paths can read a stream. Windows has no `/dev/fd`, and gets a copy."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import IO

from w2v.system.files import WINDOWS


@contextmanager
def path_of_stream(blocks: Iterator[bytes], folder: str) -> Iterator[str]:
    """Give the path of a pipe that a thread fills with `blocks`. An error of theirs is raised after the block."""
    if WINDOWS:
        with path_of_file(None, blocks, folder) as path:
            yield path
        return
    reading, writing = os.pipe()

    def fill() -> None:
        with suppress(BrokenPipeError), open(writing, "wb") as pipe:
            pipe.writelines(blocks)

    pool = ThreadPoolExecutor(1)
    filled = pool.submit(fill)
    try:
        yield f"/dev/fd/{reading}"
    finally:
        os.close(reading)
        pool.shutdown(wait=False)
        if filled.done():  # A cut-off input also looks like a broken last row, and this is the true cause.
            filled.result()
    filled.result()


@contextmanager
def path_of_file(file: IO[bytes] | None, blocks: Iterator[bytes], folder: str) -> Iterator[str]:
    """Give a path at which `blocks` can be read in any order: that of a `file` that holds just them, or of a copy."""
    if WINDOWS:
        with tempfile.TemporaryDirectory(prefix="w2v-", dir=folder, ignore_cleanup_errors=True) as scratch:
            with open(path := os.path.join(scratch, "copy"), "wb") as named:
                named.writelines(blocks)
            yield path
    elif file:
        yield f"/dev/fd/{file.fileno()}"
    else:
        with tempfile.TemporaryFile(dir=folder) as copy:
            copy.writelines(blocks)
            copy.flush()
            yield f"/dev/fd/{copy.fileno()}"

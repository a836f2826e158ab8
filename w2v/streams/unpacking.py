"""Removing the compression and the archives around a file. Its content says what they are, and its name never does.

The libraries for that take longer to import than a small file takes to read, so each is imported when it is needed.
"""

import bz2
import io
import lzma
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, cast

from w2v.errors import Error
from w2v.streams import signatures
from w2v.streams.files import LOOKAHEAD_BYTES, Input, Member, open_stored, reporting_damage
from w2v.system.files import can_seek

_MAX_LAYERS = 10
"""The limit on compression and archives around one file, since an archive can be made to hold itself."""
_MAX_PIPED_ZIP_BYTES = 1 << 27
_MAX_LISTED_FILES = 10
_PIECE_BYTES = 1 << 16


def is_plain(source: Input) -> bool:
    """Return whether an input is neither compressed nor an archive."""
    head = source.peek(signatures.HEAD_BYTES)
    return not (signatures.compression(head) or signatures.TAR.match(head) or signatures.ZIP.match(head))


def open_files(path: str, parquet: bool = False, live: bool = False) -> Iterator[Input]:
    """Yield the decompressed file at `path`, or each file of an archive. Each is open until the next is asked for.

    A Parquet file is refused like other binary formats, unless the caller can read `parquet`. If the caller answers
    `live`, plain text in a pipe is given as it arrives.
    """
    with open_stored(path) as stored:
        stored.is_live = live and not can_seek(stored.file)
        stored.is_live = stored.is_live and signatures.may_be_lines(stored.peek(signatures.HEAD_BYTES))
        yield from _files_in(stored, parquet)


def _files_in(source: Input, parquet: bool = False) -> Iterator[Input]:
    source, members = _unpack(source, parquet)
    if members is None:
        yield source
    for member in members or ():
        yield from _files_in(_open_member(source, member), parquet)


@contextmanager
def open_input(path: str) -> Iterator[Input]:
    """Open one decompressed file: that at `path`, or the only one in an archive."""
    with open_stored(path) as stored, _only_file_in(stored) as source:
        yield source


@contextmanager
def _only_file_in(source: Input) -> Iterator[Input]:
    """Open the one file in `source`, and refuse an archive that holds none or several."""
    source, members = _unpack(source)
    if members is None:
        yield source
        return
    others = iter(members)
    if not (first := next(others, None)):
        raise Error(f"{source.name} is an archive that holds no file, or only hidden ones")

    def refuse_others() -> None:
        if names := [member.name for member in islice(others, _MAX_LISTED_FILES)]:
            listed = ", ".join([first.name, *names, *(["..."] if next(others, None) else [])])
            raise Error(f"{source.name} holds several files ({listed}); unpack the one that you want") from None

    # A tar archive has no index, so the files after a long one are seen only when that one has been read.
    file = _open_member(source, first)
    if isinstance(members, list) or len(file.peek(LOOKAHEAD_BYTES)) < LOOKAHEAD_BYTES:
        refuse_others()
    try:
        with _only_file_in(file) as only:
            yield only
    except Error:
        refuse_others()
        raise
    refuse_others()


def _unpack(source: Input, parquet: bool = False) -> tuple[Input, Iterable[Member] | None]:
    """Return `source` decompressed, and its members if it is an archive."""
    if source.layers > _MAX_LAYERS:
        raise Error(f"{source.name} lies in over {_MAX_LAYERS} layers of archives and compression; unpack it first")
    head = source.peek(signatures.HEAD_BYTES)
    if signatures.TAR.match(head):
        from w2v.streams.archives import tar_members

        return source, tar_members(source.name, cast(IO[bytes], source))
    if signatures.ZIP.match(head):
        from w2v.streams.archives import zip_members

        return source, zip_members(source.name, _seekable(source))
    if compression := signatures.compression(head):
        return _unpack(Input(source.name, source.file, _decompressor(source, compression), source), parquet)
    if (what := signatures.foreign_format(head)) and not (parquet and signatures.PARQUET.match(head)):
        raise Error(f"{source.name} is {what}")
    return source, None


def _open_member(archive: Input, member: Member) -> Input:
    with reporting_damage(archive.name):
        return Input(f"{archive.name}/{member.name}", archive.file, member.open().read, archive)


def _seekable(source: Input) -> IO[bytes]:
    """Return a zip archive as a file to seek in, since its index is at its end. A stream is read into memory."""
    if source.is_seekable:
        return source.file
    content = io.BytesIO()
    while content.write(source.read()):
        if content.tell() > _MAX_PIPED_ZIP_BYTES:
            raise Error(
                f"{source.name} is a zip archive of over {_MAX_PIPED_ZIP_BYTES >> 20} MB, which cannot be read from "
                "a pipe or from inside another file; save it as a file of its own, and name that"
            )
    return content


def _decompressor(source: Input, compression: str) -> Callable[[int], bytes]:
    """Return a function that reads the decompressed bytes of `source`."""
    if compression in ("gz", "zst"):
        from xopen import xopen

        return xopen(cast(IO[bytes], source), "rb", threads=0, format=compression).read
    blocks = filter(
        None, _concatenated_streams(source, bz2.BZ2Decompressor if compression == "bz2" else lzma.LZMADecompressor)
    )
    return lambda size: next(blocks, b"")


def _concatenated_streams(
    source: Input, new: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor]
) -> Iterator[bytes]:
    """Decompress one stream after another, skipping the NULs that may pad each.

    `BZ2File` and `LZMAFile` take padding, or a later stream that is damaged, for trailing junk and end in silence.
    """
    data = b""
    while data := data or source.read(_PIECE_BYTES):
        if data := data.lstrip(b"\0"):
            decompressor = new()
            yield decompressor.decompress(data, _PIECE_BYTES)
            while not decompressor.eof:
                data = source.read(_PIECE_BYTES) if decompressor.needs_input else b""
                if decompressor.needs_input and not data:
                    raise EOFError("it ends inside a compressed stream")
                yield decompressor.decompress(data, _PIECE_BYTES)
            data = decompressor.unused_data

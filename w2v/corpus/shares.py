"""Cutting a corpus into shares that several processes read at once. In their order, the shares are the corpus."""

import codecs
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from w2v.corpus.blocks import span_blocks
from w2v.errors import Error, reason
from w2v.settings.general import Decoding
from w2v.streams import is_plain, list_files, open_stored

_CUT_AT_LINES = ("utf-8", "ascii", "iso8859-", "cp125", "koi8-", "gb", "big5", "euc_", "shift_jis")
"""Encodings whose names start so keep no state, and never have the byte of LF inside another character."""
_PER_PROCESS_PATHS = ("/dev/stdin", "/dev/fd/", "/proc/")
_SEARCH_BYTES = 1 << 14


class Part(NamedTuple):
    """The part of one file that belongs to a share."""

    path: str
    size: int
    """The size of the whole file as it is stored."""
    span: range | None
    """The byte offsets of some whole lines, or None for the whole file."""


def plan_shares(paths: Sequence[str], encoding: str, count: int) -> list[list[Part]] | None:
    """Return `count` shares of about equal stored size, or None if only this process can read the corpus."""
    files = list_files(paths)
    if not files or any(
        file == "-" or file.startswith(_PER_PROCESS_PATHS) or not os.path.isfile(file) for file in files
    ):
        return None
    sizes = [_size(file) for file in files]
    shares: list[list[Part]] = [[] for _ in range(count)]
    total, before = sum(sizes) + 1, 0
    for file, size in zip(files, sizes, strict=True):
        first, last = (offset * count // total for offset in (before, before + size))
        if first == last or not _can_cut(file, encoding):
            shares[(before + size // 2) * count // total].append(Part(file, size, None))
        else:
            start = 0
            for share in range(first, last + 1):
                goal = (share + 1) * total // count - before
                stop = size if share == last else _line_start(file, goal) if goal > start else start
                if stop > start:
                    shares[share].append(Part(file, size, range(start, stop)))
                start = stop
        before += size
    return shares


def share_blocks(share: Sequence[Part], decoding: Decoding) -> Iterator[bytes]:
    """Return the text of a share as blocks, after checking that this process sees the same files as rank 0."""
    for part in share:
        if (size := _size(part.path)) != part.size:
            raise Error(f"{part.path} has {size:,} bytes here and {part.size:,} for rank 0; give all the same files")
    return span_blocks(((part.path, part.span) for part in share), decoding)


def _size(file: str) -> int:
    try:
        return os.path.getsize(file)
    except OSError as error:
        raise Error(f"cannot read {file}: {reason(error)}; every rank needs the corpus under the same path") from None


def _can_cut(file: str, encoding: str) -> bool:
    with open_stored(file) as source:
        return is_plain(source) and codecs.lookup(encoding).name.startswith(_CUT_AT_LINES)


def _line_start(file: str, offset: int) -> int:
    """Return the offset of the first line that starts after `offset`, or else that of the file's end."""
    with open_stored(file) as source:
        source.seek(offset)
        while (block := source.read(_SEARCH_BYTES)) and b"\n" not in block:
            offset += len(block)
    return offset + block.find(b"\n") + 1

"""Listing the files of a tar or zip archive as the unpacked folder would hold them, without unpacking anything."""

import os
import posixpath
import re
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO

from w2v import report
from w2v.errors import Error
from w2v.streams.files import Member, is_hidden, reporting_damage

_TAR_BUFFER_BYTES = 1 << 16
_ZIP_ENCRYPTED = 1
_ZIP_ENTRY = b"PK\x01\x02"
_ZIPPED_FORMATS = {
    r"\[Content_Types\]\.xml": "an Office document; save it as plain text first",
    r"META-INF/(container|manifest)\.xml": "an EPUB or OpenDocument file; save it as plain text first",
    r"[^/]+/data\.pkl": "a PyTorch file, which w2v does not read; write the words and their vectors as text",
}
"""The formats that are zip archives inside, each known by a member that only it has."""


def tar_members(name: str, stream: IO[bytes]) -> Iterator[Member]:
    """Yield the files of a tar archive in their stored order. Each can be read until the next is asked for.

    The stream is read to its very end, so that concatenated archives are all read and a compressor's checksum is
    tested.
    """
    seen: set[str] = set()
    links: list[str] = []
    with (
        reporting_damage(name),
        tarfile.open(None, "r|", stream, _TAR_BUFFER_BYTES, tarinfo=_CheckedHeader, ignore_zeros=True) as archive,
    ):
        end = 0
        while header := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header in memory.
            path, end = "/".join(_parts(header.name)), archive.offset
            if any(map(is_hidden, _parts(path))):
                continue
            if header.isfile():
                if path in seen:
                    raise Error(f"{name} holds several versions of {path}; unpack it, which keeps the last")
                seen.add(path)
                yield Member(path, partial(archive.fileobject, archive, header))
            elif header.issym() or header.islnk():
                _require_inner_link(name, path, header.linkname if header.issym() else "")
                links.append(path)
        if archive.offset == end:
            raise tarfile.ReadError("its closing block of zeros is missing")
    _warn_of_links(name, links)


class _CheckedHeader(tarfile.TarInfo):
    """A header that fails when it is cut off or damaged, where tarfile would take it for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> "_CheckedHeader":
        try:
            return super().fromtarfile(archive)
        except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError) as error:  # type: ignore[attr-defined]
            raise tarfile.ReadError(str(error)) from None


def zip_members(name: str, file: IO[bytes]) -> list[Member]:
    """Return the files of a zip archive, in the order in which a folder is read."""
    with reporting_damage(name):
        archive = zipfile.ZipFile(file)
        _refuse_zipped_format(name, archive.namelist())
        _check_index(name, archive)
    entries = {tuple(_parts(entry.filename.replace("\\", "/"))): entry for entry in archive.infolist()}
    members, links = [], []
    for parts in sorted(entries, key=lambda parts: [part.encode() for part in parts]):
        path, entry = "/".join(parts), entries[parts]
        if any(map(is_hidden, parts)) or entry.filename.endswith(("/", "\\")):
            continue
        if stat.S_ISLNK(entry.external_attr >> 16 & 0xFFFF):
            with reporting_damage(name):
                _require_inner_link(name, path, os.fsdecode(archive.read(entry)))
            links.append(path)
        else:
            members.append(Member(path, partial(archive.open, entry)))
    _warn_of_links(name, links)
    return members


def _refuse_zipped_format(name: str, paths: list[str]) -> None:
    if paths and all(path.endswith(".npy") for path in paths):
        raise Error(f"{name} is a NumPy .npz file, which w2v does not read; write the words and their vectors as text")
    for pattern, what in _ZIPPED_FORMATS.items():
        if any(map(re.compile(pattern).fullmatch, paths)):
            raise Error(f"{name} is {what}")


def _check_index(name: str, archive: zipfile.ZipFile) -> None:
    """Refuse an archive that cannot be read whole. Its index has no checksum, and damage there can hide files."""
    entries = archive.infolist()
    starts_late = min((entry.header_offset for entry in entries), default=archive.start_dir) != 0
    if starts_late or any(_ZIP_ENTRY in entry.extra + entry.comment for entry in entries):
        raise zipfile.BadZipFile("its index does not list all of its files")
    for entry in entries:
        if entry.flag_bits & _ZIP_ENCRYPTED:
            raise Error(f"{name} is encrypted; unpack it with its password first")
        try:
            archive.open(entry).close()  # This compares the name in the index with the one before the data.
        except NotImplementedError:
            raise Error(f"{name} is compressed by a method that Python does not read; unpack it first") from None


def _parts(path: str) -> list[str]:
    """Return the names of the folders and the file in a member's path."""
    return [part for part in path.split("/") if part not in ("", os.curdir, os.pardir)]


def _require_inner_link(name: str, path: str, target: str) -> None:
    """Refuse a link that leads out of its archive, since the text behind it would be missing."""
    if posixpath.normpath(posixpath.join(posixpath.dirname(path), target)).startswith(("/", "../")):
        raise Error(f"{name} holds {path} only as a link to {target}; pack the files themselves, as with tar -h")


def _warn_of_links(name: str, links: list[str]) -> None:
    if links:
        count = f"{len(links):,} link{'s' if links[1:] else ''}"
        report.warning(f"skipped {count} in {name}, such as {links[0]}, so that each of its files is read once")

"""Telling by a file's first bytes how it is packed, or that it is not text, so that an error can say what it is."""

import codecs
import re

HEAD_BYTES = 512
"""The signatures look at this many bytes from the start of a file."""

TAR = re.compile(rb"(?s).{257}ustar(\0|  \0)|[^\0\n]{1,98}\0+(?<=.{100})(?<!.{101})[0-7 ]{7}[\0 ]")
"""A tar archive starts with its magic string or, in the old format, with a padded name and an octal mode."""
ZIP = re.compile(rb"PK(\x03\x04|\x05\x06)")

_COMPRESSIONS = {
    re.compile(rb"\x1f\x8b"): "gz",
    re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90|1?A?Y?&?S?\Z)"): "bz2",  # Text may start with BZh too.
    re.compile(rb"\xfd7zX"): "xz",
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): "zst",  # pzstd starts with a skippable frame.
}

PARQUET = re.compile(rb"(?s)PAR1.{0,16}[\x00-\x08\x15]")
_TABLE = "file, which w2v does not read; export it as Parquet, CSV or JSON Lines, and pass -column"
_FOREIGN_FORMATS = {
    PARQUET: "a Parquet file; only a corpus can be read from one, with -column",
    re.compile(rb"ARROW1\x00|\xff\xff\xff\xff..\x00\x00\x10\x00", re.S): f"an Arrow {_TABLE}",
    re.compile(rb"SQLite format 3\x00"): f"an SQLite {_TABLE}",
    re.compile(rb"%PDF-\d\.\d *[\r\n]"): "a PDF; extract its text first, as with pdftotext",
    re.compile(rb"\xd0\xcf\x11\xe0\xa1\xb1"): "an Office document; save it as plain text first",
    re.compile(rb"\x89PNG\r\n|\xff\xd8\xff[\xdb\xe0-\xef]"): "a picture; leave it out",
    re.compile(rb"7z\xbc\xaf\x27\x1c"): "a 7z archive, which w2v does not read; unpack it first",
    re.compile(rb"Rar!\x1a\x07"): "a RAR archive, which w2v does not read; unpack it first",
    re.compile(rb"PK\x07\x08"): "a part of a split zip archive; unpack the whole first",
    re.compile(rb"\x04\x22\x4d\x18|\x1f\x9d"): "compressed with lz4 or compress, which w2v does not read; unpack it",
}
_MODELS = {
    re.compile(rb"\x89W2V\r\n"): "a w2v model",
    re.compile(rb"\xba\x16\x4f\x2f"): "a fastText model",
    re.compile(rb"mmap lm http"): "a binary model of KenLM",
    re.compile(rb"\x93NUMPY[\x01-\x09]"): "a NumPy array",
    re.compile(rb"\x80[\x02-\x05]"): "a Python pickle",
}
_BYTE_ORDER_MARKS = {re.compile(rb"\xff\xfe\0\0|\0\0\xfe\xff"): "utf-32", re.compile(rb"\xff\xfe|\xfe\xff"): "utf-16"}
_CONTROLS = bytes([*range(0x01, 0x07), *range(0x0E, 0x1A)])
"""The control characters that text does not use, not even that of a terminal."""


def compression(head: bytes) -> str | None:
    """Return the usual suffix of the compression that `head` is the start of, if any."""
    return _look_up(_COMPRESSIONS, head)


def may_be_lines(head: bytes) -> bool:
    """Return whether a stream that starts with `head` can be taken for plain lines, without waiting for more of it."""
    signs = (compression, foreign_format, model_format, marked_encoding, TAR.match, ZIP.match)
    return not any(sign(head) for sign in signs) and head[:1] not in (b"\x1f", b"\xfd")


def foreign_format(head: bytes) -> str | None:
    """Return a description and a remedy if `head` starts a file that no command reads."""
    return _look_up(_FOREIGN_FORMATS, head)


def model_format(head: bytes) -> str | None:
    """Return a description if `head` starts a model file, which a user may give where text belongs."""
    return _look_up(_MODELS, head)


def marked_encoding(head: bytes) -> str | None:
    """Return the wide encoding whose byte-order mark `head` starts with, if any."""
    return _look_up(_BYTE_ORDER_MARKS, head)


def is_wide(encoding: str) -> bool:
    """Return whether an encoding takes several bytes for every character, so that any byte may occur in its text."""
    return codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))


def looks_binary(data: bytes) -> bool:
    """Return whether `data` has more control characters than text has. NUL may separate words, so more are allowed."""
    controls = len(data) - len(data.translate(None, _CONTROLS))
    return controls > len(data) / 50 or data.count(0) > len(data) / 4


def _look_up(table: dict[re.Pattern[bytes], str], head: bytes) -> str | None:
    for signature, meaning in table.items():
        if signature.match(head):
            return meaning
    return None

"""The native model file, which docs/formats.md specifies: a JSON header, then arrays with checksums."""

import io
import json
import math
import struct
import zlib
from typing import Any, BinaryIO

import numpy as np

from w2v.errors import Error
from w2v.formats.reading import PeekedFile
from w2v.formats.stored import Content, StoredArray, content_of
from w2v.formats.writable import encoded
from w2v.model import Array, LazyArrays, Model
from w2v.vectors.search import blocks

SIGNATURE = b"\x89W2V\r\n\x1a\n"
VERSION = 1

_PREAMBLE = struct.Struct("<8sIII")  # The signature, the version, and the header's length and checksum.
_CHECKSUM = struct.Struct("<I")
_ALIGNMENT = 64
_NEWLINE_IN_WORD = b"\xff"  # LF ends a word, and UTF-8 never has this byte.


def write_model(stream: BinaryIO, model: Model) -> None:
    """Write a model a block at a time. An array that has two names is stored once.

    Words under `-min-count` may be secrets, so they are written only if the model was trained with `-keep-rare`.
    """
    words = b"".join(word.replace(b"\n", _NEWLINE_IN_WORD) + b"\n" for word in encoded(model.words))
    arrays: dict[str, Array] = {"words": np.frombuffer(words, np.uint8), "counts": model.counts}
    left_out = () if model.settings.get("keep_rare") else ("rare_words", "rare_counts")
    arrays |= {name: model.unread(name) for name in model.arrays if name not in left_out}
    index: dict[str, dict[str, Any]] = {}
    stored: dict[int, tuple[int, Array]] = {}
    end = 0
    for name, array in arrays.items():
        if id(array) not in stored:
            stored[id(array)] = (_aligned(end), array)
            end = _aligned(end) + array.nbytes + _CHECKSUM.size
        index[name] = {"type": array.dtype.name, "shape": array.shape, "offset": stored[id(array)][0]}
    header = json.dumps({"settings": dict(model.settings), "arrays": index, "run": model.run, "bytes": end}).encode()
    header += b" " * (-(_PREAMBLE.size + len(header)) % _ALIGNMENT)
    stream.write(_PREAMBLE.pack(SIGNATURE, VERSION, len(header), zlib.crc32(header)) + header)
    written = 0
    for offset, array in stored.values():
        stream.write(bytes(offset - written))
        _write_array(stream, array)
        written = offset + array.nbytes + _CHECKSUM.size


def read_native(source: PeekedFile) -> Model:
    """Read a native file. The word vectors are read and checked now, and every other array when it is first used."""
    model = _read(content_of(source))
    model.arrays.get("vectors")
    return model


def header_end(head: bytes) -> int:
    """Return where the header ends in a file with these first bytes, or 0 if it is no native model."""
    is_native = head.startswith(SIGNATURE) and len(head) >= _PREAMBLE.size
    return _PREAMBLE.size + _PREAMBLE.unpack_from(head)[2] if is_native else 0


def settings_in(head: bytes) -> dict[str, Any] | None:
    """Return the settings in the first bytes of a file, or None if those do not hold a whole, sound header."""
    try:
        _, _, length, _ = _PREAMBLE.unpack_from(head)
        return dict(json.loads(head[_PREAMBLE.size :][:length])["settings"])
    except (struct.error, ValueError, TypeError, LookupError):
        return None


def to_bytes(model: Model) -> bytes:
    """Return the content of the model's file, which is what a pickle holds."""
    stream = io.BytesIO()
    write_model(stream, model)
    return stream.getvalue()


def from_bytes(data: bytes) -> Model:
    """Return the model that `to_bytes` was given. It is read from a copy, so that its arrays are writable."""
    return _read(Content("the pickled model", bytearray(data)))


def _read(content: Content) -> Model:
    """Read the preamble and the header, and return the model with its arrays still unread."""
    if content.size < _PREAMBLE.size:
        raise content.damaged("it ends inside its header")
    _, version, length, checksum = _PREAMBLE.unpack(content.read(0, _PREAMBLE.size).data)
    if version > VERSION:
        raise Error(f"{content.name} has format version {version}, and this w2v reads up to {VERSION}; upgrade w2v")
    text = content.read(_PREAMBLE.size, length).tobytes()
    if version < 1 or len(text) < length or zlib.crc32(text) != checksum:
        raise content.damaged("its header fails its checksum")
    try:
        return _described(content, json.loads(text), _PREAMBLE.size + length)
    except (ValueError, TypeError, LookupError, AttributeError):  # Zeros, for one, pass as a header with a checksum.
        raise content.damaged("its header does not describe a model") from None


def _described(content: Content, header: dict[str, Any], body: int) -> Model:
    """Build the model that a header describes. `body` is the offset at which the arrays start."""
    if content.size != body + header["bytes"]:
        raise content.damaged(f"it has {content.size:,} bytes, and its header says {body + header['bytes']:,}")
    by_offset: dict[int, StoredArray] = {}
    arrays = {
        name: by_offset.setdefault(entry["offset"], _array(content, name, entry, body))
        for name, entry in header["arrays"].items()
    }
    spellings = arrays.pop("words").whole.tobytes()
    if _NEWLINE_IN_WORD in spellings:
        words = [word.replace(_NEWLINE_IN_WORD, b"\n").decode() for word in spellings.split(b"\n")[:-1]]
    else:
        words = spellings.decode().split("\n")[:-1]
    model = Model(
        words, arrays.pop("counts").whole, header["settings"], LazyArrays(arrays), header["run"], format="w2v"
    )
    if not _fits_together(model):
        raise content.damaged("its arrays do not fit its words and settings")
    return model


def _array(content: Content, name: str, entry: dict[str, Any], body: int) -> StoredArray:
    dtype, shape = np.dtype(np.dtype(entry["type"]).newbyteorder("<").str), tuple(entry["shape"])
    end = body + entry["offset"] + math.prod(shape) * dtype.itemsize
    if dtype.kind not in "iuf" or min(entry["offset"], *shape) < 0 or end + _CHECKSUM.size > content.size:
        raise content.damaged(f"its header misplaces its {name}")
    (checksum,) = _CHECKSUM.unpack(content.read(end, _CHECKSUM.size).data)
    return StoredArray(content, name, body + entry["offset"], dtype, shape, checksum)


def _fits_together(model: Model) -> bool:
    """Return whether the shapes and settings are those that queries of word vectors and `-init` rely on.

    A kind of model with arrays of its own checks them where it uses them.
    """
    if model.counts.shape != (len(model.words),):
        return False
    if not model.has_vectors:
        return True
    shapes = {name: model.unread(name).shape for name in model.arrays}
    words, (_, size) = len(model.words), shapes["vectors"]
    rows = {"vectors": words, "inputs": words, "outputs": words}
    if model.has_dictionary:
        rows["outputs"] = shapes["label_counts"][0] or words
    if model.has_subwords or model.is_classifier:
        minn, maxn, bucket = limits = [model.settings[name] for name in ("minn", "maxn", "bucket")]
        if (
            not all(isinstance(limit, int) for limit in limits)
            or min(minn, maxn) < 0
            or not model.has_subwords <= bucket < 2**31
        ):
            return False
        rows["inputs"] += shapes.get("buckets", [bucket])[0]
    if "inputs" not in shapes and (model.has_subwords or model.kind == "word2vec"):
        return False
    return size > 0 and all(shapes[name] == (count, size) for name, count in rows.items() if name in shapes)


def _write_array(stream: BinaryIO, array: Array) -> None:
    """Write an array in little-endian order, followed by its checksum."""
    checksum = 0
    for rows in blocks(array) if len(array.shape) == 2 else [slice(None)]:
        block = np.ascontiguousarray(array[rows], array.dtype.newbyteorder("<"))
        if not np.isfinite(block).all():
            raise Error("the model holds NaN or infinity, so nothing is written")
        checksum = zlib.crc32(block.data, checksum)
        stream.write(block.data)
    stream.write(_CHECKSUM.pack(checksum))


def _aligned(offset: int) -> int:
    return offset + -offset % _ALIGNMENT

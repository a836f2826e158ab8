"""The native model file, which docs/formats.md specifies: a JSON header, then arrays that can be mapped."""

import json
import math
import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from w2v.embeddings.search import blocks
from w2v.errors import Error
from w2v.formats.model import Model, whole_content
from w2v.formats.vector_file import Source, VectorFile

SIGNATURE = b"\x89W2V\r\n\x1a\n"
VERSION = 1

_PREAMBLE = struct.Struct("<8sIII")  # The signature, the version, and the header's length and checksum.
_CHECKSUM = struct.Struct("<I")
_ALIGNMENT = 64


def write_model(stream: BinaryIO, model: Model) -> None:
    words = np.frombuffer("".join(f"{word}\n" for word in model.words).encode(), np.uint8)
    index: dict[str, dict[str, Any]] = {}
    stored: dict[int, tuple[int, NDArray[Any]]] = {}  # An array under two names is stored once.
    end = 0
    arrays: dict[str, NDArray[Any]] = {"words": words, "counts": model.counts, **model.arrays}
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


def read_model(source: Source) -> VectorFile:
    content = memoryview(whole_content(source))
    if len(content) < _PREAMBLE.size:
        raise _damaged(source.name, "it ends inside its header")
    _, version, length, checksum = _PREAMBLE.unpack_from(content)
    if version > VERSION:
        raise Error(f"{source.name} has format version {version}, and this w2v reads up to {VERSION}; upgrade w2v")
    text, body = content[_PREAMBLE.size :][:length], content[_PREAMBLE.size + length :]
    if version < 1 or len(text) < length or zlib.crc32(text) != checksum:
        raise _damaged(source.name, "its header fails its checksum")
    header = json.loads(bytes(text))
    if len(body) != header["bytes"]:
        expected = len(content) - len(body) + header["bytes"]
        raise _damaged(source.name, f"it has {len(content):,} bytes, and its header says {expected:,}")
    arrays = _CheckedArrays(source.name, body, header["arrays"])
    words = arrays.take("words").tobytes().decode().split("\n")[:-1]
    model = Model(words, arrays.take("counts"), header["settings"], arrays, header["run"])
    return VectorFile(model.embeddings(), "w2v", model.settings)


class _CheckedArrays(Mapping[str, NDArray[Any]]):
    """Arrays in place, each checked when first used, so that a query pays only for what it needs."""

    def __init__(self, name: str, body: memoryview, index: dict[str, dict[str, Any]]) -> None:
        self._name, self._body, self._index = name, body, index
        self._checked: dict[int, NDArray[Any]] = {}

    def __getitem__(self, name: str) -> NDArray[Any]:
        entry = self._index[name]
        start, dtype = entry["offset"], np.dtype(entry["type"]).newbyteorder("<")
        if start not in self._checked:
            data = self._body[start : start + math.prod(entry["shape"]) * dtype.itemsize]
            if (zlib.crc32(data),) != _CHECKSUM.unpack_from(self._body, start + len(data)):
                raise _damaged(self._name, f"its {name} fail their checksum")
            self._checked[start] = np.frombuffer(data, dtype).reshape(entry["shape"])
        return self._checked[start]

    def __contains__(self, name: object) -> bool:
        return name in self._index

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)

    def take(self, name: str) -> NDArray[Any]:
        array = self[name]
        del self._index[name]
        return array


def _write_array(stream: BinaryIO, array: NDArray[Any]) -> None:
    checksum = 0
    for rows in blocks(array) if array.ndim == 2 else [slice(None)]:
        block = np.ascontiguousarray(array[rows], array.dtype.newbyteorder("<"))
        if not np.isfinite(block).all():
            raise Error("the model holds NaN or infinity, so nothing is written")
        checksum = zlib.crc32(block.data, checksum)
        stream.write(block.data)
    stream.write(_CHECKSUM.pack(checksum))


def _aligned(offset: int) -> int:
    return offset + -offset % _ALIGNMENT


def _damaged(name: str, how: str) -> Error:
    return Error(f"{name} is cut off or damaged: {how}; copy or train it again")

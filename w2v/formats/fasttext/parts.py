"""The parts of fastText's `.bin` and `.ftz`, in order: header, dictionary, index of kept buckets, two matrices.

w2v may add an appendix with the settings that fastText has no place for. fastText stops reading before it.
"""

import json
import math
import struct
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Floats, Ids, Ints
from w2v.errors import Error
from w2v.formats.fasttext.model import CENTROIDS, Quantized
from w2v.formats.stored import Content, StoredArray
from w2v.model import Array
from w2v.parallel import ordered_map
from w2v.streams import BLOCK_BYTES
from w2v.system.files import write_behind
from w2v.vectors.search import blocks

SIGNATURE = struct.pack("<i", 793712314)

VERSION = 12
HEADER = struct.Struct("<4s13id3i2q")
_HEADER_OF_2016 = struct.Struct("<12id3iq")  # Until 2017 it had no signature, no version and no count of pruned rows.
_ENTRY = struct.Struct("<xqb")  # After a word's letters: NUL, its count, and 0 for a word or 1 for a label.
_MATRIX = struct.Struct("<b2q")  # Whether it is quantized, its rows and its columns.
_SHAPE = struct.Struct("<2q")  # The same in 2016, when nothing was quantized.
_CODES = struct.Struct("<2b2qi")  # Quantized, whether it has norms, its rows and columns, and the number of codes.
_CODEBOOK = struct.Struct("<4i")  # The columns, the parts, the size of a part, and that of the last one.
_APPENDIX = struct.Struct("<4s2I")  # Its signature, and the length and the checksum of the JSON that follows.
_APPENDIX_SIGNATURE = b"\x89W2V"
HS, NS, SOFTMAX, ONE_VS_ALL = 1, 2, 3, 4
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3
_BLOCK_FLOATS = 1 << 20


class FastTextHeader(NamedTuple):
    """The flags of the run, and the sizes of the dictionary."""

    signature: bytes
    version: int
    size: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    bucket: int
    minn: int
    maxn: int
    rate_updates: int
    sample: float
    entries: int
    words: int
    labels: int
    tokens: int
    pruned: int
    """The number of kept buckets, or -1 if every bucket has a row."""


def is_fasttext(head: bytes) -> bool:
    """Return whether a file starts as a fastText model. Those of 2016 lack a signature, and are told by their flags."""
    if head.startswith(SIGNATURE) or len(head) < _HEADER_OF_2016.size:
        return head.startswith(SIGNATURE)
    header, _ = unpack_header(head)
    choices_fit = header.loss in (HS, NS, SOFTMAX) and header.model in (CBOW, SKIPGRAM, SUPERVISED)
    return choices_fit and header.entries == header.words + header.labels


def unpack_header(data: bytes) -> tuple[FastTextHeader, int]:
    """Return the header of either layout, and its length."""
    if data.startswith(SIGNATURE):
        return FastTextHeader._make(HEADER.unpack_from(data)), HEADER.size
    return FastTextHeader._make((b"", 0, *_HEADER_OF_2016.unpack_from(data), -1)), _HEADER_OF_2016.size


def read_header(content: Content) -> tuple[FastTextHeader, int]:
    """Return the header and its end, and refuse one that makes no sense."""
    header, end = unpack_header(content.read(0, HEADER.size).tobytes())
    if header.version > VERSION:
        raise Error(f"{content.name} is a fastText model of version {header.version}, and w2v reads up to {VERSION}")
    if header.model == SUPERVISED and header.labels <= 0 <= header.words:
        raise Error(f"{content.name} is a classifier without labels; train it on lines that start with __label__")
    sizes_fit = header.size > 0 and header.entries >= header.words > 0 and min(header.bucket, header.minn) >= 0
    if header.model == SUPERVISED:
        sizes_fit = sizes_fit and header.entries == header.words + header.labels and HS <= header.loss <= ONE_VS_ALL
    if not sizes_fit or header.model not in (CBOW, SKIPGRAM, SUPERVISED) or not math.isfinite(header.sample):
        raise damaged(content, "its header makes no sense")
    return (header._replace(maxn=0) if header.model == SUPERVISED and header.version < VERSION else header), end


def read_dictionary(content: Content, header: FastTextHeader, start: int) -> tuple[list[bytes], Ints, int]:
    """Return the words and then the labels, their counts, and the dictionary's end."""
    data, words, counts, at = bytearray(), [], [], 0
    for _ in range(header.entries):
        while not 0 <= (end := data.find(0, at)) <= len(data) - _ENTRY.size:
            if not len(more := content.read(start + len(data), BLOCK_BYTES)):
                raise damaged(content, f"its dictionary breaks off at byte {start + at:,}")
            data += more.data
        (count, _) = _ENTRY.unpack_from(data, end)
        if end == at and not count:
            raise damaged(content, f"its dictionary breaks off at byte {start + at:,}")
        words.append(bytes(data[at:end]))
        counts.append(count)
        at = end + _ENTRY.size
    return words, np.array(counts, np.int64), start + at


def read_kept_buckets(content: Content, header: FastTextHeader, at: int) -> tuple[Ids, Ids, int]:
    """Return a pruned model's buckets in rising order, each one's place among the n-grams' rows, and the end."""
    length = 8 * max(header.pruned, 0)
    pairs = _values(content, at, length // 4, "<i4").reshape(-1, 2)
    buckets, places = pairs[np.argsort(pairs[:, 0])].T
    if len(pairs) and (pairs.min() < 0 or buckets[-1] >= header.bucket or places.max() >= len(pairs)):
        raise damaged(content, "its index of n-grams points outside the model")
    return buckets.copy(), places, at + length


def read_matrix(
    content: Content, header: FastTextHeader, name: str, at: int, rows: int, may_be_quantized: bool = True
) -> tuple[StoredArray | Quantized, int]:
    """Return the matrix that starts at byte `at`, unread unless it is quantized, and its end."""
    start = at + (_MATRIX if header.signature else _SHAPE).size
    prefix, end = content.read(at, start - at).tobytes(), start + 4 * rows * header.size
    if header.signature and may_be_quantized and prefix[:1] == b"\1":
        return _read_quantized(content, at, (rows, header.size))
    if _SHAPE.unpack_from(prefix, start - at - _SHAPE.size) != (rows, header.size):
        raise _misshapen(content, at)
    if end > content.size:
        raise damaged(content, f"it has {content.size:,} bytes, and its header promises at least {end:,}")
    return StoredArray(content, name, start, "<f4", (rows, header.size)), end


def _read_quantized(content: Content, at: int, shape: tuple[int, int]) -> tuple[Quantized, int]:
    _, has_norms, rows, size, count = _CODES.unpack(content.read(at, _CODES.size).data)
    if (rows, size) != shape or count < 0:
        raise _misshapen(content, at)
    matrix, end = _read_codes(content, at + _CODES.size, count, shape)
    if not has_norms:
        return matrix, end
    norms, end = _read_codes(content, end, rows, (rows, 1))
    return Quantized(matrix.codes, matrix.centroids, matrix.part_size, norms), end


def _read_codes(content: Content, at: int, count: int, shape: tuple[int, int]) -> tuple[Quantized, int]:
    """Read `count` codes, and the codebook after them."""
    codes, at = _values(content, at, count, "u1"), at + count
    size, parts, part_size, _ = _CODEBOOK.unpack(content.read(at, _CODEBOOK.size).data)
    if size != shape[1] or part_size < 1 or parts != -(-size // part_size) or count != shape[0] * parts:
        raise _misshapen(content, at)
    values = _values(content, at + _CODEBOOK.size, CENTROIDS * size, "<f4")
    if not np.isfinite(values).all():
        raise damaged(content, "its centroids hold NaN or infinity")
    by_part = np.split(values, range(CENTROIDS * part_size, len(values), CENTROIDS * part_size))
    centroids = np.hstack([part.reshape(CENTROIDS, -1) for part in by_part])
    return Quantized(codes.reshape(-1, parts), centroids, part_size), at + _CODEBOOK.size + values.nbytes


def _values(content: Content, at: int, count: int, dtype: str) -> NDArray[Any]:
    if at + (length := count * np.dtype(dtype).itemsize) > content.size:
        raise damaged(content, f"it ends early, at byte {content.size:,}")
    return content.read(at, length).view(dtype)


def read_appendix(content: Content, at: int) -> dict[str, Any]:
    """Return the settings that follow the last matrix, which ends at byte `at`, and refuse anything else there."""
    if at == content.size:
        return {}
    signature, length, checksum = _APPENDIX.unpack(content.read(at, _APPENDIX.size).tobytes().ljust(_APPENDIX.size))
    if signature != _APPENDIX_SIGNATURE or at + _APPENDIX.size + length < content.size:
        raise damaged(content, f"it goes on after its last matrix, at byte {at:,}")
    text = _values(content, at + _APPENDIX.size, length, "u1").tobytes()
    if not length or zlib.crc32(text) != checksum:
        raise damaged(content, "the settings at its end fail their checksum")
    return dict(json.loads(text))


def appendix(settings: Mapping[str, Any]) -> bytes:
    """Return what follows the last matrix of a model with these settings, which is nothing without `-tokenize`."""
    if "tokenize" not in settings:
        return b""
    text = json.dumps({name: settings[name] for name in ("tokenize", "label") if name in settings}).encode()
    return _APPENDIX.pack(_APPENDIX_SIGNATURE, len(text), zlib.crc32(text)) + text


def write_dictionary(stream: BinaryIO, header: FastTextHeader, spellings: list[bytes], counts: Ints) -> None:
    """Write the header and the dictionary."""
    entries = zip(spellings, np.maximum(counts, 1).tolist(), strict=True)  # gensim refuses a count of 0.
    stream.write(HEADER.pack(*header))
    stream.write(b"".join(word + _ENTRY.pack(count, at >= header.words) for at, (word, count) in enumerate(entries)))


def write_matrix(stream: BinaryIO, matrix: Array, used: Ids | None = None, buckets: int = 0, workers: int = 1) -> None:
    """Write a matrix, which may be quantized.

    If its last rows are those of the `used` buckets, out of `buckets` in all, the others are written as zeros, which
    are never held in memory.
    """
    rows, size = matrix.shape
    if isinstance(matrix, Quantized):
        stream.write(_CODES.pack(1, bool(matrix.norms), rows, size, matrix.codes.size))
        for each in filter(None, (matrix, matrix.norms)):
            _write_codes(stream, each)
        return
    plain = rows if used is None else rows - len(used)
    stream.write(_MATRIX.pack(0, rows if used is None else plain + buckets, size))
    for block in blocks(matrix):
        if block.start < plain:
            stream.write(np.ascontiguousarray(matrix[block.start : min(block.stop, plain)], "<f4").data)
    if used is not None:
        _write_buckets(stream, matrix[plain:], used, buckets, workers)


def _write_codes(stream: BinaryIO, matrix: Quantized) -> None:
    size, parts, step = matrix.shape[1], matrix.codes.shape[1], matrix.part_size
    stream.write(np.ascontiguousarray(matrix.codes).data)
    stream.write(_CODEBOOK.pack(size, parts, step, size - step * (parts - 1)))
    stream.writelines(matrix.centroids[:, at : at + step].astype("<f4").tobytes() for at in range(0, size, step))


def _write_buckets(stream: BinaryIO, matrix: Floats, used: Ids, buckets: int, workers: int) -> None:
    """Write a row for every bucket: those of `matrix` for the `used` ones, and zeros for the others."""
    step = 1 + _BLOCK_FLOATS // matrix.shape[1]

    def spread(start: int) -> Floats:
        block = np.zeros((min(step, buckets - start), matrix.shape[1]), "<f4")
        first, last = np.searchsorted(used, np.array([start, start + len(block)], used.dtype))
        block[used[first:last] - start] = matrix[first:last]
        return block

    for block in ordered_map(spread, range(0, buckets, step), workers):
        stream.write(block.data)
        write_behind(stream)


def _misshapen(content: Content, at: int) -> Error:
    return damaged(content, f"the matrix at byte {at:,} does not have the shape that the header gives")


def damaged(content: Content, how: str) -> Error:
    """Return the error for a file that is not as its header says."""
    return Error(f"{content.name} is a cut-off or damaged fastText model: {how}; copy or download it again")

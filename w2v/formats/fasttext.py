"""fastText's `.bin`: its flags, its dictionary, then the input and the output matrix."""

import mmap
import struct
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.embeddings.search import blocks
from w2v.errors import Error
from w2v.formats.model import Model, whole_content
from w2v.formats.vector_file import Source, VectorFile
from w2v.formats.word2vec import refuse_unwritable
from w2v.streams import Undecodable

SIGNATURE = struct.pack("<i", 793712314)

_VERSION = 12
_HEADER = struct.Struct("<4s13id3i2q")
_ENTRY = struct.Struct("<xqb")  # After a word's letters: NUL, its count, and 0 for a word or 1 for a label.
_MATRIX = struct.Struct("<b2q")  # Whether it is quantised, its rows and its columns.
_HS, _NS, _SOFTMAX = 1, 2, 3
_CBOW, _SKIPGRAM, _SUPERVISED = 1, 2, 3
_BLOCK_FLOATS = 1 << 20


class _Header(NamedTuple):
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


def write_fasttext(stream: BinaryIO, model: Model) -> None:
    """Buckets that no word uses are written as zeros, a block at a time, and are never held in memory."""
    refuse_unwritable(model.words, model.vectors, "fasttext", "\0\r\n")
    header, words = _header_of(model), len(model.words)
    stream.write(_HEADER.pack(*header))
    counts = np.maximum(model.counts, 1).tolist()  # gensim refuses a count of 0.
    stream.write(b"".join(word.encode() + _ENTRY.pack(n, 0) for word, n in zip(model.words, counts, strict=True)))
    inputs = model.arrays["inputs"] if model.has_subwords else model.vectors
    stream.write(_MATRIX.pack(0, words + header.bucket, header.size))
    if "buckets" in model.arrays:
        _write_rows(stream, inputs[:words])
        _write_buckets(stream, inputs[words:], model.arrays["buckets"], header.bucket)
    else:
        _write_rows(stream, inputs)
    stream.write(_MATRIX.pack(0, words, header.size))
    _write_rows(stream, output_matrix(model))


def output_matrix(model: Model) -> Floats:
    """A row for each word. fastText numbers the tree's nodes from the other end, and swaps its labels."""
    if "outputs" in model.arrays:
        return model.arrays["outputs"]
    matrix = np.zeros(model.vectors.shape, np.float32)
    if "nodes" in model.arrays:
        np.negative(model.arrays["nodes"][::-1], out=matrix[:-1])
    return matrix


def read_fasttext(source: Source) -> VectorFile:
    from w2v.corpus.subwords import bucket_rows, compose, ngram_buckets  # Numba, which other formats do without.

    content = whole_content(source)
    try:
        header = _Header(*_HEADER.unpack_from(content))
        _refuse_unusable(source.name, header)
        words, counts, end = _read_dictionary(source, content, header)
        inputs, end = _read_matrix(source.name, content, end, (header.words + header.bucket, header.size))
        outputs, end = _read_matrix(source.name, content, end, (header.words, header.size))
    except struct.error:
        raise _damaged(source.name, f"it ends early, at byte {len(content):,}") from None
    if end != len(content):
        raise _damaged(source.name, f"it goes on after its last matrix, at byte {end:,}")
    settings = _settings_of(header)
    vectors = inputs = inputs if settings["maxn"] else inputs[: header.words]
    if settings["maxn"]:
        # By the stored bytes, since a word cut inside a character was hashed as it stood.
        stored = [word.decode(errors="surrogateescape") for word in words]
        vectors = compose(inputs, bucket_rows(ngram_buckets(stored, header.minn, header.maxn, header.bucket), None))
    if not np.isfinite(vectors).all():
        raise _damaged(source.name, "its vectors hold NaN or infinity")
    learned = {"nodes": -outputs[-2::-1]} if header.loss == _HS else {"outputs": outputs}
    model = Model(_decoded(source, words), counts, settings, {"vectors": vectors, "inputs": inputs, **learned})
    return VectorFile(model.embeddings(), "fasttext", settings)


def _header_of(model: Model) -> _Header:
    flags, words = model.settings, len(model.words)
    if "outputs" in model.arrays and "nodes" in model.arrays:
        raise Error("the fasttext format holds one objective, and this model has both -hs and -negative")
    if model.has_subwords and flags.get("vectors", "input") != "input":
        raise Error(f"the fasttext format composes input vectors, and this model has -vectors {flags['vectors']}")
    bucket, minn, maxn = (flags[name] if model.has_subwords else 0 for name in ("bucket", "minn", "maxn"))
    return _Header(
        SIGNATURE, _VERSION, size=model.vectors.shape[1], window=flags.get("window", 5), epochs=flags.get("iter", 5),
        min_count=flags.get("min_count", 1), negative=flags.get("negative") or 5, word_ngrams=1,
        loss=_SOFTMAX if flags.get("softmax") else _HS if "nodes" in model.arrays else _NS,
        model=_CBOW if flags.get("cbow") else _SKIPGRAM, bucket=bucket, minn=minn, maxn=maxn, rate_updates=100,
        sample=flags.get("sample", 1e-4), entries=words, words=words, labels=0,
        tokens=int(np.maximum(model.counts, 1).sum()), pruned=-1,
    )  # fmt: skip


def _settings_of(header: _Header) -> dict[str, Any]:
    subwords = header.bucket > 0 and header.maxn >= max(header.minn, 1)
    return {
        "model": "word2vec",
        "size": header.size,
        "cbow": header.model == _CBOW,
        "window": header.window,
        "iter": header.epochs,
        "min_count": header.min_count,
        "sample": header.sample,
        "hs": header.loss == _HS,
        "softmax": header.loss == _SOFTMAX,
        "negative": 0 if header.loss in (_HS, _SOFTMAX) else header.negative,
        "ns_exponent": 0.5,
        **({"minn": header.minn, "maxn": header.maxn, "bucket": header.bucket} if subwords else {"maxn": 0}),
    }


def _refuse_unusable(name: str, header: _Header) -> None:
    if header.version > _VERSION:
        raise Error(f"{name} is a fastText model of version {header.version}, and w2v reads up to {_VERSION}")
    if header.pruned >= 0:
        raise _quantised(name)
    if header.model == _SUPERVISED:
        raise Error(f"{name} is a supervised fastText model, a classifier; give a skipgram or cbow model")
    sizes_fit = header.size > 0 and header.entries >= header.words > 0 and min(header.bucket, header.minn) >= 0
    if not sizes_fit or header.model not in (_CBOW, _SKIPGRAM):
        raise _damaged(name, "its header makes no sense")


def _read_dictionary(source: Source, content: mmap.mmap | bytearray, header: _Header) -> tuple[list[bytes], Ints, int]:
    """Labels follow the words and have no rows. An unsupervised model has them if its text did."""
    words, counts, at = [], [], _HEADER.size
    for _ in range(header.entries):
        if (end := content.find(b"\0", at)) <= at:
            raise _damaged(source.name, f"its dictionary breaks off at byte {at:,}")
        words.append(bytes(content[at:end]))
        counts.append(_ENTRY.unpack_from(content, end)[0])
        at = end + _ENTRY.size
    return words[: header.words], np.array(counts[: header.words], np.int64), at


def _decoded(source: Source, words: list[bytes]) -> list[str]:
    try:
        return [word.decode(source.word_encoding, source.encoding_errors) for word in words]
    except UnicodeDecodeError as error:
        raise Undecodable(f"{source.name}, word {words.index(error.object) + 1:,}", source.word_encoding) from None


def _read_matrix(name: str, content: mmap.mmap | bytearray, at: int, shape: tuple[int, int]) -> tuple[Floats, int]:
    quantised, *stored_shape = _MATRIX.unpack_from(content, at)
    if quantised == 1 and tuple(stored_shape) != shape:
        raise _quantised(name)
    if tuple(stored_shape) != shape:
        raise _damaged(name, f"the matrix at byte {at:,} does not have the shape that the header gives")
    start, end = at + _MATRIX.size, at + _MATRIX.size + 4 * shape[0] * shape[1]
    if end > len(content):
        raise _damaged(name, f"it has {len(content):,} bytes, and its header promises at least {end:,}")
    return np.ndarray(shape, "<f4", content, start), end


def _write_rows(stream: BinaryIO, matrix: Floats) -> None:
    for rows in blocks(matrix):
        stream.write(np.ascontiguousarray(matrix[rows], "<f4").data)


def _write_buckets(stream: BinaryIO, matrix: Floats, used: Ints, buckets: int) -> None:
    step = 1 + _BLOCK_FLOATS // matrix.shape[1]
    for start in range(0, buckets, step):
        block = np.zeros((min(step, buckets - start), matrix.shape[1]), "<f4")
        first, last = np.searchsorted(used, np.array([start, start + len(block)], used.dtype))
        block[used[first:last] - start] = matrix[first:last]
        stream.write(block.data)


def _quantised(name: str) -> Error:
    return Error(f"{name} is a quantised fastText model (.ftz); give the .bin that it was made from")


def _damaged(name: str, how: str) -> Error:
    return Error(f"{name} is a cut-off or damaged fastText model: {how}; copy or download it again")

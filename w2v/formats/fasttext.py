"""Reading and writing fastText's `.bin`, which holds its flags, its dictionary, and the input and output matrices."""

import math
import struct
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from w2v.arrays import Floats, Ints
from w2v.errors import Error
from w2v.formats.reading import Source, warn_of_skipped_rows
from w2v.formats.stored import Content, FileContent, StoredArray, content_of
from w2v.formats.writable import encoded, refuse_infinite, spellings_for
from w2v.model import Array, LazyArrays, Model
from w2v.streams import BLOCK_BYTES, Undecodable
from w2v.vectors.search import blocks

SIGNATURE = struct.pack("<i", 793712314)

_VERSION = 12
_HEADER = struct.Struct("<4s13id3i2q")
_HEADER_OF_2016 = struct.Struct("<12id3iq")  # Until 2017 it had no signature, no version and no count of pruned rows.
_ENTRY = struct.Struct("<xqb")  # After a word's letters: NUL, its count, and 0 for a word or 1 for a label.
_MATRIX = struct.Struct("<b2q")  # Whether it is quantised, its rows and its columns.
_SHAPE = struct.Struct("<2q")  # The same in 2016, when nothing was quantised.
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
    """Write a model as fastText does. Buckets that no word uses are written as zeros, and never held in memory."""
    refuse_infinite(model.words, model.vectors)
    model = _with_writable_words(model)
    header, words = _header_of(model), len(model.words)
    counts = np.maximum(model.counts, 1).tolist()  # gensim refuses a count of 0.
    dictionary = b"".join(word + _ENTRY.pack(n, 0) for word, n in zip(encoded(model.words), counts, strict=True))
    stream.write(_HEADER.pack(*header) + dictionary)
    stream.write(_MATRIX.pack(0, words + header.bucket, header.size))
    if "buckets" in model.arrays:
        _write_rows(stream, model.arrays["inputs"][:words])
        _write_buckets(stream, model.arrays["inputs"][words:], model.arrays["buckets"], header.bucket)
    else:
        _write_rows(stream, model.unread("inputs") if model.has_subwords else model.vectors)
    stream.write(_MATRIX.pack(0, words, header.size))
    _write_rows(stream, model.unread("outputs") if "outputs" in model.arrays else output_matrix(model))


def _with_writable_words(model: Model) -> Model:
    """Respell or leave out the words that the dictionary cannot hold. With subwords that would change their vectors."""
    if model.has_subwords:
        if unwritable := [word for word in model.words if "\0" in word]:
            raise Error(f"the fasttext format cannot hold the word {unwritable[0]!r}; the native format can")
        return model
    spellings = spellings_for("fasttext", model.words)
    if spellings == model.words:
        return model
    kept = [row for row, word in enumerate(spellings) if word is not None]
    words = [word for word in spellings if word is not None]
    return Model(words, model.counts[kept], model.settings, {"vectors": model.vectors[kept]})


def output_matrix(model: Model) -> Floats:
    """Return fastText's output matrix, which has a row for each word.

    For hierarchical softmax, fastText numbers the tree's nodes from the other end, and swaps the labels 0 and 1.
    """
    if "outputs" in model.arrays:
        return model.arrays["outputs"]
    matrix = np.zeros(model.vectors.shape, np.float32)
    if "nodes" in model.arrays:
        np.negative(model.arrays["nodes"][::-1], out=matrix[:-1])
    return matrix


def is_fasttext(head: bytes) -> bool:
    """Return whether a file starts as a fastText model. Those of 2016 have no signature, but flags that no text has."""
    if head.startswith(SIGNATURE) or len(head) < _HEADER_OF_2016.size:
        return head.startswith(SIGNATURE)
    header, _ = _unpack_header(head)
    choices_fit = header.loss in (_HS, _NS, _SOFTMAX) and header.model in (_CBOW, _SKIPGRAM, _SUPERVISED)
    return choices_fit and header.entries == header.words + header.labels


def read_fasttext(source: Source) -> Model:
    """Read a skip-gram or CBOW model. The n-grams and output vectors of a large file stay on disk until needed."""
    content = content_of(source)
    try:
        header, end = _unpack_header(content.read(0, _HEADER.size).tobytes())
        _refuse_unusable(content, header)
        spellings, counts, end = _read_dictionary(content, header, end)
        inputs, end = _read_matrix(content, header, "inputs", end, header.words + header.bucket)
        outputs, end = _read_matrix(content, header, "outputs", end, header.words)
    except struct.error:
        raise _damaged(content, f"it ends early, at byte {content.size:,}") from None
    if end != content.size:
        raise _damaged(content, f"it goes on after its last matrix, at byte {end:,}")
    words = _decoded(source, spellings)
    if unwanted := _empty_and_repeated(content, words):
        kept = np.delete(np.arange(len(words)), unwanted)
        words, spellings, counts = [words[row] for row in kept], [spellings[row] for row in kept], counts[kept]
        inputs.leave_out(unwanted)
        outputs.leave_out(unwanted)
    settings = _settings_of(header)
    vectors = _composed(header, spellings, inputs) if settings["maxn"] else inputs[: len(words)]
    arrays: dict[str, Array] = {"vectors": vectors, "inputs": inputs if settings["maxn"] else vectors}
    arrays |= {"nodes": -outputs[: len(words) - 1][::-1]} if header.loss == _HS else {"outputs": outputs}
    return Model(words, counts, settings, LazyArrays(arrays), format="fasttext")


def _composed(header: _Header, spellings: list[bytes], inputs: StoredArray) -> Floats:
    """Return the mean of each word's own row and its n-grams' rows."""
    from w2v.corpus.subwords import SubwordRows, bucket_rows, compose, ngram_buckets  # Other formats do without Numba.

    # The stored bytes count, since a word that was cut inside a character was hashed as it stood.
    words = [word.decode(errors="surrogateescape") for word in spellings]
    offsets, rows = bucket_rows(ngram_buckets(words, header.minn, header.maxn, header.bucket), None)
    if isinstance(inputs.content, FileContent):
        # Only the rows in use are read. Each mean replaces its word's own row, and the other rows are then freed.
        used = np.zeros(len(inputs), np.bool_)
        used[rows] = True
        vectors = np.require(inputs[np.flatnonzero(used)], requirements=["OWNDATA"])
        indices = np.cumsum(used, dtype=np.int32) - np.int32(1)
        for block in blocks(vectors[: len(words)]):
            bounds = offsets[block.start : block.stop + 1]
            parts = SubwordRows(bounds - bounds[0], indices[rows[bounds[0] : bounds[-1]]])
            vectors[: len(words)][block] = compose(vectors, parts)
        vectors.resize((len(words), header.size), refcheck=False)
    else:
        vectors = compose(inputs.unchecked(), SubwordRows(offsets, rows))
    if not all(np.isfinite(vectors[block]).all() for block in blocks(vectors)):
        raise _damaged(inputs.content, "its vectors hold NaN, infinity or numbers too large to add")
    return vectors


def _unpack_header(data: bytes) -> tuple[_Header, int]:
    """Return the header of either layout, and its length."""
    if data.startswith(SIGNATURE):
        return _Header._make(_HEADER.unpack_from(data)), _HEADER.size
    return _Header._make((b"", 0, *_HEADER_OF_2016.unpack_from(data), -1)), _HEADER_OF_2016.size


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


def _refuse_unusable(content: Content, header: _Header) -> None:
    name = content.name
    if header.version > _VERSION:
        raise Error(f"{name} is a fastText model of version {header.version}, and w2v reads up to {_VERSION}")
    if header.pruned >= 0:
        raise _quantised(name)
    if header.model == _SUPERVISED:
        raise Error(f"{name} is a supervised fastText model, a classifier; give a skipgram or cbow model")
    sizes_fit = header.size > 0 and header.entries >= header.words > 0 and min(header.bucket, header.minn) >= 0
    if not sizes_fit or header.model not in (_CBOW, _SKIPGRAM) or not math.isfinite(header.sample):
        raise _damaged(content, "its header makes no sense")


def _read_dictionary(content: Content, header: _Header, start: int) -> tuple[list[bytes], Ints, int]:
    """Return the words, their counts and the dictionary's end. Labels follow the words, and have no rows."""
    data, words, counts, at = bytearray(), [], [], 0
    for _ in range(header.entries):
        while not 0 <= (end := data.find(0, at)) <= len(data) - _ENTRY.size:
            if not len(more := content.read(start + len(data), BLOCK_BYTES)):
                raise _damaged(content, f"its dictionary breaks off at byte {start + at:,}")
            data += more.data
        (count, _) = _ENTRY.unpack_from(data, end)
        if end == at and not count:
            raise _damaged(content, f"its dictionary breaks off at byte {start + at:,}")
        words.append(bytes(data[at:end]))
        counts.append(count)
        at = end + _ENTRY.size
    return words[: header.words], np.array(counts[: header.words], np.int64), start + at


def _decoded(source: Source, words: list[bytes]) -> list[str]:
    try:
        return [word.decode(source.word_encoding, source.encoding_errors) for word in words]
    except UnicodeDecodeError as error:
        raise Undecodable(f"{source.name}, word {words.index(error.object) + 1:,}", source.word_encoding) from None


def _empty_and_repeated(content: Content, words: list[str]) -> list[int]:
    """Return the rows of the words that are empty or have come before, with a warning if there are any."""
    if all(words) and len(set(words)) == len(words):
        return []
    first_rows: dict[str, int] = {}
    rows = [row for row, word in enumerate(words) if not word or first_rows.setdefault(word, row) != row]
    if not first_rows:
        raise _damaged(content, "its words are empty")
    fault = f"repeats '{words[rows[0]]}'" if words[rows[0]] else "is empty"
    warn_of_skipped_rows(f"{content.name}, word {rows[0] + 1:,} {fault}", len(rows))
    return rows


def _read_matrix(content: Content, header: _Header, name: str, at: int, rows: int) -> tuple[StoredArray, int]:
    """Return the matrix that starts at byte `at`, still unread, and its end."""
    start = at + (_MATRIX if header.signature else _SHAPE).size
    prefix, end = content.read(at, start - at).tobytes(), start + 4 * rows * header.size
    if _SHAPE.unpack_from(prefix, start - at - _SHAPE.size) != (rows, header.size):
        if header.signature and prefix[0] == 1:
            raise _quantised(content.name)
        raise _damaged(content, f"the matrix at byte {at:,} does not have the shape that the header gives")
    if end > content.size:
        raise _damaged(content, f"it has {content.size:,} bytes, and its header promises at least {end:,}")
    return StoredArray(content, name, start, "<f4", (rows, header.size)), end


def _write_rows(stream: BinaryIO, matrix: Array) -> None:
    for rows in blocks(matrix):
        stream.write(np.ascontiguousarray(matrix[rows], "<f4").data)


def _write_buckets(stream: BinaryIO, matrix: Floats, used: Ints, buckets: int) -> None:
    """Write a row for every bucket: those of `matrix` for the `used` ones, and zeros for the others."""
    step = 1 + _BLOCK_FLOATS // matrix.shape[1]
    for start in range(0, buckets, step):
        block = np.zeros((min(step, buckets - start), matrix.shape[1]), "<f4")
        first, last = np.searchsorted(used, np.array([start, start + len(block)], used.dtype))
        block[used[first:last] - start] = matrix[first:last]
        stream.write(block.data)


def _quantised(name: str) -> Error:
    return Error(f"{name} is a quantised fastText model (.ftz); give the .bin that it was made from")


def _damaged(content: Content, how: str) -> Error:
    return Error(f"{content.name} is a cut-off or damaged fastText model: {how}; copy or download it again")
